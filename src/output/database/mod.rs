//! Spools the rows for database tables until the run has passed or failed, and then loads them.
//!
//! Each database gets one transaction. It begins only then, so that no table is locked while records are validated.

mod load;

use std::fs::File;
use std::io::{BufWriter, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use super::column_names::column_names;
use super::staged_file::locked;
use super::{RejectTable, row_spool};
use crate::connect::database::Database;
use crate::error::Error;
use crate::input::table::feedback::{ADDED_COLUMNS, DATABASE_COLUMNS, UNUSABLE_CELL};
use crate::model::{ColumnProfile, DeclaredType, ValueKind};
pub(crate) use load::Transactions;

const SPOOL_BUFFER_BYTES: usize = 64 << 10;

/// The rows that wait for their tables.
#[derive(Debug, Clone, Default)]
pub(crate) struct Loads {
    waiting: Arc<Mutex<Vec<Load>>>,
    /// The value of `_run` for this run's rejects. It is the real time and ignores `--now`, so that no two runs share
    /// it.
    run: Arc<OnceLock<String>>,
}

#[derive(Debug)]
struct Load {
    database: Database,
    place: PathBuf,
    role: Role,
    columns: Vec<String>,
    /// One for each column.
    profiles: Vec<ColumnProfile>,
    /// The rows, in the format of [`row_spool`].
    spool: BufWriter<File>,
    rows: usize,
}

/// Rejects are committed first, since a reader may pass valid rows on as soon as they appear.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Rejects,
    Valid,
}

/// The rows of one table, being written. They count only once [`Self::finish`] is called.
pub(crate) struct LoadWriter {
    load: Load,
    loads: Loads,
    row: Vec<u8>,
}

impl Loads {
    /// Starts the valid output for a table. `place` comes from [`Database::place`].
    pub(crate) fn valid(
        &self,
        database: &Database,
        place: &Path,
        header: &[String],
        types: &[DeclaredType],
    ) -> Result<LoadWriter, Error> {
        self.writer(database, place, Role::Valid, column_names(header.iter().map(String::as_str), &[]), types)
    }

    /// Spools the rejects of `tables` for one database table. It gets the columns of all of them, and is created even
    /// if there are no rows.
    pub(crate) fn rejects(&self, database: &Database, place: &Path, tables: Vec<RejectTable<'_>>) -> Result<(), Error> {
        let is_shared = tables.len() > 1;
        let added = if is_shared { &DATABASE_COLUMNS[..] } else { &DATABASE_COLUMNS[1..] };
        let run = self.run.get_or_init(|| format!("{:.6}", jiff::Timestamp::now()));
        for table in tables {
            let columns = column_names(table.header, added);
            let type_of = |name: &String| {
                DeclaredType::of(if name == ADDED_COLUMNS[0] { ValueKind::Integer } else { ValueKind::Text })
            };
            let types: Vec<_> = columns.iter().map(type_of).collect();
            let mut writer = self.writer(database, place, Role::Rejects, columns, &types)?;
            for row in table.rows {
                // PostgreSQL cannot hold the character for which the row may have been rejected.
                let cells = row.cells.into_iter().map(|cell| {
                    if cell.contains('\0') { (cell.replace('\0', "\u{FFFD}") + UNUSABLE_CELL).into() } else { cell }
                });
                let added = [row.line.to_string().into(), row.reasons.join("; ").into(), run.into()];
                let cells: Vec<_> = cells.chain(is_shared.then_some(table.name.into())).chain(added).collect();
                writer.write_row(cells.iter().map(|cell| Some(&**cell)))?;
            }
            writer.finish()?;
        }
        Ok(())
    }

    fn writer(
        &self,
        database: &Database,
        place: &Path,
        role: Role,
        columns: Vec<String>,
        types: &[DeclaredType],
    ) -> Result<LoadWriter, Error> {
        let file = tempfile::tempfile().map_err(Error::writing(&std::env::temp_dir()))?;
        let spool = BufWriter::with_capacity(SPOOL_BUFFER_BYTES, file);
        let profiles = ColumnProfile::of_columns(columns.len(), types);
        let load =
            Load { database: database.clone(), place: place.to_owned(), role, columns, profiles, spool, rows: 0 };
        Ok(LoadWriter { load, loads: self.clone(), row: Vec::new() })
    }

    pub(super) fn is_empty(&self) -> bool {
        locked(&self.waiting).is_empty()
    }

    /// Loads every table without committing, and adds a remark for each.
    pub(super) fn begin(&self, has_passed: bool, remarks: &mut Vec<String>) -> Result<Transactions, Error> {
        let mut loads = std::mem::take(&mut *locked(&self.waiting));
        if !has_passed {
            let valid = loads.iter().filter(|load| load.role == Role::Valid);
            let mut withheld: Vec<_> =
                valid.map(|load| format!("{}: not loaded, since the run failed", load.place.display())).collect();
            withheld.dedup();
            remarks.append(&mut withheld);
            // Keep the valid loads of a database that gets rejects, so that we still notice if both name the same
            // table.
            let rejects = loads.iter().filter(|load| load.role == Role::Rejects);
            let open: Vec<_> = rejects.map(|load| load.database.clone()).collect();
            loads.retain(|load| open.iter().any(|database| database.is_same_as(&load.database)));
        }
        loads.sort_by_key(|load| load.role);
        Transactions::begin(loads, has_passed, remarks)
    }
}

impl LoadWriter {
    /// An empty value is NULL.
    pub(crate) fn write_row<'a>(&mut self, cells: impl Iterator<Item = Option<&'a str>>) -> Result<(), Error> {
        self.row.clear();
        let cells = cells.zip(&mut self.load.profiles).map(|(cell, profile)| Some(profile.add(cell?)));
        row_spool::encode(cells, &mut self.row);
        self.load.rows += 1;
        self.load.spool.write_all(&self.row).map_err(Error::writing(&self.load.place))
    }

    pub(crate) fn finish(mut self) -> Result<(), Error> {
        let spool = &mut self.load.spool;
        spool.flush().and_then(|()| spool.rewind()).map_err(Error::writing(&self.load.place))?;
        locked(&self.loads.waiting).push(self.load);
        Ok(())
    }
}
