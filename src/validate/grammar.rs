//! The kinds of schema beside the XSD that say which elements may stand where.
//!
//! The XSD is apart from these, since it also gives templates, rules and `init` the types of values.

use std::path::PathBuf;
use std::sync::Arc;

use super::Validator;
use super::schematron::EmbeddedRules;
use crate::model::{Constraint, Name, NodeId, Tree};
use crate::xpath::Now;

/// A compiled schema, which all workers share.
pub(crate) trait Grammar: Send + Sync {
    /// One worker's state. The numbers of its constraints start at `first_constraint`.
    fn validator(&self, first_constraint: u32, now: Now) -> Box<dyn Validator<'_> + '_>;

    /// What must be unique within a document, or refer to something in it. The engine checks that across records.
    fn constraints(&self) -> &[Constraint];

    /// Whether a large file must not be cut inside this element, which is still open.
    fn must_stay_whole(&self, _tree: &Tree, _element: NodeId) -> bool {
        false
    }

    /// Whether some valid content of `parent` has a child `later` somewhere after one `earlier`. None if it says nothing
    /// of that element's content.
    fn may_follow(&self, tree: &Tree, parent: NodeId, earlier: Name, later: Name) -> Option<bool>;

    /// The Schematron in its files, which runs with the other rules.
    fn embedded_rules(&self) -> Option<&EmbeddedRules> {
        None
    }

    /// The files that it was made from.
    fn files(&self) -> &[PathBuf];
}

/// All the grammars that a document must obey.
#[derive(Clone, Default)]
pub(crate) struct Grammars {
    all: Vec<Arc<dyn Grammar>>,
    constraints: Vec<Constraint>,
}

impl Grammars {
    pub(crate) fn push(&mut self, grammar: Arc<dyn Grammar>) {
        self.constraints.extend_from_slice(grammar.constraints());
        self.all.push(grammar);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// Those of each grammar in turn.
    pub(crate) fn constraints(&self) -> &[Constraint] {
        &self.constraints
    }

    pub(crate) fn must_stay_whole(&self, tree: &Tree, element: NodeId) -> bool {
        self.all.iter().any(|grammar| grammar.must_stay_whole(tree, element))
    }

    /// As [`Grammar::may_follow`], by all of them.
    pub(crate) fn may_follow(&self, tree: &Tree, parent: NodeId, earlier: Name, later: Name) -> Option<bool> {
        self.all.iter().filter_map(|grammar| grammar.may_follow(tree, parent, earlier, later)).min()
    }

    pub(crate) fn embedded_rules(&self) -> impl Iterator<Item = &EmbeddedRules> {
        self.all.iter().filter_map(|grammar| grammar.embedded_rules())
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.all.iter().flat_map(|grammar| grammar.files())
    }

    pub(super) fn validators(
        &self,
        first_constraint: u32,
        now: Now,
    ) -> impl Iterator<Item = Box<dyn Validator<'_> + '_>> {
        self.all.iter().scan(first_constraint, move |next, grammar| {
            let first = std::mem::replace(next, *next + grammar.constraints().len() as u32);
            Some(grammar.validator(first, now))
        })
    }
}
