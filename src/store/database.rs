//! The connection, its migrations and its transactions.

use crate::model::refuse;
use anyhow::{Context, Result};
use rusqlite::{Connection, OptionalExtension, Params, Row, types::Type};
use serde::{Serialize, de::DeserializeOwned};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

/// A database's format version is the number of these that it has had.
const MIGRATIONS: [&str; 1] = [include_str!("../../state/migrations/001-initial.sql")];

pub struct Store {
    pub(super) db: Connection,
}

impl Store {
    /// Only the state directory's owner may call this.
    pub fn open(path: &Path) -> Result<Store> {
        let open = || -> Result<Store> {
            std::fs::File::options().append(true).create(true).mode(0o600).open(path)?;
            let mut db = Connection::open(path)?;
            // Exclusive before WAL, so that no shared memory is used: that works on one host only.
            db.execute_batch(
                "PRAGMA locking_mode = EXCLUSIVE; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL;
                 PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 16777216; PRAGMA cache_size = -8192",
            )?;
            db.set_prepared_statement_cache_capacity(64);
            let version: u32 = db.pragma_query_value(None, "user_version", |row| row.get(0))?;
            if version as usize > MIGRATIONS.len() {
                refuse!(
                    "its format is version {version}, from a newer floe; this one reads up to {}",
                    MIGRATIONS.len()
                );
            }
            for (number, migration) in (1..).zip(MIGRATIONS).skip(version as usize) {
                let transaction = db.transaction()?;
                transaction.execute_batch(migration)?;
                transaction.pragma_update(None, "user_version", number)?;
                transaction.commit()?;
            }
            Ok(Store { db })
        };
        open().with_context(|| format!("cannot open {}", path.display()))
    }

    pub fn begin(&self) -> Result<()> {
        self.run("BEGIN", [])
    }

    /// Everything since [`Self::begin`] is on disk when this returns.
    pub fn commit(&self) -> Result<()> {
        self.run("COMMIT", [])
    }

    /// Whether the open transaction has written anything.
    pub fn has_changes(&self) -> bool {
        self.db.transaction_state(None::<&str>).is_ok_and(|state| state == rusqlite::TransactionState::Write)
    }

    pub fn roll_back(&self) {
        // After some errors, such as a full disk, SQLite has rolled back already.
        let _ = self.db.execute_batch("ROLLBACK");
    }

    /// Writes a consistent copy to a new file. It cannot be called inside a transaction.
    pub fn copy_to(&self, path: &Path) -> Result<()> {
        self.run("VACUUM INTO ?", [path.to_string_lossy()])
    }

    pub fn meta<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        self.one("SELECT json FROM meta WHERE name = ?", [name], |row| from_json(row, 0))
    }

    pub fn set_meta(&self, name: &str, value: &impl Serialize) -> Result<()> {
        self.run(
            "INSERT INTO meta VALUES (?1, ?2) ON CONFLICT DO UPDATE SET json = ?2 WHERE json != ?2",
            (name, json(value)),
        )
    }

    pub(super) fn run(&self, sql: &str, values: impl Params) -> Result<()> {
        self.db.prepare_cached(sql)?.execute(values)?;
        Ok(())
    }

    pub(super) fn one<T>(
        &self,
        sql: &str,
        values: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.db.prepare_cached(sql)?.query_row(values, read).optional()?)
    }

    pub(super) fn all<T>(
        &self,
        sql: &str,
        values: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self.db.prepare_cached(sql)?.query_map(values, read)?.collect::<Result<_, _>>()?)
    }
}

pub(super) fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("model types have text keys")
}

/// Reads a column of JSON, where NULL is `null`.
pub(super) fn from_json<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    let text = row.get_ref(column)?.as_str_or_null()?.unwrap_or("null");
    serde_json::from_str(text)
        .map_err(|error| rusqlite::Error::FromSqlConversionFailure(column, Type::Text, error.into()))
}

/// Reads a column that holds one of an enum's words.
pub(super) fn word<T: std::str::FromStr<Err = strum::ParseError>>(row: &Row, column: usize) -> rusqlite::Result<T> {
    row.get_ref(column)?
        .as_str()?
        .parse()
        .map_err(|error: strum::ParseError| rusqlite::Error::FromSqlConversionFailure(column, Type::Text, error.into()))
}
