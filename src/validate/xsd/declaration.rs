//! What templates and rule paths may ask of the schema.

mod declared_type;
mod members;
pub(crate) mod outline;

pub(crate) use members::Member;

use super::content::{Automaton, Matched, Slot, blanks_to_keep};
use super::model::{Attribute, ElementId, TypeId};
use super::schema::{Schema, namespace_at};
use crate::model::ValueKind;
use crate::model::{Name, NodeId, NodeKind, Tree};
use crate::validate::datatypes::{Builtin, Primitive, Simple, Values};

/// An element declaration, with the type that the element has.
#[derive(Clone, Copy)]
pub(crate) struct Declaration<'s> {
    schema: &'s Schema,
    element: ElementId,
    type_id: TypeId,
}

/// What a parent says to a child of some name.
#[derive(Clone, Copy)]
pub(crate) enum Child<'s> {
    /// By the parent, or globally where a wildcard looks for that.
    Declared(Declaration<'s>),
    Wildcard,
    Forbidden,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct AttributeDeclaration {
    pub name: Name,
    pub required: bool,
    pub kind: ValueKind,
}

fn kind_of(simple: &Simple) -> ValueKind {
    simple.builtin().map_or(ValueKind::Text, kind_of_builtin)
}

fn kind_of_builtin(builtin: Builtin) -> ValueKind {
    match builtin.primitive {
        Primitive::Integer => ValueKind::Integer,
        Primitive::Decimal => ValueKind::Decimal,
        Primitive::Float | Primitive::Double => ValueKind::Float,
        Primitive::Boolean => ValueKind::Boolean,
        Primitive::Date => ValueKind::Date,
        Primitive::DateTime => ValueKind::DateTime,
        Primitive::Time => ValueKind::Time,
        _ => ValueKind::Text,
    }
}

impl AttributeDeclaration {
    fn of(attribute: &Attribute) -> Self {
        Self { name: attribute.name, required: attribute.is_required, kind: kind_of(&attribute.simple) }
    }
}

impl Schema {
    /// The global element of this name.
    pub(crate) fn root(&self, name: Name) -> Option<Declaration<'_>> {
        self.model.global_element(name).map(|element| self.declaration(element))
    }

    /// The kind of the value of an element, an attribute or a text node. In a union, it is that of the member that
    /// takes the value.
    pub(crate) fn kind_of_value(&self, tree: &Tree, node: NodeId) -> ValueKind {
        let simple = || {
            let element = if tree.kind(node) == NodeKind::Element { node } else { tree.parent(node)? };
            let type_id = self.locate(tree, element).ok()?.0.typed()?.type_id;
            match tree.kind(node) {
                NodeKind::Attribute => Some(&*self.model.attribute(type_id, tree.name(node))?.simple),
                _ => self.model[type_id].simple.as_deref(),
            }
        };
        let mut kind = ValueKind::Text;
        if let Some(simple) = simple() {
            let prefixes = |prefix: &str| namespace_at(tree, node, prefix);
            let mut note = |builtin, _: &str| kind = kind_of_builtin(builtin);
            Values::default().for_each_atom(simple, tree.text(node), &prefixes, &mut note);
        }
        kind
    }

    fn declaration(&self, element: ElementId) -> Declaration<'_> {
        Declaration { schema: self, element, type_id: self.model[element].type_id }
    }
}

impl<'s> Declaration<'s> {
    fn automaton(self) -> &'s Automaton {
        self.schema.automaton(self.type_id)
    }

    /// Namespace and local name; there is no prefix.
    pub(crate) fn name(self) -> Name {
        self.schema.model[self.element].name
    }

    /// Equal for the same element with the same type, within one schema.
    pub(crate) fn identity(self) -> impl Eq + std::hash::Hash + use<> {
        (self.element, self.type_id)
    }

    /// The same element with an `xsi:type`, if that names a type derived from the declared one.
    pub(crate) fn with_type(self, xsi_type: Name) -> Option<Self> {
        let model = &self.schema.model;
        let type_id = model.named_type(xsi_type.namespace(), xsi_type.local().as_str())?;
        model.is_derived(type_id, model[self.element].type_id).then_some(Self { type_id, ..self })
    }

    /// What an `xsi:type` must say to give it this type, unless the type has no name.
    pub(crate) fn type_name(self) -> Option<Name> {
        self.schema.model[self.type_id].name
    }

    /// Whether its attributes choose its type.
    pub(crate) fn has_alternatives(self) -> bool {
        !self.schema.model[self.element].alternatives.is_empty()
    }

    /// The element with each type that it can have without an `xsi:type`.
    pub(crate) fn alternatives(self) -> impl Iterator<Item = Self> {
        let model = &self.schema.model;
        let alternatives = &model[self.element].alternatives;
        let otherwise = alternatives.iter().all(|alternative| alternative.test.is_some()).then_some(self.type_id);
        let types = alternatives.iter().map(|alternative| alternative.type_id).filter(|&id| !model.is_error(id));
        types.chain(otherwise).map(move |type_id| Self { type_id, ..self })
    }

    /// The element as it is, then with each type that `xsi:type` or an alternative could give it.
    pub(crate) fn variants(self) -> impl Iterator<Item = Self> {
        let derived = self.schema.model.derived_types(self.type_id);
        let unnamed =
            self.alternatives().filter(move |other| other.type_id != self.type_id && other.type_name().is_none());
        std::iter::once(self).chain(derived.map(move |type_id| Self { type_id, ..self })).chain(unnamed)
    }

    pub(crate) fn child(self, name: Name) -> Child<'s> {
        match self.automaton().matches(name).next().map(|matched| self.schema.looked_up(matched, name)) {
            Some(Matched::Element(element)) => Child::Declared(self.schema.declaration(element)),
            Some(Matched::Wildcard(_)) => Child::Wildcard,
            None => Child::Forbidden,
        }
    }

    /// The declared children and their substitutes, each name once, in the order of the schema.
    pub(crate) fn children(self) -> impl Iterator<Item = Self> {
        let mut seen = hashbrown::HashSet::new();
        let elements = self.automaton().elements().filter(move |&(name, _)| seen.insert(name));
        elements.map(move |(_, element)| self.schema.declaration(element))
    }

    pub(crate) fn has_wildcard(self) -> bool {
        self.automaton().has_wildcard()
    }

    pub(crate) fn is_nillable(self) -> bool {
        self.schema.model[self.element].is_nillable
    }

    pub(crate) fn has_simple_content(self) -> bool {
        self.schema.model[self.type_id].simple.is_some()
    }

    pub(crate) fn attributes(self) -> impl Iterator<Item = AttributeDeclaration> {
        self.schema.model[self.type_id].attributes.iter().map(AttributeDeclaration::of)
    }

    /// Declared by the type, or globally where its wildcard looks for that.
    pub(crate) fn attribute(self, name: Name) -> Option<AttributeDeclaration> {
        self.schema.model.attribute(self.type_id, name).map(AttributeDeclaration::of)
    }

    /// Whether an `xs:anyAttribute` takes this name.
    pub(crate) fn attribute_wildcard_takes(self, name: Name) -> bool {
        self.schema.model[self.type_id].any_attribute.as_ref().is_some_and(|wildcard| wildcard.allows(name))
    }

    pub(crate) fn has_attribute_wildcard(self) -> bool {
        self.schema.model[self.type_id].any_attribute.is_some()
    }

    /// Whether some valid content has `later` somewhere after `earlier`.
    pub(crate) fn may_follow(self, earlier: Name, later: Name) -> bool {
        self.automaton().may_follow(earlier, later)
    }

    /// Whether valid content can have the two, but only with `first` before `second`.
    pub(crate) fn must_precede(self, first: Name, second: Name) -> bool {
        self.automaton().must_precede(first, second)
    }

    /// Whether every valid content has a child of this name.
    pub(crate) fn always_needs(self, name: Name) -> bool {
        self.automaton().always_needs(name)
    }

    /// Whether taking a child of this name out of any valid content leaves it valid. In doubt it says no.
    pub(crate) fn never_needs(self, name: Name) -> bool {
        self.automaton().never_needs(name)
    }

    /// For each slot, whether to write it: all that are not blank, and the cheapest set of blank ones that makes the
    /// content valid. If no set does, those that are needed as far as can be told.
    pub(crate) fn blanks_to_keep(self, slots: &[Slot]) -> Vec<bool> {
        blanks_to_keep(self.automaton(), slots)
    }
}
