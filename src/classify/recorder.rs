//! Takes in one job's output, and gives its verdict, its metrics and its transcript.

use super::capped::Capped;
use super::lines::REACH;
use super::results::{self, Files, RawTests, TestReader};
use super::ruleset::RuleSet;
use super::scanner::{LAG, Scan, Scanner};
use super::verdict::Context;
use crate::model::{Ending, Finding, JobResult, Outcome, Stage, Transcript, Verdict, pack, unpack};
use regex::bytes::{Regex, RegexBuilder};
use std::collections::BTreeMap;

/// The size of a log's head, of its tail, and of the evidence between them.
const LOG_PART: usize = 4 << 20;
const _: () = assert!(LOG_PART > LAG);

pub struct Recorder<'a> {
    rules: &'a RuleSet,
    stage: &'a Stage,
    scanner: Scanner<'a>,
    log: Capped,
    tests: Option<TestReader<'a>>,
    patterns: Vec<(&'a str, Regex)>,
    metrics: BTreeMap<String, f64>,
    /// The start of a line whose end has not come yet.
    partial: Vec<u8>,
}

pub struct Recording {
    pub verdict: Verdict,
    pub metrics: BTreeMap<String, f64>,
    pub transcript: Transcript,
}

impl<'a> Recorder<'a> {
    pub fn new(rules: &'a RuleSet, stage: &'a Stage) -> Recorder<'a> {
        let compile = |pattern: &str| RegexBuilder::new(pattern).unicode(false).build().ok();
        Recorder {
            rules,
            stage,
            scanner: Scanner::new(rules, stage.kind),
            log: Capped::new(LOG_PART),
            tests: stage
                .results
                .as_ref()
                .filter(|results| results.files.is_empty())
                .map(|results| TestReader::new(results.format, rules)),
            patterns: stage
                .metrics
                .iter()
                .filter_map(|metric| Some((&*metric.name, compile(&metric.pattern)?)))
                .collect(),
            metrics: BTreeMap::new(),
            partial: Vec::new(),
        }
    }

    /// Gives the versions that were proven after `setup`.
    pub fn set_proven(&mut self, proven: &'a BTreeMap<String, String>) {
        self.scanner.set_proven(proven);
    }

    pub fn feed(&mut self, bytes: &[u8]) {
        self.scanner.feed(bytes);
        self.log.push(bytes, self.scanner.evidence());
        if self.tests.is_none() && self.patterns.is_empty() {
            return;
        }
        for piece in bytes.split_inclusive(|b| *b == b'\n') {
            self.partial.extend_from_slice(&piece[..piece.len().min(REACH.saturating_sub(self.partial.len()))]);
            if piece.ends_with(b"\n") {
                self.take_line();
            }
        }
    }

    fn take_line(&mut self) {
        let line = super::lines::without_escapes(self.partial.trim_ascii_end());
        for (name, pattern) in &self.patterns {
            let text = pattern.captures(&line).and_then(|found| str::from_utf8(found.get(1)?.as_bytes()).ok());
            // Fortran writes 1.5D+03.
            let number = text.and_then(|text| text.trim().replace(['d', 'D'], "e").parse::<f64>().ok());
            self.metrics.extend(number.filter(|number| number.is_finite()).map(|number| ((*name).to_owned(), number)));
        }
        if let Some(tests) = &mut self.tests {
            tests.line(&String::from_utf8_lossy(&line));
        }
        self.partial.clear();
    }

    /// The output from an offset on, and the offset of its end.
    pub fn since(&self, offset: u64) -> (Vec<u8>, u64) {
        self.log.since(offset)
    }

    pub fn finish(mut self, ending: &Ending, files: &dyn Files) -> Recording {
        self.take_line();
        let tests = self.stage.results.as_ref().map(|results| match self.tests {
            Some(reader) => reader.finish(files),
            None => results::read_files(results.format, self.rules, files),
        });
        let packed_tests = tests.as_ref().map(|tests| pack(&serde_json::to_vec(tests).expect("tests have text keys")));
        Recording {
            verdict: judge(self.rules, self.stage, ending, &self.scanner.finish(), tests.as_ref()),
            metrics: self.metrics,
            transcript: Transcript { log: pack(&self.log.into_bytes()), tests: packed_tests.unwrap_or_default() },
        }
    }
}

fn judge(rules: &RuleSet, stage: &Stage, ending: &Ending, scan: &Scan, tests: Option<&RawTests>) -> Verdict {
    let context = Context { place: &stage.name, kind: stage.kind, infra_exit: &stage.infra_exit, ending };
    let mut verdict = Verdict { rules: rules.id().to_owned(), findings: scan.findings(context), tests: Vec::new() };
    if let Some(tests) = tests {
        results::weigh(tests, rules, context, &mut verdict);
    }
    verdict
}

/// A module system's refusal in the output of commands that went on regardless.
pub fn failed_load(rules: &RuleSet, output: &[u8]) -> Option<Finding> {
    let (mut scanner, ending) = (Scanner::new(rules, None), Ending { exit: 1, timeout: None });
    scanner.feed(Some(output).filter(|output| !output.is_empty())?);
    let findings = scanner.finish().findings(Context { place: "setup", kind: None, infra_exit: &[], ending: &ending });
    findings.into_iter().find(|finding| finding.outcome == Outcome::ModuleError)
}

/// The verdict that other rules give on a stored job.
pub fn judge_again(
    rules: &RuleSet,
    stage: &Stage,
    job: &JobResult,
    transcript: &Transcript,
) -> std::io::Result<Verdict> {
    let Some(ending) = &job.ending else { return Ok(Verdict { rules: rules.id().to_owned(), ..job.verdict.clone() }) };
    let proven = job.used.as_ref().map(|used| used.modules.clone()).unwrap_or_default();
    let mut scanner = Scanner::new(rules, stage.kind);
    scanner.set_proven(&proven);
    scanner.feed(&unpack(&transcript.log)?);
    let tests: Option<RawTests> =
        if transcript.tests.is_empty() { None } else { serde_json::from_slice(&unpack(&transcript.tests)?)? };
    Ok(judge(rules, stage, ending, &scanner.finish(), tests.as_ref()))
}
