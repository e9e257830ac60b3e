//! A cell's page: what happened, on which toolchain, and how it has gone before.

use super::frame::{Refresh, frame};
use super::log::{job_name, lines, whole};
use super::parts::*;
use super::plots::{Sample, plot};
use super::site::{Job, Page, Site};
use crate::model::{
    CellPage, CellReport, Excerpt, Outcome, Past, StageReport, SweepId, TestsReport, Used, count, duration_text,
    pasteable,
};
use crate::render::changes::{remarks, shift_text};
use crate::render::lists::{failure_rate, local};
use itertools::Itertools;
use maud::{Markup, html};

const FINDINGS: usize = 10;
const TESTS: usize = 200;

/// One square for each result, the oldest first. `look` gives its tone.
pub fn strip(site: &Site, newest_first: &[Past], own: Option<SweepId>, look: impl Fn(&Past) -> Tone) -> Markup {
    html! {
        div.strip {
            @for past in newest_first.iter().rev() {
                @let (class, sign) = look(past);
                a class={ (class) @if own == Some(past.sweep) { " own" } @if past.trial { " trial" } }
                    href=[site.href(Page::Cell(past.sweep, past.cell)).or(site.href(Page::Sweep(past.sweep)))]
                    title={ @if past.trial { "Trial " } @else { "Sweep " } (past.sweep) ", " (local(past.started)) ": " (past.outcome) @if past.flaky { ", flaky" } } {
                    (sign) small { (past.sweep) }
                }
            }
        }
    }
}

fn number(value: f64) -> String {
    let rounded: f64 = format!("{value:.3e}").parse().unwrap_or(value);
    if value == 0.0 || (1e-3..1e6).contains(&value.abs()) { rounded.to_string() } else { format!("{rounded:e}") }
}

fn plots(site: &Site, page: &CellPage) -> Markup {
    let samples = |name: &str, value: &dyn Fn(&StageReport) -> Option<f64>| {
        let nights = page.history.iter().rev().filter(|past| !past.trial || past.sweep == page.sweep.id);
        let sample = |past: &Past| {
            let stage = past.stages.iter().find(|stage| stage.name == name && stage.outcome.is_conclusive())?;
            Some(Sample {
                sweep: past.sweep,
                page: Page::Cell(past.sweep, past.cell),
                value: value(stage)?,
                passed: stage.outcome == Outcome::Pass,
            })
        };
        nights.filter_map(sample).collect_vec()
    };
    let stages = || page.history.iter().flat_map(|past| &past.stages);
    let times = stages()
        .map(|stage| &stage.name)
        .unique()
        .map(|name| (format!("Time of {name}"), samples(name, &|stage| Some(stage.wall_seconds)), true));
    let metrics = stages().flat_map(|stage| stage.metrics.keys().map(|metric| (&stage.name, metric))).unique();
    let metrics = metrics
        .map(|(name, metric)| (metric.clone(), samples(name, &|stage| stage.metrics.get(metric).copied()), false));
    html! {
        div.plots {
            @for (name, samples, is_time) in times.chain(metrics).filter(|(_, samples, _)| !samples.is_empty()) {
                (plot(site, &name, &samples, page.sweep.id, is_time, if is_time { duration_text } else { number }))
            }
        }
    }
}

fn stages(site: &Site, CellPage { cell, logs, .. }: &CellPage) -> Markup {
    let links =
        |stage: usize| logs.jobs.iter().filter(move |job| job.stage as usize == stage).map(|job| Job::of(logs, job));
    html! {
        div.card.scroll {
            table.list {
                thead { tr { th { "Stage" } th { "Outcome" } th { "Exit" } th { "Time" } th { "CPU" } th { "Memory" } th { "Node" } @if site.shows_logs() { th { "Logs" } } } }
                tbody {
                    @for (index, stage) in cell.stages.iter().enumerate() {
                        tr {
                            td { (stage.name) } td { (outcome(stage.outcome)) } td { (stage.exit.iter().join("")) }
                            td { (duration_text(stage.wall_seconds)) } td { (duration_text(stage.cpu_seconds)) }
                            td { (stage.peak_memory_bytes >> 20) " MiB" } td { (stage.nodes.join(", ")) }
                            @if site.shows_logs() { td { div.cells { @for job in links(index).take(40) { a href=[whole(site, job)] { (job_name(logs, job)) } } } } }
                        }
                    }
                }
            }
        }
    }
}

fn tests(tests: &TestsReport) -> Markup {
    let is_regressed = |name: &String| tests.regressed.values().flatten().contains(name);
    let others = [("Fixed", &tests.fixed), ("Ran before, and not now", &tests.dropped), ("Not run", &tests.not_run)];
    html! {
        h2 { "Tests" }
        div.card.scroll {
            p { (tests.passed) " passed, " (tests.failed.len()) " failed, " (tests.not_run.len()) " not run" }
            table.list {
                @for test in tests.failed.iter().sorted_by_key(|test| !is_regressed(&test.name)).take(TESTS) {
                    tr {
                        td { code { (test.name) } }
                        td { (outcome(test.outcome)) @if is_regressed(&test.name) { " " (change(crate::model::Change::Regressed)) } }
                        td.wide { (test.finding.iter().map(|finding| &finding.summary).join("")) }
                    }
                }
            }
            @for (label, names) in others.into_iter().filter(|(_, names)| !names.is_empty()) {
                details { summary { (label) ": " (count(names.len(), "test")) } p { code { (crate::model::some(names.iter(), TESTS, ", ")) } } }
            }
        }
    }
}

fn toolchain(used: &Used) -> Markup {
    let source = [("source", &used.commit), ("patches", &used.patches)]
        .into_iter()
        .filter_map(|(name, value)| Some((name, &**value.as_ref()?)));
    let pairs = |map: &'_ std::collections::BTreeMap<String, String>| {
        map.iter().map(|(name, value)| (name.clone(), value.clone())).collect_vec()
    };
    let parts = [
        ("Modules", pairs(&used.modules)),
        ("What the tools say", pairs(&used.tools)),
        ("Source", source.map(|(name, value)| (name.to_owned(), value.to_owned())).collect()),
        ("Environment", pairs(&used.env)),
    ];
    html! {
        h2 { "The toolchain that it used" }
        div.card.columns {
            @for (heading, pairs) in parts.iter().filter(|(_, pairs)| !pairs.is_empty()) {
                section.broad[*heading == "Environment"] { h3 { (heading) } dl { @for (name, value) in pairs { dt { (name) } dd { (value) } } } }
            }
        }
    }
}

fn findings(site: &Site, cell: &CellReport) -> Markup {
    html! {
        @for finding in cell.findings.iter().take(FINDINGS) {
            article.card.bug {
                h3 {
                    (outcome(finding.outcome))
                    @if finding.outcome.is_conclusive() { (site.link(Page::Bug(finding.signature.clone()), &finding.summary)) } @else { (finding.summary) }
                }
                (evidence(finding))
            }
        }
        @if cell.findings.len() > FINDINGS { p.muted { "And " (count(cell.findings.len() - FINDINGS, "more finding")) "." } }
        @if !cell.new_lines.is_empty() && site.shows_logs() {
            article.card { h3 { "Lines that its last passing log lacks" } pre.evidence { (cell.new_lines.join("\n")) } }
        }
    }
}

pub fn cell(site: &Site, page: &CellPage, log: Option<&(Job, Excerpt)>) -> String {
    let CellPage { sweep, cell, history, logs } = page;
    let is_pending = cell.is_pending(sweep.state);
    let notes = remarks(cell).into_iter().chain(cell.slower.iter().map(shift_text)).collect_vec();
    let content = html! {
        p.crumbs { (site.link(Page::matrix(&sweep.matrix), &sweep.matrix)) " / " (site.link(Page::Sweep(sweep.id), title(sweep))) }
        h1 { (axes(&cell.axes)) }
        p.lead {
            @if is_pending { (pill(WAITING, "it has not finished")) } @else {
                (outcome(cell.outcome)) " " (change(cell.change)) @if cell.known { " " (pill(KNOWN, "known")) }
            }
            @if let Some(against) = cell.against.as_ref().filter(|_| !is_pending) {
                span.muted {
                    " against " (against.outcome) " in " (site.link(Page::Sweep(against.sweep), format!("sweep {}", against.sweep)))
                    @if against.axes.key() != cell.axes.key() { ", with " (axes(&against.axes)) }
                }
            }
        }
        ul.muted {
            @for note in notes { li { (note.replace(" -> ", " → ")) } }
            @for text in cell.ticket.iter().chain(&cell.reason) { li { "known: " (ticket(text)) } }
            @if cell.restarts > 0 { li { "started over " (count(cell.restarts as usize, "time")) ", after trouble with a node" } }
        }
        (findings(site, cell))
        @if let Some((job, excerpt)) = log {
            h2 #log { "Log of " (job_name(logs, *job)) a.aside href=[whole(site, *job)] { "All " (count(excerpt.total, "line")) } }
            (lines(excerpt))
        }
        @if !history.is_empty() {
            h2 #history { "History" }
            div.card {
                (strip(site, history, Some(sweep.id), |past| if past.flaky { FLAKY } else { tone(past.outcome) }))
                p.muted { (failure_rate(history)) @if history.iter().any(|past| past.trial) { " Dotted squares are trials." } }
                (plots(site, page))
            }
        }
        @if !cell.stages.is_empty() { h2 { "Stages" } (stages(site, page)) }
        @if let Some(own) = &cell.tests { (tests(own)) }
        @if let Some(used) = &cell.used { (toolchain(used)) }
        @if site.is_live() && cell.outcome.is_failure() {
            h2 { "Investigate" }
            @let which = format!("{} {}", sweep.id, pasteable(&cell.axes.to_string()));
            (snippet(&format!("floe repro {which} --out repro --reduce")))
            (snippet(&format!("floe bisect {which}")))
            @if let Some(dir) = &cell.workdir { p.muted { "Its directory is kept: " code { (dir.display()) } } }
        }
    };
    frame(
        site,
        &format!("{} in sweep {}", cell.axes, sweep.id),
        Some(Page::Sweeps),
        if is_pending { Refresh::Always } else { Refresh::Never },
        content,
    )
}
