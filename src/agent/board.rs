//! The attempts that an agent holds, and the threads that run them.

use super::health;
use super::job::{Attempt, Context, Disturbed, Site};
use super::keeper::Keepers;
use crate::model::{AttemptId, Finding, Outcome, Phase, pack};
use crate::protocol::{Delivery, Job, LogPiece};
use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};

/// Slurm may signal a compiler some tens of milliseconds before the agent. So in an allocation a
/// result is held this long, and dropped if the agent is signalled meanwhile.
const SETTLE_PASS: Duration = Duration::from_millis(100);
const SETTLE_FAILURE: Duration = Duration::from_secs(1);
/// A job that was sent ahead is given back after waiting this long, for another agent to take.
const STALE: Duration = Duration::from_millis(500);
/// While more jobs are waiting, results are gathered for this long, to be committed together.
const GATHER: Duration = Duration::from_millis(40);

/// How the courier reaches a running job.
#[derive(Default)]
pub struct Handle {
    stopped: AtomicBool,
    /// The offset that someone wants its output from, and then that output.
    asked: Mutex<Option<u64>>,
    shown: Mutex<Option<(u64, LogPiece)>>,
}

impl Handle {
    pub fn is_stopped(&self) -> bool {
        self.stopped.load(Ordering::Relaxed)
    }

    pub fn show(&self, since: impl FnOnce(u64) -> (Vec<u8>, u64)) {
        let mut asked = self.asked.lock().unwrap();
        if let Some(from) = asked.take() {
            let (bytes, next) = since(from);
            *self.shown.lock().unwrap() = Some((from, LogPiece { bytes: pack(&bytes), next, ..LogPiece::default() }));
        }
    }
}

#[derive(Default)]
pub struct State {
    queue: VecDeque<(Job, Arc<Context>, Instant)>,
    running: BTreeMap<AttemptId, (Arc<Handle>, Arc<Context>)>,
    /// With the time from which each may be delivered.
    done: BTreeMap<AttemptId, (Arc<Delivery>, Instant)>,
    /// Attempts that started and will give no result.
    lost: Vec<AttemptId>,
    free_cpus: u32,
    free_gpus: Vec<u32>,
    workers: usize,
    /// When the courier should next sync.
    due: Option<Instant>,
    pub unhealthy: Option<String>,
    /// Why the agent is going.
    pub leaving: Option<String>,
}

pub struct Board {
    pub site: Site,
    settles: bool,
    state: Mutex<State>,
    for_workers: Condvar,
    for_courier: Condvar,
}

/// What there is to tell the daemon.
pub struct News {
    pub results: Vec<Arc<Delivery>>,
    pub holding: Vec<(AttemptId, Phase)>,
    pub output: Vec<(AttemptId, u64, LogPiece)>,
}

impl State {
    fn sync_by(&mut self, time: Instant) -> bool {
        let is_sooner = self.due.is_none_or(|due| time < due);
        self.due = if is_sooner { Some(time) } else { self.due };
        is_sooner
    }

    pub fn is_busy(&self) -> bool {
        !self.queue.is_empty() || !self.running.is_empty()
    }

    fn stop_where(&mut self, concerned: impl Fn(AttemptId, &Context) -> bool) {
        self.queue.retain(|(job, context, _)| !concerned(job.attempt, context));
        let running = self.running.iter().filter(|(id, (_, context))| concerned(**id, context));
        running.for_each(|(_, (handle, _))| handle.stopped.store(true, Ordering::Relaxed));
    }
}

impl Board {
    pub fn new(site: Site, gpus: u32, settles: bool) -> Arc<Board> {
        let state = Mutex::new(State { free_cpus: site.cpus, free_gpus: (0..gpus).collect(), ..State::default() });
        Arc::new(Board { site, settles, state, for_workers: Condvar::new(), for_courier: Condvar::new() })
    }

    pub fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// Makes the courier sync, after a delay at most.
    pub fn call_courier(&self, within: Duration) {
        if self.lock().sync_by(Instant::now() + within) {
            self.for_courier.notify_one();
        }
    }

    /// Blocks the courier until it is time to sync, and takes the news.
    pub fn next_news(&self, most_bytes: usize) -> News {
        let mut state = self.lock();
        loop {
            match state.due.map_or(Duration::from_secs(3600), |due| due.saturating_duration_since(Instant::now())) {
                Duration::ZERO => break,
                wait => state = self.for_courier.wait_timeout(state, wait).unwrap().0,
            }
        }
        let now = Instant::now();
        state.queue.retain(|(.., since)| now - *since < STALE);
        let mut news = News { results: Vec::new(), holding: Vec::new(), output: Vec::new() };
        let (mut bytes, mut again) = (0, state.queue.front().map(|(.., since)| *since + STALE));
        for (id, (delivery, ready)) in &state.done {
            if *ready <= now && bytes < most_bytes {
                bytes += delivery.transcript.log.len()
                    + delivery.transcript.tests.len()
                    + 200 * delivery.result.verdict.tests.len();
                news.results.push(delivery.clone());
            } else {
                news.holding.push((*id, Phase::Done));
                again = again.into_iter().chain([(*ready).max(now + GATHER / 4)]).min();
            }
        }
        for (id, (handle, _)) in &state.running {
            let is_asked = handle.asked.lock().unwrap().is_some();
            again = again.into_iter().chain(is_asked.then_some(now + GATHER)).min();
            news.output.extend(handle.shown.lock().unwrap().take().map(|(from, piece)| (*id, from, piece)));
        }
        let active = state.queue.iter().map(|(job, ..)| &job.attempt).chain(state.running.keys()).chain(&state.lost);
        news.holding.extend(active.map(|id| (*id, Phase::Running)));
        state.due = again;
        news
    }

    /// The results that may be delivered now.
    pub fn settled(&self) -> Vec<Arc<Delivery>> {
        self.lock()
            .done
            .values()
            .filter(|(_, ready)| *ready <= Instant::now())
            .map(|(delivery, _)| delivery.clone())
            .collect()
    }

    pub fn has_results(&self) -> bool {
        !self.lock().done.is_empty()
    }

    pub fn acknowledge(&self, results: &[Arc<Delivery>]) {
        let mut state = self.lock();
        results.iter().for_each(|delivery| _ = state.done.remove(&delivery.attempt));
    }

    pub fn stop(&self, attempts: &[AttemptId]) {
        if attempts.is_empty() {
            return;
        }
        let mut state = self.lock();
        state.stop_where(|id, _| attempts.contains(&id));
        state.done.retain(|id, _| !attempts.contains(id));
        if attempts.iter().any(|id| !state.running.contains_key(id)) {
            state.sync_by(Instant::now());
        }
    }

    /// Stops the jobs of sweeps that are known to be over.
    pub fn stop_sweeps(&self, is_over: impl Fn(&Context) -> bool) {
        self.lock().stop_where(|_, context| is_over(context));
    }

    pub fn ask_for_output(&self, attempt: AttemptId, from: u64) {
        if let Some((handle, _)) = self.lock().running.get(&attempt) {
            *handle.asked.lock().unwrap() = Some(from);
        }
        self.call_courier(GATHER);
    }

    /// Stops everything. Results that have not settled may be the doing of whatever ends the agent.
    pub fn leave(&self, why: String) {
        let (mut state, now) = (self.lock(), Instant::now());
        if state.leaving.is_none() {
            state.leaving = Some(why);
            let unsettled: Vec<_> = state.done.extract_if(.., |_, (_, ready)| *ready > now).map(|(id, _)| id).collect();
            let running: Vec<_> = state.running.keys().copied().collect();
            state.lost.extend(unsettled.into_iter().chain(running));
            state.stop_where(|_, _| true);
        }
        state.sync_by(now);
        self.for_courier.notify_one();
    }

    pub fn accept(self: &Arc<Board>, jobs: Vec<(Job, Arc<Context>)>) {
        let (mut state, now) = (self.lock(), Instant::now());
        if jobs.is_empty() || state.leaving.is_some() {
            return;
        }
        state.queue.extend(jobs.into_iter().map(|(job, context)| (job, context, now)));
        state.sync_by(now + STALE);
        while state.workers < (state.running.len() + state.queue.len()).min(self.site.cpus as usize) {
            state.workers += 1;
            let board = self.clone();
            std::thread::spawn(move || board.work().map_err(|Disturbed(what)| board.leave(what)));
        }
        self.for_workers.notify_all();
    }

    fn work(&self) -> Result<(), Disturbed> {
        let keepers = Keepers::start()?;
        loop {
            let fits =
                |state: &State, job: &Job| job.cpus <= state.free_cpus && job.gpus as usize <= state.free_gpus.len();
            let is_blocked = |state: &mut State| state.queue.front().is_none_or(|(job, ..)| !fits(state, job));
            let mut state = self.for_workers.wait_while(self.lock(), is_blocked).unwrap();
            let Some((job, context, _)) = state.queue.pop_front() else { continue };
            state.free_cpus -= job.cpus;
            let (gpus, handle): (Vec<u32>, Arc<Handle>) =
                (state.free_gpus.drain(..job.gpus as usize).collect(), Arc::default());
            state.running.insert(job.attempt, (handle.clone(), context.clone()));
            drop(state);

            let attempt = Attempt {
                job: &job,
                context: &context,
                site: &self.site,
                gpus: &gpus,
                keepers: &keepers,
                handle: &handle,
            };
            let delivery = attempt.run().map(|delivery| self.doubt_the_node(delivery, &handle));
            if let Err(Disturbed(what)) = &delivery {
                self.leave(what.clone());
            }
            self.put_away(&job, gpus, delivery.ok().filter(|_| !handle.is_stopped()));
        }
    }

    /// A failure on a node that then fails its health check says nothing of the toolchain.
    fn doubt_the_node(&self, mut delivery: Delivery, handle: &Handle) -> Delivery {
        if delivery.result.outcome() != Outcome::Pass
            && !handle.is_stopped()
            && let Some(complaint) = health::complaint(self.site.health.as_deref(), &self.site.env)
        {
            delivery.result.fault =
                Some(Finding::plain(Outcome::Infra, format!("on {}, {complaint}", self.site.node), &["health"]));
            let mut state = self.lock();
            state.queue.clear();
            state.unhealthy = Some(complaint);
        }
        delivery
    }

    fn put_away(&self, job: &Job, gpus: Vec<u32>, delivery: Option<Delivery>) {
        let (mut state, now) = (self.lock(), Instant::now());
        state.running.remove(&job.attempt);
        state.free_cpus += job.cpus;
        state.free_gpus.extend(gpus);
        state.free_gpus.sort_unstable();
        if let Some(delivery) = delivery.filter(|_| state.leaving.is_none()) {
            let settle = if delivery.result.outcome() == Outcome::Pass { SETTLE_PASS } else { SETTLE_FAILURE };
            state.done.insert(job.attempt, (Arc::new(delivery), if self.settles { now + settle } else { now }));
        }
        let is_well_stocked = state.queue.len() > 4 * self.site.cpus as usize;
        if state.sync_by(if is_well_stocked { now + GATHER } else { now }) {
            self.for_courier.notify_one();
        }
        // This thread takes the next job itself; only a wide job makes room for more.
        if job.cpus > 1 || job.gpus > 0 {
            self.for_workers.notify_all();
        }
    }
}
