//! What is wrong with a row, whatever the template makes of it.

use std::hash::Hash;

use super::{ByRow, Sources, row_of};
use crate::model::message::{Message, message};
use crate::model::{Origin, Place, RowId, Wording};
use crate::spill::packed::{Pack, Packed, Packer, Unpacker};
use crate::xpath::Failure;

/// From the least to the worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Harm {
    /// The rest of its record can still be checked.
    BadCell,
    /// Its record is rejected unseen, since any other finding would only follow from this one.
    RuleViolation,
    /// An orphan or a duplicate: it is in no record.
    Detached,
}

#[derive(Debug, Clone)]
pub(crate) struct RowViolation {
    /// The row that is rejected for it.
    pub row: RowId,
    pub origin: Origin,
    pub harm: Harm,
    pub rule: &'static str,
    pub wording: Wording,
    pub value: Option<String>,
}

impl RowViolation {
    pub(in crate::generate) fn new(row: RowId, origin: Origin, harm: Harm, wording: Wording) -> Self {
        let origin = if row_of(origin).is_some() { origin } else { Place::Row(row).into() };
        Self { row, origin, harm, rule: "source", wording, value: None }
    }
}

impl Pack for RowViolation {
    fn kind(&self) -> impl Hash + Eq {
        let column = if let Place::Cell(cell) = self.origin.place() { Some(cell.column) } else { None };
        (self.row.source, self.harm, self.rule, self.wording.follows_name, column)
    }

    fn pack(&self, model: &Self, out: &mut Packer<'_>) {
        out.put((self.row.row, self.origin));
        self.wording.pack(&model.wording, out);
        out.optional(&self.value, &model.value);
    }

    fn unpack<'a>(model: &'a Self, from: &mut Unpacker<'a>) -> Self {
        let ((row, origin), wording) = (from.take(), Wording::unpack(&model.wording, from));
        Self { row: RowId { row, ..model.row }, origin, wording, value: from.optional(&model.value), ..*model }
    }
}

/// Every row of a table can have one, as when a join has the wrong key.
pub(crate) type RowViolations = Packed<RowViolation>;

impl RowViolations {
    pub(in crate::generate) fn harm(&self, position: usize) -> Harm {
        self.open(position).0.harm
    }

    /// The row and the origin of one.
    fn place(&self, position: usize) -> (RowId, Origin) {
        let (model, mut from) = self.open(position);
        let (row, origin) = from.take();
        (RowId { row, ..model.row }, origin)
    }

    /// The row that each rejects.
    pub(in crate::generate) fn rows(&self) -> impl Iterator<Item = RowId> {
        (0..self.len()).map(|position| self.place(position).0)
    }

    pub(crate) fn by_origin(&self) -> FaultsByOrigin {
        let origins = (0..self.len()).map(|position| (self.place(position).1, position));
        FaultsByOrigin(origins.filter_map(|found| Some((row_of(found.0)?, found))).collect())
    }
}

pub(crate) struct FaultsByOrigin(ByRow<(Origin, usize)>);

impl FaultsByOrigin {
    /// The position of the last fault there.
    pub(crate) fn at(&self, origin: Origin) -> Option<usize> {
        self.0.of(row_of(origin)?).iter().rfind(|found| found.0 == origin).map(|found| found.1)
    }
}

impl Sources {
    pub(in crate::generate) fn add_violation(&mut self, fault: RowViolation) {
        self.worsen(fault.row, fault.harm);
        self.faults.push(&fault);
    }

    pub(super) fn worsen(&mut self, row: RowId, harm: Harm) {
        let source = &mut self.list[row.source.index()];
        for known in [&mut source.harm[row.row as usize], &mut source.worst_harm] {
            *known = (*known).max(Some(harm));
        }
    }

    pub(crate) fn faults(&self) -> &RowViolations {
        &self.faults
    }

    #[inline]
    pub(in crate::generate) fn harm(&self, row: RowId) -> Option<Harm> {
        self[row.source].harm[row.row as usize]
    }
}

/// A failure that begins with the value of a cell is worded so that it names the column too.
pub(in crate::generate) fn wording_of(failure: &Failure) -> Wording {
    match (&failure.value, &failure.value_is, failure.origin.place()) {
        (Some(value), Some(what), Place::Cell(_)) => {
            Wording::about_value(message!("is {}, which is {}", Message::value(value), what))
        }
        _ => Wording::whole(failure.message.clone()),
    }
}
