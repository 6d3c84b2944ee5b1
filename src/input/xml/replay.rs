//! Gives a handler the events of a segment, as the parser would have given them.

use super::builder::start_of;
use super::segment::Segment;
use crate::libxml::{Handler, StartTag, Stop};
use crate::model::{Marks, Name, NodeId, NodeKind, Tree};

pub(super) trait Events: Handler {
    /// May copy all that lies between the tags of the element that has just started, and says whether it did. The
    /// element takes so many bytes of the file.
    fn take_content(&mut self, tree: &Tree, element: NodeId, bytes: u64) -> bool;
}

pub(super) fn replay(segment: &Segment, events: &mut impl Events) -> Result<(), Stop> {
    let tree = &segment.tree;
    let (mut declarations, mut attributes) = (Vec::new(), Vec::new());
    // Indentation has no nodes, so text goes by its place in the document's string value.
    let mut text = Text { all: tree.text(NodeId::DOCUMENT), given: 0 };
    let (mut ancestors, mut open) = (segment.ancestors, Vec::new());
    let mut nodes = tree.subtree(NodeId::DOCUMENT);
    loop {
        let next = nodes.next();
        let has_ended =
            |&mut element: &mut NodeId| !tree.is_open(element) && next.is_none_or(|next| !tree.contains(element, next));
        while let Some(element) = open.pop_if(has_ended) {
            text.give_up_to(tree.text_range(element).end, events)?;
            events.end(segment.ends[element.index()])?;
            // An ancestor from an earlier segment has had no start tag here, and is the open element only now.
            if let Some(&parent) = open.last() {
                give_marks(tree, parent, events);
            }
        }
        let Some(node) = next else { return Ok(()) };
        match tree.kind(node) {
            NodeKind::Element if ancestors > 0 => {
                ancestors -= 1;
                open.push(node);
                if ancestors == 0 {
                    give_marks(tree, node, events);
                }
            }
            NodeKind::Element => {
                text.give_up_to(tree.text_range(node).start, events)?;
                declarations.clear();
                declarations.extend(tree.declarations(node));
                attributes.clear();
                attributes.extend(tree.attributes(node).map(|attribute| (tree.name(attribute), tree.text(attribute))));
                let (name, offset) = (tree.name(node), start_of(tree, node));
                let (declarations, attributes) = (&declarations[..], &attributes[..]);
                events.start(&StartTag {
                    name,
                    declarations,
                    attributes,
                    offset,
                    is_from_entity: false,
                    entity_line: None,
                    follows_dtd: false,
                })?;
                give_marks(tree, node, events);
                open.push(node);
                if !tree.is_open(node) && events.take_content(tree, node, segment.ends[node.index()] - offset) {
                    text.given = tree.text_range(node).end;
                    nodes = tree.after(node);
                }
            }
            NodeKind::Text => text.give_up_to(tree.text_range(node).end, events)?,
            NodeKind::Comment | NodeKind::Instruction => events.instruction(tree.name(node), tree.text(node))?,
            NodeKind::Document | NodeKind::Namespace | NodeKind::Attribute | NodeKind::Placeholder => {}
        }
    }
}

#[inline]
fn give_marks(tree: &Tree, element: NodeId, events: &mut impl Handler) {
    if tree.marks(element) != Marks::NONE {
        events.mark(tree.marks(element), None);
    }
}

struct Text<'t> {
    all: &'t str,
    given: usize,
}

impl Text<'_> {
    #[inline]
    fn give_up_to(&mut self, end: usize, events: &mut impl Handler) -> Result<(), Stop> {
        let start = std::mem::replace(&mut self.given, end);
        if start < end { events.text(&self.all[start..end]) } else { Ok(()) }
    }
}

/// Passes on the events that follow the end tag at an offset, or all of them if that is 0.
pub(super) struct SkippingTo<'h, H> {
    offset: u64,
    has_arrived: bool,
    handler: &'h mut H,
}

impl<'h, H> SkippingTo<'h, H> {
    pub(super) fn new(offset: u64, handler: &'h mut H) -> Self {
        Self { offset, has_arrived: offset == 0, handler }
    }
}

impl<H: Handler> Handler for SkippingTo<'_, H> {
    fn start(&mut self, tag: &StartTag<'_>) -> Result<(), Stop> {
        if self.has_arrived { self.handler.start(tag) } else { Ok(()) }
    }

    fn end(&mut self, offset: u64) -> Result<(), Stop> {
        if self.has_arrived {
            return self.handler.end(offset);
        }
        self.has_arrived = offset == self.offset;
        Ok(())
    }

    fn text(&mut self, text: &str) -> Result<(), Stop> {
        if self.has_arrived { self.handler.text(text) } else { Ok(()) }
    }

    fn instruction(&mut self, target: Name, text: &str) -> Result<(), Stop> {
        if self.has_arrived { self.handler.instruction(target, text) } else { Ok(()) }
    }

    fn mark(&mut self, marks: Marks, attribute: Option<Name>) {
        if self.has_arrived {
            self.handler.mark(marks, attribute);
        }
    }
}
