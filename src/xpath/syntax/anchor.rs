//! The node by which the value of a subexpression is remembered.

use super::node_test::NodeTest;
use crate::model::{NodeId, Tree};

/// The node above the context node that decides a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::xpath) enum Anchor {
    /// The value is the same for any focus, and for none.
    Nothing,
    Root,
    /// The context node itself.
    Itself,
    /// So many levels up.
    Up(usize),
    /// The nearest ancestor that passes the test.
    Nearest(NodeTest),
}

impl Anchor {
    pub(in crate::xpath) fn above(self, node: Option<NodeId>, tree: &Tree) -> Option<NodeId> {
        match self {
            Self::Nothing => Some(NodeId::DOCUMENT),
            Self::Root => Some(tree.document_of(node?)),
            Self::Itself => node,
            Self::Up(levels) => tree.ancestors(node?).nth(levels - 1),
            Self::Nearest(test) => {
                let test = test.resolved(tree).ok()?;
                tree.ancestors(node?).find(|&ancestor| test.matches(tree, ancestor))
            }
        }
    }
}
