//! A bug across sweeps and matrices: the document of `floe bugs`.

use super::{Axes, CellId, Finding, Outcome, SweepId};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BugLife {
    pub signature: String,
    pub outcome: Outcome,
    pub summary: String,
    /// Whether a cell that is still in its matrix showed it in its last conclusive result.
    pub open: bool,
    pub first_seen: Seen,
    pub last_seen: Seen,
    pub ticket: Option<String>,
    /// As it was last seen.
    pub finding: Finding,
    pub matrices: Vec<Haunt>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Seen {
    pub sweep: SweepId,
    #[schemars(with = "String")]
    pub started: Timestamp,
}

/// A bug's life in one matrix.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Haunt {
    pub matrix: String,
    pub open: bool,
    /// Whether it comes and goes in every cell that has shown it.
    pub flaky: bool,
    /// The cells that have shown it, and how many results that makes.
    pub cells: usize,
    pub results: usize,
    /// Those cells, the last seen first; at most a hundred.
    pub affected: Vec<Axes>,
    pub versions: Vec<Versions>,
    /// Its last sighting.
    pub sweep: SweepId,
    pub cell: CellId,
    pub axes: Axes,
    /// Whether the matrix's last sweep had an entry for it.
    pub known: bool,
    /// YAML to paste under the matrix's `known:`.
    pub known_entry: String,
}

/// A bug along one version axis.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Versions {
    pub axis: String,
    pub with: Vec<String>,
    /// Those on which a like cell got through the bug's stage, and never showed it.
    pub without: Vec<String>,
    /// The first of those that is newer than all that have it.
    pub first_without: Option<String>,
}
