//! Reads the result of a query into a table. Decimals and times come as text, which loses no digit.

use std::fmt::Write;
use std::path::Path;

use crate::connect::database::values::{self, Results, Unusable};
use crate::connect::database::{Dialect, Failure};
use crate::input::table::{CellKind, Table};
use crate::libxml::odbc::{Description, Statement};
use crate::model::{Decimal, IsoMoment};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Decoder {
    Text,
    /// Text that is fetched as bytes. MariaDB's driver would end it at a NUL when it converts it.
    Utf8,
    /// `char(n)`.
    Padded,
    Number,
    Boolean,
    Moment {
        has_zone: bool,
    },
    Float,
    Double,
    Binary,
}

impl Decoder {
    /// The numbers are ODBC's codes of SQL types. The last two of times are SQL Server's own.
    fn of(column: &Description, dialect: Dialect) -> Self {
        match (column.sql_type, &*column.type_name) {
            (_, name) if name.contains("with time zone") => Self::Moment { has_zone: true },
            (_, "binary_float") => Self::Float,
            (_, "binary_double") => Self::Double,
            // Oracle's drivers call a `number` without a scale a float, though it has 38 decimal digits.
            (6..=8, _) if dialect == Dialect::Oracle => Self::Number,
            (7, _) => Self::Float,
            (6 | 8, _) => Self::Double,
            (2..=5 | -6 | -5, _) => Self::Number,
            (-7, _) => Self::Boolean,
            (9..=11 | 91..=93 | -154, _) => Self::Moment { has_zone: false },
            (-155, _) => Self::Moment { has_zone: true },
            (-4..=-2, _) => Self::Binary,
            _ if dialect == Dialect::MySql => Self::Utf8,
            (1 | -8, _) => Self::Padded,
            _ => Self::Text,
        }
    }

    /// Writes what the driver gave as text in XML's spelling.
    fn spell(self, text: &str, out: &mut String) -> Result<CellKind, Unusable> {
        let spelled = match self {
            Self::Number => number(text, out).ok_or("is no number"),
            Self::Moment { has_zone } => moment(text, has_zone, out),
            _ => {
                out.push_str(if self == Self::Padded { text.trim_end_matches(' ') } else { text });
                Ok(CellKind::Text)
            }
        };
        spelled.inspect_err(|_| out.push_str(text))
    }
}

/// Drivers leave out the zero before the point, and Oracle's may use the comma of the locale.
fn number(text: &str, out: &mut String) -> Option<CellKind> {
    let text = text.trim().replace(',', ".");
    Decimal::parse(&text)?;
    let unsigned = text.trim_start_matches('-');
    let zero = if unsigned.starts_with('.') { "0" } else { "" };
    out.extend([&text[..text.len() - unsigned.len()], zero, unsigned]);
    Some(CellKind::Number)
}

fn moment(text: &str, has_zone: bool, out: &mut String) -> Result<CellKind, Unusable> {
    let moment = IsoMoment::parse(&text.replace(" +", "+").replace(" -", "-"));
    let IsoMoment { date, time, offset } = moment.ok_or("is no date or time that XML can hold")?;
    if has_zone && offset.is_none() {
        return Err("the driver gave without its time zone; cast the column to text in a query");
    }
    _ = match (date, time) {
        (Some(date), Some(time)) => write!(out, "{date}T{time}"),
        (Some(date), None) => write!(out, "{date}"),
        (None, time) => write!(out, "{}", time.unwrap_or_default()),
    };
    match offset {
        None => {}
        Some(0) => out.push('Z'),
        Some(minutes) => out.push_str(&IsoMoment::zone(minutes)),
    }
    Ok(CellKind::Moment)
}

/// `statement` has been executed.
pub(super) fn table(statement: &mut Statement<'_>, dialect: Dialect, place: &Path) -> Result<Table, Failure> {
    let columns = statement.columns()?;
    let decoders: Vec<Decoder> = columns.iter().map(|column| Decoder::of(column, dialect)).collect();
    let mut results = Results::new(place, columns.into_iter().map(|column| column.name).collect())?;
    let mut units = Vec::new();
    let mut bytes = Vec::new();
    while statement.fetch()? {
        for (&decoder, column) in decoders.iter().zip(1..) {
            let pushed = match decoder {
                Decoder::Utf8 => statement.binary(column, &mut bytes)?.map(|value| results.text(value)),
                Decoder::Boolean => {
                    statement.boolean(column)?.map(|value| results.typed(|out| Ok(values::boolean(value, out))))
                }
                Decoder::Float => {
                    statement.float(column)?.map(|value| results.typed(|out| Ok(values::float(value, out))))
                }
                Decoder::Double => {
                    statement.double(column)?.map(|value| results.typed(|out| Ok(values::float(value, out))))
                }
                Decoder::Binary => statement
                    .binary(column, &mut bytes)?
                    .map(|value| results.typed(|out| Ok(values::binary(value, out)))),
                _ => statement.text(column, &mut units)?.map(|value| {
                    results.typed(|out| match String::from_utf16(value) {
                        Ok(text) => decoder.spell(&text, out),
                        Err(_) => {
                            out.push_str(&String::from_utf16_lossy(value));
                            Err("has half of a character")
                        }
                    })
                }),
            };
            pushed.unwrap_or_else(|| results.text(b""))?;
        }
        results.end_row();
    }
    results.finish()
}

#[cfg(test)]
mod tests {
    use super::Dialect::{Oracle, SqlServer};
    use super::*;

    #[test]
    fn the_values_of_sql_server_and_oracle_come_in_the_spelling_of_xml() {
        let cases = [
            (SqlServer, 3, "money", "-.5000", Some("-0.5000")),
            (SqlServer, -8, "nchar", " a  ", Some(" a")),
            (SqlServer, -154, "time", "12:00:00.5000000", Some("12:00:00.5")),
            (SqlServer, 93, "datetime2", "2027-01-31 12:00:00.0000000", Some("2027-01-31T12:00:00")),
            (
                SqlServer,
                -155,
                "datetimeoffset",
                "2027-01-31 12:00:00.1234567 -03:30",
                Some("2027-01-31T12:00:00.1234567-03:30"),
            ),
            (
                Oracle,
                6,
                "number",
                ",12345678901234567890123456789012345678",
                Some("0.12345678901234567890123456789012345678"),
            ),
            (Oracle, 93, "timestamp with time zone", "2027-01-31 12:00:00.000000 +00:00", Some("2027-01-31T12:00:00Z")),
            (Oracle, 93, "timestamp with time zone", "2027-01-31 12:00:00", None),
            (Oracle, 3, "number", "1,234.5", None),
        ];
        for (dialect, sql_type, type_name, given, spelled) in cases {
            let column = Description { name: String::new(), sql_type, type_name: type_name.to_owned() };
            let mut out = String::new();
            let is_usable = Decoder::of(&column, dialect).spell(given, &mut out).is_ok();
            assert_eq!(is_usable.then_some(&*out), spelled);
        }
    }
}
