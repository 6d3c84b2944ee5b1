//! Keeps the printed records of a run in a spool until their envelopes are known.
//!
//! Where one file will hold them all, we reserve space for the envelope that we expect before and among them. If the
//! final envelope fits exactly, the spool is renamed to the output, not copied.

use std::fs::File;
use std::iter::Peekable;
use std::ops::Range;
use std::vec;

use crate::error::Error;
use crate::output::Spool;

pub(super) struct RecordSpool {
    spool: Spool,
    /// Where each record starts, up to the last that is kept, and where that one ends.
    starts: Vec<u64>,
    /// The bytes that are left free at the start of some records, in their order.
    reserved: Vec<(u32, usize)>,
    /// The predicted bytes of the envelope before records that are still to come.
    prediction: Peekable<vec::IntoIter<(u32, Vec<u8>)>>,
}

/// Records as they are written.
#[derive(Default)]
pub(super) struct Printed {
    pub xml: Vec<u8>,
    /// Each record, with the place in `xml` where it ends.
    pub ends: Vec<(u32, usize)>,
}

impl RecordSpool {
    pub(super) fn new(spool: Spool, records: usize) -> Self {
        let mut starts = Vec::with_capacity(records + 1);
        starts.push(0);
        Self { spool, starts, reserved: Vec::new(), prediction: Vec::new().into_iter().peekable() }
    }

    pub(super) fn file(&self) -> &File {
        self.spool.file()
    }

    pub(super) fn end(&self) -> u64 {
        self.starts[self.starts.len() - 1]
    }

    pub(super) fn has_reserved(&self) -> bool {
        !self.reserved.is_empty()
    }

    /// Sets the predicted envelope. Call it before the first record is added.
    pub(super) fn reserve(&mut self, prediction: Vec<(u32, Vec<u8>)>) {
        self.prediction = prediction.into_iter().peekable();
    }

    /// Adds the next printed records, leaving out those for which `keeps` is false.
    pub(super) fn add(&mut self, printed: Printed, keeps: impl Fn(u32) -> bool) -> Result<(), Error> {
        // Each range of records, with what comes before it.
        let mut ranges = Vec::<(Vec<u8>, Range<usize>)>::new();
        let mut start = 0;
        for (record, end) in printed.ends {
            let bytes = std::mem::replace(&mut start, end)..end;
            if !keeps(record) {
                continue;
            }
            let mut room = Vec::new();
            while let Some((_, expected)) = self.prediction.next_if(|&(first, _)| first <= record) {
                room.extend(expected);
            }
            if !room.is_empty() {
                self.reserved.push((record, room.len()));
            }
            self.starts.resize(record as usize + 1, self.end());
            self.starts.push(self.end() + (room.len() + bytes.len()) as u64);
            match ranges.last_mut().filter(|(_, last)| room.is_empty() && last.end == bytes.start) {
                Some((_, last)) => last.end = end,
                None => ranges.push((room, bytes)),
            }
        }
        let slices = ranges.iter().flat_map(|(room, bytes)| [&room[..], &printed.xml[bytes.clone()]]);
        match slices.filter(|slice| !slice.is_empty()).collect::<Vec<_>>()[..] {
            [only] => self.spool.add(only),
            ref several => self.spool.add(&several.concat()),
        }
        .map(drop)
    }

    /// The byte ranges of `records`. There is only one unless space is reserved among them. None if a record was not
    /// kept.
    pub(super) fn extents(&self, records: Range<u32>) -> Option<impl Iterator<Item = Range<u64>>> {
        let starts = self.starts.get(records.start as usize..=records.end as usize)?;
        let [first, last] = [records.start, records.end].map(|at| self.reserved.partition_point(|room| room.0 < at));
        let reserved =
            self.reserved[first..last].iter().map(|&(record, bytes)| (self.starts[record as usize], bytes as u64));
        let between = reserved
            .chain([(starts[starts.len() - 1], 0)])
            .scan(starts[0], |start, (room, bytes)| Some(std::mem::replace(start, room + bytes)..room));
        starts.is_sorted_by(|a, b| a < b).then(|| between.filter(|extent| !extent.is_empty()))
    }
}
