//! The points that a bisection may probe: the versions along an axis, or the commits of the source.

use super::bisect::Course;
use super::case::Case;
use crate::model::*;
use crate::toolchain::Queries;
use anyhow::{Context, Result};
use itertools::Itertools;
use std::collections::HashMap;

const MAX_COMMITS: usize = 30_000;

pub struct Point {
    /// A version, or a commit's whole name.
    pub value: String,
    /// A commit's.
    pub subject: Option<String>,
    pub axes: Axes,
    pub parents: Vec<usize>,
}

/// The oldest first. `axis` is `None` for commits.
pub struct Points {
    pub axis: Option<String>,
    pub all: Vec<Point>,
}

pub fn points(case: &mut Case, course: &Course) -> Result<Points> {
    let is_git = matches!(case.inputs.spec.source, Some(Source::Git { .. }));
    let own = case.base_of(case.axes());
    let is_good = |past: &&Past| {
        let passed = past.stages.get(case.stage).is_some_and(|stage| stage.outcome == Outcome::Pass);
        passed && !past.trial && (past.sweep > case.page.sweep.id) == course.fixed && past.commit.as_deref() != own
    };
    let last_good = case.page.history.iter().find(is_good).and_then(|past| past.commit.clone()).filter(|_| is_git);
    let axes = case.toolchain().into_iter().map(str::to_owned).collect_vec();
    let names_a_commit = course.good.as_ref().is_some_and(|good| {
        let is_along = |axis: &String| is_version_axis(case.axes().get(axis).into_iter().chain([&**good]));
        !axes.iter().any(is_along) || good.len() >= 7 && good.chars().all(|c| c.is_ascii_hexdigit())
    });
    let by_default = is_git && (names_a_commit || axes.is_empty() || course.good.is_none() && last_good.is_some());
    if course.commits || course.axis.is_none() && by_default {
        return commits(case, course.good.clone().or(last_good), course.fixed);
    }
    let asked = course.axis.clone().map_or_else(|| blamed_axis(case, &axes), Ok)?;
    let (axis, given) = asked.split_once('=').map_or((&*asked, None), |(axis, values)| (axis, Some(values)));
    versions(case, axis, given, course)
}

fn blamed_axis(case: &Case, axes: &[String]) -> Result<String> {
    let bug = case.report.bugs.iter().find(|bug| bug.signature == case.finding.signature);
    let cause = bug.and_then(|bug| bug.blame.cause.as_deref()).unwrap_or_default();
    let blamed = axes.iter().filter(|axis| cause.split([' ', '(']).contains(&&***axis)).collect_vec();
    match (&blamed[..], axes) {
        (&[axis], _) | (_, [axis]) => Ok(axis.clone()),
        (_, []) => refuse!("the matrix has no version axis and no `git` source, so there is nothing to bisect"),
        _ => refuse!("say which axis to search with --axis; {}", suggestion("", axes.iter().map(String::as_str))),
    }
}

fn commits(case: &Case, good: Option<String>, fixed: bool) -> Result<Points> {
    let (cell, good) = (case.axes(), good.as_deref());
    let found = case.with_fixer(|fixer| {
        let own = case.base_of(cell).context("the sweep has no source for this cell")?;
        let tip = case.inputs.spec.tree_key(cell, &case.env).map_err(BadInput)?.reference;
        if fixed {
            fixer.commits(Some(own), good.unwrap_or(&tip), MAX_COMMITS)
        } else {
            fixer.commits(good, own, MAX_COMMITS)
        }
    })?;
    let index: HashMap<&String, usize> = found.iter().map(|commit| &commit.id).zip(0..).collect();
    let point = |commit: &crate::source::Commit| Point {
        value: commit.id.clone(),
        subject: Some(commit.subject.clone()),
        axes: cell.clone(),
        parents: commit.parents.iter().filter_map(|parent| index.get(parent).copied()).collect(),
    };
    Ok(Points { axis: None, all: found.iter().map(point).collect() })
}

/// The installed versions of the modules that are named after an axis, as `cce/$cce` is.
fn installed(case: &Case, axis: &str) -> Vec<String> {
    let words = case.inputs.spec.module_lines(case.axes()).flat_map(|line| line.split_whitespace());
    let suffixes = [format!("/${axis}"), format!("/${{{axis}}}")];
    let modules = words.filter_map(|word| suffixes.iter().find_map(|suffix| word.strip_suffix(suffix))).unique();
    let queries = Queries::new(case.env.clone());
    modules.flat_map(|module| queries.available(&case.inputs.spec, module).unwrap_or_default()).collect()
}

fn versions(case: &mut Case, axis: &str, given: Option<&str>, course: &Course) -> Result<Points> {
    let matrix = case.page.sweep.matrix.clone();
    let past = case.session.call(|client| client.cells(&matrix))?;
    let cell = case.axes();
    let Some(own) = cell.get(axis) else { refuse!("there is no axis `{axis}`; {}", suggestion(axis, cell.names())) };
    let is_kin = |value: &str| value != DEFAULT && own != DEFAULT && is_version_axis([own, value]);
    if !is_kin(own) {
        refuse!("`{axis}` is not a version axis: its value is `{own}`");
    }
    let typed = given
        .into_iter()
        .flat_map(|values| values.split(','))
        .chain(course.good.as_deref())
        .map(str::trim)
        .collect_vec();
    if let Some(odd) = typed.iter().find(|value| !is_kin(value)) {
        refuse!("`{odd}` is not a version like {axis}={own}");
    }
    if let Some(good) =
        course.good.as_ref().filter(|good| natural_order(good, own).is_gt() != course.fixed || *good == own)
    {
        refuse!(
            "--good {good} must be {} than {own}",
            if course.fixed { "newer" } else { "older, or with --fixed newer," }
        );
    }
    // Only the toolchain may differ from the cell's own, and only where the matrix never pairs it with the value.
    let toolchain = case.toolchain();
    let free = [&toolchain[..], &[axis]].concat();
    let like = case
        .report
        .cells
        .iter()
        .map(|other| &other.axes)
        .filter(|other| other.without(&free) == cell.without(&free))
        .collect_vec();
    let known = past.iter().filter_map(|other| other.get(axis)).map(str::to_owned).chain(installed(case, axis));
    let values =
        typed.iter().map(|value| (*value).to_owned()).chain(known.filter(|_| given.is_none())).chain([own.to_owned()]);
    let (low, high) =
        if course.fixed { (Some(own), course.good.as_deref()) } else { (course.good.as_deref(), Some(own)) };
    let is_within = |value: &String| {
        is_kin(value)
            && low.is_none_or(|low| natural_order(low, value).is_le())
            && high.is_none_or(|high| natural_order(value, high).is_le())
    };
    let place = |value: String| {
        let distance = |other: &&&Axes| other.iter().filter(|(name, theirs)| cell.get(name) != Some(theirs)).count();
        let paired = like
            .iter()
            .filter(|other| other.get(axis) == Some(&value))
            .min_by_key(distance)
            .map(|other| (*other).clone());
        let moved = [cell].into_iter().chain(like.iter().sorted_by_key(distance).copied()).map(|other| {
            let mut moved = other.clone();
            moved.set(axis, &value);
            moved
        });
        let axes = paired.or_else(|| moved.into_iter().find(|moved| !case.inputs.excludes(moved)))?;
        Some(Point { value, subject: None, axes, parents: Vec::new() })
    };
    let mut all =
        values.filter(is_within).sorted_by(|a, b| natural_order(a, b)).dedup().filter_map(place).collect_vec();
    if all.len() < 2 {
        let side = if course.fixed { "newer" } else { "older" };
        let or = match case.inputs.spec.source {
            Some(Source::Git { .. }) => ", or give --commits",
            Some(Source::Path(_)) => ". To search commits, the sweep needs `source: {git: DIR}`, and not a `path`",
            None => "",
        };
        refuse!("floe has run no value of `{axis}` {side} than {own}; list some, as in --axis {axis}=A,B,C{or}");
    }
    all.iter_mut().enumerate().skip(1).for_each(|(index, point)| point.parents.push(index - 1));
    Ok(Points { axis: Some(axis.to_owned()), all })
}
