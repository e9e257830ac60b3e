//! Failures that come and go: confirmation, memory and `--repeat`.

use crate::support::*;
use serde_json::{Value, json};

/// Each run of the test stage takes the next letter of `script`: it passes on `p`, and else fails.
fn project(more: &str) -> Project {
    Project::with(&format!(
        "axes: {{pgi: 20.4}}\n{more}
stages:
  - {{name: build, run: 'echo >> $HERE/built; touch solver'}}
  - name: test
    run: |
      test -e solver
      next=$(head -c1 $HERE/script); sed -i 's/^.//' $HERE/script
      case $next in p) ;; n) echo 'energy = NaN' | tee fort.7 ;; s) kill -SEGV $$ ;; *) exit 9 ;; esac"
    ))
}

/// Runs a sweep, which must use up its script.
fn night(project: &Project, script: &str, options: &str) -> Value {
    project.write("script", script);
    let report = project.floe(&format!("run m.yaml --json {options}")).json();
    assert_eq!(project.lines("script"), [""; 0], "too few runs for {script}");
    report["cells"][0].clone()
}

fn changes(project: &Project, scripts: &[&str]) -> Vec<String> {
    scripts.iter().map(|script| night(project, script, "")["change"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_failure_that_does_not_repeat_is_neither_a_regression_nor_a_fix() {
    let project = project("");
    night(&project, "p", "");
    let cell = night(&project, "np", "");
    assert_eq!((&cell["change"], &cell["outcome"]), (&json!("flaky"), &json!("runtime-nan")));
    assert_eq!(cell["runs"], json!({"runs": 2, "failures": 1}));
    assert_eq!(project.lines("built").len(), 2, "only the stage that failed is run again");
    assert!(std::path::Path::new(cell["workdir"].as_str().unwrap()).join("fort.7").exists());
    project.floe("log 2 pgi=20.4").exits(0).says("energy = NaN");
    project.floe("log 2 pgi=20.4 --all-runs").exits(0).says("test, run 2");
    project.floe("diff").exits(0).says("flaky 1 cell").says("failed 1 of 2 runs");
    assert_eq!(changes(&project, &["p"]), ["still-passing"]);
    project.floe("history m").exits(0).says("runtime-nan (flaky)").says("failed 1 of 4 runs (25%)");
}

#[test]
fn a_flaky_signature_is_a_regression_once_it_fails_three_sweeps_running() {
    let scripts = ["p", "np", "nn", "nn", "p", "nn", "nn", "nn", "n", "p", "nn"];
    let expected = "new flaky flaky flaky still-passing flaky flaky regressed still-failing fixed regressed";
    assert_eq!(changes(&project(""), &scripts).join(" "), expected);
}

#[test]
fn flakiness_hides_no_other_failure() {
    assert_eq!(changes(&project(""), &["np", "p", "ss"]), ["flaky", "still-passing", "regressed"]);
    let project = project("");
    night(&project, "p", "");
    let cell = night(&project, "ns", "");
    assert_eq!(cell["change"], "regressed", "it never passed");
    assert!(cell["notes"][0].as_str().unwrap().starts_with("another run failed otherwise"));
}

#[test]
fn confirm_says_how_often_a_new_failure_is_run_again() {
    assert_eq!(changes(&project("confirm: 0"), &["p", "n"]), ["new", "regressed"]);
    assert_eq!(changes(&project("confirm: 3"), &["p", "nnp", "ssss"]), ["new", "flaky", "regressed"]);
}

#[test]
fn repeat_measures_a_rate_and_keeps_the_failure() {
    let project = project("");
    let cell = night(&project, "ppnpn", "--repeat 5");
    assert_eq!((&cell["change"], &cell["outcome"]), (&json!("flaky"), &json!("runtime-nan")));
    assert_eq!(cell["runs"], json!({"runs": 5, "failures": 2}));
    assert_eq!(project.lines("built").len(), 5);
    assert!(std::path::Path::new(cell["workdir"].as_str().unwrap()).join("fort.7").exists());
    project.floe("log 1 pgi=20.4").exits(0).says("energy = NaN");
    night(&project, "ppp", "--repeat 3");
    project.floe("show").says("failed 0 of 3 runs");
    project.floe("bisect 1 pgi=20.4").exits(2).says("--repeat");
}

#[test]
fn what_a_failed_run_left_cannot_make_the_next_one_pass() {
    needs!("make");
    let project = Project::with(
        "source: {path: src}\naxes: {at: [build, test]}
stages: [{name: build, run: 'mkdir obj; [ $at = test ] || make'}, {name: test, run: 'test -d obj; make'}]",
    );
    project.write("src/Makefile", "result:\n\techo 'energy = NaN' | tee result\n");
    let report = project.json("run m.yaml", 1);
    assert_eq!(each(&report, "change"), ["new", "new"]);
    assert_eq!(each(&report, "runs/failures"), ["2", "2"]);
}

#[test]
fn nor_can_a_binary_that_it_rewrote_or_a_header_that_it_edited() {
    needs!("make", "gcc");
    let project = Project::with(
        "source: {path: src}\naxes: {edit: ['touch broken; [ -s main.h ] || echo > main.h', 'grep -q error config.h || echo \\#error > config.h']}
stages: [{name: cpu, run: make}, {name: gpu, run: 'sleep 0.1; eval $edit; make'}]",
    );
    project.write("src/main.c", "#include \"config.h\"\nint main(void) { return 0; }\n");
    ["src/config.h", "src/main.h"].iter().for_each(|header| project.write(header, ""));
    project.write("src/Makefile", "solver: main.c main.h config.h\n\t$(CC) main.c -o $@\n\ttest ! -e broken\n");
    let report = project.json("run m.yaml", 1);
    assert_eq!([each(&report, "change"), each(&report, "runs/failures")], [["new"; 2], ["2"; 2]]);
}

#[test]
fn a_test_that_always_fails_is_not_hidden_by_a_flaky_one_beside_it() {
    let project = Project::with(
        r#"axes: {cc: 1}
stages:
  - name: test
    shards: 2
    results: {format: junit, files: 'r$FLOE_SHARD.xml'}
    run: |
      echo $FLOE_SHARD >> $HERE/ran
      one() { echo "<testcase name='$1$FLOE_SHARD'>$(! grep -qs $1$FLOE_SHARD $HERE/bad || echo '<failure/>')</testcase>"; }
      echo "<testsuite>$(one steady; one flaky)</testsuite>" > r$FLOE_SHARD.xml
      [ $FLOE_SHARD = 1 ] || sed -i /flaky/d $HERE/bad"#,
    );
    project.write("bad", "");
    project.floe("run m.yaml").exits(0);
    project.write("bad", "flaky2\n");
    assert_eq!(each(&project.json("run m.yaml", 1), "change"), ["flaky"]);
    assert_eq!(project.lines("ran")[4..], ["2"], "only the shard that failed is run again");
    project.write("bad", "flaky2\nsteady2\n");
    project.floe("run m.yaml").exits(1).says("regressed 1 cell").says("1 failed test passed in another run: flaky2");
}

#[test]
fn a_failure_is_confirmed_on_another_node() {
    let project = Project::with(
        "axes: {cc: 1}\nstages: [{name: test, run: '[ -e $HERE/once ] || { touch $HERE/once; kill -SEGV $$; }'}]",
    );
    project.write("a.yaml", "listen: 127.0.0.1\npools: {rack: {cpus: 1, manual: true}}");
    let _daemon = project.serve("--agents a.yaml");
    let _agents = ["agent --node n1", "agent --node n2"].map(|agent| project.start(agent));
    eventually("both agents", || (project.status()["agents"].as_array().unwrap().len() == 2).then_some(()));
    let cell = project.json("run m.yaml", 1)["cells"][0].clone();
    assert_eq!(cell["change"], "flaky");
    assert_eq!(
        cell["notes"],
        json!([format!("it failed on {}, and not on another node", cell["stages"][0]["nodes"][0].as_str().unwrap())])
    );
}

#[test]
fn a_confirmation_outlives_its_daemon_and_a_cancelled_one_keeps_the_failure() {
    let project = Project::with(
        "axes: {cc: 1}
stages: [{name: test, run: 'echo >> $HERE/ran; [ $(wc -l < $HERE/ran) != $FAILS ] || exit 9; until [ -e $HERE/go$FAILS ]; do sleep 0.05; done'}]",
    );
    let daemon = project.serve("");
    project.shell(&format!("FAILS=1 {FLOE} run m.yaml --detach"));
    project.await_lines("ran", 2);
    drop(daemon);
    let _daemon = project.serve("");
    project.write("go1", "");
    assert_eq!(each(&project.json("show 1 --wait", 1), "change"), ["flaky"]);
    assert_eq!(project.lines("ran").len(), 2);
    project.shell(&format!("FAILS=3 {FLOE} run m.yaml --detach"));
    project.await_lines("ran", 4);
    project.floe("cancel 2").exits(0);
    assert_eq!(each(&project.json("show 2", 0), "outcome"), ["unknown"]);
}
