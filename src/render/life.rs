//! Bugs across sweeps and matrices.

use super::bugs::evidence;
use super::lists::local;
use super::text::{Page, paint, safe};
use crate::model::{BugLife, Haunt, Seen, Versions, count, pasteable, some};
use itertools::Itertools;

pub fn standing(bug: &BugLife) -> &'static str {
    match (
        bug.open,
        bug.matrices.iter().all(|haunt| haunt.flaky),
        bug.matrices.iter().all(|haunt| haunt.known || !haunt.open),
    ) {
        (false, ..) => "not in the last results",
        (true, true, _) => "flaky",
        (true, false, true) => "open, known",
        (true, false, false) => "open",
    }
}

pub fn versions(Versions { axis, with, without, first_without }: &Versions) -> String {
    let end = match (first_without, without.last()) {
        (Some(first), _) => format!("first without it: {axis} {first}"),
        (None, Some(_)) => format!("without it: {}", some(without.iter().rev(), 3, ", ")),
        (None, None) => "no version is known to be without it".to_owned(),
    };
    format!("with it: {axis} {}; {end}", some(with.iter(), 12, ", "))
}

fn summary(page: &mut Page, bug: &BugLife) {
    let seen = |seen: Seen| format!("sweep {} ({})", seen.sweep, local(seen.started));
    page.line(&format!("{} {}, {}", bug.signature, paint(bug.outcome).bold().apply_to(bug.outcome), standing(bug)));
    page.wrapped("   ", &bug.summary);
    page.wrapped("   seen:   ", &format!("first in {}, last in {}", seen(bug.first_seen), seen(bug.last_seen)));
    for Haunt { matrix, cells, results, versions: along, .. } in &bug.matrices {
        page.wrapped("   in:     ", &format!("{matrix}: {}, {}", count(*cells, "cell"), count(*results, "result")));
        along.iter().for_each(|along| page.wrapped("           ", &versions(along)));
    }
    bug.ticket.iter().for_each(|ticket| page.wrapped("   ticket: ", ticket));
}

/// It is for pasting, so it is never wrapped.
fn entry(page: &mut Page, haunt: &Haunt) {
    page.line(&safe(&format!("# For the matrix {}:\nknown:\n{}", haunt.matrix, haunt.known_entry)));
}

/// Only a bug that is open and not known comes with its entry.
pub fn bug_list(bugs: &[BugLife]) -> String {
    let text = |bug: &BugLife| {
        let mut page = Page::default();
        summary(&mut page, bug);
        bug.matrices.iter().filter(|haunt| haunt.open && !haunt.known).for_each(|haunt| entry(&mut page, haunt));
        page.0
    };
    if bugs.is_empty() { "No bug has been seen.\n".to_owned() } else { bugs.iter().map(text).join("\n") }
}

pub fn bug_lives(bugs: &[BugLife]) -> String {
    let text = |bug: &BugLife| {
        let mut page = Page::default();
        summary(&mut page, bug);
        evidence(&mut page, "   ", &bug.finding);
        for haunt in &bug.matrices {
            page.line(&safe(&format!(
                "   repro:  floe repro {} {} --signature {} --out DIR",
                haunt.sweep,
                pasteable(&haunt.axes.to_string()),
                bug.signature
            )));
        }
        for haunt in &bug.matrices {
            page.line("");
            entry(&mut page, haunt);
        }
        page.0
    };
    bugs.iter().map(text).join("\n")
}
