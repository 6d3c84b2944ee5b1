//! What a schema declares, with references, inheritance and redefinitions resolved.
//!
//! The model is built only from documents that libxml2 has accepted, so it checks none of the rules for schemas, but
//! for those on identity constraints, which libxml2 does not see.

mod build;
mod build_attributes;
mod build_simple;
mod content_only;
mod identity;
mod wildcard;

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

pub(super) use identity::{Category, Identity, Selection};
pub(super) use wildcard::{Process, Wildcard};

pub(super) use super::load::UNBOUNDED;
use crate::model::{Name, Symbol};
use crate::validate::datatypes::{Literal, Simple, Traits};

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
    elements: Vec<Element>,
    types: Vec<Type>,
    global_elements: HashMap<Expanded, ElementId>,
    global_attributes: HashMap<Expanded, Attribute>,
    /// By local name, since a name from a document is not interned just to look it up.
    named_types: HashMap<&'static str, Vec<TypeId>>,
    pub identities: Vec<Identity>,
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
    blocked: Blocked,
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
    pub documentation: Option<Arc<str>>,
    pub attributes: Vec<Attribute>,
    pub any_attribute: Option<Wildcard>,
    base: Option<TypeId>,
    is_extension: bool,
    /// Those of a union.
    members: Vec<TypeId>,
    blocked: Blocked,
}

#[derive(Debug, Clone)]
pub(super) struct Attribute {
    pub name: Name,
    pub simple: Arc<Simple>,
    pub is_required: bool,
    pub preset: Option<Preset>,
}

#[derive(Debug, Clone)]
pub(super) struct Particle {
    pub min: u32,
    pub max: u32,
    pub term: Term,
    /// That of an element, where it is used or else where it is declared.
    pub documentation: Option<Arc<str>>,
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
            self.global_attributes.get(&expanded(name)).filter(|_| wildcard.allows(name.namespace()))
        })
    }

    /// The type, its base, and so on up to anyType.
    fn lineage(&self, id: TypeId) -> impl Iterator<Item = TypeId> {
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
            let Element { type_id, is_nillable, is_abstract, preset, identities, blocked, .. } = &self[id];
            (type_id, is_nillable, is_abstract, preset, blocked, Some(identities).filter(|range| !range.is_empty()))
        };
        one == other || traits(one) == traits(other)
    }

    /// Whether an element could lie, at any depth, inside another of the same declaration.
    fn can_nest(&self, id: ElementId) -> bool {
        let mut derived = vec![Vec::<TypeId>::new(); self.types.len()];
        for (own, base) in self.type_ids().filter_map(|own| Some((own, self[own].name.and(self[own].base)?))) {
            derived[base.index()].push(own);
        }
        let (mut seen, mut types, mut particles) = (HashSet::new(), vec![self[id].type_id], Vec::<&Particle>::new());
        while let Some(possible) = types.pop() {
            if seen.insert(possible) {
                types.extend(&derived[possible.index()]);
                particles.extend(&self[possible].particle);
            }
            while let Some(particle) = particles.pop() {
                match &particle.term {
                    Term::Element(child) if self.stand_ins(*child).any(|child| child == id) => return true,
                    Term::Element(child) => types.extend(self.stand_ins(*child).map(|child| self[child].type_id)),
                    Term::Any(wildcard) if wildcard.process != Process::Skip => return true,
                    Term::Any(_) => {}
                    Term::Group(_, members) => particles.extend(members.iter()),
                }
            }
        }
        false
    }
}
