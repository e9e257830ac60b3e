//! The proof of the toolchain, under real Lmod and Environment Modules with an imitation Cray tree.

use crate::support::*;

pub const LMOD: &str = "/usr/share/lmod/lmod/init/bash";

/// Gives a project the environment of a login shell on a Cray.
pub fn log_in(project: &mut Project) {
    let script = format!(
        "eval \"$({REPOSITORY}/tests/lab/imitation-pe $HERE/pe)\"; . {LMOD}; module --initial_load restore >&2; env -0"
    );
    let env = project.shell(&script);
    let pairs = env
        .split('\0')
        .filter_map(|pair| pair.split_once('='))
        .filter(|(name, _)| !["PWD", "SHLVL", "_"].contains(name));
    pairs.for_each(|(name, value)| project.set(name, value));
}

fn cray(matrix: &str) -> Project {
    let stages = if matrix.contains("stages:") { "" } else { "stages: [{name: build, run: 'echo >> $HERE/ran'}]" };
    let mut project = Project::with(&format!("{matrix}\n{stages}"));
    log_in(&mut project);
    project
}

#[test]
fn a_module_that_puts_the_old_compiler_back_is_named() {
    needs!(LMOD);
    let project = cray(
        "axes: {pe: [{cpe: 26.03, rocm: 7.2.0}, {cpe: 25.03, rocm: 6.3.1}]}
modules: [cpe/$cpe rocm/$rocm craype-accel-amd-gfx90a rocprofiler-compute/3.0.0]",
    );
    let report = project.json("run m.yaml", 3);
    let drift = "asked for cce 21.0.0 (as cpe/26.03 selects), found cce 18.0.1: rocprofiler-compute/3.0.0 changed it";
    assert_eq!(each(&report, "summary"), [drift, "passed"]);
    assert_eq!(each(&report, "used/tools/ftn"), ["18.0.1", "19.0.0"]);
    assert_eq!(project.lines("ran").len(), 1);
}

#[test]
fn every_way_to_lose_the_toolchain_is_inconclusive() {
    needs!(LMOD);
    let project = cray(
        r#"
axes: {how: [fine, module, path, target, rocm, setup, stage, flag, cmake, verify, child, typo]}
modules: [cpe/26.03 rocm/7.2.0 craype-accel-amd-gfx90a, cce/21.0.2]
overrides:
  - {when: {how: module}, modules: cce/99}
  - {when: {how: path}, env: {PATH: "$FAKE_PE_ROOT/cce/19.0.0/bin:$PATH"}}
  - {when: {how: target}, setup: unset CRAY_ACCEL_TARGET}
  - {when: {how: rocm}, env: {ROCM_PATH: $FAKE_PE_ROOT/rocm-6.4.2}}
  - {when: {how: typo}, setup: [module load cce/99, "true"]}
  - {when: {how: setup}, setup: module swap cce cce/20.0.2}
stages:
  - name: build
    verify: {run: test $how != verify}
    run: |
      [ $how != stage ] || module load cce/19.0.0
      [ $how != child ] || bash -c 'module load cce/19.0.0'
      [ $how != flag ] || printf 'ftn-1350 ftn: WARNING in command line\n  Command line option -hacc is being ignored because an accelerator target has not been loaded.\n'
      echo "-- The Fortran compiler identification is Cray $([ $how = cmake ] && echo 18.0.1 || echo 21.0.2)""#,
    );
    let report = project.json("run m.yaml", 3);
    assert_eq!(
        each(&report, "outcome"),
        [&["pass", "module-error"][..], &["toolchain-drift"; 9], &["module-error"]].concat()
    );
    let summaries = each(&report, "summary");
    assert_eq!(summaries[2], "asked for cce 21.0.2, but `ftn --version` says 19.0.0: `setup` or `env` changed it");
    assert_eq!(summaries[6], "asked for cce 21.0.2, found cce 19.0.0: the stage's own commands changed it");
}

#[test]
fn a_script_that_quietly_compiles_with_another_toolchain_is_drift() {
    needs!(LMOD, "gfortran");
    let project = cray(
        r#"
axes: {how: [reload, tools, swap, purge, path, empty]}
modules: [cce/21.0.2]
stages: [{name: build, run: bash $HERE/build.sh}]"#,
    );
    // The compiler waits for its input, so that it is there to be seen.
    project.write(
        "build.sh",
        r#"mkfifo slow.F90; (sleep 4; echo end > slow.F90) &
        old=$FAKE_PE_ROOT/cce/19.0.0/bin:$PATH
        case $how in
          reload) module --force purge; sleep 0.5; module -q load cce/21.0.2 ;;
          tools) (module --force purge; sh -c 'sleep 1; true' -o made.c) ;;
          swap) module --force purge; module -q load cce/19.0.0 ;;
          purge) module --force purge ;;
          path) PATH=$old ;;
          empty) exec env -i PATH=$old ftn -E slow.F90 ;;
        esac
        gfortran -E slow.F90"#,
    );
    let report = project.json("run m.yaml --jobs 6", 3);
    let drift = |what| format!("asked for cce 21.0.2, {what}: the stage's own commands changed it");
    let changes = ["found cce 19.0.0", "found no cce", "but `ftn --version` says 19.0.0"].map(drift);
    assert_eq!(each(&report, "summary"), ["passed", "passed", &changes[0], &changes[1], &changes[2], &changes[2]]);
    project.floe("show").says("while running gfortran slow.F90");
}

#[test]
fn default_available_and_a_trial_ask_the_module_system() {
    needs!(LMOD);
    let project = cray(
        "axes: {cpe: {available: cpe, range: '>=25.09'}, cce: default}\nmodules: [reset, cpe/$cpe rocm rocprofiler-compute, cce/$cce]",
    );
    assert_eq!(each(&project.json("run m.yaml", 0), "axes/cce"), ["20.0.2", "21.0.0"]);
    project
        .write("fixed.yaml", "axes: {cce: default}\nmodules: [cpe/26.03, cce/$cce]\nstages: [{name: s, run: 'true'}]");
    assert_eq!(each(&project.json("plan fixed.yaml", 0), "axes/cce"), ["21.0.0"]);
    project.write(
        "pinned.yaml",
        "axes: {pe: [{cpe: 25.03, cce: 19.0.0}]}\nmodules: [cpe/$cpe, cce/$cce]\nstages: [{name: s, run: 'true'}]",
    );
    assert_eq!(each(&project.json("try pinned.yaml cpe=26.03", 0), "axes/cce"), ["21.0.0"]);
    assert_eq!(each(&project.json("try pinned.yaml cpe=99.01", 3), "outcome"), ["module-error"]);
}

#[test]
fn modules_load_once_and_a_change_says_what_else_moved() {
    needs!(LMOD);
    let mut project = cray(
        "axes: {n: [1, 2, 3]}\nmodules: [use $HERE/mine, mpich]\nstages: [{name: s, run: 'test $MPI = 8'}, {name: t, run: 'true'}]",
    );
    project.set("CRAY_CCE_LLD_ARGS", "-O1");
    project.set("OMP_API_TOKEN", "hunter2");
    let module = "setenv('MPI', myModuleVersion()); execute{cmd='echo >> $HERE/loads', modeA={'load'}}";
    project.write("mine/mpich/8.lua", module);
    project.floe("run m.yaml").exits(0);
    assert_eq!(project.lines("loads").len(), 1);
    project.write("mine/mpich/9.lua", module);
    project.set("CRAY_CCE_LLD_ARGS", "-O0");
    project.floe("run m.yaml").exits(1).says("mpich 8 -> 9 - CRAY_CCE_LLD_ARGS -O1 -> -O0");
    assert_eq!(project.shell("grep -rl hunter2 state || true"), "");
}

/// Debian's package conflicts with Lmod's, so it is named by `MODULES_CMD` or by `FLOE_TEST_MODULECMD`.
#[test]
fn environment_modules_prove_the_same() {
    let program = std::env::var("FLOE_TEST_MODULECMD").or_else(|_| std::env::var("MODULES_CMD")).unwrap_or_default();
    if !have("Environment Modules", program.ends_with(".tcl")) {
        return;
    }
    let mut project = Project::with(
        "axes: {extra: ['', profiler, nosuch]}\nmodules: [cce/21 $extra]\nstages: [{name: s, run: 'test $CCE = 21'}]",
    );
    ["18", "21"].iter().for_each(|version| {
        project.write(
            &format!("tree/cce/{version}"),
            &format!("#%Module\nsetenv CCE {version}\nprepend-path PATH $env(HERE)/{version}\n"),
        )
    });
    ["18", "21"].iter().for_each(|version| {
        project.write(&format!("{version}/ftn"), &format!("#!/bin/sh\necho Cray Fortran : Version {version}.0.1\n"))
    });
    project.write("tree/profiler/1", "#%Module\nmodule load cce/18\n");
    project.set("MODULES_CMD", &program);
    project.set("MODULEPATH", &project.path("tree").display().to_string());
    let report = project.json("run m.yaml", 3);
    assert_eq!(each(&report, "outcome"), ["pass", "toolchain-drift", "module-error"]);
    assert_eq!(each(&report, "summary")[1], "asked for cce 21, found cce 18: profiler changed it");
}
