//! Keeps the bulk of a run within its limit on memory: the cells of tables, and the lists of findings and rejects.
//!
//! Their owners fill a small buffer and turn it into a [`Block`], which never changes again. A block stays in memory
//! while the run's budget has room, and otherwise goes to a temporary file. Both read alike, so no result can depend on
//! the limit.

mod block;
mod file;
pub(crate) mod grouped;
mod limit;
pub(crate) mod packed;

use std::cell::RefCell;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub(crate) use block::Block;
use file::SpillFiles;
pub use limit::{BadMemoryLimit, MemoryLimit};

/// Blocks may use the limit divided by this. The rest is for the program, its workers, keys and indexes.
const BLOCK_DIVISOR: usize = 4;

thread_local! {
    static CURRENT: RefCell<Option<Arc<Budget>>> = const { RefCell::new(None) };
}

/// The memory of one run, and the files that take what is past it.
pub(crate) struct Budget {
    most_bytes: usize,
    held_bytes: Arc<AtomicUsize>,
    files: SpillFiles,
}

/// Why blocks stayed in memory past the limit.
#[derive(Debug, thiserror::Error)]
#[error(
    "memory went past its limit, since {folder} takes no temporary file ({0}); set TMPDIR to a folder on a disk with room",
    folder = std::env::temp_dir().display()
)]
pub(crate) struct SpillFailure<'a>(&'a io::Error);

impl Budget {
    pub(crate) fn new(limit: MemoryLimit) -> Arc<Self> {
        Self::of_bytes(limit.bytes() / BLOCK_DIVISOR)
    }

    /// Keeps at most this much of its blocks in memory.
    pub(crate) fn of_bytes(most_bytes: usize) -> Arc<Self> {
        Arc::new(Self { most_bytes, held_bytes: Arc::default(), files: SpillFiles::default() })
    }

    /// The budget of the run that this thread works for. Without one, every block stays in memory.
    pub(crate) fn current() -> Option<Arc<Self>> {
        CURRENT.with_borrow(Clone::clone)
    }

    /// Makes this the thread's budget until the result is dropped.
    pub(crate) fn enter(self: Arc<Self>) -> Entered {
        Entered { outer: CURRENT.replace(Some(self)) }
    }

    pub(crate) fn most_bytes(&self) -> usize {
        self.most_bytes
    }

    pub(crate) fn failure(&self) -> Option<SpillFailure<'_>> {
        self.files.failure().map(SpillFailure)
    }

    fn has_room(&self, bytes: usize) -> bool {
        self.held_bytes.load(Relaxed) + bytes <= self.most_bytes
    }

    fn reserve(&self, bytes: usize) -> Reservation {
        self.held_bytes.fetch_add(bytes, Relaxed);
        Reservation { held_bytes: Arc::clone(&self.held_bytes), bytes }
    }
}

#[must_use]
pub(crate) struct Entered {
    outer: Option<Arc<Budget>>,
}

impl Drop for Entered {
    fn drop(&mut self) {
        CURRENT.set(self.outer.take());
    }
}

/// Bytes that count against a budget until this is dropped.
struct Reservation {
    held_bytes: Arc<AtomicUsize>,
    bytes: usize,
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.held_bytes.fetch_sub(self.bytes, Relaxed);
    }
}
