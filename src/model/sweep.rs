//! A sweep: what it was given, and how it stands.

use super::{Axes, Env, ProcessId, Selector, Spec, SweepId, SweepState, TreeKey};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Sweep {
    #[serde(rename = "sweep")]
    pub id: SweepId,
    pub matrix: String,
    pub trial: bool,
    /// It covers only some of its matrix's cells.
    pub partial: bool,
    pub state: SweepState,
    #[schemars(with = "String")]
    pub started: Timestamp,
    #[schemars(with = "Option<String>")]
    pub ended: Option<Timestamp>,
    pub counts: Counts,
    /// Time that Slurm allocations spent on it.
    pub node_hours: f64,
}

/// The end of the matrix's name for the jobs of a reproducer, which keeps them out of its history.
pub const ERRANDS: &str = ".repro";

/// Cells by their result. Those that a running sweep has not finished are in `cells` alone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Counts {
    pub cells: usize,
    pub passed: usize,
    pub failed: usize,
    pub inconclusive: usize,
}

/// All that is fixed when a sweep is submitted, besides its cells and its environment.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Inputs {
    pub spec: Spec,
    pub trees: Vec<Tree>,
    /// The directory below which its cells work.
    pub workdir: PathBuf,
    /// The pool of each stage, so that a daemon with other pools never moves a GPU test to a login node.
    pub placement: Vec<Placement>,
    /// The command that it lives and dies with; `None` for a detached or scheduled sweep.
    pub holder: Option<ProcessId>,
    /// The submitter's `ulimit -s`. Jobs get it, as under `sbatch`, since Fortran codes live or die by it.
    pub stack_limit: Option<String>,
    /// The most jobs that may run at once.
    pub jobs: Option<u32>,
    /// For a trial, the values that it tries.
    pub tried: Vec<String>,
    /// It builds another commit than its matrix would, or has patches of its own.
    pub has_other_source: bool,
    /// How often each cell is run from its start, if more than once.
    pub repeat: Option<u32>,
    /// It is a step of a bisection, and has only the stages up to the bug's.
    pub is_probe: bool,
    /// Its stages are floe's own, so its failures are no sightings of a bug.
    pub is_errand: bool,
    /// The matrix's file, and the cells that it excludes.
    pub file: PathBuf,
    pub excluded: Vec<Selector>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Placement {
    pub pool: String,
    pub local: bool,
}

/// A fixed tree of source, ready to be copied.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tree {
    pub key: TreeKey,
    /// Its name among the state's sources: a digest of all that went into it.
    pub id: String,
    /// The commit, or the digest of a path's snapshot, before any patch.
    pub base: String,
    /// A digest of the patches and reverts; empty for none.
    pub edits: String,
    /// One of the binaries that it holds, which a build might take for its own work.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub old_binary: Option<String>,
}

impl Inputs {
    /// What a bisection finds in other commits says nothing of where a bug stands now.
    pub fn probes_other_source(&self) -> bool {
        self.is_probe && self.has_other_source
    }

    pub fn tree_of(&self, cell: &Axes, env: &Env) -> Option<&Tree> {
        let key = self.spec.tree_key(cell, env).ok()?;
        self.trees.iter().find(|tree| tree.key == key)
    }

    pub fn excludes(&self, cell: &Axes) -> bool {
        self.excluded.iter().any(|selector| selector.matches(cell))
    }

    /// Where the files of a failed run go when the cell is run again.
    pub fn aside_dir(&self, cell: super::CellId, restart: u32) -> PathBuf {
        self.cell_dir(cell, restart).with_added_extension("failed")
    }

    pub fn cell_dir(&self, cell: super::CellId, restart: u32) -> PathBuf {
        self.workdir.join(if restart == 0 { cell.to_string() } else { format!("{cell}.{restart}") })
    }
}
