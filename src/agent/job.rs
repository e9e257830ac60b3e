//! One attempt, from its directory to its result.

use super::board::Handle;
use super::keeper::Keepers;
use super::leftovers::{Leftovers, Listing};
use super::lookout::Lookout;
use super::shell::{Exit, Script, Shell};
use super::variables::GPU_VARIABLES;
use super::workspace::{self, ResultFiles};
use crate::classify::{self, Recorder, RuleSet};
use crate::host::StateDir;
use crate::model::*;
use crate::protocol::{Brief, Delivery, Job};
use crate::slurm;
use crate::toolchain::{LoadError, Proven, Prover};
use itertools::Itertools;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

/// The agent's own place.
pub struct Site {
    pub state: StateDir,
    pub env: Env,
    pub node: String,
    pub cpus: u32,
    pub health: Option<String>,
    /// `false` if its environment is only that of whichever command happened to start the daemon.
    pub has_own_gpus: bool,
}

/// What the jobs of one sweep share on an agent.
pub struct Context {
    pub inputs: Inputs,
    /// The submitter's environment, with the agent's Slurm and GPU variables.
    pub(super) prover: Prover,
    pub rules: RuleSet,
}

impl Context {
    pub fn new(Brief { inputs, env }: Brief, site: &Site) -> Context {
        let is_of_the_node =
            |name: &str| slurm::is_slurm_variable(name) || site.has_own_gpus && GPU_VARIABLES.contains(&name);
        let mut base = env.only(|name| {
            (!is_of_the_node(name) || name.starts_with("SLURM_CONF")) && !["PWD", "OLDPWD"].contains(&name)
        });
        base.extend(&site.env.only(is_of_the_node));
        Context { rules: RuleSet::new(&inputs.spec.rules), prover: Prover::new(base), inputs }
    }
}

/// The attempt has no result: the agent must go, since its keeper is dead or was signalled.
pub struct Disturbed(pub String);

impl From<std::io::Error> for Disturbed {
    fn from(error: std::io::Error) -> Disturbed {
        Disturbed(format!("lost hold of a job ({error})"))
    }
}

pub struct Attempt<'a> {
    pub job: &'a Job,
    pub context: &'a Context,
    pub site: &'a Site,
    /// The indexes of its GPUs among the agent's.
    pub gpus: &'a [u32],
    pub keepers: &'a Keepers,
    pub handle: &'a Handle,
}

/// What stopped a job before its shell started, and the text for its log.
type Obstacle = Box<(Finding, String)>;

fn obstacle(outcome: Outcome, summary: String, identity: &str) -> Obstacle {
    Box::new((Finding::plain(outcome, summary, &[identity]), String::new()))
}

impl Attempt<'_> {
    pub(super) fn spec(&self) -> &Spec {
        &self.context.inputs.spec
    }

    pub(super) fn stage(&self) -> &Stage {
        &self.spec().stages[self.job.id.stage as usize]
    }

    pub fn run(&self) -> Result<Delivery, Disturbed> {
        let (id, rules) = (self.job.id, self.context.rules.id().to_owned());
        let verdict = Verdict { rules, ..Verdict::default() };
        let mut result = JobResult {
            run: id.run,
            stage: id.stage,
            shard: id.shard,
            node: self.site.node.clone(),
            verdict,
            ..JobResult::default()
        };
        let dir = self.context.inputs.cell_dir(id.cell, id.restart);
        let transcript = match self.prepare(&dir) {
            Ok((commands, env)) => {
                let before = (id.stage > 0 && self.may_be_confirmed()).then(|| Listing::of(Some(&dir)));
                let started = SystemTime::now();
                let transcript = self.execute(&commands, &env, &dir, &mut result)?;
                if result.outcome() != Outcome::Pass {
                    self.note_failure(&dir, before, started).unwrap_or_else(|error| tracing::warn!("{error:#}"));
                }
                transcript
            }
            Err(obstacle) => {
                let (fault, said) = *obstacle;
                let log = pack(said.as_bytes());
                result.fault = Some(fault);
                Transcript { log, tests: Vec::new() }
            }
        };
        Ok(Delivery { attempt: self.job.attempt, result, transcript })
    }

    fn may_be_confirmed(&self) -> bool {
        self.spec().confirm > 0 && self.context.inputs.repeat.is_none()
    }

    fn leftovers<'d>(&self, dir: &'d Path) -> Leftovers<'d> {
        let id = self.job.id;
        Leftovers { dir, aside: self.context.inputs.aside_dir(id.cell, id.restart), job: (id.stage, id.shard) }
    }

    /// What a first stage found in its directory is the source, which need not be listed until now.
    fn note_failure(&self, dir: &Path, before: Option<Listing>, started: SystemTime) -> anyhow::Result<()> {
        if self.may_be_confirmed() {
            self.leftovers(dir).note(&before.unwrap_or_else(|| Listing::of(self.source().as_deref())), started)
        } else if self.context.inputs.repeat.is_some() {
            self.leftovers(dir).mark()
        } else {
            Ok(())
        }
    }

    fn ready_directory(&self, dir: &Path) -> anyhow::Result<()> {
        let (id, is_whole) = (self.job.id, self.context.inputs.repeat.is_some());
        match (id.run, id.stage, id.shard) {
            (0, 0, _) => workspace::create(dir, self.source().as_deref()),
            (1.., 0, 0) if is_whole => {
                self.leftovers(dir).clear_all();
                workspace::create(dir, self.source().as_deref())
            }
            (1.., ..) if !is_whole => workspace::find(dir).and_then(|()| self.leftovers(dir).clear()),
            _ => workspace::find(dir),
        }
    }

    fn source(&self) -> Option<PathBuf> {
        self.tree().map(|tree| self.site.state.sources().join(&tree.id))
    }

    /// The environment before any module.
    pub(super) fn base_env(&self) -> &Env {
        self.context.prover.modules.base()
    }

    pub(super) fn tree(&self) -> Option<&Tree> {
        self.context.inputs.tree_of(&self.job.axes, self.base_env())
    }

    /// Makes the directory, loads the modules, and gives the environment that the shell starts in.
    fn prepare(&self, dir: &Path) -> Result<(Vec<ModuleCommand>, Env), Obstacle> {
        let (cell, modules) = (&self.job.axes, &self.context.prover.modules);
        if self.spec().source.is_some() && self.tree().is_none() {
            return Err(obstacle(Outcome::Infra, "the sweep has no source for this cell's `ref`".to_owned(), "source"));
        }
        self.ready_directory(dir).map_err(|error| obstacle(Outcome::Infra, format!("{error:#}"), "workspace"))?;

        let undefined = |problem: String| obstacle(Outcome::ModuleError, problem.clone(), &problem);
        let commands = self.spec().module_commands(cell, self.base_env()).map_err(undefined)?;
        let mut env = Env::clone(&*modules.load(&commands).map_err(load_failure)?);
        self.describe_job(&mut env, dir);
        for (name, value) in self.spec().env(cell) {
            let value = env
                .expand(value, cell)
                .map_err(|problem| undefined(format!("{problem} after the modules, and `env` needs it for {name}")))?;
            env.set(name, value);
        }
        Ok((commands, env))
    }

    fn execute(
        &self,
        commands: &[ModuleCommand],
        env: &Env,
        dir: &Path,
        result: &mut JobResult,
    ) -> Result<Transcript, Disturbed> {
        let (cell, stage, setup) = (&self.job.axes, self.stage(), self.spec().setup(&self.job.axes));
        let pauses = !commands.is_empty() || !setup.is_empty() || !self.spec().verify.is_empty();
        let globs =
            stage.results.iter().flat_map(|results| &results.files).filter_map(|glob| env.expand(glob, cell).ok());
        let files = ResultFiles::before_the_job(dir, globs.collect());
        let proven = OnceLock::new();
        let mut recorder = Recorder::new(&self.context.rules, stage);

        let script =
            Script { setup: &setup, run: &stage.run, pauses, stack: self.context.inputs.stack_limit.as_deref() };
        let mut shell = Shell::start(&self.keepers.main, self.handle, &script, dir, env, self.job.timeout)?;
        let after_setup = if pauses { shell.environment(&mut recorder)? } else { None };
        let proven_env = after_setup.as_ref().unwrap_or(env);
        // `setup` goes on after a failed command, but a failed load leaves another compiler in place.
        let failed_load = classify::failed_load(&self.context.rules, &recorder.since(0).0);
        let (mut used, mut fault) = match failed_load {
            Some(fault) => (Used::default(), Some(fault)),
            None if pauses && after_setup.is_none() => {
                (Used::default(), Some(Finding::plain(Outcome::ModuleError, "`setup` failed".to_owned(), &["setup"])))
            }
            None => self.prove_before(commands, (proven_env, dir))?,
        };
        let ran = fault.is_none();
        recorder.set_proven(proven.get_or_init(|| used.modules.clone()));
        shell.proceed(ran);
        let asked = Proven::new(commands, &used.modules);
        let mut lookout = Lookout::new(&asked);
        let Exit { account, overrun, env: last_env } = shell.finish(&mut recorder, |keeper| lookout.glance(keeper))?;
        if account.disturbed {
            return Err(Disturbed("was signalled".to_owned()));
        }

        let ending = Ending { exit: account.exit, timeout: overrun };
        if let Some(problem) = account.failure {
            fault = Some(Finding::plain(Outcome::Infra, format!("cannot start bash: {problem}"), &["bash"]));
        } else if let Some(drift) = lookout.drift(&self.context.prover) {
            fault = Some(drift);
        } else if ran && ending.timeout.is_none() {
            let place = (last_env.as_ref().unwrap_or(proven_env), dir);
            fault = match last_env.as_ref().and_then(|after| asked.changed_modules(after)) {
                None => self.verify(&stage.verify, place, ending.exit != 0, &mut used)?,
                drift => drift,
            };
            fault = fault.or_else(|| (ending.exit == 0).then(|| self.idle_build(dir))?);
        }
        if let Some(fault) = fault.as_mut() {
            let overrun = ending.timeout.iter().map(|overrun| duration_text(overrun.seconds));
            fault.summary.extend(overrun.map(|time| format!(": it timed out after {time}")));
            if fault.evidence.is_empty() && !ran {
                fault.evidence = last_lines(&String::from_utf8_lossy(&recorder.since(0).0));
            }
        }
        let recording = recorder.finish(&ending, &files);
        if ran {
            (result.verdict, result.metrics, result.ending) = (recording.verdict, recording.metrics, Some(ending));
        }
        (result.usage, result.fault, result.used) =
            (account.usage, fault, (used != Used::default()).then(|| Arc::new(used)));
        Ok(recording.transcript)
    }
}

fn last_lines(text: &str) -> Vec<String> {
    text.lines().filter(|line| !line.trim().is_empty()).tail(5).map(|line| line.chars().take(600).collect()).collect()
}

fn load_failure(error: LoadError) -> Obstacle {
    match error {
        LoadError::Broken(problem) => obstacle(Outcome::Infra, problem, "modules"),
        LoadError::Refused { command, output } => {
            let lines = output.lines().map(str::trim).filter(|line| !line.is_empty());
            let complaint = lines
                .clone()
                .skip_while(|line| !line.to_lowercase().contains("error"))
                .take(3)
                .map(str::to_owned)
                .collect_vec();
            let evidence = if complaint.is_empty() { last_lines(&output) } else { complaint };
            let first = evidence
                .first()
                .map_or("", |line| line.trim_start_matches("Lmod has detected the following error:").trim());
            let finding = Finding::plain(Outcome::ModuleError, format!("`{command}` failed: {first}"), &[first]);
            Box::new((Finding { evidence, ..finding }, output))
        }
    }
}
