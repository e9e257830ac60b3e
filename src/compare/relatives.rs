//! Finds the earlier cell that is most like one with no history of its own.

use crate::model::{Axes, SweepId, is_version_axis, natural_order};
use itertools::Itertools;
use std::cmp::{Ordering, Reverse};
use std::collections::{HashMap, HashSet};

/// For the values of some axes, the candidates that have them, ordered by their other versions.
type Index<'a> = HashMap<Vec<&'a str>, Vec<usize>>;

pub struct Relatives<'a> {
    candidates: &'a [(SweepId, &'a Axes)],
    /// The candidates that have the same axes.
    shapes: Vec<Shape<'a>>,
    /// The values of each version axis, in order.
    versions: HashMap<&'a str, Vec<&'a str>>,
}

struct Shape<'a> {
    names: Vec<&'a str>,
    members: Vec<usize>,
    values: HashSet<(&'a str, &'a str)>,
    /// By the axes that must be equal.
    indexes: HashMap<Vec<&'a str>, Index<'a>>,
}

fn values_of<'a>(axes: &'a Axes, names: &[&str]) -> Vec<&'a str> {
    names.iter().filter_map(|name| axes.get(name)).collect()
}

impl<'a> Relatives<'a> {
    /// `cells` are those that relatives will be asked for.
    pub fn new(candidates: &'a [(SweepId, &'a Axes)], cells: impl Iterator<Item = &'a Axes>) -> Relatives<'a> {
        let mut versions =
            candidates.iter().map(|(_, axes)| *axes).chain(cells).flat_map(Axes::iter).unique().into_group_map();
        versions.retain(|_, values| is_version_axis(values.iter().copied()));
        versions.values_mut().for_each(|values| values.sort_by(|a, b| natural_order(a, b)));
        let by_names = (0..candidates.len()).into_group_map_by(|i| candidates[*i].1.names().sorted().collect_vec());
        let shape = |(names, members): (Vec<&'a str>, Vec<usize>)| Shape {
            values: members.iter().flat_map(|i| candidates[*i].1.iter()).collect(),
            names,
            members,
            indexes: HashMap::new(),
        };
        Relatives { candidates, shapes: by_names.into_iter().sorted().map(shape).collect(), versions }
    }

    /// Equal on every shared axis that is no version; then with the fewest differing axes; then the
    /// closest older version, or failing that the closest newer; then the latest sweep.
    pub fn nearest(&mut self, cell: &'a Axes) -> Option<usize> {
        let found = (0..self.shapes.len()).flat_map(|shape| self.closest_in(shape, cell)).collect_vec();
        found.into_iter().min_by_key(|i| {
            let (sweep, other) = self.candidates[*i];
            let rank = |axis: &str, value: &str| {
                self.versions[axis].partition_point(|known| natural_order(known, value).is_lt())
            };
            let differing = cell
                .iter()
                .filter_map(|(axis, own)| Some((axis, own, other.get(axis).filter(|theirs| *theirs != own)?)));
            let steps = differing.map(|(axis, own, theirs)| (rank(axis, own), rank(axis, theirs))).collect_vec();
            let unshared = cell.names().filter(|axis| other.get(axis).is_none()).count()
                + other.names().filter(|axis| cell.get(axis).is_none()).count();
            let newer = steps.iter().filter(|(own, theirs)| theirs > own).count();
            (
                steps.len() + unshared,
                newer,
                steps.iter().map(|(own, theirs)| own.abs_diff(*theirs)).sum::<usize>(),
                Reverse(sweep),
                *i,
            )
        })
    }

    /// The neighbours of a cell among those of one shape that differ from it on the fewest axes.
    fn closest_in(&mut self, shape: usize, cell: &'a Axes) -> Vec<usize> {
        let (candidates, shape) = (self.candidates, &mut self.shapes[shape]);
        let shared = cell.iter().filter(|(axis, _)| shape.names.contains(axis)).collect_vec();
        let is_version = |axis: &str| self.versions.contains_key(axis);
        if shared.is_empty() || shared.iter().any(|pair| !is_version(pair.0) && !shape.values.contains(pair)) {
            return Vec::new();
        }
        let (free, forced): (Vec<_>, Vec<_>) =
            shared.iter().filter(|(axis, _)| is_version(axis)).partition(|pair| shape.values.contains(pair));
        for size in 0..=free.len() {
            let mut found = Vec::new();
            for chosen in free.iter().combinations(size) {
                let differs = |axis: &&str| {
                    forced.iter().chain(chosen.iter().copied()).any(|(other, _): &(&str, &str)| other == axis)
                };
                let (differing, equal): (Vec<&str>, Vec<&str>) =
                    shared.iter().map(|(axis, _)| *axis).partition(differs);
                let order = |a: &Axes, b: &Axes| {
                    let pairs = values_of(a, &differing).into_iter().zip(values_of(b, &differing));
                    pairs.map(|(a, b)| natural_order(a, b)).find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
                };
                let index = shape.indexes.entry(equal.clone()).or_insert_with(|| {
                    let ordered = shape.members.iter().copied().sorted_by(|a, b| {
                        order(candidates[*a].1, candidates[*b].1).then(candidates[*a].0.cmp(&candidates[*b].0))
                    });
                    ordered.into_group_map_by(|i| values_of(candidates[*i].1, &equal))
                });
                if let Some(bucket) = index.get(&values_of(cell, &equal)) {
                    // With one differing axis the nearest is adjacent; with more, it is close by.
                    let at = bucket.partition_point(|i| order(candidates[*i].1, cell).is_le());
                    let reach = if differing.len() > 1 { 16 } else { 1 };
                    found.extend(&bucket[at.saturating_sub(reach)..bucket.len().min(at + reach)]);
                }
            }
            if !found.is_empty() {
                return found;
            }
        }
        Vec::new()
    }
}
