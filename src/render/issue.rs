//! A report as Markdown, short enough for a GitHub issue.

use super::bugs::{blamed, caveats};
use super::changes::{cell_line, groups, shift_text};
use super::layout::{Layout, Numbers};
use super::markdown::{block, code, link, table, text};
use super::report::{comparison, kind_of_works, tally};
use super::text::{brief, squeezed, varying};
use crate::model::{CellReport, Change, Outcome, Report, count, some};
use itertools::Itertools;

const ROWS: usize = 40;
const COLUMNS: usize = 6;
const GROUPS: usize = 12;
const BUGS: usize = 12;
/// GitHub takes 65,536 characters.
const ROOM: usize = 60_000;

fn grid(report: &Report, names: &[&str]) -> Vec<String> {
    let (layout, numbers) =
        (Layout::new(&report.cells, names, |_, columns| columns <= COLUMNS).at_most(ROWS), Numbers::of(report));
    let entry = |cell: &CellReport| {
        let (symbol, bug) = match cell.outcome {
            _ if cell.is_pending(report.sweep.state) => return "…".to_owned(),
            Outcome::Pass => ("✅", None),
            outcome if !outcome.is_conclusive() => ("❔", numbers.get(cell)),
            _ => (
                if cell.known {
                    "➖"
                } else if cell.change == Change::Flaky {
                    "⚠️"
                } else {
                    "❌"
                },
                numbers.get(cell),
            ),
        };
        let is_marked = matches!(cell.change, Change::Regressed | Change::Changed | Change::Fixed | Change::Flaky);
        let notes = bug
            .map(|number| format!("bug {number}"))
            .into_iter()
            .chain(cell.known.then(|| "known".to_owned()))
            .join(", ");
        let notes = if notes.is_empty() { notes } else { format!(" ({notes})") };
        format!(
            "{symbol} {}{notes}{}",
            cell.outcome,
            if is_marked { format!(" **{}**", cell.change) } else { String::new() }
        )
    };
    let label = |value: &str| text(&squeezed(value, 60));
    let column = |values: &Vec<&str>| match layout.across {
        [] => "Result".to_owned(),
        across => across.iter().zip(values).map(|(axis, value)| label(&format!("{axis}={value}"))).join(", "),
    };
    let head = layout.down.iter().map(|name| text(name)).chain(layout.columns.iter().map(column)).collect();
    let rows = layout.rows.iter().map(|(labels, row)| {
        labels
            .iter()
            .map(|value| label(value))
            .chain(row.iter().map(|cell| cell.map(entry).unwrap_or_default()))
            .collect()
    });
    let omissions = Some(layout.omissions())
        .filter(|omissions| !omissions.is_empty())
        .map(|omissions| format!("Left out: {omissions}."));
    (!layout.rows.is_empty()).then(|| table(head, rows)).into_iter().chain(omissions).collect()
}

pub fn markdown(report: &Report) -> String {
    let (sweep, names) = (&report.sweep, varying(report.cells.iter().map(|cell| &cell.axes)));
    let (digest, title) = (
        crate::model::Digest::of(report),
        if sweep.trial {
            "trial"
        } else if sweep.partial {
            "partial sweep"
        } else {
            "sweep"
        },
    );
    let mut parts = vec![
        format!("## {}, {title} {}: {}", text(&sweep.matrix), sweep.id, digest.headline(sweep)),
        format!(
            "{}, {} on {}: {}. {}.",
            count(sweep.counts.cells, "cell"),
            sweep.state,
            sweep.ended.unwrap_or(sweep.started).strftime("%Y-%m-%d %H:%M UTC"),
            tally(sweep.counts, digest.known),
            text(comparison(report).trim_end_matches('.'))
        ),
    ];
    let fixed = report.cells[0].axes.without(&names);
    parts.extend(fixed.names().take(1).map(|_| format!("Every cell has {}.", code(&fixed.to_string()))));
    parts.extend((!report.tried.is_empty()).then(|| format!("It tries {}.", code(&report.tried.join(", ")))));

    let changes = groups(report, report.cells.iter().any(|cell| cell.against.is_some()));
    let slower = report
        .cells
        .iter()
        .flat_map(|cell| cell.slower.iter().map(|shift| (brief(&cell.axes, &names), shift_text(shift))));
    let mut items = changes.iter().take(GROUPS).map(|group| {
        let cells = some(group.cells.iter().map(|cell| code(&cell_line(cell, &names))), 4, ", ");
        let notes = group.notes.iter().map(|note| format!("\n  - {}", text(note))).join("");
        format!("- **{}**, {}: {cells}{notes}", group.change, text(&group.title(report, "bug ").replace(" -> ", " → ")))
    });
    let more = (changes.len() > GROUPS).then(|| format!("- and {} more", changes.len() - GROUPS));
    let slower =
        slower.take(GROUPS).map(|(cell, shift)| format!("- **slower**, {}: {}", code(&cell.to_string()), text(&shift)));
    let removed = report.removed.iter().sorted_by_key(|gone| !gone.outcome.is_failure());
    let removed = some(removed.map(|gone| format!("{} (was {})", code(&gone.axes.to_string()), gone.outcome)), 4, ", ");
    let removed =
        (!removed.is_empty()).then(|| format!("- **removed**, {}: {removed}", count(report.removed.len(), "cell")));
    let list = items.by_ref().chain(more).chain(slower).chain(removed).join("\n");
    parts.extend((!list.is_empty()).then(|| format!("### Changes\n\n{list}")));

    parts.push("### Results".to_owned());
    parts.extend(grid(report, &names));
    for works in &report.works {
        parts.push(format!(
            "The newest {} that passes on every backend is {}.",
            kind_of_works(report),
            code(&works.toolchain.to_string())
        ));
        parts.extend(works.modules.iter().take(1).map(|loading| block("sh", &loading.commands.join("\n"))));
    }
    for (number, bug) in (1..).zip(&report.bugs).take(BUGS) {
        let cells = report.members(bug);
        let finding = cells.clone().find_map(|cell| cell.finding(&bug.signature));
        let caveats = caveats(bug).into_iter().map(|caveat| format!("\n- {}", text(&caveat))).join("");
        let tickets = cells
            .filter_map(|cell| cell.ticket.as_deref())
            .unique()
            .take(3)
            .map(|ticket| format!("\n- known: {}", link(ticket)))
            .join("");
        parts.push(format!("### Bug {number}: {}", text(&squeezed(&bug.summary, 200))));
        parts.push(format!(
            "`{}` in {}{}. Signature `{}`.{caveats}{tickets}",
            bug.outcome,
            count(bug.cells, "cell"),
            text(&blamed(bug)),
            bug.signature
        ));
        let evidence =
            finding.iter().flat_map(|finding| &finding.evidence).take(6).map(|line| squeezed(line, 240)).join("\n");
        parts.extend((!evidence.is_empty()).then(|| block("text", &evidence)));
    }
    parts.extend((report.bugs.len() > BUGS).then(|| format!("And {} more.", count(report.bugs.len() - BUGS, "bug"))));
    let mut length = 0;
    let fitting = parts.iter().take_while(|part| {
        length += part.len() + 2;
        length < ROOM
    });
    let fitting = fitting.collect_vec();
    let rest = if fitting.len() < parts.len() { "\n\nThe rest is left out, for want of room." } else { "" };
    format!("{}{rest}\n", fitting.iter().join("\n\n"))
}
