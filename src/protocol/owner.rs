//! The one-owner rule: who holds a state directory, and when that has provably ended.
//!
//! Each owner has a numbered directory, and the highest number holds. A claim renames a finished
//! directory to the next number, which one claimant alone can do, on NFS and Lustre too.

use crate::host::{self, StateDir};
use crate::model::ProcessId;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::net::{TcpStream, ToSocketAddrs};
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// An owner writes its heartbeat this often, and it has stopped once it is still for three beats.
const BEAT: Duration = Duration::from_secs(3);
/// A heartbeat this old has stopped, however far two hosts' clocks are apart.
const LONG_AGO: Duration = Duration::from_secs(3600);

#[derive(Clone, Serialize, Deserialize)]
pub struct Owner {
    pub process: ProcessId,
    /// `host:port`, as other hosts reach it, and as its own does.
    pub address: String,
    pub local_address: String,
    pub standing: bool,
    #[serde(skip)]
    dir: PathBuf,
}

#[derive(PartialEq)]
pub enum Liveness {
    Gone,
    Alive,
    /// It does not answer, but it may yet wake.
    Unproven,
}

fn generations(state: &StateDir) -> Vec<u64> {
    let mut numbers: Vec<u64> =
        host::entries(&state.owners()).iter().filter_map(|dir| dir.file_name()?.to_str()?.parse().ok()).collect();
    numbers.sort_unstable();
    numbers
}

impl Owner {
    pub fn new(address: String, local_address: String, standing: bool) -> Owner {
        Owner { process: host::own_id(), address, local_address, standing, dir: PathBuf::new() }
    }

    /// The highest generation, and its owner unless that has let go.
    pub fn current(state: &StateDir) -> Result<(u64, Option<Owner>)> {
        loop {
            let Some(generation) = generations(state).pop() else { return Ok((0, None)) };
            let dir = state.owners().join(generation.to_string());
            match std::fs::read(dir.join("owner.json")) {
                Ok(_) if dir.join("released").exists() => return Ok((generation, None)),
                Ok(text) => return Ok((generation, Some(Owner { dir, ..serde_json::from_slice(&text)? }))),
                // A newer owner has just cleared it away.
                Err(_) if generations(state).pop() != Some(generation) => {}
                Err(error) => anyhow::bail!("cannot read {}/owner.json: {error}", dir.display()),
            }
        }
    }

    fn is_here(&self) -> bool {
        self.process.host == host::hostname()
    }

    pub fn url(&self) -> String {
        format!("https://{}", if self.is_here() { &self.local_address } else { &self.address })
    }

    /// For an owner on another host, this watches its heartbeat, which takes several seconds.
    pub fn liveness(&self) -> Liveness {
        if let Some(alive) = host::is_alive(&self.process) {
            return if alive { Liveness::Alive } else { Liveness::Gone };
        }
        let heartbeat = self.dir.join("heartbeat");
        let age =
            heartbeat.metadata().and_then(|metadata| metadata.modified()).ok().and_then(|time| time.elapsed().ok());
        let (first, since) = (std::fs::read(&heartbeat).ok(), Instant::now());
        while age.is_none_or(|age| age < LONG_AGO) && since.elapsed() < 3 * BEAT {
            std::thread::sleep(Duration::from_millis(250));
            if self.dir.join("released").exists() {
                return Liveness::Gone;
            } else if std::fs::read(&heartbeat).ok() != first {
                return Liveness::Alive;
            }
        }
        if self.port_refuses() { Liveness::Gone } else { Liveness::Unproven }
    }

    fn port_refuses(&self) -> bool {
        let boot = |process: &ProcessId| process.birth.split('/').next().map(str::to_owned);
        let same_kernel = boot(&self.process) == boot(&host::own_id());
        // Another machine's loopback cannot be probed from here.
        let addresses = self
            .address
            .to_socket_addrs()
            .into_iter()
            .flatten()
            .filter(|address| same_kernel || !address.ip().is_loopback());
        let refusals = addresses.map(|address| {
            TcpStream::connect_timeout(&address, BEAT)
                .is_err_and(|error| error.kind() == std::io::ErrorKind::ConnectionRefused)
        });
        refusals.reduce(|a, b| a && b).unwrap_or(false)
    }

    /// Claims the generation after one that has ended. `None` if another claimant was quicker.
    pub fn claim(&self, state: &StateDir, after: u64) -> Result<Option<Tenure>> {
        let (generation, owners) = (after + 1, state.owners());
        let dir = owners.join(generation.to_string());
        let won = host::publish_dir(&dir, |draft| {
            // Made now, so that beating and letting go need no room on a full disk.
            std::fs::write(draft.join("heartbeat"), format!("{:020}", 0))?;
            host::write_private(&draft.join("owner.json"), &serde_json::to_vec(self)?)
        })?;
        // A very slow claimant may get a number that was used and cleared away meanwhile.
        let mut others = generations(state);
        if !won || others.pop() != Some(generation) {
            return Ok(None);
        }
        others.iter().for_each(|old| host::remove_tree(&owners.join(old.to_string())));
        Ok(Some(Tenure { next: owners.join((generation + 1).to_string()), dir }))
    }
}

/// Ownership, while it lasts.
#[derive(Clone)]
pub struct Tenure {
    dir: PathBuf,
    next: PathBuf,
}

impl Tenure {
    /// `false` after `serve --take-over`, or once the state directory is deleted.
    pub fn holds(&self) -> bool {
        // An error of the file system proves nothing.
        !self.next.exists() && self.dir.try_exists().unwrap_or(true)
    }

    /// Beats until the ownership is lost.
    pub fn beat(&self) {
        for beat in (1u64..).take_while(|_| self.holds()) {
            let file = std::fs::File::options().write(true).open(self.dir.join("heartbeat"));
            let _ = file.and_then(|mut file| std::io::Write::write_all(&mut file, format!("{beat:020}").as_bytes()));
            std::thread::sleep(BEAT);
        }
    }

    /// The database must be closed by now.
    pub fn release(&self) {
        let _ = std::fs::rename(self.dir.join("heartbeat"), self.dir.join("released"));
    }
}
