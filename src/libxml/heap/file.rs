//! A nameless temporary file that is mapped into memory, and handed out in extents.

use std::fs::File;
use std::io;
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};

use memmap2::{MmapOptions, MmapRaw, UncheckedAdvice};
use rustix::fs::{FallocateFlags, fallocate};
use rustix::io::Errno;

pub(super) const EXTENT_BYTES: usize = 8 << 20;
/// The owner of the extents of large blocks.
pub(super) const LARGE_POOL: u8 = 0;
/// Only addresses are set aside for it: the file grows as it is used.
const MOST_EXTENTS: usize = if usize::BITS < 64 { 128 } else { 32 << 10 };

pub(super) struct MappedFile {
    file: File,
    map: MmapRaw,
    length: Mutex<usize>,
    /// The file has grown for a large block.
    has_grown: Condvar,
    /// By extent.
    owners: Box<[AtomicU8]>,
}

impl MappedFile {
    pub(super) fn create() -> io::Result<Self> {
        let file = tempfile::tempfile()?;
        let map = MmapOptions::new().len(MOST_EXTENTS * EXTENT_BYTES).map_raw(&file)?;
        let owners = (0..MOST_EXTENTS).map(|_| AtomicU8::new(0)).collect();
        Ok(Self { file, map, length: Mutex::new(0), has_grown: Condvar::new(), owners })
    }

    /// Adds `bytes` of zeros, a multiple of [`EXTENT_BYTES`]. The disk is claimed now, since a full one would
    /// otherwise show as a crash on some later write.
    pub(super) fn extend(&self, bytes: usize, owner: u8) -> Result<*mut u8, Errno> {
        let mut length = self.length.lock().unwrap_or_else(PoisonError::into_inner);
        let (start, end) = (*length, length.saturating_add(bytes));
        let owners = self.owners.get(start / EXTENT_BYTES..end / EXTENT_BYTES).ok_or(Errno::FBIG)?;
        if bytes > 0 {
            fallocate(&self.file, FallocateFlags::empty(), start as u64, bytes as u64)?;
        }
        owners.iter().for_each(|extent| extent.store(owner, Ordering::Relaxed));
        *length = end;
        if owner == LARGE_POOL {
            self.has_grown.notify_one();
        }
        Ok(self.map.as_mut_ptr().wrapping_add(start))
    }

    /// For a thread of its own. Has the system make the pages of each large block while the first of them are being filled.
    #[cfg(target_os = "linux")]
    pub(super) fn prepare_pages(&self) -> ! {
        // Other threads cannot map memory during a step.
        const STEP_BYTES: usize = 1 << 20;
        let mut ready = 0;
        loop {
            let length = self.length.lock().unwrap_or_else(PoisonError::into_inner);
            let end = *self.has_grown.wait_while(length, |end| *end == ready).unwrap_or_else(PoisonError::into_inner);
            for start in (std::mem::replace(&mut ready, end)..end).step_by(STEP_BYTES) {
                let _ = self.map.advise_range(memmap2::Advice::PopulateRead, start, STEP_BYTES);
            }
        }
    }

    /// Whose extent an address lies in; none outside the file.
    #[inline]
    pub(super) fn owner(&self, address: *mut u8) -> Option<u8> {
        let offset = address.addr().wrapping_sub(self.map.as_ptr().addr());
        Some(self.owners.get(offset / EXTENT_BYTES)?.load(Ordering::Relaxed))
    }

    /// Leaves every page to the system, which writes it out when it needs the room, and brings it back on next use.
    pub(super) fn release_pages(&self) {
        // SAFETY: the mapping is shared, so each page keeps its content in the file.
        let _ = unsafe { self.map.unchecked_advise(UncheckedAdvice::DontNeed) };
    }
}
