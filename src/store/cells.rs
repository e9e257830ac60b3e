//! Cells, their jobs, and the jobs' transcripts.

use super::database::{Store, from_json, json};
use crate::model::{
    Axes, CellId, CellResult, JobId, JobResult, Node, Outcome, SweepId, Transcript, Used, Verdict, digest,
};
use anyhow::{Context, Result};
use std::{collections::HashMap, ops::RangeInclusive, sync::Arc};

/// A job's place in a sweep: its cell, run, stage and shard.
const JOB: &str = "(SELECT id FROM jobs WHERE sweep = ?1 AND cell = ?2 AND run = ?3 AND stage = ?4 AND shard = ?5)";

/// Toolchains that have been read, since thousands of jobs share a few.
pub type Toolchains = HashMap<String, Arc<Used>>;

impl Store {
    pub fn add_job(&self, job: JobId, mut result: JobResult, transcript: &Transcript) -> Result<()> {
        if let Some(used) = result.used.as_mut().filter(|_| job.stage > 0) {
            // A test stage asks no compiler for its version, and yet runs what those of the build made.
            let sql = "SELECT toolchains.json FROM jobs CROSS JOIN toolchains ON digest = used
                       WHERE sweep = ? AND cell = ? AND stage < ? ORDER BY stage DESC, run DESC LIMIT 1";
            let earlier: Option<Used> = self.one(sql, (job.sweep.0, job.cell.0, job.stage), |row| from_json(row, 0))?;
            let own = &mut Arc::make_mut(used).tools;
            earlier
                .into_iter()
                .flat_map(|used| used.tools)
                .for_each(|(tool, said)| _ = own.entry(tool).or_insert(said));
        }
        let used = result.used.take().map(|used| json(&used)).map(|text| (digest([&text]), text));
        if let Some((digest, text)) = &used {
            self.run("INSERT OR IGNORE INTO toolchains VALUES (?, ?)", (digest, text))?;
        }
        self.run(
            "INSERT INTO jobs (sweep, cell, run, stage, shard, json, used) VALUES (?, ?, ?, ?, ?, ?, ?)",
            (job.sweep.0, job.cell.0, job.run, job.stage, job.shard, json(&result), used.map(|(digest, _)| digest)),
        )?;
        self.run(
            "INSERT INTO transcripts VALUES (?, ?, ?)",
            (self.db.last_insert_rowid(), &transcript.log, &transcript.tests),
        )
    }

    /// Drops the jobs of the cell's last start.
    pub fn restart_cell(&self, sweep: SweepId, cell: CellId, restart: u32, avoid: &[Node]) -> Result<()> {
        let place = (sweep.0, cell.0);
        self.run("DELETE FROM transcripts WHERE job IN (SELECT id FROM jobs WHERE sweep = ? AND cell = ?)", place)?;
        self.run("DELETE FROM jobs WHERE sweep = ? AND cell = ?", place)?;
        self.run(
            "UPDATE cells SET restart = ?, avoid = ? WHERE sweep = ? AND cell = ?",
            (restart, json(&avoid), sweep.0, cell.0),
        )
    }

    pub fn end_cell(&self, sweep: SweepId, cell: &CellResult, outcome: Outcome, trial: bool) -> Result<()> {
        let is_baseline = outcome.is_conclusive() && !trial && cell.flaky.is_none();
        let (fault, flaky) = (cell.fault.as_ref().map(json), cell.flaky.map(<&str>::from));
        self.run(
            "UPDATE cells SET outcome = ?, fault = ?, flaky = ?, slower = ?, baseline = ? WHERE sweep = ? AND cell = ?",
            (<&str>::from(outcome), fault, flaky, cell.slower.as_ref().map(json), is_baseline, sweep.0, cell.id.0),
        )?;
        self.run(
            "UPDATE sweeps SET passed = passed + ?, failed = failed + ?, inconclusive = inconclusive + ? WHERE id = ?",
            (outcome == Outcome::Pass, outcome.is_failure(), !outcome.is_conclusive(), sweep.0),
        )
    }

    pub fn axes(&self, sweep: SweepId, cell: CellId) -> Result<Axes> {
        let sql = "SELECT axes FROM cells WHERE sweep = ? AND cell = ?";
        self.one(sql, (sweep.0, cell.0), |row| from_json(row, 0))?
            .with_context(|| format!("sweep {sweep} has no cell {cell}"))
    }

    /// The axes of all of a sweep's cells, in order.
    pub fn all_axes(&self, sweep: SweepId) -> Result<Vec<Axes>> {
        self.all("SELECT axes FROM cells WHERE sweep = ? ORDER BY cell", [sweep.0], |row| from_json(row, 0))
    }

    /// The cells of a sweep that keep away from some nodes.
    pub fn avoided(&self, sweep: SweepId) -> Result<Vec<(CellId, Vec<Node>)>> {
        let sql = "SELECT cell, avoid FROM cells WHERE sweep = ? AND avoid IS NOT NULL";
        self.all(sql, [sweep.0], |row| Ok((CellId(row.get(0)?), from_json(row, 1)?)))
    }

    /// The cells that ended and did not pass, each with the number of its last start, and whether its runs disagreed.
    pub fn unpassed(&self, sweep: SweepId) -> Result<Vec<(CellId, u32, bool)>> {
        let sql = "SELECT cell, restart, flaky IS 'seen' FROM cells WHERE sweep = ? AND outcome != 'pass'";
        self.all(sql, [sweep.0], |row| Ok((CellId(row.get(0)?), row.get(1)?, row.get(2)?)))
    }

    /// The seconds that each stage of each cell took, summed over its shards.
    pub fn stage_seconds(&self, sweep: SweepId) -> Result<Vec<(CellId, u32, f64)>> {
        let sql = "SELECT cell, stage, total(json ->> '$.usage.wall_seconds') FROM jobs WHERE sweep = ? AND run = 0 GROUP BY cell, stage";
        self.all(sql, [sweep.0], |row| Ok((CellId(row.get(0)?), row.get(1)?, row.get(2)?)))
    }

    pub fn cells(&self, sweep: SweepId) -> Result<Vec<CellResult>> {
        self.cells_in(sweep, 0..=u32::MAX, &mut Toolchains::new())
    }

    pub fn cell(&self, sweep: SweepId, cell: CellId, toolchains: &mut Toolchains) -> Result<CellResult> {
        self.cells_in(sweep, cell.0..=cell.0, toolchains)?
            .pop()
            .with_context(|| format!("sweep {sweep} has no cell {cell}"))
    }

    pub fn cells_in(
        &self,
        sweep: SweepId,
        ids: RangeInclusive<u32>,
        toolchains: &mut Toolchains,
    ) -> Result<Vec<CellResult>> {
        let bounds = (sweep.0, *ids.start(), *ids.end());
        let sql = "SELECT cell, axes, restart, outcome IS NOT NULL, fault, flaky, slower FROM cells WHERE sweep = ? AND cell BETWEEN ? AND ? ORDER BY cell";
        let mut cells = self.all(sql, bounds, |row| {
            let (id, axes) = (CellId(row.get(0)?), from_json(row, 1)?);
            Ok(CellResult {
                id,
                axes,
                restart: row.get(2)?,
                jobs: Vec::new(),
                reruns: Vec::new(),
                flaky: row.get_ref(5)?.as_str_or_null()?.and_then(|word| word.parse().ok()),
                slower: from_json(row, 6)?,
                ended: row.get(3)?,
                fault: from_json(row, 4)?,
            })
        })?;
        let sql = "SELECT cell, json, used FROM jobs WHERE sweep = ? AND cell BETWEEN ? AND ? ORDER BY cell, run, stage, shard";
        let mut statement = self.db.prepare_cached(sql)?;
        let mut rows = statement.query(bounds)?;
        while let Some(row) = rows.next()? {
            let mut job: JobResult = from_json(row, 1)?;
            if let Some(digest) = row.get_ref(2)?.as_str_or_null()? {
                if !toolchains.contains_key(digest) {
                    let used =
                        self.one("SELECT json FROM toolchains WHERE digest = ?", [digest], |row| from_json(row, 0))?;
                    toolchains.insert(digest.to_owned(), used.unwrap_or_default());
                }
                job.used = toolchains.get(digest).cloned();
            }
            let jobs = &mut cells[(row.get::<_, u32>(0)? - ids.start()) as usize].jobs;
            jobs.reserve_exact(1);
            jobs.push(job);
        }
        for cell in &mut cells {
            let jobs = std::mem::take(&mut cell.jobs);
            cell.set_jobs(jobs);
        }
        Ok(cells)
    }

    /// `None` once it is pruned.
    pub fn transcript(&self, sweep: SweepId, cell: CellId, job: &JobResult) -> Result<Option<Transcript>> {
        let sql = format!("SELECT log, tests FROM transcripts WHERE job = {JOB}");
        self.one(&sql, (sweep.0, cell.0, job.run, job.stage, job.shard), |row| {
            Ok(Transcript { log: row.get(0)?, tests: row.get(1)? })
        })
    }

    /// What other rules than its own made of a job, if they have seen it.
    pub fn verdict(&self, sweep: SweepId, cell: CellId, job: &JobResult, rules: &str) -> Result<Option<Verdict>> {
        let sql = format!("SELECT json FROM verdicts WHERE job = {JOB} AND rules = ?6");
        self.one(&sql, (sweep.0, cell.0, job.run, job.stage, job.shard, rules), |row| from_json(row, 0))
    }

    pub fn add_verdict(&self, sweep: SweepId, cell: CellId, job: &JobResult, verdict: &Verdict) -> Result<()> {
        let sql = format!("INSERT OR REPLACE INTO verdicts VALUES ({JOB}, ?6, ?7)");
        self.run(&sql, (sweep.0, cell.0, job.run, job.stage, job.shard, &verdict.rules, json(verdict)))
    }
}
