//! Validates a subtree or a stub. A subtree whose structures are known is only scanned, and any other is walked: with
//! libxml2 in XSD 1.0, and by the model alone in XSD 1.1. Assertions and keys come last, when all types are known.

use std::sync::Arc;

use hashbrown::HashSet;

use super::assertions::Assertions;
use super::cursor::Cursor;
use super::keys::{Keys, Search};
use super::subject::{Subject, undeclared};
use super::walk::Walk;
use super::workspace::Workspace;
use super::{identifiers, model_walk};
use crate::model::{Name, NodeId, OutOfReach, Tree, ValidationResults};
use crate::validate::xsd::model::Typed;
use crate::validate::xsd::schema::{Assignment, Schema};
use crate::xpath::Now;

/// One worker's means of validating trees against a schema. It keeps its place from one call to the next.
pub(crate) struct Validator<'s> {
    schema: &'s Schema,
    /// None in XSD 1.1.
    pub(super) cursor: Option<Cursor<'s>>,
    pub(super) workspace: Workspace<'s>,
    keys: Keys,
    assertions: Assertions<'s>,
}

/// How the latest subtree of one tree is declared. The next is mostly a sibling of the same name.
#[derive(Default)]
pub(crate) struct Siblings(Option<Sibling>);

#[derive(Clone, Copy)]
struct Sibling {
    parent: Option<NodeId>,
    name: Name,
    declared: Typed,
}

impl<'s> Validator<'s> {
    pub(crate) fn new(schema: &'s Schema) -> Self {
        Self {
            schema,
            cursor: schema.compiled.as_ref().map(|compiled| Cursor::new(schema, compiled)),
            workspace: Workspace::new(schema),
            keys: Keys::default(),
            assertions: Assertions::new(schema),
        }
    }

    /// Sets the time that assertions see, and the unparsed entities of the document.
    pub(crate) fn with_context(mut self, now: Now, entities: &Arc<HashSet<String>>) -> Self {
        self.workspace.values.now = now;
        self.workspace.values.entities = Arc::clone(entities);
        self
    }

    /// Validates an element's attributes and whole content, but not its place among its siblings. Violations come in
    /// document order. It is out of reach if the siblings decide which declaration applies.
    pub(crate) fn check_subtree(
        &mut self,
        tree: &Tree,
        node: NodeId,
        out: &mut ValidationResults,
    ) -> Result<(), OutOfReach> {
        self.check_next(&mut Siblings::default(), tree, node, out)
    }

    /// As [`Self::check_subtree`], for one of many subtrees of a tree.
    pub(crate) fn check_next(
        &mut self,
        siblings: &mut Siblings,
        tree: &Tree,
        node: NodeId,
        out: &mut ValidationResults,
    ) -> Result<(), OutOfReach> {
        if tree.has_placeholders(node) {
            return Err(OutOfReach);
        }
        let (parent, name) = (tree.parent(node), tree.name(node));
        let (first_violation, first_key) = (out.violations.len(), out.keys.len());
        let declared =
            siblings.0.filter(|latest| latest.parent == parent && latest.name == name).map(|latest| latest.declared);
        if declared.is_some_and(|declared| self.workspace.accept(tree, node, declared, out)) {
            self.drop_repeated_ids(tree, first_key, out);
            return Ok(());
        }
        let Some(subject) = self.locate(tree, node, tree.size(node), out)? else { return Ok(()) };
        let is_scanned = declared.is_some();
        let declared = self.schema.as_declared(subject.typed);
        // The types of the ancestors are noted only by `locate`, and an undeclared element must name a type of its own.
        siblings.0 = (!self.schema.model.needs_types() && declared.element.is_some()).then_some(Sibling {
            parent,
            name,
            declared,
        });
        if is_scanned || !self.workspace.accept(tree, node, declared, out) {
            self.workspace.typed.set(node, subject.typed);
            match &mut self.cursor {
                Some(cursor) => Walk::new(cursor, &mut self.workspace).subtree(subject, out)?,
                None => model_walk::subtree(&mut self.workspace, subject, out),
            }
        }
        out.violations[first_violation..].sort_by_key(|violation| violation.node);
        self.drop_repeated_ids(tree, first_key, out);
        let Workspace { typed, values, .. } = &mut self.workspace;
        if self.schema.model.has_assertions {
            self.assertions.check(tree, node, typed, values, first_violation, out);
        }
        self.keys.check(Search { top: subject, typed, is_stub: false }, first_violation, values, out)
    }

    /// Validates an element whose children are validated apart: its attributes, and its keys where it is selected itself.
    /// It is out of reach if its value, its being nil, an assertion or a key depends on what lies in it.
    pub(crate) fn check_stub(
        &mut self,
        tree: &Tree,
        node: NodeId,
        out: &mut ValidationResults,
    ) -> Result<(), OutOfReach> {
        let (first_violation, first_key) = (out.violations.len(), out.keys.len());
        let Some(subject) = self.locate(tree, node, 1, out)? else { return Ok(()) };
        let type_id = subject.typed.type_id;
        let is_childless = self.schema.automaton(type_id).is_empty();
        if is_childless
            || subject.preset().is_some()
            || self.schema.is_nil(tree, node)
            || self.schema.needs_children(type_id)
        {
            return Err(OutOfReach);
        }
        match &mut self.cursor {
            Some(cursor) => Walk::new(cursor, &mut self.workspace).start_tag(subject, out)?,
            None => model_walk::stub(&mut self.workspace, subject, out)?,
        }
        self.drop_repeated_ids(tree, first_key, out);
        let Workspace { typed, values, .. } = &mut self.workspace;
        self.keys.check(Search { top: subject, typed, is_stub: true }, first_violation, values, out)
    }

    #[inline]
    fn drop_repeated_ids(&self, tree: &Tree, first_key: usize, out: &mut ValidationResults) {
        if out.keys.len() > first_key && self.schema.model.version.is_1_1() {
            identifiers::drop_repeated(self.schema, tree, &self.workspace.typed, first_key, out);
        }
    }

    /// Notes what the node and its ancestors are validated by. So many `nodes` will be walked.
    fn locate<'t>(
        &mut self,
        tree: &'t Tree,
        node: NodeId,
        nodes: usize,
        out: &mut ValidationResults,
    ) -> Result<Option<Subject<'t>>, OutOfReach>
    where
        's: 't,
    {
        let (assignment, ancestry) = self.schema.locate(tree, node)?;
        if assignment == Assignment::Undeclared {
            out.violations.push(undeclared(self.schema, tree, node, None));
        }
        self.workspace.typed.start(node, nodes, ancestry);
        Ok(self.workspace.subject(tree, node))
    }
}
