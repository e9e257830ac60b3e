//! What else differed between a cell and its baseline: its source, its toolchain and its recipe.

use super::change::Side;
use crate::model::{Spec, Used};
use itertools::Itertools;
use std::{collections::BTreeMap, sync::LazyLock};

const SHOWN: usize = 8;

/// A job that had nothing to record stores nothing.
fn used_by(side: Side<'_>) -> &Used {
    static NOTHING: LazyLock<Used> = LazyLock::new(Used::default);
    side.cell.used().map_or(&NOTHING, |used| used)
}

pub fn between(now: Side, before: Side, moved: bool) -> Vec<String> {
    let differences = if moved { used(used_by(now), used_by(before)) } else { Vec::new() };
    let mut notes = Vec::from_iter((!differences.is_empty()).then(|| differences.join("; ")));
    let edits = recipe(now, &before.inputs.spec);
    notes.extend((!edits.is_empty()).then(|| format!("recipe edited: {}", edits.join(", "))));
    notes
}

/// Whether anything but the source differed.
pub fn in_toolchain(now: Side, before: Side) -> bool {
    let (new, old) = (used_by(now), used_by(before));
    now.cell.axes.key() != before.cell.axes.key()
        || new.patches != old.patches
        || !new.is_same_toolchain(old)
        || !recipe(now, &before.inputs.spec).is_empty()
}

pub fn in_env(now: Side, before: Side) -> Vec<String> {
    let all = changes(&used_by(before).env, &used_by(now).env);
    all.take(SHOWN).map(|(name, change)| format!("{name} {change}")).collect()
}

fn used(new: &Used, old: &Used) -> Vec<String> {
    // A commit's name is long, and the digest of a snapshot short.
    let noun = |id: &str| if id.len() >= 40 { "commit" } else { "source" };
    let mut all = Vec::new();
    match (&old.commit, &new.commit) {
        (Some(old), Some(new)) if old == new => all.push(format!("same {}", noun(new))),
        (Some(old), Some(new)) => all.push(format!("{} {old:.10} -> {new:.10}", noun(new))),
        _ => {}
    }
    all.extend((old.patches != new.patches).then(|| "other patches".to_owned()));
    let modules = changes(&old.modules, &new.modules).collect_vec();
    // A tool that only repeats its module's move adds nothing, nor does one that only one side got to ask.
    let tools = changes(&old.tools, &new.tools)
        .filter(|(tool, _)| old.tools.contains_key(*tool) && new.tools.contains_key(*tool))
        .filter(|(_, change)| modules.iter().all(|(_, other)| other != change))
        .collect_vec();
    // A check goes by its whole command, and what it prints names the tool better.
    let named = |(name, change): (&str, String)| if name.contains(' ') { change } else { format!("{name} {change}") };
    let each = modules.into_iter().chain(tools).map(named);
    all.extend(each);
    if all.len() > SHOWN {
        let more = all.split_off(SHOWN).len();
        all.push(format!("{more} more"));
    }
    all
}

fn changes<'a>(
    old: &'a BTreeMap<String, String>,
    new: &'a BTreeMap<String, String>,
) -> impl Iterator<Item = (&'a str, String)> {
    old.keys().merge(new.keys()).dedup().filter_map(|name| {
        let change = match (old.get(name), new.get(name)) {
            (Some(old), Some(new)) if old != new => format!("{old} -> {new}"),
            (None, Some(new)) => format!("{new} added").trim_start().to_owned(),
            (Some(old), None) => format!("{old} gone").trim_start().to_owned(),
            _ => return None,
        };
        Some((name.as_str(), change))
    })
}

/// The parts that the old matrix would have had otherwise for this same cell.
fn recipe(now: Side, old: &Spec) -> Vec<String> {
    let (new, cell) = (&now.inputs.spec, &now.cell.axes);
    let edits = |spec: &'_ Spec| {
        spec.layers_of(cell)
            .map(|layer| (layer.patches.clone(), layer.revert.clone()))
            .filter(|(a, b)| a.len() + b.len() > 0)
            .collect_vec()
    };
    let parts = [
        ("source", new.source != old.source),
        ("patches", edits(new) != edits(old)),
        ("modules", new.module_lines(cell).ne(old.module_lines(cell))),
        ("setup", new.setup(cell) != old.setup(cell)),
        ("env", new.env(cell).ne(old.env(cell))),
        ("verify", new.verify != old.verify),
    ];
    let mut edited = parts.iter().filter(|(_, differs)| *differs).map(|(name, _)| (*name).to_owned()).collect_vec();
    for stage in &new.stages {
        match old.stages.iter().find(|other| other.name == stage.name) {
            Some(other) if other == stage => {}
            Some(_) => edited.push(format!("stage `{}`", stage.name)),
            None => edited.push(format!("stage `{}` added", stage.name)),
        }
    }
    let removed = old.stages.iter().filter(|stage| new.stages.iter().all(|other| other.name != stage.name));
    edited.extend(removed.map(|stage| format!("stage `{}` removed", stage.name)));
    edited
}
