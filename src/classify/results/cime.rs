//! CIME's `TestStatus` files: a line of `PASS|FAIL|PEND test PHASE [comment]` for each phase.

use super::collection::{Collection, Files, Status};
use indexmap::IndexMap;
use itertools::Itertools;
use std::path::Path;

pub fn read(text: &str, path: &Path, files: &dyn Files, tests: &mut Collection) {
    let mut phases: IndexMap<&str, Vec<(&str, &str, &str)>> = IndexMap::new();
    for line in text.lines() {
        if let Some((state @ ("PASS" | "FAIL" | "PEND"), name, phase)) = line.split_whitespace().next_tuple() {
            phases.entry(name).or_default().push((state, phase, line));
        }
    }
    for (name, phases) in phases {
        let first = |wanted: &str| phases.iter().find(|(state, ..)| *state == wanted);
        if let Some((_, phase, line)) = first("FAIL") {
            let status = match *phase {
                "CREATE_NEWCASE" | "XML" | "SETUP" => Status::NotConfigured,
                "SHAREDLIB_BUILD" | "MODEL_BUILD" => Status::NotBuilt,
                "SUBMIT" => Status::Unfinished,
                "RUN" => Status::Crashed,
                _ => Status::Failed,
            };
            let output = if status == Status::Failed { Vec::new() } else { logs(path, files) };
            tests.add_worst(name, status, line.split_once(name).map_or(phase, |(_, rest)| rest), &output);
        } else if let Some((_, phase, _)) = first("PEND") {
            // With --no-run, a case that was built is left waiting to be submitted.
            let built = phases.iter().any(|(state, phase, _)| (*state, *phase) == ("PASS", "MODEL_BUILD"));
            let status = if built && *phase == "SUBMIT" { Status::Skipped } else { Status::Unfinished };
            tests.add_worst(name, status, &format!("{phase} is pending"), b"");
        } else {
            let has_run = phases.iter().any(|(_, phase, _)| *phase == "RUN");
            tests.add_worst(
                name,
                if has_run { Status::Passed } else { Status::Unfinished },
                "it has no RUN phase",
                b"",
            );
        }
    }
}

/// The build or run logs that `TestStatus.log` points to, and then that file itself.
fn logs(status: &Path, files: &dyn Files) -> Vec<u8> {
    let own = files.read(&status.with_file_name("TestStatus.log")).unwrap_or_default();
    let text = String::from_utf8_lossy(&own);
    let words = text
        .lines()
        .filter(|line| line.contains("cat ") || line.contains("See log file"))
        .flat_map(str::split_whitespace);
    let named = words.filter(|word| word.contains(".bldlog.") || word.contains(".log.")).unique().take(4);
    named.filter_map(|path| files.read(Path::new(path))).chain([own.clone()]).collect_vec().join(&b'\n')
}
