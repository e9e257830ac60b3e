//! Where and when each signature has been seen.

use super::database::{Store, from_json};
use super::history::Located;
use crate::model::{Axes, CellId, SweepId};
use anyhow::Result;

/// One signature in one cell, over all sweeps.
pub struct Sighting {
    pub matrix: String,
    pub axes: Axes,
    pub first: SweepId,
    pub last: Located,
    pub times: usize,
    pub flaky: bool,
}

impl Store {
    /// `flaky` is `None` for a result that does not say, and leaves what is known as it is.
    pub fn add_sighting(
        &self,
        signature: &str,
        (sweep, cell): Located,
        flaky: Option<bool>,
        is_bug: bool,
    ) -> Result<()> {
        let sql = "INSERT INTO sightings
                   SELECT ?1, key, sweep, sweep, cell, 1, coalesce(?4, 0), ?5 FROM cells WHERE sweep = ?2 AND cell = ?3
                   ON CONFLICT DO UPDATE SET first = min(first, ?2), last = max(last, ?2), cell = iif(?2 > last, ?3, cell),
                       times = times + 1, flaky = coalesce(?4, flaky), is_bug = is_bug OR ?5";
        self.run(sql, (signature, sweep.0, cell.0, flaky, is_bug))
    }

    /// Whether a signature was flaky when a cell last showed it.
    pub fn was_flaky(&self, signature: &str, matrix: &str, axes: &Axes) -> Result<bool> {
        let sql = "SELECT flaky FROM sightings WHERE signature = ? AND key = ?";
        Ok(self.one(sql, (signature, self.key_id(matrix, axes)?), |row| row.get(0))?.unwrap_or(false))
    }

    /// The signatures of bugs that start with a prefix, the last seen first.
    pub fn signatures(&self, prefix: &str, matrix: Option<&str>, limit: u32) -> Result<Vec<String>> {
        let sql = "SELECT signature FROM sightings JOIN keys ON keys.id = sightings.key
                   WHERE signature BETWEEN ?1 AND ?1 || '~' AND (is_bug OR ?1 != '') AND (?2 IS NULL OR matrix = ?2)
                   GROUP BY signature ORDER BY max(last) DESC, count(*) DESC LIMIT ?3";
        self.all(sql, (prefix, matrix, limit), |row| row.get(0))
    }

    /// The last seen first.
    pub fn sightings(&self, signature: &str) -> Result<Vec<Sighting>> {
        let sql = "SELECT matrix, axes, first, last, sightings.cell, times, sightings.flaky
                   FROM sightings JOIN keys ON keys.id = sightings.key
                   JOIN cells ON cells.sweep = last AND cells.cell = sightings.cell
                   WHERE signature = ? ORDER BY last DESC, sightings.cell";
        self.all(sql, [signature], |row| {
            Ok(Sighting {
                matrix: row.get(0)?,
                axes: from_json(row, 1)?,
                first: SweepId(row.get(2)?),
                last: (SweepId(row.get(3)?), CellId(row.get(4)?)),
                times: row.get::<_, u32>(5)? as usize,
                flaky: row.get(6)?,
            })
        })
    }
}
