//! Columns whose values are not the table's cells: respelled, or computed.

use super::{Harm, RowViolation, Sources, cell_origin};
use crate::input::table::TextColumn;
use crate::model::message::{Message, message};
use crate::model::{RowId, SourceId, Wording};
use crate::spill::grouped::Grouped;
use crate::spill::packed::Packed;

#[derive(Default)]
pub(super) struct Made {
    /// Empty for a misfit.
    pub values: TextColumn,
    /// Why a row has no value. The words follow the column's name.
    misfits: Packed<Message>,
    misfit_of_row: Grouped<u32>,
}

impl Made {
    #[inline]
    pub(super) fn value(&self, row: u32) -> Result<&str, Box<Message>> {
        match self.values.get(row) {
            "" if let [misfit] = self.misfit_of_row.of(row) => Err(Box::new(self.misfits.get(*misfit as usize))),
            value => Ok(value),
        }
    }
}

pub(super) fn make_column(rows: u32, mut value: impl FnMut(u32, &mut String) -> Result<(), Message>) -> Made {
    let (mut made, mut text, mut misfit_rows) = (Made::default(), String::new(), Vec::new());
    for row in 0..rows {
        text.clear();
        let stored = value(row, &mut text)
            .and_then(|()| made.values.push(&text).map_err(|full| message!("cannot be kept: {}", full)));
        if let Err(misfit) = stored {
            misfit_rows.push(row);
            made.misfits.push(&misfit);
            // There is always room for nothing.
            let _ = made.values.push("");
        }
    }
    Made { misfit_of_row: misfit_rows.into_iter().zip(0..).collect(), ..made }
}

impl Sources {
    /// A cell that does not fit a declared column rejects its row even if nothing reads it.
    pub(super) fn install(&mut self, source: SourceId, column: u16, made: Made, is_declared: bool) {
        for ((row, _), misfit) in made.misfit_of_row.groups().zip(made.misfits.iter()).take_while(|_| is_declared) {
            let (origin, row) = (cell_origin(source, row, column), RowId { source, row });
            if self.harm(row) <= Some(Harm::BadCell) {
                self.add_violation(RowViolation::new(row, origin, Harm::BadCell, Wording::about_value(misfit)));
            }
        }
        self.list[source.index()].columns[usize::from(column)].made = Some(made);
    }
}
