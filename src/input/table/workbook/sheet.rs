//! Finds the header of a sheet, and makes a table of the columns that it names.

use std::collections::BTreeSet;
use std::path::Path;

use serde::Deserialize;

use super::rows::{Row, Rows};
use crate::error::{Error, Mistake};
use crate::input::table::data::Sheets;
use crate::input::table::header::{Expected, Titles};
use crate::input::table::header_rows::Head;
use crate::input::table::repeated_header::RepeatedHeaders;
use crate::input::table::{DelimitedSettings, HeaderSetting, Table, TableBuilder, is_blank};
use crate::model::message::{Message, message};
use crate::model::wording::counted;

/// The header is among this many rows.
const HEAD_ROWS: usize = 100;

/// What becomes of the rows of a workbook that are hidden or filtered out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum HiddenRows {
    /// They are rows like any other.
    Read,
    /// They are left out, and the summary says so.
    Skip,
}

pub(super) struct SheetReader<'p> {
    path: &'p Path,
    builder: TableBuilder,
    /// For each column of the table, its column in the sheet and its header.
    columns: Vec<(u16, String)>,
    /// How many columns the flow names, if the sheet has no header.
    given_width: Option<usize>,
    /// How many cells are in columns that have no header.
    unnamed_cells: usize,
    /// The address of the first of them.
    first_unnamed: String,
    repeated: RepeatedHeaders,
    /// What the `hidden` key says.
    choice: Option<HiddenRows>,
    /// How many rows of data are hidden.
    hidden: u32,
    /// The sheet and the line of the first of them.
    first_hidden: Option<(String, u64)>,
}

impl<'p> SheetReader<'p> {
    /// Reads the whole of the table's first sheet.
    pub(super) fn start(path: &'p Path, rows: &mut Rows<'_>, settings: &DelimitedSettings) -> Result<Self, Error> {
        let mut head = Vec::new();
        while head.len() < HEAD_ROWS
            && let Some(row) = rows.next()?
        {
            if !named_columns(&row).is_empty() {
                head.push(row);
            }
        }
        let Some(SheetHeader { columns, repeated, line, titles, first_data_row }) = header_among(&head, settings)
        else {
            let message = message!("sheet {} is empty; expected a header and rows", Message::value(&rows.sheet));
            return Err(Error::Source(Mistake::in_file(path, message)));
        };
        let (numbers, headers): (_, Vec<String>) = columns.iter().cloned().unzip();
        let builder = TableBuilder::new(path, line, headers)?.with_sheet_columns(numbers);
        let given_width = match &settings.header {
            HeaderSetting::Names(names) if first_data_row == 0 => Some(names.len()),
            _ => None,
        };
        let mut reader = Self {
            path,
            builder,
            columns,
            given_width,
            unnamed_cells: 0,
            first_unnamed: String::new(),
            repeated,
            choice: settings.hidden,
            hidden: 0,
            first_hidden: None,
        };
        if let Some(note) = titles.skip(path, line)? {
            reader.builder.remark(format!("in sheet {}, {note}", rows.sheet));
        }
        reader.builder.start_sheet(&rows.sheet);
        for row in &head[first_data_row..] {
            reader.add(row, &rows.sheet)?;
        }
        reader.add_all(rows)?;
        Ok(reader)
    }

    /// Reads a sheet in which the table goes on.
    pub(super) fn read_continuation(&mut self, rows: &mut Rows<'_>) -> Result<(), Error> {
        if rows.next()?.is_some_and(|header| named_columns(&header) != self.columns) {
            let message = message!("sheet {} continues a table but has another header", Message::value(&rows.sheet));
            return Err(Error::Source(Mistake::in_file(self.path, message + "; make them the same, or rename it")));
        }
        self.builder.start_sheet(&rows.sheet);
        self.add_all(rows)
    }

    pub(super) fn finish(mut self) -> Result<Table, Error> {
        if self.unnamed_cells > 0 {
            let cells = counted(self.unnamed_cells, "cell");
            self.builder.remark(format!("passed over {cells} under no header, from {} on", self.first_unnamed));
        }
        if let Some(note) = self.repeated.note() {
            self.builder.remark(note);
        }
        if let Some((sheet, line)) = &self.first_hidden {
            let rows = counted(self.hidden as usize, "hidden row");
            let first = Sheets::address(sheet, *line, None);
            match self.choice {
                Some(HiddenRows::Read) => self.builder.remark(format!("read {rows}, from {first} on")),
                Some(HiddenRows::Skip) => self.builder.remark(format!("skipped {rows}, from {first} on")),
                None => {
                    let message = format!(
                        "the table has {rows}, from {first} on, as a filter may leave them; say with `hidden: read` \
                         or `hidden: skip` whether they count, or show all rows and save the workbook"
                    );
                    return Err(Error::Source(Mistake::at(self.path, *line, message)));
                }
            }
        }
        self.builder.count_hidden_rows(self.hidden, self.choice == Some(HiddenRows::Skip));
        self.builder.finish()
    }

    fn add_all(&mut self, rows: &mut Rows<'_>) -> Result<(), Error> {
        while let Some(row) = rows.next()? {
            self.add(&row, &rows.sheet)?;
        }
        Ok(())
    }

    fn add(&mut self, row: &Row<'_>, sheet: &str) -> Result<(), Error> {
        let position_of = |column: &u16| self.columns.binary_search_by_key(column, |&(column, _)| column).ok();
        let in_table = row.cells.iter().filter_map(|(column, cell)| Some((position_of(column)?, &*cell.text)));
        // The header of a joined export may have some of the names outside the table's columns.
        let all = row.cells.iter().map(|(column, cell)| (position_of(column).unwrap_or(usize::MAX), &*cell.text));
        if self.repeated.is_repeated_header(all, self.path, row.line)? {
            self.builder.repeat_header();
            return Ok(());
        }
        if row.is_hidden && in_table.clone().any(|(_, text)| !is_blank(text)) {
            self.hidden += 1;
            self.first_hidden.get_or_insert_with(|| (sheet.to_owned(), row.line));
            if self.choice != Some(HiddenRows::Read) {
                return Ok(());
            }
        }
        self.builder.expect_missing(self.columns.len().saturating_sub(row.cells.len()), row.line)?;
        let mut filled = 0;
        for (column, cell) in &row.cells {
            let Some(position) = position_of(column) else {
                // Without a header, only this shows that the table does not start where its names do.
                if let Some(width) =
                    self.given_width.filter(|&width| usize::from(*column) >= width && !is_blank(&cell.text))
                {
                    let message = format!(
                        "{} is filled, but `header` names only {}; name each from column A on, with \"\" for one that \
                         is not used",
                        Sheets::address(sheet, row.line, Some(*column)),
                        counted(width, "column")
                    );
                    return Err(Error::Source(Mistake::at(self.path, row.line, message)));
                }
                if self.unnamed_cells == 0 {
                    self.first_unnamed = Sheets::address(sheet, row.line, Some(*column));
                }
                self.unnamed_cells += usize::from(!is_blank(&cell.text));
                continue;
            };
            for _ in filled..position {
                self.builder.push("")?;
            }
            match cell.kind {
                Ok(kind) => self.builder.push_as(&cell.text, kind)?,
                Err(reason) => self.builder.push_unusable(&cell.text, reason)?,
            }
            filled = position + 1;
        }
        for _ in filled..self.columns.len() {
            self.builder.push("")?;
        }
        self.builder.end_row(row.line)
    }
}

fn named_columns(row: &Row<'_>) -> Vec<(u16, String)> {
    let named = row.cells.iter().filter(|(_, cell)| !is_blank(&cell.text));
    named.map(|(column, cell)| (*column, cell.text.to_string())).collect()
}

/// The columns of a sheet's table, and where its rows start.
struct SheetHeader {
    /// Each with its column in the sheet.
    columns: Vec<(u16, String)>,
    repeated: RepeatedHeaders,
    line: u64,
    titles: Titles,
    /// A position among the rows that were searched.
    first_data_row: usize,
}

fn header_among(head: &[Row<'_>], settings: &DelimitedSettings) -> Option<SheetHeader> {
    let used: BTreeSet<u16> = head.iter().flat_map(|row| row.cells.iter().map(|&(column, _)| column)).collect();
    let used = Vec::from_iter(used);
    let texts = |row: &Row<'_>, columns: &[u16]| -> Vec<String> {
        let text = |column: &u16| match row.cells.binary_search_by_key(column, |&(column, _)| column) {
            Ok(found) => row.cells[found].1.text.to_string(),
            Err(_) => String::new(),
        };
        columns.iter().map(text).collect()
    };
    let reach = |row: usize, at: usize| match head[row].wide_cells.iter().find(|wide| *wide.start() == used[at]) {
        Some(wide) => used.partition_point(|column| column <= wide.end()) - 1,
        None if head[row].wide_cells.is_empty() => usize::MAX,
        None => at,
    };
    let rows: Vec<_> = head.iter().map(|row| texts(row, &used)).collect();
    let follows_empty_line = |row: usize| head[row].line > head[row - 1].last_line + 1;
    let first_rows = Head { rows: &rows, follows_empty_line: &follows_empty_line, reach: &reach };
    let found = first_rows.header(&settings.header, &Expected::new(&settings.expected))?;
    let top = found.rows.start;
    let named = |columns: &mut dyn Iterator<Item = u16>| -> Vec<(u16, String)> {
        columns.zip(found.names.iter().cloned()).filter(|(_, name)| !is_blank(name)).collect()
    };
    let (columns, span) = match found.rows.len() {
        0 => (named(&mut (0..=u16::MAX)), 0..0),
        1 => {
            // If merged cells make the header span several rows, the lowest row names the columns.
            let lowest = head.iter().rposition(|row| row.line <= head[top].last_line)?;
            (named_columns(&head[lowest]), lowest..lowest + 1)
        }
        _ => (named(&mut used.iter().copied()), found.rows.clone()),
    };
    let (numbers, names): (Vec<u16>, Vec<String>) = columns.iter().cloned().unzip();
    let repeated = match &head[span.clone()] {
        [upper, lower] => RepeatedHeaders::new(&texts(lower, &numbers)).under(&texts(upper, &numbers)),
        _ => RepeatedHeaders::new(&names),
    };
    let possible_data_row = found.possible_data_row.map(|row| &head[row]).filter(|row| row.last_line < head[top].line);
    let lines = head[..span.start].iter().map(|row| row.line).collect();
    let unexpected = found.starts_with_title.then(|| head[0].line);
    let titles = Titles { lines, unexpected, possible_data_row: possible_data_row.map(|row| row.line) };
    let line = head.get(span.start).map_or(1, |row| row.line);
    Some(SheetHeader { columns, repeated, line, titles, first_data_row: span.end })
}
