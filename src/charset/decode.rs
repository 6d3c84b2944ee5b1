//! Decodes bytes to text, whole or as a stream of chunks. A byte that does not fit is reported with its line.

use std::borrow::Cow;
use std::io::{self, Read, Write};
use std::path::Path;

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8, WINDOWS_1252};

use super::{Charset, CharsetError, Signature, Subset};
use crate::error::{Error, Mistake};

const CHUNK_BYTES: usize = 64 * 1024;

/// Why [`Charset::transcode`] stopped.
#[derive(Debug, thiserror::Error)]
pub(crate) enum TranscodeError {
    #[error("{0}")]
    Read(io::Error),
    #[error("{0}")]
    Write(io::Error),
    #[error("{0}")]
    Charset(#[from] CharsetError),
}

impl Charset {
    /// The text of `bytes`, which start after any byte order mark.
    pub(crate) fn decode(self, bytes: &[u8]) -> Result<Cow<'_, str>, CharsetError> {
        if self.is_utf8()
            && let Some(text) = UTF_8.decode_without_bom_handling_and_without_replacement(bytes)
        {
            return Ok(text);
        }
        let mut text = String::new();
        LineDecoder::new(self).push(bytes, true, &mut text)?;
        Ok(Cow::Owned(text))
    }

    /// Copies `reader`, which starts after any byte order mark, to `writer` as UTF-8, in constant memory.
    pub(crate) fn transcode(self, reader: impl Read, mut writer: impl Write) -> Result<(), TranscodeError> {
        let mut reader = TextReader::new(self, reader);
        while let Some(text) = reader.next_chunk()? {
            writer.write_all(text.as_bytes()).map_err(TranscodeError::Write)?;
        }
        writer.flush().map_err(TranscodeError::Write)
    }

    /// The text of a whole XML file. Its declaration still names the old encoding.
    pub(crate) fn decode_xml(bytes: &[u8]) -> Result<Cow<'_, str>, CharsetError> {
        ensure_text(bytes)?;
        let (charset, bom_length) = Self::of_xml(bytes)?;
        charset.decode(&bytes[bom_length..])
    }

    /// The text of a file that has no way to declare an encoding: UTF-8, or what its byte order mark says.
    pub(crate) fn read_text(path: &Path) -> Result<String, Error> {
        let bytes = std::fs::read(path).map_err(Error::reading(path))?;
        ensure_text(&bytes).map_err(|error| Error::Usage(Mistake::in_file(path, error.to_string()).to_string()))?;
        let (charset, bom_length) = Self::of_bom(&bytes).unwrap_or((Self::UTF_8, 0));
        charset.decode(&bytes[bom_length..]).map(Cow::into_owned).map_err(|error| {
            let mistake = Mistake::at(path, error.line(), format!("{error}; save the file as UTF-8"));
            Error::Usage(mistake.to_string())
        })
    }
}

fn ensure_text(bytes: &[u8]) -> Result<(), CharsetError> {
    Signature::of_binary(bytes).map_or(Ok(()), |signature| Err(CharsetError::Binary(signature)))
}

/// How many lines end in `text`, with LF, CRLF or CR.
pub(crate) fn line_ends(text: &[u8]) -> u64 {
    let lone_returns = memchr::memchr_iter(b'\r', text).filter(|&at| text.get(at + 1) != Some(&b'\n')).count();
    (memchr::memchr_iter(b'\n', text).count() + lone_returns) as u64
}

/// Reads the text of a stream in chunks.
pub(crate) struct TextReader<R> {
    reader: R,
    decoder: LineDecoder,
    bytes: Vec<u8>,
    text: String,
    ended: bool,
}

impl<R: Read> TextReader<R> {
    /// `reader` starts after any byte order mark.
    pub(crate) fn new(charset: Charset, reader: R) -> Self {
        let bytes = Vec::with_capacity(CHUNK_BYTES);
        Self { reader, decoder: LineDecoder::new(charset), bytes, text: String::new(), ended: false }
    }

    pub(crate) fn next_chunk(&mut self) -> Result<Option<&str>, TranscodeError> {
        if self.ended {
            return Ok(None);
        }
        self.bytes.clear();
        self.reader.by_ref().take(CHUNK_BYTES as u64).read_to_end(&mut self.bytes).map_err(TranscodeError::Read)?;
        self.ended = self.bytes.len() < CHUNK_BYTES;
        self.decoder.push(&self.bytes, self.ended, &mut self.text)?;
        Ok(Some(&self.text))
    }
}

/// Measures how long a stream of valid bytes is once it is decoded to UTF-8.
pub(crate) struct TextLength {
    decoder: LineDecoder,
    text: String,
}

impl TextLength {
    pub(crate) fn new(charset: Charset) -> Self {
        Self { decoder: LineDecoder::new(charset), text: String::new() }
    }

    /// The length of the characters that the next `bytes` complete.
    pub(crate) fn of(&mut self, bytes: &[u8]) -> usize {
        self.text.clear();
        self.decoder.decode(bytes, false, &mut self.text);
        self.text.len()
    }
}

/// A decoder that knows which line it is on.
struct LineDecoder {
    charset: Charset,
    decoder: Decoder,
    line: u64,
    after_return: bool,
    /// The end of the chunk before, where a bad sequence may have started.
    tail: Vec<u8>,
}

impl LineDecoder {
    fn new(charset: Charset) -> Self {
        let decoder = charset.encoding.new_decoder_without_bom_handling();
        Self { charset, decoder, line: 1, after_return: false, tail: Vec::new() }
    }

    /// Replaces `text` with that of the next chunk.
    fn push(&mut self, bytes: &[u8], last: bool, text: &mut String) -> Result<(), CharsetError> {
        text.clear();
        let bad_byte = self.decode(bytes, last, text);
        self.line += line_ends(text.as_bytes());
        self.line -= u64::from(self.after_return && text.starts_with('\n'));
        self.after_return = text.ends_with('\r');
        self.tail = bytes[bytes.len().saturating_sub(8)..].to_vec();
        bad_byte.map_or(Ok(()), |byte| Err(CharsetError::BadByte { charset: self.charset, line: self.line, byte }))
    }

    /// Decodes up to the first byte that does not fit, and returns that byte.
    fn decode(&mut self, bytes: &[u8], last: bool, text: &mut String) -> Option<u8> {
        if let Some(subset) = self.charset.subset
            && self.charset.encoding == WINDOWS_1252
        {
            let valid = if subset == Subset::Ascii { Encoding::ascii_valid_up_to(bytes) } else { bytes.len() };
            text.push_str(&encoding_rs::mem::decode_latin1(&bytes[..valid]));
            return bytes.get(valid).copied();
        }
        let mut done = 0;
        loop {
            text.reserve(bytes.len() - done + 16);
            let (result, read) = self.decoder.decode_to_string_without_replacement(&bytes[done..], text, last);
            done += read;
            match result {
                DecoderResult::InputEmpty => return None,
                DecoderResult::OutputFull => {}
                DecoderResult::Malformed(length, after) => {
                    let mut backwards = self.tail.iter().chain(&bytes[..done]).rev();
                    return Some(backwards.nth(usize::from(length + after) - 1).copied().unwrap_or_default());
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bad_byte_is_named_with_its_line_also_at_the_edge_of_a_chunk() {
        let expected = CharsetError::BadByte { charset: Charset::UTF_8, line: 3, byte: 0xE9 };
        for padding in CHUNK_BYTES - 8..CHUNK_BYTES + 2 {
            let bytes = [&b"x".repeat(padding)[..], b"\r\nb\r\xE9t\n"].concat();
            assert_eq!(Charset::UTF_8.decode(&bytes), Err(expected.clone()));
            let streamed = Charset::UTF_8.transcode(&bytes[..], io::sink());
            assert!(matches!(streamed, Err(TranscodeError::Charset(error)) if error == expected));
        }
    }

    #[test]
    fn transcoding_spans_chunks() {
        let text = "a😀".repeat(CHUNK_BYTES);
        let mut out = Vec::new();
        let bytes: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        Charset::for_label("utf-16").unwrap().transcode(&bytes[..], &mut out).unwrap();
        assert!(out == text.as_bytes());
    }
}
