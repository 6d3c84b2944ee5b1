//! Trees whose size is known ahead, so that they need not grow step by step.

use super::Tree;

impl Tree {
    /// An empty tree with the room of this one.
    pub(crate) fn cleared(mut self) -> Self {
        self.clear();
        self
    }

    /// As [`Self::cleared`], for a tree that another core may have read last. Overwriting it in one sweep takes its memory
    /// back from that core's cache. Node by node, each write would wait for that.
    pub(crate) fn reclaimed(mut self) -> Self {
        let document = self.nodes[0];
        self.nodes.fill(document);
        let mut text = std::mem::take(&mut self.text).into_bytes();
        text.fill(0);
        text.clear();
        self.text = String::from_utf8(text).expect("no bytes are UTF-8");
        self.cleared()
    }

    /// An empty tree that takes about this much XML before it must grow.
    pub(crate) fn with_room(xml_bytes: usize) -> Self {
        let mut tree = Self::default();
        tree.nodes.reserve(xml_bytes / 10);
        tree.text.reserve(xml_bytes / 2);
        tree
    }

    /// An empty tree that takes copies of both before it must grow.
    pub(crate) fn with_room_for(first: &Self, second: &Self) -> Self {
        let mut tree = Self::default();
        tree.nodes.reserve(first.nodes.len() + second.nodes.len());
        tree.text.reserve(first.text.len() + second.text.len());
        tree
    }
}
