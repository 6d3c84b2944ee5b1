//! Asks a database's catalog about a table.

use std::path::Path;

use super::{Connection, Database, Failure};
use crate::source::Table;

/// A question in the words of each database. SQLite reads the bare name of each table, PostgreSQL that in SQL.
struct Question {
    sqlite: &'static str,
    postgres: &'static str,
}

const COLUMNS: Question = Question {
    sqlite: "select name from pragma_table_xinfo(cast(:table as text))",
    postgres: "select attname from pg_attribute where attrelid = to_regclass(:table) and attnum > 0 and not attisdropped",
};

const PRIMARY_KEY: Question = Question {
    sqlite: "select name from pragma_table_info(cast(:table as text)) where pk > 0 order by pk",
    postgres: "select attname from pg_constraint join pg_attribute on attrelid = conrelid and attnum = any(conkey)
               where conrelid = to_regclass(:table) and contype = 'p' order by array_position(conkey, attnum)",
};

/// A row for each column of each key of `:table` that refers to `:target`.
const FOREIGN_KEYS: Question = Question {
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

pub(crate) struct ForeignKey {
    /// A position among the tables asked about.
    pub target: usize,
    /// Own columns, each with the target's.
    pub columns: Vec<(String, String)>,
    pub is_nullable: bool,
}

impl Database {
    /// Those of `table` that refer to one of `targets`.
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
                columns: rows.iter().map(|&[_, own, other, _]| (own.to_owned(), other.to_owned())).collect(),
                is_nullable: rows.iter().any(|&[.., is_nullable]| is_nullable == "true"),
            }));
        }
        Ok(keys)
    }

    /// Empty if there is no such table.
    pub(crate) fn columns(&self, connection: &mut dyn Connection, table: &str) -> Result<Vec<String>, Failure> {
        self.ask(connection, &COLUMNS, &[("table", table)]).map(|answer| first_column(&answer))
    }

    pub(super) fn primary_key(&self, connection: &mut dyn Connection, table: &str) -> Result<Vec<String>, Failure> {
        self.ask(connection, &PRIMARY_KEY, &[("table", table)]).map(|answer| first_column(&answer))
    }

    fn ask(
        &self,
        connection: &mut dyn Connection,
        question: &Question,
        tables: &[(&str, &str)],
    ) -> Result<Table, Failure> {
        let is_sqlite = self.file().is_some();
        let param = |&(param, table): &(&str, &str)| {
            let sql = self.table_in_sql(table);
            (param.to_owned(), if is_sqlite { sql[1..sql.len() - 1].replace("\"\"", "\"") } else { sql })
        };
        let params: Vec<_> = tables.iter().map(param).collect();
        connection.read(Path::new(""), if is_sqlite { question.sqlite } else { question.postgres }, &params)
    }
}

fn first_column(answer: &Table) -> Vec<String> {
    (0..answer.len()).map(|row| answer.cell(row, 0).to_owned()).collect()
}
