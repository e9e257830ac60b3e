//! Works out how a directory is built, and in which languages, without running any of it.

use super::language::Language;
use super::makefile::Makefile;
use crate::host;
use itertools::Itertools;
use regex::Regex;
use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

/// The walk is breadth first, so in a huge tree it is the deepest files that go unseen.
const MAX_FILES: usize = 100_000;

/// Their sources are seldom built, and should not rule out a compiler that lacks their language.
const ASIDES: [&str; 7] = ["contrib", "debian", "doc", "docs", "example", "examples", "samples"];

#[derive(Clone, Copy, PartialEq, clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum System {
    Cmake,
    Autotools,
    Make,
}

pub struct Project {
    pub build: Build,
    /// Another way to build it, which was not taken.
    pub passed_over: Option<System>,
    pub languages: Vec<Language>,
}

#[derive(strum::Display)]
pub enum Build {
    #[strum(to_string = "MFC")]
    Mfc,
    #[strum(to_string = "CMake")]
    Cmake(CmakeTests),
    #[strum(to_string = "autotools")]
    Autotools(Autotools),
    #[strum(to_string = "make")]
    Make(Makefile),
}

pub enum CmakeTests {
    Present,
    /// Behind this option, which is off.
    Optional(String),
    Absent,
}

pub struct Autotools {
    /// The command that makes `configure`, if there is anything to make it from.
    pub bootstrap: Option<String>,
    pub configure: String,
    pub has_automake: bool,
    /// Whether `make check` writes a result file for each test.
    pub has_results: bool,
    pub test_target: Option<&'static str>,
}

impl Project {
    pub fn in_dir(dir: &Path, wanted: Option<System>) -> Option<Project> {
        let first = |names: &[&'static str]| names.iter().copied().find(|name| dir.join(name).is_file());
        let makefile = first(&["GNUmakefile", "makefile", "Makefile"]);
        let may_be =
            |system, names: &[&'static str]| wanted.is_none_or(|wanted| wanted == system) && first(names).is_some();
        let is_cmake = may_be(System::Cmake, &["CMakeLists.txt"]);
        let is_autotools = may_be(System::Autotools, &["configure", "configure.ac", "configure.in", "autogen.sh"]);
        let build = if first(&["mfc.sh"]).is_some() && wanted.is_none() {
            // Its dependencies, which it fetches, need all three.
            return Some(Project { build: Build::Mfc, passed_over: None, languages: Language::ALL.into() });
        } else if is_cmake {
            Build::Cmake(cmake_tests(dir))
        } else if is_autotools {
            let has_automake = first(&["Makefile.am"]).is_some();
            let template = first(&["GNUmakefile.in", "Makefile.in"]).or(makefile);
            let own_target = template.and_then(|name| Makefile::open(dir, name).test_target());
            let autoreconf = first(&["configure.ac", "configure.in"]).map(|_| "autoreconf --install".to_owned());
            Build::Autotools(Autotools {
                bootstrap: first(&["autogen.sh"])
                    .map(|name| format!("NOCONFIGURE=1 {}", call(dir, name)))
                    .or(autoreconf),
                configure: call(dir, "configure"),
                has_automake,
                has_results: has_automake && has_automake_tests(dir),
                test_target: if has_automake { Some("check") } else { own_target },
            })
        } else {
            Build::Make(Makefile::open(dir, makefile.filter(|_| wanted.is_none_or(|wanted| wanted == System::Make))?))
        };
        let mut languages = languages(dir);
        if let Build::Make(makefile) = &build {
            languages.extend(makefile.language_of_cc().filter(|language| *language != Language::C));
        }
        if languages.is_empty() {
            languages.insert(Language::C);
        }
        let passed_over = (is_cmake && is_autotools).then_some(System::Autotools);
        Some(Project { build, passed_over, languages: languages.into_iter().collect() })
    }
}

pub fn read(file: &Path) -> String {
    let bytes = if file.is_file() { std::fs::read(file).unwrap_or_default() } else { Vec::new() };
    String::from_utf8_lossy(&bytes).into_owned()
}

pub fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

/// How to run a script, which an archive may have left without its mode.
fn call(dir: &Path, script: &str) -> String {
    let file = dir.join(script);
    let is_lame = file.exists() && rustix::fs::access(&file, rustix::fs::Access::EXEC_OK).is_err();
    format!("{}./{script}", if is_lame { "bash " } else { "" })
}

/// The project's own files: none that is hidden, or in an earlier CMake build.
fn files(root: &Path) -> Vec<PathBuf> {
    let (mut files, mut waiting) = (Vec::new(), VecDeque::from(host::entries(root)));
    while files.len() < MAX_FILES
        && let Some(path) = waiting.pop_front()
    {
        if path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".") || name == "CMakeFiles") {
            continue;
        }
        if !path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
            files.push(path);
        } else if !path.join("CMakeCache.txt").exists() {
            waiting.extend(host::entries(&path));
        }
    }
    files
}

fn languages(dir: &Path) -> BTreeSet<Language> {
    let is_aside = |file: &PathBuf| {
        file.strip_prefix(dir).is_ok_and(|below| below.iter().any(|part| ASIDES.iter().any(|aside| part == *aside)))
    };
    let (asides, main): (Vec<_>, Vec<_>) = files(dir).into_iter().partition(is_aside);
    let of = |files: Vec<PathBuf>| files.iter().filter_map(|file| Language::of_source(file)).collect::<BTreeSet<_>>();
    Some(of(main)).filter(|languages| !languages.is_empty()).unwrap_or_else(|| of(asides))
}

/// The serial harness writes no results.
fn has_automake_tests(dir: &Path) -> bool {
    let is_input = |file: &&PathBuf| file.ends_with("Makefile.am") || file.ends_with("configure.ac");
    let all = files(dir).iter().filter(is_input).map(|file| read(file)).join("\n");
    pattern(r"(?m)^TESTS\s*\+?=[ \t]*\S").is_match(&all) && !all.contains("serial-tests")
}

fn cmake_tests(dir: &Path) -> CmakeTests {
    let comment = pattern(r"(?m)^\s*#.*");
    let code = |file: &Path| comment.replace_all(&read(file), "").into_owned();
    let is_cmake = |file: &&PathBuf| file.ends_with("CMakeLists.txt") || file.extension().is_some_and(|e| e == "cmake");
    let all = files(dir).iter().filter(is_cmake).map(|file| code(file)).join("\n");
    let adds = pattern(r"(?i)\b(?:add_test|gtest_add_tests|\w+_discover_tests)\s*\(");
    let enables = pattern(r"(?i)\benable_testing\s*\(|\binclude\s*\(\s*CTest\b");
    if !(adds.is_match(&all) && enables.is_match(&all)) {
        return CmakeTests::Absent;
    }
    let top = code(&dir.join("CMakeLists.txt"));
    let option = pattern(r#"(?i)\boption\s*\(\s*(\w*TEST(?:S|ING)?)\s+"[^"]*"\s*([^\s)]*)"#);
    let options = option.captures_iter(&top).map(|found| found.extract().1).collect_vec();
    let is_off = |value: &str| ["", "OFF", "NO", "FALSE", "0"].contains(&&*value.to_uppercase());
    match options.first() {
        Some([name, _]) if options.iter().all(|[_, value]| is_off(value)) => CmakeTests::Optional((*name).to_owned()),
        _ => CmakeTests::Present,
    }
}
