//! Makes room in a large tree ahead. Growing step by step would copy it several times, which is slow once it is spilled.

use super::{Node, Tree};

impl Tree {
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

    /// For a tree that holds the part `done` of `all` that it will. It is only a hint, so it may fail. `will_fill` hears
    /// of the bytes that the new nodes will take.
    #[inline]
    pub(crate) fn make_room(&mut self, done: u64, all: u64, will_fill: fn(*const u8, usize)) {
        const LARGE_NODES: usize = 100_000;
        /// The first part of a document may be unlike the rest.
        const MOST_GROWTH: f64 = 16.0;
        if self.nodes.len() < LARGE_NODES {
            return;
        }
        let more = |length: usize, capacity: usize| {
            let growth = (all.saturating_sub(done) as f64 / done as f64 * 1.1).min(MOST_GROWTH);
            if capacity - length < length / 16 { (length as f64 * growth) as usize } else { 0 }
        };
        let nodes = more(self.nodes.len(), self.nodes.capacity());
        if nodes > self.nodes.capacity() - self.nodes.len() && self.nodes.try_reserve(nodes).is_ok() {
            will_fill(self.nodes.as_ptr_range().end.cast(), nodes * size_of::<Node>());
        }
        let _ = self.text.try_reserve(more(self.text.len(), self.text.capacity()));
    }
}
