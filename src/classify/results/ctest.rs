//! CTest's console output, also with `-V`, `-j` or `--output-on-failure`.

use super::collection::{Collection, Output, Status};
use regex::Regex;
use std::{collections::HashMap, sync::LazyLock};

/// More tests than this are never running at once, so further output is not CTest's.
const MAX_RUNNING: usize = 1024;

static START: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^ +Start +([0-9]+): (.+)$").expect("a valid pattern"));
static RESULT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"^ *(?:[0-9]+/[0-9]+ )?Test +#([0-9]+): (.+?) \.* *(Passed|[A-Za-z ]*\*\*\*.*?) +[0-9.]+ sec";
    Regex::new(pattern).expect("a valid pattern")
});

#[derive(Default)]
pub struct Ctest {
    /// The output of the tests that have started, by their number, as `-V` prints it.
    running: HashMap<String, Output>,
    /// A failed test, whose output may follow its result.
    failed: Option<(String, Status, String, Output)>,
}

impl Ctest {
    pub fn line(&mut self, line: &str, tests: &mut Collection) {
        if let Some((output, text)) =
            line.split_once(':').and_then(|(number, text)| Some((self.running.get_mut(number)?, text)))
        {
            output.line(text.strip_prefix(' ').unwrap_or(text));
        } else if let Some(start) = START.captures(line) {
            self.close(tests);
            tests.add(&start[2], Status::Unfinished, "it started, and never ended", b"");
            if self.running.len() < MAX_RUNNING {
                self.running.insert(start[1].to_owned(), Output::default());
            }
        } else if let Some(result) = RESULT.captures(line) {
            self.close(tests);
            let (words, output) = (result[3].replace("***", " "), self.running.remove(&result[1]).unwrap_or_default());
            match status(words.trim()) {
                status @ (Status::Passed | Status::Skipped) => tests.add(&result[2], status, "", &output.bytes()),
                status => self.failed = Some((result[2].to_owned(), status, words, output)),
            }
        } else if line.contains("% tests passed, ") {
            self.close(tests);
        } else if let Some((.., output)) = &mut self.failed {
            output.line(line);
        }
    }

    fn close(&mut self, tests: &mut Collection) {
        if let Some((name, status, reason, output)) = self.failed.take() {
            tests.add(&name, status, &reason, &output.bytes());
        }
    }

    pub fn finish(mut self, tests: &mut Collection) {
        self.close(tests);
    }
}

fn status(words: &str) -> Status {
    match words {
        "Passed" => Status::Passed,
        _ if words.starts_with("Skipped") || words.contains("(Disabled)") => Status::Skipped,
        _ if words.starts_with("Not Run") => Status::Unfinished,
        _ if words.starts_with("Timeout") => Status::TimedOut,
        _ if words.contains("Exception") => Status::Crashed,
        _ => Status::Failed,
    }
}
