//! Asks a database's catalog about a table.

use std::path::Path;

use super::url::SqliteId;
use super::{Access, Connection, Database, Failure, Rows, unquoted};
use crate::error::Error;
use crate::input::table::Table;

/// One query in the SQL of each database. SQLite takes table names unquoted, and PostgreSQL takes them as in SQL.
struct CatalogQuery {
    sqlite: &'static str,
    postgres: &'static str,
}

const COLUMNS: CatalogQuery = CatalogQuery {
    sqlite: "select name from pragma_table_xinfo(cast(:table as text))",
    postgres: "select attname from pg_attribute where attrelid = to_regclass(:table) and attnum > 0 and not attisdropped",
};

const PRIMARY_KEY: CatalogQuery = CatalogQuery {
    sqlite: "select name from pragma_table_info(cast(:table as text)) where pk > 0 order by pk",
    postgres: "select attname from pg_constraint join pg_attribute on attrelid = conrelid and attnum = any(conkey)
               where conrelid = to_regclass(:table) and contype = 'p' order by array_position(conkey, attnum)",
};

/// A row for each column of each key of `:table` that refers to `:target`.
const FOREIGN_KEYS: CatalogQuery = CatalogQuery {
    sqlite: r#"select k.id, k."from", coalesce(k."to", other.name), iif(own."notnull" or own.pk, 'false', 'true')
               from pragma_foreign_key_list(cast(:table as text)) k
               join pragma_table_info(cast(:table as text)) own on own.name = k."from" collate nocase
               left join pragma_table_info(k."table") other on other.pk = k.seq + 1
               where k."table" = cast(:target as text) collate nocase order by k.id desc, k.seq"#,
    postgres:
        "select k.conname, own.attname, other.attname, not own.attnotnull
               from pg_constraint k cross join unnest(k.conkey, k.confkey) with ordinality pair(own, other, place)
               join pg_attribute own on own.attrelid = k.conrelid and own.attnum = pair.own
               join pg_attribute other on other.attrelid = k.confrelid and other.attnum = pair.other
               where k.conrelid = to_regclass(:table) and k.confrelid = to_regclass(:target) order by k.oid, pair.place",
};

/// Identifies a table by the server's start time, the database, the schema and the name. The table need not exist.
const POSTGRES_TABLE_ID: &str = "
    select concat_ws('.', extract(epoch from pg_postmaster_start_time()), quote_ident(current_database()),
        quote_ident(coalesce(
            (select nspname from pg_class c join pg_namespace n on n.oid = relnamespace where c.oid = to_regclass(:table)),
            case when cardinality(parts) > 1 then parts[1]::name else current_schema() end)),
        quote_ident(parts[cardinality(parts)]::name))
    from parse_ident(:table) parts";

/// Equal for two names of one table, however the table and its database are spelled.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct TableId(String);

pub(crate) struct ForeignKey {
    /// The index of the referenced table among the `targets` that were passed in.
    pub target: usize,
    /// Each column of the key, paired with the column of the target that it refers to.
    pub columns: Vec<(String, String)>,
    pub is_nullable: bool,
}

impl Database {
    /// The foreign keys of `table` that refer to one of `targets`.
    pub(crate) fn foreign_keys(
        &self,
        connection: &mut dyn Connection,
        table: &str,
        targets: &[String],
    ) -> Result<Vec<ForeignKey>, Failure> {
        let mut keys = Vec::new();
        for (target, name) in targets.iter().enumerate() {
            let answer = self.ask(connection, &FOREIGN_KEYS, &[("table", table), ("target", name)])?;
            let rows: Vec<[&str; 4]> =
                (0..answer.len()).map(|row| [0, 1, 2, 3].map(|at| answer.cell(row, at))).collect();
            keys.extend(rows.chunk_by(|[key, ..], [next, ..]| key == next).map(|rows| ForeignKey {
                target,
                columns: rows.iter().map(|&[_, column, other, _]| (column.to_owned(), other.to_owned())).collect(),
                is_nullable: rows.iter().any(|&[.., is_nullable]| is_nullable == "true"),
            }));
        }
        Ok(keys)
    }

    pub(crate) fn table_id(&self, connection: &mut dyn Connection, table: &str) -> Result<TableId, Failure> {
        if let Some(id) = self.sqlite_table_id(table) {
            return Ok(id);
        }
        let answer =
            connection.read(Path::new(""), POSTGRES_TABLE_ID, &[("table".into(), self.table_in_sql(table))])?;
        Ok(TableId(first_column(&answer).concat()))
    }

    /// SQLite ignores the case of ASCII letters, and of no others.
    fn sqlite_table_id(&self, table: &str) -> Option<TableId> {
        Some(TableId(format!("{:?} {}", SqliteId::of(self.file()?), unquoted(table).to_ascii_lowercase())))
    }

    /// The ids of the [`Self::sources`] that are whole tables and could be in this database.
    pub(crate) fn source_table_ids(&self) -> Result<Vec<TableId>, Error> {
        let mut ids = Vec::new();
        for source in self.sources.iter().filter(|source| source.database.file().is_some() == self.file().is_some()) {
            let (database, Rows::Table(table)) = (&source.database, &source.rows) else { continue };
            // A name can mean another table for another user or search path, so each source uses its own connection.
            ids.push(match database.sqlite_table_id(table) {
                Some(id) => id,
                None => database
                    .table_id(&mut *database.connect(Access::Read)?, table)
                    .map_err(|failure| failure.at(&source.place()))?,
            });
        }
        Ok(ids)
    }

    /// The names of a table's columns. The list is empty if there is no such table.
    pub(crate) fn columns(&self, connection: &mut dyn Connection, table: &str) -> Result<Vec<String>, Failure> {
        self.ask(connection, &COLUMNS, &[("table", table)]).map(|answer| first_column(&answer))
    }

    pub(super) fn primary_key(&self, connection: &mut dyn Connection, table: &str) -> Result<Vec<String>, Failure> {
        self.ask(connection, &PRIMARY_KEY, &[("table", table)]).map(|answer| first_column(&answer))
    }

    fn ask(
        &self,
        connection: &mut dyn Connection,
        query: &CatalogQuery,
        tables: &[(&str, &str)],
    ) -> Result<Table, Failure> {
        let is_sqlite = self.file().is_some();
        let param = |&(param, table): &(&str, &str)| {
            let sql = self.table_in_sql(table);
            (param.to_owned(), if is_sqlite { unquoted(&sql) } else { sql })
        };
        let params: Vec<_> = tables.iter().map(param).collect();
        connection.read(Path::new(""), if is_sqlite { query.sqlite } else { query.postgres }, &params)
    }
}

fn first_column(answer: &Table) -> Vec<String> {
    (0..answer.len()).map(|row| answer.cell(row, 0).to_owned()).collect()
}
