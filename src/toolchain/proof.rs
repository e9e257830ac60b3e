//! Proves that a job's environment holds the toolchain that its cell asked for.

use super::culprit::culprit;
use super::modules::{ModuleSystem, loaded_modules, loaded_names, split_module};
use super::probes::{Answers, Probe, probes_of};
use crate::host;
use crate::model::{DEFAULT, Env, Finding, ModuleCommand, Outcome, Used, Verb};
use std::collections::BTreeMap;

/// Proves the jobs of one sweep on one node.
pub struct Prover {
    pub modules: ModuleSystem,
    answers: Answers,
}

pub struct Request<'a> {
    pub commands: &'a [ModuleCommand],
    /// The environment after the modules and `setup`.
    pub env: &'a Env,
    /// The variables that the matrix sets to plain text.
    pub own: &'a [&'a str],
    /// Whether the stage is one that builds.
    pub compiles: bool,
}

/// A module that must be loaded.
struct Wanted {
    /// As typed: `cce`, `cce/21` or `cce/21.0.2`.
    name: String,
    /// The release that selects it, if the matrix does not ask for it itself.
    by: Option<String>,
}

impl Wanted {
    fn is_met_by(&self, full: &str) -> bool {
        full.strip_prefix(&self.name).is_some_and(|rest| {
            rest.is_empty() || rest.starts_with(['/', '.', '-']) && (self.name.contains('/') || rest.starts_with('/'))
        })
    }

    fn module(&self) -> &str {
        split_module(&self.name).0
    }

    /// What is loaded under its name. Of two versions, the later is in force.
    fn found<'e>(&self, env: &'e Env) -> Option<&'e str> {
        loaded_names(env).filter(|full| self.is_met_by(full) || split_module(full).0 == self.module()).last()
    }

    fn holds(&self, env: &Env) -> bool {
        self.found(env).is_some_and(|full| self.is_met_by(full))
    }
}

/// What the commands ask for, less what they take back themselves.
fn asked(commands: &[ModuleCommand]) -> Vec<Wanted> {
    let mut wanted: Vec<Wanted> = Vec::new();
    for command in commands {
        let dropped = match command.verb {
            Verb::Purge | Verb::Reset => {
                wanted.clear();
                &[]
            }
            Verb::Unload => &command.words[..],
            Verb::Swap => &command.words[..1],
            _ => &[],
        };
        wanted.retain(|module| !dropped.iter().any(|name| split_module(name).0 == module.module()));
        for name in command.loads() {
            let new = Wanted { name: name.strip_suffix(&format!("/{DEFAULT}")).unwrap_or(name).to_owned(), by: None };
            // A later version replaces an earlier one on purpose; a later bare name does not.
            if new.name.contains('/') {
                wanted.retain(|module| module.module() != new.module());
            }
            wanted.push(new);
        }
    }
    wanted
}

/// Whether the commands ask for a module, by its name or through the release that selects it.
pub(super) fn asks_for(commands: &[ModuleCommand]) -> impl Fn(&str) -> bool {
    let asked = asked(commands);
    move |module| asked.iter().any(|wanted| wanted.module() == module || module == "cce" && wanted.module() == "cpe")
}

fn spaced(full: &str) -> String {
    let (name, version) = split_module(full);
    format!("{name} {version}").trim_end().to_owned()
}

pub(super) fn drift(summary: String, identity: &[&str]) -> Finding {
    Finding::plain(Outcome::ToolchainDrift, summary, identity)
}

impl Prover {
    pub fn new(base: Env) -> Prover {
        Prover { modules: ModuleSystem::new(base), answers: Answers::default() }
    }

    /// What the job would really use, and the first way in which that is not what was asked.
    pub fn prove(&self, request: &Request) -> (Used, Option<Finding>) {
        let mut used = Used { modules: loaded_modules(request.env), env: steering(request), ..Used::default() };
        if request.commands.is_empty() {
            // Nothing was asked, so nothing can be wrong; but a change should say which compiler moved.
            let probes = ["gcc", "llvm", "cce"]
                .into_iter()
                .filter(|_| request.compiles)
                .flat_map(|module| probes_of(module, request.env));
            let answer = |probe: &Probe| {
                Some((probe.program().to_owned(), probe.answer(&self.output(probe, request.env).ok()?)?))
            };
            used.tools = probes.filter_map(answer).collect();
            return (used, None);
        }
        let mut wanted = asked(request.commands);
        for module in wanted.iter_mut().filter(|module| !module.holds(request.env)) {
            if let Some(real) = self.behind_alias(request.commands, module) {
                module.name = real;
            }
        }
        wanted.extend(self.selected_by_release(request, &wanted));
        let unmet =
            wanted.iter().find(|module| !module.holds(request.env)).map(|module| self.module_drift(request, module));
        let contradicted = self.ask_tools(request, &wanted, &mut used);
        (used, unmet.or(contradicted))
    }

    /// What a name such as `cce/stable` gave when it was loaded: `LOADEDMODULES` holds only real
    /// names. A version with a digit is never taken for an alias, since it says what must be there.
    fn behind_alias(&self, commands: &[ModuleCommand], wanted: &Wanted) -> Option<String> {
        let version = split_module(&wanted.name).1;
        if version.is_empty() || version.contains(|c: char| c.is_ascii_digit()) {
            return None;
        }
        let index = commands.iter().rposition(|command| command.loads().contains(&wanted.name))?;
        let mut so_far = commands[..=index].to_vec();
        let words = &mut so_far[index].words;
        words.truncate(words.iter().rposition(|word| *word == wanted.name)? + 1);
        wanted.found(&*self.modules.load(&so_far).ok()?).map(str::to_owned)
    }

    /// The CCE that a `cpe` selects by itself, unless the matrix pins one or uses none.
    fn selected_by_release(&self, request: &Request, asked: &[Wanted]) -> Option<Wanted> {
        let release = asked.iter().find(|module| module.module() == "cpe")?;
        let pinned = asked.iter().any(|module| module.name.starts_with("cce/"));
        if pinned || !loaded_modules(request.env).contains_key("cce") {
            return None;
        }
        let mut alone: Vec<_> = request
            .commands
            .iter()
            .filter(|command| matches!(command.verb, Verb::Use | Verb::Reset))
            .cloned()
            .collect();
        alone.push(ModuleCommand::load(&release.name));
        Some(Wanted { name: format!("cce/{}", self.modules.picked(alone, "cce")?), by: Some(release.name.clone()) })
    }

    fn module_drift(&self, request: &Request, wanted: &Wanted) -> Finding {
        let by = wanted.by.as_ref().map(|release| format!(" (as {release} selects)")).unwrap_or_default();
        let found = wanted.found(request.env).map_or(format!("no {}", wanted.module()), spaced);
        let culprit = culprit(&self.modules, request.commands, &|env| wanted.holds(env));
        let cause = culprit
            .as_ref()
            .map_or("the module commands never gave it".to_owned(), |name| format!("{name} changed it"));
        let summary = format!("asked for {}{by}, found {found}: {cause}", spaced(&wanted.name));
        let hint = match &culprit {
            Some(name) => format!("load {} on a line of its own after {name}, or leave that out", wanted.name),
            None => "put `cpe/X` on a line of its own: it moves the defaults only for the next command".to_owned(),
        };
        Finding {
            hint: Some(hint).filter(|_| culprit.is_some() || wanted.by.is_some()),
            evidence: vec![format!("LOADEDMODULES={}", request.env.get("LOADEDMODULES").unwrap_or_default())],
            ..drift(summary, &[wanted.module(), culprit.as_deref().map_or("", |name| split_module(name).0)])
        }
    }

    /// Records what each tool says. Only a module that was asked for can be contradicted, since
    /// one that came along as a dependency need not be first on `PATH`.
    fn ask_tools(&self, request: &Request, wanted: &[Wanted], used: &mut Used) -> Option<Finding> {
        let mut first = None;
        for (module, version) in &used.modules {
            let is_asked = wanted
                .iter()
                .any(|wanted| wanted.module() == module || module == "cce" && wanted.module() == "PrgEnv-cray");
            for probe in probes_of(module, request.env) {
                let output = match self.output(probe, request.env) {
                    Ok(output) => output,
                    Err(problem) => return Some(Finding::plain(Outcome::Infra, problem, &[&probe.run])),
                };
                let answer = probe.answer(&output);
                let agrees = answer.as_ref().map_or(probe.optional, |answer| probe.agrees(answer, version));
                if is_asked && !agrees && first.is_none() {
                    first = Some(self.tool_drift(request, probe, (module, version), &output));
                }
                used.tools.extend(answer.map(|answer| (probe.label(module), answer)));
            }
        }
        first
    }

    pub(super) fn output(&self, probe: &Probe, env: &Env) -> Result<String, String> {
        self.answers.output(probe, env, |name| {
            name == "PATH" || name == "LD_LIBRARY_PATH" || name.starts_with("BASH_FUNC_") || steers(name)
        })
    }

    fn tool_drift(&self, request: &Request, probe: &Probe, (module, version): (&str, &str), output: &str) -> Finding {
        let answer = |env: &Env| probe.answer(&self.output(probe, env).ok()?);
        let culprit = culprit(&self.modules, request.commands, &|env| {
            answer(env).is_some_and(|said| probe.agrees(&said, version))
        });
        let program = host::which(probe.program(), request.env.get("PATH")).filter(|_| probe.program() != "cat");
        let found = match probe.answer(output) {
            Some(answer) => format!("`{}` says {answer}", probe.run),
            None if program.is_none() => format!("there is no `{}` on PATH", probe.program()),
            None => format!("`{}` says \"{}\"", probe.run, output.lines().next().unwrap_or_default()),
        };
        let cause = culprit.as_ref().map(|name| format!(": {name} changed it")).unwrap_or_default();
        let summary = format!("asked for {}, but {found}{cause}", format!("{module} {version}").trim_end());
        let place = program.map(|path| format!("{} is {}", probe.program(), path.display()));
        Finding {
            evidence: place.into_iter().chain(output.lines().take(3).map(str::to_owned)).collect(),
            ..drift(summary, &[module, &probe.run, culprit.as_deref().map_or("", |name| split_module(name).0)])
        }
    }
}

/// Whether a variable steers compilers or their runtimes.
fn steers(name: &str) -> bool {
    const EXACT: [&str; 14] = [
        "CC",
        "CXX",
        "FC",
        "F77",
        "F90",
        "CFLAGS",
        "CXXFLAGS",
        "CPPFLAGS",
        "FFLAGS",
        "FCFLAGS",
        "LDFLAGS",
        "PE_ENV",
        "ROCM_PATH",
        "CUDA_HOME",
    ];
    const FAMILIES: [&str; 17] = [
        "CRAY_CCE_",
        "CRAY_ACC",
        "CRAY_CPU_TARGET",
        "CRAY_OMP_",
        "CRAYPE_LINK",
        "CCC_",
        "FTN_",
        "OMP_",
        "ACC_",
        "GOMP_",
        "HSA_",
        "HIPCC_",
        "LIBOMPTARGET_",
        "MPICH_",
        "NVCC_",
        "NVCOMPILER_",
        "OMPI_",
    ];
    EXACT.contains(&name) || FAMILIES.iter().any(|family| name.starts_with(family))
}

/// The variables worth storing: those that steer a compiler or that the matrix spells out, but none
/// whose name suggests a secret, and no URL that may hold one.
fn steering(request: &Request) -> BTreeMap<String, String> {
    let secret = |name: &str| {
        ["TOKEN", "SECRET", "PASS", "KEY", "CRED", "AUTH", "LICEN", "COOKIE"]
            .iter()
            .any(|word| name.to_uppercase().contains(word))
    };
    let pairs = request.env.iter().filter_map(|(name, value)| Some((name.to_str()?, value)));
    let kept = pairs.filter(|(name, _)| (steers(name) || request.own.contains(name)) && !secret(name));
    let has_login = |value: &str| value.split_once("://").is_some_and(|(_, rest)| rest.contains(['@', '?']));
    kept.map(|(name, value)| (name.to_owned(), value.to_string_lossy().into_owned()))
        .filter(|(_, value)| !has_login(value))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unmet(lines: &[&str], loaded: &str) -> Vec<String> {
        let commands: Vec<_> = lines.iter().filter_map(|line| ModuleCommand::parse(line).unwrap()).collect();
        let env = Env::from_block(format!("LOADEDMODULES={loaded}").as_bytes());
        asked(&commands).into_iter().filter(|wanted| !wanted.holds(&env)).map(|wanted| wanted.name).collect()
    }

    #[test]
    fn a_partial_version_is_met_by_whole_components_only() {
        assert!(unmet(&["cce/21 cmake"], "cce/21.0.2:cmake/3.30").is_empty());
        assert_eq!(unmet(&["cpe/25.1 cray"], "cpe/25.10:cray-mpich/8"), ["cpe/25.1", "cray"]);
    }

    #[test]
    fn what_the_commands_take_back_is_not_asked_for() {
        assert!(unmet(&["rocm/6 cce/19", "unload rocm", "swap cce cce/21"], "cce/21.0.2").is_empty());
        assert!(unmet(&["cce/19", "purge", "gcc"], "gcc/13").is_empty());
        assert_eq!(unmet(&["cce/21", "cce"], "cce/18.0.1"), ["cce/21"]);
    }

    #[test]
    fn of_two_loaded_versions_the_later_counts() {
        assert_eq!(unmet(&["cce/21 profiler"], "cce/21.0.0:cce/18.0.1:profiler/1"), ["cce/21"]);
    }

    #[test]
    fn an_alias_asks_for_the_version_that_it_gave() {
        let module = "() { for name in ${@:2}; do case $name in
            mpi/stable | mpi/9) export LOADEDMODULES=mpi/8.1 ;;
            profiler) export LOADEDMODULES=mpi/7.0:profiler ;;
        esac; done; }";
        let prover = Prover::new(Env::from_block(format!("BASH_FUNC_module%%={module}").as_bytes()));
        let drift = |line: &str| {
            let commands = [ModuleCommand::parse(line).unwrap().unwrap()];
            let env = prover.modules.load(&commands).unwrap();
            let (_, drift) = prover.prove(&Request { commands: &commands, env: &env, own: &[], compiles: false });
            drift.map(|finding| finding.summary)
        };
        assert_eq!(drift("mpi/stable"), None);
        assert_eq!(drift("mpi/stable profiler").unwrap(), "asked for mpi 8.1, found mpi 7.0: profiler changed it");
        assert!(drift("mpi/9").is_some());
    }
}
