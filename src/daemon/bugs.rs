//! Each bug's life, across sweeps and matrices.

use super::core::Core;
use crate::compare::{self, Side};
use crate::model::*;
use crate::store::{Reach, Sighting, Toolchains};
use anyhow::{Context, Result};
use itertools::Itertools;
use std::collections::{HashMap, HashSet, hash_map::Entry};

/// How far back to look for a cell's conclusive result on its matrix's own source.
const DEPTH: u32 = 8;

/// How a matrix stands now.
struct Present {
    /// Those of its last sweep.
    inputs: Inputs,
    /// Each cell that it has had, with its last conclusive result and the stages of that.
    cells: Vec<(CellResult, Vec<StageReport>)>,
    /// For the cells that it still has, the sweep of their last conclusive result that is no trial's.
    last: HashMap<String, SweepId>,
}

impl Core {
    fn present(&self, matrix: &str) -> Result<Present> {
        let (end, mut toolchains, mut inputs) = (SweepId(u32::MAX), Toolchains::new(), HashMap::new());
        let whole = self.store.sweep_before(matrix, end, true)?;
        let current = whole.as_ref().map(|sweep| self.store.all_axes(sweep.id)).transpose()?;
        let current: Option<HashSet<String>> = current.map(|cells| cells.iter().map(Axes::key).collect());
        let (mut cells, mut last) = (Vec::new(), HashMap::new());
        for axes in self.store.known_cells(matrix)? {
            let newest = self.store.earlier(matrix, &axes, end, Reach::Conclusive, 1)?.pop();
            let is_current = |key: &String| current.as_ref().is_none_or(|current| current.contains(key));
            last.extend(Some(axes.key()).filter(is_current).zip(newest.map(|(sweep, _)| sweep)));
            for (sweep, cell) in self.store.earlier(matrix, &axes, end, Reach::All, DEPTH)? {
                let inputs: &Inputs = match inputs.entry(sweep) {
                    Entry::Occupied(entry) => entry.into_mut(),
                    Entry::Vacant(entry) => entry.insert(self.store.inputs(sweep)?),
                };
                let result = self.store.cell(sweep, cell, &mut toolchains)?;
                let side = Side { sweep, inputs, cell: &result };
                if side.outcome().is_conclusive() && !inputs.has_other_source {
                    let stages = side.stages();
                    cells.push((result, stages));
                    break;
                }
            }
        }
        let latest = self.store.sweep_before(matrix, end, false)?.or(self.store.sweeps(Some(matrix), 1)?.pop());
        Ok(Present { inputs: self.store.inputs(latest.context("a matrix with no sweep")?.id)?, cells, last })
    }

    /// A bug in one matrix, with its finding and its ticket there.
    fn haunt(
        &self,
        signature: &str,
        seen: &[&Sighting],
        present: &Present,
    ) -> Result<(Haunt, Finding, Option<String>)> {
        let (Sighting { matrix, last: (sweep, cell), .. }, known) = (seen[0], &present.inputs.spec.known);
        let (inputs, result) = (self.store.inputs(*sweep)?, self.store.cell(*sweep, *cell, &mut Toolchains::new())?);
        let findings = result.findings();
        let finding = *findings.iter().find(|finding| finding.signature == signature).unwrap_or(&findings[0]);
        let stages = Side { sweep: *sweep, inputs: &inputs, cell: &result }.stages();
        let stage = stages.iter().find(|stage| stage.signatures.contains(&finding.signature)).map(|stage| &stage.name);

        let with = seen.iter().map(|sighting| &sighting.axes).collect_vec();
        let keys: HashSet<String> = with.iter().map(|axes| axes.key()).collect();
        let tests = result.tests().into_values().filter(|test| test.shows(signature)).map(|test| &*test.name);
        let tests = tests.collect_vec();
        let is_clean = |(cell, stages): &&(CellResult, Vec<StageReport>)| {
            stages.iter().any(|own| Some(&own.name) == stage && own.outcome == Outcome::Pass)
                && cell.passed(&tests)
                && !keys.contains(&cell.axes.key())
        };
        let without = present.cells.iter().filter(is_clean).map(|(cell, _)| &cell.axes).collect_vec();
        let toolchain = compare::toolchain_axes(&present.inputs.spec, &[&with[..], &without].concat());
        let extent = compare::extent(&with, &without, &toolchain);

        let entry = compare::entry_for(known, &result, finding);
        let ticket =
            entry.or(compare::entry_for(&inputs.spec.known, &result, finding)).and_then(|entry| entry.ticket.clone());
        let lesser =
            (0..findings.len()).filter(|i| findings[*i].outcome == finding.outcome && !compare::is_bug(&findings, *i));
        let covered =
            [finding].into_iter().chain(lesser.map(|i| findings[i])).unique_by(|own| &own.signature).collect_vec();
        let is_open = |sighting: &&Sighting| {
            // One pass says little of a failure that comes and goes.
            let is_current = |last: &SweepId| *last <= sighting.last.0 && sighting.first <= *last || sighting.flaky;
            present.last.get(&sighting.axes.key()).is_some_and(is_current)
        };
        let haunt = Haunt {
            matrix: matrix.clone(),
            open: seen.iter().any(is_open),
            flaky: seen.iter().all(|sighting| sighting.flaky),
            cells: seen.len(),
            results: seen.iter().map(|sighting| sighting.times).sum(),
            known_entry: extent.known_entry(&covered, ticket.as_deref()),
            affected: with.iter().take(100).map(|axes| (*axes).clone()).collect(),
            versions: extent.versions,
            sweep: *sweep,
            cell: *cell,
            axes: result.axes.clone(),
            known: entry.is_some(),
        };
        Ok((haunt, finding.clone(), ticket))
    }

    /// The open ones first, and otherwise the last seen.
    pub fn bugs(&self, prefix: Option<&str>, matrix: Option<&str>, limit: u32) -> Result<Vec<BugLife>> {
        self.sweeps(matrix, 1)?;
        let signatures = self.store.signatures(prefix.unwrap_or_default(), matrix, limit)?;
        if let Some(prefix) = prefix.filter(|_| signatures.is_empty()) {
            refuse!("no bug has a signature that starts with `{prefix}`; `floe bugs` lists them");
        }
        let (mut presents, mut bugs) = (HashMap::new(), Vec::new());
        let seen =
            |sweep: SweepId| self.find_sweep(&sweep.to_string()).map(|found| Seen { sweep, started: found.started });
        for signature in signatures {
            let mut sightings = self.store.sightings(&signature)?;
            sightings.retain(|sighting| matrix.is_none_or(|matrix| sighting.matrix == matrix));
            let mut haunts = Vec::new();
            for matrix in sightings.iter().map(|sighting| &sighting.matrix).unique() {
                let present = match presents.entry(matrix.clone()) {
                    Entry::Occupied(entry) => entry.into_mut(),
                    Entry::Vacant(entry) => entry.insert(self.present(matrix)?),
                };
                let own = sightings.iter().filter(|sighting| sighting.matrix == *matrix).collect_vec();
                haunts.push(self.haunt(&signature, &own, present)?);
            }
            let finding = haunts[0].1.clone();
            bugs.push(BugLife {
                signature,
                outcome: finding.outcome,
                summary: finding.summary.clone(),
                open: haunts.iter().any(|(haunt, ..)| haunt.open),
                first_seen: seen(sightings.iter().map(|sighting| sighting.first).min().unwrap_or_default())?,
                last_seen: seen(sightings[0].last.0)?,
                ticket: haunts.iter().find_map(|(.., ticket)| ticket.clone()),
                finding,
                matrices: haunts.into_iter().map(|(haunt, ..)| haunt).collect(),
            });
        }
        bugs.sort_by_key(|bug| !bug.open);
        Ok(bugs)
    }
}
