//! Who gets into the dashboard, and what its server sends.

use crate::served::*;
use crate::support::*;
use reqwest::blocking::RequestBuilder;

fn status(request: RequestBuilder) -> u16 {
    request.send().unwrap().status().as_u16()
}

#[test]
fn it_needs_its_own_token_and_a_loopback_name() {
    let project = two_nights();
    let dashboard = Dashboard::of(&project);
    let (port, plain) = (&dashboard.printed["port"], |path: &str| client().get(format!("{}{path}", dashboard.root)));
    assert_eq!(dashboard.root, format!("http://127.0.0.1:{port}/"));
    assert!(dashboard.printed["ssh"].as_str().unwrap().contains(&format!("-L {port}:127.0.0.1:{port} ")));
    for path in ["", "sweep-1.html", "log-2-4-0-0-0.txt", "v1/sweeps", "metrics", "stamp", "?token=", "?token=0"] {
        assert_eq!(status(plain(path)), 401, "{path}");
    }
    for file in ["token", "read-token"] {
        assert_eq!(status(plain("").bearer_auth(&project.lines(&format!("state/secrets/{file}"))[0])), 401);
    }
    for (host, expected) in [("localhost:8080", 200), ("rebound.example", 403), ("127.0.0.1.rebound.example:80", 403)] {
        assert_eq!(status(dashboard.request("").header("host", host)), expected, "{host}");
    }

    let answer = plain(&format!("?token={}", dashboard.token)).send().unwrap();
    let cookie = answer.headers()["set-cookie"].to_str().unwrap();
    assert!(cookie.contains("HttpOnly") && cookie.contains("SameSite"));
    assert_eq!(status(plain("bugs.html").header("cookie", cookie.split(';').next().unwrap())), 200);
    assert_eq!(Dashboard::of(&project).token, dashboard.token, "a bookmark lasts");
}

#[test]
fn it_only_reads() {
    let project = Project::with(crate::crashes::GATED);
    project.floe("run m.yaml --detach --jobs 2").exits(0);
    project.await_lines("starts", 2);
    let dashboard = Dashboard::of(&project);
    let cancel = client().post(format!("{}v1/sweeps/1/end", dashboard.root)).json("cancelled");
    assert_eq!(status(cancel.bearer_auth(&dashboard.token)), 405);
    for path in ["v1/briefs/1", "v1/sweeps/1/inputs"] {
        assert_eq!(status(dashboard.request(path)), 403, "{path} has the submitter's environment or recipe");
    }
    project.write("go", "");
    project.floe("show --wait").exits(0);
}

#[test]
fn it_works_on_an_empty_state_and_outlasts_each_daemon() {
    let project = Project::with("axes: {a: 1}\nstages: [{name: s, run: 'true'}]");
    project.shell("mkdir -m 700 state");
    let dashboard = Dashboard::of(&project);
    assert!(dashboard.get("").contains("No sweep has ended yet"));
    project.floe("run m.yaml").exits(0);
    project.await_no("--on-demand");
    assert!(dashboard.get("").contains("Nothing needs attention"));
    let _daemon = project.serve("");
    assert!(dashboard.get("agents.html").contains("is running on"));
    for page in [
        "sweep-9.html",
        "cell-1-9.html",
        "bug-ffff.html",
        "log-1-0-0-7-0.html",
        "log-1-0-0-7-0.txt",
        "matrix-x.html",
        "floe.db",
    ] {
        assert_eq!(status(dashboard.request(page)), 404, "{page}");
    }
}

#[test]
fn a_scheduled_sweep_that_did_not_happen_is_the_first_thing_said() {
    let project = Project::new();
    project.write("nightly/m.yaml", "schedule: '*/2 * * * * *'\naxes: {a: 1}\nstages: [{name: s, run: 'true'}]");
    let (daemon, dashboard) = (project.serve("--matrices nightly"), Dashboard::of(&project));
    eventually("a good night", || dashboard.get("").contains("Nothing needs attention").then_some(()));
    drop(daemon);
    let page = eventually("the notice", || Some(dashboard.get("")).filter(|page| page.contains("did not happen")));
    assert!(page.contains("m needs attention") && page.contains("floe serve</code> is not running"));
    assert!(dashboard.get("v1/badge/m").contains("sweep missed"));
    assert!(dashboard.get("metrics").contains("floe_sweep_missed{matrix=\"m\"} 1"));
    let _daemon = project.serve("--matrices nightly");
    eventually("the notice to go", || dashboard.get("").contains("Nothing needs attention").then_some(()));
}

#[test]
fn a_log_of_100_mb_opens_at_its_error_and_is_not_sent_whole() {
    let half = "yes 'step ok, and a good deal more to say about it' | head -c 50000000 || true";
    let project = Project::with(&format!(
        "axes: {{a: 1}}\nconfirm: 0\nstages: [{{name: s, run: \"{half}; echo; cat $HERE/ice; {half}; false\"}}]"
    ));
    project.write("ice", &ice("expand_mult"));
    project.floe("run m.yaml").exits(1);
    let dashboard = Dashboard::of(&project);
    for page in ["cell-1-0.html", "log-1-0-0-0-0.html"].map(|page| dashboard.get(page)) {
        let decisive = page.split("class=\"decisive\"").nth(1).unwrap().split("</div>").next().unwrap();
        assert!(decisive.contains("internal compiler error: in expand_mult"), "{decisive}");
        assert!(page.len() < 200_000);
    }
}

fn headline(dashboard: &Dashboard) -> String {
    dashboard.get("").split("<title>").nth(1).unwrap().split(" · ").next().unwrap().to_owned()
}

#[test]
fn a_partial_sweep_can_worsen_the_verdict_and_never_clears_it() {
    let project = Project::with("axes: {a: [1, 2]}\nstages: [{name: s, run: '[ ! -e $HERE/$a ]'}]");
    project.floe("run m.yaml").exits(0);
    let dashboard = Dashboard::of(&project);
    project.write("2", "");
    let after = |options: &str| {
        project.floe(&format!("run m.yaml {options}"));
        headline(&dashboard)
    };
    let expected =
        ["Nothing needs attention", "m needs attention", "m needs attention", "Nothing new, but m is still failing"];
    assert_eq!(["--only a=1", "--only a=2", "--only a=1", ""].map(after), expected);
    project.floe("report 4").exits(0).says("partial sweep 4");
    project.floe("report 4 --format html --out site").exits(0);
    assert!(project.lines("site/badge-m.svg").concat().contains("m: regressed"));

    project.shell("sed -i 's/1, 2/1/' m.yaml");
    project.floe("run m.yaml").exits(0);
    assert!(dashboard.get("").contains("1 failing and removed"));
    project.floe("report").exits(0).says("**removed**, 1 cell: `a=2` (was unknown)");
}

#[test]
fn a_broken_schedule_is_loud_until_it_is_mended_renamed_or_removed() {
    let (project, rest) = (Project::new(), "schedule: '* * * * * *'\naxes: {a: 1}\nstages: [{name: s, run: 'true'}]");
    project.write("nightly/m.yaml", &format!("notify: {{webhook: $UNSET}}\n{rest}"));
    let (_daemon, dashboard) = (project.serve("--matrices nightly"), Dashboard::of(&project));
    let await_headline = |text: &str| eventually(text, || (headline(&dashboard) == text).then_some(()));
    await_headline("A schedule is broken");
    assert!(dashboard.get("").contains("UNSET") && dashboard.get("metrics").contains("floe_schedules_broken 1"));
    for name in ["old", "new"] {
        project.write("nightly/m.yaml", &format!("name: {name}\n{rest}"));
        eventually("its sweep", || (project.floe(&format!("show {name}")).exit == 0).then_some(()));
    }
    project.write("nightly/m.yaml", "stagez: []");
    await_headline("new needs attention");
    project.shell("rm nightly/m.yaml");
    await_headline("Nothing needs attention");
}
