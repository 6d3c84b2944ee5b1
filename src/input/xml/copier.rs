//! Copies ranges of an XML file as the bytes that it came in, with new text between them.
//!
//! Offsets count the file's text as UTF-8. Encoding that text again would not always give the same bytes: some
//! characters have two codes, and some can only be decoded.

use std::io::{self, BufRead, Write};

use super::XmlFile;
use crate::charset::{Charset, TextLength};

const ESCAPE: u8 = 0x1B;
/// No byte gives more UTF-8 than this, once the character that it may complete is counted.
const MOST_GROWTH: u64 = 3;
const LONGEST_CHARACTER: u64 = 8;

pub(super) struct Copier<'a> {
    charset: Charset,
    original: Box<dyn BufRead + 'a>,
    /// None for UTF-8.
    length: Option<TextLength>,
    /// How much of the text is behind us.
    offset: u64,
    out: &'a mut dyn Write,
    /// In ISO-2022-JP, the states of the original and of the output. Elsewhere they stay as they start.
    read: Shift,
    written: Shift,
}

impl<'a> Copier<'a> {
    pub(super) fn new(file: &'a XmlFile, out: &'a mut dyn Write) -> io::Result<Self> {
        out.write_all(&file.bom)?;
        let (charset, original) = (file.charset, file.original()?);
        let length = (!charset.is_utf8()).then(|| TextLength::new(charset));
        Ok(Self { charset, original, length, offset: 0, out, read: Shift::ASCII, written: Shift::ASCII })
    }

    pub(super) fn offset(&self) -> u64 {
        self.offset
    }

    pub(super) fn copy_to(&mut self, offset: u64) -> io::Result<()> {
        self.advance(offset, true)
    }

    pub(super) fn skip_to(&mut self, offset: u64) -> io::Result<()> {
        self.advance(offset, false)
    }

    pub(super) fn insert(&mut self, xml: &str) -> io::Result<()> {
        let mut encoded = Vec::new();
        self.charset.encode(xml, &mut encoded);
        if !self.charset.has_shifts() {
            return self.out.write_all(&encoded);
        }
        // What comes next shifts for itself, and two escape sequences in a row are an error.
        let encoded = encoded.strip_suffix(&Shift::ASCII.sequence).unwrap_or(&encoded);
        self.written.write(encoded, Shift::ASCII, self.out)
    }

    fn advance(&mut self, offset: u64, copies: bool) -> io::Result<()> {
        while let left @ 1.. = offset.saturating_sub(self.offset) {
            let bytes = self.original.fill_buf()?;
            if bytes.is_empty() {
                return Err(io::Error::other("the input changed while it was being checked"));
            }
            let safe = if self.length.is_some() { left.saturating_sub(LONGEST_CHARACTER) / MOST_GROWTH } else { left };
            let bytes = &bytes[..safe.clamp(1, bytes.len() as u64) as usize];
            if self.charset.has_shifts() {
                if copies {
                    self.written.write(bytes, self.read, self.out)?;
                }
                self.read.follow(bytes);
            } else if copies {
                self.out.write_all(bytes)?;
            }
            self.offset += self.length.as_mut().map_or(bytes.len(), |length| length.of(bytes)) as u64;
            let count = bytes.len();
            self.original.consume(count);
        }
        Ok(())
    }
}

/// The last escape sequence of ISO-2022-JP, which says what the bytes after it mean.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Shift {
    sequence: [u8; 3],
    /// How much of it has come.
    length: usize,
}

impl Shift {
    const ASCII: Self = Self { sequence: *b"\x1B(B", length: 3 };

    fn follow(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            if byte == ESCAPE {
                (self.sequence, self.length) = ([0; 3], 0);
            }
            if let Some(slot) = self.sequence.get_mut(self.length) {
                *slot = byte;
                self.length += 1;
            }
        }
    }

    /// Writes bytes that were meant to follow the state `assumed`, where `self` is the state of `out`.
    fn write(&mut self, bytes: &[u8], assumed: Self, out: &mut dyn Write) -> io::Result<()> {
        if *self != assumed && bytes.first().is_some_and(|&first| first != ESCAPE) {
            out.write_all(&assumed.sequence)?;
            *self = assumed;
        }
        self.follow(bytes);
        out.write_all(bytes)
    }
}
