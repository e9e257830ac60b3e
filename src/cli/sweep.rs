//! `plan`, `run`, `try` and `retry`.

use super::args::Run;
use super::exit::Exit;
use super::output::{Output, note};
use super::watch::{interruption, watch};
use crate::host::{self, StateDir};
use crate::matrix::{Matrix, read_agents};
use crate::model::{Axes, BadInput, DEFAULT, Env, Pools, Sweep, count, names_in, refuse};
use crate::protocol::{ReportQuery, Retry};
use crate::render::{self, Detail};
use crate::session::Session;
use crate::submit::{self, Choices, Prepared, Trial};
use anyhow::Result;
use indexmap::IndexMap;
use itertools::Itertools;
use std::path::Path;

/// Reads `axis=value[,value]` arguments. Those for one axis add up.
pub fn values(arguments: &[String]) -> Result<Vec<(String, Vec<String>)>> {
    let mut all: IndexMap<String, Vec<String>> = IndexMap::new();
    for argument in arguments {
        for (axis, text) in argument.parse::<Axes>().map_err(BadInput)?.iter() {
            if text.contains(char::is_control) {
                refuse!("a value of `{axis}` must be one line");
            }
            // The commas of a range, or of a flag such as -Wl,-z, are its own.
            let is_one = text.starts_with(['<', '>', '!', '=']) || text.contains("-Wl,");
            all.entry(axis.to_owned())
                .or_default()
                .extend(if is_one { vec![text] } else { text.split(',').collect() }.into_iter().map(str::to_owned));
        }
    }
    Ok(all.into_iter().map(|(axis, values)| (axis, values.into_iter().unique().collect())).collect())
}

pub fn pools(agents: Option<&Path>, env: &Env, jobs: Option<u32>) -> Result<Pools> {
    let cpus = host::cpu_count();
    Ok(agents.map_or_else(|| Ok(Pools::local(cpus.max(jobs.unwrap_or(0)))), |file| read_agents(file, env, cpus))?)
}

#[derive(serde::Serialize)]
struct NodeHours {
    /// If every job ran to its timeout.
    at_most: f64,
    /// If they took as long as in the last sweep.
    expected: Option<f64>,
}

fn node_hours(state: Option<StateDir>, matrix: &Matrix, pools: &Pools, cells: usize) -> Result<NodeHours> {
    let mut session = state.map(|state| Session::new(state, None)).filter(Session::has_results);
    let past = session
        .as_mut()
        .and_then(|session| session.call(|client| client.background(&submit::matrix_name(matrix))).ok());
    let mut hours = NodeHours { at_most: 0.0, expected: Some(0.0) };
    for (stage, demand) in matrix.spec.stages.iter().zip(submit::demands(matrix, pools)?) {
        let Some(pool) = pools.get(&demand.pool).filter(|pool| pool.slurm().is_some()) else { continue };
        let nodes = cells as f64 * demand.share(pool) / 3600.0;
        let seconds = past
            .iter()
            .flat_map(|past| &past.seconds)
            .find(|(name, _)| *name == stage.name)
            .map(|(_, seconds)| seconds);
        hours.at_most += nodes * demand.timeout * f64::from(demand.shards);
        hours.expected = hours.expected.zip(seconds).map(|(sum, seconds)| sum + nodes * seconds);
    }
    Ok(hours)
}

pub fn plan(state: Option<StateDir>, path: &Path, agents: Option<&Path>, only: &[String], out: Output) -> Result<Exit> {
    let env = host::own_env();
    let matrix = submit::open_matrix(path, &env)?;
    let (plan, _) = submit::plan(&matrix, &env, &Choices { only: values(only)?, ..Choices::default() })?;
    let hours =
        agents.map(|file| node_hours(state, &matrix, &pools(Some(file), &env, None)?, plan.cells.len())).transpose()?;
    let jobs = plan.cells.len() * matrix.spec.stages.iter().map(|stage| stage.shards as usize).sum::<usize>();

    #[derive(serde::Serialize)]
    struct Cell<'a> {
        axes: &'a Axes,
    }
    #[derive(serde::Serialize)]
    struct Document<'a> {
        matrix: &'a str,
        cells: Vec<Cell<'a>>,
        excluded: &'a [crate::matrix::Excluded],
        jobs: usize,
        node_hours: &'a Option<NodeHours>,
    }
    let cells = plan.cells.iter().map(|axes| Cell { axes }).collect();
    out.print(&Document { matrix: &matrix.name, cells, excluded: &plan.excluded, jobs, node_hours: &hours }, || {
        let mut notes = vec![format!(
            "{}, in the stages {}",
            count(jobs, "job"),
            matrix.spec.stages.iter().map(|stage| &stage.name).join(", ")
        )];
        notes.extend(hours.iter().filter(|hours| hours.at_most > 0.0).map(|hours| {
            let expected = hours
                .expected
                .map(|hours| format!("about {hours:.2} node-hours, going by the last sweep; "))
                .unwrap_or_default();
            format!("{expected}at most {:.2} node-hours, if every job runs to its timeout", hours.at_most)
        }));
        let picks = |cell: &Axes, axis: &str| {
            matrix.spec.module_lines(cell).any(|line| names_in(line).iter().any(|name| name == axis))
        };
        let is_open =
            plan.cells.iter().any(|cell| cell.iter().any(|(axis, value)| value == DEFAULT && picks(cell, axis)));
        notes.extend(
            is_open.then(|| "`default` is left as it is where the modules cannot be loaded on this host".to_owned()),
        );
        render::plan(
            &matrix.name,
            &plan.cells,
            plan.excluded.iter().map(|excluded| (&excluded.axes, &*excluded.reason)),
            &notes,
        )
    })?;
    Ok(Exit::Fine)
}

pub fn run(state: StateDir, run: &Run, mut trial: Option<Trial>, out: Output) -> Result<Exit> {
    let env = host::own_env();
    let (matrix, pools) = (submit::open_matrix(&run.matrix, &env)?, pools(run.agents.as_deref(), &env, run.jobs)?);
    let mut session = Session::new(state.clone(), Some(pools));
    // Before the source is fetched, which may take long.
    let pools = session.hello()?.pools;
    submit::demands(&matrix, &pools)?;
    if let Some(trial) = &mut trial {
        trial.baseline = session.call(|client| client.background(&submit::matrix_name(&matrix)))?.trees;
    }
    let choices = Choices {
        only: values(&run.only)?,
        trial,
        holder: (!run.detach).then(host::own_id),
        jobs: run.jobs,
        repeat: run.repeat,
    };
    let Prepared { submission, notes } = submit::prepare(&state, &matrix, env, &pools, choices)?;
    notes.iter().for_each(|text| note(text));
    follow(session, run.detach, out, |session| {
        let sweep = session.call_once(|client| client.submit(&submission))?;
        if sweep.matrix != matrix.name {
            note(&format!(
                "the name `{}` is taken, so this file's history is `{}`; set `name` to choose",
                matrix.name, sweep.matrix
            ));
        }
        drop(submission);
        Ok(sweep)
    })
}

pub fn retry(state: StateDir, which: &str, agents: Option<&Path>, detach: bool, out: Output) -> Result<Exit> {
    let env = host::own_env();
    let mut session = Session::new(state, agents.map(|file| pools(Some(file), &env, None)).transpose()?);
    let which = super::inspect::named(&mut session, which)?;
    let old = session.call(|client| client.sweep(&which))?;
    // Addresses are secrets, which are not stored with a sweep.
    let file = session.call(|client| client.inputs(old.id))?.file;
    let notify = match submit::open_matrix(&file, &env) {
        _ if old.trial => Vec::new(),
        Ok(matrix) => matrix.notify,
        Err(_) => {
            note(&format!("nobody will be notified, since `floe plan {}` fails", file.display()));
            Vec::new()
        }
    };
    let retry = Retry { env, holder: (!detach).then(host::own_id), notify };
    follow(session, detach, out, |session| session.call_once(|client| client.retry(&old.id.to_string(), &retry)))
}

/// Starts a sweep and, unless it is detached, sees it through.
fn follow(
    mut session: Session,
    detach: bool,
    out: Output,
    start: impl FnOnce(&mut Session) -> Result<Sweep>,
) -> Result<Exit> {
    let interrupted = interruption()?;
    let sweep = start(&mut session)?;
    let name = sweep.id.to_string();
    note(&format!(
        "{} {name} of {}: {}",
        if sweep.trial { "trial" } else { "sweep" },
        sweep.matrix,
        count(sweep.counts.cells, "cell")
    ));
    if detach {
        note(&format!("follow it with `floe show {name} --wait`"));
        if out.json {
            out.print(&session.call(|client| client.report(&name, &ReportQuery::default()))?, String::new)?;
        } else {
            out.print(&(), || format!("{name}\n"))?;
        }
        return Ok(Exit::Fine);
    }
    watch(&mut session, sweep.id, Some(&interrupted))?;
    let report = session.call(|client| client.report(&name, &ReportQuery::default()))?;
    out.print(&report, || render::report(&report, Detail::Whole))?;
    Ok(Exit::of_sweep(&report))
}
