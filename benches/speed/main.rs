//! `cargo bench [-- NAME...]`: each hot path beside its limit, in one run. docs/speed.md has the method.

mod logs;
#[path = "../../tests/e2e/support.rs"]
#[allow(dead_code, unused_imports, unused_macros)]
mod support;

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use support::*;

const ROUNDS: usize = 5;

/// A name, the programs that it needs, and its code.
type Benchmark = (&'static str, &'static [&'static str], fn());

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let all: [Benchmark; 6] = [
        ("dispatch", &[], dispatch),
        ("plan", &[], plan),
        ("classify", &["rg"], classify),
        ("reports", &[], reports),
        ("slurm", &["slurmctld"], slurm),
        ("fleet", &[], fleet),
    ];
    println!("| Work | floe | Limit | Ratio |\n|---|---|---|---|");
    for (name, programs, run) in
        all.into_iter().filter(|(name, ..)| wanted.is_empty() || wanted.iter().any(|word| word == name))
    {
        match programs.iter().find(|program| !exists(program)) {
            Some(missing) => println!("| {name} | skipped: it needs {missing} | | |"),
            None => run(),
        }
    }
}

fn seconds(command: &mut Command) -> f64 {
    let since = Instant::now();
    let status = command.stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap();
    assert!(status.success(), "{command:?}: {status}");
    since.elapsed().as_secs_f64()
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

/// Times the two in turns, and prints their medians.
fn compare(work: &str, mut floe: impl FnMut() -> f64, limit: &str, mut other: impl FnMut() -> f64) {
    let (own, theirs) = (0..ROUNDS).map(|_| (floe(), other())).unzip();
    let (own, theirs) = (median(own), median(theirs));
    println!("| {work} | {own:.3} s | {limit}: {theirs:.3} s | {:.2} |", own / theirs);
}

fn alone(work: &str, mut floe: impl FnMut() -> f64) {
    println!("| {work} | {:.3} s | | |", median((0..ROUNDS).map(|_| floe()).collect()));
}

fn grid(sizes: &[usize], stage: &str) -> String {
    let axis = |(index, size): (usize, &usize)| format!("  a{index}: {:?}\n", (0..*size).collect::<Vec<_>>());
    format!("axes:\n{}stages: [{{name: test, {stage}}}]", sizes.iter().enumerate().map(axis).collect::<String>())
}

fn xargs(project: &Project, jobs: usize) -> f64 {
    seconds(project.program("bash").args(["-c", &format!("seq {jobs} | xargs -P2 -n1 bash -c true")]))
}

fn field(pid: u64, file: &str, name: &str) -> f64 {
    let text = std::fs::read_to_string(format!("/proc/{pid}/{file}")).unwrap_or_default();
    text.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next()?.parse().ok()).unwrap_or(0.0)
}

fn peak_mib(pid: u64) -> f64 {
    field(pid, "status", "VmHWM:") / 1024.0
}

fn dispatch() {
    let project = Project::with(&grid(&[10, 10, 10], "run: 'true'"));
    project.write("said.yaml", &grid(&[10, 10, 10], "run: echo checksum $a0"));
    let mut states = 0..;
    let mut cold = |matrix: &str| {
        seconds(&mut project.command(&format!("run {matrix} --jobs 2 --state s{}", states.next().unwrap())))
    };
    compare(
        "1,000 trivial cells on 2 slots, in a new state",
        || cold("m.yaml"),
        "`xargs -P2`",
        || xargs(&project, 1000),
    );
    compare("The same, each printing a line", || cold("said.yaml"), "`xargs -P2`", || xargs(&project, 1000));
    project.await_no("floe");
    let (run, mut peak) = (project.start("run said.yaml --jobs 2"), 0.0f64);
    while peak == 0.0 || !project.processes("said.yaml").is_empty() {
        // Pages that the processes share are counted once.
        let all = [project.processes("floe"), project.processes("job-keeper")].concat();
        peak = peak.max(all.iter().map(|pid| field(*pid, "smaps_rollup", "Pss:") / 1024.0).sum());
        std::thread::sleep(Duration::from_millis(20));
    }
    run.finish().exits(0);
    println!("| Peak memory of the command, daemon, agent and keepers together | {peak:.0} MiB | | |");
}

fn plan() {
    let project = Project::with(&grid(&[10, 10, 10, 10], "run: 'true'"));
    compare(
        "Planning 10,000 cells",
        || seconds(&mut project.command("plan m.yaml --json")),
        "`xargs`, 100 jobs",
        || xargs(&project, 100),
    );
}

fn classify() {
    let project = Project::new();
    project.write("patterns", &logs::PATTERNS.join("\n"));
    for (what, log) in logs::ALL {
        project.write("log", &log(100_000_000));
        let ripgrep = || seconds(project.program("rg").args(["-j1", "--no-unicode", "-c", "-f", "patterns", "log"]));
        compare(
            &format!("Classifying 100 MB: {what}"),
            || seconds(&mut project.command("classify log")),
            "`rg -j1 -c`",
            ripgrep,
        );
    }
    project.write("small", &logs::ALL[0].1(10_000));
    alone("Classifying 10 kB", || seconds(&mut project.command("classify small")));

    let (mut child, log) = (
        project.command("classify -").stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap(),
        logs::ALL[0].1(100_000_000),
    );
    (0..10).for_each(|_| std::io::Write::write_all(child.stdin.as_mut().unwrap(), log.as_bytes()).unwrap());
    println!("| Peak memory, classifying 1 GB | {:.0} MiB | | |", peak_mib(child.id().into()));
    child.wait().unwrap();
}

fn reports() {
    for (cells, sizes) in [("10", &[10][..]), ("10,000", &[10, 10, 10, 10])] {
        let project = Project::with(&grid(sizes, "run: '[ $a0 != 7 ] || echo x = NaN'"));
        let _daemon = project.serve("");
        (0..2).for_each(|_| _ = project.floe("run m.yaml").exits(1));
        for command in ["show", "diff --json", "history m a0=7"] {
            alone(&format!("`floe {command}`, {cells} cells"), || seconds(&mut project.command(command)));
        }
    }
}

fn slurm() {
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
    let floe = || {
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
    compare("200 trivial cells on Slurm", floe, "one `sbatch` of `xargs`", || {
        rested();
        seconds(project.program("bash").args(["-c", script]))
    });
    println!("| The most allocations that one of those sweeps made | {most} | | |");
    project.await_no("--allocation");
    lab("down");
}

fn fleet() {
    let project = Project::with(&grid(&[10, 10, 10, 10, 10], "run: sleep 900"));
    project.write("a.yaml", "listen: 127.0.0.1\npools: {many: {cpus: 1, manual: true}}");
    let daemon = project.serve("--agents a.yaml");
    let submitting = seconds(&mut project.command("run m.yaml --detach"));
    let _agents: Vec<_> = (0..500).map(|_| project.start("agent")).collect();
    eventually("500 busy agents", || (project.status()["sweeps"][0]["running"] == 500).then_some(()));
    println!("| Submitting 100,000 cells | {submitting:.3} s | | |");
    println!(
        "| The daemon's peak memory with 500 agents and 100,000 queued jobs | {:.0} MiB | | |",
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
    println!("| Its CPU with those 500 agents idle | {:.2}% | | |", (busy() - before) / 0.3);
}
