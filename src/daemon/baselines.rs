//! Makes a sweep's report: finds each cell's baseline, and brings the two under the same rules.

use super::core::Core;
use crate::classify::{self, RuleSet};
use crate::compare::{self, Relatives, Side};
use crate::model::*;
use crate::store::{Located, Reach, Store, Toolchains};
use anyhow::Result;
use itertools::Itertools;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

/// Reading two logs for each of very many unknown failures would tell nobody more.
const EXPLAINED: usize = 20;

/// A stored result, with the inputs of its sweep.
struct Stored {
    sweep: SweepId,
    inputs: Rc<Inputs>,
    cell: CellResult,
}

impl Stored {
    fn side(&self) -> Side<'_> {
        Side { sweep: self.sweep, inputs: &self.inputs, cell: &self.cell }
    }
}

struct Reader<'a> {
    store: &'a Store,
    /// Today's built-in rules, with those of the sweep that is reported.
    rules: RuleSet,
    inputs: HashMap<SweepId, Rc<Inputs>>,
    toolchains: Toolchains,
}

impl Reader<'_> {
    fn inputs(&mut self, sweep: SweepId) -> Result<Rc<Inputs>> {
        if !self.inputs.contains_key(&sweep) {
            self.inputs.insert(sweep, Rc::new(self.store.inputs(sweep)?));
        }
        Ok(self.inputs[&sweep].clone())
    }

    fn read(&mut self, (sweep, cell): Located) -> Result<Stored> {
        Ok(Stored { sweep, inputs: self.inputs(sweep)?, cell: self.store.cell(sweep, cell, &mut self.toolchains)? })
    }

    /// Gives a result's jobs the verdicts of today's rules. A job whose log is pruned keeps its own.
    fn judge_again(&self, stored: &mut Stored) -> Result<()> {
        let (sweep, cell) = (stored.sweep, stored.cell.id);
        for job in stored.cell.jobs.iter_mut().filter(|job| job.verdict.rules != self.rules.id()) {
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

    /// A baseline under the same rules as `now`, if it is conclusive under those.
    fn comparable(&mut self, now: &mut Stored, place: Located) -> Result<Option<Stored>> {
        let mut before = self.read(place)?;
        if now.cell.ended && !now.cell.jobs.iter().chain(&before.cell.jobs).map(|job| &job.verdict.rules).all_equal() {
            self.judge_again(&mut before)?;
            self.judge_again(now)?;
        }
        Ok(before.side().outcome().is_conclusive().then_some(before))
    }

    /// The cell's own last conclusive result before a sweep.
    fn own_baseline(&mut self, matrix: &str, now: &mut Stored, mut before: SweepId) -> Result<Option<Stored>> {
        while let Some(place) = self.store.earlier(matrix, &now.cell.axes, before, Reach::Baselines, 1)?.pop() {
            if let Some(baseline) = self.comparable(now, place)? {
                return Ok(Some(baseline));
            }
            before = place.0;
        }
        Ok(None)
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
    fn new_lines(&mut self, matrix: &str, now: &Stored, baseline: Option<&Stored>) -> Result<Vec<String>> {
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

    fn shifts(&mut self, matrix: &str, now: &Stored, baseline: Option<&Stored>) -> Result<Vec<Shift>> {
        let earlier = self.store.earlier(matrix, &now.cell.axes, now.sweep, Reach::Baselines, compare::HISTORY)?;
        let own = earlier.into_iter().map(|place| self.read(place)).collect::<Result<Vec<_>>>()?;
        let history = own.iter().chain(baseline.filter(|_| own.is_empty())).map(Stored::side).collect_vec();
        Ok(compare::shifts(now.side(), &history))
    }
}

impl Core {
    /// With `against`, cells are compared with that sweep in place of their own history.
    pub fn report(&self, which: &str, against: Option<&str>) -> Result<Report> {
        let (mut sweep, old) = (self.find_sweep(which)?, against.map(|old| self.find_sweep(old)).transpose()?);
        let inputs = Rc::new(self.store.inputs(sweep.id)?);
        let rules = RuleSet::new(&inputs.spec.rules);
        let mut reader = Reader {
            store: &self.store,
            rules,
            inputs: HashMap::from([(sweep.id, inputs.clone())]),
            toolchains: Toolchains::new(),
        };
        let results = self.store.cells(sweep.id)?;
        let axes = results.iter().map(|cell| cell.axes.clone()).collect_vec();

        // The cells that a relative may be: those of the given sweep, or all that the matrix has had.
        let pool = std::cell::OnceCell::new();
        let mut same_cell: HashMap<String, Located> = HashMap::new();
        if let Some(old) = &old {
            let (spec, cells) = (&reader.inputs(old.id)?.spec, self.store.cells(old.id)?);
            same_cell.extend(cells.iter().map(|cell| (cell.axes.key(), (old.id, cell.id))));
            pool.get_or_init(|| {
                cells
                    .into_iter()
                    .filter(|cell| cell.outcome(spec).is_conclusive())
                    .map(|cell| ((old.id, cell.id), cell.axes))
                    .collect_vec()
            });
        }
        let (candidates, mut relatives) = (std::cell::OnceCell::new(), None);
        let has_past = old.is_some() || self.store.sweep_before(&sweep.matrix, sweep.id, false)?.is_some();

        let (mut cells, mut explained) = (Vec::with_capacity(results.len()), 0);
        for (cell, own_axes) in results.into_iter().zip(&axes) {
            let mut now = Stored { sweep: sweep.id, inputs: inputs.clone(), cell };
            let mut baseline = match (&old, old.as_ref().and_then(|_| same_cell.get(&own_axes.key()))) {
                (None, _) if has_past => reader.own_baseline(&sweep.matrix, &mut now, sweep.id)?,
                (Some(old), Some(place)) => match reader.comparable(&mut now, *place)? {
                    None => reader.own_baseline(&old.matrix, &mut now, old.id)?,
                    found => found,
                },
                _ => None,
            };
            if baseline.is_none() && has_past {
                let pool = match pool.get() {
                    Some(pool) => pool,
                    None => self.store.baselines(&sweep.matrix, sweep.id).map(|all| pool.get_or_init(|| all))?,
                };
                let candidates =
                    candidates.get_or_init(|| pool.iter().map(|((sweep, _), axes)| (*sweep, axes)).collect_vec());
                if let Some(nearest) =
                    relatives.get_or_insert_with(|| Relatives::new(candidates, axes.iter())).nearest(own_axes)
                {
                    baseline = reader.comparable(&mut now, pool[nearest].0)?;
                }
            }
            let mut report = compare::cell_report(now.side(), baseline.as_ref().map(Stored::side));
            if report.outcome == Outcome::Unknown && explained < EXPLAINED {
                report.new_lines = reader.new_lines(&sweep.matrix, &now, baseline.as_ref())?;
                explained += 1;
            }
            if has_past && report.outcome.is_conclusive() && compare::is_worth_timing(now.side()) {
                report.slower = reader.shifts(&sweep.matrix, &now, baseline.as_ref())?;
            }
            report.workdir.take_if(|dir| !dir.exists());
            cells.push(report);
        }

        if sweep.state != SweepState::Running {
            let with = |test: fn(Outcome) -> bool| cells.iter().filter(|cell| test(cell.outcome)).count();
            let (passed, failed) = (with(|outcome| outcome == Outcome::Pass), with(Outcome::is_failure));
            sweep.counts = Counts { cells: cells.len(), passed, failed, inconclusive: cells.len() - passed - failed };
        }
        let removed = self.removed(&sweep, old, &axes, &mut reader)?;
        Ok(Report {
            waiting: self.why_waiting(&sweep),
            tried: inputs.tried.clone(),
            bugs: compare::bugs(&cells),
            cells,
            removed,
            sweep,
        })
    }

    /// The cells of the last whole sweep that this one lacks, unless it is partial itself.
    fn removed(&self, sweep: &Sweep, old: Option<Sweep>, axes: &[Axes], reader: &mut Reader) -> Result<Vec<Against>> {
        let last = if old.is_some() { old } else { self.store.sweep_before(&sweep.matrix, sweep.id, true)? };
        let Some(last) = last.filter(|_| !sweep.partial && !sweep.trial) else { return Ok(Vec::new()) };
        let present: HashSet<String> = axes.iter().map(Axes::key).collect();
        let gone = (0..).zip(self.store.all_axes(last.id)?).filter(|(_, axes)| !present.contains(&axes.key()));
        gone.map(|(cell, axes)| {
            Ok(Against { sweep: last.id, axes, outcome: reader.read((last.id, CellId(cell)))?.side().outcome() })
        })
        .collect()
    }
}
