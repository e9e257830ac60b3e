//! Sweeps in brief: the change feed, and how each matrix stands.

use super::outcome::words;
use super::{Axes, CellId, Change, Outcome, Sweep};
use itertools::Itertools;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

words!(
    /// A sweep in one word, worst first. Known failures count as passing.
    Health { Regressed, Changed, NewFailures, Inconclusive, Failing, Flaky, Passing }
);

impl Health {
    pub fn needs_attention(self) -> bool {
        self <= Health::Inconclusive
    }
}

/// What a sweep's report comes to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Digest {
    pub verdict: Health,
    /// How many cells had each change.
    pub changes: BTreeMap<Change, usize>,
    pub known: usize,
    /// Cells that were failing, and have left the matrix.
    pub removed_failures: usize,
    /// The worst few groups of cells that changed or were inconclusive.
    pub news: Vec<News>,
}

/// Cells that changed in the same way.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct News {
    pub change: Change,
    pub outcome: Outcome,
    /// What it was before.
    pub was: Option<Outcome>,
    pub known: bool,
    pub signature: Option<String>,
    pub summary: String,
    pub blame: Option<String>,
    pub cells: usize,
    /// One of them.
    pub cell: CellId,
    pub axes: Axes,
}

/// A sweep that has ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Event {
    /// Its place in the feed. Asking from it gives the events that follow.
    pub cursor: i64,
    #[serde(flatten)]
    pub sweep: Sweep,
    #[serde(flatten)]
    pub digest: Digest,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Events {
    pub events: Vec<Event>,
    /// Where to ask from next.
    pub cursor: i64,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Overview {
    /// Those that need attention first.
    pub matrices: Vec<Standing>,
    /// Files that `floe serve` should schedule, and cannot read.
    pub broken: Vec<super::ScheduleStatus>,
    pub undelivered: Vec<Undelivered>,
}

/// How one matrix stands.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Standing {
    pub matrix: String,
    /// The sweep that gives it its verdict: its last whole one that has ended, unless a partial one since was worse.
    pub latest: Option<Event>,
    /// Its last sweeps, without trials, the newest first.
    pub trend: Vec<Night>,
    /// The first scheduled time that has had no sweep yet.
    #[schemars(with = "Option<String>")]
    pub due: Option<Timestamp>,
    /// Why that sweep did not happen, if its time has passed.
    pub missed: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Night {
    #[serde(flatten)]
    pub sweep: Sweep,
    /// How many of its failed cells are known.
    pub known: usize,
}

impl Standing {
    /// Of a matrix's ended sweeps, the newest first, the one that gives it its verdict. A partial
    /// sweep can show a failure; but it cannot clear the cells that it leaves out.
    pub fn decisive<E>(sweeps: impl Iterator<Item = Result<Event, E>>) -> Result<Option<Event>, E> {
        let since = sweeps.take_while_inclusive(|event| event.as_ref().is_ok_and(|event| event.sweep.partial));
        let weight = |Event { sweep, digest, .. }: &Event| {
            (sweep.partial && digest.verdict == Health::Inconclusive, digest.verdict, sweep.partial)
        };
        since.process_results(|events| events.min_by_key(weight))
    }

    pub fn needs_attention(&self) -> bool {
        self.missed.is_some() || self.latest.as_ref().is_some_and(|latest| latest.digest.verdict.needs_attention())
    }
}

/// A notification that is being retried.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Undelivered {
    pub sweep: super::SweepId,
    pub problem: String,
}

/// Some lines of a job's log.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Excerpt {
    /// The number of the first, from 1, in the log as it is stored.
    pub first: usize,
    pub lines: Vec<String>,
    /// How many lines the log has.
    pub total: usize,
    /// The line that gave the job its outcome.
    pub decisive: Option<usize>,
    pub running: bool,
    pub pruned: bool,
}
