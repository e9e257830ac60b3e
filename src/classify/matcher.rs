//! One rule, compiled and applied to the lines around a hit.

use super::captures::{Captures, essence, shortened};
use super::trigger::{Literals, required_literals};
use super::view::{MAX_AFTER, MAX_BEFORE, View};
use crate::model::{Finding, Outcome, Rank, Rule};
use regex::bytes::{Regex, RegexBuilder};
use regex_syntax::ast::{self, Ast};
use std::{collections::BTreeMap, sync::OnceLock};

/// A pattern that is compiled when a log first needs it, which for most is never.
pub struct Pattern {
    pub source: String,
    compiled: OnceLock<Regex>,
    without_veto: OnceLock<Option<Box<Pattern>>>,
}

impl Pattern {
    fn new(source: String) -> Pattern {
        Pattern { source, compiled: OnceLock::new(), without_veto: OnceLock::new() }
    }

    /// Bytes, not Unicode: with Unicode word boundaries, GCC's curly quotes slow a search 500-fold.
    pub fn compile(&self) -> Result<Regex, regex::Error> {
        RegexBuilder::new(&self.source).unicode(false).build()
    }

    fn regex(&self) -> &Regex {
        self.compiled.get_or_init(|| self.compile().expect("rules are checked before use"))
    }

    fn without_veto(&self) -> Option<&Pattern> {
        self.without_veto.get_or_init(|| without_veto(&self.source).map(Pattern::new).map(Box::new)).as_deref()
    }

    fn has_group(&self, name: &str) -> bool {
        self.regex().capture_names().flatten().any(|group| Captures::name_of(group) == name)
    }

    /// Whether the pattern captures only names that are known already.
    fn is_spent(&self, captures: &Captures) -> bool {
        let mut names = self.regex().capture_names().flatten().peekable();
        names.peek().is_some() && names.all(|name| captures.has(Captures::name_of(name)))
    }

    fn capture(&self, line: &[u8], into: &mut Captures) -> bool {
        let regex = self.regex();
        let Some(found) = regex.is_match(line).then(|| regex.captures(line)).flatten() else { return false };
        for name in regex.capture_names().flatten() {
            if let Some(text) = found.name(name) {
                into.offer(Captures::name_of(name), &String::from_utf8_lossy(text.as_bytes()));
            }
        }
        true
    }
}

pub struct Matcher {
    pub rule: Rule,
    pub pattern: Pattern,
    pub unless: Vec<Pattern>,
    literals: OnceLock<Option<Literals>>,
    also: Vec<Pattern>,
    above: Vec<Pattern>,
    below: Vec<Pattern>,
    furthest: Vec<Pattern>,
}

/// A rule's match, before it is known how the job ended.
pub struct Sighting {
    pub finding: Finding,
    pub rank: Rank,
    pub passing: bool,
    /// The signature says too little by itself, and needs the place where it happened.
    pub bare: bool,
    pub version: Option<String>,
}

impl Matcher {
    /// `terms` are the pieces that patterns name as `%{term}`.
    pub fn new(rule: Rule, terms: &BTreeMap<String, String>) -> Matcher {
        let pattern = |text: &String| Pattern::new(with_terms(text, terms, 6));
        let patterns = |texts: &[String]| texts.iter().map(pattern).collect();
        Matcher {
            pattern: pattern(&rule.pattern),
            unless: patterns(&rule.unless),
            also: patterns(&rule.also),
            above: patterns(&rule.above),
            below: patterns(&rule.below),
            furthest: patterns(&rule.furthest),
            literals: OnceLock::new(),
            rule,
        }
    }

    pub fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        let context = [&self.unless, &self.above, &self.below, &self.furthest];
        self.of_the_line().chain(context.into_iter().flatten())
    }

    /// Literals of which every match holds one; `None` if there is no such set.
    pub fn literals(&self) -> Option<&Literals> {
        let mut parser = regex_syntax::ParserBuilder::new().unicode(false).utf8(false).build();
        self.literals.get_or_init(|| required_literals(&parser.parse(&self.pattern.source).ok()?)).as_ref()
    }

    /// A line that matches the first of a pair and not the second is vetoed. Capturing would take ten
    /// times as long to tell.
    pub fn vetoes(&self) -> impl Iterator<Item = [&Pattern; 2]> {
        self.of_the_line().filter_map(|pattern| Some([pattern, pattern.without_veto()?]))
    }

    /// True only if [`Self::read`] would give nothing for the line, whatever its context.
    pub fn is_vetoed(&self, line: &[u8]) -> bool {
        self.vetoes().any(|[any, free]| any.regex().is_match(line) && !free.regex().is_match(line))
    }

    /// The patterns that capture from the matching line itself.
    fn of_the_line(&self) -> impl Iterator<Item = &Pattern> {
        std::iter::once(&self.pattern).chain(&self.also)
    }

    /// The lines before and after a match that the rule may look at.
    pub fn context(&self) -> (usize, usize) {
        let before = if self.above.is_empty() { 0 } else { self.rule.before.unwrap_or(10).min(MAX_BEFORE) };
        let looks_down = !self.below.is_empty() || !self.furthest.is_empty() || !self.rule.covers.is_empty();
        let decides = !self.below.is_empty() && !self.rule.instead.is_empty();
        (before, if decides { MAX_AFTER } else { usize::from(looks_down) * self.lines_after() })
    }

    pub fn lines_after(&self) -> usize {
        self.rule.after.unwrap_or(10).min(MAX_AFTER)
    }

    pub fn matches(&self, line: &[u8]) -> bool {
        self.pattern.regex().is_match(line) && !self.unless.iter().any(|unless| unless.regex().is_match(line))
    }

    /// Reads the context of a centre line that [`Self::matches`], which the context may yet veto.
    pub fn read(&self, view: &View) -> Option<Sighting> {
        let rule = &self.rule;
        // The context ends where the same rule matches again: that is another failure.
        let own = |i: &usize| rule.once == Some(true) || !self.matches(view.text(*i));
        let (before, _) = self.context();
        let after = if self.below.is_empty() && self.furthest.is_empty() { 0 } else { self.lines_after() };
        let later = (view.centre + 1..view.lines.len()).filter(|i| !view.is_about_another_test(*i));
        let upward: Vec<usize> = (0..view.centre).rev().take(before).take_while(own).collect();
        let downward: Vec<usize> = later.clone().take(after).take_while(own).collect();
        // Capturing is slow, and a log may hold a million lines that lack what the rule needs.
        let is_offered = |name: &String| {
            let offers = |pattern: &Pattern, lines: &[usize]| {
                pattern.has_group(name) && lines.iter().any(|i| pattern.regex().is_match(view.text(*i)))
            };
            self.of_the_line().any(|pattern| offers(pattern, &[view.centre]))
                || self.above.iter().any(|pattern| offers(pattern, &upward))
                || self.furthest.iter().chain(&self.below).any(|pattern| offers(pattern, &downward))
        };
        // A name that decides the outcome is sought beyond those lines.
        if !rule.needs.iter().all(|name| rule.instead.contains_key(name) || is_offered(name)) {
            return None;
        }

        let mut captures = Captures::default();
        let mut decisive = vec![view.centre];
        for pattern in self.of_the_line() {
            pattern.capture(view.text(view.centre), &mut captures);
        }
        if captures.has("veto") {
            return None;
        }
        let from_the_end: Vec<usize> = downward.iter().rev().copied().collect();
        for (patterns, order) in [(&self.furthest, &from_the_end), (&self.above, &upward), (&self.below, &downward)] {
            for pattern in patterns {
                if !pattern.is_spent(&captures) {
                    decisive.extend(order.iter().find(|i| pattern.capture(view.text(**i), &mut captures)));
                }
            }
        }
        // A verdict such as "this is a device link" holds for a whole run of errors.
        for pattern in self.below.iter().filter(|pattern| self.decides(pattern)) {
            let mut run = later.clone().filter(own).take(after);
            run.any(|i| pattern.capture(view.text(i), &mut captures));
        }
        if captures.has("veto") || !rule.needs.iter().all(|name| captures.has(name)) {
            return None;
        }
        for (name, text) in &rule.set {
            captures.offer(name, text);
        }
        decisive.sort_unstable();
        decisive.dedup();

        let quote = |i: usize| String::from_utf8_lossy(view.text(i).trim_ascii_end()).into_owned();
        let line = quote(view.centre);
        let outcome =
            rule.instead.iter().find(|(name, _)| captures.has(name)).map_or(rule.outcome, |(_, other)| *other);
        let summary = captures.prose(&rule.summary).unwrap_or_else(|| line.trim().to_owned());
        let identity = captures.identity(&rule.signature);
        let bare = identity.is_none() && !rule.signature.is_empty();
        let identity = identity.unwrap_or_else(|| match bare {
            true => captures.get("signal").filter(|_| outcome == Outcome::RuntimeCrash).unwrap_or(&rule.id).to_owned(),
            false => essence(captures.get("message").unwrap_or(&line)),
        });
        let finding = Finding {
            facts: captures.facts(),
            hint: captures.prose(&rule.hint),
            rule: Some(rule.id.clone()),
            evidence: decisive.into_iter().map(|i| shortened(&quote(i), 600)).collect(),
            ..Finding::plain(outcome, shortened(&summary, 240), &[&identity])
        };
        Some(Sighting {
            finding,
            rank: rule.rank.unwrap_or(Rank::Cause),
            passing: rule.passing.unwrap_or(matches!(outcome, Outcome::RuntimeNan | Outcome::ToolchainDrift)),
            bare,
            version: captures.get("version").map(str::to_owned),
        })
    }

    /// Whether the pattern captures nothing but names that choose another outcome.
    fn decides(&self, pattern: &Pattern) -> bool {
        let mut names = pattern.regex().capture_names().flatten().peekable();
        names.peek().is_some() && names.all(|name| self.rule.instead.contains_key(Captures::name_of(name)))
    }
}

/// A pattern for the matches of this one that capture no `veto`; `None` if it has no such group.
fn without_veto(pattern: &str) -> Option<String> {
    /// An empty class, whatever flags are set around it.
    const NEVER: &str = "[a&&b]";
    let is_veto = |name: &ast::CaptureName| Captures::name_of(&name.name) == "veto";
    let whole = ast::parse::Parser::new().parse(pattern).expect("rules are checked before use");
    let (mut source, mut parts) = (pattern.to_owned(), vec![&whole]);
    // From right to left, which keeps the offsets that are still to come.
    while let Some(part) = parts.pop() {
        match part {
            Ast::Group(group) => match &group.kind {
                ast::GroupKind::CaptureName { name, .. } if is_veto(name) => {
                    source.replace_range(group.span.start.offset..group.span.end.offset, NEVER);
                }
                _ => parts.push(&group.ast),
            },
            Ast::Repetition(repetition) => parts.push(&repetition.ast),
            Ast::Alternation(alternation) => parts.extend(&alternation.asts),
            Ast::Concat(concat) => parts.extend(&concat.asts),
            _ => {}
        }
    }
    (source != pattern).then_some(source)
}

fn with_terms(pattern: &str, terms: &BTreeMap<String, String>, depth: usize) -> String {
    let mut pieces = pattern.split("%{");
    let mut whole = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once('}').and_then(|(name, rest)| Some((terms.get(name)?, rest))).filter(|_| depth > 0) {
            Some((term, rest)) => whole.extend(["(?:", &with_terms(term, terms, depth - 1), ")", rest]),
            None => whole.extend(["%{", piece]),
        }
    }
    whole
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Small patterns. In a shape, `<` and `>` stand for its parts, and `#` names a group `veto`.
    fn pattern() -> impl proptest::strategy::Strategy<Value = String> {
        use proptest::prelude::*;
        let shapes = ["(?:<|>)", "<>", "(?:<)*>", "(<)?>", "(?:<)+?>", "(?i:<)>", "(#<|>)", "<(#>)"];
        let tree = r"[abA.^$]".prop_recursive(3, 8, 2, move |part| {
            (proptest::sample::select(shapes.to_vec()), part.clone(), part)
                .prop_map(|(shape, left, right)| shape.replace('<', &left).replace('>', &right))
        });
        tree.prop_map(|tree| {
            tree.split('#')
                .enumerate()
                .map(|(i, rest)| if i == 0 { rest.to_owned() } else { format!("?P<veto_{i}>{rest}") })
                .collect()
        })
    }

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded(500))]

        #[test]
        fn a_match_that_needs_a_veto_captures_one(source in pattern(), line in "[abA]{0,5}") {
            let (pattern, line, mut captures) = (Pattern::new(source), line.as_bytes(), Captures::default());
            let matches = pattern.capture(line, &mut captures);
            let free = pattern.without_veto().unwrap_or(&pattern).regex().is_match(line);
            proptest::prop_assert!(captures.has("veto") || free == matches);
        }
    }
}
