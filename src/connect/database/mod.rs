//! SQLite, PostgreSQL and the databases behind ODBC: their URLs, their connections, and their rows as tables.
//!
//! A connection is one transaction, which is rolled back unless it is committed. No name or message that leaves this
//! module contains a password. `output::database` decides what to load and when to commit it.

mod catalog;
mod commit_token;
mod connection_string;
mod dialect;
#[cfg(any(feature = "odbc", feature = "postgres", feature = "sqlite"))]
mod exact;
#[cfg(feature = "odbc")]
mod odbc;
#[cfg(feature = "postgres")]
mod postgres;
mod redacting;
mod selection;
#[cfg(feature = "sqlite")]
mod sqlite;
mod url;
#[cfg(any(feature = "odbc", feature = "postgres", feature = "sqlite"))]
mod values;

use std::path::{Path, PathBuf};
use std::{fmt, io};

use smallvec::SmallVec;

use crate::error::{Error, Mistake};
use crate::input::table::Table;
use crate::model::message::Message;
pub(crate) use catalog::{ForeignKey, TableId};
pub(crate) use commit_token::CommitToken;
pub(crate) use dialect::{Dialect, TableName};
use redacting::Redacting;
pub(crate) use selection::{Rows, Selection, read_all};
pub(crate) use url::split_table;
use url::{BadUrl, Location};

#[cfg(any(feature = "odbc", feature = "postgres"))]
const LOST_IN_COMMIT: &str = "the connection was lost during the commit; see whether the rows are there";

/// A database, and what the run asks of every connection to it.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Database {
    location: Location,
    /// Whether data must be kept out of error messages.
    pub redacts: bool,
    /// For an output, the run's sources in any database. Loading into one of their tables is refused.
    pub sources: Vec<Selection>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    /// Everything that is read comes from one snapshot, and nothing can be changed.
    Read,
    Write,
}

/// A row to insert. An empty value is NULL.
pub(crate) type Row<'a> = SmallVec<[&'a str; 32]>;

/// A source of rows to insert. Each row is borrowed until the next call.
pub(crate) trait NewRows {
    fn next(&mut self) -> io::Result<Option<Row<'_>>>;
}

/// A transaction that has begun.
pub(crate) trait Connection {
    fn dialect(&self) -> Dialect;
    /// The rows of a query, as the table `place`. Each `:name` is bound to the last of `params` that has the name.
    fn read(&mut self, place: &Path, query: &str, params: &[(String, String)]) -> Result<Table, Failure>;
    fn execute(&mut self, sql: &str) -> Result<(), Failure>;
    /// Runs a statement that alters a table, or makes the table `created`. It commits no rows, and a table that it made
    /// is gone again unless the transaction is committed.
    fn define(&mut self, sql: &str, _created: Option<&TableName>) -> Result<(), Failure> {
        self.execute(sql)
    }
    /// Fails unless every row is stored, and every value as it is given.
    fn insert(&mut self, table: &TableName, columns: &[String], rows: &mut dyn NewRows) -> Result<(), Failure>;
    fn commit(&mut self) -> Result<(), Failure>;
}

/// What a database refused, or why it cannot be reached.
#[derive(Debug, thiserror::Error)]
#[error("{}", message.text())]
pub(crate) struct Failure {
    message: Message,
    /// The text to use under `redact`, if the message may contain data that we did not quote ourselves.
    without_data: Option<String>,
}

impl Failure {
    fn new(message: impl Into<Message>) -> Self {
        Self { message: message.into(), without_data: None }
    }

    #[cfg(any(feature = "odbc", feature = "postgres", feature = "sqlite"))]
    fn or_without_data(self, words: String) -> Self {
        Self { without_data: Some(words), ..self }
    }

    /// Appends text to the message. The text must not contain data, since it is never redacted.
    pub(crate) fn with(self, words: &str) -> Self {
        Self { message: self.message + words, without_data: self.without_data.map(|message| message + words) }
    }

    fn redacted(self) -> Self {
        Self::new(self.without_data.map_or(self.message, Message::from))
    }

    pub(crate) fn at(self, place: &Path) -> Error {
        Error::Database(Mistake::in_file(place, self.message))
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::new(if let Error::Source(mistake) = error { mistake.typed_message() } else { error.to_string().into() })
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::new(error.to_string())
    }
}

impl Database {
    /// `${NAME}` reads the environment. Files are relative to `folder`.
    pub(crate) fn parse(url: &str, folder: &Path) -> Result<Self, BadUrl> {
        Location::parse(url, folder).map(|location| Self { location, redacts: false, sources: Vec::new() })
    }

    pub(crate) fn file(&self) -> Option<&Path> {
        if let Location::Sqlite(file) = &self.location { Some(file) } else { None }
    }

    /// A name that is the same whichever folder a run starts in, and has no password.
    pub(crate) fn stable_name(&self) -> String {
        match self.file().map(Path::canonicalize) {
            Some(Ok(file)) => file.display().to_string(),
            _ => self.to_string(),
        }
    }

    /// If its URL has a password, the variable that a saved flow reads it from.
    pub(crate) fn password_variable(&self) -> Option<&'static str> {
        self.location.password_variable()
    }

    /// A URL that can be saved in a flow in any folder. It is `typed` itself if variables keep the password out of it.
    pub(crate) fn url_to_save(&self, typed: &str) -> String {
        self.location.url_to_save(typed)
    }

    /// Whether one connection can serve both.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        self.location.is_same_as(&other.location)
    }

    pub(crate) fn connect(&self, access: Access) -> Result<Box<dyn Connection>, Error> {
        let connected: Result<Box<dyn Connection>, Failure> = match (&self.location, access) {
            #[cfg(feature = "sqlite")]
            (Location::Sqlite(file), _) => sqlite::Sqlite::open(file, access).map(|open| Box::new(open) as _),
            #[cfg(feature = "postgres")]
            (Location::Postgres(server), _) => {
                postgres::Postgres::connect(server, access).map(|open| Box::new(open) as _)
            }
            #[cfg(feature = "odbc")]
            (Location::Odbc(target), _) => odbc::Odbc::connect(target, access).map(|open| Box::new(open) as _),
            #[cfg(not(feature = "odbc"))]
            (Location::Odbc(_), _) => Err(Failure::new(crate::error::lacking("odbc"))),
            #[cfg(not(feature = "sqlite"))]
            (Location::Sqlite(_), _) => Err(Failure::new(crate::error::lacking("sqlite"))),
            #[cfg(not(feature = "postgres"))]
            (Location::Postgres(_), _) => Err(Failure::new(crate::error::lacking("postgres"))),
        };
        let connection = connected.map_err(|failure| failure.at(Path::new(&self.to_string())))?;
        Ok(if self.redacts { Box::new(Redacting(connection)) } else { connection })
    }

    /// What messages and reports call a table or a query, such as `shop.db#orders`.
    pub(crate) fn place(&self, name: &str) -> PathBuf {
        format!("{self}#{name}").into()
    }

    /// The inverse of [`Self::place`].
    pub(crate) fn name_in(&self, place: &Path) -> String {
        let place = place.to_string_lossy();
        place.strip_prefix(&*self.place("").to_string_lossy()).unwrap_or(&place).to_owned()
    }
}

impl fmt::Display for Database {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.location.fmt(out)
    }
}

impl fmt::Debug for Database {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

/// A name without the double quotes that it may be given in.
fn unquoted(identifier: &str) -> String {
    let inner = identifier.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inner.map_or_else(|| identifier.to_owned(), |inner| inner.replace("\"\"", "\""))
}
