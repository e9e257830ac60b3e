//! Says in words what the scheduler is waiting for.

use super::fleet::Life;
use super::state::Scheduler;
use crate::model::{AllocationId, Launch, Pool, SweepId, count};
use itertools::Itertools;

impl Scheduler {
    /// Why some of a sweep's jobs have not started.
    pub fn why_waiting(&self, sweep: SweepId) -> Vec<String> {
        let Some(queue) = self.sweeps.get(&sweep) else { return Vec::new() };
        if !queue.active {
            return vec!["waiting for `floe serve` to resume it".to_owned()];
        }
        let reason = |pool: &Pool| {
            let jobs: usize =
                queue.lanes.iter().filter(|lane| lane.demand.pool == pool.name).map(|lane| lane.len()).sum();
            let why =
                if self.room_in(queue) == 0 { "--jobs allows no more at once".to_owned() } else { self.state_of(pool) };
            (jobs > 0).then(|| format!("{} queued in the pool `{}`: {why}", count(jobs, "job"), pool.name))
        };
        self.pools.pools.iter().filter_map(reason).collect()
    }

    fn state_of(&self, pool: &Pool) -> String {
        let present = self.agents.values().filter(|agent| agent.info.pool == pool.name);
        let (agents, busy) = (present.clone().count(), present.filter(|agent| !agent.held.is_empty()).count());
        let own = self.fleet.allocations.values().filter(|allocation| allocation.pool == pool.name);
        let coming = own
            .clone()
            .filter(|allocation| allocation.life != Life::Occupied)
            .map(|allocation| describe(&allocation.life));
        let states = [
            (busy, "busy"),
            (agents - busy, "idle, with too few CPUs or GPUs, too little time, or on a node to avoid"),
        ];
        let mut parts = states
            .iter()
            .filter(|(number, _)| *number > 0)
            .map(|(number, state)| format!("{} {state}", count(*number, "agent")))
            .collect_vec();
        match &pool.launch {
            Launch::Manual if agents == 0 => {
                parts.push(format!("it has no agent; start one with `floe agent --pool {}`", pool.name))
            }
            Launch::Slurm(slurm) => {
                parts.extend(
                    coming
                        .sorted()
                        .dedup_with_count()
                        .map(|(number, state)| format!("{} {state}", count(number, "allocation"))),
                );
                parts.extend((own.count() >= slurm.max_allocations).then(|| "max_allocations is reached".to_owned()));
                parts.extend(self.fleet.survey.failure.iter().map(|said| format!("Slurm does not answer: {said}")));
            }
            _ => {}
        }
        parts.extend(self.fleet.pools[&pool.name].pause.iter().map(|(_, why)| format!("will ask again after: {why}")));
        if parts.is_empty() { "an agent is being started".to_owned() } else { parts.join("; ") }
    }

    /// Each allocation, its pool and its state.
    pub fn allocations(&self) -> impl Iterator<Item = (AllocationId, &str, String)> {
        self.fleet.allocations.iter().map(|(id, allocation)| (*id, &*allocation.pool, describe(&allocation.life)))
    }

    /// Each node that failed its health check, its pool, and what the check said.
    pub fn set_aside(&self) -> impl Iterator<Item = (&str, &str, &str)> {
        self.fleet
            .pools
            .iter()
            .flat_map(|(pool, state)| state.set_aside.iter().map(move |(node, (_, why))| (&**node, &**pool, &**why)))
    }
}

fn describe(life: &Life) -> String {
    match life {
        Life::Requested => "being submitted".to_owned(),
        Life::Unsure { said, .. } => format!("perhaps submitted ({said})"),
        Life::Pending(reason) => format!("pending ({reason})"),
        Life::Starting(_) => "starting".to_owned(),
        Life::Occupied => "running".to_owned(),
        Life::Leaving(_) | Life::Over(_) => "ending".to_owned(),
    }
}
