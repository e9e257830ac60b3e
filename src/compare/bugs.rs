//! Groups the findings of a sweep's cells by their signature.

use super::blame::Blamer;
use crate::model::{Bug, CellReport, Finding, Outcome};
use indexmap::IndexMap;
use std::cmp::Reverse;

/// Blame takes a pass over all cells for each bug, so the rarest of very many go without.
const BLAMED: usize = 100;

/// Every crash is a bug of its own; of a cell's ordinary errors, the first of each class is.
fn bugs_of(cell: &CellReport) -> impl Iterator<Item = &Finding> {
    cell.findings.iter().enumerate().filter_map(|(i, finding)| {
        let is_first = cell.findings[..i].iter().all(|earlier| earlier.outcome != finding.outcome);
        (i == 0 || cell.outcome.is_conclusive() && (finding.outcome.is_crash_of_a_tool() || is_first))
            .then_some(finding)
    })
}

/// Those in cells that are not known first, the inconclusive last, and otherwise the widest first.
pub fn bugs(cells: &[CellReport]) -> Vec<Bug> {
    let mut groups: IndexMap<&str, (&Finding, Vec<&CellReport>)> = IndexMap::new();
    for cell in cells {
        bugs_of(cell)
            .for_each(|finding| groups.entry(&finding.signature).or_insert((finding, Vec::new())).1.push(cell));
    }
    groups.sort_by_cached_key(|_, (finding, members)| {
        (!finding.outcome.is_conclusive(), members.iter().all(|cell| cell.known), Reverse(members.len()))
    });
    let blamer = std::cell::LazyCell::new(|| Blamer::new(cells));
    let bug = |(rank, (finding, members)): (usize, (&Finding, Vec<&CellReport>))| {
        let failed =
            members.iter().flat_map(|cell| &cell.tests).flat_map(|tests| &tests.failed).flat_map(|test| &test.finding);
        Bug {
            signature: finding.signature.clone(),
            outcome: finding.outcome,
            summary: finding.summary.clone(),
            cells: members.len(),
            blame: (rank < BLAMED && finding.outcome != Outcome::Infra)
                .then(|| blamer.blame(&members, finding.outcome))
                .flatten(),
            tests: failed.filter(|own| own.signature == finding.signature).count(),
            cell_ids: members.iter().map(|cell| cell.id).collect(),
        }
    };
    groups.into_values().enumerate().map(bug).collect()
}
