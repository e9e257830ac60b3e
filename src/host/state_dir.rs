//! The layout of a state directory. state/README.md describes it.

use super::private_dir;
use crate::model::{Pools, SweepId, refuse};
use anyhow::{Context, Result};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

#[derive(Clone, Debug)]
pub struct StateDir(PathBuf);

impl StateDir {
    pub fn at(path: &Path) -> Result<StateDir> {
        if path.exists() && !path.is_dir() {
            refuse!("the state directory {} is not a directory", path.display());
        }
        Ok(StateDir(std::path::absolute(path)?))
    }

    /// Makes it, or checks that it is ours, and closes it to others.
    pub fn create(&self) -> Result<()> {
        private_dir(&self.0)?;
        let metadata = self.0.metadata()?;
        if metadata.uid() != rustix::process::geteuid().as_raw() {
            refuse!("the state directory {} belongs to another user", self.0.display());
        }
        if metadata.mode() & 0o1002 == 0o1002 {
            refuse!("{} is shared by all users; give --state a directory of its own", self.0.display());
        }
        if metadata.mode() & 0o077 != 0 {
            let private = PermissionsExt::from_mode(metadata.mode() & 0o7700);
            std::fs::set_permissions(&self.0, private)
                .with_context(|| format!("cannot make {} private", self.0.display()))?;
        }
        Ok(())
    }

    pub fn root(&self) -> &Path {
        &self.0
    }

    pub fn database(&self) -> PathBuf {
        self.0.join("floe.db")
    }

    pub fn owners(&self) -> PathBuf {
        self.0.join("owner")
    }

    pub fn secrets(&self) -> PathBuf {
        self.0.join("secrets")
    }

    pub fn environments(&self) -> PathBuf {
        self.0.join("env")
    }

    pub fn environment(&self, sweep: SweepId) -> PathBuf {
        self.environments().join(sweep.to_string())
    }

    /// Notifications that have not gone out yet.
    pub fn outbox(&self) -> PathBuf {
        self.0.join("outbox")
    }

    pub fn sources(&self) -> PathBuf {
        self.0.join("sources")
    }

    pub fn mirrors(&self) -> PathBuf {
        self.0.join("mirrors")
    }

    /// The pools of the last daemon.
    pub fn pools(&self) -> PathBuf {
        self.0.join("pools.json")
    }

    pub fn daemon_log(&self) -> PathBuf {
        self.0.join("daemon.log")
    }

    /// This state's own part of the work directory, which several states may share.
    pub fn workdir(&self, pools: &Pools, state_id: &str) -> PathBuf {
        pools.workdir.as_ref().map_or_else(|| self.0.join("work"), |shared| shared.join(state_id))
    }
}

pub fn spool_dir(workdir: &Path) -> PathBuf {
    workdir.join("spool")
}

/// Where agents in allocations print.
pub fn agent_logs(workdir: &Path) -> PathBuf {
    workdir.join("agents")
}
