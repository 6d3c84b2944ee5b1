//! Wraps a connection for `redact`. A server's message can contain data in any form, so the whole message is replaced.

use std::path::Path;

use super::{Connection, Dialect, Failure, NewRows, TableName};
use crate::input::table::Table;

pub(super) struct Redacting(pub Box<dyn Connection>);

impl Connection for Redacting {
    fn dialect(&self) -> Dialect {
        self.0.dialect()
    }

    fn read(&mut self, place: &Path, query: &str, params: &[(String, String)]) -> Result<Table, Failure> {
        self.0.read(place, query, params).map_err(Failure::redacted)
    }

    fn execute(&mut self, sql: &str) -> Result<(), Failure> {
        self.0.execute(sql).map_err(Failure::redacted)
    }

    fn define(&mut self, sql: &str, created: Option<&TableName>) -> Result<(), Failure> {
        self.0.define(sql, created).map_err(Failure::redacted)
    }

    fn insert(&mut self, table: &TableName, columns: &[String], rows: &mut dyn NewRows) -> Result<(), Failure> {
        self.0.insert(table, columns, rows).map_err(Failure::redacted)
    }

    fn commit(&mut self) -> Result<(), Failure> {
        self.0.commit().map_err(Failure::redacted)
    }
}
