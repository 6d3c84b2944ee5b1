//! Finds a node of a generated envelope again in another envelope of the same document, built around other records.

use hashbrown::HashMap;

use crate::engine::view::group_of;
use crate::model::{Name, NodeId, NodeKind, Origin, Tree};

/// The path to a node from the element of its group. All envelopes of a document give a group the same number.
pub(super) struct EnvelopePlace {
    pub group: u32,
    steps: Vec<Step>,
}

struct Step {
    kind: NodeKind,
    name: Name,
    /// Its position among the siblings of its name, and how many of those there are.
    position: usize,
    count: usize,
    origin: Origin,
}

/// The places in one envelope.
pub(super) struct EnvelopePlaces<'t> {
    tree: &'t Tree,
    groups: HashMap<u32, NodeId>,
    /// By parent, kind and name. A parent may have many children, so each list is made once.
    siblings: HashMap<(NodeId, NodeKind, Name), Vec<NodeId>>,
}

impl<'t> EnvelopePlaces<'t> {
    pub(super) fn new(tree: &'t Tree) -> Self {
        let groups = tree.under_stubs(NodeId::DOCUMENT).filter_map(|node| Some((tree.stub(node)?, node))).collect();
        Self { tree, groups, siblings: HashMap::new() }
    }

    pub(super) fn group(&self, number: u32) -> Option<NodeId> {
        self.groups.get(&number).copied()
    }

    pub(super) fn of(&mut self, node: NodeId) -> EnvelopePlace {
        let tree = self.tree;
        let group = group_of(tree, node);
        let upwards = std::iter::once(node).chain(tree.ancestors(node));
        let mut steps = Vec::new();
        for (child, parent) in upwards.zip(tree.ancestors(node)).take_while(|&(child, _)| child != group) {
            let (kind, name) = (tree.kind(child), tree.name(child));
            let siblings = self.siblings(parent, kind, name);
            let position = siblings.partition_point(|&sibling| sibling < child);
            steps.push(Step { kind, name, position, count: siblings.len(), origin: tree.origin(child) });
        }
        steps.reverse();
        EnvelopePlace { group: tree.stub(group).unwrap_or(0), steps }
    }

    /// Where a loop or a condition has written another number of siblings, a node goes by the row that it comes from.
    pub(super) fn find(&mut self, place: &EnvelopePlace) -> Option<NodeId> {
        let tree = self.tree;
        place.steps.iter().try_fold(self.group(place.group)?, |parent, step| {
            let siblings = self.siblings(parent, step.kind, step.name);
            if siblings.len() == step.count {
                return Some(siblings[step.position]);
            }
            // Mostly some have gone, so the search starts where the node was and goes back.
            let (earlier, later) = siblings.split_at(siblings.len().min(step.position + 1));
            earlier.iter().rev().chain(later).copied().find(|&sibling| tree.origin(sibling) == step.origin)
        })
    }

    fn siblings(&mut self, parent: NodeId, kind: NodeKind, name: Name) -> &[NodeId] {
        let tree = self.tree;
        self.siblings.entry((parent, kind, name)).or_insert_with(|| {
            tree.members(parent).filter(|&member| tree.kind(member) == kind && tree.name(member) == name).collect()
        })
    }
}
