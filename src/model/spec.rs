//! What a matrix says to do with each cell.

use super::{Axes, Env, ModuleCommand, Outcome, Rule, Selector, StageKind, outcome::words};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// A matrix without its axes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Spec {
    pub source: Option<Source>,
    /// The matrix's own settings, which every cell gets, and then its `overrides`.
    pub layers: Vec<Layer>,
    pub verify: Vec<Verify>,
    pub stages: Vec<Stage>,
    pub known: Vec<Known>,
    pub rules: Vec<Rule>,
    /// How often the jobs of a new failure are run again.
    pub confirm: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Git { url: String, reference: String, submodules: bool },
    Path(PathBuf),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Layer {
    pub when: Selector,
    pub modules: Vec<String>,
    pub setup: Option<String>,
    pub env: Vec<(String, String)>,
    pub patches: Vec<PathBuf>,
    pub revert: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verify {
    pub run: String,
    pub contains: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Stage {
    pub name: String,
    pub run: String,
    pub kind: Option<StageKind>,
    pub pool: Option<String>,
    /// In seconds.
    pub timeout: Option<f64>,
    pub cpus: Amount,
    pub gpus: Amount,
    pub shards: u32,
    pub keep_going: bool,
    pub infra_exit: Vec<i32>,
    pub results: Option<Results>,
    pub verify: Vec<Verify>,
    pub metrics: Vec<Metric>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Amount {
    #[default]
    All,
    Count(u32),
}

impl Amount {
    pub fn of(self, available: u32) -> u32 {
        match self {
            Amount::All => available,
            Amount::Count(count) => count,
        }
    }
}

words!(ResultFormat { Junit, Ctest, Mfc, Cime, Automake });

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Results {
    pub format: ResultFormat,
    /// Globs below the cell's directory. With none, the results are in the log.
    pub files: Vec<String>,
}

words!(
    /// Which way a metric may move freely.
    Better { Lower, Higher }
);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Metric {
    pub name: String,
    /// A regular expression whose first group is the number.
    pub pattern: String,
    pub tolerance: Tolerance,
    pub better: Option<Better>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tolerance {
    Fraction(f64),
    Absolute(f64),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Known {
    pub when: Selector,
    pub outcome: Option<Outcome>,
    pub signature: Option<String>,
    pub text: Option<String>,
    /// Names or globs.
    pub tests: Vec<String>,
    pub ticket: Option<String>,
    pub reason: Option<String>,
}

/// Which tree of source a cell gets.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TreeKey {
    pub reference: String,
    pub patches: Vec<PathBuf>,
    pub revert: Vec<String>,
}

impl Spec {
    pub fn layers_of<'a>(&'a self, cell: &'a Axes) -> impl Iterator<Item = &'a Layer> + Clone {
        self.layers.iter().filter(|layer| layer.when.matches(cell))
    }

    pub fn module_lines<'a>(&'a self, cell: &'a Axes) -> impl Iterator<Item = &'a String> + Clone {
        self.layers_of(cell).flat_map(|layer| &layer.modules)
    }

    pub fn module_commands(&self, cell: &Axes, env: &Env) -> Result<Vec<ModuleCommand>, String> {
        let command = |line: &String| env.expand(line, cell).and_then(|line| ModuleCommand::parse(&line)).transpose();
        self.module_lines(cell).filter_map(command).collect()
    }

    pub fn setup(&self, cell: &Axes) -> String {
        self.layers_of(cell).filter_map(|layer| layer.setup.as_deref()).collect::<Vec<_>>().join("\n")
    }

    /// In order, so that a later value may build on an earlier one.
    pub fn env<'a>(&'a self, cell: &'a Axes) -> impl Iterator<Item = &'a (String, String)> {
        self.layers_of(cell).flat_map(|layer| &layer.env)
    }

    /// A digest of all that the matrix does to a cell, up to and including one stage.
    pub fn recipe(&self, cell: &Axes, stage: usize) -> String {
        let stages = self.stages.iter().take(stage + 1).map(|stage| (&stage.name, &stage.run, stage.shards));
        let (modules, env): (Vec<_>, Vec<_>) = (self.module_lines(cell).collect(), self.env(cell).collect());
        super::digest_of(&(modules, self.setup(cell), env, stages.collect::<Vec<_>>()))
    }

    pub fn tree_key(&self, cell: &Axes, env: &Env) -> Result<TreeKey, String> {
        let reference = match &self.source {
            Some(Source::Git { reference, .. }) => env.expand(reference, cell)?,
            _ => String::new(),
        };
        let patches = self.layers_of(cell).flat_map(|layer| layer.patches.clone()).collect();
        Ok(TreeKey {
            reference,
            patches,
            revert: self.layers_of(cell).flat_map(|layer| layer.revert.clone()).collect(),
        })
    }
}
