//! An arena of nodes in document order.
//!
//! A tree holds a whole document or a part of one. In a part, a *stub* is an element whose children are validated
//! apart from it, and a *placeholder* stands for children that are not here. Whoever would look into a placeholder must say
//! [`OutOfReach`], never give an answer from the nodes that happen to be present.

use std::ops::Range;

use super::bytes::all_below;
use super::{Name, Origin, Symbol};

mod edit;
mod marks;
mod room;
#[cfg(test)]
mod testing;
mod white_space;

pub(crate) use edit::{Step, Visit};
pub(crate) use marks::Marks;

/// A node's position in its tree. The order of ids is document order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct NodeId(u32);

impl NodeId {
    pub(crate) const DOCUMENT: Self = Self(0);

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// Nodes that follow one another in document order.
#[derive(Clone)]
pub(crate) struct NodeIds(Range<u32>);

impl Iterator for NodeIds {
    type Item = NodeId;

    #[inline]
    fn next(&mut self) -> Option<NodeId> {
        self.0.next().map(NodeId)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }

    #[inline]
    fn nth(&mut self, skipped: usize) -> Option<NodeId> {
        self.0.nth(skipped).map(NodeId)
    }
}

impl DoubleEndedIterator for NodeIds {
    #[inline]
    fn next_back(&mut self) -> Option<NodeId> {
        self.0.next_back().map(NodeId)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum NodeKind {
    Document,
    Element,
    /// A declaration as written: the name has the prefix and the namespace, and no local part.
    Namespace,
    Attribute,
    Text,
    Comment,
    Instruction,
    /// Elements of this name that are not in the tree; with [`Name::NONE`], children of any name or kind.
    Placeholder,
}

/// An answer depends on nodes that this tree does not hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct OutOfReach;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Role {
    Plain,
    Stub,
    Record,
}

#[derive(Debug, Clone, Copy)]
struct Node {
    name: Name,
    origin: Origin,
    parent: u32,
    /// The id after the last descendant; [`OPEN`] until the element is closed.
    end: u32,
    /// A span of `Tree::text` or `Tree::values`, by kind; for a placeholder, the numbers of its records.
    start: u32,
    stop: u32,
    /// The number of the stub or the record.
    number: u32,
    kind: NodeKind,
    role: Role,
    marks: Marks,
}

const OPEN: u32 = u32::MAX;

/// Namespace declarations come right after their element, then its attributes, then its children.
#[derive(Debug, Clone)]
pub(crate) struct Tree {
    nodes: Vec<Node>,
    /// All text nodes, end to end, so that any element's string value is one slice.
    text: String,
    /// The values of attributes, comments and processing instructions.
    values: String,
    current: u32,
}

impl Default for Tree {
    fn default() -> Self {
        let mut tree = Self { nodes: Vec::new(), text: String::new(), values: String::new(), current: 0 };
        tree.clear();
        tree
    }
}

/// Reading.
impl Tree {
    #[inline]
    fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }

    pub(crate) fn len(&self) -> usize {
        self.nodes.len()
    }

    /// The id that the next node will get.
    pub(crate) fn next_id(&self) -> NodeId {
        NodeId(self.nodes.len() as u32)
    }

    /// Roughly the memory in use.
    pub(crate) fn bytes(&self) -> usize {
        self.nodes.len() * size_of::<Node>() + self.text.len() + self.values.len()
    }

    #[inline]
    pub(crate) fn kind(&self, id: NodeId) -> NodeKind {
        self.node(id).kind
    }

    #[inline]
    pub(crate) fn name(&self, id: NodeId) -> Name {
        self.node(id).name
    }

    #[inline]
    pub(crate) fn origin(&self, id: NodeId) -> Origin {
        self.node(id).origin
    }

    #[inline]
    pub(crate) fn parent(&self, id: NodeId) -> Option<NodeId> {
        let node = self.node(id);
        (node.kind != NodeKind::Document).then_some(NodeId(node.parent))
    }

    /// [`NodeId::DOCUMENT`], unless the node came by [`Tree::append_document`].
    #[inline]
    pub(crate) fn document_of(&self, id: NodeId) -> NodeId {
        if id.0 < self.nodes[0].end { NodeId::DOCUMENT } else { self.ancestors(id).last().unwrap_or(id) }
    }

    /// From the parent up to the document node.
    pub(crate) fn ancestors(&self, id: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        std::iter::successors(self.parent(id), |&ancestor| self.parent(ancestor))
    }

    #[inline]
    fn end(&self, id: NodeId) -> u32 {
        self.node(id).end.min(self.nodes.len() as u32)
    }

    /// Whether `inner` is `outer` or lies in it.
    #[inline]
    pub(crate) fn contains(&self, outer: NodeId, inner: NodeId) -> bool {
        (outer.0..self.end(outer)).contains(&inner.0)
    }

    /// The node and all that lies in it, attributes and declarations too, in document order.
    #[inline]
    pub(crate) fn subtree(&self, id: NodeId) -> NodeIds {
        NodeIds(id.0..self.end(id))
    }

    /// How many nodes [`Self::subtree`] has.
    #[inline]
    pub(crate) fn size(&self, id: NodeId) -> usize {
        (self.end(id) - id.0) as usize
    }

    /// All nodes before this one, its ancestors too, from the nearest.
    pub(crate) fn before(&self, id: NodeId) -> impl Iterator<Item = NodeId> + use<> {
        (0..id.0).rev().map(NodeId)
    }

    /// All nodes after the end of this one, in document order.
    pub(crate) fn after(&self, id: NodeId) -> NodeIds {
        NodeIds(self.end(id)..self.nodes.len() as u32)
    }

    /// Declarations, attributes and children, in that order.
    #[inline]
    pub(crate) fn members(&self, id: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        self.siblings_from(id.0 + 1, self.end(id))
    }

    /// `top`, and the members of the stubs from there down, in document order.
    #[inline]
    pub(crate) fn under_stubs(&self, top: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        let next = move |&id: &NodeId| {
            let next = if self.stub(id).is_some() { id.0 + 1 } else { self.end(id) };
            (next < self.end(top)).then_some(NodeId(next))
        };
        std::iter::successors(Some(top), next)
    }

    /// The members of the same parent that come after `id`.
    #[inline]
    pub(crate) fn later_siblings(&self, id: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        self.siblings_from(self.end(id), self.parent(id).map_or(0, |parent| self.end(parent)))
    }

    #[inline]
    fn siblings_from(&self, mut next: u32, end: u32) -> impl Iterator<Item = NodeId> + '_ {
        std::iter::from_fn(move || {
            let id = (next < end).then_some(NodeId(next))?;
            next = self.node(id).end;
            Some(id)
        })
    }

    /// Elements, text, comments, instructions and placeholders.
    #[inline]
    pub(crate) fn children(&self, id: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        self.members(id).filter(|&member| !matches!(self.kind(member), NodeKind::Namespace | NodeKind::Attribute))
    }

    #[inline]
    pub(crate) fn child_elements(&self, id: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        self.members(id).filter(|&member| self.kind(member) == NodeKind::Element)
    }

    #[inline]
    pub(crate) fn declarations(&self, id: NodeId) -> impl Iterator<Item = Name> + '_ {
        self.members(id).take_while(|&member| self.kind(member) == NodeKind::Namespace).map(|member| self.name(member))
    }

    #[inline]
    pub(crate) fn attributes(&self, id: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        let after = |mut at: u32, kind| {
            while self.nodes.get(at as usize).is_some_and(|node| node.kind == kind && node.parent == id.0) {
                at += 1;
            }
            at
        };
        let first = after(id.0 + 1, NodeKind::Namespace);
        (first..after(first, NodeKind::Attribute)).map(NodeId)
    }

    pub(crate) fn attribute(&self, id: NodeId, name: Name) -> Option<NodeId> {
        self.attributes(id).find(|&attribute| self.name(attribute).is(name))
    }

    pub(crate) fn root_element(&self) -> Option<NodeId> {
        self.child_elements(NodeId::DOCUMENT).next()
    }

    /// The namespace that a declaration on `id` or above it binds `prefix` to.
    pub(crate) fn namespace_of(&self, id: NodeId, prefix: &str) -> Option<Symbol> {
        let mut declarations = std::iter::once(id).chain(self.ancestors(id)).flat_map(|node| self.declarations(node));
        declarations.find(|declared| declared.prefix().as_str() == prefix).map(Name::namespace)
    }

    /// The string value. That of an element with placeholders lacks what they hold.
    #[inline(always)]
    pub(crate) fn text(&self, id: NodeId) -> &str {
        let node = self.node(id);
        match node.kind {
            NodeKind::Document | NodeKind::Element if node.end == OPEN => &self.text[node.start as usize..],
            NodeKind::Document | NodeKind::Element | NodeKind::Text => {
                &self.text[node.start as usize..node.stop as usize]
            }
            NodeKind::Attribute | NodeKind::Comment | NodeKind::Instruction => {
                &self.values[node.start as usize..node.stop as usize]
            }
            NodeKind::Namespace => node.name.namespace().as_str(),
            NodeKind::Placeholder => "",
        }
    }

    /// Where a text node, or the string value of an element, lies in that of the whole tree.
    #[inline]
    pub(crate) fn text_range(&self, id: NodeId) -> Range<usize> {
        let node = self.node(id);
        node.start as usize..if node.end == OPEN { self.text.len() } else { node.stop as usize }
    }

    /// Where an element's string value starts in that of `outer`, which holds it.
    pub(crate) fn text_offset(&self, outer: NodeId, element: NodeId) -> u32 {
        self.node(element).start - self.node(outer).start
    }

    /// What an element holds before its first child element, whether or not that has nodes.
    pub(crate) fn leading_text(&self, id: NodeId) -> &str {
        let first = self.child_elements(id).next();
        first.map_or(self.text(id), |first| &self.text[self.node(id).start as usize..self.node(first).start as usize])
    }

    /// Whether a closed element holds one text node and nothing else, not even an attribute.
    #[inline]
    pub(crate) fn is_leaf(&self, id: NodeId) -> bool {
        self.node(id).end == id.0 + 2 && self.kind(NodeId(id.0 + 1)) == NodeKind::Text
    }

    /// Whether a text node is only white space, which is all that XML allows up to U+0020.
    #[inline]
    pub(crate) fn is_white_space(&self, text: NodeId) -> bool {
        let node = self.node(text);
        self.text.as_bytes()[node.start as usize..node.stop as usize].iter().all(|&byte| byte <= b' ')
    }

    /// Whether a placeholder lies anywhere in the node.
    #[inline]
    pub(crate) fn has_placeholders(&self, id: NodeId) -> bool {
        self.node(id).marks.has(Marks::PLACEHOLDERS)
    }

    /// The number that all trees of a document give this stub. The document node is stub 0.
    #[inline]
    pub(crate) fn stub(&self, id: NodeId) -> Option<u32> {
        let node = self.node(id);
        (node.role == Role::Stub).then_some(node.number)
    }

    /// The number of the record that this element is.
    #[inline]
    pub(crate) fn record(&self, id: NodeId) -> Option<u32> {
        let node = self.node(id);
        (node.role == Role::Record).then_some(node.number)
    }

    /// The numbers of the records that a placeholder stands for.
    #[inline]
    pub(crate) fn placeholder_records(&self, id: NodeId) -> Range<u32> {
        let node = self.node(id);
        if node.kind == NodeKind::Placeholder { node.start..node.stop } else { 0..0 }
    }
}

/// Building. Each new node goes into the element that is open.
impl Tree {
    pub(crate) fn clear(&mut self) {
        self.nodes.clear();
        self.text.clear();
        self.values.clear();
        self.current = 0;
        self.push(NodeKind::Document, Name::NONE, Origin::UNKNOWN, 0..0);
        self.nodes[0].end = OPEN;
        self.nodes[0].role = Role::Stub;
    }

    /// The element that is open.
    #[inline]
    pub(crate) fn current(&self) -> NodeId {
        NodeId(self.current)
    }

    #[inline]
    fn push(&mut self, kind: NodeKind, name: Name, origin: Origin, span: Range<usize>) -> NodeId {
        let id = self.nodes.len() as u32;
        let (start, stop) = (span.start as u32, span.end as u32);
        let (parent, role) = (self.current, Role::Plain);
        self.nodes.push(Node {
            name,
            origin,
            parent,
            end: id + 1,
            start,
            stop,
            number: 0,
            kind,
            role,
            marks: Marks::NONE,
        });
        NodeId(id)
    }

    #[inline]
    pub(crate) fn open(&mut self, name: Name, origin: Origin) -> NodeId {
        let id = self.push(NodeKind::Element, name, origin, self.text.len()..0);
        self.nodes[id.index()].end = OPEN;
        self.current = id.0;
        id
    }

    #[inline]
    pub(crate) fn close(&mut self) {
        let (end, stop) = (self.nodes.len() as u32, self.text.len() as u32);
        let node = &mut self.nodes[self.current as usize];
        (node.end, node.stop) = (end, stop);
        self.current = node.parent;
    }

    pub(crate) fn declare(&mut self, declaration: Name) {
        self.push(NodeKind::Namespace, declaration, Origin::UNKNOWN, 0..0);
    }

    /// Adds an attribute, a comment or a processing instruction.
    #[inline]
    pub(crate) fn add_value(&mut self, kind: NodeKind, name: Name, value: &str, origin: Origin) -> NodeId {
        let start = self.values.len();
        self.values.push_str(value);
        self.push(kind, name, origin, start..self.values.len())
    }

    /// Adds text, to the text node before it if there is one. There are no empty text nodes.
    #[inline]
    pub(crate) fn add_text(&mut self, text: &str, origin: Origin) {
        let start = self.text.len();
        self.text.push_str(text);
        match self.nodes.last_mut() {
            Some(last) if last.kind == NodeKind::Text && last.parent == self.current => {
                last.stop = self.text.len() as u32;
            }
            _ if text.is_empty() => {}
            _ => _ = self.push(NodeKind::Text, Name::NONE, origin, start..self.text.len()),
        }
    }

    /// Adds to the string value of the open elements, without a node.
    #[inline(always)]
    pub(crate) fn add_loose_text(&mut self, text: &str) {
        self.text.push_str(text);
    }

    /// Whether the last so many bytes of text are white space.
    #[inline(always)]
    pub(crate) fn ends_in_white_space(&self, bytes: usize) -> bool {
        all_below(&self.text.as_bytes()[self.text.len() - bytes..], b' ' + 1)
    }

    /// Gives the last so many bytes of text, which are loose, a node.
    #[inline(always)]
    pub(crate) fn cover_loose_text(&mut self, bytes: usize, origin: Origin) {
        self.push(NodeKind::Text, Name::NONE, origin, self.text.len() - bytes..self.text.len());
    }

    /// Adds a placeholder, or lengthens the one before it.
    pub(crate) fn add_placeholder(&mut self, name: Name, records: Range<u32>) {
        let current = self.current;
        let continued = |last: &&mut Node| {
            last.kind == NodeKind::Placeholder
                && last.parent == current
                && last.name == name
                && last.stop == records.start
        };
        if let Some(last) = self.nodes.last_mut().filter(continued) {
            last.stop = records.end;
            return;
        }
        let placeholder =
            self.push(NodeKind::Placeholder, name, Origin::UNKNOWN, records.start as usize..records.end as usize);
        self.note_placeholder_in(placeholder);
    }

    fn note_placeholder_in(&mut self, mut id: NodeId) {
        while !self.has_placeholders(id) {
            self.add_marks(id, Marks::PLACEHOLDERS);
            id = NodeId(self.node(id).parent);
        }
    }

    pub(crate) fn mark_stub(&mut self, id: NodeId, number: u32) {
        let node = &mut self.nodes[id.index()];
        (node.role, node.number) = (Role::Stub, number);
    }

    pub(crate) fn mark_record(&mut self, id: NodeId, number: u32) {
        let node = &mut self.nodes[id.index()];
        (node.role, node.number) = (Role::Record, number);
    }
}
