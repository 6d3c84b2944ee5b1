//! Chooses the elements to read in batches when a file names no records: the small ones that repeat in long runs.
//!
//! The choice is made at each start tag from what came before, so two readings of a file choose alike. It decides how
//! much is held in memory, and nothing else.

use hashbrown::HashSet;

use super::start_of;
use crate::model::{Name, NodeId, Tree};

/// Siblings of one name are read in batches once they span this many bytes. The earlier ones stay in the envelope, as
/// headers do.
const RUN_BYTES: u64 = 32 << 10;
/// A run goes on as long as its elements are separated by siblings of at most this many other names.
const MOST_NAMES_BETWEEN: usize = 32;
/// After an element larger than this, the elements of its name are no longer held whole, and runs are looked for inside
/// them.
const MOST_ELEMENT_BYTES: u64 = 512 << 10;

#[derive(Default)]
pub(crate) struct Repeats {
    /// The runs among the children of the open elements, from the root down. An element's most recent run comes last.
    runs: Vec<Run>,
    /// The names of the elements that are read in batches, each after the name of its parent.
    known: HashSet<[Name; 2]>,
}

struct Run {
    parent: NodeId,
    name: Name,
    start: u64,
    /// Where its last element starts.
    latest: u64,
}

impl Repeats {
    /// Whether to read this element in a batch. Call it in document order for each element outside those chosen so far.
    /// The root element starts a new reading.
    pub(crate) fn is_repeat(&mut self, tree: &Tree, element: NodeId) -> bool {
        let Some(parent) = tree.parent(element).filter(|&parent| parent != NodeId::DOCUMENT) else {
            *self = Self::default();
            return false;
        };
        let (name, offset) = (tree.name(element), start_of(tree, element));
        let names = [tree.name(parent), name];
        while self.runs.pop_if(|run| run.parent > parent || !tree.is_open(run.parent)).is_some() {}
        if let Some(large) = self.runs.pop_if(|run| run.parent == parent && offset > run.latest + MOST_ELEMENT_BYTES) {
            self.known.remove(&[names[0], large.name]);
        }
        let recent = self.runs.iter().enumerate().rev().take(MOST_NAMES_BETWEEN + 1);
        let own = recent.take_while(|(_, run)| run.parent == parent).find(|(_, run)| run.name == name);
        let start = own.map(|(position, _)| position).map_or(offset, |position| self.runs.remove(position).start);
        self.runs.push(Run { parent, name, start, latest: offset });
        if offset.saturating_sub(start) >= RUN_BYTES {
            self.known.get_or_insert(names);
        }
        self.known.contains(&names)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::xml::{AtRecords, Nodes, Records, XmlFile, each_chunk};

    /// The distinct names of the chosen elements, and how many bytes the envelope's tree takes.
    fn repeats_of(xml: &str) -> (Vec<&'static str>, usize) {
        let (repeats, mut names) = (std::cell::RefCell::new(Repeats::default()), Vec::new());
        let is_repeat = |tree: &Tree, element| repeats.borrow_mut().is_repeat(tree, element);
        let mut cuts = AtRecords::new(&is_repeat, Records::InChunks(Nodes::All));
        each_chunk(&XmlFile::of_text("a.xml".as_ref(), xml), 1, &mut cuts, |chunk| {
            let parts = chunk.tree.subtree(NodeId::DOCUMENT).filter(|&node| chunk.tree.record(node).is_some());
            names.extend(parts.map(|part| chunk.tree.name(part).qualified()));
        })
        .unwrap();
        names.sort_unstable();
        names.dedup();
        (names, cuts.into_envelope().tree.bytes())
    }

    #[test]
    fn the_outermost_small_elements_that_repeat_are_parts() {
        let [a, b] = ["a", "b"].map(|name| format!("<{name}>{}</{name}>", "x".repeat(1000)));
        let groups = |count: usize, size: usize| format!("<g><h/><h/>{}</g>", a.repeat(size)).repeat(count);
        for (body, expected) in [
            (groups(3, 1000), &["a"][..]),
            (groups(1000, 3), &["g"]),
            (groups(30, 100), &["a", "g"]),
            (format!("{a}{b}").repeat(1000), &["a", "b"]),
        ] {
            let (names, held) = repeats_of(&format!("<r><h/>{body}<t/></r>"));
            assert_eq!(names, expected);
            assert!(held < body.len() / 15, "{held} bytes for {expected:?}");
        }
    }
}
