//! A nameless temporary file in which the bytes of an output wait until it is known which of them are written.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::error::Error;

/// Any thread may add to it and read from it.
#[derive(Debug)]
pub(crate) struct Spool {
    file: File,
    /// The path that error messages name.
    path: PathBuf,
    len: AtomicU64,
}

impl Spool {
    pub(crate) fn new(file: File, path: PathBuf) -> Self {
        Self { file, path, len: AtomicU64::new(0) }
    }

    pub(crate) fn file(&self) -> &File {
        &self.file
    }

    /// Appends the bytes and returns their range, or `None` if there are none.
    pub(crate) fn add(&self, bytes: &[u8]) -> Result<Option<Range<u64>>, Error> {
        let start = self.len.fetch_add(bytes.len() as u64, Ordering::Relaxed);
        self.file.write_all_at(bytes, start).map_err(Error::writing(&self.path))?;
        Ok((!bytes.is_empty()).then_some(start..start + bytes.len() as u64))
    }

    /// Calls `visit` with the bytes of each extent.
    pub(crate) fn read<'a>(
        &self,
        extents: impl IntoIterator<Item = &'a Range<u64>>,
        mut visit: impl FnMut(&[u8]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut bytes = Vec::new();
        extents.into_iter().try_for_each(|extent| {
            bytes.resize((extent.end - extent.start) as usize, 0);
            self.file.read_exact_at(&mut bytes, extent.start).map_err(Error::reading(&self.path))?;
            visit(&bytes)
        })
    }
}
