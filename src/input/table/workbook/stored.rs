//! What the reader of each workbook format gives: the sheets, and the filled cells of one in row order.

use std::ops::RangeInclusive;

use super::archive::Problem;
use super::cell::Cell;

/// A row and a column, counted from 0.
pub(super) type Position = (u32, u32);

#[derive(Debug, Clone)]
pub(super) struct Sheet {
    pub name: String,
    pub is_visible: bool,
}

pub(super) trait Workbook {
    /// The worksheets. Chart sheets are left out.
    fn sheets(&self) -> Vec<Sheet>;

    fn cells(&mut self, sheet: &str, detail: Detail) -> Result<Box<dyn Cells<'_> + '_>, Problem>;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Detail {
    /// For a look at the first row. Formulas, merged cells and hidden rows may be ignored, where that saves time.
    Preview,
    Full,
}

/// The cells of one sheet.
pub(super) trait Cells<'a> {
    /// The next cell that has any text.
    fn next(&mut self) -> Result<Option<(Position, Cell<'a>)>, Problem>;

    /// It covers at least the rows of the cells that were given so far.
    fn layout(&self) -> &SheetLayout;
}

#[derive(Debug, Default)]
pub(super) struct SheetLayout {
    /// The last row and column of each merged cell, by its first.
    pub merged: hashbrown::HashMap<Position, Position>,
    /// The rows that are hidden, filtered out or of no height, in order.
    pub hidden: Vec<RangeInclusive<u32>>,
}

impl SheetLayout {
    pub(super) fn is_hidden(&self, row: u32) -> bool {
        self.hidden.get(self.hidden.partition_point(|rows| *rows.end() < row)).is_some_and(|rows| rows.contains(&row))
    }
}
