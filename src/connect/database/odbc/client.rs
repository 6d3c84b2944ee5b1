//! A session with MySQL, SQL Server or Oracle, set up so that no setting of the server changes a value.

use std::path::Path;

use super::params::Positional;
use super::{errors, read};
use crate::connect::database::connection_string::ConnectionString;
use crate::connect::database::{Access, Dialect, Failure, values};
use crate::input::table::Table;
use crate::libxml::odbc::{Parameter, Session, manager};

/// The codes of MySQL's warnings that are about the statement and not its data: of deprecations, and of the binary log.
const HARMLESS_WARNINGS: [&str; 3] = ["1287", "1592", "1681"];

const MYSQL_STRICT: &str = "set session sql_mode = 'STRICT_ALL_TABLES,NO_ZERO_DATE,NO_ZERO_IN_DATE,\
    NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION', sql_notes = 1, lock_wait_timeout = 30";
/// With the server's own settings, a query might give only its first rows, and no warnings.
const MYSQL_RESULTS: &str =
    "set session character_set_results = utf8mb4, sql_select_limit = 18446744073709551615, max_error_count = 64";
const SQL_SERVER_STRICT: &str = "set ansi_warnings on; set xact_abort on; set nocount off; set rowcount 0; \
    set dateformat ymd; set textsize 2147483647; set lock_timeout 30000";
/// Without snapshots, only locks keep two sources at one moment.
const SQL_SERVER_ISOLATION: &str = "if (select snapshot_isolation_state from sys.databases where database_id = db_id()) = 1 \
    set transaction isolation level snapshot else set transaction isolation level serializable";
const ORACLE_FORMATS: &str = "alter session set nls_calendar = 'GREGORIAN' nls_numeric_characters = '.,' \
    nls_date_format = 'YYYY-MM-DD HH24:MI:SS' nls_timestamp_format = 'YYYY-MM-DD HH24:MI:SS.FF' \
    nls_timestamp_tz_format = 'YYYY-MM-DD HH24:MI:SS.FF TZH:TZM'";

pub(super) struct Client {
    pub session: Session,
    pub dialect: Dialect,
}

/// The statements that run before a transaction begins, and those that run as its first.
fn setup(dialect: Dialect, access: Access) -> [&'static [&'static str]; 2] {
    match (dialect, access) {
        (Dialect::SqlServer, Access::Read) => [&[SQL_SERVER_STRICT, SQL_SERVER_ISOLATION], &[]],
        (Dialect::SqlServer, Access::Write) => [&[SQL_SERVER_STRICT], &[]],
        (Dialect::Oracle, Access::Read) => [&[ORACLE_FORMATS], &["set transaction read only"]],
        // A deferred constraint could fail only after another database has already committed.
        (Dialect::Oracle, Access::Write) => [&[ORACLE_FORMATS, "alter session set constraints = immediate"], &[]],
        (_, Access::Read) => [
            &["set session transaction isolation level repeatable read, read only", MYSQL_RESULTS],
            &["start transaction with consistent snapshot"],
        ],
        (_, Access::Write) => [&[MYSQL_STRICT, MYSQL_RESULTS], &[]],
    }
}

impl Client {
    /// Connects, and begins a transaction.
    pub(super) fn connect(target: &ConnectionString, access: Access) -> Result<Self, Failure> {
        let manager = manager().map_err(Failure::new)?;
        let session =
            Session::connect(manager, &target.text()).map_err(|error| errors::cannot_connect(&error, target))?;
        let dialect = match &*session.product()? {
            "MariaDB" | "MySQL" => Dialect::MySql,
            "Microsoft SQL Server" => Dialect::SqlServer,
            product if product.starts_with("Oracle") => Dialect::Oracle,
            product => {
                return Err(Failure::new(format!(
                    "this database is {product}, but odbc: is for MySQL, MariaDB, SQL Server and Oracle; SQLite and \
                     PostgreSQL have URLs of their own"
                )));
            }
        };
        let client = Self { session, dialect };
        let [before, first] = setup(dialect, access);
        before.iter().try_for_each(|sql| client.execute(sql))?;
        if dialect == Dialect::MySql && !client.gives_back("select convert(:text using utf8mb4)", "éł😀")? {
            return Err(Failure::new("this connection loses characters; add CHARSET=utf8mb4 to it".to_owned()));
        }
        client.session.begin()?;
        first.iter().try_for_each(|sql| client.execute(sql))?;
        Ok(client)
    }

    pub(super) fn execute(&self, sql: &str) -> Result<(), Failure> {
        self.session.run(sql)?.finish()?;
        Ok(())
    }

    pub(super) fn read(&self, place: &Path, query: &str, params: &[(String, String)]) -> Result<Table, Failure> {
        let Positional { sql, names } = Positional::of(query, self.dialect, params)?;
        let bound = |name: &&str| values::param(name, params).map(|value| self.parameter(Some(value)));
        let bound = names.iter().map(bound).collect::<Result<_, _>>()?;
        let mut statement = self.session.prepare(&sql)?;
        statement.execute(bound)?;
        let table = read::table(&mut statement, self.dialect, place)?;
        statement.finish()?;
        Ok(table)
    }

    /// For a query of our own.
    pub(super) fn ask(&self, query: &str, params: &[(String, String)]) -> Result<Table, Failure> {
        self.read(Path::new(""), query, params)
    }

    /// Whether a query that converts `:text` gives it back unchanged.
    pub(super) fn gives_back(&self, query: &str, text: &str) -> Result<bool, Failure> {
        let answer = self.ask(query, &[("text".to_owned(), text.to_owned())])?;
        Ok(answer.len() == 1 && answer.cell(0, 0) == text)
    }

    pub(super) fn parameter(&self, text: Option<&str>) -> Parameter {
        Parameter::text(text, self.dialect == Dialect::SqlServer)
    }

    /// MySQL only warns where it cuts a value or reads text as the number 0. Some of that it calls a note.
    pub(super) fn ensure_no_warning(&self, with_notes: bool) -> Result<(), Failure> {
        if self.dialect != Dialect::MySql {
            return Ok(());
        }
        let warnings = read::table(&mut self.session.run("show warnings")?, self.dialect, Path::new(""))?;
        for row in 0..warnings.len() {
            let [level, code, message] = [0, 1, 2].map(|column| warnings.cell(row, column));
            if (with_notes || level != "Note") && !HARMLESS_WARNINGS.contains(&code) {
                let failure = Failure::new(format!("the server changed a value, and warns: {message}"));
                return Err(failure.or_without_data(format!("the server changed a value, with warning {code}")));
            }
        }
        Ok(())
    }
}
