//! A pool's `health` command.

use crate::host;
use crate::model::Env;
use std::time::Duration;

/// What is wrong with this node, if the check fails.
pub fn complaint(check: Option<&str>, env: &Env) -> Option<String> {
    let said =
        match host::run(&mut host::bash(&format!("set -e -o pipefail; {}", check?), env), Duration::from_secs(300)) {
            Ok(finished) if finished.exit == 0 => return None,
            Ok(finished) => finished
                .text()
                .lines()
                .last()
                .map_or(format!("exit status {}", finished.exit), |line| line.chars().take(300).collect()),
            Err(error) => error.to_string(),
        };
    Some(format!("the health check failed: {said}"))
}
