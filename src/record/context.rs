//! Puts the ancestors of records, copied from the envelope, into a batch tree.

use hashbrown::HashMap;

use super::{Name, NodeId, NodeKind, Tree};

/// How much of the envelope goes with the records.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Surroundings {
    /// The start tags of their ancestors.
    Ancestors,
    /// Also each child of an ancestor that holds no record. The envelope must be complete.
    Envelope,
}

/// The shells that are open in a batch tree.
#[derive(Debug)]
pub(crate) struct Context {
    surroundings: Surroundings,
    /// Nodes of the envelope, from the root element down.
    open: Vec<NodeId>,
    /// The root of a file can have 100,000 groups as children, so they are sorted once and not for each batch.
    children: HashMap<NodeId, Children>,
}

#[derive(Debug, Default)]
struct Children {
    copied: Vec<NodeId>,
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

    /// Makes a copy of `shell`, a node of `envelope`, the open element of `batch`.
    #[inline]
    pub(crate) fn enter(&mut self, batch: &mut Tree, envelope: &Tree, shell: NodeId) {
        if self.open.last().copied().unwrap_or(NodeId::DOCUMENT) != shell {
            self.change_shell(batch, envelope, shell);
        }
    }

    fn change_shell(&mut self, batch: &mut Tree, envelope: &Tree, shell: NodeId) {
        while self.open.pop_if(|&mut open| !envelope.contains(open, shell)).is_some() {
            batch.close();
        }
        let kept = self.open.len();
        let innermost = self.open.last().copied().unwrap_or(NodeId::DOCUMENT);
        self.open.extend(std::iter::once(shell).chain(envelope.ancestors(shell)).take_while(|&node| node != innermost));
        self.open[kept..].reverse();
        for &ancestor in &self.open[kept..] {
            batch.copy_start_tag(envelope, ancestor);
            if self.surroundings == Surroundings::Ancestors {
                batch.add_gap(Name::NONE, 0..0);
                continue;
            }
            let children = self.children.entry(ancestor).or_insert_with(|| sort_children(envelope, ancestor));
            children.copied.iter().for_each(|&child| batch.copy_subtree(envelope, child));
            children.absent.iter().for_each(|&name| batch.add_gap(name, 0..0));
        }
    }
}

fn sort_children(envelope: &Tree, shell: NodeId) -> Children {
    let mut children = Children::default();
    for child in envelope.children(shell) {
        let name = envelope.name(child);
        match envelope.kind(child) {
            _ if envelope.has_gaps(child) && children.absent.contains(&name) => {}
            _ if envelope.has_gaps(child) => children.absent.push(name),
            NodeKind::Text if envelope.text(child).trim_ascii().is_empty() => {}
            _ => children.copied.push(child),
        }
    }
    children
}
