//! Sends each command to its code, and turns what comes back into an exit status.

use super::args::{Cli, Command};
use super::exit::Exit;
use super::output::{Output, note};
use super::{doctor, inspect, investigate, operate, publish, sweep};
use crate::host::StateDir;
use crate::model::{AllocationId, refuse};
use crate::session::Session;
use crate::{agent, submit};
use anyhow::Result;
use clap::Parser;
use std::path::PathBuf;
use std::process::ExitCode;

pub fn main() -> ExitCode {
    std::panic::set_hook(Box::new(|panic| {
        note(&format!("floe: a fault of floe's own: {panic}"));
        std::process::exit(Exit::Fault as i32);
    }));
    let exit = run(Cli::parse()).unwrap_or_else(|error| {
        note(&format!("error: {error:#}"));
        Exit::of_error(&error)
    });
    ExitCode::from(exit as u8)
}

fn state_dir(given: Option<PathBuf>) -> Result<StateDir> {
    let from = |name: &str, below: &str| {
        std::env::var_os(name).map(PathBuf::from).filter(|dir| dir.is_absolute()).map(|dir| dir.join(below))
    };
    match given.or_else(|| from("XDG_STATE_HOME", "floe")).or_else(|| from("HOME", ".local/state/floe")) {
        Some(dir) => StateDir::at(&dir),
        None => refuse!("HOME is not set; give --state DIR"),
    }
}

fn run(Cli { state, json, command }: Cli) -> Result<Exit> {
    let (out, state) = (Output { json }, || state_dir(state.clone()));
    let reader = || state().map(|state| Session::new(state, None));
    match command {
        Command::Plan { matrix, agents, only } => sweep::plan(state().ok(), &matrix, agents.as_deref(), &only, out),
        Command::Run(run) => sweep::run(state()?, &run, None, out),
        Command::Try { run, values, reference, patch } => {
            let trial =
                submit::Trial { values: sweep::values(&values)?, reference, patches: patch, baseline: Vec::new() };
            sweep::run(state()?, &run, Some(trial), out)
        }
        Command::Retry { sweep, agents, detach } => sweep::retry(state()?, &sweep, agents.as_deref(), detach, out),
        Command::Show { sweep, wait } => inspect::show(reader()?, sweep.as_deref(), wait, out),
        Command::Diff { sweeps, across } => inspect::diff(reader()?, &sweeps, across, out),
        Command::Bugs { signature, matrix, limit } => {
            inspect::bugs(reader()?, signature.as_deref(), matrix.as_deref(), limit, out)
        }
        Command::Sweeps { matrix, limit } => inspect::sweeps(reader()?, matrix.as_deref(), limit, out),
        Command::History { matrix, cell, limit } => inspect::history(reader()?, &matrix, cell.as_deref(), limit, out),
        Command::Log { sweep, cell, follow, stage, all_runs } => {
            inspect::log(reader()?, (&sweep, &cell), (stage.as_deref(), all_runs), follow, out)
        }
        Command::Bisect(bisect) => investigate::bisect(state()?, bisect, out),
        Command::Repro(repro) => investigate::repro(state()?, repro, out),
        Command::Errand { step, dir, files } => crate::investigate::errand(step, &dir, &files)
            .map(|is_done| if is_done { Exit::Fine } else { Exit::Failed }),
        Command::Dashboard { port } => publish::dashboard(state()?, port, out),
        Command::Report(report) => publish::report(reader()?, &report, out),
        Command::Classify { log, exit, kind, matrix } => inspect::classify(&log, exit, kind, matrix.as_deref(), out),
        Command::Serve(serve) => operate::serve(state()?, serve),
        Command::Agent { check: true, .. } => doctor::check_from_here(&state()?),
        Command::Agent { pool, cpus, gpus, node, allocation, .. } => {
            operate::log_to_stderr();
            agent::run(agent::Options {
                state: state()?,
                pool,
                cpus,
                gpus,
                node,
                allocation: allocation.map(AllocationId),
            })
            .map(|()| Exit::Fine)
        }
        Command::Status => operate::status(reader()?, out),
        Command::Cancel { sweep } => operate::cancel(reader()?, &sweep, out),
        Command::Doctor { agents, wait } => doctor::doctor(state()?, agents.as_deref(), wait, out),
        Command::Backup { dir } => operate::backup(reader()?, &dir, out),
        Command::Setup(setup) => super::setup::run(setup, out),
        Command::Prune => operate::prune(reader()?, out),
    }
}
