//! A sweep's grid, and the filters that the script applies to it.

use super::parts::*;
use super::site::{Page, Site, json};
use crate::model::{CellReport, Change, Outcome, Report, natural_order};
use crate::render::layout::{Layout, Numbers, short};
use itertools::Itertools;
use maud::{Markup, html};

/// Past this many cells each is only a sign, and past the second number calm rows are left out.
const LABELLED: usize = 400;
const MOST: usize = 20_000;

fn look(report: &Report, cell: &CellReport) -> Tone {
    match cell.change {
        _ if cell.is_pending(report.sweep.state) => WAITING,
        _ if cell.known => KNOWN,
        Change::Regressed | Change::Changed | Change::Fixed | Change::Flaky => change_tone(cell.change),
        _ => tone(cell.outcome),
    }
}

/// Small signs must differ from each other by more than their colour.
fn sign(tone: Tone, is_dense: bool) -> &'static str {
    match tone {
        KNOWN if is_dense => "k",
        GOOD if is_dense => "·",
        (_, sign) => sign,
    }
}

fn filters(report: &Report, names: &[&str]) -> Markup {
    let select = |name: &str, label: &str, options: Vec<&str>| {
        html! {
            label { span { (label) } select name=(name) { option value="" { "all" } @for option in options { option value={ "=" (option) } { (option) } } } }
        }
    };
    let values = |name: &str| {
        report
            .cells
            .iter()
            .filter_map(|cell| cell.axes.get(name))
            .dedup()
            .unique()
            .sorted_by(|a, b| natural_order(a, b))
            .collect()
    };
    let outcomes = report.cells.iter().map(|cell| cell.outcome).unique().sorted().map(<&str>::from);
    let has_others = report.cells.iter().any(|cell| cell.outcome != Outcome::Pass);
    html! {
        form #filters .controls {
            @for name in names { (select(&format!("axis.{name}"), name, values(name))) }
            (select("outcome", "outcome", has_others.then_some("not pass").into_iter().chain(outcomes).collect()))
            (select("change", "change", report.cells.iter().map(|cell| cell.change).unique().sorted().map(<&str>::from).collect()))
            output.muted {}
        }
    }
}

fn legend(report: &Report, is_dense: bool) -> Markup {
    let word = |cell: &CellReport| match look(report, cell) {
        WAITING => "to go",
        KNOWN => "known failure",
        GOOD => "pass",
        BAD => "failure",
        UNSURE => "inconclusive",
        _ => cell.change.into(),
    };
    let present = report.cells.iter().map(|cell| (look(report, cell), word(cell))).dedup().unique().sorted();
    html! { p.legend { @for (tone, word) in present { (pill((tone.0, sign(tone, is_dense)), word)) } } }
}

/// `names` are the axes that vary.
pub fn grid(site: &Site, report: &Report, names: &[&str]) -> Markup {
    let (is_dense, numbers) = (report.cells.len() > LABELLED, Numbers::of(report));
    let layout = Layout::new(&report.cells, names, |_, columns| columns <= if is_dense { 50 } else { 8 });
    let rows = MOST / layout.columns.len();
    let layout = layout.at_most(rows);
    let Layout { down, across, columns, rows, .. } = &layout;
    let entry = |cell: &CellReport| {
        let (own @ (class, _), number) = (look(report, cell), numbers.get(cell));
        let sign = sign(own, is_dense);
        let said = (cell.outcome != Outcome::Pass || cell.is_news())
            .then(|| format!("{}\n{}, {}: {}", cell.axes, cell.outcome, cell.change, cell.summary));
        html! {
            a class=(class) href=[site.href(Page::Cell(report.sweep.id, cell.id))] title=[said] data-o=(cell.outcome) data-c=(cell.change) {
                @if is_dense { (sign) } @else {
                    i aria-hidden="true" { (sign) }
                    @if own != WAITING { span { (short(cell.outcome).trim_end_matches('?')) } }
                    @if let Some(number) = number { small { "#" (number) } }
                    @if own == KNOWN { span { small { "known" } } }
                }
            }
        }
    };
    html! {
        (filters(report, names))
        div.card.scroll.framed[is_dense] {
            table #grid .dense[is_dense] data-down=(json(*down)) data-across=(json(*across)) {
                thead {
                    @for level in 0..across.len().max(1) {
                        tr {
                            @for name in *down { th.name scope="col" { @if level + 1 >= across.len() { (name) } } }
                            th.name.corner { (across.get(level).unwrap_or(&"")) }
                            @for column in columns { th.value scope="col" data-v=(json(column)) { span { (column.get(level).unwrap_or(&"")) } } }
                        }
                    }
                }
                tbody {
                    @for (labels, row) in rows {
                        tr data-v=(json(labels)) {
                            @for label in labels { th scope="row" { (label) } }
                            th {}
                            @for cell in row { td { @if let Some(cell) = cell { (entry(cell)) } } }
                        }
                    }
                }
            }
        }
        (legend(report, is_dense))
        @if layout.left_out != (0, 0) { p.muted { "Left out: " (layout.omissions()) "." } }
    }
}
