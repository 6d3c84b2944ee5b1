//! Reads a file that has no records, cutting it between any two elements, so that it streams whatever its shape.

use hashbrown::HashMap;

use super::text::{Indentation, PendingText};
use super::{BATCH_BYTES, XmlFile, ensure_room, open};
use crate::libxml::{self, Handler, StartTag, Stop};
use crate::model::{Name, NodeId, NodeKind, Tree};

/// A stretch of a document. The elements that reach past either end of it are shells, and each has a gap for the
/// children that came in earlier pieces.
#[derive(Debug, Default)]
pub(crate) struct Piece {
    pub tree: Tree,
    /// Shells from this number on start in this piece.
    pub first_new_shell: u32,
}

pub(crate) trait PieceSink {
    /// Whether this open element may become a shell.
    fn may_cut(&mut self, tree: &Tree, element: NodeId) -> bool;
    /// Takes a piece that ends at `offset`, and gives back a tree to fill next.
    fn take(&mut self, piece: Piece, offset: u64) -> Result<Tree, Stop>;
}

pub(crate) fn read_pieces(file: &XmlFile, sink: &mut dyn PieceSink) -> Result<(), Stop> {
    let tree = Tree::with_room(file.len().min(BATCH_BYTES as u64) as usize);
    let mut reader = Reader {
        sink,
        tree,
        shells: 1,
        first_new_shell: 1,
        whole: None,
        cut_at: BATCH_BYTES,
        offset: 0,
        text: PendingText::new(Indentation::ValuesOnly),
    };
    libxml::parse(&mut file.reader().map_err(Stop::Io)?, &mut reader)?;
    reader.sink.take(Piece { tree: reader.tree, first_new_shell: reader.first_new_shell }, file.len()).map(drop)
}

struct Reader<'a> {
    sink: &'a mut dyn PieceSink,
    tree: Tree,
    shells: u32,
    first_new_shell: u32,
    /// An element that must end before the next cut.
    whole: Option<NodeId>,
    cut_at: usize,
    offset: u64,
    text: PendingText,
}

impl Reader<'_> {
    #[cold]
    fn cut(&mut self) -> Result<(), Stop> {
        let tree = &mut self.tree;
        if tree.current() == NodeId::DOCUMENT || self.whole.is_some_and(|whole| tree.is_open(whole)) {
            return Ok(());
        }
        let mut spine: Vec<NodeId> = std::iter::once(tree.current()).chain(tree.ancestors(tree.current())).collect();
        spine.pop();
        spine.reverse();
        self.whole = spine.iter().copied().find(|&open| tree.shell(open).is_none() && !self.sink.may_cut(tree, open));
        if self.whole.is_some() {
            return Ok(());
        }
        let mut start = Tree::default();
        let first_new_shell = self.first_new_shell;
        for open in spine {
            if tree.shell(open).is_none() {
                tree.mark_shell(open, self.shells);
                self.shells += 1;
            }
            start.copy_start_tag(tree, open);
            count_children(tree, open, &mut start);
        }
        self.first_new_shell = self.shells;
        self.tree = self.sink.take(Piece { tree: std::mem::take(tree), first_new_shell }, self.offset)?;
        self.tree.clear();
        start.subtree(NodeId::DOCUMENT).for_each(|node| self.tree.copy_node(&start, node));
        self.cut_at = BATCH_BYTES + 2 * start.bytes();
        Ok(())
    }
}

/// Adds a gap for each name among the finished children, so that later ones get the right position in a path.
fn count_children(tree: &Tree, shell: NodeId, next: &mut Tree) {
    let mut counts: HashMap<Name, u32> = HashMap::new();
    for child in tree.children(shell).filter(|&child| !tree.is_open(child)) {
        let count = match tree.kind(child) {
            NodeKind::Element => 1,
            NodeKind::Gap => tree.gap_records(child).end,
            _ => continue,
        };
        let total = counts.entry(tree.name(child)).or_default();
        *total = total.saturating_add(count);
    }
    counts.into_iter().for_each(|(name, count)| next.add_gap(name, 0..count));
}

impl Handler for Reader<'_> {
    #[inline]
    fn start(&mut self, tag: &StartTag<'_>) -> Result<(), Stop> {
        self.text.before_start_tag(&mut self.tree, self.offset);
        self.offset = tag.offset;
        open(&mut self.tree, tag);
        Ok(())
    }

    #[inline]
    fn end(&mut self, offset: u64) -> Result<(), Stop> {
        self.text.before_end_tag(&mut self.tree, self.offset);
        self.offset = offset;
        self.tree.close();
        if self.tree.bytes() < self.cut_at {
            return Ok(());
        }
        ensure_room(&self.tree, offset)?;
        self.cut()
    }

    #[inline]
    fn text(&mut self, text: &str) -> Result<(), Stop> {
        self.text.add(&mut self.tree, text);
        ensure_room(&self.tree, self.offset)
    }
}
