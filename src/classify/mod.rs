//! Bytes and an exit status to a verdict, streaming. Rules are data, in `rules/`. No I/O.
//!
//! `trigger` finds the lines worth a look, `view` gives their context, `matcher` applies one rule,
//! `sieve` spares it the near misses that a log repeats, `scanner` drives those over a stream, and
//! `verdict` weighs what was found. `recorder` does all of that for a job, with its tests and metrics,
//! and keeps what a later verdict would need.

mod capped;
mod captures;
mod examples;
mod excerpt;
mod lines;
mod matcher;
mod novelty;
#[cfg(test)]
mod property_tests;
mod recorder;
mod results;
#[cfg(test)]
mod rule_tests;
mod ruleset;
mod scanner;
mod sieve;
mod trigger;
mod verdict;
mod view;

pub use capped::kept_since;
pub use examples::check_examples;
pub use excerpt::excerpt;
pub use novelty::new_lines;
pub use recorder::{Recorder, failed_load, judge_again};
pub use results::Files;
pub use ruleset::{RuleSet, check_rule};
pub use scanner::Scanner;
pub use verdict::Context;
