//! Cuts a file between any two elements, so that it streams whatever its shape.
//!
//! Only large elements are cut, so a small parent is whole in its chunk. A large one is a stub, with placeholders for its
//! children in other chunks. Given an [`Outline`] from an earlier reading, it also has copies of those children that
//! expressions ask for, each in its place.

use hashbrown::{HashMap, HashSet};

use super::builder::{Nodes, TreeBuilder, start_of};
use super::chunker::{CHUNK_BYTES, Chunk, Cuts, each_chunk};
use super::outline::Outline;
use super::{ElementTest, XmlFile};
use crate::libxml::{StartTag, Stop};
use crate::model::{Name, NodeId, Symbol, Tree};

/// An element that takes fewer bytes of the file is never cut.
const LARGE_BYTES: u64 = 256 << 10;

pub(crate) struct Anywhere<'a> {
    /// Is asked when little more than the element's start tag is known.
    stays_whole: ElementTest<'a>,
    outline: Option<&'a Outline>,
    nodes: Nodes,
    /// From the root element down.
    open: Vec<OpenStub>,
    /// The start tags of `open`, between one chunk and the next.
    start_tags: Tree,
    first_new_stub: u32,
    next_stub: u32,
    copies: Vec<NodeId>,
    /// An element that must end before the next cut.
    whole: Option<NodeId>,
    cut_at: usize,
}

/// A stub whose end tag is still to come.
struct OpenStub {
    node: NodeId,
    /// How many of its child elements ended in earlier chunks.
    earlier: u64,
    /// The same count for each name, which gives later children their positions in paths.
    earlier_by_name: HashMap<Name, u32>,
}

/// Keeps the children of large elements that have one of these local names.
pub(crate) fn read_outline(
    file: &XmlFile,
    stays_whole: ElementTest<'_>,
    names: &HashSet<Symbol>,
) -> Result<Outline, Stop> {
    let mut outline = Outline::default();
    each_chunk(file, 1, &mut Anywhere::new(stays_whole, None, Nodes::All), |chunk| outline.add(&chunk.tree, names))?;
    outline.finish();
    Ok(outline)
}

impl<'a> Anywhere<'a> {
    pub(crate) fn new(stays_whole: ElementTest<'a>, outline: Option<&'a Outline>, nodes: Nodes) -> Self {
        Self {
            stays_whole,
            outline,
            nodes,
            open: Vec::new(),
            start_tags: Tree::default(),
            first_new_stub: 1,
            next_stub: 1,
            copies: Vec::new(),
            whole: None,
            cut_at: CHUNK_BYTES,
        }
    }

    /// Makes stubs of the open elements if the chunk may end here.
    fn prepare_cut(&mut self, tree: &mut Tree, offset: u64) -> bool {
        let current = tree.current();
        if current == NodeId::DOCUMENT
            || offset.saturating_sub(start_of(tree, current)) < LARGE_BYTES
            || self.outline.is_some_and(|outline| !outline.has(tree, current))
            || self.whole.is_some_and(|whole| tree.is_open(whole))
        {
            return false;
        }
        let uncut = std::iter::once(current).chain(tree.ancestors(current));
        let uncut: Vec<NodeId> = uncut.take_while(|&open| tree.stub(open).is_none()).collect();
        self.whole = uncut.iter().rev().copied().find(|&open| (self.stays_whole)(tree, open));
        if self.whole.is_some() {
            return false;
        }
        for &node in uncut.iter().rev() {
            self.open.push(OpenStub { node, earlier: 0, earlier_by_name: HashMap::new() });
            tree.mark_stub(node, self.next_stub);
            self.next_stub += 1;
        }
        true
    }

    /// Gives the open stub copies of its later children, and placeholders for all that it still lacks.
    #[cold]
    fn fill_in(&mut self, tree: &mut Tree, stub: &OpenStub) {
        let missing = self.outline.and_then(|outline| {
            let started = stub.earlier + self.own_children(tree, stub.node).count() as u64;
            outline.copy_children(tree, started..u64::MAX, &mut self.copies);
            outline.missing_names(tree)
        });
        for name in missing.unwrap_or_else(|| vec![Name::NONE]) {
            tree.add_placeholder(name, 0..0);
        }
    }

    fn own_children(&self, tree: &Tree, stub: NodeId) -> impl Iterator<Item = NodeId> {
        tree.child_elements(stub).filter(|child| self.copies.binary_search(child).is_err())
    }
}

impl Cuts for Anywhere<'_> {
    fn nodes(&self) -> Nodes {
        self.nodes
    }

    #[inline]
    fn start(&mut self, chunk: &mut TreeBuilder, tag: &StartTag<'_>) -> Result<(), Stop> {
        chunk.start(tag);
        Ok(())
    }

    #[inline]
    fn end(&mut self, chunk: &mut TreeBuilder, offset: u64) -> Result<bool, Stop> {
        let element = chunk.reach_end_tag(offset);
        if let Some(stub) = self.open.pop_if(|stub| stub.node == element) {
            self.fill_in(&mut chunk.tree, &stub);
        }
        chunk.tree.close();
        if chunk.tree.bytes() < self.cut_at {
            return Ok(false);
        }
        chunk.ensure_room()?;
        Ok(self.prepare_cut(&mut chunk.tree, offset))
    }

    fn keeps_whole(&self, bytes: u64) -> bool {
        bytes < LARGE_BYTES
    }

    fn finish(&mut self, mut tree: Tree) -> Option<Chunk> {
        let mut open = std::mem::take(&mut self.open);
        let unfinished: Vec<NodeId> = open.iter().map(|stub| stub.node).collect();
        for stub in open.iter_mut().rev() {
            self.fill_in(&mut tree, stub);
            tree.close();
            for child in self.own_children(&tree, stub.node).filter(|child| unfinished.binary_search(child).is_err()) {
                stub.earlier += 1;
                let count = stub.earlier_by_name.entry(tree.name(child)).or_default();
                *count = count.saturating_add(1);
            }
        }
        self.start_tags.clear();
        for stub in &mut open {
            stub.node = self.start_tags.copy_start_tag(&tree, stub.node);
        }
        self.open = open;
        let first_new_stub = std::mem::replace(&mut self.first_new_stub, self.next_stub);
        Some(Chunk { tree, bytes_read: 0, copies: std::mem::take(&mut self.copies), first_new_stub, unfinished })
    }

    fn resume(&mut self, tree: &mut Tree) {
        let mut kept_bytes = 0;
        for stub in &mut self.open {
            stub.node = tree.copy_start_tag(&self.start_tags, stub.node);
            if let Some(outline) = self.outline {
                outline.copy_children(tree, 0..stub.earlier, &mut self.copies);
                kept_bytes += outline.kept_bytes(tree, stub.node);
            } else {
                for (&name, &count) in &stub.earlier_by_name {
                    tree.add_placeholder(name, 0..count);
                }
            }
        }
        // What each chunk repeats must not cost more than its own content.
        let repeated = if self.outline.is_some() { self.start_tags.bytes() + kept_bytes } else { tree.bytes() };
        self.cut_at = CHUNK_BYTES + 2 * repeated;
    }
}
