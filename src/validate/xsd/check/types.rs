//! What the elements of the subtree that is being validated, and its ancestors, are validated by.

use crate::model::{NodeId, Tree};
use crate::validate::xsd::model::Typed;
use crate::validate::xsd::schema::Ancestry;

#[derive(Default)]
pub(super) struct Types {
    /// From the root down to the top of the subtree.
    ancestry: Ancestry,
    top: usize,
    /// By node, from the top on.
    inside: Vec<Option<Typed>>,
}

impl Types {
    /// Forgets all else. The subtree has so many `nodes` that will be walked.
    pub(super) fn start(&mut self, top: NodeId, nodes: usize, ancestry: Ancestry) {
        self.inside.clear();
        self.inside.resize(nodes, None);
        self.inside[0] = ancestry.last().filter(|&&(last, _)| last == top).map(|&(_, typed)| typed);
        (self.top, self.ancestry) = (top.index(), ancestry);
    }

    #[inline]
    pub(super) fn set(&mut self, node: NodeId, typed: Typed) {
        self.inside[node.index() - self.top] = Some(typed);
    }

    /// For an element whose content could not be validated.
    pub(super) fn forget(&mut self, node: NodeId) {
        self.inside[node.index() - self.top] = None;
    }

    /// For what lies in an element that is about to be walked anew.
    pub(super) fn forget_inside(&mut self, tree: &Tree, element: NodeId) {
        let start = element.index() - self.top;
        self.inside[start + 1..start + tree.size(element)].fill(None);
    }

    /// None for a node that was not walked.
    #[inline]
    pub(super) fn of(&self, node: NodeId) -> Option<Typed> {
        match node.index().checked_sub(self.top) {
            Some(position) => *self.inside.get(position)?,
            None => Some(self.ancestry[self.ancestry.binary_search_by_key(&node, |&(above, _)| above).ok()?].1),
        }
    }

    /// How many nodes, from the top on, may have been walked.
    pub(super) fn len(&self) -> usize {
        self.inside.len()
    }
}
