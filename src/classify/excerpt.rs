//! Finds the decisive line of a stored log, and cuts out the lines around it.

use super::captures::shortened;
use super::lines::without_escapes;
use crate::model::{Excerpt, Finding, Outcome};
use itertools::Itertools;

/// So much of a line of evidence is on one line of the log, even if that was wrapped.
const OPENING: usize = 50;
const WIDEST: usize = 2000;

/// A finding's own number holds only up to the first stretch that was left out of a long log, and
/// not at all for a test whose output is in a file. So the line must hold some of the evidence.
fn decisive(log: &[u8], starts: &[usize], finding: &Finding) -> Option<usize> {
    let opening = |line: &String| line.trim().chars().take_while(|c| *c != '…').take(OPENING).collect::<String>();
    let pieces = finding.evidence.iter().map(opening).filter(|piece| !piece.is_empty()).collect_vec();
    let is_evidence = |number: &usize| {
        let line = without_escapes(&log[starts[number - 1]..starts[*number]]);
        pieces.iter().any(|piece| memchr::memmem::find(&line, piece.as_bytes()).is_some())
    };
    // The evidence of a failure that no rule explains is only the log's end.
    let is_telling = finding.rule.is_some() || finding.outcome == Outcome::TestFailure;
    let own = finding.log_line.or(is_telling.then_some(0))? as usize;
    let gap = memchr::memmem::find(log, b"\n[floe: ").map(|at| starts.partition_point(|start| *start <= at));
    let searched = gap.filter(|gap| *gap < own).unwrap_or(1)..starts.len();
    [own].into_iter().filter(|own| (1..starts.len()).contains(own)).chain(searched).find(is_evidence)
}

/// Up to `count` lines from `first`; or else around the decisive line, or at the end.
pub fn excerpt(log: &[u8], finding: Option<&Finding>, first: Option<usize>, count: usize) -> Excerpt {
    let ends = memchr::memchr_iter(b'\n', log).map(|at| at + 1).chain([log.len()]);
    let starts = [0].into_iter().chain(ends).dedup().collect_vec();
    let (total, decisive) = (starts.len() - 1, finding.and_then(|finding| decisive(log, &starts, finding)));
    let first = first
        .unwrap_or(decisive.map_or(total, |line| line + count / 2).min(total).saturating_sub(count) + 1)
        .clamp(1, total.max(1));
    let text = |ends: &[usize]| {
        let line = without_escapes(log[ends[0]..ends[1]].trim_ascii_end());
        shortened(&String::from_utf8_lossy(&line), WIDEST)
    };
    Excerpt {
        first,
        lines: starts[first - 1..].windows(2).take(count).map(text).collect(),
        total,
        decisive,
        ..Excerpt::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_decisive_line_is_found_past_a_gap() {
        let found = |log: &str, line| {
            let finding = Finding {
                evidence: vec!["x = NaN".into()],
                log_line: line,
                ..Finding::plain(Outcome::RuntimeNan, String::new(), &[])
            };
            let excerpt = excerpt(log.as_bytes(), Some(&finding), None, 3);
            (excerpt.first, excerpt.decisive, excerpt.lines.join("|"))
        };
        assert_eq!(found("a\nb\nx = NaN\nc\nd", Some(3)), (2, Some(3), "b|x = NaN|c".into()));
        assert_eq!(found("a\n[floe: 9 bytes left out]\nb\n\x1b[1mx = \x1b[0mNaN\n", Some(700)).1, Some(4));
        assert_eq!(found("a\nb\nc\nd\n", None), (2, None, "b|c|d".into()));
        assert_eq!(found("a\nb\n", Some(1)).1, None);
        assert_eq!(found("", None), (1, None, String::new()));
    }
}
