//! Blame, what works, comparisons within a sweep, and the lives of bugs.

use crate::support::*;
use crate::toolchain::{LMOD, log_in};
use serde_json::{Value, json};

const ICE: &str = "echo 'a.f90:3:1: internal compiler error: in fold, at a.cc:12'; exit 1";

fn project(axes: &str, fails_if: &str) -> Project {
    Project::with(&format!("{axes}\nstages:\n  - name: build\n    run: |\n      if {fails_if}; then {ICE}; fi"))
}

fn first_bug(project: &Project, command: &str) -> Value {
    project.json(command, 1)["bugs"][0].clone()
}

#[test]
fn axes_that_moved_together_are_named_and_the_suggested_trial_parts_them() {
    let axes = "axes:\n  pe: [{cce: 19, rocm: 6}, {cce: 20, rocm: 6}, {cce: 21, rocm: 7}, {cce: 22, rocm: 7}]\n  gpu: [acc, mp]";
    let project = project(axes, "[ $cce -ge 21 ]");
    let bug = first_bug(&project, "run m.yaml");
    assert_eq!((&bug["blame"], &bug["no_difference"]), (&json!("cce >= 21"), &json!(["gpu"])));
    assert_eq!(bug["confounded"], json!(["cce", "rocm"]));
    let trial = project.json(bug["settle"].as_str().unwrap().strip_prefix("floe ").unwrap(), 1);
    assert_eq!(each(&trial, "axes/cce").len(), 1);
    assert_eq!((&trial["cells"][0]["axes"]["cce"], &trial["cells"][0]["axes"]["rocm"]), (&json!("21"), &json!("6")));

    let excluding = self::project(&format!("{axes}\nexclude: {{cce: '>=21', rocm: 6}}"), "[ $cce -ge 21 ]");
    excluding.floe("run m.yaml").exits(1).says("cannot be told apart: rocm = 7 fits as well").says("cce=20 rocm=7");
}

#[test]
fn a_cell_with_no_result_clears_nothing() {
    let project = project("axes: {cce: [19, 20, 21], gpu: [acc, mp]}\nsetup: '[ $cce != 20 ]'", "[ $cce = 21 ]");
    let bug = first_bug(&project, "run m.yaml");
    assert_eq!(bug["doubts"], json!(["2 cells with cce = 20 had no conclusive result, and may have it too"]));
    assert!(bug["settle"].as_str().unwrap().ends_with("m.yaml cce=20 gpu=acc"));
}

#[test]
fn a_bug_in_two_corners_gets_both() {
    let project = project("axes: {gcc: [11, 12], gpu: [acc, mp], n: [a, b]}", "[[ $gcc$gpu =~ 11mp|12acc ]]");
    assert_eq!(first_bug(&project, "run m.yaml")["blame"], "(gcc = 11 and gpu = mp) or (gcc = 12 and gpu = acc)");
}

#[test]
fn the_source_is_blamed_only_if_nothing_else_moved() {
    needs!("git");
    let project = project("source: {git: src}\naxes: {cce: [19, 20]}", "[ -e broken ]");
    let commit = |file: &str| {
        let script = format!(
            "git init -q src; cd src; touch {file}; git add .; git -c user.name=a -c user.email=a@b commit -qm {file}"
        );
        project.shell(&format!("{script}; git rev-parse --short=10 HEAD")).trim().to_owned()
    };
    let good = commit("fine");
    project.floe("run m.yaml").exits(0);
    let bad = commit("broken");
    let bug = first_bug(&project, "try m.yaml cce=21 --ref HEAD");
    assert_eq!(bug["blame"], Value::Null);
    assert!(bug["settle"].as_str().unwrap().contains(&format!("cce=21 --ref {good}")));
    let bug = first_bug(&project, "run m.yaml");
    assert_eq!(bug["blame"], format!("source: commit {good} -> {bad}"));
    project
        .floe(bug["settle"].as_str().unwrap().strip_prefix("floe ").unwrap())
        .exits(0)
        .says("first bad commit is")
        .says(&bad);
}

#[test]
fn a_trial_that_breaks_every_cell_is_blamed_on_what_it_tried() {
    let project = project("axes: {cce: [19, 20], gpu: [acc, mp]}", "[ $cce = 21 ]");
    project.floe("run m.yaml").exits(0);
    assert_eq!(first_bug(&project, "try m.yaml cce=21")["blame"], "cce = 21");
}

#[test]
fn the_module_commands_of_what_works_can_be_pasted() {
    needs!(LMOD);
    let axes = "axes:\n  pe: [{cpe: 25.03, cce: 19.0.0}, {cpe: 25.09, cce: 20.0.2}, {cpe: 26.03, cce: 21.0.0}]\n  gpu: [acc, mp]
modules: [use $HERE/none, cpe/$cpe, cce/$cce]";
    let mut project = project(axes, "[ $cce$gpu = 21.0.0mp ]");
    log_in(&mut project);
    let works = project.json("run m.yaml", 1)["works"].clone();
    assert_eq!(works[0]["toolchain"], json!({"cpe": "25.09", "cce": "20.0.2"}));
    let shown = project.floe("show").says("passes on every backend: cpe=25.09, cce=20.0.2").stdout;
    let pasted = shown.lines().filter(|line| line.starts_with("  module ")).collect::<Vec<_>>().join("\n");
    assert!(
        project.shell(&format!(". {LMOD}\n{pasted}\nftn --version 2>&1; echo $MODULEPATH")).contains("Version 20.0.2")
    );
    assert!(pasted.contains("module use \"$HERE\"/none"));
}

#[test]
fn a_toolchain_that_lacks_a_backend_does_not_work() {
    let project = project(
        "axes: {cc: [gcc-9, gcc-12, gcc-13, clang-19], gpu: [acc, mp]}\nexclude: {cc: gcc-13, gpu: mp}",
        "false",
    );
    let works = project.json("run m.yaml", 0)["works"].clone();
    assert_eq!([&works[0]["toolchain"]["cc"], &works[1]["toolchain"]["cc"]], ["clang-19", "gcc-12"]);
}

#[test]
fn across_compares_twins_within_one_sweep() {
    let project =
        project("axes: {cce: [19, 20, 21], patch: [without, with]}", "[[ $cce$patch =~ ^(20without|21with)$ ]]");
    project.floe("run m.yaml").exits(1);
    let report = project.json("diff --across patch=without,with", 1);
    assert_eq!(each(&report, "change"), ["still-passing", "fixed", "regressed"]);
    assert_eq!(each(&report, "against/axes/patch"), ["without"; 3]);
    project
        .floe("diff m --across patch=without,with")
        .says("Against the cells with patch=without: 1 regressed, 1 fixed");
    project.floe("diff --across patch=with").exits(2).says("needs two values");
    project.floe("diff --across pach=a,b").exits(2).says("did you mean `patch`");
}

#[test]
fn a_bug_is_followed_across_matrices_to_the_version_that_fixes_it() {
    let project = project("axes: {cce: [12, 13], gpu: [acc, mp]}", "[ $cce$gpu = 13acc ]");
    project.shell("cp m.yaml other.yaml");
    ["run m.yaml", "run other.yaml", "run m.yaml"].iter().for_each(|command| _ = project.floe(command).exits(1));
    project.floe("try m.yaml cce=15,14").exits(0);
    let bug = project.json("bugs", 0)[0].clone();
    assert_eq!(
        (&bug["first_seen"]["sweep"], &bug["last_seen"]["sweep"], &bug["open"]),
        (&json!(1), &json!(3), &json!(true))
    );
    let versions = json!([{"axis": "cce", "with": ["13"], "without": ["12", "14", "15"], "first_without": "14"}]);
    assert_eq!((&bug["matrices"][0]["versions"], &bug["matrices"][1]["matrix"]), (&versions, &json!("other")));

    let shown = project.floe(&format!("bugs {:.5}", bug["signature"].as_str().unwrap())).exits(0).stdout;
    let entry = shown.split("# For the matrix m:\n").nth(1).unwrap().split("\n\n").next().unwrap();
    project.write(
        "m.yaml",
        &format!("{}\n{entry}\n    ticket: https://example.org/9", project.lines("m.yaml").join("\n")),
    );
    project.floe("run m.yaml").exits(0);
    project.floe("bugs").exits(0).says("ticket: https://example.org/9");
    project.write("other.yaml", "axes: {cce: [12, 13], gpu: [acc, mp]}\nstages: {name: build, run: 'true'}");
    project.floe("run other.yaml").exits(0);
    assert_eq!(project.json("bugs --matrix other", 0)[0]["open"], false);
    project.floe("bugs zzz").exits(2).says("no bug has a signature");
}

#[test]
fn an_axis_is_cleared_only_if_it_was_varied_alone_and_in_full() {
    let masked = |pattern: &str, fails_if: &str| {
        let condition = format!("[[ $cce$gpu =~ {pattern} ]] && echo 'a.c:1:1: error: x' && exit 1; {fails_if}");
        let report = project("axes: {cce: [19, 20, 21], gpu: [acc, mp]}", &condition).json("run m.yaml", 1);
        report["bugs"].as_array().unwrap().iter().find(|bug| bug["outcome"] == "compile-ice").unwrap().clone()
    };
    let bug = masked("19", "true");
    assert_eq!(bug["no_difference"], json!(["gpu"]));
    assert_eq!(bug["doubts"], json!(["2 cells with cce = 19 failed for another reason, and may have it too"]));
    let bug = masked("20mp|21acc", "[ $cce != 19 ]");
    assert!(bug["no_difference"].as_array().is_none_or(Vec::is_empty), "{bug}");
}

#[test]
fn what_works_needs_the_whole_matrix_and_takes_no_setting_for_a_toolchain() {
    let project = project("axes: {ranks: [1, 8], gcc: [11, 12], opt: [O0, O2]}", "[ $gcc$ranks = 128 ]");
    assert_eq!(project.json("run m.yaml", 1)["works"][0]["toolchain"], json!({"gcc": "11"}));
    assert!(!project.floe("run m.yaml --only ranks=1").exits(0).stdout.contains("Newest toolchain"));
}

#[test]
fn a_compiler_that_moved_with_the_source_is_named_when_a_later_stage_fails() {
    let mut project = Project::with(
        "source: {path: src}\naxes: {a: 1}\nstages: [{name: build, run: 'true'}, {name: test, run: cat said}]",
    );
    project.set("PATH", &format!("{}:{}", project.path("bin").display(), std::env::var("PATH").unwrap()));
    let night = |version: &str, said: &str| {
        project.write("bin/gfortran", &format!("#!/bin/sh\necho 'GNU Fortran (GCC) {version}'"));
        project.write("src/said", said);
        project.floe("run m.yaml")
    };
    night("12.1.0", "x = 1").exits(0);
    let report = night("13.1.0", "x = NaN").says("gfortran 12.1.0 -> 13.1.0").says("changed together").stdout;
    assert!(!report.contains(" gone"), "{report}");
}
