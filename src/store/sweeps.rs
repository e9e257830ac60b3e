//! Sweeps, and the names of their matrices.

use super::database::{Store, from_json, json, word};
use crate::model::{Axes, Counts, Inputs, Sweep, SweepId, SweepState};
use anyhow::{Context, Result};
use jiff::Timestamp;
use rusqlite::Row;

const SELECT: &str = "SELECT id, matrix, trial, partial, state, started, ended, cells, passed, failed, inconclusive, node_seconds FROM sweeps";

pub(super) fn time(milliseconds: i64) -> Timestamp {
    Timestamp::from_millisecond(milliseconds).unwrap_or_default()
}

fn sweep(row: &Row) -> rusqlite::Result<Sweep> {
    let count = |column: usize| row.get::<_, u32>(column).map(|count| count as usize);
    Ok(Sweep {
        id: SweepId(row.get(0)?),
        matrix: row.get(1)?,
        trial: row.get(2)?,
        partial: row.get(3)?,
        state: word(row, 4)?,
        started: time(row.get(5)?),
        ended: row.get::<_, Option<i64>>(6)?.map(time),
        counts: Counts { cells: count(7)?, passed: count(8)?, failed: count(9)?, inconclusive: count(10)? },
        node_hours: row.get::<_, f64>(11)? / 3600.0,
    })
}

impl Store {
    pub fn next_sweep(&self) -> Result<SweepId> {
        Ok(SweepId(self.one("SELECT coalesce(max(id), 0) + 1 FROM sweeps", [], |row| row.get(0))?.unwrap_or(1)))
    }

    pub fn add_sweep(&self, sweep: &Sweep, inputs: &Inputs, cells: &[Axes]) -> Result<()> {
        let (id, matrix) = (sweep.id.0, &sweep.matrix);
        self.run(
            "INSERT INTO sweeps (id, matrix, trial, partial, probe, state, started, cells) VALUES (?, ?, ?, ?, ?, 'running', ?, ?)",
            (id, matrix, sweep.trial, sweep.partial, inputs.is_probe, sweep.started.as_millisecond(), cells.len() as u32),
        )?;
        self.run("INSERT INTO inputs VALUES (?, ?)", (id, json(inputs)))?;
        for (cell, axes) in (0u32..).zip(cells) {
            let key = match self.key_id(matrix, axes)? {
                Some(key) => key,
                None => self
                    .run("INSERT INTO keys (matrix, key) VALUES (?, ?)", (matrix, axes.key()))
                    .map(|()| self.db.last_insert_rowid())?,
            };
            self.run("INSERT INTO cells (sweep, cell, key, axes) VALUES (?, ?, ?, ?)", (id, cell, key, json(axes)))?;
        }
        Ok(())
    }

    pub(super) fn key_id(&self, matrix: &str, axes: &Axes) -> Result<Option<i64>> {
        self.one("SELECT id FROM keys WHERE matrix = ? AND key = ?", (matrix, axes.key()), |row| row.get(0))
    }

    /// Its unfinished cells become `not-run`.
    pub fn end_sweep(&self, id: SweepId, state: SweepState, at: Timestamp) -> Result<()> {
        self.run(
            "UPDATE sweeps SET state = ?, ended = ?, inconclusive = cells - passed - failed WHERE id = ?",
            (state.to_string(), at.as_millisecond(), id.0),
        )
    }

    pub fn charge(&self, id: SweepId, seconds: f64) -> Result<()> {
        self.run("UPDATE sweeps SET node_seconds = node_seconds + ? WHERE id = ?", (seconds, id.0))
    }

    pub fn sweep(&self, id: SweepId) -> Result<Option<Sweep>> {
        self.one(&format!("{SELECT} WHERE id = ?"), [id.0], sweep)
    }

    pub fn inputs(&self, id: SweepId) -> Result<Inputs> {
        self.one("SELECT json FROM inputs WHERE sweep = ?", [id.0], |row| from_json(row, 0))?
            .with_context(|| format!("there is no sweep {id}"))
    }

    /// Without the steps of investigations, the newest first.
    pub fn sweeps(&self, matrix: Option<&str>, limit: u32) -> Result<Vec<Sweep>> {
        let condition = if matrix.is_some() { "matrix = ?1" } else { "?1 IS NULL" };
        self.all(&format!("{SELECT} WHERE {condition} AND NOT probe ORDER BY id DESC LIMIT ?2"), (matrix, limit), sweep)
    }

    /// Without trials, the newest first.
    pub fn trend(&self, matrix: &str, limit: u32) -> Result<Vec<Sweep>> {
        self.all(&format!("{SELECT} WHERE matrix = ? AND NOT trial ORDER BY id DESC LIMIT ?"), (matrix, limit), sweep)
    }

    pub fn running_sweeps(&self) -> Result<Vec<Sweep>> {
        self.all(&format!("{SELECT} WHERE state = 'running' ORDER BY id"), [], sweep)
    }

    /// A matrix's last sweep before another that is no trial, and if asked, has all its cells.
    pub fn sweep_before(&self, matrix: &str, before: SweepId, whole: bool) -> Result<Option<Sweep>> {
        let sql = format!(
            "{SELECT} WHERE matrix = ? AND id < ? AND NOT trial AND NOT (partial AND ?) ORDER BY id DESC LIMIT 1"
        );
        self.one(&sql, (matrix, before.0, whole), sweep)
    }

    pub fn matrix_names(&self) -> Result<Vec<String>> {
        self.all("SELECT name FROM matrices ORDER BY name", [], |row| row.get(0))
    }

    /// The file that last ran under a name.
    pub fn file_of(&self, matrix: &str) -> Result<Option<String>> {
        Ok(self.one("SELECT file FROM matrices WHERE name = ?", [matrix], |row| row.get(0))?.flatten())
    }

    pub fn set_file_of(&self, matrix: &str, file: &str) -> Result<()> {
        self.run(
            "INSERT INTO matrices (name, file) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET file = ?2",
            (matrix, file),
        )
    }

    /// The time up to which a matrix's schedule has been served.
    pub fn fired(&self, matrix: &str) -> Result<Option<Timestamp>> {
        Ok(self
            .one("SELECT fired FROM matrices WHERE name = ?", [matrix], |row| row.get::<_, Option<i64>>(0))?
            .flatten()
            .map(time))
    }

    pub fn set_fired(&self, matrix: &str, at: Timestamp) -> Result<()> {
        self.run(
            "INSERT INTO matrices (name, fired) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET fired = ?2",
            (matrix, at.as_millisecond()),
        )
    }
}
