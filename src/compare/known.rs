//! Matches failures against a matrix's `known` entries.

use super::change::Side;
use crate::model::{CellResult, Change, Finding, Known, Outcome};
use itertools::Itertools;

fn describes(entry: &Known, finding: &Finding) -> bool {
    entry.outcome.is_none_or(|outcome| outcome == finding.outcome)
        && entry.signature.as_ref().is_none_or(|signature| *signature == finding.signature)
        && entry.text.as_ref().is_none_or(|text| finding.mentions(text))
}

fn names(entry: &Known, test: &str) -> bool {
    entry.tests.iter().any(|name| name == test || glob::Pattern::new(name).is_ok_and(|pattern| pattern.matches(test)))
}

/// The first entry that speaks of one finding in one cell.
pub fn entry_for<'a>(entries: &'a [Known], cell: &CellResult, finding: &Finding) -> Option<&'a Known> {
    let all = cell.tests();
    let tests = all.values().filter(|test| test.shows(&finding.signature));
    let reaches = |entry: &Known| entry.tests.is_empty() || tests.clone().any(|test| names(entry, &test.name));
    entries.iter().find(|entry| entry.when.matches(&cell.axes) && describes(entry, finding) && reaches(entry))
}

/// The entries that excuse a cell, if they cover every finding and every failed test.
pub fn excuse<'a>(entries: &'a [Known], cell: &CellResult) -> Option<Vec<&'a Known>> {
    let entries = entries.iter().filter(|entry| entry.when.matches(&cell.axes)).collect_vec();
    if entries.is_empty() {
        return None;
    }
    let tests =
        cell.tests().into_values().filter_map(|test| Some((&*test.name, test.finding.as_deref()?))).collect_vec();
    let of_log =
        cell.findings().into_iter().filter(|finding| tests.iter().all(|(_, own)| own.signature != finding.signature));
    let failures =
        of_log.map(|finding| (None, finding)).chain(tests.iter().map(|(name, finding)| (Some(*name), *finding)));
    let cover = |(test, finding): (Option<&str>, &Finding)| {
        // An entry that names no test must name the bug, or it would excuse tests that fail later.
        let reaches = |entry: &Known| match test {
            Some(_) if entry.tests.is_empty() => entry.text.is_some() || entry.signature.is_some(),
            Some(test) => names(entry, test),
            None => entry.tests.is_empty(),
        };
        entries
            .iter()
            .copied()
            .find(|entry| finding.outcome.is_conclusive() && reaches(entry) && describes(entry, finding))
    };
    failures.map(cover).collect()
}

/// The entries that expect a failure of this cell which did not come, so that a workaround can go.
pub fn now_passing(entries: &[Known], now: Side, before: Option<Side>, change: Change) -> Vec<String> {
    let (cell, passed) = (now.cell, now.outcome() == Outcome::Pass && change != Change::Changed);
    let is_stale = |entry: &&Known| {
        if !entry.tests.is_empty() {
            let named = cell.tests().into_values().filter(|test| names(entry, &test.name)).collect_vec();
            return !named.is_empty() && named.iter().all(|test| test.outcome == Outcome::Pass);
        }
        // With no `when`, an entry says nothing of cells that never had its failure.
        let had_it =
            before.is_some_and(|before| before.cell.findings().iter().any(|finding| describes(entry, finding)));
        passed && (had_it || !entry.when.0.is_empty())
    };
    let label = |entry: &Known| {
        let words = [&entry.ticket, &entry.reason, &entry.text, &entry.signature].into_iter().flatten().next().cloned();
        words.or(entry.outcome.map(|outcome| outcome.to_string())).unwrap_or("a known failure".to_owned())
    };
    entries.iter().filter(|entry| entry.when.matches(&cell.axes)).filter(is_stale).map(label).collect()
}
