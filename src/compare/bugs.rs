//! Groups the findings of a sweep's cells by their signature.

use super::blame::Blamer;
use crate::model::{Blame, Bug, CellReport, Finding, Inputs, Outcome, SweepId};
use indexmap::IndexMap;
use std::borrow::Borrow;
use std::cmp::Reverse;

/// The rarest of very many bugs go without blame.
const BLAMED: usize = 100;

/// Every crash is a bug of its own; of a cell's ordinary errors, the first of each class is.
pub fn is_bug(findings: &[impl Borrow<Finding>], index: usize) -> bool {
    let outcome = |index: usize| findings[index].borrow().outcome;
    let is_first = (0..index).all(|earlier| outcome(earlier) != outcome(index));
    index == 0 || outcome(0).is_conclusive() && (outcome(index).is_crash_of_a_tool() || is_first)
}

/// Those in cells that are not known first, the inconclusive last, and otherwise the widest first.
pub fn bugs(sweep: SweepId, inputs: &Inputs, cells: &[CellReport], with_blame: bool) -> Vec<Bug> {
    let mut groups: IndexMap<&str, (&Finding, Vec<usize>)> = IndexMap::new();
    for (position, cell) in cells.iter().enumerate() {
        for (_, finding) in cell.findings.iter().enumerate().filter(|(index, _)| is_bug(&cell.findings, *index)) {
            groups.entry(&finding.signature).or_insert((finding, Vec::new())).1.push(position);
        }
    }
    groups.sort_by_cached_key(|_, (finding, members)| {
        (!finding.outcome.is_conclusive(), members.iter().all(|cell| cells[*cell].known), Reverse(members.len()))
    });
    let blamer = std::cell::LazyCell::new(|| Blamer::new(sweep, inputs, cells));
    let bug = |(rank, (finding, members)): (usize, (&Finding, Vec<usize>))| {
        let failed = members.iter().flat_map(|cell| &cells[*cell].tests).flat_map(|tests| &tests.failed);
        let is_blamed = with_blame && rank < BLAMED && finding.outcome != Outcome::Infra;
        Bug {
            signature: finding.signature.clone(),
            outcome: finding.outcome,
            summary: finding.summary.clone(),
            cells: members.len(),
            blame: if is_blamed { blamer.blame(finding, &members) } else { Blame::default() },
            tests: failed.flat_map(|test| &test.finding).filter(|own| own.signature == finding.signature).count(),
            cell_ids: members.iter().map(|cell| cells[*cell].id).collect(),
        }
    };
    groups.into_values().enumerate().map(bug).collect()
}
