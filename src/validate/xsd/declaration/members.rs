//! The atomic types that a value can have, through all unions and lists.

use std::sync::Arc;

use super::{Declaration, ValueKind};
use super::{kind_of, kind_of_builtin};
use crate::model::Name;
use crate::validate::datatypes::{Facet, Simple, Traits, Values, Variety};
use crate::xpath::{TextCheck, TextTest};

#[derive(Debug, Clone)]
pub(crate) struct Member<'s> {
    pub kind: ValueKind,
    /// It is the type of the items of a list.
    pub is_item: bool,
    /// All that it takes, if the schema lists that.
    pub only: Option<Vec<&'s str>>,
    /// The types of text that come before it in a union, and so get any value that they take.
    pub behind: Vec<TextType>,
}

/// A member of a union whose values have only one spelling.
#[derive(Debug, Clone)]
pub(crate) struct TextType(Arc<Simple>);

impl TextCheck for TextType {
    fn test(&self) -> TextTest {
        let (simple, mut values) = (self.0.clone(), Values::default());
        Box::new(move |text| values.takes(&simple, text))
    }
}

impl TextType {
    fn takes_all(&self) -> bool {
        let is_string = |name: &str| matches!(name, "string" | "normalizedString" | "token");
        self.0.builtin().is_some_and(|builtin| is_string(builtin.name.as_str()))
            && self.0.facets.is_empty()
            && self.0.patterns.is_empty()
            && !self.0.traits.has(Traits::FOREIGN_PATTERN)
    }
}

impl<'s> Declaration<'s> {
    /// Those of the element's text; none if it can have no text.
    pub(crate) fn value_members(self) -> Vec<Member<'s>> {
        match self.schema.model[self.type_id].simple.as_deref() {
            Some(simple) => members(simple),
            None if self.is_mixed() => {
                vec![Member { kind: ValueKind::Text, is_item: false, only: None, behind: Vec::new() }]
            }
            None => Vec::new(),
        }
    }

    /// Those of an attribute; none if it is not declared.
    pub(crate) fn attribute_members(self, name: Name) -> Vec<Member<'s>> {
        self.schema.model.attribute(self.type_id, name).map(|attribute| members(&attribute.simple)).unwrap_or_default()
    }
}

fn members(simple: &Simple) -> Vec<Member<'_>> {
    match &simple.variety {
        Variety::Atomic(builtin) => {
            let only = simple.facets.iter().find_map(|facet| match facet {
                Facet::Length(0) | Facet::MaxLength(0) => Some(vec![""]),
                Facet::Enumeration(listed) => Some(listed.literals.iter().map(|literal| &*literal.text).collect()),
                _ => None,
            });
            vec![Member { kind: kind_of_builtin(*builtin), is_item: false, only, behind: Vec::new() }]
        }
        Variety::List(item) => members(item).into_iter().map(|member| Member { is_item: true, ..member }).collect(),
        Variety::Union(all) => {
            let mut found = Vec::new();
            add_members_of_union(all, &mut Vec::new(), &mut found);
            found
        }
    }
}

/// A value has the first type that takes it, so nothing after a plain string is ever reached.
fn add_members_of_union<'s>(all: &'s [Arc<Simple>], texts: &mut Vec<TextType>, found: &mut Vec<Member<'s>>) {
    for simple in all {
        if texts.last().is_some_and(TextType::takes_all) {
            return;
        }
        if let Variety::Union(inner) = &simple.variety
            && simple.facets.is_empty()
            && simple.patterns.is_empty()
        {
            add_members_of_union(inner, texts, found);
            continue;
        }
        for mut member in members(simple) {
            member.behind.extend_from_slice(texts);
            found.push(member);
        }
        if simple.builtin().is_some() && kind_of(simple) == ValueKind::Text {
            texts.push(TextType(simple.clone()));
        }
    }
}
