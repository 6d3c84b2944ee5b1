//! The type that a column needs for the values of an element or an attribute.

use super::{Declaration, kind_of_builtin};
use crate::model::{Decimal, DeclaredType, Name, ValueKind};
use crate::validate::datatypes::{Facet, Side, Simple, Variety};

/// Any integer with this many digits fits into 64 bits.
const DIGITS_IN_64_BITS: u32 = 18;

impl Declaration<'_> {
    pub(crate) fn declared_type(self) -> DeclaredType {
        self.schema.model[self.type_id].simple.as_deref().and_then(declared).unwrap_or(DeclaredType::TEXT)
    }

    /// None if the attribute is not declared.
    pub(crate) fn declared_attribute_type(self, name: Name) -> Option<DeclaredType> {
        declared(&self.schema.model.attribute(self.type_id, name)?.simple)
    }
}

/// None if the type has no value but the empty one, which is null in any column.
fn declared(simple: &Simple) -> Option<DeclaredType> {
    let is_only_empty = |facet: &Facet| match facet {
        Facet::Length(0) | Facet::MaxLength(0) => true,
        Facet::Enumeration(listed) => listed.literals.iter().all(|literal| literal.text.is_empty()),
        _ => false,
    };
    if simple.facets.iter().any(is_only_empty) {
        return None;
    }
    let kind = match &simple.variety {
        Variety::Atomic(builtin) => kind_of_builtin(*builtin),
        Variety::List(_) => ValueKind::Text,
        Variety::Union(members) => {
            return members.iter().filter_map(|member| declared(member)).reduce(DeclaredType::or);
        }
    };
    let mut total_digits = None;
    let mut places = None;
    for facet in simple.facets.iter().rev() {
        match *facet {
            Facet::TotalDigits(digits) => total_digits = u32::try_from(digits).ok(),
            Facet::FractionDigits(digits) => places = u32::try_from(digits).ok(),
            _ => {}
        }
    }
    Some(match kind {
        // A pattern makes the spelling part of the value, as with the leading zeros of a code.
        ValueKind::Integer if !simple.patterns.is_empty() => DeclaredType::TEXT,
        ValueKind::Integer => {
            DeclaredType { whole_digits: large_digits(simple, total_digits), ..DeclaredType::of(kind) }
        }
        ValueKind::Decimal => DeclaredType { kind, whole_digits: total_digits, places },
        _ => DeclaredType::of(kind),
    })
}

/// The digits of an integer type that is limited, but to more than 64 bits.
fn large_digits(simple: &Simple, total_digits: Option<u32>) -> Option<u32> {
    let bound = |is_upper: bool| {
        simple.facets.iter().find_map(|facet| match facet {
            Facet::Bound(side, bound) if matches!(side, Side::AtMost | Side::Below) == is_upper => {
                Decimal::parse(bound)
            }
            _ => None,
        })
    };
    let digits = match bound(false).zip(bound(true)) {
        Some((least, most)) if least.as_integer().is_some() && most.as_integer().is_some() => return None,
        Some((least, most)) => least.whole_digits().max(most.whole_digits()).min(total_digits.unwrap_or(u32::MAX)),
        None => total_digits?,
    };
    (digits > DIGITS_IN_64_BITS).then_some(digits)
}
