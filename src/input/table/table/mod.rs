//! A table in memory, whatever format it came from.
//!
//! Every row has a cell for each header. A row that came with more or fewer keeps them on the side, and has a flaw.

mod combine;
mod places;
mod sheets;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hashbrown::HashMap;

use self::combine::FileRows;
pub(crate) use self::places::Places;
pub(super) use self::sheets::Sheets;
use super::column::{Column, Full, TextColumn};
use super::first_run::FirstRun;
use super::totals_row::TotalsRow;
use super::{Dialect, feedback, header, is_blank};
use crate::error::{Error, Mistake};
use crate::model::message::{Message, message};
use crate::model::wording::counted;

const MAX_COLUMNS: usize = 65_000;
/// Short rows under a wide header must not turn a small file into gigabytes.
const MAX_MISSING_CELLS: usize = 50_000_000;
/// A flaw shares its message if one of so many before it has the same.
const RECENT_FLAWS: usize = 8;

/// Something that makes a row a reject before anything reads it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Flaw {
    pub row: u32,
    pub column: Option<u16>,
    /// A whole sentence. Every row may have the same.
    pub message: Arc<Message>,
}

/// What a cell was stored as. All but text are in XML's spelling.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(crate) enum CellKind {
    #[default]
    Text,
    /// May have an exponent.
    Number,
    Boolean,
    /// A date, a time, both, or a duration.
    Moment,
}

/// A row that came with the wrong number of cells.
#[derive(Debug, Clone)]
struct Ragged {
    row: u32,
    count: usize,
    /// Where its cells beyond the last column start in [`Table::surplus`].
    surplus: usize,
}

/// From this row on, each row is on the next line.
#[derive(Debug, Clone, Copy)]
struct LineRun {
    row: u32,
    line: u64,
}

#[derive(Debug, Clone)]
pub(crate) struct Table {
    /// The first, if it has the rows of several.
    file: PathBuf,
    /// Empty unless it has the rows of several.
    files: Vec<FileRows>,
    headers: Vec<String>,
    header_line: u64,
    dialect: Option<Dialect>,
    rows: u32,
    cells: TextColumn,
    lines: Vec<LineRun>,
    ragged: Vec<Ragged>,
    surplus: TextColumn,
    flaws: Vec<Flaw>,
    /// For each cell, up to the last that is no text.
    kinds: Vec<CellKind>,
    /// By position in [`Self::cells`], why a cell's text is not its value.
    unusable: HashMap<usize, &'static str>,
    sheets: Sheets,
    places: Places,
    /// In a database, the columns that tell which row is meant.
    key: Vec<u16>,
    remarks: Vec<String>,
    /// In the order of the rows.
    totals_rows: Vec<TotalsRow>,
    hidden_rows: u32,
    skipped_rows: u32,
    first_run: Option<FirstRun>,
}

impl Table {
    pub(crate) fn file(&self) -> &Path {
        &self.file
    }

    /// The column names as they came. Some may be blank or equal.
    pub(crate) fn headers(&self) -> &[String] {
        &self.headers
    }

    pub(crate) fn header_line(&self) -> u64 {
        self.header_line
    }

    /// How the file was written, if it was delimited text.
    pub(crate) fn dialect(&self) -> Option<Dialect> {
        self.dialect
    }

    /// The number of data rows.
    pub(crate) fn len(&self) -> u32 {
        self.rows
    }

    /// How many rows of a workbook are hidden or filtered out.
    pub(crate) fn hidden_rows(&self) -> u32 {
        self.hidden_rows
    }

    /// How many of those were left out. They are not among its rows.
    pub(crate) fn skipped_rows(&self) -> u32 {
        self.skipped_rows
    }

    #[inline]
    pub(crate) fn totals_rows(&self) -> &[TotalsRow] {
        &self.totals_rows
    }

    /// Roughly the memory that it takes.
    pub(crate) fn bytes(&self) -> usize {
        self.cells.bytes()
    }

    /// For [`TextColumn::shelve`].
    pub(crate) fn cells_mut(&mut self) -> &mut TextColumn {
        &mut self.cells
    }

    /// A cell as it came; empty where a short row has none.
    #[inline]
    pub(crate) fn cell(&self, row: u32, column: u16) -> &str {
        self.values(column).get(row)
    }

    #[inline]
    pub(crate) fn values(&self, column: u16) -> Column<'_> {
        Column::new(&self.cells, usize::from(column), self.headers.len())
    }

    pub(crate) fn kind(&self, row: u32, column: u16) -> CellKind {
        self.kinds.get(self.position(row, column)).copied().unwrap_or_default()
    }

    /// Why a cell has no value that could be used, in words that follow "which". That matters only if it is read.
    #[inline]
    pub(crate) fn unusable(&self, row: u32, column: u16) -> Option<&'static str> {
        if self.unusable.is_empty() { None } else { self.unusable.get(&self.position(row, column)).copied() }
    }

    pub(crate) fn has_unusable(&self) -> bool {
        !self.unusable.is_empty()
    }

    /// What to say of an unusable cell, after its column's name.
    pub(crate) fn complaint(&self, row: u32, column: u16) -> Option<Message> {
        self.unusable(row, column)
            .map(|reason| message!("is {}, which {}", Message::value(self.cell(row, column)), reason))
    }

    #[inline]
    fn position(&self, row: u32, column: u16) -> usize {
        row as usize * self.headers.len() + usize::from(column)
    }

    /// The sheet that it starts on, if it is from a workbook.
    pub(crate) fn sheet(&self) -> Option<&str> {
        self.sheets.starts.first().map(|(_, name)| name.as_str())
    }

    /// Such as `Loans!B5`, if it is from a workbook. `cell_number` is as in a finding.
    pub(crate) fn address(&self, row: u32, cell_number: Option<u64>) -> Option<String> {
        Some(Sheets::address(
            self.sheets_of(row).holding(row)?,
            self.line(row),
            cell_number.map(|number| (number - 1) as u16),
        ))
    }

    /// The line and the character where a cell's element starts, if it is from XML.
    pub(crate) fn place(&self, row: u32, column: u16) -> Option<(u64, u64)> {
        self.places.get(self.position(row, column)).filter(|_| usize::from(column) < self.headers.len())
    }

    /// There is one if it is a reject file, and so holds only some rows of another table.
    pub(super) fn first_run(&self) -> Option<&FirstRun> {
        self.first_run.as_ref()
    }

    pub(crate) fn with_places(self, places: Places) -> Self {
        Self { places, ..self }
    }

    pub(crate) fn with_key(self, key: Vec<u16>) -> Self {
        Self { key, ..self }
    }

    /// Such as `order_id=A-101 no=2`, if it is from a database.
    pub(crate) fn key(&self, row: u32) -> Option<String> {
        let part = |&column: &u16| format!("{}={}", self.headers[usize::from(column)], self.cell(row, column));
        (!self.key.is_empty()).then(|| self.key.iter().map(part).collect::<Vec<_>>().join(" "))
    }

    /// What the user should know about how it was read.
    pub(crate) fn remarks(&self) -> &[String] {
        &self.remarks
    }

    /// The cells that a row came with, which may be more or fewer than the headers.
    pub(crate) fn cells_as_they_came(&self, row: u32) -> impl Iterator<Item = &str> {
        let width = self.headers.len();
        let ragged = self.ragged.binary_search_by_key(&row, |ragged| ragged.row).map(|found| &self.ragged[found]);
        let (count, surplus) = ragged.map_or((width, 0), |ragged| (ragged.count, ragged.surplus));
        self.cells.tail(self.cells.shelf(row) * width).take(width).chain(self.surplus.tail(surplus)).take(count)
    }

    /// The line of the file where a row starts, counted from 1.
    pub(crate) fn line(&self, row: u32) -> u64 {
        let run = self.lines[self.lines.partition_point(|run| run.row <= row) - 1];
        run.line + u64::from(row - run.row)
    }

    /// A column's number in a finding, counted from 1.
    pub(crate) fn cell_number(&self, row: u32, column: u16) -> u64 {
        u64::from(self.sheets_of(row).columns.get(usize::from(column)).copied().unwrap_or(column)) + 1
    }

    /// The position in a row of the cell that has this number in a finding.
    pub(crate) fn position_of(&self, row: u32, cell_number: u64) -> usize {
        let column = cell_number.saturating_sub(1) as usize;
        self.sheets_of(row).columns.iter().position(|&own| usize::from(own) == column).unwrap_or(column)
    }

    /// The column that `name` means. It is an error if two fit equally well.
    pub(crate) fn column(&self, name: &str) -> Result<Option<u16>, Error> {
        match header::closest(&self.headers, name)[..] {
            [] => Ok(None),
            [only] => Ok(Some(only as u16)),
            [first, second, ..] => {
                let shown = |index: usize| message!("{} ({})", index + 1, Message::value(&self.headers[index]));
                let message = message!("{} could be column {} or {}; rename one", name, shown(first), shown(second));
                Err(Error::Source(Mistake::at(&self.file, self.header_line, message)))
            }
        }
    }

    /// In the order of the rows.
    pub(crate) fn flaws(&self) -> &[Flaw] {
        &self.flaws
    }

    pub(crate) fn flaws_of(&self, row: u32) -> &[Flaw] {
        let from = &self.flaws[self.flaws.partition_point(|flaw| flaw.row < row)..];
        &from[..from.partition_point(|flaw| flaw.row == row)]
    }
}

/// Fills a [`Table`] row by row: push a row's cells, then end it.
pub(crate) struct TableBuilder {
    table: Table,
    missing_cells: usize,
    /// The rows that follow a repeated header.
    export_starts: Vec<u32>,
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
            headers,
            header_line,
            dialect: None,
            rows: 0,
            cells: TextColumn::default(),
            lines: Vec::new(),
            ragged: Vec::new(),
            surplus: TextColumn::default(),
            flaws: Vec::new(),
            kinds: Vec::new(),
            unusable: HashMap::new(),
            sheets: Sheets::default(),
            places: Places::default(),
            key: Vec::new(),
            remarks: Vec::new(),
            totals_rows: Vec::new(),
            hidden_rows: 0,
            skipped_rows: 0,
            first_run: None,
        };
        Ok(Self { table, missing_cells: 0, export_starts: Vec::new() })
    }

    pub(super) fn with_dialect(mut self, dialect: Option<Dialect>) -> Self {
        self.table.dialect = dialect;
        self
    }

    pub(crate) fn push(&mut self, cell: &str) -> Result<(), Error> {
        self.table.cells.push(cell).map_err(|full| self.too_big(full))
    }

    /// For the rows of a reject file, under the headers that they had in their source. Those are its `columns`.
    pub(super) fn fed_back(table: &Table, headers: Vec<String>, columns: &[usize]) -> Result<Self, Error> {
        let mut builder = Self::new(table.file(), table.header_line(), headers)?.with_dialect(table.dialect);
        builder.table.remarks.clone_from(&table.remarks);
        (builder.table.hidden_rows, builder.table.skipped_rows) = (table.hidden_rows, table.skipped_rows);
        let in_file = |&column: &usize| table.sheets.columns.get(column).copied().unwrap_or(column as u16);
        Ok(builder.with_sheet_columns(columns.iter().map(in_file).collect()))
    }

    pub(super) fn finish_fed_back(self, first_run: FirstRun) -> Table {
        Table { first_run: Some(first_run), ..self.table }
    }

    /// The number of rows so far.
    pub(super) fn len(&self) -> u32 {
        self.table.rows
    }

    /// `columns` are the sheet's, counted from 0.
    pub(super) fn with_sheet_columns(mut self, columns: Vec<u16>) -> Self {
        self.table.sheets.columns = columns;
        self
    }

    /// Says that the rows from here on are in this sheet.
    pub(super) fn start_sheet(&mut self, name: &str) {
        self.table.sheets.starts.push((self.table.rows, name.to_owned()));
    }

    /// Says that the open row is in the sheet that holds `row` of `table`.
    pub(super) fn follow_sheet(&mut self, table: &Table, row: u32) {
        if let Some(name) = table.sheets.holding(row).filter(|&name| self.table.sheets.holding(u32::MAX) != Some(name))
        {
            self.start_sheet(name);
        }
    }

    pub(super) fn count_hidden_rows(&mut self, count: u32, are_skipped: bool) {
        (self.table.hidden_rows, self.table.skipped_rows) = (count, if are_skipped { count } else { 0 });
    }

    pub(super) fn repeat_header(&mut self) {
        self.export_starts.push(self.table.rows);
    }

    pub(super) fn remark(&mut self, remark: String) {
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

    /// Pushes a cell that is under a header, in a row that is not passed over. See [`Table::unusable`].
    pub(crate) fn push_unusable(&mut self, cell: &str, reason: &'static str) -> Result<(), Error> {
        self.table.unusable.insert(self.table.cells.len(), reason);
        self.push(cell)
    }

    /// For a format that does not store empty cells: the row on `line` lacks `count`.
    pub(super) fn expect_missing(&mut self, count: usize, line: u64) -> Result<(), Error> {
        self.missing_cells += count;
        if self.missing_cells <= MAX_MISSING_CELLS {
            return Ok(());
        }
        let width = self.table.headers.len();
        let message = format!("the table has {width} columns, and over {MAX_MISSING_CELLS} empty cells so far");
        Err(Error::Source(Mistake::at(&self.table.file, line, message + "; remove the columns that are not used")))
    }

    /// For a reader that pushes many cells at once.
    pub(super) fn cells(&mut self) -> &mut TextColumn {
        &mut self.table.cells
    }

    /// Where the open row starts in [`Self::cells`].
    pub(super) fn row_start(&self) -> usize {
        self.table.rows as usize * self.table.headers.len()
    }

    /// Gives the open row a flaw.
    pub(crate) fn flaw(&mut self, column: Option<u16>, message: impl Into<Message>) {
        let message: Message = message.into();
        let column = column.filter(|&column| usize::from(column) < self.table.headers.len());
        let same = self.table.flaws.iter().rev().take(RECENT_FLAWS).find(|flaw| *flaw.message == message);
        let message = same.map_or_else(|| Arc::new(message), |flaw| Arc::clone(&flaw.message));
        self.table.flaws.push(Flaw { row: self.table.rows, column, message });
    }

    /// Ends the row that started on `line`. A row of blanks is passed over, unless it has a flaw.
    #[inline]
    pub(crate) fn end_row(&mut self, line: u64) -> Result<(), Error> {
        let (start, row) = (self.row_start(), self.table.rows);
        if self.table.cells.tail(start).all(is_blank) && self.table.flaws.last().is_none_or(|flaw| flaw.row != row) {
            self.table.cells.truncate(start);
            return Ok(());
        }
        if self.table.cells.len() - start != self.table.headers.len() {
            self.square_off(line)?;
        }
        self.end_record(line);
        Ok(())
    }

    /// Ends the row of an XML record or of a database, which has every cell and counts even if all are blank.
    #[inline]
    pub(crate) fn end_record(&mut self, line: u64) {
        let row = self.table.rows;
        if self.table.lines.last().is_none_or(|run| run.line + u64::from(row - run.row) != line) {
            self.table.lines.push(LineRun { row, line });
        }
        self.table.rows += 1;
    }

    /// The table, as it was before it was rejected if it is a reject file.
    pub(crate) fn finish(self) -> Result<Table, Error> {
        let table = feedback::restore(self.table)?;
        let is_from_spreadsheet = table.dialect.is_some() || table.sheet().is_some();
        let totals_rows = if is_from_spreadsheet { TotalsRow::all_of(&table, &self.export_starts) } else { Vec::new() };
        Ok(Table { totals_rows, ..table })
    }

    pub(crate) fn finish_as_is(self) -> Table {
        self.table
    }

    #[cold]
    fn square_off(&mut self, line: u64) -> Result<(), Error> {
        let (start, width) = (self.row_start(), self.table.headers.len());
        let count = self.table.cells.len() - start;
        let message = message!("the row has {}, but the header has {}", counted(count, "cell"), width);
        self.missing_cells += width.saturating_sub(count);
        if self.missing_cells > MAX_MISSING_CELLS {
            let message =
                message!("{}; over {} cells are missing so far, so check the header", message, MAX_MISSING_CELLS);
            return Err(Error::Source(Mistake::at(&self.table.file, line, message)));
        }
        self.flaw(None, message);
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
