//! A library at work on one tree: its variables and keys, each worked out when first read.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

use hashbrown::HashMap;

use super::error::Outcome;
use super::eval::NameIndex;
use super::value::Type;
use super::values::Values;
use super::{Env, Library, Now, limits};
use crate::model::{NodeId, OutOfReach, Symbol, Tree};

/// The free stack that a call must have, which is more than the deepest expression needs, and the size of each new
/// stack segment.
const STACK_NEEDED: usize = 1 << 20;
const STACK_SEGMENT: usize = 8 << 20;

/// Each tree gets its own copy of the library's documents. If they have more nodes than this, reading the input whole
/// costs less than copying them for each chunk.
const MOST_NODES_FOR_CHUNKS: usize = 10_000;

/// The nodes of a key, in document order, by the type and the spelling of their values.
pub(super) type KeyTable = HashMap<(Type, String), Vec<NodeId>>;
/// By key and document.
type KeyTables = HashMap<(usize, NodeId), Outcome<Rc<KeyTable>>>;
/// A variable's value, and the node that it was worked out on.
type Known = Option<(NodeId, Outcome<Rc<Values>>)>;

pub(crate) struct Session<'a> {
    pub(super) library: &'a Library,
    /// The document, then those of the library.
    tree: Cow<'a, Tree>,
    pub(super) documents: Vec<NodeId>,
    pub(super) names: NameIndex,
    pub(super) variables: RefCell<Vec<Known>>,
    pub(super) keys: RefCell<KeyTables>,
    /// The long lists of the key tables as sequences, by the address of the list.
    pub(super) long_key_lists: RefCell<HashMap<usize, Rc<Values>>>,
    current: Cell<NodeId>,
    depth: Cell<usize>,
}

impl<'a> Session<'a> {
    pub(crate) fn new(library: &'a Library, tree: &'a Tree) -> Result<Self, OutOfReach> {
        let library_nodes: usize = library.documents.iter().map(Tree::len).sum();
        if tree.has_placeholders(NodeId::DOCUMENT) && library_nodes > MOST_NODES_FOR_CHUNKS {
            return Err(OutOfReach);
        }
        let mut tree = Cow::Borrowed(tree);
        let documents: Vec<_> = library.documents.iter().map(|other| tree.to_mut().append_document(other)).collect();
        let nodes = [NodeId::DOCUMENT].iter().chain(&documents).flat_map(|&document| tree.subtree(document));
        Ok(Self {
            library,
            names: NameIndex::new(&tree, nodes),
            tree,
            documents,
            variables: RefCell::new(vec![None; library.variables.len()]),
            keys: RefCell::default(),
            long_key_lists: RefCell::default(),
            current: Cell::new(NodeId::DOCUMENT),
            depth: Cell::new(0),
        })
    }

    /// The nodes of the document keep their ids in its tree.
    pub(crate) fn env(&self, now: Now) -> Env<'_> {
        Env { session: Some(self), ..Env::new(&self.tree, now) }
    }

    /// Whether the tree has no node of this local name. Its placeholders may still hold one.
    #[inline]
    pub(crate) fn lacks(&self, local: Symbol) -> bool {
        !self.names.has(local)
    }

    /// Whether an evaluation error would also occur on the whole document. It might not if a path was evaluated that
    /// the whole document would have skipped, because one of its names occurs nowhere.
    pub(crate) fn failures_are_certain(&self) -> bool {
        !self.names.was_in_doubt.get()
    }

    /// Makes `node` what `current()` gives.
    #[inline]
    pub(crate) fn visit(&self, node: NodeId) {
        self.current.set(node);
    }

    #[inline]
    pub(super) fn current(&self) -> NodeId {
        self.current.get()
    }

    /// Runs a function, variable or key of the library, with enough stack for recursion. `current()` is restored
    /// afterwards.
    pub(super) fn call<T>(&self, run: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
        let (depth, current) = (self.depth.get(), self.current());
        if depth == limits::CALLS {
            return Err(limits::exceeded(&format!("functions or variables call each other {depth} levels deep")));
        }
        self.depth.set(depth + 1);
        let outcome = stacker::maybe_grow(STACK_NEEDED, STACK_SEGMENT, run);
        self.depth.set(depth);
        self.visit(current);
        outcome
    }
}
