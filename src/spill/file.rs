//! Nameless temporary files that are written with ordinary writes and mapped read-only.
//!
//! A full disk is thus an error of the write, and the system may drop the mapped pages whenever it needs the room.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use memmap2::{MmapOptions, MmapRaw};

/// Each file is freed with the last of its blocks, so the disk is given back in steps of this size.
const FILE_BYTES: usize = 8 << 20;
/// Every block starts at a multiple of this.
pub(super) const ALIGNMENT: usize = 8;

#[derive(Default)]
pub(super) struct SpillFiles {
    /// The file that is being filled. Earlier files are closed, and stay alive through their mappings.
    open: Mutex<Option<OpenFile>>,
    failure: OnceLock<io::Error>,
}

struct OpenFile {
    file: File,
    map: Arc<MmapRaw>,
    used: usize,
}

/// Bytes in a mapping that are written, and will not be written again.
pub(super) struct Written {
    pub map: Arc<MmapRaw>,
    pub offset: usize,
}

impl SpillFiles {
    /// Returns `None` if the write fails. After one failure, no more writes are tried.
    pub(super) fn write(&self, bytes: &[u8]) -> Option<Written> {
        if self.failure.get().is_some() {
            return None;
        }
        self.try_write(bytes).map_err(|error| self.failure.set(error)).ok()
    }

    pub(super) fn failure(&self) -> Option<&io::Error> {
        self.failure.get()
    }

    fn try_write(&self, bytes: &[u8]) -> io::Result<Written> {
        let mut open = self.open.lock().unwrap_or_else(PoisonError::into_inner);
        let open = match &mut *open {
            Some(open) if open.used + bytes.len() <= open.map.len() => open,
            full => full.insert(OpenFile::create(bytes.len().max(FILE_BYTES))?),
        };
        let offset = open.used;
        open.file.write_all_at(bytes, offset as u64)?;
        open.used = (offset + bytes.len()).next_multiple_of(ALIGNMENT);
        Ok(Written { map: Arc::clone(&open.map), offset })
    }
}

impl OpenFile {
    fn create(bytes: usize) -> io::Result<Self> {
        let file = tempfile::tempfile()?;
        file.set_len(bytes as u64)?;
        let map = Arc::new(MmapOptions::new().len(bytes).map_raw_read_only(&file)?);
        Ok(Self { file, map, used: 0 })
    }
}
