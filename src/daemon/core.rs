//! The daemon's state, and what it does for each of the scheduler's effects.

use super::agents::Peek;
use super::janitor::Janitor;
use super::launcher::Launcher;
use super::progress::Feed;
use crate::host::{self, StateDir};
use crate::model::*;
use crate::protocol::Tenure;
use crate::scheduler::{Effect, Scheduler};
use crate::store::Store;
use anyhow::{Result, ensure};
use jiff::Timestamp;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use tokio::sync::{Notify, watch};

/// How long a daemon that started on demand stays after its last request.
const LINGER: Duration = Duration::from_secs(3);

/// What the API's tasks share with the engine, so that they need not wait for it.
pub struct Shared {
    pub hello: Hello,
    /// When a command last called.
    pub called: Mutex<Instant>,
    /// Rung when an agent should sync.
    pub bells: Mutex<HashMap<AgentId, Arc<Notify>>>,
    /// The agents that have renewed their leases since the engine last looked.
    pub heard: Mutex<Vec<AgentId>>,
    pub schedules: Mutex<Vec<ScheduleStatus>>,
    pub post: super::post::Post,
    /// Touched when a sweep may have come to rest.
    pub stirred: watch::Sender<()>,
}

impl Shared {
    pub fn ring(&self, agent: AgentId) {
        self.bells.lock().unwrap().get(&agent).into_iter().for_each(|bell| bell.notify_one());
    }
}

/// A sweep that has not ended.
pub struct Live {
    pub inputs: Arc<Inputs>,
    pub matrix: String,
    pub trial: bool,
    pub demands: Vec<Demand>,
    /// When its own command was last heard from.
    pub held: Instant,
}

pub struct Core {
    pub state: StateDir,
    pub shared: Arc<Shared>,
    pub tenure: Tenure,
    pub store: Store,
    pub scheduler: Scheduler,
    pub launcher: Launcher,
    pub janitor: Janitor,
    /// Every work directory that this state has had.
    pub workdirs: Vec<PathBuf>,
    pub live: BTreeMap<SweepId, Live>,
    /// The sweeps that may start jobs under this daemon.
    pub resumed: Vec<SweepId>,
    pub feeds: HashMap<SweepId, Feed>,
    /// The number of each agent's last request.
    pub numbers: HashMap<AgentId, u64>,
    pub peeks: Vec<Peek>,
    /// Why the last commit failed, and whether the scheduler has been read back from the store since.
    pub trouble: Option<String>,
    pub is_loaded: bool,
    /// It exits as soon as its agents have.
    pub is_yielding: bool,
    pub started: Instant,
    pub patrolled: Instant,
    pub next_prune: Timestamp,
    /// What to do outside once the transaction is durable.
    after_commit: Vec<Effect>,
}

impl Core {
    pub fn new(
        state: StateDir,
        shared: Arc<Shared>,
        tenure: Tenure,
        store: Store,
        launcher: Launcher,
        workdirs: Vec<PathBuf>,
    ) -> Core {
        Core {
            scheduler: Scheduler::new(shared.hello.pools.clone(), 0, 0.0),
            janitor: Janitor::start(shared.clone(), [&workdirs[..], &[state.sources()]].concat()),
            state,
            shared,
            tenure,
            store,
            launcher,
            workdirs,
            live: BTreeMap::new(),
            resumed: Vec::new(),
            feeds: HashMap::new(),
            numbers: HashMap::new(),
            peeks: Vec::new(),
            trouble: None,
            is_loaded: false,
            is_yielding: false,
            started: Instant::now(),
            patrolled: Instant::now(),
            next_prune: Timestamp::MIN,
            after_commit: Vec::new(),
        }
    }

    pub fn pools(&self) -> &Pools {
        &self.shared.hello.pools
    }

    pub fn begin(&mut self) -> Result<()> {
        self.store.begin()?;
        let now = self.started.elapsed().as_secs_f64();
        if !std::mem::replace(&mut self.is_loaded, true) {
            self.load(now)?;
        }
        self.scheduler.advance(now);
        self.shared.heard.lock().unwrap().drain(..).for_each(|agent| self.scheduler.heard(agent));
        self.scheduler.set_draining(self.is_yielding || self.is_unwanted());
        self.patrol()?;
        self.settle()
    }

    pub fn commit(&mut self) -> Result<()> {
        if self.scheduler.next_id() > self.store.meta("next_id")?.unwrap_or(1) {
            self.store.set_meta("next_id", &self.scheduler.next_id())?;
        }
        ensure!(self.tenure.holds(), "another daemon has taken the state directory over");
        let wrote = self.store.has_changes();
        self.store.commit()?;
        self.trouble.take_if(|_| wrote);
        for effect in std::mem::take(&mut self.after_commit) {
            self.act(effect);
        }
        Ok(())
    }

    /// The scheduler is ahead of the store, so it is read back as after a restart. Agents still
    /// hold whatever was not acknowledged.
    pub fn recover(&mut self, error: &anyhow::Error) {
        self.store.roll_back();
        let trouble = format!("cannot store results in {}: {error:#}", self.state.root().display());
        if self.trouble.replace(trouble.clone()).is_none() {
            tracing::error!("{trouble}");
        }
        self.after_commit.clear();
        self.is_loaded = false;
    }

    fn is_unwanted(&self) -> bool {
        !self.shared.hello.standing
            && !self.scheduler.has_active_sweeps()
            && self.shared.called.lock().unwrap().elapsed() > LINGER
    }

    /// Makes way for a daemon with other pools, if nothing runs.
    pub fn yield_if_idle(&mut self) -> bool {
        self.is_yielding |= !self.scheduler.has_active_sweeps() && !self.scheduler.has_attempts();
        self.is_yielding
    }

    pub fn is_done(&self) -> bool {
        let is_tidy = !self.scheduler.has_allocations() && self.janitor.is_idle();
        // Slurm may be down, or a sweep waiting for `serve`: neither needs a daemon that nobody asked for.
        let has_waited = self.shared.called.lock().unwrap().elapsed() > 20 * LINGER;
        let post = &self.shared.post;
        let has_post = !self.is_yielding && (post.is_busy() || post.retries_soon());
        (self.is_yielding || self.is_unwanted()) && !has_post && (is_tidy || has_waited || !self.live.is_empty())
    }

    /// How long the engine may sleep.
    pub fn tick(&self) -> Duration {
        Duration::from_millis(match () {
            () if self.trouble.is_some() => 1000,
            () if self.is_yielding => 10,
            () if !self.live.is_empty() || !self.shared.hello.standing => 200,
            () if self.scheduler.needs_ticks() => 1000,
            () => 30_000,
        })
    }

    /// Stores what the scheduler has decided.
    pub fn settle(&mut self) -> Result<()> {
        // What comes of a resting cell must be known before allocations are planned.
        self.record_effects()?;
        self.scheduler.settle().into_iter().try_for_each(|effect| self.record(effect))?;
        self.record_effects()
    }

    pub fn record_effects(&mut self) -> Result<()> {
        while self.scheduler.has_effects() {
            self.scheduler.take_effects().into_iter().try_for_each(|effect| self.record(effect))?;
        }
        Ok(())
    }

    fn record(&mut self, effect: Effect) -> Result<()> {
        match &effect {
            Effect::Joined(agent) => return self.store.add_agent(agent),
            Effect::Assigned { attempt, job, agent } => return self.store.add_attempt(*attempt, *agent, *job),
            Effect::Closed(attempt) => return self.store.remove_attempt(*attempt),
            Effect::Charged { sweep, seconds } => return self.store.charge(*sweep, *seconds),
            Effect::Restarted { sweep, cell, restart, avoid, reason } => {
                tracing::info!("sweep {sweep}: cell {} starts again: {reason}", self.store.axes(*sweep, *cell)?);
                return self.store.restart_cell(*sweep, *cell, *restart, avoid);
            }
            Effect::Resting { sweep, cell } => {
                let again = self.next_rerun(*sweep, *cell)?;
                self.scheduler.go_on(*sweep, *cell, again);
                return Ok(());
            }
            Effect::CellEnded { sweep, cell, fault, .. } => {
                let Some(live) = self.live.get(sweep) else { return Ok(()) };
                let fault = fault.clone().map(|reason| Finding::plain(Outcome::Infra, reason, &["no result"]));
                let outcome = self.conclude(live, (*sweep, *cell), fault)?;
                self.feeds
                    .entry(*sweep)
                    .or_insert_with(|| Feed::new(live.inputs.clone()))
                    .uncommitted
                    .push_back(outcome);
            }
            Effect::SweepEnded { sweep, state } => {
                self.store.end_sweep(*sweep, *state, Timestamp::now())?;
                if self.live.remove(sweep).is_some_and(|live| !live.inputs.is_probe) {
                    self.store.add_event(*sweep)?;
                }
            }
            Effect::Left { agent, .. } => self.store.remove_agent(agent.id)?,
            Effect::Abandoned(_)
            | Effect::Wake(_)
            | Effect::Allocate { .. }
            | Effect::Release { .. }
            | Effect::Survey => {}
        }
        self.after_commit.push(effect);
        Ok(())
    }

    fn act(&mut self, effect: Effect) {
        match effect {
            Effect::Wake(agent) => self.shared.ring(agent),
            Effect::CellEnded { sweep, cell, restart, .. } => {
                let Some(feed) = self.feeds.get_mut(&sweep) else { return };
                if feed.publish(cell) == Some(Outcome::Pass) {
                    self.janitor.remove(feed.inputs.cell_dir(cell, restart));
                }
            }
            Effect::Abandoned(job) => {
                self.store
                    .inputs(job.sweep)
                    .into_iter()
                    .for_each(|inputs| self.janitor.remove(inputs.cell_dir(job.cell, job.restart)));
                self.shared.stirred.send_replace(());
            }
            Effect::SweepEnded { sweep, state } => {
                tracing::info!("sweep {sweep} is {state}");
                let _ = std::fs::remove_file(self.state.environment(sweep));
                if self.state.outbox().join(sweep.to_string()).exists() {
                    self.shared.post.call();
                }
                self.tidy_after(sweep)
                    .unwrap_or_else(|error| tracing::warn!("cannot tidy up after sweep {sweep}: {error:#}"));
                self.shared.stirred.send_replace(());
            }
            Effect::Left { agent, lost } => {
                self.numbers.remove(&agent.id);
                self.shared.bells.lock().unwrap().remove(&agent.id).into_iter().for_each(|bell| bell.notify_one());
                let is_local = self.pools().get(&agent.pool).is_some_and(|pool| pool.launch == Launch::Local)
                    && agent.allocation.is_some();
                if lost && is_local && host::is_alive(&agent.process) == Some(true) {
                    host::signal(agent.process.pid, rustix::process::Signal::KILL);
                }
                if lost {
                    self.workdirs.iter().for_each(|workdir| {
                        self.janitor.remove(crate::agent::Spool::of(agent.id, workdir).path().to_owned())
                    });
                }
            }
            Effect::Allocate { id, pool, exclude } => self.launcher.allocate(id, pool, exclude),
            Effect::Release { id, pool } => self.launcher.release(id, pool),
            Effect::Survey => self.launcher.survey(),
            Effect::Joined(_)
            | Effect::Assigned { .. }
            | Effect::Closed(_)
            | Effect::Charged { .. }
            | Effect::Resting { .. }
            | Effect::Restarted { .. } => {}
        }
    }

    /// Removes every directory but those of cells that ended and did not pass: also the ones that
    /// an earlier daemon did not live to remove, and the sweep's own if that leaves it empty.
    fn tidy_after(&mut self, sweep: SweepId) -> Result<()> {
        let inputs = self.store.inputs(sweep)?;
        if inputs.holder.is_none() {
            // No command will ask for its report, which is what makes its digest.
            self.event(sweep)?;
        }
        self.feeds.entry(sweep).and_modify(|feed| feed.ended = Some(Instant::now()));
        let dirs = |(cell, restart, is_flaky): (_, _, bool)| {
            [inputs.cell_dir(cell, restart)].into_iter().chain(is_flaky.then(|| inputs.aside_dir(cell, restart)))
        };
        let kept: HashSet<_> = self.store.unpassed(sweep)?.into_iter().flat_map(dirs).collect();
        host::entries(&inputs.workdir)
            .into_iter()
            .filter(|dir| !kept.contains(dir))
            .for_each(|dir| self.janitor.remove(dir));
        self.janitor.remove_if_empty(inputs.workdir);
        self.remove_orphaned_spools();
        Ok(())
    }

    /// An agent may spool after it was given up, and a daemon may die before its janitor is done.
    fn remove_orphaned_spools(&self) {
        let known: HashSet<_> = self.scheduler.agents().map(|(agent, _)| agent.id.to_string()).collect();
        let spools = self.workdirs.iter().flat_map(|workdir| host::entries(&host::spool_dir(workdir)));
        spools.filter(|spool| !known.iter().any(|id| spool.ends_with(id))).for_each(|spool| self.janitor.remove(spool));
    }
}
