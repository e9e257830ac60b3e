//! The results of cells over time.

use super::baselines::Reader;
use super::core::Core;
use super::lookup::matching;
use crate::compare::{self, Side};
use crate::model::*;
use crate::protocol::{Recall, Recalled};
use crate::store::{Reach, Toolchains};
use anyhow::Result;
use indexmap::IndexMap;
use std::collections::{HashMap, hash_map::Entry};
use std::sync::Arc;

/// The most results of one cell that a bisection looks through.
const RECALLED: u32 = 1000;

fn past(sweep: &Sweep, side: Side, axes: &Axes) -> Past {
    let (first, outcome) = (side.cell.first_cause().filter(|_| side.cell.ended), side.outcome());
    Past {
        sweep: sweep.id,
        cell: side.cell.id,
        trial: sweep.trial,
        started: sweep.started,
        axes: axes.clone(),
        outcome,
        signature: first.map(|(finding, _)| finding.signature.clone()),
        summary: first.map(|(finding, _)| finding.summary.clone()),
        wall_seconds: side.cell.jobs.iter().map(|job| job.usage.wall_seconds).sum(),
        flaky: side.cell.flaky.is_some(),
        runs: if outcome.is_conclusive() { compare::runs(side.cell, side.inputs) } else { Runs::default() },
        commit: side.commit().map(str::to_owned),
        stages: Vec::new(),
    }
}

impl Core {
    /// The last `limit` results of each cell, the newest first.
    pub fn pasts<'a>(&self, matrix: &str, cells: impl IntoIterator<Item = &'a Axes>, limit: u32) -> Result<Vec<Past>> {
        let (mut history, mut known, mut toolchains) = (Vec::new(), HashMap::new(), Toolchains::new());
        for axes in cells {
            for (id, cell) in self.store.earlier(matrix, axes, SweepId(u32::MAX), Reach::All, limit)? {
                let (sweep, inputs) = match known.entry(id) {
                    Entry::Occupied(entry) => entry.into_mut(),
                    Entry::Vacant(entry) => entry.insert((self.find_sweep(&id.to_string())?, self.store.inputs(id)?)),
                };
                let side = Side { sweep: id, inputs, cell: &self.store.cell(id, cell, &mut toolchains)? };
                // A bisection's results on other commits would make a steady bug look flaky.
                if !inputs.probes_other_source() {
                    history.push(Past { stages: side.stages(), ..past(sweep, side, axes) });
                }
            }
        }
        Ok(history)
    }

    /// The results of some cells, the newest first; or without their stages, all those of the last `limit` sweeps.
    pub fn history(&self, matrix: &str, cell: Option<&str>, limit: u32) -> Result<Vec<Past>> {
        let sweeps = self.sweeps(Some(matrix), limit)?;
        if let Some(text) = cell {
            let whole = text.parse().map(|axes| self.store.earlier(matrix, &axes, SweepId(u32::MAX), Reach::All, 1));
            let all = match whole.ok().transpose()?.into_iter().flatten().next() {
                Some((sweep, cell)) => vec![self.store.axes(sweep, cell)?],
                None => self.store.known_cells(matrix)?,
            };
            return self.pasts(matrix, matching(&all, text)?.into_iter().map(|index| &all[index]), limit);
        }
        let all = self.store.known_cells(matrix)?.into_iter();
        let mut cells: IndexMap<String, (Axes, Vec<Past>)> = all.map(|axes| (axes.key(), (axes, Vec::new()))).collect();
        for sweep in &sweeps {
            let inputs = &self.store.inputs(sweep.id)?;
            for cell in self.store.cells(sweep.id)?.iter().filter(|cell| cell.ended || sweep.ended.is_some()) {
                if let Some((axes, own)) = cells.get_mut(&cell.axes.key()) {
                    own.push(past(sweep, Side { sweep: sweep.id, inputs, cell }, axes));
                }
            }
        }
        Ok(cells.into_values().flat_map(|(_, own)| own).collect())
    }

    /// The conclusive results of some cells of a sweep's matrix, under that sweep's rules, the newest first.
    pub fn recall(&self, which: &str, Recall { cells, tests }: &Recall) -> Result<Vec<Recalled>> {
        let sweep = self.find_sweep(which)?;
        let mut reader = Reader::new(&self.store, sweep.id, &Arc::new(self.store.inputs(sweep.id)?));
        let mut recalled = Vec::new();
        for axes in cells {
            for place in self.store.earlier(&sweep.matrix, axes, SweepId(u32::MAX), Reach::All, RECALLED)? {
                let mut stored = reader.read(place)?;
                reader.judge_again(&mut stored)?;
                let (side, ran) = (stored.side(), stored.cell.tests());
                let stages = side.stages();
                recalled.extend(side.outcome().is_conclusive().then(|| Recalled {
                    sweep: side.sweep,
                    axes: axes.clone(),
                    outcome: side.outcome(),
                    recipes: (0..stages.len()).map(|stage| side.inputs.spec.recipe(axes, stage)).collect(),
                    stages,
                    used: side.cell.used().map(|used| Used::clone(used)).unwrap_or_default(),
                    runs: compare::runs(side.cell, side.inputs),
                    is_probe: side.inputs.is_probe,
                    passed_tests: side.cell.passed(tests),
                    has_tests: tests.iter().any(|name| ran.contains_key(&**name)),
                }));
            }
        }
        Ok(recalled)
    }
}
