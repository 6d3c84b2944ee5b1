//! The part of a total that some records add.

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

/// The most bytes that keep a share at 24.
const SHORT_TEXT: usize = 21;

/// The default is that of no records.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(crate) struct PartialAggregate(Held);

const _: () = assert!(size_of::<PartialAggregate>() <= 24);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
enum Held {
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
    /// A date or a time. Its fields stand side by side, as a [`Moment`] here would make a share larger.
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
    /// More than a share can hold. Only the whole document gives the value, or the error with its place.
    Untold,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum ZoneSpelling {
    Absent,
    Z,
    Offset,
}

impl PartialAggregate {
    /// The share of both. Of two equal extremes, such as `5.0` and `5.00`, that of `self` stays.
    #[inline]
    #[must_use]
    pub(crate) fn merge(self, other: Self) -> Self {
        Self(match (self.0, other.0) {
            (held, Held::Nothing) | (Held::Nothing, held) => held,
            (Held::Count(a), Held::Count(b)) => Held::Count(a + b),
            (Held::Sum { value: a, terms, exact }, Held::Sum { value: b, terms: more, exact: also_exact }) => {
                let exact = exact && also_exact;
                let sum = if exact { decimal::add(a, b) } else { a.checked_add(b) };
                sum.zip(terms.checked_add(more)).map_or(Held::Untold, |(value, terms)| Held::Sum {
                    value,
                    terms,
                    exact,
                })
            }
            (Held::Number { value: a, greatest }, Held::Number { value: b, .. }) => {
                Held::Number { value: extreme(a, b, greatest), greatest }
            }
            (Held::Text { bytes: a, greatest }, Held::Text { bytes: b, .. }) => {
                Held::Text { bytes: extreme(a, b, greatest), greatest }
            }
            (
                a @ Held::Moment { kind, seconds, nanos, greatest, .. },
                b @ Held::Moment { kind: other_kind, seconds: other_seconds, nanos: other_nanos, .. },
            ) if kind == other_kind => {
                let own = (seconds, nanos);
                if extreme(own, (other_seconds, other_nanos), greatest) == own { a } else { b }
            }
            _ => Held::Untold,
        })
    }

    /// The share as its shape and its digits, if it is a count or an ordinary sum. Neighbours mostly have one shape.
    #[inline]
    pub(crate) fn packed(self) -> Option<(u64, u64)> {
        match self.0 {
            Held::Nothing => Some((0, 0)),
            Held::Count(count) => Some((0, count)),
            Held::Sum { value, terms, exact: true } => {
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
            (0, 0) => Held::Nothing,
            (0, count) => Held::Count(count),
            _ => {
                let (is_negative, places) = (shape >> 5 & 1 == 1, (shape & 31) as u32);
                let value = Decimal::from_parts(digits as u32, (digits >> 32) as u32, 0, is_negative, places);
                Held::Sum { value, terms: (shape >> 6) as u32, exact: true }
            }
        })
    }

    #[inline]
    pub(super) fn of(aggregate: Aggregate, semantics: Semantics<'_>, items: &[Item<'_>]) -> Outcome<Self> {
        if matches!(aggregate, Aggregate::Count | Aggregate::Exists | Aggregate::Empty) {
            return Ok(Self(if items.is_empty() { Held::Nothing } else { Held::Count(items.len() as u64) }));
        }
        let mut values = items.iter().filter(|item| !semantics.is_blank(item));
        values.try_fold(Self::default(), |partial, item| Ok(partial.merge(Self(held(aggregate, semantics, item)?))))
    }

    /// The value of the aggregate.
    pub(super) fn value(self, aggregate: Aggregate) -> Outcome<Option<Item<'static>>> {
        Ok(Some(match (self.0, aggregate) {
            (Held::Untold, _) => return Err(EvalError::OutOfReach),
            (held, Aggregate::Exists) => (held != Held::Nothing).into(),
            (held, Aggregate::Empty) => (held == Held::Nothing).into(),
            (Held::Nothing, Aggregate::Count | Aggregate::Sum) => Item::integer(0),
            (Held::Nothing, _) => return Ok(None),
            (Held::Count(count), _) => (count as usize).into(),
            (Held::Sum { value, terms, exact }, _) => {
                let sum = if exact { Number::Decimal(value) } else { Number::Inexact(value) };
                let average = || sum.apply(Operator::Divide, Number::integer(terms.into()), Dialect::Gate);
                Item::Number(if aggregate == Aggregate::Average { average()? } else { sum })
            }
            (Held::Number { value, .. }, _) => Item::Number(Number::Decimal(value)),
            (Held::Moment { kind, seconds, nanos, offset, zone, places, .. }, _) => {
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
            (Held::Text { bytes, .. }, _) => {
                Item::Untyped(Text::copied(String::from_utf8_lossy(&bytes).trim_end_matches('\0'), Origin::UNKNOWN))
            }
        }))
    }
}

fn extreme<T: Ord>(a: T, b: T, greatest: bool) -> T {
    if (greatest && b > a) || (!greatest && b < a) { b } else { a }
}

/// The share of one value.
#[inline(always)]
fn held(aggregate: Aggregate, semantics: Semantics<'_>, item: &Item<'_>) -> Outcome<Held> {
    let (adds, greatest) = (matches!(aggregate, Aggregate::Sum | Aggregate::Average), aggregate == Aggregate::Greatest);
    let number = match (item, semantics.untyped(item)?) {
        (_, Some(text)) if !adds && !semantics.spells_number(item) => return Ok(held_text(text, semantics, greatest)),
        (Item::Number(_), _) | (_, Some(_)) => semantics.number(item)?,
        _ => return Ok(Held::Untold),
    };
    Ok(match (number, number.exact()) {
        (Number::Inexact(value), _) if adds => Held::Sum { value, terms: 1, exact: false },
        (_, Some(value)) if adds => Held::Sum { value, terms: 1, exact: true },
        (_, Some(value)) => Held::Number { value, greatest },
        (_, None) => Held::Untold,
    })
}

/// The share of a text that is no decimal in a minimum or a maximum, if the text can be made again from it.
fn held_text(text: &str, semantics: Semantics<'_>, greatest: bool) -> Held {
    match Reading::of(text) {
        Reading::Words if text.len() <= SHORT_TEXT => {
            let mut bytes = [0; SHORT_TEXT];
            bytes[..text.len()].copy_from_slice(text.as_bytes());
            Held::Text { bytes, greatest }
        }
        Reading::Moment(Moment { kind, seconds, nanos, zone }) => {
            let fraction = text.split_once('.').map_or("", |(_, fraction)| fraction);
            let places = fraction.bytes().take_while(u8::is_ascii_digit).count();
            let is_hour_24 = text.contains("T24") || (kind == Type::Time && text.starts_with("24"));
            if !calendar::is_plain(kind, text) || places > 9 || is_hour_24 || text.ends_with("-00:00") {
                return Held::Untold;
            }
            let offset = zone.unwrap_or(semantics.zone);
            let zone = match zone {
                None => ZoneSpelling::Absent,
                Some(_) if text.ends_with('Z') => ZoneSpelling::Z,
                Some(_) => ZoneSpelling::Offset,
            };
            let seconds = seconds - i64::from(offset) * 60;
            Held::Moment { kind, seconds, nanos, offset, zone, places: places as u8, greatest }
        }
        _ => Held::Untold,
    }
}
