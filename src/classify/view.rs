//! The lines around a hit, and the same lines with hard wrapping undone.

use super::lines::{self, Line, width, wording};
use itertools::Itertools;
use regex::bytes::Regex;
use std::{borrow::Cow, ops::Range, sync::LazyLock};

/// The most context that a rule can ask for, in lines.
pub const MAX_BEFORE: usize = 60;
pub const MAX_AFTER: usize = 120;
/// The same in bytes, for logs with very long lines.
pub const BYTES_BEFORE: usize = 32 << 10;
pub const BYTES_AFTER: usize = 64 << 10;

/// Widths at which a single broken line is enough to suspect wrapping.
const USUAL_WIDTHS: [usize; 8] = [72, 74, 76, 78, 80, 100, 120, 132];
const WIDTHS: Range<usize> = 40..201;

pub struct View<'a> {
    pub lines: Vec<Line<'a>>,
    /// The index of the line that was hit.
    pub centre: usize,
    /// For each line, the number of physical lines from the centre to its start.
    pub distance: Vec<isize>,
    /// The bytes that the view was made of.
    pub span: Range<usize>,
}

impl<'a> View<'a> {
    pub fn around(text: &'a [u8], line: Range<usize>, (before, after): (usize, usize)) -> View<'a> {
        let (earlier, later) = neighbours(text, &line);
        let mut raw = earlier.take(before).collect_vec();
        raw.reverse();
        let centre = raw.len();
        raw.push(&text[line.clone()]);
        raw.extend(later.take(after));
        let offset = |part: &[u8]| part.as_ptr().addr() - text.as_ptr().addr();
        let last = raw[raw.len() - 1];
        let span = offset(raw[0])..offset(last) + last.len();
        let lines = raw.into_iter().map(cleaned).collect_vec();
        View { distance: (0..lines.len()).map(|i| i as isize - centre as isize).collect(), lines, centre, span }
    }

    pub fn text(&self, index: usize) -> &[u8] {
        &self.lines[index].text
    }

    /// Whether a line is CTest's about another test than the one that printed the centre, as under `-V -j`.
    pub fn is_about_another_test(&self, index: usize) -> bool {
        static TEST: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?-u)^ *(?:(?:\d+/\d+ +)?Test +#|Start +)(\d+): ").expect("a valid pattern"));
        let (Some(own), None) = (self.lines[self.centre].label, self.lines[index].label) else { return false };
        TEST.captures(self.text(index)).is_some_and(|test| test[1] != *own.to_string().as_bytes())
    }

    /// The view with wrapped lines joined.
    pub fn unwrapped(&self, wrap: Wrap) -> View<'a> {
        let block = self.block();
        let mut joined = View { lines: Vec::new(), centre: 0, distance: Vec::new(), span: self.span.clone() };
        for (i, line) in self.lines.iter().enumerate() {
            let inside = block.start < i && i < block.end;
            match inside.then(|| wrap.glue(self.text(i - 1), &line.text)).flatten().zip(joined.lines.last_mut()) {
                Some((glue, last)) => last.text.to_mut().extend(glue.iter().chain(&*line.text)),
                None => {
                    joined.lines.push(line.clone());
                    joined.distance.push(self.distance[i]);
                }
            }
            if i == self.centre {
                joined.centre = joined.lines.len() - 1;
            }
        }
        joined
    }

    /// The lines around the centre that one program could have wrapped.
    fn block(&self) -> Range<usize> {
        let foreign = |line: &Line| !belongs(line, &self.lines[self.centre]);
        let start = self.lines[..self.centre].iter().rposition(foreign).map_or(0, |i| i + 1);
        start..self.lines[self.centre..].iter().position(foreign).map_or(self.lines.len(), |i| self.centre + i)
    }
}

/// The physical lines before a line and after it, the nearest first.
fn neighbours<'a>(
    text: &'a [u8],
    line: &Range<usize>,
) -> (impl Iterator<Item = &'a [u8]> + use<'a>, impl Iterator<Item = &'a [u8]> + use<'a>) {
    let earlier = &text[line.start.saturating_sub(BYTES_BEFORE)..line.start];
    let later = &text[line.end..text.len().min(line.end + BYTES_AFTER)];
    (lines::split(earlier).rev().skip(1).take(MAX_BEFORE), lines::split(later).skip(1).take(MAX_AFTER))
}

fn cleaned(raw: &[u8]) -> Line<'_> {
    Line::clean(&raw[..raw.len().min(2 * lines::REACH)])
}

/// Whether one program could have wrapped both lines.
fn belongs(line: &Line, centre: &Line) -> bool {
    let border = line.text.first().is_some_and(|first| !first.is_ascii())
        && ["╭", "╰", "┌", "└"].iter().any(|corner| line.text.starts_with(corner.as_bytes()));
    !border && line.boxed.is_some() == centre.boxed.is_some() && line.text.len() < WIDTHS.end
}

/// Cleans lines only as they are asked for, up to the first that is foreign to the centre.
fn fellows<'a>(raw: impl Iterator<Item = &'a [u8]>, centre: &Line) -> impl Iterator<Item = Line<'a>> {
    raw.map(cleaned).take_while(move |line| belongs(line, centre))
}

/// Lines that open a message wherever they stand.
static OPENER: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?-u)^(?:$| *#\d|\d+\.\s|\[[ \d]|>>>|0x[0-9a-f]+ | +\d* \||PLEASE|Please|Stack dump|g?make(?:\[\d+\])?: |ninja: |collect2: |ftn-\d|LLVM ERROR|during |(?:Fatal )?Error: |compilation term)";
    Regex::new(pattern).expect("a valid pattern")
});

/// Lines that open a message more often than they continue one.
static LIKELY_OPENER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)^(?:\s\s|\t| \w+:|\S+:(?: |$)|\w+ (?:error|fatal|warning) +:|[A-Z][a-z]+ |[-=*]{2,}\s|[-=*]{4})")
        .expect("a valid pattern")
});

/// How a stretch of a log was hard-wrapped.
#[derive(Clone, Copy)]
pub struct Wrap {
    width: usize,
    /// Broken between words, and inside a word only when it is too long for a line.
    by_words: bool,
    /// Proven well enough to join lines that look like openers.
    certain: bool,
}

impl Wrap {
    /// How the lines around `centre`, which is `text[line]` cleaned, were wrapped, and for about how
    /// many bytes from its start the answer holds.
    pub fn around(text: &[u8], line: &Range<usize>, centre: &Line) -> (Option<Wrap>, usize) {
        if !belongs(centre, centre) {
            return (None, 0);
        }
        let (earlier, later) = neighbours(text, line);
        let mut block = fellows(earlier, centre).collect_vec();
        block.reverse();
        let own = block.len();
        block.extend(std::iter::once(centre.clone()).chain(fellows(later, centre)));
        (Wrap::detect(&block), block[own..].iter().take(MAX_AFTER / 2).map(|line| line.text.len() + 1).sum())
    }

    /// The centre of [`View::unwrapped`], at the cost of its own pieces only.
    pub fn whole_line<'a>(&self, text: &'a [u8], line: &Range<usize>, centre: &Line<'a>) -> Cow<'a, [u8]> {
        let (earlier, later) = neighbours(text, line);
        let (mut whole, mut first, mut last) = (centre.text.clone(), centre.text.clone(), centre.text.clone());
        for Line { text: previous, .. } in fellows(earlier, centre) {
            let Some(glue) = self.glue(&previous, &first) else { break };
            (whole, first) = ([&previous, glue, &whole].concat().into(), previous);
        }
        for Line { text: next, .. } in fellows(later, centre) {
            let Some(glue) = self.glue(&last, &next) else { break };
            whole.to_mut().extend(glue.iter().chain(&*next));
            last = next;
        }
        whole
    }

    fn detect(lines: &[Line]) -> Option<Wrap> {
        let widest = lines.iter().map(|line| width(&line.text)).max()?;
        let boxed = lines.iter().filter_map(|line| line.boxed).min().map(|inside| inside.max(widest));
        let limit = boxed.unwrap_or(widest);
        if !WIDTHS.contains(&limit) {
            return None;
        }
        let (mut cut_prose, mut cut_words, mut soft) = (0, 0, 0);
        let broken =
            lines.iter().map(|line| &*line.text).tuple_windows().filter(|(line, next)| overflows(line, next, limit));
        // Lines that start or read alike are one message over again, and the sides of a banner are no break.
        let distinct = broken.dedup_by(|a, b| start(a.0) == start(b.0)).unique_by(|(line, _)| start(line));
        for (line, next) in distinct.unique_by(|(line, _)| wording(line)) {
            if !opens(line, next, false) && !is_banner(line) {
                match (width(line) == limit, line.contains(&b' ')) {
                    (true, true) => cut_prose += 1,
                    (true, false) => cut_words += 1,
                    (false, _) => soft += 1,
                }
            }
        }
        let usual = USUAL_WIDTHS.contains(&limit);
        let cut = cut_prose + cut_words;
        let by_words = boxed.is_some() || soft > cut_prose && (cut_words > 0 || (limit <= 80 && soft >= 4));
        // Two lines may be equally long by chance, or by being alike.
        let certain = boxed.is_some() || cut >= if usual { 2 } else { 3 } || (usual && by_words);
        (certain || usual && cut == 1).then_some(Wrap { width: limit, by_words, certain })
    }

    /// What stood between two lines before they were wrapped, if the second continues the first.
    fn glue(&self, line: &[u8], next: &[u8]) -> Option<&'static [u8]> {
        let full = width(line) == self.width;
        if !(full || self.by_words && overflows(line, next, self.width))
            || opens(line, next, self.certain)
            || is_banner(line)
        {
            return None;
        }
        let between_words = self.by_words && (!full || line.contains(&b' '));
        Some(if between_words && !line.ends_with(b" ") { b" " } else { b"" })
    }
}

/// Whether the first word of `next` would not have fitted after `line`.
fn overflows(line: &[u8], next: &[u8], limit: usize) -> bool {
    let word = next.split(|b| *b == b' ').next().unwrap_or_default();
    !line.is_empty() && width(line) + 1 + width(word) > limit
}

fn start(line: &[u8]) -> &[u8] {
    &line[..line.len().min(6)]
}

fn is_banner(line: &[u8]) -> bool {
    let line = line.trim_ascii();
    line.first().is_some_and(|first| b"*=#|-+!".contains(first) && line.last() == Some(first))
}

fn opens(line: &[u8], next: &[u8], certain: bool) -> bool {
    let row_of_a_table = line.get(..5).is_some_and(|start| next.starts_with(start)) || wording(line) == wording(next);
    row_of_a_table || OPENER.is_match(next) || !certain && LIKELY_OPENER.is_match(next)
}
