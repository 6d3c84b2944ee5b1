//! Holds the rows for database tables back until the run has its verdict, then loads them.
//!
//! Each database gets one transaction, which begins only then, so that no table is locked while records are judged.

mod load;

use std::fs::File;
use std::io::{BufWriter, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use hashbrown::HashSet;

use super::staged_file::locked;
use super::{RejectTable, waiting};
use crate::connect::database::Database;
use crate::error::Error;
use crate::input::table::feedback::{ADDED_COLUMNS, RUN_COLUMN, SOURCE_COLUMN, UNUSABLE_CELL};
pub(crate) use load::Transactions;

const SPOOL_BUFFER_BYTES: usize = 64 << 10;

/// The rows that wait for their tables.
#[derive(Debug, Clone, Default)]
pub(crate) struct Loads {
    waiting: Arc<Mutex<Vec<Load>>>,
    /// What the run's rejects have in `_run`. It is the clock's time, which `--now` must not make the same for two runs.
    run: Arc<OnceLock<String>>,
}

#[derive(Debug)]
struct Load {
    database: Database,
    place: PathBuf,
    role: Role,
    columns: Vec<String>,
    /// The rows, as [`waiting`] has them.
    spool: BufWriter<File>,
    rows: usize,
}

/// In the order in which databases commit: whoever reads valid rows may pass them on at once.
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
    /// `place` is one of the database's.
    pub(crate) fn valid(&self, database: &Database, place: &Path, header: &[String]) -> Result<LoadWriter, Error> {
        self.writer(database, place, Role::Valid, column_names(header.iter().map(String::as_str), &[]))
    }

    /// The table has the columns of all `tables`, and is made even if none has a row.
    pub(crate) fn rejects(&self, database: &Database, place: &Path, tables: Vec<RejectTable<'_>>) -> Result<(), Error> {
        let is_shared = tables.len() > 1;
        let added: Vec<&str> =
            is_shared.then_some(SOURCE_COLUMN).into_iter().chain(ADDED_COLUMNS).chain([RUN_COLUMN]).collect();
        let run = self.run.get_or_init(|| format!("{:.6}", jiff::Timestamp::now()));
        for table in tables {
            let mut writer = self.writer(database, place, Role::Rejects, column_names(table.header, &added))?;
            for row in table.rows {
                // PostgreSQL cannot hold the character for which the row may have been rejected.
                let cells = row.cells.into_iter().map(|cell| match cell.contains('\0') {
                    true => (cell.replace('\0', "\u{FFFD}") + UNUSABLE_CELL).into(),
                    false => cell,
                });
                let added = [row.line.to_string().into(), row.reasons.join("; ").into(), run.into()];
                let cells: Vec<_> = cells.chain(is_shared.then_some(table.name.into())).chain(added).collect();
                writer.write_row(cells.iter().map(|cell| Some(&**cell)))?;
            }
            writer.finish()?;
        }
        Ok(())
    }

    fn writer(&self, database: &Database, place: &Path, role: Role, columns: Vec<String>) -> Result<LoadWriter, Error> {
        let file = tempfile::tempfile().map_err(Error::writing(&std::env::temp_dir()))?;
        let spool = BufWriter::with_capacity(SPOOL_BUFFER_BYTES, file);
        let load = Load { database: database.clone(), place: place.to_owned(), role, columns, spool, rows: 0 };
        Ok(LoadWriter { load, loads: self.clone(), row: Vec::new() })
    }

    pub(super) fn is_empty(&self) -> bool {
        locked(&self.waiting).is_empty()
    }

    /// Loads every table, but commits none. Tells `remarks` what each gets.
    pub(super) fn begin(&self, has_passed: bool, remarks: &mut Vec<String>) -> Result<Transactions, Error> {
        let mut loads = std::mem::take(&mut *locked(&self.waiting));
        if !has_passed {
            let valid = loads.iter().filter(|load| load.role == Role::Valid);
            let mut withheld: Vec<_> =
                valid.map(|load| format!("{}: not loaded, since the run failed", load.place.display())).collect();
            withheld.dedup();
            remarks.append(&mut withheld);
            // A database that gets rejects must still say whether their table is that of the valid rows.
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
        waiting::encode(cells, &mut self.row);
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

/// `headers`, then `added`. A file's headers may be blank or equal, as those of a database may not.
fn column_names<'a>(headers: impl IntoIterator<Item = &'a str>, added: &[&str]) -> Vec<String> {
    let mut taken: HashSet<String> = added.iter().map(|name| name.to_lowercase()).collect();
    let name = |(position, header): (usize, &str)| {
        let mut name = if header.trim().is_empty() { format!("column_{position}") } else { header.trim().to_owned() };
        while !taken.insert(name.to_lowercase()) {
            name = format!("{name}_{position}");
        }
        name
    };
    (1..).zip(headers).map(name).chain(added.iter().map(|&name| name.to_owned())).collect()
}
