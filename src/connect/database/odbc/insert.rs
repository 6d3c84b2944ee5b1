//! Adds rows to a table of MySQL, SQL Server or Oracle, so that each is stored and each value is kept as it is.

use hashbrown::HashSet;

use super::client::Client;
use super::columns::{Bound, Check, Declaration};
use crate::connect::database::catalog::params_for;
use crate::connect::database::{Dialect, Failure, NewRows, TableName, exact};
use crate::libxml::odbc::{Parameter, Statement};

/// SQL Server allows 2,100 parameters and 1,000 rows in one statement.
const BATCH_VALUES: usize = 1000;
const BATCH_BYTES: usize = 1 << 20;

/// For each column: its name, type, whole type, size and places. The last value is set if the column silently
/// replaces a character that it lacks, and is then its collation in SQL Server. In MySQL it is set for a `timestamp`
/// that replaces NULL.
fn declarations(dialect: Dialect) -> &'static str {
    match dialect {
        Dialect::SqlServer => {
            "select c.name, t.name, t.name,
                 case when c.max_length < 0 then null when t.name like 'n%char' then c.max_length / 2 else c.max_length end,
                 c.scale,
                 case when t.name in ('char', 'varchar', 'text') then c.collation_name end
             from sys.columns c cross apply (select type_name(c.system_type_id)) t(name)
             where c.object_id = object_id(:table)"
        }
        Dialect::Oracle => {
            "select column_name, lower(data_type), lower(data_type), coalesce(data_precision, nullif(char_length, 0)),
                 data_scale, case when character_set_name = 'CHAR_CS' then character_set_name end
             from all_tab_columns
             where owner = coalesce(to_char(:table_schema), sys_context('userenv', 'current_schema')) and table_name = :table_name"
        }
        _ => {
            "select column_name, data_type, column_type, coalesce(character_maximum_length, numeric_precision),
                 coalesce(numeric_scale, datetime_precision), if(data_type = 'timestamp' and is_nullable = 'NO', 'yes', null)
             from information_schema.columns
             where table_schema = coalesce(nullif(:table_schema, ''), database()) and table_name = :table_name"
        }
    }
}

/// The engine of a MySQL table, unless that has transactions. It is blank for a view.
const UNSAFE_ENGINE: &str = "
    select t.engine from information_schema.tables t left join information_schema.engines e on e.engine = t.engine
    where table_schema = coalesce(nullif(:table_schema, ''), database()) and table_name = :table_name
        and coalesce(e.transactions, '') <> 'YES'";

struct Column<'a> {
    name: &'a str,
    declared: String,
    check: Check,
    /// A query that gives `:text` back as the column would store it, if it may lack characters.
    round_trip: Option<String>,
    replaces_null: bool,
    /// The characters that have come back from that query unchanged.
    kept: HashSet<char>,
}

pub(super) fn insert(
    client: &Client,
    table: &TableName,
    names: &[String],
    rows: &mut dyn NewRows,
) -> Result<(), Failure> {
    let dialect = client.dialect;
    if dialect == Dialect::MySql {
        ensure_transactions(client, table)?;
    }
    let mut columns = columns(client, table, names)?;
    // Oracle has no `values` with several rows before version 23.
    let most_rows = if dialect == Dialect::Oracle { 1 } else { (BATCH_VALUES / names.len()).max(1) as u64 };
    let mut prepared = None::<(u64, Statement<'_>)>;
    let mut given = 0;
    let mut stored = 0;
    loop {
        let before = given;
        let mut values = Vec::new();
        let mut bytes = 0;
        while given - before < most_rows
            && bytes < BATCH_BYTES
            && let Some(row) = rows.next()?
        {
            given += 1;
            for (cell, column) in row.iter().zip(&mut columns) {
                bytes += cell.len();
                values.push(column.parameter(cell, given, client)?);
            }
        }
        let count = given - before;
        if count == 0 {
            return exact::ensure_all_stored(given, stored);
        }
        let mut statement = match prepared.take() {
            Some((rows, statement)) if rows == count => statement,
            _ => client.session.prepare(&insert_sql(dialect, table, names, count as usize))?,
        };
        let add = || {
            statement.execute(values)?;
            let added = statement.finish()?;
            client.ensure_no_warning(true).map(|()| added)
        };
        let place =
            if count == 1 { format!(" (row {given})") } else { format!(" (among rows {} to {given})", before + 1) };
        stored += add().map_err(|failure| failure.with(&place))?;
        prepared = Some((count, statement));
    }
}

fn insert_sql(dialect: Dialect, table: &TableName, names: &[String], rows: usize) -> String {
    let row = format!("({})", vec!["?"; names.len()].join(", "));
    format!("insert into {} ({}) values {}", table.sql, dialect.identifiers(names), vec![row; rows].join(", "))
}

fn ensure_transactions(client: &Client, table: &TableName) -> Result<(), Failure> {
    let found = client.ask(UNSAFE_ENGINE, &params_for(Dialect::MySql, "table", table))?;
    if found.len() == 0 {
        return Ok(());
    }
    Err(Failure::new(match found.cell(0, 0) {
        "" => "MySQL does not say whether the table behind a view has transactions; load that table itself".to_owned(),
        engine => format!(
            "the table's engine is {engine}, which has no transactions, so a failed run would leave its rows there; \
             change the engine to InnoDB"
        ),
    }))
}

fn columns<'a>(client: &Client, table: &TableName, names: &'a [String]) -> Result<Vec<Column<'a>>, Failure> {
    let dialect = client.dialect;
    let found = client.ask(declarations(dialect), &params_for(dialect, "table", table))?;
    let column = |name: &'a String| {
        let row = (0..found.len()).find(|&row| found.cell(row, 0) == name);
        let row = row.ok_or_else(|| Failure::new(format!("the table has no column {name}; add it")))?;
        let [kind, whole, size, places, replaces] = [1, 2, 3, 4, 5].map(|column| found.cell(row, column));
        let declaration = Declaration { kind, whole, size: size.parse().ok(), places: places.parse().ok() };
        let round_trip = match dialect {
            _ if replaces.is_empty() || dialect == Dialect::MySql => None,
            Dialect::Oracle => Some("select to_nchar(to_char(:text)) from dual".to_owned()),
            _ => Some(format!(
                "select convert(nvarchar(10), convert(varchar(10), convert(nvarchar(10), :text) collate {replaces}))"
            )),
        };
        let replaces_null = dialect == Dialect::MySql && !replaces.is_empty();
        let check = Check::of(declaration, dialect);
        Ok(Column { name, declared: whole.to_owned(), check, round_trip, replaces_null, kept: HashSet::new() })
    };
    names.iter().map(column).collect()
}

impl Column<'_> {
    /// `row` is used in the error message.
    fn parameter(&mut self, cell: &str, row: u64, client: &Client) -> Result<Parameter, Failure> {
        let changed = |change| exact::changed(row, self.name, cell, &self.declared, change);
        if cell.is_empty() && self.replaces_null {
            return Err(changed("would replace with the time of the load"));
        }
        if cell.is_empty() {
            return Ok(if self.check.is_binary() { Parameter::binary(None) } else { client.parameter(None) });
        }
        if let Some(query) = &self.round_trip {
            for character in cell.chars().filter(|character| !character.is_ascii()) {
                if self.kept.insert(character) && !client.gives_back(query, character.encode_utf8(&mut [0; 4]))? {
                    return Err(changed("lacks a character of"));
                }
            }
        }
        Ok(match self.check.value_for(cell, client.dialect).map_err(changed)? {
            Bound::Text(text) => client.parameter(Some(&text)),
            Bound::Binary(bytes) => Parameter::binary(Some(bytes)),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_are_inserted_by_parameters_alone() {
        let names = ["a]".to_owned(), "_line".to_owned()];
        let sql = |dialect: Dialect, rows| insert_sql(dialect, &dialect.table("s.t"), &names, rows);
        assert_eq!(sql(Dialect::SqlServer, 2), "insert into [s].[t] ([a]]], [_line]) values (?, ?), (?, ?)");
        assert_eq!(sql(Dialect::Oracle, 1), r#"insert into "S"."T" ("a]", "_line") values (?, ?)"#);
    }
}
