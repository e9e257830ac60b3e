//! The command's side: submits the jobs, writes the bundle, and has it checked before it is handed over.

use super::errand::{CAPTURE, Capture, Desk, ORDER, Order, REDUCTION, STAGE_LOG};
use super::reduce::Reduction;
use super::secrets::Secrets;
use super::{readme, script};
use crate::host::{self, Draft};
use crate::investigate::{Case, Showing};
use crate::model::*;
use crate::protocol::{LogQuery, Submission};
use anyhow::{Context, Result, anyhow};
use itertools::Itertools;
use serde::Serialize;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// How often a flaky bug is given the chance to show.
pub const CHANCES: u32 = 10;

words!(
    /// Whether a bundle runs one command, or all of a cell's stages.
    Form { Command, Replay }
);

#[derive(Serialize)]
pub struct Bundle {
    pub out: PathBuf,
    pub signature: String,
    pub summary: String,
    pub form: Form,
    pub command: Option<String>,
    /// Why a failure of the build has no one command.
    pub obstacle: Option<String>,
    pub reproduces: bool,
    /// What `run.sh` found, and its last line.
    pub check: Showing,
    pub said: String,
    pub control: Option<Control>,
    pub reduction: Option<Reduction>,
    pub flaky: bool,
    /// Variables that a replay uses and the bundle leaves out.
    pub wants: Vec<String>,
    /// The inputs in which a secret was overwritten.
    pub masked: Vec<PathBuf>,
    pub files: Vec<String>,
}

#[derive(Serialize)]
pub struct Control {
    pub axes: Axes,
    pub bug: Showing,
    pub said: String,
}

struct Maker<'a> {
    case: &'a mut Case,
    desk: Desk,
    secrets: Secrets,
    tree: Option<Tree>,
    /// The nearest cell with another toolchain that got through the bug's stage.
    control: Option<CellReport>,
    /// What the bug's stage printed in the sweep.
    log: String,
    masked: Vec<PathBuf>,
}

fn control_of(case: &Case) -> Option<CellReport> {
    let (own, toolchain) = (case.axes(), case.toolchain());
    let tree = |cell: &Axes| case.inputs.tree_of(cell, &case.env);
    let is_fit = |cell: &&CellReport| {
        let passed = cell.outcome.is_conclusive()
            && cell.stages.get(case.stage).is_some_and(|stage| stage.outcome == Outcome::Pass);
        passed && cell.axes.without(&toolchain) == own.without(&toolchain) && tree(&cell.axes) == tree(own)
    };
    let distance = |cell: &&CellReport| {
        // Another family of compilers may well refuse what this one has preprocessed.
        let family = |axes: &Axes| axes.to_string().replace(|c: char| c.is_ascii_digit() || c == '.', "");
        (
            family(&cell.axes) != family(own),
            cell.axes.iter().filter(|(axis, value)| own.get(axis) != Some(value)).count(),
            cell.id.0.abs_diff(case.page.cell.id.0),
        )
    };
    case.report.cells.iter().filter(is_fit).min_by_key(distance).cloned()
}

fn stage_log(case: &mut Case) -> Result<String> {
    let (index, mut log) = (&case.page.logs, Vec::new());
    for job in index.jobs.iter().filter(|job| (job.run, job.stage as usize) == (index.run, case.stage)) {
        let query = LogQuery { cell: index.cell, run: job.run, stage: job.stage, shard: job.shard, from: 0 };
        log.extend(unpack(&case.session.call(|client| client.log(index.sweep, &query))?.bytes)?);
    }
    Ok(String::from_utf8_lossy(&log).into_owned())
}

/// A build may have printed its environment, with `env` or `export -p`.
fn without_variables(log: &str, env: &Env) -> String {
    let is_dumped = |line: &&str| {
        let is_own = |(name, value): (&str, &str)| env.get(name) == Some(value.trim_end_matches('\n'));
        line.starts_with("declare -x ") || line.split_once('=').is_some_and(is_own)
    };
    log.split_inclusive('\n').filter(|line| !is_dumped(line)).collect()
}

fn secrets_of(case: &Case) -> Secrets {
    let (spec, mut env) = (&case.inputs.spec, case.env.clone());
    for (name, value) in spec.env(case.axes()) {
        let value = env.expand(value, case.axes()).unwrap_or_default();
        env.set(name, value);
    }
    let setup = spec.setup(case.axes());
    Secrets::of(&env, &spec.stages.iter().map(|stage| &*stage.run).chain([&*setup]).collect_vec())
}

pub fn repro(case: &mut Case, out: &Path, budget: Option<Duration>) -> Result<Bundle> {
    if out.exists() && (!out.is_dir() || !host::entries(out).is_empty()) {
        refuse!("{} is not empty; give a new directory", out.display());
    } else if let Err(error) = fs::create_dir_all(out) {
        refuse!("cannot create {}: {error}", out.display());
    }
    let draft = Draft::in_dir(&case.session.hello()?.workdir)?;
    let mut maker = Maker {
        desk: Desk(draft.path().to_owned()),
        secrets: secrets_of(case),
        tree: case.tree(case.axes(), None)?,
        control: control_of(case),
        log: stage_log(case)?,
        masked: Vec::new(),
        case,
    };
    maker.make(out, budget)
}

impl Maker<'_> {
    /// A job of floe's own in the pool of the bug's stage, after the first few of the cell's own stages.
    fn errand(
        &mut self,
        cell: &Axes,
        (name, run): (&str, String),
        after: usize,
        seconds: Option<f64>,
    ) -> Result<Submission> {
        let purpose = format!("the {name} of a reproducer for sweep {}", self.case.page.sweep.id);
        let mut trial = self.case.trial(cell, self.tree.clone(), purpose);
        let (inputs, pools) = (&mut trial.inputs, self.case.session.hello()?.pools);
        let (own, placed) = inputs.spec.stages.pop().zip(inputs.placement.pop()).context("a sweep with no stage")?;
        let mut stage = Stage {
            name: name.to_owned(),
            run,
            kind: own.kind,
            cpus: own.cpus,
            gpus: own.gpus,
            shards: 1,
            ..Stage::default()
        };
        // With no limit of its own it gets all the time that the pool has.
        stage.pool = pools.successor(&placed).map(|pool| pool.name.clone());
        stage.timeout = seconds.filter(|_| pools.demand(&Stage { timeout: seconds, ..stage.clone() }).is_ok());
        inputs.spec.stages.splice(after.., [stage]);
        inputs.placement.splice(after.., [placed]);
        inputs.is_errand = true;
        trial.matrix.name.push_str(ERRANDS);
        Ok(trial)
    }

    fn own_step(&mut self, step: &str, after: usize, seconds: Option<f64>) -> Result<()> {
        let run = format!("\"$FLOE_PROGRAM\" errand {step} {}", shell_word(&self.desk.0.to_string_lossy()));
        let trial = self.errand(&self.case.axes().clone(), (step, run), after, seconds)?;
        let (sweep, cell) = self.case.run(&[trial])?.remove(0);
        if cell.stages.get(after).is_none_or(|stage| stage.outcome != Outcome::Pass) {
            let problem = format!("the {step} ended as {}: {}; see `floe log {sweep} 0`", cell.outcome, cell.summary);
            return Err(if cell.outcome == Outcome::ModuleError { BadInput(problem).into() } else { anyhow!(problem) });
        }
        Ok(())
    }

    /// Several times what the cell's stages may take, if they all say.
    fn ample(&self) -> Option<f64> {
        let stages = self.case.inputs.spec.stages.iter().take(self.case.stage + 1);
        stages.map(|stage| Some(3.0 * stage.timeout? * f64::from(stage.shards) + 600.0)).sum()
    }

    /// What the control calls the program: by its own value of a variable, or of an axis, that gave the name.
    fn control_program(&self, capture: &Capture) -> Option<String> {
        let (program, own, control) =
            (&capture.alone.as_ref()?.command.words[0], self.case.axes(), &self.control.as_ref()?.axes);
        let value = |name: &String, cell: &Axes| {
            let (_, text) = self.case.inputs.spec.env(cell).filter(|(other, _)| other == name).last()?;
            self.case.env.expand(text, cell).ok()
        };
        let is_program = |value: String| base_name(&value) == base_name(program);
        let variable = self.case.inputs.spec.env(own).find(|(name, _)| value(name, own).is_some_and(is_program));
        let differing =
            own.iter().filter_map(|(axis, value)| Some((value, control.get(axis).filter(|other| *other != value)?)));
        let renamed = differing.fold(program.clone(), |name, (old, new)| name.replace(old, new));
        Some(variable.and_then(|(name, _)| value(name, control)).unwrap_or(renamed))
    }

    fn put(&self, name: &str, text: &str) -> Result<()> {
        let (path, text) = (self.desk.bundle().join(name), self.secrets.scrub(text));
        if name.ends_with(".sh") { script::write(&path, &text) } else { Ok(fs::write(path, text)?) }
    }

    /// Writes `run.sh`, and for a replay fills the inputs with the source.
    fn assemble(&mut self, capture: &Capture) -> Result<()> {
        let (case, inputs) = (&*self.case, self.desk.inputs());
        if let Some(alone) = &capture.alone {
            self.put("output.txt", &format!("{}\n", alone.reduced_output.as_ref().unwrap_or(&alone.output)))?;
            self.put("run.sh", &script::of_command(case, capture, alone, &inputs))?;
        } else {
            host::remove_tree(&self.desk.bundle());
            host::private_dir(&inputs)?;
            if let Some(tree) = &self.tree {
                host::copy_tree(&case.session.state.sources().join(&tree.id), &inputs, &|path| {
                    !Secrets::is_file(path)
                })?;
            }
            self.put("run.sh", &script::of_stages(case, &case.page.cell, &capture.compilers, &self.log))?;
        }
        let earlier = capture.alone.iter().flat_map(|alone| alone.masked.clone());
        self.masked.extend(self.secrets.scrub_tree(&inputs)?.into_iter().chain(earlier));
        Ok(())
    }

    /// A job that runs a script from elsewhere. Unless it is `equipped`, it has none of the matrix's modules or variables.
    fn check(&mut self, name: &str, cell: &Axes, command: String, equipped: bool) -> Result<Submission> {
        let chances = if self.case.page.cell.change == Change::Flaky && name == "check" { CHANCES } else { 1 };
        let said = shell_word(&self.desk.0.join(name).to_string_lossy());
        let run = format!("for _ in $(seq {chances}); do {command} >{said} 2>&1 && break; done; true");
        let mut trial = self.errand(cell, (name, run), 0, self.ample())?;
        if !equipped {
            trial.inputs.spec = Spec { stages: trial.inputs.spec.stages, ..Spec::default() };
        }
        Ok(trial)
    }

    /// What a script concluded, from its last line, and the line that names its compiler.
    fn conclusion(&self, name: &str, job: &CellReport) -> (Showing, String, Option<String>) {
        let said = String::from_utf8_lossy(&fs::read(self.desk.0.join(name)).unwrap_or_default()).into_owned();
        let compiler = said.lines().find_map(|line| line.strip_prefix("compiler: ")).map(str::to_owned);
        let last =
            said.lines().rfind(|line| line.contains("cannot tell: ")).or(said.lines().last()).unwrap_or_default();
        let (showing, last) = match said.trim_end() {
            _ if job.outcome != Outcome::Pass => (Showing::Unclear, format!("{}: {}", job.outcome, job.summary)),
            end if end.ends_with("the bug shows") => (Showing::Shows, "the bug shows".to_owned()),
            end if end.ends_with("the bug does not show") => (Showing::Absent, "the bug does not show".to_owned()),
            _ => {
                let error = said.lines().find(|line| line.contains("error") && last.contains("in another way"));
                (
                    Showing::Unclear,
                    format!("{last:.300}{}", error.map(|line| format!(" ({line:.200})")).unwrap_or_default()),
                )
            }
        };
        (showing, last, compiler)
    }

    /// Runs the bundle, and beside it the control.
    fn verify(&mut self, capture: &Capture) -> Result<(Showing, String, Option<Control>)> {
        (self.case.say)("running the bundle's run.sh");
        let quoted = |path: PathBuf| shell_word(&path.to_string_lossy());
        let own = quoted(self.desk.bundle().join("run.sh"));
        let mut trials = vec![self.check("check", &self.case.axes().clone(), own.clone(), false)?];
        if let Some(control) = self.control.clone() {
            trials.push(match self.control_program(capture) {
                Some(program) => self.check(
                    "control",
                    &control.axes,
                    format!("COMPILER={} {own} --current", shell_word(&program)),
                    true,
                )?,
                None => {
                    self.put("control.sh", &script::of_stages(self.case, &control, &[], &self.log))?;
                    self.check("control", &control.axes, quoted(self.desk.bundle().join("control.sh")), false)?
                }
            });
        }
        let ended = self.case.run(&trials)?;
        let (showing, said, compiler) = self.conclusion("check", &ended[0].1);
        let control = self.control.as_ref().zip(ended.get(1)).map(|(control, (_, job))| {
            let (axes, (bug, said, its_compiler)) = (control.axes.clone(), self.conclusion("control", job));
            let modules = |cell: &'_ CellReport| cell.used.as_ref().map(|used| used.modules.clone());
            match bug == Showing::Shows
                && compiler.is_some()
                && its_compiler == compiler
                && modules(control) == modules(&self.case.page.cell)
            {
                true => Control {
                    axes,
                    bug: Showing::Unclear,
                    said: "floe could not tell which compiler it would use".to_owned(),
                },
                false => Control { axes, bug, said },
            }
        });
        Ok((showing, said, control))
    }

    fn reduce(&mut self, mut order: Order, capture: &Capture, budget: Duration) -> Result<Reduction> {
        (self.case.say)(&format!("reducing, for up to {}", duration_text(budget.as_secs_f64())));
        let original = self.desk.0.join("original");
        host::publish_dir(&original, |copy| host::copy_tree(&self.desk.bundle(), copy, &|_| true))?;
        // The reducer's job has one toolchain, so only a control that is another program in it will do.
        let modules = |cell: &Axes| self.case.inputs.spec.module_commands(cell, &self.case.env).ok();
        let is_at_hand =
            self.control.as_ref().is_some_and(|control| modules(&control.axes) == modules(self.case.axes()));
        (order.control, order.budget) = (self.control_program(capture).filter(|_| is_at_hand), budget.as_secs_f64());
        self.desk.write(ORDER, &order)?;
        let (placed, pools) = (&self.case.inputs.placement[self.case.stage], self.case.session.hello()?.pools);
        let seconds = order.budget + 60.0 + capture.alone.as_ref().map_or(0.0, |alone| 10.0 * alone.seconds);
        let stage = Stage {
            name: "reduce".into(),
            pool: pools.successor(placed).map(|pool| pool.name.clone()),
            timeout: Some(seconds),
            ..Stage::default()
        };
        pools
            .demand(&Stage { gpus: Amount::Count(0), ..stage })
            .map_err(|problem| BadInput(format!("{problem}; give a smaller --budget")))?;
        self.own_step("reduce", 0, Some(2.0 * seconds))?;
        let reduction: Reduction = self.desk.read(REDUCTION)?;
        if !reduction.files.is_empty() {
            fs::rename(original, self.desk.bundle().join("original"))?;
        }
        Ok(reduction)
    }

    fn make(&mut self, out: &Path, budget: Option<Duration>) -> Result<Bundle> {
        use Outcome::*;
        let (spec, finding) = (&self.case.inputs.spec, self.case.finding.clone());
        let isolates =
            matches!(finding.outcome, CompileError | CompileIce | LinkError | DeviceLinkError | DeviceLinkCrash);
        let (setup, stages) = (spec.setup(self.case.axes()), spec.stages[..=self.case.stage].to_vec());
        let order = Order {
            finding: finding.clone(),
            rules: spec.rules.clone(),
            setup,
            stages,
            isolates,
            budget: 0.0,
            control: None,
        };
        self.desk.write(ORDER, &order)?;
        (self.case.say)(if isolates {
            "building the cell again, to find the command that fails"
        } else {
            "noting the cell's compilers"
        });
        self.own_step("capture", if isolates { self.case.stage } else { 0 }, self.ample())?;

        let mut capture: Capture = self.desk.read(CAPTURE)?;
        self.assemble(&capture)?;
        let mut checked = self.verify(&capture)?;
        if checked.0 != Showing::Shows && capture.alone.take().is_some() {
            capture.obstacle = Some(format!("its one command did not show the bug outside the build ({})", checked.1));
            self.assemble(&capture)?;
            checked = self.verify(&capture)?;
        }
        // It is handed over now, so that a reduction which is interrupted loses nothing.
        let bundle = self.deliver(out, &capture, checked, None)?;
        match budget {
            Some(budget) if capture.alone.is_some() => {
                let reduction = self.reduce(order, &capture, budget)?;
                capture = self.desk.read(CAPTURE)?;
                self.assemble(&capture)?;
                let checked = self.verify(&capture)?;
                for path in bundle.files.iter().map(|name| out.join(name)) {
                    if path.is_dir() { host::remove_tree(&path) } else { fs::remove_file(path)? }
                }
                self.deliver(out, &capture, checked, Some(reduction))
            }
            Some(_) => {
                (self.case.say)("nothing is reduced: only a compiler's or linker's failure has an input to shrink");
                Ok(bundle)
            }
            None => Ok(bundle),
        }
    }

    fn deliver(
        &self,
        out: &Path,
        capture: &Capture,
        (check, said, control): (Showing, String, Option<Control>),
        reduction: Option<Reduction>,
    ) -> Result<Bundle> {
        // Not the sweep's log: that may hold secrets of an environment which is gone, and so cannot be known.
        let log =
            fs::read(self.desk.0.join(if capture.alone.is_some() { STAGE_LOG } else { "check" })).unwrap_or_default();
        self.put("log.txt", &without_variables(&String::from_utf8_lossy(&log), &self.case.env))?;
        self.put("README.md", "")?;
        let names = host::entries(&self.desk.bundle()).into_iter();
        let bundle = Bundle {
            out: out.to_owned(),
            signature: self.case.finding.signature.clone(),
            summary: self.case.finding.summary.clone(),
            form: if capture.alone.is_some() { Form::Command } else { Form::Replay },
            command: capture.alone.as_ref().map(|alone| self.secrets.scrub(&alone.command.text())),
            obstacle: capture.obstacle.clone(),
            reproduces: check == Showing::Shows,
            check,
            said,
            control,
            reduction,
            flaky: self.case.page.cell.change == Change::Flaky,
            wants: if capture.alone.is_some() { Vec::new() } else { script::wanted(self.case) },
            masked: self
                .masked
                .iter()
                .filter(|file| self.desk.inputs().join(file).exists())
                .unique()
                .cloned()
                .collect(),
            files: names.filter_map(|path| Some(path.file_name()?.to_str()?.to_owned())).collect(),
        };
        self.put("README.md", &readme::readme(self.case, capture, &bundle))?;
        host::copy_tree(&self.desk.bundle(), out, &|_| true).map(|()| bundle)
    }
}
