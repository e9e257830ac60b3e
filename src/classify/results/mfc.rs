//! The output of MFC's `./mfc.sh test`. A test is named by its eight hex digits.

use super::collection::{Collection, Files, Output, Status};
use regex::Regex;
use std::{path::Path, sync::LazyLock};

/// Tests that fail past this many get no output of their own; the runner gives up long before.
const MAX_FAILURES: usize = 2000;

static PROGRESS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^\s*\((?: *[0-9]+/ *[0-9]+|dry-run)\)").expect("a valid pattern"));
static RESULT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?:^|\s)([0-9A-F]{8})$").expect("a valid pattern"));

#[derive(Default)]
pub struct Mfc {
    /// A progress line so far: a narrow terminal wraps its id onto the next.
    progress: Option<String>,
    /// The report of a failure that is being printed: its id, and its text.
    report: Option<(Option<String>, Output)>,
    failures: Vec<(String, String)>,
}

impl Mfc {
    pub fn line(&mut self, line: &str, tests: &mut Collection) {
        let starts_failure = line.trim_start_matches(|c: char| !c.is_ascii_alphanumeric()).starts_with("FAILED:");
        let is_progress = PROGRESS.is_match(line);
        if starts_failure
            || is_progress
            || line.trim_start().starts_with('╭')
            || line.contains("Excessive test failures")
        {
            self.close(tests);
        }
        if line.contains("Excessive test failures") || line.starts_with("Traceback (most recent") {
            tests.complain("the runner gave up before it had run every test".to_owned());
        }
        let progress =
            self.progress.take().filter(|_| !is_progress && !starts_failure).map(|start| format!("{start} {line}"));
        if let Some(whole) = progress.as_deref().or(is_progress.then_some(line)) {
            match RESULT.captures(whole) {
                Some(id) => {
                    tests.add(&id[1], if whole.contains(" SKIP ") { Status::Skipped } else { Status::Passed }, "", b"")
                }
                None => self.progress = is_progress.then(|| line.to_owned()),
            }
        }
        if starts_failure {
            self.report = Some(Default::default());
        }
        if let Some((id, text)) = &mut self.report {
            if let Some(named) = line.trim_start().strip_prefix("UUID: ").and_then(|rest| RESULT.captures(rest)) {
                *id = Some(named[1].to_owned());
            }
            text.line(line);
        }
    }

    fn close(&mut self, tests: &mut Collection) {
        match self.report.take() {
            Some((Some(id), text)) if self.failures.len() < MAX_FAILURES => {
                self.failures.push((id, String::from_utf8_lossy(&text.bytes()).chars().take(8000).collect()));
            }
            Some((Some(id), _)) => tests.add(&id, Status::Failed, "", b""),
            _ => {}
        }
    }

    /// Failures are entered last, since a convergence case prints a passing line even when it fails.
    pub fn finish(mut self, tests: &mut Collection, files: &dyn Files) {
        self.close(tests);
        for (id, report) in self.failures {
            let flat = report.split_whitespace().collect::<Vec<_>>().join(" ");
            let reasons = [
                ("NaN or Inf detected", Status::NotANumber),
                ("has detected a NaN", Status::NotANumber),
                ("has detected an Infinity", Status::NotANumber),
                ("Failed to execute MFC", Status::Crashed),
                ("post_process failed to execute", Status::Crashed),
                ("hour timeout", Status::TimedOut),
                ("not within tolerance", Status::Failed),
            ];
            let (reason, status) =
                reasons.into_iter().find(|(words, _)| flat.contains(words)).unwrap_or(("failed", Status::Failed));
            // The runner says only that the solver failed; what the solver said is in the test's own files.
            let logs =
                ["out_pre_sim.txt", "out_post.txt", "out_restart.txt"].iter().filter(|_| status == Status::Crashed);
            let output = logs.filter_map(|name| files.read(&Path::new("tests").join(&id).join(name)));
            tests.add(&id, status, reason, &output.chain([report.into_bytes()]).collect::<Vec<_>>().join(&b'\n'));
        }
    }
}
