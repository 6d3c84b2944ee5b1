//! libxml2's errors, copied out of its callbacks.

use std::ffi::c_void;

use super::{ffi, owned_text};

/// An error or a warning of libxml2.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Diagnostic {
    /// One of `xmlParserErrors`.
    pub code: u32,
    pub is_warning: bool,
    pub message: String,
    pub file: String,
    /// 0 when unknown.
    pub line: u64,
}

impl Diagnostic {
    /// # Safety
    /// `error` is what libxml2 passed to the callback that is running.
    pub(super) unsafe fn copy(error: *const ffi::xmlError) -> Self {
        // SAFETY: the error and its strings, each null or NUL-terminated, live until the callback returns.
        unsafe {
            let error = &*error;
            Self {
                code: error.code.unsigned_abs(),
                is_warning: error.level <= ffi::xmlErrorLevel_XML_ERR_WARNING,
                message: owned_text(error.message).trim_end().to_owned(),
                file: owned_text(error.file),
                line: u64::try_from(error.line).unwrap_or(0),
            }
        }
    }
}

pub(super) type ErrorCallback = unsafe extern "C" fn(*mut c_void, *const ffi::xmlError);

/// The callback as this libxml2 declares it: its error is `*mut` before 2.12 and `*const` after.
pub(super) fn structured(callback: ErrorCallback) -> ffi::xmlStructuredErrorFunc {
    // SAFETY: the two signatures differ at most in a pointer's mutability, which the C ABI ignores.
    unsafe { std::mem::transmute::<*const (), ffi::xmlStructuredErrorFunc>(callback as *const ()) }
}
