//! How a daemon stands: the document of `floe status`.

use super::{AgentInfo, AllocationId, Pools, Sweep};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// What a daemon is. It answers this even while it is busy.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Hello {
    pub version: String,
    pub url: String,
    pub host: String,
    pub pid: u32,
    /// Whether it is `floe serve`, or else was started on demand.
    pub standing: bool,
    pub pools: Pools,
    /// This state's own work directory.
    pub workdir: PathBuf,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Status {
    #[serde(flatten)]
    pub daemon: Hello,
    pub sweeps: Vec<SweepStatus>,
    pub agents: Vec<AgentStatus>,
    pub allocations: Vec<AllocationStatus>,
    pub set_aside: Vec<SetAside>,
    pub schedules: Vec<ScheduleStatus>,
    pub undelivered: Vec<super::Undelivered>,
    /// Why results cannot be stored just now.
    pub trouble: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct SweepStatus {
    #[serde(flatten)]
    pub sweep: Sweep,
    pub running: usize,
    pub waiting: Vec<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct AgentStatus {
    #[serde(flatten)]
    pub agent: AgentInfo,
    pub jobs: usize,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct AllocationStatus {
    pub id: AllocationId,
    pub pool: String,
    pub state: String,
    /// Slurm's own id, once it is known.
    pub job: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct SetAside {
    pub node: String,
    pub pool: String,
    pub reason: String,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ScheduleStatus {
    pub file: PathBuf,
    pub matrix: Option<String>,
    #[schemars(with = "Option<String>")]
    pub next: Option<Timestamp>,
    /// Why it cannot run, or did not when it was last due.
    pub problem: Option<String>,
}
