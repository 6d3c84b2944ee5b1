//! Compares two items.

use std::cmp::Ordering;

use super::decimal::{self, NotDecimal};
use super::{Item, Semantics, Type};
use crate::xpath::EvalError;
use crate::xpath::error::Outcome;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Relation {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Comparison {
    /// `=`: true of any pair; untyped text takes the type of the other side.
    General,
    /// `=` of XPath 1.0: `<` compares numbers, and text that is no number is NaN.
    Version1,
    /// `eq`: of one pair; in the standard dialect untyped text is a string.
    Value,
    /// `is`, `<<` and `>>`.
    Node,
}

impl Relation {
    /// `None` is a pair that is unequal and has no order.
    #[inline]
    pub(crate) fn holds(self, order: Option<Ordering>) -> bool {
        match self {
            Self::Equal => order == Some(Ordering::Equal),
            Self::NotEqual => order != Some(Ordering::Equal),
            Self::Less => order == Some(Ordering::Less),
            Self::LessOrEqual => order.is_some_and(Ordering::is_le),
            Self::Greater => order == Some(Ordering::Greater),
            Self::GreaterOrEqual => order.is_some_and(Ordering::is_ge),
        }
    }

    pub(crate) fn needs_order(self) -> bool {
        !matches!(self, Self::Equal | Self::NotEqual)
    }
}

impl<'a> Semantics<'a> {
    /// Whether `a relation b`. A blank is no number or date, so it stands in no relation to one.
    #[inline]
    pub(crate) fn relates(self, a: &Item<'a>, relation: Relation, b: &Item<'a>, how: Comparison) -> Outcome<bool> {
        let needs_order = relation.needs_order();
        let is_blank = || self.is_blank(a) || self.is_blank(b);
        let order = match (self.textual(a)?, self.textual(b)?) {
            (Some(x), Some(y)) if !needs_order => return Ok((x == y) == (relation == Relation::Equal)),
            _ if is_blank() => return Ok(false),
            (Some(x), Some(y)) => {
                let is_untyped = [a, b].iter().any(|item| item.atomic_type() == Type::Untyped);
                Some(is_untyped.then(|| self.order_as_numbers(x, y)).flatten().unwrap_or_else(|| x.cmp(y)))
            }
            _ if how == Comparison::General || self.is_gate() => self.order_coerced(a, b, needs_order)?,
            _ => self.order_typed(a, b, needs_order)?,
        };
        Ok(relation.holds(order))
    }

    /// Like [`Self::relates`], for [`Comparison::Version1`].
    pub(crate) fn relates_in_version_1(self, a: &Item<'a>, relation: Relation, b: &Item<'a>) -> Outcome<bool> {
        let is_number = |item: &Item<'_>| matches!(item, Item::Number(_));
        let is_temporal = |item: &Item<'_>| item.atomic_type().is_temporal();
        if is_number(a) || is_number(b) || (relation.needs_order() && !is_temporal(a) && !is_temporal(b)) {
            return Ok(relation.holds(self.double_or_nan(a).partial_cmp(&self.double_or_nan(b))));
        }
        self.relates(a, relation, b, Comparison::General)
    }

    pub(crate) fn double_or_nan(self, item: &Item<'a>) -> f64 {
        if let Ok(Item::Number(number)) = self.cast(item, Type::Double) { number.to_double() } else { f64::NAN }
    }

    /// The order of `<`, made total for sorting: NaN is first, and untyped numbers come before other text.
    pub(crate) fn sort_order(self, a: &Item<'a>, b: &Item<'a>) -> Outcome<Ordering> {
        let is_nan = |item: &Item<'_>| matches!(item, Item::Number(number) if number.is_nan());
        Ok(match (self.textual(a)?, self.textual(b)?) {
            (Some(x), Some(y)) => match (self.spells_number(a), self.spells_number(b)) {
                (true, true) => self.order_as_numbers(x, y).unwrap_or_else(|| x.cmp(y)),
                (a_is_number, b_is_number) => (!a_is_number, x).cmp(&(!b_is_number, y)),
            },
            _ => self.order_coerced(a, b, true)?.unwrap_or_else(|| is_nan(b).cmp(&is_nan(a))),
        })
    }

    /// Whether the item is untyped text that is spelled as a decimal.
    pub(crate) fn spells_number(self, item: &Item<'_>) -> bool {
        matches!(self.untyped(item), Ok(Some(text)) if decimal::parse(text) != Err(NotDecimal::Spelling))
    }

    /// In [`Dialect::Gate`](crate::xpath::Dialect::Gate), if both texts are decimals.
    fn order_as_numbers(self, a: &str, b: &str) -> Option<Ordering> {
        if !self.is_gate() {
            return None;
        }
        match (decimal::parse(a), decimal::parse(b)) {
            (Ok(x), Ok(y)) => Some(x.cmp(&y)),
            (Err(NotDecimal::Spelling), _) | (_, Err(NotDecimal::Spelling)) => None,
            _ => Some(order_of_long_decimals(a, b)),
        }
    }

    /// Untyped text takes the type of the other item.
    #[inline]
    fn order_coerced(self, a: &Item<'a>, b: &Item<'a>, needs_order: bool) -> Outcome<Option<Ordering>> {
        match (a, b) {
            (Item::Node(_) | Item::Untyped(_), Item::Number(y)) => Ok(self.number(a)?.compare(*y)),
            (Item::Number(x), Item::Node(_) | Item::Untyped(_)) => Ok(x.compare(self.number(b)?)),
            (Item::Node(_) | Item::Untyped(_), _) => self.order_typed(&self.cast(a, b.atomic_type())?, b, needs_order),
            (_, Item::Node(_) | Item::Untyped(_)) => self.order_typed(a, &self.cast(b, a.atomic_type())?, needs_order),
            _ => self.order_typed(a, b, needs_order),
        }
    }

    /// The standard's value comparison: untyped text is a string, and unlike types are an error.
    pub(crate) fn order_typed(self, a: &Item<'_>, b: &Item<'_>, needs_order: bool) -> Outcome<Option<Ordering>> {
        let unordered = |equal: bool| Ok(equal.then_some(Ordering::Equal));
        match (a, b) {
            (Item::Number(x), Item::Number(y)) => Ok(x.compare(*y)),
            (Item::Boolean(x), Item::Boolean(y)) => Ok(Some(x.cmp(y))),
            (Item::Moment(x), Item::Moment(y))
                if x.kind == y.kind && (!needs_order || matches!(x.kind, Type::Date | Type::DateTime | Type::Time)) =>
            {
                Ok(Some(x.instant(self.zone).cmp(&y.instant(self.zone))))
            }
            (Item::Duration(x), Item::Duration(y))
                if !needs_order || (x.kind == y.kind && x.kind != Type::Duration) =>
            {
                Ok(Some((x.months, x.seconds).cmp(&(y.months, y.seconds))))
            }
            (Item::QName(x), Item::QName(y)) if !needs_order => unordered(x.is(*y)),
            (Item::Binary(x, kind), Item::Binary(y, other)) if !needs_order && kind == other => unordered(x == y),
            _ => match (self.textual(a)?, self.textual(b)?) {
                (Some(x), Some(y)) => Ok(Some(x.cmp(y))),
                _ => {
                    let message = format!("cannot compare {} with {}", a.described(self.tree), b.described(self.tree));
                    Err(EvalError::wrong_type(message).about(a, self.tree).about(b, self.tree))
                }
            },
        }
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
