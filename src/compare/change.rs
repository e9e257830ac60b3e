//! One cell against its baseline.

use super::flakiness::{self, Novelty};
use super::{differences, known};
use crate::model::{
    Against, CellReport, CellResult, Change, Finding, Flaky, Inputs, JobResult, Outcome, StageReport, SweepId,
    TestsReport, count,
};
use itertools::Itertools;
use std::collections::BTreeSet;

/// A cell's result, and the sweep that it is from.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub sweep: SweepId,
    pub inputs: &'a Inputs,
    pub cell: &'a CellResult,
}

impl<'a> Side<'a> {
    pub fn outcome(&self) -> Outcome {
        self.cell.outcome(&self.inputs.spec)
    }

    pub fn against(&self) -> Against {
        let axes = self.cell.axes.clone();
        Against { sweep: self.sweep, axes, outcome: self.outcome(), commit: None, other_toolchain: false }
    }

    pub fn commit(&self) -> Option<&'a str> {
        self.cell.used()?.commit.as_deref()
    }

    pub fn stage_name(&self, job: &JobResult) -> &'a str {
        &self.inputs.spec.stages[job.stage as usize].name
    }

    fn failed_stages(&self) -> BTreeSet<&'a str> {
        self.cell.jobs.iter().filter(|job| job.outcome().is_failure()).map(|job| self.stage_name(job)).collect()
    }

    fn failed_tests(&self) -> BTreeSet<&'a str> {
        self.cell.tests().into_iter().filter(|(_, test)| test.outcome.is_failure()).map(|(name, _)| name).collect()
    }

    pub fn stages(&self) -> Vec<StageReport> {
        let report = |shards: &[JobResult]| {
            let decisive = shards.iter().find(|job| job.outcome() != Outcome::Pass).unwrap_or(&shards[0]);
            let mut report = StageReport {
                name: self.stage_name(decisive).to_owned(),
                outcome: decisive.outcome(),
                exit: decisive.ending.as_ref().map(|ending| ending.exit),
                signatures: shards
                    .iter()
                    .flat_map(JobResult::findings)
                    .map(|own| own.signature.clone())
                    .unique()
                    .collect(),
                nodes: shards.iter().map(|job| job.node.clone()).sorted().dedup().collect(),
                wall_seconds: 0.0,
                cpu_seconds: 0.0,
                peak_memory_bytes: 0,
                metrics: shards.iter().flat_map(|job| job.metrics.clone()).collect(),
            };
            shards.iter().for_each(|job| report.add(job.usage));
            report
        };
        self.cell.jobs.chunk_by(|a, b| a.stage == b.stage).map(report).collect()
    }
}

/// `before` must be conclusive, and judged by the same rules as `now`.
pub fn cell_report(now: Side, before: Option<Side>) -> CellReport {
    let (cell, spec, outcome) = (now.cell, &now.inputs.spec, now.outcome());
    let findings = if cell.ended { cell.findings() } else { Vec::new() };
    let compared = before.filter(|_| outcome.is_conclusive());
    let (change, mut notes) = match compared {
        _ if outcome.is_failure() && cell.flaky == Some(Flaky::Seen) => {
            (Change::Flaky, flakiness::on_one_node(cell).into_iter().collect())
        }
        _ if outcome.is_failure() && cell.flaky.is_some() => (
            Change::Flaky,
            vec!["it has been flaky here, and counts as a change once it fails three sweeps running".to_owned()],
        ),
        None if outcome.is_conclusive() => (Change::New, Vec::new()),
        None => (Change::Inconclusive, Vec::new()),
        Some(before) => change(now, before),
    };
    let is_moved = matches!(change, Change::Regressed | Change::Fixed | Change::Changed);
    notes.extend(compared.into_iter().flat_map(|before| differences::between(now, before, is_moved)));
    let runs = (!cell.reruns.is_empty()).then(|| flakiness::runs(cell, now.inputs));
    if runs.is_some() && cell.flaky.is_none() {
        notes.extend(Novelty::of(cell, compared.map(|before| before.cell)).notes());
    }
    let is_unconfirmed = spec.confirm > 0 && now.inputs.repeat.is_none() && runs.is_none_or(|runs| runs.runs < 2);
    if change == Change::Regressed
        && is_unconfirmed
        && compared.is_some_and(|before| before.cell.axes.key() == cell.axes.key())
    {
        notes.push("not confirmed: it could not be run again".to_owned());
    }
    let excuse = known::excuse(&spec.known, cell).filter(|_| outcome.is_failure());
    let has_directory = cell.ended && outcome != Outcome::Pass && !cell.jobs.is_empty();
    CellReport {
        id: cell.id,
        axes: cell.axes.clone(),
        outcome,
        signature: findings.first().map(|first| first.signature.clone()),
        summary: match findings.first() {
            Some(first) => first.summary.clone(),
            None if outcome == Outcome::Pass => "passed".to_owned(),
            None if cell.ended => "a later stage never ran".to_owned(),
            None => "it has not run to its end".to_owned(),
        },
        facts: findings.first().map(|first| first.facts.clone()).unwrap_or_default(),
        stages: now.stages(),
        known: excuse.is_some(),
        ticket: excuse.iter().flatten().find_map(|entry| entry.ticket.clone()),
        reason: excuse.iter().flatten().find_map(|entry| entry.reason.clone()),
        change,
        against: before.map(|before| Against {
            commit: before.commit().filter(|old| now.commit().is_some_and(|new| new != *old)).map(str::to_owned),
            other_toolchain: is_moved && differences::in_toolchain(now, before),
            ..before.against()
        }),
        env_changes: compared.filter(|_| is_moved).map(|before| differences::in_env(now, before)).unwrap_or_default(),
        runs,
        further: compared.filter(|_| change == Change::Changed).map(|before| got_further(now, before)),
        notes,
        known_now_passing: known::now_passing(&spec.known, now, compared, change),
        new_lines: Vec::new(),
        slower: Vec::new(),
        tests: tests(now, compared.filter(|_| change != Change::Flaky)),
        used: cell.used().cloned(),
        restarts: cell.restart,
        workdir: has_directory.then(|| now.inputs.cell_dir(cell.id, cell.restart)),
        findings: findings.into_iter().cloned().collect(),
    }
}

fn change(now: Side, before: Side) -> (Change, Vec<String>) {
    match (before.outcome() == Outcome::Pass, now.outcome() == Outcome::Pass) {
        (true, true) => (Change::StillPassing, Vec::new()),
        (true, false) => (Change::Regressed, Vec::new()),
        (false, true) => {
            let unproven = not_shown_fixed(now, before);
            (if unproven.is_empty() { Change::Fixed } else { Change::Changed }, unproven)
        }
        (false, false) if fails_alike(now, before) => (Change::StillFailing, Vec::new()),
        (false, false) => (Change::Changed, Vec::new()),
    }
}

/// What failed before and did not run now. Dropping a failing stage or test fixes nothing.
fn not_shown_fixed(now: Side, before: Side) -> Vec<String> {
    let ran: BTreeSet<&str> = now.cell.jobs.iter().map(|job| now.stage_name(job)).collect();
    let stages = before.failed_stages();
    let mut missing = stages
        .difference(&ran)
        .map(|stage| format!("not shown fixed: the stage `{stage}` that failed no longer runs"))
        .collect_vec();
    let tests = now.cell.tests();
    let unproven = before
        .failed_tests()
        .into_iter()
        .filter(|name| tests.get(name).is_none_or(|test| test.outcome != Outcome::Pass))
        .count();
    missing.extend(
        (unproven > 0).then(|| format!("not shown fixed: {} that failed did not run", count(unproven, "test"))),
    );
    missing
}

fn fails_alike<'a>(now: Side<'a>, before: Side<'a>) -> bool {
    let (new, old) = (now.cell.findings(), before.cell.findings());
    let is_among =
        |finding: &Finding, others: &[&Finding]| others.iter().any(|other| other.signature == finding.signature);
    // Under `make -j` it is chance which of two errors comes first, and how many follow it. But the
    // old first cause must still be there, and nothing that is a bug of its own may be new.
    let of_each_job = now.cell.jobs.iter().filter_map(|job| job.findings().next());
    let is_news = |finding: &&Finding| {
        finding.outcome.is_crash_of_a_tool() || old.iter().all(|other| other.outcome != finding.outcome)
    };
    let mut notable =
        of_each_job.chain(new.iter().copied().filter(is_news)).filter(|finding| finding.outcome.is_failure());
    let outcomes = |side: Side<'a>| {
        let complaint = |finding: &'a Finding| (finding.outcome == Outcome::TestFailure).then_some(&finding.signature);
        let failed = side.cell.tests().into_values().filter(|test| test.outcome.is_failure());
        failed.map(move |test| (&test.name, test.outcome, test.finding.as_deref().and_then(complaint)))
    };
    is_among(old[0], &new)
        && notable.all(|finding| is_among(finding, &old))
        && now.failed_stages().len() == before.failed_stages().len()
        && outcomes(now).eq(outcomes(before))
}

/// By the stage that failed first, and in one stage by how late a step of a build the failure is.
fn got_further(now: Side, before: Side) -> bool {
    let position = |side: Side| {
        let name = side.stage_name(side.cell.first_cause()?.1?);
        now.inputs.spec.stages.iter().position(|stage| stage.name == name)
    };
    let step = |side: Side| match side.outcome() {
        Outcome::ConfigureError => Some(0),
        Outcome::CompileError | Outcome::CompileIce => Some(1),
        Outcome::DeviceLinkError | Outcome::DeviceLinkCrash => Some(2),
        Outcome::LinkError => Some(3),
        Outcome::RuntimeNan | Outcome::RuntimeCrash | Outcome::TestFailure => Some(4),
        _ => None,
    };
    match position(now).zip(position(before)) {
        Some((new, old)) if new != old => new > old,
        _ => step(now).zip(step(before)).is_some_and(|(new, old)| new > old),
    }
}

fn tests(now: Side, before: Option<Side>) -> Option<TestsReport> {
    let (new, old) = (now.cell.tests(), before.map(|before| before.cell.tests()).unwrap_or_default());
    let mut report = TestsReport::default();
    for (name, test) in &new {
        let earlier = old.get(name).map(|test| test.outcome);
        match test.outcome {
            Outcome::Pass => report.passed += 1,
            _ if test.finding.is_some() => report.failed.push((*test).clone()),
            _ => report.not_run.push((*name).to_owned()),
        }
        if test.outcome.is_failure() && earlier.is_some_and(|earlier| !earlier.is_failure()) {
            report.regressed.entry(test.outcome).or_default().push((*name).to_owned());
        } else if test.outcome == Outcome::Pass && earlier.is_some_and(Outcome::is_failure) {
            report.fixed.push((*name).to_owned());
        }
    }
    let has_no_result = |name: &str| new.get(name).is_none_or(|test| !test.outcome.is_conclusive());
    report.dropped = old
        .iter()
        .filter(|(name, test)| test.outcome.is_conclusive() && has_no_result(name))
        .map(|(name, _)| (*name).to_owned())
        .collect();
    (report != TestsReport::default()).then_some(report)
}
