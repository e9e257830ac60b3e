//! A part of a job's log.

use super::frame::{Refresh, frame};
use super::parts::{axes, title};
use super::site::{Job, Page, Site};
use crate::model::{CellPage, Excerpt, LogIndex, count};
use maud::{Markup, html};

pub fn job_name(logs: &LogIndex, job: Job) -> String {
    let Some(entry) = logs.jobs.iter().find(|entry| Job::of(logs, entry) == job) else { return "A job".to_owned() };
    let shard = if entry.shards > 1 { format!(" {}/{}", entry.shard + 1, entry.shards) } else { String::new() };
    let run = if entry.run > 0 { format!(", run {}", entry.run + 1) } else { String::new() };
    format!("{}{shard}{run}", entry.name)
}

/// A static site has the log only as text.
pub fn whole(site: &Site, job: Job) -> Option<String> {
    site.shows_logs().then(|| job.file(if site.is_live() { ".html" } else { ".txt" }))
}

pub fn lines(excerpt: &Excerpt) -> Markup {
    html! {
        @if excerpt.pruned { p.muted { "This log has been pruned." } }
        @else if excerpt.total == 0 { p.muted { "It has printed nothing." } }
        @else {
            div.log tabindex="0" {
                @for (number, line) in (excerpt.first..).zip(&excerpt.lines) {
                    div.decisive[excerpt.decisive == Some(number)] id={ "L" (number) } data-n=(number) { (line) }
                }
            }
        }
    }
}

pub fn log(site: &Site, page: &CellPage, job: Job, excerpt: &Excerpt, size: usize) -> String {
    let (name, last) = (job_name(&page.logs, job), excerpt.first + excerpt.lines.len().saturating_sub(1));
    let from = |first: usize| format!("{}?first={first}", Page::Log(job));
    let content = html! {
        p.crumbs {
            (site.link(Page::Sweep(job.sweep), format!("{} of {}", title(&page.sweep), page.sweep.matrix))) " / "
            (site.link(Page::Cell(job.sweep, job.cell), axes(&page.cell.axes)))
        }
        h1 { "Log of " (name) }
        p.controls {
            @if excerpt.total > 0 { span.muted { "Lines " (excerpt.first) " to " (last) " of " (count(excerpt.total, "line")) } }
            @if excerpt.first > 1 { a href=(from(1)) { "Start" } a href=(from(excerpt.first.saturating_sub(size).max(1))) { "Earlier" } }
            @if last < excerpt.total { a href=(from(last + 1)) { "Later" } a href=(from(excerpt.total.saturating_sub(size) + 1)) { "End" } }
            @if excerpt.decisive.is_some() { a href=(Page::Log(job)) { "The decisive line" } }
            a href=(job.file(".txt")) { "All, as text" }
        }
        div.tall { (lines(excerpt)) }
    };
    frame(
        site,
        &format!("Log of {name}"),
        Some(Page::Sweeps),
        if excerpt.running { Refresh::Always } else { Refresh::Never },
        content,
    )
}
