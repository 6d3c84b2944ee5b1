//! What each record adds to each total, by record number.
//!
//! Equal neighbours are stored once, so a plain count takes no room, and a sum takes 12 bytes a record.

use std::ops::Range;

use crate::xpath::Share;

/// A share that was never set is unknown.
#[derive(Debug, Default)]
pub(crate) struct Shares {
    records: u32,
    columns: Vec<Column>,
}

impl Shares {
    /// Adds a record that has no tree, so that no total over it can be judged.
    pub(crate) fn push_none(&mut self) {
        self.end_record();
    }

    /// Adds the records of the next batch.
    pub(crate) fn append(&mut self, other: Self) {
        let first = self.records;
        for (index, theirs) in other.columns.iter().enumerate() {
            let (column, mut start) = (self.column(index), first);
            for (&end, &code) in theirs.ends.iter().zip(&theirs.codes) {
                if let Some(share) = theirs.decoded(code) {
                    column.set(start..first + end, share);
                }
                start = first + end;
            }
        }
        self.records += other.records;
    }

    /// Sets a share of the record that [`Self::end_record`] will add.
    #[inline]
    pub(super) fn set(&mut self, column: usize, share: Share) {
        let record = self.records;
        self.column(column).set(record..record + 1, share);
    }

    pub(super) fn end_record(&mut self) {
        self.records += 1;
    }

    /// `None` if the share of one of the records is unknown.
    pub(super) fn merged(&self, column: usize, records: Range<u32>) -> Option<Share> {
        let column = self.columns.get(column)?;
        let (mut sum, mut next) = (Share::default(), records.start);
        let mut run = column.ends.partition_point(|&end| end <= next);
        while next < records.end {
            let (end, share) = (records.end.min(*column.ends.get(run)?), column.decoded(column.codes[run])?);
            sum = (next..end).fold(sum, |sum, _| sum.merge(share));
            (next, run) = (end, run + 1);
        }
        Some(sum)
    }

    #[inline]
    fn column(&mut self, index: usize) -> &mut Column {
        if index >= self.columns.len() {
            self.columns.resize_with(index + 1, Column::default);
        }
        &mut self.columns[index]
    }
}

const UNKNOWN: u64 = u64::MAX;
/// Marks a code that is a position in [`Column::wide`].
const WIDE: u64 = 1 << 63;

/// Runs of records that have the same share.
#[derive(Debug, Default)]
struct Column {
    /// The number of the record after each run.
    ends: Vec<u32>,
    codes: Vec<u64>,
    /// The shares that do not fit a code.
    wide: Vec<Share>,
}

impl Column {
    #[inline]
    fn set(&mut self, records: Range<u32>, share: Share) {
        if self.ends.last().copied().unwrap_or(0) < records.start {
            self.extend_to(records.start, UNKNOWN);
        }
        let code = share.packed().unwrap_or_else(|| {
            self.wide.push(share);
            WIDE | (self.wide.len() as u64 - 1)
        });
        self.extend_to(records.end, code);
    }

    #[inline]
    fn extend_to(&mut self, end: u32, code: u64) {
        match self.ends.last_mut() {
            Some(last) if self.codes.last() == Some(&code) => *last = end,
            _ => {
                self.ends.push(end);
                self.codes.push(code);
            }
        }
    }

    #[inline]
    fn decoded(&self, code: u64) -> Option<Share> {
        match code {
            UNKNOWN => None,
            WIDE.. => Some(self.wide[(code - WIDE) as usize]),
            _ => Some(Share::unpacked(code)),
        }
    }
}
