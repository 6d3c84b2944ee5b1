//! Turns bytes into text and back, in the encoding that a file declares.
//!
//! Nothing is guessed and nothing is replaced: a byte that does not fit is an error that names its line.
//! `encoding_rs` does the work. It follows browsers, which read ISO-8859-1 as windows-1252; XML does not.

mod decode;
mod portable;
mod signature;

use std::io::Write;

use encoding_rs::{EncoderResult, Encoding, ISO_2022_JP, UTF_8, UTF_16BE, UTF_16LE};

use crate::model::with_references_outside_cdata;
use crate::model::wording::{quoted, suggestion};
pub(crate) use decode::{TextLength, TextReader, TranscodeError, line_ends};
pub(crate) use signature::{SIGNATURE_BYTES, Signature};

const COMMON_LABELS: [&str; 9] = [
    "UTF-8",
    "UTF-16",
    "US-ASCII",
    "ISO-8859-1",
    "ISO-8859-2",
    "ISO-8859-15",
    "windows-1250",
    "windows-1251",
    "windows-1252",
];

/// A character encoding.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Charset {
    encoding: &'static Encoding,
    subset: Option<Subset>,
}

/// The encodings that `encoding_rs` knows only as a wider Windows code page.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Subset {
    Ascii,
    Latin1,
    Latin5,
    Gb2312,
    Tis620,
}

/// Why bytes cannot be read as text.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(crate) enum CharsetError {
    #[error("unknown encoding {}{}", quoted(label), suggestion(label, "common ones", COMMON_LABELS))]
    Unknown { label: String },
    #[error("the file declares UTF-16 but is not saved in it; correct the declaration or save the file as UTF-16")]
    NotUtf16,
    #[error("the file declares {declared}, but starts with the byte order mark of {marked}; correct the declaration")]
    Contradiction { declared: String, marked: &'static str },
    #[error("byte 0x{byte:02X} does not fit the file's encoding, {}", charset.name())]
    BadByte { charset: Charset, line: u64, byte: u8 },
    #[error("the file is {0}, not text; give the file that was meant")]
    Binary(Signature),
}

impl CharsetError {
    /// The line at fault, counted from 1.
    pub(crate) fn line(&self) -> u64 {
        match self {
            Self::BadByte { line, .. } => *line,
            Self::Unknown { .. } | Self::NotUtf16 | Self::Contradiction { .. } | Self::Binary(_) => 1,
        }
    }
}

impl Charset {
    pub(crate) const UTF_8: Self = Self::whole(UTF_8);

    const fn whole(encoding: &'static Encoding) -> Self {
        Self { encoding, subset: None }
    }

    pub(crate) fn for_label(label: &str) -> Result<Self, CharsetError> {
        let lower = label.trim().to_ascii_lowercase();
        // `latin-1` and `utf_8` are how Python spells them.
        let encoding = [lower.clone(), lower.replace('_', "-"), lower.replace(['-', '_'], "")]
            .iter()
            .find_map(|spelling| Encoding::for_label_no_replacement(spelling.as_bytes()))
            .ok_or_else(|| CharsetError::Unknown { label: label.to_owned() })?;
        let subset = match encoding.name() {
            "windows-1252" if lower.contains("ascii") || lower.starts_with("ansi") => Some(Subset::Ascii),
            "windows-1252" if !lower.contains("1252") => Some(Subset::Latin1),
            "windows-1254" if !lower.contains("1254") => Some(Subset::Latin5),
            "GBK" if !lower.contains("gbk") => Some(Subset::Gb2312),
            "windows-874" if !lower.contains("874") => Some(Subset::Tis620),
            _ => None,
        };
        Ok(Self { encoding, subset })
    }

    /// The encoding that a byte order mark names, and the mark's length.
    pub(crate) fn of_bom(head: &[u8]) -> Option<(Self, usize)> {
        Encoding::for_bom(head).map(|(encoding, length)| (Self::whole(encoding), length))
    }

    /// The encoding of an XML file that starts with `head`, and the length of its byte order mark.
    pub(crate) fn of_xml(head: &[u8]) -> Result<(Self, usize), CharsetError> {
        let charset = match (Self::of_bom(head), head) {
            (Some(marked), _) => return Ok(marked),
            (None, [b'<', 0, b'?', 0, ..]) => Self::whole(UTF_16LE),
            (None, [0, b'<', 0, b'?', ..]) => Self::whole(UTF_16BE),
            (None, _) => match declared_label(head).map(Self::for_label).transpose()? {
                Some(declared) if declared.is_utf16() => return Err(CharsetError::NotUtf16),
                declared => declared.unwrap_or(Self::UTF_8),
            },
        };
        Ok((charset, 0))
    }

    /// As [`Self::of_xml`], for an input or one of its entities. Its byte order mark and its declaration must agree, or
    /// the file is not well-formed.
    pub(crate) fn of_document(head: &[u8]) -> Result<(Self, usize), CharsetError> {
        const DECLARATION_BYTES: usize = 1024;
        let (charset, bom_length) = Self::of_xml(head)?;
        if bom_length == 0 {
            return Ok((charset, 0));
        }
        let start =
            charset.encoding.decode_without_bom_handling(&head[bom_length..head.len().min(DECLARATION_BYTES)]).0;
        let Some(label) = declared_label(start.as_bytes()) else { return Ok((charset, bom_length)) };
        // Plain `UTF-16` leaves the order of the bytes to the mark.
        let names_order = ["BE", "LE"].iter().any(|order| label.to_ascii_uppercase().ends_with(order));
        match Self::for_label(label)? {
            declared if declared == charset || (declared.is_utf16() && charset.is_utf16() && !names_order) => {
                Ok((charset, bom_length))
            }
            _ => Err(CharsetError::Contradiction { declared: quoted(label), marked: charset.encoding.name() }),
        }
    }

    /// The Windows code page that an ISO encoding is part of. Tables that claim the ISO encoding often use it.
    pub(crate) fn widened(self) -> Self {
        if self.subset == Some(Subset::Ascii) { self } else { Self::whole(self.encoding) }
    }

    /// The name for an XML declaration.
    pub(crate) fn name(self) -> &'static str {
        match self.subset {
            Some(Subset::Ascii) => "US-ASCII",
            Some(Subset::Latin1) => "ISO-8859-1",
            Some(Subset::Latin5) => "ISO-8859-9",
            Some(Subset::Gb2312) => "GB2312",
            Some(Subset::Tis620) => "TIS-620",
            None if self.is_utf16() => "UTF-16",
            None => self.encoding.name(),
        }
    }

    pub(crate) fn is_utf8(self) -> bool {
        self.encoding == UTF_8
    }

    fn is_utf16(self) -> bool {
        self.encoding == UTF_16LE || self.encoding == UTF_16BE
    }

    fn is_unicode(self) -> bool {
        self.is_utf8() || self.is_utf16()
    }

    /// Whether every character that can be decoded can be encoded too.
    pub(crate) fn is_reversible(self) -> bool {
        self.is_unicode() || self.encoding.is_single_byte()
    }

    /// Whether escape sequences change what the bytes after them mean.
    pub(crate) fn has_shifts(self) -> bool {
        self.encoding == ISO_2022_JP
    }

    /// The mark that a file in this encoding must start with: empty for all but UTF-16.
    pub(crate) fn bom(self) -> &'static [u8] {
        match self.encoding {
            encoding if encoding == UTF_16LE => b"\xFF\xFE",
            encoding if encoding == UTF_16BE => b"\xFE\xFF",
            _ => b"",
        }
    }

    /// Whether the encoding has a code for the character, in the tables that we read files with.
    pub(crate) fn has(self, character: char) -> bool {
        self.is_unicode() || self.code_of(character).is_some()
    }

    /// Appends XML. A character that other parsers would not read back becomes `&#8364;`, which is right only in text,
    /// CDATA and attribute values: elsewhere, ask [`Self::can_encode`] first.
    pub(crate) fn encode(self, xml: &str, out: &mut Vec<u8>) {
        if self.is_unicode() {
            return self.encode_text(xml, out);
        }
        let xml = &*with_references_outside_cdata(xml, |character| !self.can_encode(character));
        let mut start = 0;
        // All other ASCII is the same in every encoding.
        let in_doubt = |byte: u8| !byte.is_ascii() || byte == b'\\' || byte == b'~';
        let mut from = 0;
        while let Some(ahead) = xml.as_bytes()[from..].iter().position(|&byte| in_doubt(byte))
            && let Some(character) = xml[from + ahead..].chars().next()
        {
            let at = from + ahead;
            from = at + character.len_utf8();
            if !self.can_encode(character) {
                self.encode_text(&xml[start..at], out);
                _ = write!(out, "&#{};", u32::from(character));
                start = from;
            }
        }
        self.encode_text(&xml[start..], out);
    }

    /// Appends plain text, of which the encoding must [have](Self::has) every character.
    pub(crate) fn encode_text(self, text: &str, out: &mut Vec<u8>) {
        if self.is_utf16() {
            let to_bytes = if self.encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
            out.extend(text.encode_utf16().flat_map(to_bytes));
        } else {
            out.extend_from_slice(&self.encoding.encode(text).0);
        }
    }

    /// The last four bytes that stand for a character, as a number, or `None` if the encoding lacks the character.
    fn code_of(self, character: char) -> Option<u32> {
        let (mut utf8, mut buffer) = ([0; 4], [0; 16]);
        let text = &*character.encode_utf8(&mut utf8);
        let mut encoder = self.encoding.new_encoder();
        let (result, _, length) = encoder.encode_from_utf8_without_replacement(text, &mut buffer, true);
        let bytes = &buffer[..length];
        let is_exact = match self.subset {
            Some(Subset::Ascii) => character.is_ascii(),
            Some(Subset::Latin1 | Subset::Latin5) => !matches!(bytes, [0x80..=0x9F]),
            _ if self.encoding.is_single_byte() => true,
            // The Japanese encoders put a look-alike for a few characters, such as `\` for `¥`.
            _ => self.encoding.decode_without_bom_handling(bytes).0 == text,
        };
        let code = bytes.iter().fold(0, |code, &byte| code << 8 | u32::from(byte));
        (result == EncoderResult::InputEmpty && is_exact).then_some(code)
    }
}

impl Default for Charset {
    fn default() -> Self {
        Self::UTF_8
    }
}

impl<'de> serde::Deserialize<'de> for Charset {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::for_label(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

/// The `encoding` of an XML declaration. The parser checks the rest of it.
fn declared_label(head: &[u8]) -> Option<&str> {
    let rest = head.strip_prefix(b"<?xml").filter(|rest| rest.first().is_some_and(u8::is_ascii_whitespace))?;
    let declaration = str::from_utf8(&rest[..memchr::memchr(b'>', rest)?]).ok()?;
    let value = declaration.split_once("encoding")?.1.trim_start().strip_prefix('=')?.trim_start();
    value.strip_prefix(['"', '\''])?.split(['"', '\'']).next()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn charset(label: &str) -> Charset {
        Charset::for_label(label).unwrap()
    }

    fn encoded(label: &str, text: &str) -> Vec<u8> {
        let mut bytes = Vec::new();
        charset(label).encode(text, &mut bytes);
        bytes
    }

    #[test]
    fn latin1_and_ascii_are_not_windows_1252() {
        assert_eq!(encoded("windows-1252", "ø€"), b"\xF8\x80");
        assert_eq!(encoded("latin-1", "ø€"), b"\xF8&#8364;");
        assert_eq!(encoded("us-ascii", "ø€"), b"&#248;&#8364;");
        assert_eq!(encoded("iso-8859-9", "ş€"), b"\xFE&#8364;");
        assert_eq!(charset("latin1").name(), "ISO-8859-1");
        assert_eq!(charset("latin1").decode(b"\x80\xF8").unwrap(), "\u{80}ø");
        assert!(charset("ascii").decode(b"\xF8").is_err());
    }

    #[test]
    fn a_look_alike_is_no_encoding_of_a_character() {
        assert!(charset("shift_jis").can_encode('山'));
        assert!(!charset("shift_jis").can_encode('¥'));
    }

    #[test]
    fn utf16_goes_both_ways() {
        for label in ["utf-16", "utf-16be"] {
            let bytes = [charset(label).bom(), &encoded(label, "<a>€😀</a>")].concat();
            assert_eq!(Charset::decode_xml(&bytes).unwrap(), "<a>€😀</a>");
        }
    }

    #[test]
    fn the_mark_comes_before_the_declaration() {
        let declared = b"<?xml version='1.0' encoding = 'ISO-8859-15'?><a/>";
        assert_eq!(Charset::of_xml(declared), Ok((charset("iso-8859-15"), 0)));
        assert_eq!(Charset::of_xml(&[b"\xEF\xBB\xBF", &declared[..]].concat()), Ok((Charset::UTF_8, 3)));
        assert_eq!(Charset::of_xml(b"<?xml version='1.0'?><a encoding='x'/>"), Ok((Charset::UTF_8, 0)));
        assert_eq!(Charset::of_xml(b"<?xml version='1.0' encoding='utf-16'?>"), Err(CharsetError::NotUtf16));
    }

    #[test]
    fn a_mistyped_label_gets_a_suggestion() {
        let message = Charset::for_label("windwos-1252").unwrap_err().to_string();
        assert_eq!(message, r#"unknown encoding "windwos-1252"; did you mean "windows-1252"?"#);
    }
}
