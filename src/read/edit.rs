//! Copies an XML file byte for byte, but for the elements taken out or put in and the values written anew.

use std::borrow::Cow;
use std::io::{self, BufRead, Read, Write};
use std::ops::Range;

use super::XmlFile;
use super::tag::Tag;
use crate::record::{Name, escape_attribute, escape_text};

/// An element that starts a line takes that line with it, if it is indented by no more than this.
const MOST_INDENT: u64 = 256;

/// A change to the element that lies at `element`.
#[derive(Debug)]
pub(crate) enum Edit {
    Remove {
        element: Range<u64>,
    },
    Text {
        element: Range<u64>,
        name: Name,
        text: String,
    },
    Attribute {
        element: Range<u64>,
        name: Name,
        text: String,
    },
    /// More attributes, each after a space.
    Attributes {
        element: Range<u64>,
        xml: String,
    },
    /// XML that comes before all that the element holds.
    Prepend {
        element: Range<u64>,
        name: Name,
        xml: String,
    },
    /// XML between two others.
    Insert {
        offset: u64,
        xml: String,
    },
}

struct Splice<'e> {
    range: Range<u64>,
    text: Cow<'e, str>,
}

/// Writes `file` with `edits`, in its own encoding. An edit inside a removed element is passed over.
pub(crate) fn copy_edited(file: &XmlFile, edits: &[Edit], out: &mut dyn Write) -> io::Result<()> {
    let mut splices = edits.iter().map(|edit| splice(file, edit)).collect::<io::Result<Vec<_>>>()?;
    splices.sort_by_key(|splice| splice.range.start);
    splices.push(Splice { range: file.len()..file.len(), text: "".into() });

    out.write_all(&file.bom)?;
    let mut encoder = Encoder { file, out, unfinished: Vec::new(), encoded: Vec::new() };
    let (mut reader, mut passed) = (file.reader()?, 0);
    for Splice { range, text } in splices {
        if range.start < passed {
            continue;
        }
        let mut kept = (&mut reader).take(range.start - passed);
        while let bytes @ [_, ..] = kept.fill_buf()? {
            encoder.write(bytes)?;
            let length = bytes.len();
            kept.consume(length);
        }
        if kept.limit() > 0 {
            return Err(io::Error::other("the input changed while it was being checked"));
        }
        encoder.write(text.as_bytes())?;
        io::copy(&mut (&mut reader).take(range.end - range.start), &mut io::sink())?;
        passed = range.end;
    }
    Ok(())
}

fn splice<'e>(file: &XmlFile, edit: &'e Edit) -> io::Result<Splice<'e>> {
    let mut text = String::new();
    let range = match edit {
        Edit::Remove { element } => {
            let mut before = vec![0; element.start.min(MOST_INDENT) as usize];
            file.reader_at(element.start - before.len() as u64, 0)?.read_exact(&mut before)?;
            let indent = before.iter().rev().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
            let lead = match before[..before.len() - indent] {
                [.., b'\r', b'\n'] => indent + 2,
                [.., b'\n' | b'\r'] => indent + 1,
                _ => 0,
            };
            element.start - lead as u64..element.end
        }
        Edit::Text { element, name, text: value } => {
            let tag = Tag::read(file, element.start)?;
            text.push('>');
            escape_text(value, &mut text);
            text.extend(["</", name.qualified(), ">"]);
            tag.end - if tag.is_empty_element { 2 } else { 1 }..element.end
        }
        Edit::Attribute { element, name, text: value } => {
            escape_attribute(value, &mut text);
            text = text.replace('\'', "&apos;");
            let tag = Tag::read(file, element.start)?;
            let missing = || io::Error::other(format!("{name} comes from the DTD, so it cannot be written anew"));
            tag.attribute(name.qualified()).ok_or_else(missing)?.value.clone()
        }
        Edit::Attributes { element, xml } => {
            let tag = Tag::read(file, element.start)?;
            let end = tag.end - if tag.is_empty_element { 2 } else { 1 };
            text.push_str(xml);
            end..end
        }
        Edit::Prepend { element, name, xml } => {
            let tag = Tag::read(file, element.start)?;
            text = if tag.is_empty_element { format!(">{xml}</{name}>") } else { xml.clone() };
            tag.end - if tag.is_empty_element { 2 } else { 0 }..tag.end
        }
        Edit::Insert { offset, xml } => return Ok(Splice { range: *offset..*offset, text: xml.into() }),
    };
    Ok(Splice { range, text: text.into() })
}

/// Turns UTF-8, cut anywhere, back into the file's encoding.
struct Encoder<'a> {
    file: &'a XmlFile,
    out: &'a mut dyn Write,
    unfinished: Vec<u8>,
    encoded: Vec<u8>,
}

impl Encoder<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.file.charset.is_utf8() {
            return self.out.write_all(bytes);
        }
        self.unfinished.extend_from_slice(bytes);
        let whole = self.unfinished.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        self.encoded.clear();
        self.file.charset.encode(whole, &mut self.encoded);
        self.unfinished.drain(..whole.len());
        self.out.write_all(&self.encoded)
    }
}
