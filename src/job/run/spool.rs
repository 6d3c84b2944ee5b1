//! The printed records of a run, which wait in a nameless file for their envelopes.
//!
//! Where one file will hold them all, the spool has room for what will probably come before and among them. If that
//! turns out to fit, the spool itself becomes the output, and nothing is copied.

use std::fs::File;
use std::io::{self, Write};
use std::iter::Peekable;
use std::ops::Range;
use std::path::PathBuf;
use std::vec;

use crate::error::Error;

pub(super) struct Spool {
    pub file: File,
    /// Of the valid output, for errors.
    path: PathBuf,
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

impl Spool {
    pub(super) fn new(file: File, path: PathBuf, records: usize) -> Self {
        let mut starts = Vec::with_capacity(records + 1);
        starts.push(0);
        Self { file, path, starts, rooms: Vec::new(), forecast: Vec::new().into_iter().peekable() }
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
        // Each stretch of the records, with what comes before it.
        let (mut stretches, mut start) = (Vec::<(Vec<u8>, Range<usize>)>::new(), 0);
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
            match stretches.last_mut().filter(|(_, last)| room.is_empty() && last.end == bytes.start) {
                Some((_, last)) => last.end = end,
                None => stretches.push((room, bytes)),
            }
        }
        let slices = stretches.iter().flat_map(|(room, bytes)| [&room[..], &printed.xml[bytes.clone()]]);
        let mut slices: Vec<_> = slices.filter(|slice| !slice.is_empty()).map(io::IoSlice::new).collect();
        write_all(&mut self.file, &mut slices).map_err(Error::writing(&self.path))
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

fn write_all(file: &mut File, mut slices: &mut [io::IoSlice<'_>]) -> io::Result<()> {
    while !slices.is_empty() {
        match file.write_vectored(slices) {
            Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
            Ok(written) => io::IoSlice::advance_slices(&mut slices, written),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
