//! The atomic types that a value can have, through all unions and lists.

use super::{Declaration, ValueKind};
use crate::record::Name;
use crate::xsd::value::{Facet, Simple, Variety};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Member<'s> {
    pub kind: ValueKind,
    /// It is the type of the items of a list.
    pub is_item: bool,
    /// All that it takes, if the schema lists that.
    pub only: Option<Vec<&'s str>>,
}

impl<'s> Declaration<'s> {
    /// Those of the element's text; none if it can have no text.
    pub(crate) fn value_members(self) -> Vec<Member<'s>> {
        match self.schema.model[self.type_id].simple.as_deref() {
            Some(simple) => members(simple),
            None if self.is_mixed() => vec![Member { kind: ValueKind::Text, is_item: false, only: None }],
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
            vec![Member { kind: ValueKind::of_builtin(*builtin), is_item: false, only }]
        }
        Variety::List(item) => members(item).into_iter().map(|member| Member { is_item: true, ..member }).collect(),
        Variety::Union(all) => all.iter().flat_map(|member| members(member)).collect(),
    }
}
