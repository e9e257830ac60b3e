//! Finds sweeps, cells and logs by the names that users give.

use super::agents::Peek;
use super::core::Core;
use crate::model::*;
use crate::protocol::{LATEST, LogPiece, LogQuery};
use crate::store::Toolchains;
use anyhow::Result;
use itertools::Itertools;
use tokio::sync::oneshot;

/// The indexes of the cells that a user's `axis=value,...` picks. A version may be cut short.
pub fn matching(cells: &[Axes], text: &str) -> Result<Vec<usize>> {
    // A value that only one axis has needs no name.
    let axis_of = |value| {
        let axes = cells.iter().flat_map(Axes::iter).filter(|(_, own)| *own == value);
        Some((axes.map(|(axis, _)| axis).all_equal_value().ok()?, value))
    };
    let bare = || text.split(',').map(axis_of).collect::<Option<Axes>>();
    let wanted = text.parse().or_else(|problem| bare().ok_or(BadInput(problem)))?;
    for (axis, value) in wanted.iter() {
        let values = cells.iter().filter_map(|cell| cell.get(axis)).unique().collect_vec();
        if values.is_empty() {
            refuse!("there is no axis `{axis}`; {}", suggestion(axis, cells.iter().flat_map(Axes::names).unique()));
        }
        let choice = Choice::try_from(value.to_owned()).map_err(BadInput)?;
        if !values.iter().any(|value| choice.matches(value)) {
            refuse!("no cell has {axis}={value}; {}", suggestion(value, values));
        }
    }
    let loosely = Selector(
        wanted
            .iter()
            .map(|(axis, value)| (axis.to_owned(), Choice::try_from(value.to_owned()).into_iter().collect()))
            .collect(),
    );
    let exact = cells.iter().positions(|cell| cell.contains(&wanted)).collect_vec();
    match if exact.is_empty() { cells.iter().positions(|cell| loosely.matches(cell)).collect() } else { exact } {
        none if none.is_empty() => refuse!("no cell has {wanted}"),
        found => Ok(found),
    }
}

impl Core {
    pub fn no_such_matrix<T>(&self, name: &str) -> Result<T> {
        let names = self.store.matrix_names()?;
        refuse!(
            "no matrix named `{name}` has a sweep; {}",
            suggestion(
                name,
                names.iter().map(String::as_str).filter(|other| *other != name && !other.ends_with(ERRANDS))
            )
        )
    }

    /// By its number, or by a matrix's name for its latest that is not a trial.
    pub fn find_sweep(&self, which: &str) -> Result<Sweep> {
        let found = match which.parse() {
            Ok(number) => self.store.sweep(SweepId(number))?,
            Err(_) if which == LATEST => self.store.sweeps(None, 1)?.pop(),
            Err(_) => {
                return self
                    .store
                    .sweep_before(which, SweepId(u32::MAX), false)?
                    .map_or_else(|| self.no_such_matrix(which), Ok);
            }
        };
        match (found, self.store.next_sweep()?.0 - 1) {
            (Some(sweep), _) => Ok(sweep),
            (None, 0) => {
                refuse!("there are no sweeps in {} yet; start one with `floe run`", self.state.root().display())
            }
            (None, last) => refuse!("there is no sweep {which}; the latest is {last}"),
        }
    }

    pub fn sweeps(&self, matrix: Option<&str>, limit: u32) -> Result<Vec<Sweep>> {
        match (self.store.sweeps(matrix, limit)?, matrix) {
            (sweeps, Some(name)) if sweeps.is_empty() && !name.ends_with(ERRANDS) => self.no_such_matrix(name),
            (sweeps, _) => Ok(sweeps),
        }
    }

    /// The one cell of a sweep that `axis=value,...` or a cell's id picks.
    pub fn find_cell(&self, sweep: &Sweep, cell: &str) -> Result<CellId> {
        match cell.parse::<u32>() {
            Ok(id) if (id as usize) < sweep.counts.cells => return Ok(CellId(id)),
            Ok(id) => refuse!("sweep {} has no cell {id}", sweep.id),
            Err(_) => {}
        }
        let all = self.store.all_axes(sweep.id)?;
        Ok(match &matching(&all, cell)?[..] {
            [only] => CellId(*only as u32),
            many => {
                let open = all[0].names().filter(|axis| !many.iter().map(|i| all[*i].get(axis)).all_equal());
                refuse!(
                    "{} match {cell}, such as {}; give {} too",
                    count(many.len(), "cell"),
                    all[many[0]],
                    open.format(" and ")
                )
            }
        })
    }

    pub fn log_index(&self, which: &str, cell: &str) -> Result<LogIndex> {
        let sweep = self.find_sweep(which)?;
        let id = self.find_cell(&sweep, cell)?;
        let (result, stages) =
            (self.store.cell(sweep.id, id, &mut Toolchains::new())?, self.store.inputs(sweep.id)?.spec.stages);
        let running = self
            .scheduler
            .attempts_of(sweep.id)
            .filter(|(_, job, _)| job.cell == id)
            .map(|(_, job, _)| (job.run, job.stage, job.shard, None));
        let jobs = result
            .runs()
            .flatten()
            .map(|job| (job.run, job.stage, job.shard, Some(job.outcome())))
            .chain(running)
            .sorted()
            .map(|(run, stage, shard, outcome)| {
                let spec = &stages[stage as usize];
                LogEntry { name: spec.name.clone(), stage, shard, shards: spec.shards, run, outcome }
            });
        let (complete, fault) = (
            result.ended || sweep.state != SweepState::Running,
            result
                .fault
                .iter()
                .chain(result.jobs.iter().flat_map(|job| &job.fault))
                .map(|fault| fault.summary.clone())
                .next(),
        );
        Ok(LogIndex {
            sweep: sweep.id,
            cell: id,
            restart: result.restart,
            run: result.jobs.first().map_or(0, |job| job.run),
            complete,
            fault,
            jobs: jobs.collect(),
        })
    }

    fn running(&self, sweep: SweepId, query: LogQuery) -> Option<(AttemptId, AgentId)> {
        let mut attempts = self.scheduler.attempts_of(sweep);
        attempts
            .find(|(_, job, _)| {
                (job.cell, job.run, job.stage, job.shard) == (query.cell, query.run, query.stage, query.shard)
            })
            .map(|(attempt, _, agent)| (attempt, agent.id))
    }

    pub fn first_finding(&self, which: &str, job: LogQuery) -> Result<Option<Finding>> {
        let sweep = self.find_sweep(which)?;
        let cell = self.store.cell(sweep.id, self.find_cell(&sweep, &job.cell.to_string())?, &mut Toolchains::new())?;
        let own = cell.runs().flatten().find(|own| (own.run, own.stage, own.shard) == (job.run, job.stage, job.shard));
        if own.is_none() && self.running(sweep.id, job).is_none() {
            refuse!("cell {} of sweep {} has had no such job", job.cell, sweep.id);
        }
        Ok(own.and_then(|own| own.findings().next()).cloned())
    }

    /// `None` while the job is running.
    pub fn stored_log(&self, which: &str, query: LogQuery) -> Result<Option<LogPiece>> {
        let (sweep, LogQuery { cell, run, stage, shard, from }) = (self.find_sweep(which)?.id, query);
        let whole = |bytes| LogPiece { bytes, next: from, stored: true, pruned: false };
        Ok(match self.store.transcript(sweep, cell, &JobResult { run, stage, shard, ..JobResult::default() })? {
            None if self.running(sweep, query).is_some() => None,
            None => Some(LogPiece { pruned: true, ..whole(Vec::new()) }),
            Some(transcript) if from == 0 => Some(whole(transcript.log)),
            Some(transcript) => Some(whole(pack(crate::classify::kept_since(&unpack(&transcript.log)?, from)))),
        })
    }

    /// Asks the agent that is running a job for its output.
    pub fn ask_for_log(&mut self, which: &str, query: LogQuery) -> Result<oneshot::Receiver<LogPiece>> {
        let (answer, receiver) = oneshot::channel();
        if let Some((attempt, agent)) = self.running(self.find_sweep(which)?.id, query) {
            self.shared.ring(agent);
            self.peeks.retain(|peek| !peek.answer.is_closed());
            self.peeks.push(Peek { attempt, from: query.from, is_asked: false, answer });
        }
        Ok(receiver)
    }
}
