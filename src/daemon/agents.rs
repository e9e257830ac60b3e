//! The daemon's side of an agent's sync.

use super::core::Core;
use crate::model::{AgentId, AttemptId, JobId, Outcome, SweepId, refuse};
use crate::protocol::{Brief, Delivery, Job, LogPiece, Orders, Sync};
use crate::scheduler::{Fate, Standing};
use anyhow::{Context, Result};
use std::sync::Arc;
use tokio::sync::oneshot;

/// Someone waits for a running job's output from an offset on.
pub struct Peek {
    pub attempt: AttemptId,
    pub from: u64,
    pub is_asked: bool,
    pub answer: oneshot::Sender<LogPiece>,
}

pub fn fate(result: &crate::model::JobResult) -> Fate {
    match result.findings().next() {
        None => Fate::Succeeded,
        Some(first) if first.outcome == Outcome::Infra => Fate::Spurious(first.summary.clone()),
        Some(first) if matches!(first.outcome, Outcome::ModuleError | Outcome::ToolchainDrift) => Fate::Fatal,
        Some(_) => Fate::Failed,
    }
}

impl Core {
    /// Stores a result, unless it is late or repeated.
    pub fn take_result(
        &mut self,
        agent: AgentId,
        Delivery { attempt, mut result, transcript }: Delivery,
    ) -> Result<()> {
        let Some(job) = self.scheduler.job_of(attempt, agent) else { return Ok(()) };
        (result.run, result.stage, result.shard) = (job.run, job.stage, job.shard);
        let (fate, seconds) = (fate(&result), result.usage.wall_seconds);
        self.store.add_job(job, result, &transcript)?;
        self.scheduler.finished(attempt, fate, seconds);
        Ok(())
    }

    pub fn sync(&mut self, sync: Sync) -> Result<Orders> {
        let Sync { agent, number, results, holding, output, seconds_left, unhealthy, leaving } = sync;
        // It gave up on this request long ago, and what the request says is out of date.
        if self.numbers.get(&agent.id).is_some_and(|last| *last >= number) {
            refuse!("a later request of this agent has been answered");
        }
        self.numbers.insert(agent.id, number);
        self.shared.bells.lock().unwrap().entry(agent.id).or_default();
        for delivery in results.into_iter().filter_map(Arc::into_inner) {
            self.take_result(agent.id, delivery)?;
        }
        if leaving.is_some() {
            self.read_spool(agent.id)?;
        }
        for (attempt, from, piece) in output {
            self.peeks
                .extract_if(.., |peek| (peek.attempt, peek.from) == (attempt, from))
                .for_each(|peek| _ = peek.answer.send(piece.clone()));
        }
        let standing = Standing {
            info: &agent,
            holding: &holding,
            seconds_left,
            unhealthy: unhealthy.as_deref(),
            leaving: leaving.as_deref(),
        };
        let orders = self.scheduler.sync(standing);
        if orders.exit {
            self.numbers.remove(&agent.id);
            self.shared.bells.lock().unwrap().remove(&agent.id);
        }
        self.peeks.retain(|peek| !peek.answer.is_closed());
        let own = self.peeks.iter_mut().filter(|peek| self.scheduler.job_of(peek.attempt, agent.id).is_some());
        let show = own
            .filter_map(|peek| (!std::mem::replace(&mut peek.is_asked, true)).then_some((peek.attempt, peek.from)))
            .collect();
        let start = orders.start.into_iter().map(|(attempt, id)| self.job(attempt, id)).collect::<Result<_>>()?;
        Ok(Orders { start, stop: orders.stop, show, exit: orders.exit })
    }

    fn job(&self, attempt: AttemptId, id: JobId) -> Result<Job> {
        let live = self.live.get(&id.sweep).context("a job of a sweep that is not running")?;
        let demand = &live.demands[id.stage as usize];
        Ok(Job {
            attempt,
            id,
            workdir: live.inputs.workdir.clone(),
            axes: self.store.axes(id.sweep, id.cell)?,
            cpus: demand.cpus,
            gpus: demand.gpus,
            timeout: demand.timeout,
        })
    }

    pub fn brief(&self, sweep: SweepId) -> Result<Brief> {
        let Some(live) = self.live.get(&sweep) else { refuse!("sweep {sweep} is not running") };
        let block = std::fs::read(self.state.environment(sweep)).context("cannot read the sweep's environment")?;
        Ok(Brief { inputs: (*live.inputs).clone(), env: crate::model::Env::from_block(&block) })
    }
}
