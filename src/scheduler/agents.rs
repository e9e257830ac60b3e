//! Agents: what they hold, their leases, and their leaving.

use super::queue::Fate;
use super::state::{Attempt, Effect, Scheduler};
use crate::model::{AgentId, AgentInfo, AttemptId, JobId, Phase, SweepId, duration_text};
use std::collections::BTreeMap;

pub(super) struct Agent {
    pub info: AgentInfo,
    pub heard: f64,
    /// When its allocation ends.
    pub deadline: Option<f64>,
    /// Whether it has spoken to this scheduler, or is only remembered from an earlier one.
    pub present: bool,
    /// It gets no more jobs.
    pub retiring: bool,
    pub held: BTreeMap<AttemptId, Phase>,
    /// Attempts that it was told to stop, and has not yet let go of.
    pub stopping: BTreeMap<AttemptId, JobId>,
    pub idle_since: f64,
    pub woken: bool,
    /// The sweep that it last ran for, and the time up to which sweeps have been charged.
    pub billed: (Option<SweepId>, f64),
}

/// What an agent says of itself.
pub struct Standing<'a> {
    pub info: &'a AgentInfo,
    /// Every attempt that it has and has not given up.
    pub holding: &'a [(AttemptId, Phase)],
    pub seconds_left: Option<f64>,
    /// What its pool's health check said, if it failed.
    pub unhealthy: Option<&'a str>,
    /// Why it is about to exit, with no result for what it still holds.
    pub leaving: Option<&'a str>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Orders {
    pub start: Vec<(AttemptId, JobId)>,
    pub stop: Vec<AttemptId>,
    pub exit: bool,
}

impl Scheduler {
    /// Adds an agent that an earlier scheduler knew, with its attempts. Its lease starts now.
    pub fn restore_agent(&mut self, info: AgentInfo, attempts: &[(AttemptId, JobId)]) {
        self.admit(&info);
        for (id, job) in attempts {
            if let Some(queue) = self.sweeps.get_mut(&job.sweep).filter(|queue| queue.awaits(*job)) {
                queue.take(job.cell, job.stage, job.shard);
                self.hand_over(*id, *job, info.id);
            } else {
                self.effects.push(Effect::Closed(*id));
            }
        }
    }

    fn admit(&mut self, info: &AgentInfo) {
        let now = self.now;
        // One that was started for other pools than today's finishes its jobs, and goes.
        let fits = self
            .pools
            .get(&info.pool)
            .is_some_and(|pool| info.allocation.is_none() || (pool.cpus, pool.gpus) == (info.cpus, info.gpus));
        let (held, stopping) = Default::default();
        let (info, billed) = (info.clone(), (None, now));
        self.occupy(&info);
        let agent = Agent {
            info,
            heard: now,
            deadline: None,
            present: false,
            retiring: !fits,
            held,
            stopping,
            idle_since: now,
            woken: false,
            billed,
        };
        self.agents.insert(agent.info.id, agent);
    }

    pub(super) fn hand_over(&mut self, id: AttemptId, job: JobId, agent: AgentId) {
        self.attempts.insert(id, Attempt { job, agent });
        self.agents.entry(agent).and_modify(|agent| _ = agent.held.insert(id, Phase::Running));
        self.sweeps.entry(job.sweep).and_modify(|queue| queue.out += 1);
    }

    /// The agent is alive, and has nothing else to say.
    pub fn heard(&mut self, id: AgentId) {
        self.agents.entry(id).and_modify(|agent| agent.heard = self.now);
    }

    pub fn is_stopping(&self, id: AgentId) -> bool {
        self.agents.get(&id).is_some_and(|agent| !agent.stopping.is_empty())
    }

    /// Takes an agent's word on what it holds, after its results, and gives it its orders.
    pub fn sync(&mut self, standing: Standing) -> Orders {
        let id = standing.info.id;
        let stop = standing
            .holding
            .iter()
            .map(|(attempt, _)| *attempt)
            .filter(|attempt| self.job_of(*attempt, id).is_none())
            .collect();
        if !self.agents.contains_key(&id) {
            if self.was_dismissed(standing.info) {
                return Orders { stop, exit: true, ..Orders::default() };
            }
            self.admit(standing.info);
            self.effects.push(Effect::Joined(standing.info.clone()));
        }
        self.reconcile(id, standing.holding);
        self.note_health(standing.info, standing.unhealthy);
        if let Some(reason) = standing.leaving {
            self.agent_lost(id, reason);
            return Orders { stop, exit: true, ..Orders::default() };
        }
        let now = self.now;
        self.agents.entry(id).and_modify(|agent| {
            (agent.heard, agent.present, agent.woken) = (now, true, false);
            agent.deadline = standing.seconds_left.map(|seconds| now + seconds);
            agent.retiring |= standing.unhealthy.is_some();
        });
        let start = self.dispatch(id);
        if !self.agents[&id].held.is_empty() {
            self.agents.entry(id).and_modify(|agent| agent.idle_since = now);
        }
        let exit = self.should_exit(&self.agents[&id]);
        if exit {
            let why = standing.unhealthy.map_or("its agent had too little time left for any job".to_owned(), |said| {
                format!("{}: {said}", standing.info.node)
            });
            self.remove_agent(id, &why, false);
        }
        Orders { start, stop, exit }
    }

    fn reconcile(&mut self, id: AgentId, holding: &[(AttemptId, Phase)]) {
        let holding: BTreeMap<_, _> = holding.iter().copied().collect();
        let Some(agent) = self.agents.get_mut(&id) else { return };
        let stopped = agent.stopping.extract_if(.., |attempt, _| !holding.contains_key(attempt));
        self.effects.extend(stopped.map(|(_, job)| Effect::Abandoned(job)));
        let mut unstarted = Vec::new();
        for (attempt, phase) in &mut agent.held {
            match holding.get(attempt) {
                Some(now) => *phase = *now,
                None => unstarted.push(*attempt),
            }
        }
        // An agent holds whatever it starts until that is acknowledged, so these never started:
        // the order was lost on its way, or the agent gave the job back.
        for attempt in unstarted {
            if let Some(Attempt { job, .. }) = self.close(attempt)
                && let Some(queue) = self.sweeps.get_mut(&job.sweep)
            {
                queue.put(job.cell, job.stage, job.shard);
                queue.lanes[job.stage as usize].pace = None;
            }
        }
    }

    pub(super) fn should_exit(&self, agent: &Agent) -> bool {
        let Some(pool) = self.pools.get(&agent.info.pool).filter(|_| !agent.retiring) else {
            return agent.held.is_empty() && agent.stopping.is_empty();
        };
        let is_billed_for_nothing = pool.slurm().is_some() && !self.has_active_sweeps();
        let is_spare = self.draining || is_billed_for_nothing || self.now - agent.idle_since >= pool.idle;
        agent.info.allocation.is_some() && agent.held.is_empty() && agent.stopping.is_empty() && is_spare
    }

    pub fn agents(&self) -> impl Iterator<Item = (&AgentInfo, usize)> {
        self.agents.values().map(|agent| (&agent.info, agent.held.len()))
    }

    /// The agents whose leases have run out, and why each counts as lost. The daemon looks for
    /// results that they spooled, and then calls [`Self::agent_lost`].
    pub fn silent_agents(&self) -> Vec<(AgentId, String)> {
        let lost = self.agents.values().filter_map(|agent| {
            let node = &agent.info.node;
            let reason = match self.end_of_allocation(&agent.info) {
                Some(how) => format!("the allocation on {node} ended: {how}"),
                None if self.now - agent.heard > self.pools.lease => {
                    format!("the agent on {node} was silent for {}", duration_text(self.pools.lease))
                }
                None => return None,
            };
            Some((agent.info.id, reason))
        });
        lost.collect()
    }

    /// An agent is gone, or going, and none of the attempts that it still has will give a result.
    pub fn agent_lost(&mut self, id: AgentId, reason: &str) {
        while let Some(attempt) = self.agents.get(&id).and_then(|agent| agent.held.keys().next()) {
            self.finished(*attempt, Fate::Lost(reason.to_owned()), 0.0);
        }
        self.remove_agent(id, reason, true);
    }

    fn remove_agent(&mut self, id: AgentId, why: &str, lost: bool) {
        if let Some(sweep) = self.agents.get(&id).and_then(|agent| agent.billed.0) {
            self.charge(id, sweep);
        }
        let Some(agent) = self.agents.remove(&id) else { return };
        self.effects.extend(agent.stopping.into_values().map(Effect::Abandoned));
        self.vacate(&agent.info, why, lost);
        self.effects.push(Effect::Left { agent: agent.info, lost });
    }

    /// A node is billed whole, so all of its time since the last charge goes to this sweep.
    pub(super) fn charge(&mut self, id: AgentId, sweep: SweepId) {
        let Some(agent) = self.agents.get_mut(&id) else { return };
        let (_, since) = std::mem::replace(&mut agent.billed, (Some(sweep), self.now));
        agent.idle_since = self.now;
        if self.now > since && self.pools.get(&agent.info.pool).is_some_and(|pool| pool.slurm().is_some()) {
            self.effects.push(Effect::Charged { sweep, seconds: self.now - since });
        }
    }
}
