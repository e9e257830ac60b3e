//! Gives each test its outcome, and lets the tests speak for their job.

use super::collection::{RawTest, RawTests, Status};
use crate::classify::captures::{essence, shortened};
use crate::classify::{Context, RuleSet, Scanner};
use crate::model::{Ending, Finding, Outcome, StageKind, TestResult, Verdict, count};
use itertools::Itertools;
use regex::bytes::Regex;
use std::{cmp::Reverse, sync::LazyLock};

/// Adds the tests to a verdict that holds the findings of the job's log.
pub fn weigh(raw: &RawTests, rules: &RuleSet, context: Context, verdict: &mut Verdict) {
    let each = raw.tests.iter().map(|(name, test)| judge(name, test, rules, &verdict.findings));
    verdict.tests = each.sorted_by(|a, b| a.name.cmp(&b.name)).collect();
    let failures = verdict.tests.iter().filter_map(|test| test.finding.as_deref()).collect_vec();
    let frequency = failures.iter().counts_by(|finding| &finding.signature);
    // The commonest first: unlike the order in which they ran, that is the same every night.
    let of_tests = failures
        .iter()
        .unique_by(|finding| &finding.signature)
        .sorted_by_key(|finding| Reverse(frequency[&finding.signature]));

    // No runner ends with such a status, except MFC's, whose status is its number of failures.
    let exit = context.ending.exit;
    let died = exit >= 126 && exit as usize != failures.len() % 256 && context.ending.timeout.is_none();
    // The log repeats what the failed tests printed, and the runner's own complaint about them.
    let failed = verdict
        .tests
        .iter()
        .filter(|test| test.finding.is_some())
        .map(|test| (&test.name, &raw.tests[&test.name].output));
    let echoes = |finding: &Finding| match (finding.outcome, &finding.rule) {
        (Outcome::TestFailure, _) => true,
        (_, None) => finding.outcome != Outcome::Timeout && finding.outcome != Outcome::Infra && !died,
        _ => failed
            .clone()
            .any(|(name, output)| names(finding, name) || finding.evidence.iter().any(|line| holds(output, line))),
    };
    let own = verdict.findings.iter().filter(|finding| failures.is_empty() || !echoes(finding));
    let (late, early): (Vec<_>, Vec<_>) =
        own.partition(|finding| finding.rule.is_none() && finding.outcome.is_conclusive());
    let mut findings = early
        .into_iter()
        .chain(of_tests.copied())
        .chain(late)
        .unique_by(|finding| &finding.signature)
        .cloned()
        .collect_vec();
    if died && !failures.is_empty() && findings.iter().all(|finding| frequency.contains_key(&finding.signature)) {
        findings.push(Finding::plain(
            Outcome::Unknown,
            format!("the stage ended with exit status {exit}"),
            &[context.place, "after its tests"],
        ));
    }

    let with = |status: Status| raw.tests.iter().filter(move |(_, test)| test.status == status);
    let doubt = match with(Status::Unfinished).next() {
        _ if raw.problem.is_some() => raw.problem.clone(),
        Some((name, test)) => Some(format!(
            "{} did not run, such as {name}: {}",
            count(with(Status::Unfinished).count(), "test"),
            test.reason
        )),
        None if raw.tests.is_empty() => Some("the stage gave no test results".to_owned()),
        None => {
            (failures.is_empty() && with(Status::Passed).next().is_none()).then(|| "every test was skipped".to_owned())
        }
    };
    // A finding of the log accounts for tests that never ran, but another test's failure does not.
    if findings.iter().all(|finding| frequency.contains_key(&finding.signature)) {
        findings.extend(doubt.map(|summary| Finding::plain(Outcome::NotRun, summary, &[context.place])));
    }
    verdict.findings = findings;
}

/// Whether a finding is a runner's own line about a test.
fn names(finding: &Finding, test: &str) -> bool {
    finding.evidence.iter().any(|line| line.contains(&format!(": {test} .")) || line.contains(&format!(" - {test} (")))
}

/// Whether a test printed a line of evidence, which may have been shortened, wrapped or requoted.
fn holds(output: &str, line: &str) -> bool {
    let letters = |text: &str| text.chars().filter(char::is_ascii_alphanumeric).collect::<String>();
    let start = letters(line.split('…').next().unwrap_or_default());
    !start.is_empty() && letters(output).contains(&start)
}

/// The first line on which a test says what is wrong, and not only that something is.
fn complaint(output: &str) -> Option<&str> {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        let says = r"\bFAIL(?:ED)?\b|\bnot ok\b|(?i:\bassert\w*\b.*(?:fail|==|!=)|AssertionError|\bexpected\b.*\b(?:got|was|found|actual)\b|mismatch|not within|\berror:)";
        let is_idle = r"(?i)\b(?:0|no) (?:\w+ )?(?:fail|mismatch)|fail\w*\s*[:=]?\s*0\b|\bpass(?:ed)?\b|as expected|\btests\b|\[ *FAILED *\]|error:\s*[-+0-9.]";
        [says, is_idle].map(|pattern| Regex::new(&format!("(?-u){pattern}")).expect("a valid pattern"))
    });
    let [says, is_idle] = &*PATTERNS;
    let has_words = |line: &str| line.split(|c: char| !c.is_alphabetic()).filter(|word| word.len() > 1).count() >= 3;
    output
        .lines()
        .map(str::trim)
        .find(|line| says.is_match(line.as_bytes()) && !is_idle.is_match(line.as_bytes()) && has_words(line))
}

fn judge(name: &str, test: &RawTest, rules: &RuleSet, of_log: &[Finding]) -> TestResult {
    let (kind, fallback) = match test.status {
        Status::Skipped | Status::Unfinished => {
            return TestResult { name: name.to_owned(), outcome: Outcome::NotRun, finding: None };
        }
        Status::Passed => (StageKind::Test, None),
        // CTest's JUnit file gives no reason, but its console does.
        Status::Failed => {
            let told = of_log.iter().find(|finding| {
                matches!(finding.outcome, Outcome::RuntimeCrash | Outcome::Timeout) && names(finding, name)
            });
            (StageKind::Test, Some(told.map_or(Outcome::TestFailure, |finding| finding.outcome)))
        }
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
        // One test can fail in many ways, and a `known` entry for one of them must not cover the next.
        (Some(vague), Some(outcome @ Outcome::TestFailure))
            if matches!(vague.outcome, Outcome::Unknown | Outcome::TestFailure)
                && let Some(line) = complaint(&test.output) =>
        {
            // Digits may be those of a host, a rank or a time.
            let words = essence(line).replace(|c: char| !c.is_ascii_alphabetic(), "");
            let finding = Finding::plain(outcome, format!("{name}: {}", shortened(line, 200)), &[name, &words]);
            Some(Finding { evidence: vec![shortened(line, 600)], facts: vague.facts, ..finding })
        }
        // "A test failed" says no more than the runner did, and would make all failed tests one bug.
        (Some(vague), Some(outcome))
            if matches!(vague.outcome, Outcome::Unknown | Outcome::TestFailure)
                || test.status == Status::NotANumber =>
        {
            let said = [&*test.reason, vague.evidence.last().map_or("", |line| line.trim()), outcome.into()];
            let reason = if vague.outcome == Outcome::TestFailure {
                &vague.summary
            } else {
                said.into_iter().find(|text| !text.is_empty()).unwrap_or_default()
            };
            let summary = format!("{name}: {reason}");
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
