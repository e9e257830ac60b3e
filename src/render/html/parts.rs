//! Small pieces that many pages have. Each state has a sign and a word as well as a colour.

use crate::model::{Axes, Change, Finding, Health, Outcome, Sweep};
use crate::render::lists::local;
use crate::render::text::is_web_address;
use jiff::Timestamp;
use maud::{Markup, html};

/// A class, and the sign that goes with it.
pub type Tone = (&'static str, &'static str);
pub const GOOD: Tone = ("good", "✓");
pub const BAD: Tone = ("bad", "✕");
pub const UNSURE: Tone = ("unsure", "?");
pub const FLAKY: Tone = ("unsure", "≈");
pub const KNOWN: Tone = ("known", "✕");
pub const WAITING: Tone = ("waiting", "…");

pub fn tone(outcome: Outcome) -> Tone {
    match outcome {
        Outcome::Pass => GOOD,
        _ if outcome.is_conclusive() => BAD,
        _ => UNSURE,
    }
}

pub fn change_tone(change: Change) -> Tone {
    match change {
        Change::Regressed => ("bad loud", "▼"),
        Change::Changed => ("bad loud", "◆"),
        Change::Fixed => ("good loud", "▲"),
        Change::Flaky => FLAKY,
        Change::Inconclusive => UNSURE,
        Change::New | Change::StillFailing | Change::StillPassing => ("plain", ""),
    }
}

pub fn health_tone(health: Health) -> Tone {
    match health {
        Health::Regressed => change_tone(Change::Regressed),
        Health::Changed => change_tone(Change::Changed),
        Health::NewFailures => ("bad loud", "✕"),
        Health::Inconclusive => ("unsure loud", "?"),
        Health::Failing => BAD,
        Health::Flaky => FLAKY,
        Health::Passing => GOOD,
    }
}

pub fn pill((class, sign): Tone, word: impl std::fmt::Display) -> Markup {
    html! { span class={ "pill " (class) } { @if !sign.is_empty() { i aria-hidden="true" { (sign) } } (word) } }
}

pub fn outcome(outcome: Outcome) -> Markup {
    pill(tone(outcome), outcome)
}

pub fn change(change: Change) -> Markup {
    pill(change_tone(change), change)
}

pub fn health(health: Health) -> Markup {
    pill(health_tone(health), health.to_string().replace('-', " "))
}

/// The script puts it in the reader's own time zone.
pub fn time(time: Timestamp) -> Markup {
    html! { time datetime=(format!("{time:.0}")) { (local(time)) } }
}

pub fn axes(axes: &Axes) -> Markup {
    html! { span.axes { @for (name, value) in axes.iter() { span { small { (name) } " " (value) } " " } } }
}

pub fn ticket(ticket: &str) -> Markup {
    html! { @if is_web_address(ticket) { a href=(ticket) rel="noopener noreferrer nofollow" { (ticket) } } @else { (ticket) } }
}

/// A message, with what stands between backticks as code.
pub fn prose(text: &str) -> Markup {
    html! { @for (place, part) in text.split('`').enumerate() { @if place % 2 == 1 { code { (part) } } @else { (part) } } }
}

/// Text to paste.
pub fn snippet(text: &str) -> Markup {
    html! { div.snippet { pre { (text.trim_end()) } button.copy type="button" { "Copy" } } }
}

pub fn evidence(finding: &Finding) -> Markup {
    html! {
        @if !finding.evidence.is_empty() { pre.evidence { (finding.evidence.join("\n")) } }
        @if let Some(hint) = &finding.hint { p.hint { b { "Hint " } (hint) } }
    }
}

pub fn title(sweep: &Sweep) -> String {
    format!("{} {}", if sweep.trial { "Trial" } else { "Sweep" }, sweep.id)
}

pub fn counts(sweep: &Sweep) -> Markup {
    let counts = sweep.counts;
    let open = counts.cells - counts.passed - counts.failed - counts.inconclusive;
    let kinds = [
        (GOOD, counts.passed, "passed"),
        (BAD, counts.failed, "failed"),
        (UNSURE, counts.inconclusive, "inconclusive"),
        (WAITING, open, "to go"),
    ];
    html! {
        span.counts {
            @for ((class, sign), number, word) in kinds.into_iter().filter(|(_, number, _)| *number > 0) {
                span class=(class) { i aria-hidden="true" { (sign) } b { (number) } " " (word) } " "
            }
        }
    }
}
