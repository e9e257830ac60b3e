//! Whether the runs of a cell agree, and which job to run next to find out.

use crate::model::{CellResult, Finding, Inputs, JobResult, Outcome, Runs, count, run_failed, some};
use itertools::Itertools;
use std::collections::HashSet;

/// Runs that a bad node may spoil before floe stops asking for another.
const SPARE_RUNS: u32 = 2;

/// A cell's failures that its baseline did not have.
pub struct Novelty<'a> {
    cell: &'a CellResult,
    old_signatures: HashSet<&'a str>,
    old_tests: HashSet<&'a str>,
}

fn failed_tests(job: &JobResult) -> impl Iterator<Item = &str> {
    job.verdict.tests.iter().filter(|test| test.outcome.is_failure()).map(|test| &*test.name)
}

impl<'a> Novelty<'a> {
    pub fn of(cell: &'a CellResult, before: Option<&'a CellResult>) -> Novelty<'a> {
        let jobs = before.iter().flat_map(|before| &before.jobs);
        let old_signatures = jobs.clone().flat_map(JobResult::findings).map(|finding| &*finding.signature).collect();
        Novelty { cell, old_signatures, old_tests: jobs.flat_map(failed_tests).collect() }
    }

    fn findings(&self, job: &'a JobResult) -> impl Iterator<Item = &'a Finding> {
        job.findings().filter(|finding| !self.old_signatures.contains(&*finding.signature))
    }

    fn tests(&self, job: &'a JobResult) -> impl Iterator<Item = &'a str> {
        failed_tests(job).filter(|name| !self.old_tests.contains(name))
    }

    /// Whether a job has a new failure that is not one test's.
    fn fails_as_a_whole(&self, job: &'a JobResult) -> bool {
        let of_tests: HashSet<_> =
            job.verdict.tests.iter().flat_map(|test| &test.finding).map(|own| &own.signature).collect();
        self.findings(job).any(|finding| !of_tests.contains(&finding.signature))
    }

    fn is_new(&self, job: &'a JobResult) -> bool {
        job.outcome().is_failure() && (self.fails_as_a_whole(job) || self.tests(job).next().is_some())
    }

    /// The new signatures, each job's own and those of its tests.
    pub fn signatures(&self) -> Vec<&'a str> {
        let of_job = |job: &'a JobResult| {
            let tests = job.verdict.tests.iter().filter(|test| !self.old_tests.contains(&*test.name));
            self.findings(job).chain(tests.filter_map(|test| test.finding.as_deref()))
        };
        self.cell.jobs.iter().flat_map(of_job).map(|finding| &*finding.signature).unique().collect()
    }

    /// The jobs that are worth running again: those with a new failure, or else all that failed.
    fn suspects(&self) -> Vec<&'a JobResult> {
        let new = self.cell.jobs.iter().filter(|job| self.is_new(job)).collect_vec();
        if new.is_empty() { self.cell.jobs.iter().filter(|job| job.outcome().is_failure()).collect() } else { new }
    }

    fn twins(&self, job: &'a JobResult) -> impl Iterator<Item = &'a JobResult> + Clone {
        let is_twin = |other: &&JobResult| (other.stage, other.shard) == (job.stage, job.shard);
        self.cell.reruns.iter().filter(is_twin).filter(|other| other.outcome().is_conclusive())
    }

    fn passed_again(&self, job: &'a JobResult, name: &str) -> bool {
        self.twins(job)
            .flat_map(|twin| &twin.verdict.tests)
            .any(|test| test.name == name && test.outcome == Outcome::Pass)
    }

    /// Whether every new failure was missing from some run. One that is always there is a change,
    /// however flaky the rest, and so is a job that always fails, if never twice alike.
    pub fn runs_disagree(&self) -> bool {
        let suspects = self.suspects();
        if suspects.iter().any(|job| self.is_new(job)) {
            return suspects.iter().all(|job| {
                (!self.fails_as_a_whole(job) || self.twins(job).any(|twin| !self.fails_as_a_whole(twin)))
                    && self.tests(job).all(|name| self.passed_again(job, name))
            });
        }
        let differ = |a: &JobResult, b: &JobResult| {
            b.outcome() == Outcome::Pass || failed_tests(a).sorted().ne(failed_tests(b).sorted())
        };
        suspects.iter().any(|job| self.twins(job).any(|twin| differ(job, twin)))
    }

    /// The job that confirms the failure next, as its run and the job that it repeats.
    pub fn next_confirmation(&self, times: u32) -> Option<(u32, &'a JobResult)> {
        let is_wanted = |job: &&JobResult| (self.twins(job).count() as u32) < times;
        let wanted = self.suspects().into_iter().filter(is_wanted).collect_vec();
        let (run, place) = self.cell.reruns.last().map_or((1, None), |last| (last.run, Some((last.stage, last.shard))));
        let later = wanted.iter().find(|job| Some((job.stage, job.shard)) > place).map(|job| (run, *job));
        let next = later.or(wanted.first().map(|job| (run + 1, *job)));
        next.filter(|(run, _)| *run <= times + SPARE_RUNS && !self.runs_disagree())
    }

    /// What the other runs add to a failure that stands.
    pub fn notes(&self) -> Vec<String> {
        let suspects = self.suspects();
        let unsteady =
            suspects.iter().flat_map(|job| failed_tests(job).filter(|name| self.passed_again(job, name))).collect_vec();
        let other_ways = suspects.iter().flat_map(|job| {
            let firsts = self.twins(job).filter_map(|twin| twin.findings().next());
            firsts.filter(|first| job.findings().all(|own| own.signature != first.signature))
        });
        let unsteady = (!unsteady.is_empty()).then(|| {
            format!(
                "{} passed in another run: {}",
                count(unsteady.len(), "failed test"),
                some(unsteady.iter(), 3, ", ")
            )
        });
        let other_way = other_ways.map(|first| format!("another run failed otherwise: {}", first.summary)).next();
        unsteady.into_iter().chain(other_way).collect()
    }
}

/// A failure that stayed on its node may be that node's.
pub fn on_one_node(cell: &CellResult) -> Option<String> {
    let failed = cell.runs().flatten().filter(|job| job.outcome().is_failure());
    let (stage, node) = failed.map(|job| (job.stage, &job.node)).all_equal_value().ok()?;
    let mut passed = cell.reruns.iter().filter(|job| job.stage == stage && job.outcome() == Outcome::Pass).peekable();
    (passed.peek().is_some() && passed.all(|job| job.node != *node))
        .then(|| format!("it failed on {node}, and not on another node"))
}

/// For a cell that is run whole several times: the run, stage and shard that come next.
pub fn next_repetition(cell: &CellResult, inputs: &Inputs) -> Option<(u32, u32, u32)> {
    let (times, stages) = (inputs.repeat?, &inputs.spec.stages);
    let run = cell.runs().max_by_key(|jobs| jobs.first().map(|job| job.run))?;
    let last = run.last()?;
    let stage = &stages[last.stage as usize];
    let has_failed = run.iter().any(|job| job.stage == last.stage && job.outcome() != Outcome::Pass);
    let goes_on = run_failed(run).is_some() && (!has_failed || stage.keep_going);
    if last.shard + 1 < stage.shards && run_failed(run).is_some() {
        Some((last.run, last.stage, last.shard + 1))
    } else if goes_on && (last.stage as usize) + 1 < stages.len() {
        Some((last.run, last.stage + 1, 0))
    } else {
        let is_wanted = run_failed(&cell.jobs).is_some() && runs(cell, inputs).runs < times as usize;
        (is_wanted && last.run + 1 < times + SPARE_RUNS).then_some((last.run + 1, 0, 0))
    }
}

/// A whole run that was cut short before it could fail counts for nothing.
pub fn runs(cell: &CellResult, inputs: &Inputs) -> Runs {
    let whole: usize = inputs.spec.stages.iter().map(|stage| stage.shards as usize).sum();
    let is_rerun_of_a_part =
        |jobs: &[JobResult]| inputs.repeat.is_none() && jobs.first().is_some_and(|job| job.run > 0);
    let judged = cell.runs().filter_map(|jobs| {
        run_failed(jobs).filter(|failed| *failed || jobs.len() == whole || is_rerun_of_a_part(jobs))
    });
    judged
        .fold(Runs::default(), |sum, failed| Runs { runs: sum.runs + 1, failures: sum.failures + usize::from(failed) })
}
