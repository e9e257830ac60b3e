//! Sweeps run back to back on a real Slurm, while the daemon, agents and allocations are killed.
//!
//! The long form is `FLOE_SOAK=10m FLOE_SEED=7 cargo test --test e2e soak -- --nocapture`. A seed
//! fixes the draws, but not what each kill interrupts.

use crate::cluster::{Cluster, cluster};
use crate::support::*;
use itertools::Itertools;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, Instant};

/// Each run of a job has a mark, which it notes in its sweep's ledger and prints first and last.
const MATRIX: &str = r#"
axes: {bug: [none, compiler, linker, arithmetic, pointer], n: [1, 2, 3]}
setup: |
  mark="$FLOE_CELL ${FLOE_WORKDIR##*/} $FLOE_STAGE/$FLOE_SHARD $$"
  begin() { echo "$mark" >> $HERE/ledger/$FLOE_SWEEP; echo "mark $mark"; sleep 0.$n; }
  end() { echo "mark $mark"; exit $1; }
stages:
  - name: build
    timeout: 5m
    run: |
      begin
      [ $bug != compiler ] || { echo 'a.c:1:1: internal compiler error: Segmentation fault'; end 4; }
      echo $FLOE_CELL > object
      end 0
  - name: link
    pool: login
    run: |
      begin
      [ $bug != linker ] || { echo "a.c:(.text+0x5): undefined reference to \`solve'"; end 1; }
      cp object program
      end 0
  - name: test
    shards: 2
    timeout: 5m
    run: |
      setsid sleep 987 &
      begin
      [ $n = 1 ] && launcher=srun || launcher=
      [ "$($launcher cat program)" = $FLOE_CELL ]
      [ $bug/$FLOE_SHARD != arithmetic/2 ] || echo 'residual = NaN'
      [ $bug/$FLOE_SHARD != pointer/1 ] || { echo 'Program received signal SIGSEGV: Segmentation fault'; end 139; }
      end 0"#;
const CELLS: usize = 15;
const JOBS: [&str; 4] = ["build/1", "link/1", "test/1", "test/2"];
const STARTS: u64 = 3;

/// The lease is long, so that a busy machine loses no agent that the test did not kill.
const AGENTS: &str = "
listen: 127.0.0.1
lease: 2m
workdir: scratch
pools:
  batch: {cpus: 4, idle: 2s, slurm: {time: 30m, poll: 2s, max_allocations: 3}}
  login: {cpus: 2, idle: 2s}";

/// What a cell gives when nothing disturbs it.
struct Truth {
    outcome: &'static str,
    jobs: &'static [&'static str],
    failing: Option<&'static str>,
}

fn truth(cell: &Value) -> Truth {
    let (outcome, jobs, failing) = match text(&cell["axes"]["bug"]) {
        "compiler" => ("compile-ice", 1, Some("build/1")),
        "linker" => ("link-error", 2, Some("link/1")),
        "arithmetic" => ("runtime-nan", 4, Some("test/2")),
        "pointer" => ("runtime-crash", 4, Some("test/1")),
        _ => ("pass", 4, None),
    };
    Truth { outcome, jobs: &JOBS[..jobs], failing }
}

/// One run of a job, in its own words.
#[derive(Debug, PartialEq)]
struct Mark {
    cell: String,
    dir: String,
    job: String,
    pid: String,
}

impl Mark {
    fn parse(line: &str) -> Mark {
        let (cell, dir, job, pid) = line.split(' ').map(str::to_owned).collect_tuple().expect(line);
        Mark { cell, dir, job, pid }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Victim {
    Daemon,
    Agent,
    Allocation,
}

const ALL: &[Victim] = &[Victim::Daemon, Victim::Agent, Victim::Allocation];
const WORKERS: &[Victim] = &[Victim::Agent, Victim::Allocation];

struct Dice(blake3::OutputReader);

impl Dice {
    fn new(seed: u64) -> Dice {
        Dice(blake3::Hasher::new().update(&seed.to_le_bytes()).finalize_xof())
    }

    fn below(&mut self, limit: usize) -> usize {
        let mut bytes = [0; 4];
        self.0.fill(&mut bytes);
        u32::from_le_bytes(bytes) as usize % limit.max(1)
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> Option<T> {
        items.get(self.below(items.len())).cloned()
    }

    fn pause(&mut self, most_millis: usize) {
        sleep(Duration::from_millis(self.below(most_millis) as u64));
    }
}

/// What the daemon holds.
#[derive(Clone, Copy, Debug)]
struct Footprint {
    /// Resident memory, less the pages of the program itself, which come and go with the machine's load.
    memory_kib: u64,
    threads: u64,
    descriptors: usize,
    /// The size of the database, which SQLite's cache follows up to its limit.
    database_kib: u64,
}

impl Footprint {
    const CACHE_KIB: u64 = 8 << 10;
    /// The allocator keeps what the busiest moment so far needed.
    const SLACK_KIB: u64 = 2 << 10;

    fn of(pid: u64, state: &Path) -> Footprint {
        let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
        let field = |name: &str| status.split(name).nth(1)?.split_whitespace().next()?.parse().ok();
        Footprint {
            memory_kib: field("RssAnon:").unwrap(),
            threads: field("Threads:").unwrap(),
            descriptors: entries(format!("/proc/{pid}/fd")).len(),
            database_kib: state.join("floe.db").metadata().unwrap().len() >> 10,
        }
    }

    fn most_memory_after(&self, early: &Footprint) -> u64 {
        early.memory_kib + self.database_kib.min(Self::CACHE_KIB) + Self::SLACK_KIB
    }
}

struct Soak {
    /// Before the cluster, so that it is dropped first and asks for no more allocations.
    daemon: Option<Running>,
    cluster: Cluster,
    dice: Dice,
    kills: BTreeMap<Victim, u64>,
    /// Slurm's ids of the allocations that were cancelled.
    cancelled: BTreeSet<String>,
    reports: Vec<Value>,
}

impl Soak {
    fn new(cluster: Cluster, seed: u64) -> Soak {
        cluster.write("a.yaml", AGENTS);
        std::fs::create_dir(cluster.path("ledger")).unwrap();
        let (kills, cancelled, reports) = Default::default();
        let mut soak = Soak { daemon: None, cluster, dice: Dice::new(seed), kills, cancelled, reports };
        soak.serve();
        soak
    }

    fn serve(&mut self) {
        // To a file, since a pipe that nobody reads would fill.
        let mut command = self.cluster.program("bash");
        command.args(["-c", "exec \"$0\" serve --agents a.yaml 2>>serve.log", FLOE]);
        self.daemon = Some(self.cluster.await_owner(Running::start(&mut command)));
    }

    fn daemon_pid(&self) -> u64 {
        self.daemon.as_ref().unwrap().pid()
    }

    /// Runs one sweep under fire, and checks it.
    fn sweep(&mut self, victims: &[Victim]) {
        let (number, earlier_kills) = (self.reports.len() + 1, self.workers_killed());
        self.cluster.floe("run m.yaml --detach").exits(0);
        while self.await_progress(number) {
            self.strike(victims);
        }
        let report = self.cluster.floe(&format!("show {number} --wait --json")).json();
        // An allocation that is still dying could cost the next sweep a start.
        eventually("cancelled allocations to end", || {
            self.allocations("pending,running,completing").iter().all(|job| !self.cancelled.contains(job)).then_some(())
        });
        check_counts(&report);
        let ledger = self.ledger(number);
        for cell in cells(&report) {
            check_verdict(cell, number, self.workers_killed() - earlier_kills);
            self.check_logs(cell, number, &ledger);
            check_runs(cell, &ledger);
        }
        self.reports.push(report);
    }

    fn ledger(&self, sweep: usize) -> Vec<Mark> {
        self.cluster.lines(&format!("ledger/{sweep}")).iter().map(|line| Mark::parse(line)).collect()
    }

    /// Waits for some more jobs to start in allocations, and says whether the sweep is still running.
    /// Kills that are paced by work are as dense on a slow machine as on a fast one, and never
    /// amount to the run of barren allocations after which floe rightly gives a pool up.
    fn await_progress(&mut self, sweep: usize) -> bool {
        let ledger = format!("ledger/{sweep}");
        let started = || self.cluster.lines(&ledger).iter().filter(|line| !line.contains(" link/")).count();
        let is_running = || self.cluster.path(&format!("state/env/{sweep}")).exists();
        let goal = started() + 1 + self.dice.below(16);
        eventually("the sweep to get on", || (started() >= goal || !is_running()).then_some(()));
        let goes_on = is_running();
        self.dice.pause(500);
        goes_on
    }

    fn strike(&mut self, victims: &[Victim]) {
        let victim = self.dice.pick(victims).unwrap();
        self.kill(victim);
        if victim == Victim::Daemon {
            // Meanwhile results are spooled, and their agent may die before it can deliver them.
            self.dice.pause(1500);
            let second = self.dice.pick(victims).unwrap();
            self.kill(second);
            self.serve();
        }
    }

    fn kill(&mut self, victim: Victim) {
        let hit = match victim {
            Victim::Daemon => self.daemon.take().map(drop),
            Victim::Agent => self.kill_agent(),
            Victim::Allocation => self.cancel_allocation(),
        };
        *self.kills.entry(victim).or_default() += u64::from(hit.is_some());
    }

    fn kill_agent(&mut self) -> Option<()> {
        // `sbatch` and the batch script have an agent's arguments too.
        let is_floe = |pid: &u64| std::fs::read(format!("/proc/{pid}/comm")).is_ok_and(|name| name == b"floe\n");
        let agents = self.cluster.processes("--allocation").into_iter().filter(is_floe).collect_vec();
        kill_process(Pid::from_raw(self.dice.pick(&agents)? as i32)?, Signal::KILL).ok()
    }

    fn cancel_allocation(&mut self) -> Option<()> {
        let jobs = self.allocations("pending,running");
        let job = self.dice.pick(&jobs)?;
        // It may have ended by itself meanwhile.
        self.cluster.shell(&format!("scancel {job} || true"));
        self.cancelled.insert(job).then_some(())
    }

    fn allocations(&self, states: &str) -> Vec<String> {
        self.cluster.shell(&format!("squeue -h -t {states} -o %i")).lines().map(str::to_owned).collect()
    }

    fn killed(&self, victim: Victim) -> u64 {
        self.kills.get(&victim).copied().unwrap_or(0)
    }

    fn workers_killed(&self) -> u64 {
        WORKERS.iter().map(|victim| self.killed(*victim)).sum()
    }

    /// Each job has one whole log, from a run of that very job in the cell's last start.
    fn check_logs(&self, cell: &Value, sweep: usize, ledger: &[Mark]) {
        let (name, mut jobs) = (name_of(cell), Vec::new());
        for piece in self.cluster.json(&format!("log {sweep} {name}"), 0).as_array().unwrap() {
            let job = format!("{}/{}", text(&piece["stage"]), piece["shard"]);
            let marks = text(&piece["log"]).lines().filter_map(|line| line.strip_prefix("mark ")).map(Mark::parse);
            let Some((first, last)) = marks.collect_tuple() else { panic!("not one whole run: {piece}\n{cell:#}") };
            assert!(first == last && ledger.contains(&first), "not a run of this sweep: {piece}\n{cell:#}");
            assert_eq!((&first.cell, &first.job), (&name, &job), "another job's log: {cell:#}");
            assert_eq!(first.dir, last_dir_of(cell), "the log of an earlier start: {piece}\n{cell:#}");
            jobs.push(job);
        }
        let all = truth(cell).jobs;
        let kept = all.iter().filter(|job| cell["outcome"] != "infra" || jobs.iter().any(|own| own == *job));
        assert_eq!(jobs, kept.copied().collect_vec(), "{cell:#}");
    }

    /// The least that the daemon holds once it has no agent and no allocation.
    fn footprint_at_rest(&self) -> Footprint {
        eventually("the daemon to come to rest", || {
            let status = self.cluster.status();
            (status["agents"] == json!([]) && status["allocations"] == json!([])).then_some(())
        });
        self.cluster.await_quiet();
        let samples = (0..10).map(|_| {
            sleep(Duration::from_millis(50));
            self.footprint()
        });
        samples.min_by_key(|sample| (sample.descriptors, sample.threads)).unwrap()
    }

    fn footprint(&self) -> Footprint {
        Footprint::of(self.daemon_pid(), &self.cluster.path("state"))
    }

    fn check_growth(&self, early: &Footprint, late: &Footprint) {
        assert!(late.memory_kib <= late.most_memory_after(early), "memory grew from {early:?} to {late:?}");
        // A connection may take a moment to close; a leak stays.
        eventually(&format!("{late:?} to come down to {early:?}"), || {
            let now = self.footprint();
            (now.threads <= early.threads && now.descriptors <= early.descriptors).then_some(())
        });
    }

    /// No late result, and no later daemon, has changed a sweep that had ended.
    fn check_history(&self) {
        assert_eq!(self.cluster.json("show", 0)["sweep"], self.reports.len());
        for report in &self.reports {
            let now = self.cluster.json(&format!("show {}", report["sweep"]), 0);
            for field in ["outcome", "signature", "change", "restarts", "stages"] {
                assert_eq!(each(&now, field), each(report, field), "sweep {}", report["sweep"]);
            }
        }
    }

    fn check_nothing_is_left(&self) {
        let commands = || {
            let others = self.cluster.processes("").into_iter().filter(|pid| *pid != self.daemon_pid());
            let names = others.filter_map(|pid| std::fs::read_to_string(format!("/proc/{pid}/comm")).ok());
            names.filter(|name| !["munged", "slurmctld", "slurmd", "slurmscriptd"].contains(&name.trim())).collect()
        };
        await_none("processes", commands);
        await_none("zombies of the daemon", || children(self.daemon_pid()));
        await_none("environments", || entries(self.cluster.path("state/env")));
        let workdir = PathBuf::from(text(&self.cluster.status()["workdir"]));
        await_none("spools", || entries(workdir.join("spool")));
        self.reports.iter().for_each(|report| self.check_directories(&workdir, report));
    }

    /// A failed cell's last directory is kept, an `infra` cell's may be, and no other is.
    fn check_directories(&self, workdir: &Path, report: &Value) {
        let prefix = format!("{}-", report["sweep"]);
        let left = || {
            let own = entries(workdir).into_iter().filter(|dir| file_name(dir).starts_with(&prefix));
            own.flat_map(entries).map(|dir| file_name(&dir)).collect_vec()
        };
        let unpassed = cells(report).iter().filter(|cell| cell["outcome"] != "pass");
        let allowed = unpassed.clone().map(last_dir_of).collect_vec();
        await_none(&format!("directories in {prefix}*"), || {
            left().into_iter().filter(|dir| !allowed.contains(dir)).collect()
        });
        for cell in unpassed.filter(|cell| cell["outcome"] != "infra") {
            assert!(left().contains(&last_dir_of(cell)), "its directory is gone: {cell:#}");
        }
    }

    fn cells(&self) -> impl Iterator<Item = &Value> {
        self.reports.iter().flat_map(cells)
    }

    fn print_summary(&self, early: &Footprint, late: &Footprint) {
        let restarts: u64 = self.cells().map(|cell| cell["restarts"].as_u64().unwrap()).sum();
        let outcomes: BTreeMap<_, _> = self.cells().map(|cell| text(&cell["outcome"])).counts().into_iter().collect();
        println!("{} sweeps, {} cells, {restarts} restarts: {outcomes:?}", self.reports.len(), self.cells().count());
        println!("killed: {:?}\nearly: {early:?}\nlate:  {late:?}", self.kills);
    }
}

impl Drop for Soak {
    fn drop(&mut self) {
        if std::thread::panicking() {
            println!("The daemons' last words:\n{}", self.cluster.lines("serve.log").iter().tail(80).join("\n"));
        }
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text"))
}

fn cells(report: &Value) -> &[Value] {
    report["cells"].as_array().unwrap()
}

fn name_of(cell: &Value) -> String {
    format!("bug={},n={}", text(&cell["axes"]["bug"]), text(&cell["axes"]["n"]))
}

fn last_dir_of(cell: &Value) -> String {
    if cell["restarts"] == 0 { cell["id"].to_string() } else { format!("{}.{}", cell["id"], cell["restarts"]) }
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap().to_string_lossy().into_owned()
}

fn entries(dir: impl AsRef<Path>) -> Vec<PathBuf> {
    std::fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

/// The status lines of a process's children. A zombie has no environment to be found by.
fn children(parent: u64) -> Vec<String> {
    let stats = entries("/proc").into_iter().filter_map(|dir| std::fs::read_to_string(dir.join("stat")).ok());
    let parent_in = |stat: &str| stat.rsplit_once(") ")?.1.split(' ').nth(1)?.parse().ok();
    stats.filter(|stat| parent_in(stat) == Some(parent)).collect()
}

/// Like `eventually`, but a failure names what stayed.
#[track_caller]
fn await_none<T: std::fmt::Debug>(what: &str, look: impl Fn() -> Vec<T>) {
    eventually(&format!("these {what} to go: {:?}", look()), || look().is_empty().then_some(()));
}

fn check_counts(report: &Value) {
    let count = |outcome: &str| cells(report).iter().filter(|cell| cell["outcome"] == outcome).count();
    let (passed, infra) = (count("pass"), count("infra"));
    let failed = CELLS - passed - infra;
    assert_eq!(report["state"], "finished");
    assert_eq!(cells(report).iter().map(name_of).unique().count(), CELLS);
    assert_eq!(report["counts"], json!({"cells": CELLS, "passed": passed, "failed": failed, "inconclusive": infra}));
    let in_bugs = report["bugs"].as_array().unwrap().iter().filter(|bug| bug["outcome"] != "infra");
    assert_eq!(in_bugs.map(|bug| bug["cells"].as_u64().unwrap()).sum::<u64>(), failed as u64);
}

/// `kills` are those of agents and allocations in this sweep. Each can cost a cell one start, and
/// nothing else can.
fn check_verdict(cell: &Value, sweep: usize, kills: u64) {
    let is_given_up = cell["outcome"] == "infra";
    let lost = cell["restarts"].as_u64().unwrap() + u64::from(is_given_up);
    assert!(lost <= kills, "sweep {sweep} lost {lost} starts to {kills} kills: {cell:#}");
    assert_eq!(is_given_up, lost >= STARTS, "sweep {sweep}: {cell:#}");
    let expected = match truth(cell).outcome {
        _ if is_given_up => ("infra", "inconclusive"),
        outcome if sweep == 1 => (outcome, "new"),
        "pass" => ("pass", "still-passing"),
        outcome => (outcome, "still-failing"),
    };
    assert_eq!((text(&cell["outcome"]), text(&cell["change"])), expected, "sweep {sweep}: {cell:#}");
}

/// No job runs twice in one directory, but for a failing one, which may be confirmed.
fn check_runs(cell: &Value, ledger: &[Mark]) {
    let (name, truth) = (name_of(cell), truth(cell));
    let runs = ledger.iter().filter(|mark| mark.cell == name).collect_vec();
    assert!(runs.iter().all(|mark| truth.jobs.contains(&&*mark.job)), "a job ran after a failure: {runs:#?}");
    let sound = runs.iter().filter(|mark| Some(&*mark.job) != truth.failing);
    assert!(sound.map(|mark| (&mark.dir, &mark.job)).all_unique(), "a job ran twice: {runs:#?}");
}

#[test]
fn no_result_is_lost_doubled_or_wrong_and_nothing_grows_while_everything_is_killed() {
    let length = std::env::var("FLOE_SOAK").map_or(Ok(Duration::from_secs(30)), |it| humantime::parse_duration(&it));
    let seed = std::env::var("FLOE_SEED").map_or(Ok(1), |seed| seed.parse());
    let (length, seed) = (length.expect("FLOE_SOAK is a duration"), seed.expect("FLOE_SEED is a number"));
    let (mut soak, since) = (Soak::new(cluster!(Project::with(MATRIX), "", ""), seed), Instant::now());
    println!("seed {seed}, for {}", humantime::format_duration(length));

    // A sweep in which only the daemon dies may lose no start, so the first gives every cell a baseline.
    while since.elapsed() < length * 2 / 3 || ALL.iter().any(|victim| soak.killed(*victim) == 0) {
        soak.sweep(if soak.reports.len().is_multiple_of(4) { &[Victim::Daemon] } else { ALL });
    }

    // From here on one daemon lives, so that it can show growth. Its first sweep warms it up.
    soak.sweep(WORKERS);
    let early = soak.footprint_at_rest();
    soak.sweep(WORKERS);
    while since.elapsed() < length {
        soak.sweep(WORKERS);
    }
    let late = soak.footprint_at_rest();

    soak.print_summary(&early, &late);
    soak.check_growth(&early, &late);
    soak.check_nothing_is_left();
    soak.check_history();
}
