//! How jobs run: their environment, their limits, their logs and their directories.

use crate::support::*;
use std::path::Path;

#[test]
fn values_reach_a_job_as_text_and_setup_shares_its_shell() {
    let project = Project::with(
        r#"
axes: {v: ["a b; touch $HERE/injected", 25.10]}
env: {BOTH: "${v}/$FLOE_STAGE"}
setup: 'twice() { echo "$1$1"; }; ulimit -n 99'
stages: [{name: s, run: 'echo "$BOTH $(twice x) $(ulimit -n) $FLOE_SHARD/$FLOE_SHARDS"; cat'}]"#,
    );
    project.floe("run m.yaml").exits(0);
    assert_eq!(project.floe("log 1 v=25.10").stdout, "25.10/s xx 99 1/1\n");
    assert!(!project.path("injected").exists());
}

#[test]
fn floe_s_own_plumbing_hides_no_failure_and_leaks_no_environment() {
    let project = Project::with(
        r#"
axes: {how: [trap, descriptor, check]}
setup: trap 'status=$?; echo tidied; exit $status' EXIT
stages:
  - name: s
    verify: {run: "true"}
    run: case $how in trap) false;; descriptor) exec 10>&1;; check) rmdir $PWD;; esac"#,
    );
    assert_eq!(each(&project.json("run m.yaml", 1), "outcome"), ["unknown", "pass", "infra"]);
    assert_eq!(project.floe("log 1 how=descriptor").stdout, "tidied\n");
}

#[test]
fn a_job_gets_its_submitter_s_stack_and_gpus_whoever_started_the_daemon() {
    let project = Project::with("axes: {a: 1}\nstages: [{name: s, run: echo $CUDA_VISIBLE_DEVICES $(ulimit -s)}]");
    project.shell(&format!(
        "for n in 1 2; do ulimit -S -s $((n * 2048 + 2048)); CUDA_VISIBLE_DEVICES=$n {FLOE} run m.yaml; done"
    ));
    assert_eq!(project.floe("log 2 a=1").stdout, "2 6144\n");
}

#[test]
fn stages_stop_at_the_first_failure_unless_it_keeps_going() {
    let project = Project::with(
        "
axes: {fails: [none, lint, build]}
stages:
  - {name: lint, keep_going: true, run: test $fails != lint}
  - {name: build, run: 'test $fails != build | cat; test $fails != build; echo made > product'}
  - {name: test, run: cat product}",
    );
    let report = project.json("run m.yaml", 1);
    assert_eq!(each(&report, "outcome"), ["pass", "unknown", "unknown"]);
    assert_eq!(each(&report, "stages/2/outcome"), ["pass", "pass", "null"]);
    let kept = each(&report, "workdir");
    assert!(kept[0] == "null" && Path::new(&kept[1]).join("product").exists());
    assert_eq!(
        std::fs::read_dir(Path::new(&kept[1]).parent().unwrap()).unwrap().count(),
        2,
        "a passing cell's directory is removed"
    );
}

#[test]
fn jobs_keep_within_the_pool_s_cpus_and_get_different_gpus() {
    let project = Project::with(
        "
axes: {n: [1, 2, 3, 4, 5, 6]}
stages:
  - name: test
    cpus: 2
    gpus: 2
    run: |
      for gpu in ${ROCR_VISIBLE_DEVICES//,/ }; do mkdir $HERE/gpu$gpu; done
      echo $HERE/gpu* | wc -w >> $HERE/busy; sleep 0.3
      for gpu in ${ROCR_VISIBLE_DEVICES//,/ }; do rmdir $HERE/gpu$gpu; done",
    );
    project.write("a.yaml", "pools: {node: {cpus: 5, gpus: 8}}");
    project.floe("run m.yaml --agents a.yaml").exits(0);
    assert_eq!(project.lines("busy").iter().max().unwrap(), "4");
}

#[test]
fn a_timeout_ends_the_whole_tree_and_names_what_was_running() {
    let project = Project::with(
        "axes: {a: 1}\nstages: [{name: build, timeout: 1s, run: 'touch slow.f90; (trap \"\" TERM; setsid tail -f slow.f90 &); wait; tail -f slow.f90'}]",
    );
    let report = project.json("run m.yaml", 1);
    assert_eq!(each(&report, "summary"), ["timed out after 1s in tail on slow.f90"]);
    assert_eq!(project.processes("slow.f90"), [0; 0]);
}

#[test]
fn what_a_job_leaves_running_ends_with_it() {
    let project = Project::with("axes: {a: 1}\nstages: [{name: s, run: 'setsid sleep 987 &'}]");
    project.floe("run m.yaml").exits(0);
    assert_eq!(project.processes("987"), [0; 0]);
}

#[test]
fn time_and_memory_are_the_job_s_own() {
    let project = Project::with(
        "axes: {mb: [1, 80]}\nstages: [{name: s, run: 'dd if=/dev/zero of=/dev/null bs=${mb}M count=3; sleep 0.2'}]",
    );
    let report = project.json("run m.yaml", 0);
    let numbers = |field: &str| {
        each(&report, &format!("stages/0/{field}")).iter().map(|text| text.parse().unwrap()).collect::<Vec<f64>>()
    };
    let (memory, wall, cpu) = (numbers("peak_memory_bytes"), numbers("wall_seconds"), numbers("cpu_seconds"));
    assert!(memory[0] < 40e6 && memory[1] > 80e6 && wall[0] >= 0.2 && cpu[1] > 0.0 && cpu[0] < wall[0], "{report}");
}

#[test]
fn a_flood_of_output_is_capped_and_keeps_its_evidence() {
    let project = Project::with(
        "
axes: {a: 1}
stages:
  - name: build
    run: |
      echo first; head -c 200k /dev/urandom; seq 1500000
      echo 'a.c:1:1: internal compiler error: in fold, at fold.cc:9'
      seq 1500000; echo last; false",
    );
    assert_eq!(each(&project.json("run m.yaml", 1), "outcome"), ["compile-ice"]);
    let log = project.floe("log 1 a=1").stdout;
    assert!(
        log.starts_with("first\n")
            && log.contains("in fold")
            && log.contains("bytes left out]")
            && log.ends_with("last\n")
    );
    assert!(log.len() < 13 << 20);
}

#[test]
fn infra_is_tried_three_times_and_then_inconclusive() {
    let project = Project::with(
        "axes: {heals: [1, 9]}\nstages: [{name: s, infra_exit: 77, run: 'echo >> $HERE/n$heals; [ $(wc -l < $HERE/n$heals) -gt $heals ] || exit 77'}]",
    );
    let report = project.json("run m.yaml", 3);
    assert_eq!(
        (each(&report, "outcome"), each(&report, "restarts")),
        (vec!["pass".into(), "infra".into()], vec!["1".into(), "2".into()])
    );
    project.write("n9", &"\n".repeat(9));
    assert_eq!(each(&project.json("retry 1", 0), "axes/heals"), ["9"]);
}

#[test]
fn a_running_job_s_log_can_be_followed_to_its_end() {
    let project = Project::with(
        "axes: {a: 1}\nstages: [{name: one, run: 'echo early; echo > $HERE/up; until [ -e $HERE/go ]; do sleep 0.1; done; echo late'}, {name: two, run: echo next}]",
    );
    assert_eq!(project.floe("run m.yaml --detach").exits(0).stdout, "1\n");
    project.await_lines("up", 1);
    let follower = project.start("log 1 a=1 --follow");
    eventually("the live log", || (project.floe("log 1 a=1").stdout == "early\n").then_some(()));
    project.write("go", "");
    assert_eq!(follower.finish().exits(0).stdout, "early\nlate\nnext\n");
    project.floe("show 1 --wait").exits(0);
}

#[test]
fn bad_input_is_exit_status_2_and_runs_nothing() {
    let project = Project::with("axes: {a: [1, 2], b: [x, y]}\nstages: [{name: s, run: 'true'}]");
    project.write("wide.yaml", "axes: {a: 1}\nstages: [{name: s, cpus: 9999, run: 'true'}]");
    project.write("gpu.yaml", "axes: {a: 1}\nstages: [{name: s, pool: batch, run: 'true'}]");
    for (command, message) in [
        ("show", "no sweeps"),
        ("run none.yaml", "cannot read"),
        ("run wide.yaml", "9999 CPUs"),
        ("run gpu.yaml", "`batch`"),
        ("run m.yaml --only c=1", "no axis `c`"),
    ] {
        project.floe(command).exits(2).says(message);
    }
    assert_eq!(project.json("run m.yaml", 0)["sweep"], 1);
    for (command, message) in [
        ("show 7", "latest is 1"),
        ("log 1 a=1", "give b too"),
        ("history n", "did you mean `m`"),
        ("retry 1", "no inconclusive"),
    ] {
        project.floe(command).exits(2).says(message);
    }
}

#[test]
fn classify_reads_standard_input_and_needs_no_state() {
    let project = Project::new();
    let verdict = project.shell(&format!("echo 'energy = NaN' | {FLOE} classify - --exit 0 --json"));
    assert!(verdict.starts_with(r#"{"outcome":"runtime-nan","signature":""#), "{verdict}");
    assert!(!project.path("state").exists());
}
