//! The failure that is being investigated, and the trials that are run for it.

use crate::host;
use crate::model::*;
use crate::protocol::{MatrixName, ProgressQuery, ReportQuery, Submission};
use crate::session::Session;
use crate::source::Fixer;
use anyhow::{Result, bail};
use itertools::Itertools;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

words!(
    /// What one run says of a bug.
    Showing { Shows, Absent, Unclear }
);

pub struct Case {
    pub session: Session,
    pub env: Env,
    pub report: Report,
    pub inputs: Inputs,
    pub page: CellPage,
    pub finding: Finding,
    /// The position of the stage that showed it.
    pub stage: usize,
    pub say: fn(&str),
    interrupted: Arc<AtomicBool>,
}

impl Case {
    pub fn open(
        mut session: Session,
        (sweep, cell): (&str, &str),
        signature: Option<&str>,
        interrupted: Arc<AtomicBool>,
        say: fn(&str),
    ) -> Result<Case> {
        let page = session.call(|client| client.cell(sweep, cell))?;
        let (id, cell) = (page.sweep.id, &page.cell);
        if cell.outcome == Outcome::Pass {
            refuse!("the cell {} passed in sweep {id}; give one that has the bug", cell.axes);
        } else if !cell.outcome.is_conclusive() {
            refuse!("the cell {} is {} in sweep {id}, which shows no bug: {}", cell.axes, cell.outcome, cell.summary);
        }
        let mut failures = cell.findings.iter().filter(|finding| finding.outcome.is_failure());
        let Some(finding) =
            failures.find(|finding| finding.signature.starts_with(signature.unwrap_or_default())).cloned()
        else {
            let own = cell.findings.iter().map(|finding| &*finding.signature);
            refuse!("the cell does not show `{}`; {}", signature.unwrap_or_default(), suggestion("", own));
        };
        let report = session.call(|client| client.report(&id.to_string(), &ReportQuery::default()))?;
        let (inputs, stage) =
            (session.call(|client| client.inputs(id))?, cell.stage_of(&finding.signature).unwrap_or(0));
        Ok(Case { session, env: host::own_env(), report, inputs, page, finding, stage, say, interrupted })
    }

    pub fn axes(&self) -> &Axes {
        &self.page.cell.axes
    }

    /// The names of the tests that showed the bug.
    pub fn tests(&self) -> Vec<String> {
        let failed = self.page.cell.tests.iter().flat_map(|tests| &tests.failed);
        failed.filter(|test| test.shows(&self.finding.signature)).map(|test| test.name.clone()).collect()
    }

    /// The axes that pick the toolchain.
    pub fn toolchain(&self) -> Vec<&str> {
        crate::compare::toolchain_axes(
            &self.inputs.spec,
            &self.report.cells.iter().map(|cell| &cell.axes).collect_vec(),
        )
    }

    pub fn with_fixer<T>(&self, work: impl FnOnce(&mut Fixer) -> Result<T>) -> Result<T> {
        let Some(source) = &self.inputs.spec.source else { refuse!("the matrix has no `source`") };
        work(&mut Fixer::new(&self.session.state, source, &self.env, None))
    }

    /// The commit or snapshot that the sweep gave, or would have given, to a cell.
    pub fn base_of(&self, cell: &Axes) -> Option<&str> {
        let reference = self.inputs.spec.tree_key(cell, &self.env).ok()?.reference;
        self.inputs.trees.iter().find(|tree| tree.key.reference == reference).map(|tree| &*tree.base)
    }

    /// The sweep's source for a cell, or else one commit's.
    pub fn tree(&self, cell: &Axes, commit: Option<&str>) -> Result<Option<Tree>> {
        if self.inputs.spec.source.is_none() {
            return Ok(None);
        }
        let (key, base) =
            (self.inputs.spec.tree_key(cell, &self.env).map_err(BadInput)?, commit.or(self.base_of(cell)));
        let sources = self.session.state.sources();
        let kept = self.inputs.trees.iter().find(|tree| tree.key == key && Some(&*tree.base) == base);
        if let Some(tree) = kept.filter(|tree| sources.join(&tree.id).exists()) {
            return Ok(Some(tree.clone()));
        }
        if matches!(self.inputs.spec.source, Some(Source::Path(_)))
            && base.is_some_and(|base| !sources.join(base).exists())
        {
            refuse!("the source of sweep {} has been pruned; run the matrix again", self.page.sweep.id);
        }
        self.with_fixer(|fixer| fixer.tree(key, base)).map(Some)
    }

    /// A trial of one cell, in the sweep's pools, with its stages up to the bug's.
    pub fn trial(&self, cell: &Axes, tree: Option<Tree>, purpose: String) -> Submission {
        let mut inputs = Inputs {
            trees: tree.into_iter().collect(),
            holder: Some(host::own_id()),
            tried: vec![purpose],
            is_probe: true,
            jobs: None,
            repeat: None,
            ..self.inputs.clone()
        };
        inputs.spec.confirm = 0;
        inputs.spec.stages.truncate(self.stage + 1);
        inputs.placement.truncate(self.stage + 1);
        let (name, axes) = (self.page.sweep.matrix.clone(), cell.names().map(str::to_owned).collect());
        let matrix = MatrixName { name, stated: true, file: self.inputs.file.clone(), axes };
        Submission {
            matrix,
            trial: true,
            partial: true,
            inputs,
            cells: vec![cell.clone()],
            env: self.env.clone(),
            notify: Vec::new(),
        }
    }

    /// Runs trials side by side, and gives the one cell of each. They end if this command does.
    pub fn run(&mut self, trials: &[Submission]) -> Result<Vec<(SweepId, CellReport)>> {
        let mut ids = Vec::new();
        for trial in trials {
            ids.push(self.session.call_once(|client| client.submit(trial))?.id);
        }
        let (mut open, mut said, since) = (ids.clone(), Vec::new(), std::time::Instant::now());
        let query = ProgressQuery { cursor: usize::MAX, hold: true };
        while !open.is_empty() {
            for id in std::mem::take(&mut open) {
                if self.interrupted.load(Ordering::Relaxed) {
                    self.session.call(|client| client.end(&id.to_string(), SweepState::Interrupted))?;
                }
                let progress = self.session.call(|client| client.progress(&id.to_string(), &query))?;
                let is_stalled = progress.running.is_empty() && since.elapsed().as_secs() > 10;
                for why in progress.waiting.into_iter().filter(|why| is_stalled && !said.contains(why)).collect_vec() {
                    (self.say)(&why);
                    said.push(why);
                }
                open.extend((!progress.over).then_some(id));
            }
        }
        let result = |id: SweepId| {
            let page = self.session.call(|client| client.cell(&id.to_string(), "0"))?;
            if page.sweep.state != SweepState::Finished {
                bail!(Stopped(id, page.sweep.state));
            }
            Ok((id, page.cell))
        };
        ids.into_iter().map(result).collect()
    }
}

/// The investigation was ended from outside, and has no answer.
#[derive(Debug, thiserror::Error)]
#[error("trial {0} was {1}")]
pub struct Stopped(SweepId, SweepState);
