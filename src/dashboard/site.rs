//! Writes the pages as a static site, and the feed that goes with it.

use super::pages;
use crate::host;
use crate::model::*;
use crate::protocol::Secrets;
use crate::render;
use crate::render::html::{self, ASSETS, Job, Page, Site};
use crate::session::Session;
use anyhow::{Context, Result};
use itertools::Itertools;
use std::collections::HashSet;
use std::fs;
use std::path::Path;

/// It lists the files that floe wrote, so that the next time it removes those and no others.
const MANIFEST: &str = ".floe-site";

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
    for (standing, given) in overview.matrices.iter_mut().zip(&given) {
        standing.trend.retain(|night| night.sweep.id <= given.id);
        if standing.latest.as_ref().is_some_and(|latest| latest.sweep.id > given.id) {
            (standing.latest, standing.due, standing.missed) =
                (session.call(|client| client.event_of(given.id))?, None, None);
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

/// Gives the number of pages.
pub fn write_site(session: &mut Session, scope: &Scope, dir: &Path) -> Result<usize> {
    let earlier = fs::read_to_string(dir.join(MANIFEST)).unwrap_or_default();
    let is_foreign = |path: &std::path::PathBuf| {
        path.extension().is_some_and(|end| ["html", "css", "js", "atom"].iter().any(|own| end == *own))
    };
    if let Some(file) = host::entries(dir).into_iter().find(is_foreign).filter(|_| !dir.join(MANIFEST).exists()) {
        refuse!(
            "{} holds pages that floe did not write, such as {}; give a directory of its own",
            dir.display(),
            file.display()
        );
    } else if let Err(error) = fs::create_dir_all(dir) {
        refuse!("cannot create {}: {error}", dir.display());
    }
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
    let newest = sweeps.iter().flatten().map(|sweep| sweep.id).max();
    bugs.retain(|bug| !bug.matrices.is_empty() && Some(bug.first_seen.sweep) <= newest);
    let pairs = sweeps
        .iter()
        .flat_map(|own| own.iter().take(3).skip(1).map(|old| Page::Compare(old.id, own[0].id)))
        .collect_vec();
    site.add(bugs.iter().map(|bug| Page::Bug(bug.signature.clone())).chain(pairs.clone()));
    site.add(overview.matrices.iter().map(|standing| Page::matrix(&standing.matrix)));
    site.add([Page::Overview, Page::Sweeps, Page::Bugs, Page::Agents]);

    let mut written = Vec::new();
    // The list is there from the start, so that a run which is cut short leaves a directory that is still floe's.
    fs::write(dir.join(MANIFEST), &earlier)?;
    let mut put = |name: String, bytes: &[u8]| {
        fs::write(dir.join(&name), bytes).with_context(|| format!("cannot write {}", dir.join(&name).display()))?;
        written.push(name);
        anyhow::Ok(())
    };
    for report in &reports {
        let id = report.sweep.id;
        for cell in report.cells.iter().filter(|cell| site.has(&Page::Cell(id, cell.id))) {
            let mut page = session.call(|client| client.cell(&id.to_string(), &cell.id.to_string()))?;
            for job in page.logs.jobs.iter().map(|job| Job::of(&page.logs, job)).filter(|_| scope.with_logs) {
                put(job.file(".txt"), &pages::log(session, job)?)?;
            }
            put(Page::Cell(id, cell.id).to_string(), pages::cell(session, &site, &mut page)?.as_bytes())?;
        }
        put(Page::Sweep(id).to_string(), pages::sweep(session, &site, report, None)?.as_bytes())?;
    }
    for bug in &bugs {
        put(Page::Bug(bug.signature.clone()).to_string(), pages::bug(session, &site, bug)?.as_bytes())?;
    }
    for page in pairs.into_iter().chain([Page::Agents]) {
        put(page.to_string(), pages::render(session, &site, &page, None)?.as_bytes())?;
    }
    let all = sweeps.iter().flatten().cloned().sorted_by_key(|sweep| std::cmp::Reverse(sweep.id)).collect_vec();
    for standing in &overview.matrices {
        let own = all.iter().filter(|sweep| sweep.matrix == standing.matrix).cloned().collect_vec();
        put(Page::matrix(&standing.matrix).to_string(), html::matrix(&site, standing, &own).as_bytes())?;
        put(format!("badge-{}.svg", html::slug(&standing.matrix)), render::badge(standing).as_bytes())?;
    }
    put("feed.atom".to_owned(), atom(session, &sweeps, scope, true)?.as_bytes())?;
    ASSETS.iter().try_for_each(|(name, _, text)| put((*name).to_owned(), text.as_bytes()))?;
    put(Page::Sweeps.to_string(), html::sweeps(&site, &all).as_bytes())?;
    put(Page::Bugs.to_string(), html::bugs(&site, &bugs).as_bytes())?;
    put(Page::Overview.to_string(), html::overview(&site, &overview).as_bytes())?;

    let current: HashSet<&str> = written.iter().map(String::as_str).collect();
    earlier
        .lines()
        .filter(|name| !current.contains(name) && !name.contains('/'))
        .for_each(|name| _ = fs::remove_file(dir.join(name)));
    fs::write(dir.join(MANIFEST), written.join("\n"))?;
    Ok(written.iter().filter(|name| name.ends_with(".html")).count())
}
