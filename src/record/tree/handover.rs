//! Moves a tree, or some of it, into the cache of the core that is about to need it.
//!
//! A walk waits for each line that is not at hand, one after the other. In a sweep, many are on their way at once.

use std::hint::black_box;

use super::{NodeId, Tree};

const CACHE_LINE: usize = 64;
const FIRST_NODES: usize = 12;

impl Tree {
    /// For a tree that another thread has built, before it is read.
    pub(crate) fn fetch(&self) {
        let of_nodes = self.nodes.iter().fold(0, |sum, node| sum ^ node.end);
        let of_text =
            [&self.text, &self.values].map(|text| text.bytes().step_by(CACHE_LINE).fold(0, |sum, byte| sum ^ byte));
        black_box((of_nodes, of_text));
    }

    /// For nodes that lie far apart in a large tree, before their first members are read.
    pub(crate) fn fetch_starts(&self, nodes: impl Iterator<Item = NodeId>) {
        let fetch = |id: NodeId| {
            let first = self.nodes[id.index()..].iter().take(FIRST_NODES).fold(0, |sum, node| sum ^ node.end);
            first ^ u32::from(self.text.as_bytes().get(self.node(id).start as usize).copied().unwrap_or(0))
        };
        black_box(nodes.fold(0, |sum, id| sum ^ fetch(id)));
    }

    /// For a tree that another thread has read, before it is filled again. It comes back empty.
    pub(crate) fn reclaimed(mut self) -> Self {
        self.nodes.iter_mut().for_each(|node| node.end = 0);
        black_box(&mut self.nodes);
        for text in [&mut self.text, &mut self.values] {
            let mut bytes = std::mem::take(text).into_bytes();
            bytes.fill(0);
            black_box(&mut bytes).clear();
            *text = String::from_utf8(bytes).unwrap_or_default();
        }
        self.clear();
        self
    }
}
