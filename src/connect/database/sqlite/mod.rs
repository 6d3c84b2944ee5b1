//! A SQLite file. It stores no decimals, booleans or dates, so a column's declared type says how to spell them.

mod insert;
mod params;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::civil::{Date, Time};
use rusqlite::config::DbConfig;
use rusqlite::types::ValueRef;
use rusqlite::{OpenFlags, ffi};

use self::params::Program;
use super::values::{self, Results};
use super::{Access, Connection, Dialect, Failure, NewRows, TableName};
use crate::input::table::{CellKind, Table};

/// How long another program's transaction is waited for.
const TIMEOUT: Duration = Duration::from_secs(30);

pub(super) struct Sqlite {
    connection: rusqlite::Connection,
    /// This field must come last, so that the file is closed before it is removed.
    created: CreatedPaths,
}

/// The file and the folders that this run created, innermost first. They are removed if nothing is committed.
#[derive(Default)]
struct CreatedPaths(Vec<PathBuf>);

impl Drop for CreatedPaths {
    fn drop(&mut self) {
        for path in &self.0 {
            let is_empty_file = fs::metadata(path).is_ok_and(|file| file.is_file() && file.len() == 0);
            _ = if is_empty_file { fs::remove_file(path) } else { fs::remove_dir(path) };
        }
    }
}

impl From<rusqlite::Error> for Failure {
    fn from(error: rusqlite::Error) -> Self {
        Self::new(match error {
            rusqlite::Error::SqlInputError { msg, .. } => msg,
            rusqlite::Error::MultipleStatement => "the query has several statements; expected one".to_owned(),
            other => other.to_string(),
        })
    }
}

/// Converts an error that occurs while rows are read or written. A trigger or a function may put data in its message.
fn failure_with_data(error: rusqlite::Error) -> Failure {
    let without_data = match error.sqlite_error().map(|error| error.extended_code.get()) {
        // These messages name only the constraint or its columns.
        Some(
            ffi::SQLITE_CONSTRAINT_CHECK
            | ffi::SQLITE_CONSTRAINT_FOREIGNKEY
            | ffi::SQLITE_CONSTRAINT_NOTNULL
            | ffi::SQLITE_CONSTRAINT_PRIMARYKEY
            | ffi::SQLITE_CONSTRAINT_UNIQUE,
        )
        | None => return error.into(),
        Some(code) => format!("SQLite refused with code {code}, in words that may hold data"),
    };
    Failure::from(error).or_without_data(without_data)
}

impl Sqlite {
    pub(super) fn open(file: &Path, access: Access) -> Result<Self, Failure> {
        // The `./` in front stops SQLite from giving a name such as `:memory:` a special meaning.
        let file = Path::new(".").join(file);
        let mut created = CreatedPaths::default();
        let (flags, begin) = match access {
            Access::Read => {
                fs::metadata(&file).map_err(|error| Failure::new(format!("cannot open the database: {error}")))?;
                (OpenFlags::SQLITE_OPEN_READ_ONLY, "begin")
            }
            Access::Write => {
                created.0.extend(file.ancestors().take_while(|path| !path.exists()).map(Path::to_owned));
                file.parent().map(fs::create_dir_all).transpose()?;
                (OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE, "begin exclusive")
            }
        };
        let connection = rusqlite::Connection::open_with_flags(&file, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
        connection.busy_timeout(TIMEOUT)?;
        // Otherwise SQLite would read a misspelt "column" as a string, and return it as the value of every row.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, access == Access::Write)?;
        connection.execute_batch(begin)?;
        Ok(Self { connection, created })
    }
}

impl Connection for Sqlite {
    fn dialect(&self) -> Dialect {
        Dialect::Sqlite
    }

    fn read(&mut self, place: &Path, query: &str, params: &[(String, String)]) -> Result<Table, Failure> {
        let mut statement = self.connection.prepare(query)?;
        let declared: Vec<_> = statement.columns().map(|column| Declared::of(column.decl_type())).collect();
        let mut results = Results::new(place, statement.column_names().map(str::to_owned).collect())?;
        for index in 1..=statement.parameter_count() {
            let name = statement.parameter_name(index).and_then(|name| name.strip_prefix(':'));
            let name = name.ok_or_else(|| Failure::new("write each parameter of the query as :name".to_owned()))?;
            let value = Program::of(&self.connection, query)?.bound(index, values::param(name, params)?);
            statement.raw_bind_parameter(index, value)?;
        }
        let mut rows = statement.raw_query();
        while let Some(row) = rows.next().map_err(failure_with_data)? {
            for (column, declared) in declared.iter().enumerate() {
                declared.push(row.get_ref(column)?, &mut results)?;
            }
            results.end_row();
        }
        results.finish()
    }

    fn execute(&mut self, sql: &str) -> Result<(), Failure> {
        Ok(self.connection.execute_batch(sql)?)
    }

    fn insert(&mut self, table: &TableName, columns: &[String], rows: &mut dyn NewRows) -> Result<(), Failure> {
        insert::insert(&self.connection, table, columns, rows)
    }

    fn commit(&mut self) -> Result<(), Failure> {
        self.execute("commit").map(|()| self.created.0.clear())
    }
}

#[derive(Clone, Copy)]
enum Declared {
    Boolean,
    Moment,
    /// With this many places.
    Decimal(u8),
    Other,
}

impl Declared {
    fn of(declaration: Option<&str>) -> Self {
        let declaration = declaration.unwrap_or_default().to_lowercase();
        let places = declaration.split_once(',').and_then(|(_, rest)| rest.trim_end_matches(')').trim().parse().ok());
        match (declaration.split(['(', ' ']).next().unwrap_or_default(), places) {
            ("bool" | "boolean", _) => Self::Boolean,
            ("date" | "datetime" | "timestamp" | "timestamptz", _) => Self::Moment,
            ("decimal" | "numeric", Some(places)) => Self::Decimal(places),
            _ => Self::Other,
        }
    }

    fn push(self, value: ValueRef<'_>, results: &mut Results) -> Result<(), Failure> {
        match (value, self) {
            (ValueRef::Null, _) => results.text(b""),
            (ValueRef::Text(text), Self::Moment) if let Some(moment) = moment(text) => results.typed(|out| {
                out.push_str(&moment);
                Ok(CellKind::Moment)
            }),
            (ValueRef::Text(text), _) => results.text(text),
            (ValueRef::Blob(bytes), _) => results.typed(|out| Ok(values::binary(bytes, out))),
            (ValueRef::Integer(truth @ (0 | 1)), Self::Boolean) => {
                results.typed(|out| Ok(values::boolean(truth == 1, out)))
            }
            (ValueRef::Integer(number), _) => results.typed(|out| Ok(self.padded(values::integer(number, out), out))),
            (ValueRef::Real(number), _) => results.typed(|out| Ok(self.padded(values::float(number, out), out))),
        }
    }

    /// Restores the trailing zeros that SQLite dropped when it stored a value such as `5.80`. Nothing is rounded.
    fn padded(self, kind: CellKind, number: &mut String) -> CellKind {
        if let Self::Decimal(places @ 1..) = self
            && !number.contains(char::is_alphabetic)
        {
            let present = number.split_once('.').map_or(0, |(_, fraction)| fraction.len());
            if present == 0 {
                number.push('.');
            }
            number.extend((present..usize::from(places)).map(|_| '0'));
        }
        kind
    }
}

/// A date, or a date and time, that is written as SQLite's own functions write it.
fn moment(text: &[u8]) -> Option<String> {
    let (day, rest) = str::from_utf8(text).ok()?.split_at_checked("2027-01-31".len())?;
    day.parse::<Date>().ok().filter(|date| date.to_string() == day)?;
    if rest.is_empty() {
        return Some(day.to_owned());
    }
    let time = rest.strip_prefix([' ', 'T'])?;
    let seconds = time.get(.."12:00:00".len())?;
    seconds.parse::<Time>().ok().filter(|clock| clock.to_string() == seconds).map(|_| format!("{day}T{time}"))
}
