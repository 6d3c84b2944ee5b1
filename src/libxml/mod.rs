//! Safe wrappers over libxml2 and libxslt. This is the only module with `unsafe`.
#![allow(unsafe_code)]

mod error;
mod limits;
mod loader;
mod malformed;
mod parser;
mod schema;
mod validator;
mod xslt;

use std::ffi::{CStr, c_char};
use std::sync::Once;

use libxml::bindings as ffi;

pub(crate) use error::Diagnostic;
pub(crate) use loader::{served_index, served_url};
pub(crate) use malformed::Malformed;
pub(crate) use parser::{Handler, StartTag, Stop, parse};
pub(crate) use schema::{CompiledSchema, TypedValue};
pub(crate) use validator::{Complaint, Context};
pub(crate) use xslt::{Attempt, CompiledSheet};

/// Prepares libxml2's globals, which is not safe to do from two threads at once.
fn init() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        // SAFETY: neither takes an argument, and `Once` keeps other threads out until both have returned.
        unsafe {
            ffi::xmlInitParser();
            ffi::xmlSchemaInitTypes();
        }
    });
}

/// A copy of a C string; empty for null.
///
/// # Safety
/// `text` is null or ends in a NUL.
unsafe fn owned_text(text: *const c_char) -> String {
    if text.is_null() {
        return String::new();
    }
    // SAFETY: the caller promises the NUL.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}
