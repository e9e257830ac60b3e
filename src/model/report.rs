//! The document that `run`, `try`, `show` and `diff` print, and the API serves.

use super::{Axes, CellId, Change, Facts, Finding, Outcome, Sweep, SweepId, TestResult, Usage, Used};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, path::PathBuf, sync::Arc};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    #[serde(flatten)]
    pub sweep: Sweep,
    /// Why a running sweep is not getting on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub waiting: Vec<String>,
    /// For a trial, the values that it tried.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tried: Vec<String>,
    pub cells: Vec<CellReport>,
    pub bugs: Vec<Bug>,
    /// Cells that have left the matrix.
    pub removed: Vec<Against>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CellReport {
    pub id: CellId,
    pub axes: Axes,
    pub outcome: Outcome,
    pub signature: Option<String>,
    pub summary: String,
    pub facts: Facts,
    pub stages: Vec<StageReport>,
    pub known: bool,
    pub ticket: Option<String>,
    /// The `reason` of the entry that makes it known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub change: Change,
    pub against: Option<Against>,
    /// Every distinct finding, the first cause first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
    /// For a cell that fails in another way: whether it got further than before.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub further: Option<bool>,
    /// What else there is to say about the change, such as what differed from the baseline.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// The tickets, or descriptions, of `known` entries that this passing cell no longer needs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub known_now_passing: Vec<String>,
    /// For an `unknown`: the lines that the cell's last passing log lacks.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub new_lines: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub slower: Vec<Shift>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tests: Option<TestsReport>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub used: Option<Arc<Used>>,
    /// How often it was started over, after a lost agent or `infra`.
    pub restarts: u32,
    /// Its directory, which is kept if it did not pass.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workdir: Option<PathBuf>,
}

/// A stage that ran. Times are summed over its shards.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StageReport {
    pub name: String,
    pub outcome: Outcome,
    pub exit: Option<i32>,
    pub nodes: Vec<String>,
    pub wall_seconds: f64,
    pub cpu_seconds: f64,
    pub peak_memory_bytes: u64,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub metrics: BTreeMap<String, f64>,
}

impl StageReport {
    pub fn add(&mut self, usage: Usage) {
        self.wall_seconds += usage.wall_seconds;
        self.cpu_seconds += usage.cpu_seconds;
        self.peak_memory_bytes = self.peak_memory_bytes.max(usage.peak_memory_bytes);
    }
}

/// An earlier result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Against {
    pub sweep: SweepId,
    pub axes: Axes,
    pub outcome: Outcome,
}

/// A stage's time, or one of its metrics, that moved too far from its history.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shift {
    pub stage: String,
    /// `None` for the wall time.
    pub metric: Option<String>,
    /// `None` for a metric that is no longer printed.
    pub value: Option<f64>,
    pub usual: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TestsReport {
    pub passed: usize,
    pub failed: Vec<TestResult>,
    pub not_run: Vec<String>,
    /// Against the baseline: failing now and not then, by their outcome.
    pub regressed: BTreeMap<Outcome, Vec<String>>,
    pub fixed: Vec<String>,
    /// They ran in the baseline, and not now.
    pub dropped: Vec<String>,
}

/// The cells that share a signature.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bug {
    pub signature: String,
    pub outcome: Outcome,
    pub summary: String,
    pub cells: usize,
    /// The simplest condition on the axes that picks out its cells, if there is one.
    pub blame: Option<String>,
    /// How many failed tests, over all cells, it accounts for.
    pub tests: usize,
    pub cell_ids: Vec<CellId>,
}

/// One line of `floe history`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Past {
    pub sweep: SweepId,
    pub trial: bool,
    pub started: Timestamp,
    pub axes: Axes,
    pub outcome: Outcome,
    pub signature: Option<String>,
    pub summary: Option<String>,
    pub wall_seconds: f64,
}
