use crate::classify::{Files, Recorder, rule_tests::RULES};
use crate::model::*;
use std::path::{Path, PathBuf};

const CTEST: &str = "\
    Start 1: shock
    Start 2: drop
2: residual = NaN
1/6 Test #1: shock ............................   Passed    0.01 sec
2/6 Test #2: drop .............................***Failed    0.01 sec
    Start 3: jet flow
3/6 Test #3: jet flow .........................***Exception: SegFault  0.20 sec
4/6 Test #4: off ..............................***Not Run (Disabled)   0.00 sec
5/6 Test #5: slow .............................***Timeout   2.00 sec
    Start 6: cut
";

const MFC: &str = "\
  (  1/627)    1D -> weno_order=3      1.20    AAAA0001
  (  2/627)    2D -> a trace so long that the terminal wraps the id      2.10
AAAA0002
  (  3/627)    1D -> Convergence      9.00    AAAA0003
  ✗ FAILED: 1D -> Convergence
    UUID: AAAA0003
    Error: Test tests/AAAA0003: 1D -> Convergence: Variable n°2 (1-indexed) in D/a.dat is not
within tolerance:
  ✗ FAILED: 3D -> 2 MPI Ranks
    UUID: AAAA0004
    Error: Test tests/AAAA0004: 3D -> 2 MPI Ranks: NaN or Inf detected in the case.
  ✗ FAILED: 2D -> 2 MPI Ranks
    UUID: AAAA0005
    Error: Test tests/AAAA0005: 2D -> 2 MPI Ranks: NaN or Inf detected in the case.
  ✗ FAILED: 3D -> Bubbles
    UUID: AAAA0006
    Error: Test tests/AAAA0006: 3D -> Bubbles: Failed to execute MFC.
";

const JUNIT: &str = r#"<?xml version="1.0"?>
<testsuites><testsuite>
  <testcase classname="flux" name="good"/>
  <testcase classname="flux" name="silent"><system-out>mass = -nan</system-out></testcase>
  <testcase classname="flux" name="wrong"><failure message="expected 2">got 3</failure></testcase>
  <testcase classname="flux" name="off"><skipped/></testcase>
</testsuite></testsuites>"#;

const CIME: &str = "\
PASS SMS.a MODEL_BUILD time=3\nPASS SMS.a RUN\n\
PASS ERS.b SETUP\nFAIL ERS.b MODEL_BUILD time=9\n\
PASS ERP.c RUN\nFAIL ERP.c COMPARE_base_rest\n\
PASS PET.d SUBMIT\nPEND PET.d RUN\n";

pub const SAMPLES: [&str; 4] = [CTEST, MFC, JUNIT, CIME];

/// The first file is the one that matches the stage's globs.
struct Directory<'a>(&'a [(&'a str, &'a str)]);

impl Files for Directory<'_> {
    fn results(&self) -> Vec<PathBuf> {
        self.0.iter().take(1).map(|(name, _)| name.into()).collect()
    }

    fn read(&self, path: &Path) -> Option<Vec<u8>> {
        self.0.iter().find(|(name, _)| Path::new(name) == path).map(|(_, text)| text.as_bytes().to_vec())
    }
}

fn verdict(format: ResultFormat, log: &str, exit: i32, files: &[(&str, &str)]) -> Verdict {
    let globs =
        if matches!(format, ResultFormat::Junit | ResultFormat::Cime) { vec!["*".to_owned()] } else { Vec::new() };
    let stage = Stage {
        name: "test".into(),
        kind: Some(StageKind::Test),
        results: Some(Results { format, files: globs }),
        ..Stage::default()
    };
    let mut recorder = Recorder::new(&RULES, &stage);
    recorder.feed(log.as_bytes());
    recorder.finish(&Ending { exit, timeout: None }, &Directory(files)).verdict
}

fn outcomes(verdict: &Verdict) -> String {
    verdict.tests.iter().map(|test| format!("{} {}", test.name, test.outcome)).collect::<Vec<_>>().join(", ")
}

#[test]
fn ctest_gives_each_test_its_own_output() {
    let expected = "cut not-run, drop runtime-nan, jet flow runtime-crash, off not-run, shock pass, slow timeout";
    assert_eq!(outcomes(&verdict(ResultFormat::Ctest, CTEST, 8, &[])), expected);
}

#[test]
fn mfc_s_failures_beat_its_passing_lines_and_the_commonest_leads() {
    let verdict = verdict(
        ResultFormat::Mfc,
        MFC,
        4,
        &[("tests/AAAA0006/out_pre_sim.txt", "slurmstepd: error: Detected 1 oom-kill event(s) in StepId=7.0")],
    );
    let expected = "AAAA0001 pass, AAAA0002 pass, AAAA0003 test-failure, AAAA0004 runtime-nan, AAAA0005 runtime-nan, AAAA0006 out-of-memory";
    assert_eq!(outcomes(&verdict), expected);
    assert_eq!(
        verdict.findings.iter().map(|finding| finding.outcome).collect::<Vec<_>>(),
        [Outcome::RuntimeNan, Outcome::TestFailure, Outcome::OutOfMemory]
    );
}

#[test]
fn junit_failures_count_at_exit_status_0() {
    let verdict = verdict(ResultFormat::Junit, "", 0, &[("r.xml", JUNIT)]);
    assert_eq!(
        outcomes(&verdict),
        "flux.good pass, flux.off not-run, flux.silent runtime-nan, flux.wrong test-failure"
    );
    assert_eq!(verdict.findings.len(), 2);
}

#[test]
fn cime_follows_a_failed_build_to_its_log() {
    let ice = "ftn-7991 ftn: INTERNAL STEP, File = a.F90, Line = 1\nINTERNAL COMPILER ERROR:  \"bad\" (v.c, line 3, version ab)";
    let files = [
        ("c/TestStatus", CIME),
        ("c/TestStatus.log", "ERROR: BUILD FAIL: cat /bld/e3sm.bldlog.1"),
        ("/bld/e3sm.bldlog.1", ice),
    ];
    let outcomes = outcomes(&verdict(ResultFormat::Cime, "", 100, &files));
    assert_eq!(outcomes, "ERP.c test-failure, ERS.b compile-ice, PET.d not-run, SMS.a pass");
}

#[test]
fn a_failed_test_hides_no_other_failure_of_its_stage() {
    let failed = "1/2 Test #1: drop ....***Failed    0.01 sec\nresidual = NaN\n";
    let findings = |log: &str, exit| {
        verdict(ResultFormat::Ctest, log, exit, &[]).findings.iter().map(|finding| finding.outcome).collect::<Vec<_>>()
    };
    assert_eq!(findings(failed, 8), [Outcome::RuntimeNan]);
    assert_eq!(findings(failed, 139), [Outcome::RuntimeNan, Outcome::Unknown]);
    assert_eq!(
        findings(&format!("{failed}2/2 Test #2: jet ....***Not Run   0.00 sec"), 8),
        [Outcome::RuntimeNan, Outcome::NotRun]
    );
}

#[test]
fn a_stage_whose_tests_did_not_run_is_no_pass() {
    let first = |verdict: Verdict| verdict.findings.first().map(|finding| finding.outcome);
    assert_eq!(first(verdict(ResultFormat::Ctest, "No tests were found!!!", 0, &[])), Some(Outcome::NotRun));
    assert_eq!(first(verdict(ResultFormat::Junit, "", 0, &[("r.xml", "<testsuite><testcase")])), Some(Outcome::NotRun));
    assert_eq!(
        first(verdict(ResultFormat::Cime, "", 0, &[("TestStatus", "PASS a RUN\nPEND b RUN")])),
        Some(Outcome::NotRun)
    );
    assert_eq!(first(verdict(ResultFormat::Cime, "", 0, &[("TestStatus", "PASS a RUN")])), None);
}
