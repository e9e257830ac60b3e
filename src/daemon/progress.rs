//! How sweeps and the daemon stand at this moment.

use super::core::Core;
use crate::model::*;
use crate::protocol::Progress;
use anyhow::Result;
use itertools::Itertools;
use std::{collections::VecDeque, sync::Arc, time::Instant};

const RUNNING_SHOWN: usize = 8;

/// The cells of a sweep that ended under this daemon, in order.
pub struct Feed {
    pub inputs: Arc<Inputs>,
    cells: Vec<(CellId, Outcome)>,
    /// The outcomes of those that are not durable yet.
    pub uncommitted: VecDeque<Outcome>,
    pub ended: Option<Instant>,
}

impl Feed {
    pub fn new(inputs: Arc<Inputs>) -> Feed {
        Feed { inputs, cells: Vec::new(), uncommitted: VecDeque::new(), ended: None }
    }

    pub fn publish(&mut self, cell: CellId) -> Option<Outcome> {
        self.uncommitted.pop_front().inspect(|outcome| self.cells.push((cell, *outcome)))
    }
}

impl Core {
    pub fn why_waiting(&self, sweep: &Sweep) -> Vec<String> {
        let trouble = self.trouble.clone().filter(|_| sweep.state == SweepState::Running);
        trouble.into_iter().chain(self.scheduler.why_waiting(sweep.id)).collect()
    }

    /// The sweep's own command is there, and wants it to go on.
    pub fn hold(&mut self, sweep: SweepId) {
        self.live.entry(sweep).and_modify(|live| live.held = Instant::now());
        if !self.resumed.contains(&sweep) {
            self.resume(sweep);
        }
    }

    /// It has ended, and its processes and spent directories are gone.
    pub fn is_over(&self, sweep: &Sweep) -> bool {
        // An agent that is cut off, or a janitor with other sweeps' work, must not keep a command for long.
        let has_waited = sweep.ended.is_some_and(|ended| jiff::Timestamp::now().duration_since(ended).as_secs() >= 5);
        sweep.state != SweepState::Running
            && (has_waited
                || !self.scheduler.is_live(sweep.id) && self.janitor.is_idle() && !self.shared.post.is_busy())
    }

    pub fn progress(&self, which: &str, cursor: usize) -> Result<Progress> {
        let sweep = self.find_sweep(which)?;
        let feed = self.feeds.get(&sweep.id).map_or(&[][..], |feed| &feed.cells);
        // A cursor from an earlier daemon may be past the end.
        let ended = feed.iter().skip(cursor).map(|(cell, outcome)| Ok((self.store.axes(sweep.id, *cell)?, *outcome)));
        let out = self.scheduler.attempts_of(sweep.id).sorted_by_key(|(attempt, ..)| *attempt).take(RUNNING_SHOWN);
        let stage = |index: u32| {
            self.live
                .get(&sweep.id)
                .map(|live| live.inputs.spec.stages[index as usize].name.clone())
                .unwrap_or_default()
        };
        let running = out
            .map(|(_, job, agent)| Ok((self.store.axes(job.sweep, job.cell)?, stage(job.stage), agent.node.clone())));
        Ok(Progress {
            ended: ended.collect::<Result<_>>()?,
            cursor: feed.len(),
            running: running.collect::<Result<_>>()?,
            waiting: self.why_waiting(&sweep),
            over: self.is_over(&sweep),
            sweep,
        })
    }

    pub fn status(&self) -> Result<Status> {
        let sweep = |sweep: Sweep| SweepStatus {
            running: self.scheduler.attempts_of(sweep.id).count(),
            waiting: self.why_waiting(&sweep),
            sweep,
        };
        let allocation = |(id, pool, state): (_, &str, _)| AllocationStatus {
            id,
            pool: pool.to_owned(),
            state,
            job: self.launcher.job_id(id),
        };
        let in_slurm = self
            .scheduler
            .allocations()
            .filter(|(_, pool, _)| self.pools().get(pool).is_none_or(|pool| pool.slurm().is_some()));
        Ok(Status {
            daemon: self.shared.hello.clone(),
            sweeps: self.store.running_sweeps()?.into_iter().map(sweep).collect(),
            agents: self.scheduler.agents().map(|(agent, jobs)| AgentStatus { agent: agent.clone(), jobs }).collect(),
            allocations: in_slurm.map(allocation).collect(),
            set_aside: self
                .scheduler
                .set_aside()
                .map(|(node, pool, why)| SetAside { node: node.into(), pool: pool.into(), reason: why.into() })
                .collect(),
            schedules: self.shared.schedules.lock().unwrap().clone(),
            undelivered: self.undelivered(),
            trouble: self.trouble.clone(),
        })
    }
}
