//! The shorter outputs: a plan, sweeps, a history, findings, and the daemon's status.

use super::bugs::evidence;
use super::changes::rate;
use super::report::{lasted, tally};
use super::text::{Page, bold, brief, cut, paint, safe, varying};
use crate::model::{Axes, Finding, Outcome, Past, Runs, Status, Sweep, Undelivered, count, duration_text, some};
use itertools::Itertools;
use jiff::{Timestamp, tz::TimeZone};

pub fn local(time: Timestamp) -> String {
    time.to_zoned_datetime(TimeZone::system()).strftime("%Y-%m-%d %H:%M").to_string()
}

fn heads(names: &[&str]) -> Vec<String> {
    names.iter().map(|name| bold(name)).collect()
}

/// Every cell is listed, whole, since the list may be read by `grep`.
pub fn plan<'a>(
    name: &str,
    cells: &[Axes],
    excluded: impl ExactSizeIterator<Item = (&'a Axes, &'a str)>,
    notes: &[String],
) -> String {
    let mut page = Page::default();
    cells.iter().for_each(|cell| page.line(&safe(&cell.to_string())));
    let left_out = excluded.len();
    for (reason, cells) in
        excluded.map(|(axes, reason)| (reason, axes)).into_group_map().into_iter().sorted_by_key(|(reason, _)| *reason)
    {
        page.line("");
        page.wrapped(&bold("Excluded: "), reason);
        cells.iter().for_each(|cell| page.line(&safe(&format!("  {cell}"))));
    }
    page.heading(&format!("{name}: {}, {left_out} excluded", count(cells.len(), "cell")));
    notes.iter().for_each(|note| page.wrapped("", note));
    page.0
}

pub fn sweeps(sweeps: &[Sweep]) -> String {
    let mut page = Page::default();
    let row = |sweep: &Sweep| {
        let state = format!("{}{}", sweep.state, if sweep.trial { " trial" } else { "" });
        let counts = [sweep.counts.cells, sweep.counts.passed, sweep.counts.failed, sweep.counts.inconclusive]
            .map(|count| count.to_string());
        [
            &[
                sweep.id.to_string(),
                cut(&sweep.matrix, 20),
                local(sweep.started),
                state,
                lasted(sweep).unwrap_or_default(),
            ][..],
            &counts,
        ]
        .concat()
    };
    let head = heads(&["sweep", "matrix", "started", "state", "took", "cells", "pass", "fail", "inconclusive"]);
    match sweeps {
        [] => page.line("There are no sweeps yet."),
        _ => page.table("", &[head].into_iter().chain(sweeps.iter().map(row)).collect_vec()),
    }
    page.0
}

/// Over all of one cell's conclusive runs.
pub fn failure_rate(history: &[Past]) -> String {
    let sum = |of: fn(&Runs) -> usize| history.iter().map(|past| of(&past.runs)).sum();
    format!("It {}.", rate(Runs { runs: sum(|runs| runs.runs), failures: sum(|runs| runs.failures) }))
}

/// `history` holds each cell's results together, the newest first.
pub fn history(history: &[Past]) -> String {
    let (mut page, cells) = (Page::default(), history.chunk_by(|a, b| a.axes == b.axes).collect_vec());
    let flaky = |past: &Past| if past.flaky { " (flaky)" } else { "" };
    let outcome = |past: &Past| format!("{}{}", paint(past.outcome).apply_to(past.outcome), flaky(past));
    if let [only] = cells[..] {
        page.wrapped("", &only[0].axes.to_string());
        let row = |past: &Past| {
            let sweep = format!("{}{}", past.sweep, if past.trial { " trial" } else { "" });
            let summary = cut(past.summary.as_deref().unwrap_or_default(), 80);
            vec![
                sweep,
                local(past.started),
                duration_text(past.wall_seconds),
                outcome(past),
                past.signature.clone().unwrap_or_default(),
                summary,
            ]
        };
        page.table(
            "",
            &[heads(&["sweep", "started", "took", "outcome", "signature", ""])]
                .into_iter()
                .chain(only.iter().map(row))
                .collect_vec(),
        );
        page.wrapped("", &failure_rate(only));
        return page.0;
    }
    let names = varying(cells.iter().map(|results| &results[0].axes));
    let is_uniform = cells.iter().map(|results| results[0].axes.names().collect_vec()).all_equal();
    for results in cells {
        let axes = &results[0].axes;
        page.line(&bold(&cut(
            &if is_uniform { brief(axes, &names).to_string() } else { axes.to_string() },
            super::text::WIDTH,
        )));
        // Runs of the same result, from the oldest.
        let runs = results
            .chunk_by(|a, b| (a.outcome, &a.signature, a.trial, a.flaky) == (b.outcome, &b.signature, b.trial, b.flaky))
            .rev()
            .map(|run| {
                let (first, last) = (run[run.len() - 1].sweep, run[0].sweep);
                let sweeps = if first == last { first.to_string() } else { format!("{first}-{last}") };
                format!("{}{sweeps}: {}{}", if run[0].trial { "trial " } else { "" }, run[0].outcome, flaky(&run[0]))
            });
        page.wrapped("  ", &runs.format(", ").to_string());
        page.wrapped("  ", &if results.iter().any(|past| past.flaky) { failure_rate(results) } else { String::new() });
    }
    page.0
}

pub fn findings(findings: &[Finding]) -> String {
    let mut page = Page::default();
    if findings.is_empty() {
        page.line(&paint(Outcome::Pass).apply_to(Outcome::Pass).to_string());
    }
    for finding in findings {
        page.wrapped(
            &format!("{} ", paint(finding.outcome).bold().apply_to(finding.outcome)),
            &format!("[{}] {}", finding.signature, finding.summary),
        );
        evidence(&mut page, "   ", finding);
        let facts = serde_json::to_value(&finding.facts).unwrap_or_default();
        let facts = facts
            .as_object()
            .into_iter()
            .flatten()
            .map(|(name, value)| format!("{name} {}", value.as_str().map_or(value.to_string(), str::to_owned)));
        page.wrapped("   facts: ", &facts.format(", ").to_string());
        let place = finding.rule.iter().map(|rule| {
            format!("{rule}{}", finding.log_line.map(|line| format!(", at line {line}")).unwrap_or_default())
        });
        page.wrapped("   rule:  ", &place.collect::<String>());
    }
    page.0
}

pub fn status(status: &Status) -> String {
    let (mut page, daemon) = (Page::default(), &status.daemon);
    let kind = if daemon.standing { "floe serve" } else { "A daemon started on demand" };
    page.wrapped("", &format!("{kind} is on {} (pid {}), at {}", daemon.host, daemon.pid, daemon.url));
    status.trouble.iter().for_each(|trouble| page.wrapped("trouble: ", trouble));
    for Undelivered { sweep, problem } in &status.undelivered {
        page.wrapped("trouble: ", &format!("the notification of sweep {sweep} is being retried: {problem}"));
    }
    page.heading(if status.sweeps.is_empty() { "No sweep is running" } else { "Sweeps" });
    for running in &status.sweeps {
        let sweep = &running.sweep;
        page.wrapped(
            &format!("  {} ", sweep.id),
            &format!("{}: {}; {} out", sweep.matrix, tally(sweep.counts, 0), count(running.running, "job")),
        );
        running.waiting.iter().for_each(|why| page.wrapped("    ", why));
    }
    page.heading("Pools");
    for pool in &daemon.pools.pools {
        let agents = status.agents.iter().filter(|agent| agent.agent.pool == pool.name).collect_vec();
        let each =
            some(agents.iter().map(|agent| format!("{} with {}", agent.agent.node, count(agent.jobs, "job"))), 8, ", ");
        let gpus = if pool.gpus > 0 { format!(" and {}", count(pool.gpus as usize, "GPU")) } else { String::new() };
        page.wrapped(
            &format!("  {}: ", pool.name),
            &format!(
                "{}{gpus} to an agent; {}",
                count(pool.cpus as usize, "CPU"),
                if each.is_empty() { "no agent" } else { &each }
            ),
        );
        for allocation in status.allocations.iter().filter(|allocation| allocation.pool == pool.name) {
            page.wrapped(
                "    ",
                &format!(
                    "allocation {}: {}",
                    allocation.job.clone().unwrap_or("without an id yet".to_owned()),
                    allocation.state
                ),
            );
        }
        status
            .set_aside
            .iter()
            .filter(|node| node.pool == pool.name)
            .for_each(|node| page.wrapped("    ", &format!("{} is set aside: {}", node.node, node.reason)));
    }
    if !status.schedules.is_empty() {
        page.heading("Schedules");
    }
    for schedule in &status.schedules {
        let next = schedule
            .next
            .map_or(if schedule.problem.is_some() { "not scheduled" } else { "has no schedule" }.to_owned(), |next| {
                format!("next at {}", local(next))
            });
        page.wrapped(
            "  ",
            &format!("{}: {next}", schedule.matrix.clone().unwrap_or_else(|| schedule.file.display().to_string())),
        );
        schedule
            .problem
            .iter()
            .flat_map(|problem| problem.lines())
            .for_each(|line| page.line(&safe(&format!("    {line}"))));
    }
    page.0
}
