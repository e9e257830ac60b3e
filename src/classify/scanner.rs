//! Streams a log past the rules, in bounded memory and linear time.

use super::lines::{self, Line, MAX_ESCAPE, REACH};
use super::matcher::{Matcher, Sighting};
use super::ruleset::{Compiled, RuleSet};
use super::sieve::Sieves;
use super::view::{BYTES_AFTER, BYTES_BEFORE, MAX_AFTER, MAX_BEFORE, View, Wrap};
use crate::model::{Outcome, Rank, Rule, StageKind, Version};
use fixedbitset::FixedBitSet;
use itertools::Itertools;
use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::{ops::Range, sync::Arc};

/// How much new text is gathered before it is scanned.
const BATCH: usize = 256 << 10;
const BEHIND: usize = BYTES_BEFORE + REACH;
const AHEAD: usize = BYTES_AFTER + REACH + MAX_ESCAPE;
/// How far the scan may trail the input.
pub const LAG: usize = 2 * BATCH + AHEAD + BEHIND;

/// A rule rests for the rest of a log after this many distinct findings, or repeats of them.
const FINDINGS_PER_RULE: usize = 100;
const REPEATS_PER_RULE: usize = 2000;

pub struct Scanner<'a> {
    rules: &'a RuleSet,
    /// The text not yet scanned, after some context that was.
    buffer: Vec<u8>,
    /// How much of the buffer is scanned, and how much is free of escapes.
    scanned: usize,
    blanked: usize,
    reader: Reader<'a>,
}

/// What is known about the log so far. Offsets count from its start.
struct Reader<'a> {
    kind: Option<StageKind>,
    proven: &'a BTreeMap<String, String>,
    /// The offset of the buffer.
    base: u64,
    /// An offset, and the number of the line there.
    counted: (u64, u64),
    /// How the log is wrapped, and the offset at which to look again.
    wrap: (Option<Wrap>, u64),
    /// The offset of the current physical line, and the rules that it was shown to.
    tried: (u64, FixedBitSet),
    /// The offset at which the last line that a rule took ends.
    taken_until: u64,
    /// For each rule, its distinct findings and its repeats.
    spent: HashMap<usize, (usize, usize)>,
    resting: FixedBitSet,
    sieves: Sieves,
    /// Rules whose next match, up to a line, belongs to an earlier finding.
    covered: HashMap<&'a str, u64>,
    signatures: HashSet<(usize, String)>,
    sightings: Vec<Sighting>,
    spans: Vec<Range<u64>>,
}

/// A whole log, scanned.
pub struct Scan {
    pub(super) sightings: Vec<Sighting>,
    /// The last lines that are neither blank nor binary.
    pub(super) tail: Vec<String>,
}

impl<'a> Scanner<'a> {
    pub fn new(rules: &'a RuleSet, kind: Option<StageKind>) -> Self {
        static NOTHING: BTreeMap<String, String> = BTreeMap::new();
        let reader = Reader {
            kind,
            proven: &NOTHING,
            base: 0,
            counted: (0, 1),
            wrap: (None, 0),
            tried: (0, FixedBitSet::new()),
            taken_until: 0,
            spent: HashMap::new(),
            resting: FixedBitSet::new(),
            sieves: Sieves::default(),
            covered: HashMap::new(),
            signatures: HashSet::new(),
            sightings: Vec::new(),
            spans: Vec::new(),
        };
        Scanner { rules, buffer: Vec::new(), scanned: 0, blanked: 0, reader }
    }

    /// Gives the version of each module that the job was shown to have.
    pub fn set_proven(&mut self, proven: &'a BTreeMap<String, String>) {
        self.reader.proven = proven;
    }

    pub fn feed(&mut self, bytes: &[u8]) {
        for piece in bytes.chunks(BATCH) {
            self.buffer.extend_from_slice(piece);
            // Whole batches only, so that the verdict does not depend on how the bytes arrived.
            while self.buffer.len() >= self.scanned + BATCH + AHEAD {
                self.scan_to(self.scanned + BATCH, self.buffer.len() - MAX_ESCAPE);
                let done = self.scanned - BEHIND;
                self.reader.line_number(&self.buffer, done);
                self.buffer.drain(..done);
                self.reader.base += done as u64;
                self.scanned -= done;
                self.blanked -= done;
            }
        }
    }

    /// The stretches of the log that hold the findings so far, in order.
    pub fn evidence(&self) -> &[Range<u64>] {
        &self.reader.spans
    }

    /// Scans what is left. Nothing may be fed afterwards.
    pub fn finish(&mut self) -> Scan {
        self.scan_to(self.buffer.len(), self.buffer.len());
        let last = lines::split(&self.buffer[self.buffer.len().saturating_sub(BYTES_BEFORE)..]).rev();
        let text = |line| String::from_utf8_lossy(Line::clean(line).text.trim_ascii_end()).into_owned();
        let is_text = |line: &String| {
            let junk = line.chars().filter(|c| *c == '\u{fffd}' || c.is_control() && *c != '\t').count();
            !line.is_empty() && junk * 5 < line.chars().count()
        };
        let mut tail: Vec<String> = last.map(text).filter(is_text).take(30).collect();
        tail.reverse();
        Scan { sightings: std::mem::take(&mut self.reader.sightings), tail }
    }

    fn scan_to(&mut self, end: usize, blank_to: usize) {
        if end == self.scanned {
            return;
        }
        lines::blank_escapes(&mut self.buffer[self.blanked..], blank_to - self.blanked);
        self.blanked = blank_to;
        let Compiled { trigger, matchers } = self.rules.compiled();
        // Hits further on in a line that straddles the end belong with its first ones.
        let hits = trigger.hits(&self.buffer[..lines::line_at(&self.buffer, end).end], self.scanned);
        let mut hits = hits.into_iter().peekable();
        let applicable: FixedBitSet = matchers.iter().positions(|matcher| self.reader.applies(&matcher.rule)).collect();
        let mut candidates = FixedBitSet::with_capacity(matchers.len());
        while let Some(first) = hits.next_if(|hit| hit.at < end) {
            let line = lines::line_at(&self.buffer, first.at);
            // The far end of a huge line is seen again from a later hit, with its context.
            let reach = if line.end == first.at + REACH { first.at + REACH / 2 } else { line.end };
            candidates.clear();
            trigger.rules(first).iter().for_each(|rule| candidates.insert(*rule));
            while let Some(hit) = hits.next_if(|hit| hit.at < reach) {
                trigger.rules(hit).iter().for_each(|rule| candidates.insert(*rule));
            }
            candidates.intersect_with(&applicable);
            self.reader.read_line(matchers, &self.buffer, line, &mut candidates);
        }
        self.scanned = end;
    }
}

impl<'a> Reader<'a> {
    fn line_number(&mut self, buffer: &[u8], at: usize) -> u64 {
        let from = (self.counted.0 - self.base) as usize;
        if at > from {
            let lines = memchr::memchr_iter(b'\n', &buffer[from..at]).count() as u64;
            self.counted = (self.base + at as u64, self.counted.1 + lines);
        }
        self.counted.1
    }

    fn applies(&self, rule: &Rule) -> bool {
        let fits_kind = rule.kinds.is_empty() || self.kind.is_none_or(|kind| rule.kinds.contains(&kind));
        fits_kind && rule.contradicts.as_ref().is_none_or(|module| self.proven.contains_key(module))
    }

    fn read_line(
        &mut self,
        matchers: &'a [Arc<Matcher>],
        buffer: &[u8],
        line: Range<usize>,
        candidates: &mut FixedBitSet,
    ) {
        let (start, end) = (self.base + line.start as u64, self.base + line.end as u64);
        if end <= self.taken_until {
            return;
        }
        if self.tried.0 != start {
            self.tried.0 = start;
            self.tried.1.clear();
        }
        candidates.difference_with(&self.tried.1);
        if candidates.is_subset(&self.resting) {
            return;
        }
        if line.len() < REACH {
            self.tried.1.union_with(candidates);
        }

        let clean = Line::clean(&buffer[line.clone()]);
        let widest = LazyCell::new(|| View::around(buffer, line.clone(), (MAX_BEFORE, MAX_AFTER)));
        if start >= self.wrap.1 {
            let (wrap, reach) = Wrap::around(buffer, &line, &clean);
            self.wrap = (wrap, start + reach as u64);
        }
        let wrap = self.wrap.0;
        let whole = wrap.map(|wrap| wrap.whole_line(buffer, &line, &clean));
        let unwrapped = LazyCell::new(|| wrap.map(|wrap| widest.unwrapped(wrap)));
        let forms = whole.as_deref().into_iter().chain([&*clean.text]);
        let sieve = self.sieves.offer(matchers, candidates, &clean.text);
        if sieve.is_some_and(|sieve| forms.clone().dedup().all(|text| sieve.dismisses(&self.resting, text))) {
            return;
        }
        let matched_form = |index: usize| {
            let mut matching = forms.clone().filter(|text| matchers[index].matches(text));
            // A NaN is known by its line's text, so a neighbour that is full by chance must stay out of it.
            if matchers[index].rule.outcome == Outcome::RuntimeNan { matching.next_back() } else { matching.next() }
        };
        let (mut is_taken, mut unasked) = (false, 0);
        for index in candidates.ones() {
            let matcher = &matchers[index];
            let may_take = |index: &usize| !is_taken || matchers[*index].rule.outcome == Outcome::RuntimeNan;
            if self.resting.contains(index) || !may_take(&index) {
                continue;
            }
            let Some(text) = matched_form(index).filter(|text| !matcher.is_vetoed(text)) else { continue };
            // A resting rule still keeps its lines from the vaguer rules after it.
            let resting = candidates.intersection(&self.resting).filter(|other| (unasked..index).contains(other));
            if resting.filter(may_take).any(|other| matched_form(other).is_some()) {
                return;
            }
            unasked = index + 1;
            let joined = (whole.as_deref() == Some(text)).then(|| unwrapped.as_ref()).flatten();
            let physical = LazyCell::new(|| View::around(buffer, line.clone(), matcher.context()));
            let view = joined.unwrap_or_else(|| &physical);
            let Some(mut sighting) = matcher.read(view) else { continue };
            let rule = &matcher.rule;
            if let Some(module) = &rule.contradicts {
                let (proven, seen) = (&self.proven[module], sighting.version.clone().unwrap_or_default());
                let versions = Version::leading(proven).zip(Version::leading(&seen));
                if versions.is_none_or(|(proven, seen)| proven.agrees_with(&seen, 3)) {
                    if rule.revocable == Some(true) && self.spent.remove(&index).is_some() {
                        self.resting.remove(index);
                        self.sightings.retain(|sighting| sighting.finding.rule.as_ref() != Some(&rule.id));
                        self.signatures.retain(|(other, _)| *other != index);
                    }
                    continue;
                }
                sighting.finding.summary = format!("asked for {module} {proven}, but {}", sighting.finding.summary);
            }
            let number = self.line_number(buffer, line.start).saturating_add_signed(view.distance[view.centre] as i64);
            sighting.finding.log_line = Some(number);
            let covered = self.covered.remove(rule.id.as_str()).is_some_and(|until| number <= until);
            let reach = view.distance.get(view.centre + matcher.lines_after()).or(view.distance.last());
            let until = number.saturating_add_signed((reach.unwrap_or(&0) - view.distance[view.centre]) as i64);
            self.covered.extend(rule.covers.iter().map(|id| (id.as_str(), until)));
            // A line that a later rule would count at exit status 0 counts then, whichever rule names it.
            let counts_anyway = |other: usize| {
                matchers[other].rule.passing == Some(true) && matchers[other].matches(view.text(view.centre))
            };
            sighting.passing |=
                sighting.finding.outcome == Outcome::OutOfMemory && candidates.ones().any(counts_anyway);
            if !covered && sighting.finding.outcome != Outcome::Pass {
                self.record(index, rule, sighting, || widest.span.clone());
            }
            if rule.contradicts.is_none() {
                let continued = view.distance.get(view.centre + 1).map_or(0, |next| next - 1);
                let rest = lines::split(&buffer[line.end..]).skip(1).take(continued as usize);
                self.taken_until = end + rest.map(|line| line.len() as u64 + 2).sum::<u64>();
                // A vague rule must not keep a NaN from being seen, least of all at exit status 0.
                is_taken = rule.rank.is_some_and(|rank| rank > Rank::Cause) && rule.outcome != Outcome::Pass;
                if !is_taken {
                    return;
                }
            }
        }
    }

    fn record(&mut self, index: usize, rule: &Rule, sighting: Sighting, span: impl FnOnce() -> Range<usize>) {
        let (found, repeats) = self.spent.entry(index).or_default();
        if self.signatures.insert((index, sighting.finding.signature.clone())) {
            *found += 1;
            self.sightings.push(sighting);
            let span = span();
            self.spans.push(self.base + span.start as u64..self.base + span.end as u64);
        } else {
            *repeats += 1;
        }
        let most = if rule.once == Some(true) { 1 } else { FINDINGS_PER_RULE };
        self.resting.grow(index + 1);
        self.resting.set(index, *found >= most || *repeats >= REPEATS_PER_RULE);
    }
}
