//! Lets a later process ask a database whether a transaction was committed.

use std::path::Path;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::{Access, Connection, Database, Dialect, Failure};
use crate::error::Error;

/// Only PostgreSQL can be asked about a transaction by its id. Elsewhere each transaction writes a token to this table:
/// in SQLite to the row of its journal, and on a server, which many machines may share, to a new row.
const TABLE: &str = "_xmlgate_commits";
/// How long to wait for a transaction to end. A server takes a moment to notice that its client has died.
const TIMEOUT: Duration = Duration::from_secs(30);

/// Identifies one transaction. It consists of digits, so it is safe to put into SQL.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct CommitToken(String);

impl CommitToken {
    /// Makes a token for the transaction that `connection` has open. In SQLite it replaces that of this `journal`.
    pub(crate) fn create(
        database: &Database,
        connection: &mut dyn Connection,
        journal: &Path,
    ) -> Result<Self, Failure> {
        let dialect = connection.dialect();
        if dialect == Dialect::Postgres {
            return first_value(connection, "select txid_current()::text", "").map(CommitToken);
        }
        let token = jiff::Timestamp::now().as_nanosecond().to_string();
        if dialect != Dialect::Sqlite {
            let token = format!("{token}{}", std::process::id());
            let advice = format!("; once needs the table {TABLE}");
            add_row(database, connection, &token).map_err(|failure| failure.with(&advice))?;
            return Ok(CommitToken(token));
        }
        let journal = journal.to_string_lossy().replace('\'', "''");
        connection.execute(&format!(
            "create table if not exists {TABLE} (journal text primary key, token text not null);
             insert or replace into {TABLE} values ('{journal}', '{token}')"
        ))?;
        Ok(CommitToken(token))
    }

    /// Whether the transaction was committed, or `None` if the database no longer knows.
    pub(crate) fn was_committed(&self, database: &Database) -> Result<Option<bool>, Error> {
        let Self(token) = self;
        if database.file().is_some_and(|file| !file.exists()) {
            return Ok(None);
        }
        // Only a connection that may write can roll back what a dead process left in a SQLite file.
        let mut connection = database.connect(Access::Write)?;
        let connection = &mut *connection;
        let start = Instant::now();
        let mut ask = || {
            let dialect = connection.dialect();
            if dialect != Dialect::Postgres {
                if database.columns(connection, TABLE)?.is_empty() {
                    return Ok(Some(false));
                }
                let query = format!("select count(*) from {} where token = :token", dialect.table(TABLE).sql);
                if dialect == Dialect::Sqlite {
                    return Ok(Some(first_value(connection, &query, token)? != "0"));
                }
                // Adding the same key waits for a transaction that is still open. This one is never committed.
                return match add_row(database, connection, token) {
                    Ok(()) => Ok(Some(false)),
                    Err(_) if first_value(connection, &query, token)? != "0" => Ok(Some(true)),
                    Err(failure) => Err(failure),
                };
            }
            loop {
                match &*first_value(connection, "select txid_status(:token)", token)? {
                    "committed" => return Ok(Some(true)),
                    "aborted" => return Ok(Some(false)),
                    "in progress" if start.elapsed() < TIMEOUT => std::thread::sleep(Duration::from_millis(50)),
                    _ => return Ok(None),
                }
            }
        };
        ask().map_err(|failure: Failure| failure.at(Path::new(&database.to_string())))
    }
}

/// Adds a token to the table on a server, and makes the table if it is missing.
fn add_row(database: &Database, connection: &mut dyn Connection, token: &str) -> Result<(), Failure> {
    let dialect = connection.dialect();
    let table = dialect.table(TABLE);
    if database.columns(connection, TABLE)?.is_empty() {
        connection.define(&dialect.create_table_as(&table, "token varchar(40) primary key"), Some(&table))?;
    }
    connection.execute(&format!("insert into {} (token) values ('{token}')", table.sql))
}

fn first_value(connection: &mut dyn Connection, query: &str, token: &str) -> Result<String, Failure> {
    let table = connection.read(Path::new(""), query, &[("token".to_owned(), token.to_owned())])?;
    Ok(table.cell(0, 0).to_owned())
}
