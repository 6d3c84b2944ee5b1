//! Works out which values a column might have in a malformed row, whose cells may be in the wrong columns.
//!
//! It returns too many values rather than too few, since a record that such a row might belong to must not be accepted
//! without it.

use hashbrown::HashSet;

use super::data::FileFormat;
use super::feedback::{EXTRA_CELL, MISSING_CELL, UNREAD_LINE};
use super::{Table, is_blank, json_lines};

/// A value that unquoted delimiters cut up is put together from at most this many cells.
const MOST_FRAGMENTS: usize = 4;
const SAMPLE_ROWS: usize = 1000;

impl Table {
    /// Every value that `column` might have in a row that has an error.
    pub(crate) fn possible_values(&self, row: u32, column: u16) -> Vec<String> {
        let mut values = vec![self.cell(row, column).to_owned()];
        if let Some(line) = self.unread_line(row) {
            values.extend(json_lines::values_in_broken_line(line, &self.headers()[usize::from(column)]));
        }
        let delimiter = match self.kind_of_file(self.file_index(row)).format {
            FileFormat::Delimited(delimiter) => char::from(delimiter).to_string(),
            _ => ",".to_owned(),
        };
        // Where the order or the count of the cells is not the file's own, the value may be in any of them.
        let is_anywhere = self.is_rearranged(row) || self.has_mark(row, EXTRA_CELL) || self.has_mark(row, MISSING_CELL);
        let mut add = |cells: &[&str]| match is_anywhere {
            true => values.extend(joined(cells, MOST_FRAGMENTS, &delimiter)),
            false => values.extend(shifted(cells, self.headers().len(), column.into(), &delimiter)),
        };
        let cells: Vec<&str> = self.original_cells(row).flat_map(|cell| cell.split(EXTRA_CELL)).collect();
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

    /// Whether the row is too short, or is a line that could not be taken apart.
    pub(crate) fn lacks_cells(&self, row: u32) -> bool {
        self.original_cells(row).count() < self.headers().len()
            || self.has_mark(row, UNREAD_LINE)
            || self.has_mark(row, MISSING_CELL)
    }

    fn has_mark(&self, row: u32, mark: &str) -> bool {
        self.original_cells(row).any(|cell| cell.contains(mark))
    }

    /// The text of a line that could not be split into cells.
    fn unread_line(&self, row: u32) -> Option<&str> {
        self.original_cells(row).find_map(|cell| Some(cell.split_once(UNREAD_LINE)?.0))
    }

    /// The first cell of a malformed row, which no stray delimiter can have moved. It is `None` if the row could not be
    /// split, or if its file starts with another column.
    pub(crate) fn leading_cell(&self, row: u32) -> Option<&str> {
        let first = self.cell(row, 0);
        let is_split = self.original_cells(row).nth(1).is_some() && !first.contains(UNREAD_LINE);
        (is_split && !self.is_rearranged(row)).then_some(first)
    }

    /// The neighbour of a short row, if the two may be one row that a line break in a cell has split.
    pub(crate) fn split_neighbour(&self, row: u32) -> Option<u32> {
        let width = self.headers().len();
        let count = |row| self.original_cells(row).count();
        let mut near = row.checked_sub(1).into_iter().chain([row + 1]).filter(|&other| other < self.len());
        near.find(|&other| count(other) < width && count(row) + count(other) == width + 1)
    }
}

/// The shapes of the values in each column: whole numbers, other numbers or dates, and words.
pub(crate) struct ColumnShapes<'t> {
    table: &'t Table,
    /// For each column, whether it has a value of each [`ValueShape`].
    seen: Vec<[bool; 3]>,
    /// The cells of the first two columns, with their digits removed.
    stems: [HashSet<String>; 2],
}

#[derive(Clone, Copy)]
enum ValueShape {
    Digits,
    Figures,
    Words,
}

impl ValueShape {
    fn of(cell: &str) -> Self {
        match cell.trim() {
            cell if cell.bytes().all(|byte| byte.is_ascii_digit()) => Self::Digits,
            cell if cell.contains(char::is_alphabetic) => Self::Words,
            _ => Self::Figures,
        }
    }
}

impl<'t> ColumnShapes<'t> {
    /// Collects the shapes from a sample at the start of `rows`.
    pub(crate) fn of(table: &'t Table, rows: &[u32]) -> Self {
        let mut seen = vec![[false; 3]; table.headers().len()];
        for &row in rows.iter().take(SAMPLE_ROWS) {
            let filled = table.original_cells(row).zip(&mut seen).filter(|(cell, _)| !is_blank(cell));
            for (cell, seen) in filled {
                seen[ValueShape::of(cell) as usize] = true;
            }
        }
        let stems = [0, table.headers().len().min(2) as u16 - 1]
            .map(|column| rows.iter().take(SAMPLE_ROWS).map(|&row| stem(table.cell(row, column))).collect());
        Self { table, seen, stems }
    }

    /// Whether the first cell of a short row may be truncated or missing. Usually it is not: a short row has lost its
    /// last cells, or is a footer with none of the table's cells.
    pub(crate) fn may_lack_first_cell(&self, row: u32) -> bool {
        let table = self.table;
        let [of_first, of_second] = &self.stems;
        let count = table.original_cells(row).count();
        let first_stem = stem(table.cell(row, 0));
        let is_cut_off = count == 1 && of_first.iter().any(|stem| stem.starts_with(&first_stem));
        let is_one_short =
            count + 1 == table.headers().len() && (of_second.contains(&first_stem) || !of_first.contains(&first_stem));
        let is_unknown = table.has_mark(row, UNREAD_LINE) || table.has_mark(row, MISSING_CELL);
        is_cut_off || is_unknown || (is_one_short && self.could_lack_column(row, 0))
    }

    /// Whether every cell of a short row fits some column other than `column`, so that `column` may be the missing one.
    pub(crate) fn could_lack_column(&self, row: u32, column: u16) -> bool {
        let table = self.table;
        let column = usize::from(column);
        if let Some(line) = table.unread_line(row) {
            return table
                .headers()
                .get(column)
                .is_none_or(|key| json_lines::values_in_broken_line(line, key).is_empty());
        }
        if table.has_mark(row, MISSING_CELL) {
            return true;
        }
        let mut others = self.seen.iter().enumerate().filter(|&(other, _)| other != column);
        table
            .original_cells(row)
            .all(|cell| others.any(|(_, seen)| is_blank(cell) || seen[ValueShape::of(cell) as usize]))
    }
}

fn stem(cell: &str) -> String {
    cell.trim().replace(|character: char| character.is_ascii_digit(), "")
}

/// The values that `column` might have. They lie between its position counted from the left and its position counted
/// from the right.
fn shifted(cells: &[&str], width: usize, column: usize, delimiter: &str) -> Vec<String> {
    let from_right = (column + cells.len()).saturating_sub(width);
    let places = cells.iter().take(column.max(from_right) + 1).skip(column.min(from_right));
    let places: Vec<&str> = places.copied().collect();
    joined(&places, if cells.len() > width { MOST_FRAGMENTS } else { 1 }, delimiter)
}

/// Each cell, and each run of up to `most_fragments` cells with the delimiter between them.
fn joined(cells: &[&str], most_fragments: usize, delimiter: &str) -> Vec<String> {
    (1..=most_fragments)
        .flat_map(|fragments| cells.windows(fragments))
        .map(|fragments| fragments.join(delimiter))
        .collect()
}
