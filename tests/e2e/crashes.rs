//! What is left after the command, the daemon or the agent dies.

use crate::support::*;

/// The cell `n=1` passes at once; the others note their start, and wait for the file `go`.
pub const GATED: &str = "
axes: {n: [1, 2, 3]}
stages:
  - name: test
    timeout: 3m
    run: |
      [ $n = 1 ] && exit
      echo $n ${SLURMD_NODENAME-} >> $HERE/starts
      setsid sleep 987 &
      until [ -e $HERE/go ]; do sleep 0.05; done
      echo $n >> $HERE/ends";

fn midway(arguments: &str) -> (Project, Running) {
    let project = Project::with(GATED);
    let run = project.start(&format!("run m.yaml --jobs 2 --json {arguments}"));
    project.await_lines("starts", 2);
    eventually("the first result", || (project.json("show", 0)["counts"]["passed"] == 1).then_some(()));
    (project, run)
}

fn assert_ended_midway(project: &Project, state: &str) {
    project.await_no("987");
    let report = project.json("show --wait", 3);
    assert_eq!(
        (&report["state"], each(&report, "outcome")),
        (&state.into(), ["pass", "not-run", "not-run"].map(String::from).into())
    );
    assert!(!project.path("state/env/1").exists());
}

fn pid(status: &serde_json::Value, pointer: &str) -> u64 {
    status.pointer(pointer).unwrap().as_u64().unwrap()
}

#[test]
fn ctrl_c_ends_every_job_before_the_command_exits() {
    let (project, run) = midway("");
    signal(run.pid(), "INT");
    assert_eq!(run.finish().exits(3).json()["state"], "interrupted");
    assert_eq!(project.processes("987"), [0; 0]);
    assert_ended_midway(&project, "interrupted");
}

#[test]
fn a_check_that_hangs_ends_with_its_sweep() {
    let project =
        Project::with("axes: {a: 1}\nverify: {run: 'echo > $HERE/up; sleep 987'}\nstages: [{name: s, run: 'true'}]");
    let run = project.start("run m.yaml");
    project.await_lines("up", 1);
    signal(run.pid(), "INT");
    run.finish().exits(3);
    assert_eq!(project.processes("987"), [0; 0]);
}

#[test]
fn a_killed_command_leaves_its_sweep_interrupted() {
    let (project, run) = midway("");
    drop(run);
    assert_ended_midway(&project, "interrupted");
}

#[test]
fn jobs_end_when_both_the_command_and_the_daemon_are_killed() {
    let (project, run) = midway("");
    let daemon = pid(&project.status(), "/pid");
    signal(run.pid(), "STOP");
    signal(daemon, "KILL");
    drop(run);
    assert_ended_midway(&project, "interrupted");
}

#[test]
fn a_command_outlives_its_daemon_and_no_job_starts_twice() {
    let (project, run) = midway("");
    signal(pid(&project.status(), "/pid"), "KILL");
    project.write("go", "");
    assert_eq!(each(&run.finish().exits(0).json(), "outcome"), ["pass"; 3]);
    assert_eq!(project.lines("starts").len(), 2);
}

#[test]
fn the_cells_of_a_killed_or_frozen_agent_start_again() {
    for how in ["KILL", "STOP"] {
        let project = Project::with(GATED);
        project.write("a.yaml", "lease: 4s\npools: {here: {cpus: 2}}");
        let run = project.start("run m.yaml --agents a.yaml --json");
        project.await_lines("starts", 2);
        signal(pid(&project.status(), "/agents/0/process/pid"), how);
        project.await_lines("starts", 4);
        eventually("the first jobs to end", || (project.processes("sleep\x00987").len() == 2).then_some(()));
        project.write("go", "");
        assert_eq!(each(&run.finish().exits(0).json(), "restarts"), ["0", "1", "1"]);
        assert_eq!(project.lines("ends").len(), 2);
    }
}

#[test]
fn every_cell_gets_its_own_result_though_the_daemon_keeps_being_killed() {
    let project = Project::with(&format!(
        "axes: {{n: {:?}}}
stages:
  - {{name: build, run: 'echo $n >> $HERE/starts; echo $n > product'}}
  - {{name: test, shards: 2, run: 'sleep 0.05; [ $(($(cat product) % 7)) != 0 ] || echo x = NaN'}}",
        (0..40).collect::<Vec<_>>()
    ));
    let run = project.start("run m.yaml --json");
    for started in [3, 11, 18, 26, 33] {
        project.await_lines("starts", started);
        signal(pid(&project.status(), "/pid"), "KILL");
    }
    let report = run.finish().exits(1).json();
    assert_eq!(
        each(&report, "outcome"),
        (0..40).map(|n| if n % 7 == 0 { "runtime-nan" } else { "pass" }).collect::<Vec<_>>()
    );
    assert_eq!((project.lines("starts").len(), project.shell("ls state/work/1-*").lines().count()), (40, 6));
}

#[test]
fn a_job_that_keeps_killing_its_keeper_is_given_up() {
    let project =
        Project::with("axes: {a: 1}\nstages: [{name: s, run: 'echo >> $HERE/starts; kill -9 $PPID; sleep 987'}]");
    project.floe("run m.yaml").exits(3).says("no result in 3 tries");
    assert_eq!(project.lines("starts").len(), 3);
    project.await_no("987");
}

#[test]
fn a_detached_sweep_waits_for_serve_and_loses_no_result() {
    let project = Project::with(GATED);
    project.floe("run m.yaml --jobs 1 --detach").exits(0);
    project.await_lines("starts", 1);
    signal(pid(&project.status(), "/pid"), "KILL");
    project.write("go", "");
    // With no daemon the agent spools its result and goes.
    project.await_no("agent");
    project.floe("show").exits(0).says("2 passed").says("waiting for `floe serve`");
    assert_eq!(project.lines("starts").len(), 1);
    let _daemon = project.serve("");
    project.floe("show --wait").exits(0);
    assert_eq!(project.lines("starts").len(), 2);
}

#[test]
fn cancel_ends_a_detached_sweep() {
    let (project, _) = midway("--detach");
    project.floe("cancel 1").exits(0);
    assert_ended_midway(&project, "cancelled");
}

#[test]
fn several_commands_share_one_new_state() {
    let project = Project::with("axes: {n: [1, 2, 3]}\nstages: [{name: s, run: sleep 0.1}]");
    let runs = [(); 4].map(|()| project.start("run m.yaml --json"));
    let mut numbers = runs.map(|run| run.finish().exits(0).json()["sweep"].as_u64().unwrap());
    numbers.sort_unstable();
    assert_eq!(numbers, [1, 2, 3, 4]);
    project.await_no("floe");
}

#[test]
fn results_wait_out_a_full_disk() {
    let project = Project::with(GATED);
    std::fs::create_dir(project.path("state")).unwrap();
    let mounted = project
        .program("mount")
        .args(["-t", "tmpfs", "-o", "size=8m,mode=700", "none", "state"])
        .output()
        .is_ok_and(|output| output.status.success());
    if !have("the right to mount a small disk", mounted) {
        return;
    }
    struct Mount<'a>(&'a Project);
    impl Drop for Mount<'_> {
        fn drop(&mut self) {
            let _ = self.0.program("umount").args(["--lazy", "state"]).status();
        }
    }
    let _mount = Mount(&project);
    let run = project.start("run m.yaml --jobs 2 --json");
    project.await_lines("starts", 2);
    project.shell("! cat /dev/zero > state/filler");
    project.write("go", "");
    eventually("the trouble to show", || {
        project.status()["trouble"].as_str().map(|trouble| assert!(trouble.contains("full"), "{trouble}"))
    });
    project.shell("rm state/filler");
    assert_eq!(each(&run.finish().exits(0).json(), "restarts"), ["0"; 3]);
}
