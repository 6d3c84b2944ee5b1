//! A table in memory, whatever format it came from.
//!
//! Every row has one cell for each header. A row with too many or too few cells gets a [`RowError`], and its original
//! cells are kept for the reject file.

mod builder;
mod combine;
mod files;
mod markers;
mod places;
mod sheets;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hashbrown::HashMap;

pub(crate) use self::builder::TableBuilder;
use self::files::FileRows;
pub(super) use self::files::{FileFormat, FileKind, shown_files};
pub(crate) use self::markers::MOST_MARKERS;
use self::markers::Markers;
pub(crate) use self::places::Places;
pub(super) use self::sheets::Sheets;
use super::column::{Column, TextColumn};
use super::first_run::FirstRun;
use super::totals_row::TotalsRow;
use super::{Dialect, header};
use crate::error::{Error, Mistake};
use crate::model::message::{Message, message};

/// An error found while a row was read, such as a missing cell. It rejects the row before any value is used.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct RowError {
    pub row: u32,
    pub column: Option<u16>,
    /// A whole sentence. It is shared, since every row may have the same error.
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

/// What gives a table its columns.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum ColumnOrigin {
    Header,
    /// The keys that its rows happen to have.
    Keys,
    Widths,
}

/// A row that came with the wrong number of cells.
#[derive(Debug, Clone)]
struct Ragged {
    row: u32,
    count: usize,
    /// Where its cells beyond the last column start in [`Table::surplus`].
    surplus: usize,
}

/// Starts a run of rows that are on consecutive lines.
#[derive(Debug, Clone, Copy)]
struct LineRun {
    row: u32,
    line: u64,
    /// How many earlier lines start no row in a spreadsheet, such as the second line of a cell. It is `None` for a
    /// format that people read by lines, and not by rows.
    extra_lines: Option<u64>,
}

#[derive(Debug, Clone)]
pub(crate) struct Table {
    /// The file that was read, or the first of them if several were combined.
    file: PathBuf,
    /// The files that were combined. It is empty for a table from one file.
    files: Vec<FileRows>,
    /// For each column that some of `files` lack, the first of those.
    lacking: HashMap<u16, usize>,
    headers: Vec<String>,
    column_origin: ColumnOrigin,
    header_line: u64,
    dialect: Option<Dialect>,
    rows: u32,
    cells: TextColumn,
    lines: Vec<LineRun>,
    ragged: Vec<Ragged>,
    surplus: TextColumn,
    row_errors: Vec<RowError>,
    /// The kind of each cell, up to the last one that is not text.
    kinds: Vec<CellKind>,
    /// By position in [`Self::cells`], why a cell's text is not its value.
    unusable: HashMap<usize, &'static str>,
    markers: Markers,
    sheets: Sheets,
    places: Places,
    /// For a table from a database, the columns that identify a row.
    key: Vec<u16>,
    /// The columns of its file that cannot be read as cells, each with what it is. They are not among the headers.
    left_out: Vec<(String, &'static str)>,
    remarks: Vec<String>,
    /// The rows that sum up others, in row order.
    totals_rows: Vec<TotalsRow>,
    /// The rows that follow a repeated header.
    export_starts: Vec<u32>,
    hidden_rows: u32,
    skipped_rows: u32,
    first_run: Option<FirstRun>,
}

impl Table {
    pub(crate) fn file(&self) -> &Path {
        &self.file
    }

    /// The column names as they are in the file. Some may be blank or equal.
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

    fn with_totals_rows(self) -> Self {
        let is_from_spreadsheet = self.dialect.is_some() || self.sheet().is_some();
        let totals_rows = if is_from_spreadsheet { TotalsRow::all_of(&self, &self.export_starts) } else { Vec::new() };
        Self { totals_rows, ..self }
    }

    /// Roughly the memory that it takes.
    pub(crate) fn bytes(&self) -> usize {
        self.cells.bytes()
    }

    /// The cells, so that their rows can be clustered.
    pub(crate) fn cells_mut(&mut self) -> &mut TextColumn {
        &mut self.cells
    }

    /// The original text of a cell. It is empty if the row is too short to have the cell.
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

    /// The message for an unusable cell. It follows the name of the column.
    pub(crate) fn unusable_message(&self, row: u32, column: u16) -> Option<Message> {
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

    /// The address of a cell in a workbook, such as `Loans!B5`. `cell_number` counts as in a finding.
    pub(crate) fn address(&self, row: u32, cell_number: Option<u64>) -> Option<String> {
        Some(Sheets::address(
            self.sheets_of(row).holding(row)?,
            self.line(row),
            cell_number.map(|number| (number - 1) as u16),
        ))
    }

    /// The line and the character where a cell's element starts, if it is from XML.
    pub(crate) fn place(&self, row: u32, column: u16) -> Option<(u64, u64)> {
        if usize::from(column) < self.headers.len() { self.places.get(self.position(row, column)) } else { None }
    }

    /// What is known of the run that wrote this table, if it is a reject file.
    pub(super) fn first_run(&self) -> Option<&FirstRun> {
        self.first_run.as_ref()
    }

    /// Whether the table has the columns `_line` and `_reasons`.
    pub(crate) fn is_reject_file(&self) -> bool {
        self.first_run.is_some()
    }

    pub(crate) fn with_places(self, places: Places) -> Self {
        Self { places, ..self }
    }

    pub(crate) fn with_key(self, key: Vec<u16>) -> Self {
        Self { key, ..self }
    }

    /// The key of a row from a database, such as `order_id=A-101 no=2`.
    pub(crate) fn key(&self, row: u32) -> Option<String> {
        let part = |&column: &u16| format!("{}={}", self.headers[usize::from(column)], self.cell(row, column));
        (!self.key.is_empty()).then(|| self.key.iter().map(part).collect::<Vec<_>>().join(" "))
    }

    /// What the user should know about how it was read.
    pub(crate) fn remarks(&self) -> &[String] {
        &self.remarks
    }

    /// The original cells of a row. There may be more or fewer of them than there are headers.
    pub(crate) fn original_cells(&self, row: u32) -> impl Iterator<Item = &str> {
        let width = self.headers.len();
        let ragged = self.ragged.binary_search_by_key(&row, |ragged| ragged.row).map(|found| &self.ragged[found]);
        let (count, surplus) = ragged.map_or((width, 0), |ragged| (ragged.count, ragged.surplus));
        let cells = self.cells.tail(self.cells.stored_row(row) * width).take(width);
        let cells =
            cells.zip(self.position(row, 0)..).map(|(cell, position)| self.markers.get(position).unwrap_or(cell));
        cells.chain(self.surplus.tail(surplus)).take(count)
    }

    /// The line of the file where a row starts, counted from 1.
    pub(crate) fn line(&self, row: u32) -> u64 {
        let run = self.line_run(row);
        run.line + u64::from(row - run.row)
    }

    /// The number that a spreadsheet shows beside a row. It is `None` for a format that no spreadsheet opens as rows.
    pub(crate) fn row_number(&self, row: u32) -> Option<u64> {
        Some(self.line(row) - self.extra_lines(row)?)
    }

    pub(super) fn extra_lines(&self, row: u32) -> Option<u64> {
        self.line_run(row).extra_lines
    }

    fn line_run(&self, row: u32) -> LineRun {
        self.lines[self.lines.partition_point(|run| run.row <= row) - 1]
    }

    /// Counts the row whose cells were just pushed.
    #[inline]
    fn count_row(&mut self, line: u64, extra_lines: Option<u64>) {
        let row = self.rows;
        let goes_on = |run: &LineRun| run.line + u64::from(row - run.row) == line && run.extra_lines == extra_lines;
        if !self.lines.last().is_some_and(goes_on) {
            self.lines.push(LineRun { row, line, extra_lines });
        }
        self.rows += 1;
    }

    /// The header above the cell that has this number in a finding.
    pub(crate) fn header_of(&self, row: u32, cell_number: u64) -> &str {
        self.headers.get(self.position_of(row, cell_number)).map_or("", |header| header.trim())
    }

    /// A column's number in a finding, counted from 1.
    pub(crate) fn cell_number(&self, row: u32, column: u16) -> u64 {
        u64::from(self.sheets_of(row).columns.get(usize::from(column)).copied().unwrap_or(column)) + 1
    }

    /// The position in a row of the cell that has this number in a finding.
    pub(crate) fn position_of(&self, row: u32, cell_number: u64) -> usize {
        let column = cell_number.saturating_sub(1) as usize;
        self.sheets_of(row).columns.iter().position(|&other| usize::from(other) == column).unwrap_or(column)
    }

    /// The column that `name` means. It is an error if two fit equally well, or if one of its files lacks it.
    pub(crate) fn column(&self, name: &str) -> Result<Option<u16>, Error> {
        self.ensure_not_left_out(name)?;
        match header::closest(&self.headers, name)[..] {
            [] => Ok(None),
            [only] => self.ensure_in_all_files(only as u16).map(|()| Some(only as u16)),
            [first, second, ..] => {
                let shown = |index: usize| message!("{} ({})", index + 1, Message::value(&self.headers[index]));
                let message = message!("{} could be column {} or {}; rename one", name, shown(first), shown(second));
                Err(Error::Source(Mistake::at(&self.file, self.header_line, message)))
            }
        }
    }

    /// Fails if a column of its file was left out, for a caller that needs them all.
    pub(crate) fn ensure_all_columns(&self) -> Result<(), Error> {
        self.left_out.iter().try_for_each(|(name, _)| self.ensure_not_left_out(name))
    }

    fn ensure_not_left_out(&self, name: &str) -> Result<(), Error> {
        if self.left_out.is_empty() {
            return Ok(());
        }
        let all: Vec<String> = self.left_out.iter().map(|(name, _)| name).chain(&self.headers).cloned().collect();
        let Some((name, what)) = header::closest(&all, name).first().and_then(|&first| self.left_out.get(first)) else {
            return Ok(());
        };
        let message = format!(
            "the column {name} is {what}, which no cell can hold; export it as text, or as columns or a table of its own"
        );
        Err(Error::Source(Mistake::in_file(&self.file, message)))
    }

    /// The errors of all rows, in row order.
    pub(crate) fn row_errors(&self) -> &[RowError] {
        &self.row_errors
    }

    pub(crate) fn row_errors_of(&self, row: u32) -> &[RowError] {
        let from = &self.row_errors[self.row_errors.partition_point(|error| error.row < row)..];
        &from[..from.partition_point(|error| error.row == row)]
    }
}
