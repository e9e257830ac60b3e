//! Lines, tables and colours.

use crate::model::{Axes, Outcome};
use console::{Style, measure_text_width, truncate_str};
use itertools::Itertools;

pub const WIDTH: usize = 100;

/// Text from a log or a file, with nothing in it that a terminal would act on.
pub fn safe(text: &str) -> String {
    let is_harmful = |c: char| {
        c.is_control() && c != '\n'
            || ['\u{fffe}', '\u{ffff}'].contains(&c)
            || ('\u{202a}'..='\u{202e}').contains(&c)
            || ('\u{2066}'..='\u{2069}').contains(&c)
    };
    text.replace('\t', " ").replace(is_harmful, "\u{fffd}")
}

/// Whether a ticket may be made a link.
pub fn is_web_address(text: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_graphic() && !"<>\"`\\|".contains(c);
    (text.starts_with("https://") || text.starts_with("http://")) && text.chars().all(is_plain)
}

pub fn cut(text: &str, width: usize) -> String {
    truncate_str(&safe(text).replace('\n', " "), width, "…").into_owned()
}

/// With the middle left out, since long values often differ only at one end.
pub fn squeezed(text: &str, width: usize) -> String {
    let text = safe(text);
    match measure_text_width(&text).saturating_sub(width) {
        0 => text,
        surplus => cut(
            &text
                .chars()
                .take(width / 3)
                .chain(['…'])
                .chain(text.chars().skip(width / 3 + surplus + 1))
                .collect::<String>(),
            width,
        ),
    }
}

pub fn paint(outcome: Outcome) -> Style {
    match outcome {
        Outcome::Pass => Style::new().green(),
        _ if outcome.is_conclusive() => Style::new().red(),
        _ => Style::new().yellow(),
    }
}

pub fn bold(text: &str) -> String {
    Style::new().bold().apply_to(safe(text)).to_string()
}

/// Text that is being laid out.
#[derive(Default)]
pub struct Page(pub String);

impl Page {
    /// A line that is laid out already.
    pub fn line(&mut self, text: &str) {
        self.0.push_str(text.trim_end());
        self.0.push('\n');
    }

    pub fn heading(&mut self, text: &str) {
        self.line("");
        self.line(&bold(text));
    }

    /// Prose after a lead, wrapped under itself. A word too long for a line is broken.
    pub fn wrapped(&mut self, lead: &str, text: &str) {
        let (indent, text) = (measure_text_width(lead), safe(text));
        let room = WIDTH.saturating_sub(indent).max(20);
        let mut rows: Vec<String> = Vec::new();
        for word in text.split_whitespace() {
            match rows.last_mut().filter(|row| measure_text_width(row) + 1 + measure_text_width(word) <= room) {
                Some(row) => row.extend([" ", word]),
                None => rows.extend(word.chars().chunks(room).into_iter().map(String::from_iter)),
            }
        }
        for (number, row) in rows.iter().enumerate() {
            self.line(&format!("{}{row}", if number == 0 { lead.to_owned() } else { " ".repeat(indent) }));
        }
    }

    /// A line of a log, with its middle left out if it is long.
    pub fn quote(&mut self, lead: &str, text: &str) {
        self.line(&format!("{lead}{}", squeezed(text, WIDTH - measure_text_width(lead))));
    }

    /// Columns two spaces apart. Cells may be coloured, and must be safe.
    pub fn table(&mut self, indent: &str, rows: &[Vec<String>]) {
        let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
        let widths = (0..columns)
            .map(|i| rows.iter().filter_map(|row| row.get(i)).map(|cell| measure_text_width(cell)).max().unwrap_or(0))
            .collect_vec();
        for row in rows {
            let padded = row
                .iter()
                .zip(&widths)
                .map(|(cell, width)| console::pad_str(cell, *width, console::Alignment::Left, None));
            self.line(&truncate_str(format!("{indent}{}", padded.format("  ")).trim_end(), WIDTH, "…"));
        }
    }
}

/// The axes on which a sweep's cells differ; the first, if there is but one cell.
pub fn varying<'a>(cells: impl Iterator<Item = &'a Axes> + Clone) -> Vec<&'a str> {
    let names = cells.clone().take(1).flat_map(Axes::names).collect_vec();
    let varying =
        names.iter().copied().filter(|name| !cells.clone().map(|axes| axes.get(name)).all_equal()).collect_vec();
    if varying.is_empty() { names.into_iter().take(1).collect() } else { varying }
}

/// A cell by only some of its axes.
pub fn brief(axes: &Axes, names: &[&str]) -> Axes {
    axes.iter().filter(|(name, _)| names.contains(name)).collect()
}
