//! The printed records of a run, which wait in a nameless file for their envelopes.
//!
//! Where one file will hold them all, the spool starts with room for what will probably come before them. If that
//! turns out to fit, the spool itself becomes the output, and nothing is copied.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::PathBuf;

use crate::error::Error;
use crate::workers;

/// The system takes a while to free more than this.
const SLOW_TO_FREE_BYTES: u64 = 8 << 20;

pub(super) struct Spool {
    pub file: File,
    /// Of the valid output, for errors.
    path: PathBuf,
    /// Where each record starts, up to the last that is kept, and where that one ends.
    starts: Vec<u64>,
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
        Self { file, path, starts }
    }

    fn end(&self) -> u64 {
        self.starts[self.starts.len() - 1]
    }

    /// Before the first record.
    pub(super) fn leave_room(&mut self, bytes: u64) -> Result<(), Error> {
        self.starts[0] = self.file.seek(SeekFrom::Start(bytes)).map_err(Error::writing(&self.path))?;
        Ok(())
    }

    /// Adds those of some later records that it `keeps`.
    pub(super) fn add(&mut self, printed: Printed, keeps: impl Fn(u32) -> bool) -> Result<(), Error> {
        let (mut slices, mut start, mut run) = (Vec::new(), 0, 0);
        for (record, end) in printed.ends {
            if keeps(record) {
                self.starts.resize(record as usize + 1, self.end());
                self.starts.push(self.end() + (end - start) as u64);
            } else {
                slices.push(io::IoSlice::new(&printed.xml[std::mem::replace(&mut run, end)..start]));
            }
            start = end;
        }
        slices.push(io::IoSlice::new(&printed.xml[run..]));
        slices.retain(|slice| !slice.is_empty());
        write_all(&mut self.file, &mut slices).map_err(Error::writing(&self.path))
    }

    /// The bytes of `records`; none if one of them is not here.
    pub(super) fn extent(&self, records: Range<u32>) -> Option<Range<u64>> {
        let starts = self.starts.get(records.start as usize..=records.end as usize)?;
        starts.is_sorted_by(|a, b| a < b).then(|| starts[0]..starts[starts.len() - 1])
    }

    /// The bytes of all its records.
    pub(super) fn whole(&self) -> Range<u64> {
        self.starts[0]..self.end()
    }

    /// Frees the file while the run goes on.
    pub(super) fn discard(self) {
        if self.end() > SLOW_TO_FREE_BYTES {
            workers::drop_aside(self);
        }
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
