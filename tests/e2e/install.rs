//! A new user's first steps: `init` on real build systems, completions, the manual page and the schemas.

use crate::support::*;
use crate::toolchain::{LMOD, log_in};
use serde_json::{Value, json};
use std::collections::BTreeSet;

/// Each of these programs appends the version of its compiler to the file that `SEEN` names.
const C: &str = r#"#include <stdio.h>
#include <stdlib.h>
int main(void) {
#ifdef __clang__
    return fprintf(fopen(getenv("SEEN"), "a"), "clang-%d\n", __clang_major__) < 0;
#else
    return fprintf(fopen(getenv("SEEN"), "a"), "gcc-%d\n", __GNUC__) < 0;
#endif
}
"#;
/// Fortran's `position='append'` only seeks, so two programs at once would write over each other.
const FORTRAN: &str = "character(99) :: note
write (note, '(a,i0,a)') 'echo gcc-', __GNUC__, ' >> $SEEN'
call execute_command_line(note)
end
";
const CMAKE: &str = "cmake_minimum_required(VERSION 3.14)\nproject(p C)\nadd_executable(p p.c)\n";
const CTEST: &str = "enable_testing()\nadd_test(NAME runs COMMAND p)\n";

/// A project in `code/`, on a machine whose only compilers are those named.
fn code(compilers: &str, files: &[(&str, &str)]) -> Project {
    let mut project = Project::new();
    files.iter().for_each(|(name, text)| project.write(&format!("code/{name}"), text));
    project.shell(&format!(
        "mkdir -p bin code; ln -s /usr/bin/* bin; cd bin
         rm -f cc c++ f77 f95 gcc* g++* gfortran* clang* flang* amd?lang* nv* icx icpx ifx
         for name in {compilers}; do ln -s $(command -v ${{name#*=}}) ${{name%=*}}; done"
    ));
    project.set("PATH", project.path("bin").to_str().unwrap());
    project.set("SEEN", project.path("seen").to_str().unwrap());
    project
}

fn floe_in(project: &Project, dir: &str, arguments: &str) -> Output {
    Running::start(project.command(arguments).current_dir(project.path(dir))).finish()
}

/// What `init` found, and the report of a run that ends with `status`.
#[track_caller]
fn init_and_run(project: &Project, status: i32) -> (Value, Value) {
    let found = floe_in(project, "code", "init --json").exits(0).json();
    assert_eq!(found["next"], "floe run floe.yaml");
    floe_in(project, "code", "plan floe.yaml").exits(0);
    assert!(is_valid("matrix", &project.lines("code/floe.yaml").join("\n")));
    (found, floe_in(project, "code", "run floe.yaml --json").exits(status).json())
}

fn seen(project: &Project) -> Vec<String> {
    let mut seen = project.lines("seen");
    seen.sort();
    seen
}

#[test]
fn a_cmake_project_is_tested_with_each_compiler_once() {
    needs!("cmake", "make", "gcc-11", "gcc-12", "clang-19");
    let project =
        code("gcc=gcc-12 gcc-11 gcc-12 clang-19", &[("CMakeLists.txt", &format!("{CMAKE}{CTEST}")), ("p.c", C)]);
    let (found, report) = init_and_run(&project, 0);
    assert_eq!((&found["build"], &found["languages"]), (&json!("CMake"), &json!(["C"])));
    assert_eq!(each(&report, "axes/compiler"), ["gcc-11", "gcc-12", "clang-19"]);
    assert_eq!(seen(&project), ["clang-19", "gcc-11", "gcc-12"]);
    assert!(project.lines("code/floe.yaml").contains(&"    results: ctest".to_owned()));
}

#[test]
fn a_cmake_project_with_no_tests_to_run_passes() {
    needs!("cmake", "make", "gcc-12");
    let optional = format!("option(P_TESTS \"Test\" OFF)\nif(P_TESTS)\n{CTEST}endif()\n");
    for (tests, note) in
        [("# add_test(NAME a COMMAND p)\ninclude(CTest)\n", "no CTest tests"), (&optional, "-DP_TESTS=ON")]
    {
        let project = code("gcc=gcc-12", &[("CMakeLists.txt", &format!("{CMAKE}{tests}")), ("p.c", C)]);
        let (found, report) = init_and_run(&project, 0);
        assert!(found["notes"][0].as_str().unwrap().contains(note));
        assert_eq!(each(&report, "axes/gcc"), ["12"]);
    }
}

#[test]
fn a_build_that_insists_on_its_own_compiler_is_drift() {
    needs!("cmake", "make", "gcc-11", "gcc-12");
    let late = CMAKE.replace("add_exec", "set(CMAKE_C_COMPILER gcc)\nadd_exec");
    for file in [
        ("CMakeLists.txt", &*late),
        ("Makefile", "p: p.c\n\t@gcc p.c -o p\n"),
        ("Makefile", "override CC = gcc\np: p.c\n"),
        ("Makefile", "p: p.c\n\t$(CC) -c p.c && gcc -c p.c\n"),
    ] {
        let project = code("gcc=gcc-12 gcc-11 gcc-12", &[file, ("p.c", C)]);
        assert_eq!(each(&init_and_run(&project, 3).1, "outcome"), ["toolchain-drift", "pass"], "{}", file.1);
    }
}

#[test]
fn a_build_that_compiles_nothing_is_drift_and_a_broken_one_is_not() {
    needs!("make", "gcc-12");
    let idle = code("gcc-12", &[("Makefile", "p:\n\t$(CC) p.c -o p\n"), ("p", "built earlier"), ("p.c", C)]);
    assert_eq!(each(&init_and_run(&idle, 3).1, "outcome"), ["toolchain-drift"]);
    let broken = code("gcc-12", &[("Makefile", "p: p.c\n"), ("p.c", "int main(void) { return q; }")]);
    assert_eq!(each(&init_and_run(&broken, 1).1, "outcome"), ["compile-error"]);
}

#[test]
fn a_makefile_gets_the_compiler_whatever_it_calls_it() {
    needs!("make", "gfortran-11", "gfortran-12", "clang-19");
    let makefile = "include make.inc\np: p.F90\n\t@$(F90) p.F90 -o p\ntest: p\n\t./p\n";
    let files = [
        ("Makefile", makefile),
        ("make.inc", "F90 = gfortran -DFINISH=end\n"),
        ("p.F90", &FORTRAN.replace("\nend", "\nFINISH")),
        ("examples/use.cpp", ""),
    ];
    let project = code("gfortran=gfortran-12 gfortran-11 gfortran-12 clang-19", &files);
    let (found, report) = init_and_run(&project, 0);
    assert_eq!(found["left_out"], json!(["clang-19: it has no flang-19 for Fortran"]));
    assert_eq!(each(&report, "axes/gcc"), ["11", "12"]);
    assert_eq!(seen(&project), ["gcc-11", "gcc-12"]);
    floe_in(&project, "code", "try floe.yaml gcc=99").exits(3);
}

#[test]
fn a_makefile_whose_cc_is_a_cxx_compiler_gets_one() {
    needs!("make", "gcc-11", "g++-12", "clang++-19");
    let source = format!("#include <string>\nstd::string needs_its_library(99, 'x');\n{C}");
    let files = [("Makefile", "CC = g++\np: p.cpp\n\t$(CC) p.cpp -o p\ncheck: p\n\t./p\n"), ("p.cpp", &source)];
    let project = code("gcc-11 g++-12 clang++-19", &files);
    assert_eq!(init_and_run(&project, 0).0["left_out"], json!(["gcc-11: it has no g++-11 for C++"]));
    assert_eq!(seen(&project), ["clang-19", "gcc-12"]);
}

#[test]
fn an_mpi_wrapper_stays_and_calls_the_cells_compiler() {
    needs!("make", "gcc-11", "gcc-12", "mpicc");
    let source = format!("#include <mpi.h>\n{C}");
    let project = code("gcc=gcc-12 gcc-11", &[("Makefile", "CC = mpicc\np: p.c\ncheck: p\n\t./p\n"), ("p.c", &source)]);
    init_and_run(&project, 0);
    assert_eq!(seen(&project), ["gcc-11", "gcc-12"]);
}

#[test]
fn an_autotools_project_is_bootstrapped_if_its_copy_has_no_configure() {
    needs!("autoreconf", "automake", "make", "git", "gcc-11", "gcc-12");
    let files = [
        (
            "configure.ac",
            "AC_INIT([p], [1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
        ),
        ("Makefile.am", "bin_PROGRAMS = p\nTESTS = p\n"),
        ("p.c", C),
    ];
    for preparation in [
        "true",
        "autoreconf -i; CC=gcc-12 ./configure; make",
        "echo 'autoreconf -i' >autogen.sh; git init -q; git add .; autoreconf -i; echo configure >.gitignore",
    ] {
        let project = code("gcc-11 gcc-12", &files);
        project.shell(&format!("cd code; {preparation}"));
        let (written, report) = init_and_run(&project, 0);
        assert_eq!((&written["build"], each(&report, "tests/passed")), (&"autotools".into(), vec!["1".to_owned(); 2]));
        assert_eq!(seen(&project), ["gcc-11", "gcc-12"], "{preparation}");
    }
    let project = code("gcc-12", &[&files[..], &[("CMakeLists.txt", "")]].concat());
    floe_in(&project, "code", "init").exits(0).says("Project: CMake").says("give --build autotools");
    floe_in(&project, "code", "init --force --build autotools").exits(0).says("Project: autotools");
    floe_in(&project, "code", "init --force --build make").exits(2).says("no file to build it with make");
}

#[test]
fn compiler_modules_are_taken_if_they_give_what_they_say() {
    needs!(LMOD, "make", "gcc-11", "gcc-12", "clang-19");
    let mut project = code("gcc=gcc-12 clang-19", &[("Makefile", "CC = cc\np: p.c\ncheck: p\n\t./p\n"), ("p.c", C)]);
    for (version, real) in [("11", "gcc-11"), ("12", "gcc-12"), ("13.1.0", "gcc-12")] {
        project.write(&format!("opt/{version}/gcc"), &format!("#!/bin/sh\nexec /usr/bin/{real} \"$@\"\n"));
        let dir = project.path(&format!("opt/{version}"));
        project.write(&format!("modules/gcc/{version}.lua"), &format!("prepend_path('PATH', '{}')", dir.display()));
    }
    project.set("MODULEPATH", project.path("modules").to_str().unwrap());
    let (found, report) = init_and_run(&project, 0);
    assert!(found["left_out"][0].as_str().unwrap().starts_with("gcc/13.1.0: with it loaded, gcc is version 12."));
    assert_eq!(each(&report, "used/modules/gcc"), ["11", "12"]);
    assert_eq!(seen(&project), ["gcc-11", "gcc-12"]);
}

#[test]
fn on_a_cray_each_release_comes_with_its_own_cce() {
    needs!(LMOD, "make", "gfortran");
    let mut project =
        code("gfortran", &[("Makefile", "FC = gfortran\np: p.f90\n\t$(FC) p.f90 -o p\n"), ("p.f90", "end\n")]);
    log_in(&mut project);
    let (_, report) = init_and_run(&project, 0);
    assert_eq!(each(&report, "axes/cpe"), ["25.03", "25.09", "26.03"]);
    assert_eq!(each(&report, "used/tools/ftn"), each(&report, "axes/cce"));
    assert_eq!(each(&report, "axes/cce")[2], "21.0.0");
}

#[test]
fn mfc_is_built_through_its_own_script() {
    needs!("cmake", "make", "gcc-12", "g++-12", "gfortran-12");
    // A stand-in with MFC's layout and its runner's line for a test.
    let script = r#"#!/bin/bash
case "$*" in
    "build --deps-only "*) ;;
    *--dry-run*) cmake -S . -B build/staging/p -DCMAKE_EXPORT_COMPILE_COMMANDS=ON && cmake --build build/staging/p ;;
    *--no-build*) build/staging/p/p && echo '  (  1/1)    1D -> bc=-1   0.10    0A1B2C3D' ;;
esac
"#;
    let cmake = CMAKE.replace("p C", "p C CXX Fortran").replace("p.c", "p.F90");
    let project =
        code("gcc-12 g++-12 gfortran-12", &[("mfc.sh", script), ("CMakeLists.txt", &cmake), ("p.F90", FORTRAN)]);
    assert_eq!(init_and_run(&project, 0).0["build"], "MFC");
    assert_eq!(seen(&project), ["gcc-12"]);
}

#[test]
fn odd_names_stay_text() {
    needs!("make", "gcc-12");
    let project = code("gcc-12", &[]);
    for (dir, name) in [("a: $b #\"c\", {d}", "a: $b #\"c\", {d}"), ("2024", "project2024"), ("~", "~")] {
        project.write(&format!("{dir}/Makefile"), "p: p.c\n");
        project.write(&format!("{dir}/p.c"), C);
        floe_in(&project, dir, "init --force --out '../my m.yaml'").exits(0).says("floe run '../my m.yaml'");
        assert_eq!(project.json("run 'my m.yaml'", 0)["matrix"], name);
    }
}

#[test]
fn init_says_what_it_lacks_and_overwrites_nothing() {
    needs!("gcc-12");
    let project = code("gcc-12", &[]);
    floe_in(&project, "code", "init").exits(2).says("has no CMakeLists.txt").says("floe init --list");
    project.write("code/Makefile", "");
    project.write("code/p.f90", "");
    floe_in(&project, "code", "init").exits(2).says("no compiler for Fortran").says("it has no gfortran-12");
    project.shell("mv code/p.f90 code/p.c; test ! -e code/floe.yaml; echo mine >code/floe.yaml");
    floe_in(&project, "code", "init").exits(2).says("--force");
    assert_eq!(project.lines("code/floe.yaml"), ["mine"]);
    floe_in(&project, "code", "init --out none/m.yaml").exits(2).says("does not exist");
    floe_in(&project, "code", "init --force").exits(0).says("Compilers: gcc-12").says("only builds");

    project.floe("init dmeo").exits(2).says("did you mean `demo`?");
    project.write("programs/saxpy.c", "mine");
    project.floe("init demo").exits(2).says("programs/saxpy.c exists");
    assert!(!project.path("demo.yaml").exists());
}

#[test]
fn every_ready_file_is_in_the_binary() {
    let project = Project::new();
    for ready in project.json("init --list", 0).as_array().unwrap() {
        let (name, dir) =
            (ready["name"].as_str().unwrap(), if ready["kind"] == "matrix" { "matrices" } else { "agents" });
        assert_ne!(ready["about"], "");
        project.floe(&format!("init {name} --out {dir}/{name}.yaml")).exits(0);
    }
    project.shell(&format!("diff -r {REPOSITORY}/matrices matrices; diff -r -x batch.sh {REPOSITORY}/agents agents"));
    project.floe("init demo").exits(0).says("Next: floe plan demo.yaml");
    project.floe("plan demo.yaml").exits(0);
}

/// The words that open the lines of a help text's lists, which are its commands or its options.
fn listed(help: &str, heading: &str) -> Vec<String> {
    let list = help.split(heading).nth(1).unwrap().split("\nOptions:").next().unwrap();
    let entry = regex::Regex::new(r"(?m)^(?:  (?:-\w, |    )(--[\w-]+)|  (\w+))").unwrap();
    entry.captures_iter(list).map(|found| found.extract::<1>().1[0].to_owned()).collect()
}

#[test]
fn the_manual_has_every_command_and_option_and_renders_cleanly() {
    needs!("groff");
    let project = Project::new();
    project.write("floe.1", &project.floe("man").exits(0).stdout);
    assert_eq!(project.shell("groff -man -ww -z -Tutf8 floe.1 2>&1"), "");
    let page = project.shell("groff -man -Tascii -P-cbou floe.1");
    let commands = listed(&project.floe("--help").stdout, "Commands:");
    assert!(commands.len() > 15);
    for command in commands.iter().filter(|command| *command != "help") {
        let section = page.split("\n   floe ").find(|section| section.starts_with(&format!("{command}\n"))).unwrap();
        for option in listed(&project.floe(&format!("{command} -h")).stdout, "Options:") {
            assert!(
                section.contains(&option) || ["--state", "--json", "--help"].contains(&&*option),
                "{command} {option}"
            );
        }
    }
    assert!(["EXIT STATUS", "FLOE_STATE", "--state DIR"].iter().all(|text| page.contains(text)));
    assert!(!page.contains("--on-demand"));
}

#[test]
fn shells_complete_commands_and_options() {
    needs!("zsh", "fish");
    let project = Project::new();
    for shell in ["bash", "zsh", "fish"] {
        project.write(shell, &project.floe(&format!("completions {shell}")).exits(0).stdout);
    }
    let bash = ". ./bash; COMP_WORDS=(floe run --ag); COMP_CWORD=2; _floe floe --ag run; echo $COMPREPLY";
    assert_eq!(project.shell(bash), "--agents\n");
    assert!(project.shell("fish -c 'source fish; complete -C \"floe sche\"'").starts_with("schema\t"));
    let zsh =
        "mv zsh _floe; zsh -n _floe; zsh -fc 'fpath+=$PWD; autoload compinit; compinit -u -D; echo $_comps[floe]'";
    assert_eq!(project.shell(zsh), "_floe\n");
}

fn schema(format: &str) -> Value {
    Project::new().floe(&format!("schema {format}")).exits(0).json()
}

fn is_valid(format: &str, yaml: &str) -> bool {
    jsonschema::validator_for(&schema(format)).unwrap().is_valid(&serde_saphyr::from_str(yaml).unwrap())
}

/// Gives a whole file, and what floe says of it. The matrix gets the required keys that it lacks.
fn read_by_floe(format: &str, yaml: &str) -> (String, Output) {
    let mut whole = yaml.to_owned();
    let required = [("axes:", " {a: [1, 2]}"), ("stages:", " {name: s, run: x}")];
    for (key, value) in required.iter().filter(|(key, _)| format == "matrix" && !yaml.contains(key)) {
        whole += &format!("\n{key}{value}");
    }
    let project = Project::with("{axes: {a: 1}, stages: {name: s, run: x}}");
    project.write("f.yaml", &whole);
    (whole, project.floe(if format == "matrix" { "plan f.yaml" } else { "plan m.yaml --agents f.yaml" }))
}

#[test]
fn the_ready_files_fit_the_schemas() {
    for (format, dir) in [("matrix", "matrices"), ("agents", "agents")] {
        let files: Vec<_> = glob::glob(&format!("{REPOSITORY}/{dir}/*.yaml")).unwrap().flatten().collect();
        assert!(!files.is_empty());
        for file in files {
            assert!(is_valid(format, &std::fs::read_to_string(&file).unwrap()), "{}", file.display());
        }
    }
}

#[test]
fn the_schemas_and_floe_accept_and_refuse_alike() {
    let good = [
        ("matrix", "x-anchors: [1]\nname: 1.5\nknown:\nenv: {A: 1, B: true}\nmodules: gcc\nsetup: [a, b]"),
        ("matrix", "axes: {a: 25.10, pe: {b: 1, c: x}, d: [{e: 1}, {e: 2}]}\ninclude: {a: 1, b: 2, c: y, e: 3}"),
        ("matrix", "exclude: {a: '>=2', reason: old}\noverrides: {when: {a: [1]}, env: {A: b}, x-why: c}"),
        ("matrix", "stages: {name: s, run: [a, true], cpus: all, shards: '2', timeout: 1h 30m, keep_going: 'yes'}"),
        (
            "matrix",
            "stages: {name: s, run: x, timeout: '01:30:00', infra_exit: 77, results: {format: junit, files: a}}",
        ),
        ("matrix", "stages: {name: s, run: x, metrics: {t: {match: 't (.*)', tolerance: 5%, better: lower}}}"),
        ("matrix", "source: {path: ., ref: }\nverify: {run: x, contains: 12}\nknown: {tests: a, ticket: 7}"),
        ("matrix", "rules: {match: oops, outcome: timeout, kinds: test, examples: [{log: oops, kind: test}]}"),
        ("agents", "listen: 8080\nx-a: b\npools: {a: , b: {cpus: 2, manual: false, slurm: {args: --qos=a}}}"),
    ];
    let bad = [
        ("matrix", "stage: []"),
        ("matrix", "axes: {a: []}"),
        ("matrix", "axes: {a: {available: rocm, rang: '>6'}}"),
        ("matrix", "stages:"),
        ("matrix", "stages: [make]"),
        ("matrix", "stages: {name: s}"),
        ("matrix", "stages: {name: s, run: x, timeout: 90}"),
        ("matrix", "stages: {name: s, run: x, cpus: 0}"),
        ("matrix", "stages: {name: s, run: x, keep_going: maybe}"),
        ("matrix", "stages: {name: s, run: x, results: junit}"),
        ("matrix", "source: {path: ., git: x}"),
        ("matrix", "source: {ref: main}"),
        ("matrix", "env: [A=1]"),
        ("matrix", "env: {A-B: 1}"),
        ("matrix", "overrides: {env: {A: b}}"),
        ("matrix", "known: {reason: any}"),
        ("matrix", "known: {outcome: infra}"),
        ("matrix", "rules: {match: oops, outcome: timeout, x-a: b}"),
        ("agents", "pools: {}"),
        ("agents", "pools: {a b: {}}"),
        ("agents", "pools: {a: {slurm: {time: 1h}}}"),
        ("agents", "pools: {a: {manual: true}}"),
        ("agents", "pools: {a: {cpus: 1, manual: true, slurm: {}}}"),
        ("agents", "pools: {a: {cpus: 1, slurm: {time: 120}}}"),
    ];
    for (cases, status) in [(&good[..], 0), (&bad[..], 2)] {
        for (format, yaml) in cases {
            let (whole, said) = read_by_floe(format, yaml);
            assert_eq!((said.exit, is_valid(format, &whole)), (status, status == 0), "{yaml}\n{}", said.stderr);
        }
    }
}

#[test]
fn the_schema_knows_confirm_and_notify() {
    for (yaml, is_good) in [
        ("confirm: 0\nnotify: {run: [a, b]}", true),
        ("notify: [{webhook: 'http://localhost/a', format: slack}, {webhook: 'http://localhost/b'}]", true),
        ("confirm: 21", false),
        ("notify: {webhook: 'http://localhost/a', format: xml}", false),
        ("notify: {webhook: 'http://localhost/a', run: b}", false),
        ("notify: {run: a, format: json}", false),
    ] {
        assert_eq!(is_valid("matrix", &read_by_floe("matrix", yaml).0), is_good, "{yaml}");
    }
}

#[test]
fn the_schemas_have_floes_own_keys_and_words_and_describe_each_key() {
    for (format, place, yaml) in [
        ("matrix", "", "zzzzzz: 1"),
        ("matrix", "/definitions/source", "source: {zzzzzz: 1}"),
        ("matrix", "/definitions/installed", "axes: {a: {available: b, zzzzzz: 1}}"),
        ("matrix", "/definitions/override", "overrides: {zzzzzz: 1}"),
        ("matrix", "/definitions/check", "verify: {zzzzzz: 1}"),
        ("matrix", "/definitions/known", "known: {zzzzzz: 1}"),
        ("matrix", "/definitions/rule", "rules: {zzzzzz: 1}"),
        ("matrix", "/definitions/example", "rules: {match: a, outcome: pass, examples: [{zzzzzz: 1}]}"),
        ("matrix", "/definitions/stage", "stages: {zzzzzz: 1}"),
        ("matrix", "/definitions/results", "stages: {name: s, run: x, results: {zzzzzz: 1}}"),
        ("matrix", "/definitions/metric", "stages: {name: s, run: x, metrics: {a: {zzzzzz: 1}}}"),
        ("matrix", "/definitions/outcome", "known: {outcome: zzzzzz}"),
        ("matrix", "/definitions/stageKind", "stages: {name: s, run: x, kind: zzzzzz}"),
        ("matrix", "/definitions/resultFormat", "stages: {name: s, run: x, results: zzzzzz}"),
        ("agents", "", "zzzzzz: 1"),
        ("agents", "/definitions/pool", "pools: {a: {zzzzzz: 1}}"),
        ("agents", "/definitions/slurm", "pools: {a: {cpus: 1, slurm: {zzzzzz: 1}}}"),
    ] {
        let said = read_by_floe(format, yaml).1.exits(2).stderr.replace("expected one of", "choose from:");
        let choices = said.split("choose from: ").nth(1).and_then(|rest| rest.lines().next()).expect(&said);
        let floes: BTreeSet<_> = choices.split(", ").map(|word| word.trim_matches('`')).collect();
        let schema = schema(format);
        let part = schema.pointer(place).unwrap();
        let schemas: BTreeSet<_> = match part["properties"].as_object() {
            Some(keys) => {
                assert!(keys.values().all(|key| key["description"].is_string()), "{format} {place}");
                assert_eq!(part["additionalProperties"], false);
                keys.keys().map(String::as_str).collect()
            }
            None => part["enum"].as_array().unwrap().iter().filter_map(Value::as_str).collect(),
        };
        assert_eq!(schemas, floes, "{format} {place}");
    }
}
