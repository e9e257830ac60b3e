//! The scheduler's policies, one by one.

use super::simulation::{agent, pools};
use super::{CellProgress, Effect, Fate, Rests, Scheduler, Standing, SweepPlan};
use crate::model::*;

fn demand(pool: &str, cpus: u32, timeout: f64) -> Demand {
    Demand { pool: pool.into(), cpus, gpus: 0, timeout, shards: 1, keep_going: false }
}

fn add(scheduler: &mut Scheduler, id: u32, demand: Demand, urgent: bool, expected: &[f32]) {
    let cells =
        expected.iter().map(|seconds| CellProgress { expected: vec![*seconds], ..CellProgress::default() }).collect();
    scheduler
        .add_sweep(SweepId(id), SweepPlan { demands: vec![demand], urgent, cap: None, rests: Rests::Never, cells });
    scheduler.activate(SweepId(id));
}

fn sync(
    scheduler: &mut Scheduler,
    info: &AgentInfo,
    holding: &[AttemptId],
    seconds_left: Option<f64>,
) -> Vec<(AttemptId, JobId)> {
    let holding: Vec<_> = holding.iter().map(|id| (*id, Phase::Running)).collect();
    scheduler.sync(Standing { info, holding: &holding, seconds_left, unhealthy: None, leaving: None }).start
}

fn cells(started: &[(AttemptId, JobId)]) -> Vec<(u32, u32)> {
    started.iter().map(|(_, job)| (job.sweep.0, job.cell.0)).collect()
}

fn requests(scheduler: &mut Scheduler) -> Vec<(AllocationId, Vec<String>)> {
    scheduler
        .settle()
        .into_iter()
        .filter_map(|effect| if let Effect::Allocate { id, exclude, .. } = effect { Some((id, exclude)) } else { None })
        .collect()
}

#[test]
fn a_trial_goes_first_and_then_the_longest_jobs() {
    let mut scheduler = Scheduler::new(pools(), 1, 0.0);
    add(&mut scheduler, 1, demand("batch", 1, 30.0), false, &[1.0, 50.0, 2.0, 9.0]);
    add(&mut scheduler, 2, demand("batch", 1, 30.0), true, &[0.0]);
    assert_eq!(
        cells(&sync(&mut scheduler, &agent(1, "batch", "n1", None), &[], None)),
        [(2, 0), (1, 1), (1, 3), (1, 2)]
    );
}

#[test]
fn narrow_jobs_do_not_starve_a_trial_s_wide_one() {
    let (mut scheduler, node) = (Scheduler::new(pools(), 1, 0.0), agent(1, "batch", "n1", None));
    add(&mut scheduler, 1, demand("batch", 2, 30.0), false, &[0.0; 5]);
    let started = sync(&mut scheduler, &node, &[], None);
    add(&mut scheduler, 2, demand("batch", 4, 30.0), true, &[0.0]);
    scheduler.finished(started[0].0, Fate::Succeeded, 1.0);
    assert_eq!(sync(&mut scheduler, &node, &[started[1].0], None), []);
    scheduler.finished(started[1].0, Fate::Succeeded, 1.0);
    assert_eq!(cells(&sync(&mut scheduler, &node, &[], None)), [(2, 0)]);
}

#[test]
fn no_job_starts_that_could_outlast_its_allocation() {
    let mut scheduler = Scheduler::new(pools(), 1, 0.0);
    add(&mut scheduler, 1, demand("batch", 1, 50.0), false, &[0.0]);
    add(&mut scheduler, 2, demand("batch", 1, 10.0), false, &[0.0]);
    assert_eq!(cells(&sync(&mut scheduler, &agent(1, "batch", "n1", None), &[], Some(40.0))), [(2, 0)]);
}

#[test]
fn a_lost_cell_starts_again_away_from_its_node() {
    let (mut scheduler, first) = (Scheduler::new(pools(), 1, 0.0), agent(1, "batch", "n1", None));
    add(&mut scheduler, 1, demand("batch", 1, 30.0), false, &[0.0]);
    scheduler.surveyed(Ok(Vec::new()));
    sync(&mut scheduler, &first, &[], None);
    scheduler.agent_lost(first.id, "gone");
    assert_eq!(requests(&mut scheduler)[0].1, ["n1"]);
    assert_eq!(sync(&mut scheduler, &agent(2, "batch", "n1", None), &[], None), []);
    assert_eq!(sync(&mut scheduler, &agent(3, "batch", "n2", None), &[], None)[0].1.restart, 1);
}

#[test]
fn a_cell_returns_to_its_node_if_no_other_could_run_it() {
    let (mut scheduler, big) = (Scheduler::new(pools(), 1, 0.0), agent(1, "local", "big", None));
    add(&mut scheduler, 1, demand("local", 2, 30.0), false, &[0.0]);
    sync(&mut scheduler, &AgentInfo { cpus: 1, ..agent(2, "local", "small", None) }, &[], None);
    let (attempt, _) = sync(&mut scheduler, &big, &[], None)[0];
    scheduler.finished(attempt, Fate::Spurious("a bad disk".into()), 1.0);
    assert_eq!(cells(&sync(&mut scheduler, &big, &[], None)), [(1, 0)]);
}

#[test]
fn a_daemon_that_was_frozen_declares_nobody_lost() {
    let mut scheduler = Scheduler::new(pools(), 1, 0.0);
    sync(&mut scheduler, &agent(1, "batch", "n1", None), &[], None);
    scheduler.advance(7200.0);
    assert_eq!(scheduler.silent_agents(), []);
    (7201..7230).for_each(|second| scheduler.advance(f64::from(second)));
    assert_eq!(scheduler.silent_agents().len(), 1);
}

#[test]
fn an_unanswered_request_is_not_repeated_until_slurm_twice_denies_having_it() {
    let mut scheduler = Scheduler::new(pools(), 1, 0.0);
    add(&mut scheduler, 1, demand("batch", 4, 30.0), false, &[0.0]);
    assert_eq!(requests(&mut scheduler), [], "nothing is asked for before the first survey");
    scheduler.surveyed(Ok(Vec::new()));
    let (id, _) = requests(&mut scheduler)[0];
    scheduler.submitted(id, Submitted::Unsure("timed out".into()));
    for answer in [Err("down".to_owned()), Ok(Vec::new())] {
        scheduler.surveyed(answer);
        assert_eq!(requests(&mut scheduler), []);
    }
    scheduler.surveyed(Ok(Vec::new()));
    assert_eq!(requests(&mut scheduler).len(), 1);
}

#[test]
fn a_sweep_that_waits_to_be_resumed_keeps_its_pending_allocation() {
    let mut scheduler = Scheduler::new(pools(), 9, 0.0);
    let plan = SweepPlan {
        demands: vec![demand("batch", 4, 30.0)],
        urgent: false,
        cap: None,
        rests: Rests::Never,
        cells: vec![CellProgress::default()],
    };
    scheduler.add_sweep(SweepId(1), plan);
    scheduler.surveyed(Ok(vec![(AllocationId(3), "batch".into(), Sighted::Pending("Priority".into()))]));
    let releases =
        |scheduler: &mut Scheduler| scheduler.settle().iter().any(|effect| matches!(effect, Effect::Release { .. }));
    assert!(!releases(&mut scheduler));
    scheduler.end_sweep(SweepId(1), SweepState::Cancelled);
    assert!(releases(&mut scheduler));
}

#[test]
fn only_quick_jobs_are_sent_ahead() {
    for (seconds, is_sent_ahead) in [(0.002, true), (5.0, false)] {
        let (mut scheduler, node) = (Scheduler::new(pools(), 1, 0.0), agent(1, "local", "login", None));
        add(&mut scheduler, 1, demand("local", 1, 30.0), false, &[0.0; 100]);
        sync(&mut scheduler, &node, &[], None)
            .iter()
            .for_each(|(attempt, _)| scheduler.finished(*attempt, Fate::Succeeded, seconds));
        assert_eq!(sync(&mut scheduler, &node, &[], None).len() > 2, is_sent_ahead);
    }
}
