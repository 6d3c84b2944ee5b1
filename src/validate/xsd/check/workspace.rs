//! What one worker keeps for a schema, and shares between the scan and the walks.

use super::learn;
use super::scan::{Miss, Scan};
use super::subject::Subject;
use super::types::Types;
use crate::model::{NodeId, Tree, ValidationResults};
use crate::validate::datatypes::Values;
use crate::validate::xsd::content::{Matched, Routes};
use crate::validate::xsd::model::Typed;
use crate::validate::xsd::schema::{Assignment, Schema};
use crate::validate::xsd::structures::Structures;

pub(super) struct Workspace<'s> {
    pub schema: &'s Schema,
    pub values: Values,
    pub typed: Types,
    pub routes: Routes,
    /// Why the latest scan of known structures failed.
    pub miss: Option<Miss>,
    /// Whether the elements of the walk after that scan are worth remembering.
    pub wants_to_learn: bool,
    structures: Structures,
}

impl<'s> Workspace<'s> {
    pub(super) fn new(schema: &'s Schema) -> Self {
        Self {
            schema,
            values: Values::default(),
            typed: Types::default(),
            routes: Routes::default(),
            miss: None,
            wants_to_learn: false,
            structures: schema.spare_structures.take(),
        }
    }

    /// Whether the element is known to be valid, without a walk.
    #[inline]
    pub(super) fn accept(&mut self, tree: &Tree, node: NodeId, declared: Typed, out: &mut ValidationResults) -> bool {
        let types = if self.schema.model.needs_types() { Some(&mut self.typed) } else { None };
        let mut scan =
            Scan { schema: self.schema, tree, structures: &mut self.structures, values: &mut self.values, types, out };
        let Err(miss) = scan.accept(node, declared) else {
            self.structures.count_hit();
            return true;
        };
        self.miss = Some(miss);
        // A wrong value leaves nothing to learn.
        self.wants_to_learn = matches!(miss, Miss::Structure(_)) && self.structures.count_miss();
        false
    }

    /// Remembers an element that is valid.
    pub(super) fn learn(&mut self, subject: Subject<'_>) {
        learn::learn(&mut self.structures, subject, &|above| self.typed.of(above));
    }

    #[inline]
    pub(super) fn assignment(&self, tree: &Tree, node: NodeId, matched: Matched) -> Assignment {
        self.schema.assignment(tree, node, matched, &|above| self.typed.of(above))
    }

    #[inline]
    pub(super) fn subject<'t>(&self, tree: &'t Tree, node: NodeId) -> Option<Subject<'t>>
    where
        's: 't,
    {
        self.typed.of(node).map(|typed| Subject { schema: self.schema, tree, node, typed })
    }
}

impl Drop for Workspace<'_> {
    fn drop(&mut self) {
        self.schema.spare_structures.put_back(std::mem::take(&mut self.structures));
    }
}
