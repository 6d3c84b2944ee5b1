//! Columns whose values are not the table's cells: respelled, or computed.

use super::{Harm, Made, RowFault, Sources, cell_origin};
use crate::record::{RowId, SourceId, Wording};

pub(super) fn make_column(rows: u32, mut value: impl FnMut(u32, &mut String) -> Result<(), String>) -> Made {
    let (mut made, mut text) = (Made::default(), String::new());
    for row in 0..rows {
        text.clear();
        let stored = value(row, &mut text)
            .and_then(|()| made.values.push(&text).map_err(|full| format!("cannot be kept: {full}")));
        if let Err(misfit) = stored {
            made.misfits.insert(row, misfit);
            // There is always room for nothing.
            let _ = made.values.push("");
        }
    }
    made
}

impl Sources {
    /// A cell that does not fit a declared column rejects its row even if nothing reads it.
    pub(super) fn install(&mut self, source: SourceId, column: u16, made: Made, is_declared: bool) {
        let mut misfits: Vec<_> = made.misfits.iter().filter(|_| is_declared).collect();
        misfits.sort_unstable();
        for (&row, misfit) in misfits {
            let (origin, row) = (cell_origin(source, row, column), RowId { source, row });
            if self.harm(row) <= Some(Harm::BadCell) {
                self.add_fault(RowFault::new(row, origin, Harm::BadCell, Wording::AboutValue(misfit.clone())));
            }
        }
        self.list[source.index()].columns[usize::from(column)].made = Some(made);
    }
}
