//! The commands that only read: `show`, `diff`, `sweeps`, `history`, `bugs`, `log` and `classify`.

use super::exit::Exit;
use super::output::{Output, note, write};
use super::watch::watch;
use crate::classify::{Context, RuleSet, Scanner};
use crate::model::{Ending, Facts, Finding, Outcome, StageKind, SweepState, refuse, suggestion, unpack};
use crate::protocol::{LATEST, LogQuery, ReportQuery};
use crate::render::{self, Detail};
use crate::session::Session;
use crate::{host, submit};
use anyhow::Result;
use std::collections::HashMap;
use std::io::{IsTerminal, Read};
use std::path::Path;

/// A matrix's name, which may be given as its file.
pub fn named(session: &mut Session, given: &str) -> Result<String> {
    session.require_results()?;
    let path = Path::new(given);
    if !path.extension().is_some_and(|extension| extension == "yaml" || extension == "yml") || !path.is_file() {
        return Ok(given.to_owned());
    }
    let name = submit::matrix_name(&submit::open_matrix(path, &host::own_env())?);
    Ok(session.call(|client| client.background(&name))?.name)
}

pub fn show(mut session: Session, sweep: Option<&str>, wait: bool, out: Output) -> Result<Exit> {
    let name = named(&mut session, sweep.unwrap_or(LATEST))?;
    let mut report = session.call(|client| client.report(&name, &ReportQuery::default()))?;
    if wait && report.sweep.state == SweepState::Running {
        watch(&mut session, report.sweep.id, None)?;
        report = session.call(|client| client.report(&report.sweep.id.to_string(), &ReportQuery::default()))?;
    }
    out.print(&report, || render::report(&report, Detail::Whole))?;
    Ok(if wait { Exit::of_sweep(&report) } else { Exit::Fine })
}

pub fn diff(mut session: Session, sweeps: &[String], across: Option<String>, out: Output) -> Result<Exit> {
    let new = named(&mut session, sweeps.last().map_or(LATEST, String::as_str))?;
    let old = sweeps.iter().rev().nth(1).map(|old| named(&mut session, old)).transpose()?;
    let query = ReportQuery { against: old, across, blame: None };
    let report = session.call(|client| client.report(&new, &query))?;
    out.print(&report, || render::report(&report, Detail::Changes))?;
    Ok(Exit::of_diff(&report))
}

pub fn sweeps(mut session: Session, matrix: Option<&str>, limit: u32, out: Output) -> Result<Exit> {
    let matrix = matrix.map(|matrix| named(&mut session, matrix)).transpose()?;
    let is_new = session.state.database().try_exists().is_ok_and(|exists| !exists);
    let sweeps = if is_new { Vec::new() } else { session.call(|client| client.sweeps(matrix.as_deref(), limit))? };
    out.print(&sweeps, || render::sweeps(&sweeps)).map(|()| Exit::Fine)
}

pub fn history(mut session: Session, matrix: &str, cell: Option<&str>, limit: u32, out: Output) -> Result<Exit> {
    let matrix = named(&mut session, matrix)?;
    let history = session.call(|client| client.history(&matrix, cell, limit))?;
    out.print(&history, || render::history(&history)).map(|()| Exit::Fine)
}

pub fn bugs(
    mut session: Session,
    signature: Option<&str>,
    matrix: Option<&str>,
    limit: u32,
    out: Output,
) -> Result<Exit> {
    let matrix = matrix.map(|matrix| named(&mut session, matrix)).transpose()?;
    let is_new = !session.has_results() && signature.is_none();
    let bugs =
        if is_new { Vec::new() } else { session.call(|client| client.bugs(signature, matrix.as_deref(), limit))? };
    out.print(&bugs, || if signature.is_some() { render::bug_lives(&bugs) } else { render::bug_list(&bugs) })
        .map(|()| Exit::Fine)
}

pub fn log(
    mut session: Session,
    (sweep, cell): (&str, &str),
    (stage, all_runs): (Option<&str>, bool),
    follow: bool,
    out: Output,
) -> Result<Exit> {
    let mut sweep = named(&mut session, sweep)?;
    // For each start of each job, the offset that is printed; `None` once all of it is.
    let (mut printed, mut last, mut pieces) = (HashMap::new(), None, Vec::new());
    loop {
        let index = session.call(|client| client.log_index(&sweep, cell))?;
        let jobs: Vec<_> = index
            .jobs
            .iter()
            .filter(|job| stage.is_none_or(|stage| job.name == stage) && (all_runs || job.run == index.run))
            .collect();
        let is_done = index.complete || !follow;
        if let Some(stage) = stage.filter(|_| jobs.is_empty() && is_done) {
            refuse!(
                "the cell has no log of a stage `{stage}`; {}",
                suggestion(stage, index.jobs.iter().map(|job| &*job.name))
            );
        }
        for job in &jobs {
            let key = (index.restart, job.run, job.stage, job.shard);
            let Some(from) = *printed.entry(key).or_insert(Some(0)) else { continue };
            let piece = session.call(|client| {
                client.log(
                    index.sweep,
                    &LogQuery { cell: index.cell, run: job.run, stage: job.stage, shard: job.shard, from },
                )
            })?;
            printed.insert(key, (!piece.stored).then_some(piece.next));
            let bytes = unpack(&piece.bytes)?;
            if (from == 0 && piece.stored || !bytes.is_empty()) && last.replace(key) != Some(key) && !out.json {
                let shard = if job.shards > 1 { format!(" {}/{}", job.shard + 1, job.shards) } else { String::new() };
                note(&format!(
                    "==> {}{shard}{}{} <==",
                    job.name,
                    if job.run > 0 { format!(", run {}", job.run + 1) } else { String::new() },
                    if piece.pruned { ": this log has been pruned" } else { "" }
                ));
            }
            if out.json {
                pieces.push(serde_json::json!({"stage": job.name, "shard": job.shard + 1, "run": job.run + 1, "pruned": piece.pruned, "log": String::from_utf8_lossy(&bytes)}));
            } else if !write(&for_stdout(bytes))? {
                return Ok(Exit::Fine);
            }
        }
        if is_done {
            index
                .fault
                .or(jobs.is_empty().then(|| "no stage of this cell has run".to_owned()))
                .iter()
                .for_each(|why| note(why));
            return out.print(&pieces, String::new).map(|()| Exit::Fine);
        }
        sweep = index.sweep.to_string();
        std::thread::sleep(std::time::Duration::from_millis(200));
    }
}

/// A file or pipe gets the very bytes; a terminal gets nothing that it would act on.
fn for_stdout(bytes: Vec<u8>) -> Vec<u8> {
    if !std::io::stdout().is_terminal() {
        return bytes;
    }
    let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n").replace('\r', "\n").replace('\t', "        ");
    render::safe(&console::strip_ansi_codes(&text)).into_bytes()
}

pub fn classify(log: &Path, exit: i32, kind: Option<StageKind>, matrix: Option<&Path>, out: Output) -> Result<Exit> {
    let own =
        matrix.map(|matrix| submit::open_matrix(matrix, &host::own_env())).transpose()?.map(|matrix| matrix.spec.rules);
    let rules = RuleSet::new(&own.unwrap_or_default());
    let mut scanner = Scanner::new(&rules, kind);
    let mut read = || -> std::io::Result<()> {
        let mut input: Box<dyn Read> =
            if log == Path::new("-") { Box::new(std::io::stdin()) } else { Box::new(std::fs::File::open(log)?) };
        let mut chunk = vec![0; 128 << 10];
        while let length @ 1.. = input.read(&mut chunk)? {
            scanner.feed(&chunk[..length]);
        }
        Ok(())
    };
    if let Err(error) = read() {
        refuse!("cannot read {}: {error}", log.display());
    }
    // Python gives a fatal signal as a negative status.
    let ending = Ending { exit: if exit < 0 { 128i32.saturating_sub(exit) } else { exit }, timeout: None };
    let findings = scanner.finish().findings(Context {
        place: kind.map_or("", Into::into),
        kind,
        infra_exit: &[],
        ending: &ending,
    });

    #[derive(serde::Serialize)]
    struct Document<'a> {
        outcome: Outcome,
        signature: Option<&'a str>,
        summary: &'a str,
        facts: Facts,
        hint: Option<&'a str>,
        findings: &'a [Finding],
    }
    let first = findings.first();
    let document = Document {
        outcome: first.map_or(Outcome::Pass, |first| first.outcome),
        signature: first.map(|first| &*first.signature),
        summary: first.map_or("passed", |first| &first.summary),
        facts: first.map(|first| first.facts.clone()).unwrap_or_default(),
        hint: first.and_then(|first| first.hint.as_deref()),
        findings: &findings,
    };
    out.print(&document, || render::findings(&findings)).map(|()| Exit::Fine)
}
