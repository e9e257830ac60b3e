//! Running trivial jobs, where all the time is floe's own.

use crate::logs;
use crate::measure::*;
use crate::support::*;
use std::process::Stdio;
use std::time::Duration;

const SPEAKING: &str = "run: echo checksum $a0";

fn xargs(project: &Project, jobs: usize) -> f64 {
    seconds(project.program("bash").args(["-c", &format!("seq {jobs} | xargs -P2 -n1 bash -c true")]))
}

/// The time of a sweep on two slots that starts its own daemon, in a new state.
fn cold(project: &Project) -> f64 {
    let state = tempfile::tempdir_in(project.path("")).unwrap().keep();
    seconds(project.command("run m.yaml --jobs 2 --state").arg(state))
}

pub fn dispatch() {
    let cases: [(&str, &[usize], &str); 4] = [
        ("10 trivial cells", &[10], "run: 'true'"),
        ("1,000 trivial cells", &[10; 3], "run: 'true'"),
        ("1,000 cells that print a line", &[10; 3], SPEAKING),
        ("10,000 cells that print a line", &[10; 4], SPEAKING),
    ];
    for (work, sizes, stage) in cases {
        let project = Project::with(&grid(sizes, stage));
        compare(work, || cold(&project), "`xargs`", || xargs(&project, sizes.iter().product()));
        project.await_no("floe");
    }
}

/// ReFrame gets two slots too. Polling often and logging less make it several times faster than its defaults.
pub fn reframe() {
    const TEST: &str = "
import reframe as rfm
import reframe.utility.sanity as sn

@rfm.simple_test
class Cell(rfm.RunOnlyRegressionTest):
    a0 = parameter(range(10))
    a1 = parameter(range(COUNT))
    valid_systems = valid_prog_environs = ['*']
    executable = 'echo checksum'
    sanity_patterns = sn.assert_true(1)
";
    const SITE: &str = r#"{
        "systems": [{"name": "here", "hostnames": [".*"], "max_local_jobs": 2, "partitions": [
            {"name": "cpu", "scheduler": "local", "launcher": "local", "environs": ["builtin"], "max_jobs": 2}]}],
        "general": [{"poll_rate_max": 1000, "poll_rate_min": 1000}],
        "logging": [{"level": "info", "handlers$": [{"type": "stream", "name": "stdout", "level": "info"}],
                     "handlers": [{"type": "file", "name": "rfm.log", "level": "info"}], "handlers_perflog": []}]
    }"#;
    for (work, count) in [("10 cells that print a line", 1), ("1,000 cells that print a line", 100)] {
        let project = Project::with(&grid(&[10, count], SPEAKING));
        project.write("cell.py", &TEST.replace("COUNT", &count.to_string()));
        project.write("site.json", SITE);
        let peer = || seconds(project.program("reframe").args(["-C", "site.json", "-c", "cell.py", "--run"]));
        compare(work, || cold(&project), "ReFrame", peer);
        project.await_no("floe");
    }
}

pub fn plan() {
    let project = Project::with(&grid(&[10, 10, 10, 10], "run: 'true'"));
    compare(
        "Planning 10,000 cells",
        || seconds(&mut project.command("plan m.yaml --json")),
        "`xargs`, 100 jobs",
        || xargs(&project, 100),
    );
}

pub fn slurm() {
    let mut project = Project::with(&grid(&[10, 10, 2], "run: 'true'"));
    project.write("a.yaml", "listen: 127.0.0.1\npools: {batch: {cpus: 4, slurm: {time: 30m}}}");
    project.set("SLURM_CONF", &project.path("lab/slurm.conf").display().to_string());
    project.set("SLURM_LAB_SCHED", "");
    let lab = |verb: &str| {
        seconds(project.program(format!("{REPOSITORY}/tests/lab/slurm-lab")).arg(verb).arg(project.path("lab")))
    };
    lab("up");
    let (mut most, mut states) = (0, 0..);
    let jobs = || project.shell("squeue -h -t all").lines().count();
    // Slurm starts batch jobs at most every 3 s, so each round begins at another point of that cycle.
    let rested = || std::thread::sleep(Duration::from_millis(3000 + u64::from(getrandom::u32().unwrap() % 3000)));
    let mut floe = || {
        rested();
        let (before, time) = (
            jobs(),
            seconds(&mut project.command(&format!("run m.yaml --agents a.yaml --state s{}", states.next().unwrap()))),
        );
        most = most.max(jobs() - before);
        time
    };
    // `sbatch --wait` polls slowly, so the end is seen through a file.
    let script = "rm -f over; sbatch -n4 -o /dev/null --wrap 'seq 200 | xargs -P4 -n1 bash -c true; touch over'; until [ -e over ]; do sleep 0.01; done";
    let sbatch = || {
        rested();
        seconds(project.program("bash").args(["-c", script]))
    };
    // That wait is most of either time, so a median of five would be chance.
    let times = medians(2, 21, |which| if which == 0 { floe() } else { sbatch() });
    print_beside("200 trivial cells on Slurm, in at most 4 allocations", "one `sbatch` of `xargs`: ", &times);
    assert!(most <= 4, "one sweep made {most} allocations");
    project.await_no("--allocation");
    lab("down");
}

pub fn memory() {
    let project = Project::with(&grid(&[10; 3], SPEAKING));
    let (run, mut peak) = (project.start("run m.yaml --jobs 2"), 0.0f64);
    while peak == 0.0 || !project.processes("m.yaml").is_empty() {
        // Pages that the processes share are counted once.
        let all = [project.processes("floe"), project.processes("job-keeper")].concat();
        peak = peak.max(all.iter().map(|pid| field(*pid, "smaps_rollup", "Pss:") / 1024.0).sum());
        std::thread::sleep(Duration::from_millis(20));
    }
    run.finish().exits(0);
    println!("| Peak memory of all of floe's processes, running 1,000 cells | {peak:.0} MiB |");

    let mut child = project.command("classify -").stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    let log = logs::ALL[0].1(100_000_000);
    (0..10).for_each(|_| std::io::Write::write_all(child.stdin.as_mut().unwrap(), log.as_bytes()).unwrap());
    println!("| Peak memory, classifying 1 GB | {:.0} MiB |", peak_mib(child.id().into()));
    child.wait().unwrap();
}

pub fn fleet() {
    let project = Project::with(&grid(&[10, 10, 10, 10, 10], "run: sleep 900"));
    project.write("a.yaml", "listen: 127.0.0.1\npools: {many: {cpus: 1, manual: true}}");
    let daemon = project.serve("--agents a.yaml");
    let submitting = seconds(&mut project.command("run m.yaml --detach"));
    let _agents: Vec<_> = (0..500).map(|_| project.start("agent")).collect();
    eventually("500 busy agents", || (project.status()["sweeps"][0]["running"] == 500).then_some(()));
    println!("| Submitting 100,000 cells | {} |", text(submitting));
    println!(
        "| The daemon's peak memory with 500 agents and 100,000 queued jobs | {:.0} MiB |",
        peak_mib(daemon.pid())
    );
    project.floe("cancel 1").exits(0);
    project.await_no("sleep\x00900");
    let busy = || {
        let threads = std::fs::read_dir(format!("/proc/{}/task", daemon.pid())).unwrap().flatten();
        threads
            .map(|thread| field(daemon.pid(), &format!("task/{}/schedstat", thread.file_name().display()), "") / 1e9)
            .sum::<f64>()
    };
    std::thread::sleep(Duration::from_secs(3));
    let before = busy();
    std::thread::sleep(Duration::from_secs(30));
    println!("| Its CPU with those 500 agents idle | {:.2}% |", (busy() - before) / 0.3);
}
