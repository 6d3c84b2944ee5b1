//! The simple types that XSD defines.

use std::sync::Arc;

use super::{Facet, Side, Simple, Traits, Variety, WhiteSpace};
use crate::model::{Symbol, XsdVersion};

/// A set of values. Values of different ones are never equal; `Integer` is a part of `Decimal`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::validate) enum Primitive {
    Text,
    Boolean,
    Decimal,
    Integer,
    Float,
    Double,
    Duration,
    DateTime,
    Date,
    Time,
    YearMonth,
    Year,
    MonthDay,
    Day,
    Month,
    Hex,
    Base64,
    Uri,
    QName,
    Notation,
}

impl Primitive {
    /// A year, a month or a day, or two of them. libxml2 orders them wrongly where they have time zones.
    pub(in crate::validate) fn is_part_of_date(self) -> bool {
        matches!(self, Self::YearMonth | Self::Year | Self::MonthDay | Self::Day | Self::Month)
    }

    pub(in crate::validate) fn is_date_or_time(self) -> bool {
        matches!(self, Self::DateTime | Self::Date | Self::Time) || self.is_part_of_date()
    }
}

/// The built-in atomic type that a type comes from.
#[derive(Debug, Clone, Copy)]
pub(in crate::validate) struct Builtin {
    pub name: Symbol,
    pub primitive: Primitive,
    /// XSD 1.1 has the year 0000 and `+INF`, and takes any text for a URI.
    pub version: XsdVersion,
}

impl Builtin {
    pub(super) fn traits(self) -> Traits {
        match (self.primitive, self.name.as_str()) {
            (Primitive::Decimal | Primitive::Integer, _) => Traits::OWN_CHECK.with(Traits::DECIMAL),
            (Primitive::Float | Primitive::Double | Primitive::Base64, _) => Traits::OWN_CHECK,
            (Primitive::QName | Primitive::Notation, _) => Traits::PREFIXED,
            (_, "ID" | "IDREF") => Traits::IDENTIFIER,
            (_, "ENTITY") => Traits::ENTITY,
            _ => Traits::default(),
        }
    }
}

const PRIMITIVES: [(&str, Primitive); 19] = [
    ("string", Primitive::Text),
    ("boolean", Primitive::Boolean),
    ("decimal", Primitive::Decimal),
    ("float", Primitive::Float),
    ("double", Primitive::Double),
    ("duration", Primitive::Duration),
    ("dateTime", Primitive::DateTime),
    ("date", Primitive::Date),
    ("time", Primitive::Time),
    ("gYearMonth", Primitive::YearMonth),
    ("gYear", Primitive::Year),
    ("gMonthDay", Primitive::MonthDay),
    ("gDay", Primitive::Day),
    ("gMonth", Primitive::Month),
    ("hexBinary", Primitive::Hex),
    ("base64Binary", Primitive::Base64),
    ("anyURI", Primitive::Uri),
    ("QName", Primitive::QName),
    ("NOTATION", Primitive::Notation),
];

/// Name and base.
const TEXTS: [(&str, &str); 9] = [
    ("normalizedString", "string"),
    ("token", "normalizedString"),
    ("language", "token"),
    ("NMTOKEN", "token"),
    ("Name", "token"),
    ("NCName", "Name"),
    ("ID", "NCName"),
    ("IDREF", "NCName"),
    ("ENTITY", "NCName"),
];

/// Name, base, least and greatest value.
const INTEGERS: [(&str, &str, Option<i128>, Option<i128>); 13] = [
    ("integer", "decimal", None, None),
    ("nonPositiveInteger", "integer", None, Some(0)),
    ("negativeInteger", "nonPositiveInteger", None, Some(-1)),
    ("long", "integer", Some(i64::MIN as i128), Some(i64::MAX as i128)),
    ("int", "long", Some(i32::MIN as i128), Some(i32::MAX as i128)),
    ("short", "int", Some(-32768), Some(32767)),
    ("byte", "short", Some(-128), Some(127)),
    ("nonNegativeInteger", "integer", Some(0), None),
    ("positiveInteger", "nonNegativeInteger", Some(1), None),
    ("unsignedLong", "nonNegativeInteger", Some(0), Some(u64::MAX as i128)),
    ("unsignedInt", "unsignedLong", Some(0), Some(u32::MAX as i128)),
    ("unsignedShort", "unsignedInt", Some(0), Some(65535)),
    ("unsignedByte", "unsignedShort", Some(0), Some(255)),
];

/// Name and item type.
const LISTS: [(&str, &str); 3] = [("NMTOKENS", "NMTOKEN"), ("IDREFS", "IDREF"), ("ENTITIES", "ENTITY")];

fn atomic(name: &str, primitive: Primitive, version: XsdVersion) -> Simple {
    let white_space = match name {
        "anySimpleType" | "anyAtomicType" | "string" => WhiteSpace::Preserve,
        "normalizedString" => WhiteSpace::Replace,
        _ => WhiteSpace::Collapse,
    };
    Simple { white_space, ..Simple::new(Variety::Atomic(Builtin { name: Symbol::new(name), primitive, version })) }
}

impl Simple {
    /// anySimpleType, which takes any text.
    pub(in crate::validate) fn any() -> Self {
        atomic("anySimpleType", Primitive::Text, XsdVersion::V1_0)
    }
}

/// The types of XSD 1.0, as [`builtins_of`] gives them.
pub(in crate::validate) fn builtins() -> impl Iterator<Item = (&'static str, &'static str, Simple)> {
    builtins_of(XsdVersion::V1_0)
}

/// Each type with its name and that of its base, which comes before it.
pub(in crate::validate) fn builtins_of(
    version: XsdVersion,
) -> impl Iterator<Item = (&'static str, &'static str, Simple)> {
    let atomic = |name, primitive| atomic(name, primitive, version);
    let atomic_base = if version.is_1_1() { "anyAtomicType" } else { "anySimpleType" };
    let primitives = PRIMITIVES.map(|(name, primitive)| (name, atomic_base, atomic(name, primitive)));
    let texts = TEXTS.map(|(name, base)| (name, base, atomic(name, Primitive::Text)));
    let integers = INTEGERS.map(|(name, base, least, greatest)| {
        let bounds = [(Side::AtLeast, least), (Side::AtMost, greatest)].into_iter();
        let facets = bounds.filter_map(|(side, bound)| Some(Facet::Bound(side, bound?.to_string().into()))).collect();
        (name, base, Simple { facets, ..atomic(name, Primitive::Integer) })
    });
    let lists = LISTS.map(|(name, item)| {
        let list = Simple::new(Variety::List(Arc::new(atomic(item, Primitive::Text))));
        (name, "anySimpleType", Simple { facets: vec![Facet::MinLength(1)], ..list })
    });
    let mut all = vec![("anySimpleType", "anyType", Simple::any())];
    if version.is_1_1() {
        all.push(("anyAtomicType", "anySimpleType", atomic("anyAtomicType", Primitive::Text)));
    }
    all.extend(primitives.into_iter().chain(texts).chain(integers).chain(lists));
    if version.is_1_1() {
        let facets = vec![Facet::TimeZone { is_required: true }];
        all.push(("dateTimeStamp", "dateTime", Simple { facets, ..atomic("dateTimeStamp", Primitive::DateTime) }));
        all.extend(
            ["yearMonthDuration", "dayTimeDuration"].map(|name| (name, "duration", atomic(name, Primitive::Duration))),
        );
        all.push(("error", "anySimpleType", Simple::new(Variety::Union(Vec::new()))));
    }
    all.into_iter()
}

pub(in crate::validate) fn builtin_names() -> impl Iterator<Item = &'static str> {
    builtins().map(|(name, ..)| name)
}
