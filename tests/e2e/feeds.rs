//! The API against its own document, the change feed, and what other programs read.

use crate::served::*;
use crate::support::*;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader};

#[test]
fn every_route_answers_as_its_document_says() {
    let project = two_nights();
    project.floe("try m.yaml cce=22.0.0").exits(0);
    let dashboard = Dashboard::of(&project);
    let (document, signature) = (dashboard.json("v1/openapi.json"), project.json("bugs", 0)[0]["signature"].clone());
    let example = |parameter: &Value| match (parameter["name"].as_str().unwrap(), parameter["schema"]["type"].as_str())
    {
        ("sweep", _) => "2",
        ("matrix", _) => "solver",
        ("cell", Some("integer")) => "4",
        ("cell", _) => "cce=21.0.2,gpu=acc",
        ("against" | "limit" | "lines" | "first", _) => "1",
        ("across", _) => "gpu=acc,mp",
        ("blame", _) => "false",
        ("signature", _) => signature.as_str().unwrap(),
        _ => "0",
    };
    let check = |schema: &Value, body: &str, call: &str| {
        let whole = json!({"allOf": [schema], "components": document["components"]});
        let validator = jsonschema::draft202012::new(&whole).unwrap();
        assert!(!validator.is_valid(&json!(7)), "the schema of {call} says nothing");
        validator.validate(&body.parse().unwrap()).unwrap_or_else(|error| panic!("{call}: {error}"));
    };
    let paths = document["paths"].as_object().unwrap();
    assert!(paths.len() > 15);
    for (route, operation) in paths.iter().map(|(route, methods)| (route, &methods["get"])) {
        let (required, optional): (Vec<_>, Vec<_>) =
            operation["parameters"].as_array().unwrap().iter().partition(|parameter| parameter["required"] == true);
        for extra in [None].into_iter().chain(optional.into_iter().map(Some)) {
            let call = required.iter().copied().chain(extra).fold(format!("{}?", &route[1..]), |call, parameter| {
                let (name, value) = (parameter["name"].as_str().unwrap(), example(parameter));
                if parameter["in"] == "path" {
                    call.replace(&format!("{{{name}}}"), value)
                } else {
                    format!("{call}{name}={value}&")
                }
            });
            let answer = dashboard.request(&call).send().unwrap();
            assert_eq!(answer.status(), 200, "{call}: {}", answer.text().unwrap());
            let kind = answer.headers()["content-type"].to_str().unwrap().to_owned();
            let content =
                operation["responses"]["200"]["content"].get(&kind).unwrap_or_else(|| panic!("{call}: {kind}"));
            if kind == "application/json" {
                check(&content["schema"], &answer.text().unwrap(), &call);
            }
        }
    }
    let refusal = &paths["/v1/status"]["get"]["responses"]["default"]["content"]["application/json"]["schema"];
    for call in ["sweeps/9", "sweeps?limit=x", "events?cursor=99", "events/stream?cursor=x", "badge/none", "nothing"] {
        let answer = dashboard.request(&format!("v1/{call}")).send().unwrap();
        assert!(answer.status().is_client_error(), "{call}");
        check(refusal, &answer.text().unwrap(), call);
    }
    assert_eq!(dashboard.json("v1/sweeps/2"), project.json("show 2", 0));
}

#[test]
fn the_change_feed_resumes_from_a_cursor_in_the_order_of_ending() {
    let project = two_nights();
    let dashboard = Dashboard::of(&project);
    let page = |query: String| {
        let page = dashboard.json(&format!("v1/events?{query}"));
        let events = page["events"].as_array().unwrap().iter();
        (
            events
                .map(|event| format!("{} {}", event["sweep"], event["verdict"].as_str().unwrap()))
                .collect::<Vec<_>>(),
            page["cursor"].clone(),
        )
    };
    let (first, cursor) = page("limit=1".into());
    let (second, cursor) = page(format!("cursor={cursor}"));
    assert_eq!([first, second], [["1 passing"], ["2 regressed"]]);
    assert_eq!(page(format!("cursor={cursor}")), (Vec::new(), cursor.clone()));
    assert_eq!(page("cursor=latest".into()).1, cursor);

    project.write("slow.yaml", "axes: {a: 1}\nstages: [{name: s, run: 'until [ -e $HERE/go ]; do sleep 0.1; done'}]");
    project.write("a.yaml", "pools: {here: {cpus: 3}}");
    project.floe("run slow.yaml --detach --agents a.yaml").exits(0);
    project.floe("run m.yaml").exits(1);
    let (quick, later) = page(format!("cursor={cursor}"));
    project.write("go", "");
    project.floe("show 3 --wait").exits(0);
    project.await_no("--on-demand");
    assert_eq!([quick, page(format!("cursor={later}")).0], [["4 failing"], ["3 passing"]]);
    assert_eq!(page("matrix=slow".into()).0, ["3 passing"]);
}

#[test]
fn server_sent_events_resume_and_then_follow() {
    let project = two_nights();
    let dashboard = Dashboard::of(&project);
    let stream = dashboard.request("v1/events/stream").header("last-event-id", "1").send().unwrap();
    let mut lines = BufReader::new(stream).lines().map(Result::unwrap);
    let mut next = |field: &str| lines.find_map(|line| line.strip_prefix(field)?.parse::<Value>().ok()).unwrap();
    assert_eq!(next("id: "), 2);
    let event = next("data: ");
    assert_eq!((&event["verdict"], &event["news"][0]["blame"]), (&json!("regressed"), &json!("cce = 21.0.2")));
    project.shell("rm broken");
    project.floe("run m.yaml").exits(0);
    assert_eq!((next("id: "), next("data: ")["changes"]["fixed"].take()), (json!(3), json!(2)));
}

#[test]
fn atom_and_the_badge_say_how_the_last_whole_sweep_went() {
    let project = two_nights();
    project.floe("run m.yaml --only cce=20.0.2").exits(0);
    project.floe("try m.yaml cce=22.0.0").exits(0);
    let dashboard = Dashboard::of(&project);
    let texts = |xml: &str, name: &str| -> Vec<String> {
        let document = roxmltree::Document::parse(xml).unwrap();
        document
            .descendants()
            .filter(|node| node.has_tag_name(name))
            .map(|node| node.text().unwrap().to_owned())
            .collect()
    };
    let feed = dashboard.get("v1/feed.atom");
    let titles = texts(&feed, "title");
    assert_eq!(
        titles[1..3],
        ["solver sweep 3: 2 cells passed", "solver sweep 2: 2 regressed, 1 still failing (1 known)"]
    );
    assert_eq!([texts(&feed, "id").len(), texts(&feed, "updated").len()], [4, 4]);
    assert_eq!(project.floe("report --format atom").exits(0).stdout, feed);
    assert_eq!(texts(&dashboard.get("v1/badge/solver.svg"), "title"), ["solver: regressed"]);
}

#[test]
fn prometheus_accepts_the_metrics() {
    needs!("promtool");
    let project = two_nights();
    project.write("metrics", &Dashboard::of(&project).get("metrics"));
    project.shell("promtool check metrics <metrics");
    let samples = [
        r#"floe_needs_attention{matrix="solver"} 1"#,
        r#"floe_cells{matrix="solver",result="failed"} 2"#,
        r#"floe_cells{matrix="solver",result="known"} 1"#,
        r#"floe_changes{matrix="solver",change="regressed"} 2"#,
    ];
    for sample in samples {
        assert!(project.lines("metrics").contains(&sample.to_owned()), "{sample}");
    }
}
