//! Git and path sources.

use crate::support::*;

const GIT: &str =
    "git() { command git -c user.name=t -c user.email=t@example.org -c protocol.file.allow=always \"$@\"; }";
const PATCH: &str = "--- a/value\n+++ b/value\n@@ -1 +1 @@\n-two\n+patched\n";

fn repository(matrix: &str) -> Project {
    let project = Project::with(&format!("{matrix}\nstages: [{{name: s, run: 'cat value; cat lib/part || true'}}]"));
    project.write("fix.patch", PATCH);
    project.shell(&format!(
        "{GIT}; git init -q lib; echo part > lib/part; git -C lib add .; git -C lib commit -qm lib
         git init -qb main code; cd code; git submodule -q add ../lib lib; echo one > value; git add .; git commit -qm one; git tag v1
         echo two > value; git commit -qam two; git tag second"
    ));
    project
}

fn value(project: &Project, sweep: u32, cell: &str) -> String {
    project.floe(&format!("log {sweep} {cell}")).exits(0).stdout.lines().next().unwrap().to_owned()
}

#[test]
fn each_cell_gets_its_ref_its_patches_and_its_reverts() {
    needs!("git");
    let project = repository(
        "source: {git: code, ref: $ref, submodules: true}\naxes: {ref: [v1, main], edit: [none, patch, revert]}\nexclude: [{ref: v1, edit: [patch, revert]}]
overrides: [{when: {edit: patch}, patches: fix.patch}, {when: {edit: revert}, revert: second}]",
    );
    project.floe("run m.yaml").exits(0);
    assert_eq!(
        ["ref=v1", "ref=main,edit=none", "edit=patch", "edit=revert"].map(|cell| value(&project, 1, cell)),
        ["one", "two", "patched", "one"]
    );
    assert_eq!(project.floe("log 1 ref=v1").stdout, "one\npart\n");
}

#[test]
fn a_trial_builds_its_baseline_s_commit_unless_told_otherwise() {
    needs!("git");
    let project = repository("source: {git: code}\naxes: {cc: 1}");
    project.floe("run m.yaml").exits(0);
    project.shell(&format!("{GIT}; cd code; echo three > value; git commit -qam three"));
    ["try m.yaml cc=2", "try m.yaml cc=2 --ref main", "try m.yaml cc=2 --patch fix.patch"]
        .iter()
        .for_each(|trial| _ = project.floe(trial).exits(0));
    assert_eq!([2, 3, 4].map(|sweep| value(&project, sweep, "cc=2")), ["two", "three", "patched"]);
    project.floe("try m.yaml --ref v1 --patch fix.patch").exits(2).says("patch does not apply");
    project.floe("try m.yaml --ref nosuch").exits(2).says("nosuch");
}

#[test]
fn a_path_is_fixed_at_submission_and_patched_even_inside_a_repository() {
    needs!("git");
    let project = Project::with(
        "source: {path: ., patches: fix.patch}\naxes: {n: [1, 2]}\nstages: [{name: s, run: 'cat link; echo edited | tee link > $HERE/value; test ! -e state'}]",
    );
    project.write("fix.patch", PATCH);
    project.shell("git init -q; echo two > value; ln -s $HERE/value link");
    project.floe("run m.yaml --jobs 1").exits(0);
    assert_eq!(value(&project, 1, "n=2"), "patched");
}

#[test]
fn an_earlier_build_in_the_source_does_not_stand_in_for_the_compiler() {
    needs!("make", "gcc");
    let project = Project::with(
        "source: {path: code}\naxes: {target: [solver, stamp], cc: [gcc, 'false']}\nstages: [{name: build, run: make CC=$cc $target}]",
    );
    project.write("code/solver.c", "int main(void) { return 0; }\n");
    project.write("code/Makefile", "stamp: solver.c\n\t$(CC) -c solver.c && touch stamp\n");
    project.shell("make -C code solver stamp");
    assert_eq!(each(&project.json("run m.yaml", 1), "outcome"), ["pass", "unknown", "pass", "unknown"]);
}

#[test]
fn nor_does_a_committed_binary_or_one_that_make_never_rebuilds() {
    needs!("make", "gcc", "git");
    let project = Project::new();
    project.write("code/main.c", "int main(void) { return 0; }\n");
    project.write("code/Makefile", "solver: main.c\n\t$(CC) main.c -o $@\nbare:\n\t$(CC) main.c -o $@\n");
    project.shell(&format!("{GIT}; cd code; make solver bare; git init -q; git add .; git commit -qm all"));
    for (source, stage) in [("git", "build"), ("path", "all")] {
        let axes = "axes: {target: [solver, bare], cc: [gcc, 'false']}";
        let stages = format!("stages: [{{name: {stage}, run: make CC=$cc $target}}]");
        project.write("m.yaml", &format!("source: {{{source}: code}}\n{axes}\n{stages}"));
        let report = project.json("run m.yaml", 1);
        assert_eq!(each(&report, "outcome"), ["pass", "unknown", "toolchain-drift", "toolchain-drift"], "{source}");
    }
}
