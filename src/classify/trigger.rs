//! Finds the few lines of a log that any rule could match.
//!
//! Each rule's pattern yields literals of which every match must hold one. One automaton looks for
//! them all. It is blind to case, white space, quotes and non-ASCII bytes, so it also sees a literal that
//! is wrapped across lines, boxed or coloured. It is Aho and Corasick's, built here because that
//! blindness is in its table.

use regex_syntax::hir::{Class, Hir, HirKind};
use std::collections::VecDeque;

/// Longer literals would grow the automaton, and be hardly more selective.
const LITERAL_BYTES: usize = 16;
/// Several stretches of text are walked at once, since each step waits for a table look-up.
const LANES: usize = 4;

fn visible(byte: u8) -> bool {
    // Quotes come straight or curly, by the locale.
    byte.is_ascii_graphic() && !matches!(byte, b'\'' | b'"')
}

pub type Literals = Vec<Vec<u8>>;

/// Literals of which every match of the pattern holds one; `None` if there is no such set.
pub fn required_literals(pattern: &Hir) -> Option<Literals> {
    let mut literals = required(pattern)?;
    for literal in &mut literals {
        // Messages differ more at their ends than at `error:`.
        literal.drain(..literal.len().saturating_sub(LITERAL_BYTES));
    }
    Some(literals)
}

/// Every text that the pattern matches, as the automaton sees it, if they are few.
fn exact(pattern: &Hir) -> Option<Literals> {
    let seen = |bytes: &[u8]| bytes.iter().filter(|b| visible(**b)).map(u8::to_ascii_lowercase).collect();
    let mut all: Literals = match pattern.kind() {
        HirKind::Empty | HirKind::Look(_) => vec![Vec::new()],
        HirKind::Literal(literal) => vec![seen(&literal.0)],
        HirKind::Class(class) => {
            let class = match class {
                Class::Bytes(class) => class.clone(),
                Class::Unicode(class) => class.to_byte_class()?,
            };
            let bytes = || class.iter().flat_map(|range| range.start()..=range.end());
            if bytes().filter(|byte| visible(*byte)).nth(6).is_some() {
                return None;
            }
            let blank = bytes().find(|byte| !visible(*byte));
            bytes().filter(|byte| visible(*byte)).chain(blank).map(|byte| seen(&[byte])).collect()
        }
        HirKind::Capture(capture) => exact(&capture.sub)?,
        HirKind::Repetition(repetition) => {
            let mut once = exact(&repetition.sub)?;
            if repetition.max != Some(1) && once != [b""] {
                return None;
            }
            once.extend((repetition.min == 0).then(Vec::new));
            once
        }
        HirKind::Alternation(branches) => branches.iter().map(exact).collect::<Option<Vec<_>>>()?.concat(),
        HirKind::Concat(parts) => {
            parts.iter().try_fold(vec![Vec::new()], |so_far, part| product(&so_far, &exact(part)?))?
        }
    };
    all.sort();
    all.dedup();
    (all.len() <= if matches!(pattern.kind(), HirKind::Class(_)) { 3 } else { 24 }).then_some(all)
}

fn product(left: &Literals, right: &Literals) -> Option<Literals> {
    let joined = itertools::iproduct!(left, right).map(|(a, b)| [a.as_slice(), b].concat());
    (left.len() * right.len() <= 24).then(|| joined.collect())
}

fn required(pattern: &Hir) -> Option<Literals> {
    let shortest = |literals: &Literals| literals.iter().map(Vec::len).min().unwrap_or(0);
    let mut candidates: Vec<Literals> = Vec::new();
    match pattern.kind() {
        HirKind::Capture(capture) => candidates.extend(required(&capture.sub)),
        HirKind::Repetition(repetition) if repetition.min > 0 => candidates.extend(required(&repetition.sub)),
        HirKind::Alternation(branches) => {
            candidates.push(branches.iter().map(required).collect::<Option<Vec<_>>>()?.concat());
        }
        HirKind::Concat(parts) => {
            let mut run = vec![Vec::new()];
            for part in parts {
                let own = exact(part);
                if own.is_none() {
                    candidates.extend(required(part));
                }
                run = own.and_then(|own| product(&run, &own).or(Some(own))).unwrap_or(vec![Vec::new()]);
                candidates.push(run.clone());
            }
        }
        _ => candidates.extend(exact(pattern)),
    }
    let useful = candidates.into_iter().filter(|literals| shortest(literals) > 0);
    useful.min_by_key(|literals| (std::cmp::Reverse(shortest(literals).min(LITERAL_BYTES)), literals.len()))
}

/// The automaton over all rules' literals, as a flat table.
pub struct Trigger {
    /// The column of each byte. Column 0, for the bytes it is blind to, keeps the state.
    columns: [u8; 256],
    /// Indexed by a state plus a column. States are multiples of the row length.
    table: Vec<u32>,
    row: usize,
    /// States from this one on have just seen the end of a literal.
    first_hit: u32,
    /// For each row, the rules whose literals end there.
    rules: Vec<Vec<usize>>,
}

/// The last byte of a literal, and a handle for [`Trigger::rules`].
#[derive(Clone, Copy)]
pub struct Hit {
    pub at: usize,
    state: u32,
}

impl Trigger {
    /// `literals` pairs each literal with the index of its rule.
    pub fn new<'a>(literals: impl IntoIterator<Item = (&'a [u8], usize)>) -> Trigger {
        let mut columns = [0; 256];
        for (column, byte) in (1..).zip((0..128).filter(|b| visible(*b) && !b.is_ascii_uppercase())) {
            columns[usize::from(byte)] = column;
            columns[usize::from(byte.to_ascii_uppercase())] = column;
        }
        let row = usize::from(columns[usize::from(b'~')]) + 1;

        // The trie: each node's children by column, and the rules whose literals end in it.
        let mut nodes = vec![(Vec::<(u8, usize)>::new(), Vec::new())];
        for (literal, rule) in literals {
            let end = literal.iter().map(|byte| columns[usize::from(*byte)]).fold(0, |node, column| {
                nodes[node].0.iter().find(|(own, _)| *own == column).map(|(_, child)| *child).unwrap_or_else(|| {
                    let child = nodes.len();
                    nodes.push(Default::default());
                    nodes[node].0.push((column, child));
                    child
                })
            });
            nodes[end].1.push(rule);
        }

        // Breadth first, each node starts as a copy of its longest proper suffix, and adds its children.
        let (mut table, mut rules) = (vec![0u32; nodes.len() * row], vec![Vec::new(); nodes.len()]);
        let (mut plain, mut first_hit) = (row, table.len());
        let mut queue = VecDeque::from([(0, 0, 0)]);
        while let Some((node, state, suffix)) = queue.pop_front() {
            table.copy_within(suffix..suffix + row, state);
            table[state] = state as u32;
            for (column, child) in std::mem::take(&mut nodes[node].0) {
                let child_suffix = table[state + usize::from(column)] as usize;
                let own = [&nodes[child].1[..], &rules[child_suffix / row]].concat();
                // States with rules are numbered from the end.
                let child_state = if own.is_empty() { plain } else { first_hit - row };
                (plain, first_hit) = if own.is_empty() { (plain + row, first_hit) } else { (plain, child_state) };
                rules[child_state / row] = own;
                table[state + usize::from(column)] = child_state as u32;
                queue.push_back((child, child_state, child_suffix));
            }
        }
        Trigger { columns, table, row, first_hit: first_hit as u32, rules }
    }

    pub fn rules(&self, hit: Hit) -> &[usize] {
        &self.rules[hit.state as usize / self.row]
    }

    #[inline(always)]
    fn step(&self, state: u32, byte: u8) -> u32 {
        self.table[state as usize + usize::from(self.columns[usize::from(byte)])]
    }

    /// The state just before `text[at]`, which depends only on the last few visible bytes.
    fn state_at(&self, text: &[u8], at: usize) -> u32 {
        let recent: Vec<u8> = text[..at].iter().rev().copied().filter(|b| visible(*b)).take(LITERAL_BYTES).collect();
        recent.iter().rev().fold(0, |state, byte| self.step(state, *byte))
    }

    /// Every literal that ends in `text[from..]`, in order.
    pub fn hits(&self, text: &[u8], from: usize) -> Vec<Hit> {
        let length = (text.len() - from) / LANES;
        let starts: [usize; LANES] = std::array::from_fn(|lane| from + lane * length);
        let lanes = starts.map(|start| &text[start..start + length]);
        let mut states = starts.map(|start| self.state_at(text, start));
        let mut hits: [Vec<Hit>; LANES] = Default::default();
        let mut note = |lane: usize, at: usize, state: u32| {
            if state >= self.first_hit && visible(text[at]) {
                hits[lane].push(Hit { at, state });
            }
        };
        let mut i = 0;
        while i < length {
            i = self.run_to_hit(lanes, &mut states, i);
            (0..LANES).for_each(|lane| note(lane, starts[lane] + i - 1, states[lane]));
        }
        let mut state = states[LANES - 1];
        for (at, byte) in text.iter().enumerate().skip(from + LANES * length) {
            state = self.step(state, *byte);
            note(LANES - 1, at, state);
        }
        hits.concat()
    }

    /// Steps every lane from `i` until one has a hit or the lanes end; gives the next index.
    #[inline(never)]
    fn run_to_hit(&self, lanes: [&[u8]; LANES], states: &mut [u32; LANES], mut i: usize) -> usize {
        let length = lanes[0].len();
        let lanes = lanes.map(|lane| &lane[..length]);
        let mut now = *states;
        while i < length {
            now = std::array::from_fn(|lane| self.step(now[lane], lanes[lane][i]));
            i += 1;
            if now.iter().any(|state| *state >= self.first_hit) {
                break;
            }
        }
        *states = now;
        i
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn literals(pattern: &str) -> Option<Vec<String>> {
        let hir = regex_syntax::ParserBuilder::new().unicode(false).utf8(false).build().parse(pattern).unwrap();
        Some(required_literals(&hir)?.into_iter().map(|literal| String::from_utf8(literal).unwrap()).collect())
    }

    #[test]
    fn the_most_selective_literals_are_chosen() {
        assert_eq!(literals(r"^ftn-\d+ \w+: ERROR").unwrap(), [":error"]);
        assert_eq!(literals(r"(?i)out\s+of (heap|memory)").unwrap(), ["outofheap", "outofmemory"]);
        assert_eq!(literals(r"\d+ \w*"), None);
        assert_eq!(literals(r"abc|\d+"), None);
    }

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded(300))]

        #[test]
        fn the_automaton_finds_what_a_plain_search_does(words in proptest::collection::vec("[abc]{1,4}", 1..6), text in "[abc]{0,40}") {
            let trigger = Trigger::new(words.iter().map(String::as_bytes).zip(0..));
            let hits = trigger.hits(text.as_bytes(), 0);
            let mut found: Vec<_> = hits.iter().flat_map(|hit| trigger.rules(*hit).iter().map(|rule| (hit.at, *rule))).collect();
            found.sort_unstable();
            let expected = itertools::iproduct!(0..text.len(), 0..words.len()).filter(|(at, word)| text[..=*at].ends_with(&words[*word]));
            proptest::prop_assert_eq!(found, expected.collect::<Vec<_>>());
        }
    }

    #[test]
    fn a_literal_is_found_across_a_wrap_in_any_lane() {
        let trigger = Trigger::new([(&b"stackdump"[..], 7)]);
        for lead in 0..80 {
            let text = format!("{}Stack du │\n│ mp: {}", "x".repeat(lead), "y".repeat(80 - lead));
            let hits = trigger.hits(text.as_bytes(), 0);
            assert_eq!(hits.len(), 1, "after {lead} bytes");
            assert_eq!((text.as_bytes()[hits[0].at], trigger.rules(hits[0])), (b'p', &[7][..]));
        }
    }
}
