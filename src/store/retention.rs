//! Pruning, and what it must spare.

use super::database::Store;
use crate::model::SweepId;
use anyhow::Result;
use jiff::Timestamp;

impl Store {
    /// Deletes the logs of sweeps that ended before a time, and gives their number. Each cell keeps
    /// its last baseline, the one before it (which its report shows it against), and its last pass.
    pub fn prune_logs(&self, before: Timestamp) -> Result<usize> {
        let sql = "DELETE FROM transcripts WHERE job IN (
            SELECT jobs.id FROM transcripts CROSS JOIN jobs ON jobs.id = transcripts.job
              CROSS JOIN sweeps ON sweeps.id = jobs.sweep CROSS JOIN cells USING (sweep, cell)
            WHERE sweeps.ended < ?
              AND cells.sweep NOT IN (SELECT sweep FROM cells AS own WHERE key = cells.key AND baseline ORDER BY sweep DESC LIMIT 2)
              AND cells.sweep NOT IN
                (SELECT sweep FROM cells AS own WHERE key = cells.key AND baseline AND outcome = 'pass' ORDER BY sweep DESC LIMIT 1))";
        let pruned = self.db.execute(sql, [before.as_millisecond()])?;
        self.all("PRAGMA incremental_vacuum", [], |_| Ok(()))?;
        Ok(pruned)
    }

    /// The sweeps whose source may still be wanted: recent ones, and each matrix's last.
    pub fn sweeps_in_use(&self, since: Timestamp) -> Result<Vec<SweepId>> {
        let sql = "SELECT id FROM sweeps WHERE ended IS NULL OR ended >= ? UNION SELECT max(id) FROM sweeps WHERE NOT trial GROUP BY matrix";
        self.all(sql, [since.as_millisecond()], |row| row.get(0).map(SweepId))
    }
}
