//! The `.trs` file that Automake's `make check` writes for each test, and the `.log` beside it.

use super::collection::{Collection, Files, Status};
use std::path::Path;

pub fn read(text: &str, path: &Path, files: &dyn Files, tests: &mut Collection) {
    let log = files.read(&path.with_extension("log")).unwrap_or_default();
    let log = String::from_utf8_lossy(&log);
    // The driver's own last line, as in `FAIL flux (exit status: 139)`.
    let (output, last) = log.trim_end().rsplit_once('\n').unwrap_or(("", log.trim_end()));
    let exit = last.strip_suffix(')').and_then(|rest| rest.rsplit_once("(exit status: ")?.1.parse::<i32>().ok());
    let results: Vec<_> =
        text.lines().filter_map(|line| line.strip_prefix(":test-result:")?.split_whitespace().next()).collect();
    let has = |words: &[&str]| results.iter().any(|result| words.contains(result));
    let (status, reason) = match exit {
        Some(132..=139) if has(&["FAIL", "ERROR"]) => (Status::Crashed, "it was killed by a signal"),
        _ if has(&["FAIL", "ERROR"]) => (Status::Failed, ""),
        _ if has(&["XPASS"]) => (Status::Failed, "it passed, and was expected to fail"),
        _ if has(&["PASS"]) => (Status::Passed, ""),
        _ if has(&["SKIP", "XFAIL"]) => (Status::Skipped, ""),
        _ => (Status::Unfinished, "its .trs file has no result"),
    };
    let output = if exit.is_some() { output } else { &log };
    tests.add_worst(&path.with_extension("").to_string_lossy(), status, reason, output.as_bytes());
}
