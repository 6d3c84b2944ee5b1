//! Cells that were stored as numbers, dates or booleans: no spelling of their column applies to them.

use jiff::SignedDuration;
use jiff::civil::{DateTime, Time};

use super::{ColumnType, Reading, Spelling, SpellingError, SpellingSettings, looks_grouped};
use crate::input::table::{CellKind, Table};

/// The largest exponent that is written out. It is beyond the range of a double.
const MOST_EXPONENT: u16 = 400;

/// `1.5e3` as `1500`.
pub(in crate::input::table) fn without_exponent(number: &str) -> Option<String> {
    let (mantissa, exponent) = number.split_once(['e', 'E'])?;
    let exponent = exponent.parse::<i16>().ok().filter(|exponent| exponent.unsigned_abs() <= MOST_EXPONENT)?;
    let unsigned = mantissa.trim_start_matches('-');
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let zeros = "0".repeat(usize::from(exponent.unsigned_abs()));
    let digits = match exponent {
        ..0 => format!("{zeros}{whole}{fraction}"),
        _ => format!("{whole}{fraction:0<width$}", width = zeros.len()),
    };
    let (whole, fraction) = digits.split_at(whole.len() + if exponent < 0 { 0 } else { zeros.len() });
    let sign = &mantissa[..mantissa.len() - unsigned.len()];
    let whole = whole.trim_start_matches('0');
    Some(
        [sign, if whole.is_empty() { "0" } else { whole }, if fraction.is_empty() { "" } else { "." }, fraction]
            .concat(),
    )
}

impl ColumnType {
    /// Whether a cell of this kind already has this type. A number in a column of dates, such as 20261231, is read like
    /// text.
    pub(super) fn is_stored_as(self, kind: CellKind) -> bool {
        match kind {
            CellKind::Text => false,
            CellKind::Number => self.is_number(),
            CellKind::Boolean => self == Self::Boolean,
            CellKind::Moment => self.is_moment(),
        }
    }

    /// A stored value as this type writes it, if that differs.
    pub(super) fn recast(self, value: &str) -> Option<String> {
        match self {
            Self::Decimal => without_exponent(value),
            Self::Integer => {
                let plain = without_exponent(value);
                let parts = plain.as_deref().unwrap_or(value).split_once('.');
                let whole = parts.filter(|(_, fraction)| fraction.bytes().all(|digit| digit == b'0'));
                whole.map(|(whole, _)| whole.to_owned()).or(plain)
            }
            Self::Date => value.strip_suffix("T00:00:00").map(str::to_owned),
            Self::DateTime => (!value.contains(['T', ':'])).then(|| format!("{value}T00:00:00")),
            Self::Time => {
                let duration = value.starts_with('P').then(|| value.parse::<SignedDuration>().ok())??;
                Some(Time::midnight().checked_add(duration).ok()?.to_string())
            }
            Self::Text | Self::Boolean => None,
        }
    }
}

impl Spelling {
    /// Appends a cell of a table in XML's spelling; nothing if it is blank or does not fit.
    pub(crate) fn convert_cell(
        &self,
        table: &Table,
        row: u32,
        column: u16,
        out: &mut String,
    ) -> Result<(), SpellingError> {
        let cell = table.cell(row, column);
        if !self.kind.is_stored_as(table.kind(row, column)) {
            return self.of_row(table, row).convert(cell, out);
        }
        let plain = Self::declared(self.kind, &SpellingSettings::default());
        let converted = plain.as_ref().unwrap_or(self).convert(self.kind.recast(cell).as_deref().unwrap_or(cell), out);
        converted.map_err(|error| SpellingError { value: cell.to_owned(), ..error })
    }

    /// Whether a text cell like `1.234` has decimals here, which a reject file must then record.
    pub(crate) fn reads_as_decimals(&self, cell: &str) -> bool {
        let mut value = String::new();
        self.kind.is_number() && looks_grouped(cell) && self.convert(cell, &mut value).is_ok() && value == cell
    }

    /// Text that this spelling reads as the cell's value, where the cell's own text would not do. A reject file
    /// needs it, since there a stored `1.234` is text like any other, and the rows of all files have one spelling.
    pub(crate) fn respelled(&self, table: &Table, row: u32, column: u16) -> Option<String> {
        let mut value = String::new();
        self.convert_cell(table, row, column, &mut value).ok()?;
        let gives_value = |text: &str| {
            let mut read = String::new();
            self.convert(text, &mut read).is_ok() && read == value
        };
        if gives_value(table.cell(row, column)) {
            return None;
        }
        let text = match &self.reading {
            Reading::Number(_) if !gives_value(&value) => value.replace('.', ","),
            Reading::Pattern(pattern) => {
                let day = if self.kind == ColumnType::Time { "2000-01-01T" } else { "" };
                pattern.written(format!("{day}{value}").parse::<DateTime>().ok()?)?
            }
            // A reject file may have dates in XML's spelling beside those in any other.
            Reading::Moment(_) if table.kind(row, column) == CellKind::Text => return Some(value),
            _ => value.clone(),
        };
        gives_value(&text).then_some(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exponent_moves_the_point_and_loses_no_digit() {
        for (number, plain) in [("1e3", "1000"), ("-1.250E+2", "-125.0"), ("12.5e-3", "0.0125"), ("0.5e0", "0.5")] {
            assert_eq!(without_exponent(number).as_deref(), Some(plain));
        }
        assert_eq!(without_exponent("1e999999"), None);
    }
}
