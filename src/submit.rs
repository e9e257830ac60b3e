//! Turns a matrix file into a submission: for `run` and `try`, and for the nightly clock.

use crate::classify::{RuleSet, check_examples, check_rule};
use crate::host::StateDir;
use crate::matrix::{Matrix, ModuleQueries, Plan};
use crate::model::*;
use crate::protocol::{MatrixName, Submission};
use crate::source::Fixer;
use crate::toolchain::Queries;
use anyhow::Result;
use itertools::Itertools;
use std::path::{Path, PathBuf};

/// How a sweep differs from its matrix as written.
#[derive(Default)]
pub struct Choices {
    pub only: Vec<(String, Vec<String>)>,
    pub trial: Option<Trial>,
    pub holder: Option<ProcessId>,
    pub jobs: Option<u32>,
    pub repeat: Option<u32>,
}

#[derive(Default)]
pub struct Trial {
    pub values: Vec<(String, Vec<String>)>,
    pub reference: Option<String>,
    pub patches: Vec<PathBuf>,
    /// The source that its baseline was built from.
    pub baseline: Vec<Tree>,
}

pub struct Prepared {
    pub submission: Submission,
    /// What the user should know.
    pub notes: Vec<String>,
}

impl ModuleQueries for Queries {
    fn default_of(&mut self, spec: &Spec, cell: &Axes, axis: &str) -> Option<String> {
        Queries::default_of(self, spec, cell, axis)
    }

    fn available(&mut self, spec: &Spec, module: &str) -> Result<Vec<String>, String> {
        Queries::available(self, spec, module)
    }
}

pub fn open_matrix(path: &Path, env: &Env) -> Result<Matrix, BadInput> {
    let check =
        |rule: &Rule| check_rule(rule).and_then(|()| check_examples(&RuleSet::new(std::slice::from_ref(rule)), rule));
    Matrix::open(path, env, &check)
}

pub fn matrix_name(matrix: &Matrix) -> MatrixName {
    let file = matrix.path().canonicalize().unwrap_or_else(|_| matrix.path().to_owned());
    MatrixName {
        name: matrix.name.clone(),
        stated: matrix.named,
        file,
        axes: matrix.axis_names().map(str::to_owned).collect(),
    }
}

pub fn demands(matrix: &Matrix, pools: &Pools) -> Result<Vec<Demand>, BadInput> {
    let place =
        |stage| pools.demand(stage).map_err(|problem| BadInput(format!("{}: {problem}", matrix.path().display())));
    matrix.spec.stages.iter().map(place).collect()
}

/// The cells that a sweep would have, and whether that is only some of the matrix.
pub fn plan(matrix: &Matrix, env: &Env, choices: &Choices) -> Result<(Plan, bool)> {
    let tried = choices.trial.as_ref().map_or(&[][..], |trial| &trial.values);
    let mut plan = matrix.expand(tried, &mut Queries::new(env.clone()))?;
    let all = plan.cells.len();
    for (axis, values) in &choices.only {
        // A value may have commas of its own.
        let whole = [values.join(",")];
        let values = if plan.cells.iter().any(|cell| cell.get(axis) == Some(&whole[0])) { &whole[..] } else { values };
        if !matrix.axis_names().contains(&**axis) {
            refuse!("--only: there is no axis `{axis}`; {}", suggestion(axis, matrix.axis_names()));
        }
        let present = plan.cells.iter().filter_map(|cell| cell.get(axis)).unique().map(str::to_owned).collect_vec();
        let choices = values
            .iter()
            .map(|value| Choice::try_from(value.clone()))
            .collect::<Result<Vec<_>, _>>()
            .map_err(BadInput)?;
        if let Some(idle) = choices
            .iter()
            .map(Choice::text)
            .zip(&choices)
            .find(|(_, choice)| !present.iter().any(|value| choice.matches(value)))
        {
            refuse!(
                "--only {axis}={} leaves no cells; {}",
                idle.0,
                suggestion(idle.0, present.iter().map(String::as_str))
            );
        }
        let selector = Selector(vec![(axis.clone(), choices)]);
        plan.cells.retain(|cell| selector.matches(cell));
    }
    if !matrix.spec.layers.iter().all(|layer| layer.modules.is_empty()) {
        for cell in &plan.cells {
            matrix
                .spec
                .module_commands(cell, env)
                .map_err(|problem| BadInput(format!("{}: in the cell {cell}: {problem}", matrix.path().display())))?;
        }
    }
    let partial = plan.cells.len() < all || choices.trial.is_some();
    Ok((plan, partial))
}

pub fn prepare(state: &StateDir, matrix: &Matrix, env: Env, pools: &Pools, choices: Choices) -> Result<Prepared> {
    let (Plan { cells, .. }, partial) = plan(matrix, &env, &choices)?;
    let mut inputs =
        Inputs { spec: matrix.spec.clone(), holder: choices.holder, jobs: choices.jobs, ..Inputs::default() };
    (inputs.file, inputs.excluded) = (matrix_name(matrix).file, matrix.exclusions());
    inputs.repeat = choices.repeat.filter(|times| *times > 1);
    inputs.stack_limit = Some(crate::host::stack_limit());
    let mut baseline = &[][..];
    if let Some(trial) = &choices.trial {
        inputs.tried = trial.values.iter().map(|(axis, values)| format!("{axis}={}", values.join(","))).collect();
        match (&mut inputs.spec.source, &trial.reference) {
            (Some(Source::Git { reference, .. }), Some(other)) => *reference = other.replace('$', "$$"),
            (_, Some(_)) => refuse!("--ref needs a matrix whose source is `git`"),
            (None, _) if !trial.patches.is_empty() => refuse!("--patch needs a matrix with a `source`"),
            _ => baseline = &trial.baseline,
        }
        inputs.has_other_source = trial.reference.is_some() || !trial.patches.is_empty();
        inputs.tried.extend(trial.reference.iter().map(|reference| format!("ref {reference}")));
        for patch in &trial.patches {
            let found =
                patch.canonicalize().map_err(|error| BadInput(format!("cannot read {}: {error}", patch.display())))?;
            inputs.spec.layers.push(Layer { patches: vec![found], ..Layer::default() });
            inputs.tried.push(format!("patch {}", patch.display()));
        }
    }
    let mut notes = Vec::new();
    if let Some(source) = &inputs.spec.source {
        state.create()?;
        let workdir = pools.workdir.as_deref().inspect(|dir| _ = crate::host::private_dir(dir));
        let mut fixer = Fixer::new(state, source, &env, workdir);
        let keys = cells
            .iter()
            .map(|cell| inputs.spec.tree_key(cell, &env))
            .process_results(|keys| keys.unique().collect_vec())
            .map_err(BadInput)?;
        for key in keys {
            let pinned = baseline.iter().find(|tree| tree.key.reference == key.reference).map(|tree| &*tree.base);
            inputs.trees.push(fixer.tree(key, pinned)?);
            notes.extend(
                pinned
                    .filter(|base| inputs.trees.iter().any(|tree| tree.base == *base))
                    .map(|base| format!("building the baseline's source, {base:.12}")),
            );
        }
        notes = notes.into_iter().chain(fixer.notes).unique().collect();
    }
    let notify = if choices.trial.is_some() { Vec::new() } else { matrix.notify.clone() };
    let submission =
        Submission { matrix: matrix_name(matrix), trial: choices.trial.is_some(), partial, inputs, cells, env, notify };
    Ok(Prepared { submission, notes })
}
