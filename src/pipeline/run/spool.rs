//! The printed records of a run, which wait in a nameless file for their envelopes.

use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::path::PathBuf;

use crate::error::Error;

/// The system takes a while to free more than this.
const SLOW_TO_FREE_BYTES: u64 = 8 << 20;

pub(super) struct Spool {
    pub file: File,
    /// Of the valid output, for errors.
    path: PathBuf,
    /// Where each record starts, up to the last that is printed, and where that one ends.
    starts: Vec<u64>,
}

impl Spool {
    pub(super) fn new(file: File, path: PathBuf, records: usize) -> Self {
        let mut starts = Vec::with_capacity(records + 1);
        starts.push(0);
        Self { file, path, starts }
    }

    fn start(&self, record: u32) -> u64 {
        self.starts[(record as usize).min(self.starts.len() - 1)]
    }

    /// Adds later records. `ends` has each with the place in `xml` where it ends.
    pub(super) fn add(&mut self, xml: &[u8], ends: &[(u32, usize)]) -> Result<(), Error> {
        let length = self.start(u32::MAX);
        for &(record, end) in ends {
            self.starts.resize(record as usize + 1, self.start(u32::MAX));
            self.starts.push(length + end as u64);
        }
        self.file.write_all(xml).map_err(Error::writing(&self.path))
    }

    /// The bytes of those of `records` that were printed.
    pub(super) fn extent(&self, records: Range<u32>) -> Range<u64> {
        self.start(records.start)..self.start(records.end)
    }

    /// Frees the file while the run goes on.
    pub(super) fn discard(self) {
        if self.start(u32::MAX) > SLOW_TO_FREE_BYTES {
            let _ = std::thread::Builder::new().spawn(move || drop(self));
        }
    }
}
