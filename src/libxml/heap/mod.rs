//! A heap that goes on in a temporary file past a limit.
//!
//! Tables, joins, groups, sort keys and findings are all plain values on the heap. So one mechanism spills them all,
//! and no result can depend on whether they were spilled. Under half of the limit is ordinary memory; the rest is for the
//! program, libxml2, and the pages of the file that are in use.

mod file;
mod keeper;
mod limit;
mod spill;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicIsize, AtomicUsize, Ordering::Relaxed};
use std::{io, ptr};

pub use limit::{BadMemoryLimit, MemoryLimit};
use spill::Spill;

/// A thread reports what it holds in steps of this size, so that threads do not fight over the count.
const REPORT_BYTES: isize = 64 << 10;

/// Roughly what the code, the stacks and a schema take.
const PROGRAM_BYTES: usize = 24 << 20;
/// Most blocks under this size are soon freed, which is quicker in ordinary memory. So they have some room of their own.
const SMALL_BYTES: usize = 8 << 10;
/// The system gives blocks up to this size without a lock, but takes one to resize them.
const QUICK_BYTES: usize = 512;

static LIMIT: AtomicUsize = AtomicUsize::new(MemoryLimit::DEFAULT.bytes());
/// Between these, [`Heap::make_room`] moves the limit.
static LEAST: AtomicUsize = AtomicUsize::new(0);
static MOST: AtomicUsize = AtomicUsize::new(0);
/// Bytes of ordinary memory.
static HELD: AtomicIsize = AtomicIsize::new(0);
static SPILL: OnceLock<Spill> = OnceLock::new();

thread_local! {
    static UNREPORTED: Cell<isize> = const { Cell::new(0) };
    static STAYS_AT_HAND: Cell<bool> = const { Cell::new(false) };
}

/// The allocator that keeps a program within [`Options::memory`](crate::Options::memory). It is the system's until
/// that limit comes near, and then goes on in a nameless file in the temporary folder.
///
/// ```
/// #[global_allocator]
/// static HEAP: xmlgate::Heap = xmlgate::Heap;
/// # fn main() {}
/// ```
///
/// The limit is that of the whole process, and of the last run that started. A child of `fork` shares what was spilled.
#[derive(Debug, Clone, Copy)]
pub struct Heap;

/// Why the limit could not be kept.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Excess {
    #[error("memory has no limit, since this program does not use xmlgate::Heap as its allocator")]
    OtherAllocator,
    #[error(
        "memory went past its limit, since {folder} takes no temporary file ({0}); set TMPDIR to a folder on a disk with room",
        folder = std::env::temp_dir().display()
    )]
    NoFile(io::Error),
}

impl Heap {
    /// The limit starts at `least`, unless that is more than `most`.
    pub(crate) fn limit(least: MemoryLimit, most: MemoryLimit) -> Result<(), Excess> {
        let before = UNREPORTED.get();
        let probe = std::hint::black_box(Box::new(0_u8));
        if UNREPORTED.get() == before && SPILL.get().is_none() {
            return Err(Excess::OtherAllocator);
        }
        drop(probe);
        SPILL.get_or_init(|| Spill::new(&LIMIT));
        LEAST.store(least.bytes(), Relaxed);
        MOST.store(most.bytes(), Relaxed);
        LIMIT.store(least.min(most).bytes(), Relaxed);
        Ok(())
    }

    /// Raises the limit, as far as it may go, for this much that is read in no order and so would spill badly.
    pub(crate) fn make_room(bytes: usize) {
        let wanted = LEAST.load(Relaxed).saturating_add(bytes.saturating_mul(2));
        LIMIT.fetch_max(wanted.min(MOST.load(Relaxed)), Relaxed);
    }

    /// What `make` allocates is never spilled. It is for a small index that is used in no order all the time.
    pub(crate) fn at_hand<T>(make: impl FnOnce() -> T) -> T {
        STAYS_AT_HAND.set(true);
        let made = make();
        STAYS_AT_HAND.set(false);
        made
    }

    /// For each turn of a loop that keeps all cores busy, or reads a few bytes from many places. It brings spilled
    /// pages back faster than another thread could be sure to notice.
    pub(crate) fn pace() {
        SPILL.get().and_then(Spill::keeper).into_iter().for_each(keeper::Keeper::help);
    }

    /// Says that a block of this many `bytes` will now be filled. If it is spilled, another thread has the system make its
    /// pages meanwhile.
    pub(crate) fn will_fill(block: *const u8, bytes: usize) {
        owner_of(block.cast_mut()).into_iter().for_each(|spill| spill.prepare(block.addr()..block.addr() + bytes));
    }

    pub(crate) fn limit_bytes() -> usize {
        LIMIT.load(Relaxed)
    }

    /// Says so if something had to stay in memory since the last call.
    pub(crate) fn take_excess() -> Option<Excess> {
        SPILL.get()?.take_failure().map(Excess::NoFile)
    }
}

#[inline]
fn count(bytes: isize) {
    let unreported = UNREPORTED.get() + bytes;
    if unreported.abs() < REPORT_BYTES {
        UNREPORTED.set(unreported);
    } else {
        UNREPORTED.set(0);
        HELD.fetch_add(unreported, Relaxed);
    }
}

/// A block of `size` that adds `growth`, in the file; none if it belongs in ordinary memory, or the file has no room.
/// Large blocks go first, since they are mostly read from end to end.
#[inline]
fn spilled(size: usize, growth: usize, align: usize) -> Option<*mut u8> {
    let limit = LIMIT.load(Relaxed);
    let share = limit.saturating_sub(PROGRAM_BYTES) / 8 * 3 + if size < SMALL_BYTES { limit / 16 } else { 0 };
    if size <= limit / 8 && growth.saturating_add_signed(HELD.load(Relaxed)) <= share {
        return None;
    }
    SPILL.get().filter(|_| !STAYS_AT_HAND.get())?.allocate(size, align)
}

#[inline]
fn owner_of(block: *mut u8) -> Option<&'static Spill> {
    SPILL.get().filter(|spill| spill.holds(block))
}

// SAFETY: each block comes from `System` or from the spill, and its address tells which one it must go back to.
// Nothing here allocates or unwinds.
unsafe impl GlobalAlloc for Heap {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        spilled(layout.size(), layout.size(), layout.align()).unwrap_or_else(|| {
            count(layout.size().cast_signed());
            // SAFETY: the caller's promises are passed on.
            unsafe { System.alloc(layout) }
        })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        if let Some(block) = spilled(layout.size(), layout.size(), layout.align()) {
            // SAFETY: the block is new, and of this size.
            unsafe { block.write_bytes(0, layout.size()) };
            return block;
        }
        count(layout.size().cast_signed());
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc_zeroed(layout) }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if let Some(spill) = owner_of(block) {
            // SAFETY: the spill gave this block, for this layout.
            return unsafe { spill.free(block, layout) };
        }
        count(-layout.size().cast_signed());
        // SAFETY: any other block is the system's.
        unsafe { System.dealloc(block, layout) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller promises a size that makes a layout.
        let new = || unsafe { self.alloc(Layout::from_size_align_unchecked(size, layout.align())) };
        let moved = match owner_of(block) {
            _ if size <= QUICK_BYTES => new(),
            // SAFETY: the spill gave this block, for this layout.
            Some(spill) => match unsafe { spill.resize(block, layout, size) } {
                Some(resized) => return resized,
                None => new(),
            },
            None => match spilled(size, size.saturating_sub(layout.size()), layout.align()) {
                Some(moved) => moved,
                None => {
                    count(size.cast_signed() - layout.size().cast_signed());
                    // SAFETY: the block is the system's, and the caller's promises are passed on.
                    return unsafe { System.realloc(block, layout, size) };
                }
            },
        };
        if !moved.is_null() {
            // SAFETY: the two blocks are live and apart, and each has at least the bytes that are copied.
            unsafe {
                ptr::copy_nonoverlapping(block, moved, size.min(layout.size()));
                self.dealloc(block, layout);
            }
        }
        moved
    }
}
