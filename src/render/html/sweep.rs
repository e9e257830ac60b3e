//! A sweep's page, which also compares two sweeps.

use super::frame::{Refresh, frame};
use super::grid::grid;
use super::parts::*;
use super::site::{Page, Site};
use crate::model::{Bug, CellReport, Digest, Outcome, Report, Sweep, SweepId, SweepState, count};
use crate::render::bugs::caveats;
use crate::render::changes::{groups, shift_text};
use crate::render::report::{comparison, kind_of_works, lasted};
use crate::render::text::{brief, varying};
use itertools::Itertools;
use maud::{Markup, html};

const LISTED: usize = 30;
const CELLS: usize = 6;

fn cells<'a>(
    site: &Site,
    report: &Report,
    names: &[&str],
    cells: impl Iterator<Item = &'a CellReport> + Clone,
) -> Markup {
    html! {
        div.cells {
            @for cell in cells.clone().take(CELLS) { (site.link(Page::Cell(report.sweep.id, cell.id), axes(&brief(&cell.axes, names)))) }
            @if let more @ 1.. = cells.count().saturating_sub(CELLS) { span.muted { "and " (more) " more" } }
        }
    }
}

fn changes(site: &Site, report: &Report, names: &[&str]) -> Markup {
    let groups = groups(report, report.cells.iter().any(|cell| cell.against.is_some()));
    let slower = report.cells.iter().flat_map(|cell| cell.slower.iter().map(move |shift| (cell, shift))).collect_vec();
    let stale = report
        .cells
        .iter()
        .flat_map(|cell| cell.known_now_passing.iter().map(move |entry| (entry, cell)))
        .into_group_map();
    if groups.is_empty() && slower.is_empty() && stale.is_empty() && report.removed.is_empty() {
        return html! {};
    }
    html! {
        h2 #changes { "Changes" }
        ul.card.news {
            @for group in groups.iter().take(LISTED) {
                @let first = group.cells[0];
                li {
                    (change(group.change))
                    div {
                        @if first.outcome != Outcome::Pass { b { (first.summary) } }
                        div.muted[first.outcome != Outcome::Pass] {
                            (group.title(report, "bug #").replace(" -> ", " → ")) @for note in &group.notes { " · " (note.replace(" -> ", " → ")) }
                        }
                        (cells(site, report, names, group.cells.iter().copied()))
                    }
                }
            }
            @if groups.len() > LISTED { li.muted { "and " (groups.len() - LISTED) " more; the grid's filters find them" } }
            @for (cell, shift) in slower.iter().take(LISTED) {
                li { (pill(("unsure", if shift.value > Some(shift.usual) { "↗" } else { "↘" }), if shift.metric.is_some() { "off" } else { "slower" })) div { (shift_text(shift)) (cells(site, report, names, [*cell].into_iter())) } }
            }
            @for (entry, own) in stale.iter().sorted_by_key(|(entry, _)| *entry).take(LISTED) {
                li { (pill(GOOD, "workaround")) div { "A known failure now passes: " (ticket(entry)) (cells(site, report, names, own.iter().copied())) } }
            }
            @if !report.removed.is_empty() {
                li {
                    (pill(("plain", "−"), "removed"))
                    div { (count(report.removed.len(), "cell")) " left the matrix" div.cells { @for gone in report.removed.iter().take(CELLS) { a { (axes(&gone.axes)) } } } }
                }
            }
        }
    }
}

fn bug(site: &Site, report: &Report, names: &[&str], number: usize, bug: &Bug) -> Markup {
    let members = report.members(bug);
    let said = members.clone().flat_map(|cell| cell.ticket.iter().chain(&cell.reason)).unique().take(3);
    html! {
        article.card.bug id={ "bug-" (number) } {
            h3 {
                span.number { "#" (number) } (outcome(bug.outcome))
                @if bug.outcome.is_conclusive() { (site.link(Page::Bug(bug.signature.clone()), &bug.summary)) } @else { (bug.summary) }
                @if members.clone().all(|cell| cell.known) { (pill(KNOWN, "known")) }
            }
            p {
                (count(bug.cells, "cell")) @if bug.tests > 0 { ", " (count(bug.tests, "failed test")) }
                @if let Some(cause) = &bug.blame.cause { " · blame " code.blame { (cause) } }
            }
            @let (caveats, said) = (caveats(bug), said.collect_vec());
            @if !caveats.is_empty() || !said.is_empty() {
                ul.muted { @for caveat in caveats { li { (caveat) } } @for text in said { li { "known: " (ticket(text)) } } }
            }
            @if let Some(finding) = members.clone().find_map(|cell| cell.finding(&bug.signature)) { (evidence(finding)) }
            @if let Some(command) = bug.blame.settle.as_ref().filter(|_| site.is_live()) { p.muted { "To settle it:" } (snippet(command)) }
            (cells(site, report, names, members))
        }
    }
}

/// `others` are the sweeps of the same matrix, the newest first.
pub fn sweep(site: &Site, report: &Report, against: Option<SweepId>, others: &[Sweep]) -> String {
    let (sweep, names) = (&report.sweep, varying(report.cells.iter().map(|cell| &cell.axes)));
    let (is_running, fixed) = (sweep.state == SweepState::Running, report.cells[0].axes.without(&names));
    let heading = against.map_or(title(sweep), |old| format!("{} against sweep {old}", title(sweep)));
    let nights = || others.iter().filter(|other| !other.trial && site.has(&Page::Sweep(other.id)));
    let (previous, next) = (nights().find(|other| other.id < sweep.id), nights().rfind(|other| other.id > sweep.id));
    let content = html! {
        p.crumbs {
            (site.link(Page::matrix(&sweep.matrix), &sweep.matrix))
            span.pager {
                @if against.is_some() { (site.link(Page::Sweep(sweep.id), title(sweep))) }
                @if let Some(other) = previous { (site.link(Page::Sweep(other.id), format!("← {}", title(other)))) }
                @if let Some(other) = next { (site.link(Page::Sweep(other.id), format!("{} →", title(other)))) }
            }
        }
        h1 { (heading) @if is_running { (pill(WAITING, "running")) } @else { (health(Digest::of(report).verdict)) } }
        p.lead { (counts(sweep)) }
        @if is_running { progress max=(sweep.counts.cells) value=(sweep.counts.passed + sweep.counts.failed + sweep.counts.inconclusive) {} }
        p.muted {
            "Started " (time(sweep.started)) @if let Some(time) = lasted(sweep) { ", " (sweep.state) " after " (time) }
            @if sweep.node_hours > 0.0 { ", using " (format!("{:.3}", sweep.node_hours)) " node-hours" } ". " (comparison(report))
            @if fixed.names().next().is_some() { br; "Every cell has " (axes(&fixed)) }
            @if !report.tried.is_empty() { br; "It tries " code { (report.tried.join(", ")) } }
        }
        @for why in report.waiting.iter().filter(|_| site.is_live()) { p.notice.waiting { "Waiting: " (why) } }
        (changes(site, report, &names))
        h2 #cells { "Cells" }
        (grid(site, report, &names))
        @if !report.bugs.is_empty() { h2 #bugs { "Bugs" } }
        @for (number, own) in (1..).zip(&report.bugs).take(LISTED) { (bug(site, report, &names, number, own)) }
        @if report.bugs.len() > LISTED { p.muted { "And " (report.bugs.len() - LISTED) " more, each in fewer cells." } }
        @if !report.works.is_empty() { h2 #works { "What works" } }
        @for works in &report.works {
            div.card {
                p { "The newest " (kind_of_works(report)) " that passes on every backend is " (axes(&works.toolchain)) }
                @for loading in works.modules.iter().take(4) {
                    @if loading.when.names().next().is_some() { p.muted { "For " (axes(&loading.when)) } }
                    (snippet(&loading.commands.join("\n")))
                }
            }
        }
        h2 { "Compare" }
        @if site.is_live() {
            form.controls action="compare" {
                label { "With sweep " input name="old" type="number" min="1" required value=[against.or(previous.map(|other| other.id))]; }
                input type="hidden" name="new" value=(sweep.id);
                button { "Compare" }
            }
        } @else {
            p.cells {
                @for page in others.iter().map(|old| (old, Page::Compare(old.id, sweep.id))).filter(|(_, page)| site.has(page)) {
                    (site.link(page.1, format!("With sweep {}", page.0.id)))
                }
                span.muted { "Any two sweeps: " code { "floe diff OLD " (sweep.id) } }
            }
        }
    };
    let refresh = if is_running { Refresh::Changes } else { Refresh::Never };
    frame(site, &format!("{heading} of {}", sweep.matrix), Some(Page::Sweeps), refresh, content)
}
