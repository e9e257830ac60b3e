//! The change feed, and the times at which schedules are due.

use super::database::{Store, from_json, json};
use super::sweeps::time;
use crate::model::{Digest, SweepId};
use anyhow::Result;
use jiff::Timestamp;
use rusqlite::Row;

/// A sweep's place in the feed, and its digest if that has been made.
pub type Entry = (i64, SweepId, Option<Digest>);

const SELECT: &str = "SELECT events.id, sweep, json FROM events CROSS JOIN sweeps ON sweeps.id = sweep";

fn entry(row: &Row) -> rusqlite::Result<Entry> {
    Ok((row.get(0)?, SweepId(row.get(1)?), from_json(row, 2)?))
}

impl Store {
    pub fn add_event(&self, sweep: SweepId) -> Result<()> {
        self.run("INSERT INTO events (sweep) VALUES (?)", [sweep.0])
    }

    pub fn set_digest(&self, sweep: SweepId, digest: &Digest) -> Result<()> {
        self.run("UPDATE events SET json = ? WHERE sweep = ?", (json(digest), sweep.0))
    }

    pub fn event(&self, sweep: SweepId) -> Result<Option<Entry>> {
        self.one(&format!("{SELECT} WHERE sweep = ?"), [sweep.0], entry)
    }

    pub fn events_after(&self, cursor: i64, matrix: Option<&str>, limit: u32) -> Result<Vec<Entry>> {
        let sql = format!("{SELECT} WHERE events.id > ?1 AND (?2 IS NULL OR matrix = ?2) ORDER BY events.id LIMIT ?3");
        self.all(&sql, (cursor, matrix, limit), entry)
    }

    /// Without trials, the newest first.
    pub fn last_events(&self, matrix: Option<&str>, limit: u32) -> Result<Vec<Entry>> {
        let sql = format!("{SELECT} WHERE NOT trial AND (?1 IS NULL OR matrix = ?1) ORDER BY events.id DESC LIMIT ?2");
        self.all(&sql, (matrix, limit), entry)
    }

    pub fn last_cursor(&self) -> Result<i64> {
        Ok(self.one("SELECT coalesce(max(id), 0) FROM events", [], |row| row.get(0))?.unwrap_or(0))
    }

    /// The first scheduled time that has had no sweep, and why not if that is known.
    pub fn due(&self, matrix: &str) -> Result<(Option<Timestamp>, Option<String>)> {
        let read = |row: &Row| Ok((row.get::<_, Option<i64>>(0)?.map(time), row.get(1)?));
        Ok(self.one("SELECT due, missed FROM matrices WHERE name = ?", [matrix], read)?.unwrap_or_default())
    }

    pub fn set_due(&self, matrix: &str, due: Option<Timestamp>, missed: Option<&str>) -> Result<()> {
        let sql = "INSERT INTO matrices (name, due, missed) VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET due = ?2, missed = ?3";
        self.run(sql, (matrix, due.map(|due| due.as_millisecond()), missed))
    }
}
