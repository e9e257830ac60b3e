//! A bug's reach in a matrix over time: the versions that have it, and the entry that would make it known.

use super::conditions::{Space, Term};
use crate::model::{Axes, Finding, Versions, natural_order};
use itertools::Itertools;
use std::collections::HashSet;

pub struct Extent {
    pub versions: Vec<Versions>,
    /// Selectors that pick out the cells, as YAML. An empty one picks all.
    selectors: Vec<String>,
}

/// YAML reads a JSON string as the same text.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// `with` are the cells that have shown a bug, the latest first, and `without` those that are free of it.
pub fn extent(with: &[&Axes], without: &[&Axes], toolchain: &[&str]) -> Extent {
    let is_alike = |cell: &&&Axes| cell.names().sorted().eq(with[0].names().sorted());
    let members = with.iter().filter(is_alike).count();
    let space = Space::new(with.iter().chain(without).filter(is_alike).copied().collect());
    let (members, clean) = (space.set(0..members), space.set(members..space.cells.len()));
    let term = |term: &Term| {
        let choices = match (space.range(term), &space.values(term)[..]) {
            (Some(bounds), _) if !bounds.is_empty() => {
                quoted(&bounds.iter().map(|(sign, value)| format!("{sign}{value}")).join(", "))
            }
            (_, [only]) => quoted(only),
            (_, values) => format!("[{}]", values.iter().map(|value| quoted(value)).join(", ")),
        };
        format!("{}: {choices}", space.axes[term.axis].name)
    };
    let clauses = space.explain(&members, &clean).map_or(vec![Vec::new()], |found| found.clauses);
    let selectors = clauses.iter().map(|clause| clause.iter().map(term).join(", ")).collect();

    // Only a cell that differs from one with the bug in nothing but its toolchain speaks for a version.
    let settings: HashSet<String> = with.iter().map(|cell| cell.without(toolchain).key()).collect();
    let alike = without.iter().filter(|cell| settings.contains(&cell.without(toolchain).key())).copied().collect_vec();
    let along = |axis: &&str| {
        let values = |cells: &[&Axes]| {
            let own = cells.iter().filter_map(|cell| cell.get(axis)).unique();
            own.sorted_by(|a, b| natural_order(a, b)).map(str::to_owned).collect_vec()
        };
        let (with, mut without) = (values(with), values(&alike));
        without.retain(|value| !with.contains(value));
        let newest = with.last()?;
        let is_later = |value: &&String| {
            crate::model::is_version_axis([&***value, newest]) && natural_order(value, newest).is_gt()
        };
        Some(Versions {
            axis: (*axis).to_owned(),
            first_without: without.iter().find(is_later).cloned(),
            with,
            without,
        })
    };
    Extent { versions: toolchain.iter().filter_map(along).collect(), selectors }
}

impl Extent {
    /// A cell is known only when all its findings are, so those that come with the bug get entries too.
    pub fn known_entry(&self, findings: &[&Finding], ticket: Option<&str>) -> String {
        let entry = |(finding, when): (&&Finding, &String)| {
            let fields = [
                (!when.is_empty()).then(|| format!("when: {{{when}}}")),
                Some(format!("outcome: {}", finding.outcome)),
                Some(format!("signature: {}", quoted(&finding.signature))),
                Some(format!("reason: {}", quoted(&finding.summary.split_whitespace().join(" ")))),
                ticket.map(|ticket| format!("ticket: {}", quoted(ticket))),
            ];
            format!("  - {}\n", fields.into_iter().flatten().join("\n    "))
        };
        findings.iter().cartesian_product(&self.selectors).map(entry).collect()
    }
}
