//! The thread that keeps too many pages of the mapped file from staying in the process.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use rustix::time::{ClockId, clock_gettime};

use super::file::MappedFile;

/// About as fast as a scan brings pages back.
const BYTES_PER_MICROSECOND: usize = 64 << 10;
const SHORTEST_PAUSE: Duration = Duration::from_micros(500);
/// Pages that are read in no order come right back. So that this cannot stall a run, releasing takes at most one part
/// in this many of the time, after a burst.
const TIME_SHARE: u32 = 5;
const BURST: Duration = Duration::from_millis(300);

/// Sleeps until it is unparked. From then on, it releases the file's pages whenever the process nears its limit.
pub(super) fn keep_within(limit: &AtomicUsize, file: &MappedFile) {
    thread::park();
    let (mut debt, mut last) = (Duration::ZERO, Instant::now());
    while let Some(memory) = memory_stats::memory_stats() {
        let now = Instant::now();
        debt = debt.saturating_sub((now - std::mem::replace(&mut last, now)) / TIME_SHARE);
        let pause = match (limit.load(Ordering::Relaxed) / 4 * 3).checked_sub(memory.physical_mem) {
            Some(room) => Duration::from_micros((room / BYTES_PER_MICROSECOND) as u64),
            None => {
                let start = time_spent();
                file.release_pages();
                debt += time_spent().saturating_sub(start);
                debt.saturating_sub(BURST) * TIME_SHARE
            }
        };
        thread::sleep(pause.max(SHORTEST_PAUSE));
    }
}

fn time_spent() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}
