//! Gives each test its outcome, and lets the tests speak for their job.

use super::collection::{RawTest, RawTests, Status};
use crate::classify::{Context, RuleSet, Scanner};
use crate::model::{Ending, Finding, Outcome, StageKind, TestResult, Verdict, count};
use itertools::Itertools;
use std::cmp::Reverse;

/// Adds the tests to a verdict that holds the findings of the job's log.
pub fn weigh(raw: &RawTests, rules: &RuleSet, stage: &str, verdict: &mut Verdict) {
    verdict.tests =
        raw.tests.iter().map(|(name, test)| judge(name, test, rules)).sorted_by(|a, b| a.name.cmp(&b.name)).collect();
    let failures = verdict.tests.iter().filter_map(|test| test.finding.as_deref()).collect_vec();
    let frequency = failures.iter().counts_by(|finding| &finding.signature);
    // The commonest first: unlike the order in which they ran, that is the same every night.
    let of_tests = failures
        .iter()
        .unique_by(|finding| &finding.signature)
        .sorted_by_key(|finding| Reverse(frequency[&finding.signature]));

    // The log repeats what the tests printed, and the runner's own complaint about them.
    let echoes = |finding: &Finding| {
        let vague = matches!(finding.outcome, Outcome::TestFailure | Outcome::Unknown)
            || finding.rule.is_none() && finding.outcome == Outcome::RuntimeCrash;
        let from_a_test = finding.rule.is_some() && failures.iter().any(|failure| failure.outcome == finding.outcome);
        !failures.is_empty() && (vague || from_a_test)
    };
    let (late, early): (Vec<_>, Vec<_>) = verdict
        .findings
        .iter()
        .filter(|finding| !echoes(finding))
        .partition(|finding| finding.outcome == Outcome::Timeout);
    let mut findings = early.into_iter().chain(of_tests.copied()).chain(late).cloned().collect_vec();

    let with = |status: Status| raw.tests.iter().filter(move |(_, test)| test.status == status);
    let doubt = match with(Status::Unfinished).next() {
        _ if raw.problem.is_some() => raw.problem.clone(),
        Some((name, test)) => Some(format!(
            "{} did not run, such as {name}: {}",
            count(with(Status::Unfinished).count(), "test"),
            test.reason
        )),
        None if raw.tests.is_empty() => Some("the stage gave no test results".to_owned()),
        None => with(Status::Passed).next().is_none().then(|| "every test was skipped".to_owned()),
    };
    if findings.is_empty() {
        findings.extend(doubt.map(|summary| Finding::plain(Outcome::NotRun, summary, &[stage])));
    }
    verdict.findings = findings;
}

fn judge(name: &str, test: &RawTest, rules: &RuleSet) -> TestResult {
    let (kind, fallback) = match test.status {
        Status::Skipped | Status::Unfinished => {
            return TestResult { name: name.to_owned(), outcome: Outcome::NotRun, finding: None };
        }
        Status::Passed => (StageKind::Test, None),
        Status::Failed => (StageKind::Test, Some(Outcome::TestFailure)),
        Status::Crashed => (StageKind::Test, Some(Outcome::RuntimeCrash)),
        Status::TimedOut => (StageKind::Test, Some(Outcome::Timeout)),
        Status::NotANumber => (StageKind::Test, Some(Outcome::RuntimeNan)),
        Status::NotConfigured => (StageKind::Configure, Some(Outcome::ConfigureError)),
        Status::NotBuilt => (StageKind::Build, Some(Outcome::Unknown)),
    };
    let ending = Ending { exit: i32::from(fallback.is_some()), timeout: None };
    let mut scanner = Scanner::new(rules, Some(kind));
    scanner.feed(test.output.as_bytes());
    let found = scanner
        .finish()
        .findings(Context { place: name, kind: Some(kind), infra_exit: &[], ending: &ending })
        .into_iter()
        .next();
    let finding = match (found, fallback) {
        // "A test failed" says no more than the runner did, and would make all failed tests one bug.
        (Some(vague), Some(outcome))
            if matches!(vague.outcome, Outcome::Unknown | Outcome::TestFailure)
                || test.status == Status::NotANumber =>
        {
            let summary = format!(
                "{name}: {}",
                if vague.outcome == Outcome::TestFailure || test.reason.is_empty() {
                    &vague.summary
                } else {
                    &test.reason
                }
            );
            let identity = if outcome == Outcome::RuntimeNan { "" } else { name };
            Some(Finding {
                evidence: vague.evidence,
                facts: vague.facts,
                ..Finding::plain(outcome, summary, &[identity])
            })
        }
        (found, _) => found.map(|finding| Finding { log_line: None, ..finding }),
    };
    TestResult {
        name: name.to_owned(),
        outcome: finding.as_ref().map_or(Outcome::Pass, |finding| finding.outcome),
        finding: finding.map(Box::new),
    }
}
