//! Finds the parts of a start tag that the parser has accepted, since SAX gives no positions inside one.

use std::io::{self, Read};
use std::ops::Range;

use super::XmlFile;

/// The offsets of a start tag's parts.
#[derive(Debug, Default)]
pub(super) struct Tag {
    pub attributes: Vec<Attribute>,
    /// Just past its `>`.
    pub end: u64,
    pub is_empty_element: bool,
}

#[derive(Debug)]
pub(super) struct Attribute {
    pub name: Vec<u8>,
    pub start: u64,
    /// Between the quotes.
    pub value: Range<u64>,
}

impl Tag {
    /// Empty when no tag starts at `start`, as with one that an entity holds.
    pub(super) fn read(file: &XmlFile, start: u64) -> io::Result<Self> {
        let mut tag = Self { end: start, ..Self::default() };
        let mut bytes = file.reader_at(start, 256)?.bytes().zip(start..);
        if !matches!(bytes.next(), Some((Ok(b'<'), _))) {
            return Ok(tag);
        }
        let (mut word, mut word_start, mut previous) = (Vec::new(), start, b'<');
        while let Some((byte, offset)) = bytes.next() {
            let byte = byte?;
            match byte {
                b'>' => {
                    (tag.end, tag.is_empty_element) = (offset + 1, previous == b'/');
                    break;
                }
                b'"' | b'\'' => {
                    let close = bytes.find(|(inner, _)| !inner.as_ref().is_ok_and(|&inner| inner != byte));
                    let value = offset + 1..close.map_or(offset + 1, |(_, close)| close);
                    tag.attributes.push(Attribute { name: std::mem::take(&mut word), start: word_start, value });
                }
                _ if byte == b'=' || byte.is_ascii_whitespace() => {}
                _ if previous.is_ascii_whitespace() => (word, word_start) = (vec![byte], offset),
                _ => word.push(byte),
            }
            previous = byte;
        }
        Ok(tag)
    }

    pub(super) fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name == name.as_bytes())
    }
}
