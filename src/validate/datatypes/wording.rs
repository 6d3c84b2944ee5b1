//! Says in plain words what is wrong with a value.

use super::temporal::{has_shape, without_zone};
use super::{Builtin, Enumeration, Facet, Primitive, Side, Simple, ValueError, Variety};
use crate::model::message::{Message, message};
use crate::model::reasons::such_as_plain_date;
use crate::model::wording::{counted, listed};

/// The words that follow a field's name. There is no violation when libxml2 alone knows the reason.
pub(in crate::validate) fn explain(value: &str, value_error: Option<&ValueError<'_>>) -> Message {
    let reason =
        value_error.map_or_else(|| message!(", which its type in the XSD does not allow"), |why| reason(value, why));
    message!("is {}{}", if value.is_empty() { message!("empty") } else { Message::value(value) }, reason)
}

/// A type and its limits: `string, at most 35 characters`.
pub(in crate::validate) fn summarize(simple: &Simple) -> String {
    let mut words = vec![match &simple.variety {
        Variety::Atomic(builtin) => builtin.name.to_string(),
        Variety::List(item) => format!("list of ({})", summarize(item)),
        Variety::Union(members) => members.iter().map(|member| summarize(member)).collect::<Vec<_>>().join(" or "),
    }];
    // A facet overrides those of its kind that come after it, which are inherited.
    let is_lower = |facet: &Facet| matches!(facet, Facet::Bound(Side::AtLeast | Side::Above, _));
    let kind = |facet: &Facet| (std::mem::discriminant(facet), is_lower(facet));
    let mut kinds = hashbrown::HashSet::new();
    for facet in simple.facets.iter().filter(|facet| matches!(facet, Facet::Assertion(_)) || kinds.insert(kind(facet)))
    {
        let limit = expectation(&ValueError::Facet(facet, simple, 0)).into_text();
        match facet {
            Facet::Enumeration(_) => return format!("one of {limit}"),
            _ => words.push(limit),
        }
    }
    words.extend(simple.patterns.iter().map(|pattern| format!("pattern {}", pattern.written)));
    words.join(", ")
}

fn reason(value: &str, value_error: &ValueError<'_>) -> Message {
    match value_error {
        ValueError::NotOfType(builtin) if builtin.name.as_str() == "ENTITY" => {
            message!(", which is no unparsed entity of the document's DTD")
        }
        ValueError::NotOfType(builtin) if let Some(what) = unreal(*builtin, value) => {
            message!(", which is not a real {}", what)
        }
        ValueError::UnboundPrefix => message!(", whose prefix is not declared"),
        ValueError::Facet(Facet::Enumeration(enumeration), ..) => {
            message!(
                "; allowed: {}{}",
                expectation(value_error),
                Message::did_you_mean(value, choices(enumeration).filter(is_word))
            )
        }
        ValueError::Facet(Facet::Length(_) | Facet::MinLength(_) | Facet::MaxLength(_), ..) if value.is_empty() => {
            message!("; expected {}", expectation(value_error))
        }
        ValueError::Facet(facet, simple, found) if !matches!(facet, Facet::Bound(..) | Facet::TimeZone { .. }) => {
            message!(", which has {}; expected {}", counted(*found, unit(facet, simple)), limit(facet).0)
        }
        ValueError::PatternTooLarge(pattern) => {
            message!(", which cannot be checked: the pattern {} is too large", pattern.written)
        }
        ValueError::Item(item, why) => message!(", with the item {}{}", Message::value(item), reason(item, why)),
        ValueError::Assertion(assertion, failed) => message!(", which {}", assertion.explain(failed, value)),
        ValueError::NoMember(refusals) if refusals.is_empty() => message!(", but its type xs:error allows no value"),
        ValueError::NoMember(refusals) => {
            let listed_values = refusals.iter().filter_map(|refusal| match refusal {
                ValueError::Facet(Facet::Enumeration(enumeration), ..) => Some(choices(enumeration)),
                _ => None,
            });
            message!(
                "; expected {}{}",
                expectation(value_error),
                Message::did_you_mean(value, listed_values.flatten().filter(is_word))
            )
        }
        _ => message!("; expected {}", expectation(value_error)),
    }
}

fn choices(enumeration: &Enumeration) -> impl Iterator<Item = &str> {
    enumeration.literals.iter().map(|literal| &*literal.text)
}

/// A number that looks like another is no near miss.
fn is_word(choice: &&str) -> bool {
    choice.contains(char::is_alphabetic)
}

/// What would have been right.
fn expectation(value_error: &ValueError<'_>) -> Message {
    match value_error {
        ValueError::NotOfType(builtin) => described(*builtin).into(),
        ValueError::UnboundPrefix => message!("a name with a declared prefix"),
        ValueError::Facet(Facet::Enumeration(enumeration), ..) => {
            listed(choices(enumeration).map(|choice| if choice.is_empty() { "an empty value" } else { choice })).into()
        }
        ValueError::Facet(Facet::Bound(side, bound), simple, _) => {
            let is_number = |primitive| {
                matches!(
                    primitive,
                    Primitive::Decimal
                        | Primitive::Integer
                        | Primitive::Float
                        | Primitive::Double
                        | Primitive::Duration
                )
            };
            match (side, simple.builtin().is_some_and(|builtin| is_number(builtin.primitive))) {
                (Side::AtLeast, true) => message!("at least {}", bound),
                (Side::Above, true) => message!("more than {}", bound),
                (Side::AtMost, true) => message!("at most {}", bound),
                (Side::Below, true) => message!("less than {}", bound),
                (Side::AtLeast, false) => message!("{} or later", bound),
                (Side::Above, false) => message!("later than {}", bound),
                (Side::AtMost, false) => message!("{} or earlier", bound),
                (Side::Below, false) => message!("earlier than {}", bound),
            }
        }
        ValueError::Facet(Facet::TimeZone { is_required: true }, ..) => {
            message!("a time zone at its end, such as Z or +01:00")
        }
        ValueError::Facet(Facet::TimeZone { is_required: false }, ..) => message!("no time zone"),
        ValueError::Facet(Facet::Assertion(assertion), ..) => {
            message!("a value for which {} holds", assertion.test.on_one_line())
        }
        ValueError::Assertion(assertion, _) => message!("a value for which {} holds", assertion.test.on_one_line()),
        ValueError::Facet(facet, simple, _) => {
            let (words, count) = limit(facet);
            message!("{} {}{}", words, unit(facet, simple), if count == 1 { "" } else { "s" })
        }
        ValueError::Pattern(pattern) | ValueError::PatternTooLarge(pattern) => {
            message!("a value that matches {}", pattern.written)
        }
        ValueError::Item(_, why) => message!("a list in which each is {}", expectation(why)),
        ValueError::NoMember(refusals) => Message::joined(refusals.iter().map(expectation), ", or "),
        ValueError::NotFixed(fixed) => message!("the fixed value {}", Message::value(&fixed.text)),
    }
}

/// The words for a facet that counts, and its number.
fn limit(facet: &Facet) -> (String, usize) {
    match *facet {
        Facet::Length(count) => (format!("exactly {count}"), count),
        Facet::MinLength(count) => (format!("at least {count}"), count),
        Facet::MaxLength(count) | Facet::TotalDigits(count) | Facet::FractionDigits(count) => {
            (format!("at most {count}"), count)
        }
        Facet::Bound(..) | Facet::Enumeration(_) | Facet::TimeZone { .. } | Facet::Assertion(_) => Default::default(),
    }
}

fn unit(facet: &Facet, simple: &Simple) -> &'static str {
    match (facet, simple.builtin().map(|builtin| builtin.primitive)) {
        (Facet::TotalDigits(_), _) => "digit",
        (Facet::FractionDigits(_), _) => "decimal place",
        (_, None) => "item",
        (_, Some(Primitive::Hex | Primitive::Base64)) => "byte",
        _ => "character",
    }
}

/// For a value that has the right shape and is still refused, what it fails to be.
fn unreal(builtin: Builtin, value: &str) -> Option<&'static str> {
    let (shape, what) = match builtin.primitive {
        Primitive::Date => ("0000-00-00", "date"),
        Primitive::DateTime => ("0000-00-00T00:00:00", "date and time"),
        Primitive::Time => ("00:00:00", "time"),
        _ => return None,
    };
    let whole_seconds = without_zone(value.trim_ascii()).0.split('.').next()?;
    has_shape(whole_seconds, shape).then_some(what)
}

fn described(builtin: Builtin) -> String {
    let words = match builtin.primitive {
        Primitive::Boolean => "true, false, 1 or 0",
        Primitive::Decimal => "a decimal number such as 12.50",
        Primitive::Integer => "an integer",
        Primitive::Float | Primitive::Double => "a number such as 12.5 or 1.25E3",
        Primitive::Duration => match builtin.name.as_str() {
            "yearMonthDuration" => "a duration in years and months such as P1Y6M",
            "dayTimeDuration" => "a duration in days and time such as P3DT4H",
            _ => "a duration such as P1Y2M3DT4H",
        },
        Primitive::DateTime if builtin.name.as_str() == "dateTimeStamp" => {
            return format!("a date and time with a time zone, {}", such_as_plain_date("T23:59:00Z"));
        }
        Primitive::DateTime => return format!("a date and time {}", such_as_plain_date("T23:59:00")),
        Primitive::Date => return format!("a date {}", such_as_plain_date("")),
        Primitive::Time => "a time such as 23:59:00",
        Primitive::YearMonth => "a year and month such as 2026-12",
        Primitive::Year => "a year such as 2026",
        Primitive::MonthDay => "a month and day such as --12-31",
        Primitive::Day => "a day of the month such as ---31",
        Primitive::Month => "a month such as --12",
        Primitive::Hex => "pairs of hexadecimal digits",
        Primitive::Base64 => "base64 text",
        Primitive::Uri => "a URI",
        Primitive::QName | Primitive::Notation => "a name, with or without a prefix",
        Primitive::Text => match builtin.name.as_str() {
            "language" => "a language code such as en or pt-BR",
            "NMTOKEN" => "one word of letters, digits and . - _ :",
            "Name" => "a name that starts with a letter and has no spaces",
            _ => "a name that starts with a letter and has no spaces or colons",
        },
    };
    words.to_owned()
}
