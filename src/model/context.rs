//! Copies the ancestors of records from the envelope into the tree of a batch. Such a copy is called a stub.

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::{Name, NodeId, NodeKind, Tree};

const NODE_BYTES: usize = 40;

/// How much of the envelope goes with the records.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Surroundings {
    /// The start tags of their ancestors.
    Ancestors,
    /// Also each child of an ancestor that holds no record. The envelope must be complete.
    Envelope,
}

/// The stubs that are open in a batch tree.
#[derive(Debug)]
pub(crate) struct Context {
    surroundings: Surroundings,
    /// From the root element down.
    open: Vec<OpenStub>,
    /// The children of each stub. A root can have 100,000 groups as children, so they are classified once, and not for
    /// each batch.
    children: HashMap<NodeId, Children>,
}

#[derive(Debug)]
struct OpenStub {
    /// In the envelope.
    node: NodeId,
    /// How many of its children have been copied into the batch.
    given: usize,
}

#[derive(Debug, Default)]
struct Children {
    copied: Vec<NodeId>,
    copied_bytes: usize,
    absent: Vec<Name>,
}

impl Context {
    pub(crate) fn new(surroundings: Surroundings) -> Self {
        Self { surroundings, open: Vec::new(), children: HashMap::new() }
    }

    /// Empties `batch`.
    pub(crate) fn restart(&mut self, batch: &mut Tree) {
        self.open.clear();
        batch.clear();
    }

    /// Prepares `batch` for a record whose placeholder in `envelope` is `place`. Calls must come in document order.
    #[inline]
    pub(crate) fn enter(&mut self, batch: &mut Tree, envelope: &Tree, place: NodeId) {
        let stub = envelope.parent(place).unwrap_or(NodeId::DOCUMENT);
        if self.innermost() != stub {
            self.change_stub(batch, envelope, stub);
        }
        self.copy_children(batch, envelope, Some(place));
    }

    /// Adds what comes after the last record of the batch.
    pub(crate) fn finish(&mut self, batch: &mut Tree, envelope: &Tree) {
        self.change_stub(batch, envelope, NodeId::DOCUMENT);
    }

    /// Roughly how much of a batch the children of its open stubs take.
    pub(crate) fn bytes(&self) -> usize {
        self.open.iter().filter_map(|open| self.children.get(&open.node)).map(|children| children.copied_bytes).sum()
    }

    fn innermost(&self) -> NodeId {
        self.open.last().map_or(NodeId::DOCUMENT, |open| open.node)
    }

    fn change_stub(&mut self, batch: &mut Tree, envelope: &Tree, stub: NodeId) {
        while !envelope.contains(self.innermost(), stub) {
            self.copy_children(batch, envelope, None);
            self.open.pop();
            batch.close();
        }
        let innermost = self.innermost();
        let way = std::iter::once(stub).chain(envelope.ancestors(stub)).take_while(|&node| node != innermost);
        for node in way.collect::<SmallVec<[NodeId; 8]>>().into_iter().rev() {
            self.copy_children(batch, envelope, Some(node));
            batch.copy_start_tag(envelope, node);
            self.open.push(OpenStub { node, given: 0 });
            let absent = match self.surroundings {
                Surroundings::Ancestors => &[Name::NONE][..],
                Surroundings::Envelope => {
                    &self.children.entry(node).or_insert_with(|| sort_children(envelope, node)).absent
                }
            };
            for &name in absent {
                batch.add_placeholder(name, 0..0);
            }
        }
    }

    /// Gives the innermost stub its children that come before `end`, or all of them.
    #[inline]
    fn copy_children(&mut self, batch: &mut Tree, envelope: &Tree, end: Option<NodeId>) {
        if self.surroundings != Surroundings::Envelope {
            return;
        }
        let Some(open) = self.open.last_mut() else { return };
        let waiting = self.children.get(&open.node).map_or(&[][..], |children| &children.copied[open.given..]);
        for &child in waiting.iter().take_while(|&&child| end.is_none_or(|end| child < end)) {
            batch.copy_subtree(envelope, child);
            open.given += 1;
        }
    }
}

fn sort_children(envelope: &Tree, stub: NodeId) -> Children {
    let mut children = Children::default();
    // A lone child that holds records is in every batch that has this stub.
    let holders: SmallVec<[NodeId; 2]> =
        envelope.children(stub).filter(|&child| envelope.has_placeholders(child)).take(2).collect();
    let is_always_there = matches!(holders[..], [only] if envelope.kind(only) == NodeKind::Element);
    for child in envelope.children(stub) {
        let name = envelope.name(child);
        match envelope.kind(child) {
            _ if envelope.has_placeholders(child) && (is_always_there || children.absent.contains(&name)) => {}
            _ if envelope.has_placeholders(child) => children.absent.push(name),
            NodeKind::Text if envelope.text(child).trim_ascii().is_empty() => {}
            _ => {
                children.copied.push(child);
                children.copied_bytes += envelope.subtree(child).count() * NODE_BYTES + envelope.text(child).len();
            }
        }
    }
    children
}
