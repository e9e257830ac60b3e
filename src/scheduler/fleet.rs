//! Allocations: what became of each, as agents and the batch system tell.
//!
//! The agent of a local pool is an allocation too, of which there is at most one. Nothing here is
//! stored: a new scheduler learns of allocations from their agents and from its first survey.

use super::state::Scheduler;
use crate::model::{AgentInfo, AllocationId, Pool, Pools, Sighted, Submitted};
use itertools::Itertools;
use std::collections::BTreeMap;

/// After this many allocations in a row that ran no job, the waiting cells are given up.
const MAX_BARREN: u32 = 4;
/// Seconds for which a node that failed its health check is excluded.
pub(super) const SET_ASIDE: f64 = 3600.0;
/// Seconds that an agent has to leave its allocation, and that its name is remembered afterwards.
pub(super) const GRACE: f64 = 10.0;
const MEMORY: f64 = 86_400.0;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Life {
    Requested,
    /// The request got no answer. It counts as taken until two surveys have not seen it.
    Unsure {
        misses: u32,
        said: String,
    },
    Pending(String),
    /// Running since this time, with no word from its agent yet.
    Starting(f64),
    Occupied,
    /// Its agent is gone or unwanted. At this time it is cancelled, if it is still there.
    Leaving(f64),
    /// It ended under its agent, in this way.
    Over(String),
}

pub(super) struct Allocation {
    pub pool: String,
    pub life: Life,
    pub had_exclusions: bool,
    pub fruitful: bool,
}

#[derive(Default)]
pub(super) struct PoolState {
    barren: u32,
    /// Nothing is requested before this time, for this reason.
    pub pause: Option<(f64, String)>,
    pub surplus_since: Option<f64>,
    /// Nodes, with the time until which they are set aside and the reason.
    pub set_aside: BTreeMap<String, (f64, String)>,
}

pub(super) struct Fleet {
    pub allocations: BTreeMap<AllocationId, Allocation>,
    pub pools: BTreeMap<String, PoolState>,
    gone: BTreeMap<AllocationId, f64>,
    pub survey: Survey,
}

#[derive(Default)]
pub(super) struct Survey {
    /// Whether one has succeeded. Until then, nothing is known of what an earlier daemon asked for.
    pub done: bool,
    pub wanted: bool,
    pub under_way: bool,
    pub due: f64,
    interval: f64,
    pub failure: Option<String>,
}

impl Fleet {
    pub fn new(pools: &Pools) -> Fleet {
        let states = pools.pools.iter().map(|pool| (pool.name.clone(), PoolState::default())).collect();
        Fleet { allocations: BTreeMap::new(), pools: states, gone: BTreeMap::new(), survey: Survey::default() }
    }

    pub fn is_busy(&self) -> bool {
        !self.allocations.is_empty() || self.survey.under_way
    }

    pub fn bore_fruit(&mut self, agent: &AgentInfo) {
        self.pools.entry(agent.pool.clone()).and_modify(|pool| pool.barren = 0);
        agent.allocation.map(|id| self.allocations.entry(id).and_modify(|allocation| allocation.fruitful = true));
    }

    pub(super) fn set(&mut self, id: AllocationId, life: Life) {
        self.allocations.entry(id).and_modify(|allocation| allocation.life = life);
    }
}

impl Life {
    pub(super) fn is_coming(&self) -> bool {
        matches!(self, Life::Requested | Life::Unsure { .. } | Life::Pending(_) | Life::Starting(_))
    }
}

impl Scheduler {
    fn is_slurm(&self, pool: &str) -> bool {
        self.pools.get(pool).is_some_and(|pool| pool.slurm().is_some())
    }

    /// A pool that no longer exists is neither local nor Slurm's, though Slurm may list its allocations.
    pub(super) fn is_local(&self, pool: &str) -> bool {
        self.pools.get(pool).is_some_and(|pool| pool.slurm().is_none())
    }

    /// Looks for allocations that an earlier daemon left, before any is requested.
    pub fn survey_first(&mut self) {
        self.fleet.survey.wanted =
            !self.fleet.survey.done && self.pools.pools.iter().any(|pool| pool.slurm().is_some());
    }

    pub(super) fn occupy(&mut self, agent: &AgentInfo) {
        if let Some(id) = agent.allocation.filter(|_| self.pools.get(&agent.pool).is_some()) {
            let adopted =
                Allocation { pool: agent.pool.clone(), life: Life::Occupied, had_exclusions: false, fruitful: true };
            self.fleet.allocations.entry(id).or_insert(adopted).life = Life::Occupied;
        }
    }

    /// Whether an unknown agent is in an allocation that was given up.
    pub(super) fn was_dismissed(&self, agent: &AgentInfo) -> bool {
        let is_taken = |id| self.fleet.allocations.get(&id).is_some_and(|allocation| !allocation.life.is_coming());
        agent.allocation.is_some_and(|id| self.fleet.gone.contains_key(&id) || is_taken(id))
    }

    pub(super) fn end_of_allocation(&self, agent: &AgentInfo) -> Option<&str> {
        match &self.fleet.allocations.get(&agent.allocation?)?.life {
            Life::Over(how) => Some(how),
            _ => None,
        }
    }

    pub(super) fn vacate(&mut self, agent: &AgentInfo, why: &str, lost: bool) {
        let Some(id) = agent.allocation else { return };
        let is_over = self.end_of_allocation(agent).is_some();
        self.count_if_barren(id, why);
        if is_over || !self.is_slurm(&agent.pool) {
            self.forget(id);
        } else {
            self.fleet.set(id, Life::Leaving(if lost { self.now } else { self.now + GRACE }));
            self.hurry_survey();
        }
    }

    pub(super) fn note_health(&mut self, agent: &AgentInfo, complaint: Option<&str>) {
        let Some(pool) = self.fleet.pools.get_mut(&agent.pool) else { return };
        match complaint {
            Some(said) => pool.set_aside.insert(agent.node.clone(), (self.now + SET_ASIDE, said.to_owned())),
            None => pool.set_aside.remove(&agent.node),
        };
    }

    pub(super) fn forget(&mut self, id: AllocationId) {
        self.fleet.allocations.remove(&id);
        self.fleet.gone.insert(id, self.now);
        while self.fleet.gone.first_key_value().is_some_and(|(_, since)| self.now - since > MEMORY) {
            self.fleet.gone.pop_first();
        }
    }

    pub(super) fn waiting_in(&self, pool: &str) -> usize {
        let lanes = self.sweeps.values().filter(|queue| queue.active).flat_map(|queue| &queue.lanes);
        lanes.filter(|lane| lane.demand.pool == pool).map(|lane| lane.len()).sum()
    }

    pub(super) fn count_if_barren(&mut self, id: AllocationId, why: &str) {
        let Some(allocation) = self.fleet.allocations.get_mut(&id) else { return };
        let (name, was_fruitful) = (allocation.pool.clone(), std::mem::replace(&mut allocation.fruitful, true));
        if was_fruitful || self.waiting_in(&name) == 0 {
            return;
        }
        let Some(pool) = self.fleet.pools.get_mut(&name) else { return };
        pool.barren += 1;
        if pool.barren >= MAX_BARREN {
            self.pool_failed(&name, &format!("{MAX_BARREN} agents in a row ran no job; the last: {why}"));
        }
    }

    /// No new agent can be had. Jobs wait for one that is still working, and else are given up.
    fn pool_failed(&mut self, name: &str, why: &str) {
        let is_working = self.agents.values().any(|agent| agent.info.pool == name && !agent.held.is_empty());
        if let Some(pool) = self.fleet.pools.get_mut(name) {
            pool.pause = is_working.then(|| (self.now + 60.0, why.to_owned()));
            pool.barren *= u32::from(is_working);
        }
        let active = self.sweeps.iter().filter(|(_, queue)| queue.active && !is_working);
        let lanes = active
            .flat_map(|(id, queue)| queue.lanes.iter().map(move |lane| (*id, lane)))
            .filter(|(_, lane)| lane.demand.pool == name);
        for (sweep, cell) in
            lanes.flat_map(|(sweep, lane)| lane.jobs().map(move |(cell, _)| (sweep, cell))).collect_vec()
        {
            self.give_up(sweep, cell, format!("the pool `{name}` got no agent: {why}"));
        }
    }

    /// The answer to an `Effect::Allocate`.
    pub fn submitted(&mut self, id: AllocationId, answer: Submitted) {
        let Some(allocation) = self.fleet.allocations.get(&id).filter(|allocation| allocation.life == Life::Requested)
        else {
            return;
        };
        let (name, had_exclusions) = (allocation.pool.clone(), allocation.had_exclusions);
        match answer {
            Submitted::Accepted if self.is_slurm(&name) => self.fleet.set(id, Life::Pending("submitted".to_owned())),
            Submitted::Accepted => self.fleet.set(id, Life::Starting(self.now)),
            Submitted::Unsure(said) => self.fleet.set(id, Life::Unsure { misses: 0, said }),
            Submitted::Deferred(said) => {
                self.forget(id);
                let wait = self.pools.get(&name).and_then(Pool::slurm).map_or(1.0, |slurm| slurm.poll);
                self.fleet.pools.entry(name).and_modify(|pool| pool.pause = Some((self.now + wait, said)));
            }
            Submitted::Rejected(said) => {
                self.forget(id);
                self.refused(&name, had_exclusions, &said);
            }
        }
        self.hurry_survey();
    }

    fn refused(&mut self, name: &str, had_exclusions: bool, said: &str) {
        if !had_exclusions {
            return self.pool_failed(name, said);
        }
        // There may be no other nodes. A suspect node beats none, and a sick one fails its check again.
        self.sweeps.values_mut().for_each(|queue| queue.avoid.clear());
        self.fleet
            .pools
            .entry(name.to_owned())
            .and_modify(|pool| pool.set_aside.values_mut().for_each(|(until, _)| *until = until.min(self.now)));
    }

    /// An allocation is gone, whether or not its agent ever spoke.
    pub fn allocation_ended(&mut self, id: AllocationId, how: &str) {
        match self.fleet.allocations.get(&id).map(|allocation| &allocation.life) {
            Some(Life::Occupied) => self.fleet.set(id, Life::Over(how.to_owned())),
            Some(Life::Over(_)) | None => {}
            Some(_) => {
                self.count_if_barren(id, &format!("it ended before its agent reached the daemon: {how}"));
                self.forget(id);
            }
        }
    }

    /// The answer to an `Effect::Survey`: every allocation of this state, with its pool.
    pub fn surveyed(&mut self, answer: Result<Vec<(AllocationId, String, Sighted)>, String>) {
        let longest =
            self.pools.pools.iter().filter_map(Pool::slurm).map(|slurm| slurm.poll).fold(f64::INFINITY, f64::min);
        let survey = &mut self.fleet.survey;
        survey.interval = (survey.interval * 2.0).max(1.0).min(longest);
        (survey.under_way, survey.due, survey.failure) = (false, self.now + survey.interval, answer.clone().err());
        let Ok(seen) = answer else { return };
        (survey.done, survey.wanted) = (true, false);
        let known = self.fleet.allocations.iter().filter(|(_, allocation)| !self.is_local(&allocation.pool));
        for (id, life) in known
            .filter(|(id, _)| seen.iter().all(|(other, ..)| other != *id))
            .map(|(id, allocation)| (*id, allocation.life.clone()))
            .collect_vec()
        {
            match life {
                Life::Requested => {}
                Life::Unsure { misses: 0, said } => self.fleet.set(id, Life::Unsure { misses: 1, said }),
                Life::Unsure { .. } => self.forget(id),
                _ => self.allocation_ended(id, "Slurm no longer lists it"),
            }
        }
        seen.into_iter().for_each(|(id, pool, sighted)| self.sighted(id, pool, sighted));
    }

    fn sighted(&mut self, id: AllocationId, pool: String, sighted: Sighted) {
        if let Sighted::Ended(how) = &sighted {
            return self.allocation_ended(id, how);
        }
        if self.is_local(&pool) {
            return;
        }
        let is_unwanted = self.fleet.gone.contains_key(&id) || !self.is_slurm(&pool);
        let life = if is_unwanted { Life::Leaving(self.now) } else { Life::Requested };
        let allocation = self.fleet.allocations.entry(id).or_insert(Allocation {
            pool: pool.clone(),
            life,
            had_exclusions: false,
            fruitful: true,
        });
        let had_exclusions = allocation.had_exclusions;
        match (&allocation.life, sighted) {
            (Life::Occupied | Life::Leaving(_) | Life::Over(_), _)
            | (Life::Starting(_), Sighted::Running)
            | (_, Sighted::Ended(_)) => {}
            (_, Sighted::Pending(reason)) => allocation.life = Life::Pending(reason),
            (_, Sighted::Running) => allocation.life = Life::Starting(self.now),
            (_, Sighted::Hopeless(reason)) => {
                (allocation.life, allocation.fruitful) = (Life::Leaving(self.now), true);
                self.refused(&pool, had_exclusions, &format!("its allocation can never start: {reason}"));
            }
        }
    }

    /// Surveys come quickly after a change, and then ever more slowly.
    pub(super) fn hurry_survey(&mut self) {
        let survey = &mut self.fleet.survey;
        (survey.interval, survey.due) = (1.0, survey.due.min(self.now + 1.0).max(self.now + 0.5));
    }
}
