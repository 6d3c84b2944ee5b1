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
        let is_by_value = self.has_type_of(key, a) || self.has_type_of(key, b) || is_time(key, x) && is_time(key, y);
        !is_text(a) && !is_text(b) && is_by_value
    }

    /// The value that the text would be if it had the right type. Texts with different keys are never equal.
    #[inline]
    pub(crate) fn spelled_key(self, text: &str) -> Option<ValueKey> {
        let text = text.trim_ascii();
        let reading = match text.as_bytes() {
            _ if !self.is_gate() => return None,
            b"true" => return Some(ValueKey::Number(Decimal::ONE)),
            b"false" => return Some(ValueKey::Number(Decimal::ZERO)),
            [b'0'..=b'9' | b'+' | b'-' | b'.', ..] | [_, _, _, b',', ..] => {
                Reading::of_number(text).or_else(|| Reading::of_moment(text))?
            }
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
                let text = self.textual(item).ok()??;
                let key = self.spelled_key(text)?;
                (!self.is_explicit_text(item) && (is_time(key, text) || self.has_type_of(key, item))).then_some(key)
            }
        }
    }

    fn has_type_of(self, key: ValueKey, item: &Item<'_>) -> bool {
        // What a text function makes of a cell does not have the cell's type.
        let known = || if matches!(item, Item::String(..)) { None } else { self.known_type(item) };
        match key {
            ValueKey::Number(_) => matches!(known(), Some(Type::Integer | Type::Decimal | Type::Boolean)),
            ValueKey::Moment(kind, _) => known() == Some(kind),
        }
    }
}

/// Whether its spelling alone shows a text to be a time, or a date with one. `1:10` may as well be a scale or a verse.
fn is_time(key: ValueKey, text: &str) -> bool {
    let lacks_seconds = || text.trim_ascii().split_once(':').is_some_and(|(_, rest)| rest.len() == 2);
    matches!(key, ValueKey::Moment(kind, _) if kind != Type::Date && !(kind == Type::Time && lacks_seconds()))
}
