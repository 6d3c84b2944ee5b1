//! A nameless temporary file that is mapped into memory, and handed out in extents.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Mutex, PoisonError};

use memmap2::{MmapOptions, MmapRaw, UncheckedAdvice};
use rustix::fs::{FallocateFlags, fallocate};
use rustix::io::Errno;

pub(super) const EXTENT_BYTES: usize = 8 << 20;
/// Only addresses are set aside for it: the file grows as it is used.
const MOST_EXTENTS: usize = if usize::BITS < 64 { 128 } else { 32 << 10 };

pub(super) struct MappedFile {
    file: File,
    map: MmapRaw,
    length: Mutex<usize>,
    /// By extent.
    owners: Box<[AtomicU8]>,
}

impl MappedFile {
    pub(super) fn create() -> io::Result<Self> {
        let file = tempfile::tempfile()?;
        let map = MmapOptions::new().len(MOST_EXTENTS * EXTENT_BYTES).map_raw(&file)?;
        let owners = (0..MOST_EXTENTS).map(|_| AtomicU8::new(0)).collect();
        Ok(Self { file, map, length: Mutex::new(0), owners })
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
        Ok(self.map.as_mut_ptr().wrapping_add(start))
    }

    /// Has the system make the pages at these addresses now, where it can.
    pub(super) fn make_pages(&self, addresses: Range<usize>) {
        #[cfg(target_os = "linux")]
        let _ = self.map.advise_range(
            memmap2::Advice::PopulateRead,
            addresses.start - self.map.as_ptr().addr(),
            addresses.len(),
        );
        #[cfg(not(target_os = "linux"))]
        drop(addresses);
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
