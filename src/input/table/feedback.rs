//! How a row is encoded in a reject file, and how it is restored when that file is fed back.
//!
//! Both directions are here so that they cannot drift apart. `output::table` writes the file.

use std::borrow::Cow;

pub(crate) use super::added_columns::{ADDED_COLUMNS, FILE_COLUMN, RUN_COLUMN};
use super::added_columns::{AddedColumns, filled_width, position_of};
use super::first_run::FirstRun;
use super::{Table, TableBuilder, is_blank};
use crate::error::{Error, Mistake};
use crate::model::message::{Message, message};
use crate::model::reasons;
use crate::model::wording::is_unprintable;

/// The column of a reject table that says which source the row is from.
const SOURCE_COLUMN: &str = "_source";
/// Stands in the first cell that a short row lacks.
pub(super) const MISSING_CELL: &str = "[missing cell]";
/// Stands before each cell that a long row has beyond the last column.
pub(super) const EXTRA_CELL: &str = "[extra cell]";
/// Follows the text of a line that could not be split into cells. That text stands in the first cell.
pub(super) const UNREAD_LINE: &str = "[unread line]";
/// Ends a row of fixed widths whose cells may not be in their columns.
pub(super) const MISALIGNED: &str = "[misaligned]";
/// Follows a cell whose text is not its value, such as an Excel error, so that it is a reject until it is typed anew.
pub(crate) const UNUSABLE_CELL: &str = " [retype this cell]";
/// The columns that a reject table in a database adds, in their order. It has the first only if several sources share it.
pub(crate) const DATABASE_COLUMNS: [&str; 4] = [SOURCE_COLUMN, ADDED_COLUMNS[0], ADDED_COLUMNS[1], RUN_COLUMN];
const GUARD: char = '\'';
/// The name of a reject workbook's first sheet, and its name when a source has taken that.
pub(crate) const SUMMARY_SHEETS: [&str; 2] = ["Summary", "Summary of rejects"];
const MOST_SHEET_NAME_BYTES: usize = 31;

/// A sheet name for `table` that Excel allows. `part` numbers the sheets of a long table from 1.
pub(crate) fn sheet_name(table: &str, part: u32) -> String {
    let name = table.replace(|letter| "*?:[]\\/'".contains(letter) || is_unprintable(letter), "_");
    let suffix = if part > 1 { format!(" (continued {part})") } else { String::new() };
    match MOST_SHEET_NAME_BYTES - suffix.len() {
        // Excel keeps the name History for itself.
        _ if name.is_empty() || name.eq_ignore_ascii_case("history") => format!("{name}_{suffix}"),
        room if name.encode_utf16().count() <= room => name + &suffix,
        room => {
            // Long names that start alike must not end up equal.
            let mut checksum = flate2::Crc::new();
            checksum.update(table.as_bytes());
            let start = &name[..name.floor_char_boundary(room - 5)];
            format!("{start}~{:04x}{suffix}", checksum.sum() as u16)
        }
    }
}

/// The cell with an apostrophe before it if a spreadsheet would run it as a formula.
pub(crate) fn guarded(cell: &str) -> Cow<'_, str> {
    if needs_guard(cell) { format!("{GUARD}{cell}").into() } else { cell.into() }
}

fn unguarded(cell: &str) -> &str {
    cell.strip_prefix(GUARD).filter(|rest| needs_guard(rest)).unwrap_or(cell)
}

/// Text that only looks guarded needs a guard too, or it would lose an apostrophe on the way back.
fn needs_guard(cell: &str) -> bool {
    let is_number = |text: &str| {
        text.starts_with(|first: char| first.is_ascii_digit())
            && text.chars().all(|character| character.is_ascii_digit() || ".,' \u{A0}\u{202F}".contains(character))
    };
    let text = cell.trim_start_matches([GUARD, ' ']);
    text.starts_with(['=', '@', '\t', '\r']) || text.strip_prefix(['+', '-']).is_some_and(|rest| !is_number(rest))
}

/// The row with exactly one cell for each header, so that the added columns line up. Markers show where it had too many
/// or too few cells. Unlike a count of delimiters, they survive being saved by a spreadsheet.
pub(crate) fn cells_for_reject_file(table: &Table, row: u32) -> Vec<Cow<'_, str>> {
    let width = table.headers().len();
    let mut original = table.original_cells(row);
    let mut cells: Vec<Cow<str>> = original.by_ref().take(width).map(Cow::from).collect();
    for (column, cell) in (0..).zip(&mut cells) {
        if table.unusable(row, column).is_some() {
            mark_as_unusable(cell);
        }
    }
    for extra in original {
        cells[width - 1].to_mut().extend([EXTRA_CELL, extra]);
    }
    if cells.len() < width {
        cells.push(MISSING_CELL.into());
        cells.resize(width, "".into());
    }
    cells
}

/// Makes a cell of a reject file a reject again, until someone has typed it anew.
pub(crate) fn mark_as_unusable(cell: &mut Cow<'_, str>) {
    if !cell.contains(UNUSABLE_CELL) {
        let end = cell.find(EXTRA_CELL).unwrap_or(cell.len());
        cell.to_mut().insert_str(end, UNUSABLE_CELL);
    }
}

/// Refuses a reject table that several sources share, since all its rows would be read as rows of one source.
fn ensure_one_source(table: &Table) -> Result<(), Error> {
    let Some(column) = position_of(table.headers(), SOURCE_COLUMN) else { return Ok(()) };
    if (1..table.len()).all(|row| table.cell(row, column as u16) == table.cell(0, column as u16)) {
        return Ok(());
    }
    let message = format!(
        "these are the rejects of several sources; give each source a query that picks its rows by {SOURCE_COLUMN}"
    );
    Err(Error::Source(Mistake::in_file(table.file(), message)))
}

/// The rows of a reject file as they were in its source, with the fixes made since. Any other table is left alone.
pub(super) fn restore(table: Table) -> Result<Table, Error> {
    let Some(added) = AddedColumns::of(table.headers()) else { return Ok(table) };
    ensure_one_source(&table)?;
    let columns: Vec<usize> = (0..filled_width(table.headers())).filter(|&column| !added.holds(column)).collect();
    let width = columns.len();
    // Only delimited text needs a guard: elsewhere a cell says for itself that it is text.
    let unguarded: fn(&str) -> &str = if table.dialect().is_some() { unguarded } else { |cell| cell };
    let headers: Vec<_> = columns.iter().map(|&column| unguarded(&table.headers()[column]).to_owned()).collect();
    let file_column = position_of(&headers, FILE_COLUMN);
    let mut builder = TableBuilder::fed_back(&table, headers, &columns)?;
    let mut first_run = FirstRun::default();
    builder.follow_sheet(&table, 0);
    for row in 0..table.len() {
        builder.follow_sheet(&table, row);
        let mut cells: Vec<&str> = table.original_cells(row).map(unguarded).collect();
        let is_ragged = cells.len() != table.headers().len();
        let reasons = if is_ragged { cells.join(" ") } else { cells[added.reasons].to_owned() };
        first_run.add(builder.len(), table.line(row), &reasons, added.run.map(|run| table.cell(row, run as u16)));
        match cells[..] {
            _ if !is_ragged => cells = columns.iter().map(|&column| cells[column]).collect(),
            [_, .., line, _] if added.first() == width && line.trim().parse::<u64>().is_ok() => {
                cells.truncate(cells.len() - 2)
            }
            _ if added.first() == width => {}
            // The row may happen to have as many cells as there are columns, but they are not those columns' cells.
            _ => {
                builder
                    .add_row_error(None, "the row does not have a cell for each header of the reject file".to_owned());
                cells = columns.iter().filter_map(|&column| cells.get(column).copied()).collect();
            }
        }
        // A row that was emptied is gone, although it still names its file.
        let is_gone = |(at, cell): (usize, &&str)| is_blank(cell) || Some(at) == file_column;
        if file_column.is_some() && !is_ragged && cells.iter().enumerate().all(is_gone) {
            continue;
        }
        if let Some(key) = reasons::repeated_key(&reasons, &cells) {
            builder.add_row_error(
                None,
                message!(
                    "the row still has {}, {} another row; delete it, or give it its own",
                    Message::value(key),
                    reasons::REPEATED_KEY
                ),
            );
        }
        let marks = [MISSING_CELL, EXTRA_CELL, UNREAD_LINE, MISALIGNED];
        if let Some(mark) = marks.into_iter().find(|mark| cells.iter().any(|c| c.contains(mark))) {
            builder.add_row_error(
                None,
                format!("the row is not fixed yet: put its cells in their columns and remove {mark}"),
            );
            // If the user typed something after the marker, the row is kept as it is, including the marker.
            let filled = cells.iter().rposition(|cell| !cell.is_empty()).unwrap_or_default();
            if filled > 0 && cells[filled] == MISSING_CELL {
                cells.truncate(filled);
            } else if let Some(last) = cells.pop() {
                cells.extend(last.split(EXTRA_CELL));
            }
        }
        for error in table.row_errors_of(row).iter().filter(|error| error.column.is_some()) {
            let column = columns.iter().position(|&column| Some(column as u16) == error.column);
            builder.add_row_error(column.map(|column| column as u16), Message::clone(&error.message));
        }
        for (position, cell) in cells.into_iter().enumerate() {
            let column = columns.get(position).map_or(0, |&column| column as u16);
            let is_marked = cell.contains(UNUSABLE_CELL.trim());
            let reason = is_marked.then_some("is not fixed yet; type its value in place of all that the cell holds");
            match reason.or_else(|| if is_blank(cell) { None } else { table.unusable(row, column) }) {
                _ if position >= width => builder.push(cell)?,
                Some(reason) => builder.push_unusable(cell, reason)?,
                None => builder.push_as(cell, table.kind(row, column))?,
            }
        }
        builder.set_extra_lines(table.extra_lines(row));
        builder.end_row(table.line(row))?;
    }
    Ok(builder.finish_fed_back(first_run))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_are_guarded_and_numbers_and_names_are_not() {
        for formula in ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "\r=1", " =1", "'=1", "-"] {
            assert_eq!(guarded(formula), format!("'{formula}"));
            assert_eq!(unguarded(&guarded(formula)), formula);
        }
        for text in ["-12.50", "+1 234,50", "'t Hooft", "'-5", "a=b", ""] {
            assert_eq!((&*guarded(text), unguarded(text)), (text, text));
        }
    }
}
