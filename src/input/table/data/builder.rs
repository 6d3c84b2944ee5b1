//! Fills a table row by row, for the readers of all formats.

use std::path::Path;
use std::sync::Arc;

use hashbrown::HashMap;

use super::{CellKind, ColumnOrigin, Markers, Places, Ragged, RowError, Sheets, Table};
use crate::error::{Error, Mistake};
use crate::input::table::column::{Full, TextColumn};
use crate::input::table::first_run::FirstRun;
use crate::input::table::{Dialect, feedback, is_blank};
use crate::model::message::{Message, message};
use crate::model::wording::counted;

const MAX_COLUMNS: usize = 65_000;
/// Short rows under a wide header must not turn a small file into gigabytes.
const MAX_MISSING_CELLS: usize = 50_000_000;
/// An error shares the message of an equal one among this many before it, to save memory.
const RECENT_ERRORS: usize = 8;

/// Fills a [`Table`] row by row: push a row's cells, then end it.
pub(crate) struct TableBuilder {
    table: Table,
    missing_cells: usize,
    extra_lines: Option<u64>,
}

impl TableBuilder {
    pub(crate) fn new(file: &Path, header_line: u64, headers: Vec<String>) -> Result<Self, Error> {
        if !(1..=MAX_COLUMNS).contains(&headers.len()) {
            let message = format!("the header has {}; expected 1 to {MAX_COLUMNS}", counted(headers.len(), "column"));
            return Err(Error::Source(Mistake::at(file, header_line, message)));
        }
        let table = Table {
            file: file.to_owned(),
            files: Vec::new(),
            lacking: HashMap::new(),
            headers,
            column_origin: ColumnOrigin::Header,
            header_line,
            dialect: None,
            rows: 0,
            cells: TextColumn::default(),
            lines: Vec::new(),
            ragged: Vec::new(),
            surplus: TextColumn::default(),
            row_errors: Vec::new(),
            kinds: Vec::new(),
            unusable: HashMap::new(),
            markers: Markers::default(),
            sheets: Sheets::default(),
            places: Places::default(),
            key: Vec::new(),
            left_out: Vec::new(),
            remarks: Vec::new(),
            totals_rows: Vec::new(),
            export_starts: Vec::new(),
            hidden_rows: 0,
            skipped_rows: 0,
            first_run: None,
        };
        Ok(Self { table, missing_cells: 0, extra_lines: None })
    }

    pub(in crate::input::table) fn with_dialect(mut self, dialect: Option<Dialect>) -> Self {
        self.table.dialect = dialect;
        self
    }

    pub(in crate::input::table) fn with_column_origin(mut self, origin: ColumnOrigin) -> Self {
        self.table.column_origin = origin;
        self
    }

    pub(crate) fn push(&mut self, cell: &str) -> Result<(), Error> {
        self.table.cells.push(cell).map_err(|full| self.too_big(full))
    }

    /// Starts a table for the rows of the reject file `table`. `headers` are those of the original source, and
    /// `columns` says where the reject file has each.
    pub(in crate::input::table) fn fed_back(
        table: &Table,
        headers: Vec<String>,
        columns: &[usize],
    ) -> Result<Self, Error> {
        let mut builder = Self::new(table.file(), table.header_line(), headers)?.with_dialect(table.dialect);
        builder.table.column_origin = table.column_origin;
        builder.table.remarks.clone_from(&table.remarks);
        builder.table.export_starts.clone_from(&table.export_starts);
        builder.table.hidden_rows = table.hidden_rows;
        builder.table.skipped_rows = table.skipped_rows;
        let in_file = |&column: &usize| table.sheets.columns.get(column).copied().unwrap_or(column as u16);
        Ok(builder.with_sheet_columns(columns.iter().map(in_file).collect()))
    }

    pub(in crate::input::table) fn finish_fed_back(self, first_run: FirstRun) -> Table {
        Table { first_run: Some(first_run), ..self.table }
    }

    /// The number of rows so far.
    pub(in crate::input::table) fn len(&self) -> u32 {
        self.table.rows
    }

    /// Sets the sheet's column, counted from 0, for each column of the table.
    pub(in crate::input::table) fn with_sheet_columns(mut self, columns: Vec<u16>) -> Self {
        self.table.sheets.columns = columns;
        self
    }

    /// Names the columns of the file that the table lacks, each with what it is.
    #[cfg(feature = "parquet")]
    pub(in crate::input::table) fn with_left_out(mut self, columns: Vec<(String, &'static str)>) -> Self {
        self.table.left_out = columns;
        self
    }

    /// Says that the rows from here on have numbers as in a spreadsheet, which are less than their lines by so many.
    pub(crate) fn set_extra_lines(&mut self, extra_lines: Option<u64>) {
        self.extra_lines = extra_lines;
    }

    /// Says that the rows from here on are in this sheet.
    pub(in crate::input::table) fn start_sheet(&mut self, name: &str) {
        self.extra_lines = Some(0);
        self.table.sheets.starts.push((self.table.rows, name.to_owned()));
    }

    /// Says that the open row is in the sheet that holds `row` of `table`.
    pub(in crate::input::table) fn follow_sheet(&mut self, table: &Table, row: u32) {
        if let Some(name) = table.sheets.holding(row).filter(|&name| self.table.sheets.holding(u32::MAX) != Some(name))
        {
            self.start_sheet(name);
        }
    }

    pub(in crate::input::table) fn count_hidden_rows(&mut self, count: u32, are_skipped: bool) {
        self.table.hidden_rows = count;
        self.table.skipped_rows = if are_skipped { count } else { 0 };
    }

    pub(in crate::input::table) fn repeat_header(&mut self) {
        self.table.export_starts.push(self.table.rows);
    }

    pub(crate) fn remark(&mut self, remark: String) {
        self.table.remarks.push(remark);
    }

    /// Pushes a cell that is under a header, and not blank unless it is text.
    pub(crate) fn push_as(&mut self, cell: &str, kind: CellKind) -> Result<(), Error> {
        if kind != CellKind::Text {
            self.table.kinds.resize(self.table.cells.len(), CellKind::Text);
            self.table.kinds.push(kind);
        }
        self.push(cell)
    }

    /// Pushes text that should be UTF-8, and is unusable if it is not.
    #[inline]
    pub(crate) fn push_bytes(&mut self, bytes: &[u8]) -> Result<(), Error> {
        match str::from_utf8(bytes) {
            Ok(text) => self.push(text),
            Err(_) => self.push_unusable(&String::from_utf8_lossy(bytes), "is not UTF-8"),
        }
    }

    /// Pushes a cell that is under a header, in a row that is not passed over. See [`Table::unusable`].
    pub(crate) fn push_unusable(&mut self, cell: &str, reason: &'static str) -> Result<(), Error> {
        self.table.unusable.insert(self.table.cells.len(), reason);
        self.push(cell)
    }

    /// Counts the cells that the row on `line` lacks, in a format that does not store empty cells. Fails if there are
    /// too many.
    pub(in crate::input::table) fn expect_missing(&mut self, count: usize, line: u64) -> Result<(), Error> {
        self.missing_cells += count;
        if self.missing_cells <= MAX_MISSING_CELLS {
            return Ok(());
        }
        let width = self.table.headers.len();
        let message = format!("the table has {width} columns, and over {MAX_MISSING_CELLS} empty cells so far");
        Err(Error::Source(Mistake::at(&self.table.file, line, message + "; remove the columns that are not used")))
    }

    /// For a reader that pushes many cells at once.
    pub(in crate::input::table) fn cells(&mut self) -> &mut TextColumn {
        &mut self.table.cells
    }

    /// Where the open row starts in [`Self::cells`].
    pub(in crate::input::table) fn row_start(&self) -> usize {
        self.table.rows as usize * self.table.headers.len()
    }

    /// Records an error in the open row, which makes it a reject.
    pub(crate) fn add_row_error(&mut self, column: Option<u16>, message: impl Into<Message>) {
        let message: Message = message.into();
        let column = column.filter(|&column| usize::from(column) < self.table.headers.len());
        let same = self.table.row_errors.iter().rev().take(RECENT_ERRORS).find(|error| *error.message == message);
        let message = same.map_or_else(|| Arc::new(message), |error| Arc::clone(&error.message));
        self.table.row_errors.push(RowError { row: self.table.rows, column, message });
    }

    /// Ends the row that started on `line`. A blank row is dropped, unless it has an error.
    #[inline]
    pub(crate) fn end_row(&mut self, line: u64) -> Result<(), Error> {
        let start = self.row_start();
        let row = self.table.rows;
        if self.table.cells.tail(start).all(is_blank)
            && self.table.row_errors.last().is_none_or(|error| error.row != row)
        {
            self.table.cells.truncate(start);
            return Ok(());
        }
        if self.table.cells.len() - start != self.table.headers.len() {
            self.fit_to_header(line)?;
        }
        self.end_record(line);
        Ok(())
    }

    /// Ends the row of an XML record or of a database, which has every cell and counts even if all are blank.
    #[inline]
    pub(crate) fn end_record(&mut self, line: u64) {
        self.table.count_row(line, self.extra_lines);
    }

    /// Finishes the table. A reject file is turned back into the rows of its source.
    pub(crate) fn finish(self) -> Result<Table, Error> {
        feedback::restore(self.table).map(Table::with_totals_rows)
    }

    pub(crate) fn finish_as_is(self) -> Table {
        self.table
    }

    #[cold]
    fn fit_to_header(&mut self, line: u64) -> Result<(), Error> {
        let start = self.row_start();
        let width = self.table.headers.len();
        let count = self.table.cells.len() - start;
        let message = message!("the row has {}, but the header has {}", counted(count, "cell"), width);
        self.missing_cells += width.saturating_sub(count);
        if self.missing_cells > MAX_MISSING_CELLS {
            let message =
                message!("{}; over {} cells are missing so far, so check the header", message, MAX_MISSING_CELLS);
            return Err(Error::Source(Mistake::at(&self.table.file, line, message)));
        }
        self.add_row_error(None, message);
        let Table { cells, surplus, ragged, rows, .. } = &mut self.table;
        ragged.push(Ragged { row: *rows, count, surplus: surplus.len() });
        let moved = cells.tail(start + width).try_for_each(|cell| surplus.push(cell));
        let padded = (count..width).try_for_each(|_| cells.push(""));
        moved.and(padded).map_err(|full| self.too_big(full))?;
        self.table.cells.truncate(start + width);
        Ok(())
    }

    fn too_big(&self, full: Full) -> Error {
        Error::Source(Mistake::in_file(&self.table.file, full.to_string()))
    }
}
