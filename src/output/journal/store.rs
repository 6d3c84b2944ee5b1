//! The journal as a SQLite file. `docs/once.md` describes its tables.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, OpenFlags, params};

use super::{Batch, Delivery, Evidence, Pending, Sent, StoreError, name_of};
use crate::input::table::sent::{Entry, Fingerprint, RecordKey};

/// The letters XMLG, which tell a journal from any other database.
const APPLICATION_ID: i64 = 0x584D_4C47;
const VERSION: i64 = 1;
/// How long a program that reads the journal is waited for.
const TIMEOUT: Duration = Duration::from_secs(30);

const TABLES: &str = "
    create table settings (key text not null, last_run integer not null default 0);
    create table outputs (
        id integer primary key,
        run integer not null,
        time text not null,
        name text not null,
        state text not null check (state in ('pending', 'sent', 'unsent')),
        evidence text
    );
    create index unsettled on outputs (state) where state <> 'sent';
    create table records (
        for_table text not null,
        folded_key text not null,
        key text not null,
        fingerprint blob not null,
        output integer not null,
        primary key (for_table, folded_key, key)
    ) without rowid;";

pub(super) struct Store {
    path: PathBuf,
    /// None until the journal has its tables.
    connection: Option<Connection>,
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        Self(format!("cannot use the journal: {error}"))
    }
}

impl From<serde_json::Error> for StoreError {
    fn from(error: serde_json::Error) -> Self {
        Self(format!("cannot use the journal: {error}"))
    }
}

fn connect(path: &Path) -> rusqlite::Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(TIMEOUT)?;
    // Only `extra` also flushes the removal of the rollback journal, without which a power cut undoes the commit.
    connection.execute_batch("pragma synchronous = extra; pragma cache_size = -32768")?;
    Ok(connection)
}

impl Store {
    pub(super) fn open(path: &Path) -> Result<Self, StoreError> {
        let mut store = Self { path: path.to_owned(), connection: None };
        if !path.exists() {
            return Ok(store);
        }
        let connection = connect(path)?;
        let number = |query: &str| connection.query_one(query, [], |row| row.get::<_, i64>(0));
        if number("select count(*) from sqlite_schema")? == 0 {
            return Ok(store);
        }
        if number("pragma application_id")? != APPLICATION_ID {
            return Err(StoreError("this database is no journal; give the journal a file of its own".to_owned()));
        }
        let version = number("pragma user_version")?;
        if version != VERSION {
            let message =
                format!("the journal has version {version}, and this xmlgate reads {VERSION}; upgrade xmlgate");
            return Err(StoreError(message));
        }
        store.connection = Some(connection);
        Ok(store)
    }

    /// Copies a journal as it is at one moment, whatever other runs do with it.
    pub(super) fn copy(from: &Path, to: &Path) -> Result<(), StoreError> {
        let connection = Connection::open_with_flags(Path::new(".").join(from), OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        connection.busy_timeout(TIMEOUT)?;
        Ok(connection.execute("vacuum into ?", [to.to_string_lossy()]).map(drop)?)
    }

    /// The expressions that gave its keys.
    pub(super) fn key(&self) -> Result<Option<String>, StoreError> {
        let Some(connection) = &self.connection else { return Ok(None) };
        Ok(connection.query_one("select key from settings", [], |row| row.get(0))?)
    }

    /// The tables that it has records for.
    pub(super) fn tables(&self) -> Result<Vec<String>, StoreError> {
        let Some(connection) = &self.connection else { return Ok(Vec::new()) };
        // The index leads from one to the next, where `distinct` would read every record.
        let mut select = connection.prepare(
            "with recursive known (name) as (
                select min(for_table) from records
                union all select (select min(for_table) from records where for_table > name) from known where name is not null
            ) select name from known where name is not null",
        )?;
        Ok(select.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    /// The number of the last run that sent anything, or 0 if none has.
    pub(super) fn last_run(&self) -> Result<u64, StoreError> {
        let Some(connection) = &self.connection else { return Ok(0) };
        Ok(connection.query_one("select last_run from settings", [], |row| row.get::<_, u32>(0))?.into())
    }

    /// For each entry, the records that went out with its key, or with one that differs in case or leading zeros.
    pub(super) fn similar(&mut self, table: &str, entries: &[Entry]) -> Result<Vec<Vec<Sent>>, StoreError> {
        let mut found: Vec<Vec<Sent>> = entries.iter().map(|_| Vec::new()).collect();
        let Some(connection) = &mut self.connection else { return Ok(found) };
        let transaction = connection.transaction()?;
        let mut select = transaction
            .prepare("select key, fingerprint, output from records where for_table = ? and folded_key = ?")?;
        let mut select_output = transaction.prepare("select run, name from outputs where id = ?")?;
        let mut deliveries: HashMap<i64, Delivery> = HashMap::new();
        for (entry, found) in entries.iter().zip(&mut found) {
            let mut rows = select.query(params![table, entry.key.folded()])?;
            while let Some(row) = rows.next()? {
                let output: i64 = row.get(2)?;
                let delivery = match deliveries.get(&output) {
                    Some(delivery) => delivery.clone(),
                    None => deliveries.entry(output).or_insert(select_output.query_one([output], delivery)?).clone(),
                };
                found.push(Sent {
                    entry: Entry { key: RecordKey(row.get(0)?), fingerprint: Fingerprint(row.get(1)?) },
                    delivery,
                });
            }
        }
        Ok(found)
    }

    pub(super) fn begin_run(
        &mut self,
        key: &str,
        run: u64,
        time: jiff::Timestamp,
        batches: &[Batch],
        evidence: &BTreeMap<PathBuf, Evidence>,
    ) -> Result<(), StoreError> {
        let is_new = self.connection.is_none();
        let mut connection = self.connection.take().map_or_else(|| connect(&self.path), Ok)?;
        let mut write = || {
            let transaction = connection.transaction()?;
            if is_new {
                transaction.execute_batch(TABLES)?;
                transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
                transaction.pragma_update(None, "user_version", VERSION)?;
                transaction.execute("insert into settings (key) values (?)", [key])?;
            }
            let mut add_output = transaction.prepare("insert into outputs values (null, ?, ?, ?, 'pending', ?)")?;
            // Duplicates are ignored, since a parent row is listed again with each of its later records.
            let mut add_record = transaction.prepare("insert or ignore into records values (?, ?, ?, ?, ?)")?;
            let mut ids = HashMap::new();
            let time = format!("{time:.0}");
            for Batch { output, table, entries } in batches {
                if !ids.contains_key(output) {
                    let evidence = serde_json::to_string(&evidence[output])?;
                    ids.insert(output, add_output.insert(params![run as i64, time, name_of(output), evidence])?);
                }
                let id = ids[output];
                for Entry { key, fingerprint } in entries {
                    add_record.execute(params![table, key.folded(), key.0, fingerprint.0, id])?;
                }
            }
            drop((add_output, add_record));
            Ok(transaction.commit()?)
        };
        let written = write();
        self.connection = (!is_new || written.is_ok()).then_some(connection);
        written
    }

    pub(super) fn pending(&self) -> Result<Vec<Pending>, StoreError> {
        let Some(connection) = &self.connection else { return Ok(Vec::new()) };
        let mut select = connection.prepare(
            "select run, name, id, iif(state = 'pending', evidence, null) from outputs where state <> 'sent' order by id",
        )?;
        let mut rows = select.query([])?;
        let mut pending = Vec::new();
        while let Some(row) = rows.next()? {
            let evidence = row.get::<_, Option<String>>(3)?.map(|text| serde_json::from_str(&text)).transpose()?;
            pending.push(Pending { id: row.get(2)?, delivery: delivery(row)?, evidence });
        }
        Ok(pending)
    }

    /// Marks the `sent` outputs as sent, and deletes the `unsent` ones with their records.
    pub(super) fn resolve(&mut self, sent: &[i64], unsent: &[i64]) -> Result<(), StoreError> {
        let Some(connection) = &mut self.connection else { return Ok(()) };
        let transaction = connection.transaction()?;
        // A run's number is used up once an output of it went out, even if the user takes that back later.
        let count_run = "update settings set last_run = max(last_run, (select max(run) from outputs where id in (select \
                         value from json_each(?))))";
        if !sent.is_empty() {
            transaction.execute(count_run, [serde_json::to_string(sent)?])?;
        }
        let statements = [
            ("update outputs set state = 'sent', evidence = null where id", sent),
            ("delete from records where output", unsent),
            ("delete from outputs where id", unsent),
        ];
        for (sql, ids) in statements.into_iter().filter(|(_, ids)| !ids.is_empty()) {
            transaction
                .execute(&format!("{sql} in (select value from json_each(?))"), [serde_json::to_string(ids)?])?;
        }
        Ok(transaction.commit()?)
    }
}

/// Reads a delivery from a row whose first columns are the run and the output's name.
fn delivery(row: &rusqlite::Row<'_>) -> rusqlite::Result<Delivery> {
    Ok(Delivery { run: row.get::<_, u32>(0)?.into(), output: row.get(1)? })
}
