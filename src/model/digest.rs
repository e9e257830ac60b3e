//! A report in brief, for feeds and notifications.

use super::{CellReport, Change, Digest, Health, News, Outcome, Report, Sweep, count};
use indexmap::IndexMap;
use itertools::Itertools;

const NEWS: usize = 12;

fn health(cell: &CellReport) -> Health {
    match cell.change {
        _ if cell.known => Health::Passing,
        Change::Regressed => Health::Regressed,
        Change::Changed => Health::Changed,
        Change::Inconclusive => Health::Inconclusive,
        Change::Flaky => Health::Flaky,
        _ if cell.outcome == Outcome::Pass => Health::Passing,
        Change::New => Health::NewFailures,
        _ => Health::Failing,
    }
}

impl Digest {
    pub fn of(report: &Report) -> Digest {
        let cells = || report.cells.iter().filter(|cell| !cell.is_pending(report.sweep.state));
        let is_news = |cell: &&CellReport| {
            cell.is_news() && !(cell.change == Change::New && cell.known)
                || matches!(cell.change, Change::Inconclusive | Change::Flaky)
        };
        let mut groups: IndexMap<_, Vec<&CellReport>> = IndexMap::new();
        for cell in cells().filter(is_news) {
            let was = cell.against.as_ref().map(|against| against.outcome);
            groups.entry((cell.known, cell.change, cell.outcome, was, &cell.signature)).or_default().push(cell);
        }
        groups.sort_by_key(|(known, change, ..), cells| (*known, *change, std::cmp::Reverse(cells.len())));
        let news =
            |((known, change, outcome, was, signature), cells): ((_, _, _, _, &Option<String>), Vec<&CellReport>)| {
                News {
                    change,
                    outcome,
                    was,
                    known,
                    signature: signature.clone(),
                    summary: cells[0].summary.clone(),
                    blame: report
                        .bugs
                        .iter()
                        .find(|bug| Some(&bug.signature) == signature.as_ref())
                        .and_then(|bug| bug.blame.cause.clone()),
                    cells: cells.len(),
                    cell: cells[0].id,
                    axes: cells[0].axes.clone(),
                }
            };
        Digest {
            verdict: report.cells.iter().map(health).min().unwrap_or(Health::Inconclusive),
            changes: cells().counts_by(|cell| cell.change).into_iter().collect(),
            known: report.cells.iter().filter(|cell| cell.known).count(),
            removed_failures: report.removed.iter().filter(|gone| gone.outcome.is_failure()).count(),
            news: groups.into_iter().take(NEWS).map(news).collect(),
        }
    }

    /// Such as `2 regressed, 1 fixed`. Inconclusive cells are always counted.
    pub fn headline(&self, sweep: &Sweep) -> String {
        let number = |change: Change| self.changes.get(&change).copied().unwrap_or(0);
        let fresh =
            number(Change::Regressed) + number(Change::Changed) + number(Change::Flaky) + number(Change::StillFailing);
        let parts = [
            (number(Change::Regressed), "regressed"),
            (number(Change::Changed), "changed"),
            (sweep.counts.failed.saturating_sub(fresh), "new and failing"),
            (number(Change::Inconclusive), "inconclusive"),
            (number(Change::Flaky), "flaky"),
            (number(Change::Fixed), "fixed"),
            (number(Change::StillFailing), "still failing"),
            (self.removed_failures, "failing and removed"),
            (sweep.counts.cells - self.changes.values().sum::<usize>(), "to go"),
        ];
        let text =
            parts.iter().filter(|(cells, _)| *cells > 0).map(|(cells, what)| format!("{cells} {what}")).join(", ");
        let passed = format!("{} passed", count(sweep.counts.passed, "cell"));
        match self.known {
            _ if text.is_empty() => passed,
            0 => text,
            known
                if self.news.is_empty()
                    && self.removed_failures == 0
                    && sweep.ended.is_some()
                    && known == sweep.counts.failed =>
            {
                format!("{passed}, {}", count(known, "known failure"))
            }
            known => format!("{text} ({known} known)"),
        }
    }
}
