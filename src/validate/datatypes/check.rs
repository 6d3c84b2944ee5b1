//! Checks a value against a simple type.

use std::cmp::Ordering;
use std::sync::Arc;

use hashbrown::HashSet;

use super::canonical::push_canonical;
use super::pattern::Matchers;
use super::spelling::{Decimal, LIBXML_DIGITS, floating, is_ascii_name, is_well_spelled};
use super::temporal::{Duration, Instant, is_date_or_time, is_duration, without_zone};
use super::typed::push_typed_value;
use super::{
    Assertion, Builtin, Enumeration, Facet, Failed, Literal, Pattern, Prefixes, Primitive, Simple, Traits, Variety,
};
use crate::libxml::TypedValue;
use crate::model::{NodeId, Symbol, Tree, XsdVersion};
use crate::xpath::{
    Annotations, Env, EvalError, Focus, Item, Now, Type, ValueTypes, is_name_char, is_name_start, is_ncname,
};

/// Searching so many spellings is quicker than making the canonical one.
const SHORT_LIST: usize = 16;

/// What is wrong with a value.
#[derive(Debug, Clone)]
pub(in crate::validate) enum ValueError<'t> {
    NotOfType(Builtin),
    UnboundPrefix,
    /// The facet, the type that has it, and the length or the number of digits found.
    Facet(&'t Facet, &'t Simple, usize),
    Pattern(&'t Pattern),
    PatternTooLarge(&'t Pattern),
    Item(String, Box<ValueError<'t>>),
    NoMember(Vec<ValueError<'t>>),
    NotFixed(&'t Literal),
    Assertion(&'t Assertion, Failed),
}

/// What is said of a value before libxml2 sees it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::validate) enum Verdict {
    /// libxml2 decides.
    Open,
    Good,
    Bad,
}

/// One worker's means of checking values.
#[derive(Default)]
pub(in crate::validate) struct Values {
    matchers: Matchers,
    /// What `current-date()` gives in an assertion.
    pub now: Now,
    /// The unparsed entities that the document declares.
    pub entities: Arc<HashSet<String>>,
}

impl Values {
    /// The little that must be checked of every value, which is normalised already.
    #[inline(always)]
    pub(in crate::validate) fn rule(
        &mut self,
        simple: &Simple,
        fixed: Option<&Literal>,
        value: &str,
        prefixes: Prefixes<'_>,
    ) -> Verdict {
        let traits = simple.traits;
        let is_beyond_libxml = traits.has(Traits::WITHHELD_BOUND.with(Traits::ENTITY))
            || (traits.has(Traits::DECIMAL) && value.len() > LIBXML_DIGITS)
            || (traits.has(Traits::UNION) && (traits.has(Traits::OWN_CHECK) || value.bytes().any(|byte| byte <= b' ')))
            || fixed.is_some_and(|fixed| *fixed.text != *value || traits.has(Traits::PREFIXED));
        if !is_beyond_libxml {
            let is_plain = !traits.has(Traits::OWN_CHECK) && simple.builtin().is_some();
            return if is_plain || self.passes_own_checks(simple, value) { Verdict::Open } else { Verdict::Bad };
        }
        match self.value_error(simple, fixed, value, prefixes) {
            Some(_) => Verdict::Bad,
            None if traits.has(Traits::FOREIGN_PATTERN) => Verdict::Open,
            None => Verdict::Good,
        }
    }

    #[inline]
    fn passes_own_checks(&mut self, simple: &Simple, value: &str) -> bool {
        let is_spelled_well = match &simple.variety {
            Variety::Atomic(builtin) => is_well_spelled(builtin.primitive, value),
            // libxml2 takes an empty IDREFS or NMTOKENS.
            Variety::List(_) if value.is_empty() => self.check(simple, value, &|_| None).is_ok(),
            Variety::List(item) => value.split(' ').all(|value| self.passes_own_checks(item, value)),
            Variety::Union(_) => true,
        };
        is_spelled_well && self.check_patterns(simple, value).is_ok()
    }

    /// The first thing that is wrong with a value, by every facet of its type.
    pub(in crate::validate) fn value_error<'t>(
        &mut self,
        simple: &'t Simple,
        fixed: Option<&'t Literal>,
        text: &str,
        prefixes: Prefixes<'_>,
    ) -> Option<ValueError<'t>> {
        match fixed {
            Some(fixed) if self.canonical(simple, text, prefixes) != self.canonical_literal(simple, fixed) => {
                Some(ValueError::NotFixed(fixed))
            }
            _ => self.check(simple, text, prefixes).err(),
        }
    }

    fn check<'t>(&mut self, simple: &'t Simple, text: &str, prefixes: Prefixes<'_>) -> Result<(), ValueError<'t>> {
        let mut value = simple.white_space.apply(text);
        match &simple.variety {
            Variety::Atomic(_) if simple.traits.has(Traits::ENTITY) && self.entities.contains(&*value) => {}
            Variety::Atomic(builtin) => check_builtin(*builtin, &value, prefixes)?,
            Variety::List(item) => value.split_ascii_whitespace().try_for_each(|value| {
                self.check(item, value, prefixes).map_err(|why| ValueError::Item(value.to_owned(), Box::new(why)))
            })?,
            Variety::Union(members) => value = self.member(members, text, prefixes)?.white_space.apply(text),
        }
        simple.facets.iter().try_for_each(|facet| self.check_facet(simple, facet, &value, prefixes))?;
        self.check_patterns(simple, &value)?;
        // A base type's assertions come first, since those of a restriction may count on them.
        for facet in simple.facets.iter().rev() {
            if let Facet::Assertion(assertion) = facet {
                let outcome = self.check_assertion(simple, assertion, text, prefixes);
                outcome.map_err(|failed| ValueError::Assertion(assertion, failed))?;
            }
        }
        Ok(())
    }

    fn check_assertion(
        &mut self,
        simple: &Simple,
        assertion: &Assertion,
        text: &str,
        prefixes: Prefixes<'_>,
    ) -> Result<(), Failed> {
        let tree = Tree::default();
        let mut items = Vec::new();
        push_typed_value(self, simple, text, prefixes, &tree, &mut items).map_err(Failed::Error)?;
        let value = OnlyValue(items.into_iter().map(Item::into_owned).collect());
        assertion.check(&Env::new(&tree, self.now).with_types(&value), &Focus::default())
    }

    /// The first member of a union that takes the value.
    fn member<'t>(
        &mut self,
        members: &'t [Arc<Simple>],
        text: &str,
        prefixes: Prefixes<'_>,
    ) -> Result<&'t Simple, ValueError<'t>> {
        let mut refusals = Vec::new();
        let found =
            members.iter().find(|member| self.check(member, text, prefixes).map_err(|why| refusals.push(why)).is_ok());
        found.map(|member| &**member).ok_or(ValueError::NoMember(refusals))
    }

    #[inline]
    fn check_patterns<'t>(&mut self, simple: &'t Simple, value: &str) -> Result<(), ValueError<'t>> {
        simple.patterns.iter().try_for_each(|pattern| match self.matchers.is_match(pattern, value) {
            Some(true) => Ok(()),
            Some(false) => Err(ValueError::Pattern(pattern)),
            None => Err(ValueError::PatternTooLarge(pattern)),
        })
    }

    fn check_facet<'t>(
        &mut self,
        simple: &'t Simple,
        facet: &'t Facet,
        value: &str,
        prefixes: Prefixes<'_>,
    ) -> Result<(), ValueError<'t>> {
        let found = match facet {
            Facet::Length(_) | Facet::MinLength(_) | Facet::MaxLength(_) => length(simple, value),
            Facet::TotalDigits(_) => Decimal::parse(value).map(|number| number.whole.len() + number.fraction.len()),
            Facet::FractionDigits(_) => Decimal::parse(value).map(|number| number.fraction.len()),
            Facet::Bound(..) | Facet::Enumeration(_) | Facet::TimeZone { .. } | Facet::Assertion(_) => Some(0),
        };
        let Some(found) = found else { return Ok(()) };
        let holds = match facet {
            Facet::Length(length) => found == *length,
            Facet::MinLength(least) => found >= *least,
            Facet::MaxLength(most) | Facet::TotalDigits(most) | Facet::FractionDigits(most) => found <= *most,
            Facet::Bound(side, bound) => simple
                .builtin()
                .and_then(|builtin| compare(builtin, value, bound))
                .is_some_and(|order| side.allows(order)),
            Facet::Enumeration(enumeration) => self.is_listed(simple, enumeration, value, prefixes),
            Facet::TimeZone { is_required } => without_zone(value).1.is_some() == *is_required,
            // It needs a value that passes all other facets, so it is checked last.
            Facet::Assertion(_) => true,
        };
        if holds { Ok(()) } else { Err(ValueError::Facet(facet, simple, found)) }
    }

    fn is_listed(&mut self, simple: &Simple, enumeration: &Enumeration, value: &str, prefixes: Prefixes<'_>) -> bool {
        let is_short = enumeration.literals.len() <= SHORT_LIST && !simple.traits.has(Traits::PREFIXED);
        if is_short && simple.builtin().is_some() && enumeration.literals.iter().any(|literal| *literal.text == *value)
        {
            return true;
        }
        let all = || enumeration.literals.iter().map(|literal| self.canonical_literal(simple, literal)).collect();
        enumeration.canonical.get_or_init(all).contains(&self.canonical(simple, value, prefixes))
    }

    fn canonical_literal(&mut self, simple: &Simple, literal: &Literal) -> String {
        self.canonical(simple, &literal.text, &|prefix| literal.namespace_of(prefix))
    }

    fn canonical(&mut self, simple: &Simple, text: &str, prefixes: Prefixes<'_>) -> String {
        let mut spelling = String::new();
        self.push_canonical(simple, text, prefixes, &mut spelling);
        spelling
    }

    /// Adds a spelling that is equal for two values exactly when they are.
    pub(in crate::validate) fn push_canonical(
        &mut self,
        simple: &Simple,
        text: &str,
        prefixes: Prefixes<'_>,
        out: &mut String,
    ) {
        let mut separator = None;
        self.for_each_atom(simple, text, prefixes, &mut |builtin, value| {
            out.extend(separator.replace('\x02'));
            push_canonical(builtin, value, prefixes, out);
        });
    }

    /// Whether a union would give the text to this member.
    pub(in crate::validate) fn takes(&mut self, member: &Arc<Simple>, text: &str) -> bool {
        self.member(std::slice::from_ref(member), text, &|_| None).is_ok()
    }

    /// Visits the value, or each item of a list, normalised and with the type that it has in the end.
    pub(in crate::validate) fn for_each_atom(
        &mut self,
        simple: &Simple,
        text: &str,
        prefixes: Prefixes<'_>,
        visit: &mut dyn FnMut(Builtin, &str),
    ) {
        match &simple.variety {
            Variety::Atomic(builtin) => visit(*builtin, &simple.white_space.apply(text)),
            Variety::List(item) => {
                for value in text.split_ascii_whitespace() {
                    self.for_each_atom(item, value, prefixes, visit);
                }
            }
            Variety::Union(members) => match self.member(members, text, prefixes) {
                Ok(member) => self.for_each_atom(member, text, prefixes, visit),
                Err(_) => {
                    visit(Builtin { name: Symbol::EMPTY, primitive: Primitive::Text, version: XsdVersion::V1_0 }, text)
                }
            },
        }
    }
}

/// What the assertion of a simple type sees, which is `$value` and no node.
struct OnlyValue(Vec<Item<'static>>);

impl ValueTypes for OnlyValue {
    fn annotations(&self) -> Option<&dyn Annotations> {
        Some(self)
    }
}

impl Annotations for OnlyValue {
    fn push_value<'a>(&self, _: &'a Tree, _: Option<NodeId>, out: &mut Vec<Item<'a>>) -> Result<(), EvalError> {
        out.extend(self.0.iter().cloned());
        Ok(())
    }

    fn atomic_type(&self, _: NodeId) -> Option<Type> {
        None
    }

    fn is_nilled(&self, _: NodeId) -> bool {
        false
    }
}

impl Builtin {
    /// Whether this normalised text is a value of the type. In XSD 1.0, libxml2 decides.
    pub(in crate::validate) fn takes(self, value: &str) -> bool {
        let name = self.name.as_str();
        let is_name = matches!(name, "ID" | "IDREF" | "NCName" | "Name" | "NMTOKEN");
        let by_libxml = || TypedValue::parse(self.name, value).is_some();
        let is_name_char = |character| character == ':' || is_name_char(character);
        match (self.primitive, name) {
            _ if is_name && is_ascii_name(value) => true,
            _ if !self.version.is_1_1() => by_libxml(),
            (_, "ID" | "IDREF" | "NCName") => is_ncname(value),
            (_, "Name") => {
                value.starts_with(|first| first == ':' || is_name_start(first)) && value.chars().all(is_name_char)
            }
            (_, "NMTOKEN") => !value.is_empty() && value.chars().all(is_name_char),
            (Primitive::Uri, _) => true,
            (Primitive::Duration, _) => is_duration(name, value),
            (primitive, _) if primitive.is_date_or_time() => is_date_or_time(primitive, value),
            _ => by_libxml(),
        }
    }

    pub(super) fn takes_any_text(self) -> bool {
        matches!(self.name.as_str(), "anySimpleType" | "anyAtomicType" | "string" | "normalizedString" | "token")
    }
}

fn check_builtin(builtin: Builtin, value: &str, prefixes: Prefixes<'_>) -> Result<(), ValueError<'static>> {
    let is_prefixed = builtin.traits().has(Traits::PREFIXED);
    let is_valid = match builtin.primitive {
        _ if builtin.takes_any_text() => true,
        Primitive::Float | Primitive::Double if value == "+INF" && builtin.version.is_1_1() => return Ok(()),
        Primitive::Decimal | Primitive::Integer | Primitive::Float | Primitive::Double => true,
        _ if is_prefixed => {
            value.splitn(2, ':').all(|part| Builtin { name: Symbol::new("NCName"), ..builtin }.takes(part))
        }
        _ => builtin.takes(value),
    };
    if !is_valid || !is_well_spelled(builtin.primitive, value) {
        Err(ValueError::NotOfType(builtin))
    } else if is_prefixed && value.split_once(':').is_some_and(|(prefix, _)| prefixes(prefix).is_none()) {
        Err(ValueError::UnboundPrefix)
    } else {
        Ok(())
    }
}

/// In items, bytes or characters. A qualified name has none.
fn length(simple: &Simple, value: &str) -> Option<usize> {
    Some(match simple.builtin().map(|builtin| builtin.primitive) {
        None => value.split_ascii_whitespace().count(),
        Some(Primitive::QName | Primitive::Notation) => return None,
        Some(Primitive::Hex) => value.len() / 2,
        Some(Primitive::Base64) => value.bytes().filter(|byte| !b" =".contains(byte)).count() * 3 / 4,
        Some(_) => value.chars().count(),
    })
}

fn compare(builtin: Builtin, value: &str, bound: &str) -> Option<Ordering> {
    match builtin.primitive {
        Primitive::Decimal | Primitive::Integer => Some(Decimal::parse(value)?.compare(Decimal::parse(bound)?)),
        _ if value == bound => Some(Ordering::Equal),
        primitive @ (Primitive::Float | Primitive::Double) => {
            floating(primitive, value)?.partial_cmp(&floating(primitive, bound)?)
        }
        Primitive::Duration if builtin.version.is_1_1() => Duration::read(value)?.compare(Duration::read(bound)?),
        primitive if builtin.version.is_1_1() || primitive.is_part_of_date() => {
            Instant::read(builtin, value)?.compare(Instant::read(builtin, bound)?)
        }
        _ => TypedValue::parse(builtin.name, value)?.compare(&TypedValue::parse(builtin.name, bound)?),
    }
}
