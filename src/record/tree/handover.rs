//! Moves a tree into the cache of the core that takes it over.
//!
//! A walk waits for each line that another core holds, one after the other. In a sweep, many are on their way at once.

use std::hint::black_box;

use super::Tree;

const CACHE_LINE: usize = 64;

impl Tree {
    /// For a tree that another thread has built, before it is read.
    pub(crate) fn fetch(&self) {
        let of_nodes = self.nodes.iter().fold(0, |sum, node| sum ^ node.end);
        let of_text =
            [&self.text, &self.values].map(|text| text.bytes().step_by(CACHE_LINE).fold(0, |sum, byte| sum ^ byte));
        black_box((of_nodes, of_text));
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
