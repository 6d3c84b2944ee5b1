//! The printed records of a run, which wait in a spool for their envelopes.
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
    rooms: Vec<(u32, usize)>,
    /// What is expected before each of some later records.
    forecast: Peekable<vec::IntoIter<(u32, Vec<u8>)>>,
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
        Self { spool, starts, rooms: Vec::new(), forecast: Vec::new().into_iter().peekable() }
    }

    pub(super) fn file(&self) -> &File {
        self.spool.file()
    }

    pub(super) fn end(&self) -> u64 {
        self.starts[self.starts.len() - 1]
    }

    pub(super) fn has_room(&self) -> bool {
        !self.rooms.is_empty()
    }

    /// Before the first record.
    pub(super) fn leave_room(&mut self, forecast: Vec<(u32, Vec<u8>)>) {
        self.forecast = forecast.into_iter().peekable();
    }

    /// Adds those of some later records that it `keeps`.
    pub(super) fn add(&mut self, printed: Printed, keeps: impl Fn(u32) -> bool) -> Result<(), Error> {
        // Each range of records, with what comes before it.
        let (mut ranges, mut start) = (Vec::<(Vec<u8>, Range<usize>)>::new(), 0);
        for (record, end) in printed.ends {
            let bytes = std::mem::replace(&mut start, end)..end;
            if !keeps(record) {
                continue;
            }
            let mut room = Vec::new();
            while let Some((_, expected)) = self.forecast.next_if(|&(first, _)| first <= record) {
                room.extend(expected);
            }
            self.rooms.extend((!room.is_empty()).then_some((record, room.len())));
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

    /// The bytes of `records`, in one piece unless there is room among them; none if one of them is not here.
    pub(super) fn extents(&self, records: Range<u32>) -> Option<impl Iterator<Item = Range<u64>>> {
        let starts = self.starts.get(records.start as usize..=records.end as usize)?;
        let [first, last] = [records.start, records.end].map(|at| self.rooms.partition_point(|room| room.0 < at));
        let rooms = self.rooms[first..last].iter().map(|&(record, bytes)| (self.starts[record as usize], bytes as u64));
        let between = rooms
            .chain([(starts[starts.len() - 1], 0)])
            .scan(starts[0], |start, (room, bytes)| Some(std::mem::replace(start, room + bytes)..room));
        starts.is_sorted_by(|a, b| a < b).then(|| between.filter(|extent| !extent.is_empty()))
    }
}
