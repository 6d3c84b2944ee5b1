//! Gives the rows of a sheet one by one, each with only its filled cells, so that empty space costs nothing.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::Path;

use super::cell::Cell;
use super::stored::{Cells, Detail, Position};
use super::{Book, damaged, refusal};
use crate::error::{Error, Mistake};
use crate::input::table::CellKind;
use crate::model::wording::quoted;

const COLUMNS: u32 = 16_384;
/// What a cell costs a table beside its text.
const CELL_BYTES: u64 = 5;

pub(super) struct Row<'a> {
    /// Counted from 1.
    pub line: u64,
    /// Each with its column, counted from 0.
    pub cells: Vec<(u16, Cell<'a>)>,
    /// The last line of the merged cells that start here.
    pub last_line: u64,
    /// The columns of each merged cell that starts here and has several.
    pub wide_cells: Vec<RangeInclusive<u16>>,
    /// Someone hid it, or a filter does.
    pub is_hidden: bool,
}

pub(super) struct Rows<'a> {
    pub sheet: String,
    path: &'a Path,
    cells: Box<dyn Cells<'a> + 'a>,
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

impl<'a> Rows<'a> {
    pub(super) fn of(book: &'a mut Book<'_>, sheet: &str, detail: Detail) -> Result<Self, Error> {
        let path = book.path;
        Ok(Self {
            sheet: sheet.to_owned(),
            path,
            cells: book.stored.cells(sheet, detail).map_err(|problem| refusal(path, &problem))?,
            open_merges: BTreeMap::new(),
            ahead: None,
            last_width: 0,
            is_done: false,
            budget: book.budget,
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
        let has_merged_cells = !self.cells.layout().merged.is_empty();
        let wide_cells = if has_merged_cells { self.wide_cells(row, &cells) } else { Vec::new() };
        let last_row = if has_merged_cells { self.fill_merged(row, &mut cells) } else { row };
        let bytes = cells.iter().map(|(_, cell)| cell.text.len() as u64 + CELL_BYTES).sum();
        self.budget = self.budget.checked_sub(bytes).ok_or_else(|| {
            let message = "the sheet repeats so much text that it is far larger than its file; save it as CSV";
            Error::Source(Mistake::in_file(self.path, message))
        })?;
        let line = u64::from(row) + 1;
        let is_hidden = self.cells.layout().is_hidden(row);
        Ok(Some(Row { line, cells, last_line: u64::from(last_row) + 1, wide_cells, is_hidden }))
    }

    fn next_cell(&mut self) -> Result<Option<(Position, Cell<'a>)>, Error> {
        if self.is_done {
            return Ok(None);
        }
        let next = self.cells.next().map_err(|problem| refusal(self.path, &problem))?;
        self.is_done = next.is_none();
        if next.as_ref().is_some_and(|&((_, column), _)| column >= COLUMNS) {
            return Err(damaged(self.path, format!("sheet {} has a cell beyond column XFD", quoted(&self.sheet))));
        }
        Ok(next)
    }

    fn wide_cells(&self, row: u32, cells: &[(u16, Cell<'a>)]) -> Vec<RangeInclusive<u16>> {
        let columns = |&(first, _): &(u16, _)| {
            let &(_, last) = self.cells.layout().merged.get(&(row, u32::from(first)))?;
            (last > u32::from(first)).then(|| first..=last.min(COLUMNS) as u16)
        };
        cells.iter().filter_map(columns).collect()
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
            let merged = self.cells.layout().merged.get(&(row, u32::from(*column)));
            let Some(&(last, _)) = merged.filter(|&&(last, _)| last > row) else { continue };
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
