//! Looks at the compilers of a running job, since a script of its own may have changed the toolchain unseen.

use crate::host::{self, Process};
use crate::model::{Env, Finding, is_compiler, is_source_file};
use crate::toolchain::{Proven, Prover};
use std::path::Path;
use std::time::{Duration, Instant};

/// Listing a node's processes takes milliseconds, so the looks thin out as a job grows old.
const FIRST_LOOK: Duration = Duration::from_millis(50);
const LONGEST_WAIT: Duration = Duration::from_secs(5);
const MAX_ENVIRONMENTS: usize = 16;

pub struct Lookout {
    compilers: Option<Proven>,
    started: Instant,
    next: Duration,
    /// One for each distinct toolchain.
    seen: Vec<Compilation>,
}

struct Compilation {
    /// Only the program and its source: other arguments may hold a secret.
    line: String,
    env: Env,
    /// Of a compiler that was called by some other path, `PATH` says nothing.
    is_on_path: bool,
}

impl Compilation {
    /// Other processes prove nothing: between a `purge` and a `load`, the modules are rightly missing.
    fn of(process: Process) -> Option<Compilation> {
        let words = process.command_line();
        let program = words.first().filter(|program| is_compiler(program))?;
        let source = words.iter().find(|word| is_source_file(word))?;
        let (env, dir) = (process.environment()?, Path::new(program).parent()?);
        let is_on_path =
            !program.contains('/') || std::env::split_paths(env.get("PATH").unwrap_or_default()).any(|own| own == dir);
        Some(Compilation { line: format!("{program} {source}"), env, is_on_path })
    }

    fn toolchain(&self) -> ([Option<&str>; 2], bool) {
        (["PATH", "LOADEDMODULES"].map(|name| self.env.get(name)), self.is_on_path)
    }
}

impl Lookout {
    pub fn new(proven: &Proven) -> Lookout {
        Lookout { compilers: proven.compilers(), started: Instant::now(), next: FIRST_LOOK, seen: Vec::new() }
    }

    /// Looks at the processes below a keeper, if it is time to.
    pub fn glance(&mut self, keeper: u32) {
        let age = self.started.elapsed();
        if self.compilers.is_none() || age < self.next {
            return;
        }
        self.next = age + (age / 5).clamp(FIRST_LOOK, LONGEST_WAIT);
        for new in host::descendants(keeper).into_iter().filter_map(Compilation::of) {
            if self.seen.len() < MAX_ENVIRONMENTS && self.seen.iter().all(|old| old.toolchain() != new.toolchain()) {
                self.seen.push(new);
            }
        }
    }

    /// It may run the tools, so it is for when the job has ended.
    pub fn drift(&self, prover: &Prover) -> Option<Finding> {
        let compilers = self.compilers.as_ref()?;
        self.seen.iter().find_map(|Compilation { line, env, is_on_path }| {
            // An environment that was emptied says nothing of modules.
            let of_modules = env.get("FLOE_CELL").and_then(|_| compilers.changed_modules(env));
            let drift = of_modules.or_else(|| is_on_path.then(|| compilers.changed_tools(prover, env))?)?;
            Some(Finding { evidence: vec![format!("while running {line}")], ..drift })
        })
    }
}
