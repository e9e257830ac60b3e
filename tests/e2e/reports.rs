//! `floe report`, read back by the programs that its formats are for.

use crate::served::*;
use crate::support::*;
use roxmltree::Document;
use std::collections::BTreeSet;

/// The report as GitHub's own parser renders it.
fn rendered(project: &Project) -> String {
    project.floe("report --out r.md").exits(0);
    let html = project.shell("cmark-gfm --unsafe -e table -e autolink -e strikethrough r.md");
    format!("<body>{html}</body>")
}

fn texts(document: &Document, name: &str) -> Vec<String> {
    let text =
        |node: roxmltree::Node| node.descendants().filter(|own| own.is_text()).flat_map(|own| own.text()).collect();
    document.descendants().filter(|node| node.has_tag_name(name)).map(text).collect()
}

#[test]
fn markdown_has_the_headline_the_grid_and_the_bugs() {
    needs!("cmark-gfm");
    let html = rendered(&two_nights());
    let page = Document::parse(&html).unwrap();
    assert_eq!(texts(&page, "h2"), ["solver, sweep 2: 2 regressed, 1 still failing (1 known)"]);
    assert_eq!(texts(&page, "th"), ["cce", "gpu=acc", "gpu=mp"]);
    assert_eq!(texts(&page, "td")[6..8], ["21.0.2", "❌ compile-ice (bug 1) regressed"]);
    assert_eq!(texts(&page, "a"), ["https://tracker.example/41"]);
    assert!(texts(&page, "p").concat().contains("cce = 21.0.2"));
    assert!(texts(&page, "pre").concat().contains("internal compiler error: in expand_mult"));
}

#[test]
fn markdown_makes_no_markup_link_or_mention_of_outside_text() {
    needs!("cmark-gfm");
    let html = rendered(&hostile(""));
    assert_inert(&html);
    let page = Document::parse(&html).unwrap();
    let tags: BTreeSet<_> =
        page.descendants().filter(|node| node.is_element()).map(|node| node.tag_name().name()).collect();
    let own = "body code h2 h3 li p pre strong table tbody td th thead tr ul";
    assert_eq!(tags, own.split(' ').collect());
    assert_eq!(texts(&page, "td").len(), 8);
    for prose in page.descendants().filter(|node| node.is_text() && !node.ancestors().any(|up| up.has_tag_name("code")))
    {
        let text = prose.text().unwrap();
        assert!(!text.contains("@team") && !text.contains("#12"), "{text}");
    }
}

#[test]
fn junit_has_a_case_for_each_cell_and_floe_s_own_reader_agrees() {
    let project = two_nights();
    project.floe("report --format junit --out r.xml").exits(0);
    let xml = project.lines("r.xml").join("\n");
    let document = Document::parse(&xml).unwrap();
    let suite = document.root_element().first_element_child().unwrap();
    assert_eq!(
        ["tests", "failures", "errors", "skipped"].map(|name| suite.attribute(name).unwrap()),
        ["6", "2", "0", "1"]
    );
    let failure = suite.last_element_child().unwrap().first_element_child().unwrap();
    assert_eq!((failure.tag_name().name(), failure.attribute("type")), ("failure", Some("compile-ice")));
    project.write(
        "read.yaml",
        "axes: {a: 1}\nstages: [{name: test, results: {format: junit, files: r.xml}, run: cp $HERE/r.xml .}]",
    );
    let tests = &project.json("run read.yaml", 1)["cells"][0]["tests"];
    assert_eq!((&tests["passed"], tests["failed"].as_array().unwrap().len()), (&3.into(), 2));
}

#[test]
fn outside_text_stays_text_in_xml_csv_and_the_terminal() {
    let project = hostile("");
    for format in ["junit", "atom"] {
        let xml = project.floe(&format!("report --format {format}")).exits(0).stdout;
        assert_inert(&xml);
        let document = Document::parse(&xml).unwrap();
        assert!(texts(&document, "script").is_empty() && xml.contains("&lt;script&gt;"), "{xml}");
    }
    let csv = project.floe("report --format csv").exits(0).stdout;
    assert_inert(&csv);
    let rows: Vec<_> = csv::Reader::from_reader(csv.as_bytes()).into_records().map(Result::unwrap).collect();
    assert_eq!(rows.iter().map(|row| &row[2]).collect::<Vec<_>>(), [HOSTILE, "'=1+cmd|x", "'-O2", "'@SUM(A1)"]);
    assert!(rows.iter().flatten().all(|field| !field.starts_with(['=', '+', '-', '@'])));
    let signature = each(&project.json("show", 0), "signature").remove(0);
    for command in ["show", "diff", "bugs", &format!("bugs {signature}"), "history hostile", "plan m.yaml"] {
        let output = project.floe(command);
        assert!(output.stdout.contains("script"), "{command}: {}", output.stderr);
        assert_inert(&output.stdout);
    }
}

#[test]
fn a_static_site_is_whole_and_has_logs_and_environments_only_if_asked() {
    let project = two_nights();
    let holders = |text: &str| project.shell(&format!("grep -rlF -- '{text}' site || true")).lines().count();
    let private = ["compiling unit 17", "-DUNPUBLISHED"];
    project.floe("report --format html --out site --with-logs --with-env").exits(0);
    assert!(private.iter().all(|text| holders(text) > 0));
    project.write("site/CNAME", "mine");
    project.floe("report --format html --out site").exits(0);
    assert_eq!(private.map(holders), [0, 0]);
    assert_eq!(holders(&project.path("state").to_string_lossy()), 0);
    assert!(holders("internal compiler error: in expand_mult") > 2);
    assert_eq!(project.lines("site/CNAME"), ["mine"]);

    let links = project.shell(r#"grep -rohE '(href|src)="[^"]*"' site | cut -d'"' -f2 | sort -u"#);
    let broken: Vec<_> = links.lines().filter(|link| !project.path("site").join(link).is_file()).collect();
    assert_eq!(broken, ["https://tracker.example/41"]);

    project.floe("report 1 --format html --out first").exits(0);
    assert_eq!(project.shell("grep -rl 'expand_mult\\|regressed' first --include=*.html || true"), "");

    project.write("blog/index.html", "mine");
    project.floe("report --format html --out blog").exits(2).says("pages that floe did not write");
    assert_eq!(project.lines("blog/index.html"), ["mine"]);
}

#[test]
fn no_report_publishes_an_environment_or_a_trial_s_bug_unasked() {
    let mut project = Project::with("axes: {a: 1}\nstages: [{name: s, run: '! cat $HERE/$a 2>/dev/null'}]");
    project.floe("run m.yaml").exits(0);
    project.set("FFLAGS", "-DHUSH");
    project.write("1", &ice("fold"));
    project.write("2", &ice("hush"));
    project.floe("run m.yaml").exits(1);
    project.floe("try m.yaml a=2").exits(1);
    for format in ["markdown", "junit", "csv", "atom", "html"] {
        project.floe(&format!("report m --format {format} --out out.{format}")).exits(0);
    }
    assert_eq!(project.shell("grep -rli hush out.* || true"), "");
    project.floe("report m --with-env").exits(0).says("-DHUSH");
}

#[test]
fn the_report_of_a_running_sweep_calls_no_unfinished_cell_inconclusive() {
    let project = Project::with(crate::crashes::GATED);
    project.floe("run m.yaml --detach --jobs 2").exits(0);
    project.await_lines("starts", 2);
    assert_eq!(project.floe("report").stdout.lines().next(), Some("## m, sweep 1: 2 to go"));
    project.floe("cancel 1").exits(0);
}
