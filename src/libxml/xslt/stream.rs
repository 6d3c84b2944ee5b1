//! Collects what C code prints.

use std::ffi::c_char;
use std::ptr;

/// A C stream that writes to memory.
pub(super) struct Stream {
    pub file: *mut libc::FILE,
    /// Where C keeps the address and the length of what was written.
    written: *mut (*mut c_char, usize),
}

impl Stream {
    pub(super) fn open() -> Option<Self> {
        let written = Box::into_raw(Box::new((ptr::null_mut(), 0)));
        // SAFETY: both places stay valid until `drop` has closed the stream.
        let file = unsafe { libc::open_memstream(&raw mut (*written).0, &raw mut (*written).1) };
        Some(Self { file, written }).filter(|stream| !stream.file.is_null())
    }

    pub(super) fn bytes(&self) -> Vec<u8> {
        // SAFETY: the stream is open, and after a flush the buffer has that length.
        unsafe {
            let (flushed, (start, length)) = (libc::fflush(self.file), *self.written);
            if flushed != 0 || start.is_null() {
                return Vec::new();
            }
            std::slice::from_raw_parts(start.cast(), length).to_vec()
        }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: `self` is the only owner of the stream, of its buffer (null or from `malloc`) and of the box.
        unsafe {
            if !self.file.is_null() {
                libc::fclose(self.file);
            }
            libc::free(Box::from_raw(self.written).0.cast());
        }
    }
}
