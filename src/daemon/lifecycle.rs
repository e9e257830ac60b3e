//! A daemon's life: it claims the state directory, serves, and lets go.

use super::api::{self, Api};
use super::core::{Core, Shared};
use super::launcher::Launcher;
use super::nightly::Nightly;
use super::{engine, server};
use crate::host::{self, StateDir};
use crate::model::{Hello, Launch, Pool, Pools, refuse};
use crate::protocol::{Client, Liveness, Owner, Secrets, Tenure};
use crate::store::Store;
use anyhow::{Context, Result};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

pub struct Options {
    pub state: StateDir,
    /// `None` keeps the pools of the last daemon, for a command that only reads.
    pub pools: Option<Pools>,
    /// Whether it is `floe serve`, or else starts on demand and exits when idle.
    pub standing: bool,
    pub listen: Option<String>,
    pub matrices: Option<PathBuf>,
    pub take_over: bool,
}

fn describe(owner: &Owner) -> String {
    format!("the daemon on {} (pid {})", owner.process.host, owner.process.pid)
}

/// Waits until an owner that does not answer is provably gone. A timeout proves nothing.
pub fn await_succession(state: &StateDir, owner: &Owner, problem: &str) -> Result<()> {
    let since = Instant::now();
    // One that is starting or exiting is silent for a moment.
    while owner.liveness() != Liveness::Gone
        && Owner::current(state)?.1.is_some_and(|still| still.process == owner.process)
    {
        if since.elapsed() > Duration::from_secs(2) {
            let advice = match host::is_alive(&owner.process) {
                Some(_) => "If it is stopped, continue it or kill it",
                None => "If you are sure that it is gone for good, run `floe serve --take-over`",
            };
            anyhow::bail!(
                "{} owns {} and may still be alive ({problem}). {advice}",
                describe(owner),
                state.root().display()
            );
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    Ok(())
}

/// Waits until the state has no owner, and gives its last generation; `None` if it keeps one.
fn vacancy(options: &Options) -> Result<Option<u64>> {
    let state = &options.state;
    loop {
        let (generation, owner) = Owner::current(state)?;
        let Some(owner) = owner else { return Ok(Some(generation)) };
        let is_here = host::is_alive(&owner.process);
        if is_here == Some(false) {
            return Ok(Some(generation));
        }
        let client = Client::new(state, &owner)?;
        match client.hello() {
            Ok(_) if !options.standing => return Ok(None),
            Ok(hello) if hello.standing => refuse!("{} already serves {}", describe(&owner), state.root().display()),
            Ok(hello) => {
                let is_lacking =
                    |pool: &&Pool| options.pools.as_ref().is_some_and(|own| own.successor(&pool.placement()).is_none());
                let lacking = hello.pools.pools.iter().find(is_lacking);
                if let (Ok(false), Some(pool)) = (client.step_down(lacking.is_some()), lacking) {
                    refuse!(
                        "{} is running sweeps with the pool `{}`; give --agents a file that has it",
                        describe(&owner),
                        pool.name
                    );
                }
                std::thread::sleep(Duration::from_millis(5));
            }
            Err(_) if options.take_over && is_here.is_none() => return Ok(Some(generation)),
            Err(error) => {
                await_succession(state, &owner, &error.to_string())
                    .map_err(|error| crate::model::BadInput(error.to_string()))?;
                if Owner::current(state)?.0 == generation {
                    return Ok(Some(generation));
                }
            }
        }
    }
}

/// Binds the port, and gives its addresses for other hosts and for this one.
fn bind(options: &Options, pools: &Pools) -> Result<(TcpListener, String, String)> {
    let is_needed_elsewhere =
        pools.pools.iter().any(|pool| pool.launch != Launch::Local) || host::is_on_network(options.state.root());
    let asked = options.listen.as_ref().or(pools.listen.as_ref());
    let wanted = match asked {
        Some(port) if port.trim_start_matches(':').parse::<u16>().is_ok() => {
            format!("0.0.0.0:{}", port.trim_start_matches(':'))
        }
        Some(address) if address.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok()) => {
            address.clone()
        }
        Some(host) => format!("{host}:0"),
        None => format!("{}:0", if is_needed_elsewhere { Ipv4Addr::UNSPECIFIED } else { Ipv4Addr::LOCALHOST }),
    };
    let listener = match TcpListener::bind(&wanted) {
        Ok(listener) => listener,
        Err(error) => refuse!("cannot listen on {wanted}: {error}"),
    };
    let bound = listener.local_addr()?;
    Ok(match bound.ip().is_unspecified() {
        true => (listener, format!("{}:{}", host::hostname(), bound.port()), format!("127.0.0.1:{}", bound.port())),
        false => (listener, bound.to_string(), bound.to_string()),
    })
}

/// Runs a daemon to its end. `ready` is called once it answers. One that starts on demand returns
/// at once if another was quicker.
pub fn serve(options: Options, ready: impl FnOnce(&Hello)) -> Result<()> {
    let state = &options.state;
    state.create()?;
    let secrets = Secrets::ensure(state)?;
    let last_pools = || std::fs::read(state.pools()).ok().and_then(|text| serde_json::from_slice::<Pools>(&text).ok());
    loop {
        let Some(generation) = vacancy(&options)? else { return Ok(()) };
        let pools = options.pools.clone().or_else(last_pools).unwrap_or_else(|| Pools::local(host::cpu_count()));
        let (listener, address, local_address) = bind(&options, &pools)?;
        let owner = Owner::new(address, local_address, options.standing);
        let Some(tenure) = owner.claim(state, generation)? else { continue };
        let hello = Hello {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            url: format!("https://{}", owner.address),
            host: owner.process.host,
            pid: owner.process.pid,
            standing: options.standing,
            workdir: state.workdir(&pools, &secrets.state_id()),
            pools,
        };
        let remember = || match options.pools.is_some() && last_pools().as_ref() != Some(&hello.pools) {
            true => host::write_private(&state.pools(), &serde_json::to_vec(&hello.pools)?),
            false => Ok(()),
        };
        let served = remember().and_then(|()| own(&options, hello, secrets, listener, &tenure, ready));
        tenure.release();
        return served;
    }
}

/// The work directories that are this state's to clean. A copy of a state has none of the
/// original's directories, agents or attempts.
fn workdirs(store: &Store, state_id: &str, current: &PathBuf) -> Result<Vec<PathBuf>> {
    let (known_id, mut dirs): (String, Vec<PathBuf>) = store.meta("workdirs")?.unwrap_or_default();
    if known_id != state_id {
        dirs.clear();
        store.forget_agents()?;
    }
    if !dirs.contains(current) {
        dirs.push(current.clone());
        store.set_meta("workdirs", &(state_id, &dirs))?;
    }
    Ok(dirs)
}

fn own(
    options: &Options,
    hello: Hello,
    secrets: Secrets,
    listener: TcpListener,
    tenure: &Tenure,
    ready: impl FnOnce(&Hello),
) -> Result<()> {
    let (state, state_id) = (options.state.clone(), secrets.state_id());
    let store = Store::open(&state.database())?;
    let workdirs = workdirs(&store, &state_id, &hello.workdir)?;
    let (handle, tasks) = engine::channel();
    let launcher = Launcher::start(handle.clone(), hello.pools.clone(), state.clone(), &state_id, &hello.workdir);
    let shared = Arc::new(Shared {
        hello,
        called: Mutex::new(Instant::now()),
        bells: Mutex::default(),
        heard: Mutex::default(),
        schedules: Mutex::default(),
        post: Default::default(),
        stirred: Default::default(),
    });
    let mut core = Core::new(state.clone(), shared.clone(), tenure.clone(), store, launcher, workdirs);

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    listener.set_nonblocking(true)?;
    let listener = runtime.block_on(async { tokio::net::TcpListener::from_std(listener) }).context("cannot listen")?;
    let tls = server::acceptor(&secrets)?;
    let router = api::router(Api { core: handle.clone(), shared: shared.clone(), secrets: Arc::new(secrets) });
    std::thread::spawn(move || runtime.block_on(server::accept(listener, Some(tls), router)));

    let (beating, deposed) = (tenure.clone(), handle.clone());
    std::thread::spawn(move || {
        beating.beat();
        deposed.exit();
    });
    let (mut signals, signalled) = (signal_hook::iterator::Signals::new([SIGTERM, SIGINT, SIGHUP])?, handle.clone());
    // It outlives the terminal that it was started from.
    std::thread::spawn(move || signals.forever().filter(|signal| *signal != SIGHUP).for_each(|_| signalled.exit()));
    let postal = (state.clone(), shared.clone(), handle.clone());
    std::thread::spawn(move || super::post::run(&postal.0, &postal.1, &postal.2));
    if let Some(dir) = options.matrices.clone() {
        let nightly = Nightly { dir, state, shared: shared.clone(), core: handle };
        std::thread::spawn(move || nightly.run());
    }
    ready(&shared.hello);
    engine::run(&mut core, tasks);
    // The last answers are still on their way out.
    std::thread::sleep(Duration::from_millis(5));
    Ok(())
}
