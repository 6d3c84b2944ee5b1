//! Blocks in the mapped file.
//!
//! What the allocator calls must not allocate.

use std::alloc::Layout;
use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU8, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, Sender};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{self, Thread};
use std::{io, ptr};

use dlmalloc::Dlmalloc;
use rustix::io::Errno;

use super::file::{EXTENT_BYTES, MappedFile};
use super::keeper::Keeper;

/// Threads take small blocks from different pools, so that they do not wait for each other.
const POOLS: u8 = 16;
/// Blocks of this size all come from the first pool, where any thread can use one again.
const LARGE_BYTES: usize = 1 << 20;
/// At a time. Other threads cannot map memory meanwhile.
const PREPARED_BYTES: usize = 1 << 20;

/// The number of the system's last refusal, or 0.
static FAILURE: AtomicI32 = AtomicI32::new(0);

thread_local! {
    /// 0 until the thread has one.
    static OWN_POOL: Cell<u8> = const { Cell::new(0) };
}

pub(super) struct Spill {
    /// It is made before it is needed, since the allocator itself cannot.
    open: Result<Open, Errno>,
    is_used: AtomicBool,
}

struct Open {
    file: &'static MappedFile,
    pools: Vec<Mutex<Dlmalloc<Extents>>>,
    threads_seen: AtomicU8,
    keeper: &'static Keeper,
    /// Sleeps until the file is first used.
    watcher: Thread,
    /// To the thread that makes pages ahead of their use, once there is one.
    wanted: OnceLock<Sender<Range<usize>>>,
}

impl Spill {
    pub(super) fn new(limit: &'static AtomicUsize) -> Self {
        let open = Open::new(limit).map_err(|error| Errno::from_io_error(&error).unwrap_or(Errno::NOENT));
        Self { open, is_used: AtomicBool::new(false) }
    }

    pub(super) fn take_failure(&self) -> Option<io::Error> {
        Some(FAILURE.swap(0, Relaxed)).filter(|&code| code != 0).map(io::Error::from_raw_os_error)
    }

    /// None while nothing was spilled.
    pub(super) fn keeper(&self) -> Option<&Keeper> {
        Some(self.open.as_ref().ok().filter(|_| self.is_used.load(Relaxed))?.keeper)
    }

    /// For the addresses of one of its blocks.
    pub(super) fn prepare(&self, addresses: Range<usize>) {
        let Ok(&Open { file, keeper, ref wanted, .. }) = self.open.as_ref() else { return };
        let start = || {
            let (sender, blocks) = mpsc::channel::<Range<usize>>();
            let _ = thread::Builder::new().spawn(move || {
                for block in blocks {
                    for start in block.clone().step_by(PREPARED_BYTES) {
                        file.make_pages(start..block.end.min(start + PREPARED_BYTES));
                        keeper.help();
                    }
                }
            });
            sender
        };
        let _ = wanted.get_or_init(start).send(addresses);
    }

    #[inline]
    pub(super) fn holds(&self, block: *mut u8) -> bool {
        self.open.as_ref().is_ok_and(|open| open.file.owner(block).is_some())
    }

    #[inline(never)]
    pub(super) fn allocate(&self, size: usize, align: usize) -> Option<*mut u8> {
        let open = self.open.as_ref().map_err(|&error| fail(error)).ok()?;
        if !self.is_used.load(Relaxed) {
            self.is_used.store(true, Relaxed);
            open.watcher.unpark();
        }
        if OWN_POOL.get() == 0 {
            OWN_POOL.set(1 + open.threads_seen.fetch_add(1, Relaxed) % (POOLS - 1));
        }
        let mut pool = open.pool(if size < LARGE_BYTES { OWN_POOL.get() } else { 0 })?;
        // SAFETY: the alignment is that of a layout.
        Some(unsafe { pool.malloc(size, align) }).filter(|block| !block.is_null())
    }

    /// # Safety
    /// This spill gave `block` for `layout`, and it is not used again.
    #[inline(never)]
    pub(super) unsafe fn free(&self, block: *mut u8, layout: Layout) {
        if let Some(mut pool) = self.pool_of(block) {
            // SAFETY: the block lies in an extent of this pool, and the caller promises the rest.
            unsafe { pool.free(block, layout.size(), layout.align()) };
        }
    }

    /// None if the block is left as it was.
    ///
    /// # Safety
    /// This spill gave `block` for `layout`.
    #[inline(never)]
    pub(super) unsafe fn resize(&self, block: *mut u8, layout: Layout, size: usize) -> Option<*mut u8> {
        // SAFETY: the block lies in an extent of this pool, and the caller promises the rest.
        let resized = unsafe { self.pool_of(block)?.realloc(block, layout.size(), layout.align(), size) };
        Some(resized).filter(|block| !block.is_null())
    }

    fn pool_of(&self, block: *mut u8) -> Option<MutexGuard<'_, Dlmalloc<Extents>>> {
        let open = self.open.as_ref().ok()?;
        open.pool(open.file.owner(block)?)
    }
}

impl Open {
    fn new(limit: &'static AtomicUsize) -> io::Result<Self> {
        let file: &MappedFile = Box::leak(Box::new(MappedFile::create()?));
        let pools = (0..POOLS).map(|pool| Mutex::new(Dlmalloc::new_with_allocator(Extents { file, pool }))).collect();
        let keeper: &Keeper = Box::leak(Box::new(Keeper::new(file, limit)));
        let watch = move || {
            thread::park();
            keeper.watch()
        };
        let watcher = thread::Builder::new().spawn(watch)?.thread().clone();
        let open = Self { file, pools, threads_seen: AtomicU8::new(0), keeper, watcher, wanted: OnceLock::new() };
        // On macOS, the first use of a lock allocates.
        (0..POOLS).for_each(|pool| drop(open.pool(pool)));
        file.extend(0, 0)?;
        Ok(open)
    }

    fn pool(&self, number: u8) -> Option<MutexGuard<'_, Dlmalloc<Extents>>> {
        Some(self.pools.get(usize::from(number))?.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

fn fail(error: Errno) {
    FAILURE.store(error.raw_os_error(), Relaxed);
}

/// Gives one pool its extents. It keeps them, and uses again what is freed.
struct Extents {
    file: &'static MappedFile,
    pool: u8,
}

// SAFETY: each extent is new, zeroed, and mapped for good.
unsafe impl dlmalloc::Allocator for Extents {
    fn alloc(&self, size: usize) -> (*mut u8, usize, u32) {
        let size = size.next_multiple_of(EXTENT_BYTES);
        // A disk that is full is not asked again for every block.
        let start = (FAILURE.load(Relaxed) == 0).then(|| self.file.extend(size, self.pool).map_err(fail).ok());
        (start.flatten().unwrap_or(ptr::null_mut()), size, 0)
    }

    fn remap(&self, _: *mut u8, _: usize, _: usize, _: bool) -> *mut u8 {
        ptr::null_mut()
    }

    fn free_part(&self, _: *mut u8, _: usize, _: usize) -> bool {
        false
    }

    fn free(&self, _: *mut u8, _: usize) -> bool {
        false
    }

    fn can_release_part(&self, _: u32) -> bool {
        false
    }

    fn allocates_zeros(&self) -> bool {
        true
    }

    fn page_size(&self) -> usize {
        EXTENT_BYTES
    }
}
