//! Says where in its file a finding is, in the terms of the program that a person opens the file in.

use std::fmt::Write;

use crate::model::finding::Finding;

/// Such as `row 705, column total` or `line 20, column 36`. It is empty for a finding about a whole file.
pub(super) fn in_words(finding: &Finding) -> String {
    let Finding { line, row, column, cell, key, header, .. } = finding;
    let mut place = String::new();
    let address = cell.as_deref().and_then(|cell| cell.rsplit_once('!'));
    if let Some((sheet, _)) = address {
        _ = write!(place, "sheet {}, ", unquoted(sheet));
    }
    _ = match (key, row, line) {
        // The rows of a database have no order that its user could count by.
        (Some(key), ..) => write!(place, "row {key}"),
        (None, Some(row), _) => write!(place, "row {row}"),
        (None, None, Some(line)) => write!(place, "line {line}"),
        (None, None, None) => return place,
    };
    _ = match (header.as_deref().filter(|header| !header.is_empty()), column) {
        (Some(header), _) if row.is_none() => write!(place, ", field {header}"),
        (Some(header), _) => write!(place, ", column {header}"),
        (None, Some(column)) => write!(place, ", column {column}"),
        (None, None) => return place,
    };
    if let Some((_, cell)) = address {
        _ = write!(place, " (cell {cell})");
    }
    place
}

/// The place with the name of its file, such as `orders.csv, row 705, column total`.
pub(super) fn with_file(file: &str, finding: &Finding) -> String {
    match in_words(finding) {
        place if place.is_empty() => file.to_owned(),
        place => format!("{file}, {place}"),
    }
}

/// Whether the finding is in a row of a table, and not at a character of a text.
pub(super) fn is_in_table(finding: &Finding) -> bool {
    finding.row.is_some() || finding.header.is_some()
}

/// The name of a sheet, without the quotes that it has in an address.
fn unquoted(sheet: &str) -> String {
    let inner = sheet.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\''));
    inner.map_or_else(|| sheet.to_owned(), |name| name.replace("''", "'"))
}
