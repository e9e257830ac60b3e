//! Inside a job: runs the failing stage, finds the one command that fails, and gathers its inputs.

use super::errand::{Alone, Capture, Desk, Judge, Order, STAGE_LOG};
use super::invocation::{Invocation, input_positions};
use super::secrets::Secrets;
use super::trace::{Started, trace};
use crate::host;
use crate::model::{Env, Finding, base_name, is_compiler, pasteable, shell_word};
use anyhow::{Context, Result};
use itertools::Itertools;
use std::fs::{self, File};
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, Instant};

/// Under `make -k` very many commands may fail.
const TRIED: usize = 12;
/// What is below these belongs to the toolchain or the system, which whoever runs the bundle has too.
const SYSTEM: [&str; 8] = ["/usr", "/lib", "/lib64", "/opt", "/etc", "/proc", "/sys", "/dev"];
const DRIVERS: [&str; 10] = ["sh", "bash", "dash", "env", "make", "gmake", "cmake", "ninja", "ccache", "libtool"];

/// Bash that prints the line by which a compiler is known.
pub fn version_command(program: &str) -> String {
    format!("{program} --version 2>&1 | grep -m1 '[0-9]'")
}

fn version(program: &str, env: &Env) -> Option<(String, String)> {
    let said = host::run(&mut host::bash(&version_command(&pasteable(program)), env), Duration::from_secs(120)).ok()?;
    Some((program.to_owned(), said.text())).filter(|(_, line)| !line.is_empty())
}

/// The compilers that the stages name, or else those that a build would find by itself.
fn compilers(order: &Order, env: &Env) -> Vec<(String, String)> {
    let scripts = order.stages.iter().map(|stage| &*stage.run).chain(["$CC $CXX $FC"]).join("\n");
    let text = crate::model::expand(&scripts, |name| Some(env.get(name).unwrap_or_default())).unwrap_or(scripts);
    let is_there = |word: &&str| is_compiler(word) && host::which(word, env.get("PATH")).is_some();
    let named =
        text.split(|c: char| c.is_whitespace() || "=;\"'()".contains(c)).filter(is_there).unique().collect_vec();
    let usual = ["ftn", "cc", "gfortran"].into_iter().filter(|name| named.is_empty() && is_there(name));
    named.iter().copied().chain(usual).filter_map(|program| version(program, env)).collect()
}

pub fn capture(desk: &Desk, order: &Order) -> Result<Capture> {
    let env = host::own_env();
    let mut capture = Capture { compilers: compilers(order, &env), ..Capture::default() };
    if order.isolates {
        let root = Path::new(env.get("FLOE_WORKDIR").context("this is not a job")?).canonicalize()?;
        let hunt = Hunt { desk, order, judge: Judge::new(order)?, root, env };
        match hunt.isolate()? {
            Ok(alone) => {
                capture.compilers = version(&alone.command.words[0], &hunt.env).into_iter().collect();
                capture.alone = Some(alone);
            }
            Err(obstacle) => capture.obstacle = Some(obstacle),
        }
    }
    Ok(capture)
}

struct Hunt<'a> {
    desk: &'a Desk,
    order: &'a Order,
    judge: Judge<'a>,
    /// The cell's directory.
    root: PathBuf,
    env: Env,
}

/// A script is started as its interpreter, and a long command has its words in a file.
fn as_typed(Started { mut words, dir, env }: Started) -> Option<Started> {
    let is_script = |word: &String| fs::read(dir.join(word)).is_ok_and(|text| text.starts_with(b"#!"));
    if !is_compiler(words.first()?) {
        words.drain(..words.iter().take(3).skip(1).position(is_script).map_or(0, |at| at + 1));
    }
    let in_file = |word: &String| shlex::split(&fs::read_to_string(dir.join(word.strip_prefix('@')?)).ok()?);
    let words = words.into_iter().flat_map(|word| in_file(&word).unwrap_or(vec![word])).collect_vec();
    let is_tool = !DRIVERS.contains(&base_name(&words[0])) && !input_positions(&words).is_empty();
    is_tool.then_some(Started { words, dir, env })
}

/// With `.` and `..` worked out, as the copy will have them: it has no symbolic links.
fn normal(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut normal, part| {
        if part == Component::ParentDir {
            normal.pop();
        } else {
            normal.push(part);
        }
        normal
    })
}

/// The path in a word, which may be joined to its option.
fn path_in(word: &str) -> &str {
    let joined = ["-I", "-J", "-isystem", "-module-dir"].iter().find_map(|option| word.strip_prefix(option));
    joined.unwrap_or(if word.starts_with('-') { "" } else { word })
}

impl Hunt<'_> {
    /// A build tool's own lines are part of some signatures, so alone the same rule may give another.
    fn the_bug_in(&self, output: &[u8], exit: i32) -> Option<Finding> {
        let (wanted, findings) = (&self.order.finding, self.judge.findings(output, exit));
        let is_akin = |own: &&Finding| {
            own.outcome == wanted.outcome
                && own.rule == wanted.rule
                && wanted.evidence.iter().any(|line| own.evidence.last() == Some(line))
        };
        let same = findings.iter().find(|own| own.signature == wanted.signature);
        same.or(findings.iter().find(is_akin)).cloned()
    }

    /// The inner error says why the failure has no one command.
    fn isolate(&self) -> Result<Result<Alone, String>> {
        let stage = self.order.stages.last().context("an order with no stage")?;
        let (script, log) = (
            format!("eval {}; set -e -o pipefail; {}", shell_word(&self.order.setup), stage.run),
            self.desk.0.join(STAGE_LOG),
        );
        let (output, mut failed, mut exit) = (File::create(&log)?, Vec::new(), 0);
        for shard in 1..=stage.shards {
            let mut shell = Started {
                words: ["bash", "-c", &script].map(str::to_owned).into(),
                dir: self.root.clone(),
                env: self.env.clone(),
            };
            shell.env.set("FLOE_SHARD", shard.to_string());
            shell.env.set("FLOE_SHARDS", stage.shards.to_string());
            match trace(&shell, &output, false) {
                Ok(trace) => (exit, _) = (exit.max(trace.exit), failed.extend(trace.failed)),
                Err(error) => return Ok(Err(format!("this node does not let floe watch a build (ptrace: {error})"))),
            }
        }
        if self.the_bug_in(&fs::read(&log)?, exit).is_none() {
            return Ok(Err("the bug did not show when the stage was run again".to_owned()));
        }
        let file = self.order.finding.facts.file.as_deref().map(base_name);
        let unlikeliness = |program: &Started| {
            let is_projects =
                program.words[0].contains('/') && program.dir.join(&program.words[0]).starts_with(&self.root);
            (
                !is_compiler(&program.words[0]),
                is_projects,
                !program.words.iter().any(|word| Some(base_name(word)) == file),
            )
        };
        for program in failed.into_iter().filter_map(as_typed).sorted_by_key(unlikeliness).take(TRIED) {
            if let Some(alone) = self.extract(&program)? {
                return Ok(Ok(alone));
            }
        }
        host::remove_tree(&self.desk.inputs());
        Ok(Err("no one command of the build shows it by itself".to_owned()))
    }

    /// Where a file goes among the inputs.
    fn place(&self, path: &Path) -> PathBuf {
        path.strip_prefix(&self.root)
            .map_or_else(|_| Path::new("outside").join(path.strip_prefix("/").unwrap_or(path)), Path::to_owned)
    }

    /// The files and directories that a command names, other than the toolchain's.
    fn named(&self, program: &Started) -> Vec<PathBuf> {
        let paths = program.words[1..].iter().map(|word| path_in(word)).filter(|path| !path.is_empty());
        let paths = paths.map(|path| normal(&program.dir.join(path)));
        paths
            .filter(|path| {
                path.starts_with(&self.root)
                    || path.exists() && path.parent().is_some() && !SYSTEM.iter().any(|dir| path.starts_with(dir))
            })
            .collect()
    }

    /// Fills the bundle's inputs with what a command reads, and gives what it printed, its exit status,
    /// and the inputs that held a secret.
    fn gather(&self, program: &Started) -> Result<(Vec<u8>, i32, Vec<PathBuf>)> {
        let (inputs, named, log) = (self.desk.inputs(), self.named(program), self.desk.0.join("command.log"));
        let traced = trace(program, &File::create(&log)?, true)?;
        host::remove_tree(&inputs);
        host::private_dir(&inputs.join(self.place(&program.dir)))?;
        for dir in named
            .iter()
            .filter_map(|path| if path.is_dir() { Some(&**path) } else { path.parent().filter(|dir| dir.is_dir()) })
        {
            host::private_dir(&inputs.join(self.place(dir)))?;
        }
        let is_ours =
            |path: &PathBuf| [&self.root, &program.dir].into_iter().chain(&named).any(|dir| path.starts_with(dir));
        let given = input_positions(&program.words).into_iter().map(|at| normal(&program.dir.join(&program.words[at])));
        for file in traced.read.into_iter().chain(given).filter(|path| is_ours(path) && path.is_file()).unique() {
            let copy = inputs.join(self.place(&file));
            host::private_dir(copy.parent().unwrap_or(&inputs))?;
            fs::copy(&file, copy).with_context(|| format!("cannot copy {}", file.display()))?;
        }
        Ok((fs::read(log)?, traced.exit, Secrets::of(&program.env, &[]).scrub_tree(&inputs)?))
    }

    /// The command with every path relative, and its program by its name if that finds the same one.
    fn portable(&self, program: &Started) -> Invocation {
        let dir = self.place(&program.dir);
        let top: PathBuf = dir.components().map(|_| "..").chain(dir.as_os_str().is_empty().then_some(".")).collect();
        let (named, secrets) = (self.named(program), Secrets::of(&program.env, &[]));
        let roots = [self.root.to_string_lossy(), self.env.get("FLOE_WORKDIR").unwrap_or_default().into()];
        let relative = |word: &str| {
            let path = Path::new(path_in(word));
            let word = roots.iter().fold(word.to_owned(), |word, root| word.replace(&**root, &top.to_string_lossy()));
            let is_outside =
                path.is_absolute() && named.contains(&normal(path)) && Path::new(path_in(&word)).is_absolute();
            secrets.scrub(&if is_outside {
                word.replace(&*path.to_string_lossy(), &top.join(self.place(&normal(path))).to_string_lossy())
            } else {
                word
            })
        };
        let mut words = program.words.iter().map(|word| relative(word)).collect_vec();
        let typed = &program.words[0];
        let file = if typed.contains('/') {
            Some(program.dir.join(typed))
        } else {
            host::which(typed, program.env.get("PATH"))
        };
        let by_name = host::which(base_name(typed), self.env.get("PATH")).and_then(|file| file.canonicalize().ok());
        words[0] = match file {
            Some(file) if file.canonicalize().ok() != by_name => relative(&file.to_string_lossy()),
            _ => base_name(typed).to_owned(),
        };
        let is_news = |name: &str| {
            let is_noise = ["_", "PWD", "OLDPWD", "SHLVL", "MFLAGS"].contains(&name)
                || ["MAKE", "FLOE_", "BASH_", "SLURM_"].iter().any(|start| name.starts_with(start));
            !is_noise && !Secrets::is_name(name) && program.env.get(name) != self.env.get(name)
        };
        let env = program.env.only(is_news);
        let env = env.iter().filter_map(|(name, value)| Some((name.to_str()?.to_owned(), relative(value.to_str()?))));
        Invocation { dir, words, env: env.collect() }
    }

    fn shown_by(&self, command: Invocation, seconds: f64) -> Result<Option<Alone>> {
        let finished = command.run(&self.desk.inputs(), 60.0 + 5.0 * seconds, |_| Ok(()))?;
        let (output, exit) = (Secrets::of(&self.env, &[]).scrub(&finished.text()), finished.exit);
        Ok(self.the_bug_in(&finished.stdout, exit).map(|finding| Alone {
            command,
            finding,
            output,
            reduced_output: None,
            masked: Vec::new(),
            exit,
            seconds,
        }))
    }

    /// Tries the command by itself: with its source preprocessed if it can be, and with as little else as will do.
    fn extract(&self, program: &Started) -> Result<Option<Alone>> {
        let since = Instant::now();
        let (output, exit, _) = self.gather(program)?;
        let seconds = since.elapsed().as_secs_f64();
        if self.the_bug_in(&output, exit).is_none() {
            return Ok(None);
        }
        for form in self.preprocessed(program, seconds).iter().chain([program]) {
            let ((.., masked), command) = (self.gather(form)?, self.portable(form));
            for command in [Invocation { env: Vec::new(), ..command.clone() }, command].into_iter().dedup() {
                if let Some(alone) = self.shown_by(command, seconds)? {
                    return Ok(Some(Alone { masked, ..alone }));
                }
            }
        }
        Ok(None)
    }

    /// The command on preprocessed copies of its sources, if it has any that need that.
    fn preprocessed(&self, program: &Started, seconds: f64) -> Option<Started> {
        let command = Invocation { dir: PathBuf::new(), words: program.words.clone(), env: Vec::new() };
        let (options, mut flat) = (command.options(), command.without_preprocessing());
        let is_asked = options.iter().any(|option| ["-cpp", "-fpp", "-eZ", "-eT", "-Mpreprocess"].contains(&&**option));
        let mut is_changed = false;
        for at in input_positions(&flat.words) {
            let source = Path::new(&flat.words[at]);
            let extension = match source.extension()?.to_str()? {
                "c" if !base_name(&program.words[0]).contains("++") => "i".to_owned(),
                "c" | "cc" | "cpp" | "cxx" | "C" => "ii".to_owned(),
                own if own.starts_with('F') || is_asked && own.starts_with('f') => own.to_lowercase(),
                _ => continue,
            };
            // Line markers would name files that the bundle lacks.
            let text = [&["-E", "-P"][..], &["-E"]].into_iter().find_map(|flags| {
                let mut run = std::process::Command::new(&program.words[0]);
                run.args(&options)
                    .args(flags)
                    .arg(source)
                    .current_dir(&program.dir)
                    .env_clear()
                    .envs(program.env.iter());
                host::run(&mut run, Duration::from_secs_f64(60.0 + seconds))
                    .ok()
                    .filter(|done| done.exit == 0 && !done.stdout.is_empty())
            })?;
            let copy = self.root.join("preprocessed").join(source.with_extension(extension).file_name()?);
            host::write_private(&copy, &text.stdout).ok()?;
            (flat.words[at], is_changed) = (copy.to_str()?.to_owned(), true);
        }
        is_changed.then(|| Started { words: flat.words, dir: program.dir.clone(), env: program.env.clone() })
    }
}
