//! States that earlier versions wrote. tests/states has one for each format, and they are never made again.

use crate::served::Dashboard;
use crate::support::*;
use serde_json::json;

#[test]
fn a_state_of_format_1_opens_whole_and_goes_on() {
    let project = Project::new();
    project.shell(&format!("mkdir -m 700 state; cp {REPOSITORY}/tests/states/1/floe.db state"));
    let sweeps = project.json("sweeps", 0);
    assert_eq!([0, 1, 2].map(|place| sweeps[place]["trial"] == true), [true, false, false]);

    let report = project.json("show solver", 0);
    assert_eq!(each(&report, "outcome"), ["pass", "test-failure", "compile-ice", "compile-ice"]);
    assert_eq!(each(&report, "change"), ["still-passing", "still-failing", "regressed", "changed"]);
    let [passed, known, broken] = [0, 1, 2].map(|cell| &report["cells"][cell]);
    assert_eq!(passed["slower"], json!([{"stage": "test", "metric": "grind", "value": 4.0, "usual": 2.0}]));
    assert_eq!(
        (&known["ticket"], &known["tests"]["failed"][0]["name"]),
        (&json!("https://tracker.example/41"), &json!("shock"))
    );
    assert_eq!((&broken["runs"]["failures"], &broken["used"]["env"]["FFLAGS"]), (&json!(2), &json!("-O2")));
    project.floe("log 1 cce=21,gpu=mp").exits(0).says("building for mp");
    project.floe("bugs").exits(0).says("internal error in fold").says("first without it: cce 22.0.0");
    let events = Dashboard::of(&project).json("v1/events");
    assert_eq!(events["events"][1]["verdict"], "regressed");

    let next = project.json(&format!("run {REPOSITORY}/tests/states/1/solver.yaml"), 0);
    assert_eq!((&next["sweep"], each(&next, "change")[1..3].join(" ")), (&json!(4), "still-failing fixed".to_owned()));
}
