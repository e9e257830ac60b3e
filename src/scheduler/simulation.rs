//! Drives the scheduler through seeded histories of faults, in virtual time.
//!
//! The world has a batch system, agents and a store. Each may fail: requests and answers get lost,
//! agents die or freeze, allocations are cancelled, the controller goes down, the daemon restarts.

use super::{Again, CellProgress, Effect, Fate, Rests, Scheduler, Standing, SweepPlan};
use crate::model::*;
use std::collections::{BTreeMap, BTreeSet};

const HISTORIES: u64 = 10_000;
const LEASE: f64 = 20.0;
const TIME: f64 = 120.0;
const TIMEOUT: f64 = 30.0;
/// Faults stop at this time, and everything must then come to rest.
const CALM: f64 = 90.0;
const MAX_ALLOCATIONS: usize = 3;
const MAX_QUEUED: usize = 2;

/// SplitMix64.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: u32) -> u32 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        ((mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb) >> 33) as u32 % bound
    }
}

pub(super) fn pools() -> Pools {
    let slurm = SlurmPool {
        account: None,
        partition: None,
        time: TIME,
        max_allocations: MAX_ALLOCATIONS,
        max_queued: MAX_QUEUED,
        poll: 8.0,
        args: Vec::new(),
    };
    let mut pools = Pools { lease: LEASE, ..Pools::local(2) };
    pools.pools[0].idle = 5.0;
    pools.pools.push(Pool {
        name: "batch".into(),
        cpus: 4,
        gpus: 2,
        launch: Launch::Slurm(slurm),
        health: None,
        idle: 3.0,
    });
    pools
}

pub(super) fn agent(id: i64, pool: &str, node: &str, allocation: Option<AllocationId>) -> AgentInfo {
    let (cpus, gpus) = if pool == "batch" { (4, 2) } else { (2, 0) };
    let process = ProcessId { host: node.into(), pid: 1, birth: String::new() };
    AgentInfo { id: AgentId(id), pool: pool.into(), node: node.into(), cpus, gpus, allocation, process }
}

/// What the daemon has made durable.
#[derive(Default)]
struct Store {
    sweeps: BTreeMap<SweepId, (Vec<Demand>, Vec<CellProgress>)>,
    ended: BTreeMap<SweepId, SweepState>,
    faults: BTreeSet<(SweepId, CellId)>,
    confirmed: BTreeSet<(SweepId, CellId)>,
    agents: BTreeMap<AgentId, AgentInfo>,
    attempts: BTreeMap<AttemptId, (AgentId, JobId)>,
    next_id: i64,
}

struct Worker {
    info: AgentInfo,
    ends: Option<f64>,
    /// Each with the time at which it finishes.
    jobs: BTreeMap<AttemptId, (JobId, f64)>,
    frozen_until: f64,
    is_sick: bool,
    is_called: bool,
}

struct World {
    random: Random,
    now: f64,
    scheduler: Scheduler,
    store: Store,
    workers: Vec<Worker>,
    /// Slurm's queue: the excluded nodes of each pending job, and `None` for a running one.
    slurm: BTreeMap<AllocationId, Option<Vec<String>>>,
    controller_down_until: f64,
    started: BTreeSet<AttemptId>,
    is_disturbed: bool,
}

/// What a job does when nothing disturbs it.
fn truth(job: JobId) -> Fate {
    if (job.cell.0 * 7 + job.stage * 3 + job.shard + job.sweep.0).is_multiple_of(5) {
        Fate::Failed
    } else {
        Fate::Succeeded
    }
}

impl World {
    fn fault(&mut self, one_in: u32) -> bool {
        let happens = self.now < CALM && self.random.below(one_in) == 0;
        self.is_disturbed |= happens;
        happens
    }

    fn submit(&mut self) {
        let mut demand = || {
            let in_batch = self.random.below(3) > 0;
            let (pool, cpus, gpus) = if in_batch {
                ("batch", 1 + self.random.below(4), self.random.below(3))
            } else {
                ("local", 1 + self.random.below(2), 0)
            };
            Demand {
                pool: pool.into(),
                cpus,
                gpus,
                timeout: TIMEOUT,
                shards: 1 + self.random.below(2),
                keep_going: self.random.below(4) == 0,
            }
        };
        let mut demands = vec![demand(), demand(), demand()];
        demands.truncate(1 + self.random.below(3) as usize);
        let (id, cells) = (
            SweepId(self.store.sweeps.len() as u32 + 1),
            vec![CellProgress::default(); 1 + self.random.below(5) as usize],
        );
        self.store.sweeps.insert(id, (demands, cells));
        self.schedule(id);
        self.scheduler.activate(id);
    }

    fn schedule(&mut self, id: SweepId) {
        let (demands, cells) = self.store.sweeps[&id].clone();
        let (cap, rests) = ((id.0 == 3).then_some(2), if id.0 == 2 { Rests::Never } else { Rests::AfterFailure });
        self.scheduler.add_sweep(id, SweepPlan { demands, urgent: id.0 == 2, cap, rests, cells });
    }

    fn restart_daemon(&mut self) {
        self.scheduler = Scheduler::new(pools(), self.store.next_id, self.now);
        self.scheduler.survey_first();
        for id in self.store.sweeps.keys().copied().filter(|id| !self.store.ended.contains_key(id)).collect::<Vec<_>>()
        {
            self.schedule(id);
        }
        for effect in self.scheduler.take_effects() {
            self.apply(effect);
        }
        self.store.sweeps.keys().for_each(|id| self.scheduler.activate(*id));
        for info in self.store.agents.values() {
            let own = self.store.attempts.iter().filter(|(_, (agent, _))| *agent == info.id);
            self.scheduler.restore_agent(info.clone(), &own.map(|(id, (_, job))| (*id, *job)).collect::<Vec<_>>());
        }
        self.workers.iter_mut().for_each(|worker| worker.is_called = true);
    }

    fn settle(&mut self) {
        while let effects @ [_, ..] = &self.scheduler.settle()[..] {
            self.store.next_id = self.scheduler.next_id();
            effects.iter().for_each(|effect| self.apply(effect.clone()));
        }
    }

    fn cell(&mut self, sweep: SweepId, cell: CellId) -> &mut CellProgress {
        &mut self.store.sweeps.get_mut(&sweep).unwrap().1[cell.0 as usize]
    }

    fn apply(&mut self, effect: Effect) {
        match effect {
            Effect::Joined(info) => _ = self.store.agents.insert(info.id, info),
            Effect::Left { agent, lost } => {
                self.store.agents.remove(&agent.id);
                self.workers.retain(|worker| !(lost && worker.info == agent && agent.pool == "local"));
            }
            Effect::Assigned { attempt, job, agent } => self.assigned(attempt, job, agent),
            Effect::Closed(attempt) => {
                assert!(self.store.attempts.remove(&attempt).is_some(), "{attempt} closed twice")
            }
            Effect::Restarted { sweep, cell, restart, avoid, .. } => {
                assert!(self.is_disturbed && restart < 3);
                *self.cell(sweep, cell) = CellProgress { restart, avoid, ..CellProgress::default() };
            }
            Effect::Resting { sweep, cell } => {
                let failed = self.cell(sweep, cell).done.iter().find(|(.., fate)| *fate == Fate::Failed).cloned();
                let (stage, shard, _) = failed.expect("a cell rests only after a failure");
                let again = Again { run: 1, stage, shard, avoid: Vec::new() };
                self.scheduler.go_on(sweep, cell, (!self.store.confirmed.contains(&(sweep, cell))).then_some(again));
            }
            Effect::CellEnded { sweep, cell, fault, .. } => {
                assert!(!std::mem::replace(&mut self.cell(sweep, cell).ended, true), "a cell ended twice");
                assert!(fault.is_none() || self.is_disturbed, "{fault:?} with no fault in the world");
                self.store.faults.extend(fault.map(|_| (sweep, cell)));
            }
            Effect::SweepEnded { sweep, state } => {
                assert!(self.store.ended.insert(sweep, state).is_none(), "a sweep ended twice")
            }
            Effect::Wake(agent) => {
                self.workers.iter_mut().for_each(|worker| worker.is_called |= worker.info.id == agent)
            }
            Effect::Allocate { id, pool, exclude } => self.allocate(id, &pool, exclude),
            Effect::Release { id, pool } if pool == "local" || self.now >= self.controller_down_until => {
                self.end_allocation(id)
            }
            Effect::Survey => {
                let sighted = |state: &Option<_>| {
                    if state.is_some() { Sighted::Pending("Priority".into()) } else { Sighted::Running }
                };
                let seen = self.slurm.iter().map(|(id, state)| (*id, "batch".to_owned(), sighted(state))).collect();
                self.scheduler.surveyed(if self.now < self.controller_down_until {
                    Err("down".into())
                } else {
                    Ok(seen)
                });
            }
            Effect::Release { .. } | Effect::Abandoned(_) | Effect::Charged { .. } => {}
        }
    }

    fn assigned(&mut self, attempt: AttemptId, job: JobId, agent: AgentId) {
        assert!(self.store.attempts.values().all(|(_, other)| *other != job), "a job is out twice");
        assert!(!self.store.ended.contains_key(&job.sweep));
        let (demands, cells) = &self.store.sweeps[&job.sweep];
        let cell = &cells[job.cell.0 as usize];
        let earlier_shards: u32 = demands[..job.stage as usize].iter().map(|demand| demand.shards).sum();
        assert_eq!(
            cell.done.iter().filter(|(stage, ..)| *stage < job.stage).count() as u32,
            earlier_shards,
            "a stage started early"
        );
        assert!(
            !cell.ended
                && cell.restart == job.restart
                && cell.done.iter().any(|(stage, shard, _)| (*stage, *shard) == (job.stage, job.shard))
                    == (job.run > 0)
        );
        assert_eq!(self.store.agents[&agent].pool, demands[job.stage as usize].pool);
        self.store.attempts.insert(attempt, (agent, job));
        let own = self
            .store
            .attempts
            .values()
            .filter(|(other, _)| *other == agent)
            .map(|(_, job)| &self.store.sweeps[&job.sweep].0[job.stage as usize]);
        let (cpus, gpus) = own.fold((0, 0), |(cpus, gpus), demand| (cpus + demand.cpus, gpus + demand.gpus));
        assert!(
            cpus <= self.store.agents[&agent].cpus && gpus <= self.store.agents[&agent].gpus,
            "an agent is overfilled"
        );
        assert!(
            job.sweep.0 != 3 || self.store.attempts.values().filter(|(_, job)| job.sweep.0 == 3).count() <= 2,
            "the cap is exceeded"
        );
    }

    fn allocate(&mut self, id: AllocationId, pool: &str, exclude: Vec<String>) {
        let answer = match () {
            () if pool == "local" => {
                self.start_worker(id, "local", "login".into(), None);
                Submitted::Accepted
            }
            () if self.now < self.controller_down_until => Submitted::Unsure("no controller".into()),
            () if exclude.len() == 4 => Submitted::Rejected("no such nodes".into()),
            () if self.fault(30) => Submitted::Deferred("too many jobs".into()),
            () => {
                self.slurm.insert(id, Some(exclude));
                if self.fault(10) { Submitted::Unsure("timed out".into()) } else { Submitted::Accepted }
            }
        };
        assert!(self.slurm.len() <= MAX_ALLOCATIONS, "max_allocations is exceeded");
        assert!(self.slurm.values().flatten().count() <= MAX_QUEUED, "max_queued is exceeded");
        self.scheduler.submitted(id, answer);
    }

    fn start_worker(&mut self, id: AllocationId, pool: &str, node: String, ends: Option<f64>) {
        let is_sick = ends.is_some() && self.fault(15);
        self.workers.push(Worker {
            info: agent(id.0, pool, &node, Some(id)),
            ends,
            jobs: BTreeMap::new(),
            frozen_until: 0.0,
            is_sick,
            is_called: true,
        });
    }

    fn end_allocation(&mut self, id: AllocationId) {
        self.slurm.remove(&id);
        self.workers.retain(|worker| worker.info.allocation != Some(id));
    }

    fn run_slurm(&mut self) {
        for (id, exclude) in self.slurm.clone().into_iter().filter_map(|(id, state)| Some((id, state?))) {
            let node = format!("n{}", self.random.below(4));
            if !exclude.contains(&node) && self.random.below(2) == 0 {
                self.slurm.insert(id, None);
                self.start_worker(id, "batch", node, Some(self.now + TIME));
            }
        }
        for (id, ends) in
            self.workers.iter().filter_map(|worker| Some((worker.info.allocation?, worker.ends))).collect::<Vec<_>>()
        {
            if ends.is_some_and(|ends| ends <= self.now) || self.fault(80) {
                self.end_allocation(id);
                ends.is_none().then(|| self.scheduler.allocation_ended(id, "killed"));
            }
        }
    }

    /// One agent's turn. `false` if it exits.
    fn sync(&mut self, worker: &mut Worker) -> bool {
        if self.fault(100) {
            worker.frozen_until = self.now + f64::from(self.random.below(2 * LEASE as u32));
        }
        if self.now < worker.frozen_until {
            return true;
        }
        self.scheduler.heard(worker.info.id);
        let (done, running): (Vec<_>, Vec<_>) =
            worker.jobs.clone().into_iter().partition(|(_, (_, at))| *at <= self.now);
        let is_known = self.store.agents.contains_key(&worker.info.id);
        if done.is_empty() && !worker.is_called && is_known || self.fault(20) {
            return true;
        }
        for (attempt, _) in &done {
            if let Some(job) = self.scheduler.job_of(*attempt, worker.info.id) {
                let fate = if self.fault(25) { Fate::Spurious("a bad disk".into()) } else { truth(job) };
                match job.run {
                    0 => self.cell(job.sweep, job.cell).done.push((job.stage, job.shard, fate.clone())),
                    _ => assert!(self.store.confirmed.insert((job.sweep, job.cell)), "a failure was confirmed twice"),
                }
                self.scheduler.finished(*attempt, fate, 1.0);
            }
        }
        let holding: Vec<_> = running.iter().map(|(id, _)| (*id, Phase::Running)).collect();
        let (seconds_left, unhealthy) =
            (worker.ends.map(|ends| ends - self.now), worker.is_sick.then_some("a dead GPU"));
        let orders = self.scheduler.sync(Standing {
            info: &worker.info,
            holding: &holding,
            seconds_left,
            unhealthy,
            leaving: None,
        });
        // When the answer is lost, it asks again, with the same results.
        worker.is_called = self.fault(20);
        if worker.is_called {
            return true;
        }
        worker.jobs = running.into_iter().filter(|(id, _)| !orders.stop.contains(id)).collect();
        worker.is_called = !orders.stop.is_empty();
        for (attempt, job) in orders.start {
            assert!(self.started.insert(attempt), "attempt {attempt} started twice");
            assert!(
                !worker.is_sick && seconds_left.is_none_or(|left| left >= TIMEOUT),
                "a job was given to an agent that cannot run it"
            );
            worker.jobs.insert(attempt, (job, self.now + 1.0 + f64::from(self.random.below(6))));
        }
        !orders.exit
    }

    fn step(&mut self) {
        self.now += 1.0;
        self.scheduler.advance(self.now);
        if self.now < CALM && self.store.sweeps.len() < 3 && self.random.below(15) == 0 {
            self.submit();
        }
        if self.fault(60) {
            self.restart_daemon();
        }
        if self.fault(100) {
            self.controller_down_until = self.now + f64::from(self.random.below(30));
        }
        if self.fault(300) {
            self.scheduler.end_sweep(SweepId(1 + self.random.below(3)), SweepState::Cancelled);
        }
        self.run_slurm();
        for id in self.workers.iter().map(|worker| worker.info.id).collect::<Vec<_>>() {
            let Some(place) = self.workers.iter().position(|worker| worker.info.id == id) else { continue };
            let mut worker = self.workers.remove(place);
            match (self.sync(&mut worker), worker.info.allocation) {
                (true, _) => self.workers.push(worker),
                (false, allocation) => _ = allocation.map(|id| self.slurm.remove(&id)),
            }
            self.settle();
        }
        self.scheduler.silent_agents().into_iter().for_each(|(agent, why)| self.scheduler.agent_lost(agent, &why));
        self.settle();
    }

    /// Every cell of a finished sweep holds exactly the results that an undisturbed run would give.
    fn check_results(&self) {
        for (sweep, (demands, cells)) in
            self.store.sweeps.iter().filter(|(id, _)| self.store.ended[id] == SweepState::Finished)
        {
            for (cell, progress) in (0..).map(CellId).zip(cells) {
                assert!(progress.ended);
                if self.store.faults.contains(&(*sweep, cell))
                    || progress.done.iter().any(|(.., fate)| matches!(fate, Fate::Spurious(_)))
                {
                    continue;
                }
                let mut expected = Vec::new();
                for (stage, demand) in (0..).zip(demands) {
                    expected.extend((0..demand.shards).map(|shard| {
                        (stage, shard, truth(JobId { sweep: *sweep, cell, restart: 0, run: 0, stage, shard }))
                    }));
                    if !demand.keep_going
                        && expected.iter().any(|(own, _, fate)| *own == stage && *fate == Fate::Failed)
                    {
                        break;
                    }
                }
                let mut done = progress.done.clone();
                done.sort_by_key(|(stage, shard, _)| (*stage, *shard));
                assert_eq!(done, expected);
            }
        }
    }
}

fn live_through(seed: u64) {
    let (scheduler, store) = (Scheduler::new(pools(), 1, 0.0), Store { next_id: 1, ..Store::default() });
    let (workers, slurm, started) = Default::default();
    let mut world = World {
        random: Random(seed),
        now: 0.0,
        scheduler,
        store,
        workers,
        slurm,
        controller_down_until: 0.0,
        started,
        is_disturbed: false,
    };
    // One history in ten has no fault at all, and must then have no retry.
    world.now = if seed.is_multiple_of(10) { CALM } else { 0.0 };
    world.submit();
    while world.now < CALM || world.scheduler.needs_ticks() || !world.workers.is_empty() {
        world.step();
        assert!(
            world.now < 3000.0,
            "it never came to rest: {:?}",
            (1..4).map(|id| world.scheduler.why_waiting(SweepId(id))).collect::<Vec<_>>()
        );
    }
    assert!(
        world.slurm.is_empty() && world.store.attempts.is_empty() && world.store.agents.is_empty(),
        "something was left behind"
    );
    world.check_results();
}

#[test]
fn every_history_of_faults_ends_with_each_cell_holding_one_right_result() {
    for seed in 0..HISTORIES {
        assert!(std::panic::catch_unwind(|| live_through(seed)).is_ok(), "with the seed {seed}");
    }
}
