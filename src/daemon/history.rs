//! The results of cells over time.

use super::baselines::Reader;
use super::core::Core;
use super::lookup::matching;
use crate::compare::{self, Side};
use crate::model::*;
use crate::protocol::{Recall, Recalled};
use crate::store::{Reach, Toolchains};
use anyhow::Result;
use std::collections::{HashMap, hash_map::Entry};
use std::sync::Arc;

/// The most results of one cell that a bisection looks through.
const RECALLED: u32 = 1000;

impl Core {
    /// The last `limit` results of each cell, the newest first. With `oldest`, it is the history of a whole matrix, which leaves out the stages.
    pub fn pasts<'a>(
        &self,
        matrix: &str,
        cells: impl IntoIterator<Item = &'a Axes>,
        limit: u32,
        oldest: Option<SweepId>,
    ) -> Result<Vec<Past>> {
        let (mut history, mut known, mut toolchains) = (Vec::new(), HashMap::new(), Toolchains::new());
        for axes in cells {
            let places = self.store.earlier(matrix, axes, SweepId(u32::MAX), Reach::All, limit)?;
            for (id, cell) in places.into_iter().take_while(|(id, _)| Some(*id) >= oldest) {
                let (sweep, inputs) = match known.entry(id) {
                    Entry::Occupied(entry) => entry.into_mut(),
                    Entry::Vacant(entry) => entry.insert((self.find_sweep(&id.to_string())?, self.store.inputs(id)?)),
                };
                let side = Side { sweep: id, inputs, cell: &self.store.cell(id, cell, &mut toolchains)? };
                let first = side.cell.first_cause().filter(|_| side.cell.ended).map(|(finding, _)| finding);
                history.push(Past {
                    sweep: sweep.id,
                    cell: side.cell.id,
                    trial: sweep.trial,
                    started: sweep.started,
                    axes: axes.clone(),
                    outcome: side.outcome(),
                    signature: first.map(|finding| finding.signature.clone()),
                    summary: first.map(|finding| finding.summary.clone()),
                    wall_seconds: side.cell.jobs.iter().map(|job| job.usage.wall_seconds).sum(),
                    flaky: side.cell.flaky.is_some(),
                    runs: if side.outcome().is_conclusive() {
                        compare::runs(side.cell, side.inputs)
                    } else {
                        Runs::default()
                    },
                    commit: side.commit().map(str::to_owned),
                    stages: if oldest.is_none() { side.stages() } else { Vec::new() },
                });
            }
        }
        Ok(history)
    }

    /// A matrix's results in its last `limit` sweeps, cell by cell, the newest first.
    pub fn history(&self, matrix: &str, cell: Option<&str>, limit: u32) -> Result<Vec<Past>> {
        let (sweeps, all) = (self.sweeps(Some(matrix), limit)?, self.store.known_cells(matrix)?);
        match cell {
            Some(text) => self.pasts(matrix, matching(&all, text)?.into_iter().map(|index| &all[index]), limit, None),
            None => self.pasts(matrix, &all, limit, Some(sweeps.last().map(|sweep| sweep.id).unwrap_or_default())),
        }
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
