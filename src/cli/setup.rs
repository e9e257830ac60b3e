//! The commands that set floe up: `init`, `completions`, `man` and `schema`. None needs the state.

use super::args::Cli;
use super::exit::Exit;
use super::output::{Output, write};
use crate::host;
use crate::init::{self, NewFile, Ready, ReadyKind, Starter};
use crate::model::{count, refuse, shell_word};
use crate::render::safe;
use anyhow::{Context, Result};
use clap::{Args, CommandFactory, Subcommand, ValueEnum};
use itertools::Itertools;
use std::path::{Path, PathBuf};

#[derive(Subcommand)]
pub enum Setup {
    /// Write a matrix for the project in this directory, or a ready file
    Init(Init),
    /// Print a script that completes floe's commands in a shell
    Completions { shell: clap_complete::Shell },
    /// Print the manual page, as roff
    Man,
    /// Print the JSON Schema of a file format, for an editor
    Schema { format: Format },
}

#[derive(Args)]
pub struct Init {
    /// A ready matrix or agents file, as --list names it
    name: Option<String>,
    /// The file to write [default: floe.yaml, or NAME.yaml]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// How to build a project that has several ways [default: the first of these that it has]
    #[arg(long, value_enum, conflicts_with = "name")]
    build: Option<init::System>,
    /// Replace files that exist
    #[arg(long)]
    force: bool,
    /// List the ready matrices and agents files
    #[arg(long, conflicts_with_all = ["name", "out", "build", "force"])]
    list: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Matrix,
    Agents,
}

#[derive(serde::Serialize)]
struct Written {
    files: Vec<String>,
    #[serde(flatten)]
    found: Option<Starter>,
    next: String,
}

pub fn run(setup: Setup, out: Output) -> Result<Exit> {
    let print = |bytes: &[u8]| write(bytes).map(drop);
    match setup {
        Setup::Init(Init { list: true, .. }) => list(out),
        Setup::Init(Init { name, out: path, build, force, .. }) => {
            let written = match name {
                Some(name) => ready(&name, &path.unwrap_or(format!("{name}.yaml").into()), force)?,
                None => starter(&path.unwrap_or("floe.yaml".into()), build, force)?,
            };
            out.print(&written, || account(&written))
        }
        Setup::Completions { shell } => {
            // The generator panics if its reader has gone.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "floe", &mut script);
            print(&script)
        }
        Setup::Man => print(manual().as_bytes()),
        Setup::Schema { format: Format::Matrix } => print(include_bytes!("../../schemas/matrix.schema.json")),
        Setup::Schema { format: Format::Agents } => print(include_bytes!("../../schemas/agents.schema.json")),
    }?;
    Ok(Exit::Fine)
}

fn list(out: Output) -> Result<()> {
    let all = Ready::all();
    let width = all.iter().map(|ready| ready.name.len()).max().unwrap_or(0);
    let line = |Ready { name, kind, about, .. }: &Ready| format!("{name:width$}  {kind}  {about}\n");
    out.print(&all, || all.iter().map(line).join(""))
}

fn ready(name: &str, path: &Path, force: bool) -> Result<Written> {
    let ready = Ready::named(name)?;
    let files = ready.files(path);
    init::create(&files, force)?;
    let verb = match ready.kind {
        ReadyKind::Matrix => "plan",
        ReadyKind::Agents => "doctor --agents",
    };
    let files = files.iter().map(|file| file.path.display().to_string()).collect();
    Ok(Written { files, found: None, next: command(verb, path) })
}

fn starter(path: &Path, build: Option<init::System>, force: bool) -> Result<Written> {
    let dir = std::env::current_dir().context("cannot find the current directory")?;
    // A matrix's paths are relative to where it really is, should it be a link.
    let real = path.canonicalize().unwrap_or_else(|_| dir.join(path));
    let Some(home) = real.parent().and_then(|parent| parent.canonicalize().ok()) else {
        refuse!("cannot create {}: its directory does not exist", path.display());
    };
    let starter = Starter::new(&dir, &home, build, &host::own_env(), host::cpu_count())?;
    init::create(&[NewFile { path: path.to_owned(), text: starter.text.clone(), is_shared: false }], force)?;
    Ok(Written { files: vec![path.display().to_string()], found: Some(starter), next: command("run", path) })
}

fn command(verb: &str, path: &Path) -> String {
    let path = path.to_string_lossy();
    format!("floe {verb} {}{}", if path.starts_with('-') { "./" } else { "" }, shell_word(&path))
}

fn account(Written { files, found, next }: &Written) -> String {
    let mut lines = Vec::new();
    if let Some(found) = found {
        lines.push(("Project:", format!("{}, in {}", found.build, found.languages.iter().join(", "))));
        lines.push(("Compilers:", found.compilers.join(", ")));
        lines.extend(found.left_out.iter().map(|reason| ("Left out:", reason.clone())));
        lines.extend(found.notes.iter().map(|note| ("Note:", note.clone())));
    }
    let more =
        if files.len() > 1 { format!(", with {} beside it", count(files.len() - 1, "program")) } else { String::new() };
    lines.extend([("Wrote:", format!("{}{more}", files[0])), ("Next:", next.clone())]);
    lines.iter().map(|(label, text)| format!("{label:11}{}\n", safe(text))).join("")
}

fn manual() -> String {
    let statuses = [
        (Exit::Fine, "Success. For a sweep: every cell passed, or is a known failure."),
        (
            Exit::Failed,
            "A cell failed and is not known. For diff: such a cell regressed, changed, or is new and failing. For \
             doctor: a check failed.",
        ),
        (Exit::BadInput, "Bad input or usage."),
        (Exit::Inconclusive, "Nothing calls for status 1, but a cell is inconclusive."),
        (Exit::Fault, "Any other fault, of floe's or of the machine's."),
    ];
    let variables = [
        ("FLOE_STATE", "The directory of results and logs, unless --state is given."),
        ("XDG_STATE_HOME", "Without either, that directory is $XDG_STATE_HOME/floe, or else ~/.local/state/floe."),
    ];
    let sections = [
        ("EXIT STATUS", statuses.map(|(exit, meaning)| ((exit as u8).to_string(), meaning)).into()),
        ("ENVIRONMENT", variables.map(|(name, meaning)| (name.to_owned(), meaning)).into()),
    ];
    init::manual(Cli::command(), &sections)
}
