//! The first page, a matrix's page, and the list of sweeps.

use super::frame::{Refresh, frame};
use super::parts::*;
use super::plots::trend;
use super::site::{Page, Site, slug};
use crate::model::{Event, Health, Outcome, Overview, Standing, Sweep, SweepState, count};
use crate::render::report::lasted;
use itertools::Itertools;
use maud::{Markup, html};

const NEWS: usize = 4;

fn missed(site: &Site, standing: &Standing) -> Markup {
    let Some(due) = standing.due else { return html! {} };
    html! {
        @if let Some(why) = &standing.missed {
            p.notice.bad role="alert" { b { "The sweep of " (standing.matrix) " that was due " (time(due)) " did not happen." } " " span.why { (prose(why)) } }
        } @else if !site.is_live() {
            // The script shows it once this copy is old enough that the sweep should be in it.
            p.notice.unsure data-due=(format!("{due:.0}")) hidden {
                b { "This page is out of date." } " A sweep of " (standing.matrix) " was due " (time(due)) ", and is not in it."
            }
        }
    }
}

fn news(site: &Site, Event { sweep, digest, .. }: &Event) -> Markup {
    html! {
        ul.news {
            @for news in digest.news.iter().take(NEWS) {
                li {
                    @if news.known { (pill(KNOWN, news.change)) } @else { (change(news.change)) }
                    div {
                        (site.link(Page::Cell(sweep.id, news.cell), match (news.outcome, news.was) {
                            (Outcome::Pass, Some(was)) => format!("Passes; it was {was}"),
                            _ => news.summary.clone(),
                        }))
                        div.muted {
                            (count(news.cells, "cell")) @if news.known { ", known" } " · "
                            @match &news.blame {
                                Some(blame) => code { (blame) },
                                None => { @if news.cells > 1 { "such as " } (axes(&news.axes)) }
                            }
                        }
                    }
                }
            }
            @if digest.news.len() > NEWS { li { (site.link(Page::Sweep(sweep.id), "All changes")) } }
        }
    }
}

fn card(site: &Site, standing: &Standing, is_named: bool) -> Markup {
    let tone = standing.latest.as_ref().map_or(WAITING, |latest| health_tone(latest.digest.verdict));
    let tone = if standing.missed.is_some() { BAD } else { tone };
    let since = standing
        .trend
        .iter()
        .map(|night| &night.sweep)
        .take_while(|sweep| standing.latest.as_ref().is_none_or(|latest| sweep.id > latest.sweep.id));
    html! {
        section class={ "card matrix edge-" (tone.0.replace(" loud", "")) } {
            div.summary {
                h2 {
                    @if is_named { (site.link(Page::matrix(&standing.matrix), &standing.matrix)) }
                    @if standing.missed.is_some() { (pill(("bad loud", "!"), "sweep missed")) }
                    @match &standing.latest { Some(latest) => (health(latest.digest.verdict)), None => (pill(WAITING, "no result yet")) }
                }
                @if let Some(Event { sweep, digest, .. }) = &standing.latest {
                    p.lead { (site.link(Page::Sweep(sweep.id), digest.headline(sweep))) }
                    p.muted {
                        (title(sweep)) @if sweep.partial { ", partial" } ", " (sweep.state) " " (time(sweep.ended.unwrap_or(sweep.started)))
                        @if let Some(due) = standing.due.filter(|_| standing.missed.is_none()) { " · next " (time(due)) }
                    }
                }
                @for sweep in since.take(3) {
                    p { (site.link(Page::Sweep(sweep.id), title(sweep))) @if sweep.state == SweepState::Running { " is running: " } @else { ", partial: " } (counts(sweep)) }
                }
            }
            div.chart { (trend(site, &standing.trend)) @if let Some(latest) = &standing.latest { (counts(&latest.sweep)) } }
            @if let Some(latest) = standing.latest.as_ref().filter(|latest| !latest.digest.news.is_empty()) { (news(site, latest)) }
        }
    }
}

pub fn overview(site: &Site, overview: &Overview) -> String {
    let (all, urgent) =
        (overview.matrices.len(), overview.matrices.iter().filter(|standing| standing.needs_attention()).collect_vec());
    let has_results = overview.matrices.iter().any(|standing| standing.latest.is_some());
    let is_failing =
        |standing: &&Standing| standing.latest.as_ref().is_some_and(|own| own.digest.verdict == Health::Failing);
    let failing = overview.matrices.iter().filter(is_failing).collect_vec();
    let ((class, sign), headline) = match urgent[..] {
        [] if !overview.broken.is_empty() => (("bad", "!"), "A schedule is broken".to_owned()),
        [] if let [only] = failing[..] => {
            (("unsure", "="), format!("Nothing new, but {} is still failing", only.matrix))
        }
        [] if !failing.is_empty() => {
            (("unsure", "="), format!("Nothing new, but {} matrices are still failing", failing.len()))
        }
        [] if !has_results => (WAITING, "No sweep has ended yet".to_owned()),
        [] => (GOOD, "Nothing needs attention".to_owned()),
        [only] => (("bad", "!"), format!("{} needs attention", only.matrix)),
        _ => (("bad", "!"), format!("{} of {all} matrices need attention", urgent.len())),
    };
    let content = html! {
        h1 class={ "verdict " (class) } { i aria-hidden="true" { (sign) } (headline) }
        @for standing in &overview.matrices { (missed(site, standing)) }
        @for schedule in &overview.broken {
            div.notice.bad role="alert" { b { (schedule.file.display()) " cannot be scheduled." } span.why.fixed { (schedule.problem.iter().join("")) } }
        }
        @for letter in &overview.undelivered {
            p.notice.unsure { b { "The notification of sweep " (letter.sweep) " has not gone out." } " " (letter.problem) }
        }
        @for standing in &overview.matrices { (card(site, standing, true)) }
        @if all == 0 { p { "Start one, and it will show here:" } (snippet("floe init\nfloe run floe.yaml")) }
    };
    frame(site, &headline, Some(Page::Overview), Refresh::Changes, content)
}

/// Any two sweeps can be compared, but only a server can do it.
fn list(site: &Site, sweeps: &[Sweep], with_matrix: bool) -> Markup {
    let before = sweeps.iter().skip(1).position(|sweep| sweep.matrix == sweeps[0].matrix).map_or(1, |at| at + 1);
    let choice = |name: &str, label: &str, chosen: usize| {
        html! {
            label { (label) " " input name=(name) type="number" min="1" required value=[sweeps.get(chosen).map(|sweep| sweep.id)]; }
        }
    };
    html! {
        @if site.is_live() && sweeps.len() > 1 {
            form.controls action="compare" { (choice("old", "Compare sweep", before)) (choice("new", "with sweep", 0)) button { "Compare" } }
        }
        div.card.scroll {
            table.list {
                thead { tr { th { "Sweep" } @if with_matrix { th { "Matrix" } } th { "Cells" } th { "Started" } th { "Took" } } }
                tbody {
                    @for sweep in sweeps {
                        tr {
                            td.loose {
                                (site.link(Page::Sweep(sweep.id), title(sweep)))
                                @if sweep.partial && !sweep.trial { " " span.muted { "partial" } }
                                @if sweep.state != SweepState::Finished { " " (pill(if sweep.ended.is_some() { UNSURE } else { WAITING }, sweep.state)) }
                            }
                            @if with_matrix { td.loose { (sweep.matrix) } }
                            td { (counts(sweep)) }
                            td { (time(sweep.started)) }
                            td { (lasted(sweep).unwrap_or_default()) }
                        }
                    }
                }
            }
        }
    }
}

pub fn matrix(site: &Site, standing: &Standing, sweeps: &[Sweep]) -> String {
    let name = &standing.matrix;
    let content = html! {
        h1 { (name) }
        (missed(site, standing))
        (card(site, standing, false))
        h2 { "Sweeps" }
        (list(site, sweeps, false))
        @if !site.is_live() { p { img src={ "badge-" (slug(name)) ".svg" } alt="Its status badge"; } }
    };
    frame(site, name, Some(Page::Overview), Refresh::Changes, content)
}

pub fn sweeps(site: &Site, sweeps: &[Sweep]) -> String {
    frame(site, "Sweeps", Some(Page::Sweeps), Refresh::Changes, html! { h1 { "Sweeps" } (list(site, sweeps, true)) })
}
