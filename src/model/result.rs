//! What jobs and cells leave behind.

use super::{Axes, CellId, Ending, Finding, Outcome, Shift, Spec, base64_bytes, outcome::words};
use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, sync::Arc};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct JobResult {
    pub run: u32,
    pub stage: u32,
    pub shard: u32,
    pub node: String,
    pub usage: Usage,
    /// `None` if the stage's own command never started.
    pub ending: Option<Ending>,
    /// What floe's own checks found. It outranks the log, and no change of rules touches it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fault: Option<Finding>,
    pub verdict: Verdict,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub metrics: BTreeMap<String, f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub used: Option<Arc<Used>>,
}

/// What one set of rules made of a job's transcript.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Verdict {
    pub rules: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tests: Vec<TestResult>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub wall_seconds: f64,
    pub cpu_seconds: f64,
    /// Of the largest process, not of all together.
    pub peak_memory_bytes: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TestResult {
    pub name: String,
    /// `not-run` for a test that was skipped or never reached.
    pub outcome: Outcome,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub finding: Option<Box<Finding>>,
}

impl TestResult {
    pub fn shows(&self, signature: &str) -> bool {
        self.finding.as_ref().is_some_and(|own| own.signature == signature)
    }
}

/// What a job really ran with.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Used {
    /// The version of each loaded module.
    pub modules: BTreeMap<String, String>,
    /// What the tools themselves said, in this stage or an earlier one.
    pub tools: BTreeMap<String, String>,
    /// The variables that steer compilers and runtimes.
    pub env: BTreeMap<String, String>,
    /// The source's commit, or the digest of its snapshot.
    pub commit: Option<String>,
    /// A digest of the patches and reverts.
    pub patches: Option<String>,
}

impl Used {
    /// One that got further may have asked more tools.
    pub fn is_same_toolchain(&self, other: &Used) -> bool {
        self.modules == other.modules
            && self.tools.iter().all(|(tool, own)| other.tools.get(tool).is_none_or(|theirs| theirs == own))
    }
}

/// All that a verdict can be made from again. Both parts are compressed, or empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Transcript {
    #[serde(with = "base64_bytes")]
    pub log: Vec<u8>,
    #[serde(with = "base64_bytes")]
    pub tests: Vec<u8>,
}

pub fn pack(bytes: &[u8]) -> Vec<u8> {
    if bytes.is_empty() { Vec::new() } else { zstd::bulk::compress(bytes, 3).expect("compressing in memory") }
}

pub fn unpack(packed: &[u8]) -> std::io::Result<Vec<u8>> {
    if packed.is_empty() { Ok(Vec::new()) } else { zstd::decode_all(packed) }
}

/// Whether any job of one run failed; `None` if the run is inconclusive.
pub fn run_failed(jobs: &[JobResult]) -> Option<bool> {
    jobs.iter()
        .try_fold(false, |failed, job| job.outcome().is_conclusive().then(|| failed || job.outcome().is_failure()))
}

impl JobResult {
    /// The first cause first.
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.fault.iter().chain(&self.verdict.findings)
    }

    pub fn outcome(&self) -> Outcome {
        self.findings().next().map_or(Outcome::Pass, |finding| finding.outcome)
    }
}

words!(
    /// Why a failure does not count as a change.
    Flaky {
        /// A run in its own sweep did not show it.
        Seen,
        /// Every run showed it, but it has been flaky in this cell before.
        Remembered,
    }
);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CellResult {
    pub id: CellId,
    pub axes: Axes,
    /// How often it was started over. Only the last start has jobs.
    pub restart: u32,
    /// Those of the run that counts, by stage and shard: the first that failed, or else the first.
    pub jobs: Vec<JobResult>,
    /// Those of its other runs, in order.
    pub reruns: Vec<JobResult>,
    pub flaky: Option<Flaky>,
    /// What moved against its own history, as found when it ended. `None` if it was not timed against any.
    pub slower: Option<Vec<Shift>>,
    pub ended: bool,
    /// Why it ended with no result of its own, such as a lost agent.
    pub fault: Option<Finding>,
}

impl CellResult {
    /// Takes all its jobs, by run, stage and shard.
    pub fn set_jobs(&mut self, jobs: Vec<JobResult>) {
        if jobs.iter().all(|job| job.run == 0) {
            self.jobs = jobs;
            return;
        }
        let counts = jobs.chunk_by(|a, b| a.run == b.run).find(|run| run_failed(run) == Some(true));
        let counts = counts.map_or(0, |run| run[0].run);
        (self.jobs, self.reruns) = jobs.into_iter().partition(|job| job.run == counts);
    }

    /// The jobs of each run, those that count first.
    pub fn runs(&self) -> impl Iterator<Item = &[JobResult]> {
        [&self.jobs[..]].into_iter().chain(self.reruns.chunk_by(|a, b| a.run == b.run))
    }

    /// The finding that gives the cell its outcome, and the job that it came from.
    pub fn first_cause(&self) -> Option<(&Finding, Option<&JobResult>)> {
        if let Some(fault) = &self.fault {
            return Some((fault, None));
        }
        // Whatever else went wrong, the cell was not run through on the toolchain asked for.
        let unproven =
            |job: &&JobResult| matches!(job.outcome(), Outcome::ToolchainDrift | Outcome::ModuleError | Outcome::Infra);
        let job =
            self.jobs.iter().find(unproven).or_else(|| self.jobs.iter().find(|job| job.outcome() != Outcome::Pass))?;
        Some((job.findings().next()?, Some(job)))
    }

    pub fn outcome(&self, spec: &Spec) -> Outcome {
        let complete = self.jobs.len() == spec.stages.iter().map(|stage| stage.shards as usize).sum::<usize>();
        match self.first_cause() {
            Some((finding, _)) if self.ended => finding.outcome,
            None if self.ended && complete => Outcome::Pass,
            _ => Outcome::NotRun,
        }
    }

    /// Every distinct finding, the first cause first.
    pub fn findings(&self) -> Vec<&Finding> {
        let first = self.first_cause().map(|(finding, _)| finding);
        first
            .into_iter()
            .chain(self.jobs.iter().flat_map(JobResult::findings))
            .unique_by(|finding| &finding.signature)
            .collect()
    }

    /// Each test's worst result. A shard that skips another's tests does not hide their results.
    pub fn tests(&self) -> BTreeMap<&str, &TestResult> {
        let weight = |test: &TestResult| (test.finding.is_some(), test.outcome == Outcome::Pass);
        let mut worst: BTreeMap<&str, &TestResult> = BTreeMap::new();
        for test in self.jobs.iter().flat_map(|job| &job.verdict.tests) {
            let kept = worst.entry(&test.name).or_insert(test);
            if weight(test) > weight(kept) {
                *kept = test;
            }
        }
        worst
    }

    /// Whether each of these tests ran and passed.
    pub fn passed(&self, names: &[impl AsRef<str>]) -> bool {
        let own = if names.is_empty() { BTreeMap::new() } else { self.tests() };
        names.iter().all(|name| own.get(name.as_ref()).is_some_and(|test| test.outcome == Outcome::Pass))
    }

    /// What the first cause happened on, or else the last stage.
    pub fn used(&self) -> Option<&Arc<Used>> {
        let decisive = self.first_cause().and_then(|(_, job)| job);
        decisive.into_iter().chain(self.jobs.iter().rev()).find_map(|job| job.used.as_ref())
    }
}
