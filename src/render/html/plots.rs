//! Small charts, as inline SVG.

use super::site::{Page, Site};
use crate::model::{Night, Sweep, SweepId};
use crate::render::lists::local;
use crate::render::report::tally;
use itertools::Itertools;
use maud::{Markup, html};

/// Passes stand on the line and the rest hangs below it, so that the chart reads without colour.
pub fn trend(site: &Site, newest_first: &[Night]) -> Markup {
    const STEP: usize = 12;
    let (width, slots) = (30 * STEP, 30.max(newest_first.len()));
    let most =
        |part: fn(&Sweep) -> usize| newest_first.iter().map(|night| part(&night.sweep)).max().unwrap_or(0) as f64;
    let (above, below) =
        (most(|sweep| sweep.counts.passed), most(|sweep| sweep.counts.failed + sweep.counts.inconclusive));
    let unit = 54.0 / (above + below).max(1.0);
    // One failure among thousands must still show.
    let height = |cells: usize| if cells == 0 { 0.0 } else { (cells as f64 * unit).max(3.0) };
    let line = 4.0 + above * unit;
    html! {
        svg.trend viewBox={ "0 0 " (width) " 68" } role="group" aria-label="The last sweeps: passes above the line, the rest below" {
            @for (age, Night { sweep, known }) in newest_first.iter().enumerate() {
                @let (x, counts) = ((slots - 1 - age) * STEP + 1, sweep.counts);
                @let (passed, old) = (height(counts.passed), height(*known));
                @let failed = old + height(counts.failed.saturating_sub(*known));
                a href=[site.href(Page::Sweep(sweep.id))] {
                    title { "Sweep " (sweep.id) ", " (local(sweep.started)) ": " (tally(counts, *known)) }
                    rect.slot x=(x - 1) width=(STEP) height="68" {}
                    rect.good x=(x) y=(format!("{:.1}", line - 1.0 - passed)) width=(STEP - 3) height=(format!("{passed:.1}")) rx="1.5" {}
                    rect.bad x=(x) y=(format!("{:.1}", line + 1.0)) width=(STEP - 3) height=(format!("{failed:.1}")) rx="1.5" {}
                    rect.known x=(x) y=(format!("{:.1}", line + 1.0)) width=(STEP - 3) height=(format!("{old:.1}")) rx="1.5" {}
                    @if counts.inconclusive > 0 {
                        rect.unsure x=(x + 1) y=(format!("{:.1}", line + 2.0 + failed)) width=(STEP - 5) height=(format!("{:.1}", height(counts.inconclusive))) {}
                    }
                }
            }
            line x1="0" x2=(width) y1=(format!("{line:.1}")) y2=(format!("{line:.1}")) {}
        }
    }
}

pub struct Sample {
    pub sweep: SweepId,
    pub page: Page,
    pub value: f64,
    pub passed: bool,
}

/// Times start at zero; a metric gets the range of its values. A failure is a cross, and is not joined up.
pub fn plot(
    site: &Site,
    name: &str,
    samples: &[Sample],
    own: SweepId,
    from_zero: bool,
    text: fn(f64) -> String,
) -> Markup {
    let (low, high) = samples
        .iter()
        .map(|sample| sample.value)
        .chain(from_zero.then_some(0.0))
        .minmax()
        .into_option()
        .unwrap_or_default();
    let x =
        |index: usize| 70.0 + 280.0 * if samples.len() > 1 { index as f64 / (samples.len() - 1) as f64 } else { 0.5 };
    let y = |value: f64| 92.0 - 80.0 * if high > low { (value - low) / (high - low) } else { 0.5 };
    let joined = samples
        .iter()
        .enumerate()
        .filter(|(_, sample)| sample.passed)
        .map(|(index, sample)| format!("{:.1},{:.1}", x(index), y(sample.value)));
    html! {
        figure.plot {
            figcaption { (name) @if let Some(sample) = samples.iter().find(|sample| sample.sweep == own) { b { (text(sample.value)) } } }
            svg viewBox="0 0 360 116" role="group" aria-label=(name) {
                @for value in [low, high].into_iter().dedup() {
                    line x1="62" x2="358" y1=(y(value)) y2=(y(value)) {}
                    text x="56" y=(y(value) + 4.0) text-anchor="end" { (text(value)) }
                }
                @for (index, anchor) in [(0, "start"), (samples.len() - 1, "end")].into_iter().dedup_by(|a, b| a.0 == b.0) {
                    text x=(x(index)) y="112" text-anchor=(anchor) { "sweep " (samples[index].sweep) }
                }
                polyline points=(joined.format(" ").to_string()) {}
                @for (index, sample) in samples.iter().enumerate() {
                    a href=[site.href(sample.page.clone())] transform=(format!("translate({:.1} {:.1})", x(index), y(sample.value))) {
                        title { "Sweep " (sample.sweep) ": " (text(sample.value)) @if !sample.passed { ", failed" } }
                        circle.slot.own[sample.sweep == own] r="7" {}
                        @if sample.passed { circle r="3" {} } @else { path d="M-3.5-3.5l7 7m0-7l-7 7" {} }
                    }
                }
            }
        }
    }
}
