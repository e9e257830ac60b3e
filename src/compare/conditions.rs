//! The simplest condition on the axes that tells the cells with a bug from those without.

use crate::model::{Axes, is_version_axis, natural_order};
use fixedbitset::FixedBitSet as Cells;
use itertools::Itertools;
use std::cmp::Reverse;
use std::collections::HashMap;

/// A condition longer than this explains nothing.
const MAX_TERMS: usize = 4;
const MAX_CLAUSES: usize = 3;
/// The combinations of axes to try for one bug.
const EFFORT: usize = 3000;

pub struct Axis<'a> {
    pub name: &'a str,
    /// In order, each with the cells that have it.
    pub values: Vec<(&'a str, Cells)>,
    pub is_version: bool,
}

/// Cells by their values. Only the axes that vary are here.
pub struct Space<'a> {
    pub cells: Vec<&'a Axes>,
    pub axes: Vec<Axis<'a>>,
}

/// One axis, and the positions of the values that it may have.
#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    pub axis: usize,
    pub values: Vec<usize>,
}

/// Terms that must all hold.
pub type Clause = Vec<Term>;

pub struct Explanation {
    /// Any one of them may hold.
    pub clauses: Vec<Clause>,
    /// Clauses that are as short as the only one, and fit as well.
    pub rivals: Vec<Clause>,
}

impl<'a> Space<'a> {
    /// The first cell names the axes.
    pub fn new(cells: Vec<&'a Axes>) -> Space<'a> {
        let axis = |name: &'a str| {
            let mut holders: HashMap<&str, Cells> = HashMap::new();
            // Neighbours mostly share a value, so whole stretches are looked up at once.
            let mut start = 0;
            for (length, value) in cells.iter().map(|cell| cell.get(name).unwrap_or_default()).dedup_with_count() {
                let stretch = start..start + length;
                holders.entry(value).or_insert_with(|| Cells::with_capacity(cells.len())).insert_range(stretch);
                start += length;
            }
            let values = holders.into_iter().sorted_by(|a, b| natural_order(a.0, b.0)).collect_vec();
            Axis { name, is_version: is_version_axis(values.iter().map(|(value, _)| *value)), values }
        };
        let axes = cells.iter().take(1).flat_map(|cell| cell.names()).map(axis).filter(|axis| axis.values.len() > 1);
        Space { axes: axes.collect(), cells }
    }

    pub fn set(&self, cells: impl IntoIterator<Item = usize>) -> Cells {
        let mut set = Cells::with_capacity(self.cells.len());
        set.extend(cells);
        set
    }

    /// The values that some cells have on one axis.
    pub fn term_of(&self, axis: usize, cells: &Cells) -> Term {
        let values = self.axes[axis].values.iter().positions(|(_, holders)| !holders.is_disjoint(cells));
        Term { axis, values: values.collect() }
    }

    /// The cells that meet every term.
    pub fn matching<'t>(&self, terms: impl IntoIterator<Item = &'t Term>) -> Cells {
        let mut all = self.set([]);
        all.insert_range(..);
        for Term { axis, values } in terms {
            let mut any = self.set([]);
            values.iter().for_each(|value| any.union_with(&self.axes[*axis].values[*value].1));
            all.intersect_with(&any);
        }
        all
    }

    /// A condition that all of `members` meet and none of `clean`. Other cells may fall either way.
    pub fn explain(&self, members: &Cells, clean: &Cells) -> Option<Explanation> {
        if clean.is_clear() {
            return None;
        }
        let mut fitting = self.shortest(members, clean).into_iter();
        if let Some(best) = fitting.next() {
            return Some(Explanation { clauses: vec![best], rivals: fitting.collect() });
        }
        let (mut left, mut clauses) = (members.clone(), Vec::new());
        while let Some(seed) = left.minimum() {
            let shortest = self.shortest(&self.set([seed]), clean).into_iter();
            let grown = shortest.map(|clause| self.widened(clause, members, clean));
            let clause = grown.min_by_key(|clause| Reverse(self.matching(clause).intersection_count(&left)));
            let clause = clause.filter(|_| clauses.len() < MAX_CLAUSES)?;
            left.difference_with(&self.matching(&clause));
            clauses.push(clause);
        }
        Some(Explanation { clauses, rivals: Vec::new() })
    }

    /// Every shortest clause that fits. Of axes that do equally well, the finest is the likeliest
    /// cause, and then a compiler.
    fn shortest(&self, members: &Cells, clean: &Cells) -> Vec<Clause> {
        let likelihood = |Axis { values, name, .. }: &Axis| (values.len(), super::works::names_a_compiler(name));
        let finest_first = (0..self.axes.len()).sorted_by_key(|axis| Reverse((likelihood(&self.axes[*axis]), *axis)));
        let terms = finest_first.map(|axis| self.term_of(axis, members));
        let telling = terms.filter(|term| term.values.len() < self.axes[term.axis].values.len());
        // Each with the clean cells that it fails to rule out.
        let terms = telling.map(|term| (&self.matching([&term]) & clean, term)).collect_vec();
        let fits = |set: &[&(Cells, Term)]| set.iter().fold(clean.clone(), |left, (own, _)| &left & own).is_clear();
        if !fits(&terms.iter().collect_vec()) {
            return Vec::new();
        }
        let clause = |set: Vec<&(Cells, Term)>| {
            set.iter().map(|(_, term)| term.clone()).sorted_by_key(|term| term.axis).collect()
        };
        let of_size =
            |size| terms.iter().combinations(size).take(EFFORT).filter(|set| fits(set)).map(clause).collect_vec();
        (1..=MAX_TERMS).map(of_size).find(|found| !found.is_empty()).unwrap_or_default()
    }

    /// With every further value that brings in members and no clean cell.
    fn widened(&self, mut clause: Clause, members: &Cells, clean: &Cells) -> Clause {
        for place in 0..clause.len() {
            let others = self.matching(clause[..place].iter().chain(&clause[place + 1..]));
            let is_guilty = |(_, holders): &(&str, Cells)| {
                let cells = holders & &others;
                !cells.is_disjoint(members) && cells.is_disjoint(clean)
            };
            let guilty = self.axes[clause[place].axis].values.iter().positions(is_guilty);
            clause[place].values = guilty.collect();
        }
        clause
    }

    pub fn values(&self, term: &Term) -> Vec<&'a str> {
        term.values.iter().map(|value| self.axes[term.axis].values[*value].0).collect()
    }

    /// For several neighbouring versions, their bounds; a side that is open has none.
    pub fn range(&self, term: &Term) -> Option<Vec<(&'static str, &'a str)>> {
        let (axis, first, last) = (&self.axes[term.axis], term.values[0], *term.values.last()?);
        let bounds = [(">=", first, first > 0), ("<=", last, last + 1 < axis.values.len())];
        let closed = bounds.into_iter().filter(|(.., is_closed)| *is_closed);
        let is_range = axis.is_version && first < last && term.values.len() == last - first + 1;
        is_range.then(|| closed.map(|(sign, value, _)| (sign, axis.values[value].0)).collect())
    }

    pub fn text(&self, clause: &[Term]) -> String {
        let term = |term: &Term| {
            let name = self.axes[term.axis].name;
            match (self.range(term), &self.values(term)[..]) {
                (Some(bounds), _) if !bounds.is_empty() => {
                    bounds.iter().map(|(sign, value)| format!("{name} {sign} {value}")).join(" and ")
                }
                (_, [only]) => format!("{name} = {only}"),
                (_, values) => format!("{name} in [{}]", values.join(", ")),
            }
        };
        clause.iter().map(term).join(" and ")
    }
}
