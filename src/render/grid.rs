//! A sweep's cells as a grid: the last axes across, the others down.

use super::text::{Page, WIDTH, paint, squeezed};
use crate::model::{CellReport, Change, Outcome, Report, SweepState, count};
use console::measure_text_width;
use itertools::Itertools;
use std::collections::HashMap;

/// Past this many rows, those with nothing to see are left out, and then the last.
const ROWS: usize = 40;
const LABEL: usize = 24;

fn short(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Pass => "pass",
        Outcome::ConfigureError => "config",
        Outcome::CompileError => "compile",
        Outcome::CompileIce => "ICE",
        Outcome::LinkError => "link",
        Outcome::DeviceLinkError => "devlink",
        Outcome::DeviceLinkCrash => "devcrash",
        Outcome::RuntimeNan => "NaN",
        Outcome::RuntimeCrash => "crash",
        Outcome::TestFailure => "tests",
        Outcome::OutOfMemory => "memory",
        Outcome::Timeout => "timeout",
        Outcome::Unknown => "unknown",
        Outcome::ModuleError => "module?",
        Outcome::ToolchainDrift => "drift?",
        Outcome::Infra => "infra?",
        Outcome::NotRun => "not-run?",
    }
}

const MARKS: [(Change, &str); 4] =
    [(Change::Regressed, "!"), (Change::Changed, "~"), (Change::Flaky, "*"), (Change::Fixed, "+")];

fn entry(cell: &CellReport, bugs: &HashMap<&str, usize>, is_running: bool) -> String {
    if is_running && cell.outcome == Outcome::NotRun && cell.findings.is_empty() {
        return "...".to_owned();
    }
    let bug = cell
        .signature
        .as_deref()
        .and_then(|signature| bugs.get(signature))
        .map(|number| format!("#{number}"))
        .unwrap_or_default();
    let mark = MARKS.iter().find(|(change, _)| *change == cell.change).map_or("", |(_, mark)| mark);
    let name = format!("{}{bug}", short(cell.outcome));
    let text = if cell.known { format!("{mark}({name})") } else { format!("{mark}{name}") };
    if cell.known { paint(cell.outcome).dim() } else { paint(cell.outcome) }.apply_to(text).to_string()
}

/// `names` are the axes that vary.
pub fn grid(page: &mut Page, report: &Report, names: &[&str]) {
    let cells = &report.cells;
    let bugs: HashMap<&str, usize> = report.bugs.iter().map(|bug| &*bug.signature).zip(1..).collect();
    let entries = cells.iter().map(|cell| entry(cell, &bugs, report.sweep.state == SweepState::Running)).collect_vec();
    let widest_entry = entries.iter().map(|entry| measure_text_width(entry)).max().unwrap_or(0);
    let values = |cell: &'_ CellReport, names: &[&str]| {
        names.iter().map(|name| cell.axes.get(name).unwrap_or_default().to_owned()).collect_vec()
    };
    let widest = |name: &str| {
        cells
            .iter()
            .filter_map(|cell| cell.axes.get(name))
            .unique()
            .map(measure_text_width)
            .max()
            .unwrap_or(0)
            .min(LABEL)
    };
    let widths = names.iter().map(|name| widest(name)).collect_vec();

    // As many axes go across as fit and leave the grid full, but one stays to name the rows.
    let fits = |split: &usize| {
        let distinct = |names: &[&str]| cells.iter().map(|cell| values(cell, names)).unique().count();
        let (rows, columns) = (distinct(&names[..*split]), distinct(&names[*split..]));
        let labels: usize =
            names.iter().zip(&widths).take(*split).map(|(name, width)| (*width).max(name.len()) + 2).sum();
        let corner = names[*split..].iter().map(|name| name.len() + 1).max().unwrap_or(0);
        let column = widths[*split..].iter().copied().max().unwrap_or(0).max(widest_entry) + 2;
        labels + corner + columns * column <= WIDTH && rows * columns <= 2 * cells.len()
    };
    let split = (1..names.len())
        .rev()
        .take_while(fits)
        .take(if cells.len() <= 24 { 1 } else { 3 })
        .last()
        .unwrap_or(names.len());
    let (down, across) = names.split_at(split);
    let columns = cells.iter().map(|cell| values(cell, across)).unique().collect_vec();
    let mut rows: indexmap::IndexMap<Vec<String>, Vec<Option<usize>>> = indexmap::IndexMap::new();
    for (index, cell) in cells.iter().enumerate() {
        let column = columns.iter().position(|column| *column == values(cell, across)).unwrap_or(0);
        rows.entry(values(cell, down)).or_insert_with(|| vec![None; columns.len()])[column] = Some(index);
    }

    if rows.len() > ROWS {
        let worst = |row: &Vec<Option<usize>>| row.iter().flatten().map(|i| urgency(&cells[*i])).min();
        let notable = rows.values().enumerate().filter(|(_, row)| worst(row) < Some(CALM)).collect_vec();
        // Rows that look alike take turns, so that one wide failure does not crowd the others out.
        let alike = notable
            .iter()
            .into_group_map_by(|(_, row)| row.iter().flatten().map(|i| &entries[*i]).sorted().dedup().collect_vec());
        let turns = alike
            .into_values()
            .flat_map(|rows| rows.into_iter().enumerate().map(|(turn, (index, row))| (turn, worst(row), *index)));
        let shown = turns.sorted().take(ROWS).map(|(.., index)| index).collect_vec();
        let left_out = [
            (rows.len() - notable.len(), "where every cell passes"),
            (notable.len() - shown.len(), "like those shown; --json has them"),
        ];
        let left_out = left_out
            .iter()
            .filter(|(rows, _)| *rows > 0)
            .map(|(rows, which)| format!("{} {which}", count(*rows, "row")));
        page.wrapped("Left out: ", &left_out.format(", and ").to_string());
        rows = rows.into_iter().enumerate().filter(|(index, _)| shown.contains(index)).map(|(_, row)| row).collect();
        if rows.is_empty() {
            return;
        }
    }
    let label_room = (WIDTH.saturating_sub(widest_entry) / down.len().max(1))
        .saturating_sub(2)
        .clamp(3, if across.is_empty() { WIDTH } else { LABEL });
    let label = |text: &str| squeezed(if text.is_empty() { "\"\"" } else { text }, label_room);
    let dim = |text: String| console::style(text).dim().to_string();
    let mut table = Vec::new();
    for level in 0..across.len().max(1) {
        let is_last = level + 1 >= across.len();
        let mut head = down.iter().map(|name| if is_last { dim(label(name)) } else { String::new() }).collect_vec();
        head.extend(across.get(level).map(|name| dim(format!("{name}:"))));
        head.extend(columns.iter().filter_map(|column| column.get(level)).map(|value| label(value)));
        table.push(head);
    }
    for (labels, row) in &rows {
        let corner = (!across.is_empty()).then(String::new);
        let row = row.iter().map(|index| index.map_or("-".to_owned(), |index| entries[index].clone()));
        table.push(labels.iter().map(|value| label(value)).chain(corner).chain(row).collect());
    }
    page.table("", &table);
    legend(page, report);
}

const CALM: u8 = 4;

fn urgency(cell: &CellReport) -> u8 {
    match cell.change {
        Change::Regressed | Change::Changed if !cell.known => 0,
        _ if cell.outcome.is_failure() && !cell.known => 1,
        Change::Fixed | Change::Inconclusive => 2,
        _ if cell.known => 3,
        _ => CALM,
    }
}

fn legend(page: &mut Page, report: &Report) {
    let any = |test: &dyn Fn(&CellReport) -> bool| report.cells.iter().any(test);
    let marks = MARKS
        .iter()
        .filter(|(change, _)| any(&|cell| cell.change == *change))
        .map(|(change, mark)| format!("{mark} {change}"));
    let others = [
        (!report.bugs.is_empty(), "# bug below"),
        (any(&|cell| cell.known), "( ) known"),
        (any(&|cell| !cell.outcome.is_conclusive()) && report.sweep.state != SweepState::Running, "? inconclusive"),
    ];
    let keys = marks.chain(others.iter().filter(|(shown, _)| *shown).map(|(_, key)| (*key).to_owned())).join("   ");
    if !keys.is_empty() {
        page.line(&console::style(keys).dim().to_string());
    }
}
