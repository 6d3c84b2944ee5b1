//! What is wrong with a row, whatever the template makes of it.

use super::{Sources, row_of};
use crate::record::{Origin, Place, RowId, Wording};
use crate::wording::quoted;
use crate::xpath::Failure;

/// From the least to the worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Harm {
    /// The rest of its record can still be checked.
    BadCell,
    /// Its record is rejected unseen, since any other finding would only follow from this one.
    Broken,
    /// An orphan or a duplicate: it is in no record.
    Detached,
}

#[derive(Debug, Clone)]
pub(crate) struct RowFault {
    /// The row that is rejected for it.
    pub row: RowId,
    pub origin: Origin,
    pub harm: Harm,
    pub rule: &'static str,
    pub wording: Wording,
    pub value: Option<String>,
}

impl RowFault {
    pub(in crate::generate) fn new(row: RowId, origin: Origin, harm: Harm, wording: Wording) -> Self {
        let origin = if row_of(origin).is_some() { origin } else { Place::Row(row).into() };
        Self { row, origin, harm, rule: "source", wording, value: None }
    }
}

impl Sources {
    pub(in crate::generate) fn add_fault(&mut self, fault: RowFault) {
        self.worsen(fault.row, fault.harm);
        self.faults.push(fault);
    }

    pub(super) fn worsen(&mut self, row: RowId, harm: Harm) {
        let source = &mut self.list[row.source.index()];
        for known in [&mut source.harm[row.row as usize], &mut source.worst_harm] {
            *known = (*known).max(Some(harm));
        }
    }

    pub(crate) fn faults(&self) -> &[RowFault] {
        &self.faults
    }

    #[inline]
    pub(in crate::generate) fn harm(&self, row: RowId) -> Option<Harm> {
        self[row.source].harm[row.row as usize]
    }
}

/// A failure that begins with the value of a cell is worded so that it names the column too.
pub(in crate::generate) fn wording_of(failure: &Failure) -> Wording {
    let value = failure.value.as_deref().filter(|_| matches!(failure.origin.place(), Place::Cell(_))).map(quoted);
    let about =
        |value| Some(format!("is {value}, which is {}", failure.message.strip_prefix(&format!("{value} is "))?));
    value.and_then(about).map_or_else(|| Wording::Whole(failure.message.clone()), Wording::AboutValue)
}
