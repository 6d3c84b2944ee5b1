//! Parses a range of a file by itself, under the start tags that are thought to be open there.
//!
//! A segment that starts at a true boundary, and is well-formed as far as it goes, proves the next boundary.

use std::io::Read;
use std::sync::Arc;

use super::XmlFile;
use super::builder::{Nodes, TreeBuilder};
use crate::libxml::{self, Handler, StartTag, Stop};
use crate::model::{Marks, Name, NodeId, Tree, declaration_as_attribute};

const BUFFER_BYTES: usize = 32 << 10;

/// The start of the file, or a place just after an end tag.
#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Boundary {
    pub offset: u64,
    /// From the root element down.
    pub open: Arc<[OpenElement]>,
}

/// All that the parser needs to know of an ancestor.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct OpenElement {
    name: Name,
    declarations: Vec<Name>,
}

/// What a segment holds. Its tree starts with the open elements of its boundary, and its last elements may be open.
#[derive(Default)]
pub(super) struct Segment {
    pub tree: Tree,
    /// By node, where each element ends.
    pub ends: Vec<u64>,
    /// How many of its first elements started before it.
    pub ancestors: usize,
    /// None if it reaches the end of the file.
    pub end: Option<Boundary>,
    /// The different names in it, which count against the limit for the whole file.
    pub names: Vec<Name>,
}

/// The element and its ancestors, as a [`Boundary`] has them.
pub(super) fn open_elements(tree: &Tree, innermost: NodeId) -> Arc<[OpenElement]> {
    let upwards = std::iter::once(innermost).chain(tree.ancestors(innermost)).filter(|&node| node != NodeId::DOCUMENT);
    let mut open: Vec<_> = upwards
        .map(|node| OpenElement { name: tree.name(node), declarations: tree.declarations(node).collect() })
        .collect();
    open.reverse();
    open.into()
}

/// Where a segment lies: from `start` to the first end tag that reaches `least_end`.
#[derive(Clone)]
pub(super) struct Span {
    pub start: Boundary,
    pub least_end: u64,
    /// Nothing is read past this offset. A wrong guess could otherwise open a comment that runs to the end of the file.
    pub limit: Option<u64>,
}

impl Segment {
    /// Reads into the memory of this segment. None if the span is not well-formed or does not end within its limit, or
    /// if the file has a DOCTYPE, whose declarations a later segment would lack.
    pub(super) fn parse(self, file: &XmlFile, span: &Span, nodes: Nodes) -> Option<Self> {
        let &Span { ref start, least_end, limit } = span;
        let limit = limit.unwrap_or(u64::MAX);
        let Self { tree, ends, mut names, .. } = self;
        names.clear();
        let tags = start_tags(&start.open);
        let mut reader = Reader {
            builder: TreeBuilder::new(tree.reclaimed(), nodes),
            ends,
            names,
            start: start.offset,
            tags_bytes: tags.len() as u64,
            ancestors_to_come: start.open.len(),
            least_end,
            end: None,
        };
        let mut text =
            tags.as_bytes().chain(file.reader_at(start.offset, BUFFER_BYTES).ok()?.take(limit - start.offset));
        let parsed = libxml::parse(&mut text, &mut reader);
        let Reader { builder: TreeBuilder { tree, .. }, ends, names, end, .. } = reader;
        let end = match (parsed, end) {
            (Ok(()), _) if limit >= file.len() => None,
            (Err(Stop::Halted), Some(offset)) => Some(Boundary { offset, open: open_elements(&tree, tree.current()) }),
            _ => return None,
        };
        Some(Self { tree, ends, ancestors: start.open.len(), end, names })
    }
}

fn start_tags(open: &[OpenElement]) -> String {
    let mut tags = String::new();
    for OpenElement { name, declarations } in open {
        tags.extend(["<", name.qualified()]);
        for &declaration in declarations {
            declaration_as_attribute(declaration, &mut tags);
        }
        tags.push('>');
    }
    tags
}

struct Reader {
    builder: TreeBuilder,
    ends: Vec<u64>,
    names: Vec<Name>,
    start: u64,
    /// The length of the start tags that the parser gets before the file's own bytes.
    tags_bytes: u64,
    ancestors_to_come: usize,
    least_end: u64,
    end: Option<u64>,
}

impl Reader {
    #[inline]
    fn in_file(&self, offset: u64) -> u64 {
        (offset + self.start).wrapping_sub(self.tags_bytes)
    }
}

impl Handler for Reader {
    #[inline]
    fn start(&mut self, tag: &StartTag<'_>) -> Result<(), Stop> {
        if tag.follows_dtd {
            return Err(Stop::Halted);
        }
        if self.ancestors_to_come == 0 {
            self.builder.start(&StartTag { offset: self.in_file(tag.offset), ..*tag });
        } else {
            self.ancestors_to_come -= 1;
            self.builder.start(tag);
            self.builder.reach_end_tag(self.start);
        }
        Ok(())
    }

    #[inline]
    fn end(&mut self, offset: u64) -> Result<(), Stop> {
        const GROWTH: usize = 1024;
        let offset = self.in_file(offset);
        let element = self.builder.end(offset).index();
        if element >= self.ends.len() {
            self.ends.resize(element + GROWTH, 0);
        }
        self.ends[element] = offset;
        if offset >= self.least_end && self.builder.tree.current() != NodeId::DOCUMENT {
            self.end = Some(offset);
            return Err(Stop::Halted);
        }
        Ok(())
    }

    #[inline]
    fn text(&mut self, text: &str) -> Result<(), Stop> {
        self.builder.text(text)
    }

    fn instruction(&mut self, target: Name, text: &str) -> Result<(), Stop> {
        self.builder.instruction(target, text)
    }

    fn mark(&mut self, marks: Marks, attribute: Option<Name>) {
        self.builder.mark(marks, attribute);
    }

    fn new_name(&mut self, name: Name) {
        self.names.push(name);
    }
}
