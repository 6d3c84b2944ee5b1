//! Keeps too many pages of the mapped file from staying in the process.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use memory_stats::memory_stats;
use rustix::time::{ClockId, clock_gettime};

use super::file::MappedFile;

/// About as fast as pages come back, when a few bytes of each are read.
const BYTES_PER_MICROSECOND: usize = 256 << 10;
const SHORTEST_PAUSE: Duration = Duration::from_micros(200);
/// Each time that the watcher wakes, it takes the core from a worker.
const HELPED_PAUSE: Duration = Duration::from_millis(2);
/// The pages that are being written would come right back, so a release must free more than those.
const LEAST_RELEASE_BYTES: usize = 8 << 20;
/// Pages that are read in no order come right back too, at several times the cost of their release. So that this cannot
/// stall a run, releasing takes at most one part in this many of its CPU time, after a burst.
const TIME_SHARE: u32 = 12;
const BURST: Duration = Duration::from_secs(1);

pub(super) struct Keeper {
    file: &'static MappedFile,
    limit: &'static AtomicUsize,
    start: Instant,
    /// When the next look is due, in microseconds from the start.
    due: AtomicU64,
    /// Other threads are looking too.
    is_helped: AtomicBool,
    account: Mutex<Account>,
}

#[derive(Default)]
struct Account {
    /// The resident size after the last release.
    floor: usize,
    /// The time that releases took beyond their share, as of this CPU time of the process.
    debt: Duration,
    as_of: Duration,
}

impl Keeper {
    pub(super) fn new(file: &'static MappedFile, limit: &'static AtomicUsize) -> Self {
        let (due, is_helped, account) = Default::default();
        Self { file, limit, start: Instant::now(), due, is_helped, account }
    }

    /// For a thread of its own.
    pub(super) fn watch(&self) -> ! {
        loop {
            self.look_if_due();
            let pause = Duration::from_micros(self.due.load(Relaxed)).saturating_sub(self.start.elapsed());
            thread::sleep(if self.is_helped.swap(false, Relaxed) { pause.max(HELPED_PAUSE) } else { pause });
        }
    }

    /// For any other thread, which should call it often.
    pub(super) fn help(&self) {
        if !self.is_helped.load(Relaxed) {
            self.is_helped.store(true, Relaxed);
        }
        self.look_if_due();
    }

    /// Releases the file's pages if the process is near its limit. While one thread does, the others wait here.
    fn look_if_due(&self) {
        let is_due = || self.start.elapsed() >= Duration::from_micros(self.due.load(Relaxed));
        let Some(mut account) = is_due().then(|| self.account.lock().unwrap_or_else(PoisonError::into_inner)) else {
            return;
        };
        if is_due() {
            let pause = Duration::from_micros((self.make_room(&mut account) / BYTES_PER_MICROSECOND) as u64);
            self.due.store((self.start.elapsed() + pause.max(SHORTEST_PAUSE)).as_micros() as u64, Relaxed);
        }
    }

    /// Gives the room that is left.
    fn make_room(&self, Account { floor, debt, as_of }: &mut Account) -> usize {
        let now = time_of(ClockId::ProcessCPUTime);
        *debt = debt.saturating_sub(now.saturating_sub(std::mem::replace(as_of, now)) / TIME_SHARE);
        let (wanted, mut size) = (self.limit.load(Relaxed) / 4 * 3, resident());
        if size >= wanted.max(*floor + LEAST_RELEASE_BYTES) && *debt < BURST {
            let start = time_of(ClockId::ThreadCPUTime);
            self.file.release_pages();
            *debt += time_of(ClockId::ThreadCPUTime).saturating_sub(start);
            (*floor, size) = (usize::MAX, resident());
        }
        *floor = size.min(*floor);
        wanted.saturating_sub(size)
    }
}

fn resident() -> usize {
    memory_stats().map_or(0, |stats| stats.physical_mem)
}

fn time_of(clock: ClockId) -> Duration {
    clock_gettime(clock).try_into().unwrap_or_default()
}
