//! Where white space is text, and not layout.

use super::{Marks, NodeId, NodeKind, Tree};
use crate::model::XML_NAMESPACE;

impl Tree {
    /// Whether no white space may be added anywhere in a generated element.
    #[inline]
    pub(crate) fn keeps_text(&self, element: NodeId) -> bool {
        self.marks(element).has(Marks::KEEPS_TEXT)
    }

    pub(crate) fn keep_text(&mut self, element: NodeId) {
        self.add_marks(element, Marks::KEEPS_TEXT);
    }

    /// Whether some child is text other than white space.
    pub(crate) fn has_words(&self, element: NodeId) -> bool {
        self.children(element).any(|child| self.kind(child) == NodeKind::Text && !self.is_white_space(child))
    }

    /// Whether the element has any text outside its child elements, be that only white space without a node.
    pub(crate) fn has_own_text(&self, element: NodeId) -> bool {
        self.child_elements(element).map(|child| self.text(child).len()).sum::<usize>() < self.text(element).len()
    }

    /// Whether `xml:space="preserve"` holds for the element.
    pub(crate) fn preserves_space(&self, element: NodeId) -> bool {
        std::iter::once(element).chain(self.ancestors(element)).find_map(|node| self.says_preserve(node)) == Some(true)
    }

    /// What the element's own `xml:space` says, if it has one.
    #[inline]
    pub(crate) fn says_preserve(&self, element: NodeId) -> Option<bool> {
        let is_space = |&attribute: &NodeId| {
            let name = self.name(attribute);
            name.local().as_str() == "space" && name.namespace().as_str() == XML_NAMESPACE
        };
        self.attributes(element).find(is_space).map(|attribute| self.text(attribute).trim_ascii() == "preserve")
    }
}
