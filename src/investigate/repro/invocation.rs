//! One compiler command that runs in a copy of its inputs, and the ways to vary it.

use crate::host::{self, Finished};
use crate::model::{base_name, is_source_file, pasteable};
use anyhow::Result;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Invocation {
    /// Relative to the inputs.
    pub dir: PathBuf,
    pub words: Vec<String>,
    /// What the build had set, if the bug needs it.
    pub env: Vec<(String, String)>,
}

/// Options whose next word is no input.
const WITH_A_VALUE: [&str; 8] = ["-o", "-MF", "-MT", "-MQ", "-include", "-imacros", "-J", "-I"];

pub fn is_source(word: &str) -> bool {
    is_source_file(word) || word.ends_with(".i") || word.ends_with(".ii")
}

/// The positions of the words that name a source file, an object or an archive.
pub fn input_positions(words: &[String]) -> Vec<usize> {
    let is_input = |word: &str| {
        !word.starts_with('-') && (is_source(word) || [".o", ".obj", ".a"].iter().any(|end| word.ends_with(end)))
    };
    (1..words.len()).filter(|at| is_input(&words[*at]) && !WITH_A_VALUE.contains(&&*words[at - 1])).collect()
}

impl Invocation {
    /// Runs it in a scratch copy of `inputs`, which `prepare` may change first.
    pub fn run(&self, inputs: &Path, seconds: f64, prepare: impl FnOnce(&Path) -> Result<()>) -> Result<Finished> {
        let scratch = tempfile::tempdir()?;
        let copy = scratch.path().join("inputs");
        host::private_dir(&copy.join(&self.dir))?;
        host::copy_tree(inputs, &copy, &|_| true)?;
        prepare(&copy)?;
        let mut env = host::own_env();
        self.env.iter().for_each(|(name, value)| env.set(name, value));
        // A compiler that crashes leaves its temporary files.
        env.set("TMPDIR", scratch.path());
        let mut command = host::bash(&format!("{} 2>&1", self.text()), &env);
        Ok(host::run(command.current_dir(copy.join(&self.dir)), Duration::from_secs_f64(seconds))?)
    }

    pub fn text(&self) -> String {
        self.words.iter().map(|word| pasteable(word)).join(" ")
    }

    pub fn with_program(&self, program: &str) -> Invocation {
        Invocation { words: [&[program.to_owned()], &self.words[1..]].concat(), ..self.clone() }
    }

    /// The same command, at each lower level of optimisation, the highest first.
    pub fn gentler(&self) -> Vec<(String, Invocation)> {
        let flag = if base_name(&self.words[0]).contains("lld") { "--lto-O" } else { "-O" };
        let level = |word: &String| match word.strip_prefix(flag).or(word.strip_prefix("-plugin-opt=O"))? {
            "fast" => Some(4),
            "s" | "z" => Some(2),
            "" | "g" => Some(1),
            digit => digit.parse::<u32>().ok(),
        };
        // Without a flag GCC and Clang do not optimise, but CCE, Intel and the linkers do.
        let is_plain = ["gcc", "g++", "gfortran", "lang"].iter().any(|name| base_name(&self.words[0]).contains(name));
        let own = self.words.iter().rev().find_map(level).unwrap_or(if is_plain { 0 } else { 2 });
        let lowered = |lower: u32| {
            let (flag, others) = (format!("{flag}{lower}"), self.words.iter().filter(|word| level(word).is_none()));
            (flag.clone(), Invocation { words: others.cloned().chain([flag]).collect(), ..self.clone() })
        };
        (0..own.min(4)).rev().map(lowered).collect()
    }

    /// The options alone: no input, no output, and nothing that writes dependencies.
    pub fn options(&self) -> Vec<String> {
        let inputs = input_positions(&self.words);
        let is_output = |word: &str| ["-o", "-MF", "-MT", "-MQ"].contains(&word);
        let is_kept = |at: &usize| {
            let word = &*self.words[*at];
            !inputs.contains(at)
                && !is_output(word)
                && !is_output(&self.words[at - 1])
                && !["-c", "-S", "-MD", "-MMD", "-MP"].contains(&word)
        };
        (1..self.words.len()).filter(is_kept).map(|at| self.words[at].clone()).collect()
    }

    /// Without what only the preprocessor reads.
    pub fn without_preprocessing(&self) -> Invocation {
        let takes_next = |word: &str| ["-D", "-U", "-include", "-imacros", "-MF", "-MT", "-MQ"].contains(&word);
        let is_its = |word: &str| {
            takes_next(word)
                || word.starts_with("-D")
                || word.starts_with("-U")
                || ["-MD", "-MMD", "-MP", "-cpp"].contains(&word)
        };
        let kept = (0..self.words.len())
            .filter(|at| *at == 0 || !is_its(&self.words[*at]) && !takes_next(&self.words[at - 1]));
        Invocation { words: kept.map(|at| self.words[at].clone()).collect(), ..self.clone() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn command(text: &str) -> Invocation {
        Invocation { dir: PathBuf::new(), words: shlex::split(text).unwrap(), env: Vec::new() }
    }

    #[test]
    fn lower_levels_start_below_the_one_in_force() {
        for (text, levels) in [
            ("gfortran-12 -O1 -O3 -c a.f90", "-O2 -O1 -O0"),
            ("clang -Ofast -c a.c", "-O3 -O2 -O1 -O0"),
            ("gcc -c a.c", ""),
            ("ftn -c a.f90", "-O1 -O0"),
            ("ld.lld-16 -O3 -plugin-opt=O1 a.o", "--lto-O0"),
        ] {
            assert_eq!(command(text).gentler().iter().map(|(flag, _)| flag).join(" "), levels, "{text}");
        }
        assert_eq!(command("cc -O3 -c a.c -O2").gentler()[0].1.text(), "cc -c a.c -O1");
    }

    #[test]
    fn an_output_is_never_taken_for_an_input() {
        let own = command("x86_64-linux-gnu-gcc-12 -DX=1 -MD -MT a.o -MF a.d -o a.o -c src/a.c -I inc");
        assert_eq!([&*own.words[0], "cc1", "mpirun"].map(crate::model::is_compiler), [true, false, false]);
        assert_eq!(input_positions(&own.words), [10]);
        assert_eq!(own.options(), ["-DX=1", "-I", "inc"]);
        assert_eq!(own.without_preprocessing().words[1..], ["-o", "a.o", "-c", "src/a.c", "-I", "inc"]);
    }
}
