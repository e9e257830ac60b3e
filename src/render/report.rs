//! A sweep's report: its headline, its grid, its bugs and its changes.

use super::text::{Page, bold, safe, varying};
use super::{bugs, changes, grid};
use crate::model::{CellReport, Change, Counts, Outcome, Report, Sweep, SweepState, count, duration_text, some};
use itertools::Itertools;

#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    Whole,
    Changes,
}

pub fn tally(Counts { cells, passed, failed, inconclusive }: Counts, known: usize) -> String {
    let known = if known > 0 { format!(" ({known} known)") } else { String::new() };
    let open = cells - passed - failed - inconclusive;
    let open = if open > 0 { format!(", {open} to go") } else { String::new() };
    format!("{passed} passed, {failed} failed{known}, {inconclusive} inconclusive{open}")
}

pub fn lasted(sweep: &Sweep) -> Option<String> {
    sweep.ended.map(|ended| duration_text(ended.duration_since(sweep.started).as_secs_f64()))
}

pub fn report(report: &Report, detail: Detail) -> String {
    let (mut page, sweep) = (Page::default(), &report.sweep);
    let names = varying(report.cells.iter().map(|cell| &cell.axes));
    let time = lasted(sweep)
        .map(|time| format!(" {} {time}", if sweep.state == SweepState::Finished { "in" } else { "after" }))
        .unwrap_or_default();
    let cost =
        if sweep.node_hours > 0.0 { format!(", using {:.3} node-hours", sweep.node_hours) } else { String::new() };
    let title = bold(&format!("{} {} of {}", if sweep.trial { "Trial" } else { "Sweep" }, sweep.id, sweep.matrix));
    page.wrapped(&format!("{title}: "), &format!("{}{time}{cost}", sweep.state));
    let known = report.cells.iter().filter(|cell| cell.known).count();
    page.wrapped("", &format!("{}: {}", count(sweep.counts.cells, "cell"), tally(sweep.counts, known)));
    page.wrapped("", &comparison(report));
    report.waiting.iter().for_each(|why| page.wrapped("waiting: ", why));
    let fixed = report.cells[0]
        .axes
        .iter()
        .filter(|(name, _)| !names.contains(name))
        .map(|(name, value)| format!("{name}={value}"))
        .join(", ");
    page.wrapped("Every cell has ", &fixed);

    if detail == Detail::Whole {
        page.line("");
        grid::grid(&mut page, report, &names);
        works(&mut page, report);
    }
    bugs::bugs(&mut page, report, &names, |cell| {
        detail == Detail::Whole || cell.is_news() || matches!(cell.change, Change::Inconclusive | Change::Flaky)
    });
    changes::changes(
        &mut page,
        report,
        &names,
        detail == Detail::Changes || report.cells.iter().any(|cell| cell.against.is_some()),
    );
    if sweep.trial && sweep.state != SweepState::Running {
        answer(&mut page, report);
    }
    page.0
}

/// With both `gcc-` and `clang-`, each has its own newest.
pub fn kind_of_works(report: &Report) -> &'static str {
    if report.works.len() > 1 { "of its family" } else { "toolchain" }
}

/// The commands are for pasting, so they are never wrapped.
fn works(page: &mut Page, report: &Report) {
    for works in &report.works {
        let toolchain = works.toolchain.iter().map(|(axis, value)| format!("{axis}={value}")).join(", ");
        page.heading(&format!("Newest {} that passes on every backend: {toolchain}", kind_of_works(report)));
        for loading in works.modules.iter().take(4) {
            loading.when.names().take(1).for_each(|_| page.line(&safe(&format!("  # {}", loading.when))));
            loading.commands.iter().for_each(|command| page.line(&safe(&format!("  {command}"))));
        }
    }
}

/// What the cells were compared with, and how that came out.
pub fn comparison(report: &Report) -> String {
    let compared = report.cells.iter().filter(|cell| cell.change != Change::Inconclusive);
    let sweeps =
        report.cells.iter().filter_map(|cell| Some(cell.against.as_ref()?.sweep)).unique().sorted().rev().collect_vec();
    if sweeps.is_empty() {
        return "There is no earlier result to compare with.".to_owned();
    }
    let relatives = compared
        .clone()
        .filter(|cell| cell.against.as_ref().is_some_and(|against| against.axes.key() != cell.axes.key()))
        .count();
    let relatives = if relatives > 0 && report.across.is_none() {
        format!(" ({} by a nearest relative)", count(relatives, "cell"))
    } else {
        String::new()
    };
    let changes = compared
        .counts_by(|cell| cell.change)
        .into_iter()
        .sorted()
        .map(|(change, cells)| format!("{cells} {change}"))
        .join(", ");
    let slower = report.cells.iter().filter(|cell| !cell.slower.is_empty()).count();
    let changes = if slower > 0 { format!("{changes}; {slower} slower or off a metric") } else { changes };
    let is_calm = slower == 0
        && report.cells.iter().all(|cell| matches!(cell.change, Change::StillPassing | Change::StillFailing));
    let outcome = if is_calm {
        format!("no changes ({changes})")
    } else if changes.is_empty() {
        "nothing conclusive".to_owned()
    } else {
        changes
    };
    if let Some(twin) = &report.across {
        return format!("Against the cells with {twin}: {outcome}");
    }
    format!(
        "Against sweep{} {}{relatives}: {outcome}",
        if sweeps.len() == 1 { "" } else { "s" },
        some(sweeps.iter(), 4, ", ")
    )
}

/// What a trial fixes, what it breaks, and what stays broken.
fn answer(page: &mut Page, report: &Report) {
    page.heading(&format!(
        "With {}",
        if report.tried.is_empty() { "nothing changed".to_owned() } else { report.tried.join(", ") }
    ));
    let number = |cell: &CellReport| report.bugs.iter().position(|bug| Some(&bug.signature) == cell.signature.as_ref());
    let mut line = |lead: &str, always: bool, test: &dyn Fn(&CellReport) -> bool| {
        let cells = report.cells.iter().filter(|cell| test(cell)).collect_vec();
        let what = |cell: &&CellReport| match (cell.outcome, &cell.against, number(cell)) {
            (Outcome::Pass, Some(against), _) if against.outcome != Outcome::Pass => {
                Some(format!("was {}", against.outcome))
            }
            (Outcome::Pass, ..) => None,
            (outcome, _, number) => {
                Some(format!("{outcome}{}", number.map(|i| format!(" #{}", i + 1)).unwrap_or_default()))
            }
        };
        let kinds = cells.iter().filter_map(what).unique().collect_vec();
        let kinds = if kinds.is_empty() { String::new() } else { format!(" ({})", some(kinds.iter(), 4, ", ")) };
        if always || !cells.is_empty() {
            page.wrapped(
                &format!("  {lead:14}"),
                &if cells.is_empty() { "nothing".to_owned() } else { format!("{}{kinds}", count(cells.len(), "cell")) },
            );
        }
    };
    line("fixes:", true, &|cell| cell.change == Change::Fixed);
    line("breaks:", true, &|cell| cell.change == Change::Regressed);
    line("stays broken:", true, &|cell| matches!(cell.change, Change::StillFailing | Change::Changed));
    line("still passes:", false, &|cell| cell.change == Change::StillPassing);
    line("flaky:", false, &|cell| cell.change == Change::Flaky);
    line("no baseline:", false, &|cell| cell.change == Change::New);
    line("cannot tell:", false, &|cell| cell.change == Change::Inconclusive);
}
