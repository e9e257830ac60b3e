//! The newest toolchain that passes on every backend.

use crate::model::{
    Axes, CellReport, Loading, Outcome, Spec, Version, Works, names_in, natural_order, pasteable_module_line,
};
use indexmap::IndexMap;
use itertools::Itertools;
use std::collections::HashSet;

const COMPILERS: &str = "cc cxx fc ftn compiler toolchain gcc gnu gfortran llvm clang flang cce intel oneapi icx ifx \
                         ifort nvhpc pgi aocc aomp amdclang amdflang xl nag";
const THEIR_KIN: &str = "cpe pe rocm hip cuda mpi mpich openmpi ompi mvapich";

fn has_word(text: &str, words: &str) -> bool {
    text.split(|c: char| !c.is_ascii_alphabetic())
        .any(|own| words.split(' ').any(|word| own.eq_ignore_ascii_case(word)))
}

pub fn names_a_compiler(axis: &str) -> bool {
    has_word(axis, COMPILERS)
}

/// The axes that pick a toolchain. Their values end in a version, and are no flags such as `-O2`. Since numbers
/// of ranks do too, it is those that modules are named after; or else those that look the part; or else the first.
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
    let looks_the_part = |axis: &&str| {
        let value = cells[0].get(axis).unwrap_or_default();
        value.matches('.').count() >= 2
            || [*axis, value].iter().any(|text| has_word(text, COMPILERS) || has_word(text, THEIR_KIN))
    };
    let likely = versioned.iter().copied().filter(looks_the_part).collect_vec();
    let first = versioned.into_iter().take(1).collect();
    [in_modules, likely].into_iter().find(|axes| !axes.is_empty()).unwrap_or(first)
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
