//! Lets a later process ask a database whether a transaction was committed.

use std::path::Path;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::{Access, Connection, Database, Failure};
use crate::error::Error;

/// SQLite remembers no transactions, so each writes its token here. It has one row for each journal.
const SQLITE_TABLE: &str = "_xmlgate_commits";
/// A server takes a moment to notice that its client has died.
const PATIENCE: Duration = Duration::from_secs(30);

/// Names one transaction. It has only digits.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct CommitToken(String);

impl Database {
    /// The same from whichever folder a run is started, and without the password.
    pub(crate) fn lasting_name(&self) -> String {
        match self.file().map(Path::canonicalize) {
            Some(Ok(file)) => file.display().to_string(),
            _ => self.to_string(),
        }
    }

    /// For the transaction that `connection` has open. An earlier token for the same `journal` is no longer needed.
    pub(crate) fn commit_token(&self, connection: &mut dyn Connection, journal: &Path) -> Result<CommitToken, Failure> {
        if self.file().is_none() {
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

    /// None if the database no longer knows.
    pub(crate) fn has_committed(&self, CommitToken(token): &CommitToken) -> Result<Option<bool>, Error> {
        if self.file().is_some_and(|file| !file.exists()) {
            return Ok(None);
        }
        // Only a connection that may write can roll back what a dead process left in a SQLite file.
        let mut connection = self.connect(Access::Write)?;
        let (connection, start) = (&mut *connection, Instant::now());
        let mut ask = || {
            if self.file().is_some() {
                let query = format!("select count(*) from {SQLITE_TABLE} where token = :token");
                let has_table = !self.columns(connection, SQLITE_TABLE)?.is_empty();
                return Ok(Some(has_table && first_value(connection, &query, token)? != "0"));
            }
            loop {
                match &*first_value(connection, "select txid_status(:token)", token)? {
                    "committed" => return Ok(Some(true)),
                    "aborted" => return Ok(Some(false)),
                    "in progress" if start.elapsed() < PATIENCE => std::thread::sleep(Duration::from_millis(50)),
                    _ => return Ok(None),
                }
            }
        };
        ask().map_err(|failure: Failure| failure.at(Path::new(&self.to_string())))
    }
}

fn first_value(connection: &mut dyn Connection, query: &str, token: &str) -> Result<String, Failure> {
    let table = connection.read(Path::new(""), query, &[("token".to_owned(), token.to_owned())])?;
    Ok(table.cell(0, 0).to_owned())
}
