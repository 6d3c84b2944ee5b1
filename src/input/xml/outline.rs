//! What the large elements of a file hold, so that each chunk of one can have the children that expressions ask for.

use std::ops::Range;

use hashbrown::{HashMap, HashSet};

use super::builder::start_of;
use crate::model::{Name, NodeId, NodeKind, Symbol, Tree};

/// The most that an outline keeps of one stub's children of one name.
const MOST_KEPT_BYTES: usize = 2 << 20;

#[derive(Default)]
pub(crate) struct Outline {
    /// By the [`key_of`] each large element.
    stubs: HashMap<Option<u64>, Children>,
    kept: Tree,
}

#[derive(Default)]
struct Children {
    count: u64,
    by_name: HashMap<Name, Tally>,
    /// Each with its position among the child elements.
    kept: Vec<(u64, NodeId)>,
    has_text: bool,
}

#[derive(Default)]
struct Tally {
    count: u64,
    kept_bytes: usize,
}

impl Outline {
    /// Takes the chunks in the order of the file, and keeps the children that have one of these local names.
    pub(super) fn add(&mut self, chunk: &Tree, names: &HashSet<Symbol>) {
        for stub in chunk.subtree(NodeId::DOCUMENT).skip(1).filter(|&node| chunk.stub(node).is_some()) {
            self.add_children(chunk, stub, names);
        }
    }

    fn add_children(&mut self, tree: &Tree, stub: NodeId, names: &HashSet<Symbol>) {
        let mut children = self.stubs.remove(&key_of(tree, stub)).unwrap_or_default();
        for child in tree.children(stub) {
            let is_stub = tree.stub(child).is_some();
            match tree.kind(child) {
                NodeKind::Text => children.has_text |= !tree.is_white_space(child),
                NodeKind::Element if is_stub && self.has(tree, child) => {}
                NodeKind::Element => {
                    let tally = children.by_name.entry(tree.name(child)).or_default();
                    if !is_stub && tally.kept_bytes <= MOST_KEPT_BYTES && names.contains(&tree.name(child).local()) {
                        let before = self.kept.bytes();
                        children.kept.push((children.count, self.kept.next_id()));
                        self.kept.copy_subtree(tree, child);
                        tally.kept_bytes += self.kept.bytes() - before;
                    }
                    tally.count += 1;
                    children.count += 1;
                }
                _ => {}
            }
        }
        self.stubs.insert(key_of(tree, stub), children);
    }

    /// Forgets the children of each name that has too many to keep them all.
    pub(super) fn finish(&mut self) {
        for Children { by_name, kept, .. } in self.stubs.values_mut() {
            kept.retain(|&(_, child)| by_name[&self.kept.name(child)].kept_bytes <= MOST_KEPT_BYTES);
        }
    }

    /// Whether this element was cut when the outline was made.
    pub(super) fn has(&self, tree: &Tree, element: NodeId) -> bool {
        self.stubs.contains_key(&key_of(tree, element))
    }

    /// How much memory the kept children of a stub take.
    pub(super) fn kept_bytes(&self, tree: &Tree, stub: NodeId) -> usize {
        let tallies = self.stubs.get(&key_of(tree, stub)).into_iter().flat_map(|known| known.by_name.values());
        tallies.map(|tally| tally.kept_bytes).filter(|&bytes| bytes <= MOST_KEPT_BYTES).sum()
    }

    /// Adds to the open stub its kept children at these positions, and notes each in `copies`.
    pub(super) fn copy_children(&self, tree: &mut Tree, positions: Range<u64>, copies: &mut Vec<NodeId>) {
        let Some(children) = self.stubs.get(&key_of(tree, tree.current())) else { return };
        for &(_, child) in children.kept.iter().filter(|(position, _)| positions.contains(position)) {
            copies.push(tree.next_id());
            tree.copy_subtree(&self.kept, child);
        }
    }

    /// The names of the children that the open stub lacks in this tree. None if it may lack text too.
    pub(super) fn missing_names(&self, tree: &Tree) -> Option<Vec<Name>> {
        let children = self.stubs.get(&key_of(tree, tree.current())).filter(|children| !children.has_text)?;
        let mut present: HashMap<Name, u64> = HashMap::new();
        for child in tree.child_elements(tree.current()) {
            *present.entry(tree.name(child)).or_default() += 1;
        }
        let missing = children.by_name.iter().filter(|(name, tally)| present.get(*name) != Some(&tally.count));
        // The white space between the children is never all here.
        Some(missing.map(|(&name, _)| name).chain([Name::new("", "", "#space")]).collect())
    }
}

/// The offset where an element starts, or None for the root. That of JSON Lines starts where its first child does.
fn key_of(tree: &Tree, element: NodeId) -> Option<u64> {
    (tree.parent(element) != Some(NodeId::DOCUMENT)).then(|| start_of(tree, element))
}
