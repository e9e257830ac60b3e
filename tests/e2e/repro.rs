//! Reproducers of real compiler bugs, from each kind of build.

use crate::support::*;
use crate::toolchain::{LMOD, log_in};
use serde_json::{Value, json};

/// Three files, of which the second needs a header and a module, and crashes gfortran 12.
fn fortran(build: &str) -> Project {
    let project = Project::with(&format!(
        "source: {{path: src}}\naxes: {{gcc: [11, 12]}}\nenv: {{FC: gfortran-$gcc, FFLAGS: -O2 -fopenacc -foffload=disable}}
stages:\n{build}"
    ));
    project.write("src/kinds.f90", "module kinds\n  integer, parameter :: wp = 8\nend module\n");
    project.write("src/inc/factor.h", "#define FACTOR 2\n");
    project.write(
        "src/flux.F90",
        "#include \"factor.h\"\nsubroutine flux(a, n)\n  use kinds\n  integer :: n, i\n  real(wp) :: a(n)\n  class(*), pointer :: p
  !$acc parallel loop private(p)\n  do i = 1, n\n    nullify (p)\n    if (.not. associated(p)) a(i) = FACTOR*a(i)\n  end do\nend subroutine\n",
    );
    project.write("src/main.f90", "program main\nend program\n");
    project.write(
        "src/Makefile",
        "solver: kinds.o flux.o main.o\n\t@$(FC) $(FFLAGS) $^ -o $@\nflux.o: flux.F90 kinds.o\n\t@$(FC) $(FFLAGS) -Iinc -c $<\n%.o: %.f90\n\t@$(FC) $(FFLAGS) -c $<\n",
    );
    project.write(
        "src/CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.20)\nproject(s Fortran)\nadd_executable(solver kinds.f90 flux.F90 main.f90)\ntarget_include_directories(solver PRIVATE inc)\n",
    );
    project
}

/// The exit status of the bundle's script, run from elsewhere after some bash.
fn run_sh(project: &Project, before: &str, options: &str) -> i32 {
    let script = format!("{before}\ncd /; \"$HERE/far away/run.sh\" {options} >&2 && echo 0 || echo $?");
    project.shell(&script).trim().parse().unwrap()
}

/// Makes the bundle, and then moves it and removes all else that it could lean on.
fn bundle(project: &Project, cell: &str, options: &str) -> Value {
    project.floe("run m.yaml").exits(1);
    let bundle = project.json(&format!("repro 1 {cell} --out out {options}"), 0);
    project.shell(
        "mv out 'far away'; rm -rf src state/work state/sources; find far*/inputs -mindepth 1 -type d -empty -delete",
    );
    assert_eq!(run_sh(project, "", ""), 0);
    bundle
}

fn files(project: &Project) -> Vec<String> {
    project.shell("cd 'far away/inputs'; find . -type f -printf '%f\\n' | sort").lines().map(str::to_owned).collect()
}

#[test]
fn an_ice_is_isolated_from_make_cmake_and_ninja() {
    needs!("gfortran-11", "gfortran-12", "make", "cmake", "ninja");
    let cmake = |generator: &str| {
        format!("  - {{name: configure, run: cmake -B b {generator}}}\n  - {{name: build, run: cmake --build b}}")
    };
    for (build, source) in [
        ("  - {name: build, run: make -j2}", "flux.f90"),
        (&cmake(""), "flux.f90"),
        (&cmake("-GNinja"), "flux.F90-pp.f90"),
    ] {
        let project = fortran(build);
        let bundle = bundle(&project, "gcc=12", "");
        assert_eq!((&bundle["form"], &bundle["control"]["bug"]), (&json!("command"), &json!("absent")), "{bundle}");
        // gfortran opens the file that a line marker names, to quote from it.
        let needed = files(&project).into_iter().filter(|file| file != "flux.F90").collect::<Vec<_>>();
        assert_eq!(needed, [source, "kinds.mod"], "{bundle}");
        let readme = project.lines("far away/README.md").join("\n");
        assert!(readme.contains("| 11 | passes |\n| 12 | **fails with this bug** |"), "{readme}");
    }
}

#[test]
fn the_script_tells_a_fix_from_a_wrong_toolchain_and_from_another_failure() {
    needs!("gfortran-11", "gfortran-12", "make");
    let project = fortran("  - {name: build, run: make}");
    bundle(&project, "gcc=12", "");
    project.write("bin/gfortran-12", "#!/bin/sh\nexec gfortran-11 \"$@\"\n");
    assert_eq!(run_sh(&project, "PATH=$HERE/bin:$PATH", ""), 2);
    assert_eq!(run_sh(&project, "export COMPILER=gfortran-11", "--current"), 1);
    assert_eq!(run_sh(&project, "export COMPILER=no-such-compiler", "--current"), 2);
    assert_eq!(run_sh(&project, "sed -i /acc/d far*/inputs/*/flux.f90", ""), 1);
    assert_eq!(run_sh(&project, "echo nonsense >> far*/inputs/*/flux.f90", ""), 2);
}

#[test]
fn no_secret_goes_into_a_bundle() {
    needs!("gcc");
    for (program, flags) in [("ice_array_reduction", "-fopenacc"), ("nan_fastmath", "-O2 -ffast-math")] {
        let mut project = Project::with(&format!(
            "source: {{path: src}}\naxes: {{cc: gcc}}\nenv: {{DEPLOY_KEY: literal-hush}}\nsetup: export DB_PASSWORD=setup-hush
stages: {{name: all, run: 'env; echo $GH_TOKEN; gcc {flags} -foffload=disable -DT=$GH_TOKEN a.c -o a -lm; ./a'}}"
        ));
        project.set("GH_TOKEN", "token_hush");
        project.set("UNSUSPECTED", "plain-hush");
        project.set("https_proxy", "http://me:proxy-hush@127.0.0.1:9");
        project.write("src/.env", "X=file-hush");
        project.shell(&format!(
            "cp {REPOSITORY}/matrices/programs/{program}.c src/a.c; echo 'char *t = \"token_hush\";' >> src/a.c"
        ));
        bundle(&project, "cc=gcc", "");
        assert_eq!(project.shell("grep -ra hush 'far away' || true"), "");
    }
}

fn ready(matrix: &str) -> Project {
    let project = Project::new();
    project.shell(&format!("cp -r {REPOSITORY}/matrices/programs src; sed 's/path: programs/path: src/' {REPOSITORY}/matrices/{matrix}.yaml > m.yaml"));
    project
}

#[test]
fn a_device_link_is_bundled_as_bitcode_and_reduced() {
    needs!("clang-16", "ld.lld-16", "clang-19", "ld.lld-19", "llvm-reduce-16");
    let project = ready("llvm-amdgpu");
    project.shell("sed -i 's/^      ld.lld.*/      clang-$llvm --target=amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib -flto -c dev_axpy.c -o other.o\\n& other.o/; s/dev_axpy, //' m.yaml");
    let bundle = bundle(&project, "llvm=16", "--reduce --budget 20s");
    assert_eq!(
        (files(&project), &bundle["control"]["bug"]),
        (vec!["kernel.o".into(), "kernel.o.ll".into()], &json!("absent"))
    );
    assert!(
        bundle["reduction"]["files"][0]["bytes"].as_u64() < bundle["reduction"]["files"][0]["bytes_before"].as_u64()
    );
    project.shell("'far away/original/run.sh'");
}

#[test]
fn a_source_is_reduced_or_the_missing_reducer_is_named() {
    needs!("gcc", "cvise");
    let project = ready("demo");
    project.shell("sed -i '/^known/,$d' m.yaml");
    project.floe("run m.yaml --only case=ice_array_reduction --only math=strict --only gpu=acc").exits(1);
    project.shell("mkdir bin; ln -s /usr/bin/* bin/; rm bin/cvise");
    let without = project.command("repro 1 gpu=acc --out plain --reduce").env("PATH", project.path("bin")).output();
    Output::of(without.unwrap()).exits(2).says("apt-get install cvise").says("It reproduces");
    let bundle = project.json("repro 1 gpu=acc --out small --reduce --budget 30s", 0);
    let file = &bundle["reduction"]["files"][0];
    assert!(file["bytes"].as_u64() < file["bytes_before"].as_u64() && bundle["reproduces"] == true, "{bundle}");
    project.floe("repro 1 gpu=acc --out small").exits(2).says("is not empty");
}

#[test]
fn the_highest_level_that_avoids_a_crash_is_reported_under_modules() {
    needs!(LMOD, "gfortran");
    let mut project = Project::with(
        "source: {path: src}\naxes: {cce: [18.0.1, 21.0.2]}\nmodules: cce/$cce\nstages: {name: build, run: ftn -O3 -c a.f90}",
    );
    project.write("src/a.f90", "end\n");
    project.write(
        "ftn",
        &format!(
            "#!/bin/bash\n[[ $* =~ -O[23] ]] && exec {REPOSITORY}/tests/lab/ftn-with-bugs \"$@\"\nexec gfortran \"$@\""
        ),
    );
    project.set("FAKE_FTN", &project.path("ftn").display().to_string());
    log_in(&mut project);
    let bundle = bundle(&project, "cce=21", "--reduce --budget 1s");
    assert_eq!((&bundle["command"], &bundle["reduction"]["avoided_at"]), (&json!("ftn -O3 -c a.f90"), &json!("-O1")));
    assert_eq!(bundle["control"]["bug"], "absent");
    assert_eq!(
        run_sh(&project, "export MODULEPATH=/nowhere LMOD_SYSTEM_DEFAULT_MODULES=; unset ${!_ModuleTable@}", ""),
        2
    );
}

#[test]
fn a_runtime_failure_is_replayed() {
    needs!(
        "gfortran-11",
        "gfortran-12",
        "x86_64-linux-gnu-accel-amdgcn-amdhsa-gcc-11",
        "x86_64-linux-gnu-accel-amdgcn-amdhsa-gcc-12"
    );
    let project = ready("gcc-offload");
    project.shell("sed -i 's/^  case: .*/  case: nan_reduction/' m.yaml");
    let bundle = bundle(&project, "gcc=11,gpu=mp", "");
    assert_eq!((&bundle["form"], &bundle["control"]["bug"]), (&json!("replay"), &json!("absent")));
    assert_eq!(run_sh(&project, "export gcc=12", "--current"), 1);
}

#[test]
fn a_silent_crash_and_a_hang_are_known_by_how_they_end() {
    for fault in ["kill -SEGV $$", "sleep 987"] {
        let project = Project::with(&format!(
            "axes: {{n: 1}}\nstages: {{name: test, timeout: 2s, run: 'echo going; [ -e $HERE/fixed ] || {fault}'}}"
        ));
        bundle(&project, "n=1", "");
        assert_eq!(run_sh(&project, "touch fixed", ""), 1);
        project.await_no("987");
    }
}

#[test]
fn a_bundle_that_does_not_reproduce_says_so() {
    let project = Project::with("axes: {n: 1}\nstages: {name: test, run: '[ -e $HERE/fixed ] || echo x = NaN'}");
    project.floe("run m.yaml").exits(1);
    project.write("fixed", "");
    project.floe("repro 1 n=1 --out out").exits(1).says("It does not reproduce");
}

#[test]
fn a_replay_takes_no_other_failure_for_its_bug() {
    needs!("ctest");
    for results in ["ctest", "{format: junit, files: r.xml}"] {
        let project = Project::with(&format!(
            "source: {{path: src}}\naxes: {{v: 2}}\nstages: {{name: test, results: {results}, run: ctest --output-junit r.xml}}"
        ));
        project.write("src/CTestTestfile.cmake", "add_test(a.b test $ENV{v} != 2)\nadd_test(a.b2 test $ENV{v} != 3)");
        bundle(&project, "v=2", "");
        assert_eq!(["1", "3"].map(|v| run_sh(&project, &format!("export v={v}"), "--current")), [1, 2], "{results}");
    }
    let project = Project::with("axes: {v: 2}\nstages: {name: test, run: 'echo max error = 0.$v; [ $v = 1 ]; $MORE'}");
    bundle(&project, "v=2", "");
    assert_eq!(run_sh(&project, "export v=1 MORE='cat missing'", "--current"), 2);
}

#[test]
fn a_replay_never_clears_a_nan_that_it_sees_or_a_run_that_lacks_its_variables() {
    let mut project = Project::with(
        "axes: {n: 1}\nstages: {name: test, run: 'if [ $FFLAGS$SITE = -Ofastx ]; then echo [${NODE-n07}] ${WHAT-mass} = NaN; fi'}",
    );
    project.set("FFLAGS", "-Ofast");
    project.set("SITE", "x");
    assert_eq!(bundle(&project, "n=1", "")["wants"], json!(["SITE"]));
    let changes = ["unset FFLAGS; export NODE=login2", "export WHAT=heat", "unset SITE", "SITE=y"];
    assert_eq!(changes.map(|change| run_sh(&project, change, "")), [0, 2, 2, 1]);
}

#[test]
fn a_secret_of_the_sweep_s_own_shell_or_in_the_source_stays_out_too() {
    let mut project = Project::with(
        "source: {path: src}\naxes: {n: 1}\nstages: {name: test, run: 'echo $API_TOKEN; export -p; seq 9; cat a.f90'}",
    );
    project.write("src/a.f90", "token=next_word(line) ! density = NaN");
    project.write("src/etc/site.cfg", "password: cfg-hush\nurl = https://me:url-hush@example.org");
    project.write("src/deploy", "-----BEGIN OPENSSH PRIVATE KEY-----\nkeyhush\n-----END OPENSSH PRIVATE KEY-----");
    project.set("SORT_KEY", "density");
    project.set("UNSUSPECTED", "plain-hush");
    project.set("API_TOKEN", "nightly-hush");
    project.floe("run m.yaml").exits(1);
    project.env.pop();
    project.floe("repro 1 n=1 --out out").exits(0).says("overwritten in deploy, etc/site.cfg.");
    assert_eq!(project.shell("grep -ra hush out || true"), "");
    assert_eq!(project.lines("out/inputs/a.f90"), project.lines("src/a.f90"));
}
