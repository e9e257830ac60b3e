//! Chooses the next job for an agent.

use super::agents::Agent;
use super::queue::{Lane, Queue};
use super::state::{Effect, Scheduler};
use crate::model::{AgentId, AttemptId, CellId, Demand, JobId, Launch, Phase, SweepId};
use std::collections::HashMap;

/// Seconds that an allocation must have left after a job's timeout, to deliver its result.
const SLACK: f64 = 5.0;
/// Jobs that take less than this are sent ahead, so that a slot never waits for the daemon.
const QUICK: f64 = 0.05;
/// How many seconds of such work an agent may have waiting, and at most how many jobs to a CPU.
const AHEAD: f64 = 0.2;
const MAX_AHEAD: f64 = 64.0;

/// CPUs and GPUs.
#[derive(Clone, Copy, Default)]
pub(super) struct Load(pub u32, pub u32);

impl Scheduler {
    pub(super) fn load_of(&self, agent: &Agent) -> Load {
        let busy = agent.held.iter().filter(|(_, phase)| **phase != Phase::Done).map(|(id, _)| self.attempts[id].job);
        busy.fold(Load::default(), |Load(cpus, gpus), job| {
            let demand = &self.sweeps[&job.sweep].lanes[job.stage as usize].demand;
            Load(cpus + demand.cpus, gpus + demand.gpus)
        })
    }

    pub(super) fn dispatch(&mut self, id: AgentId) -> Vec<(AttemptId, JobId)> {
        let (mut load, mut started) = (self.load_of(&self.agents[&id]), Vec::new());
        while let Some(job) = self.pick(&self.agents[&id], load, true) {
            let attempt = AttemptId(self.fresh_id());
            let Some(queue) = self.sweeps.get_mut(&job.sweep) else { break };
            queue.take(job.cell, job.stage, job.shard);
            let demand = &queue.lanes[job.stage as usize].demand;
            load = Load(load.0 + demand.cpus, load.1 + demand.gpus);
            self.hand_over(attempt, job, id);
            self.effects.push(Effect::Assigned { attempt, job, agent: id });
            started.push((attempt, job));
        }
        if !started.is_empty() {
            self.fleet.bore_fruit(&self.agents[&id].info);
        }
        started
    }

    /// Trials first, and then the sweep with the fewest jobs out. In a sweep, later stages first,
    /// so that cells end, and free their directories, as early as they can.
    pub(super) fn pick(&self, agent: &Agent, load: Load, ahead: bool) -> Option<JobId> {
        if agent.retiring || !agent.present {
            return None;
        }
        let mut sweeps: Vec<(&SweepId, &Queue)> =
            self.sweeps.iter().filter(|(_, queue)| queue.active && self.room_in(queue) > 0).collect();
        sweeps.sort_by_key(|(id, queue)| (!queue.urgent, queue.out, **id));
        for (id, queue) in sweeps {
            let mut is_waiting = false;
            for lane in queue.lanes.iter().rev().filter(|lane| self.suits(agent, &lane.demand)) {
                let Some((cell, shard)) = lane.jobs().find(|(cell, _)| !self.shuns(queue, *cell, &lane.demand, agent))
                else {
                    continue;
                };
                let depth = if ahead && self.cap_of(queue).is_none() { depth(lane) } else { 1 };
                let Demand { cpus, gpus, .. } = lane.demand;
                if load.0 + cpus <= agent.info.cpus * depth && (gpus == 0 || load.1 + gpus <= agent.info.gpus * depth) {
                    return Some(queue.job(*id, cell, shard));
                }
                is_waiting = true;
            }
            // Its job needs the room that will come free; narrower jobs of other sweeps would starve it.
            if is_waiting {
                return None;
            }
        }
        None
    }

    fn suits(&self, agent: &Agent, demand: &Demand) -> bool {
        let in_time = agent.deadline.is_none_or(|deadline| self.now + demand.timeout + SLACK <= deadline);
        demand.pool == agent.info.pool && demand.cpus <= agent.info.cpus && demand.gpus <= agent.info.gpus && in_time
    }

    /// Whether a cell keeps away from this agent's node, which it does only if there may be another.
    fn shuns(&self, queue: &Queue, cell: CellId, demand: &Demand, agent: &Agent) -> bool {
        let Some(nodes) = queue.avoid.get(&cell).filter(|nodes| nodes.iter().any(|node| agent.info.is_on(node))) else {
            return false;
        };
        let pool = &agent.info.pool;
        let is_elsewhere = |other: &Agent| {
            self.suits(other, demand)
                && other.present
                && !other.retiring
                && !nodes.iter().any(|node| other.info.is_on(node))
        };
        self.pools.get(pool).is_some_and(|pool| pool.slurm().is_some()) || self.agents.values().any(is_elsewhere)
    }

    /// A sweep's cap, unless its pools are too small for that ever to bind.
    fn cap_of(&self, queue: &Queue) -> Option<u32> {
        let is_local = self.pools.pools.iter().all(|pool| pool.launch == Launch::Local)
            && self.agents.len() <= self.pools.pools.len();
        queue.cap.filter(|cap| !is_local || *cap < self.pools.pools.iter().map(|pool| pool.cpus).sum())
    }

    /// How many more of a sweep's jobs may be out.
    pub(super) fn room_in(&self, queue: &Queue) -> usize {
        self.cap_of(queue).map_or(usize::MAX, |cap| cap.saturating_sub(queue.out) as usize)
    }

    /// Calls the agents that would get a job or be sent away, but no more than there are jobs for.
    pub(super) fn wake_agents(&mut self) {
        let mut spare: HashMap<&str, usize> = HashMap::new();
        for lane in self.sweeps.values().filter(|queue| queue.active).flat_map(|queue| &queue.lanes) {
            *spare.entry(&lane.demand.pool).or_default() += lane.len();
        }
        let mut called = Vec::new();
        for agent in self.agents.values().filter(|agent| agent.present && !agent.woken) {
            let jobs = spare.get_mut(&*agent.info.pool).filter(|jobs| **jobs > 0);
            let has_work = jobs
                .filter(|_| self.pick(agent, self.load_of(agent), false).is_some())
                .map(|jobs| *jobs -= 1)
                .is_some();
            if has_work || self.should_exit(agent) {
                called.push(agent.info.id);
            }
        }
        for id in called {
            self.agents.entry(id).and_modify(|agent| agent.woken = true);
            self.effects.push(Effect::Wake(id));
        }
    }
}

/// How many times over an agent may be filled with a lane's jobs.
fn depth(lane: &Lane) -> u32 {
    lane.pace.filter(|pace| *pace < QUICK).map_or(1, |pace| (AHEAD / pace).min(MAX_AHEAD) as u32)
}
