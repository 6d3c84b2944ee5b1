//! Copies an XML file byte for byte, but for the elements taken out or put in and the values written anew.

use std::borrow::Cow;
use std::fmt::Write as _;
use std::io::{self, Read, Write};
use std::ops::Range;

use super::XmlFile;
use super::added::AddedXml;
use super::copier::Copier;
use super::tag::Tag;
use crate::model::{Name, escape_attribute, escape_text};

/// Outside text, an element with a line to itself takes that line with it, if it is indented by no more than this.
const MOST_INDENT: u64 = 256;

/// A change to the element that lies at `element`.
#[derive(Debug)]
pub(crate) enum Edit {
    Remove {
        element: Range<u64>,
        /// The white space around it is text, and so stays.
        is_in_text: bool,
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
        xml: AddedXml,
    },
    /// XML between two others.
    Insert {
        offset: u64,
        xml: AddedXml,
    },
}

struct Splice<'e> {
    range: Range<u64>,
    text: Cow<'e, str>,
    /// XML that comes after the text, and an end tag after that.
    added: Option<(&'e AddedXml, String)>,
    /// For a removal, the bytes on both sides of it.
    sides: Option<[u8; 2]>,
}

/// Writes `file` with `edits`, in its own encoding. An edit inside a removed element is passed over.
pub(crate) fn copy_edited(file: &XmlFile, edits: &[Edit], out: &mut dyn Write) -> io::Result<()> {
    let mut splices = edits.iter().map(|edit| splice(file, edit)).collect::<io::Result<Vec<_>>>()?;
    splices.sort_by_key(|splice| splice.range.start);
    let (mut copier, is_version_1_1) = (Copier::new(file, out)?, file.is_version_1_1()?);
    let mut before_last_removal = None;
    for Splice { mut range, mut text, added, sides } in splices {
        if range.start < copier.offset() {
            continue;
        }
        let carried = before_last_removal.take().filter(|_| range.start == copier.offset());
        if let Some([before, after]) = sides {
            // Joined, these could make `]]>`, or one line end out of two.
            match (carried.unwrap_or(before), after) {
                (b']', b']' | b'>') | (b'\r', b'\n') => {
                    text = if after == b'>' { "&gt;".into() } else { format!("&#{after};").into() };
                    range.end += 1;
                }
                (before, _) => before_last_removal = Some(before),
            }
        }
        copier.copy_to(range.start)?;
        let mut insert =
            |xml: &str| if is_version_1_1 { copier.insert(&for_version_1_1(xml)) } else { copier.insert(xml) };
        insert(&text)?;
        if let Some((xml, end_tag)) = added {
            xml.each_piece(&mut insert)?;
            insert(&end_tag)?;
        }
        copier.skip_to(range.end)?;
    }
    copier.copy_to(file.len())
}

/// XML 1.1 takes more characters for line ends, and allows control characters only as references.
fn for_version_1_1(xml: &str) -> String {
    let mut out = String::with_capacity(xml.len());
    for character in xml.chars() {
        match character {
            '\u{7F}'..='\u{9F}' | '\u{2028}' => _ = write!(out, "&#{};", u32::from(character)),
            _ => out.push(character),
        }
    }
    out
}

fn removal(file: &XmlFile, element: &Range<u64>, is_in_text: bool) -> io::Result<Splice<'static>> {
    let (mut before, mut after) = (vec![0; element.start.min(MOST_INDENT) as usize], Vec::new());
    file.reader_at(element.start - before.len() as u64, 0)?.read_exact(&mut before)?;
    file.reader_at(element.end, 0)?.take(2).read_to_end(&mut after)?;
    let indent = before.iter().rev().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
    // Where another element follows at once, the line break is all that parts it from the one before.
    let takes_line = !is_in_text && (after == b"</" || after.first().is_none_or(u8::is_ascii_whitespace));
    let lead = match before[..before.len() - indent] {
        [.., b'\r', b'\n'] if takes_line => indent + 2,
        [.., b'\n' | b'\r'] if takes_line => indent + 1,
        _ => 0,
    };
    let sides = before.last().zip(after.first()).map(|(&before, &after)| [before, after]);
    Ok(Splice {
        range: element.start - lead as u64..element.end,
        text: "".into(),
        added: None,
        sides: sides.filter(|_| is_in_text),
    })
}

fn splice<'e>(file: &XmlFile, edit: &'e Edit) -> io::Result<Splice<'e>> {
    let mut text = String::new();
    let mut added = None;
    let range = match edit {
        Edit::Remove { element, is_in_text } => return removal(file, element, *is_in_text),
        Edit::Text { element, name, text: value } => {
            // The end tag is written anew, and a name can hold no reference.
            if !name.qualified().chars().all(|character| file.charset.can_encode(character)) {
                let encoding = file.charset.name();
                return Err(io::Error::other(format!(
                    "\"{name}\" cannot be written in {encoding}; convert the file to UTF-8"
                )));
            }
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
            let (start_tag_end, end_tag) =
                if tag.is_empty_element { (">", format!("</{name}>")) } else { ("", String::new()) };
            text.push_str(start_tag_end);
            added = Some((xml, end_tag));
            tag.end - if tag.is_empty_element { 2 } else { 0 }..tag.end
        }
        Edit::Insert { offset, xml } => {
            added = Some((xml, String::new()));
            *offset..*offset
        }
    };
    Ok(Splice { range, text: text.into(), added, sides: None })
}
