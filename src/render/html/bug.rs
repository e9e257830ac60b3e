//! The list of bugs, and one bug's life across versions and nights.

use super::cell::strip;
use super::frame::{Refresh, frame};
use super::parts::*;
use super::site::{Page, Site};
use crate::model::{BugLife, Haunt, Outcome, Past, Seen, Versions, count, natural_order, pasteable};
use crate::render::life::{standing, versions};
use crate::render::text::{brief, varying};
use itertools::Itertools;
use maud::{Markup, html};

fn state(bug: &BugLife) -> Markup {
    let word = standing(bug);
    let tone = match (
        bug.open,
        bug.matrices.iter().all(|haunt| haunt.flaky),
        bug.matrices.iter().any(|haunt| haunt.open && !haunt.known),
    ) {
        (false, ..) => ("plain", "−"),
        (_, true, _) => FLAKY,
        (_, _, false) => KNOWN,
        _ => ("bad loud", "!"),
    };
    pill(tone, word)
}

fn seen(site: &Site, seen: Seen) -> Markup {
    html! { (site.link(Page::Sweep(seen.sweep), format!("sweep {}", seen.sweep))) ", " (time(seen.started)) }
}

pub fn bugs(site: &Site, bugs: &[BugLife]) -> String {
    let content = html! {
        h1 { "Bugs" }
        @if bugs.is_empty() { p { "None has been seen." } }
        @for bug in bugs {
            article.card.bug {
                h3 { (state(bug)) (outcome(bug.outcome)) (site.link(Page::Bug(bug.signature.clone()), &bug.summary)) }
                ul.muted {
                    @for haunt in &bug.matrices {
                        li { b { (haunt.matrix) } ": " (count(haunt.cells, "cell")) @for along in &haunt.versions { " · " (versions(along)) } }
                    }
                    li { "First seen in " (seen(site, bug.first_seen)) "; last in " (seen(site, bug.last_seen)) }
                    @if let Some(text) = &bug.ticket { li { (ticket(text)) } }
                }
            }
        }
    };
    frame(site, "Bugs", Some(Page::Bugs), Refresh::Never, content)
}

fn along(Versions { axis, with, without, first_without }: &Versions) -> Markup {
    html! {
        p.versions {
            b { (axis) }
            @for value in with.iter().chain(without).sorted_by(|a, b| natural_order(a, b)) { (pill(if with.contains(value) { BAD } else { GOOD }, value)) }
            span.muted { @match first_without { Some(first) => { "first without it: " (first) } None => "no later version is known to lack it" } }
        }
    }
}

fn haunt(site: &Site, bug: &BugLife, haunt: &Haunt, rows: &[Vec<Past>]) -> Markup {
    let rows = rows.iter().filter(|row| !row.is_empty()).collect_vec();
    let names = varying(rows.iter().map(|row| &row[0].axes));
    let look = |past: &Past| match past.outcome {
        _ if past.stages.iter().any(|stage| stage.signatures.contains(&bug.signature)) => {
            if past.flaky {
                FLAKY
            } else {
                BAD
            }
        }
        Outcome::Pass => GOOD,
        outcome if outcome.is_conclusive() => ("plain", "○"),
        _ => UNSURE,
    };
    html! {
        h2 { "In " (site.link(Page::matrix(&haunt.matrix), &haunt.matrix)) }
        div.card {
            @for versions in &haunt.versions { (along(versions)) }
            div.scroll {
                table.list {
                    @for row in &rows {
                        tr { td { (axes(&if rows.len() > 1 && row[0].axes.names().count() > 4 { brief(&row[0].axes, &names) } else { row[0].axes.clone() })) } td.wide { (strip(site, row, None, look)) } }
                    }
                }
            }
            p.legend {
                (pill(BAD, "this bug")) (pill(GOOD, "pass")) (pill(("plain", "○"), "another failure")) (pill(UNSURE, "inconclusive"))
                @if haunt.cells > rows.len() { span.muted { "and " (count(haunt.cells - rows.len(), "more cell")) } }
            }
            @if !haunt.known { p.muted { "To mark it as known, put this in the matrix:" } (snippet(&format!("known:\n{}", haunt.known_entry))) }
            @if site.is_live() {
                p.muted { "For the vendor:" }
                (snippet(&format!("floe repro {} {} --signature {} --out repro", haunt.sweep, pasteable(&haunt.axes.to_string()), bug.signature)))
            }
        }
    }
}

/// `histories` has, for each matrix, the results of each cell that has shown it.
pub fn bug(site: &Site, bug: &BugLife, histories: &[Vec<Vec<Past>>]) -> String {
    let content = html! {
        p.crumbs { (site.link(Page::Bugs, "Bugs")) " / " code { (bug.signature) } }
        h1.long { (bug.summary) }
        p.lead { (state(bug)) " " (outcome(bug.outcome)) @if let Some(text) = &bug.ticket { " " (ticket(text)) } }
        p.muted { "First seen in " (seen(site, bug.first_seen)) "; last in " (seen(site, bug.last_seen)) }
        (evidence(&bug.finding))
        @for (own, rows) in bug.matrices.iter().zip(histories) { (haunt(site, bug, own, rows)) }
    };
    frame(site, &bug.summary, Some(Page::Bugs), Refresh::Never, content)
}
