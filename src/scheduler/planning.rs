//! Asks for the allocations that waiting jobs could fill, and lets go of the others.

use super::dispatch::Load;
use super::fleet::{Allocation, GRACE, Life, SET_ASIDE};
use super::state::{Effect, Scheduler};
use crate::model::{AllocationId, Launch, Pool};
use itertools::Itertools;

/// Seconds for which a pending allocation must be one too many before it is cancelled.
const PATIENCE: f64 = 30.0;

impl Scheduler {
    pub(super) fn plan_fleet(&mut self) {
        for pool in self.pools.pools.clone().iter().filter(|pool| pool.launch != Launch::Manual) {
            self.plan_pool(pool);
        }
        // A node may take minutes to boot, and Slurm calls that running.
        let (now, mute) = (self.now, self.pools.lease * 5.0);
        for (id, pool, life) in self
            .fleet
            .allocations
            .iter()
            .map(|(id, allocation)| (*id, allocation.pool.clone(), allocation.life.clone()))
            .collect_vec()
        {
            match life {
                Life::Starting(since) if now - since > mute => {
                    self.count_if_barren(id, "it ran, but its agent never reached the daemon");
                    self.fleet.set(id, Life::Leaving(now));
                }
                Life::Leaving(at) if at <= now => {
                    // Again and again, since the controller may be down.
                    self.fleet.set(id, Life::Leaving(now + 3.0 * GRACE));
                    self.hurry_survey();
                    self.effects.push(Effect::Release { id, pool: pool.clone() });
                    if self.is_local(&pool) {
                        self.forget(id);
                    }
                }
                _ => {}
            }
        }
        let in_slurm = self.fleet.allocations.values().any(|allocation| !self.is_local(&allocation.pool));
        let survey = &mut self.fleet.survey;
        if (in_slurm || survey.wanted) && !survey.under_way && now >= survey.due {
            survey.under_way = true;
            self.effects.push(Effect::Survey);
        }
    }

    /// How many more nodes the pool's waiting jobs could fill now.
    fn shortfall(&self, pool: &Pool) -> usize {
        let mut nodes = 0.0;
        for queue in self.sweeps.values().filter(|queue| queue.active) {
            let mut room = self.room_in(queue);
            for lane in queue.lanes.iter().rev().filter(|lane| lane.demand.pool == pool.name) {
                let jobs = lane.len().min(room);
                room -= jobs;
                nodes += jobs as f64 / (1.0 / lane.demand.share(pool) + 1e-9).floor();
            }
        }
        for agent in self.agents.values().filter(|agent| nodes > 0.0 && agent.info.pool == pool.name).collect_vec() {
            let load @ Load(cpus, _) = self.load_of(agent);
            if self.pick(agent, load, false).is_some() {
                nodes -= f64::from(agent.info.cpus.saturating_sub(cpus)) / f64::from(pool.cpus);
            }
        }
        (nodes - 1e-9).ceil().max(0.0) as usize
    }

    fn plan_pool(&mut self, pool: &Pool) {
        let (most, most_queued) = pool.slurm().map_or((1, 1), |slurm| (slurm.max_allocations, slurm.max_queued));
        let own = self.fleet.allocations.iter().filter(|(_, allocation)| allocation.pool == pool.name);
        let (all, coming) =
            (own.clone().count(), own.clone().filter(|(_, allocation)| allocation.life.is_coming()).count());
        let pending = own
            .clone()
            .filter(|(_, allocation)| matches!(allocation.life, Life::Pending(_)))
            .map(|(id, _)| *id)
            .collect_vec();
        // One request at a time: the first refusal then spares the controller the rest.
        let is_asking =
            own.clone().any(|(_, allocation)| matches!(allocation.life, Life::Requested | Life::Unsure { .. }));
        let wanted = self.shortfall(pool);
        let is_blind = pool.slurm().is_some() && (!self.fleet.survey.done || self.fleet.survey.failure.is_some());
        let (now, is_empty) = (self.now, self.waiting_in(&pool.name) == 0);
        self.fleet.survey.wanted |= is_blind && wanted > 0;
        // A sweep that waits to be resumed keeps its place in Slurm's queue.
        let mut paused = self.sweeps.values().filter(|queue| !queue.active).flat_map(|queue| &queue.lanes);
        let is_held = paused.any(|lane| lane.demand.pool == pool.name && lane.len() > 0);
        let Some(state) = self.fleet.pools.get_mut(&pool.name) else { return };
        state.pause.take_if(|(until, _)| *until <= now);
        state.set_aside.retain(|_, (until, _)| now - *until < SET_ASIDE);
        state.surplus_since = (coming > wanted && !is_held).then(|| state.surplus_since.unwrap_or(now));
        if state.surplus_since.is_some_and(|since| is_empty || now - since >= PATIENCE) {
            for id in pending.into_iter().rev().take(coming - wanted) {
                self.fleet
                    .allocations
                    .entry(id)
                    .and_modify(|allocation| (allocation.life, allocation.fruitful) = (Life::Leaving(now), true));
            }
        } else if coming < wanted.min(most_queued) && all < most && !is_asking && !is_blind && state.pause.is_none() {
            let sick = state.set_aside.iter().filter(|(_, (until, _))| *until > now).map(|(node, _)| node);
            let avoided = self.sweeps.values().filter(|queue| queue.active).flat_map(|queue| queue.avoided(&pool.name));
            let exclude =
                sick.chain(avoided).filter(|_| pool.slurm().is_some()).cloned().sorted().dedup().collect_vec();
            let id = AllocationId(self.fresh_id());
            let allocation = Allocation {
                pool: pool.name.clone(),
                life: Life::Requested,
                had_exclusions: !exclude.is_empty(),
                fruitful: false,
            };
            self.fleet.allocations.insert(id, allocation);
            self.effects.push(Effect::Allocate { id, pool: pool.name.clone(), exclude });
        }
    }
}
