//! MySQL, MariaDB, SQL Server and Oracle, through their ODBC drivers.

mod client;
mod columns;
mod errors;
mod insert;
mod params;
mod read;

use std::path::Path;

use self::client::Client;
use super::connection_string::ConnectionString;
use super::{Access, Connection, Dialect, Failure, LOST_IN_COMMIT, NewRows, TableName};
use crate::input::table::Table;

pub(super) struct Odbc {
    client: Client,
    target: ConnectionString,
    /// The tables that were made outside the transaction. They are dropped if it is not committed.
    created: Vec<TableName>,
}

impl Odbc {
    pub(super) fn connect(target: &ConnectionString, access: Access) -> Result<Self, Failure> {
        Ok(Self { client: Client::connect(target, access)?, target: target.clone(), created: Vec::new() })
    }

    /// Another run may have loaded the table since it was made, so it is dropped only if it is empty under a lock.
    fn drop_if_empty(&self, TableName { sql: table, .. }: &TableName) -> Result<(), Failure> {
        self.client.execute(&match self.client.dialect {
            Dialect::Oracle => format!("lock table {table} in exclusive mode nowait"),
            _ => format!("lock tables {table} write"),
        })?;
        if self.client.ask(&format!("select count(*) from {table}"), &[])?.cell(0, 0) == "0" {
            self.client.execute(&format!("drop table {table}"))?;
        }
        Ok(())
    }
}

impl Drop for Odbc {
    fn drop(&mut self) {
        // Locking a table commits in MySQL, so nothing may follow a rollback that failed.
        if self.client.session.roll_back().is_ok() {
            for table in &self.created {
                // An empty table that is left behind does no harm.
                _ = self.drop_if_empty(table);
            }
        }
    }
}

impl Connection for Odbc {
    fn dialect(&self) -> Dialect {
        self.client.dialect
    }

    fn read(&mut self, place: &Path, query: &str, params: &[(String, String)]) -> Result<Table, Failure> {
        let table = self.client.read(place, query, params)?;
        // Only sources have a place. The catalog's warnings are about other people's broken views.
        if !place.as_os_str().is_empty() {
            self.client.ensure_no_warning(false)?;
        }
        Ok(table)
    }

    fn execute(&mut self, sql: &str) -> Result<(), Failure> {
        self.client.execute(sql)
    }

    /// In MySQL and Oracle such a statement commits all that came before it, so it gets a session of its own.
    fn define(&mut self, sql: &str, created: Option<&TableName>) -> Result<(), Failure> {
        if self.client.dialect == Dialect::SqlServer {
            return self.execute(sql);
        }
        Client::connect(&self.target, Access::Write)?.execute(sql)?;
        self.created.extend(created.cloned());
        Ok(())
    }

    fn insert(&mut self, table: &TableName, columns: &[String], rows: &mut dyn NewRows) -> Result<(), Failure> {
        insert::insert(&self.client, table, columns, rows)
    }

    fn commit(&mut self) -> Result<(), Failure> {
        match self.client.session.commit() {
            Ok(()) => self.created.clear(),
            Err(error) if error.is_lost_connection() => return Err(Failure::new(LOST_IN_COMMIT.to_owned())),
            Err(error) => return Err(error.into()),
        }
        Ok(())
    }
}
