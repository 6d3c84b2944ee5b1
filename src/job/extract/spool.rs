//! A temporary file in which runs of rows wait. Any thread may add to it.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::error::Error;

pub(in crate::job) struct Spool {
    file: File,
    /// What a failure is reported for.
    path: PathBuf,
    len: AtomicU64,
}

impl Spool {
    pub(in crate::job) fn new(file: File, path: PathBuf) -> Self {
        Self { file, path, len: AtomicU64::new(0) }
    }

    /// Says where the bytes are; none for no bytes.
    pub(in crate::job) fn add(&self, bytes: &[u8]) -> Result<Option<Range<u64>>, Error> {
        let start = self.len.fetch_add(bytes.len() as u64, Ordering::Relaxed);
        self.file.write_all_at(bytes, start).map_err(Error::writing(&self.path))?;
        Ok((!bytes.is_empty()).then_some(start..start + bytes.len() as u64))
    }

    /// Calls `visit` with the bytes of each extent.
    pub(in crate::job) fn read<'a>(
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
