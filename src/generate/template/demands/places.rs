//! Works out what the XSD asks of each value of a template, with every type that a computed `xsi:type` could pick.

use std::sync::Arc;

use crate::generate::rows::demand_of;
use crate::generate::template::{Content, ElementId, Segment, Template, Text};
use crate::input::table::{ColumnType, truth_of_word};
use crate::model::ValueKind;
use crate::model::{Name, XSI_NAMESPACE};
use crate::validate::xsd::{Child, Declaration, Member};
use crate::xpath::{Alternatives, Demand, EarlierText, ListUse, TextIn, Type};

pub(super) struct Place {
    pub demand: Demand,
    /// The cases in which the demand holds, if some `xsi:type` makes the value text. Each has tests that must all hold.
    pub only_in: Option<Vec<Vec<TextIn>>>,
}

/// By element, the declarations that it can have.
pub(super) struct Places<'x>(Vec<Vec<Variant<'x>>>);

#[derive(Clone)]
struct Variant<'x> {
    declaration: Declaration<'x>,
    /// What the computed `xsi:type`s of the element and its ancestors say then, from the root down.
    picks: Vec<Pick>,
}

#[derive(Clone, PartialEq)]
struct Pick {
    element: ElementId,
    /// The ways to write the type's name there.
    names: Vec<String>,
}

pub(super) fn is_xsi_type(name: Name) -> bool {
    name.namespace().as_str() == XSI_NAMESPACE && name.local().as_str() == "type"
}

impl<'x> Places<'x> {
    pub(super) fn of(template: &Template<'x>) -> Self {
        let mut all: Vec<Vec<Variant<'x>>> = Vec::new();
        for (id, element) in template.iter() {
            let in_parent = |parent: &Variant<'x>| match parent.declaration.child(element.name) {
                Child::Declared(declaration) => Some(Variant { declaration, picks: parent.picks.clone() }),
                Child::Wildcard | Child::Forbidden => None,
            };
            let declared: Vec<Variant<'x>> = match element.parent {
                Some(parent) => all[parent as usize].iter().filter_map(in_parent).collect(),
                None => element
                    .declaration
                    .map(|declaration| Variant { declaration, picks: Vec::new() })
                    .into_iter()
                    .collect(),
            };
            all.push(declared.into_iter().flat_map(|declared| declared.with_types(template, id)).collect());
        }
        Self(all)
    }

    /// The place of an element's text, if that is all that it holds.
    pub(super) fn of_content(&self, template: &Template<'_>, id: ElementId) -> Option<Place> {
        let [Content::Text(_)] = template[id].content[..] else { return None };
        self.place(template, id, Declaration::value_members)
    }

    pub(super) fn of_attribute(&self, template: &Template<'_>, id: ElementId, name: Name) -> Option<Place> {
        self.place(template, id, |declaration| declaration.attribute_members(name))
    }

    fn place(
        &self,
        template: &Template<'_>,
        id: ElementId,
        members_of: impl Fn(Declaration<'x>) -> Vec<Member<'x>>,
    ) -> Option<Place> {
        let mut typed = Vec::new();
        let mut members = Vec::new();
        let mut text_members = Vec::new();
        for variant in &self.0[id as usize] {
            let own = members_of(variant.declaration);
            if own.iter().any(|member| member.kind != ValueKind::Text) {
                typed.push(variant);
                members.extend(own);
            } else {
                text_members.extend(own);
            }
        }
        if typed.is_empty() {
            return (!text_members.is_empty()).then(|| Place { demand: Demand::default(), only_in: None });
        }
        if text_members.is_empty() {
            return Some(Place { demand: demand(&members), only_in: None });
        }
        // The cells of the other rows are text, so the column must not get a type.
        let demand = Demand::any_of(alternatives(&members));
        Some(Place { demand, only_in: cases(template, id, &typed) })
    }
}

impl Variant<'_> {
    /// Returns this variant once for each type that the element's `xsi:type` can name, or its alternatives choose.
    fn with_types(self, template: &Template<'_>, id: ElementId) -> Vec<Self> {
        let Some(written) = xsi_type(template, id) else {
            return self
                .declaration
                .alternatives()
                .map(|declaration| Self { declaration, picks: self.picks.clone() })
                .collect();
        };
        let with_type = |declaration: Declaration<'_>| {
            let mut names = declaration.type_name().map(|name| spellings(template, id, name)).unwrap_or_default();
            // A blank attribute is left out.
            if declaration.identity() == self.declaration.identity() {
                names.push(String::new());
            }
            names
        };
        let variants = self.declaration.variants().map(|declaration| (declaration, with_type(declaration)));
        if let [Segment::Literal(written)] = &written.segments[..] {
            let named = variants.filter(|(_, names)| names.iter().any(|name| name == written.trim()));
            return named.map(|(declaration, _)| Self { declaration, picks: self.picks.clone() }).collect();
        }
        let possible = variants.filter(|(_, names)| !names.is_empty());
        let picked = |(declaration, names)| Self {
            declaration,
            picks: self.picks.iter().cloned().chain([Pick { element: id, names }]).collect(),
        };
        possible.map(picked).collect()
    }
}

fn xsi_type<'t>(template: &'t Template<'_>, id: ElementId) -> Option<&'t Text> {
    template[id].attributes.iter().find(|attribute| is_xsi_type(attribute.name)).map(|attribute| &attribute.value)
}

/// A name with each prefix that its namespace has at this element.
fn spellings(template: &Template<'_>, id: ElementId, name: Name) -> Vec<String> {
    let in_scope = || template.ancestors_or_self(id).flat_map(|id| &template[id].declarations);
    let namespace_of = |prefix: &str| {
        in_scope()
            .find(|declared| declared.prefix().as_str() == prefix)
            .map_or("", |declared| declared.namespace().as_str())
    };
    let prefixes = in_scope().map(|declared| declared.prefix().as_str()).chain([""]);
    let bound = prefixes.filter(|prefix| namespace_of(prefix) == name.namespace().as_str());
    bound.map(|prefix| [prefix, if prefix.is_empty() { "" } else { ":" }, name.local().as_str()].concat()).collect()
}

/// The tests for these variants of an element. None if an `xsi:type` above it cannot be worked out again there, because
/// it reads the `.` of another loop.
fn cases(template: &Template<'_>, id: ElementId, variants: &[&Variant<'_>]) -> Option<Vec<Vec<TextIn>>> {
    // Variants that differ only in their last pick are one case, so that each row needs few tests.
    let mut merged: Vec<(&[Pick], Pick)> = Vec::new();
    for variant in variants {
        let (last, outer) = variant.picks.split_last()?;
        match merged.iter_mut().find(|(known, _)| *known == outer) {
            Some((_, known)) => known.names.extend_from_slice(&last.names),
            None => merged.push((outer, last.clone())),
        }
    }
    let test = |Pick { element, names }: &Pick| {
        let segments = &xsi_type(template, *element)?.segments;
        let reads_focus =
            segments.iter().any(|segment| matches!(segment, Segment::Value(value) if value.reads_focus()));
        (!reads_focus || template.nearest_loop(id) == template.nearest_loop(*element))
            .then(|| TextIn { parts: segments.iter().map(super::part).collect(), texts: names.clone() })
    };
    merged.iter().map(|(outer, last)| outer.iter().chain([last]).map(test).collect()).collect()
}

/// A union of one type and a blank is as good as that type, since a blank cell is no value of any.
fn demand(members: &[Member<'_>]) -> Demand {
    let is_blank =
        |member: &Member<'_>| member.only.as_ref().is_some_and(|only| only.iter().all(|text| text.is_empty()));
    let mut kinds = members.iter().filter(|member| !is_blank(member)).map(|member| ColumnType::from(member.kind));
    let shared = kinds.next().and_then(|first| {
        kinds.try_fold(first, |shared, kind| {
            if shared == kind {
                Some(shared)
            } else {
                (shared.is_number() && kind.is_number()).then_some(ColumnType::Decimal)
            }
        })
    });
    match shared {
        Some(kind) if !members.iter().any(|member| member.is_item) => demand_of(kind),
        _ => Demand::any_of(alternatives(members)),
    }
}

fn alternatives(members: &[Member<'_>]) -> Alternatives {
    // Where `yes` is itself a value of the union, it must not become `true`.
    let takes_truth_words = members
        .iter()
        .filter(|member| member.kind == ValueKind::Text)
        .any(|member| member.only.as_ref().is_none_or(|only| only.iter().any(|text| truth_of_word(text).is_some())));
    let mut alternatives = Alternatives::default();
    for member in members {
        let kind = ColumnType::from(member.kind).atomic_type();
        if (kind == Type::String && !member.is_item) || (kind == Type::Boolean && takes_truth_words) {
            continue;
        }
        let list = if member.is_item { ListUse::Whole } else { ListUse::None };
        let earlier_texts =
            member.behind.iter().map(|text| EarlierText { before: kind, check: Arc::new(text.clone()) }).collect();
        alternatives.merge(&Alternatives { kinds: vec![kind], list, earlier_texts });
    }
    alternatives
}
