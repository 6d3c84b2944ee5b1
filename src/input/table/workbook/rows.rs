//! Gives the rows of a sheet one by one, each with only its filled cells, so that empty space costs nothing.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::path::Path;

use calamine::{DataRef, XlsxCellReader, XlsxError, XlsxFormulaMetadata};
use hashbrown::HashMap;

use super::cell::Cell;
use super::number_format::NumberFormat;
use super::{Book, damaged, hidden};
use crate::error::{Error, Mistake};
use crate::input::table::CellKind;
use crate::model::wording::quoted;

const COLUMNS: u32 = 16_384;
/// What a cell costs a table beside its text.
const CELL_BYTES: u64 = 5;

/// A row and a column, counted from 0.
type Position = (u32, u32);

pub(super) struct Row<'a> {
    /// Counted from 1.
    pub line: u64,
    /// Each with its column, counted from 0.
    pub cells: Vec<(u16, Cell<'a>)>,
    /// The last line of the merged cells that start here.
    pub last_line: u64,
    /// Someone hid it, or a filter does.
    pub is_hidden: bool,
}

pub(super) struct Rows<'a, 'b> {
    pub sheet: String,
    path: &'b Path,
    reader: XlsxCellReader<'a, Cursor<&'b [u8]>>,
    formats: Vec<NumberFormat>,
    /// For a cell that has none of the `formats`.
    general: NumberFormat,
    /// The lines of the hidden rows, in order.
    hidden: Vec<u64>,
    counts_from_1904: bool,
    /// The formulas that have no result.
    uncalculated: HashMap<Position, String>,
    /// The last row of each merged cell that is taller than one.
    merged: HashMap<Position, u32>,
    /// For each column, the last row and the value of the merged cell that may extend into the next row.
    open_merges: BTreeMap<u16, (u32, Cell<'a>)>,
    /// The first cell of the next row.
    ahead: Option<(Position, Cell<'a>)>,
    /// How many cells the row before had.
    last_width: usize,
    is_done: bool,
    /// Bytes of text that may still come: many cells can share one long text.
    budget: u64,
}

impl<'a, 'b> Rows<'a, 'b> {
    pub(super) fn of(book: &'a mut Book<'b>, sheet: &str) -> Result<Self, Error> {
        let path = book.path;
        let uncalculated = uncalculated(book, sheet).map_err(|error| damaged(path, error))?;
        let ranges = book.features.has_merged_cells.then(|| book.xlsx.merge_cells_by_sheet_name(sheet));
        let ranges = ranges.transpose().map_err(|error| damaged(path, error))?.unwrap_or_default();
        let tall = ranges.iter().filter(|range| range.end.0 > range.start.0);
        let merged = tall.map(|range| (range.start, range.end.0)).collect();
        let hidden = book.features.may_hide_rows.then(|| hidden::lines(book.bytes, sheet));
        let hidden = hidden.transpose().map_err(|error| damaged(path, error))?.unwrap_or_default();
        Ok(Self { uncalculated, merged, hidden, ..Self::for_preview(book, sheet)? })
    }

    /// A quick reader for looking at the first row. It ignores formulas, merged cells and hidden rows.
    pub(super) fn for_preview(book: &'a mut Book<'b>, sheet: &str) -> Result<Self, Error> {
        let path = book.path;
        let counts_from_1904 = book.xlsx.has_1904_epoch();
        let reader = book.xlsx.worksheet_cells_reader(sheet).map_err(|error| damaged(path, error))?;
        let codes = reader.styles().iter().map(|style| style.number_format.as_ref());
        Ok(Self {
            sheet: sheet.to_owned(),
            path,
            formats: codes.map(|format| format.map(NumberFormat::of).unwrap_or_default()).collect(),
            general: NumberFormat::default(),
            hidden: Vec::new(),
            reader,
            counts_from_1904,
            uncalculated: HashMap::new(),
            merged: HashMap::new(),
            open_merges: BTreeMap::new(),
            ahead: None,
            last_width: 0,
            is_done: false,
            budget: book.features.budget,
        })
    }

    /// The next row that has a filled cell, not counting merged cells that start above it.
    pub(super) fn next(&mut self) -> Result<Option<Row<'a>>, Error> {
        let first = if self.ahead.is_some() { self.ahead.take() } else { self.next_cell()? };
        let Some(((row, column), cell)) = first else { return Ok(None) };
        let mut cells = Vec::with_capacity(self.last_width);
        cells.push((column as u16, cell));
        while let Some(((next_row, column), cell)) = self.next_cell()? {
            if next_row > row {
                self.ahead = Some(((next_row, column), cell));
                break;
            }
            if next_row < row || cells.len() == COLUMNS as usize {
                return Err(damaged(self.path, format!("the cells of sheet {} are out of order", quoted(&self.sheet))));
            }
            cells.push((column as u16, cell));
        }
        self.last_width = cells.len();
        cells.sort_by_key(|&(column, _)| column);
        if cells.windows(2).any(|pair| pair[0].0 == pair[1].0) {
            return Err(damaged(self.path, format!("sheet {} has two cells in one place", quoted(&self.sheet))));
        }
        let last_row = if self.merged.is_empty() { row } else { self.fill_merged(row, &mut cells) };
        let bytes = cells.iter().map(|(_, cell)| cell.text.len() as u64 + CELL_BYTES).sum();
        self.budget = self.budget.checked_sub(bytes).ok_or_else(|| {
            let message = "the sheet repeats so much text that it is far larger than its file; save it as CSV";
            Error::Source(Mistake::in_file(self.path, message))
        })?;
        let line = u64::from(row) + 1;
        let is_hidden = self.hidden.binary_search(&line).is_ok();
        Ok(Some(Row { line, cells, last_line: u64::from(last_row) + 1, is_hidden }))
    }

    fn next_cell(&mut self) -> Result<Option<(Position, Cell<'a>)>, Error> {
        while !self.is_done {
            let Some((stored, style)) =
                self.reader.next_cell_with_style_id().map_err(|error| damaged(self.path, error))?
            else {
                break;
            };
            let position = stored.get_position();
            let format = self.formats.get(style).unwrap_or(&self.general);
            let cell = match self.uncalculated.remove(&position) {
                Some(formula) => {
                    Cell::unusable(formula, "is a formula with no saved result; open and save it in Excel")
                }
                None => Cell::of(stored.get_value().clone(), format, self.counts_from_1904),
            };
            if position.1 >= COLUMNS {
                return Err(damaged(self.path, format!("sheet {} has a cell beyond column XFD", quoted(&self.sheet))));
            } else if !cell.text.is_empty() {
                return Ok(Some((position, cell)));
            }
        }
        self.is_done = true;
        Ok(None)
    }

    /// Gives the row the merged cells that reach down into it, and returns the last row of those that start in it.
    fn fill_merged(&mut self, row: u32, cells: &mut Vec<(u16, Cell<'a>)>) -> u32 {
        self.open_merges.retain(|_, (last, _)| *last >= row);
        let stored_cells = cells.len();
        let mut last_row = row;
        for (&column, (_, cell)) in &self.open_merges {
            if cells[..stored_cells].binary_search_by_key(&column, |&(column, _)| column).is_err() {
                cells.push((column, cell.clone()));
            }
        }
        for (column, cell) in &cells[..stored_cells] {
            let Some(&last) = self.merged.get(&(row, u32::from(*column))) else { continue };
            // A name holds for each of its rows, but an amount would be counted several times.
            let reason = "is a number in a cell merged over several rows; unmerge it, and give each row its own";
            let kind = if cell.kind == Ok(CellKind::Number) { Err(reason) } else { cell.kind };
            self.open_merges.insert(*column, (last, Cell { text: cell.text.clone(), kind }));
            last_row = last_row.max(last);
        }
        cells.sort_by_key(|&(column, _)| column);
        last_row
    }
}

fn uncalculated(book: &mut Book<'_>, sheet: &str) -> Result<HashMap<Position, String>, XlsxError> {
    let mut formulas = HashMap::new();
    if !book.features.has_formulas {
        return Ok(formulas);
    }
    let mut reader = book.xlsx.worksheet_cells_reader(sheet)?;
    while let Some(cell) = reader.next_cell_with_formula_metadata()? {
        // Libraries that cannot calculate store nothing, or a zero with a request to calculate on opening.
        let lacks_result = match cell.value {
            DataRef::Empty => true,
            DataRef::Float(number) => number == 0.0 && book.features.awaits_calculation,
            DataRef::DateTime(serial) => serial.as_f64() == 0.0 && book.features.awaits_calculation,
            _ => false,
        };
        if !lacks_result {
            continue;
        }
        let text = match cell.formula {
            Some(XlsxFormulaMetadata::Normal { formula } | XlsxFormulaMetadata::Shared { formula, .. }) => formula,
            Some(_) => "…".to_owned(),
            None => continue,
        };
        formulas.insert(cell.pos, format!("={text}"));
    }
    Ok(formulas)
}
