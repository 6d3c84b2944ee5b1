//! Stores columns whose values are not the table's cells, because they are respelled or computed.

use super::{Impact, RowViolation, Sources, cell_origin};
use crate::input::table::TextColumn;
use crate::model::message::{Message, message};
use crate::model::{RowId, SourceId, Wording};
use crate::spill::grouped::Grouped;
use crate::spill::packed::Packed;

#[derive(Default)]
pub(super) struct DerivedColumn {
    /// A row that has an error has an empty value.
    pub values: TextColumn,
    /// Why a row has no value. The words follow the column's name.
    errors: Packed<Message>,
    error_of_row: Grouped<u32>,
}

impl DerivedColumn {
    #[inline]
    pub(super) fn value(&self, row: u32) -> Result<&str, Box<Message>> {
        match self.values.get(row) {
            "" if let [error] = self.error_of_row.of(row) => Err(Box::new(self.errors.get(*error as usize))),
            value => Ok(value),
        }
    }
}

pub(super) fn derive_column(
    rows: u32,
    mut value: impl FnMut(u32, &mut String) -> Result<(), Message>,
) -> DerivedColumn {
    let mut derived = DerivedColumn::default();
    let mut text = String::new();
    let mut error_rows = Vec::new();
    for row in 0..rows {
        text.clear();
        let stored = value(row, &mut text)
            .and_then(|()| derived.values.push(&text).map_err(|full| message!("cannot be kept: {}", full)));
        if let Err(error) = stored {
            error_rows.push(row);
            derived.errors.push(&error);
            // Pushing an empty text cannot fail.
            let _ = derived.values.push("");
        }
    }
    DerivedColumn { error_of_row: error_rows.into_iter().zip(0..).collect(), ..derived }
}

/// A cell that does not fit a declared column rejects its row even if nothing reads it.
pub(super) fn install(sources: &mut Sources, source: SourceId, column: u16, derived: DerivedColumn, is_declared: bool) {
    if is_declared {
        for ((row, _), error) in derived.error_of_row.groups().zip(derived.errors.iter()) {
            let origin = cell_origin(source, row, column);
            let row = RowId { source, row };
            if sources.impact(row) <= Some(Impact::BadCell) {
                sources.add_violation(RowViolation::new(row, origin, Impact::BadCell, Wording::about_value(error)));
            }
        }
    }
    sources.list[source.index()].columns[usize::from(column)].derived = Some(derived);
}
