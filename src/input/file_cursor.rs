//! A reader that keeps its own place in a file, so that several can read one file at the same time.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;

pub(super) struct FileCursor<'a> {
    file: &'a File,
    offset: u64,
}

impl<'a> FileCursor<'a> {
    pub(super) fn new(file: &'a File, offset: u64) -> Self {
        Self { file, offset }
    }
}

impl Read for FileCursor<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.read_at(buffer, self.offset).inspect(|&count| self.offset += count as u64)
    }
}

impl Seek for FileCursor<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let offset = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::Current(distance) => self.offset.checked_add_signed(distance),
            SeekFrom::End(distance) => self.file.metadata()?.len().checked_add_signed(distance),
        };
        // The system takes offsets as signed numbers.
        self.offset = offset.filter(|&offset| i64::try_from(offset).is_ok()).ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.offset)
    }
}
