//! Results that could not be delivered, kept in the work directory for the next owner.

use crate::host;
use crate::model::{AgentId, AttemptId};
use crate::protocol::Delivery;
use std::path::{Path, PathBuf};

/// One agent's spool.
pub struct Spool(PathBuf);

impl Spool {
    pub fn of(agent: AgentId, workdir: &Path) -> Spool {
        Spool(host::spool_dir(workdir).join(agent.to_string()))
    }

    fn file(&self, attempt: AttemptId) -> PathBuf {
        self.0.join(format!("{attempt}.json"))
    }

    pub fn keep(&self, delivery: &Delivery) -> anyhow::Result<()> {
        let file = self.file(delivery.attempt);
        if file.exists() { Ok(()) } else { host::write_private(&file, &serde_json::to_vec(delivery)?) }
    }

    pub fn deliveries(&self) -> impl Iterator<Item = Delivery> + use<> {
        host::entries(&self.0).into_iter().filter_map(|file| serde_json::from_slice(&std::fs::read(file).ok()?).ok())
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}
