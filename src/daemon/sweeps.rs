//! Starts, resumes and ends sweeps.

use super::agents::fate;
use super::core::{Core, Live};
use crate::host;
use crate::model::*;
use crate::protocol::{Background, MatrixName, Retry, Submission};
use crate::scheduler::{CellProgress, Rests, Scheduler, SweepPlan};
use anyhow::Result;
use itertools::Itertools;
use jiff::Timestamp;
use std::collections::HashMap;
use std::path::Path;
use std::{sync::Arc, time::Instant};

impl Core {
    /// The name that keys a matrix's history. A stem that another file has used is not enough, or
    /// two projects' `matrix.yaml` would be compared; a file that has only moved keeps its name.
    pub fn name_for(&self, matrix: &MatrixName) -> Result<String> {
        let folder = matrix.file.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
        let stem =
            if matrix.name.parse::<u32>().is_ok() { format!("matrix-{}", matrix.name) } else { matrix.name.clone() };
        let unique = format!("{stem}-{:.6}", digest([matrix.file.as_os_str().as_encoded_bytes()]));
        let names = [stem.clone(), format!("{stem}-{folder}"), unique.clone()];
        let files = names.iter().map(|name| self.store.file_of(name)).collect::<Result<Vec<_>>>()?;
        if matrix.stated {
            return Ok(stem);
        } else if let Some(own) = files.iter().position(|file| file.as_deref() == Some(&matrix.file.to_string_lossy()))
        {
            return Ok(names[own].clone());
        }
        for (name, file) in names.into_iter().zip(files) {
            let Some(file) = file else { return Ok(name) };
            let last = self
                .store
                .sweeps(Some(&name), 1)?
                .pop()
                .map(|sweep| self.store.axes(sweep.id, CellId(0)))
                .transpose()?;
            if !Path::new(&file).exists()
                && last.is_none_or(|axes| axes.names().sorted().eq(matrix.axes.iter().sorted()))
            {
                return Ok(name);
            }
        }
        Ok(unique)
    }

    /// The last sweep of a matrix that gave any baseline.
    fn last_conclusive(&self, matrix: &str) -> Result<Option<Sweep>> {
        let mut before = SweepId(u32::MAX);
        while let Some(sweep) = self.store.sweep_before(matrix, before, false)? {
            if sweep.counts.passed + sweep.counts.failed > 0 {
                return Ok(Some(sweep));
            }
            before = sweep.id;
        }
        Ok(None)
    }

    pub fn background(&self, matrix: &MatrixName) -> Result<Background> {
        let name = self.name_for(matrix)?;
        let Some(last) = self.last_conclusive(&name)? else {
            return Ok(Background { name, trees: Vec::new(), seconds: Vec::new() });
        };
        let (inputs, times) = (self.store.inputs(last.id)?, self.store.stage_seconds(last.id)?);
        let mean = |(stage, times): (u32, Vec<f64>)| {
            (inputs.spec.stages[stage as usize].name.clone(), times.iter().sum::<f64>() / times.len() as f64)
        };
        let seconds = times
            .into_iter()
            .map(|(_, stage, seconds)| (stage, seconds))
            .into_group_map()
            .into_iter()
            .map(mean)
            .collect();
        Ok(Background { name, trees: inputs.trees, seconds })
    }

    pub fn submit(
        &mut self,
        Submission { matrix, trial, partial, inputs, cells, env, notify }: Submission,
    ) -> Result<Sweep> {
        let name = self.name_for(&matrix)?;
        let sweep = self.start(name.clone(), (trial, partial), inputs, &cells, &env)?;
        self.address(sweep.id, notify, &env, &matrix.file)?;
        if self.store.file_of(&name)?.is_none_or(|file| !Path::new(&file).exists()) {
            self.store.set_file_of(&name, &matrix.file.to_string_lossy())?;
        }
        Ok(sweep)
    }

    /// A new sweep of another's inconclusive cells, from the same inputs.
    pub fn retry(&mut self, which: &str, Retry { env, holder, notify }: Retry) -> Result<Sweep> {
        let old = self.find_sweep(which)?;
        let inputs = Inputs { holder, ..self.store.inputs(old.id)? };
        let cells = self
            .store
            .cells(old.id)?
            .into_iter()
            .filter(|cell| !cell.outcome(&inputs.spec).is_conclusive())
            .map(|cell| cell.axes)
            .collect_vec();
        if old.state == SweepState::Running {
            refuse!("sweep {} is still running", old.id);
        } else if cells.is_empty() {
            refuse!("sweep {} has no inconclusive cell to try again", old.id);
        } else if inputs.trees.iter().any(|tree| !self.state.sources().join(&tree.id).exists()) {
            refuse!("the source of sweep {} has been pruned; run the matrix again", old.id);
        }
        let file = inputs.file.clone();
        let sweep = self.start(old.matrix, (old.trial, true), inputs, &cells, &env)?;
        self.address(sweep.id, notify, &env, &file).map(|()| sweep)
    }

    fn start(
        &mut self,
        matrix: String,
        (trial, partial): (bool, bool),
        mut inputs: Inputs,
        cells: &[Axes],
        env: &Env,
    ) -> Result<Sweep> {
        let stages = &inputs.spec.stages;
        if cells.is_empty() || stages.is_empty() || stages.iter().any(|stage| stage.shards == 0) {
            refuse!("a sweep needs a cell and a stage");
        } else if self.is_yielding {
            return Err(super::engine::Closing.into());
        }
        let demands = self.demands(&inputs).map_err(BadInput)?;
        inputs.placement =
            demands.iter().filter_map(|demand| self.pools().get(&demand.pool)).map(Pool::placement).collect();
        let (id, counts) = (self.store.next_sweep()?, Counts { cells: cells.len(), ..Counts::default() });
        let sweep = Sweep {
            id,
            matrix,
            trial,
            partial,
            state: SweepState::Running,
            started: Timestamp::now(),
            ended: None,
            counts,
            node_hours: 0.0,
        };
        // A state that was restored from a backup gives some numbers out again.
        inputs.workdir = self.shared.hello.workdir.join(format!("{id}-{}", host::random_hex(2)));
        host::private_dir(&inputs.workdir)?;
        host::write_private(&self.state.environment(id), &env.to_block())?;
        self.store.add_sweep(&sweep, &inputs, cells)?;
        self.resumed.push(id);
        let progress = self
            .expectations(&sweep, &inputs.spec, cells)?
            .into_iter()
            .map(|expected| CellProgress { expected, ..CellProgress::default() });
        self.schedule(&sweep, inputs, progress.collect());
        tracing::info!("sweep {id} of {} starts, with {}", sweep.matrix, count(cells.len(), "cell"));
        Ok(sweep)
    }

    fn demands(&self, inputs: &Inputs) -> Result<Vec<Demand>, String> {
        let demand = |(index, stage): (usize, &Stage)| {
            let Some(placed) = inputs.placement.get(index) else { return self.pools().demand(stage) };
            let lacking = || {
                format!(
                    "stage `{}` runs in the pool `{}`, which this daemon lacks; give --agents the file that has it",
                    stage.name, placed.pool
                )
            };
            let pool = self.pools().successor(placed).ok_or_else(lacking)?;
            self.pools().demand(&Stage { pool: Some(pool.name.clone()), ..stage.clone() })
        };
        inputs.spec.stages.iter().enumerate().map(demand).collect()
    }

    /// For each cell, the seconds that each stage took last time.
    fn expectations(&self, sweep: &Sweep, spec: &Spec, cells: &[Axes]) -> Result<Vec<Vec<f32>>> {
        let mut known: HashMap<String, Vec<f32>> = HashMap::new();
        if let Some(last) = self.last_conclusive(&sweep.matrix)? {
            let old = self.store.inputs(last.id)?.spec.stages;
            let places =
                old.iter().map(|old| spec.stages.iter().position(|stage| stage.name == old.name)).collect_vec();
            for (cell, stage, seconds) in
                self.store.stage_seconds(last.id)?.into_iter().filter(|(.., seconds)| *seconds >= 0.1)
            {
                let times =
                    known.entry(self.store.axes(last.id, cell)?.key()).or_insert_with(|| vec![0.0; spec.stages.len()]);
                places[stage as usize].into_iter().for_each(|place| times[place] = seconds as f32);
            }
        }
        Ok(cells
            .iter()
            .map(|cell| if known.is_empty() { Vec::new() } else { known.remove(&cell.key()).unwrap_or_default() })
            .collect())
    }

    fn schedule(&mut self, sweep: &Sweep, inputs: Inputs, cells: Vec<CellProgress>) {
        let placed = self.demands(&inputs);
        // Pools may have changed under an unfinished sweep. It keeps its place until someone resumes it.
        let nowhere = |stage: &Stage| Demand {
            pool: String::new(),
            cpus: 1,
            gpus: 0,
            timeout: 0.0,
            shards: stage.shards,
            keep_going: stage.keep_going,
        };
        let demands = placed.unwrap_or_else(|_| inputs.spec.stages.iter().map(nowhere).collect());
        let rests = match (inputs.repeat, inputs.spec.confirm) {
            (Some(_), _) => Rests::Always,
            (None, 1..) => Rests::AfterFailure,
            (None, 0) => Rests::Never,
        };
        let plan = SweepPlan { demands: demands.clone(), urgent: sweep.trial, cap: inputs.jobs, rests, cells };
        self.scheduler.add_sweep(sweep.id, plan);
        self.live.insert(
            sweep.id,
            Live {
                inputs: Arc::new(inputs),
                matrix: sweep.matrix.clone(),
                trial: sweep.trial,
                demands,
                held: Instant::now(),
            },
        );
        if self.resumed.contains(&sweep.id) {
            self.resume(sweep.id);
        }
    }

    /// Lets a sweep's jobs start.
    pub fn resume(&mut self, sweep: SweepId) {
        let Some(live) = self.live.get(&sweep) else { return };
        match self.demands(&live.inputs) {
            Ok(_) => self.scheduler.activate(sweep),
            Err(problem) => self.scheduler.refuse_sweep(sweep, &problem),
        }
        self.resumed.retain(|other| *other != sweep && self.live.contains_key(other));
        self.resumed.push(sweep);
    }

    /// Builds the scheduler from the store: at the start, and after a commit has failed.
    pub fn load(&mut self, now: f64) -> Result<()> {
        self.scheduler = Scheduler::new(self.pools().clone(), self.store.meta("next_id")?.unwrap_or(1), now);
        self.live.clear();
        self.feeds.values_mut().for_each(|feed| feed.uncommitted.clear());
        let (sweeps, resumed) = (self.store.running_sweeps()?, std::mem::take(&mut self.resumed));
        for sweep in &sweeps {
            let (inputs, cells) = (self.store.inputs(sweep.id)?, self.store.cells(sweep.id)?);
            let mut avoided: HashMap<_, _> = self.store.avoided(sweep.id)?.into_iter().collect();
            let expected =
                self.expectations(sweep, &inputs.spec, &cells.iter().map(|cell| cell.axes.clone()).collect_vec())?;
            let progress = cells.into_iter().zip(expected).map(|(cell, expected)| CellProgress {
                ended: cell.ended,
                restart: cell.restart,
                avoid: avoided.remove(&cell.id).unwrap_or_default(),
                done: cell
                    .runs()
                    .flatten()
                    .filter(|job| job.run == 0)
                    .map(|job| (job.stage, job.shard, fate(job)))
                    .collect(),
                expected,
            });
            self.schedule(sweep, inputs, progress.collect());
        }
        // A job that is being run again must be queued before its attempt can be restored.
        self.record_effects()?;
        let agents = self.store.agents()?;
        for agent in &agents {
            self.scheduler.restore_agent(agent.clone(), &self.store.attempts(agent.id)?);
        }
        for sweep in sweeps.iter().map(|sweep| sweep.id) {
            if !self.state.environment(sweep).exists() {
                self.scheduler.end_sweep(sweep, SweepState::Interrupted);
            } else if self.shared.hello.standing || resumed.contains(&sweep) {
                self.resume(sweep);
            }
        }
        if self.shared.hello.standing {
            self.scheduler.survey_first();
        }
        let is_in_use = |file: &Path| sweeps.iter().any(|sweep| self.state.environment(sweep.id) == file);
        host::entries(&self.state.environments())
            .into_iter()
            .filter(|file| !is_in_use(file))
            .for_each(|file| _ = std::fs::remove_file(file));
        agents.iter().try_for_each(|agent| self.read_spool(agent.id))?;
        self.drop_silent_agents()
    }

    pub fn end(&mut self, which: &str, state: SweepState) -> Result<Sweep> {
        let sweep = self.find_sweep(which)?;
        if !matches!(state, SweepState::Cancelled | SweepState::Interrupted) {
            refuse!("a sweep can be cancelled or interrupted, not {state}");
        }
        self.scheduler.end_sweep(sweep.id, state);
        self.settle()?;
        Ok(self.store.sweep(sweep.id)?.unwrap_or(sweep))
    }
}
