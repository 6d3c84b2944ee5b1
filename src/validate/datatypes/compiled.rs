//! A simple type, compiled into the few steps that show a value to be valid.
//!
//! It only ever says yes. A value that is wrong, or is spelled in an unusual way, goes to the full check and to libxml2,
//! which give the verdict and its reason. So it takes only what both of those take.

use std::sync::Arc;

use hashbrown::HashSet;

use super::check::Values;
use super::pattern::OwnMatcher;
use super::spelling::{Decimal, LIBXML_DIGITS, is_usual_date, is_usual_date_time, is_usual_time};
use super::{Facet, Primitive, Side, Simple, Traits, Variety, WhiteSpace};

/// The general check copies a value, which is too much for an attachment.
const MOST_COPIED_BYTES: usize = 1 << 20;

pub(in crate::validate) struct CompiledType {
    white_space: WhiteSpace,
    step: Step,
    /// The spellings that all enumerations list.
    listed: Option<HashSet<Box<str>>>,
    patterns: Vec<OwnMatcher>,
}

enum Step {
    /// The least and the most characters.
    Text(usize, usize),
    Number(Box<NumberLimits>),
    Boolean,
    Date,
    DateTime,
    Time,
    /// Any other type, by all its facets.
    General(Arc<Simple>),
    /// The full check decides on every value.
    Never,
}

struct NumberLimits {
    is_integer: bool,
    total_digits: usize,
    fraction_digits: usize,
    bounds: Vec<(Side, Bound)>,
}

/// A [`Decimal`] that owns its digits.
struct Bound {
    is_negative: bool,
    whole: Box<str>,
    fraction: Box<str>,
}

impl CompiledType {
    pub(in crate::validate) fn new(simple: &Arc<Simple>) -> Self {
        let patterns: Option<Vec<OwnMatcher>> =
            simple.patterns.iter().map(|pattern| OwnMatcher::new(pattern)).collect();
        let step = if patterns.is_some() && agrees_with_libxml(simple) { step_for(simple) } else { Step::Never };
        let (listed, patterns) = match step {
            Step::General(_) | Step::Never => (None, Vec::new()),
            _ => (listed_spellings(simple), patterns.unwrap_or_default()),
        };
        Self { white_space: simple.white_space, step, listed, patterns }
    }

    /// True only for a valid value. False says nothing.
    #[inline]
    pub(in crate::validate) fn surely_accepts(&mut self, text: &str, values: &mut Values) -> bool {
        let normalised;
        let value = match self.step {
            Step::Text(..) if self.white_space == WhiteSpace::Preserve => text,
            Step::Text(..) => {
                normalised = self.white_space.apply(text);
                &*normalised
            }
            Step::General(ref simple) => return accepts_in_general(simple, text, values),
            // None of these has white space inside.
            _ => text.trim_ascii(),
        };
        let fits = match &self.step {
            &Step::Text(least, most) => has_length(value, least, most),
            Step::Number(limits) => limits.accept(value),
            Step::Boolean => matches!(value, "true" | "false" | "1" | "0"),
            Step::Date => is_usual_date(value),
            Step::DateTime => is_usual_date_time(value),
            Step::Time => is_usual_time(value),
            Step::General(_) | Step::Never => false,
        };
        fits && self.listed.as_ref().is_none_or(|listed| listed.contains(value))
            && self.patterns.iter_mut().all(|pattern| pattern.is_match(value))
    }
}

/// A character has one to four bytes, so the characters seldom need counting.
#[inline]
fn has_length(value: &str, least: usize, most: usize) -> bool {
    (value.len() <= most && value.len().div_ceil(4) >= least) || (least..=most).contains(&value.chars().count())
}

impl NumberLimits {
    #[inline]
    fn accept(&self, value: &str) -> bool {
        let Some(number) = Decimal::parse(value) else { return false };
        is_usual_number(value, number, self.is_integer)
            && number.whole.len() + number.fraction.len() <= self.total_digits
            && number.fraction.len() <= self.fraction_digits
            && self.bounds.iter().all(|(side, Bound { is_negative, whole, fraction })| {
                side.allows(number.compare(Decimal { is_negative: *is_negative, whole, fraction }))
            })
    }
}

/// libxml2 2.9 refuses long numbers, and for some types of integer `+1` and `-0`.
#[inline]
fn is_usual_number(value: &str, number: Decimal<'_>, is_integer: bool) -> bool {
    let digits = if number.is_negative { &value[1..] } else { value };
    value.len() <= LIBXML_DIGITS && (!is_integer || digits.bytes().all(|byte| byte.is_ascii_digit()))
}

#[inline(never)]
fn accepts_in_general(simple: &Simple, text: &str, values: &mut Values) -> bool {
    // libxml2 does not take the end of one day for the start of the next when it looks for a listed value.
    let mut is_usual = text.len() <= MOST_COPIED_BYTES
        && !text.contains("24:00:00")
        && values.value_error(simple, None, text, &|_| None).is_none();
    if is_usual && simple.traits.has(Traits::DECIMAL) {
        values.for_each_atom(simple, text, &|_| None, &mut |builtin, atom| {
            if matches!(builtin.primitive, Primitive::Decimal | Primitive::Integer) {
                is_usual &= Decimal::parse(atom)
                    .is_some_and(|number| is_usual_number(atom, number, builtin.primitive == Primitive::Integer));
            }
        });
    }
    is_usual
}

/// Whether our own check knows all that libxml2 knows about this type.
fn agrees_with_libxml(simple: &Simple) -> bool {
    let is_listed = simple.facets.iter().any(|facet| matches!(facet, Facet::Enumeration(_)));
    let own = match &simple.variety {
        Variety::Atomic(builtin) => match builtin.primitive {
            Primitive::Float | Primitive::Double => !is_listed,
            _ => true,
        },
        Variety::List(item) => !is_listed && agrees_with_libxml(item),
        Variety::Union(members) => !is_listed && members.iter().all(|member| agrees_with_libxml(member)),
    };
    own && !simple.traits.has(Traits::PREFIXED.with(Traits::ENTITY).with(Traits::FOREIGN_PATTERN))
}

fn step_for(simple: &Arc<Simple>) -> Step {
    let general = || Step::General(Arc::clone(simple));
    let Some(builtin) = simple.builtin() else { return general() };
    let has_bounds = simple.facets.iter().any(|facet| matches!(facet, Facet::Bound(..)));
    match builtin.primitive {
        _ if simple.facets.iter().any(|facet| matches!(facet, Facet::TimeZone { .. } | Facet::Assertion(_))) => {
            general()
        }
        Primitive::Text if builtin.takes_any_text() => text_step(simple),
        Primitive::Decimal | Primitive::Integer => number_step(simple, builtin.primitive).unwrap_or(Step::Never),
        Primitive::Boolean => Step::Boolean,
        Primitive::Date if !has_bounds => Step::Date,
        Primitive::DateTime if !has_bounds => Step::DateTime,
        Primitive::Time if !has_bounds => Step::Time,
        _ => general(),
    }
}

fn text_step(simple: &Simple) -> Step {
    let (mut least, mut most) = (0, usize::MAX);
    for facet in &simple.facets {
        match *facet {
            Facet::Length(length) => (least, most) = (least.max(length), most.min(length)),
            Facet::MinLength(length) => least = least.max(length),
            Facet::MaxLength(length) => most = most.min(length),
            _ => {}
        }
    }
    Step::Text(least, most)
}

fn number_step(simple: &Simple, primitive: Primitive) -> Option<Step> {
    let is_integer = primitive == Primitive::Integer;
    let mut limits =
        NumberLimits { is_integer, total_digits: usize::MAX, fraction_digits: usize::MAX, bounds: Vec::new() };
    for facet in &simple.facets {
        match facet {
            &Facet::TotalDigits(most) => limits.total_digits = limits.total_digits.min(most),
            &Facet::FractionDigits(most) => limits.fraction_digits = limits.fraction_digits.min(most),
            Facet::Bound(side, text) => {
                let Decimal { is_negative, whole, fraction } = Decimal::parse(text)?;
                limits.bounds.push((*side, Bound { is_negative, whole: whole.into(), fraction: fraction.into() }));
            }
            _ => {}
        }
    }
    Some(Step::Number(Box::new(limits)))
}

fn listed_spellings(simple: &Simple) -> Option<HashSet<Box<str>>> {
    let lists = simple.facets.iter().filter_map(|facet| match facet {
        Facet::Enumeration(list) => Some(list.literals.iter().map(|literal| literal.text.clone()).collect()),
        _ => None,
    });
    lists.reduce(|common: HashSet<Box<str>>, list| &common & &list)
}
