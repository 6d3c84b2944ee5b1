//! The thread that keeps too many pages of the mapped file from staying in the process.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};

use super::file::MappedFile;

/// About as fast as a scan brings pages back.
const BYTES_PER_MICROSECOND: usize = 64 << 10;
const SHORTEST_PAUSE: Duration = Duration::from_micros(500);
/// Pages that are read in no order come right back, at several times the cost of their release. So that this cannot
/// stall a run, releasing takes at most one part in this many of its CPU time, after a burst.
const TIME_SHARE: u32 = 16;
const BURST: Duration = Duration::from_millis(400);

/// Sleeps until it is unparked. From then on, it releases the file's pages whenever the process nears its limit.
pub(super) fn keep_within(limit: &AtomicUsize, file: &MappedFile) {
    thread::park();
    let (mut debt, mut last) = (Duration::ZERO, time_of(ClockId::ProcessCPUTime));
    while let Some(memory) = memory_stats::memory_stats() {
        let now = time_of(ClockId::ProcessCPUTime);
        debt = debt.saturating_sub(now.saturating_sub(std::mem::replace(&mut last, now)) / TIME_SHARE);
        let room = (limit.load(Ordering::Relaxed) / 4 * 3).saturating_sub(memory.physical_mem);
        if room == 0 && debt < BURST {
            let start = time_of(ClockId::ThreadCPUTime);
            file.release_pages();
            debt += time_of(ClockId::ThreadCPUTime).saturating_sub(start);
        }
        thread::sleep(Duration::from_micros((room / BYTES_PER_MICROSECOND) as u64).max(SHORTEST_PAUSE));
    }
}

fn time_of(clock: ClockId) -> Duration {
    clock_gettime(clock).try_into().unwrap_or_default()
}
