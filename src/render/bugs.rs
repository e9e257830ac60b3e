//! The failures of a sweep, grouped into bugs, each with its decisive lines.

use super::text::{Page, bold, brief, paint, safe};
use crate::model::{Bug, CellReport, Finding, Report, count, listing, pasteable, some};
use itertools::Itertools;

/// Bugs past the first number get one line each, and those past the second none.
const IN_FULL: usize = 12;
const LISTED: usize = 40;
const EVIDENCE: usize = 6;

pub fn evidence(page: &mut Page, indent: &str, finding: &Finding) {
    finding.evidence.iter().take(EVIDENCE).for_each(|line| page.quote(&format!("{indent}| "), line));
    finding.hint.iter().for_each(|hint| page.wrapped(&format!("{indent}hint:  "), hint));
}

/// What follows the number of a bug's cells.
pub fn blamed(bug: &Bug) -> String {
    let phrase = |cause: &String| match cause.strip_prefix("source: ") {
        Some(step) => format!(", blamed on the source: {step}"),
        None => format!(", where {cause}"),
    };
    bug.blame.cause.as_ref().map(phrase).unwrap_or_default()
}

/// All that blame has to say besides the cause.
pub fn caveats(bug: &Bug) -> Vec<String> {
    let innocent = &bug.blame.no_difference;
    let innocent = (!innocent.is_empty()).then(|| format!("{} made no difference", listing(innocent)));
    innocent.into_iter().chain(bug.blame.doubts.clone()).collect()
}

/// `concerns` picks the cells whose bugs are shown.
pub fn bugs(page: &mut Page, report: &Report, names: &[&str], concerns: impl Fn(&CellReport) -> bool) {
    let members = |bug| report.members(bug).collect_vec();
    let shown = (1..).zip(&report.bugs).filter(|(_, bug)| report.members(bug).any(&concerns)).collect_vec();
    if !shown.is_empty() {
        page.heading("Bugs");
    }
    for (place, (number, bug)) in shown.iter().enumerate().take(LISTED) {
        let (cells, outcome) = (members(bug), paint(bug.outcome).apply_to(bug.outcome));
        if place >= IN_FULL {
            page.quote(&format!("#{number} {outcome} in {}: ", count(bug.cells, "cell")), &bug.summary);
            continue;
        }
        let blame = blamed(bug);
        page.wrapped(
            &format!("{} {outcome} ", bold(&format!("#{number}"))),
            &format!("in {}{blame} [{}]", count(bug.cells, "cell"), bug.signature),
        );
        in_full(
            page,
            report,
            names,
            bug,
            &cells,
            cells.iter().find(|cell| concerns(cell) && !cell.known).unwrap_or(&cells[0]),
        );
        if place + 1 < shown.len() {
            page.line("");
        }
    }
    if shown.len() > LISTED {
        page.line(&format!("and {} more; --json has them all", shown.len() - LISTED));
    }
}

fn in_full(page: &mut Page, report: &Report, names: &[&str], bug: &Bug, cells: &[&CellReport], example: &CellReport) {
    let Some(finding) = example.finding(&bug.signature) else { return };
    page.wrapped("   ", &finding.summary);
    if example.new_lines.is_empty() {
        evidence(page, "   ", finding);
    } else {
        page.line("   lines that its last passing log lacks:");
        example.new_lines.iter().for_each(|line| page.quote("   + ", line));
    }
    let is_listed = |other: &Finding| report.bugs.iter().any(|bug| bug.signature == other.signature);
    let others =
        example.findings.iter().filter(|other| other.outcome == bug.outcome && !is_listed(other)).collect_vec();
    if !others.is_empty() {
        page.wrapped("   also:  ", &some(others.iter().map(|other| &other.summary), 2, "; "));
    }
    if let Some(own) = example.tests.as_ref().filter(|_| bug.tests > 0) {
        let hit = own.failed.iter().filter(|test| test.shows(&bug.signature)).map(|test| &test.name).collect_vec();
        let (failed, which) = (own.failed.len(), some(hit.iter(), 4, ", "));
        page.wrapped(
            "   tests: ",
            &format!("{failed} of {} failed, {} with this bug: {which}", own.passed + failed, hit.len()),
        );
    }
    caveats(bug).iter().for_each(|caveat| page.wrapped("   blame: ", caveat));
    let known = cells.iter().filter(|cell| cell.known).collect_vec();
    if !known.is_empty() {
        let part = if known.len() < cells.len() { format!("in {} of its cells", known.len()) } else { String::new() };
        let said = known
            .iter()
            .flat_map(|cell| cell.ticket.iter().chain(&cell.reason))
            .chain([&part])
            .filter(|text| !text.is_empty())
            .unique()
            .join("; ");
        page.wrapped("   known: ", if said.is_empty() { "no ticket" } else { &said });
    }
    page.wrapped("   cells: ", &some(cells.iter().map(|cell| brief(&cell.axes, names)), 4, "; "));
    // These are for pasting, so they are never wrapped.
    bug.blame.settle.iter().for_each(|command| page.line(&safe(&format!("   next:  {command}"))));
    let cell = brief(&example.axes, names).to_string();
    if !example.stages.is_empty() {
        page.line(&safe(&format!("   log:   floe log {} {}", report.sweep.id, pasteable(&cell))));
    }
    example.workdir.iter().for_each(|dir| page.line(&safe(&format!("   kept:  {}", dir.display()))));
}
