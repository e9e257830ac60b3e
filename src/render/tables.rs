//! A report with one entry for each cell: JUnit for CI systems, and CSV for spreadsheets.

use super::changes::remarks;
use super::feeds::XML;
use super::text::safe;
use crate::model::{CellReport, Outcome, Report};
use itertools::Itertools;
use maud::html;

fn seconds(cell: &CellReport) -> f64 {
    cell.stages.iter().fold(0.0, |sum, stage| sum + stage.wall_seconds)
}

#[derive(PartialEq)]
enum Status {
    Passed,
    Failure,
    Error,
    Skipped,
}

/// A known failure is skipped, as it does not fail `floe run`; an inconclusive cell is an error.
pub fn junit(report: &Report) -> String {
    let status = |cell: &CellReport| match cell.outcome {
        Outcome::Pass => Status::Passed,
        _ if cell.known || cell.is_pending(report.sweep.state) => Status::Skipped,
        outcome if outcome.is_conclusive() => Status::Failure,
        _ => Status::Error,
    };
    let number = |wanted: Status| report.cells.iter().filter(|cell| status(cell) == wanted).count();
    let detail = |cell: &CellReport| {
        let evidence = cell.findings.iter().take(1).flat_map(|finding| finding.evidence.clone());
        let tests =
            cell.tests.iter().flat_map(|tests| &tests.failed).map(|test| format!("{}: {}", test.outcome, test.name));
        safe(
            &[format!("change: {}", cell.change)]
                .into_iter()
                .chain(remarks(cell))
                .chain(evidence)
                .chain(tests)
                .join("\n"),
        )
    };
    let (name, time) = (safe(&report.sweep.matrix), format!("{:.3}", report.cells.iter().map(seconds).sum::<f64>()));
    let (tests, failures, errors) = (report.cells.len(), number(Status::Failure), number(Status::Error));
    let document = html! {
        (XML)
        testsuites name=(name) tests=(tests) failures=(failures) errors=(errors) time=(time) {
            testsuite name=(name) tests=(tests) failures=(failures) errors=(errors) skipped=(number(Status::Skipped)) time=(time)
                timestamp=(report.sweep.started.strftime("%Y-%m-%dT%H:%M:%S")) {
                @for cell in &report.cells {
                    "\n"
                    testcase classname=(name) name=(safe(&cell.axes.to_string())) time=(format!("{:.3}", seconds(cell))) {
                        @let summary = safe(&cell.summary);
                        @match status(cell) {
                            Status::Passed => {}
                            Status::Failure => failure type=(cell.outcome) message=(summary) { (detail(cell)) },
                            Status::Error => error type=(cell.outcome) message=(summary) { (detail(cell)) },
                            Status::Skipped => skipped message={
                                @if cell.known { "known: " } (summary) @if let Some(ticket) = &cell.ticket { " (" (safe(ticket)) ")" }
                            } {},
                        }
                    }
                }
            }
        }
        "\n"
    };
    document.into_string()
}

/// A spreadsheet would run a field that starts like a formula, as `-O2` does.
fn inert(text: &str) -> String {
    let text = safe(text).replace('\n', " ");
    if text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) {
        format!("'{text}")
    } else {
        text
    }
}

pub fn csv(report: &Report) -> Result<String, csv::Error> {
    let own = [
        "outcome",
        "change",
        "known",
        "signature",
        "summary",
        "ticket",
        "against_sweep",
        "against_outcome",
        "wall_seconds",
    ];
    let is_taken = |name: &str| own.contains(&name) || ["sweep", "matrix"].contains(&name);
    let names = report.cells.iter().take(1).flat_map(|cell| cell.axes.names());
    let names = names.map(|name| if is_taken(name) { format!("axis_{name}") } else { name.to_owned() });
    // Every field is quoted, so that no program that splits at semicolons finds a formula inside one.
    let mut table = csv::WriterBuilder::new().quote_style(csv::QuoteStyle::Always).from_writer(Vec::new());
    table
        .write_record(["sweep", "matrix"].map(str::to_owned).into_iter().chain(names).chain(own.map(str::to_owned)))?;
    for cell in &report.cells {
        let fields = [
            cell.outcome.to_string(),
            cell.change.to_string(),
            cell.known.to_string(),
            cell.signature.clone().unwrap_or_default(),
            cell.summary.clone(),
            cell.ticket.clone().unwrap_or_default(),
            cell.against.iter().map(|against| against.sweep).join(""),
            cell.against.iter().map(|against| against.outcome).join(""),
            format!("{:.3}", seconds(cell)),
        ];
        let start = [report.sweep.id.to_string(), report.sweep.matrix.clone()];
        let axes = cell.axes.iter().map(|(_, value)| value.to_owned());
        table.write_record(start.into_iter().chain(axes).chain(fields).map(|field| inert(&field)))?;
    }
    table.flush()?;
    Ok(String::from_utf8_lossy(table.get_ref()).into_owned())
}
