//! Finds the first version or commit that has a bug, or the first that no longer does.

use super::case::{Case, Showing};
use super::points::{Point, Points, points};
use super::search::{Next, Search, Side};
use crate::model::*;
use crate::protocol::{Recall, Recalled};
use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;
use std::fmt;

/// Each further probe of a round buys less, and costs a whole build.
const WIDEST: usize = 8;
const GONE: &str = "The bug no longer shows in the cell itself. It is flaky, or the environment is not the sweep's.";

pub struct Course {
    /// `axis`, or `axis=value,...`.
    pub axis: Option<String>,
    pub commits: bool,
    pub good: Option<String>,
    pub fixed: bool,
    pub repeat: Option<u32>,
    pub jobs: Option<u32>,
}

words!(Conclusion { Found, Ambiguous, NotInRange });

/// A point whose result is known.
#[derive(Clone, Serialize)]
pub struct Probe {
    value: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    subject: Option<String>,
    axes: Axes,
    bug: Showing,
    /// Why it says nothing of the bug.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    sweep: Option<SweepId>,
    /// Whether it was stored before this command began.
    reused: bool,
    /// Whether a bisection built it, this one or an earlier.
    #[serde(skip)]
    is_probe: bool,
}

#[derive(Serialize)]
pub struct Bisection {
    signature: String,
    summary: String,
    /// `None` for commits.
    axis: Option<String>,
    fixed: bool,
    pub conclusion: Conclusion,
    /// The first point that has the bug or, with `fixed`, lacks it; and the point before it.
    first: Option<String>,
    before: Option<String>,
    /// If points were skipped: all that may be the first.
    candidates: Vec<String>,
    /// Other axes that differ between the first point and the one before it.
    moved_too: Vec<String>,
    /// Whether the probes show more changes than this one.
    comes_and_goes: bool,
    points: usize,
    builds: usize,
    probes: Vec<Probe>,
}

struct Bisector<'a> {
    case: &'a mut Case,
    course: &'a Course,
    points: Points,
    search: Search,
    probes: Vec<Option<Probe>>,
    builds: usize,
}

pub fn bisect(case: &mut Case, course: &Course) -> Result<Bisection> {
    if case.page.cell.change == Change::Flaky && course.repeat.is_none() {
        refuse!("this failure is flaky, so one pass would prove nothing; give --repeat N");
    }
    let points = points(case, course)?;
    let mut search = Search::new(&points.all.iter().map(|point| point.parents.clone()).collect_vec());
    // Either way it is the change nearest to the cell that is wanted.
    search.wants_the_earliest = course.fixed;
    let mut bisector = Bisector { probes: vec![None; points.all.len()], case, course, points, search, builds: 0 };
    bisector.reuse()?;
    loop {
        let width = course.jobs.map_or_else(|| bisector.room(), |jobs| Ok(jobs as usize))?;
        match bisector.search.next(width) {
            Next::Probe(points) => bisector.probe(&points)?,
            Next::Among(_) if bisector.lacks_a_witness() => bisector.probe(&[bisector.origin()])?,
            Next::Among(candidates) => return Ok(bisector.conclude(&candidates)),
            Next::Nowhere => return Ok(bisector.conclude(&[])),
        }
    }
}

fn label(axis: Option<&str>, value: &str, subject: Option<&str>) -> String {
    match axis {
        Some(axis) => format!("{axis} = {value}"),
        None => format!("{value:.10} {:.60}", subject.unwrap_or_default()),
    }
}

fn why_unclear(outcome: Outcome, summary: &str) -> String {
    if outcome == Outcome::Pass { "the bug's tests did not run".to_owned() } else { format!("{outcome}: {summary}") }
}

impl Bisector<'_> {
    fn recall(&mut self, points: impl Iterator<Item = usize>) -> Result<Vec<Recalled>> {
        let cells = points.map(|point| self.points.all[point].axes.clone()).unique().collect();
        let recall = Recall { cells, tests: self.case.tests() };
        self.case.session.call(|client| client.recall(self.case.page.sweep.id, &recall))
    }

    fn showing(&self, result: &Recalled) -> Showing {
        let passed = result.stages.get(self.case.stage).is_some_and(|stage| stage.outcome == Outcome::Pass);
        // A commit from before a test was written is good; but to skip or remove a test fixes nothing.
        let predates_tests = self.points.axis.is_none() && !self.course.fixed && !result.has_tests;
        let goes_by_stage = self.case.tests().is_empty() || predates_tests;
        if result.stages.iter().any(|stage| stage.signatures.contains(&self.case.finding.signature)) {
            Showing::Shows
        } else if goes_by_stage && passed || !goes_by_stage && result.passed_tests {
            Showing::Absent
        } else {
            Showing::Unclear
        }
    }

    /// The point of the cell itself.
    fn origin(&self) -> usize {
        if self.course.fixed { 0 } else { self.points.all.len() - 1 }
    }

    /// Probes run in today's environment, which may hide the bug from them all. So one must have shown it.
    fn lacks_a_witness(&self) -> bool {
        let made = |bug| self.probes.iter().flatten().any(|probe| probe.is_probe && probe.bug == bug);
        let is_tried = self.probes[self.origin()].as_ref().is_some_and(|origin| origin.is_probe);
        made(Showing::Absent) && !made(Showing::Shows) && !is_tried
    }

    /// Takes in the stored results that were made from the same source, recipe and tools as a probe would be.
    fn reuse(&mut self) -> Result<()> {
        let mut recalled = self.recall(0..self.points.all.len())?;
        // Once a probe of the cell itself has missed the bug, it and the probes before it prove nothing.
        let is_blind = |result: &&Recalled| {
            result.is_probe
                && result.axes == *self.case.axes()
                && result.used.commit.as_deref() == self.case.base_of(&result.axes)
                && self.showing(result) == Showing::Absent
        };
        let blind = recalled.iter().filter(is_blind).map(|result| result.sweep).max();
        recalled.retain(|result| !result.is_probe || Some(result.sweep) > blind);
        let by_cell = recalled.iter().into_group_map_by(|result| &result.axes);
        for index in 0..self.points.all.len() {
            let (point, inputs) = (&self.points.all[index], &self.case.inputs);
            let Some(results) = by_cell.get(&point.axes) else { continue };
            let base = if self.points.axis.is_none() { Some(&*point.value) } else { self.case.base_of(&point.axes) };
            let edits =
                inputs.tree_of(&point.axes, &self.case.env).map(|tree| &tree.edits).filter(|edits| !edits.is_empty());
            let is_alike = |result: &&&Recalled| {
                let reached = result.recipes.len().min(self.case.stage + 1) - 1;
                let showing = self.showing(result);
                (result.used.commit.as_deref(), result.used.patches.as_ref()) == (base, edits)
                    && result.recipes[reached] == inputs.spec.recipe(&point.axes, reached)
                    && result.used.is_same_toolchain(&results[0].used)
                    && (showing != Showing::Unclear || result.outcome != Outcome::Pass || reached == self.case.stage)
                    && (showing == Showing::Shows || result.runs.runs as u32 >= self.course.repeat.unwrap_or(1))
            };
            if let Some(result) = results.iter().filter(is_alike).min_by_key(|result| self.showing(result)) {
                let reason = why_unclear(result.outcome, "another failure");
                self.record(index, (self.showing(result), reason), Some(result.sweep), true);
                self.probes[index].iter_mut().for_each(|probe| probe.is_probe = result.is_probe);
            }
        }
        Ok(())
    }

    fn record(&mut self, index: usize, (bug, reason): (Showing, String), sweep: Option<SweepId>, reused: bool) {
        let Point { value, subject, axes, .. } = &self.points.all[index];
        let reason = (bug == Showing::Unclear).then_some(reason);
        let probe = Probe {
            value: value.clone(),
            subject: subject.clone(),
            axes: axes.clone(),
            bug,
            reason,
            sweep,
            reused,
            is_probe: !reused,
        };
        self.search.sides[index] = Some(match bug {
            Showing::Unclear => Side::Skipped,
            _ if (bug == Showing::Absent) == self.course.fixed => Side::After,
            _ => Side::Before,
        });
        if !reused {
            (self.case.say)(&probe.line(self.points.axis.as_deref()));
        }
        self.probes[index] = Some(probe);
    }

    /// How many probes the pools of the cell's stages could start now.
    fn room(&mut self) -> Result<usize> {
        let status = self.case.session.call(|client| client.status())?;
        let (pools, inputs) = (&status.daemon.pools, &self.case.inputs);
        let room = |(stage, placed): (&Stage, &Placement)| {
            let pool = pools.successor(placed)?;
            let demand = pools.demand(&Stage { pool: Some(pool.name.clone()), ..stage.clone() }).ok()?;
            let agents = status.agents.iter().filter(|agent| agent.agent.pool == pool.name);
            let nodes = match &pool.launch {
                Launch::Local => 1,
                Launch::Manual => agents.clone().count(),
                Launch::Slurm(slurm) => slurm.max_allocations,
            };
            let slots = nodes * (1.0 / demand.share(pool) + 1e-9) as usize;
            Some(slots.saturating_sub(agents.map(|agent| agent.jobs).sum()) / stage.shards as usize)
        };
        let stages = inputs.spec.stages.iter().zip(&inputs.placement).take(self.case.stage + 1);
        Ok(stages.filter_map(room).min().unwrap_or(1).clamp(1, WIDEST))
    }

    fn probe(&mut self, points: &[usize]) -> Result<()> {
        let (mut started, mut trials) = (Vec::new(), Vec::new());
        for index in points.iter().copied() {
            let (point, axis) = (&self.points.all[index], self.points.axis.as_deref());
            match self.case.tree(&point.axes, axis.is_none().then_some(&*point.value)) {
                // The matrix's patches need not apply to every commit.
                Err(error) if axis.is_none() && error.is::<BadInput>() => {
                    self.record(index, (Showing::Unclear, error.to_string()), None, false);
                }
                tree => {
                    let purpose = format!("a bisection at {}", label(axis, &point.value, None).trim());
                    let mut trial = self.case.trial(&point.axes, tree?, purpose);
                    trial.inputs.repeat = self.course.repeat.filter(|times| *times > 1);
                    trial.inputs.has_other_source |= axis.is_none();
                    trials.push(trial);
                    started.push(index);
                }
            }
        }
        let ended = self.case.run(&trials)?;
        let recalled = self.recall(started.iter().copied())?;
        self.builds += ended.len();
        for (index, (sweep, cell)) in started.into_iter().zip(ended) {
            let showing = recalled.iter().find(|result| result.sweep == sweep).map(|result| self.showing(result));
            let reason = why_unclear(cell.outcome, &cell.summary);
            self.record(index, (showing.unwrap_or(Showing::Unclear), reason), Some(sweep), false);
        }
        Ok(())
    }

    fn conclude(self, candidates: &[usize]) -> Bisection {
        let all = &self.points.all;
        let before = candidates.first().and_then(|first| all[*first].parents.first().or((*first > 0).then_some(&0)));
        let has_skipped_the_newest = self.search.sides.last() == Some(&Some(Side::Skipped));
        let conclusion = match (candidates, before) {
            ([_], Some(_)) => Conclusion::Found,
            ([_], None) => Conclusion::NotInRange,
            ([], _) if !has_skipped_the_newest => Conclusion::NotInRange,
            _ => Conclusion::Ambiguous,
        };
        let ends = candidates.last().zip(before).map(|(first, before)| (&all[*first].axes, &all[*before].axes));
        let moved =
            ends.into_iter().flat_map(|(new, old)| new.iter().filter(|(axis, value)| old.get(axis) != Some(value)));
        Bisection {
            signature: self.case.finding.signature.clone(),
            summary: self.case.finding.summary.clone(),
            fixed: self.course.fixed,
            first: candidates
                .first()
                .filter(|_| conclusion == Conclusion::Found)
                .map(|first| all[*first].value.clone()),
            before: before.map(|before| all[*before].value.clone()),
            candidates: candidates.iter().map(|point| all[*point].value.clone()).collect(),
            moved_too: moved
                .map(|(axis, _)| axis.to_owned())
                .filter(|axis| Some(axis) != self.points.axis.as_ref())
                .collect(),
            comes_and_goes: conclusion != Conclusion::NotInRange && self.search.has_relapsed(),
            conclusion,
            points: all.len(),
            builds: self.builds,
            probes: self.probes.into_iter().flatten().collect(),
            axis: self.points.axis,
        }
    }
}

impl Probe {
    fn line(&self, axis: Option<&str>) -> String {
        let word = match self.bug {
            Showing::Shows => "bad",
            Showing::Absent => "good",
            Showing::Unclear => "skip",
        };
        let sweep = self.sweep.map(|sweep| format!("{} {sweep}", if self.reused { "stored in" } else { "trial" }));
        let detail = sweep.iter().chain(&self.reason).join("; ");
        format!("  {word:4}  {}  ({detail:.120})", label(axis, &self.value, self.subject.as_deref()))
    }
}

impl fmt::Display for Bisection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (axis, state) = (self.axis.as_deref(), if self.fixed { "fixed" } else { "bad" });
        let noun = if axis.is_some() { "version" } else { "commit" };
        let named = |value: &String| match axis {
            Some(_) => label(axis, value, None),
            None => {
                let probe = self.probes.iter().find(|probe| probe.value == *value);
                format!("{value} {}", probe.and_then(|probe| probe.subject.as_deref()).unwrap_or_default())
            }
        };
        writeln!(f, "{} [{}]", self.summary, self.signature)?;
        self.probes.iter().try_for_each(|probe| writeln!(f, "{}", probe.line(axis)))?;
        writeln!(f, "{} for {}\n", count(self.builds, "build"), count(self.points, noun))?;
        match (self.conclusion, &self.candidates[..]) {
            (Conclusion::Found, [first]) => writeln!(f, "The first {state} {noun} is {}", named(first))?,
            (Conclusion::NotInRange, [_]) if self.fixed => writeln!(f, "{GONE}")?,
            (Conclusion::NotInRange, [oldest]) => {
                writeln!(f, "The bug is there already in the oldest {noun}, {}", named(oldest))?
            }
            (Conclusion::NotInRange, _) if self.fixed => writeln!(f, "The bug is still there in the newest {noun}.")?,
            (Conclusion::NotInRange, _) => writeln!(f, "{GONE}")?,
            (_, []) => writeln!(f, "No {state} {noun} was found, but the newest had to be skipped.")?,
            (_, candidates) => {
                writeln!(f, "Some had to be skipped, so the first {state} {noun} is one of:")?;
                candidates.iter().try_for_each(|value| writeln!(f, "  {}", named(value)))?;
            }
        }
        if self.comes_and_goes {
            writeln!(f, "The bug comes and goes, and this is the change nearest to the cell.")?;
        }
        if !self.moved_too.is_empty() {
            writeln!(f, "{} changed at the same step, and may be the cause.", listing(&self.moved_too))?;
        }
        Ok(())
    }
}
