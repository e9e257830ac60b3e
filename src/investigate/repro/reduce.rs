//! Inside a job: tries lower optimisation levels, and shrinks the inputs while the signature stays.

use super::errand::{Alone, CAPTURE, Capture, Desk, Judge, Order};
use super::invocation::{Invocation, input_positions, is_source};
use crate::host;
use crate::investigate::Showing;
use crate::model::{base_name, count, shell_word};
use anyhow::{Context, Result};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

#[derive(Default, Serialize, Deserialize)]
pub struct Reduction {
    /// What the command does at each lower level that was tried, the highest first.
    pub levels: Vec<(String, Showing)>,
    /// The highest level at which it succeeds.
    pub avoided_at: Option<String>,
    pub files: Vec<Shrunk>,
    pub notes: Vec<String>,
    /// How to install the reducer that was needed.
    pub missing: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Shrunk {
    pub file: PathBuf,
    pub reducer: String,
    pub bytes_before: u64,
    pub bytes: u64,
}

struct Bench<'a> {
    desk: &'a Desk,
    judge: Judge<'a>,
    alone: Alone,
}

const BEST: &str = "best";
/// It exists if the control accepts the whole input, and so must accept each smaller one.
const CONTROLLED: &str = "controlled";

impl<'a> Bench<'a> {
    fn new(desk: &'a Desk, order: &'a Order) -> Result<Bench<'a>> {
        let alone = desk.read::<Capture>(CAPTURE)?.alone.context("no command was captured")?;
        Ok(Bench { desk, judge: Judge::new(order)?, alone })
    }

    fn limit(&self) -> f64 {
        10.0 + 5.0 * self.alone.seconds
    }

    /// `swap` is an input, and the file to put in its place.
    fn showing(&self, command: &Invocation, swap: Option<(&Path, &Path)>) -> Showing {
        let prepare = |inputs: &Path| {
            Ok(swap.into_iter().try_for_each(|(input, other)| fs::copy(other, inputs.join(input)).map(drop))?)
        };
        let Ok(finished) = command.run(&self.desk.inputs(), self.limit(), prepare) else { return Showing::Unclear };
        if self
            .judge
            .findings(&finished.stdout, finished.exit)
            .iter()
            .any(|own| own.signature == self.alone.finding.signature)
        {
            Showing::Shows
        } else if finished.exit == 0 {
            Showing::Absent
        } else {
            Showing::Unclear
        }
    }

    /// Leaves out the objects and sources that the bug does not need, halves first.
    fn drop_inputs(&mut self, deadline: Instant) -> usize {
        let (mut size, mut dropped) = (input_positions(&self.alone.command.words).len() / 2, 0);
        while size > 0 {
            let mut start = 0;
            while let Some(part) = input_positions(&self.alone.command.words)
                .into_iter()
                .skip(start)
                .take(size)
                .collect_vec()
                .into_iter()
                .minmax()
                .into_option()
                && Instant::now() < deadline
            {
                let (inputs, mut fewer) = (input_positions(&self.alone.command.words), self.alone.command.clone());
                let gone = inputs
                    .iter()
                    .filter(|at| (part.0..=part.1).contains(at))
                    .rev()
                    .map(|at| fewer.words.remove(*at))
                    .collect_vec();
                if gone.len() < inputs.len() && self.showing(&fewer, None) == Showing::Shows {
                    gone.iter()
                        .filter(|word| !fewer.words.contains(word))
                        .for_each(|word| _ = fs::remove_file(self.inside(word)));
                    (self.alone.command, dropped) = (fewer, dropped + gone.len());
                } else {
                    start += size;
                }
            }
            size /= 2;
        }
        dropped
    }

    /// An input's file. One that is the toolchain's, and so has an absolute path, has none.
    fn inside(&self, word: &str) -> PathBuf {
        self.desk.inputs().join(&self.alone.command.dir).join(word.trim_start_matches('/'))
    }

    /// One of LLVM's tools, in the compiler's own version if that can be told: another cannot read its bitcode.
    fn llvm_tool(&self, name: &str) -> Option<PathBuf> {
        let (program, path) = (&self.alone.command.words[0], std::env::var("PATH").ok());
        let real = host::which(program, path.as_deref()).and_then(|file| file.canonicalize().ok());
        let beside = real.map(|file| file.with_file_name(name)).filter(|file| file.is_file());
        beside.or_else(|| host::which(&format!("{name}{}", self.suffix()), path.as_deref()))
    }

    fn suffix(&self) -> &str {
        let name = base_name(&self.alone.command.words[0]);
        &name[name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-').len()..]
    }

    /// The reducer for one input; the error says how to install it.
    fn reducer(&self, file: &Path, name: &str, test: &Path) -> Option<Result<Command, String>> {
        let (mut start, cpus) = ([0; 4], std::env::var("FLOE_CPUS").unwrap_or("1".to_owned()));
        fs::File::open(file).and_then(|mut file| file.read_exact(&mut start)).ok()?;
        let is_bitcode = start == *b"BC\xc0\xde";
        if is_bitcode || name.ends_with(".ll") {
            let Some(program) = self.llvm_tool("llvm-reduce") else {
                let suffix = self.suffix();
                return Some(Err(format!(
                    "--reduce needs llvm-reduce{suffix} on the cell's nodes. It comes with LLVM: `apt-get install llvm{suffix}`, or `conda install -c conda-forge llvm-tools`"
                )));
            };
            let mut command = Command::new(program);
            command
                .arg("--test")
                .arg(test)
                .args(is_bitcode.then_some("--write-tmp-files-as-bitcode"))
                .args(["-o", "reduced", name]);
            return Some(Ok(command));
        }
        let found = host::which("cvise", std::env::var("PATH").ok().as_deref());
        let missing = "--reduce needs C-Vise on the cell's nodes: `apt-get install cvise`, `dnf install cvise`, or `spack install cvise`";
        is_source(name).then(|| {
            let mut command = Command::new(found.ok_or(missing)?);
            let is_fortran = name.rsplit('.').next().is_some_and(|extension| extension.to_lowercase().starts_with('f'));
            command.args(["--n", &cpus, "--tidy", "--timeout", &format!("{:.0}", 2.0 * self.limit())]);
            command.args(is_fortran.then_some("--not-c")).arg(test).arg(name);
            Ok(command)
        })
    }

    /// `false` if there is no reducer for it.
    fn shrink(&self, word: &str, time: Duration, reduction: &mut Reduction) -> Result<bool> {
        let (file, name, scratch) = (self.inside(word), base_name(word), tempfile::tempdir()?);
        let (input, test, best) =
            (self.alone.command.dir.join(word), scratch.path().join("interesting.sh"), self.desk.0.join(BEST));
        let mut reducer = match self.reducer(&file, name, &test) {
            Some(Ok(reducer)) => reducer,
            other => {
                reduction.missing = reduction.missing.take().or(other.and_then(Result::err));
                return Ok(false);
            }
        };
        // llvm-reduce names the candidate; C-Vise puts it in the current directory.
        let words = [&*host::own_path(), "errand".as_ref(), "test".as_ref(), &self.desk.0, &input]
            .map(|word| shell_word(&word.to_string_lossy()));
        super::script::write(
            &test,
            &format!("#!/bin/sh\nname={}\nexec {} \"${{1:-$name}}\"\n", shell_word(name), words.join(" ")),
        )?;
        let bytes_before = fs::copy(&file, scratch.path().join(name))?;
        fs::copy(&file, &best)?;
        let tool = base_name(&reducer.get_program().to_string_lossy()).to_owned();
        match host::run(reducer.current_dir(scratch.path()).env("TMPDIR", scratch.path()), time) {
            Ok(finished) if finished.exit != 0 => {
                reduction.notes.push(format!("{tool} gave up on {name}: {:.300}", finished.complaint()))
            }
            Ok(_) => {}
            Err(_) => reduction
                .notes
                .push(format!("{tool} ran out of time on {name}; a larger --budget may shrink it further")),
        }
        // Tests that the reducer started may still be writing there.
        let kept = scratch.path().join(BEST);
        if fs::copy(&best, &kept)? < bytes_before
            && self.showing(&self.alone.command, Some((&input, &kept))) == Showing::Shows
        {
            let bytes = fs::copy(&kept, &file)?;
            if let Some(disassembler) = self.llvm_tool("llvm-dis").filter(|_| tool != "cvise" && !name.ends_with(".ll"))
            {
                host::run(
                    Command::new(disassembler).arg("-o").arg(file.with_added_extension("ll")).arg(&kept),
                    Duration::from_secs(60),
                )?;
            }
            let file = file.canonicalize()?.strip_prefix(self.desk.bundle().canonicalize()?)?.to_owned();
            reduction.files.push(Shrunk { file, reducer: tool, bytes_before, bytes });
        }
        Ok(true)
    }
}

/// Whether a candidate still shows the bug. The smallest that did is kept, so that a reducer can be stopped at any time.
pub fn test(desk: &Desk, order: &Order, input: &Path, candidate: &Path) -> Result<bool> {
    let (bench, swap, best) = (Bench::new(desk, order)?, Some((input, candidate)), desk.0.join(BEST));
    let control = order.control.as_ref().filter(|_| desk.0.join(CONTROLLED).exists());
    let is_interesting = bench.showing(&bench.alone.command, swap) == Showing::Shows
        && control
            .is_none_or(|control| bench.showing(&bench.alone.command.with_program(control), swap) == Showing::Absent);
    if is_interesting && candidate.metadata()?.len() < best.metadata()?.len() {
        host::write_private(&best, &fs::read(candidate)?)?;
    }
    Ok(is_interesting)
}

pub fn reduce(desk: &Desk, order: &Order) -> Result<Reduction> {
    let (mut bench, mut reduction) = (Bench::new(desk, order)?, Reduction::default());
    for (level, command) in bench.alone.command.gentler() {
        let showing = bench.showing(&command, None);
        reduction.levels.push((level.clone(), showing));
        if showing == Showing::Absent {
            reduction.avoided_at = Some(level);
            break;
        }
    }
    let deadline = Instant::now() + Duration::from_secs_f64(order.budget);
    let dropped = bench.drop_inputs(deadline);
    reduction
        .notes
        .extend((dropped > 0).then(|| format!("the bug does not need {} of the command", count(dropped, "input"))));
    // Without it, a reducer soon finds invalid code that crashes the compiler in the same place.
    if let Some(control) = &order.control
        && bench.showing(&bench.alone.command.with_program(control), None) == Showing::Absent
    {
        fs::write(desk.0.join(CONTROLLED), "")?;
        reduction.notes.push(format!("each step had to stay acceptable to {control}"));
    }
    let mut capture: Capture = desk.read(CAPTURE)?;
    capture.alone.iter_mut().for_each(|alone| alone.command = bench.alone.command.clone());
    desk.write(CAPTURE, &capture)?;

    let words = &bench.alone.command.words;
    let inputs = input_positions(words).into_iter().map(|at| &*words[at]).unique().collect_vec();
    let mut is_reducible = false;
    for (done, word) in inputs.iter().enumerate() {
        is_reducible |= bench.shrink(
            word,
            deadline.saturating_duration_since(Instant::now()) / (inputs.len() - done) as u32,
            &mut reduction,
        )?;
    }
    if !is_reducible && reduction.missing.is_none() {
        reduction.notes.push("no input was made smaller; only source files and LLVM bitcode can be".to_owned());
    }
    if let Some(alone) = &mut capture.alone {
        alone.reduced_output = Some(alone.command.run(&desk.inputs(), bench.limit(), |_| Ok(()))?.text());
    }
    desk.write(CAPTURE, &capture).map(|()| reduction)
}
