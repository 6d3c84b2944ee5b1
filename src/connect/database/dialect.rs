//! The SQL that differs between databases.

use super::identifier;
use crate::model::{Capacity, StoredType};

/// The comment on a `timestamptz` column that xmlgate made. PostgreSQL would give a later time without a zone that of
/// the session, so a load refuses such a time in a column with this comment.
pub(super) const INSTANTS_ONLY: &str = "Only times with a time zone";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    Sqlite,
    Postgres,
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

impl Dialect {
    pub(crate) fn capacity(self) -> &'static Capacity {
        match self {
            Self::Sqlite => &SQLITE,
            Self::Postgres => &POSTGRES,
        }
    }

    /// `table` is as it stands in SQL.
    pub(crate) fn create_table(self, table: &str, columns: &[(&str, StoredType)]) -> String {
        let declaration = |&(name, stored): &(&str, _)| format!("{} {}", identifier(name), self.type_name(stored));
        let mut sql =
            format!("create table {table} ({})", columns.iter().map(declaration).collect::<Vec<_>>().join(", "));
        for (name, stored) in columns {
            if self == Self::Postgres && matches!(stored, StoredType::Instant { .. }) {
                sql += &format!("; comment on column {table}.{} is '{INSTANTS_ONLY}'", identifier(name));
            }
        }
        sql
    }

    fn type_name(self, stored: StoredType) -> String {
        match (stored, self) {
            (StoredType::Text { .. }, _) => "text".to_owned(),
            (StoredType::Boolean, _) => "boolean".to_owned(),
            (StoredType::Integer, _) => "bigint".to_owned(),
            // Without a scale it keeps each value as it is written.
            (StoredType::Decimal { .. }, Self::Postgres) => "numeric".to_owned(),
            (StoredType::Decimal { digits, places }, _) => format!("decimal({digits},{places})"),
            (StoredType::Double, _) => "double precision".to_owned(),
            (StoredType::Date, _) => "date".to_owned(),
            (StoredType::Time { .. }, _) => "time".to_owned(),
            (StoredType::Timestamp { .. }, _) => "timestamp".to_owned(),
            (StoredType::Instant { .. }, _) => "timestamptz".to_owned(),
        }
    }
}
