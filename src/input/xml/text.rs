//! Puts the parser's pieces of text into a tree.
//!
//! Indentation is four nodes in ten. Where nothing can ask for it as a node, it gets none, and is only part of the
//! string values around it.

use super::at;
use crate::model::Tree;

/// What becomes of white space that stands by itself beside an element.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Indentation {
    Nodes,
    /// A copy of such a tree's nodes would lack it.
    ValuesOnly,
}

impl Indentation {
    pub(crate) fn for_reader(sees_text_nodes: bool) -> Self {
        if sees_text_nodes { Self::Nodes } else { Self::ValuesOnly }
    }
}

/// The text since the last tag, which has no node yet.
pub(super) struct PendingText {
    indentation: Indentation,
    bytes: usize,
    follows_end_tag: bool,
}

impl PendingText {
    pub(super) fn new(indentation: Indentation) -> Self {
        Self { indentation, bytes: 0, follows_end_tag: false }
    }

    #[inline(always)]
    pub(super) fn add(&mut self, tree: &mut Tree, text: &str) {
        tree.add_loose_text(text);
        self.bytes += text.len();
    }

    /// Ends the text, which began at `offset`.
    #[inline(always)]
    pub(super) fn before_start_tag(&mut self, tree: &mut Tree, offset: u64) {
        self.end(tree, offset, true);
        self.follows_end_tag = false;
    }

    #[inline(always)]
    pub(super) fn before_end_tag(&mut self, tree: &mut Tree, offset: u64) {
        self.end(tree, offset, self.follows_end_tag);
        self.follows_end_tag = true;
    }

    pub(super) fn before_remark(&mut self, tree: &mut Tree, offset: u64) {
        self.end(tree, offset, false);
    }

    #[inline(always)]
    fn end(&mut self, tree: &mut Tree, offset: u64, is_beside_element: bool) {
        let bytes = std::mem::take(&mut self.bytes);
        let may_go = is_beside_element && self.indentation == Indentation::ValuesOnly;
        if bytes > 0 && !(may_go && tree.ends_in_white_space(bytes)) {
            tree.cover_loose_text(bytes, at(offset));
        }
    }
}
