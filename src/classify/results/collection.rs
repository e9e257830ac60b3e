//! Gathers tests as their runner reported them, before any rule has judged them.

use super::{automake, cime, ctest::Ctest, junit, mfc::Mfc};
use crate::classify::{RuleSet, Scanner, capped::Capped, lines::without_escapes};
use crate::model::ResultFormat;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

const MAX_TESTS: usize = 200_000;
/// The size of the head, the evidence and the tail that are kept of one test's output.
const OUTPUT_PART: usize = 6 << 10;
/// Past this much in all, the output of further tests is not kept.
const ALL_OUTPUT: usize = 24 << 20;

/// The cell's directory, as a job left it.
pub trait Files {
    /// The files that match the stage's globs, and that this job wrote.
    fn results(&self) -> Vec<PathBuf>;
    /// A file, by a path that is absolute or below the cell's directory.
    fn read(&self, path: &Path) -> Option<Vec<u8>>;
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Status {
    Passed,
    /// Left out on purpose.
    Skipped,
    /// It should have run, and never started or never ended.
    Unfinished,
    /// It ran and failed.
    Failed,
    Crashed,
    TimedOut,
    NotANumber,
    NotConfigured,
    NotBuilt,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct RawTest {
    pub status: Status,
    /// The runner's own words.
    pub reason: String,
    pub output: String,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct RawTests {
    pub tests: IndexMap<String, RawTest>,
    /// Why some results could not be read.
    pub problem: Option<String>,
}

pub struct Collection<'a> {
    rules: &'a RuleSet,
    all: RawTests,
    kept: usize,
}

impl<'a> Collection<'a> {
    fn new(rules: &'a RuleSet) -> Collection<'a> {
        Collection { rules, all: RawTests::default(), kept: 0 }
    }

    /// A later result of a test replaces an earlier one, as when a runner tries it again.
    pub fn add(&mut self, name: &str, status: Status, reason: &str, output: &[u8]) {
        if self.all.tests.len() >= MAX_TESTS {
            return self.complain(format!("there are more than {MAX_TESTS} tests"));
        }
        let room = if status == Status::Passed { ALL_OUTPUT / 2 } else { ALL_OUTPUT };
        let output = if self.kept < room { self.excerpt(output) } else { String::new() };
        self.kept += output.len();
        let reason = reason.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(200).collect();
        self.all.tests.insert(name.chars().take(300).collect(), RawTest { status, reason, output });
    }

    pub fn status(&self, name: &str) -> Option<Status> {
        self.all.tests.get(name).map(|test| test.status)
    }

    /// Adds a result unless the test has failed already: tests in different files may share a name.
    pub fn add_worst(&mut self, name: &str, status: Status, reason: &str, output: &[u8]) {
        let weight = |status| {
            [Status::Skipped, Status::Passed, Status::Unfinished].iter().position(|mild| *mild == status).unwrap_or(3)
        };
        if self.status(name).is_none_or(|earlier| weight(status) > weight(earlier)) {
            self.add(name, status, reason, output);
        }
    }

    pub fn complain(&mut self, problem: String) {
        self.all.problem.get_or_insert(problem);
    }

    fn excerpt(&self, output: &[u8]) -> String {
        let mut capped = Capped::new(OUTPUT_PART);
        let mut scanner = Scanner::new(self.rules, None);
        if output.len() > 3 * OUTPUT_PART {
            scanner.feed(output);
            scanner.finish();
        }
        capped.push(output, scanner.evidence());
        String::from_utf8_lossy(&capped.into_bytes()).into_owned()
    }
}

/// One test's output while it runs, of which the head and the tail are kept.
pub struct Output(Capped);

impl Default for Output {
    fn default() -> Output {
        Output(Capped::new(256 << 10))
    }
}

impl Output {
    pub fn line(&mut self, line: &str) {
        self.0.push(line.as_bytes(), &[]);
        self.0.push(b"\n", &[]);
    }

    pub fn bytes(self) -> Vec<u8> {
        self.0.into_bytes()
    }
}

enum Format {
    Ctest(Ctest),
    Mfc(Mfc),
    /// Its results are never in a log.
    Files,
}

/// Reads the formats that runners print.
pub struct TestReader<'a> {
    format: Format,
    tests: Collection<'a>,
}

impl<'a> TestReader<'a> {
    pub fn new(format: ResultFormat, rules: &'a RuleSet) -> TestReader<'a> {
        let format = match format {
            ResultFormat::Ctest => Format::Ctest(Ctest::default()),
            ResultFormat::Mfc => Format::Mfc(Mfc::default()),
            ResultFormat::Junit | ResultFormat::Cime | ResultFormat::Automake => Format::Files,
        };
        TestReader { format, tests: Collection::new(rules) }
    }

    pub fn line(&mut self, line: &str) {
        match &mut self.format {
            Format::Ctest(ctest) => ctest.line(line, &mut self.tests),
            Format::Mfc(mfc) => mfc.line(line, &mut self.tests),
            Format::Files => {}
        }
    }

    pub fn finish(mut self, files: &dyn Files) -> RawTests {
        match self.format {
            Format::Ctest(ctest) => ctest.finish(&mut self.tests),
            Format::Mfc(mfc) => mfc.finish(&mut self.tests, files),
            Format::Files => {}
        }
        self.tests.all
    }
}

pub fn read_files(format: ResultFormat, rules: &RuleSet, files: &dyn Files) -> RawTests {
    let mut reader = TestReader::new(format, rules);
    for path in files.results() {
        let Some(bytes) = files.read(&path) else {
            reader.tests.complain(format!("cannot read {}, or it is over 256 MiB", path.display()));
            continue;
        };
        let bytes = without_escapes(&bytes);
        let text = String::from_utf8_lossy(&bytes);
        match format {
            ResultFormat::Junit => junit::read(&text, &path, &mut reader.tests),
            ResultFormat::Automake => automake::read(&text, &path, files, &mut reader.tests),
            ResultFormat::Cime => cime::read(&text, &path, files, &mut reader.tests),
            ResultFormat::Ctest | ResultFormat::Mfc => text.lines().for_each(|line| reader.line(line.trim_end())),
        }
    }
    reader.finish(files)
}
