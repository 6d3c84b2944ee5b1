//! What each record adds to each total, by record number.
//!
//! A plain count takes half a byte a record, and a sum of amounts about four.

use std::ops::Range;

use crate::model::Series;
use crate::xpath::PartialAggregate;

/// A partial aggregate that was never set is unknown.
#[derive(Debug, Default)]
pub(crate) struct PartialAggregates {
    records: u32,
    columns: Vec<Column>,
}

impl PartialAggregates {
    /// Adds a record that has no tree, so that no total over it can be validated.
    pub(crate) fn push_none(&mut self) {
        self.end_record();
    }

    /// Appends a batch that starts with the record `first`. Any records missing before it get unknown partial
    /// aggregates.
    pub(crate) fn append_at(&mut self, first: u32, other: &Self) {
        self.records = self.records.max(first);
        self.append(other);
    }

    /// Returns these partial aggregates, with each unknown one taken from `other`.
    pub(crate) fn or(&self, other: &Self) -> Self {
        let mut all = Self { records: self.records.max(other.records), columns: Vec::new() };
        for index in 0..self.columns.len().max(other.columns.len()) {
            for record in 0..all.records {
                if let Some(partial) =
                    [self, other].iter().find_map(|partials| partials.columns.get(index)?.get(record))
                {
                    all.column(index).set(record, partial);
                }
            }
        }
        all
    }

    /// Adds the records of the next batch.
    pub(crate) fn append(&mut self, other: &Self) {
        let first = self.records;
        for (index, theirs) in other.columns.iter().enumerate() {
            let column = self.column(index);
            for record in 0..theirs.len() {
                match theirs.packed(record) {
                    Some(packed) => column.set_packed(first + record, packed),
                    None => {
                        if let Some(partial) = theirs.get(record) {
                            column.set(first + record, partial);
                        }
                    }
                }
            }
        }
        self.records += other.records;
    }

    /// Sets a partial aggregate of the record that [`Self::end_record`] will add.
    #[inline]
    pub(crate) fn set(&mut self, column: usize, partial: PartialAggregate) {
        let record = self.records;
        self.column(column).set(record, partial);
    }

    pub(crate) fn end_record(&mut self) {
        self.records += 1;
    }

    /// `None` if the partial aggregate of one of the records is unknown.
    pub(crate) fn merged(&self, column: usize, records: Range<u32>) -> Option<PartialAggregate> {
        let column = self.columns.get(column)?;
        let (mut sum, mut run) = (PartialAggregate::default(), (0, 0));
        for record in records {
            let packed = column.packed(record);
            run = match packed.and_then(|packed| PartialAggregate::merge_packed(run, packed)) {
                Some(longer) => longer,
                None => {
                    sum = sum.merge(PartialAggregate::unpacked(run.0, run.1));
                    if packed.is_none() {
                        sum = sum.merge(column.get(record)?);
                    }
                    packed.unwrap_or_default()
                }
            };
        }
        Some(sum.merge(PartialAggregate::unpacked(run.0, run.1)))
    }

    #[inline]
    fn column(&mut self, index: usize) -> &mut Column {
        if index >= self.columns.len() {
            self.columns.resize_with(index + 1, Column::default);
        }
        &mut self.columns[index]
    }
}

/// The shape numbers of an unknown partial aggregate and of one stored in [`Column::wide`]. Packed shapes start at
/// `PACKED`.
const UNKNOWN: u64 = 0;
const WIDE: u64 = 1;
const PACKED: u64 = 2;

/// The partial aggregates of one total, by record. The column ends at the last record for which one is known.
#[derive(Debug, Default)]
struct Column {
    shapes: Series,
    /// For a wide partial aggregate, its position.
    digits: Series,
    wide: Vec<PartialAggregate>,
}

impl Column {
    fn len(&self) -> u32 {
        self.shapes.len() as u32
    }

    #[inline]
    fn set(&mut self, record: u32, partial: PartialAggregate) {
        match partial.packed() {
            Some(packed) => self.set_packed(record, packed),
            None => {
                self.store(record, WIDE, self.wide.len() as u64);
                self.wide.push(partial);
            }
        }
    }

    #[inline]
    fn set_packed(&mut self, record: u32, (shape, digits): (u64, u64)) {
        self.store(record, PACKED + shape, digits);
    }

    #[inline]
    fn store(&mut self, record: u32, shape: u64, digits: u64) {
        for _ in self.len()..record {
            self.shapes.push(UNKNOWN);
            self.digits.push(0);
        }
        self.shapes.push(shape);
        self.digits.push(digits);
    }

    #[inline]
    fn packed(&self, record: u32) -> Option<(u64, u64)> {
        Some((self.shapes.get(record as usize)?.checked_sub(PACKED)?, self.digits.get(record as usize)?))
    }

    #[inline]
    fn get(&self, record: u32) -> Option<PartialAggregate> {
        match (self.shapes.get(record as usize)?, self.digits.get(record as usize)?) {
            (UNKNOWN, _) => None,
            (WIDE, position) => Some(self.wide[position as usize]),
            (shape, digits) => Some(PartialAggregate::unpacked(shape - PACKED, digits)),
        }
    }
}
