//! Prints a tree as XML that reads back as the same values.

use std::borrow::Cow;

use super::{Marks, NodeId, NodeKind, Tree};

const CDATA_START: &str = "<![CDATA[";
const CDATA_END: &str = "]]>";

/// How white space is put between elements.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Layout {
    /// None is added.
    Flat,
    /// Each element starts a line, this many levels in, except in mixed content and under `xml:space="preserve"`.
    Indented(usize),
}

/// Whether a cell or a text holds nothing but white space.
#[inline]
pub(crate) fn is_blank(text: &str) -> bool {
    !text.as_bytes().first().is_some_and(u8::is_ascii_graphic) && text.trim().is_empty()
}

/// Writes a namespace declaration as it stands in a tag, after a space.
pub(crate) fn declaration_as_attribute(declaration: super::Name, out: &mut String) {
    let prefix = declaration.prefix();
    out.extend([if prefix.is_empty() { " xmlns" } else { " xmlns:" }, prefix.as_str()]);
    write_quoted(declaration.namespace().as_str(), out);
}

/// Whether XML 1.0 cannot hold the character in any spelling.
pub(crate) fn is_forbidden(character: char) -> bool {
    matches!(character, '\0'..='\u{8}' | '\u{B}' | '\u{C}' | '\u{E}'..='\u{1F}' | '\u{FFFE}' | '\u{FFFF}')
}

/// The first forbidden character, and its position counted from 1.
#[inline]
pub(crate) fn first_forbidden(text: &str) -> Option<(char, usize)> {
    // 0xEF starts U+FFFE and U+FFFF.
    if !text.bytes().fold(false, |suspect, byte| suspect | (byte < 0x20) | (byte == 0xEF)) {
        return None;
    }
    text.chars().zip(1..).find(|&(character, _)| is_forbidden(character))
}

/// Flags for each byte: bit 1 if it must be escaped in text, and bit 2 if it must be escaped in an attribute value.
static NEEDS_REFERENCE: [u8; 256] = {
    let mut table = [0; 256];
    table[b'&' as usize] = 3;
    table[b'<' as usize] = 3;
    table[b'>' as usize] = 3;
    table[b'\r' as usize] = 3;
    table[b'"' as usize] = 2;
    table[b'\n' as usize] = 2;
    table[b'\t' as usize] = 2;
    table
};

#[inline]
pub(crate) fn escape_text(text: &str, out: &mut String) {
    escape(text, 1, out);
}

#[inline]
pub(crate) fn escape_attribute(text: &str, out: &mut String) {
    escape(text, 2, out);
}

#[inline]
fn escape(mut text: &str, place: u8, out: &mut String) {
    while let Some(at) = text.bytes().position(|byte| NEEDS_REFERENCE[usize::from(byte)] & place != 0) {
        out.push_str(&text[..at]);
        out.push_str(match text.as_bytes()[at] {
            b'&' => "&amp;",
            b'<' => "&lt;",
            b'>' => "&gt;",
            b'"' => "&quot;",
            b'\r' => "&#13;",
            b'\n' => "&#10;",
            _ => "&#9;",
        });
        text = &text[at + 1..];
    }
    out.push_str(text);
}

#[inline]
fn write_text(tree: &Tree, element: NodeId, text: &str, out: &mut String) {
    if tree.marks(element).has(Marks::CDATA) { write_cdata(text, out) } else { escape_text(text, out) }
}

/// A parser would end the section at `]]>`, and read a carriage return as a line feed. XML 1.1, which a file that is
/// appended to may declare, allows the other characters here only as references.
#[cold]
fn write_cdata(text: &str, out: &mut String) {
    let needs_reference = |character| matches!(character, '\r' | '\u{7F}'..='\u{9F}' | '\u{2028}');
    write_sections(&text.replace(CDATA_END, "]]]]><![CDATA[>"), needs_reference, out);
}

/// Writes `text` as CDATA, with a reference between two sections for each character that needs one.
fn write_sections(text: &str, needs_reference: impl Fn(char) -> bool, out: &mut String) {
    for piece in text.split_inclusive(&needs_reference) {
        let plain = piece.strip_suffix(&needs_reference).unwrap_or(piece);
        if !plain.is_empty() {
            out.extend([CDATA_START, plain, CDATA_END]);
        }
        for character in piece[plain.len()..].chars() {
            out.extend(["&#", itoa::Buffer::new().format(u32::from(character)), ";"]);
        }
    }
}

/// Takes the characters that need a reference out of the CDATA sections of elements that were printed here.
pub(crate) fn with_references_outside_cdata(mut xml: &str, needs_reference: impl Fn(char) -> bool) -> Cow<'_, str> {
    let mut out = String::new();
    while let Some((before, rest)) = xml.split_once(CDATA_START)
        && let Some((text, after)) = rest.split_once(CDATA_END)
    {
        out.push_str(before);
        write_sections(text, &needs_reference, &mut out);
        xml = after;
    }
    if out.is_empty() { xml.into() } else { (out + xml).into() }
}

pub(crate) fn write_node(tree: &Tree, node: NodeId, layout: Layout, out: &mut String) {
    write_with_placeholders(tree, node, layout, out, &mut |_, _| {});
}

/// Like [`write_node`], and calls `fill` at each placeholder, whose records bring their own line breaks.
pub(crate) fn write_with_placeholders(
    tree: &Tree,
    node: NodeId,
    layout: Layout,
    out: &mut String,
    fill: &mut dyn FnMut(NodeId, &mut String),
) {
    let name = tree.name(node).qualified();
    match tree.kind(node) {
        NodeKind::Element => write_element(tree, node, layout, out, fill),
        NodeKind::Text => escape_text(tree.text(node), out),
        NodeKind::Placeholder => fill(node, out),
        NodeKind::Comment => out.extend(["<!--", tree.text(node), "-->"]),
        NodeKind::Instruction => {
            start_line(layout, out);
            out.extend(["<?", name, " ", tree.text(node), "?>"]);
        }
        NodeKind::Attribute => {
            out.push(' ');
            out.push_str(name);
            write_quoted(tree.text(node), out);
        }
        NodeKind::Namespace => declaration_as_attribute(tree.name(node), out),
        NodeKind::Document => {
            for child in tree.members(node) {
                write_with_placeholders(tree, child, layout, out, fill);
            }
        }
    }
}

fn write_quoted(value: &str, out: &mut String) {
    out.push_str("=\"");
    escape_attribute(value, out);
    out.push('"');
}

fn write_element(
    tree: &Tree,
    node: NodeId,
    layout: Layout,
    out: &mut String,
    fill: &mut dyn FnMut(NodeId, &mut String),
) {
    let [start_tag, end_tag] = tree.name(node).tags();
    start_line(layout, out);
    if tree.is_leaf(node) {
        out.push_str(start_tag);
        write_text(tree, node, tree.text(node), out);
        return out.push_str(end_tag);
    }
    out.push_str(start_tag.strip_suffix('>').expect("a start tag ends in >"));
    let mut members = tree.members(node);
    let first_child = loop {
        match members.next() {
            None => return out.push_str("/>"),
            Some(member) if matches!(tree.kind(member), NodeKind::Namespace | NodeKind::Attribute) => {
                write_with_placeholders(tree, member, layout, out, fill);
            }
            Some(child) => break child,
        }
    };
    out.push('>');
    let is_text = |child| tree.kind(child) == NodeKind::Text;
    let inner = match layout {
        Layout::Indented(_) if tree.keeps_text(node) => Layout::Flat,
        Layout::Indented(depth) if !is_text(first_child) && !tree.later_siblings(first_child).any(is_text) => {
            Layout::Indented(depth + 1)
        }
        _ => Layout::Flat,
    };
    for child in std::iter::once(first_child).chain(members) {
        match tree.kind(child) {
            NodeKind::Text => write_text(tree, node, tree.text(child), out),
            NodeKind::Element => write_element(tree, child, inner, out, fill),
            _ => write_with_placeholders(tree, child, inner, out, fill),
        }
    }
    if inner != Layout::Flat {
        start_line(layout, out);
    }
    out.push_str(end_tag);
}

#[inline]
fn start_line(layout: Layout, out: &mut String) {
    const BREAK: &str = "\n                                                                                ";
    if let Layout::Indented(depth) = layout {
        out.push_str(&BREAK[..(1 + 2 * depth).min(BREAK.len())]);
    }
}
