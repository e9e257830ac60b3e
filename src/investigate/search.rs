//! Finds where a history changes: which points to probe next, and when the answer is in. No I/O.

use fixedbitset::FixedBitSet;
use itertools::Itertools;

/// Which side of the change a point is on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    Before,
    After,
    /// It cannot be tested.
    Skipped,
}

#[derive(Debug, PartialEq)]
pub enum Next {
    Probe(Vec<usize>),
    /// The change is at one of these, in order. All but the last were skipped.
    Among(Vec<usize>),
    /// No point is known to be after it, and none is left to try.
    Nowhere,
}

pub struct Search {
    /// For each point, itself and all that it descends from.
    lineage: Vec<FixedBitSet>,
    pub sides: Vec<Option<Side>>,
    /// If the history changes back and forth, the last change is found unless this is set.
    pub wants_the_earliest: bool,
}

impl Search {
    /// Each point's parents must come before it.
    pub fn new(parents: &[Vec<usize>]) -> Search {
        let mut lineage: Vec<FixedBitSet> = Vec::new();
        for (point, parents) in parents.iter().enumerate() {
            let mut own = FixedBitSet::with_capacity(point + 1);
            own.insert(point);
            parents.iter().for_each(|parent| own.union_with(&lineage[*parent]));
            lineage.push(own);
        }
        Search { sides: vec![None; lineage.len()], lineage, wants_the_earliest: false }
    }

    fn on(&self, side: Option<Side>) -> impl DoubleEndedIterator<Item = usize> {
        self.sides.iter().positions(move |own| *own == side)
    }

    /// Whether a point descends from one that is after the change.
    fn follows_a_change(&self, point: usize) -> bool {
        self.on(Some(Side::After)).any(|other| self.lineage[point].contains(other))
    }

    pub fn has_relapsed(&self) -> bool {
        self.on(Some(Side::Before)).any(|point| self.follows_a_change(point))
    }

    pub fn next(&self, width: usize) -> Next {
        let mut ruled_out = FixedBitSet::with_capacity(self.sides.len());
        let before =
            self.on(Some(Side::Before)).filter(|point| !self.wants_the_earliest || !self.follows_a_change(*point));
        before.for_each(|point| ruled_out.union_with(&self.lineage[point]));
        let after = self.on(Some(Side::After)).filter(|point| !ruled_out[*point]);
        let Some(upper) = after.min_by_key(|point| self.lineage[*point].difference_count(&ruled_out)) else {
            let newest = self.on(None).rfind(|point| !ruled_out[*point]);
            return newest.map_or(Next::Nowhere, |point| Next::Probe(vec![point]));
        };
        let mut suspects = self.lineage[upper].clone();
        suspects.difference_with(&ruled_out);
        // A point's weight is the number of suspects that are left if it turns out to be after the change.
        let weighed = |point: usize| (point, self.lineage[point].intersection_count(&suspects));
        let (mut untried, tried): (Vec<_>, Vec<_>) =
            suspects.ones().map(weighed).partition(|(point, _)| self.sides[*point].is_none());
        let mut cuts = tried.into_iter().map(|(_, weight)| weight).chain([0]).collect_vec();
        let mut probes = Vec::new();
        // Each goes as far as can be from the ends, from the others, and from points that were skipped.
        while probes.len() < width
            && let Some(best) =
                untried.iter().position_max_by_key(|(_, weight)| cuts.iter().map(|cut| cut.abs_diff(*weight)).min())
        {
            let (point, weight) = untried.remove(best);
            probes.push(point);
            cuts.push(weight);
        }
        if probes.is_empty() { Next::Among(suspects.ones().collect()) } else { Next::Probe(probes) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn line(points: usize) -> Search {
        Search::new(&(0..points).map(|point| point.checked_sub(1).into_iter().collect()).collect_vec())
    }

    /// The answer, and the numbers of probes and of rounds.
    fn finish(mut search: Search, width: usize, truth: impl Fn(usize) -> Side) -> (Next, usize, usize) {
        let (mut probes, mut rounds) = (0, 0);
        loop {
            let Next::Probe(points) = search.next(width) else { return (search.next(width), probes, rounds) };
            (probes, rounds) = (probes + points.len(), rounds + 1);
            points.into_iter().for_each(|point| assert!(search.sides[point].replace(truth(point)).is_none()));
        }
    }

    #[test]
    fn one_slot_takes_the_logarithm_and_one_more() {
        for (points, first) in (1..70usize).flat_map(|points| (0..points).map(move |first| (points, first))) {
            let (answer, probes, _) =
                finish(line(points), 1, |point| if point < first { Side::Before } else { Side::After });
            assert_eq!(answer, Next::Among(vec![first]));
            assert!(probes as u32 <= points.next_power_of_two().ilog2() + 1, "{probes} for {first} of {points}");
        }
    }

    #[test]
    fn more_slots_take_fewer_rounds() {
        let rounds = |width| finish(line(4096), width, |point| if point < 1234 { Side::Before } else { Side::After }).2;
        assert_eq!((rounds(1), rounds(3), rounds(7)), (13, 7, 5));
    }

    #[test]
    fn a_history_that_never_changes_takes_one_probe() {
        assert_eq!(finish(line(100), 4, |_| Side::Before), (Next::Nowhere, 1, 1));
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(300))]

        #[test]
        fn the_culprit_is_always_in_the_answer(
            merges in proptest::collection::vec((any::<usize>(), any::<usize>(), 0..5), 2..60),
            culprit: usize,
            width in 1..5usize,
        ) {
            let last = merges.len();
            let branches = merges.iter().enumerate().map(|(point, (a, b, _))| if point == 0 { vec![] } else { vec![a % point, b % point] });
            let search = Search::new(&branches.chain([(0..last).collect()]).collect_vec());
            let (lineage, culprit) = (search.lineage.clone(), culprit % last);
            let is_broken = |point: usize| merges.get(point).is_some_and(|merge| merge.2 == 0);
            let truth = |point: usize| match (is_broken(point), lineage[point].contains(culprit)) {
                (true, _) => Side::Skipped,
                (_, true) => Side::After,
                _ => Side::Before,
            };
            let (Next::Among(answer), ..) = finish(search, width, truth) else { panic!("no answer") };
            prop_assert!(answer.contains(&culprit));
            prop_assert!(answer[..answer.len() - 1].iter().all(|point| is_broken(*point)));
        }
    }
}
