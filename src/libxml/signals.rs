//! The one question about signals that no safe library answers.

use std::ffi::c_int;
use std::mem::MaybeUninit;

/// Whether the process was started with this signal ignored, as `nohup` does.
pub(crate) fn is_signal_ignored(signal: c_int) -> bool {
    let mut action = MaybeUninit::<libc::sigaction>::zeroed();
    // SAFETY: with no new action the call changes nothing, and only fills `action`, for which all zeros are valid too.
    unsafe {
        libc::sigaction(signal, std::ptr::null(), action.as_mut_ptr());
        action.assume_init().sa_sigaction == libc::SIG_IGN
    }
}
