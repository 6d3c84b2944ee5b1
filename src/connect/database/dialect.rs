//! The names, types and statements that differ between databases.

use super::unquoted;
use crate::model::{Capacity, StoredType};

/// The comment on a `timestamptz` column that xmlgate made. PostgreSQL would give a later time without a zone that of
/// the session, so a load refuses such a time in a column with this comment.
pub(super) const INSTANTS_ONLY: &str = "Only times with a time zone";
/// Oracle's `varchar2` holds 4,000 bytes. A column whose first values come near that is made as a `clob`.
const LONGEST_FOR_VARCHAR2: usize = 1000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    Sqlite,
    Postgres,
    /// MariaDB too.
    MySql,
    SqlServer,
    Oracle,
}

/// The name of a table, in its parts and as it stands in SQL.
#[derive(Debug, Clone)]
pub(crate) struct TableName {
    pub schema: Option<String>,
    pub name: String,
    pub sql: String,
}

const POSTGRES: Capacity = Capacity {
    name: "PostgreSQL",
    digits: Some(131_072),
    most_places: 16_383,
    spare_places: 0,
    second_places: Some(6),
    has_time: true,
    has_instant: true,
    has_infinity: true,
    counts_in_64_bits: false,
    is_added_to: true,
};

const SQLITE: Capacity = Capacity { name: "SQLite", digits: None, most_places: 255, second_places: None, ..POSTGRES };

const MYSQL: Capacity = Capacity {
    name: "MySQL",
    digits: Some(65),
    most_places: 30,
    second_places: Some(6),
    has_instant: false,
    ..SQL_SERVER
};

const SQL_SERVER: Capacity = Capacity {
    name: "SQL Server",
    digits: Some(38),
    most_places: 38,
    spare_places: 10,
    second_places: Some(7),
    has_infinity: false,
    ..POSTGRES
};

const ORACLE: Capacity =
    Capacity { name: "Oracle", spare_places: 0, second_places: Some(9), has_time: false, ..SQL_SERVER };

impl Dialect {
    pub(crate) fn capacity(self) -> &'static Capacity {
        match self {
            Self::Sqlite => &SQLITE,
            Self::Postgres => &POSTGRES,
            Self::MySql => &MYSQL,
            Self::SqlServer => &SQL_SERVER,
            Self::Oracle => &ORACLE,
        }
    }

    /// Quotes a name for SQL, whatever characters it contains.
    pub(crate) fn identifier(self, name: &str) -> String {
        match self {
            Self::MySql => format!("`{}`", name.replace('`', "``")),
            Self::SqlServer => format!("[{}]", name.replace(']', "]]")),
            // Oracle allows no quote in a name, and refuses this.
            Self::Sqlite | Self::Postgres | Self::Oracle => format!("\"{}\"", name.replace('"', "\"\"")),
        }
    }

    /// The names, quoted and with commas between them.
    pub(super) fn identifiers(self, names: &[String]) -> String {
        names.iter().map(|name| self.identifier(name)).collect::<Vec<_>>().join(", ")
    }

    /// A name as the database has it. Oracle keeps a plain name in upper case, unless it is given in quotes.
    pub(crate) fn stored_name(self, name: &str) -> String {
        let is_plain = name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name.chars().all(|character| character.is_ascii_alphanumeric() || "_$#".contains(character));
        if self == Self::Oracle && is_plain { name.to_ascii_uppercase() } else { name.to_owned() }
    }

    /// Reads the name that a user gives a table. On a server, a dot follows the schema, unless it is inside quotes.
    pub(crate) fn table(self, given: &str) -> TableName {
        let part = |part: &str| unquoted(&self.stored_name(part));
        let is_outside_quotes = |&dot: &usize| given[..dot].matches('"').count().is_multiple_of(2);
        let (schema, name) = match given.match_indices('.').map(|(dot, _)| dot).find(is_outside_quotes) {
            Some(dot) if self != Self::Sqlite => (Some(part(&given[..dot])), part(&given[dot + 1..])),
            _ => (None, part(given)),
        };
        let parts: Vec<String> = schema.iter().chain([&name]).map(|part| self.identifier(part)).collect();
        TableName { schema, name, sql: parts.join(".") }
    }

    pub(crate) fn create_table(self, table: &TableName, columns: &[(&str, StoredType)]) -> String {
        let declaration = |&(name, stored): &(&str, _)| format!("{} {}", self.identifier(name), self.type_name(stored));
        let mut sql = self.create_table_as(table, &columns.iter().map(declaration).collect::<Vec<_>>().join(", "));
        for (name, stored) in columns {
            if self == Self::Postgres && matches!(stored, StoredType::Instant { .. }) {
                sql += &format!("; comment on column {}.{} is '{INSTANTS_ONLY}'", table.sql, self.identifier(name));
            }
        }
        sql
    }

    pub(super) fn create_table_as(self, table: &TableName, declarations: &str) -> String {
        // The server's defaults may be an engine without transactions, and a character set of 256 characters.
        let options = if self == Self::MySql { " engine = InnoDB default character set utf8mb4" } else { "" };
        format!("create table {} ({declarations}){options}", table.sql)
    }

    pub(crate) fn add_text_column(self, table: &TableName, name: &str) -> String {
        let word = if matches!(self, Self::SqlServer | Self::Oracle) { "add" } else { "add column" };
        let text = self.type_name(StoredType::Text { longest: 0 });
        format!("alter table {} {word} {} {text}", table.sql, self.identifier(name))
    }

    fn type_name(self, stored: StoredType) -> String {
        use StoredType::*;
        let with = |name: &str, places: u32| format!("{name}({places})");
        match (stored, self) {
            (Text { .. }, Self::MySql) => "longtext".into(),
            (Text { .. }, Self::SqlServer) => "nvarchar(max)".into(),
            (Text { longest: ..=LONGEST_FOR_VARCHAR2 }, Self::Oracle) => "varchar2(4000)".into(),
            (Text { .. }, Self::Oracle) => "clob".into(),
            (Text { .. }, _) => "text".into(),
            (Boolean, Self::SqlServer) => "bit".into(),
            (Boolean, Self::Oracle) => "number(1)".into(),
            (Boolean, _) => "boolean".into(),
            (Integer, Self::Oracle) => "number(19)".into(),
            (Integer, _) => "bigint".into(),
            // Without a scale, these two take any number of places.
            (Decimal { .. }, Self::Postgres) => "numeric".into(),
            (Decimal { .. }, Self::Oracle) => "number".into(),
            (Decimal { digits, places }, _) => format!("decimal({digits},{places})"),
            (Double, Self::Oracle) => "binary_double".into(),
            (Double, _) => "double precision".into(),
            (Date, _) => "date".into(),
            (Time { .. }, Self::Sqlite | Self::Postgres) => "time".into(),
            (Time { places }, _) => with("time", places),
            (Timestamp { .. }, Self::Sqlite | Self::Postgres) => "timestamp".into(),
            (Timestamp { places }, Self::MySql) => with("datetime", places),
            (Timestamp { places }, Self::SqlServer) => with("datetime2", places),
            (Timestamp { places }, Self::Oracle) => with("timestamp", places),
            (Instant { places }, Self::SqlServer) => with("datetimeoffset", places),
            (Instant { places }, Self::Oracle) => with("timestamp", places) + " with time zone",
            (Instant { .. }, _) => "timestamptz".into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Dialect::*;
    use super::*;

    #[test]
    fn a_table_is_quoted_part_by_part() {
        let cases = [
            (Postgres, "Sales.order lines", r#""Sales"."order lines""#),
            (Postgres, r#""a.b"."c""d""#, r#""a.b"."c""d""#),
            (Postgres, r#"t"; drop table t; --"#, r#""t""; drop table t; --""#),
            (Sqlite, "a.b", r#""a.b""#),
            (MySql, "shop.a`b\\", "`shop`.`a``b\\`"),
            (SqlServer, "dbo.a]; --", "[dbo].[a]]; --]"),
            (Oracle, "hr.staff_1", r#""HR"."STAFF_1""#),
            (Oracle, r#""hr".order lines"#, r#""hr"."order lines""#),
        ];
        for (dialect, name, sql) in cases {
            assert_eq!(dialect.table(name).sql, sql);
        }
    }

    #[test]
    fn tables_are_made_with_the_types_of_sql_server_and_oracle() {
        use StoredType::*;
        let types = [Text { longest: 9 }, Text { longest: 2000 }, Boolean, Integer, Decimal { digits: 20, places: 2 }];
        let types = types.into_iter().chain([Double, Date, Timestamp { places: 6 }, Instant { places: 7 }]);
        let columns: Vec<_> = types.map(|stored| ("c", stored)).collect();
        assert_eq!(
            SqlServer.create_table(&SqlServer.table("t"), &columns),
            "create table [t] ([c] nvarchar(max), [c] nvarchar(max), [c] bit, [c] bigint, [c] decimal(20,2), \
             [c] double precision, [c] date, [c] datetime2(6), [c] datetimeoffset(7))"
        );
        assert_eq!(
            Oracle.create_table(&Oracle.table("t"), &columns).replace("\"c\" ", ""),
            "create table \"T\" (varchar2(4000), clob, number(1), number(19), number, binary_double, date, timestamp(6), \
             timestamp(7) with time zone)"
        );
        assert_eq!(
            SqlServer.add_text_column(&SqlServer.table("t"), "_run"),
            "alter table [t] add [_run] nvarchar(max)"
        );
        assert_eq!(Oracle.add_text_column(&Oracle.table("t"), "_run"), r#"alter table "T" add "_run" varchar2(4000)"#);
    }
}
