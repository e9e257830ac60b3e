//! What must hold for any log at all.

use super::rule_tests::{RULES, examples};
use super::sieve::{FAMILIAR, Sieve};
use super::view::{MAX_AFTER, MAX_BEFORE, View, Wrap};
use super::{Files, Recorder, judge_again, lines};
use crate::model::*;
use fixedbitset::FixedBitSet;
use itertools::Itertools;
use proptest::prelude::*;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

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

/// Every rule, in groups, each with its sieve.
static SIEVES: LazyLock<Vec<(Vec<usize>, Sieve)>> = LazyLock::new(|| {
    let all = &RULES.compiled().matchers;
    let sieve = |group: &[usize]| Sieve::new(all, &group.iter().copied().collect()).unwrap();
    (0..all.len()).collect_vec().chunks(6).map(|group| (group.to_vec(), sieve(group))).collect()
});

/// A line of an example, often with words before or after it that deny it or overrule a denial.
fn doubtful_line() -> impl Strategy<Value = String> {
    let known = examples().flat_map(|(_, example)| example.log.lines()).collect_vec();
    let words =
        ["", "", "", "no NaN found, ", " x = NaN", " in conftest.c", "warning: ", " -855 ", "checking x... ", ";"];
    let words = proptest::sample::select(words.to_vec());
    (words.clone(), proptest::sample::select(known), words)
        .prop_map(|(a, line, b)| lines::clean_lines([a, line, b].concat().as_bytes()).remove(0))
}

proptest! {
    #![proptest_config(crate::testing::seeded(2000))]

    #[test]
    fn a_line_that_is_vetoed_or_sieved_out_holds_no_finding(line in doubtful_line(), every in 1usize..9) {
        let (all, line) = (&RULES.compiled().matchers, line.as_bytes());
        let view = View { lines: vec![lines::Line { text: line.into(), ..Default::default() }], centre: 0, distance: vec![0], span: 0..0 };
        let resting: FixedBitSet = (0..all.len()).step_by(every).collect();
        for (group, sieve) in SIEVES.iter() {
            let matching = group.iter().copied().filter(|rule| all[*rule].matches(line)).collect_vec();
            for matcher in matching.iter().map(|rule| &all[*rule]).filter(|matcher| matcher.is_vetoed(line)) {
                prop_assert!(matcher.read(&view).is_none(), "{}", matcher.rule.id);
            }
            let mut awake = matching.iter().take_while(|rule| !resting.contains(**rule));
            prop_assert_eq!(sieve.dismisses(&resting, line), awake.all(|rule| all[*rule].is_vetoed(line)));
        }
    }
}

#[test]
fn a_familiar_wording_is_a_finding_once_its_numbers_make_it_one() {
    for (harmless, failure) in [("NaNs found: 0", "NaNs found: 3"), ("0 tests failed", "10 tests failed")] {
        let log = format!("{}{failure}\n", format!("{harmless}\n").repeat(2 * FAMILIAR));
        let found = |log: &str| record(&Stage::default(), log.as_bytes(), 4096).0.findings;
        let expected = Finding { log_line: Some(2 * FAMILIAR as u64 + 1), ..found(failure).remove(0) };
        assert_eq!(found(&log), [expected]);
    }
}

#[test]
fn a_resting_rule_keeps_its_lines_from_vaguer_ones() {
    let rules =
        "[{id: exact, match: 'lost cell', outcome: infra, once: true}, {id: vague, match: lost, outcome: infra}]";
    let rules = super::RuleSet::new(&serde_saphyr::from_str::<Vec<Rule>>(rules).unwrap());
    let mut scanner = super::Scanner::new(&rules, None);
    scanner.feed(format!("{}lost face\n", "lost cell\n".repeat(2 * FAMILIAR)).as_bytes());
    let found = scanner.finish().sightings.into_iter().map(|sighting| sighting.finding.log_line.unwrap());
    assert_eq!(found.collect_vec(), [1, 2 * FAMILIAR as u64 + 1]);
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
fn only_its_own_test_can_excuse_a_crash() {
    let passes = |rest: &str| {
        let mut scanner = super::Scanner::new(&RULES, Some(StageKind::Test));
        scanner.feed(format!("1: Program received signal SIGSEGV: Segmentation fault\n{rest}").as_bytes());
        let ending = Ending { exit: 0, timeout: None };
        scanner.finish().findings(super::Context { place: "", kind: None, infra_exit: &[], ending: &ending }).is_empty()
    };
    let result = |test: u32, word: &str| format!(" 1/12 Test  #{test}: halo ......   {word}    0.10 sec\n");
    assert!(!passes(&result(12, "Passed")));
    assert!(!passes(&[result(12, "Passed"), result(1, "***Failed")].concat()));
    assert!(passes(&[result(12, "Passed"), "      Start  3: eos\n".into(), result(1, "Passed")].concat()));
    // A test that had not started did not print the line: the label is a rank's.
    assert!(!passes(&["      Start  1: halo\n".into(), result(1, "Passed")].concat()));
}

#[test]
fn one_message_with_varying_numbers_is_not_taken_for_a_wrap() {
    let log: String = (0..120).map(|n| format!("{} tests passed, 0 tests failed out of {}\n", n * 7, n * 8)).collect();
    let line = lines::line_at(log.as_bytes(), log.len() / 2);
    assert!(Wrap::around(log.as_bytes(), &line, &lines::Line::clean(&log.as_bytes()[line.clone()])).0.is_none());
}

proptest! {
    #![proptest_config(crate::testing::seeded(300))]

    #[test]
    fn a_line_is_joined_alike_alone_and_in_its_view(text in "([a-z ]{30,250}\n){1,12}", at: prop::sample::Index) {
        let folded = text.lines().flat_map(|line| line.as_bytes().chunks(80)).collect_vec().join(&b'\n');
        let line = lines::line_at(&folded, at.index(folded.len()));
        let centre = lines::Line::clean(&folded[line.clone()]);
        if let (Some(wrap), _) = Wrap::around(&folded, &line, &centre) {
            let view = View::around(&folded, line.clone(), (MAX_BEFORE, MAX_AFTER)).unwrapped(wrap);
            prop_assert_eq!(&*wrap.whole_line(&folded, &line, &centre), view.text(view.centre));
        }
    }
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
