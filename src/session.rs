//! A command's line to the daemon. It starts one if the state has no owner, and again if that dies.

use crate::daemon::await_succession;
use crate::host::{self, StateDir};
use crate::model::{BadInput, Hello, Pools, refuse};
use crate::protocol::{CallError, Client, Owner};
use anyhow::{Context, Result, bail};
use std::io::{Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::process::Stdio;
use std::time::{Duration, Instant};

/// The log of daemons that started on demand is begun anew past this size.
const MAX_LOG: u64 = 8 << 20;

pub struct Session {
    pub state: StateDir,
    /// The pools that the command wants; `None` if any will do.
    pools: Option<Pools>,
    link: Option<(Client, Hello)>,
    only_reads: bool,
}

impl Session {
    pub fn new(state: StateDir, pools: Option<Pools>) -> Session {
        Session { state, pools, link: None, only_reads: false }
    }

    /// One whose token cannot start or change anything.
    pub fn reading(state: StateDir) -> Session {
        Session { only_reads: true, ..Session::new(state, None) }
    }

    pub fn has_results(&self) -> bool {
        self.state.database().exists()
    }

    /// For commands that only read, which should not leave a new state directory behind.
    pub fn require_results(&self) -> Result<()> {
        match self.state.database().try_exists() {
            Ok(true) => Ok(()),
            Ok(false) => {
                refuse!("there are no sweeps in {} yet; start one with `floe run`", self.state.root().display())
            }
            Err(error) => refuse!("cannot read {}: {error}", self.state.root().display()),
        }
    }

    pub fn hello(&mut self) -> Result<Hello> {
        self.call(|client| client.hello())
    }

    /// For a call that may be made twice.
    pub fn call<T>(&mut self, call: impl Fn(&Client) -> Result<T, CallError>) -> Result<T> {
        self.attempt(call, true)
    }

    /// For a call that is made again only if it surely did not arrive.
    pub fn call_once<T>(&mut self, call: impl Fn(&Client) -> Result<T, CallError>) -> Result<T> {
        self.attempt(call, false)
    }

    fn attempt<T>(&mut self, call: impl Fn(&Client) -> Result<T, CallError>, repeatable: bool) -> Result<T> {
        let mut failures = 0;
        loop {
            let (client, hello) = self.link.take().map_or_else(|| self.connect(), Ok)?;
            match call(&client) {
                Err(CallError::Unreachable(_)) if failures < 5 => failures += 1,
                Err(CallError::Cut(_)) if failures < 5 && repeatable => failures += 1,
                answer => {
                    self.link = Some((client, hello));
                    return Ok(answer?);
                }
            }
            // If `floe serve` is taking over, it should get there before a new daemon does.
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    fn connect(&self) -> Result<(Client, Hello)> {
        let since = Instant::now();
        self.state.create()?;
        while since.elapsed() < Duration::from_secs(120) {
            let Some(owner) =
                Owner::current(&self.state)?.1.filter(|owner| host::is_alive(&owner.process) != Some(false))
            else {
                self.start_daemon()?;
                continue;
            };
            let client = Client::new(&self.state, &owner)?;
            let client = if self.only_reads { client.reading() } else { client };
            match client.hello() {
                Ok(hello) if self.will_do(&client, &hello)? => return Ok((client, hello)),
                Ok(_) => std::thread::sleep(Duration::from_millis(10)),
                Err(error) => {
                    await_succession(&self.state, &owner, &error.to_string())?;
                    self.start_daemon()?;
                }
            }
        }
        bail!("no daemon would stay on {}; see {}", self.state.root().display(), self.state.daemon_log().display())
    }

    /// `false` if the daemon has other pools, and is making way.
    fn will_do(&self, client: &Client, hello: &Hello) -> Result<bool> {
        let Some(wanted) = &self.pools else { return Ok(true) };
        if (Pools { file: wanted.file.clone(), ..hello.pools.clone() }) == *wanted
            && wanted.file.is_some() == hello.pools.file.is_some()
        {
            return Ok(true);
        } else if !hello.standing && client.step_down(true).unwrap_or(true) {
            return Ok(false);
        }
        let Some(file) = &wanted.file else { return Ok(true) };
        let theirs = hello.pools.file.as_ref().map_or("the default local pool".to_owned(), |file| {
            format!("the pools that it read from {}", file.display())
        });
        let (what, advice) = if hello.standing {
            ("`floe serve`", "restart it with that file")
        } else {
            ("a busy daemon", "wait for its sweeps to end")
        };
        refuse!(
            "{} differs from what {what} on {} uses, {theirs}; leave --agents out, use another --state, or {advice}",
            file.display(),
            hello.host
        )
    }

    /// Returns once a daemon answers, be it this one or a quicker one.
    fn start_daemon(&self) -> Result<()> {
        let path = self.state.daemon_log();
        let is_full = path.metadata().is_ok_and(|metadata| metadata.len() > MAX_LOG);
        let _ = is_full.then(|| std::fs::rename(&path, path.with_extension("log.old")));
        let log = std::fs::File::options()
            .create(true)
            .append(true)
            .mode(0o600)
            .open(&path)
            .with_context(|| format!("cannot write {}", path.display()))?;
        let mut daemon = host::own_program();
        daemon.args(["serve", "--on-demand", "--state"]).arg(self.state.root()).current_dir("/");
        let mut child = daemon
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(log)
            .spawn()
            .context("cannot start the daemon")?;
        // It closes its output once it is ready, having said there why it is not.
        let mut complaint = String::new();
        if let Some((mut input, mut output)) = child.stdin.take().zip(child.stdout.take()) {
            let _ = input.write_all(&serde_json::to_vec(&self.pools)?);
            drop(input);
            output.read_to_string(&mut complaint)?;
        }
        if complaint.is_empty() {
            std::thread::spawn(move || child.wait());
            Ok(())
        } else if child.wait()?.code() == Some(BadInput::EXIT) {
            Err(BadInput(complaint).into())
        } else {
            bail!(complaint)
        }
    }
}
