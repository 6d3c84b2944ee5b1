//! What a column could hold in a row whose cells may be out of place.
//!
//! It errs towards too many values: whatever such a row could belong to must not pass without it.

use super::feedback::UNREAD_LINE;
use super::{Table, json_lines};

/// A value that unquoted delimiters cut up is put together from at most this many cells.
const MOST_PIECES: usize = 4;

impl Table {
    /// For a row that has a flaw.
    pub(crate) fn could_hold(&self, row: u32, column: u16) -> Vec<String> {
        let mut values = vec![self.cell(row, column).to_owned()];
        if let Some((line, _)) = self.cell(row, 0).split_once(UNREAD_LINE) {
            values.extend(json_lines::values_in_broken_line(line, &self.headers()[usize::from(column)]));
        }
        let delimiter = char::from(self.dialect().unwrap_or_default().delimiter).to_string();
        let mut add = |cells: &[&str]| values.extend(shifted(cells, self.headers().len(), column.into(), &delimiter));
        let cells: Vec<&str> = self.cells_as_they_came(row).collect();
        add(&cells);
        // Stray quotes may have made one row of several.
        if cells.iter().any(|cell| cell.contains(['\r', '\n'])) {
            for line in cells.join(&delimiter).split(['\r', '\n']).filter(|line| !line.is_empty()) {
                add(&line.split(&delimiter).map(|cell| cell.trim_matches('"')).collect::<Vec<_>>());
            }
        }
        values.sort_unstable();
        values.dedup();
        values
    }
}

/// The cells from the column's place counted from the left to its place counted from the right.
fn shifted(cells: &[&str], width: usize, column: usize, delimiter: &str) -> Vec<String> {
    let from_right = (column + cells.len()).saturating_sub(width);
    let places = cells.iter().take(column.max(from_right) + 1).skip(column.min(from_right));
    let places: Vec<&str> = places.copied().collect();
    let most_pieces = if cells.len() > width { MOST_PIECES } else { 1 };
    (1..=most_pieces).flat_map(|pieces| places.windows(pieces)).map(|pieces| pieces.join(delimiter)).collect()
}
