//! Accepts a subtree at once, if all its structures are known and all its values are valid.
//!
//! It never reports a violation. What it does not accept is walked.

use super::identifiers;
use super::learn::key_of;
use super::types::Types;
use crate::model::{NodeId, NodeKind, Tree, ValidationResults};
use crate::validate::datatypes::Values;
use crate::validate::xsd::model::Typed;
use crate::validate::xsd::schema::Schema;
use crate::validate::xsd::structures::{Content, Instance, Key, KnownElement, KnownValue, Structures, UNCHECKED};

/// Why an element is not known to be valid. The node is the element itself, or one in it.
#[derive(Debug, Clone, Copy)]
pub(super) enum Miss {
    Structure(NodeId),
    Value(NodeId),
}

impl Miss {
    pub(super) fn node(self) -> NodeId {
        let (Self::Structure(node) | Self::Value(node)) = self;
        node
    }
}

/// What a scan reads, and what it adds to.
pub(super) struct Scan<'a> {
    pub schema: &'a Schema,
    pub tree: &'a Tree,
    pub structures: &'a mut Structures,
    pub values: &'a mut Values,
    /// Only where identity constraints, assertions or type alternatives will ask for them.
    pub types: Option<&'a mut Types>,
    pub out: &'a mut ValidationResults,
}

impl Scan<'_> {
    /// Accepts an element and all in it, or leaves the results as they were. `declared` leaves `xsi:type` aside.
    pub(super) fn accept(&mut self, node: NodeId, declared: Typed) -> Result<(), Miss> {
        let id = self.structures.id_of(Key::plain(declared)).ok_or(Miss::Structure(node))?;
        let first_key = self.out.keys.len();
        self.element(node, id).inspect_err(|_| {
            self.out.keys.truncate(first_key);
            if let Some(types) = &mut self.types {
                types.forget_inside(self.tree, node);
            }
        })
    }

    /// It recurses no deeper than the parser's limit on depth, and its frames are small.
    fn element(&mut self, node: NodeId, id: u32) -> Result<(), Miss> {
        let (tree, known) = (self.tree, &self.structures.elements[id as usize]);
        if let (Content::Value(value), true) = (known.content, tree.is_leaf(node))
            && self.structures.nodes[known.attributes as usize].is_end
        {
            if let Some(types) = &mut self.types {
                types.set(node, known.key.typed);
            }
            return self.value(node, value);
        }
        let mut known = *known;
        let first_key = self.out.keys.len();
        if let Err(miss) = self.attributes(node, known.attributes) {
            self.out.keys.truncate(first_key);
            known = self.as_instance(node, known.key.typed).ok_or(miss)?;
            self.attributes(node, known.attributes)?;
        }
        if let Some(types) = &mut self.types {
            types.set(node, known.key.typed);
        }
        let has_children = || tree.child_elements(node).next().is_some();
        match known.content {
            Content::Value(value) if !has_children() => self.value(node, value),
            Content::Empty if tree.text(node).is_empty() && !has_children() => Ok(()),
            Content::Elements | Content::Mixed => self.children(node, known),
            _ => Err(Miss::Value(node)),
        }
    }

    #[inline(always)]
    fn attributes(&mut self, node: NodeId, mut at: u32) -> Result<(), Miss> {
        for attribute in self.tree.attributes(node) {
            let edge =
                self.structures.nodes[at as usize].edge(self.tree.name(attribute)).ok_or(Miss::Structure(node))?;
            if edge.target != UNCHECKED {
                self.value(attribute, edge.target)?;
            }
            at = edge.next;
        }
        if self.structures.nodes[at as usize].is_end { Ok(()) } else { Err(Miss::Structure(node)) }
    }

    #[inline(always)]
    fn children(&mut self, node: NodeId, known: KnownElement) -> Result<(), Miss> {
        let (tree, mut at) = (self.tree, known.children);
        for member in tree.members(node) {
            match tree.kind(member) {
                NodeKind::Element => {
                    let edge =
                        self.structures.nodes[at as usize].edge(tree.name(member)).ok_or(Miss::Structure(node))?;
                    if edge.target != UNCHECKED {
                        self.element(member, edge.target)?;
                    }
                    at = edge.next;
                }
                NodeKind::Text if known.content != Content::Mixed && !tree.is_white_space(member) => {
                    return Err(Miss::Value(node));
                }
                _ => {}
            }
        }
        if self.structures.nodes[at as usize].is_end { Ok(()) } else { Err(Miss::Structure(node)) }
    }

    #[inline(always)]
    fn value(&mut self, node: NodeId, id: u32) -> Result<(), Miss> {
        let KnownValue { compiled, preset, identifiers } = &mut self.structures.values[id as usize];
        let mut text = self.tree.text(node);
        if let Some(preset) = preset {
            if text.is_empty() && self.tree.kind(node) == NodeKind::Element {
                text = &preset.literal.text;
            } else if preset.is_fixed && text != &*preset.literal.text {
                return Err(Miss::Value(node));
            }
        }
        if !compiled.surely_accepts(text, self.values) {
            return Err(Miss::Value(node));
        }
        if let Some(simple) = identifiers {
            identifiers::add_uses(self.schema, self.tree, node, simple, text, self.values, self.out);
        }
        Ok(())
    }

    /// What is known of an element that has `xsi:type`, `xsi:nil` or type alternatives.
    #[inline(never)]
    fn as_instance(&self, node: NodeId, declared: Typed) -> Option<KnownElement> {
        let ancestors = |above| self.types.as_ref()?.of(above);
        let key = key_of(self.schema, self.tree, node, declared, &ancestors)
            .filter(|key| key.instance != Instance::Neither)?;
        Some(self.structures.elements[self.structures.id_of(key)? as usize])
    }
}
