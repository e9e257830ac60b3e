//! Makes a sweep's report: finds what each cell is compared with, and draws the report together.

use super::baselines::{Reader, Stored};
use super::core::Core;
use crate::compare::{self, Relatives};
use crate::model::*;
use crate::protocol::ReportQuery;
use crate::store::{Baseline, Located, Store, Toolchains};
use anyhow::Result;
use itertools::Itertools;
use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;
use std::sync::Arc;

/// Reading two logs for each of very many unknown failures would tell nobody more.
const EXPLAINED: usize = 20;
/// The results on a cell's page.
const PAST: u32 = 60;

/// What a sweep's cells are compared with.
enum Basis {
    History,
    Sweep(Sweep),
    /// Their twins in the same sweep: an axis, the twins' value, and their own.
    Twins(String, String, String),
}

/// Reads `axis=old,new`, where either value may have commas of its own.
fn twins(text: &str, cells: &[Axes]) -> Result<Basis> {
    let (axis, pair) = text.split_once('=').unwrap_or((text, ""));
    let values = cells.iter().filter_map(|cell| cell.get(axis)).unique().collect_vec();
    if values.is_empty() {
        refuse!("--across: there is no axis `{axis}`; {}", suggestion(axis, cells[0].names()));
    }
    let mut splits = pair.match_indices(',').map(|(at, _)| (&pair[..at], &pair[at + 1..]));
    match splits.find(|(old, new)| values.contains(old) && values.contains(new) && old != new) {
        Some((old, new)) => Ok(Basis::Twins(axis.into(), old.into(), new.into())),
        None => refuse!("--across needs two values of the sweep, as in {axis}=OLD,NEW; {}", suggestion("", values)),
    }
}

struct Reporter<'a> {
    store: &'a Store,
    sweep: &'a Sweep,
    inputs: Arc<Inputs>,
    reader: Reader<'a>,
    basis: &'a Basis,
    has_past: bool,
    explained: usize,
}

impl<'a> Reporter<'a> {
    fn new(store: &'a Store, sweep: &'a Sweep, basis: &'a Basis) -> Result<Reporter<'a>> {
        let inputs = Arc::new(store.inputs(sweep.id)?);
        let has_past =
            !matches!(basis, Basis::History) || store.sweep_before(&sweep.matrix, sweep.id, false)?.is_some();
        Ok(Reporter {
            store,
            sweep,
            reader: Reader::new(store, sweep.id, &inputs),
            inputs,
            basis,
            has_past,
            explained: 0,
        })
    }

    /// The results that a cell's counterpart or nearest relative may be.
    fn candidates(&mut self) -> Result<Vec<Baseline>> {
        let sweep = match self.basis {
            Basis::History => return self.store.baselines(&self.sweep.matrix, self.sweep.id),
            Basis::Sweep(old) => old.id,
            Basis::Twins(..) => self.sweep.id,
        };
        let inputs = self.reader.inputs(sweep)?;
        let cells = self.store.cells(sweep)?.into_iter().filter_map(|cell| {
            let axes = match self.basis {
                Basis::Twins(axis, old, _) => (cell.axes.get(axis) == Some(old)).then(|| cell.axes.without(&[axis]))?,
                _ => cell.axes.clone(),
            };
            Some(Baseline { place: (sweep, cell.id), axes, outcome: cell.outcome(&inputs.spec) })
        });
        Ok(cells.collect())
    }

    fn cells(&mut self, ids: RangeInclusive<u32>) -> Result<Vec<CellReport>> {
        let mut results = self.store.cells_in(self.sweep.id, ids.clone(), &mut Toolchains::new())?;
        let mut hidden = Vec::new();
        if let Basis::Twins(axis, _, new) = self.basis {
            results.retain(|cell| cell.axes.get(axis) == Some(new));
            hidden.push(&**axis);
        }
        let axes = results.iter().map(|cell| cell.axes.without(&hidden)).collect_vec();
        let (all, is_alone) = (OnceCell::new(), ids.start() == ids.end());
        let counterparts: Vec<Option<Located>> = match self.basis {
            Basis::History => self.store.own_baselines(self.sweep.id, ids)?,
            _ => {
                let found = self.candidates()?;
                let by_key: HashMap<_, _> =
                    all.get_or_init(|| found).iter().map(|old| (old.axes.key(), old.place)).collect();
                axes.iter().map(|own| by_key.get(&own.key()).copied()).collect()
            }
        };
        self.reader.expect(counterparts.iter().flatten().copied())?;
        let (pool, mut relatives) = (OnceCell::new(), None);
        let mut reports = Vec::with_capacity(results.len());
        for ((cell, own_axes), counterpart) in results.into_iter().zip(&axes).zip(counterparts) {
            let mut now = Stored { sweep: self.sweep.id, inputs: self.inputs.clone(), cell };
            if is_alone {
                // An investigation starts from it, and its signature must be one that new jobs can give.
                self.reader.judge_again(&mut now)?;
            }
            let mut baseline = counterpart.map(|place| self.counterpart(&mut now, place)).transpose()?.flatten();
            let flaky_before = self.flaky_before(&now, baseline.as_ref())?;
            let has_twin = counterpart.is_some() && !hidden.is_empty();
            if baseline.is_none() && self.has_past && flaky_before.is_none() && !has_twin {
                let found = if all.get().is_none() { self.candidates()? } else { Vec::new() };
                let (places, candidates): &(Vec<_>, Vec<_>) = pool.get_or_init(|| {
                    let conclusive = all.get_or_init(|| found).iter().filter(|old| old.outcome.is_conclusive());
                    conclusive.map(|old| (old.place, (old.place.0, &old.axes))).unzip()
                });
                if let Some(nearest) =
                    relatives.get_or_insert_with(|| Relatives::new(candidates, axes.iter())).nearest(own_axes)
                {
                    baseline = self.reader.comparable(&mut now, places[nearest])?;
                }
            }
            let mut report = self.cell(&now, baseline.as_ref())?;
            if let Some(flaky) = flaky_before {
                (report.change, report.known_now_passing) = (Change::StillPassing, Vec::new());
                (report.against, report.notes) =
                    (Some(flaky.side().against()), vec![format!("flaky in sweep {}", flaky.sweep)]);
            }
            reports.push(report);
        }
        Ok(reports)
    }

    /// If the result itself will not do, the one before it.
    fn counterpart(&mut self, now: &mut Stored, place: Located) -> Result<Option<Stored>> {
        match (self.reader.comparable(now, place)?, self.basis) {
            (None, Basis::History) => self.reader.own_baseline(&self.sweep.matrix, now, place.0),
            (None, Basis::Sweep(old)) => self.reader.own_baseline(&old.matrix, now, place.0),
            (found, _) => Ok(found),
        }
    }

    /// A pass fixes nothing if all that is known against the cell is a failure that then turned out flaky.
    fn flaky_before(&mut self, now: &Stored, baseline: Option<&Stored>) -> Result<Option<Stored>> {
        let signature = |stored: &Stored| stored.cell.first_cause().map(|(finding, _)| finding.signature.clone());
        let is_open = self.has_past
            && matches!(self.basis, Basis::History)
            && baseline.is_none_or(|old| signature(old).is_some());
        if !is_open || now.side().outcome() != Outcome::Pass {
            return Ok(None);
        }
        let last = self.reader.lately(&self.sweep.matrix, now, 1)?.pop();
        Ok(last
            .filter(|last| last.cell.flaky.is_some() && baseline.is_none_or(|old| signature(old) == signature(last))))
    }

    fn cell(&mut self, now: &Stored, baseline: Option<&Stored>) -> Result<CellReport> {
        let (matrix, mut report) = (&self.sweep.matrix, compare::cell_report(now.side(), baseline.map(Stored::side)));
        if report.outcome == Outcome::Unknown && self.explained < EXPLAINED {
            report.new_lines = self.reader.new_lines(matrix, now, baseline)?;
            self.explained += 1;
        }
        report.slower = match (&now.cell.slower, baseline) {
            (Some(shifts), _) => shifts.clone(),
            (None, Some(other)) if compare::is_worth_timing(now.side()) => compare::shifts(now.side(), &[other.side()]),
            _ => Vec::new(),
        };
        let aside = now.cell.flaky.map(|_| self.inputs.aside_dir(now.cell.id, now.cell.restart));
        report.workdir = aside.into_iter().chain(report.workdir).find(|dir| dir.exists());
        Ok(report)
    }

    /// The cells of the last whole sweep that this one lacks, unless it is partial itself.
    fn removed(&mut self, cells: &[CellReport]) -> Result<Vec<Against>> {
        let last = match self.basis {
            _ if self.sweep.partial || self.sweep.trial => None,
            Basis::History => self.store.sweep_before(&self.sweep.matrix, self.sweep.id, true)?,
            Basis::Sweep(old) => Some(old.clone()),
            Basis::Twins(..) => None,
        };
        let Some(last) = last else { return Ok(Vec::new()) };
        let is_own =
            |cell: &&CellReport| cell.against.as_ref().is_some_and(|old| old.sweep == last.id && old.axes == cell.axes);
        if cells.iter().filter(is_own).count() == last.counts.cells {
            return Ok(Vec::new());
        }
        let present: HashSet<String> = cells.iter().map(|cell| cell.axes.key()).collect();
        let gone = (0..).zip(self.store.all_axes(last.id)?).filter(|(_, axes)| !present.contains(&axes.key()));
        gone.map(|(cell, _)| Ok(self.reader.read((last.id, CellId(cell)))?.side().against())).collect()
    }
}

impl Core {
    pub fn report(&self, which: &str, query: &ReportQuery) -> Result<Report> {
        let mut sweep = self.find_sweep(which)?;
        let basis = match (&query.against, &query.across) {
            (Some(_), Some(_)) => refuse!("--across compares within one sweep; give only one"),
            (Some(old), None) => Basis::Sweep(self.find_sweep(old)?),
            (None, Some(text)) => twins(text, &self.store.all_axes(sweep.id)?)?,
            (None, None) => Basis::History,
        };
        let mut reporter = Reporter::new(&self.store, &sweep, &basis)?;
        let cells = reporter.cells(0..=u32::MAX)?;
        let (removed, inputs) = (reporter.removed(&cells)?, reporter.inputs);
        let across =
            if let Basis::Twins(axis, old, _) = &basis { Some(Axes::from_iter([(&**axis, &**old)])) } else { None };
        if sweep.state != SweepState::Running || across.is_some() {
            let with = |test: fn(Outcome) -> bool| cells.iter().filter(|cell| test(cell.outcome)).count();
            let (passed, failed) = (with(|outcome| outcome == Outcome::Pass), with(Outcome::is_failure));
            sweep.counts = Counts { cells: cells.len(), passed, failed, inconclusive: cells.len() - passed - failed };
        }
        let report = Report {
            waiting: self.why_waiting(&sweep),
            tried: inputs.tried.clone(),
            bugs: compare::bugs(sweep.id, &inputs, &cells, query.blame != Some(false)),
            // Some of the backends, or some newer toolchains, may be missing.
            works: if sweep.partial || across.is_some() { Vec::new() } else { compare::works(&inputs.spec, &cells) },
            across,
            cells,
            removed,
            sweep,
        };
        let is_standard = matches!(basis, Basis::History) && query.blame != Some(false);
        if is_standard && matches!(self.store.event(report.sweep.id)?, Some((_, _, None))) {
            // It is only a saving, so a full disk does not matter.
            let _ = self.store.set_digest(report.sweep.id, &Digest::of(&report));
        }
        Ok(report)
    }

    pub fn cell_page(&self, which: &str, cell: &str) -> Result<CellPage> {
        let sweep = self.find_sweep(which)?;
        let id = self.find_cell(&sweep, cell)?;
        let cell = Reporter::new(&self.store, &sweep, &Basis::History)?.cells(id.0..=id.0)?.remove(0);
        let history = self.pasts(&sweep.matrix, [&cell.axes], PAST)?;
        Ok(CellPage { logs: self.log_index(&sweep.id.to_string(), &id.to_string())?, sweep, cell, history })
    }
}
