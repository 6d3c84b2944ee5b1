//! Guesses where the next segments of a file start, so that workers can parse them before their turn.
//!
//! A guess is the end tag before some later element like those that fill the latest segment. Nothing depends on its
//! being right but speed: a segment counts only if the one before it has ended at its start.

use std::io::Read;
use std::sync::Arc;

use hashbrown::HashMap;

use super::XmlFile;
use super::builder::start_of;
use super::segment::{Boundary, OpenElement, Segment, open_elements};
use crate::model::{Name, NodeId, NodeKind};

/// Of the file. The tree of such a segment stays in a core's cache.
pub(super) const SEGMENT_BYTES: u64 = 192 << 10;
/// A start tag is looked for in so many bytes, and if there is none in as many as a segment has.
const FIRST_WINDOW_BYTES: u64 = 4 << 10;

/// An element that repeats, and its ancestors.
pub(super) struct Repeating {
    /// `<` and its name.
    tag: String,
    ancestors: Arc<[OpenElement]>,
}

impl Repeating {
    /// Of the outermost elements that are whole in the segment, those of one name and parent that take the most bytes.
    pub(super) fn of(segment: &Segment) -> Option<Self> {
        let (tree, mut bytes) = (&segment.tree, HashMap::<(NodeId, Name), u64>::new());
        let elements = tree.subtree(NodeId::DOCUMENT).filter(|&node| tree.kind(node) == NodeKind::Element);
        let mut covered = NodeId::DOCUMENT;
        for element in elements.skip(segment.ancestors).filter(|&element| !tree.is_open(element)) {
            if covered == NodeId::DOCUMENT || !tree.contains(covered, element) {
                covered = element;
                *bytes.entry((tree.parent(element)?, tree.name(element))).or_default() +=
                    segment.ends[element.index()] - start_of(tree, element);
            }
        }
        let ((parent, name), _) = bytes.into_iter().max_by_key(|&(_, bytes)| bytes)?;
        Some(Self { tag: format!("<{}", name.qualified()), ancestors: open_elements(tree, parent) })
    }

    /// The first likely boundary from `offset` on.
    pub(super) fn boundary_after(&self, file: &XmlFile, offset: u64) -> Option<Boundary> {
        [FIRST_WINDOW_BYTES, SEGMENT_BYTES].into_iter().find_map(|length| {
            let mut window = Vec::with_capacity(length as usize);
            file.reader_at(offset, 0).ok()?.take(length).read_to_end(&mut window).ok()?;
            let end =
                memchr::memmem::find_iter(&window, &self.tag).find_map(|start| self.end_tag_before(&window, start))?;
            Some(Boundary { offset: offset + end as u64, open: Arc::clone(&self.ancestors) })
        })
    }

    /// Where the tag before the start tag at `start` ends, if that is the end of an element.
    fn end_tag_before(&self, window: &[u8], start: usize) -> Option<usize> {
        let is_whole_name = matches!(window.get(start + self.tag.len())?, b'>' | b'/' | ..=b' ');
        let before = window[..start].trim_ascii_end();
        let tag = &before[memchr::memrchr(b'<', before)?..];
        let ends_element = tag.ends_with(b"/>") || (tag.starts_with(b"</") && tag.ends_with(b">"));
        (is_whole_name && ends_element).then_some(before.len())
    }
}
