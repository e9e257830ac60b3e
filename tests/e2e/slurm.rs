//! Agents in allocations of a real Slurm, which each test starts for itself.

use crate::cluster::cluster;
use crate::crashes::GATED;
use crate::support::*;
use crate::toolchain::{LMOD, log_in};

#[test]
fn many_jobs_are_packed_into_few_allocations_across_pools() {
    let values = (1..=20).map(|n| n.to_string()).collect::<Vec<_>>().join(", ");
    let mut project = Project::with(&format!(
        "axes: {{n: [{values}]}}
stages:
  - {{name: fetch, pool: login, run: 'test -z \"${{SLURMD_NODENAME-}}\"; echo $n > fetched'}}
  - {{name: test, shards: 2, timeout: 1m, run: 'test \"$(srun cat fetched)\" = $n; touch shard$FLOE_SHARD'}}
  - {{name: merge, pool: login, run: ls shard1 shard2}}"
    ));
    // As when floe itself is run from inside an allocation, by someone with their own defaults.
    [("SLURM_NTASKS_PER_NODE", "64"), ("SBATCH_JOB_NAME", "mine"), ("SBATCH_EXPORT", "NONE")]
        .iter()
        .for_each(|(name, value)| project.set(name, value));
    let cluster = cluster!(project, "", "max_allocations: 2");
    let report = cluster.run().finish().exits(0).json();
    assert!(report["node_hours"].as_f64().unwrap() > 0.0);
    cluster.await_quiet();
    assert!(cluster.allocations() <= 4, "{} allocations", cluster.allocations());
    cluster.floe("plan m.yaml --agents a.yaml").says("going by the last sweep; at most 0.17 node-hours");
}

#[test]
fn an_allocation_that_slurm_will_not_give_is_explained_in_its_words() {
    let cluster = cluster!(Project::with(GATED), "", "partition: nosuch");
    cluster.run().finish().exits(3).says("Invalid partition name specified");
    cluster.floe("doctor --agents a.yaml").exits(1).says("Invalid partition name specified");
    cluster.pools("", "time: 9h");
    cluster.run().finish().exits(3).says("can never start: PartitionTimeLimit");
    cluster.await_quiet();
    cluster.pools("", "");
    cluster.floe("doctor --agents a.yaml").exits(0).says("reaches the daemon");
}

#[test]
fn a_cell_on_a_lost_allocation_starts_again_on_another_node() {
    let faults =
        ["scancel $job", "scontrol update node=$node state=down reason=test", "kill -KILL $agent", "kill -STOP $agent"];
    let cluster = cluster!(Project::with(GATED), "", "");
    for fault in faults {
        cluster.shell("rm -f go starts ends; scontrol update node=n[1-4] state=resume 2>/dev/null || true");
        let run = cluster.run();
        let node = cluster.await_lines("starts", 2)[0].split(' ').nth(1).unwrap().to_owned();
        let agent = cluster.status()["agents"][0]["process"]["pid"].clone();
        cluster.shell(&format!("job=$(squeue -h -t running -o %i) node={node} agent={agent}; {fault}"));
        let again = cluster.await_lines("starts", 4).split_off(2);
        cluster.write("go", "");
        assert_eq!(each(&run.finish().exits(0).json(), "outcome"), ["pass"; 3], "{fault}");
        assert!(again.iter().all(|start| !start.ends_with(&node)), "{fault}: {again:?}");
        cluster.await_quiet();
    }
}

#[test]
fn a_compiler_that_slurm_signals_before_the_agent_is_no_ice() {
    let run = "if mkdir $HERE/first; then echo \"a.c:1:1: internal compiler error: Aborted\"; scancel $SLURM_JOB_ID; exit 4; fi";
    let cluster = cluster!(
        Project::with(&format!("axes: {{a: 1}}\nstages: [{{name: build, timeout: 1m, run: '{run}'}}]")),
        "",
        ""
    );
    assert_eq!(each(&cluster.run().finish().exits(0).json(), "restarts"), ["1"]);
}

#[test]
fn an_allocation_that_reaches_its_time_limit_costs_no_result() {
    let cluster = cluster!(Project::with(GATED), "", "");
    let run = cluster.run();
    cluster.await_lines("starts", 2);
    cluster.shell("scontrol update job=$(squeue -h -o %i) timelimit=1");
    cluster.await_lines("starts", 4);
    cluster.write("go", "");
    assert_eq!(each(&run.finish().exits(0).json(), "restarts"), ["0", "1", "1"]);
    assert_eq!(cluster.shell("squeue -h -t timeout").lines().count(), 1);
    cluster.await_quiet();
}

#[test]
fn agents_in_allocations_outlive_the_daemon_and_the_controller() {
    let cluster = cluster!(Project::with(GATED), "", "");
    let daemon = cluster.serve("--agents a.yaml");
    cluster.floe("run m.yaml --detach").exits(0);
    cluster.await_lines("starts", 2);
    drop(daemon);
    signal(cluster.controller(), "STOP");
    cluster.write("go", "");
    let _daemon = cluster.serve("--agents a.yaml");
    assert_eq!(each(&cluster.json("show --wait", 0), "restarts"), ["0"; 3]);
    signal(cluster.controller(), "CONT");
    cluster.await_quiet();
    assert_eq!((cluster.lines("starts").len(), cluster.allocations()), (2, 1));
}

#[test]
fn an_sbatch_that_times_out_makes_no_second_allocation() {
    let mut project = Project::with(GATED);
    let real = project.shell("command -v sbatch");
    project.write(
        "bin/sbatch",
        &format!("#!/bin/sh\nkill -STOP $(cat $HERE/lab/run/slurmctld.pid)\nexec {} \"$@\"\n", real.trim()),
    );
    project.write("go", "");
    project.set("PATH", &format!("{}:{}", project.path("bin").display(), std::env::var("PATH").unwrap()));
    let cluster = cluster!(project, "", "");
    let run = cluster.run();
    eventually("the timeout to show", || cluster.floe("status").stdout.contains("perhaps submitted").then_some(()));
    signal(cluster.controller(), "CONT");
    run.finish().exits(0);
    cluster.await_quiet();
    assert_eq!(cluster.allocations(), 1);
}

#[test]
fn a_sweep_waits_for_a_controller_that_is_down_and_a_cancelled_one_leaves_the_queue() {
    let cluster = cluster!(Project::with(GATED), "", "args: [--begin=now+1hour]");
    signal(cluster.controller(), "TERM");
    cluster.await_no("slurmctld");
    cluster.floe("run m.yaml --agents a.yaml --detach").exits(0);
    eventually("the outage to show", || cluster.floe("status").stdout.contains("Slurm does not answer").then_some(()));
    cluster.shell("PATH=$PATH:/usr/sbin slurmctld -f $SLURM_CONF >/dev/null 2>&1");
    eventually("the reason to show", || cluster.floe("status").stdout.contains("pending (BeginTime)").then_some(()));
    cluster.floe("cancel 1").exits(0);
    cluster.await_quiet();
}

#[test]
fn a_node_that_fails_its_health_check_is_set_aside_with_its_verdicts() {
    let project = Project::with(
        "axes: {a: 1}\nstages: [{name: test, timeout: 1m, run: 'if mkdir $HERE/broke; then echo $SLURMD_NODENAME > $HERE/sick; kill -SEGV $$; fi'}]",
    );
    let cluster =
        cluster!(project, "health: 'if grep -qsx $SLURMD_NODENAME $HERE/sick; then echo GPU 3 is gone; false; fi'", "");
    let _daemon = cluster.serve("--agents a.yaml");
    let report = cluster.json("run m.yaml", 0);
    let sick = cluster.lines("sick").remove(0);
    assert_ne!(each(&report, "stages/0/nodes/0")[0], sick);
    cluster.floe("status").says(&format!("{sick} is set aside: the health check failed: GPU 3 is gone"));
}

/// The first case of the design: MFC on Frontier.
#[test]
fn twenty_red_jobs_are_one_drift_and_three_bugs() {
    needs!(LMOD, "gfortran");
    let mut project = Project::new();
    log_in(&mut project);
    project.set("FAKE_FTN", &format!("{REPOSITORY}/tests/lab/ftn-with-bugs"));
    project.write("code/solver.f90", "program solver\n  real :: unset\n  print *, 'pressure =', unset\nend\n");
    let cluster = cluster!(project, "gpus: 8", "");
    let matrix = |pin: &str| {
        let text = "source: {path: code}
axes: {pe: [{cpe: 25.03, rocm: 6.3.1}, {cpe: 25.09, rocm: 6.4.2}, {cpe: 26.03, rocm: 7.2.0}], cce: default, gpu: [acc, mp]}
stages:
  - {name: build, timeout: 5m, run: 'ftn $([ $gpu = acc ] && echo -hacc || echo -fopenmp) solver.f90 -o solver'}
  - {name: test, timeout: 5m, gpus: 1, run: srun ./solver}
modules:
  - cpe/$cpe rocm/$rocm craype-accel-amd-gfx90a rocprofiler-compute/3.0.0";
        cluster.write("m.yaml", &format!("{text}\n{pin}"));
        let report = cluster.run().finish().exits(1).json();
        report["bugs"]
            .as_array()
            .unwrap()
            .iter()
            .map(|bug| format!("{} x{}", bug["outcome"].as_str().unwrap(), bug["cells"]))
            .collect::<Vec<_>>()
    };
    assert_eq!(matrix(""), ["runtime-nan x2", "toolchain-drift x4"]);
    assert_eq!(matrix("  - cce/$cce"), ["runtime-nan x2", "device-link-crash x2", "device-link-crash x2"]);
    cluster
        .floe("show")
        .says("lld asserted in AMDGPU Rewrite AGPR-Copy-MFMA: Attempt to compare reserved index")
        .says("Infer address spaces");
}

#[test]
fn the_canary_gives_a_verdict_on_a_cpe() {
    needs!(LMOD, "gfortran");
    let mut project = Project::new();
    log_in(&mut project);
    project.set("FAKE_FTN", &format!("{REPOSITORY}/tests/lab/ftn-with-bugs"));
    let cluster = cluster!(project, "gpus: 8", "time: 2h");
    let canary = format!("{REPOSITORY}/matrices/frontier-canary.yaml --agents a.yaml --only case=saxpy");
    cluster.floe(&format!("run {canary} --only cpe=25.03")).exits(0);
    cluster
        .floe(&format!("try {canary} cpe=26.03 rocm=7.2.0"))
        .exits(1)
        .says("fixes: nothing breaks: 2 cells (device-link-crash #1)");
}
