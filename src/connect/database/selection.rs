//! Reads the sources that are tables or queries. All sources in one database are read from the same snapshot.

use std::path::PathBuf;

use super::{Access, Connection, Database, Failure};
use crate::error::Error;
use crate::input::table::Table;

/// Some rows of a database.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Selection {
    pub database: Database,
    pub rows: Rows,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Rows {
    /// All of a table or a view, in the order of its primary key.
    Table(String),
    Query {
        name: String,
        sql: String,
    },
}

impl Selection {
    pub(crate) fn place(&self) -> PathBuf {
        let (Rows::Table(name) | Rows::Query { name, .. }) = &self.rows;
        self.database.place(name)
    }

    pub(crate) fn read(&self, connection: &mut dyn Connection, params: &[(String, String)]) -> Result<Table, Failure> {
        let (query, key) = match &self.rows {
            Rows::Query { sql, .. } => (sql.clone(), Vec::new()),
            Rows::Table(name) => {
                let key = super::catalog::primary_key(connection, name)?;
                let order = connection.dialect().identifiers(&key);
                let by = if key.is_empty() { "" } else { " order by " };
                (format!("select * from {}{by}{order}", connection.dialect().table(name).sql), key)
            }
        };
        let table = connection.read(&self.place(), &query, params)?;
        let position = |name: &String| (0..).zip(table.headers()).find(|(_, header)| *header == name).map(|(at, _)| at);
        let key: Vec<u16> = key.iter().filter_map(position).collect();
        Ok(table.with_key(if key.is_empty() { vec![0] } else { key }))
    }
}

/// A table for each selection.
pub(crate) fn read_all(selections: &[&Selection], params: &[(String, String)]) -> Result<Vec<Table>, Error> {
    let mut tables: Vec<Option<Table>> = selections.iter().map(|_| None).collect();
    while let Some(unread) = tables.iter().position(Option::is_none) {
        let database = &selections[unread].database;
        let mut connection = database.connect(Access::Read)?;
        for (selection, table) in selections.iter().zip(&mut tables) {
            if table.is_none() && selection.database.is_same_as(database) {
                *table =
                    Some(selection.read(&mut *connection, params).map_err(|failure| failure.at(&selection.place()))?);
            }
        }
    }
    Ok(tables.into_iter().flatten().collect())
}
