//! One cell in full, and its logs.

use super::{CellId, CellReport, Outcome, Past, Sweep, SweepId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One cell of a sweep, with its past.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct CellPage {
    pub sweep: Sweep,
    pub cell: CellReport,
    /// The newest first, from later sweeps too.
    pub history: Vec<Past>,
    pub logs: LogIndex,
}

/// The jobs of a cell that have a log.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct LogIndex {
    pub sweep: SweepId,
    pub cell: CellId,
    pub restart: u32,
    /// The run that gives the cell its outcome.
    pub run: u32,
    /// No more jobs will come.
    pub complete: bool,
    /// What floe's own checks found, which the log does not show.
    pub fault: Option<String>,
    pub jobs: Vec<LogEntry>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct LogEntry {
    pub name: String,
    pub stage: u32,
    pub shard: u32,
    pub shards: u32,
    /// Which run of the cell it belongs to, from 0.
    pub run: u32,
    /// `None` while it is running.
    pub outcome: Option<Outcome>,
}
