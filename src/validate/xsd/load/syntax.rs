//! The elements of a schema document, as both libxml2's copy and the model read them.

use std::sync::Arc;

use roxmltree::{Node, NodeId};

pub(crate) use super::conditions::XSD_NAMESPACE;
use super::conditions::exclusion;
use super::documentation::Documentation;
use crate::model::xsd_regex::Flavour;
use crate::model::{Symbol, XML_NAMESPACE, XsdVersion};
use crate::validate::datatypes::{Pattern, is_long_number};

/// The `maxOccurs` that sets no limit.
pub(in crate::validate::xsd) const UNBOUNDED: u32 = u32::MAX;

/// The kinds of top-level definition. Each has names of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::validate::xsd) enum Kind {
    Element,
    Attribute,
    Type,
    Group,
    AttributeGroup,
    Notation,
}

impl Kind {
    pub(in crate::validate::xsd) fn of(node: Node<'_, '_>) -> Option<Self> {
        Some(match node.tag_name().name() {
            "element" => Self::Element,
            "attribute" => Self::Attribute,
            "simpleType" | "complexType" => Self::Type,
            "group" => Self::Group,
            "attributeGroup" => Self::AttributeGroup,
            "notation" => Self::Notation,
            _ => return None,
        })
    }
}

/// An element of one of a schema's documents.
#[derive(Debug, Clone, Copy)]
pub(in crate::validate::xsd) struct Site<'a> {
    pub part: usize,
    pub node: Node<'a, 'a>,
    /// The version by which the schema is read.
    pub version: XsdVersion,
}

impl<'a> Site<'a> {
    pub(in crate::validate::xsd) fn id(self) -> (usize, NodeId) {
        (self.part, self.node.id())
    }

    pub(in crate::validate::xsd) fn tag(self) -> &'a str {
        self.node.tag_name().name()
    }

    pub(in crate::validate::xsd) fn is(self, tag: &str) -> bool {
        self.tag() == tag
    }

    pub(in crate::validate::xsd) fn parent(self) -> Option<Self> {
        self.node.parent_element().map(|node| Self { node, ..self })
    }

    /// The children that define something.
    pub(in crate::validate::xsd) fn parts(self) -> impl Iterator<Item = Self> {
        let is_empty = self.is_excluded_document();
        self.written_parts().filter(move |part| !is_empty && !part.is_excluded())
    }

    /// The parts, with those that a `vc:` attribute excludes.
    pub(super) fn written_parts(self) -> impl Iterator<Item = Self> {
        let is_part = |child: &Node<'_, '_>| {
            let name = child.tag_name();
            name.namespace() == Some(XSD_NAMESPACE) && name.name() != "annotation"
        };
        self.node.children().filter(is_part).map(move |node| Self { node, ..self })
    }

    pub(super) fn is_excluded(self) -> bool {
        exclusion(self.node, self.version).is_some()
    }

    /// XSD 1.0 has no such rule for a whole document, and editors mark documents as 1.1 that use none of it.
    pub(super) fn is_excluded_document(self) -> bool {
        self.version.is_1_1() && self.is("schema") && self.is_excluded()
    }

    /// This element and all parts in it, in the order in which they are written.
    pub(super) fn descendants(self) -> impl Iterator<Item = Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let site = pending.pop()?;
            let known = pending.len();
            pending.extend(site.parts());
            pending[known..].reverse();
            Some(site)
        })
    }

    pub(in crate::validate::xsd) fn parts_named(self, tag: &'static str) -> impl Iterator<Item = Self> {
        self.parts().filter(move |part| part.is(tag))
    }

    pub(in crate::validate::xsd) fn part(self, tags: &[&str]) -> Option<Self> {
        self.parts().find(|part| tags.contains(&part.tag()))
    }

    pub(in crate::validate::xsd) fn documentation(self) -> Option<Arc<Documentation>> {
        let annotation = self.node.first_element_child().filter(|child| child.has_tag_name("annotation"))?;
        Documentation::of(annotation).map(Arc::new)
    }

    /// An attribute without a prefix, as written.
    pub(in crate::validate::xsd) fn text(self, name: &str) -> Option<&'a str> {
        let mut attributes = self.node.attributes();
        attributes
            .find(|attribute| attribute.name() == name && attribute.namespace().is_none())
            .map(|found| found.value())
    }

    /// An attribute without the white space around it.
    pub(in crate::validate::xsd) fn token(self, name: &str) -> Option<&'a str> {
        self.text(name).map(str::trim_ascii)
    }

    pub(in crate::validate::xsd) fn flag(self, name: &str) -> Option<bool> {
        self.token(name).map(|flag| matches!(flag, "true" | "1"))
    }

    /// The namespace of a prefix; that of the empty prefix may be empty.
    pub(in crate::validate::xsd) fn namespace_of(self, prefix: &str) -> Option<Symbol> {
        match prefix {
            "" => Some(self.node.default_namespace().unwrap_or_default()),
            "xml" => Some(XML_NAMESPACE),
            _ => self.node.lookup_namespace_uri(Some(prefix)),
        }
        .map(Symbol::new)
    }

    /// The least and the most repeats of a particle, unless one is no count.
    pub(in crate::validate::xsd) fn occurs(self) -> Option<(u32, u32)> {
        let count = |name| match self.token(name) {
            None => Some(1),
            Some("unbounded") if name == "maxOccurs" => Some(UNBOUNDED),
            Some(digits) => digits.parse::<u128>().ok().map(|count| count.try_into().unwrap_or(UNBOUNDED)),
        };
        count("minOccurs").zip(count("maxOccurs"))
    }

    /// Whether this is a key, a unique or a keyref of an element declaration. libxml2 sees none of them.
    pub(in crate::validate::xsd) fn is_identity_constraint(self) -> bool {
        matches!(self.tag(), "key" | "unique" | "keyref")
            && self.parent().is_some_and(|parent| parent.is("element") && parent.text("ref").is_none())
    }

    /// The patterns of this restriction, which libxml2 does not see. Since they are alternatives, one that cannot be
    /// translated leaves them all to libxml2.
    pub(in crate::validate::xsd) fn withheld_pattern(self) -> Option<Pattern> {
        let written: Option<Vec<&str>> = self.parts_named("pattern").map(|pattern| pattern.text("value")).collect();
        Pattern::new(&written?, self.pattern_flavour())
    }

    pub(in crate::validate::xsd) fn pattern_flavour(self) -> Flavour<'static> {
        let text = self.node.document().input_text();
        let is_xml_11 = ["<?xml version=\"1.1\"", "<?xml version='1.1'"].iter().any(|start| text.starts_with(start));
        if is_xml_11 || self.version.is_1_1() { Flavour::SchemaInXml11 } else { Flavour::Schema }
    }

    /// Whether this is a bound with more digits than libxml2 2.9 can read, which it does not see either.
    pub(in crate::validate::xsd) fn is_withheld_bound(self) -> bool {
        matches!(self.tag(), "minInclusive" | "maxInclusive" | "minExclusive" | "maxExclusive")
            && self.token("value").is_some_and(is_long_number)
    }
}
