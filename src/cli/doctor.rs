//! `floe doctor`: checks that sweeps can run here, down to a real allocation.

use super::exit::Exit;
use super::output::{Output, note, write};
use crate::host::{self, StateDir};
use crate::model::{Env, Hello, Pool, Sighted, SlurmPool, Submitted, duration_text};
use crate::protocol::{Client, Owner};
use crate::render::safe;
use crate::session::Session;
use crate::slurm::{self, Request, Slurm};
use crate::toolchain::ModuleSystem;
use anyhow::{Context, Result, anyhow, bail};
use std::path::Path;
use std::time::{Duration, Instant};

/// What `agent --check` prints when all is well.
const REACHED: &str = "reaches the daemon";

#[derive(serde::Serialize)]
struct Check {
    name: String,
    ok: bool,
    detail: String,
}

#[derive(Default)]
struct Checks(Vec<Check>);

impl Checks {
    fn add(&mut self, name: &str, result: Result<String>) -> bool {
        let (ok, detail) = result.map_or_else(|error| (false, format!("{error:#}")), |detail| (true, detail));
        self.0.push(Check { name: name.to_owned(), ok, detail });
        ok
    }
}

fn writable(dir: &Path) -> Result<String> {
    host::private_dir(dir)?;
    let probe = dir.join(format!(".check-{}", host::random_hex(4)));
    host::write_private(&probe, b"floe")?;
    std::fs::remove_file(probe)?;
    let space = rustix::fs::statvfs(dir)?;
    let shared = if host::is_on_network(dir) { ", on a network file system" } else { "" };
    Ok(format!(
        "{} is writable, with {:.1} GiB free{shared}",
        dir.display(),
        (space.f_bavail * space.f_frsize) as f64 / f64::from(1 << 30)
    ))
}

fn version_of(command: &str, env: &Env) -> Result<String> {
    let finished = host::run(&mut host::bash(command, env), Duration::from_secs(30))?;
    if finished.exit != 0 {
        bail!("{}", finished.complaint());
    }
    Ok(finished.text().lines().next().unwrap_or_default().to_owned())
}

pub fn doctor(state: StateDir, agents: Option<&Path>, wait: Duration, out: Output) -> Result<Exit> {
    let (env, mut checks) = (host::own_env(), Checks::default());
    let pools = agents.map(|file| super::sweep::pools(Some(file), &env, None)).transpose()?;
    checks.add("state", state.create().and_then(|()| writable(state.root())));
    checks.add("bash", version_of("echo $BASH_VERSION", &env));
    // A matrix may need neither, so their absence is no failure.
    checks.add(
        "git",
        Ok(version_of("git --version", &env).unwrap_or("none; `source: git` and patches need it".to_owned())),
    );
    checks.add(
        "modules",
        Ok(ModuleSystem::new(env.clone())
            .version()
            .unwrap_or("none; a matrix with `modules` needs Lmod or Environment Modules".to_owned())),
    );
    let mut session = Session::new(state, pools);
    match session.hello() {
        Err(error) => _ = checks.add("daemon", Err(error)),
        Ok(hello) => {
            checks.add("daemon", Ok(format!("answers at {}", hello.url)));
            checks.add("workdir", writable(&hello.workdir));
            let slurm = Slurm::new(&env, &host::agent_logs(&hello.workdir));
            let batch: Vec<_> = hello.pools.pools.iter().filter_map(|pool| Some((pool, pool.slurm()?))).collect();
            let answers = || {
                slurm
                    .version()
                    .and_then(|version| slurm.list("floe-").map(|_| format!("{version} answers")))
                    .map_err(|said| anyhow!(said))
            };
            if !batch.is_empty() && checks.add("slurm", answers()) {
                for (pool, settings) in batch {
                    checks.add(
                        &format!("pool {}", pool.name),
                        test_allocation(&mut session, &slurm, (pool, settings), wait),
                    );
                }
            }
        }
    }
    let is_well = checks.0.iter().all(|check| check.ok);
    let line = |check: &Check| {
        safe(&format!("{:6} {}: {}\n", if check.ok { "ok" } else { "FAILED" }, check.name, check.detail))
    };
    out.print(&serde_json::json!({"ok": is_well, "checks": checks.0}), || checks.0.iter().map(line).collect())?;
    Ok(if is_well { Exit::Fine } else { Exit::Failed })
}

/// Submits `floe agent --check` with the pool's own settings, so that Slurm judges those too.
fn test_allocation(
    session: &mut Session,
    slurm: &Slurm,
    (pool, settings): (&Pool, &SlurmPool),
    wait: Duration,
) -> Result<String> {
    let name = format!("floe-doctor-{}", host::random_hex(4));
    let command =
        [host::own_path().into(), "agent".into(), "--check".into(), "--state".into(), session.state.root().into()];
    let interrupted = super::watch::interruption()?;
    match slurm.submit(&Request { name: &name, pool: settings, cpus: pool.cpus, exclude: &[], command: &command }) {
        (Submitted::Accepted, job) => {
            note(&format!("waiting for a test allocation in the pool `{}`, job {}", pool.name, job.unwrap_or_default()))
        }
        (Submitted::Unsure(said) | Submitted::Deferred(said) | Submitted::Rejected(said), _) => {
            let _ = slurm.cancel(&name);
            bail!(said);
        }
    }
    let (since, mut next_look, mut reason) =
        (Instant::now(), Duration::from_millis(500), "it is not listed".to_owned());
    let verdict = loop {
        // It keeps a daemon that started on demand alive for the node to reach.
        if let Err(error) = session.hello() {
            break Err(error);
        } else if since.elapsed() > wait || interrupted.load(std::sync::atomic::Ordering::Relaxed) {
            break Err(anyhow!(
                "the test allocation did not run in {}: {reason}",
                duration_text(since.elapsed().as_secs_f64())
            ));
        } else if since.elapsed() > next_look {
            next_look += next_look.min(Duration::from_secs_f64(settings.poll));
            match slurm.list(&name).map(|mut listed| listed.pop().map(|job| job.state)) {
                Ok(Some(Sighted::Hopeless(why))) => break Err(anyhow!("the test allocation can never start: {why}")),
                Ok(Some(Sighted::Ended(how))) => match slurm.last_words(&name) {
                    Some(said) if said.contains(REACHED) => break Ok(said),
                    said => {
                        break Err(anyhow!(
                            "the test allocation ended as {how}: {}",
                            said.unwrap_or("it printed nothing; do compute nodes see `workdir`?".to_owned())
                        ));
                    }
                },
                Ok(Some(Sighted::Pending(why))) | Err(why) => reason = why,
                Ok(Some(Sighted::Running) | None) => {}
            }
        }
        std::thread::sleep(Duration::from_millis(200));
    };
    verdict.inspect_err(|_| _ = slurm.cancel(&name))
}

/// The other end: what a compute node must be able to do.
pub fn check_from_here(state: &StateDir) -> Result<Exit> {
    let owner =
        Owner::current(state)?.1.with_context(|| format!("this host sees no daemon in {}", state.root().display()))?;
    let hello: Hello = Client::new(state, &owner)?
        .hello()
        .with_context(|| format!("{} (set `listen` to an address that this host reaches)", owner.url()))?;
    writable(&hello.workdir)?;
    let said = format!(
        "{} {REACHED} at {}, and can write to {}\n",
        slurm::node_name(&host::own_env()),
        owner.url(),
        hello.workdir.display()
    );
    write(said.as_bytes()).map(|_| Exit::Fine)
}
