//! What no safe library does with signals.

use std::ffi::c_int;
use std::io;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

/// Whether the process was started with this signal ignored, as `nohup` does.
pub(crate) fn is_signal_ignored(signal: c_int) -> bool {
    let mut action = MaybeUninit::<libc::sigaction>::zeroed();
    // SAFETY: with no new action the call changes nothing, and only fills `action`, for which all zeros are valid too.
    unsafe {
        libc::sigaction(signal, std::ptr::null(), action.as_mut_ptr());
        action.assume_init().sa_sigaction == libc::SIG_IGN
    }
}

/// What the handler of [`exit_when_out_of_memory`] shares with the rest of the process.
pub(crate) struct OutOfMemory {
    /// While it is set, the process aborts as usual.
    pub is_too_late: AtomicBool,
    pub has_happened: AtomicBool,
    pub message: &'static str,
    pub exit_code: c_int,
}

/// Rust aborts when an allocation fails, and has no stable hook for that. So this catches an abort that follows an
/// `ENOMEM`. It prints the message, and sends `SIGTERM` so that another thread can tidy up and exit. That thread may
/// lack memory too, or wait for a lock that this one holds, so after a while the handler exits by itself.
pub(crate) fn exit_when_out_of_memory(state: &'static OutOfMemory) -> io::Result<()> {
    const TIME_TO_TIDY_UP: Duration = Duration::from_secs(2);
    let handler = || {
        if io::Error::last_os_error().raw_os_error() != Some(libc::ENOMEM) || state.is_too_late.load(Ordering::SeqCst) {
            return;
        }
        if !state.has_happened.swap(true, Ordering::SeqCst) {
            // SAFETY: the pointer and the length are those of one text.
            unsafe { libc::write(libc::STDERR_FILENO, state.message.as_ptr().cast(), state.message.len()) };
            let _ = rustix::process::kill_process(rustix::process::getpid(), rustix::process::Signal::TERM);
        }
        std::thread::sleep(TIME_TO_TIDY_UP);
        signal_hook::low_level::exit(state.exit_code)
    };
    // SAFETY: the handler neither allocates, locks nor panics. It uses atomics, `errno` and plain system calls.
    unsafe { signal_hook::low_level::register(libc::SIGABRT, handler) }.map(drop)
}
