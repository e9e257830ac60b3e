//! Dismisses, in one pass over each, the lines that a log repeats with ever new numbers.
//!
//! Applying rules to a line takes a pass for every pattern. A sieve is one automaton for all that
//! those rules ask of the line itself. It is slow to build, and each unfamiliar wording adds states
//! at the cost of hundreds of passes, so it sees only wordings that the log has repeated often.

use super::lines::wording;
use super::matcher::Matcher;
use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use regex::bytes::{RegexSet, RegexSetBuilder};
use std::{collections::HashMap, sync::Arc};

/// How often a wording comes before it is sieved.
pub const FAMILIAR: usize = 1000;
const MOST_WORDINGS: usize = 1024;
const MOST_SIEVES: usize = 16;
/// Room for the states of one sieve. One that runs out of it is slower than none.
const SIEVE_BYTES: usize = 8 << 20;

/// The sieves of one log.
#[derive(Default)]
pub struct Sieves {
    /// How often each wording came, by its hash. A collision costs only time.
    wordings: HashMap<u64, usize>,
    /// By the group of rules that each stands for; `None` if their patterns cannot be combined.
    built: Vec<(FixedBitSet, Option<Sieve>)>,
}

impl Sieves {
    /// The sieve for a line that triggered a group of rules, if the line is worth one.
    pub fn offer(&mut self, all: &[Arc<Matcher>], group: &FixedBitSet, line: &[u8]) -> Option<&Sieve> {
        if self.count(line) < FAMILIAR {
            return None;
        }
        let place = self.built.iter().position(|(own, _)| own == group).unwrap_or(self.built.len());
        if place == self.built.len() && place < MOST_SIEVES {
            self.built.push((group.clone(), Sieve::new(all, group)));
        }
        self.built.get(place)?.1.as_ref()
    }

    /// Counts the line among those that have the same letters, and gives their number.
    fn count(&mut self, line: &[u8]) -> usize {
        if self.wordings.len() == MOST_WORDINGS {
            self.wordings.retain(|_, count| *count > 1);
            if self.wordings.len() > MOST_WORDINGS / 2 {
                self.wordings.clear();
            }
        }
        let count = self.wordings.entry(wording(line)).or_default();
        *count += 1;
        *count
    }
}

pub struct Sieve {
    patterns: RegexSet,
    rules: Vec<Tests>,
}

/// Where a rule's patterns are in the set.
struct Tests {
    rule: usize,
    pattern: usize,
    unless: Vec<usize>,
    /// Each pair of [`Matcher::vetoes`].
    vetoes: Vec<[usize; 2]>,
}

impl Sieve {
    pub fn new(all: &[Arc<Matcher>], group: &FixedBitSet) -> Option<Sieve> {
        let mut sources = IndexSet::new();
        // Each match that a set reports interrupts its search, so all are put off until the line ends.
        let mut place = |source: &str| sources.insert_full(format!(r"(?:{source})(?s:.*)\z")).0;
        let tests = |rule: usize| Tests {
            rule,
            pattern: place(&all[rule].pattern.source),
            unless: all[rule].unless.iter().map(|unless| place(&unless.source)).collect(),
            vetoes: all[rule].vetoes().map(|pair| pair.map(|pattern| place(&pattern.source))).collect(),
        };
        let rules = group.ones().map(tests).collect();
        Some(Sieve {
            patterns: RegexSetBuilder::new(sources).unicode(false).dfa_size_limit(SIEVE_BYTES).build().ok()?,
            rules,
        })
    }

    /// True only if no rule of the group would read a finding from the line, whatever its context,
    /// before a resting one took it.
    pub fn dismisses(&self, resting: &FixedBitSet, line: &[u8]) -> bool {
        let found = self.patterns.matches(line);
        let matches = |tests: &&Tests| found.matched(tests.pattern) && !tests.unless.iter().any(|i| found.matched(*i));
        let is_vetoed =
            |tests: &&Tests| tests.vetoes.iter().any(|[any, free]| found.matched(*any) && !found.matched(*free));
        self.rules
            .iter()
            .filter(matches)
            .take_while(|tests| !resting.contains(tests.rule))
            .all(|tests| is_vetoed(&tests))
    }
}
