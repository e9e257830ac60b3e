//! Arranges a sweep's cells as a grid, for every format: the last axes across, the others down.

use crate::model::{CellReport, Change, Outcome, Report};
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use std::collections::HashMap;

pub struct Layout<'a> {
    pub down: &'a [&'a str],
    pub across: &'a [&'a str],
    pub columns: IndexSet<Vec<&'a str>>,
    pub rows: IndexMap<Vec<&'a str>, Vec<Option<&'a CellReport>>>,
    /// Rows that were left out because every cell passes, and others for want of room.
    pub left_out: (usize, usize),
}

fn values<'a>(cell: &'a CellReport, names: &[&str]) -> Vec<&'a str> {
    names.iter().map(|name| cell.axes.get(name).unwrap_or_default()).collect()
}

const CALM: u8 = 4;

fn urgency(cell: &CellReport) -> u8 {
    match cell.change {
        Change::Regressed | Change::Changed if !cell.known => 0,
        _ if cell.outcome.is_failure() && !cell.known => 1,
        Change::Fixed | Change::Inconclusive => 2,
        _ if cell.known => 3,
        _ => CALM,
    }
}

impl<'a> Layout<'a> {
    /// As many of `names` go across as leave the grid full and pass `fits`, which is given the
    /// number that go down and the number of columns. One always stays to name the rows.
    pub fn new(cells: &'a [CellReport], names: &'a [&'a str], fits: impl Fn(usize, usize) -> bool) -> Layout<'a> {
        let distinct = |names: &[&str]| cells.iter().map(|cell| values(cell, names)).dedup().unique().count();
        let is_good = |split: &usize| {
            let columns = distinct(&names[*split..]);
            fits(*split, columns) && distinct(&names[..*split]) * columns <= 2 * cells.len()
        };
        let split = (1..names.len()).rev().take(if cells.len() <= 24 { 1 } else { 3 }).take_while(is_good).last();
        let (down, across) = names.split_at(split.unwrap_or(names.len()));
        let mut columns = IndexSet::new();
        let placed = cells.iter().map(|cell| (columns.insert_full(values(cell, across)).0, cell)).collect_vec();
        let mut rows: IndexMap<_, Vec<_>> = IndexMap::new();
        for (column, cell) in placed {
            rows.entry(values(cell, down)).or_insert_with(|| vec![None; columns.len()])[column] = Some(cell);
        }
        Layout { down, across, columns, rows, left_out: (0, 0) }
    }

    /// Past `most` rows, those with nothing to see are left out, and then the last.
    pub fn at_most(mut self, most: usize) -> Layout<'a> {
        if self.rows.len() <= most {
            return self;
        }
        let worst = |row: &[Option<&CellReport>]| row.iter().flatten().map(|cell| urgency(cell)).min();
        let notable = self.rows.values().enumerate().filter(|(_, row)| worst(row) < Some(CALM)).collect_vec();
        // Rows that look alike take turns, so that one wide failure does not crowd the others out.
        let look = |row: &[Option<&'a CellReport>]| {
            row.iter().flatten().map(|cell| (&cell.signature, cell.change, cell.known)).sorted().dedup().collect_vec()
        };
        let alike = notable.iter().into_group_map_by(|(_, row)| look(row));
        let turns = alike
            .into_values()
            .flat_map(|rows| rows.into_iter().enumerate().map(|(turn, (index, row))| (turn, worst(row), *index)));
        let shown: std::collections::HashSet<usize> = turns.sorted().take(most).map(|(.., index)| index).collect();
        self.left_out = (self.rows.len() - notable.len(), notable.len() - shown.len());
        self.rows =
            self.rows.into_iter().enumerate().filter(|(index, _)| shown.contains(index)).map(|(_, row)| row).collect();
        self
    }

    /// What was left out, or nothing.
    pub fn omissions(&self) -> String {
        let kinds = [(self.left_out.0, "where every cell passes"), (self.left_out.1, "like those shown")];
        let present = kinds.iter().filter(|(rows, _)| *rows > 0);
        present.map(|(rows, which)| format!("{} {which}", crate::model::count(*rows, "row"))).join(", and ")
    }
}

pub fn short(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Pass => "pass",
        Outcome::ConfigureError => "config",
        Outcome::CompileError => "compile",
        Outcome::CompileIce => "ICE",
        Outcome::LinkError => "link",
        Outcome::DeviceLinkError => "devlink",
        Outcome::DeviceLinkCrash => "devcrash",
        Outcome::RuntimeNan => "NaN",
        Outcome::RuntimeCrash => "crash",
        Outcome::TestFailure => "tests",
        Outcome::OutOfMemory => "memory",
        Outcome::Timeout => "timeout",
        Outcome::Unknown => "unknown",
        Outcome::ModuleError => "module?",
        Outcome::ToolchainDrift => "drift?",
        Outcome::Infra => "infra?",
        Outcome::NotRun => "not-run?",
    }
}

/// The number of each bug in a report, from 1.
pub struct Numbers<'a>(HashMap<&'a str, usize>);

impl<'a> Numbers<'a> {
    pub fn of(report: &'a Report) -> Numbers<'a> {
        Numbers(report.bugs.iter().map(|bug| &*bug.signature).zip(1..).collect())
    }

    pub fn get(&self, cell: &CellReport) -> Option<usize> {
        self.0.get(cell.signature.as_deref()?).copied()
    }
}
