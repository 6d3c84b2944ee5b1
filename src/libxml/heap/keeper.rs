//! The thread that keeps too many pages of the mapped file from staying in the process.

use std::sync::atomic::{AtomicIsize, AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use memory_stats::{MemoryStats, memory_stats};
use rustix::time::{ClockId, clock_gettime};

use super::file::MappedFile;

/// About as fast as a scan brings pages back.
const BYTES_PER_MICROSECOND: usize = 64 << 10;
const SHORTEST_PAUSE: Duration = Duration::from_micros(200);
/// Roughly what the code, the stacks and a schema take.
const PROGRAM_BYTES: usize = 30 << 20;
/// The pages that are being written would come right back, so a release must free more than those.
const LEAST_RELEASE_BYTES: usize = 12 << 20;
/// Pages that are read in no order come right back too, at several times the cost of their release. So that this cannot
/// stall a run, releasing takes at most one part in this many of its CPU time, after a burst.
const TIME_SHARE: u32 = 12;
const BURST: Duration = Duration::from_secs(1);

/// Sleeps until it is unparked. From then on, it releases the file's pages whenever the process nears its limit.
/// `held` is the ordinary memory in use.
pub(super) fn keep_within(limit: &AtomicUsize, held: &AtomicIsize, file: &MappedFile) {
    thread::park();
    let (mut debt, mut last) = (Duration::ZERO, time_of(ClockId::ProcessCPUTime));
    while let Some(MemoryStats { physical_mem: resident, .. }) = memory_stats() {
        let now = time_of(ClockId::ProcessCPUTime);
        debt = debt.saturating_sub(now.saturating_sub(std::mem::replace(&mut last, now)) / TIME_SHARE);
        let most = (limit.load(Ordering::Relaxed) / 4 * 3)
            .max(PROGRAM_BYTES + held.load(Ordering::Relaxed).max(0).cast_unsigned() + LEAST_RELEASE_BYTES);
        if resident >= most && debt < BURST {
            let start = time_of(ClockId::ThreadCPUTime);
            file.release_pages();
            debt += time_of(ClockId::ThreadCPUTime).saturating_sub(start);
        }
        let room = most.saturating_sub(resident);
        thread::sleep(Duration::from_micros((room / BYTES_PER_MICROSECOND) as u64).max(SHORTEST_PAUSE));
    }
}

fn time_of(clock: ClockId) -> Duration {
    clock_gettime(clock).try_into().unwrap_or_default()
}
