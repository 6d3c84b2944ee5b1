//! What a schema declares, with references, inheritance and redefinitions resolved.
//!
//! The model is built only from documents that libxml2 has accepted, so it checks none of the rules for schemas, but
//! for those on what libxml2 does not see: identity constraints, and the additions of XSD 1.1.

mod build;
mod build_attributes;
mod build_simple;
mod build_xpath;
mod content_only;
mod identity;
mod idle_selectors;
mod particles;
mod wildcard;

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

pub(super) use build::Sites;
pub(super) use identity::{Category, Identity, Selection};
pub(super) use wildcard::{Process, UNDECLARED, Wildcard};

use super::load::Documentation;
pub(super) use super::load::UNBOUNDED;
use crate::model::{Name, NodeId, Symbol, Tree, XsdVersion};
use crate::validate::datatypes::{Assertion, Literal, Simple, Traits, Variety};
use crate::xpath::Expression;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct ElementId(u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct TypeId(u32);

impl TypeId {
    pub(super) const ANY: Self = Self(0);

    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

/// What an element is validated by. Under a wildcard it may have a type and no declaration.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Typed {
    pub element: Option<ElementId>,
    pub type_id: TypeId,
}

/// Namespace and local name.
type Expanded = (Symbol, Symbol);

fn expanded(name: Name) -> Expanded {
    (name.namespace(), name.local())
}

#[derive(Default)]
pub(super) struct Model {
    pub version: XsdVersion,
    elements: Vec<Element>,
    types: Vec<Type>,
    global_elements: HashMap<Expanded, ElementId>,
    global_attributes: HashMap<Expanded, Attribute>,
    /// By local name, since a name from a document is not interned just to look it up.
    named_types: HashMap<&'static str, Vec<TypeId>>,
    pub identities: Vec<Identity>,
    /// Some complex type has an assertion.
    pub has_assertions: bool,
    /// Some attribute is seen by the type alternatives of the elements below its own.
    pub has_inheritable: bool,
    /// It is XSD 1.1, and the text of some element is an ID, which then identifies the parent.
    pub has_id_elements: bool,
    /// It refers to the type ENTITY or ENTITIES.
    pub has_entities: bool,
    /// Some pattern can be read only by libxml2.
    pub has_foreign_patterns: bool,
    /// The file of each part of the schema.
    pub files: Vec<PathBuf>,
    /// The prefixes that the parts declare, each with its namespace.
    pub prefixes: Vec<(Symbol, Symbol)>,
}

pub(super) struct Element {
    pub name: Name,
    pub type_id: TypeId,
    /// The part that declares it, if it is global.
    pub global_in: Option<usize>,
    pub is_nillable: bool,
    pub is_abstract: bool,
    pub preset: Option<Preset>,
    /// The selector of some identity constraint could end at an element of its name.
    pub may_be_selected: bool,
    /// Positions in [`Model::identities`].
    identities: Range<u32>,
    /// The elements that may stand in for it.
    pub substitutes: Vec<ElementId>,
    /// The heads of its substitution groups.
    pub heads: Vec<ElementId>,
    /// The first that fits an element gives it its type, in place of `type_id`.
    pub alternatives: Vec<Alternative>,
    blocked: Blocked,
}

/// An `xs:alternative`.
pub(super) struct Alternative {
    pub test: Option<Expression>,
    pub type_id: TypeId,
}

impl PartialEq for Alternative {
    fn eq(&self, other: &Self) -> bool {
        self.type_id == other.type_id
            && self.test.as_ref().map(Expression::text) == other.test.as_ref().map(Expression::text)
    }
}

/// The children that a type takes beyond those of its particle.
#[derive(Debug, Clone)]
pub(super) struct OpenContent {
    pub wildcard: Wildcard,
    /// They may only come last.
    pub is_suffix: bool,
}

/// A default or a fixed value.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Preset {
    pub literal: Literal,
    pub is_fixed: bool,
}

impl Preset {
    pub(super) fn fixed(preset: Option<&Self>) -> Option<&Literal> {
        preset.filter(|preset| preset.is_fixed).map(|preset| &preset.literal)
    }
}

/// The ways in which another element or type may not stand in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
struct Blocked {
    extension: bool,
    restriction: bool,
    substitution: bool,
}

/// A simple or a complex type.
#[derive(Default)]
pub(super) struct Type {
    pub name: Option<Name>,
    /// The type of the text, if the content is simple.
    pub simple: Option<Arc<Simple>>,
    pub particle: Option<Particle>,
    pub is_mixed: bool,
    pub is_abstract: bool,
    pub documentation: Option<Arc<Documentation>>,
    pub attributes: Vec<Attribute>,
    pub any_attribute: Option<Wildcard>,
    pub open_content: Option<OpenContent>,
    /// Those of its base come first.
    pub assertions: Vec<Arc<Assertion>>,
    pub base: Option<TypeId>,
    pub is_extension: bool,
    /// Those of a union.
    members: Vec<TypeId>,
    blocked: Blocked,
}

#[derive(Debug, Clone)]
pub(super) struct Attribute {
    pub name: Name,
    pub simple: Arc<Simple>,
    pub is_required: bool,
    pub is_inheritable: bool,
    pub preset: Option<Preset>,
    pub documentation: Option<Arc<Documentation>>,
}

#[derive(Debug, Clone)]
pub(super) struct Particle {
    pub min: u32,
    pub max: u32,
    pub term: Term,
    /// That of an element, where it is used or else where it is declared.
    pub documentation: Option<Arc<Documentation>>,
}

impl Particle {
    pub(super) fn has_wildcard(&self) -> bool {
        match &self.term {
            Term::Element(_) => false,
            Term::Any(_) => true,
            Term::Group(_, members) => members.iter().any(Self::has_wildcard),
        }
    }
}

#[derive(Debug, Clone)]
pub(super) enum Term {
    Element(ElementId),
    Any(Wildcard),
    Group(Compositor, Arc<[Particle]>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Compositor {
    Sequence,
    Choice,
    All,
}

impl std::ops::Index<ElementId> for Model {
    type Output = Element;

    fn index(&self, id: ElementId) -> &Element {
        &self.elements[id.0 as usize]
    }
}

impl std::ops::Index<TypeId> for Model {
    type Output = Type;

    fn index(&self, id: TypeId) -> &Type {
        &self.types[id.index()]
    }
}

impl Model {
    pub(super) fn type_ids(&self) -> impl ExactSizeIterator<Item = TypeId> + use<> {
        (0..self.types.len() as u32).map(TypeId)
    }

    pub(super) fn element_ids(&self) -> impl Iterator<Item = ElementId> + use<> {
        (0..self.elements.len() as u32).map(ElementId)
    }

    /// Whether anything reads the types of elements after they have been validated.
    pub(super) fn needs_types(&self) -> bool {
        !self.identities.is_empty() || self.has_assertions || self.has_inheritable || self.has_id_elements
    }

    pub(super) fn global_element(&self, name: Name) -> Option<ElementId> {
        self.global_elements.get(&expanded(name)).copied()
    }

    /// The global elements, those of the first given file first.
    pub(super) fn globals(&self) -> Vec<ElementId> {
        let mut globals: Vec<ElementId> = self.global_elements.values().copied().collect();
        globals.sort_by_key(|&id| (self[id].global_in, id.0));
        globals
    }

    pub(super) fn named_type(&self, namespace: Symbol, local: &str) -> Option<TypeId> {
        let mut found = self.named_types.get(local)?.iter().copied();
        found.find(|&id| self[id].name.is_some_and(|name| name.namespace() == namespace))
    }

    /// The positions of an element's identity constraints.
    #[inline]
    pub(super) fn identities_of(&self, element: Option<ElementId>) -> Range<u32> {
        element.map_or(0..0, |id| self[id].identities.clone())
    }

    /// The element's type, if that is a value without attributes or prefixes.
    #[inline]
    pub(super) fn plain_value(&self, element: ElementId) -> Option<&Simple> {
        let own = &self[self[element].type_id];
        own.simple.as_deref().filter(|simple| own.attributes.is_empty() && !simple.traits.has(Traits::PREFIXED))
    }

    /// The declaration by which an attribute of an element of this type is validated.
    #[inline]
    pub(super) fn attribute(&self, owner: TypeId, name: Name) -> Option<&Attribute> {
        let owner = &self[owner];
        owner.attributes.iter().find(|attribute| attribute.name.is(name)).or_else(|| {
            let wildcard = owner.any_attribute.as_ref().filter(|wildcard| wildcard.process != Process::Skip)?;
            self.global_attributes.get(&expanded(name)).filter(|_| wildcard.allows(name))
        })
    }

    /// The type, its base, and so on up to anyType.
    pub(super) fn lineage(&self, id: TypeId) -> impl Iterator<Item = TypeId> {
        std::iter::successors(Some(id), |&id| self[id].base).take(self.types.len())
    }

    /// Whether `id` is `base`, comes from it, or comes from a member of it.
    pub(super) fn is_derived(&self, id: TypeId, base: TypeId) -> bool {
        self.lineage(id).any(|step| step == base)
            || self[base].members.iter().any(|&member| self.is_derived(id, member))
    }

    /// Whether a step from the element's type to `derived` is of a kind that the element, or a type on the way, blocks.
    pub(super) fn blocks(&self, element: ElementId, derived: TypeId) -> bool {
        let element = &self[element];
        let steps = || self.lineage(derived).take_while(|&step| step != element.type_id).map(|step| &self[step]);
        let blocks = || steps().filter_map(|step| step.base).map(|base| self[base].blocked).chain([element.blocked]);
        steps()
            .any(|step| blocks().any(|blocked| if step.is_extension { blocked.extension } else { blocked.restriction }))
    }

    /// Whether `xsi:type` may name `derived` for an element that would otherwise have the type `own`.
    pub(super) fn may_replace(&self, own: Typed, derived: TypeId) -> bool {
        let blocks = [self[own.type_id].blocked, own.element.map(|id| self[id].blocked).unwrap_or_default()];
        let is_blocked = |step: TypeId| {
            blocks.iter().any(|blocked| if self[step].is_extension { blocked.extension } else { blocked.restriction })
        };
        self.is_derived(derived, own.type_id)
            && !self.lineage(derived).take_while(|&step| step != own.type_id).any(is_blocked)
    }

    /// Whether this is `xs:error`, or another type without any value.
    pub(super) fn is_error(&self, id: TypeId) -> bool {
        self[id]
            .simple
            .as_deref()
            .is_some_and(|simple| matches!(&simple.variety, Variety::Union(members) if members.is_empty()))
    }

    /// The type that an element is declared with, and those of its alternatives.
    pub(super) fn declared_types(&self, id: ElementId) -> impl Iterator<Item = TypeId> {
        std::iter::once(self[id].type_id).chain(self[id].alternatives.iter().map(|alternative| alternative.type_id))
    }

    /// Whether the text of such an element can be an ID.
    pub(super) fn may_be_id(&self, id: ElementId) -> bool {
        fn has_id(simple: &Simple) -> bool {
            simple.traits.has(Traits::IDENTIFIER)
                && match &simple.variety {
                    Variety::Atomic(builtin) => builtin.name.as_str() == "ID",
                    Variety::List(item) => has_id(item),
                    Variety::Union(members) => members.iter().any(|member| has_id(member)),
                }
        }
        self.declared_types(id).any(|own| self[own].simple.as_deref().is_some_and(has_id))
    }

    /// The attributes that an element lacks and its type has a value for.
    pub(super) fn defaults<'m>(
        &'m self,
        tree: &Tree,
        node: NodeId,
        type_id: TypeId,
    ) -> impl Iterator<Item = (&'m Attribute, &'m Literal)> {
        let presets =
            self[type_id].attributes.iter().filter_map(|declared| Some((declared, &declared.preset.as_ref()?.literal)));
        presets.filter(move |(declared, _)| tree.attribute(node, declared.name).is_none())
    }

    /// The named types that `xsi:type` could give an element of this type.
    pub(super) fn derived_types(&self, base: TypeId) -> impl Iterator<Item = TypeId> {
        self.type_ids().filter(move |&id| id != base && self[id].name.is_some() && self.is_derived(id, base))
    }

    /// The element and its substitutes, without the abstract ones.
    pub(super) fn stand_ins(&self, id: ElementId) -> impl Iterator<Item = ElementId> {
        std::iter::once(id).chain(self[id].substitutes.iter().copied()).filter(|&id| !self[id].is_abstract)
    }

    /// Whether an element is validated alike by both declarations.
    pub(super) fn are_alike(&self, one: ElementId, other: ElementId) -> bool {
        let traits = |id: ElementId| {
            let Element { type_id, is_nillable, is_abstract, preset, identities, blocked, alternatives, .. } =
                &self[id];
            (
                type_id,
                is_nillable,
                is_abstract,
                preset,
                blocked,
                alternatives,
                Some(identities).filter(|range| !range.is_empty()),
            )
        };
        one == other || traits(one) == traits(other)
    }

    /// For each type, the named types whose base it is.
    fn directly_derived(&self) -> Vec<Vec<TypeId>> {
        let mut derived = vec![Vec::new(); self.types.len()];
        for (own, base) in self.type_ids().filter_map(|own| Some((own, self[own].name.and(self[own].base)?))) {
            derived[base.index()].push(own);
        }
        derived
    }

    /// Whether an element could lie, at any depth, inside another of the same declaration.
    fn can_nest(&self, id: ElementId) -> bool {
        let derived = self.directly_derived();
        let (mut seen, mut types, mut particles) =
            (HashSet::new(), Vec::from_iter(self.declared_types(id)), Vec::<&Particle>::new());
        while let Some(possible) = types.pop() {
            if self[possible].open_content.is_some() {
                return true;
            }
            if seen.insert(possible) {
                types.extend(&derived[possible.index()]);
                particles.extend(&self[possible].particle);
            }
            while let Some(particle) = particles.pop() {
                match &particle.term {
                    Term::Element(child) if self.stand_ins(*child).any(|child| child == id) => return true,
                    Term::Element(child) => {
                        types.extend(self.stand_ins(*child).flat_map(|child| self.declared_types(child)))
                    }
                    Term::Any(wildcard) if wildcard.process != Process::Skip => return true,
                    Term::Any(_) => {}
                    Term::Group(_, members) => particles.extend(members.iter()),
                }
            }
        }
        false
    }
}
