//! What the classifier found in a log.

use super::Outcome;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One distinct failure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    pub outcome: Outcome,
    pub signature: String,
    pub summary: String,
    pub facts: Facts,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    /// The id of the rule that found it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    /// The decisive lines, in the log's order.
    pub evidence: Vec<String>,
    /// Where they stand in the job's output, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub log_line: Option<u64>,
}

impl Finding {
    /// A finding that no log line backs. `identity` is what tells it from others of its outcome.
    pub fn plain(outcome: Outcome, summary: String, identity: &[&str]) -> Finding {
        Finding {
            outcome,
            signature: super::digest([outcome.into()].iter().chain(identity)),
            summary,
            facts: Facts::default(),
            hint: None,
            rule: None,
            evidence: Vec::new(),
            log_line: None,
        }
    }

    /// Whether the evidence or summary holds `text`, however either is spaced or wrapped.
    pub fn mentions(&self, text: &str) -> bool {
        let squeezed = |text: &str| text.split_whitespace().collect::<String>();
        let text = squeezed(text);
        squeezed(&self.evidence.concat()).contains(&text) || squeezed(&self.summary).contains(&text)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Facts {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pass: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signal: Option<String>,
}

/// How a job's process ended: all that the classifier needs besides the log.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ending {
    /// As a shell reports it: 128 plus the number of a fatal signal.
    pub exit: i32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Overrun>,
}

/// A job that was ended at its time limit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Overrun {
    pub seconds: f64,
    /// The command lines of the innermost processes that were still running, busiest first.
    pub running: Vec<Vec<String>>,
    /// Whether the first of them had been running for over half of the limit.
    pub stuck: bool,
}
