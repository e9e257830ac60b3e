//! Looks back over a matrix's earlier results.

use super::database::{Store, from_json, word};
use crate::model::{Axes, CellId, Outcome, SweepId};
use anyhow::Result;
use std::ops::RangeInclusive;

/// A cell of a sweep.
pub type Located = (SweepId, CellId);

pub struct Baseline {
    pub place: Located,
    pub axes: Axes,
    pub outcome: Outcome,
}

/// Which results of a cell are wanted.
#[derive(Clone, Copy)]
pub enum Reach {
    /// Conclusive, and not of a trial.
    Conclusive,
    /// Of those, the ones that are not flaky.
    Baselines,
    /// Of those, the passes.
    Passes,
    /// Every one that has ended.
    All,
}

impl Store {
    /// A cell's results in the sweeps before one, the newest first.
    pub fn earlier(
        &self,
        matrix: &str,
        axes: &Axes,
        before: SweepId,
        reach: Reach,
        limit: u32,
    ) -> Result<Vec<Located>> {
        let condition = match reach {
            Reach::Conclusive => "(baseline OR flaky IS NOT NULL AND NOT (SELECT trial FROM sweeps WHERE id = sweep))",
            Reach::Baselines => "baseline",
            Reach::Passes => "baseline AND outcome = 'pass'",
            Reach::All => "(outcome IS NOT NULL OR (SELECT state FROM sweeps WHERE id = sweep) != 'running')",
        };
        let sql = format!(
            "SELECT sweep, cell FROM cells WHERE key = (SELECT id FROM keys WHERE matrix = ? AND key = ?) AND sweep < ? AND {condition}
             ORDER BY sweep DESC LIMIT ?"
        );
        self.all(&sql, (matrix, axes.key(), before.0, limit), |row| Ok((SweepId(row.get(0)?), CellId(row.get(1)?))))
    }

    /// For some cells of a sweep, in order, their last baselines before it.
    pub fn own_baselines(&self, sweep: SweepId, cells: RangeInclusive<u32>) -> Result<Vec<Option<Located>>> {
        let sql = "SELECT (SELECT sweep << 32 | cell FROM cells AS old
                           WHERE key = cells.key AND sweep < ?1 AND baseline ORDER BY sweep DESC LIMIT 1)
                   FROM cells WHERE sweep = ?1 AND cell BETWEEN ?2 AND ?3 ORDER BY cell";
        self.all(sql, (sweep.0, cells.start(), cells.end()), |row| {
            Ok(row.get::<_, Option<i64>>(0)?.map(|both| (SweepId((both >> 32) as u32), CellId(both as u32))))
        })
    }

    /// For each cell that a matrix has ever had, its last baseline before a sweep.
    pub fn baselines(&self, matrix: &str, before: SweepId) -> Result<Vec<Baseline>> {
        let sql = "SELECT cells.sweep, cells.cell, cells.axes, cells.outcome FROM keys CROSS JOIN cells ON (cells.sweep, cells.cell) =
                     (SELECT sweep, cell FROM cells WHERE key = keys.id AND sweep < ?2 AND baseline ORDER BY sweep DESC LIMIT 1)
                   WHERE keys.matrix = ?1";
        self.all(sql, (matrix, before.0), |row| {
            let place = (SweepId(row.get(0)?), CellId(row.get(1)?));
            Ok(Baseline { place, axes: from_json(row, 2)?, outcome: word(row, 3)? })
        })
    }

    /// Every cell that a matrix has had, in trials too, as it was last written.
    pub fn known_cells(&self, matrix: &str) -> Result<Vec<Axes>> {
        let sql = "SELECT (SELECT axes FROM cells WHERE key = keys.id ORDER BY sweep DESC LIMIT 1) FROM keys WHERE matrix = ? ORDER BY id";
        self.all(sql, [matrix], |row| from_json(row, 0))
    }
}
