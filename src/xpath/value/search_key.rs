//! Turns values into keys for an index, such that comparing the keys gives what comparing the values would.
//!
//! How two values are compared depends on both of them: untyped text is a number beside a number, and text beside
//! text. So each value has a [`Class`], a pair of classes gives a [`Scale`], and a value has a [`Key`] on that scale.
//! A pair whose comparison could fail has no scale. This file mirrors `compare.rs`, `equality.rs` and `order.rs`.

use rust_decimal::Decimal;

use super::{Comparison, Item, Number, Reading, Relation, Semantics, Type, ValueKey, decimal, quantity};

/// All that decides how a value is compared with others.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Class {
    /// An empty sequence.
    Absent,
    Blank,
    Untyped(Spelling),
    String(Spelling),
    Decimal,
    Double,
    Moment(Type),
    /// An operand of `is`, `<<` or `>>`.
    Node,
}

/// What a text is ordered as, outside the standard.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Spelling {
    /// It does not matter for this comparison, or is none of the others.
    Other,
    ExplicitText,
    Decimal,
    Moment(Type),
    Words,
}

/// How both values of a pair are read for their comparison.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scale {
    /// The comparison is false, whatever the values are.
    Never,
    /// Equality of texts, which outside the standard may also hold between two spellings of one value.
    Text,
    Codepoints,
    Decimal,
    Double,
    /// As in XPath 1.0, where text that is no number is NaN.
    LenientDouble,
    Moment(Type),
    SpelledMoment,
    Node,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Key {
    Text(Box<str>),
    Decimal(Decimal),
    /// An instant, the position of a node, or the bits of a double in an order that is that of the numbers.
    Whole(i128),
    /// Texts that spell the same number are equal only if their types say so, which the key cannot tell.
    SpelledNumber(Decimal),
    SpelledInstant(i128),
}

/// The value cannot be read on the scale, so comparing it is an error.
pub(crate) struct Unreadable;

impl Key {
    /// Whether two values with this key may still be unequal.
    pub(crate) fn is_approximate(&self) -> bool {
        matches!(self, Self::SpelledNumber(_) | Self::SpelledInstant(_))
    }

    /// NaN has no key, because it stands in no relation to anything.
    fn of_double(value: f64) -> Option<Self> {
        let magnitude = i128::from(value.abs().to_bits());
        (!value.is_nan()).then_some(Self::Whole(if value < 0.0 { -magnitude } else { magnitude }))
    }
}

impl<'a> Semantics<'a> {
    /// Returns `None` for a value of a kind that no index holds.
    pub(crate) fn class(self, item: &Item<'a>, how: Comparison, relation: Relation) -> Option<Class> {
        if how == Comparison::Node {
            return item.as_node().map(|_| Class::Node);
        }
        Some(match item {
            Item::Number(Number::Float(_)) => return None,
            Item::Number(Number::Double(_)) => Class::Double,
            Item::Number(_) => Class::Decimal,
            Item::Moment(moment) if matches!(moment.kind, Type::Date | Type::DateTime | Type::Time) => {
                Class::Moment(moment.kind)
            }
            _ if self.is_blank(item) => Class::Blank,
            _ => {
                let text = self.textual(item).ok()??;
                let orders_by_value = self.is_gate() && relation.needs_order();
                let spelling = if orders_by_value { self.spelling(item, text) } else { Spelling::Other };
                if matches!(item, Item::String(..)) { Class::String(spelling) } else { Class::Untyped(spelling) }
            }
        })
    }

    fn spelling(self, item: &Item<'a>, text: &str) -> Spelling {
        if self.is_explicit_text(item) {
            return Spelling::ExplicitText;
        }
        if decimal::parse(text).is_ok() {
            return Spelling::Decimal;
        }
        match Reading::of(text) {
            Reading::Moment(moment) => Spelling::Moment(moment.kind),
            Reading::Words if !quantity::is_like_amount(text) => Spelling::Words,
            _ => Spelling::Other,
        }
    }

    /// Returns `None` if comparing values of these classes may fail, or follows no single order.
    pub(crate) fn scale(self, a: Class, b: Class, how: Comparison, relation: Relation) -> Option<Scale> {
        use Class::{Absent, Blank, Moment, String, Untyped};
        let is_version_1 = how == Comparison::Version1;
        let casts_untyped = how != Comparison::Value || self.is_gate();
        let as_number = |class| match class {
            Class::Decimal => Some(Scale::Decimal),
            Class::Double => Some(Scale::Double),
            Untyped(_) if self.is_gate() => Some(Scale::Decimal),
            Untyped(_) if casts_untyped => Some(Scale::Double),
            _ => None,
        };
        Some(match (a, b) {
            (Absent, _) | (_, Absent) => Scale::Never,
            (Class::Node, Class::Node) => Scale::Node,
            (Blank | Untyped(_) | String(_), Blank | Untyped(_) | String(_)) if !relation.needs_order() => Scale::Text,
            (Blank, _) | (_, Blank) => Scale::Never,
            (Moment(kind), Moment(other)) if kind == other => Scale::Moment(kind),
            (Moment(kind), Untyped(_)) | (Untyped(_), Moment(kind)) if casts_untyped => Scale::Moment(kind),
            (Moment(_), _) | (_, Moment(_)) => return None,
            _ if is_version_1 => Scale::LenientDouble,
            (Untyped(x) | String(x), Untyped(y) | String(y)) => match (x, y) {
                _ if !self.is_gate() => Scale::Codepoints,
                (Spelling::ExplicitText, _) | (_, Spelling::ExplicitText) => Scale::Codepoints,
                (Spelling::Words, Spelling::Words) => Scale::Codepoints,
                (Spelling::Decimal, Spelling::Decimal) => Scale::Decimal,
                (Spelling::Moment(kind), Spelling::Moment(other)) if kind == other => Scale::SpelledMoment,
                _ => return None,
            },
            _ => match (as_number(a)?, as_number(b)?) {
                (Scale::Decimal, Scale::Decimal) => Scale::Decimal,
                _ => Scale::Double,
            },
        })
    }

    /// Returns `None` for a value that is neither equal to, less than nor greater than any other.
    pub(crate) fn search_key(self, item: &Item<'a>, scale: Scale) -> Result<Option<Key>, Unreadable> {
        let text = || self.textual(item).ok().flatten().ok_or(Unreadable);
        Ok(Some(match (scale, item) {
            (Scale::Never, _) => return Ok(None),
            (Scale::Text, _) => match self.spelled_key(text()?) {
                Some(ValueKey::Number(number)) => Key::SpelledNumber(number),
                Some(ValueKey::Moment(_, instant)) => Key::SpelledInstant(instant),
                None => Key::Text(text()?.into()),
            },
            (Scale::Codepoints, _) => Key::Text(text()?.into()),
            (Scale::Decimal, Item::Number(number)) => Key::Decimal(number.comparable_decimal().ok_or(Unreadable)?),
            (Scale::Decimal, _) => Key::Decimal(decimal::parse(text()?).map_err(|_| Unreadable)?),
            (Scale::Double, _) => return Ok(Key::of_double(self.number(item).map_err(|_| Unreadable)?.to_double())),
            (Scale::LenientDouble, _) => return Ok(Key::of_double(self.double_or_nan(item))),
            (Scale::Moment(kind), _) => match self.cast(item, kind) {
                Ok(Item::Moment(moment)) => Key::Whole(moment.instant(self.zone)),
                _ => return Err(Unreadable),
            },
            (Scale::SpelledMoment, _) => match Reading::of(text()?) {
                Reading::Moment(moment) => Key::Whole(moment.instant(self.zone)),
                _ => return Err(Unreadable),
            },
            (Scale::Node, _) => Key::Whole(item.as_node().ok_or(Unreadable)?.index() as i128),
        }))
    }

    /// Whether `=` treats these two texts alike, whatever they are compared with.
    pub(crate) fn are_interchangeable(self, a: &Item<'a>, b: &Item<'a>) -> bool {
        self.textual(a) == self.textual(b)
            && a.atomic_type() == b.atomic_type()
            && self.known_type(a) == self.known_type(b)
    }
}
