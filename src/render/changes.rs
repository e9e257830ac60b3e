//! What changed since the baselines, worst first.

use super::text::{Page, brief, paint};
use crate::model::{CellReport, Change, Outcome, Report, Runs, Shift, TestsReport, count, duration_text, some};
use indexmap::IndexMap;
use itertools::Itertools;

const GROUPS: usize = 25;
const CELLS: usize = 5;

fn test_changes(report: &TestsReport) -> Option<String> {
    let regressed = report.regressed.iter().map(|(outcome, names)| {
        let to = if *outcome == Outcome::RuntimeNan { "NaN".to_owned() } else { outcome.to_string() };
        format!("{} regressed to {to} ({})", count(names.len(), "test"), some(names.iter(), 3, ", "))
    });
    let others =
        [(&report.fixed, "fixed"), (&report.dropped, "not run")].into_iter().filter(|(names, _)| !names.is_empty());
    let text = regressed.chain(others.map(|(names, what)| format!("{} {what}", count(names.len(), "test")))).join(", ");
    (!text.is_empty()).then_some(text)
}

/// How often a cell that was run several times failed.
pub fn rate(Runs { runs, failures }: Runs) -> String {
    let share = (1..runs).contains(&failures).then(|| format!(" ({:.0}%)", 100.0 * failures as f64 / runs as f64));
    format!("failed {failures} of {}{}", count(runs, "run"), share.unwrap_or_default())
}

/// All that there is to say about a cell's change.
pub fn remarks(cell: &CellReport) -> Vec<String> {
    let runs = cell.runs.filter(|runs| runs.runs > 1).map(rate);
    let env = (!cell.env_changes.is_empty()).then(|| cell.env_changes.join("; "));
    runs.into_iter().chain(cell.tests.iter().filter_map(test_changes)).chain(cell.notes.clone()).chain(env).collect()
}

/// A cell, and what it was compared with if that is not simply itself.
pub fn cell_line(cell: &CellReport, names: &[&str]) -> String {
    let relative = cell.against.as_ref().filter(|against| against.axes.key() != cell.axes.key()).map(|against| {
        let differing: crate::model::Axes =
            against.axes.iter().filter(|(name, value)| cell.axes.get(name) != Some(value)).collect();
        if differing.names().next().is_some() {
            format!(" (against {differing})")
        } else {
            format!(" (against {})", against.axes)
        }
    });
    format!("{}{}", brief(&cell.axes, names), relative.unwrap_or_default())
}

fn group(page: &mut Page, cells: &[&CellReport], names: &[&str]) {
    cells.iter().take(CELLS).for_each(|cell| page.wrapped("    ", &cell_line(cell, names)));
    if cells.len() > CELLS {
        page.line(&format!("    and {} more", cells.len() - CELLS));
    }
}

/// Cells that changed in the same way.
pub struct Group<'a> {
    pub change: Change,
    pub notes: Vec<String>,
    pub cells: Vec<&'a CellReport>,
}

impl Group<'_> {
    /// `sign` comes before a bug's number.
    pub fn title(&self, report: &Report, sign: &str) -> String {
        let cell = self.cells[0];
        let bug = report.bugs.iter().position(|bug| Some(&bug.signature) == cell.signature.as_ref());
        let bug = bug.map(|index| format!(" ({sign}{})", index + 1)).unwrap_or_default();
        let from = cell.against.as_ref().map(|against| {
            let place =
                report.across.as_ref().map_or(format!("in sweep {}", against.sweep), |twin| format!("with {twin}"));
            format!("{} {place} -> ", against.outcome)
        });
        let further = match cell.further.filter(|_| cell.outcome != Outcome::Pass) {
            Some(true) => ", and got further",
            Some(false) => ", and got no further",
            None => "",
        };
        let (cells, known) = (count(self.cells.len(), "cell"), if cell.known { ", known" } else { "" });
        format!("{cells}: {}{}{bug}{further}{known}", from.unwrap_or_default(), cell.outcome)
    }
}

/// The worst first. `with_new` takes in failures that have no baseline.
pub fn groups(report: &Report, with_new: bool) -> Vec<Group<'_>> {
    let mut groups: IndexMap<_, Vec<&CellReport>> = IndexMap::new();
    let is_shown = |cell: &&CellReport| {
        let lost_tests = cell.tests.as_ref().is_some_and(|tests| !tests.dropped.is_empty());
        cell.is_news() && (with_new || cell.change != Change::New)
            || cell.change == Change::Flaky
            || lost_tests
            || !report.tried.is_empty() && cell.change == Change::StillFailing
    };
    for cell in report.cells.iter().filter(is_shown) {
        let against = cell.against.as_ref().map(|against| (against.sweep, against.outcome));
        let key = (cell.change, cell.known, cell.outcome, against, &cell.signature, cell.further, remarks(cell));
        groups.entry(key).or_default().push(cell);
    }
    groups.sort_by_key(|(change, known, ..), cells| (*change, *known, std::cmp::Reverse(cells.len())));
    groups.into_iter().map(|((change, .., notes), cells)| Group { change, notes, cells }).collect()
}

pub fn changes(page: &mut Page, report: &Report, names: &[&str], with_new: bool) {
    let groups = groups(report, with_new);
    if !groups.is_empty() {
        page.heading("Changes");
    }
    for own in groups.iter().take(GROUPS) {
        let look =
            if matches!(own.change, Change::Changed | Change::Flaky) { Outcome::Unknown } else { own.cells[0].outcome };
        page.wrapped(&format!("{} ", paint(look).bold().apply_to(own.change)), &own.title(report, "#"));
        own.notes.iter().for_each(|note| page.wrapped("  - ", note));
        group(page, &own.cells, names);
    }
    if groups.len() > GROUPS {
        let cells = groups.iter().skip(GROUPS).map(|own| own.cells.len()).sum();
        page.line(&format!("and {} more; --json has them all", count(cells, "cell")));
    }
    asides(page, report, names);
}

pub fn shift_text(shift: &Shift) -> String {
    match (&shift.metric, shift.value) {
        (None, time) => format!(
            "stage `{}` took {}, usually {}",
            shift.stage,
            duration_text(time.unwrap_or(0.0)),
            duration_text(shift.usual)
        ),
        (Some(metric), Some(value)) => {
            // The median of an even number of values has digits that none of them has.
            format!("{metric} is {value}, usually {}", format!("{:.11e}", shift.usual).parse().unwrap_or(shift.usual))
        }
        (Some(metric), None) => format!("{metric} is no longer printed"),
    }
}

fn asides(page: &mut Page, report: &Report, names: &[&str]) {
    let slower = report.cells.iter().flat_map(|cell| cell.slower.iter().map(move |shift| (cell, shift))).collect_vec();
    if !slower.is_empty() {
        page.heading("Slower, or off their metrics");
        slower.iter().take(GROUPS).for_each(|(cell, shift)| {
            page.wrapped("  ", &format!("{}: {}", brief(&cell.axes, names), shift_text(shift)))
        });
        page.wrapped(
            "  ",
            &if slower.len() > GROUPS { format!("and {} more", slower.len() - GROUPS) } else { String::new() },
        );
    }
    let measured = report
        .cells
        .iter()
        .filter(|cell| !cell.is_news() && cell.change != Change::Flaky || cell.outcome == Outcome::Pass);
    let measured = measured.filter_map(|cell| Some((rate(cell.runs?), cell))).into_group_map();
    for (rate, cells) in measured.into_iter().sorted_by(|a, b| a.0.cmp(&b.0)) {
        page.heading(&format!("Repeated: {} {rate}", count(cells.len(), "cell")));
        group(page, &cells, names);
    }
    let stale = report
        .cells
        .iter()
        .flat_map(|cell| cell.known_now_passing.iter().map(move |entry| (entry, cell)))
        .into_group_map();
    if !stale.is_empty() {
        page.heading("Known failures that now pass: their workarounds can go");
    }
    for (entry, cells) in stale.into_iter().sorted_by_key(|(entry, _)| *entry).take(GROUPS) {
        page.wrapped("  ", entry);
        group(page, &cells, names);
    }
    if !report.removed.is_empty() {
        page.heading(&format!("Removed from the matrix: {}", count(report.removed.len(), "cell")));
        page.wrapped(
            "  ",
            &some(report.removed.iter().map(|gone| format!("{} (was {})", gone.axes, gone.outcome)), CELLS, "; "),
        );
    }
    let quiet =
        report.cells.iter().filter(|cell| !cell.is_news() && cell.change != Change::Flaky && !cell.notes.is_empty());
    for (note, cells) in quiet.flat_map(|cell| &cell.notes).counts().into_iter().sorted().take(CELLS) {
        page.line("");
        page.wrapped("", &format!("No change in {}: {note}", count(cells, "cell")));
    }
}
