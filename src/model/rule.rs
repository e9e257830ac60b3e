//! The format of a log rule. docs/rules.md describes each field.

use super::{Outcome, StageKind, outcome::words};
use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize};

words!(
    /// How much a finding explains. A log's verdict comes from its best rank.
    Rank {
        /// Explains other failures wherever it stands in the log, as a full disk does.
        Overriding,
        /// A failure in its own right. The first one wins, and all are reported.
        Cause,
        /// Counts only when the log shows no cause.
        Symptom,
        /// Counts only when the exit status says nothing either.
        LastResort,
    }
);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    #[serde(default)]
    pub id: String,
    #[serde(rename = "match")]
    pub pattern: String,
    /// `pass` marks the line as harmless.
    pub outcome: Outcome,
    pub rank: Option<Rank>,
    #[serde(default, deserialize_with = "one_or_many")]
    pub kinds: Vec<StageKind>,
    /// Whether it counts although the stage exited 0.
    pub passing: Option<bool>,
    /// Whether only its first match in a log is a finding.
    pub once: Option<bool>,
    #[serde(default, deserialize_with = "one_or_many")]
    pub unless: Vec<String>,
    pub before: Option<usize>,
    pub after: Option<usize>,
    #[serde(default, deserialize_with = "one_or_many")]
    pub also: Vec<String>,
    #[serde(default, deserialize_with = "one_or_many")]
    pub above: Vec<String>,
    #[serde(default, deserialize_with = "one_or_many")]
    pub below: Vec<String>,
    #[serde(default, deserialize_with = "one_or_many")]
    pub furthest: Vec<String>,
    #[serde(default, deserialize_with = "one_or_many")]
    pub needs: Vec<String>,
    #[serde(default)]
    pub set: IndexMap<String, String>,
    #[serde(default)]
    pub instead: IndexMap<String, Outcome>,
    #[serde(default, deserialize_with = "one_or_many")]
    pub covers: Vec<String>,
    /// A module whose proven version the captured `version` must contradict.
    pub contradicts: Option<String>,
    /// Whether a later match that agrees with that version takes the finding back.
    pub revocable: Option<bool>,
    #[serde(default, deserialize_with = "one_or_many")]
    pub summary: Vec<String>,
    #[serde(default, deserialize_with = "one_or_many")]
    pub signature: Vec<String>,
    #[serde(default, deserialize_with = "one_or_many")]
    pub hint: Vec<String>,
    #[serde(default)]
    pub examples: Vec<Example>,
}

/// A log that a rule must classify as stated.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Example {
    pub log: String,
    pub exit: Option<i32>,
    pub kind: Option<StageKind>,
    /// The rule's own, when left out.
    pub outcome: Option<Outcome>,
    #[serde(default)]
    pub facts: IndexMap<String, String>,
    /// How many distinct findings the log holds; 1 when left out, or 0 for a pass.
    pub findings: Option<usize>,
    /// Examples share a signature exactly when they name the same bug.
    pub bug: Option<String>,
}

fn one_or_many<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Vec<T>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "a valid value, or a list of them")]
    enum Either<T> {
        Many(Vec<T>),
        One(T),
    }
    Ok(match Either::deserialize(deserializer)? {
        Either::Many(many) => many,
        Either::One(one) => vec![one],
    })
}
