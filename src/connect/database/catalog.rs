//! Asks a database's catalog about a table.

use std::mem::discriminant;
use std::path::Path;

use super::url::SqliteId;
use super::{Access, Connection, Database, Dialect, Failure, Rows, TableName, unquoted};
use crate::error::Error;
use crate::input::table::Table;

/// One query in the SQL of each database. It reads the parameters of [`params_for`].
struct CatalogQuery {
    sqlite: &'static str,
    postgres: &'static str,
    mysql: &'static str,
    sql_server: &'static str,
    oracle: &'static str,
}

const COLUMNS: CatalogQuery = CatalogQuery {
    sqlite: "select name from pragma_table_xinfo(cast(:table as text))",
    postgres: "select attname from pg_attribute where attrelid = to_regclass(:table) and attnum > 0 and not attisdropped",
    mysql: "select column_name from information_schema.columns
               where table_schema = coalesce(nullif(:table_schema, ''), database()) and table_name = :table_name",
    sql_server: "select name from sys.columns where object_id = object_id(:table)",
    oracle: "select column_name from all_tab_columns
               where owner = coalesce(to_char(:table_schema), sys_context('userenv', 'current_schema'))
               and table_name = :table_name",
};

const PRIMARY_KEY: CatalogQuery = CatalogQuery {
    sqlite: "select name from pragma_table_info(cast(:table as text)) where pk > 0 order by pk",
    postgres: "select attname from pg_constraint join pg_attribute on attrelid = conrelid and attnum = any(conkey)
               where conrelid = to_regclass(:table) and contype = 'p' order by array_position(conkey, attnum)",
    mysql: "select column_name from information_schema.key_column_usage
               where table_schema = coalesce(nullif(:table_schema, ''), database()) and table_name = :table_name
               and constraint_name = 'PRIMARY' order by ordinal_position",
    sql_server: "select col_name(c.object_id, c.column_id) from sys.indexes i
               join sys.index_columns c on c.object_id = i.object_id and c.index_id = i.index_id
               where i.object_id = object_id(:table) and i.is_primary_key = 1 and c.key_ordinal > 0 order by c.key_ordinal",
    oracle: "select c.column_name from all_constraints k
               join all_cons_columns c on c.owner = k.owner and c.constraint_name = k.constraint_name
               where k.owner = coalesce(to_char(:table_schema), sys_context('userenv', 'current_schema'))
               and k.table_name = :table_name and k.constraint_type = 'P' order by c.position",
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
    mysql: "select k.constraint_name, k.column_name, k.referenced_column_name, if(c.is_nullable = 'YES', 'true', 'false')
               from information_schema.key_column_usage k
               join information_schema.columns c using (table_schema, table_name, column_name)
               where table_schema = coalesce(nullif(:table_schema, ''), database()) and table_name = :table_name
               and referenced_table_schema = coalesce(nullif(:target_schema, ''), database())
               and referenced_table_name = :target_name order by k.constraint_name, k.ordinal_position",
    sql_server: "select k.constraint_object_id, own.name, col_name(k.referenced_object_id, k.referenced_column_id),
               own.is_nullable from sys.foreign_key_columns k
               join sys.columns own on own.object_id = k.parent_object_id and own.column_id = k.parent_column_id
               where k.parent_object_id = object_id(:table) and k.referenced_object_id = object_id(:target)
               order by k.constraint_object_id, k.constraint_column_id",
    oracle: "select k.constraint_name, own.column_name, other.column_name, decode(c.nullable, 'Y', 'true', 'false')
               from all_constraints k
               join all_cons_columns own on own.owner = k.owner and own.constraint_name = k.constraint_name
               join all_cons_columns other on other.owner = k.r_owner and other.constraint_name = k.r_constraint_name
                   and other.position = own.position
               join all_tab_columns c on c.owner = k.owner and c.table_name = k.table_name and c.column_name = own.column_name
               where k.owner = coalesce(to_char(:table_schema), sys_context('userenv', 'current_schema'))
               and k.table_name = :table_name
               and other.owner = coalesce(to_char(:target_schema), sys_context('userenv', 'current_schema'))
               and other.table_name = :target_name order by k.constraint_name, own.position",
};

/// Identifies a table by its server, database, schema and name. The table need not exist. SQLite is not asked.
const TABLE_ID: CatalogQuery = CatalogQuery {
    sqlite: "",
    postgres: "
    select concat_ws('.', extract(epoch from pg_postmaster_start_time()), quote_ident(current_database()),
        quote_ident(coalesce(
            (select nspname from pg_class c join pg_namespace n on n.oid = relnamespace where c.oid = to_regclass(:table)),
            case when cardinality(parts) > 1 then parts[1]::name else current_schema() end)),
        quote_ident(parts[cardinality(parts)]::name))
    from parse_ident(:table) parts",
    mysql: "select concat_ws('/', @@hostname, @@port, @@datadir, if(@@lower_case_table_names, lower(name), name))
               from (select concat_ws('/', coalesce(nullif(:table_schema, ''), database()), :table_name) as name) given",
    sql_server: "select concat(@@servername, '/', db_name(), '/', coalesce(convert(nvarchar(300), object_id(:table)),
               lower(concat(coalesce(nullif(:table_schema, ''), schema_name()), '/', :table_name))))",
    oracle: "select sys_context('userenv', 'db_unique_name') || '/' || sys_context('userenv', 'db_name') || '/'
               || coalesce(to_char(:table_schema), sys_context('userenv', 'current_schema')) || '/' || :table_name from dual",
};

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
            let answer = ask(connection, &FOREIGN_KEYS, &[("table", table), ("target", name)])?;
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
        let answer = ask(connection, &TABLE_ID, &[("table", table)])?;
        Ok(TableId(first_column(&answer).concat()))
    }

    /// SQLite ignores the case of ASCII letters, and of no others.
    fn sqlite_table_id(&self, table: &str) -> Option<TableId> {
        Some(TableId(format!("{:?} {}", SqliteId::of(self.file()?), unquoted(table).to_ascii_lowercase())))
    }

    /// The ids of the [`Self::sources`] that are whole tables and could be in this database.
    pub(crate) fn source_table_ids(&self) -> Result<Vec<TableId>, Error> {
        let mut ids = Vec::new();
        for source in
            self.sources.iter().filter(|source| discriminant(&source.database.location) == discriminant(&self.location))
        {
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
        ask(connection, &COLUMNS, &[("table", table)]).map(|answer| first_column(&answer))
    }
}

pub(super) fn primary_key(connection: &mut dyn Connection, table: &str) -> Result<Vec<String>, Failure> {
    ask(connection, &PRIMARY_KEY, &[("table", table)]).map(|answer| first_column(&answer))
}

/// The parameters that name a table in a query of the catalog. `:role` is the name as it stands in SQL, but unquoted for
/// SQLite. `:role_schema`, which may be empty, and `:role_name` are its parts.
pub(super) fn params_for(dialect: Dialect, role: &str, table: &TableName) -> [(String, String); 3] {
    [
        (role.to_owned(), if dialect == Dialect::Sqlite { &table.name } else { &table.sql }.clone()),
        (format!("{role}_schema"), table.schema.clone().unwrap_or_default()),
        (format!("{role}_name"), table.name.clone()),
    ]
}

/// `tables` has the role of each table in the query, and its name.
fn ask(connection: &mut dyn Connection, query: &CatalogQuery, tables: &[(&str, &str)]) -> Result<Table, Failure> {
    let dialect = connection.dialect();
    let params: Vec<_> =
        tables.iter().flat_map(|(role, name)| params_for(dialect, role, &dialect.table(name))).collect();
    let query = match dialect {
        Dialect::Sqlite => query.sqlite,
        Dialect::Postgres => query.postgres,
        Dialect::MySql => query.mysql,
        Dialect::SqlServer => query.sql_server,
        Dialect::Oracle => query.oracle,
    };
    connection.read(Path::new(""), query, &params)
}

fn first_column(answer: &Table) -> Vec<String> {
    (0..answer.len()).map(|row| answer.cell(row, 0).to_owned()).collect()
}
