//! The newest toolchain that passes on every backend.

use crate::model::{
    Axes, CellReport, Loading, Outcome, Spec, Version, Works, names_in, natural_order, pasteable_module_line,
};
use indexmap::IndexMap;
use itertools::Itertools;
use std::collections::HashSet;

/// The axes that pick a toolchain: those whose values end in a version, and are no flags such as
/// `-O2`. Where modules are named after some of them, only those.
pub fn toolchain_axes<'a>(spec: &Spec, cells: &[&'a Axes]) -> Vec<&'a str> {
    let is_versioned = |axis: &&str| {
        let mut values = cells.iter().filter_map(|cell| cell.get(axis)).dedup();
        values.all(|value| Version::with_prefix(value).is_some_and(|(prefix, _)| !prefix.starts_with('-')))
    };
    let versioned = cells.iter().take(1).flat_map(|cell| cell.names()).filter(is_versioned).collect_vec();
    let with_modules = spec.layers.iter().filter(|layer| !layer.modules.is_empty());
    let named: HashSet<String> = with_modules
        .flat_map(|layer| {
            layer
                .modules
                .iter()
                .flat_map(|line| names_in(line))
                .chain(layer.when.0.iter().map(|(axis, _)| axis.clone()))
        })
        .collect();
    let in_modules = versioned.iter().copied().filter(|axis| named.contains(*axis)).collect_vec();
    if in_modules.is_empty() { versioned } else { in_modules }
}

/// One for each family, such as `gcc-` and `clang-`, that has any.
pub fn works(spec: &Spec, cells: &[CellReport]) -> Vec<Works> {
    let axes = toolchain_axes(spec, &cells.iter().map(|cell| &cell.axes).collect_vec());
    if axes.is_empty() {
        return Vec::new();
    }
    let mut toolchains: IndexMap<Vec<&str>, Vec<&CellReport>> = IndexMap::new();
    for cell in cells {
        toolchains.entry(axes.iter().filter_map(|axis| cell.axes.get(axis)).collect()).or_default().push(cell);
    }
    // A backend that a toolchain was excluded from is one that it does not pass on.
    let backends = |cells: &mut dyn Iterator<Item = &CellReport>| {
        cells.flat_map(|cell| cell.axes.iter()).filter(|(axis, _)| !axes.contains(axis)).collect::<HashSet<_>>().len()
    };
    let all = backends(&mut cells.iter());
    toolchains.retain(|_, own| {
        own.iter().all(|cell| cell.outcome == Outcome::Pass) && backends(&mut own.iter().copied()) == all
    });
    let newer = |a: &[&str], b: &[&str]| a.iter().zip(b).map(|(a, b)| natural_order(a, b)).find(|order| order.is_ne());
    let family = |values: &[&str]| {
        values.iter().map(|value| value.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')).join(" ")
    };
    let families = toolchains.into_iter().into_grouping_map_by(|(values, _)| family(values));
    let newest = families.max_by(|_, a, b| newer(&a.0, &b.0).unwrap_or(std::cmp::Ordering::Equal));
    let works = |(values, own): (Vec<&str>, Vec<&CellReport>)| Works {
        toolchain: axes.iter().copied().zip(values).collect(),
        cells: own.len(),
        modules: loadings(spec, &own, &axes),
    };
    newest.into_iter().sorted_by(|a, b| a.0.cmp(&b.0)).map(|(_, toolchain)| works(toolchain)).collect()
}

fn loadings(spec: &Spec, cells: &[&CellReport], toolchain: &[&str]) -> Vec<Loading> {
    let mut alike: IndexMap<Vec<String>, Axes> = IndexMap::new();
    for cell in cells.iter().map(|cell| &cell.axes) {
        let commands = spec.module_lines(cell).filter_map(|line| pasteable_module_line(line, cell)).collect();
        let shared = alike.entry(commands).or_insert_with(|| cell.without(toolchain));
        *shared = shared.iter().filter(|(axis, value)| cell.get(axis) == Some(value)).collect();
    }
    let is_alone = alike.len() == 1;
    let loading = |(commands, when)| Loading { when: if is_alone { Axes::default() } else { when }, commands };
    alike.into_iter().filter(|(commands, _)| !commands.is_empty()).map(loading).collect()
}
