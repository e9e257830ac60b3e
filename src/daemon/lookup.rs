//! Finds sweeps, cells, logs and histories by the names that users give.

use super::agents::Peek;
use super::core::Core;
use crate::model::*;
use crate::protocol::{LATEST, LogEntry, LogIndex, LogPiece, LogQuery};
use crate::store::{Reach, Toolchains};
use anyhow::Result;
use itertools::Itertools;
use std::collections::HashMap;
use tokio::sync::oneshot;

/// The indexes of the cells that a user's `axis=value,...` picks. A version may be cut short.
fn matching(cells: &[Axes], text: &str) -> Result<Vec<usize>> {
    let wanted: Axes = text.parse().map_err(BadInput)?;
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
    fn no_such_matrix<T>(&self, name: &str) -> Result<T> {
        let names = self.store.matrix_names()?;
        refuse!(
            "no matrix named `{name}` has a sweep; {}",
            suggestion(name, names.iter().map(String::as_str).filter(|other| *other != name))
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
            (sweeps, Some(name)) if sweeps.is_empty() => self.no_such_matrix(name),
            (sweeps, _) => Ok(sweeps),
        }
    }

    /// A matrix's results in its last `limit` sweeps, cell by cell, the newest first.
    pub fn history(&self, matrix: &str, cell: Option<&str>, limit: u32) -> Result<Vec<Past>> {
        let sweeps = self.sweeps(Some(matrix), limit)?;
        let (all, mut toolchains) = (self.store.known_cells(matrix)?, Toolchains::new());
        let chosen = cell.map_or_else(|| Ok((0..all.len()).collect()), |text| matching(&all, text))?;
        let oldest =
            if cell.is_some() { SweepId(0) } else { sweeps.iter().map(|sweep| sweep.id).min().unwrap_or_default() };
        let (mut known, mut history) = (HashMap::new(), Vec::new());
        for axes in chosen.into_iter().map(|index| &all[index]) {
            for (id, cell) in self
                .store
                .earlier(matrix, axes, SweepId(u32::MAX), Reach::All, limit)?
                .into_iter()
                .filter(|(id, _)| *id >= oldest)
            {
                let (sweep, inputs) = match known.entry(id) {
                    std::collections::hash_map::Entry::Occupied(entry) => entry.into_mut(),
                    std::collections::hash_map::Entry::Vacant(entry) => {
                        entry.insert((self.find_sweep(&id.to_string())?, self.store.inputs(id)?))
                    }
                };
                let result = self.store.cell(id, cell, &mut toolchains)?;
                let first = result.first_cause().filter(|_| result.ended).map(|(finding, _)| finding);
                history.push(Past {
                    sweep: id,
                    trial: sweep.trial,
                    started: sweep.started,
                    axes: axes.clone(),
                    outcome: result.outcome(&inputs.spec),
                    signature: first.map(|finding| finding.signature.clone()),
                    summary: first.map(|finding| finding.summary.clone()),
                    wall_seconds: result.jobs.iter().map(|job| job.usage.wall_seconds).sum(),
                });
            }
        }
        Ok(history)
    }

    pub fn log_index(&self, which: &str, cell: &str) -> Result<LogIndex> {
        let sweep = self.find_sweep(which)?;
        let all = self.store.all_axes(sweep.id)?;
        let id = match &matching(&all, cell)?[..] {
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
        };
        let (result, stages) =
            (self.store.cell(sweep.id, id, &mut Toolchains::new())?, self.store.inputs(sweep.id)?.spec.stages);
        let running = self
            .scheduler
            .attempts_of(sweep.id)
            .filter(|(_, job, _)| job.cell == id)
            .map(|(_, job, _)| (job.stage, job.shard));
        let jobs =
            result.jobs.iter().map(|job| (job.stage, job.shard)).chain(running).sorted().map(|(stage, shard)| {
                let spec = &stages[stage as usize];
                LogEntry { name: spec.name.clone(), stage, shard, shards: spec.shards }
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
        Ok(LogIndex { sweep: sweep.id, cell: id, restart: result.restart, complete, fault, jobs: jobs.collect() })
    }

    fn running(&self, sweep: SweepId, query: LogQuery) -> Option<(AttemptId, AgentId)> {
        let mut attempts = self.scheduler.attempts_of(sweep);
        attempts
            .find(|(_, job, _)| (job.cell, job.stage, job.shard) == (query.cell, query.stage, query.shard))
            .map(|(attempt, _, agent)| (attempt, agent.id))
    }

    /// `None` while the job is running.
    pub fn stored_log(&self, which: &str, query: LogQuery) -> Result<Option<LogPiece>> {
        let (sweep, LogQuery { cell, stage, shard, from }) = (self.find_sweep(which)?.id, query);
        let whole = |bytes| LogPiece { bytes, next: from, stored: true, pruned: false };
        Ok(match self.store.transcript(sweep, cell, &JobResult { stage, shard, ..JobResult::default() })? {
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
