//! A sweep's grid, for a terminal.

use super::layout::{Layout, Numbers, short};
use super::text::{Page, WIDTH, paint, squeezed};
use crate::model::{CellReport, Change, Report, SweepState};
use console::measure_text_width;
use itertools::Itertools;

const ROWS: usize = 40;
const LABEL: usize = 24;
const MARKS: [(Change, &str); 4] =
    [(Change::Regressed, "!"), (Change::Changed, "~"), (Change::Flaky, "*"), (Change::Fixed, "+")];

fn entry(cell: &CellReport, numbers: &Numbers, state: SweepState) -> String {
    if cell.is_pending(state) {
        return "...".to_owned();
    }
    let bug = numbers.get(cell).map(|number| format!("#{number}")).unwrap_or_default();
    let mark = MARKS.iter().find(|(change, _)| *change == cell.change).map_or("", |(_, mark)| mark);
    let name = format!("{}{bug}", short(cell.outcome));
    let text = if cell.known { format!("{mark}({name})") } else { format!("{mark}{name}") };
    if cell.known { paint(cell.outcome).dim() } else { paint(cell.outcome) }.apply_to(text).to_string()
}

/// `names` are the axes that vary.
pub fn grid(page: &mut Page, report: &Report, names: &[&str]) {
    let (cells, numbers) = (&report.cells, Numbers::of(report));
    let entry = |cell: &CellReport| entry(cell, &numbers, report.sweep.state);
    let kinds = cells.iter().unique_by(|cell| (&cell.signature, cell.outcome, cell.change, cell.known));
    let widest_entry = kinds.map(|cell| measure_text_width(&entry(cell))).max().unwrap_or(0);
    let widest = |name: &&str| {
        let values = cells.iter().filter_map(|cell| cell.axes.get(name)).dedup().unique();
        values.map(measure_text_width).max().unwrap_or(0).min(LABEL)
    };
    let widths = names.iter().map(widest).collect_vec();
    let fits = |split: usize, columns: usize| {
        let labels: usize =
            names.iter().zip(&widths).take(split).map(|(name, width)| (*width).max(name.len()) + 2).sum();
        let corner = names[split..].iter().map(|name| name.len() + 1).max().unwrap_or(0);
        let column = widths[split..].iter().copied().max().unwrap_or(0).max(widest_entry) + 2;
        labels + corner + columns * column <= WIDTH
    };
    let layout = Layout::new(cells, names, fits).at_most(ROWS);
    let Layout { down, across, columns, rows, .. } = &layout;
    page.wrapped("Left out: ", &layout.omissions());
    if rows.is_empty() {
        return;
    }

    let most = if across.is_empty() { WIDTH } else { LABEL };
    let label_room = (WIDTH.saturating_sub(widest_entry) / down.len().max(1)).saturating_sub(2).clamp(3, most);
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
    for (labels, row) in rows {
        let corner = (!across.is_empty()).then(String::new);
        let row = row.iter().map(|cell| cell.map_or("-".to_owned(), entry));
        table.push(labels.iter().map(|value| label(value)).chain(corner).chain(row).collect());
    }
    page.table("", &table);
    legend(page, report);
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
