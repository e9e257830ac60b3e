//! Reads a makefile as text, for its targets and the variables that name its compilers.
//!
//! Asking make itself would run the project's `$(shell ...)` calls in the user's own directory.

use super::language::Language;
use super::project::{pattern, read};
use crate::model::shell_word;
use itertools::Itertools;
use std::path::Path;

/// Ends a chain of files that include each other.
const MAX_DEPTH: usize = 4;

pub struct Makefile(String);

/// A line such as `CC = ccache g++ -std=c++17`.
#[derive(PartialEq)]
struct Assignment<'a> {
    name: &'a str,
    before: &'a str,
    program: &'a str,
    after: &'a str,
    language: Language,
}

impl Assignment<'_> {
    fn is_mpi(&self) -> bool {
        self.program.rsplit('/').next().is_some_and(|name| name.starts_with("mpi"))
    }
}

impl Makefile {
    pub fn open(dir: &Path, name: &str) -> Makefile {
        Makefile(with_includes(dir, name, MAX_DEPTH))
    }

    pub fn test_target(&self) -> Option<&'static str> {
        self.first_of(&["check", "test"])
    }

    /// The goal to name where a bare `make` would only print its help.
    pub fn build_target(&self) -> Option<&'static str> {
        let stated =
            pattern(r"(?m)^\.DEFAULT_GOAL\s*:?=\s*(\S+)").captures(&self.0).map(|line| line.extract::<1>().1[0]);
        let default = stated.or_else(|| self.targets().into_iter().find(|target| !target.starts_with(['.', '%'])));
        self.first_of(&["all", "build", "lib"]).filter(|_| matches!(default, Some("help" | "usage")))
    }

    fn first_of(&self, wanted: &[&'static str]) -> Option<&'static str> {
        let targets = self.targets();
        wanted.iter().copied().find(|target| targets.contains(target))
    }

    /// A line with `=` before any recipe or comment sets a variable, and is no rule.
    fn targets(&self) -> Vec<&str> {
        let rule = pattern(r"(?m)^([^\t\n#:=][^\n#:=]*):[^\n=;#]*(?:[;#]|$)");
        rule.captures_iter(&self.0).flat_map(|rule| rule.extract::<1>().1[0].split_whitespace()).collect()
    }

    /// A makefile that says `CC = g++` needs a C++ compiler, whatever its files are called.
    pub fn language_of_cc(&self) -> Option<Language> {
        self.assignments().iter().find(|assignment| assignment.name == "CC").map(|assignment| assignment.language)
    }

    pub fn uses_mpi(&self) -> bool {
        self.assignments().iter().any(Assignment::is_mpi)
    }

    /// Shell words for make's command line, which outranks the makefile as the environment does not.
    pub fn arguments(&self, languages: &[Language]) -> Vec<String> {
        let assignments = self.assignments();
        let own = assignments.iter().filter(|assignment| languages.contains(&assignment.language));
        let usual = languages.iter().map(|language| (language.variable(), *language));
        let names = own.clone().map(|assignment| (assignment.name, assignment.language)).chain(usual);
        let argument = |(name, language): (&str, Language)| {
            let choices = own.clone().filter(|assignment| assignment.name == name).dedup().collect_vec();
            let word = |text: &str| if text.is_empty() { String::new() } else { shell_word(text) };
            let compiler = match choices.first() {
                // The wrapper stays, and the environment tells it which compiler to call.
                Some(first) if choices.iter().all(|choice| choice.is_mpi()) => word(first.program),
                _ => format!("\"${}\"", language.variable()),
            };
            match choices[..] {
                [only] => format!("{name}={}{compiler}{}", word(only.before), word(only.after)),
                // Which of several branches holds is for make to say, so none lends its flags.
                _ => format!("{name}={compiler}"),
            }
        };
        names.unique_by(|(name, _)| *name).map(argument).collect()
    }

    fn assignments(&self) -> Vec<Assignment<'_>> {
        let line = pattern(r"(?m)^ *(?:export +)?(\w+)[ \t]*(?::{1,2}|\?)?=[ \t]*((?:s?ccache +)?)([^\s#]+)([^\n#]*)");
        let assignments = line.captures_iter(&self.0).filter_map(|found| {
            let (_, [name, before, program, after]) = found.extract();
            // `COMPILER = gcc` may be a word that conditionals compare, and not a program.
            let is_run = [format!("$({name}) "), format!("${{{name}}} ")].iter().any(|call| self.0.contains(call));
            let is_usual = Language::ALL.iter().any(|language| language.variable() == name);
            let language = Language::of_compiler(program).filter(|_| is_run || is_usual)?;
            Some(Assignment { name, before, program, after: after.trim_end(), language })
        });
        assignments.collect()
    }
}

fn with_includes(dir: &Path, name: &str, depth: usize) -> String {
    let text = read(&dir.join(name)).replace("\\\n", " ");
    let include = pattern(r"(?m)^ *[-s]?include +([^\n#]+)");
    let names = include.captures_iter(&text).filter_map(|line| line.get(1)).filter(|_| depth > 0);
    let included = names.flat_map(|names| names.as_str().split_whitespace()).unique();
    let included = included.map(|name| with_includes(dir, name, depth - 1)).join("\n");
    format!("{text}\n{included}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_rule_is_a_test_target() {
        for (text, target) in [
            ("test: all\n\t./run", Some("test")),
            ("test:\ncheck: test", Some("check")),
            ("all check :: x", Some("check")),
            ("check: ; A=1 ./run", Some("check")),
            ("check: all # with A=1", Some("check")),
            (".PHONY: check\nall: test\nspellcheck:\ntest.o: test.c", None),
            ("test := 1\ncheck: CFLAGS += -g\n# test:\nall:\n\techo test: done", None),
        ] {
            assert_eq!(Makefile(text.to_owned()).test_target(), target, "{text}");
        }
    }

    #[test]
    fn a_goal_is_named_only_if_the_default_is_help() {
        for (text, target) in [
            (".PHONY: all\nhelp:\nlib:\nall: lib", Some("all")),
            ("build:\nhelp:\n.DEFAULT_GOAL := help", Some("build")),
            ("solver:\nhelp:\nall:", None),
        ] {
            assert_eq!(Makefile(text.to_owned()).build_target(), target, "{text}");
        }
    }

    #[test]
    fn each_variable_that_names_a_compiler_gets_the_cells() {
        use Language::*;
        for (text, language, arguments) in [
            ("", C, r#"CC="$CC""#),
            ("CC = gcc -std=c99 $(X) # old\nCXX = g++", C, r#"CC="$CC"' -std=c99 $(X)'"#),
            ("CC := ccache /usr/bin/g++-9", Cxx, r#"CC='ccache '"$CXX" CXX="$CXX""#),
            ("F90 ?= gfortran\nx:\n\t$(F90) x.f90", Fortran, r#"F90="$FC" FC="$FC""#),
            ("FC = ifort -fast\nFC = gfortran -O3", Fortran, r#"FC="$FC""#),
            ("CC = mpicc", C, "CC=mpicc"),
            ("KIND = gcc\nifeq ($(KIND),gcc)", C, r#"CC="$CC""#),
        ] {
            assert_eq!(Makefile(text.to_owned()).arguments(&[language]).join(" "), arguments, "{text}");
        }
    }
}
