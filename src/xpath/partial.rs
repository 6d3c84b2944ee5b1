//! Partial aggregates: what some of the records contribute to a count, a sum, a minimum or a maximum.

use rust_decimal::Decimal;

use super::error::Outcome;
use super::value::{Moment, Number, Operator, Reading, Semantics, Text, Type, calendar, decimal};
use super::{Dialect, EvalError, Item};
use crate::model::Origin;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Aggregate {
    Count,
    Exists,
    Empty,
    Sum,
    Average,
    Least,
    Greatest,
}

impl Aggregate {
    pub(super) fn named(function: &str) -> Option<Self> {
        Some(match function {
            "count" => Self::Count,
            "exists" => Self::Exists,
            "empty" => Self::Empty,
            "sum" => Self::Sum,
            "avg" => Self::Average,
            "min" => Self::Least,
            "max" => Self::Greatest,
            _ => return None,
        })
    }
}

/// The longest text that fits while a partial aggregate stays 24 bytes in size.
const SHORT_TEXT: usize = 21;

/// The aggregate over some records. The default is the aggregate over no records.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(crate) struct PartialAggregate(State);

const _: () = assert!(size_of::<PartialAggregate>() <= 24);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
enum State {
    #[default]
    Nothing,
    Count(u64),
    Sum {
        value: Decimal,
        terms: u32,
        exact: bool,
    },
    Number {
        value: Decimal,
        greatest: bool,
    },
    /// Padded with zeros, which no XML text holds, so that arrays order as their texts do.
    Text {
        bytes: [u8; SHORT_TEXT],
        greatest: bool,
    },
    /// A date or a time. Its fields stand side by side, as a [`Moment`] here would make a partial aggregate larger.
    Moment {
        kind: Type,
        /// In UTC.
        seconds: i64,
        nanos: u32,
        /// Minutes ahead of UTC, also where the text has no time zone.
        offset: i16,
        zone: ZoneSpelling,
        /// The digits of the fraction of a second.
        places: u8,
        greatest: bool,
    },
    /// More than a partial aggregate can hold. Only the whole document gives the value, or the error with its place.
    Unrepresentable,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum ZoneSpelling {
    Absent,
    Z,
    Offset,
}

impl PartialAggregate {
    /// Combines two partial aggregates. Of two equal extremes, such as `5.0` and `5.00`, that of `self` is kept.
    #[inline]
    #[must_use]
    pub(crate) fn merge(self, other: Self) -> Self {
        Self(match (self.0, other.0) {
            (state, State::Nothing) | (State::Nothing, state) => state,
            (State::Count(a), State::Count(b)) => State::Count(a + b),
            (State::Sum { value: a, terms, exact }, State::Sum { value: b, terms: more, exact: also_exact }) => {
                let exact = exact && also_exact;
                let sum = if exact { decimal::add(a, b) } else { a.checked_add(b) };
                sum.zip(terms.checked_add(more)).map_or(State::Unrepresentable, |(value, terms)| State::Sum {
                    value,
                    terms,
                    exact,
                })
            }
            (State::Number { value: a, greatest }, State::Number { value: b, .. }) => {
                State::Number { value: extreme(a, b, greatest), greatest }
            }
            (State::Text { bytes: a, greatest }, State::Text { bytes: b, .. }) => {
                State::Text { bytes: extreme(a, b, greatest), greatest }
            }
            (
                a @ State::Moment { kind, seconds, nanos, greatest, .. },
                b @ State::Moment { kind: other_kind, seconds: other_seconds, nanos: other_nanos, .. },
            ) if kind == other_kind => {
                let own = (seconds, nanos);
                if extreme(own, (other_seconds, other_nanos), greatest) == own { a } else { b }
            }
            _ => State::Unrepresentable,
        })
    }

    /// Packs a count or an ordinary sum into two numbers: its shape (terms, sign and scale) and its digits.
    /// Neighbouring records mostly have the same shape, which compresses well.
    #[inline]
    pub(crate) fn packed(self) -> Option<(u64, u64)> {
        match self.0 {
            State::Nothing => Some((0, 0)),
            State::Count(count) => Some((0, count)),
            State::Sum { value, terms, exact: true } => {
                let shape = u64::from(terms) << 6 | u64::from(value.mantissa() < 0) << 5 | u64::from(value.scale());
                Some((shape, value.mantissa().unsigned_abs().try_into().ok()?))
            }
            _ => None,
        }
    }

    /// What [`Self::merge`] gives, packed, if both have one sign and as many places.
    #[inline]
    pub(crate) fn merge_packed((shape, digits): (u64, u64), (other, more): (u64, u64)) -> Option<(u64, u64)> {
        let terms = u32::try_from((shape >> 6) + (other >> 6)).ok().filter(|_| shape & 63 == other & 63)?;
        Some((u64::from(terms) << 6 | shape & 63, digits.checked_add(more)?))
    }

    /// Undoes [`Self::packed`].
    #[inline]
    pub(crate) fn unpacked(shape: u64, digits: u64) -> Self {
        Self(match (shape, digits) {
            (0, 0) => State::Nothing,
            (0, count) => State::Count(count),
            _ => {
                let (is_negative, places) = (shape >> 5 & 1 == 1, (shape & 31) as u32);
                let value = Decimal::from_parts(digits as u32, (digits >> 32) as u32, 0, is_negative, places);
                State::Sum { value, terms: (shape >> 6) as u32, exact: true }
            }
        })
    }

    #[inline]
    pub(super) fn of(aggregate: Aggregate, semantics: Semantics<'_>, items: &[Item<'_>]) -> Outcome<Self> {
        if matches!(aggregate, Aggregate::Count | Aggregate::Exists | Aggregate::Empty) {
            return Ok(Self(if items.is_empty() { State::Nothing } else { State::Count(items.len() as u64) }));
        }
        let mut values = items.iter().filter(|item| !semantics.is_blank(item));
        values.try_fold(Self::default(), |partial, item| Ok(partial.merge(Self(state(aggregate, semantics, item)?))))
    }

    /// The value of the aggregate.
    pub(super) fn value(self, aggregate: Aggregate) -> Outcome<Option<Item<'static>>> {
        Ok(Some(match (self.0, aggregate) {
            (State::Unrepresentable, _) => return Err(EvalError::OutOfReach),
            (state, Aggregate::Exists) => (state != State::Nothing).into(),
            (state, Aggregate::Empty) => (state == State::Nothing).into(),
            (State::Nothing, Aggregate::Count | Aggregate::Sum) => Item::integer(0),
            (State::Nothing, _) => return Ok(None),
            (State::Count(count), _) => (count as usize).into(),
            (State::Sum { value, terms, exact }, _) => {
                let sum = if exact { Number::Decimal(value) } else { Number::Inexact(value) };
                let average = || sum.apply(Operator::Divide, Number::integer(terms.into()), Dialect::Gate);
                Item::Number(if aggregate == Aggregate::Average { average()? } else { sum })
            }
            (State::Number { value, .. }, _) => Item::Number(Number::Decimal(value)),
            (State::Moment { kind, seconds, nanos, offset, zone, places, .. }, _) => {
                let mut text =
                    Moment { kind, seconds: seconds + i64::from(offset) * 60, nanos: 0, zone: None }.to_string();
                if places > 0 {
                    text += &format!(".{nanos:09}")[..=usize::from(places)];
                }
                let (sign, minutes) = (if offset < 0 { '-' } else { '+' }, offset.abs());
                match zone {
                    ZoneSpelling::Absent => {}
                    ZoneSpelling::Z => text.push('Z'),
                    ZoneSpelling::Offset => text += &format!("{sign}{:02}:{:02}", minutes / 60, minutes % 60),
                }
                Item::Untyped(Text::copied(&text, Origin::UNKNOWN))
            }
            (State::Text { bytes, .. }, _) => {
                Item::Untyped(Text::copied(String::from_utf8_lossy(&bytes).trim_end_matches('\0'), Origin::UNKNOWN))
            }
        }))
    }
}

fn extreme<T: Ord>(a: T, b: T, greatest: bool) -> T {
    if (greatest && b > a) || (!greatest && b < a) { b } else { a }
}

/// The partial aggregate of one value.
#[inline(always)]
fn state(aggregate: Aggregate, semantics: Semantics<'_>, item: &Item<'_>) -> Outcome<State> {
    let (adds, greatest) = (matches!(aggregate, Aggregate::Sum | Aggregate::Average), aggregate == Aggregate::Greatest);
    let number = match (item, semantics.untyped(item)?) {
        (_, Some(text)) if !adds && !semantics.spells_number(item) => {
            return Ok(state_of_text(text, semantics, greatest));
        }
        (Item::Number(_), _) | (_, Some(_)) => semantics.number(item)?,
        _ => return Ok(State::Unrepresentable),
    };
    Ok(match (number, number.exact()) {
        (Number::Inexact(value), _) if adds => State::Sum { value, terms: 1, exact: false },
        (_, Some(value)) if adds => State::Sum { value, terms: 1, exact: true },
        (_, Some(value)) => State::Number { value, greatest },
        (_, None) => State::Unrepresentable,
    })
}

/// The partial aggregate of a text that is no decimal in a minimum or a maximum, if the text can be made again from it.
fn state_of_text(text: &str, semantics: Semantics<'_>, greatest: bool) -> State {
    match Reading::of(text) {
        Reading::Words if text.len() <= SHORT_TEXT => {
            let mut bytes = [0; SHORT_TEXT];
            bytes[..text.len()].copy_from_slice(text.as_bytes());
            State::Text { bytes, greatest }
        }
        Reading::Moment(Moment { kind, seconds, nanos, zone }) => {
            let fraction = text.split_once('.').map_or("", |(_, fraction)| fraction);
            let places = fraction.bytes().take_while(u8::is_ascii_digit).count();
            let is_hour_24 = text.contains("T24") || (kind == Type::Time && text.starts_with("24"));
            if !calendar::is_plain(kind, text) || places > 9 || is_hour_24 || text.ends_with("-00:00") {
                return State::Unrepresentable;
            }
            let offset = zone.unwrap_or(semantics.zone);
            let zone = match zone {
                None => ZoneSpelling::Absent,
                Some(_) if text.ends_with('Z') => ZoneSpelling::Z,
                Some(_) => ZoneSpelling::Offset,
            };
            let seconds = seconds - i64::from(offset) * 60;
            State::Moment { kind, seconds, nanos, offset, zone, places: places as u8, greatest }
        }
        _ => State::Unrepresentable,
    }
}
