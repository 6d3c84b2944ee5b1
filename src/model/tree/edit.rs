//! Taking nodes back out of a tree, and copying them from another.

use super::{Node, NodeId, NodeKind, OPEN, Tree};
use crate::model::{Name, Origin};

impl Node {
    fn spans_text(&self) -> bool {
        matches!(self.kind, NodeKind::Element | NodeKind::Text)
    }
}

impl Tree {
    /// Whether the element's end tag is still to come.
    pub(crate) fn is_open(&self, id: NodeId) -> bool {
        self.node(id).end == OPEN
    }

    pub(crate) fn set_origin(&mut self, id: NodeId, origin: Origin) {
        self.nodes[id.index()].origin = origin;
    }

    /// Drops the newest element, open or closed, and all in it.
    #[inline]
    pub(crate) fn drop_newest(&mut self, element: NodeId) {
        let Node { parent, start, .. } = *self.node(element);
        if let Some(first) = self.nodes[element.index()..].iter().find(|node| node.kind == NodeKind::Attribute) {
            self.values.truncate(first.start as usize);
        }
        self.text.truncate(start as usize);
        self.nodes.truncate(element.index());
        self.current = parent;
    }

    /// Drops the newest node if it is white space in the open element.
    pub(crate) fn drop_trailing_space(&mut self) {
        let last = NodeId(self.nodes.len() as u32 - 1);
        let Node { kind, parent, start, .. } = *self.node(last);
        if kind == NodeKind::Text && parent == self.current && self.text(last).trim_ascii().is_empty() {
            self.text.truncate(start as usize);
            self.nodes.pop();
        }
    }

    /// Removes a closed child of the open element. Returns the new id of each old one, or none for those removed.
    pub(crate) fn remove(&mut self, child: NodeId) -> impl Fn(NodeId) -> Option<NodeId> + use<> {
        let Node { end, start, stop, .. } = *self.node(child);
        let (nodes, bytes) = (end - child.0, stop - start);
        self.text.drain(start as usize..stop as usize);
        self.nodes.drain(child.index()..end as usize);
        for node in &mut self.nodes[child.index()..] {
            node.end -= nodes;
            if node.parent >= end {
                node.parent -= nodes;
            }
            if node.spans_text() {
                (node.start, node.stop) = (node.start - bytes, node.stop - bytes);
            }
        }
        move |id| if id < child { Some(id) } else { (id.0 >= end).then(|| NodeId(id.0 - nodes)) }
    }

    /// Adds a copy of one node of `other`, without its members. An element is left open.
    pub(crate) fn copy_node(&mut self, other: &Self, id: NodeId) {
        let node = other.node(id);
        match node.kind {
            NodeKind::Document => {}
            NodeKind::Element => {
                let copy = self.open(node.name, node.origin).index();
                (self.nodes[copy].role, self.nodes[copy].number) = (node.role, node.number);
                self.nodes[copy].marks = other.marks(id);
            }
            NodeKind::Namespace => self.declare(node.name),
            NodeKind::Text => self.add_text(other.text(id), node.origin),
            NodeKind::Placeholder => self.add_placeholder(node.name, other.placeholder_records(id)),
            kind => {
                let copy = self.add_value(kind, node.name, other.text(id), node.origin);
                self.add_marks(copy, node.marks);
            }
        }
    }

    /// Opens a copy of an element of `other`, with its declarations and attributes.
    pub(crate) fn copy_start_tag(&mut self, other: &Self, element: NodeId) -> NodeId {
        self.copy_node(other, element);
        let in_tag = |&member: &NodeId| matches!(other.kind(member), NodeKind::Namespace | NodeKind::Attribute);
        for member in other.members(element).take_while(in_tag) {
            self.copy_node(other, member);
        }
        self.current()
    }

    /// Adds a copy of a node of `other` and all in it. It must not be a document node.
    pub(crate) fn copy_subtree(&mut self, other: &Self, top: NodeId) {
        if other.kind(top) != NodeKind::Element {
            return self.copy_node(other, top);
        }
        self.copy_start_tag(other, top);
        self.copy_content(other, top);
        self.close();
    }

    /// Adds to the open element copies of the children of an element of `other`, and its text.
    #[inline]
    pub(crate) fn copy_content(&mut self, other: &Self, element: NodeId) {
        let (text, end) = (other.text_range(element), other.end(element));
        let first = other.children(element).next().map_or(end, |child| child.0);
        // Ids and offsets move by the same amount throughout, which may be backwards.
        let id_shift = (self.nodes.len() as u32).wrapping_sub(first);
        let text_shift = (self.text.len() as u32).wrapping_sub(text.start as u32);
        self.text.push_str(&other.text[text.clone()]);
        let Self { nodes, values, current, .. } = self;
        nodes.extend(other.nodes[first as usize..end as usize].iter().map(|node| {
            let mut copy = *node;
            if node.spans_text() {
                let stop = if node.end == OPEN { text.end as u32 } else { node.stop };
                (copy.start, copy.stop) = (node.start.wrapping_add(text_shift), stop.wrapping_add(text_shift));
            } else if matches!(node.kind, NodeKind::Attribute | NodeKind::Comment | NodeKind::Instruction) {
                copy.start = values.len() as u32;
                values.push_str(&other.values[node.start as usize..node.stop as usize]);
                copy.stop = values.len() as u32;
            }
            copy.parent = if node.parent == element.0 { *current } else { node.parent.wrapping_add(id_shift) };
            copy.end = node.end.min(end).wrapping_add(id_shift);
            copy
        }));
        if other.has_placeholders(element) {
            self.note_placeholder_in(self.current());
        }
    }

    /// Adds a copy of `other` as a further document, for expressions that read several. Gives its document node.
    pub(crate) fn append_document(&mut self, other: &Self) -> NodeId {
        if self.is_open(NodeId::DOCUMENT) {
            self.current = 0;
            self.close();
        }
        let document = self.open(Name::NONE, Origin::UNKNOWN);
        self.nodes[document.index()].kind = NodeKind::Document;
        for child in other.children(NodeId::DOCUMENT) {
            self.copy_subtree(other, child);
        }
        self.close();
        document
    }

    /// Visits `top` and all in it in document order, without recursion. An element that is visited inside is also left.
    #[inline]
    pub(crate) fn walk(&self, top: NodeId, mut visit: impl FnMut(Step) -> Visit) {
        let (mut next, end) = (top.0, self.end(top));
        let mut open = None;
        loop {
            while let Some(element) = open.filter(|&element| self.end(element) <= next) {
                visit(Step::Leave(element));
                open = self.parent(element).filter(|&parent| element != top && parent != NodeId::DOCUMENT);
            }
            if next >= end {
                return;
            }
            let id = NodeId(next);
            next = match visit(Step::Enter(id)) {
                Visit::Past => self.end(id),
                Visit::Inside => {
                    open = if self.kind(id) == NodeKind::Element { Some(id) } else { open };
                    next + 1
                }
            };
        }
    }
}

/// A moment of [`Tree::walk`].
#[derive(Debug, Clone, Copy)]
pub(crate) enum Step {
    Enter(NodeId),
    Leave(NodeId),
}

/// Where [`Tree::walk`] goes after it entered a node.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Visit {
    Inside,
    Past,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Layout, write_node};

    #[test]
    fn a_copied_subtree_reads_as_its_original() {
        let inner = r#"<b xmlns:p="u" p:k="v">one<!--c--><c n="2">two</c><?i d?></b>"#;
        let from = Tree::parse(&format!(r#"<a first="1">before{inner}after</a>"#));
        let element = from.child_elements(from.root_element().unwrap()).next().unwrap();
        let mut tree = Tree::default();
        let root = tree.open(Name::new("", "", "r"), Origin::UNKNOWN);
        tree.copy_subtree(&from, element);
        tree.add_text("-", Origin::UNKNOWN);
        tree.copy_subtree(&from, element);
        tree.close();
        let mut xml = String::new();
        write_node(&tree, root, Layout::Flat, &mut xml);
        assert_eq!((xml, tree.text(root)), (format!("<r>{inner}-{inner}</r>"), "onetwo-onetwo"));
        assert!(tree.subtree(root).all(|node| tree.members(node).all(|member| tree.parent(member) == Some(node))));
    }

    #[test]
    fn a_copy_of_an_open_element_is_closed_and_keeps_its_placeholders() {
        let (mut from, mut tree, name) = (Tree::default(), Tree::default(), Name::new("", "", "a"));
        let element = from.open(name, Origin::UNKNOWN);
        from.add_text("text", Origin::UNKNOWN);
        from.add_placeholder(name, 3..5);
        let root = tree.open(name, Origin::UNKNOWN);
        let copy = tree.next_id();
        tree.copy_subtree(&from, element);
        tree.add_text("more", Origin::UNKNOWN);
        assert_eq!((tree.is_open(copy), tree.text(copy), tree.has_placeholders(root)), (false, "text", true));
        assert_eq!(tree.children(copy).map(|child| tree.placeholder_records(child)).collect::<Vec<_>>(), [0..0, 3..5]);
    }
}
