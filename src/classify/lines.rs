//! A log's lines as the tool printed them: without colours, boxes, timestamps or rank prefixes.

use regex::bytes::Regex;
use std::{borrow::Cow, ops::Range, sync::LazyLock};

/// How far a line is followed to either side of a hit.
pub const REACH: usize = 4096;

/// Overwrites each terminal escape that starts in `text[..limit]` with NULs, which keeps offsets.
pub fn blank_escapes(text: &mut [u8], limit: usize) {
    let mut at = 0;
    while let Some(found) = memchr::memchr(0x1b, &text[at.min(limit)..limit]) {
        let start = at + found;
        let rest = &text[start + 1..text.len().min(start + MAX_ESCAPE)];
        let length = match rest.first() {
            Some(b'[') => rest[1..].iter().position(|b| !(0x20..0x40).contains(b)).map(|n| n + 2),
            Some(b']') => rest.iter().position(|b| matches!(b, 0x07 | b'\\')).map(|n| n + 1),
            Some(b'(') if rest.len() > 1 => Some(2),
            _ => None,
        };
        at = start + 1 + length.filter(|n| !rest[..*n].contains(&b'\n')).unwrap_or(0);
        text[start..at].fill(0);
    }
}

pub fn without_escapes(text: &[u8]) -> Vec<u8> {
    let mut plain = text.to_vec();
    blank_escapes(&mut plain, text.len());
    plain.retain(|b| *b != 0);
    plain
}

/// The longest terminal escape; a hyperlink holds a whole URL.
pub const MAX_ESCAPE: usize = 512;

/// The line around `text[at]`, or as much of it as is in reach.
pub fn line_at(text: &[u8], at: usize) -> Range<usize> {
    let (low, high) = (at.saturating_sub(REACH), text.len().min(at + REACH));
    let start = memchr::memrchr2(b'\n', b'\r', &text[low..at]).map_or(low, |n| low + n + 1);
    start..memchr::memchr2(b'\n', b'\r', &text[at..high]).map_or(high, |n| at + n)
}

/// Splits at line feeds, and at the carriage returns with which progress displays redraw a line.
pub fn split(text: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    Split(Some(text.strip_suffix(b"\r").unwrap_or(text)))
}

/// The text that is left to split. The slices' own `split` looks at one byte at a time.
struct Split<'a>(Option<&'a [u8]>);

impl<'a> Iterator for Split<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        let text = self.0.take()?;
        let Some(at) = memchr::memchr2(b'\n', b'\r', text) else { return Some(text) };
        self.0 = Some(text[at..].strip_prefix(b"\r\n").unwrap_or(&text[at + 1..]));
        Some(&text[..at])
    }
}

impl DoubleEndedIterator for Split<'_> {
    fn next_back(&mut self) -> Option<Self::Item> {
        let text = self.0.take()?;
        let Some(at) = memchr::memrchr2(b'\n', b'\r', text) else { return Some(text) };
        self.0 = Some(text[..=at].strip_suffix(b"\r\n").unwrap_or(&text[..at]));
        Some(&text[at + 1..])
    }
}

/// What launchers, test drivers and CI systems put before a line.
static PREFIX: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x-u)^(?:
        \[?\d{4}-\d\d-\d\d[T\x20]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?\]?:?(?:\x20|$)  # a timestamp
      | \[\d\d:\d\d:\d\d(?:\.\d+)?\]:?\x20? | \d\d:\d\d:\d\d(?:\.\d+)?\x20
      | \x20{0,5}\d{1,6}:(?:\x20|$)                       # srun --label, ctest -V
      | \[\d+,\d+\]<std(?:out|err)>:\x20?                 # mpirun --tag-output
      | \[(?:rank\x20?)?\d{1,6}\]:?\x20                   # mpiexec -prepend-rank
      | \#\d+\x20\d+\.\d{1,3}\x20                         # docker build
      | (?:nid|frontier)\d{4,6}(?:\x20\d+)?:\x20          # mpiexec --label
      | [\w-]+\.hsn[\w.-]*\x20\d+:\x20                  # the same on Slingshot
      | \x20*>>\x20\d+\x20{2,4} | \x20{5}\d{2,}\x20{4}    # Spack's excerpt of a log
    )+";
    Regex::new(pattern).expect("a valid pattern")
});

const BOX_SIDE: &[u8] = "│".as_bytes();

/// One physical line.
#[derive(Clone, Default)]
pub struct Line<'a> {
    pub text: Cow<'a, [u8]>,
    /// The width inside the box, for a line that stood in one.
    pub boxed: Option<usize>,
    /// The number of the test or rank that printed it, from a prefix such as `12: `.
    pub label: Option<u32>,
}

impl<'a> Line<'a> {
    pub fn clean(raw: &'a [u8]) -> Line<'a> {
        if raw.is_ascii() && memchr::memchr(0, raw).is_none() {
            let (label, text) = split_prefix(raw);
            return Line { text: Cow::Borrowed(text), boxed: None, label };
        }
        let kept: Vec<u8> = raw.iter().copied().filter(|b| *b != 0).collect();
        let text =
            String::from_utf8_lossy(&kept).replace(['‘', '’'], "'").replace(['“', '”'], "\"").replace('\u{feff}', "");
        let (label, text) = split_prefix(text.as_bytes());
        match text.trim_ascii().strip_prefix(BOX_SIDE).and_then(|rest| rest.strip_suffix(BOX_SIDE)) {
            Some(inside) => {
                let padding = inside.iter().take(2).take_while(|b| **b == b' ').count();
                let boxed = Some(width(inside).saturating_sub(2 * padding));
                Line { text: Cow::Owned(inside[padding..].trim_ascii_end().to_vec()), boxed, label }
            }
            None => Line { text: Cow::Owned(text.to_vec()), boxed: None, label },
        }
    }
}

/// The outermost label in a line's prefix, and what follows the prefix.
fn split_prefix(line: &[u8]) -> (Option<u32>, &[u8]) {
    let possible = matches!(line.trim_ascii_start().first(), Some(b'0'..=b'9' | b'[' | b'n' | b'f' | b'>' | b'#'))
        || line[..line.len().min(24)].array_windows().any(|part| part == b".hsn");
    let Some(prefix) = possible.then(|| PREFIX.find(line)).flatten() else { return (None, line) };
    let label = |word: &[u8]| str::from_utf8(word.strip_suffix(b":")?).ok()?.parse().ok();
    (prefix.as_bytes().split(|b| *b == b' ').find_map(label), &line[prefix.end()..])
}

/// The number of characters in UTF-8 text.
pub fn width(text: &[u8]) -> usize {
    if text.is_ascii() { text.len() } else { text.iter().filter(|b| **b & 0xc0 != 0x80).count() }
}

/// A hash of a line's letters, which one message keeps whatever its numbers.
pub fn wording(text: &[u8]) -> u64 {
    text.iter().filter(|byte| byte.is_ascii_alphabetic()).fold(0, |hash, byte| hash.rotate_left(5) ^ u64::from(*byte))
}

/// A whole text's lines, cleaned.
pub fn clean_lines(text: &[u8]) -> Vec<String> {
    split(&without_escapes(text)).map(|line| String::from_utf8_lossy(&Line::clean(line).text).into_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded(1000))]

        #[test]
        fn lines_are_the_same_from_either_end(text in "[ab\r\n]{0,10}") {
            let plain = text.split('\n').flat_map(|line| line.strip_suffix('\r').unwrap_or(line).split('\r'));
            let plain = plain.map(str::as_bytes);
            proptest::prop_assert!(split(text.as_bytes()).eq(plain.clone()));
            proptest::prop_assert!(split(text.as_bytes()).rev().eq(plain.rev()));
        }
    }

    #[test]
    fn decoration_is_removed() {
        for (raw, clean) in [
            ("\x1b[01;31m\x1b[Kerror:\x1b[m\x1b[K no", "error: no"),
            ("\x1b]8;;https://example.org\x07-Wall\x1b]8;;\x07", "-Wall"),
            ("2026-05-01T10:00:00.1234567Z  12: ERROR: x", "ERROR: x"),
            ("dec0089.hsn.example.org 55: forrtl: severe", "forrtl: severe"),
            ("#7 2.662 a.c: error", "a.c: error"),
            ("[1,0]<stderr>:Abort", "Abort"),
            ("│  In function ‘f’   │", "In function 'f'"),
            ("12:30 is no prefix", "12:30 is no prefix"),
        ] {
            assert_eq!(clean_lines(raw.as_bytes()), [clean]);
        }
    }
}
