//! The simplest condition on the axes that picks out a bug's cells.

use crate::model::{CellReport, Outcome, is_version_axis, natural_order};
use itertools::Itertools;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

/// A condition on more axes than this explains nothing.
const MAX_TERMS: usize = 4;

struct Axis<'a> {
    name: &'a str,
    /// In order.
    values: Vec<&'a str>,
    is_version: bool,
    /// For each cell, the index of its value.
    of_cell: Vec<usize>,
}

pub struct Blamer<'a> {
    cells: &'a [CellReport],
    axes: Vec<Axis<'a>>,
}

impl<'a> Blamer<'a> {
    /// `cells` are all of a sweep's, in order.
    pub fn new(cells: &'a [CellReport]) -> Blamer<'a> {
        let axis = |name: &'a str| {
            let own = cells.iter().map(|cell| cell.axes.get(name).unwrap_or_default());
            let values = own.clone().unique().sorted_by(|a, b| natural_order(a, b)).collect_vec();
            let index: HashMap<&str, usize> = values.iter().copied().zip(0..).collect();
            Axis {
                name,
                is_version: is_version_axis(values.iter().copied()),
                of_cell: own.map(|value| index[value]).collect(),
                values,
            }
        };
        Blamer { cells, axes: cells.iter().take(1).flat_map(|cell| cell.axes.names()).map(axis).collect() }
    }

    pub fn blame(&self, members: &[&CellReport], outcome: Outcome) -> Option<String> {
        let ids: HashSet<usize> = members.iter().map(|cell| cell.id.0 as usize).collect();
        let stage = members
            .iter()
            .filter_map(|cell| cell.stages.iter().rposition(|stage| stage.outcome != Outcome::Pass))
            .max()
            .unwrap_or(0);
        // Only a cell that got through the bug's stage shows that it is free of the bug.
        let is_clean = |cell: &CellReport| {
            cell.outcome.is_conclusive()
                && (!outcome.is_conclusive()
                    || cell.stages.get(stage).is_some_and(|stage| stage.outcome == Outcome::Pass))
        };
        let with_bug = |axis: &Axis| {
            let mut seen = vec![false; axis.values.len()];
            ids.iter().for_each(|cell| seen[axis.of_cell[*cell]] = true);
            seen
        };
        let affected = self.axes.iter().map(with_bug).collect_vec();
        // For each clean cell, the axes on which it has a value that the bug was never seen with.
        let escapes = |cell: usize| {
            self.axes
                .iter()
                .zip(&affected)
                .enumerate()
                .map(|(bit, (axis, seen))| u32::from(!seen[axis.of_cell[cell]]) << bit)
                .sum()
        };
        let clean = self.cells.iter().enumerate().filter(|(i, cell)| is_clean(cell) && !ids.contains(i));
        let masks: HashSet<u32> = clean.map(|(i, _)| escapes(i)).collect();
        if masks.is_empty() || masks.contains(&0) {
            return None;
        }
        // Of axes that tell the cells apart equally well, the finest is the likeliest cause.
        let finest_first =
            (0..self.axes.len()).sorted_by_key(|i| Reverse((self.axes[*i].values.len(), *i))).collect_vec();
        let mut sets = (1..=MAX_TERMS).flat_map(|size| finest_first.iter().copied().combinations(size));
        let chosen = sets.find(|set| masks.iter().all(|mask| set.iter().any(|axis| mask >> axis & 1 == 1)))?;
        Some(chosen.into_iter().sorted().map(|i| self.axes[i].term(&affected[i])).join(" and "))
    }
}

impl Axis<'_> {
    fn term(&self, affected: &[bool]) -> String {
        let (name, hit) = (self.name, affected.iter().positions(|hit| *hit).collect_vec());
        let (first, last) = (hit[0], hit[hit.len() - 1]);
        let is_range = self.is_version && hit.len() == last - first + 1;
        match (self.values[first], self.values[last]) {
            (only, _) if first == last => format!("{name} = {only}"),
            (low, _) if is_range && last + 1 == self.values.len() => format!("{name} >= {low}"),
            (_, high) if is_range && first == 0 => format!("{name} <= {high}"),
            (low, high) if is_range => format!("{name} >= {low} and {name} <= {high}"),
            _ => format!("{name} in [{}]", hit.iter().map(|i| self.values[*i]).join(", ")),
        }
    }
}
