//! When two texts that differ are the same value, for `=` and for all that must agree with it.
//!
//! Times are equal if they are the same instant. Numbers, dates and booleans are compared by value only where a flow or
//! an XSD gives them that type, since `007` and `7` may be two codes.

use rust_decimal::Decimal;

use super::order::Textual;
use super::{Item, Reading, Semantics, Type};

/// The same for all spellings of one value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum ValueKey {
    /// Also a boolean, as 1 or 0.
    Number(Decimal),
    Moment(Type, i128),
}

impl ValueKey {
    /// Appends a text that is the same for equal keys only, and that no XML text is.
    pub(crate) fn write(self, out: &mut String) {
        use std::fmt::Write;
        _ = match self {
            Self::Number(number) => write!(out, "\0{}", number.normalize()),
            Self::Moment(kind, instant) => write!(out, "\0{}{instant}", kind.name()),
        };
    }
}

impl<'a> Semantics<'a> {
    #[inline]
    pub(super) fn texts_are_equal(self, (a, x): Textual<'_, 'a>, (b, y): Textual<'_, 'a>) -> bool {
        x == y || (self.is_gate() && self.values_are_equal((a, x), (b, y)))
    }

    fn values_are_equal(self, (a, x): Textual<'_, 'a>, (b, y): Textual<'_, 'a>) -> bool {
        let Some(key) = self.spelled_key(x).filter(|&key| self.spelled_key(y) == Some(key)) else { return false };
        // `. = format-number(., '0.00')` asks how a number is written, so a string is never taken for one.
        let is_text = |item: &Item<'_>| {
            self.is_explicit_text(item) || matches!((item, key), (Item::String(..), ValueKey::Number(_)))
        };
        !is_text(a) && !is_text(b) && (self.is_compared_by(key, a) || self.is_compared_by(key, b))
    }

    /// The value that the text would be if it had the right type. Texts with different keys are never equal.
    #[inline]
    pub(crate) fn spelled_key(self, text: &str) -> Option<ValueKey> {
        let text = text.trim_ascii();
        let reading = match text.as_bytes() {
            _ if !self.is_gate() => return None,
            b"true" => return Some(ValueKey::Number(Decimal::ONE)),
            b"false" => return Some(ValueKey::Number(Decimal::ZERO)),
            [b'0'..=b'9' | b'+' | b'-' | b'.', ..] => Reading::of_number(text).or_else(|| Reading::of_moment(text))?,
            _ => return None,
        };
        match reading {
            Reading::Number(number) => Some(ValueKey::Number(number)),
            Reading::Moment(moment) => Some(ValueKey::Moment(moment.kind, moment.instant(self.zone))),
            _ => None,
        }
    }

    /// The value of an item that `=` compares by value.
    pub(crate) fn value_key(self, item: &Item<'a>) -> Option<ValueKey> {
        match item {
            Item::Number(number) => number.exact().map(ValueKey::Number),
            Item::Moment(moment) => Some(ValueKey::Moment(moment.kind, moment.instant(self.zone))),
            _ => {
                let key = self.spelled_key(self.textual(item).ok()??)?;
                (!self.is_explicit_text(item) && self.is_compared_by(key, item)).then_some(key)
            }
        }
    }

    fn is_compared_by(self, key: ValueKey, item: &Item<'_>) -> bool {
        // What a text function makes of a cell does not have the cell's type.
        let known = || if matches!(item, Item::String(..)) { None } else { self.known_type(item) };
        match key {
            ValueKey::Number(_) => matches!(known(), Some(Type::Integer | Type::Decimal | Type::Boolean)),
            ValueKey::Moment(Type::Date, _) => known() == Some(Type::Date),
            ValueKey::Moment(..) => true,
        }
    }
}
