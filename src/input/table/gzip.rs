//! Opens the bytes of a table that may be gzipped.

use std::io::{self, Cursor, Read};

use flate2::read::MultiGzDecoder;

use crate::charset::SIGNATURE_BYTES;

/// The first bytes of the content, which are enough to tell its format, and the rest of it.
pub(super) fn unpacked<'a>(mut reader: impl Read + 'a) -> io::Result<(Vec<u8>, Box<dyn Read + 'a>)> {
    fn head_of(reader: impl Read) -> io::Result<Vec<u8>> {
        let mut head = Vec::new();
        reader.take(SIGNATURE_BYTES as u64).read_to_end(&mut head).map(|_| head)
    }
    let head = head_of(&mut reader)?;
    if !head.starts_with(b"\x1F\x8B") {
        return Ok((head, Box::new(reader)));
    }
    let mut content = MultiGzDecoder::new(Cursor::new(head).chain(reader));
    Ok((head_of(&mut content)?, Box::new(content)))
}
