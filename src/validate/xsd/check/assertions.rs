//! Runs the assertions of complex types, each on a copy of its element.
//!
//! The copy is what the standard lets an assertion see: the element without a parent, with its defaults filled in, and
//! with the types that validation has given to all in it. It has no comments and no indentation, so the result does
//! not depend on which of those the reader has kept.

use std::cell::RefCell;

use super::types::Types;
use crate::model::message::message;
use crate::model::{NodeId, NodeKind, Origin, Step, Tree, ValidationResults, Violation, Visit, Wording};
use crate::validate::datatypes::{Failed, Simple, Values, atomic_type, push_typed_value};
use crate::validate::xsd::alternatives::open_copy;
use crate::validate::xsd::model::Typed;
use crate::validate::xsd::schema::{Schema, namespace_at};
use crate::xpath::{Annotations, Env, EvalError, Focus, Item, Type, ValueTypes};

/// One worker's buffers.
pub(super) struct Assertions<'s> {
    schema: &'s Schema,
    copy: Tree,
    /// For each node of the copy.
    contents: Vec<Content<'s>>,
}

/// What gives a node its typed value.
#[derive(Clone, Copy)]
enum Content<'s> {
    /// Mixed content, or a node that was not validated.
    Untyped,
    Simple(&'s Simple),
    Elements,
    Empty,
    Nil,
}

impl<'s> Assertions<'s> {
    pub(super) fn new(schema: &'s Schema) -> Self {
        Self { schema, copy: Tree::default(), contents: Vec::new() }
    }

    /// Runs all assertions in a subtree. The violations from `first_violation` on are those of that subtree, in order.
    pub(super) fn check(
        &mut self,
        tree: &Tree,
        top: NodeId,
        types: &Types,
        values: &mut Values,
        first_violation: usize,
        out: &mut ValidationResults,
    ) {
        let schema = self.schema;
        let earlier = first_violation..out.violations.len();
        for node in tree.subtree(top) {
            let Some(typed) = types.of(node).filter(|typed| !schema.model[typed.type_id].assertions.is_empty()) else {
                continue;
            };
            let known = &out.violations[earlier.clone()];
            let known = &known[known.partition_point(|violation| violation.node < node)..];
            // An assertion mostly counts on what the element must have, and would only report its absence again.
            if known.iter().take_while(|violation| violation.node == node).any(|violation| violation.missing.is_some())
            {
                continue;
            }
            let has_violations = known.first().is_some_and(|violation| tree.contains(node, violation.node));
            let top = self.copy(tree, node, types);
            let now = values.now;
            let annotated = Annotated { top, contents: &self.contents, values: RefCell::new(&mut *values) };
            let env = Env::new(&self.copy, now).with_types(&annotated);
            for assertion in &schema.model[typed.type_id].assertions {
                match assertion.check(&env, &Focus::node(top)) {
                    Ok(()) => {}
                    // It has most likely read the value that is reported already.
                    Err(Failed::Error(_)) if has_violations => {}
                    Err(failed) => {
                        let value = if matches!(self.contents[top.index()], Content::Simple(_)) {
                            self.copy.text(top)
                        } else {
                            ""
                        };
                        let wording = message!("{} {}", tree.name(node), assertion.explain(&failed, value));
                        out.violations.push(Violation::new(node, &schema.rule, Wording::whole(wording)));
                    }
                }
            }
        }
        out.violations[first_violation..].sort_by_key(|violation| violation.node);
    }

    /// Returns the copy of the element.
    fn copy(&mut self, tree: &Tree, top: NodeId, types: &Types) -> NodeId {
        self.copy.clear();
        self.contents.clear();
        let top_of_copy = self.copy.next_id();
        // Text is taken from the string value, since white space beside an element may have no node.
        let (all_text, text_start) = (tree.text(top), tree.text_range(top).start);
        let mut copied = 0;
        tree.walk(top, |step| {
            let (node, offset) = match step {
                Step::Enter(node) if tree.kind(node) == NodeKind::Element => (node, tree.text_range(node).start),
                Step::Enter(_) => return Visit::Past,
                Step::Leave(node) => (node, tree.text_range(node).end),
            };
            let text = &all_text[copied..offset - text_start];
            copied += text.len();
            match self.contents.get(self.copy.current().index()) {
                Some(Content::Untyped) => self.copy.add_text(text, Origin::UNKNOWN),
                Some(Content::Simple(simple)) => {
                    let preset = types.of(node).and_then(|typed| self.schema.model[typed.element?].preset.as_ref());
                    let text = preset.filter(|_| text.is_empty()).map_or(text, |preset| &preset.literal.text);
                    self.copy.add_text(&simple.white_space.apply(text), Origin::UNKNOWN);
                }
                _ => {}
            }
            match step {
                Step::Enter(_) => self.open(tree, node, types.of(node), node == top),
                Step::Leave(_) => self.copy.close(),
            }
            Visit::Inside
        });
        self.contents.resize(self.copy.len(), Content::Untyped);
        top_of_copy
    }

    /// Copies a start tag.
    fn open(&mut self, tree: &Tree, node: NodeId, typed: Option<Typed>, is_top: bool) {
        let model = &self.schema.model;
        let element = self.copy.next_id();
        if is_top {
            open_copy(&mut self.copy, tree, node);
        } else {
            self.copy.open(tree.name(node), Origin::UNKNOWN);
            for declaration in tree.declarations(node) {
                self.copy.declare(declaration);
            }
        }
        self.note(element, typed.map_or(Content::Untyped, |typed| self.content_of(tree, node, typed)));
        let mut add = |name, text: &str, simple: Option<&'s Simple>| {
            let text = simple.map_or(text.into(), |simple| simple.white_space.apply(text));
            let attribute = self.copy.add_value(NodeKind::Attribute, name, &text, Origin::UNKNOWN);
            self.note(attribute, simple.map_or(Content::Untyped, Content::Simple));
        };
        for attribute in tree.attributes(node) {
            let declared = typed.and_then(|typed| model.attribute(typed.type_id, tree.name(attribute)));
            add(tree.name(attribute), tree.text(attribute), declared.map(|declared| &*declared.simple));
        }
        if let Some(typed) = typed {
            for (declared, literal) in model.defaults(tree, node, typed.type_id) {
                add(declared.name, &literal.text, Some(&declared.simple));
            }
        }
    }

    fn note(&mut self, node: NodeId, content: Content<'s>) {
        self.contents.resize(node.index(), Content::Untyped);
        self.contents.push(content);
    }

    fn content_of(&self, tree: &Tree, node: NodeId, typed: Typed) -> Content<'s> {
        let own_type = &self.schema.model[typed.type_id];
        match &own_type.simple {
            _ if typed.element.is_some() && self.schema.is_nil(tree, node) => Content::Nil,
            Some(simple) => Content::Simple(simple),
            None if own_type.is_mixed => Content::Untyped,
            None if self.schema.automaton(typed.type_id).is_empty() => Content::Empty,
            None => Content::Elements,
        }
    }
}

/// The types of a copy's nodes.
struct Annotated<'a> {
    /// It is still being validated, so it has no type yet. Its value is `$value`.
    top: NodeId,
    contents: &'a [Content<'a>],
    values: RefCell<&'a mut Values>,
}

impl Annotated<'_> {
    fn content(&self, node: NodeId) -> Content<'_> {
        if node == self.top { Content::Untyped } else { self.contents[node.index()] }
    }
}

impl ValueTypes for Annotated<'_> {
    fn annotations(&self) -> Option<&dyn Annotations> {
        Some(self)
    }
}

impl Annotations for Annotated<'_> {
    fn push_value<'a>(&self, tree: &'a Tree, node: Option<NodeId>, out: &mut Vec<Item<'a>>) -> Result<(), EvalError> {
        let content = node.map_or(self.contents[self.top.index()], |node| self.content(node));
        match (content, node) {
            (Content::Simple(simple), _) => {
                let node = node.unwrap_or(self.top);
                let prefixes = |prefix: &str| namespace_at(tree, node, prefix);
                push_typed_value(&mut self.values.borrow_mut(), simple, tree.text(node), &prefixes, tree, out)?;
            }
            (Content::Untyped, Some(node)) => out.push(Item::cell(tree.text(node), Origin::UNKNOWN)),
            (Content::Elements, Some(node)) => {
                return Err(EvalError::new(
                    "FOTY0012",
                    message!("{} holds only elements, so it has no value", tree.name(node)),
                ));
            }
            _ => {}
        }
        Ok(())
    }

    fn atomic_type(&self, node: NodeId) -> Option<Type> {
        if let Content::Simple(simple) = self.content(node) { simple.builtin().map(atomic_type) } else { None }
    }

    fn is_nilled(&self, node: NodeId) -> bool {
        matches!(self.content(node), Content::Nil)
    }
}
