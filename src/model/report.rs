//! The document that `run`, `try`, `show` and `diff` print, and the API serves.

use super::{Axes, CellId, Change, Facts, Finding, Outcome, Sweep, SweepId, TestResult, Usage, Used};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, path::PathBuf, sync::Arc};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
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
    /// For each family of compilers, the newest toolchain that passes on every backend.
    pub works: Vec<Works>,
    /// For a comparison within the sweep: the value that its cells were compared with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub across: Option<Axes>,
}

impl Report {
    /// The cells of a bug.
    pub fn members<'a>(&'a self, bug: &'a Bug) -> impl Iterator<Item = &'a CellReport> + Clone {
        let find = |id| self.cells.binary_search_by_key(id, |cell| cell.id).ok();
        bug.cell_ids.iter().filter_map(find).map(|index| &self.cells[index])
    }
}

/// A toolchain on which every cell passes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Works {
    pub toolchain: Axes,
    pub cells: usize,
    /// One entry, unless its cells load different modules.
    pub modules: Vec<Loading>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Loading {
    /// What its cells have in common, if there are others.
    pub when: Axes,
    pub commands: Vec<String>,
}

/// How often a cell was run to a conclusive result, and how often that was a failure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Runs {
    pub runs: usize,
    pub failures: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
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
    /// The variables of its environment that differed from the baseline's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub env_changes: Vec<String>,
    /// For a cell that was run more than once.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub runs: Option<Runs>,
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

impl CellReport {
    /// It has not ended, and still may.
    pub fn is_pending(&self, sweep: super::SweepState) -> bool {
        sweep == super::SweepState::Running && self.outcome == Outcome::NotRun && self.findings.is_empty()
    }

    /// Whether it regressed, changed, or is new and failing.
    pub fn is_worse(&self) -> bool {
        matches!(self.change, Change::Regressed | Change::Changed)
            || self.change == Change::New && self.outcome.is_failure()
    }

    pub fn is_news(&self) -> bool {
        self.is_worse() || self.change == Change::Fixed
    }

    pub fn finding(&self, signature: &str) -> Option<&Finding> {
        self.findings.iter().find(|finding| finding.signature == signature)
    }

    /// The position of the stage in which a signature showed.
    pub fn stage_of(&self, signature: &str) -> Option<usize> {
        self.stages.iter().position(|stage| stage.signatures.iter().any(|own| own == signature))
    }
}

/// A stage that ran. Times are summed over its shards.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct StageReport {
    pub name: String,
    pub outcome: Outcome,
    pub exit: Option<i32>,
    /// Those of its findings.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub signatures: Vec<String>,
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Against {
    pub sweep: SweepId,
    pub axes: Axes,
    pub outcome: Outcome,
    /// The commit that it was built from, if that is another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// Whether its modules, tools or recipe were others.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub other_toolchain: bool,
}

/// A stage's time, or one of its metrics, that moved too far from its history.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Shift {
    pub stage: String,
    /// `None` for the wall time.
    pub metric: Option<String>,
    /// `None` for a metric that is no longer printed.
    pub value: Option<f64>,
    pub usual: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Bug {
    pub signature: String,
    pub outcome: Outcome,
    pub summary: String,
    pub cells: usize,
    #[serde(flatten)]
    pub blame: Blame,
    /// How many failed tests, over all cells, it accounts for.
    pub tests: usize,
    pub cell_ids: Vec<CellId>,
}

/// What a sweep shows of a bug's cause, and what it cannot show.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Blame {
    /// The simplest condition on the axes that picks out its cells, or `source: OLD -> NEW`.
    #[serde(rename = "blame")]
    pub cause: Option<String>,
    /// The axes on which it shows with several values.
    pub no_difference: Vec<String>,
    /// Axes that moved together, so that any of them may be the cause.
    pub confounded: Vec<String>,
    pub doubts: Vec<String>,
    /// The command that would settle the first doubt that can be settled.
    pub settle: Option<String>,
}

/// One line of `floe history`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Past {
    pub sweep: SweepId,
    pub cell: CellId,
    pub trial: bool,
    #[schemars(with = "String")]
    pub started: Timestamp,
    pub axes: Axes,
    pub outcome: Outcome,
    pub signature: Option<String>,
    pub summary: Option<String>,
    pub wall_seconds: f64,
    pub flaky: bool,
    #[serde(flatten)]
    pub runs: Runs,
    pub commit: Option<String>,
    /// Only in the history of some cells, and not in that of a whole matrix.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stages: Vec<StageReport>,
}
