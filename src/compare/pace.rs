//! Stages that take far longer than they used to, and metrics that moved.

use super::change::Side;
use crate::model::{Better, Outcome, Shift, StageReport, Tolerance};
use itertools::Itertools;

/// How many earlier results make a stage's history.
pub const HISTORY: u32 = 10;
/// A time is judged only against this many, and must exceed their median by this many seconds.
const ENOUGH: usize = 3;
const LEAST_DELAY: f64 = 2.0;

/// Whether a cell could have any [`shifts`], which spares reading the history of the others.
pub fn is_worth_timing(now: Side) -> bool {
    let stages = &now.inputs.spec.stages;
    let is_long = now.cell.jobs.iter().map(|job| job.usage.wall_seconds).sum::<f64>() > LEAST_DELAY;
    (is_long || stages.iter().any(|stage| !stage.metrics.is_empty())) && now.outcome().is_conclusive()
}

fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let sorted = values.sorted_by(f64::total_cmp).collect_vec();
    Some((sorted.get(sorted.len() / 2)? + sorted[(sorted.len() - 1) / 2]) / 2.0)
}

/// `history` holds the same cell's earlier results. Only stages that passed are compared.
pub fn shifts(now: Side, history: &[Side]) -> Vec<Shift> {
    let passed = |stage: &StageReport| stage.outcome == Outcome::Pass;
    let past = history.iter().flat_map(Side::stages).filter(passed).collect_vec();
    let mut shifts = Vec::new();
    for (stage, spec) in now.stages().iter().zip(&now.inputs.spec.stages).filter(|(stage, _)| passed(stage)) {
        let past = past.iter().filter(|earlier| earlier.name == stage.name);
        let shift = |metric: Option<&String>, value, usual| Shift {
            stage: stage.name.clone(),
            metric: metric.cloned(),
            value,
            usual,
        };
        let times = past.clone().map(|earlier| earlier.wall_seconds);
        if let Some(usual) = median(times.clone()).filter(|_| times.clone().count() >= ENOUGH) {
            // A history that swings widely must be beaten by as much again.
            let swing = median(times.map(|time| (time - usual).abs())).unwrap_or(0.0);
            if stage.wall_seconds > (2.0 * usual).max(usual + LEAST_DELAY).max(usual + 6.0 * swing) {
                shifts.push(shift(None, Some(stage.wall_seconds), usual));
            }
        }
        for metric in &spec.metrics {
            let Some(usual) = median(past.clone().filter_map(|earlier| earlier.metrics.get(&metric.name).copied()))
            else {
                continue;
            };
            let allowed = match metric.tolerance {
                Tolerance::Fraction(fraction) => fraction * usual.abs(),
                Tolerance::Absolute(amount) => amount,
            };
            let value = stage.metrics.get(&metric.name).copied();
            let worsening = value.map_or(f64::INFINITY, |value| match metric.better {
                Some(Better::Lower) => value - usual,
                Some(Better::Higher) => usual - value,
                None => (value - usual).abs(),
            });
            shifts.extend((worsening > allowed).then(|| shift(Some(&metric.name), value, usual)));
        }
    }
    shifts
}
