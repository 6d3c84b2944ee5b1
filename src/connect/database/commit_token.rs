//! Lets a later process ask a database whether a transaction was committed.

use std::path::Path;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::{Access, Connection, Database, Failure};
use crate::error::Error;

/// SQLite has no transaction ids, so each transaction writes a token to this table, in the row of its journal.
const SQLITE_TABLE: &str = "_xmlgate_commits";
/// How long to wait for a transaction to end. A server takes a moment to notice that its client has died.
const TIMEOUT: Duration = Duration::from_secs(30);

/// Identifies one transaction. It consists of digits, so it is safe to put into SQL.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct CommitToken(String);

impl CommitToken {
    /// Makes a token for the transaction that `connection` has open. It replaces any earlier token of this `journal`.
    pub(crate) fn create(
        database: &Database,
        connection: &mut dyn Connection,
        journal: &Path,
    ) -> Result<Self, Failure> {
        if database.file().is_none() {
            return first_value(connection, "select txid_current()::text", "").map(CommitToken);
        }
        let token = jiff::Timestamp::now().as_nanosecond().to_string();
        let journal = journal.to_string_lossy().replace('\'', "''");
        connection.execute(&format!(
            "create table if not exists {SQLITE_TABLE} (journal text primary key, token text not null);
             insert or replace into {SQLITE_TABLE} values ('{journal}', '{token}')"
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
            if database.file().is_some() {
                let query = format!("select count(*) from {SQLITE_TABLE} where token = :token");
                let has_table = !database.columns(connection, SQLITE_TABLE)?.is_empty();
                return Ok(Some(has_table && first_value(connection, &query, token)? != "0"));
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

fn first_value(connection: &mut dyn Connection, query: &str, token: &str) -> Result<String, Failure> {
    let table = connection.read(Path::new(""), query, &[("token".to_owned(), token.to_owned())])?;
    Ok(table.cell(0, 0).to_owned())
}
