//! The XSD as a validator.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use crate::model::{KeyUse, NodeId, OutOfReach, Tree, ValidationResults};
use crate::validate::order::OrderViolations;
use crate::validate::xsd::{self, ChildSequence, Schema, Siblings};
use crate::validate::{RecordValidator, Subject, Validator};
use crate::xpath::Now;

pub(crate) struct XsdValidator<'p> {
    of_schemas: OfSchemas<'p>,
    /// The constraints of the XSD are numbered after those of the rules.
    first_constraint: u32,
    /// The stubs that go on in the next chunk, by their numbers.
    unfinished: HashMap<u32, ChildSequence<'p>>,
    rule: Arc<str>,
}

impl<'p> XsdValidator<'p> {
    pub(crate) fn new(first_constraint: u32, now: Now) -> Self {
        let of_schemas = OfSchemas { validators: Vec::new(), now, entities: Arc::default() };
        Self { of_schemas, first_constraint, unfinished: HashMap::new(), rule: "xsd".into() }
    }
}

impl<'p> Validator<'p> for XsdValidator<'p> {
    fn records<'t>(&'t mut self, subject: Subject<'t, 'p>) -> Option<Box<dyn RecordValidator<'t> + 't>> {
        // The records of an undivided document are validated with its root element.
        if subject.is_undivided {
            return None;
        }
        let validator = self.of_schemas.get(subject.schema?);
        Some(Box::new(XsdOnTree {
            validator,
            siblings: Siblings::default(),
            tree: subject.tree,
            first_constraint: self.first_constraint,
        }))
    }

    fn declare_entities(&mut self, names: &Arc<HashSet<String>>) {
        self.of_schemas.entities = Arc::clone(names);
    }

    fn wants_elements(&self, subject: Subject<'_, 'p>) -> bool {
        subject.schema.is_some()
    }

    fn elements(
        &mut self,
        subject: Subject<'_, 'p>,
        elements: &[NodeId],
        out: &mut ValidationResults,
    ) -> Result<(), OutOfReach> {
        let Some(schema) = subject.schema else { return Ok(()) };
        let (validator, first_key) = (self.of_schemas.get(schema), out.keys.len());
        let mut siblings = Siblings::default();
        for &node in elements {
            if subject.is_stub(node) {
                validator.check_stub(subject.tree, node, out)?;
            } else {
                validator.check_next(&mut siblings, subject.tree, node, out)?;
            }
        }
        renumber(&mut out.keys[first_key..], self.first_constraint);
        Ok(())
    }

    fn children(&mut self, subject: Subject<'_, 'p>, node: NodeId, out: &mut OrderViolations) {
        let (Some(schema), Some(number)) = (subject.schema, subject.tree.stub(node)) else { return };
        let earlier = if subject.starts(node) { None } else { self.unfinished.remove(&number) };
        let mut stub = earlier.unwrap_or_else(|| ChildSequence::open(schema, subject.tree, node));
        let validator = self.of_schemas.get(schema);
        out.feed(subject, node, &self.rule, stub.allows_text(), |runs, is_last| stub.feed(validator, runs, is_last));
        if subject.is_unfinished(node) {
            self.unfinished.insert(number, stub);
        }
    }
}

struct XsdOnTree<'t, 'p> {
    validator: &'t mut xsd::Validator<'p>,
    siblings: Siblings,
    tree: &'t Tree,
    first_constraint: u32,
}

impl<'t> RecordValidator<'t> for XsdOnTree<'t, '_> {
    fn validate(&mut self, record: NodeId, out: &mut ValidationResults) -> Result<(), OutOfReach> {
        let first_key = out.keys.len();
        self.validator.check_next(&mut self.siblings, self.tree, record, out)?;
        renumber(&mut out.keys[first_key..], self.first_constraint);
        Ok(())
    }
}

fn renumber(keys: &mut [KeyUse], first_constraint: u32) {
    for key in keys {
        key.constraint += first_constraint;
        key.table += first_constraint;
    }
}

/// A validator for each schema that a document has chosen so far.
struct OfSchemas<'p> {
    validators: Vec<(&'p Schema, xsd::Validator<'p>)>,
    now: Now,
    entities: Arc<HashSet<String>>,
}

impl<'p> OfSchemas<'p> {
    fn get(&mut self, schema: &'p Schema) -> &mut xsd::Validator<'p> {
        let position =
            self.validators.iter().position(|&(known, _)| std::ptr::eq(known, schema)).unwrap_or_else(|| {
                self.validators.push((schema, xsd::Validator::new(schema).with_context(self.now, &self.entities)));
                self.validators.len() - 1
            });
        &mut self.validators[position].1
    }
}
