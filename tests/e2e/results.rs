//! Per-test results from real CTest, and metrics.

use crate::support::*;

#[test]
fn ctest_s_console_and_its_junit_give_the_same_tests() {
    needs!("ctest");
    let tests = "add_test(good true)\nadd_test(flux sh -c \"! grep -s . $ENV{HERE}/flux\")\nadd_test(mesh sh -c \"test -e $ENV{HERE}/flux || kill -SEGV $$\")\n";
    for results in ["ctest", "{format: junit, files: '*.xml'}"] {
        let stage =
            format!("{{name: test, results: {results}, run: ctest -j2 --output-on-failure --output-junit r.xml}}");
        let project = Project::with(&format!(
            "source: {{path: code}}\naxes: {{a: 1}}\nstages: [{stage}]\nknown: [{{tests: mesh}}]"
        ));
        project.write("code/CTestTestfile.cmake", tests);
        project.write("code/stale.xml", "<testsuite><testcase name='stale'><failure/></testcase></testsuite>");
        let report = project.json("run m.yaml", 0);
        assert_eq!([each(&report, "outcome"), each(&report, "tests/passed")], [["runtime-crash"], ["2"]], "{results}");
        project.write("flux", "density = NaN");
        project.floe("run m.yaml").exits(1).says("1 test regressed to NaN (flux), 1 test fixed");
    }
}

#[test]
fn a_metric_is_flagged_past_its_tolerance_in_the_bad_direction() {
    let mut project = Project::with(
        r"
axes: {a: 1}
stages: [{name: s, run: 'echo grind: $GRIND ns', metrics: {grind: {match: 'grind: (\S+)', tolerance: 10%, better: lower}}}]",
    );
    for (grind, is_flagged) in [("1.0D+01", false), ("10.5", false), ("5", false), ("12", true)] {
        project.set("GRIND", grind);
        assert_eq!(
            project.floe("run m.yaml").exits(0).stdout.contains(&format!("grind is {grind}, usually")),
            is_flagged,
            "{grind}"
        );
    }
}
