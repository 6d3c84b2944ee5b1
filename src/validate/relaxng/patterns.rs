//! Simplified patterns, interned so that equal patterns have equal numbers.
//!
//! The constructors apply the rules for `notAllowed` and `empty` (sections 4.20 and 4.21 of the specification). A choice
//! is a sorted set, which keeps the number of derivatives finite. A set of leaves is therefore written as their choice.

use std::ops::BitOr;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;

/// The most patterns and alternatives that a table holds, which is some hundred megabytes.
pub(super) const MOST_SIZE: usize = 6_000_000;

/// A pattern has a higher number than its parts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct PatternId(u32);

pub(super) const NOT_ALLOWED: PatternId = PatternId(0);
pub(super) const EMPTY: PatternId = PatternId(1);
pub(super) const TEXT: PatternId = PatternId(2);

impl PatternId {
    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

/// The plain numbers are positions in the lists of the schema.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Pattern {
    NotAllowed,
    Empty,
    Text,
    Choice(Arc<[PatternId]>),
    Group(PatternId, PatternId),
    Interleave(PatternId, PatternId),
    OneOrMore(PatternId),
    Element {
        definition: usize,
    },
    Attribute {
        names: usize,
        value: PatternId,
    },
    List(PatternId),
    Data {
        datatype: usize,
        except: PatternId,
    },
    Value {
        literal: usize,
    },
    /// What is left of the content of this element pattern. An element that several patterns may match is validated
    /// against the choice of their contents, and those that are left at its end say which have matched.
    Content {
        rest: PatternId,
        element: PatternId,
    },
}

/// The kinds of pattern that occur in a pattern, not counting the insides of its leaves.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Kinds(u16);

impl Kinds {
    pub(super) const EMPTY: Self = Self(1);
    pub(super) const TEXT: Self = Self(2);
    pub(super) const GROUP: Self = Self(4);
    pub(super) const INTERLEAVE: Self = Self(8);
    pub(super) const ONE_OR_MORE: Self = Self(16);
    pub(super) const ELEMENT: Self = Self(32);
    pub(super) const ATTRIBUTE: Self = Self(64);
    pub(super) const LIST: Self = Self(128);
    /// `data` or `value`.
    pub(super) const DATA: Self = Self(256);
    /// The leaves that match a whole value.
    pub(super) const VALUES: Self = Self(Self::LIST.0 | Self::DATA.0);

    pub(super) fn has(self, any_of: Self) -> bool {
        self.0 & any_of.0 != 0
    }
}

impl BitOr for Kinds {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

#[derive(Clone)]
struct Entry {
    id: PatternId,
    pattern: Pattern,
    kinds: Kinds,
    is_nullable: bool,
    /// The lowest and the highest of its leaves, apart from `empty` and `text`, which stand everywhere.
    span: Option<(PatternId, PatternId)>,
}

/// Which leaves of a pattern are meant.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Reach {
    /// Those that can match the next child.
    First,
    All,
}

#[derive(Clone)]
pub(super) struct Patterns {
    entries: Vec<Entry>,
    ids: HashMap<Pattern, PatternId>,
    size: usize,
}

/// Runs a step of a recursion whose depth a schema decides, on a new stack if this one is nearly used up.
pub(super) fn deeper<T>(step: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 4 << 20, step)
}

impl Patterns {
    pub(super) fn new() -> Self {
        let mut patterns = Self { entries: Vec::new(), ids: HashMap::new(), size: 0 };
        for pattern in [Pattern::NotAllowed, Pattern::Empty, Pattern::Text] {
            patterns.intern(pattern);
        }
        patterns
    }

    #[inline]
    pub(super) fn get(&self, id: PatternId) -> &Pattern {
        &self.entries[id.index()].pattern
    }

    #[inline]
    pub(super) fn kinds(&self, id: PatternId) -> Kinds {
        self.entries[id.index()].kinds
    }

    /// Whether it matches no content at all.
    #[inline]
    pub(super) fn is_nullable(&self, id: PatternId) -> bool {
        self.entries[id.index()].is_nullable
    }

    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    /// How many patterns and alternatives it holds.
    pub(super) fn size(&self) -> usize {
        self.size
    }

    /// A full table gives `notAllowed` for each new pattern, so nothing that was made since can be trusted.
    pub(super) fn is_full(&self) -> bool {
        self.size > MOST_SIZE
    }

    /// The members of a choice. Any other pattern is its own only alternative, and `notAllowed` has none.
    #[inline]
    pub(super) fn alternatives(&self, id: PatternId) -> &[PatternId] {
        let entry = &self.entries[id.index()];
        match &entry.pattern {
            Pattern::NotAllowed => &[],
            Pattern::Choice(alternatives) => alternatives,
            _ => std::slice::from_ref(&entry.id),
        }
    }

    pub(super) fn is_among(&self, leaf: PatternId, set: PatternId) -> bool {
        self.alternatives(set).binary_search(&leaf).is_ok()
    }

    /// False if none of these sorted leaves occurs in the pattern. Leaves are numbered in the order of the schema, so
    /// this leads straight to one among thousands.
    #[inline]
    pub(super) fn may_hold(&self, id: PatternId, leaves: &[PatternId]) -> bool {
        let Entry { span, kinds, .. } = self.entries[id.index()];
        let is_in_span = |(lowest, highest)| {
            leaves.get(leaves.partition_point(|&leaf| leaf < lowest)).is_some_and(|&leaf| leaf <= highest)
        };
        span.is_some_and(is_in_span) || (leaves.first() == Some(&TEXT) && kinds.has(Kinds::TEXT))
    }

    /// The patterns that it is made of. A leaf has none.
    pub(super) fn parts(&self, id: PatternId) -> SmallVec<[PatternId; 2]> {
        parts_of(self.get(id))
    }

    /// Visits each pattern in `top` once, but passes over those that are not wanted and what is in them.
    pub(super) fn walk(
        &self,
        top: PatternId,
        reach: Reach,
        is_wanted: impl Fn(PatternId) -> bool,
        mut visit: impl FnMut(PatternId),
    ) {
        let mut seen = HashSet::new();
        let mut waiting = vec![top];
        while let Some(id) = waiting.pop() {
            if !is_wanted(id) || !seen.insert(id) {
                continue;
            }
            visit(id);
            match *self.get(id) {
                Pattern::Group(first, _) if reach == Reach::First && !self.is_nullable(first) => waiting.push(first),
                _ => waiting.extend(self.parts(id)),
            }
        }
    }

    /// The leaves of these kinds, in the order of the schema.
    pub(super) fn leaves(&self, top: PatternId, kinds: Kinds, reach: Reach) -> Vec<PatternId> {
        self.leaves_where(top, reach, |id| self.kinds(id).has(kinds))
    }

    /// Those of these sorted leaves that occur in `top`.
    pub(super) fn leaves_among(&self, top: PatternId, sorted: &[PatternId], reach: Reach) -> Vec<PatternId> {
        self.leaves_where(top, reach, |id| self.may_hold(id, sorted))
    }

    fn leaves_where(&self, top: PatternId, reach: Reach, is_wanted: impl Fn(PatternId) -> bool) -> Vec<PatternId> {
        let mut leaves = Vec::new();
        self.walk(top, reach, is_wanted, |id| {
            if self.get(id).is_leaf() {
                leaves.push(id);
            }
        });
        leaves.sort_unstable();
        leaves
    }

    pub(super) fn choice(&mut self, of: impl IntoIterator<Item = PatternId>) -> PatternId {
        let mut all = SmallVec::<[PatternId; 8]>::new();
        let mut tidy_at = 1 << 16;
        for id in of {
            all.extend_from_slice(self.alternatives(id));
            // Many choices with the same members must not take the room of all their copies.
            if all.len() > tidy_at {
                all.sort_unstable();
                all.dedup();
                tidy_at += all.len();
            }
        }
        all.sort_unstable();
        all.dedup();
        match all[..] {
            [] => NOT_ALLOWED,
            [only] => only,
            _ => self.intern(Pattern::Choice(all[..].into())),
        }
    }

    /// The number of the pattern, after simplifying it.
    pub(super) fn add(&mut self, pattern: Pattern) -> PatternId {
        match pattern {
            Pattern::Choice(alternatives) => self.choice(alternatives.iter().copied()),
            Pattern::Group(one, other) | Pattern::Interleave(one, other) if one.min(other) == NOT_ALLOWED => {
                NOT_ALLOWED
            }
            Pattern::Group(one, other) | Pattern::Interleave(one, other) if one.min(other) == EMPTY => one.max(other),
            Pattern::OneOrMore(inner @ (NOT_ALLOWED | EMPTY)) => inner,
            Pattern::Attribute { value: NOT_ALLOWED, .. }
            | Pattern::List(NOT_ALLOWED)
            | Pattern::Content { rest: NOT_ALLOWED, .. } => NOT_ALLOWED,
            pattern => self.intern(pattern),
        }
    }

    fn intern(&mut self, pattern: Pattern) -> PatternId {
        if let Some(&known) = self.ids.get(&pattern) {
            return known;
        }
        if self.is_full() {
            return NOT_ALLOWED;
        }
        let parts = parts_of(&pattern);
        let all_nullable = parts.iter().all(|&part| self.is_nullable(part));
        let (own, is_nullable) = match pattern {
            Pattern::NotAllowed => (Kinds::default(), false),
            Pattern::Empty => (Kinds::EMPTY, true),
            Pattern::Text => (Kinds::TEXT, true),
            Pattern::Choice(_) => (Kinds::default(), parts.iter().any(|&part| self.is_nullable(part))),
            Pattern::Group(..) => (Kinds::GROUP, all_nullable),
            Pattern::Interleave(..) => (Kinds::INTERLEAVE, all_nullable),
            Pattern::OneOrMore(_) => (Kinds::ONE_OR_MORE, all_nullable),
            Pattern::Content { .. } => (Kinds::default(), all_nullable),
            Pattern::Element { .. } => (Kinds::ELEMENT, false),
            Pattern::Attribute { .. } => (Kinds::ATTRIBUTE, false),
            Pattern::List(_) => (Kinds::LIST, false),
            Pattern::Data { .. } | Pattern::Value { .. } => (Kinds::DATA, false),
        };
        let kinds = parts.iter().fold(own, |kinds, &part| kinds | self.kinds(part));
        let id = PatternId(self.entries.len() as u32);
        let spans = parts.iter().filter_map(|part| self.entries[part.index()].span);
        let of_parts = spans.reduce(|one, other| (one.0.min(other.0), one.1.max(other.1)));
        let span = if pattern.is_leaf() && id > TEXT { Some((id, id)) } else { of_parts };
        self.size += 1 + parts.len();
        self.ids.insert(pattern.clone(), id);
        self.entries.push(Entry { id, pattern, kinds, is_nullable, span });
        id
    }
}

impl Pattern {
    #[inline]
    pub(super) fn is_leaf(&self) -> bool {
        !matches!(
            self,
            Self::Choice(_) | Self::Group(..) | Self::Interleave(..) | Self::OneOrMore(_) | Self::Content { .. }
        )
    }

    /// The same pattern with other parts.
    pub(super) fn with_parts(&self, mut new: impl FnMut(PatternId) -> PatternId) -> Self {
        match *self {
            Self::Choice(ref alternatives) => Self::Choice(alternatives.iter().map(|&part| new(part)).collect()),
            Self::Group(one, other) => Self::Group(new(one), new(other)),
            Self::Interleave(one, other) => Self::Interleave(new(one), new(other)),
            Self::OneOrMore(inner) => Self::OneOrMore(new(inner)),
            Self::Content { rest, element } => Self::Content { rest: new(rest), element },
            _ => self.clone(),
        }
    }
}

fn parts_of(pattern: &Pattern) -> SmallVec<[PatternId; 2]> {
    match *pattern {
        Pattern::Choice(ref alternatives) => SmallVec::from_slice(alternatives),
        Pattern::Group(one, other) | Pattern::Interleave(one, other) => SmallVec::from_buf([one, other]),
        Pattern::OneOrMore(inner) | Pattern::Content { rest: inner, .. } => SmallVec::from_slice(&[inner]),
        _ => SmallVec::new(),
    }
}
