//! Orders texts by the values that they spell, for `<`, `min`, `max` and sort keys.
//!
//! The standard orders two texts by code point, which puts 10 before 9 and ignores time zones. Outside the standard,
//! only words are ordered so, and text for which `string()` or `type: text` asks.

use std::cmp::Ordering;

use rust_decimal::Decimal;

use super::decimal::{self, NotDecimal};
use super::near_value::Likelihood;
use super::quantity;
use super::{Duration, Item, Moment, Number, Reading, Semantics, Type};
use crate::model::message::message;
use crate::xpath::EvalError;
use crate::xpath::error::Outcome;

/// An item and its text.
pub(super) type Textual<'t, 'a> = (&'t Item<'a>, &'t str);

/// The mean month of the Gregorian calendar.
const SECONDS_PER_MONTH: i64 = 2_629_746;

/// Kinds of value that have no order between them, in the order that sorting gives them.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum SortClass {
    Number,
    Date,
    Time,
    Duration,
    Other,
}

impl<'a> Semantics<'a> {
    /// The order of two texts, or why they have none.
    #[inline]
    pub(crate) fn order_texts(self, a: Textual<'_, 'a>, b: Textual<'_, 'a>) -> Outcome<Ordering> {
        if !self.is_gate() || self.is_explicit_text(a.0) || self.is_explicit_text(b.0) {
            return Ok(a.1.cmp(b.1));
        }
        order_as_decimals(a.1, b.1).map_or_else(|| self.order_by_reading(a, b), Ok)
    }

    fn order_by_reading(self, a: Textual<'_, 'a>, b: Textual<'_, 'a>) -> Outcome<Ordering> {
        let (left, right) = (Reading::of(a.1), Reading::of(b.1));
        let by_value = match (left, right) {
            (Reading::Number(x), Reading::Number(y)) => Some(x.cmp(&y)),
            (Reading::Moment(x), Reading::Moment(y)) => self.order_moments(x, y),
            (Reading::Duration(x), Reading::Duration(y)) => order_durations(x, y),
            (Reading::Moment(moment), _) if starts_date(b.1, moment) => Some(a.1.trim().cmp(b.1.trim())),
            (_, Reading::Moment(moment)) if starts_date(a.1, moment) => Some(a.1.trim().cmp(b.1.trim())),
            _ => None,
        };
        if let Some(order) = by_value {
            return Ok(order);
        }
        let as_code = |own: Reading, other: Reading| match own {
            Reading::NearValue(Likelihood::Unlikely) if !other.is_number() => Reading::Words,
            _ => own,
        };
        let (left, right) = (as_code(left, right), as_code(right, left));
        self.check_is_words((a, left), (b, right))?;
        self.check_is_words((b, right), (a, left))?;
        if left.is_value() && right.is_value() {
            let [x, y] = [a.0, b.0].map(|item| item.described(self.tree));
            let message = message!("{} and {} have no order; use string() to order them as text", x, y);
            return Err(EvalError::wrong_type(message).about(a.0, self.tree).about(b.0, self.tree));
        }
        if quantity::is_misordered(a.1, b.1) {
            return Err(no_order(a.1).about(a.0, self.tree).about(b.0, self.tree));
        }
        Ok(a.1.cmp(b.1))
    }

    /// The sort keys that are like amounts and that [`Self::sort_order`] could put in a wrong order, by their positions.
    pub(crate) fn misordered(self, keys: &[Option<Item<'a>>]) -> Vec<(usize, EvalError)> {
        let text_at = |position: usize| {
            let key = keys[position].as_ref().filter(|key| !self.is_explicit_text(key))?;
            Some((key, self.textual(key).ok()??))
        };
        let texts = (0..keys.len()).filter_map(|position| Some((position, text_at(position)?.1)));
        let refusal = |position| text_at(position).map(|(key, text)| (position, no_order(text).about(key, self.tree)));
        quantity::misordered(texts).into_iter().filter_map(refusal).collect()
    }

    /// Fails if ordering the first as text, beside the second, could give a wrong answer.
    fn check_is_words(
        self,
        ((item, text), reading): (Textual<'_, 'a>, Reading),
        ((other, _), beside): (Textual<'_, 'a>, Reading),
    ) -> Outcome<()> {
        let is_string = |item: &Item<'_>| matches!(item, Item::String(..));
        let error = match (reading, beside) {
            // `name < 'M'` is about the alphabet, whatever a name looks like.
            (Reading::NearValue(_), Reading::Words) if is_string(other) => return Ok(()),
            (Reading::NearValue(Likelihood::Possible), Reading::Words) => return Ok(()),
            (Reading::NearValue(_), _) => no_order(text),
            (Reading::Words, Reading::Moment(moment)) if !is_string(item) || text.starts_with(char::is_numeric) => {
                let what = format!("not {}{}", moment.kind.described(), moment.kind.example());
                EvalError::value_is("FORG0001", text, what)
            }
            // A cell is not refused here, since its whole column tells whether it should be a number.
            (Reading::Words, Reading::Number(_) | Reading::LongNumber) if item.as_node().is_some() => {
                EvalError::value_is("FORG0001", text, "not a number")
            }
            _ => return Ok(()),
        };
        Err(error.about(item, self.tree))
    }

    /// Beside a date and time, a date is the start of its day, on that same clock unless it has a time zone.
    fn order_moments(self, a: Moment, b: Moment) -> Option<Ordering> {
        let instant = |own: Moment, other: Moment| match (own.kind, other.kind) {
            (Type::Date, Type::DateTime) => own.instant(other.zone.unwrap_or(self.zone)),
            _ => own.instant(self.zone),
        };
        ((a.kind == Type::Time) == (b.kind == Type::Time)).then(|| instant(a, b).cmp(&instant(b, a)))
    }

    /// The item as the value that it spells, which [`Self::sort_order`] can order without knowing the run's time zone
    /// or the types of columns.
    pub(crate) fn sort_key(self, item: &Item<'a>) -> Outcome<Item<'a>> {
        let on_time_line = |moment: Moment| {
            let kind = if moment.kind == Type::Date { Type::DateTime } else { moment.kind };
            Item::Moment(Moment { kind, zone: moment.zone.or(Some(self.zone)), ..moment })
        };
        let Some(text) = self.textual(item)? else {
            return Ok(if let Item::Moment(moment) = item { on_time_line(*moment) } else { item.clone() });
        };
        if self.is_explicit_text(item) {
            return self.explicit_string(item);
        }
        Ok(match Reading::of(text) {
            Reading::Number(number) => Item::Number(Number::Decimal(number)),
            Reading::LongNumber => Item::Untyped(self.string(item)?),
            Reading::Moment(moment) => on_time_line(moment),
            Reading::Duration(duration) => {
                let months = Decimal::from(i64::from(duration.months) * SECONDS_PER_MONTH);
                Item::Duration(Duration::of_seconds(duration.seconds + months)?)
            }
            Reading::NearValue(Likelihood::Certain) => return Err(no_order(text).about(item, self.tree)),
            Reading::NearValue(_) | Reading::Words => item.clone(),
        })
    }

    /// A total order: numbers, with NaN first, then dates, times, durations and text.
    pub(crate) fn sort_order(self, a: &Item<'a>, b: &Item<'a>) -> Outcome<Ordering> {
        let is_nan = |item: &Item<'_>| matches!(item, Item::Number(number) if number.is_nan());
        let (class, other_class) = (self.sort_class(a), self.sort_class(b));
        Ok(match (self.textual(a)?, self.textual(b)?) {
            _ if class != other_class => class.cmp(&other_class),
            (Some(x), Some(y)) if class == SortClass::Other => x.cmp(y),
            _ if class == SortClass::Number && [a, b].iter().any(|item| self.is_long_number(item)) => {
                let [x, y] = [a, b].map(|item| item.text(self.tree));
                order_of_long_decimals(&x?, &y?)
            }
            (Some(x), Some(y)) => order_as_decimals(x, y).unwrap_or_else(|| x.cmp(y)),
            _ => self.order_coerced(a, b, true)?.unwrap_or_else(|| is_nan(b).cmp(&is_nan(a))),
        })
    }

    fn sort_class(self, item: &Item<'_>) -> SortClass {
        match item {
            Item::Number(_) => SortClass::Number,
            Item::Moment(Moment { kind: Type::Time, .. }) => SortClass::Time,
            Item::Moment(_) => SortClass::Date,
            Item::Duration(_) => SortClass::Duration,
            _ if self.spells_number(item) => SortClass::Number,
            _ => SortClass::Other,
        }
    }

    /// Whether the item is untyped text that is spelled as a decimal.
    pub(crate) fn spells_number(self, item: &Item<'_>) -> bool {
        matches!(self.untyped(item), Ok(Some(text)) if decimal::parse(text) != Err(NotDecimal::Spelling))
    }

    fn is_long_number(self, item: &Item<'_>) -> bool {
        matches!(self.untyped(item), Ok(Some(text)) if decimal::parse(text) == Err(NotDecimal::TooManyDigits))
    }
}

#[cold]
fn no_order(text: &str) -> EvalError {
    let what = "not written like 1234.5 or 2026-12-31, so it has no order; \
                     make it a plain value, or use string() to order it as text";
    EvalError::value_is("FORG0001", text, what)
}

/// Whether the text is a year, or a year and a month. As text, it comes just before the dates that start with it.
fn starts_date(text: &str, beside: Moment) -> bool {
    let kinds = [Type::GYear, Type::GYearMonth];
    beside.kind != Type::Time && kinds.iter().any(|&kind| Moment::parse(text.trim(), kind).is_some())
}

/// Months and days have an order only where both point the same way.
fn order_durations(a: Duration, b: Duration) -> Option<Ordering> {
    let (months, seconds) = (a.months.cmp(&b.months), a.seconds.cmp(&b.seconds));
    (months.is_eq() || seconds.is_eq() || months == seconds).then(|| months.then(seconds))
}

#[inline]
fn order_as_decimals(a: &str, b: &str) -> Option<Ordering> {
    match (decimal::parse(a), decimal::parse(b)) {
        (Ok(x), Ok(y)) => Some(x.cmp(&y)),
        (Err(NotDecimal::Spelling), _) | (_, Err(NotDecimal::Spelling)) => None,
        _ => Some(order_of_long_decimals(a, b)),
    }
}

/// A code can have more digits than arithmetic allows, and still have an order.
#[cold]
fn order_of_long_decimals(a: &str, b: &str) -> Ordering {
    let [(a_sign, a), (b_sign, b)] = [a, b].map(str::trim).map(|text| {
        let unsigned = text.trim_start_matches(['+', '-']);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let (whole, fraction) = (whole.trim_start_matches('0'), fraction.trim_end_matches('0'));
        let sign = if text.starts_with('-') { -1 } else { 1 };
        (if whole.is_empty() && fraction.is_empty() { 0 } else { sign }, (whole.len(), whole, fraction))
    });
    a_sign.cmp(&b_sign).then_with(|| if a_sign < 0 { b.cmp(&a) } else { a.cmp(&b) })
}
