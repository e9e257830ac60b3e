//! Notices what has died: a sweep's own command, an agent, an allocation.

use super::core::Core;
use crate::agent::Spool;
use crate::host;
use crate::model::{AgentId, AllocationId, SweepState};
use anyhow::Result;
use itertools::Itertools;
use std::time::{Duration, Instant};

const ROUND: Duration = Duration::from_millis(100);
/// How long a sweep's command on another host may be silent.
const HOLD: Duration = Duration::from_secs(60);

impl Core {
    pub fn patrol(&mut self) -> Result<()> {
        let since = self.patrolled.elapsed();
        // After a freeze of the daemon itself, a command's silence proves nothing.
        self.live.values_mut().filter(|_| since > HOLD / 2).for_each(|live| live.held = Instant::now());
        let is_orphan = |live: &super::core::Live| {
            live.inputs
                .holder
                .as_ref()
                .is_some_and(|holder| host::is_alive(holder).map_or(live.held.elapsed() > HOLD, |alive| !alive))
        };
        let orphans = self.live.iter().filter(|(_, live)| is_orphan(live)).map(|(id, _)| *id).collect_vec();
        if since >= ROUND || !orphans.is_empty() {
            self.patrolled = Instant::now();
            self.drop_silent_agents()?;
        }
        orphans.into_iter().for_each(|sweep| self.scheduler.end_sweep(sweep, SweepState::Interrupted));
        self.feeds.retain(|_, feed| feed.ended.is_none_or(|ended| ended.elapsed() < HOLD));
        self.prune_when_due()
    }

    pub fn drop_silent_agents(&mut self) -> Result<()> {
        // Each look is a read of /proc, so an idle agent that was started by hand is left to its lease.
        let watched = self
            .scheduler
            .agents()
            .filter(|(agent, jobs)| *jobs > 0 || agent.allocation.is_some() || self.scheduler.is_stopping(agent.id));
        let dead = watched.filter(|(agent, _)| host::is_alive(&agent.process) == Some(false));
        let dead = dead.map(|(agent, _)| (agent.id, format!("the agent on {} died", agent.node))).collect_vec();
        for (agent, reason) in dead.into_iter().chain(self.scheduler.silent_agents()).unique_by(|(agent, _)| *agent) {
            tracing::warn!("{reason}");
            self.read_spool(agent)?;
            self.scheduler.agent_lost(agent, &reason);
        }
        Ok(())
    }

    pub fn allocation_ended(&mut self, id: AllocationId, how: &str) -> Result<()> {
        self.scheduler.allocation_ended(id, how);
        self.drop_silent_agents()
    }

    /// Takes the results that an agent could not deliver.
    pub fn read_spool(&mut self, agent: AgentId) -> Result<()> {
        for delivery in self.workdirs.clone().iter().flat_map(|workdir| Spool::of(agent, workdir).deliveries()) {
            self.take_result(agent, delivery)?;
            self.settle()?;
        }
        Ok(())
    }
}
