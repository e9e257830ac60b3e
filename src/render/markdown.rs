//! Markdown, as GitHub reads it. Nothing from a log or a matrix becomes markup, a link or a mention.

use super::text::safe;
use itertools::Itertools;

/// Text on one line. An invisible joiner breaks up what GitHub would turn into a mention, a reference, an emoji or a link.
pub fn text(text: &str) -> String {
    let (mut escaped, text) = (String::new(), safe(text).replace('\n', " "));
    for (at, c) in text.char_indices() {
        match c {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '!' | '#' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
        let is_special = match c {
            ':' => text[at + 1..].starts_with(|next: char| !next.is_whitespace()),
            '.' => text[..at].ends_with("www"),
            '-' => text[..at].ends_with("GH") || text[..at].ends_with("gh"),
            _ => c == '@' || c == '#',
        };
        escaped.extend(is_special.then_some('\u{2060}'));
    }
    escaped
}

/// A ticket: a link if it is a web address, and otherwise text.
pub fn link(ticket: &str) -> String {
    if super::text::is_web_address(ticket) { format!("<{ticket}>") } else { text(ticket) }
}

fn fence(text: &str, least: usize) -> String {
    "`".repeat(text.split(|c| c != '`').map(|run| run.len() + 1).fold(least, usize::max))
}

/// A span of code, for outside a table.
pub fn code(text: &str) -> String {
    let (text, fence) = (safe(text).replace('\n', " "), fence(text, 1));
    let pad = if fence.len() > 1 || text.is_empty() { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

pub fn block(language: &str, text: &str) -> String {
    let fence = fence(text, 3);
    format!("{fence}{language}\n{}\n{fence}", safe(text).trim_end())
}

/// The cells must be Markdown already.
pub fn table(head: Vec<String>, rows: impl Iterator<Item = Vec<String>>) -> String {
    let rule = vec!["---".to_owned(); head.len()];
    [head, rule].into_iter().chain(rows).map(|row| format!("| {} |", row.join(" | "))).join("\n")
}
