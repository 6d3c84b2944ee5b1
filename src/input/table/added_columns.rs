//! Finds the columns that a reject file adds to those of its source.

use super::is_blank;

/// The columns that a reject file adds.
pub(crate) const ADDED_COLUMNS: [&str; 2] = ["_line", "_reasons"];
/// The column that names the file of each row.
pub(crate) const FILE_COLUMN: &str = "_file";
/// The column of a reject table that says which run rejected the row.
pub(crate) const RUN_COLUMN: &str = "_run";

/// The positions of the added columns. They are found by name, since users move them and add columns of their own.
#[derive(Debug, Clone, Copy)]
pub(super) struct AddedColumns {
    line: usize,
    pub reasons: usize,
    pub run: Option<usize>,
}

impl AddedColumns {
    /// None unless these are the headers of a reject file.
    pub(super) fn of(headers: &[String]) -> Option<Self> {
        let [line, reasons] = ADDED_COLUMNS.map(|name| position_of(headers, name));
        let added = Self { line: line?, reasons: reasons?, run: position_of(headers, RUN_COLUMN) };
        (0..filled_width(headers)).any(|column| !added.holds(column)).then_some(added)
    }

    pub(super) fn first(self) -> usize {
        self.line.min(self.reasons)
    }

    pub(super) fn holds(self, column: usize) -> bool {
        column == self.line || column == self.reasons || Some(column) == self.run
    }
}

pub(super) fn position_of(headers: &[String], name: &str) -> Option<usize> {
    headers.iter().rposition(|header| header.trim().eq_ignore_ascii_case(name))
}

/// The number of cells up to the last one that is filled.
pub(super) fn filled_width(row: &[String]) -> usize {
    row.iter().rposition(|cell| !is_blank(cell)).map_or(0, |last| last + 1)
}
