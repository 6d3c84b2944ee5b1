//! Chooses parts for a file that names no records: the small elements that come in long runs.
//!
//! The choice is made at each start tag from what came before, so two readings of a file choose alike. It decides how
//! much is held in memory, and nothing else.

use hashbrown::HashSet;

use super::start_of;
use crate::record::{Name, NodeId, Tree};

/// Siblings of one name are parts once they have run for so long. Those before stay in the envelope, with headers.
const RUN_BYTES: u64 = 32 << 10;
/// After a larger element, those of its name are taken apart, and not held whole.
const MOST_PART_BYTES: u64 = 512 << 10;

#[derive(Default)]
pub(crate) struct Repeats {
    /// The latest children of the open elements, from the root down.
    runs: Vec<Run>,
    /// The names of parts, each after that of its parent.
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
    /// Is asked about each element outside the parts, in document order. The root element starts another reading.
    pub(crate) fn is_part(&mut self, tree: &Tree, element: NodeId) -> bool {
        let Some(parent) = tree.parent(element).filter(|&parent| parent != NodeId::DOCUMENT) else {
            *self = Self::default();
            return false;
        };
        let (name, offset) = (tree.name(element), start_of(tree, element));
        let names = [tree.name(parent), name];
        while self.runs.pop_if(|run| run.parent > parent || !tree.is_open(run.parent)).is_some() {}
        let mut start = offset;
        if let Some(run) = self.runs.pop_if(|run| run.parent == parent).filter(|run| run.name == name) {
            if offset.saturating_sub(run.latest) > MOST_PART_BYTES {
                self.known.remove(&names);
            } else {
                start = run.start;
            }
        }
        self.runs.push(Run { parent, name, start, latest: offset });
        if offset.saturating_sub(start) >= RUN_BYTES {
            self.known.get_or_insert(names);
        }
        self.known.contains(&names)
    }
}
