//! Looks at the compilers of a running job, since a script of its own may have loaded other modules unseen.

use crate::host::{self, Process};
use crate::model::{Finding, ModuleCommand, is_source_file};
use crate::toolchain;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

/// Listing a node's processes takes milliseconds, so the looks thin out as a job grows old.
const FIRST_LOOK: Duration = Duration::from_millis(50);
const LONGEST_WAIT: Duration = Duration::from_secs(5);

pub struct Lookout<'a> {
    commands: &'a [ModuleCommand],
    compilers: BTreeMap<String, String>,
    started: Instant,
    next: Duration,
    pub drift: Option<Finding>,
}

impl<'a> Lookout<'a> {
    pub fn new(commands: &'a [ModuleCommand], proven: &BTreeMap<String, String>) -> Lookout<'a> {
        let mut compilers = proven.clone();
        compilers.retain(|module, _| toolchain::has_probe(module));
        Lookout { commands, compilers, started: Instant::now(), next: FIRST_LOOK, drift: None }
    }

    /// Looks at the processes below a keeper, if it is time to.
    pub fn glance(&mut self, keeper: u32) {
        let age = self.started.elapsed();
        if age < self.next || self.commands.is_empty() || self.compilers.is_empty() || self.drift.is_some() {
            return;
        }
        self.next = age + (age / 5).clamp(FIRST_LOOK, LONGEST_WAIT);
        // Other processes prove nothing: between a `purge` and a `load`, the modules are rightly missing.
        let builders = host::descendants(keeper).into_iter().filter(|process| builds(&process.command_line()));
        // One that was given an empty environment says nothing of modules.
        let mut envs = builders.filter_map(Process::environment).filter(|env| env.get("FLOE_CELL").is_some());
        self.drift = envs.find_map(|env| toolchain::changed_modules(self.commands, &self.compilers, &env));
    }
}

fn builds(words: &[String]) -> bool {
    let Some((program, arguments)) = words.split_first() else { return false };
    let is_source = |word: &String| is_source_file(word) && !word.contains(' ');
    matches!(program.rsplit('/').next(), Some("make" | "gmake" | "ninja"))
        || arguments.iter().any(|word| word == "-c" || word == "-o") && arguments.iter().any(is_source)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_compilers_and_build_tools_are_looked_at() {
        for (line, is_one) in [
            ("ftn -O2 -c flux.F90", true),
            ("/usr/lib/gcc/cc1 main.c -o main.s", true),
            ("/usr/bin/gmake -j8", true),
            ("lua /opt/lmod bash load cce/21.0.2", false),
            ("cp flux.f90 old.f90", false),
            ("bash -c 'module purge; ftn -c flux.f90'", false),
            ("", false),
        ] {
            assert_eq!(builds(&shlex::split(line).unwrap()), is_one, "{line}");
        }
    }
}
