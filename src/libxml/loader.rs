//! The entity loader. It serves texts from memory and nothing else, so libxml2 opens no file and no connection.

use std::cell::RefCell;
use std::ffi::{c_char, c_int};
use std::ptr;
use std::sync::Once;

use super::{ffi, owned_text};

const SCHEME: &str = "xmlgate:/";

thread_local! {
    static TEXTS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

/// The URL by which one served text names another.
pub(crate) fn served_url(index: usize) -> String {
    format!("{SCHEME}{index}")
}

/// The inverse of [`served_url`].
pub(crate) fn served_index(url: &str) -> Option<usize> {
    url.strip_prefix(SCHEME)?.parse().ok()
}

/// Does `work`, during which libxml2 can load `texts` on this thread.
pub(super) fn serving<T>(texts: Vec<String>, work: impl FnOnce() -> T) -> T {
    static INSTALL: Once = Once::new();
    // SAFETY: `load` has the signature that libxml2 asks for, and lives as long as the process.
    INSTALL.call_once(|| unsafe { ffi::xmlSetExternalEntityLoader(Some(load)) });
    TEXTS.set(texts);
    let result = work();
    TEXTS.take();
    result
}

unsafe extern "C" fn load(
    url: *const c_char,
    _public_id: *const c_char,
    parser: *mut ffi::xmlParserCtxt,
) -> *mut ffi::xmlParserInput {
    // SAFETY: libxml2 passes null or a C string.
    let index = served_index(&unsafe { owned_text(url) });
    TEXTS.with_borrow(|texts| match index.and_then(|index| Some((index, texts.get(index)?))) {
        // SAFETY: libxml2 passes its parser.
        Some((index, text)) => unsafe { input_of(parser, index, text) },
        None => ptr::null_mut(),
    })
}

/// An input with a copy of `text`, which goes by the [`served_url`] of `index`. Null if there is no room for it.
///
/// # Safety
/// The parser is alive, and takes the input over.
pub(super) unsafe fn input_of(parser: *mut ffi::xmlParserCtxt, index: usize, text: &str) -> *mut ffi::xmlParserInput {
    let Ok(length) = c_int::try_from(text.len()) else { return ptr::null_mut() };
    let (url, undeclared) = (served_url(index), ffi::xmlCharEncoding_XML_CHAR_ENCODING_NONE);
    // SAFETY: the buffer copies `text`, and the input takes over the buffer (and refuses a null one) and a copy of the URL.
    unsafe {
        let buffer = ffi::xmlParserInputBufferCreateMem(text.as_ptr().cast(), length, undeclared);
        let input = ffi::xmlNewIOInputStream(parser, buffer, undeclared);
        if let Some(input) = input.as_mut() {
            input.filename = ffi::xmlStrndup(url.as_ptr(), url.len() as c_int).cast();
        }
        input
    }
}
