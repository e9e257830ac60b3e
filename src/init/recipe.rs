//! The stages that build and test each kind of project, as YAML.

use super::language::Language;
use super::makefile::Makefile;
use super::project::{Autotools, Build, CmakeTests, Project};
use itertools::Itertools;

const LOG: &str = "floe-build.log";

pub struct Recipe {
    /// Variables beyond the toolchain's own.
    pub env: Vec<(String, String)>,
    pub stages: String,
    /// The programs that the stages call.
    pub tools: Vec<&'static str>,
    /// What the user should know about it.
    pub note: Option<String>,
}

impl Recipe {
    /// `has_mpi` is whether the compilers themselves bring MPI, as a Cray's do.
    pub fn of(project: &Project, cpus: u32, has_mpi: bool) -> Recipe {
        match &project.build {
            Build::Mfc => mfc(cpus, has_mpi),
            Build::Cmake(tests) => cmake(&project.languages, tests, cpus),
            Build::Autotools(how) => autotools(&project.languages, how, cpus),
            Build::Make(makefile) => make(&project.languages, makefile),
        }
    }
}

/// Scripts are block scalars, in which no character means anything to YAML.
fn stage(name: &str, keys: &[&str], script: &[&str]) -> String {
    let keys = keys.iter().map(|key| format!("    {key}\n")).join("");
    let script = script.iter().map(|line| format!("      {line}\n")).join("");
    format!("  - name: {name}\n{keys}    run: |\n{script}")
}

fn proof(files: &str) -> String {
    format!(
        "    # A build that calls another compiler, or none, is toolchain-drift and never a pass.\n    \
         verify:\n      - {{run: \"compiler_in {files}\", contains: $BANNER}}\n"
    )
}

fn proven_build(keys: &[&str], command: &str) -> String {
    stage("build", keys, &[&format!("{command} 2>&1 | tee {LOG}")]) + &proof(LOG)
}

fn cmake(languages: &[Language], tests: &CmakeTests, cpus: u32) -> Recipe {
    let choice =
        |language: &Language| format!("-DCMAKE_{}_COMPILER=\"${}\"", language.cmake_name(), language.variable());
    let configure =
        format!("cmake -S . -B floe-build -DCMAKE_BUILD_TYPE=Release {}", languages.iter().map(choice).join(" "));
    let note = match tests {
        CmakeTests::Present => None,
        CmakeTests::Optional(option) => Some(format!("the tests are off unless `configure` passes -D{option}=ON")),
        CmakeTests::Absent => Some("the project has no CTest tests".to_owned()),
    };
    // A stage that promises results and gives none is inconclusive.
    let results = match &note {
        None => vec!["results: ctest".to_owned()],
        Some(why) => vec![format!("# For now {why}. Once there are tests to run, add:"), "# results: ctest".to_owned()],
    };
    let stages = [
        stage("configure", &[], &[&configure]),
        proven_build(&[&format!("cpus: {cpus}")], "cmake --build floe-build --verbose --parallel $FLOE_CPUS"),
        stage(
            "test",
            &results.iter().map(String::as_str).collect_vec(),
            &["cd floe-build", "ctest --output-on-failure"],
        ),
    ];
    Recipe { env: Vec::new(), stages: stages.concat(), tools: vec!["cmake", "ctest"], note }
}

fn autotools(languages: &[Language], how: &Autotools, cpus: u32) -> Recipe {
    // Even where there is a `configure`: if git ignores it, a cell's copy has none.
    let bootstrap = how.bootstrap.as_ref().map(|command| format!("test -f configure || {command}"));
    let script = bootstrap.iter().chain([&how.configure]).map(String::as_str).collect_vec();
    let configure = stage("configure", &["# configure takes the compilers from the environment."], &script);
    let (build, verbose) = match how.has_automake {
        true => (proven_build(&[&format!("cpus: {cpus}")], "make -j $FLOE_CPUS V=1"), " VERBOSE=1"),
        false => (serial_make(""), ""),
    };
    let results = &["results: automake"][..usize::from(how.has_results)];
    let test = how.test_target.map(|target| stage("test", results, &[&format!("make {target}{verbose}")]));
    Recipe {
        env: Vec::from_iter(languages.contains(&Language::Fortran).then(|| ("F77".to_owned(), "$FC".to_owned()))),
        note: lack_of(&test),
        stages: configure + &build + &test.unwrap_or_default(),
        tools: vec!["make"],
    }
}

fn make(languages: &[Language], makefile: &Makefile) -> Recipe {
    let arguments = makefile.arguments(languages).iter().map(|word| format!(" {word}")).join("");
    let test = makefile.test_target().map(|target| stage("test", &[], &[&format!("make {target}{arguments}")]));
    let goal = makefile.build_target().map(|target| format!(" {target}")).unwrap_or_default();
    let wrappers = ["OMPI", "MPICH"].into_iter().filter(|_| makefile.uses_mpi());
    let redirect = |(mpi, language): (&str, &Language)| {
        (format!("{mpi}_{}", language.variable()), format!("${}", language.variable()))
    };
    Recipe {
        env: wrappers.cartesian_product(languages).map(redirect).collect(),
        note: lack_of(&test),
        stages: serial_make(&(goal + &arguments)) + &test.unwrap_or_default(),
        tools: vec!["make"],
    }
}

fn serial_make(arguments: &str) -> String {
    let advice = [
        "# --trace shows even the commands that the makefile hides.",
        "# If it is safe in parallel, set `cpus` and add -j $FLOE_CPUS.",
    ];
    proven_build(&advice, &format!("make --trace{arguments}"))
}

fn lack_of(test: &Option<String>) -> Option<String> {
    test.is_none().then(|| "the makefile has no `check` or `test` target, so the matrix only builds".to_owned())
}

fn mfc(cpus: u32, has_mpi: bool) -> Recipe {
    // An MPI's Fortran module suits only the compiler that built it.
    let options = format!("-j $FLOE_CPUS --no-gpu{}", if has_mpi { "" } else { " --no-mpi" });
    let cpus = format!("cpus: {cpus}");
    let stages = [
        stage("fetch", &["# This needs the internet.", &cpus], &[&format!("./mfc.sh build --deps-only {options}")]),
        stage(
            "build",
            &["# Never call `mfc.sh load` here: it resets the modules.", &cpus],
            &[&format!("./mfc.sh test -vv --dry-run -a {options}")],
        ),
        proof("build/staging/*/compile_commands.json"),
        stage("test", &[&cpus, "results: mfc"], &[&format!("./mfc.sh test --no-build -a {options}")]),
    ];
    let note = format!(
        "this builds for CPUs{}; `floe init frontier-mfc` writes a matrix for GPUs",
        if has_mpi { "" } else { ", without MPI" }
    );
    Recipe { env: Vec::new(), stages: stages.concat(), tools: vec!["cmake", "python3"], note: Some(note) }
}
