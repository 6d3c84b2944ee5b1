//! Safe wrappers over libxml2, libxslt, ODBC and the C library. All `unsafe` is here, but for the mapping in `spill`.
#![allow(unsafe_code)]

pub(crate) mod dtd;
mod error;
mod limits;
mod loader;
mod malformed;
mod names;
#[cfg(feature = "odbc")]
pub(crate) mod odbc;
mod parser;
mod schema;
mod signals;
mod validator;
mod xslt;

use std::ffi::{CStr, c_char};
use std::sync::Once;

use libxml::bindings as ffi;

pub(crate) use error::Diagnostic;
pub(crate) use limits::{MOST_DEPTH, MOST_NAMES, MOST_VALUE_BYTES};
pub(crate) use loader::{served_index, served_url};
pub(crate) use malformed::Malformed;
pub(crate) use names::with_name_scope;
pub(crate) use parser::{Handler, StartTag, Stop, parse, parse_with};
pub(crate) use schema::{CompiledSchema, TypedValue};
pub(crate) use signals::{OutOfMemory, exit_when_out_of_memory, is_signal_ignored};
pub(crate) use validator::{Context, ErrorKind};
pub(crate) use xslt::{Attempt, CompiledSheet, Helper, Helpers, Host, SheetElement};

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

/// The version of the libxml2 that is loaded, such as `2.9.14`. It may be newer than the one of the build.
pub fn libxml2_version() -> String {
    unsafe extern "C" {
        // Its accessor is not in every version, and the variable is not in every version's headers.
        static xmlParserVersion: *const c_char;
    }
    // SAFETY: libxml2 points the variable at a string literal, and never changes it.
    let digits = unsafe { owned_text(xmlParserVersion) };
    let number = digits.split(|letter: char| !letter.is_ascii_digit()).next().and_then(|text| text.parse::<u32>().ok());
    number.map_or(digits, |number| format!("{}.{}.{}", number / 10_000, number / 100 % 100, number % 100))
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
