//! Makes the cells blank that hold a null marker, such as `NULL`, and remembers which they held.

use super::{CellKind, Table};
use crate::error::{Error, Mistake};
use crate::input::table::column::TextColumn;

/// A cell keeps the number of its marker in one byte.
pub(crate) const MOST_MARKERS: usize = u8::MAX as usize;

/// The markers that blank cells had, so that a reject file can show its rows as they came.
#[derive(Debug, Clone, Default)]
pub(super) struct Markers {
    texts: Vec<String>,
    /// For each cell up to the last marked one, 0 or the number of its marker.
    of_cells: Vec<u8>,
}

impl Markers {
    #[inline]
    pub(super) fn get(&self, cell: usize) -> Option<&str> {
        Some(&self.texts[usize::from(self.of_cells.get(cell)?.checked_sub(1)?)])
    }

    /// Cells must be marked in their order.
    pub(super) fn set(&mut self, cell: usize, marker: &str) {
        let known = self.texts.iter().position(|text| text == marker).unwrap_or_else(|| {
            self.texts.push(marker.to_owned());
            self.texts.len() - 1
        });
        self.of_cells.resize(cell, 0);
        self.of_cells.push(known as u8 + 1);
    }
}

impl Table {
    /// The table with a blank for each cell that is one of `markers`, outer spaces aside.
    pub(crate) fn with_blanks_for(mut self, markers: &[String]) -> Result<Self, Error> {
        let marker_in = |cell: &str| markers.iter().find(|marker| *marker == cell.trim());
        if markers.is_empty() || !self.cells.tail(0).any(|cell| marker_in(cell).is_some()) {
            return Ok(self);
        }
        let mut cells = TextColumn::default();
        for (position, cell) in self.cells.tail(0).enumerate() {
            let marker = marker_in(cell);
            if let Some(marker) = marker {
                self.markers.set(position, marker);
                self.unusable.remove(&position);
                if let Some(kind) = self.kinds.get_mut(position) {
                    *kind = CellKind::Text;
                }
            }
            let pushed = cells.push(if marker.is_some() { "" } else { cell });
            pushed.map_err(|full| Error::Source(Mistake::in_file(&self.file, full.to_string())))?;
        }
        // A row of totals is known by its blank cells, among other things.
        Ok(Self { cells, ..self }.with_totals_rows())
    }
}
