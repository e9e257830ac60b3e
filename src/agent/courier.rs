//! The agent's main loop: results and news to the daemon, orders back.

use super::board::{Board, News};
use super::health;
use super::job::{Context, Site};
use super::link::Link;
use super::spool::Spool;
use crate::host::{self, StateDir};
use crate::model::{AgentId, AgentInfo, AllocationId, Hello, Pool, SweepId, refuse, suggestion};
use crate::protocol::{CallError, Job, Orders, Sync};
use crate::slurm;
use anyhow::Result;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// About the most transcript bytes in one request.
const BATCH_BYTES: usize = 8 << 20;
/// How many sweeps' module environments an agent remembers.
const CONTEXTS: usize = 16;
const RETRY: Duration = Duration::from_millis(250);

pub struct Options {
    pub state: StateDir,
    /// The first pool, when left out.
    pub pool: Option<String>,
    pub cpus: Option<u32>,
    pub gpus: Option<u32>,
    pub node: Option<String>,
    /// Given by the daemon that asked for this agent.
    pub allocation: Option<AllocationId>,
}

struct Courier {
    info: AgentInfo,
    link: Arc<Link>,
    board: Arc<Board>,
    spool: Spool,
    has_spooled: bool,
    contexts: BTreeMap<SweepId, Arc<Context>>,
    deadline: Option<Instant>,
    lease: Duration,
    /// How long it stays with no daemon and no job; `None` for an agent that was started by hand.
    patience: Option<Duration>,
}

/// Runs until the daemon sends the agent away, or a signal does.
pub fn run(options: Options) -> Result<()> {
    let (env, started, link) = (host::own_env(), Instant::now(), Arc::new(Link::new(options.state.clone())));
    let hello = greet(&link, options.allocation.is_some())?;
    let pools = &hello.pools;
    let Some(pool) = options.pool.as_ref().map_or(pools.pools.first(), |name| pools.get(name)) else {
        let name = options.pool.unwrap_or_default();
        refuse!("the daemon has no pool `{name}`; {}", suggestion(&name, pools.pools.iter().map(|pool| &*pool.name)));
    };
    let info = AgentInfo {
        // Within the 53 bits that every reader of JSON keeps.
        id: AgentId(i64::from_str_radix(&host::random_hex(6), 16)?),
        pool: pool.name.clone(),
        node: options.node.unwrap_or_else(|| slurm::node_name(&env).to_owned()),
        cpus: options.cpus.unwrap_or(pool.cpus),
        gpus: options.gpus.unwrap_or(pool.gpus),
        allocation: options.allocation,
        process: host::own_id(),
    };
    let deadline = deadline(pool, &info, &env, started);
    let settles = slurm::within_allocation(&env);
    let has_own_gpus = hello.standing || info.allocation.is_none() || pool.slurm().is_some();
    let site = Site {
        state: options.state,
        env,
        node: info.node.clone(),
        cpus: info.cpus,
        health: pool.health.clone(),
        has_own_gpus,
    };
    let board = Board::new(site, info.gpus, settles);
    // If a keeper is killed, its job falls to the agent.
    rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
    let mut signals = signal_hook::iterator::Signals::new([SIGTERM, SIGINT, SIGHUP])?;
    let signalled = board.clone();
    std::thread::spawn(move || {
        signals.forever().for_each(|_| signalled.leave("was signalled, as when its allocation ends".to_owned()))
    });

    let unhealthy = health::complaint(pool.health.as_deref(), &board.site.env);
    board.lock().unhealthy = unhealthy;
    tracing::info!("agent {} on {} serves the pool `{}` of {}", info.id, info.node, info.pool, hello.url);
    let patience = info.allocation.map(|_| Duration::from_secs(if pool.slurm().is_some() { 30 } else { 3 }));
    let (spool, lease) = (Spool::of(info.id, &hello.workdir), Duration::from_secs_f64(pools.lease));
    let mut courier =
        Courier { info, link, board, spool, has_spooled: false, contexts: BTreeMap::new(), deadline, lease, patience };
    courier.listen();
    courier.serve();
    courier.clean_up();
    courier.board.lock().unhealthy.take().map_or(Ok(()), |complaint| Err(anyhow::anyhow!(complaint)))
}

/// An agent that the daemon asked for gives up after a minute; one started by hand waits for a daemon.
fn greet(link: &Link, gives_up: bool) -> Result<Hello> {
    let since = Instant::now();
    for round in 0.. {
        match link.call(|client| client.hello()) {
            Ok(hello) => return Ok(hello),
            Err(error) if gives_up && since.elapsed() > Duration::from_secs(60) => return Err(error.into()),
            Err(error) if round == 0 => tracing::warn!("{error}; waiting"),
            Err(_) => std::thread::sleep(RETRY),
        }
    }
    unreachable!("the rounds never end")
}

fn deadline(pool: &Pool, info: &AgentInfo, env: &crate::model::Env, started: Instant) -> Option<Instant> {
    let asked_for =
        pool.slurm().filter(|_| info.allocation.is_some()).map(|slurm| slurm.time - started.elapsed().as_secs_f64());
    // A local pool's jobs may take hours, wherever the daemon itself happens to run.
    let is_local = info.allocation.is_some() && pool.slurm().is_none();
    let left = (!is_local).then(|| slurm::seconds_left(env)).flatten().or(asked_for)?;
    Some(Instant::now() + Duration::from_secs_f64(left.max(0.0)))
}

impl Courier {
    /// Keeps a call open, which renews the lease and lets the daemon ring.
    fn listen(&self) {
        let (link, board, id, limit) =
            (self.link.clone(), self.board.clone(), self.info.id, self.lease / 2 + Duration::from_secs(2));
        std::thread::spawn(move || {
            loop {
                let rang = link.call(|client| client.wait(id, limit));
                if !matches!(rang, Ok(false)) {
                    board.call_courier(Duration::ZERO);
                }
                std::thread::sleep(if rang.is_ok() { Duration::from_millis(2) } else { RETRY });
            }
        });
    }

    fn serve(&mut self) {
        let mut cut_off_since = None;
        self.board.call_courier(Duration::ZERO);
        for number in 1.. {
            let News { results, holding, output } = self.board.next_news(BATCH_BYTES);
            let (unhealthy, leaving) = {
                let state = self.board.lock();
                (
                    state.unhealthy.clone(),
                    state.leaving.as_ref().map(|why| format!("the agent on {} {why}", self.info.node)),
                )
            };
            // What it has at this moment is its last word, and it may be killed once it has said it.
            let is_last = leaving.is_some();
            if is_last {
                self.spool_results();
                self.clean_up();
            }
            let seconds_left =
                self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()).as_secs_f64());
            let sync =
                Sync { agent: self.info.clone(), number, results, holding, output, seconds_left, unhealthy, leaving };
            let limit = if is_last { Duration::from_secs(3) } else { self.lease.max(Duration::from_secs(10)) };
            match self.link.call(|client| client.sync(&sync, limit)) {
                // The daemon has read the spool, or had given this agent up and never will.
                Ok(_) if is_last => return host::remove_tree(self.spool.path()),
                Err(_) if is_last => return,
                Ok(orders) => {
                    cut_off_since = None;
                    self.board.acknowledge(&sync.results);
                    if self.has_spooled && !self.board.has_results() {
                        host::remove_tree(self.spool.path());
                        self.has_spooled = false;
                    }
                    if orders.exit {
                        return;
                    }
                    self.obey(orders);
                }
                Err(error) => {
                    if cut_off_since.is_none() {
                        tracing::warn!("{error}; results are spooled until it is back");
                    }
                    if !self.carry_on_alone(cut_off_since.get_or_insert_with(Instant::now), &error) {
                        return tracing::warn!("{error}; giving up");
                    }
                }
            }
        }
    }

    fn obey(&mut self, Orders { start, stop, show, .. }: Orders) {
        self.board.stop(&stop);
        show.into_iter().for_each(|(attempt, from)| self.board.ask_for_output(attempt, from));
        let wanted = start.len();
        let jobs: Vec<_> = start
            .into_iter()
            .map_while(|job| Some((self.context(&job)?, job)))
            .map(|(context, job)| (job, context))
            .collect();
        if jobs.len() < wanted {
            // The others go back, by not being held.
            self.board.call_courier(RETRY);
        }
        self.board.accept(jobs);
    }

    fn context(&mut self, job: &Job) -> Option<Arc<Context>> {
        let sweep = job.id.sweep;
        // After a restore from a backup, a number may stand for another sweep.
        if self.contexts.get(&sweep).is_none_or(|context| context.inputs.workdir != job.workdir) {
            let brief =
                self.link.call(|client| client.brief(sweep)).inspect_err(|error| tracing::warn!("{error}")).ok()?;
            if self.contexts.len() >= CONTEXTS {
                self.contexts.pop_first();
            }
            self.contexts.insert(sweep, Arc::new(Context::new(brief, &self.board.site)));
        }
        self.contexts.get(&sweep).cloned()
    }

    fn spool_results(&mut self) -> bool {
        let results = self.board.settled();
        self.has_spooled |= !results.is_empty();
        results.iter().all(|delivery| self.spool.keep(delivery).is_ok())
    }

    /// With no daemon, jobs go on and results are spooled. Says whether the agent should stay.
    fn carry_on_alone(&mut self, idle_since: &mut Instant, error: &CallError) -> bool {
        let is_safe = self.spool_results();
        let is_deleted = self.board.site.state.root().try_exists().is_ok_and(|exists| !exists);
        self.board.stop_sweeps(|context| {
            is_deleted || context.inputs.holder.as_ref().and_then(host::is_alive) == Some(false)
        });
        if self.board.lock().is_busy() || !is_safe || matches!(error, CallError::Failed(_)) {
            *idle_since = Instant::now();
        }
        std::thread::sleep(RETRY);
        self.board.call_courier(Duration::ZERO);
        !is_deleted && self.patience.is_none_or(|patience| idle_since.elapsed() < patience)
    }

    /// Gives the keepers a moment to end their jobs gently, and then ends whatever is left.
    fn clean_up(&self) {
        self.board.leave("exited".to_owned());
        let since = Instant::now();
        while self.board.lock().is_busy() && since.elapsed() < Duration::from_secs(3) {
            std::thread::sleep(Duration::from_millis(10));
        }
        while let left @ [_, ..] = &host::descendants(std::process::id())[..]
            && since.elapsed() < Duration::from_secs(10)
        {
            left.iter().for_each(|process| host::signal(process.pid, rustix::process::Signal::KILL));
            std::thread::sleep(Duration::from_millis(2));
        }
    }
}
