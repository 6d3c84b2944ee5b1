//! Remembers the structures that have been found valid, so that none is walked more than once.
//!
//! A structure is an element's declaration and type, with the names of its attributes, or with the names of its children
//! in order. Each list of names is a path in a trie. A run of one name is a loop there, where the content model shows
//! that its length cannot matter. An element whose paths are all known, and whose values are valid, is valid.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::model::{Preset, Typed};
use crate::model::Name;
use crate::validate::datatypes::{CompiledType, Simple, Traits};

/// Past this many nodes of the trie, about 5 MB, all is forgotten and learned again.
const MOST_NODES: usize = 65_536;
const MOST_SCANNED_EDGES: usize = 8;
/// Learning costs time, and gains nothing where shapes never come again. Once the misses outweigh the hits by so many,
/// it is tried only now and then.
const MOST_FUTILE_MISSES: u32 = 512;
const MISSES_BETWEEN_TRIES: u32 = 16;
const MISSES_PAID_BY_A_HIT: u32 = 4;

/// One worker's memory for one schema. It outlives a run, so it holds only names that are permanent.
#[derive(Default)]
pub(super) struct Structures {
    ids: HashMap<Key, u32>,
    pub elements: Vec<KnownElement>,
    pub nodes: Vec<Node>,
    value_ids: HashMap<ValueKey, u32>,
    pub values: Vec<KnownValue>,
    /// The subtrees with an unknown structure, less those that the known ones have paid for.
    futile_misses: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Key {
    pub typed: Typed,
    pub instance: Instance,
}

impl Key {
    pub(super) fn plain(declared: Typed) -> Self {
        Self { typed: declared, instance: Instance::Neither }
    }
}

/// What `xsi:type` and `xsi:nil` say. Their values decide what is valid, so they are part of the key. An element
/// with type alternatives is never `Neither`, since its attributes choose its type as `xsi:type` does.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Instance {
    Neither,
    NotNil,
    Nil,
}

/// The addresses of a type and of its default or fixed value in the schema's model.
type ValueKey = (usize, usize);

#[derive(Clone, Copy)]
pub(super) struct KnownElement {
    pub key: Key,
    /// The roots of its two tries.
    pub attributes: u32,
    pub children: u32,
    pub content: Content,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Content {
    Empty,
    Value(u32),
    Elements,
    Mixed,
}

#[derive(Default)]
pub(super) struct Node {
    /// In the order of their names' indexes.
    edges: SmallVec<[Edge; 2]>,
    /// A valid list ends here.
    pub is_end: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Edge {
    name: Name,
    pub next: u32,
    /// The value of an attribute, or the element of a child; or [`UNCHECKED`].
    pub target: u32,
}

/// For what a wildcard skips, and for the attributes of `xsi`.
pub(super) const UNCHECKED: u32 = u32::MAX;

pub(super) struct KnownValue {
    pub compiled: CompiledType,
    pub preset: Option<Preset>,
    /// The type, if its values are IDs or refer to them.
    pub identifiers: Option<Arc<Simple>>,
}

impl Structures {
    #[inline]
    pub(super) fn count_hit(&mut self) {
        self.futile_misses = self.futile_misses.min(MOST_FUTILE_MISSES).saturating_sub(MISSES_PAID_BY_A_HIT);
    }

    /// Counts a subtree with an unknown structure, and says whether it is worth learning.
    pub(super) fn count_miss(&mut self) -> bool {
        self.futile_misses = self.futile_misses.wrapping_add(1);
        self.futile_misses < MOST_FUTILE_MISSES || self.futile_misses.is_multiple_of(MISSES_BETWEEN_TRIES)
    }

    pub(super) fn follow_or_add(&mut self, at: u32, name: Name, target: u32, is_loop: bool) -> Option<u32> {
        if let Some(edge) = self.nodes[at as usize].edge(name) {
            return Some(edge.next);
        }
        if !name.is_permanent() {
            return None;
        }
        let next = if is_loop { at } else { self.new_node() };
        let edges = &mut self.nodes[at as usize].edges;
        edges.insert(edges.partition_point(|edge| edge.name.index() < name.index()), Edge { name, next, target });
        Some(next)
    }

    fn new_node(&mut self) -> u32 {
        self.nodes.push(Node::default());
        self.nodes.len() as u32 - 1
    }

    pub(super) fn id_of(&self, key: Key) -> Option<u32> {
        self.ids.get(&key).copied()
    }

    pub(super) fn add_element(&mut self, key: Key, content: Content) -> u32 {
        let known = KnownElement { key, attributes: self.new_node(), children: self.new_node(), content };
        self.elements.push(known);
        *self.ids.entry(key).or_insert(self.elements.len() as u32 - 1)
    }

    pub(super) fn value_id(&mut self, simple: &Arc<Simple>, preset: Option<&Preset>) -> u32 {
        let key = (Arc::as_ptr(simple).addr(), preset.map_or(0, |preset| std::ptr::from_ref(preset).addr()));
        *self.value_ids.entry(key).or_insert_with(|| {
            let identifiers = simple.traits.has(Traits::IDENTIFIER).then(|| Arc::clone(simple));
            self.values.push(KnownValue { compiled: CompiledType::new(simple), preset: preset.cloned(), identifiers });
            self.values.len() as u32 - 1
        })
    }
}

impl Node {
    #[inline(always)]
    pub(super) fn edge(&self, name: Name) -> Option<Edge> {
        if self.edges.len() <= MOST_SCANNED_EDGES {
            return self.edges.iter().find(|edge| edge.name == name).copied();
        }
        let position = self.edges.binary_search_by_key(&name.index(), |edge| edge.name.index()).ok()?;
        Some(self.edges[position])
    }
}

/// What earlier workers have learned about one schema, for later ones: those of the next message, or the next call.
#[derive(Default)]
pub(super) struct SpareStructures {
    spare: Mutex<Vec<Structures>>,
    /// Tests compare the findings with and without a memory.
    pub is_off: AtomicBool,
}

impl SpareStructures {
    pub(super) fn take(&self) -> Structures {
        self.spare.lock().unwrap_or_else(PoisonError::into_inner).pop().unwrap_or_default()
    }

    pub(super) fn put_back(&self, structures: Structures) {
        self.spare.lock().unwrap_or_else(PoisonError::into_inner).push(structures);
    }

    pub(super) fn most_nodes(&self) -> usize {
        if self.is_off.load(Ordering::Relaxed) { 0 } else { MOST_NODES }
    }
}
