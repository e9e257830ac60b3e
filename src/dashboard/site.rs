//! Writes the pages as a static site, and the feed that goes with it.

use super::folder::Folder;
use super::pages;
use crate::host::StateDir;
use crate::model::*;
use crate::protocol::Secrets;
use crate::render;
use crate::render::html::{self, ASSETS, Job, Page, Site};
use crate::session::Session;
use anyhow::Result;
use itertools::Itertools;
use std::collections::HashSet;
use std::path::Path;

/// Enough to keep the daemon's one thread busy while pages are drawn and written.
const WRITERS: usize = 3;

pub struct Scope<'a> {
    /// Only its matrix, up to it.
    pub sweep: Option<&'a str>,
    pub last: u32,
    pub with_logs: bool,
    pub with_env: bool,
}

/// The matrices that are covered, each with its sweeps, the newest first.
fn covered(session: &mut Session, scope: &Scope) -> Result<(Overview, Vec<Vec<Sweep>>)> {
    let mut overview = session.call(|client| client.overview())?;
    let given = scope.sweep.map(|which| session.call(|client| client.sweep(which))).transpose()?;
    let names = given.as_ref().map_or_else(
        || {
            overview
                .matrices
                .iter()
                .filter(|standing| !standing.trend.is_empty())
                .map(|standing| standing.matrix.clone())
                .collect()
        },
        |sweep| vec![sweep.matrix.clone()],
    );
    overview.matrices.retain(|standing| given.as_ref().is_none_or(|sweep| sweep.matrix == standing.matrix));
    overview.undelivered.clear();
    overview.broken.clear();
    for standing in &mut overview.matrices {
        // The reason may quote paths, and what git said.
        standing.missed.iter_mut().for_each(String::clear);
        if let Some(given) =
            given.as_ref().filter(|given| standing.trend.first().is_some_and(|last| last.sweep.id > given.id))
        {
            standing.trend.retain(|night| night.sweep.id <= given.id);
            let earlier = session.call(|client| client.sweeps(Some(&given.matrix), u32::MAX))?.into_iter();
            let events = earlier.filter(|sweep| sweep.id <= given.id && !sweep.trial);
            standing.latest = Standing::decisive(
                events.filter_map(|sweep| session.call(|client| client.event_of(sweep.id)).transpose()),
            )?;
            (standing.due, standing.missed) = (None, None);
        }
    }
    let is_covered = |sweep: &Sweep| {
        given.as_ref().map_or(!sweep.trial, |given| sweep.id == given.id || sweep.id < given.id && !sweep.trial)
    };
    let sweeps = names.iter().map(|name| {
        let all = session.call(|client| client.sweeps(Some(name), u32::MAX))?;
        Ok(all.into_iter().filter(is_covered).take(scope.last as usize).collect())
    });
    Ok((overview, sweeps.collect::<Result<_>>()?))
}

fn atom(session: &mut Session, sweeps: &[Vec<Sweep>], scope: &Scope, is_linked: bool) -> Result<String> {
    let events = sweeps
        .iter()
        .flatten()
        .map(|sweep| session.call(|client| client.event_of(sweep.id)))
        .collect::<Result<Vec<_>>>()?;
    let events = events.into_iter().flatten().sorted_by_key(|event| -event.cursor).collect_vec();
    let matrix = scope.sweep.and(sweeps.iter().flatten().next()).map(|sweep| &*sweep.matrix);
    let link = |event: &Event| is_linked.then(|| Page::Sweep(event.sweep.id).to_string());
    Ok(render::atom(&Secrets::read(&session.state)?.state_id(), matrix, &events, link))
}

pub fn feed(session: &mut Session, scope: &Scope) -> Result<String> {
    let (_, sweeps) = covered(session, scope)?;
    atom(session, &sweeps, scope, false)
}

/// The pages of some cells, with their logs if those are wanted.
fn write_cells(state: &StateDir, site: &Site, folder: &Folder, cells: &[(SweepId, CellId)]) -> Result<()> {
    let session = &mut Session::reading(state.clone());
    for (sweep, cell) in cells {
        let mut page = session.call(|client| client.cell(&sweep.to_string(), &cell.to_string()))?;
        for job in page.logs.jobs.iter().map(|job| Job::of(&page.logs, job)).filter(|_| site.shows_logs()) {
            folder.put(job.file(".txt"), pages::log(session, job)?.unwrap_or("This log has been pruned.\n".into()))?;
        }
        folder.put(Page::Cell(*sweep, *cell), pages::cell(session, site, &mut page)?)?;
    }
    Ok(())
}

/// Gives the number of pages.
pub fn write_site(session: &mut Session, scope: &Scope, dir: &Path) -> Result<usize> {
    let folder = Folder::open(dir)?;
    let (overview, sweeps) = covered(session, scope)?;
    let mut site = Site::fixed(scope.with_logs, scope.with_env);
    let mut reports = Vec::new();
    for (age, sweep) in sweeps.iter().flat_map(|own| own.iter().enumerate()) {
        let report = pages::report(session, &site, sweep.id, None)?;
        // An older sweep's passing cells are in the history of the newest's.
        let cells = report.cells.iter().filter(|cell| age == 0 || cell.outcome != Outcome::Pass || cell.is_news());
        site.add(cells.map(|cell| Page::Cell(sweep.id, cell.id)).chain([Page::Sweep(sweep.id)]));
        reports.push(report);
    }
    let names: HashSet<&String> = sweeps.iter().flatten().map(|sweep| &sweep.matrix).collect();
    let mut bugs = pages::bugs(session, scope.sweep.and(names.iter().next()).map(|name| &***name))?;
    bugs.iter_mut().for_each(|bug| bug.matrices.retain(|haunt| names.contains(&haunt.matrix)));
    let shown: HashSet<_> = reports.iter().flat_map(|report| &report.bugs).map(|bug| &bug.signature).collect();
    bugs.retain(|bug| shown.contains(&bug.signature));
    let pairs = sweeps
        .iter()
        .flat_map(|own| own.iter().take(3).skip(1).map(|old| Page::Compare(old.id, own[0].id)))
        .collect_vec();
    site.add(bugs.iter().map(|bug| Page::Bug(bug.signature.clone())).chain(pairs.clone()));
    site.add(overview.matrices.iter().map(|standing| Page::matrix(&standing.matrix)));
    site.add([Page::Overview, Page::Sweeps, Page::Bugs, Page::Agents]);

    let all = reports.iter().flat_map(|report| report.cells.iter().map(|cell| (report.sweep.id, cell.id)));
    let cells = all.filter(|(sweep, cell)| site.has(&Page::Cell(*sweep, *cell))).collect_vec();
    std::thread::scope(|threads| {
        let (state, site, folder) = (&session.state, &site, &folder);
        let parts = cells.chunks(cells.len().div_ceil(WRITERS).max(20));
        let writers = parts.map(|part| threads.spawn(move || write_cells(state, site, folder, part))).collect_vec();
        writers.into_iter().try_for_each(|writer| writer.join().expect("a writer panicked"))
    })?;
    for report in &reports {
        folder.put(Page::Sweep(report.sweep.id), pages::sweep(session, &site, report, None)?)?;
    }
    for bug in &bugs {
        folder.put(Page::Bug(bug.signature.clone()), pages::bug(session, &site, bug)?)?;
    }
    for page in pairs.iter().chain([&Page::Agents]) {
        folder.put(page, pages::render(session, &site, page, None)?)?;
    }
    let all = sweeps.iter().flatten().cloned().sorted_by_key(|sweep| std::cmp::Reverse(sweep.id)).collect_vec();
    for standing in &overview.matrices {
        let own = all.iter().filter(|sweep| sweep.matrix == standing.matrix).cloned().collect_vec();
        folder.put(Page::matrix(&standing.matrix), html::matrix(&site, standing, &own))?;
        folder.put(format!("badge-{}.svg", html::slug(&standing.matrix)), render::badge(standing))?;
    }
    folder.put("feed.atom", atom(session, &sweeps, scope, true)?)?;
    ASSETS.iter().try_for_each(|(name, _, text)| folder.put(name, text))?;
    folder.put(Page::Sweeps, html::sweeps(&site, &all))?;
    folder.put(Page::Bugs, html::bugs(&site, &bugs))?;
    folder.put(Page::Overview, html::overview(&site, &overview))?;
    folder.close()
}
