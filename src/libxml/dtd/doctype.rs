//! Finds the DOCTYPE in the start of a document. Only its extent is worked out here; libxml2 says if it is well-formed.

use std::io::{BufRead, Read};
use std::ops::Range;

use memchr::memmem;

use crate::libxml::limits::{Limit, MOST_VALUE_BYTES};
use crate::libxml::malformed::{NOT_UTF8, forbidden_character};
use crate::libxml::{Malformed, Stop};
use crate::model::is_forbidden;

const KEYWORD: &[u8] = b"<!DOCTYPE";
const FIRST_READ_BYTES: usize = 1024;

/// All that a document itself gives to its DTD.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Doctype {
    /// From `<!DOCTYPE` to its `>`.
    pub text: String,
    pub is_standalone: bool,
    pub is_version_1_1: bool,
}

/// The start of a document, as far as it had to be taken from the input.
#[derive(Default)]
pub(crate) struct Prolog {
    pub(in crate::libxml) taken: Vec<u8>,
    /// The DOCTYPE, and where it lies in the document.
    pub doctype: Option<(Doctype, Range<usize>)>,
}

enum Scan {
    NoDoctype,
    Doctype(Range<usize>),
    /// The text ends too soon, and perhaps in a DOCTYPE that starts here.
    Unfinished(Option<usize>),
}

impl Prolog {
    /// From most documents without a DOCTYPE it takes nothing.
    pub(crate) fn read(input: &mut dyn BufRead) -> Result<Self, Stop> {
        let buffered = input.fill_buf().map_err(Stop::Io)?;
        if let Scan::NoDoctype = scan(buffered) {
            return read_xml_declaration(buffered).map(|_| Self::default());
        }
        let mut taken = Vec::new();
        let range = loop {
            let wanted = taken.len().max(FIRST_READ_BYTES);
            let has_ended = (&mut *input).take(wanted as u64).read_to_end(&mut taken).map_err(Stop::Io)? < wanted;
            let is_too_long = taken.len() > MOST_VALUE_BYTES;
            match scan(&taken) {
                Scan::Doctype(range) => break Some(range),
                // libxml2 will say what it lacks.
                Scan::Unfinished(Some(start)) if has_ended => break Some(start..taken.len()),
                Scan::Unfinished(_) if is_too_long => return Err(refuse(0, Limit::Prolog)),
                Scan::Unfinished(_) if !has_ended => {}
                Scan::Unfinished(_) | Scan::NoDoctype => break None,
            }
        };
        let declared = read_xml_declaration(&taken)?;
        let Some(range) = range else { return Ok(Self { taken, doctype: None }) };
        let text = str::from_utf8(&taken[range.clone()])
            .map_err(|error| refuse(range.start + error.valid_up_to(), NOT_UTF8))?;
        if let Some((offset, character)) = text.char_indices().find(|&(_, character)| is_forbidden(character)) {
            return Err(refuse(range.start + offset, forbidden_character(character)));
        }
        let doctype = Some((Doctype { text: text.to_owned(), ..declared }, range));
        Ok(Self { taken, doctype })
    }
}

fn refuse(offset: usize, message: impl ToString) -> Stop {
    Stop::Malformed(Malformed::at(offset as u64, message.to_string()))
}

/// What the XML declaration says. It also refuses the two mistakes in one that libxml2 2.9 lets pass.
fn read_xml_declaration(head: &[u8]) -> Result<Doctype, Stop> {
    let rest = head.strip_prefix(b"<?xml").filter(|rest| rest.first().is_some_and(u8::is_ascii_whitespace));
    let declaration = rest.and_then(|rest| Some(&rest[..memchr::memchr(b'>', rest)?])).unwrap_or_default();
    let (mut declared, mut parts) = (Doctype::default(), declaration.split(|byte| matches!(byte, b'"' | b'\'')));
    while let (Some(before), Some(value)) = (parts.next(), parts.next()) {
        let name = before.trim_ascii_start();
        if name.starts_with(b"standalone") {
            if name.len() == before.len() {
                return Err(refuse(0, "the XML declaration needs a space before standalone"));
            }
            declared.is_standalone = value == b"yes";
        } else if name.starts_with(b"version") {
            if value == b"1." {
                return Err(refuse(0, "the XML declaration must start with version='1.0'"));
            }
            declared.is_version_1_1 = value == b"1.1";
        }
    }
    Ok(declared)
}

fn scan(text: &[u8]) -> Scan {
    let mut rest = text.trim_ascii_start();
    while let Some(after) = after_comment_or_instruction(rest) {
        let Some(after) = after else { return Scan::Unfinished(None) };
        rest = after.trim_ascii_start();
    }
    let start = text.len() - rest.len();
    if rest.starts_with(KEYWORD) {
        after_doctype(rest)
            .map_or(Scan::Unfinished(Some(start)), |after| Scan::Doctype(start..text.len() - after.len()))
    } else if KEYWORD.starts_with(rest) || rest == b"<!-" {
        Scan::Unfinished(None)
    } else {
        Scan::NoDoctype
    }
}

/// None unless `text` starts with one of them. The inner value is none if it does not end.
fn after_comment_or_instruction(text: &[u8]) -> Option<Option<&[u8]>> {
    match text {
        [b'<', b'?', rest @ ..] => Some(after(rest, b"?>")),
        [b'<', b'!', b'-', b'-', rest @ ..] => Some(after(rest, b"-->")),
        _ => None,
    }
}

fn after<'t>(text: &'t [u8], end: &[u8]) -> Option<&'t [u8]> {
    memmem::find(text, end).map(|start| &text[start + end.len()..])
}

fn after_doctype(mut text: &[u8]) -> Option<&[u8]> {
    let mut is_in_subset = false;
    loop {
        if let Some(rest) = after_comment_or_instruction(text) {
            text = rest?;
            continue;
        }
        let (&byte, rest) = text.split_first()?;
        text = rest;
        match byte {
            b'"' | b'\'' => text = after(rest, &[byte])?,
            b'[' | b']' => is_in_subset = byte == b'[',
            b'>' if !is_in_subset => return Some(rest),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::BufReader;

    use super::*;

    #[test]
    fn the_doctype_is_found_whatever_it_quotes_and_however_the_input_is_buffered() {
        let doctype = r#"<!DOCTYPE a SYSTEM "]>" [<!-- ']> --><?p "]> ?><!ENTITY e '"]><!--'>] >"#;
        for padding in FIRST_READ_BYTES - 150..FIRST_READ_BYTES {
            let before = format!("<?xml version='1.0' standalone='yes'?><!--<!DOCTYPE b>{}-->", " ".repeat(padding));
            let xml = format!("{before}{doctype}<a/>");
            let prolog = Prolog::read(&mut BufReader::with_capacity(padding % 64 + 1, xml.as_bytes())).unwrap();
            let expected = Doctype { text: doctype.to_owned(), is_standalone: true, is_version_1_1: false };
            assert_eq!(prolog.doctype, Some((expected, before.len()..before.len() + doctype.len())));
        }
    }
}
