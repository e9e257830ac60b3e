//! Expands a matrix into cells.

use super::grid::Group;
use super::matrix_file::Matrix;
use crate::model::{Axes, BadInput, Choice, DEFAULT, Spec, natural_order, refuse, suggestion};
use itertools::Itertools;
use serde::Serialize;
use std::collections::HashSet;

/// The most combinations that a matrix may have, before exclusions.
const MAX_CELLS: usize = 200_000;

/// What expansion asks of the module system.
pub trait ModuleQueries {
    /// The version that `default` stands for on one axis of a cell; `None` leaves it as it is.
    fn default_of(&mut self, spec: &Spec, cell: &Axes, axis: &str) -> Option<String>;
    /// The installed versions of a module.
    fn available(&mut self, spec: &Spec, module: &str) -> Result<Vec<String>, String>;
}

#[derive(Serialize)]
pub struct Excluded {
    pub axes: Axes,
    pub reason: String,
}

pub struct Plan {
    pub cells: Vec<Axes>,
    pub excluded: Vec<Excluded>,
}

impl Group {
    /// The rows with the values of a trial. Axes that move with those, and are not given, become
    /// `default` where the module system can pick them, and otherwise keep the matrix's own values.
    fn tried(&self, values: &Values, picked: &dyn Fn(&str) -> bool) -> Result<Vec<Axes>, BadInput> {
        let given = values.iter().filter(|(axis, _)| self.names().contains(&**axis));
        let combinations =
            given.map(|(axis, values)| values.iter().map(move |value| (&**axis, &**value))).multi_cartesian_product();
        let mut rows = Vec::new();
        for given in combinations.map(Axes::from_iter) {
            let own = self.rows.iter().filter(|row| row.contains(&given)).collect_vec();
            let stranded = self.names().find(|name| given.get(name).is_none() && !picked(name));
            if let Some(name) = stranded.filter(|_| own.is_empty()) {
                refuse!("`{name}` moves with {given}, and no module can pick its value; give {name}=VALUE too");
            }
            for base in if stranded.is_some() { own } else { vec![&self.rows[0]] } {
                let of = |(name, own)| (name, given.get(name).unwrap_or(if picked(name) { DEFAULT } else { own }));
                rows.push(base.iter().map(of).collect());
            }
        }
        Ok(rows)
    }
}

/// The values that a trial gives to some axes.
type Values = [(String, Vec<String>)];

impl Matrix {
    /// The cells, with `tried` values in place of the matrix's own.
    pub fn expand(&self, tried: &Values, modules: &mut dyn ModuleQueries) -> Result<Plan, BadInput> {
        let grid = &self.grid;
        if let Some((axis, _)) = tried.iter().find(|(axis, _)| !grid.names().contains(&&**axis)) {
            refuse!("there is no axis `{axis}`; {}", suggestion(axis, grid.names()));
        }
        let is_tried = |group: &Group| tried.iter().any(|(axis, _)| group.names().contains(&**axis));
        let lines = self.spec.layers.iter().flat_map(|layer| &layer.modules);
        let in_modules: HashSet<String> = lines.flat_map(|line| crate::model::names_in(line)).collect();
        let rows = grid.groups.iter().map(|group| match &group.available {
            _ if is_tried(group) => group.tried(tried, &|axis| in_modules.contains(axis)),
            Some((module, range)) => self.installed(group, module, range.as_ref(), modules),
            None => Ok(group.rows.clone()),
        });
        let rows = rows.collect::<Result<Vec<_>, _>>()?;
        let size = rows.iter().map(|rows| rows.len() as f64).product::<f64>() + grid.include.len() as f64;
        if size > MAX_CELLS as f64 {
            let mistake = grid.place.mistake(format!("these axes make {size} cells, over the limit of {MAX_CELLS}"));
            return Err(self.document.explain(mistake.help("split the matrix, or let axes move together")));
        }

        let resolve = |modules: &mut dyn ModuleQueries, mut cell: Axes| {
            for axis in grid.groups.iter().flat_map(Group::names) {
                if cell.get(axis) == Some(DEFAULT)
                    && let Some(value) = modules.default_of(&self.spec, &cell, axis)
                {
                    cell.set(axis, &value);
                }
            }
            cell
        };
        let (mut cells, mut excluded) = (Vec::new(), Vec::new());
        for parts in rows.iter().multi_cartesian_product() {
            let axes = resolve(modules, Axes::joined(parts));
            match grid.exclude.iter().find(|exclusion| exclusion.when.matches(&axes)) {
                Some(exclusion) => excluded.push(Excluded { axes, reason: exclusion.reason.clone() }),
                None => cells.push(axes),
            }
        }
        let has_tried_values =
            |cell: &&Axes| tried.iter().all(|(axis, values)| values.iter().any(|value| cell.get(axis) == Some(value)));
        let included: Vec<Axes> =
            grid.include.iter().filter(has_tried_values).map(|cell| resolve(modules, cell.clone())).collect();
        let mut seen: HashSet<Axes> = included.iter().cloned().collect();
        excluded.retain(|excluded| seen.insert(excluded.axes.clone()));
        let cells = cells.into_iter().chain(included).unique().collect_vec();
        if let (None, Some(first)) = (cells.first(), excluded.first()) {
            let mistake = grid.place.mistake("no cells are left: every one is excluded");
            return Err(self
                .document
                .explain(mistake.help(format!("narrow `exclude`; for {}: {}", first.axes, first.reason))));
        }
        Ok(Plan { cells, excluded })
    }

    fn installed(
        &self,
        group: &Group,
        module: &str,
        range: Option<&Choice>,
        modules: &mut dyn ModuleQueries,
    ) -> Result<Vec<Axes>, BadInput> {
        let fail = |problem: String| self.document.explain(group.place.mistake(problem));
        let all = modules
            .available(&self.spec, module)
            .map_err(|problem| fail(format!("cannot list the versions of `{module}`: {problem}")))?;
        let wanted = all
            .iter()
            .filter(|version| range.is_none_or(|range| range.matches(version)))
            .sorted_by(|a, b| natural_order(a, b));
        let rows: Vec<Axes> =
            wanted.dedup().map(|version| group.names().map(|name| (name, &**version)).collect()).collect();
        if rows.is_empty() {
            return Err(fail(format!("no version of `{module}` fits; the module system has [{}]", all.join(", "))));
        }
        Ok(rows)
    }
}
