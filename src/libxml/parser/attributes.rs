//! Gives a start tag what its DTD adds: default attributes, and values without needless spaces.

use std::borrow::Cow;

use smallvec::{SmallVec, smallvec};

use crate::libxml::dtd::{AttributeList, normalized};
use crate::model::message::{Message, message};
use crate::model::{Marks, Name, XML_NAMESPACE};

pub(super) struct Attribute<'v> {
    pub name: Name,
    pub value: Cow<'v, str>,
    /// How a declaration outside the document has changed it, if one has.
    pub marks: Marks,
}

pub(super) type Attributes<'v> = SmallVec<[Attribute<'v>; 8]>;

/// The `written` attributes, and then the defaults of the others. `scope` has the namespace declarations that hold,
/// from the outermost.
#[inline]
pub(super) fn complete<'v>(
    written: &[(Name, &'v str)],
    list: &'v AttributeList,
    scope: &[Name],
) -> Result<Attributes<'v>, Message> {
    let mut attributes = Attributes::new();
    let mut is_written: SmallVec<[bool; 64]> = smallvec![false; list.attributes.len()];
    for &(name, text) in written {
        let mut attribute = Attribute { name, value: text.into(), marks: Marks::NONE };
        if let Some(position) = list.position(name.qualified()) {
            let declared = &list.attributes[position];
            is_written[position] = true;
            attribute.value = normalized(&declared.kind, text);
            if declared.is_external && attribute.value.len() != text.len() {
                attribute.marks = Marks::NORMALIZED;
            }
        }
        attributes.push(attribute);
    }
    for &position in list.expected.iter().filter(|&&position| !is_written[position]) {
        let declared = &list.attributes[position];
        // libxml2 has added the namespace declarations.
        let Some(value) = declared.default.value().filter(|_| !declared.declares_namespace()) else { continue };
        let name = resolve(&declared.name, scope)?;
        if !name.prefix().is_empty() && written.iter().any(|(other, _)| other.is(name)) {
            return Err(message!("the DTD adds the attribute {}, which this tag has under another prefix", name));
        }
        let marks = if declared.is_external { Marks::DEFAULTED } else { Marks::NONE };
        attributes.push(Attribute { name, value: value.into(), marks });
    }
    Ok(attributes)
}

/// Whether the text of a tag has the attribute `xmlns:xml`. libxml2 does not report it, but a DTD must declare it.
#[inline]
pub(super) fn declares_xml(mut tag: &[u8]) -> bool {
    const NAME: &[u8] = b"xmlns:xml";
    while tag.len() > NAME.len() + XML_NAMESPACE.len()
        && let Some(open) = memchr::memchr2(b'"', b'\'', tag)
        && let Some(length) = memchr::memchr(tag[open], &tag[open + 1..])
    {
        let name = tag[..open].trim_ascii_end().strip_suffix(b"=").unwrap_or_default().trim_ascii_end();
        if name.strip_suffix(NAME).and_then(<[u8]>::last).is_some_and(u8::is_ascii_whitespace) {
            return true;
        }
        tag = &tag[open + length + 2..];
    }
    false
}

fn resolve(name: &str, scope: &[Name]) -> Result<Name, Message> {
    match name.split_once(':') {
        None => Ok(Name::of_data("", "", name)),
        Some(("xml", local)) => Ok(Name::of_data(XML_NAMESPACE, "xml", local)),
        Some((prefix, local)) => match scope.iter().rev().find(|declared| declared.prefix().as_str() == prefix) {
            Some(declared) => Ok(Name::of_data(declared.namespace().as_str(), prefix, local)),
            None => Err(message!(
                "the DTD adds the attribute {}, whose prefix is not declared; add an xmlns attribute for it",
                name
            )),
        },
    }
}
