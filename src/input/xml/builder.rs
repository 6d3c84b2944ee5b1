//! Turns the parser's events into the nodes of a tree.

use crate::libxml::{Malformed, StartTag, Stop};
use crate::model::{Marks, Name, NodeId, NodeKind, Origin, Place, Tree};

/// Trees address their text with 32 bits.
pub(crate) const MOST_TREE_BYTES: usize = 3_500_000_000;

/// Which parts of a document get nodes. Indentation alone is four nodes in ten, so it gets none where nothing can ask
/// for them. It is still part of the string values around it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Nodes {
    All,
    /// A copy of such a tree's nodes would lack the indentation.
    WithoutIndentation,
    /// No indentation, comments or processing instructions, which is all that a grammar needs.
    Content,
}

impl Nodes {
    pub(crate) fn for_expressions(see_text_nodes: bool) -> Self {
        if see_text_nodes { Self::All } else { Self::WithoutIndentation }
    }
}

pub(crate) struct TreeBuilder {
    pub(super) tree: Tree,
    nodes: Nodes,
    /// Where the last start tag began, or where the last end tag ended. It is the origin of the text that follows.
    pub(super) offset: u64,
    /// The text since the last tag gets its node at the next one, which tells whether it is indentation.
    pending_bytes: usize,
    follows_end_tag: bool,
}

impl TreeBuilder {
    pub(super) fn new(tree: Tree, nodes: Nodes) -> Self {
        Self { tree, nodes, offset: 0, pending_bytes: 0, follows_end_tag: false }
    }

    #[inline(always)]
    pub(super) fn start(&mut self, tag: &StartTag<'_>) -> NodeId {
        self.end_text(true);
        (self.offset, self.follows_end_tag) = (tag.offset, false);
        let origin = tag.entity_line.map_or(at(tag.offset), |line| Origin::in_entity(tag.offset, line));
        let element = self.tree.open(tag.name, origin);
        for &declaration in tag.declarations {
            self.tree.declare(declaration);
        }
        for &(name, value) in tag.attributes {
            self.tree.add_value(NodeKind::Attribute, name, value, origin);
        }
        element
    }

    /// Adds what stands before an end tag. The element stays open, so that placeholders can still be added to it.
    #[inline(always)]
    pub(super) fn reach_end_tag(&mut self, offset: u64) -> NodeId {
        self.end_text(self.follows_end_tag);
        (self.offset, self.follows_end_tag) = (offset, true);
        self.tree.current()
    }

    #[inline(always)]
    pub(super) fn end(&mut self, offset: u64) -> NodeId {
        let element = self.reach_end_tag(offset);
        self.tree.close();
        element
    }

    #[inline(always)]
    pub(super) fn text(&mut self, text: &str) -> Result<(), Stop> {
        self.tree.add_loose_text(text);
        self.pending_bytes += text.len();
        self.ensure_room()
    }

    /// Adds a processing instruction, or with [`Name::NONE`] a comment.
    pub(super) fn instruction(&mut self, target: Name, text: &str) -> Result<(), Stop> {
        self.mark(Marks::MARKUP, None);
        if self.nodes == Nodes::Content {
            return Ok(());
        }
        self.end_text(false);
        let kind = if target == Name::NONE { NodeKind::Comment } else { NodeKind::Instruction };
        self.tree.add_value(kind, target, text, at(self.offset));
        self.ensure_room()
    }

    /// Marks the open element, or one of its attributes.
    pub(super) fn mark(&mut self, marks: Marks, attribute: Option<Name>) {
        let element = self.tree.current();
        if let Some(node) = attribute.map_or(Some(element), |name| self.tree.attribute(element, name)) {
            self.tree.add_marks(node, marks);
        }
    }

    #[inline(always)]
    fn end_text(&mut self, is_beside_element: bool) {
        let bytes = std::mem::take(&mut self.pending_bytes);
        let may_be_dropped = is_beside_element && self.nodes != Nodes::All;
        if bytes > 0 && !(may_be_dropped && self.tree.ends_in_white_space(bytes)) {
            self.tree.cover_loose_text(bytes, at(self.offset));
        }
    }

    #[inline(always)]
    pub(super) fn ensure_room(&self) -> Result<(), Stop> {
        if self.tree.bytes() <= MOST_TREE_BYTES { Ok(()) } else { Err(too_large(self.offset)) }
    }
}

#[cold]
fn too_large(offset: u64) -> Stop {
    let message = "this part of the file must be held in memory, and is past the limit of 3.5 GB; name its repeating \
                   element with --record";
    Stop::Malformed(Malformed::at(offset, message))
}

fn at(offset: u64) -> Origin {
    Place::Byte(offset).into()
}

/// The offset in the file where a node starts.
pub(crate) fn start_of(tree: &Tree, node: NodeId) -> u64 {
    if let Place::Byte(offset) = tree.origin(node).place() { offset } else { 0 }
}
