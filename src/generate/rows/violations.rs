//! Describes what is wrong with a row, whatever the template makes of it.

use std::hash::Hash;

use super::{ByRow, row_of};
use crate::model::message::{Message, message};
use crate::model::{Origin, Place, RowId, SourceId, Wording};
use crate::spill::packed::{Pack, Packed, Packer, Unpacker};
use crate::xpath::Failure;

/// How much a violation affects, from the least to the most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Impact {
    /// The rest of its record can still be checked.
    BadCell,
    /// Some values of its record are [`Unknown`], and findings about them would only follow from this one.
    BadRow,
    /// An orphan or a duplicate: it is in no record.
    Detached,
}

/// The values that a violation leaves unknown.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Unknown {
    /// The rows of this source, and of those that are joined to it.
    Rows(SourceId),
    /// The computed columns of this source.
    Computed(SourceId),
}

#[derive(Debug, Clone)]
pub(crate) struct RowViolation {
    /// The row that is rejected for it.
    pub row: RowId,
    pub origin: Origin,
    pub impact: Impact,
    /// It means nothing for a [`Impact::BadCell`].
    pub unknown: Unknown,
    pub rule: &'static str,
    pub wording: Wording,
    pub value: Option<String>,
}

impl RowViolation {
    pub(in crate::generate) fn new(row: RowId, origin: Origin, impact: Impact, wording: Wording) -> Self {
        let origin = if row_of(origin).is_some() { origin } else { Place::Row(row).into() };
        Self { row, origin, impact, unknown: Unknown::Rows(row.source), rule: "source", wording, value: None }
    }
}

impl Pack for RowViolation {
    fn kind(&self) -> impl Hash + Eq {
        let column = if let Place::Cell(cell) = self.origin.place() { Some(cell.column) } else { None };
        (self.row.source, self.impact, self.unknown, self.rule, self.wording.follows_name, column)
    }

    fn pack(&self, model: &Self, out: &mut Packer<'_>) {
        out.put((self.row.row, self.origin));
        self.wording.pack(&model.wording, out);
        out.optional(&self.value, &model.value);
    }

    fn unpack<'a>(model: &'a Self, from: &mut Unpacker<'a>) -> Self {
        let (row, origin) = from.take();
        let wording = Wording::unpack(&model.wording, from);
        Self { row: RowId { row, ..model.row }, origin, wording, value: from.optional(&model.value), ..*model }
    }
}

/// They are packed because every row of a table can have one, as when a join has the wrong key.
pub(crate) type RowViolations = Packed<RowViolation>;

impl RowViolations {
    /// What one leaves unknown, if anything.
    pub(in crate::generate) fn unknown(&self, position: usize) -> Option<Unknown> {
        let violation = self.open(position).0;
        (violation.impact > Impact::BadCell).then_some(violation.unknown)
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

    pub(crate) fn by_origin(&self) -> ViolationsByOrigin {
        let origins = (0..self.len()).map(|position| (self.place(position).1, position));
        ViolationsByOrigin(origins.filter_map(|found| Some((row_of(found.0)?, found))).collect())
    }
}

pub(crate) struct ViolationsByOrigin(ByRow<(Origin, usize)>);

impl ViolationsByOrigin {
    /// The position of the last violation there.
    pub(crate) fn at(&self, origin: Origin) -> Option<usize> {
        self.0.of(row_of(origin)?).iter().rfind(|found| found.0 == origin).map(|found| found.1)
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
