//! The checks that all databases share to make sure that a load stores each value unchanged, or fails.

use super::Failure;
pub(super) use crate::model::Decimal;
use crate::model::message::{Message, message};

/// What a column would do to a value, in words that follow "which a column of type T".
pub(super) type Change = &'static str;

pub(super) const ROUNDS: Change = "would round";

/// The failure for a value that its column would change. `row` counts from 1.
pub(super) fn changed(row: u64, column: &str, value: &str, declared: &str, change: Change) -> Failure {
    let value = Message::value(value);
    Failure::new(message!(
        "in row {}, {} is {}, which a column of type {} {}; \
         change the value or the column's type",
        row,
        column,
        value,
        declared,
        change
    ))
}

/// A table that drops rows would leave them counted as loaded, and in no output.
pub(super) fn ensure_all_stored(given: u64, stored: u64) -> Result<(), Failure> {
    if stored >= given {
        return Ok(());
    }
    Err(Failure::new(format!(
        "the table would keep {stored} of {given} rows, since a trigger or a rule passes over the others; \
         load another table, and move the rows on from there"
    )))
}

/// Base64 may be broken into lines, and these indented. Any other space is a sign of plain text.
#[cfg(any(feature = "odbc", feature = "postgres"))]
pub(super) fn from_base64(text: &str) -> Option<Vec<u8>> {
    use base64::Engine;
    let breaks = ['\r', '\n'];
    let joined: std::borrow::Cow<'_, str> =
        if text.contains(breaks) { text.split(breaks).map(str::trim_ascii).collect() } else { text.into() };
    base64::engine::general_purpose::STANDARD.decode(&*joined).ok()
}
