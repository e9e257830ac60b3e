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

#[test]
fn automake_s_tests_are_read_and_a_known_failure_of_one_does_not_cover_its_next() {
    needs!("autoreconf", "automake", "make");
    let project = Project::with(
        "source: {path: code}\naxes: {cc: gcc}\nstages: [{name: test, results: automake, run: ./configure; make check}]",
    );
    project.write(
        "code/configure.ac",
        "AC_INIT([p], [1])\nAM_INIT_AUTOMAKE([foreign])\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
    );
    project.write("code/Makefile.am", "TESTS = good skipped expected t/hex crash\nXFAIL_TESTS = expected\n");
    let hex = "echo zero:PASS; cat $HERE/said; echo 2 Tests 1 Failures; echo FAIL; exit 1";
    for (name, script) in
        [("good", ":"), ("skipped", "exit 77"), ("expected", "exit 1"), ("t/hex", hex), ("crash", "kill -SEGV $$")]
    {
        project.write(&format!("code/{name}"), &format!("#!/bin/sh\n{script}\n"));
    }
    project.shell("cd code; autoreconf -i");
    let night = |said: &str, status| {
        project.write("said", &format!("hex.c:42:FAIL: {said}\n"));
        project.json("run m.yaml", status)["cells"][0].take()
    };
    let tests = night("Expected 1 Was 256 on node07. Bad lower case", 1)["tests"].take();
    assert_eq!((&tests["passed"], &tests["not_run"]), (&1.into(), &serde_json::json!(["expected", "skipped"])));
    assert_eq!(tests["failed"][0]["outcome"], "runtime-crash");
    let finding = &tests["failed"][1]["finding"];
    assert_eq!(finding["summary"], "t/hex: hex.c:42:FAIL: Expected 1 Was 256 on node07. Bad lower case");
    let known = format!("known: [{{tests: crash}}, {{signature: {}}}]", finding["signature"]);
    project.write("m.yaml", &format!("{}\n{known}", project.lines("m.yaml").join("\n")));
    assert_eq!(night("Expected 2 Was 512 on node12. Bad lower case", 0)["change"], "still-failing");
    let other = night("Expected 10 Was 11 on node12. Bad upper case", 1);
    assert_eq!(other["change"], "changed");
    let signature = other["tests"]["failed"][1]["finding"]["signature"].as_str().unwrap();
    project.floe(&format!("repro 3 gcc --signature {signature} --out out")).exits(0);
}
