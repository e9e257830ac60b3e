//! Follows a sweep to its end: a live display on a terminal, and plain lines elsewhere.

use super::output::note;
use crate::model::{Counts, Outcome, SweepId, SweepState};
use crate::protocol::{Progress, ProgressQuery};
use crate::render::{paint, safe};
use crate::session::Session;
use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use itertools::Itertools;
use signal_hook::consts::{SIGINT, SIGTERM};
use std::sync::{Arc, atomic::AtomicBool, atomic::Ordering};
use std::time::{Duration, Instant};

/// A reason for waiting is worth a line once nothing has run for this long.
const STALL: Duration = Duration::from_secs(3);

/// Set by the first Ctrl-C or SIGTERM. A second ends the command at once, and the daemon the sweep.
pub fn interruption() -> Result<Arc<AtomicBool>> {
    let interrupted = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_default(signal, interrupted.clone())?;
        signal_hook::flag::register(signal, interrupted.clone())?;
    }
    Ok(interrupted)
}

/// With `interrupted`, the sweep is this command's own, and ends when that is set.
pub fn watch(session: &mut Session, sweep: SweepId, interrupted: Option<&AtomicBool>) -> Result<()> {
    let mut display = Display::new();
    let (name, mut query) = (sweep.to_string(), ProgressQuery { cursor: 0, hold: interrupted.is_some() });
    let mut has_asked = false;
    loop {
        if !has_asked && interrupted.is_some_and(|flag| flag.load(Ordering::Relaxed)) {
            has_asked = true;
            display.say("interrupted; ending the jobs");
            session.call(|client| client.end(&name, SweepState::Interrupted))?;
        }
        let progress = session.call(|client| client.progress(&name, &query))?;
        query.cursor = progress.cursor;
        display.show(&progress);
        if progress.over {
            return Ok(());
        }
    }
}

struct Display {
    bar: Option<ProgressBar>,
    last_active: Instant,
    last_reason: Vec<String>,
}

impl Display {
    fn new() -> Display {
        let bar = Some(ProgressBar::new(0)).filter(|bar| !bar.is_hidden());
        let style = ProgressStyle::with_template("{bar:24} {pos}/{len}  {elapsed}  {msg}").expect("a valid template");
        Display { bar: bar.map(|bar| bar.with_style(style)), last_active: Instant::now(), last_reason: Vec::new() }
    }

    fn say(&self, text: &str) {
        self.bar.as_ref().map_or_else(|| note(text), |bar| bar.println(text));
    }

    fn show(&mut self, progress: &Progress) {
        let Counts { cells, passed, failed, inconclusive } = progress.sweep.counts;
        let done = passed + failed + inconclusive;
        let Some(bar) = &self.bar else {
            let first = if progress.sweep.state == SweepState::Finished || progress.sweep.ended.is_none() {
                done
            } else {
                progress.cursor
            };
            let numbered = (first.saturating_sub(progress.ended.len()) + 1..).zip(&progress.ended);
            let lines =
                numbered.map(|(number, (axes, outcome))| format!("[{number}/{cells}] {outcome} {axes}")).join("\n");
            (!lines.is_empty()).then(|| note(&lines));
            return self.explain_stall(progress);
        };
        let width = usize::from(console::Term::stderr().size().1).saturating_sub(1);
        let fitted = |text: String| console::truncate_str(&safe(&text), width, "…").into_owned();
        let running = progress.running.iter().map(|(axes, stage, node)| fitted(format!("  {stage} on {node}: {axes}")));
        let is_idle = progress.running.is_empty() && !progress.over;
        let waiting = progress.waiting.iter().filter(|_| is_idle).map(|why| fitted(format!("  {why}")));
        let tally = [
            (passed, "passed", Outcome::Pass),
            (failed, "failed", Outcome::Unknown),
            (inconclusive, "inconclusive", Outcome::Infra),
        ];
        let tally = tally
            .iter()
            .filter(|(number, ..)| *number > 0)
            .map(|(number, what, outcome)| paint(*outcome).for_stderr().apply_to(format!("{number} {what}")));
        bar.set_length(cells as u64);
        bar.set_position(done as u64);
        bar.set_message([tally.format(", ").to_string()].into_iter().chain(running).chain(waiting).join("\n"));
    }

    fn explain_stall(&mut self, progress: &Progress) {
        if !progress.running.is_empty() || !progress.ended.is_empty() {
            self.last_active = Instant::now();
        } else if self.last_active.elapsed() > STALL && self.last_reason != progress.waiting {
            self.last_reason.clone_from(&progress.waiting);
            progress.waiting.iter().for_each(|why| note(why));
        }
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}
