//! The bodies of requests and answers.

use crate::model::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// In a path, the latest sweep of all.
pub const LATEST: &str = "@latest";

/// How a matrix's history is found.
#[derive(Clone, Serialize, Deserialize)]
pub struct MatrixName {
    pub name: String,
    /// Whether the file states the name, or else only lends its stem.
    pub stated: bool,
    pub file: PathBuf,
    pub axes: Vec<String>,
}

/// What a matrix has done before.
#[derive(Serialize, Deserialize)]
pub struct Background {
    pub name: String,
    /// The source of its last sweep that gave a baseline.
    pub trees: Vec<Tree>,
    /// For each stage's name, its mean seconds in that sweep, summed over its shards.
    pub seconds: Vec<(String, f64)>,
}

#[derive(Serialize, Deserialize)]
pub struct Submission {
    pub matrix: MatrixName,
    pub trial: bool,
    pub partial: bool,
    /// The daemon fills in the work directory.
    pub inputs: Inputs,
    pub cells: Vec<Axes>,
    pub env: Env,
    pub notify: Vec<Recipient>,
}

/// What a sweep's cells are compared with, if not their own history.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct ReportQuery {
    /// Another sweep.
    pub against: Option<String>,
    /// `axis=old,new`: the cells with one value against their twins with another.
    pub across: Option<String>,
    /// `false` leaves the bugs without blame.
    pub blame: Option<bool>,
}

/// The cells whose results a bisection wants, and the tests that its bug fails.
#[derive(Serialize, Deserialize)]
pub struct Recall {
    pub cells: Vec<Axes>,
    pub tests: Vec<String>,
}

/// A stored result of a cell, as far as a bisection can use it.
#[derive(Serialize, Deserialize)]
pub struct Recalled {
    pub sweep: SweepId,
    pub axes: Axes,
    pub outcome: Outcome,
    pub stages: Vec<StageReport>,
    /// The [`Spec::recipe`] up to each of those stages.
    pub recipes: Vec<String>,
    pub used: Used,
    pub runs: Runs,
    pub is_probe: bool,
    /// Of the tests that were asked about: whether all passed, and whether it has any, even a skipped one.
    pub passed_tests: bool,
    pub has_tests: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Retry {
    pub notify: Vec<Recipient>,
    pub env: Env,
    pub holder: Option<ProcessId>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ProgressQuery {
    /// How many ended cells the caller has seen.
    #[serde(default)]
    pub cursor: usize,
    /// The caller is the sweep's own command, which keeps it alive.
    #[serde(default)]
    pub hold: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Progress {
    pub sweep: Sweep,
    /// The cells that ended after the cursor, and the cursor that follows them.
    pub ended: Vec<(Axes, Outcome)>,
    pub cursor: usize,
    /// A few of the jobs that are out: the cell, the stage and the node.
    pub running: Vec<(Axes, String, String)>,
    pub waiting: Vec<String>,
    /// It has ended, and its processes and spent directories are gone.
    pub over: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct LogQuery {
    pub cell: CellId,
    pub stage: u32,
    pub shard: u32,
    #[serde(default)]
    pub run: u32,
    #[serde(default)]
    pub from: u64,
}

/// Which lines of a log are wanted.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Window {
    pub first: Option<usize>,
    pub lines: Option<usize>,
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct LogPiece {
    /// Compressed with zstd.
    #[serde(with = "base64_bytes")]
    #[schemars(with = "String")]
    pub bytes: Vec<u8>,
    /// The offset to ask from next.
    pub next: u64,
    /// The job has ended, and this is all the rest.
    pub stored: bool,
    pub pruned: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Pruned {
    pub logs: usize,
    pub directories: usize,
}

/// What an agent needs to know of a sweep.
#[derive(Serialize, Deserialize)]
pub struct Brief {
    pub inputs: Inputs,
    pub env: Env,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    pub attempt: AttemptId,
    pub id: JobId,
    /// Its sweep's directory, which unlike the sweep's number is never used twice.
    pub workdir: PathBuf,
    pub axes: Axes,
    pub cpus: u32,
    pub gpus: u32,
    pub timeout: f64,
}

/// A result on its way to the daemon, or in a spool.
#[derive(Serialize, Deserialize)]
pub struct Delivery {
    pub attempt: AttemptId,
    pub result: JobResult,
    pub transcript: Transcript,
}

/// All that an agent has to say. The answer acknowledges its results.
#[derive(Serialize, Deserialize)]
pub struct Sync {
    pub agent: AgentInfo,
    /// It counts up, so that a request which was overtaken is ignored.
    pub number: u64,
    pub results: Vec<std::sync::Arc<Delivery>>,
    /// Every other attempt that it has.
    pub holding: Vec<(AttemptId, Phase)>,
    /// The output that was asked for.
    pub output: Vec<(AttemptId, u64, LogPiece)>,
    pub seconds_left: Option<f64>,
    pub unhealthy: Option<String>,
    /// Why it is about to exit. What it still holds is lost.
    pub leaving: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Orders {
    pub start: Vec<Job>,
    pub stop: Vec<AttemptId>,
    /// Attempts whose output someone is reading, each from an offset.
    pub show: Vec<(AttemptId, u64)>,
    pub exit: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Problem {
    pub error: String,
}
