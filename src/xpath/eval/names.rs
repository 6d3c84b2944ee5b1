//! The nodes of a tree by local name, so that a step need not walk what it cannot match.

use std::cell::Cell;

use hashbrown::HashMap;
use smallvec::SmallVec;

use crate::model::{NodeId, NodeKind, Symbol, Tree};
use crate::xpath::syntax::{Axis, Expr, LARGE_SUBTREE, Step};

/// Children are found by a walk, and not through the index, if their name occurs more often than this in the subtree.
const FEW_NODES: usize = 16;

const SLOTS: usize = 2048;

#[inline]
fn slot_of(local: Symbol) -> usize {
    local.as_str().as_ptr().addr() / 16 % SLOTS
}

pub(in crate::xpath) struct NameIndex {
    /// Each list is in document order.
    named: HashMap<Symbol, SmallVec<[NodeId; 4]>>,
    /// Most names that a large rule set asks for are absent, and this shows it without a look-up.
    may_have: [bool; SLOTS],
    has_placeholders: bool,
    /// Set when a path has failed that asks for a name which the tree lacks, but which a placeholder could hold.
    pub was_in_doubt: Cell<bool>,
}

impl NameIndex {
    pub(in crate::xpath) fn new(tree: &Tree, nodes: impl Iterator<Item = NodeId>) -> Self {
        let mut named: HashMap<_, SmallVec<_>> = HashMap::with_capacity(128);
        for node in nodes.filter(|&node| !tree.name(node).local().is_empty()) {
            named.entry(tree.name(node).local()).or_default().push(node);
        }
        let mut may_have = [false; SLOTS];
        for &local in named.keys() {
            may_have[slot_of(local)] = true;
        }
        Self {
            named,
            may_have,
            has_placeholders: tree.has_placeholders(NodeId::DOCUMENT),
            was_in_doubt: Cell::new(false),
        }
    }

    /// Whether a step asks for a name that no node has, so that the path gives nothing.
    #[inline]
    pub(super) fn rules_out(&self, steps: &[Expr]) -> bool {
        !self.has_placeholders && self.lacks_name_in(steps)
    }

    /// Whether a step asks for a name that no node of this tree has.
    #[inline]
    pub(super) fn lacks_name_in(&self, steps: &[Expr]) -> bool {
        steps.iter().rev().filter_map(|step| step.as_step()?.test.local).any(|local| !self.has(local))
    }

    #[inline]
    pub(in crate::xpath) fn has(&self, local: Symbol) -> bool {
        self.may_have[slot_of(local)] && self.named.contains_key(&local)
    }

    /// The elements of a step in document order, where the index finds them faster than a walk.
    #[inline]
    pub(super) fn on_axis<'i>(
        &'i self,
        tree: &'i Tree,
        step: &'i Step,
        node: NodeId,
    ) -> Option<impl DoubleEndedIterator<Item = NodeId> + 'i> {
        let is_worth_it = match step.axis {
            Axis::Child => tree.subtree(node).size_hint().0 >= LARGE_SUBTREE && !tree.has_placeholders(node),
            Axis::Descendant => !tree.has_placeholders(node),
            axis => matches!(axis, Axis::Following | Axis::Preceding) && !self.has_placeholders,
        };
        if !is_worth_it || step.test.kind != Some(NodeKind::Element) {
            return None;
        }
        let local = step.test.local?;
        let named = self.named.get(&local).map_or(&[][..], |nodes| nodes);
        let up_to_start = |outer| named.partition_point(|&other| other <= outer);
        let up_to_end = |outer| named.partition_point(|&other| other < outer || tree.contains(outer, other));
        let candidates = match step.axis {
            Axis::Following => &named[up_to_end(node)..up_to_end(tree.document_of(node))],
            Axis::Preceding => &named[up_to_start(tree.document_of(node))..up_to_start(node)],
            _ => &named[up_to_start(node)..up_to_end(node)],
        };
        let is_on_axis = move |other| match step.axis {
            Axis::Child => tree.parent(other) == Some(node),
            Axis::Preceding => !tree.contains(other, node),
            _ => true,
        };
        (step.axis != Axis::Child || candidates.len() <= FEW_NODES).then(|| {
            candidates.iter().copied().filter(move |&other| is_on_axis(other) && step.test.matches(tree, other))
        })
    }
}
