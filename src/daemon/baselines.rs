//! Reads a cell's earlier results, and brings them under the same rules as the one they are compared with.

use crate::classify::{self, RuleSet};
use crate::compare::{self, Side};
use crate::model::*;
use crate::store::{Located, Reach, Store, Toolchains};
use anyhow::Result;
use itertools::Itertools;
use std::collections::HashMap;
use std::sync::Arc;

/// A stored result, with the inputs of its sweep.
pub struct Stored {
    pub sweep: SweepId,
    pub inputs: Arc<Inputs>,
    pub cell: CellResult,
}

impl Stored {
    pub fn side(&self) -> Side<'_> {
        Side { sweep: self.sweep, inputs: &self.inputs, cell: &self.cell }
    }
}

pub struct Reader<'a> {
    store: &'a Store,
    /// Today's built-in rules, with those of the sweep that is reported.
    rules: RuleSet,
    inputs: HashMap<SweepId, Arc<Inputs>>,
    toolchains: Toolchains,
    /// Results that were read a whole sweep at a time, and have not been asked for yet.
    ahead: HashMap<Located, CellResult>,
}

impl<'a> Reader<'a> {
    /// `inputs` are those of the sweep whose cells are to be compared.
    pub fn new(store: &'a Store, sweep: SweepId, inputs: &Arc<Inputs>) -> Reader<'a> {
        let (rules, inputs) = (RuleSet::new(&inputs.spec.rules), HashMap::from([(sweep, inputs.clone())]));
        Reader { store, rules, inputs, toolchains: Toolchains::new(), ahead: HashMap::new() }
    }

    /// Reads at once the sweeps that many of these results are from.
    pub fn expect(&mut self, places: impl Iterator<Item = Located>) -> Result<()> {
        for (sweep, cells) in places.into_group_map() {
            let (low, high) = cells.iter().minmax().into_option().map_or((0, 0), |(low, high)| (low.0, high.0));
            if cells.len() * 4 > (high - low) as usize {
                let read = self.store.cells_in(sweep, low..=high, &mut self.toolchains)?;
                self.ahead.extend(read.into_iter().map(|cell| ((sweep, cell.id), cell)));
            }
        }
        Ok(())
    }

    pub fn inputs(&mut self, sweep: SweepId) -> Result<Arc<Inputs>> {
        if !self.inputs.contains_key(&sweep) {
            self.inputs.insert(sweep, Arc::new(self.store.inputs(sweep)?));
        }
        Ok(self.inputs[&sweep].clone())
    }

    pub fn read(&mut self, (sweep, cell): Located) -> Result<Stored> {
        let ahead = self.ahead.remove(&(sweep, cell));
        let cell = ahead.map_or_else(|| self.store.cell(sweep, cell, &mut self.toolchains), Ok)?;
        Ok(Stored { sweep, inputs: self.inputs(sweep)?, cell })
    }

    /// Gives a result's jobs the verdicts of today's rules. A job whose log is pruned keeps its own.
    pub fn judge_again(&self, stored: &mut Stored) -> Result<()> {
        let (sweep, cell) = (stored.sweep, stored.cell.id);
        for job in stored
            .cell
            .jobs
            .iter_mut()
            .chain(&mut stored.cell.reruns)
            .filter(|job| job.verdict.rules != self.rules.id())
        {
            if let Some(verdict) = self.store.verdict(sweep, cell, job, self.rules.id())? {
                job.verdict = verdict;
            } else if let Some(transcript) = self.store.transcript(sweep, cell, job)? {
                job.verdict = classify::judge_again(
                    &self.rules,
                    &stored.inputs.spec.stages[job.stage as usize],
                    job,
                    &transcript,
                )?;
                // It is only a saving, so a full disk does not matter.
                let _ = self.store.add_verdict(sweep, cell, job, &job.verdict);
            }
        }
        Ok(())
    }

    /// A baseline under the same rules as `now`, if it is conclusive under those, and not flaky.
    pub fn comparable(&mut self, now: &mut Stored, place: Located) -> Result<Option<Stored>> {
        let mut before = self.read(place)?;
        if now.cell.ended && !now.cell.jobs.iter().chain(&before.cell.jobs).map(|job| &job.verdict.rules).all_equal() {
            self.judge_again(&mut before)?;
            self.judge_again(now)?;
        }
        Ok((before.side().outcome().is_conclusive() && before.cell.flaky.is_none()).then_some(before))
    }

    /// The cell's own last conclusive result before a sweep.
    pub fn own_baseline(&mut self, matrix: &str, now: &mut Stored, mut before: SweepId) -> Result<Option<Stored>> {
        while let Some(place) = self.store.earlier(matrix, &now.cell.axes, before, Reach::Baselines, 1)?.pop() {
            if let Some(baseline) = self.comparable(now, place)? {
                return Ok(Some(baseline));
            }
            before = place.0;
        }
        Ok(None)
    }

    /// The cell's last few conclusive results before a sweep, flaky ones too, the newest first.
    pub fn lately(&mut self, matrix: &str, now: &Stored, limit: u32) -> Result<Vec<Stored>> {
        let places = self.store.earlier(matrix, &now.cell.axes, now.sweep, Reach::Conclusive, limit)?;
        places.into_iter().map(|place| self.read(place)).collect()
    }

    fn log(&self, stored: &Stored, stage: &str) -> Result<Option<Vec<u8>>> {
        let of_stage = stored.cell.jobs.iter().filter(|job| stored.side().stage_name(job) == stage);
        let Some(job) = of_stage.min_by_key(|job| job.outcome() == Outcome::Pass) else { return Ok(None) };
        Ok(self
            .store
            .transcript(stored.sweep, stored.cell.id, job)?
            .map(|transcript| unpack(&transcript.log))
            .transpose()?)
    }

    /// The lines of an unexplained failure that the cell's last pass, or its passing relative, lacks.
    pub fn new_lines(&mut self, matrix: &str, now: &Stored, baseline: Option<&Stored>) -> Result<Vec<String>> {
        let Some((_, Some(job))) = now.cell.first_cause() else { return Ok(Vec::new()) };
        let last_pass = self
            .store
            .earlier(matrix, &now.cell.axes, now.sweep, Reach::Passes, 1)?
            .pop()
            .map(|place| self.read(place))
            .transpose()?;
        let Some(good) = last_pass.as_ref().or(baseline.filter(|baseline| baseline.side().outcome() == Outcome::Pass))
        else {
            return Ok(Vec::new());
        };
        let stage = now.side().stage_name(job);
        Ok(self
            .log(now, stage)?
            .zip(self.log(good, stage)?)
            .map(|(log, good)| classify::new_lines(&log, &good))
            .unwrap_or_default())
    }

    /// `None` if the cell has no history of its own.
    pub fn shifts(&mut self, matrix: &str, now: Side) -> Result<Option<Vec<Shift>>> {
        let earlier = self.store.earlier(matrix, &now.cell.axes, now.sweep, Reach::Baselines, compare::HISTORY)?;
        let own = earlier.into_iter().map(|place| self.read(place)).collect::<Result<Vec<_>>>()?;
        Ok((!own.is_empty()).then(|| compare::shifts(now, &own.iter().map(Stored::side).collect_vec())))
    }
}
