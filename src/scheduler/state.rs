//! The scheduler's state, its effects, and the life of a sweep in it.

use super::agents::Agent;
use super::fleet::Fleet;
use super::queue::{Again, Fate, Queue, Step, SweepPlan};
use crate::model::{AgentId, AgentInfo, AllocationId, AttemptId, CellId, JobId, Node, Pools, SweepId, SweepState};
use std::collections::{BTreeMap, HashMap};

/// How often a cell may be started, when attempts are lost or end in `infra`.
pub const MAX_STARTS: u32 = 3;

/// What the daemon must do. Those that record a fact must be durable before an agent is answered.
#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    Joined(AgentInfo),
    /// The agent is forgotten. If it was lost, it may still be running.
    Left {
        agent: AgentInfo,
        lost: bool,
    },
    Assigned {
        attempt: AttemptId,
        job: JobId,
        agent: AgentId,
    },
    /// The attempt is over, with or without a result.
    Closed(AttemptId),
    /// The cell starts again from its first stage, away from some nodes.
    Restarted {
        sweep: SweepId,
        cell: CellId,
        restart: u32,
        avoid: Vec<Node>,
        reason: String,
    },
    /// The cell has no job left, and waits for [`Scheduler::go_on`].
    Resting {
        sweep: SweepId,
        cell: CellId,
    },
    /// `fault` says why the cell has no result of its own.
    CellEnded {
        sweep: SweepId,
        cell: CellId,
        restart: u32,
        fault: Option<String>,
    },
    SweepEnded {
        sweep: SweepId,
        state: SweepState,
    },
    /// Nothing more will come of the directory in which this job ran.
    Abandoned(JobId),
    /// Seconds of a Slurm node's time.
    Charged {
        sweep: SweepId,
        seconds: f64,
    },
    /// The agent has orders waiting.
    Wake(AgentId),
    Allocate {
        id: AllocationId,
        pool: String,
        exclude: Vec<String>,
    },
    Release {
        id: AllocationId,
        pool: String,
    },
    /// Ask the batch system about all allocations, and pass the answer to `surveyed`.
    Survey,
}

pub(super) struct Attempt {
    pub job: JobId,
    pub agent: AgentId,
}

pub struct Scheduler {
    pub(super) pools: Pools,
    pub(super) sweeps: BTreeMap<SweepId, Queue>,
    pub(super) agents: BTreeMap<AgentId, Agent>,
    /// The attempts whose results count.
    pub(super) attempts: HashMap<AttemptId, Attempt>,
    pub(super) fleet: Fleet,
    /// The next number for an attempt or an allocation.
    pub(super) next_id: i64,
    pub(super) now: f64,
    /// Agents are sent away as soon as they are idle.
    pub(super) draining: bool,
    pub(super) effects: Vec<Effect>,
}

impl Scheduler {
    /// `next_id` must be above every id that an earlier scheduler gave out.
    pub fn new(pools: Pools, next_id: i64, now: f64) -> Scheduler {
        let fleet = Fleet::new(&pools);
        let (sweeps, agents, attempts) = Default::default();
        Scheduler { pools, sweeps, agents, attempts, fleet, next_id, now, draining: false, effects: Vec::new() }
    }

    pub fn next_id(&self) -> i64 {
        self.next_id
    }

    pub(super) fn fresh_id(&mut self) -> i64 {
        self.next_id += 1;
        self.next_id - 1
    }

    /// Gives the time for the events that follow.
    pub fn advance(&mut self, now: f64) {
        // With agents about, the daemon comes here every second. If it did not, it was frozen
        // itself, and their silence proves nothing.
        let gap = now - self.now;
        if gap > (self.pools.lease / 2.0).clamp(1.5, 10.0) {
            self.agents.values_mut().for_each(|agent| agent.heard += gap);
        }
        self.now = now;
    }

    /// Draws the consequences of the events so far, and of the time.
    pub fn settle(&mut self) -> Vec<Effect> {
        self.plan_fleet();
        self.wake_agents();
        self.take_effects()
    }

    pub fn has_effects(&self) -> bool {
        !self.effects.is_empty()
    }

    /// The effects so far, with no consequences drawn.
    pub fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }

    /// Whether [`Self::settle`] must be called about every second, even with no events.
    pub fn needs_ticks(&self) -> bool {
        !self.agents.is_empty() || self.fleet.is_busy() || self.has_active_sweeps()
    }

    pub fn has_active_sweeps(&self) -> bool {
        self.sweeps.values().any(|queue| queue.active)
    }

    pub fn has_attempts(&self) -> bool {
        !self.attempts.is_empty()
    }

    pub fn has_allocations(&self) -> bool {
        self.fleet.is_busy()
    }

    pub fn set_draining(&mut self, draining: bool) {
        self.draining = draining;
    }

    /// Adds a new sweep, or one that an earlier daemon left unfinished.
    pub fn add_sweep(&mut self, id: SweepId, plan: SweepPlan) {
        let queue = Queue::new(plan);
        self.effects.extend(queue.through().into_iter().map(|cell| Effect::Resting { sweep: id, cell }));
        self.sweeps.insert(id, queue);
        self.survey_first();
    }

    /// Lets a sweep's jobs start.
    pub fn activate(&mut self, id: SweepId) {
        if let Some(queue) = self.sweeps.get_mut(&id) {
            queue.active = true;
        }
    }

    /// Ends a sweep now. Its attempts are stopped, and their results will not count.
    pub fn end_sweep(&mut self, sweep: SweepId, state: SweepState) {
        if self.sweeps.contains_key(&sweep) {
            self.stop_attempts(|job| job.sweep == sweep);
            // A failure that was waiting to be confirmed is a result all the same.
            if let Some(mut queue) = self.sweeps.remove(&sweep) {
                for cell in queue.through() {
                    let ended = |restart| Effect::CellEnded { sweep, cell, restart, fault: None };
                    self.effects.extend(queue.abandon(cell).map(ended));
                }
            }
            self.effects.push(Effect::SweepEnded { sweep, state });
        }
    }

    /// Whether any job of the sweep may still be running.
    pub fn is_live(&self, sweep: SweepId) -> bool {
        self.sweeps.contains_key(&sweep)
            || self.agents.values().any(|agent| agent.stopping.values().any(|job| job.sweep == sweep))
    }

    /// The job of an attempt whose result would count.
    pub fn job_of(&self, attempt: AttemptId, agent: AgentId) -> Option<JobId> {
        self.attempts.get(&attempt).filter(|attempt| attempt.agent == agent).map(|attempt| attempt.job)
    }

    pub fn attempts_of(&self, sweep: SweepId) -> impl Iterator<Item = (AttemptId, JobId, &AgentInfo)> {
        let own = self.attempts.iter().filter(move |(_, attempt)| attempt.job.sweep == sweep);
        own.map(|(id, attempt)| (*id, attempt.job, &self.agents[&attempt.agent].info))
    }

    /// An attempt ended, after `seconds`. A late or repeated report changes nothing.
    pub fn finished(&mut self, id: AttemptId, fate: Fate, seconds: f64) {
        let Some(Attempt { job, agent }) = self.close(id) else { return };
        self.charge(agent, job.sweep);
        let info = &self.agents[&agent].info;
        let node = Node { pool: info.pool.clone(), name: info.node.clone() };
        let Some(queue) = self.sweeps.get_mut(&job.sweep) else { return };
        let (sweep, cell) = (job.sweep, job.cell);
        match fate {
            Fate::Lost(reason) | Fate::Spurious(reason) if job.run == 0 && job.restart + 1 < MAX_STARTS => {
                let avoid = queue.restart(cell, node);
                self.stop_attempts(|other| (other.sweep, other.cell) == (sweep, cell));
                self.effects.extend([
                    Effect::Restarted { sweep, cell, restart: job.restart + 1, avoid, reason },
                    Effect::Abandoned(job),
                ]);
            }
            Fate::Lost(reason) => self.give_up(sweep, cell, format!("no result in {MAX_STARTS} tries: {reason}")),
            _ => match queue.finish(job, &fate, seconds) {
                Step::Going => {}
                Step::Resting => self.effects.push(Effect::Resting { sweep, cell }),
                Step::CellEnded => self.cell_ended(sweep, cell, job.restart, None),
            },
        }
    }

    /// The answer to an `Effect::Resting`: the job to run again, or none to end the cell.
    pub fn go_on(&mut self, sweep: SweepId, cell: CellId, again: Option<Again>) {
        let Some(queue) = self.sweeps.get_mut(&sweep).filter(|queue| queue.is_through(cell)) else { return };
        match again {
            Some(again) => queue.again(cell, again),
            None => queue.abandon(cell).into_iter().for_each(|restart| self.cell_ended(sweep, cell, restart, None)),
        }
    }

    pub(super) fn close(&mut self, id: AttemptId) -> Option<Attempt> {
        let attempt = self.attempts.remove(&id)?;
        self.agents.get_mut(&attempt.agent)?.held.remove(&id);
        self.sweeps.get_mut(&attempt.job.sweep)?.out -= 1;
        self.effects.push(Effect::Closed(id));
        Some(attempt)
    }

    fn stop_attempts(&mut self, concerned: impl Fn(&JobId) -> bool) {
        let mut ids: Vec<_> =
            self.attempts.iter().filter(|(_, attempt)| concerned(&attempt.job)).map(|(id, _)| *id).collect();
        ids.sort();
        for id in ids {
            if let Some(Attempt { job, agent }) = self.close(id)
                && let Some(holder) = self.agents.get_mut(&agent)
            {
                holder.stopping.insert(id, job);
                self.effects.push(Effect::Wake(agent));
            }
        }
    }

    /// Ends a cell whose job cannot get a result. One that was only being run again keeps its first.
    pub(super) fn give_up(&mut self, sweep: SweepId, cell: CellId, fault: String) {
        let Some(queue) = self.sweeps.get_mut(&sweep) else { return };
        let fault = (!queue.is_through(cell)).then_some(fault);
        if let Some(restart) = queue.abandon(cell) {
            self.stop_attempts(|job| (job.sweep, job.cell) == (sweep, cell));
            self.cell_ended(sweep, cell, restart, fault);
        }
    }

    fn cell_ended(&mut self, sweep: SweepId, cell: CellId, restart: u32, fault: Option<String>) {
        self.effects.push(Effect::CellEnded { sweep, cell, restart, fault });
        if self.sweeps[&sweep].open == 0 {
            self.end_sweep(sweep, SweepState::Finished);
        }
    }

    /// Ends every open cell of a sweep that cannot go on.
    pub fn refuse_sweep(&mut self, sweep: SweepId, fault: &str) {
        for cell in 0..self.sweeps.get(&sweep).map_or(0, Queue::cells) {
            self.give_up(sweep, CellId(cell), fault.to_owned());
        }
    }
}
