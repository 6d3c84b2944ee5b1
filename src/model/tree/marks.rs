//! Facts about how a node is written, which its children and its value do not show.

use super::{NodeId, Tree};

/// A set of such facts. Most are kept for a DTD, which tells apart what other schemas do not.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Marks(u16);

impl Marks {
    pub(crate) const NONE: Self = Self(0);
    /// No white space may be added anywhere in this generated element.
    pub(super) const KEEPS_TEXT: Self = Self(1);
    /// The element holds a comment, a processing instruction or a reference to an entity.
    pub(crate) const MARKUP: Self = Self(1 << 1);
    /// The element holds white space as a character reference, or a CDATA section with no more than white space.
    pub(crate) const ESCAPED_SPACE: Self = Self(1 << 2);
    /// The element holds white space, and its document is standalone.
    pub(crate) const STANDALONE_SPACE: Self = Self(1 << 3);
    /// The attribute of a standalone document is a default from a declaration outside it.
    pub(crate) const DEFAULTED: Self = Self(1 << 4);
    /// The attribute of a standalone document has lost spaces through a declaration outside it.
    pub(crate) const NORMALIZED: Self = Self(1 << 5);
    /// The element declares the prefix `xml`, which has no node since it changes nothing.
    pub(crate) const DECLARES_XML: Self = Self(1 << 6);
    /// The element is a JSON value other than a string, or the attribute holds a JSON key that is no XML name.
    pub(crate) const JSON: Self = Self(1 << 7);
    /// The text of this generated element is written in CDATA sections.
    pub(crate) const CDATA: Self = Self(1 << 8);
    /// The node is a placeholder, or has one below it. The tree keeps this for itself, in a spare bit, so that a node
    /// stays at 40 bytes.
    pub(super) const PLACEHOLDERS: Self = Self(1 << 9);

    #[inline]
    pub(crate) fn has(self, marks: Self) -> bool {
        self.0 & marks.0 != 0
    }
}

impl Tree {
    #[inline]
    pub(crate) fn marks(&self, id: NodeId) -> Marks {
        Marks(self.node(id).marks.0 & !Marks::PLACEHOLDERS.0)
    }

    #[inline]
    pub(crate) fn add_marks(&mut self, id: NodeId, marks: Marks) {
        self.nodes[id.index()].marks.0 |= marks.0;
    }
}
