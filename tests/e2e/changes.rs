//! Sweeps against their history.

use crate::support::*;

/// Each cell prints the file named after it, and fails if that is not empty.
fn project(values: &str, more: &str) -> Project {
    let project = Project::new();
    matrix(&project, values, more);
    project
}

fn matrix(project: &Project, values: &str, more: &str) {
    let stage = "{name: build, run: 'echo compiling in $PWD; ! grep -s . $HERE/$cc'}";
    project.write("m.yaml", &format!("axes: {{cc: [{values}], gpu: acc}}\nstages: [{stage}]\n{more}"));
}

#[test]
fn a_report_shows_what_changed_worst_first() {
    let known = "known: [{when: {cc: 3}, text: in expand, ticket: https://example.org/7}]";
    let project = project("1, 2, 3, 4, 5, 6", known);
    [("3", ice("expand")), ("4", ice("expand")), ("5", ice("fold"))]
        .iter()
        .for_each(|(cell, log)| project.write(cell, log));
    project.floe("run m.yaml").exits(1).says("https://example.org/7");
    [
        ("2", "energy = NaN".to_owned()),
        ("3", String::new()),
        ("4", ice("fold")),
        ("7", "No space left on device".into()),
    ]
    .iter()
    .for_each(|(cell, log)| project.write(cell, log));
    matrix(&project, "1, 2, 3, 4, 5, 7", known);
    let changes = ["still-passing", "regressed", "fixed", "changed", "still-failing", "inconclusive"];
    assert_eq!(each(&project.json("run m.yaml", 1), "change"), changes);
    assert_eq!(project.json("diff", 1), project.json("show", 0));
    let varying = regex::Regex::new(r"in [\d.]+s|\[[0-9a-f]{12}\]|/\S+/work/\S+|/\S+/m.yaml").unwrap();
    insta::assert_snapshot!(varying.replace_all(&project.floe("show").stdout, "_"));
    assert_eq!(each(&project.json("diff 2 2", 3), "change")[1], "still-failing");
    project.floe("history m cc=2").exits(0).says("runtime-nan");
}

#[test]
fn the_baseline_is_the_last_conclusive_result_and_never_a_trial() {
    let project = project("1, 2", "");
    project.floe("run m.yaml").exits(0);
    project.write("1", "No space left on device");
    project.floe("run m.yaml").exits(3);
    project.write("1", &ice("fold"));
    project.floe("try m.yaml cc=1").exits(1).says("breaks: 1 cell (compile-ice #1)");
    let report = project.json("run m.yaml --only cc=1", 1);
    assert_eq!((each(&report, "change"), each(&report, "against/sweep")), (vec!["regressed".into()], vec!["1".into()]));
    assert_eq!(report["removed"], serde_json::json!([]));
}

#[test]
fn a_new_version_is_compared_with_the_closest_older_one() {
    let project = project("9, 19, 22", "");
    project.floe("run m.yaml").exits(0);
    project.write("21", &ice("fold"));
    matrix(&project, "21", "");
    assert_eq!(each(&project.json("run m.yaml", 1), "against/axes/cc"), ["19"]);
    project.floe("diff").exits(1).says("cc=21 (against cc=19)").says("Removed from the matrix: 3 cells");
}

#[test]
fn a_new_rule_is_never_a_change() {
    let project = project("1, 2", "");
    project.write("1", "the mesh is inside out");
    project.write("2", "fill = NaN");
    assert_eq!(each(&project.json("run m.yaml", 1), "outcome"), ["unknown", "runtime-nan"]);
    matrix(
        &project,
        "1, 2",
        "rules: [{match: mesh is inside out, outcome: test-failure, hint: turn it}, {match: fill = NaN, outcome: pass}]",
    );
    let report = project.json("run m.yaml", 1);
    assert_eq!(each(&report, "outcome"), ["test-failure", "unknown"]);
    assert_eq!(each(&report, "change"), ["still-failing"; 2]);
    project.floe("diff").exits(0);
}

#[test]
fn an_unknown_failure_shows_what_the_last_passing_log_lacks() {
    let project = project("1", "");
    project.floe("run m.yaml").exits(0);
    project.write("1", "the mesh is inside out");
    assert_eq!(each(&project.json("run m.yaml", 1), "new_lines"), [r#"["the mesh is inside out"]"#]);
}

#[test]
fn an_unknown_failure_keeps_its_signature_from_night_to_night() {
    let project = Project::with(
        "axes: {a: 1}\nstages: [{name: s, run: 'echo error in $(mktemp -u) at $(date -d @$RANDOM$RANDOM) pid $$ $PWD; exit 3'}]",
    );
    project.floe("run m.yaml").exits(1);
    assert_eq!(each(&project.json("run m.yaml", 1), "change"), ["still-failing"]);
}

#[test]
fn two_files_of_one_name_keep_their_own_histories() {
    let project = project("1", "");
    project.floe("run m.yaml").exits(0);
    project.write("other/m.yaml", "axes: {cc: 1, gpu: acc}\nstages: [{name: build, run: 'false'}]");
    let report = project.json("run other/m.yaml", 1);
    assert_eq!((&report["matrix"], each(&report, "change")), (&"m-other".into(), vec!["new".into()]));
}

#[test]
fn a_thousand_cells_fit_a_screen_and_a_log_cannot_drive_the_terminal() {
    let values = "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]";
    let run = r#"[ $a$b != 73 ] || { printf "\e]0;title\a\a odd\n"; false; }"#;
    let project =
        Project::with(&format!("axes: {{a: {values}, b: {values}, c: {values}}}\nstages: [{{name: s, run: '{run}'}}]"));
    let text = project.floe("run m.yaml").exits(1).says("990 passed").says("where a = 7 and b = 3").stdout;
    assert!(
        text.lines().count() < 30
            && text.lines().all(|line| line.chars().count() <= 100 && !line.contains(char::is_control)),
        "{text}"
    );
}
