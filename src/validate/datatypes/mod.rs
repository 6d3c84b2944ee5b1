//! The simple types of XSD: whether a value is valid, what is wrong with it, and when two values are equal.
//!
//! Most values pass a [`CompiledType`], and are checked only there. Any other is also given to libxml2, which decides,
//! except where it is known to be wrong: on patterns, three spellings, very long decimals, fixed values, and unions
//! whose members it sees without their patterns. libxml2 sees no value of XSD 1.1.

mod assertion;
mod builtin;
mod canonical;
mod check;
mod compiled;
mod parameters;
mod pattern;
mod spelling;
mod temporal;
mod typed;
mod wording;

use std::borrow::Cow;
use std::cmp::Ordering;
use std::sync::{Arc, OnceLock};

use hashbrown::HashSet;

pub(super) use assertion::{Assertion, Failed};
pub(super) use builtin::{Builtin, Primitive, builtin_names, builtins, builtins_of};
pub(super) use check::{ValueError, Values, Verdict};
pub(super) use compiled::CompiledType;
pub(super) use pattern::Pattern;
pub(super) use spelling::is_long_number;
pub(super) use typed::{atomic_type, push_typed_value};
pub(super) use wording::{explain, summarize};

use crate::model::Symbol;

/// The namespace of each prefix, where a value stands.
pub(super) type Prefixes<'a> = &'a dyn Fn(&str) -> Option<Symbol>;

/// A simple type, with all that it inherits.
#[derive(Debug, Clone)]
pub(super) struct Simple {
    pub variety: Variety,
    pub white_space: WhiteSpace,
    /// Those of the last restriction come first.
    pub facets: Vec<Facet>,
    pub patterns: Vec<Arc<Pattern>>,
    pub traits: Traits,
}

#[derive(Debug, Clone)]
pub(super) enum Variety {
    Atomic(Builtin),
    List(Arc<Simple>),
    Union(Vec<Arc<Simple>>),
}

/// What is found in a type, its items or its members.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Traits(u8);

impl Traits {
    /// A pattern or a spelling that is checked beside libxml2.
    pub(super) const OWN_CHECK: Self = Self(1);
    pub(super) const DECIMAL: Self = Self(2);
    pub(super) const UNION: Self = Self(4);
    /// ID or IDREF.
    pub(super) const IDENTIFIER: Self = Self(8);
    /// QName or NOTATION.
    pub(super) const PREFIXED: Self = Self(16);
    /// A bound that libxml2 does not see, or compares wrongly.
    pub(super) const WITHHELD_BOUND: Self = Self(32);
    /// A pattern that only libxml2 can read.
    pub(super) const FOREIGN_PATTERN: Self = Self(64);
    /// ENTITY, whose values depend on the document.
    pub(super) const ENTITY: Self = Self(128);

    pub(super) fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub(super) fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Simple {
    pub(super) fn new(variety: Variety) -> Self {
        let (white_space, traits) = match &variety {
            Variety::Atomic(builtin) => (WhiteSpace::Collapse, builtin.traits()),
            Variety::List(item) => (WhiteSpace::Collapse, item.traits),
            Variety::Union(members) => {
                (WhiteSpace::Preserve, members.iter().fold(Traits::UNION, |traits, member| traits.with(member.traits)))
            }
        };
        Self { variety, white_space, facets: Vec::new(), patterns: Vec::new(), traits }
    }

    pub(super) fn builtin(&self) -> Option<Builtin> {
        match self.variety {
            Variety::Atomic(builtin) => Some(builtin),
            _ => None,
        }
    }
}

#[derive(Debug, Clone)]
pub(super) enum Facet {
    Length(usize),
    MinLength(usize),
    MaxLength(usize),
    TotalDigits(usize),
    FractionDigits(usize),
    Bound(Side, Arc<str>),
    Enumeration(Arc<Enumeration>),
    /// `explicitTimezone`.
    TimeZone {
        is_required: bool,
    },
    Assertion(Arc<Assertion>),
}

/// Where a value must lie, seen from a bound.
#[derive(Debug, Clone, Copy)]
pub(super) enum Side {
    AtLeast,
    Above,
    AtMost,
    Below,
}

impl Side {
    /// Whether a value that compares so with the bound lies on this side of it.
    #[inline]
    fn allows(self, order: Ordering) -> bool {
        match self {
            Self::AtLeast => order.is_ge(),
            Self::Above => order.is_gt(),
            Self::AtMost => order.is_le(),
            Self::Below => order.is_lt(),
        }
    }
}

#[derive(Debug)]
pub(super) struct Enumeration {
    pub literals: Vec<Literal>,
    pub canonical: OnceLock<HashSet<String>>,
}

/// A value as the schema writes it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Literal {
    pub text: Box<str>,
    /// The prefixes in it, with their namespaces.
    pub bindings: Box<[(Symbol, Symbol)]>,
}

impl Literal {
    pub(super) fn namespace_of(&self, prefix: &str) -> Option<Symbol> {
        self.bindings.iter().find(|(bound, _)| bound.as_str() == prefix).map(|&(_, namespace)| namespace)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum WhiteSpace {
    Preserve,
    Replace,
    Collapse,
}

impl WhiteSpace {
    #[inline]
    pub(super) fn apply(self, text: &str) -> Cow<'_, str> {
        // White space is all that XML allows up to U+0020.
        if self == Self::Preserve || text.bytes().all(|byte| byte > b' ') {
            return Cow::Borrowed(text);
        }
        let text = if self == Self::Collapse { text.trim_ascii() } else { text };
        if text.bytes().all(|byte| byte >= b' ') && (self == Self::Replace || !text.contains("  ")) {
            return Cow::Borrowed(text);
        }
        if self == Self::Replace {
            return Cow::Owned(text.replace(['\t', '\n', '\r'], " "));
        }
        Cow::Owned(text.split_ascii_whitespace().flat_map(|word| [" ", word]).skip(1).collect())
    }
}
