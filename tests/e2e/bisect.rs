//! Bisection over versions and commits.

use crate::support::*;
use crate::toolchain::{LMOD, log_in};
use serde_json::json;

/// Commit N of 1 to 32 holds N in the file `n`. The stage fails as `cases` say, and notes each build.
fn history(cases: &str) -> Project {
    let project = Project::with(&format!(
        "source: {{git: src}}\naxes: {{cc: gcc}}\nconfirm: 0
stages:
  - name: build
    run: |
      n=$(cat n); echo $n >> $HERE/built
      ice() {{ echo \"a.f90:3:1: internal compiler error: in $1, at a.cc:12\"; exit 1; }}
      {cases}
  - {{name: test, run: 'echo >> $HERE/tested'}}"
    ));
    project.shell("git init -q -b main src; cd src; git config user.name a; git config user.email a@b");
    project
        .shell("cd src; for n in $(seq 32); do echo $n > n; git add n; git commit -qm \"step $n\"; git tag v$n; done");
    project
}

#[test]
fn the_first_bad_commit_takes_a_logarithm_of_builds_and_a_second_search_none() {
    needs!("git");
    let project = history("[ $n -lt 21 ] || ice fold");
    project.floe("run m.yaml").exits(1);
    project.floe("bisect 1 cc=gcc --jobs 1").exits(0).says("step 21").says("for 32 commits");
    let builds = project.lines("built").len();
    assert!(builds - 1 <= 5 + 2, "{builds}");
    assert_eq!(project.lines("tested"), [""; 0], "no stage after the bug's is run");
    let again = project.json("bisect 1 cc=gcc", 0);
    assert_eq!((&again["builds"], project.lines("built").len()), (&json!(0), builds));
    project.floe("history m cc=gcc").says("failed 1 of 1 run");
    assert_eq!(project.json("sweeps", 0).as_array().unwrap().len(), 1);
    assert_eq!(again["first"], project.shell("git -C src rev-parse v21").trim());
    project.floe("bisect 1 cc=gcc --good v25").exits(1).says("there already in the oldest commit");
}

#[test]
fn points_that_fail_otherwise_are_skipped_and_named_if_they_hide_the_answer() {
    needs!("git");
    let project = history("case $n in 1[5-7] | 24) ice other ;; esac; [ $n -lt 24 ] || ice fold");
    project.floe("run m.yaml").exits(1);
    let found = project.json("bisect 1 cc=gcc --good v2 --jobs 2", 3);
    let commits = project.shell("git -C src rev-parse v24 v25");
    assert_eq!(found["candidates"], json!(commits.lines().collect::<Vec<_>>()));
}

#[test]
fn the_first_fixed_commit_is_found_too() {
    needs!("git");
    let project = history("[ $n -ge 19 ] || ice fold");
    project.floe("try m.yaml --ref v3").exits(1);
    project.floe("bisect 1 cc=gcc --fixed --good main").exits(0).says("first fixed commit").says("step 19");
    project.floe("bisect 1 cc=gcc --fixed --good v10").exits(1).says("still there in the newest");
    project.floe("bisect 1 cc=gcc --good v10").exits(2).says("is not an ancestor");
}

#[test]
fn the_culprit_is_found_inside_a_merged_branch() {
    needs!("git");
    let project = history("[ ! -e bug ] || ice fold");
    project.shell(
        "cd src; git checkout -qb side v20; for f in a bug c; do touch $f; git add $f; git commit -qm \"add $f\"; done
         git checkout -q main; git merge -q --no-edit side",
    );
    project.floe("run m.yaml").exits(1);
    let answer = project.floe("bisect 1 cc=gcc --good v25").exits(0).stdout;
    assert!(answer.trim_end().ends_with("add bug"), "{answer}");
}

#[test]
fn an_interrupted_search_repeats_nothing_that_ended() {
    needs!("git");
    let project = history(
        "while [ $(wc -l < $HERE/built) = 4 ] && [ ! -e $HERE/go ]; do sleep 0.05; done; [ $n -lt 11 ] || ice fold",
    );
    project.floe("run m.yaml").exits(1);
    let search = project.start("bisect 1 cc=gcc --jobs 1");
    let before = project.await_lines("built", 4);
    signal(search.pid(), "INT");
    search.finish().exits(3);
    project.write("go", "");
    project.floe("bisect 1 cc=gcc --jobs 1").exits(0).says("step 11");
    assert!(project.lines("built")[4..].iter().all(|point| !before[..3].contains(point)));
}

#[test]
fn several_points_are_probed_at_once_when_there_is_room() {
    needs!("git");
    // Each probe of the first round waits for the other two.
    let project =
        history("[ $n = 32 ] || until [ $(wc -l < $HERE/built) -ge 4 ]; do sleep 0.05; done; [ $n -lt 7 ] || ice fold");
    project.write("a.yaml", "pools: {wide: {cpus: 3}}");
    project.floe("run m.yaml --agents a.yaml").exits(1);
    project.floe("bisect 1 cc=gcc").exits(0).says("step 7");
}

#[test]
fn the_versions_to_search_come_from_the_module_system() {
    needs!(LMOD);
    let mut project = Project::with(
        "axes: {cce: [18.0.1, 21.0.2]}\nmodules: cce/$cce
stages: {name: build, run: '[ ${cce%%.*} -lt 20 ] || { echo \"a.f90:1:1: internal compiler error: in fold, at a.cc:1\"; exit 1; }'}",
    );
    log_in(&mut project);
    project.floe("run m.yaml").exits(1);
    let found = project.json("bisect m cce=21 --jobs 1", 0);
    assert_eq!((&found["first"], &found["before"], &found["points"]), (&json!("20.0.2"), &json!("19.0.0"), &json!(5)));
    project.floe("bisect m cce=18").exits(2).says("passed in sweep 1");
    project.floe("bisect m cce=21 --fixed").exits(2).says("has run no value of `cce` newer than 21.0.2");
}

#[test]
fn a_real_device_link_crash_is_bisected_to_its_fix() {
    needs!("clang-16", "ld.lld-16", "clang-19", "ld.lld-19");
    let project = Project::new();
    project.floe(&format!("run {REPOSITORY}/matrices/llvm-amdgpu.yaml --only llvm=16")).exits(1);
    let found = project.json("bisect 1 case=dev_div128 --fixed --axis llvm=16,19,99", 0);
    assert_eq!((&found["first"], &found["probes"][2]["bug"]), (&json!("19"), &json!("unclear")));
}

/// Versions 1 to 16, of which `bad` is a pattern for those with the bug. `$HIDDEN` hides it.
fn versions(swept: &str, bad: &str) -> Project {
    let project = Project::with(&format!(
        "axes: {{cc: [{swept}]}}\nconfirm: 0\nstages: {{name: test, run: 'case $HIDDEN:$cc in {bad}) echo x = NaN ;; esac'}}"
    ));
    project.floe("run m.yaml").exits(1);
    project
}

const ALL: &str = "--axis cc=1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16 --jobs 1";

#[test]
fn an_environment_that_hides_the_bug_gives_no_answer_and_spoils_no_later_search() {
    let mut project = versions("16", ":[6-9] | :1?");
    project.set("HIDDEN", "yes");
    project.floe(&format!("bisect 1 cc=16 {ALL}")).exits(1).says("no longer shows in the cell itself");
    project.env.pop();
    assert_eq!(project.json(&format!("bisect 1 cc=16 {ALL}"), 0)["first"], "6");
    assert_eq!(project.json("show", 0)["sweep"], 1, "a probe is never the latest sweep");
}

#[test]
fn of_a_bug_that_comes_and_goes_the_nearest_change_is_found() {
    let project = versions("1, 3, 7, 12, 16", ":[3-9] | :1[56]");
    project.floe(&format!("bisect 1 cc=16 {ALL}")).exits(0).says("first bad version is cc = 15").says("comes and goes");
    project.floe(&format!("bisect 1 cc=7 --fixed {ALL}")).exits(0).says("first fixed version is cc = 10");
}

#[test]
fn a_test_that_did_not_run_is_not_fixed() {
    let project = Project::with(
        r#"axes: {v: [1, 2, 3]}
stages:
  name: test
  results: {format: junit, files: r.xml}
  run: |
    case $v in 1) alpha='<failure/>' ;; 2) alpha='<skipped/>' ;; esac
    echo "<testsuite><testcase name='alpha'>$alpha</testcase><testcase name='beta'/></testsuite>" > r.xml"#,
    );
    project.floe("run m.yaml").exits(1);
    project.floe("bisect 1 v=1 --fixed").exits(3).says("skip v = 2 (stored in 1; the bug's tests did not run)");
    assert_eq!(project.json("bugs", 0)[0]["matrices"][0]["versions"][0]["first_without"], "3");
}
