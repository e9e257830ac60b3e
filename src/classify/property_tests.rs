//! What must hold for any log at all.

use super::rule_tests::{RULES, examples};
use super::{Files, Recorder, judge_again};
use crate::model::*;
use proptest::prelude::*;
use std::path::{Path, PathBuf};

/// A directory with one results file, which holds the log.
struct OneFile<'a>(&'a [u8]);

impl Files for OneFile<'_> {
    fn results(&self) -> Vec<PathBuf> {
        vec!["results".into()]
    }

    fn read(&self, _: &Path) -> Option<Vec<u8>> {
        Some(self.0.to_vec())
    }
}

const FAILED: Ending = Ending { exit: 1, timeout: None };
const ICE: &str = "a.f90:3:1: internal compiler error: in expand_mult, at expmed.cc:3585\n";

/// The verdict on a log, and the verdict on what was stored of it.
fn record(stage: &Stage, log: &[u8], chunk: usize) -> (Verdict, Verdict, usize) {
    let mut recorder = Recorder::new(&RULES, stage);
    log.chunks(chunk).for_each(|piece| recorder.feed(piece));
    let recording = recorder.finish(&FAILED, &OneFile(log));
    let again =
        judge_again(&RULES, stage, &JobResult { ending: Some(FAILED), ..JobResult::default() }, &recording.transcript)
            .unwrap();
    (recording.verdict, again, unpack(&recording.transcript.log).unwrap().len())
}

/// Rules' examples, cut about and mixed with the bytes that the readers treat specially.
fn mangled_log() -> impl Strategy<Value = Vec<u8>> {
    let logs: Vec<&str> = examples().map(|(_, example)| &*example.log).chain(super::results::tests::SAMPLES).collect();
    let junk =
        ["\x1b[", "\x1b]8;;", "│", "\r", "\n", "\0", " 12: ", "╭", "é", " ", "<", "]]>", "[floe: 9 bytes left out]"];
    let piece = prop_oneof![
        (proptest::sample::select(logs), any::<u8>(), any::<u8>()).prop_map(|(log, from, to)| {
            let (log, cut) = (log.as_bytes(), |amount: u8| usize::from(amount.saturating_sub(200)));
            log.get(cut(from)..log.len().saturating_sub(cut(to))).unwrap_or_default().to_vec()
        }),
        proptest::sample::select(junk.to_vec()).prop_map(|text| text.as_bytes().to_vec()),
        proptest::collection::vec(any::<u8>(), 0..8),
    ];
    proptest::collection::vec(piece, 0..10).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(crate::testing::seeded(400))]

    #[test]
    fn a_failure_is_never_a_pass_and_its_verdict_can_be_made_again(log in mangled_log(), format in 0usize..5, chunk in 1usize..200) {
        let formats = [(ResultFormat::Ctest, None), (ResultFormat::Mfc, None), (ResultFormat::Junit, Some("r")), (ResultFormat::Cime, Some("r"))];
        let results = formats.get(format).map(|(format, file)| Results { format: *format, files: file.map(str::to_owned).into_iter().collect() });
        let stage = Stage { results, ..Stage::default() };
        let (verdict, again, _) = record(&stage, &log, chunk);
        prop_assert!(!verdict.findings.is_empty());
        prop_assert_eq!(&verdict, &again);
        prop_assert_eq!(verdict, record(&stage, &log, usize::MAX).0);
    }
}

#[test]
fn a_finding_is_the_same_wherever_a_batch_ends() {
    let expected = record(&Stage::default(), ICE.as_bytes(), 1).0.findings.remove(0);
    for lead in (256 << 10) - ICE.len() - 2..(256 << 10) + 2 {
        let log = format!("{}\n{ICE}{}", ".".repeat(lead), "\n".repeat(80 << 10));
        let mut scanner = super::Scanner::new(&RULES, None);
        scanner.feed(log.as_bytes());
        let found =
            scanner.finish().findings(super::Context { place: "", kind: None, infra_exit: &[], ending: &FAILED });
        assert_eq!(found, [Finding { log_line: Some(2), ..expected.clone() }], "after {lead} bytes");
    }
}

#[test]
fn evidence_in_the_middle_of_a_huge_log_is_kept() {
    let filler = format!("{}\n", ".".repeat(999)).repeat(10_000);
    let (verdict, again, kept) = record(&Stage::default(), format!("{filler}{ICE}{filler}").as_bytes(), 65_536);
    assert_eq!((verdict.findings[0].outcome, verdict.findings[0].log_line), (Outcome::CompileIce, Some(10_001)));
    assert_eq!(verdict.findings[0].signature, again.findings[0].signature);
    assert!(kept < 13 << 20, "{kept} bytes were kept");
}

#[test]
fn two_equally_long_lines_are_not_taken_for_a_wrap() {
    let log = |name: &str| {
        format!("/src/{name}/a.f90:3:1: internal compiler error: in expand_mult, at expmed.cc:3585\nsomething else follows\n").repeat(2)
    };
    let signature = |name: &str| record(&Stage::default(), log(name).as_bytes(), 64).0.findings.remove(0).signature;
    (1..70).for_each(|length| {
        assert_eq!(signature(&"d".repeat(length)), signature("d"), "in a directory of {length} letters")
    });
}
