//! A declaration as a person would read it: the order of its children, its limits and its documentation.
//!
//! It describes, for writing a first template. Nothing here validates a document.

use hashbrown::HashSet;

use super::Declaration;
use crate::model::{Name, Symbol};
use crate::validate::datatypes::{Facet, Simple, summarize};
use crate::validate::xsd::load::Documentation;
use crate::validate::xsd::model::{Compositor, ElementId, Particle, Preset, Term, TypeId, UNBOUNDED};
use crate::validate::xsd::schema::Schema;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Occurs {
    pub min: u32,
    /// `None` sets no limit.
    pub max: Option<u32>,
}

impl Occurs {
    pub(crate) const ONCE: Self = Self { min: 1, max: Some(1) };

    pub(crate) fn repeats(self) -> bool {
        self.max != Some(1)
    }
}

/// A part of an element's content. A substitution group is a choice of its members, and an abstract type a choice of
/// the types that can stand in for it.
pub(crate) struct Part<'s> {
    pub occurs: Occurs,
    pub kind: PartKind<'s>,
}

pub(crate) enum PartKind<'s> {
    Element(Usage<'s>),
    /// What a wildcard takes, in words.
    Any(String),
    /// Also an `xs:all`, which any one order satisfies.
    Sequence(Vec<Part<'s>>),
    Choice(Vec<Part<'s>>),
}

impl Part<'_> {
    /// None if it has no such element.
    fn fewest(&self, name: Name) -> Option<u32> {
        let times = self.occurs.min.max(1);
        match &self.kind {
            PartKind::Element(usage) => usage.declaration.name().is(name).then_some(times),
            PartKind::Any(_) => None,
            PartKind::Choice(parts) if parts.len() > 1 => parts.iter().filter_map(|part| part.fewest(name)).min(),
            PartKind::Sequence(parts) | PartKind::Choice(parts) => {
                Some(parts.iter().filter_map(|part| part.fewest(name)).min()?.saturating_mul(times))
            }
        }
    }
}

/// An element at one place in its parent.
#[derive(Clone, Copy)]
pub(crate) struct Usage<'s> {
    pub declaration: Declaration<'s>,
    /// What `xsi:type` must say.
    pub xsi_type: Option<Name>,
    pub documentation: Option<&'s Documentation>,
}

/// The text of an element or an attribute.
#[derive(Clone, Copy)]
pub(crate) struct Value<'s> {
    simple: &'s Simple,
    preset: Option<&'s Preset>,
}

/// Equal for elements of the same type, within one schema.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct TypeKey(TypeId);

impl<'s> Value<'s> {
    /// The one value that the schema allows.
    pub(crate) fn only(self) -> Option<&'s str> {
        let listed = self.simple.facets.iter().find_map(|facet| match facet {
            Facet::Enumeration(enumeration) => Some(&enumeration.literals[..]),
            _ => None,
        });
        match (Preset::fixed(self.preset), listed) {
            (Some(only), _) | (None, Some([only])) => Some(&only.text),
            _ => None,
        }
    }

    /// The type and its limits, in words.
    pub(crate) fn summary(self) -> String {
        match self.preset {
            _ if self.only().is_some() => "fixed".to_owned(),
            Some(preset) => format!("{}, default {}", summarize(self.simple), preset.literal.text),
            None => summarize(self.simple),
        }
    }
}

impl Schema {
    /// The prefixes that the schema's own files use for a namespace.
    pub(crate) fn prefixes_of(&self, namespace: Symbol) -> impl Iterator<Item = Symbol> {
        self.model.prefixes.iter().filter(move |&&(_, bound)| bound == namespace).map(|&(prefix, _)| prefix)
    }

    /// The global elements, narrowed step by step for as long as some are left.
    pub(in crate::validate::xsd) fn likely_roots(&self) -> Vec<Name> {
        let model = &self.model;
        let mut held = HashSet::new();
        for owner in model.type_ids() {
            let mut particles: Vec<&Particle> = model[owner].particle.iter().collect();
            while let Some(particle) = particles.pop() {
                match &particle.term {
                    Term::Element(id) => held.extend(model.stand_ins(*id).filter(|&id| model[id].type_id != owner)),
                    Term::Group(_, members) => particles.extend(members.iter()),
                    Term::Any(_) => {}
                }
            }
        }
        let mut roots: Vec<ElementId> = model.globals().into_iter().filter(|&id| !model[id].is_abstract).collect();
        let first = roots.first().map(|&id| (model[id].global_in, model[id].name.namespace()));
        let held_types: HashSet<TypeId> = held.iter().map(|&id| model[id].type_id).collect();
        let tests: [&dyn Fn(ElementId) -> bool; 5] = [
            &|id| first.is_some_and(|(_, namespace)| model[id].name.namespace() == namespace),
            &|id| !held.contains(&id),
            &|id| model[model[id].type_id].simple.is_none(),
            &|id| model[id].global_in == Some(0),
            &|id| !held_types.contains(&model[id].type_id),
        ];
        for test in tests {
            if roots.iter().any(|&id| test(id)) {
                roots.retain(|&id| test(id));
            }
        }
        roots.into_iter().map(|id| model[id].name).collect()
    }

    fn part<'s>(&'s self, particle: &'s Particle) -> Part<'s> {
        let once = |usage| Part { occurs: Occurs::ONCE, kind: PartKind::Element(usage) };
        let kind = match &particle.term {
            Term::Element(head) => {
                let usages = self.model.stand_ins(*head).flat_map(|id| {
                    let documentation = particle.documentation.as_deref().filter(|_| id == *head);
                    let usages = self.declaration(id).usages().into_iter();
                    usages.map(move |usage| Usage { documentation: documentation.or(usage.documentation), ..usage })
                });
                match usages.collect::<Vec<_>>()[..] {
                    [only] => PartKind::Element(only),
                    ref several => PartKind::Choice(several.iter().copied().map(once).collect()),
                }
            }
            Term::Any(wildcard) => PartKind::Any(wildcard.described()),
            Term::Group(compositor, members) => {
                let parts = members.iter().map(|member| self.part(member)).collect();
                if *compositor == Compositor::Choice { PartKind::Choice(parts) } else { PartKind::Sequence(parts) }
            }
        };
        Part { occurs: Occurs { min: particle.min, max: Some(particle.max).filter(|&max| max != UNBOUNDED) }, kind }
    }
}

impl<'s> Declaration<'s> {
    pub(crate) fn type_key(self) -> TypeKey {
        TypeKey(self.type_id)
    }

    /// The element as it is or, if its type is abstract or has alternatives, with each type that can stand in.
    pub(crate) fn usages(self) -> Vec<Usage<'s>> {
        let model = &self.schema.model;
        let usage = |declaration: Self| Usage {
            declaration,
            xsi_type: model[declaration.type_id]
                .name
                .filter(|_| declaration.type_id != self.type_id && !self.has_alternatives()),
            // That of a value's type is about the type, and would be the same on many elements.
            documentation: model[declaration.type_id].documentation.as_deref().filter(|_| !self.has_simple_content()),
        };
        if self.has_alternatives() {
            let mut seen = HashSet::new();
            return self.alternatives().filter(|other| seen.insert(other.type_id)).map(usage).collect();
        }
        if !model[self.type_id].is_abstract {
            return vec![usage(self)];
        }
        let can_stand_in =
            |other: &Self| !model[other.type_id].is_abstract && !model.blocks(self.element, other.type_id);
        self.variants().filter(can_stand_in).map(usage).collect()
    }

    pub(crate) fn content(self) -> Option<Part<'s>> {
        self.schema.model[self.type_id].particle.as_ref().map(|particle| self.schema.part(particle))
    }

    /// How many children of this name it needs if it has any. In doubt it says too few.
    pub(crate) fn fewest(self, name: Name) -> u32 {
        self.content().and_then(|content| content.fewest(name)).unwrap_or(1)
    }

    /// Whether text may stand among the children.
    pub(crate) fn is_mixed(self) -> bool {
        self.schema.model[self.type_id].is_mixed
    }

    /// The text, if the content is simple.
    pub(crate) fn value(self) -> Option<Value<'s>> {
        let model = &self.schema.model;
        Some(Value { simple: model[self.type_id].simple.as_deref()?, preset: model[self.element].preset.as_ref() })
    }

    /// The value and the documentation of each of [`Self::attributes`].
    pub(crate) fn attribute_values(self) -> impl Iterator<Item = (Value<'s>, Option<&'s Documentation>)> {
        let attributes = self.schema.model[self.type_id].attributes.iter();
        attributes.map(|own| (Value { simple: &own.simple, preset: own.preset.as_ref() }, own.documentation.as_deref()))
    }
}
