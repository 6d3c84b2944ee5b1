//! Adds rows to a SQLite table, so that each is stored and each value is read back as it was given.
//!
//! SQLite turns any text that looks like a number into one, unless the column's declared type asks for text.

use std::sync::LazyLock;

use regex::Regex;
use rusqlite::types::Value;
use rusqlite::{Connection, OptionalExtension};

use super::failure_with_data;
use crate::connect::database::exact::{self, Change, Decimal, ROUNDS};
use crate::connect::database::{Dialect, Failure, NewRows, TableName, values};
use crate::model::truth_of;

/// The declared types that are meant for numbers. Others, such as `string` or `date`, get numeric affinity by accident.
const NUMBER_TYPES: [&str; 21] = [
    "int",
    "integer",
    "tinyint",
    "smallint",
    "mediumint",
    "bigint",
    "unsigned",
    "int2",
    "int4",
    "int8",
    "real",
    "float",
    "float4",
    "float8",
    "double",
    "numeric",
    "decimal",
    "dec",
    "number",
    "money",
    "currency",
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Affinity {
    /// Text stays text, as it does in a `blob` column too.
    Text,
    Real,
    /// An integer if it is one, or else a real.
    Numeric,
}

struct Column {
    declared: String,
    affinity: Affinity,
    /// Whether the declared type is meant for numbers, so that storing `007` as `7` loses nothing.
    is_for_numbers: bool,
    is_boolean: bool,
}

#[derive(Default)]
struct Target {
    is_view: bool,
    is_strict: bool,
    has_conflict_clause: bool,
}

pub(super) fn insert(
    connection: &Connection,
    table: &TableName,
    names: &[String],
    rows: &mut dyn NewRows,
) -> Result<(), Failure> {
    let target = Target::of(connection, &table.name)?;
    let table = &table.sql;
    let list = Dialect::Sqlite.identifiers(names);
    // A table's own `on conflict ignore` or `replace` would drop this row or an earlier one. This overrides it, and
    // also the clauses in triggers, so it is left out where it is not needed.
    let on_conflict = if target.has_conflict_clause { "or abort" } else { "" };
    let places = vec!["?"; names.len()].join(", ");
    let mut statement = connection.prepare(&format!("insert {on_conflict} into {table} ({list}) values ({places})"))?;
    let select = connection.prepare(&format!("select {list} from {table}"))?;
    let columns: Vec<_> = select.columns().map(|column| Column::of(column.decl_type(), target.is_strict)).collect();
    let mut given = 0;
    let mut stored = 0;
    while let Some(row) = rows.next()? {
        given += 1;
        for (((cell, column), name), place) in row.iter().zip(&columns).zip(names).zip(1..) {
            let changed = |change| exact::changed(given, name, cell, &column.declared, change);
            match column.converted(cell).map_err(changed)? {
                Some(value) => statement.raw_bind_parameter(place, value)?,
                None => statement.raw_bind_parameter(place, *cell)?,
            }
        }
        let earlier = connection.total_changes();
        let added =
            statement.raw_execute().map_err(|error| failure_with_data(error).with(&format!(" (row {given})")))?;
        // A view stores rows through its trigger, and the statement's own count leaves those out.
        stored += u64::from(if target.is_view { connection.total_changes() > earlier } else { added > 0 });
    }
    exact::ensure_all_stored(given, stored)
}

impl Target {
    fn of(connection: &Connection, table: &str) -> Result<Self, Failure> {
        let query = "select list.type = 'view', strict, coalesce(sql, '')
                     from pragma_table_list(?) list join sqlite_schema own using (name) where own.type != 'trigger'";
        let found = connection.query_row(query, [table], |row| {
            Ok(Self {
                is_view: row.get(0)?,
                is_strict: row.get(1)?,
                has_conflict_clause: has_conflict_clause(&row.get::<_, String>(2)?),
            })
        });
        Ok(found.optional()?.unwrap_or_default())
    }
}

/// Whether the definition of a table says to ignore or to replace a row, outside its quotes and comments.
fn has_conflict_clause(definition: &str) -> bool {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [
            r#"(?s)'[^']*'|"[^"]*"|`[^`]*`|\[[^\]]*\]|--[^\n]*|/\*.*?\*/"#,
            r"(?i-u)\bon\s+conflict\s+(?:ignore|replace)\b",
        ]
        .map(|pattern| Regex::new(pattern).expect("the pattern is sound"))
    });
    let [quoted, clause] = &*PATTERNS;
    clause.is_match(&quoted.replace_all(definition, " "))
}

impl Column {
    /// Derives the affinity from the declared type, applying SQLite's rules in their documented order.
    fn of(declared: Option<&str>, is_strict: bool) -> Self {
        let declared = declared.unwrap_or_default().to_lowercase();
        let has = |parts: &[&str]| parts.iter().any(|part| declared.contains(part));
        let affinity = if has(&["int"]) {
            Affinity::Numeric
        } else if has(&["char", "clob", "text", "blob"]) || declared.is_empty() || is_strict && declared == "any" {
            Affinity::Text
        } else if has(&["real", "floa", "doub"]) {
            Affinity::Real
        } else {
            Affinity::Numeric
        };
        let is_for_numbers = declared.split(['(', ' ']).next().is_some_and(|name| NUMBER_TYPES.contains(&name));
        let is_boolean = matches!(&*declared, "bool" | "boolean");
        Self { declared, affinity, is_for_numbers, is_boolean }
    }

    /// The value to bind, or `None` to bind the text. We convert numbers ourselves, so that SQLite stores exactly what
    /// was checked.
    fn converted(&self, cell: &str) -> Result<Option<Value>, Change> {
        let number = match self.affinity {
            _ if cell.is_empty() => return Ok(Some(Value::Null)),
            _ if self.is_boolean
                && let Some(truth) = truth_of(cell) =>
            {
                return Ok(Some(truth.into()));
            }
            Affinity::Text => None,
            Affinity::Real | Affinity::Numeric => Decimal::parse(cell),
        };
        let Some(number) = number else { return Ok(None) };
        let value = match number.as_integer() {
            Some(integer) if self.affinity == Affinity::Numeric => Value::Integer(integer),
            _ => Value::Real(number.as_float(cell).ok_or(ROUNDS)?),
        };
        if self.is_for_numbers || spelling(&value) == cell { Ok(Some(value)) } else { Err("would turn into a number") }
    }
}

fn spelling(number: &Value) -> String {
    let mut text = String::new();
    match *number {
        Value::Integer(number) => _ = values::integer(number, &mut text),
        Value::Real(number) => _ = values::float(number, &mut text),
        _ => {}
    }
    text
}
