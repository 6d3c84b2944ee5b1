//! A schema after simplification, which all workers share.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::names::{Alphabet, NameClass, NameKind};
use super::patterns::{Kinds, Pattern, PatternId, Patterns};
use crate::model::KeyRole;
use crate::validate::datatypes::Simple;

pub(super) struct Model {
    pub patterns: Patterns,
    pub start: PatternId,
    pub elements: Vec<Element>,
    pub name_classes: Vec<NameClass>,
    pub datatypes: Vec<Datatype>,
    pub literals: Vec<Literal>,
    pub alphabet: Alphabet,
    /// For each datatype, its `value` patterns by their canonical spellings.
    pub values: Vec<HashMap<String, PatternId>>,
    /// The element patterns and the attribute patterns that spell out each name, in order.
    pub by_name: HashMap<NameKind, Vec<PatternId>>,
    /// Those that have a wildcard.
    pub with_wildcard: Vec<PatternId>,
    /// The names of the attributes that are an ID somewhere.
    pub id_attributes: HashSet<NameKind>,
}

pub(super) struct Element {
    pub names: usize,
    pub content: PatternId,
}

pub(super) struct Datatype {
    pub simple: Arc<Simple>,
    /// What its values do in the table of IDs.
    pub role: Option<KeyRole>,
}

/// The text of a `value` pattern.
pub(super) struct Literal {
    pub datatype: usize,
    pub written: String,
    pub canonical: String,
}

impl Model {
    /// The name class of an element pattern or an attribute pattern.
    pub(super) fn names_of(&self, leaf: PatternId) -> Option<&NameClass> {
        match *self.patterns.get(leaf) {
            Pattern::Element { definition } => Some(&self.name_classes[self.elements[definition].names]),
            Pattern::Attribute { names, .. } => Some(&self.name_classes[names]),
            _ => None,
        }
    }

    /// The leaves of this kind that spell out a name, in order.
    pub(super) fn naming(&self, name: NameKind, kind: Kinds) -> Vec<PatternId> {
        self.by_name
            .get(&name)
            .into_iter()
            .flatten()
            .copied()
            .filter(|&leaf| self.patterns.kinds(leaf).has(kind))
            .collect()
    }

    /// All leaves of this kind that match a name, in order.
    pub(super) fn matching(&self, name: NameKind, kind: Kinds) -> Vec<PatternId> {
        let matches = |&leaf: &PatternId| {
            self.patterns.kinds(leaf).has(kind) && self.names_of(leaf).is_some_and(|class| class.contains(name))
        };
        let mut leaves = self.naming(name, kind);
        leaves.extend(self.with_wildcard.iter().copied().filter(matches));
        leaves.sort_unstable();
        leaves
    }

    /// What must be in an element, an attribute or a list, or what must not be the value of a datatype.
    pub(super) fn inside(&self, leaf: PatternId) -> Option<PatternId> {
        match *self.patterns.get(leaf) {
            Pattern::Element { definition } => Some(self.elements[definition].content),
            Pattern::Attribute { value: inner, .. } | Pattern::List(inner) | Pattern::Data { except: inner, .. } => {
                Some(inner)
            }
            _ => None,
        }
    }

    pub(super) fn datatype_of(&self, leaf: PatternId) -> Option<&Datatype> {
        match *self.patterns.get(leaf) {
            Pattern::Data { datatype, .. } => Some(&self.datatypes[datatype]),
            Pattern::Value { literal } => Some(&self.datatypes[self.literals[literal].datatype]),
            _ => None,
        }
    }

    /// The patterns that the start leads to, each after its parts.
    pub(super) fn reachable(&self) -> Vec<PatternId> {
        let mut is_seen = vec![false; self.patterns.len()];
        let mut reached = Vec::new();
        let mut waiting = vec![self.start];
        while let Some(id) = waiting.pop() {
            if !std::mem::replace(&mut is_seen[id.index()], true) {
                reached.push(id);
                waiting.extend(self.patterns.parts(id).into_iter().chain(self.inside(id)));
            }
        }
        reached.sort_unstable();
        reached
    }
}
