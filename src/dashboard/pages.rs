//! Fetches what each page shows.

use crate::model::*;
use crate::protocol::{LogQuery, ReportQuery, Window};
use crate::render::html::{self, Job, Page, Site};
use crate::session::Session;
use anyhow::Result;
use itertools::Itertools;

/// The lines of a log on a cell's page, and on a page of the log's own.
const GLIMPSE: usize = 60;
const PAGE: usize = 1000;
const SWEEPS: u32 = 200;
const BUGS: u32 = 200;
/// On a bug's page: the cells, and the results of each.
const AFFECTED: usize = 40;
const NIGHTS: u32 = 40;

fn query(Job { cell, run, stage, shard, .. }: Job) -> LogQuery {
    LogQuery { cell, run, stage, shard, from: 0 }
}

/// `None` if none is stored.
pub fn log(session: &mut Session, job: Job) -> Result<Option<Vec<u8>>> {
    let piece = session.call(|client| client.log(job.sweep, &query(job)))?;
    Ok((!piece.pruned).then(|| unpack(&piece.bytes)).transpose()?)
}

pub fn report(session: &mut Session, site: &Site, sweep: SweepId, against: Option<SweepId>) -> Result<Report> {
    let query = ReportQuery { against: against.map(|old| old.to_string()), ..ReportQuery::default() };
    let mut report = session.call(|client| client.report(&sweep.to_string(), &query))?;
    report.cells.iter_mut().for_each(|cell| site.censor(cell));
    Ok(report)
}

pub fn sweep(session: &mut Session, site: &Site, report: &Report, against: Option<SweepId>) -> Result<String> {
    let others = session.call(|client| client.sweeps(Some(&report.sweep.matrix), SWEEPS))?;
    Ok(html::sweep(site, report, against, &others))
}

pub fn cell(session: &mut Session, site: &Site, page: &mut CellPage) -> Result<String> {
    site.censor(&mut page.cell);
    let own = page.logs.jobs.iter().filter(|job| job.run == page.logs.run && site.shows_logs()).collect_vec();
    let decisive = own.iter().find(|job| job.outcome.is_some_and(|outcome| outcome != Outcome::Pass)).or(own.last());
    let window = Window { first: None, lines: Some(GLIMPSE) };
    let glimpse = |job: Job| session.call(|client| Ok((job, client.excerpt(job.sweep, &query(job), window)?)));
    let shown = decisive.map(|job| Job::of(&page.logs, job)).map(glimpse).transpose()?;
    Ok(html::cell(site, page, shown.as_ref()))
}

pub fn bug(session: &mut Session, site: &Site, bug: &BugLife) -> Result<String> {
    let mut histories = Vec::new();
    for haunt in &bug.matrices {
        let mut rows = Vec::new();
        for axes in haunt.affected.iter().take(AFFECTED) {
            let history = session.call(|client| client.history(&haunt.matrix, Some(&axes.to_string()), NIGHTS));
            // A value with `,name=` in it cannot be asked for, and only goes without its row.
            rows.extend(
                history
                    .ok()
                    .map(|history| history.into_iter().filter(|past| past.axes.key() == axes.key()).collect_vec()),
            );
        }
        histories.push(rows);
    }
    Ok(html::bug(site, bug, &histories))
}

pub fn bugs(session: &mut Session, matrix: Option<&str>) -> Result<Vec<BugLife>> {
    session.call(|client| client.bugs(None, matrix, BUGS))
}

/// `first` is the line at which a log's page starts.
pub fn render(session: &mut Session, site: &Site, page: &Page, first: Option<usize>) -> Result<String> {
    Ok(match page {
        Page::Overview => html::overview(site, &session.call(|client| client.overview())?),
        Page::Matrix(slug) => {
            let all = session.call(|client| client.overview())?.matrices;
            let Some(standing) = all.iter().find(|standing| html::slug(&standing.matrix) == *slug) else {
                refuse!("there is no such matrix")
            };
            let sweeps = if standing.trend.is_empty() {
                Vec::new()
            } else {
                session.call(|client| client.sweeps(Some(&standing.matrix), SWEEPS))?
            };
            html::matrix(site, standing, &sweeps)
        }
        Page::Sweeps => html::sweeps(site, &session.call(|client| client.sweeps(None, SWEEPS))?),
        Page::Sweep(id) => report(session, site, *id, None).and_then(|report| sweep(session, site, &report, None))?,
        Page::Compare(old, new) => {
            report(session, site, *new, Some(*old)).and_then(|report| sweep(session, site, &report, Some(*old)))?
        }
        Page::Cell(sweep, id) => {
            let mut page = session.call(|client| client.cell(&sweep.to_string(), &id.to_string()))?;
            cell(session, site, &mut page)?
        }
        Page::Log(job) => {
            let (page, window) = (
                session.call(|client| client.cell(&job.sweep.to_string(), &job.cell.to_string()))?,
                Window { first, lines: Some(PAGE) },
            );
            html::log(site, &page, *job, &session.call(|client| client.excerpt(job.sweep, &query(*job), window))?, PAGE)
        }
        Page::Bugs => html::bugs(site, &bugs(session, None)?),
        Page::Bug(signature) => {
            let found = session.call(|client| client.bugs(Some(signature), None, 1))?;
            bug(session, site, &found[0])?
        }
        Page::Agents => html::agents(site, &session.call(|client| client.status())?),
    })
}
