//! Compares two items.

use std::cmp::Ordering;

use super::{Item, Semantics, Type};
use crate::model::message::message;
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

    /// The relation of `b` to `a`, if this is that of `a` to `b`.
    pub(crate) fn swapped(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::LessOrEqual => Self::GreaterOrEqual,
            Self::Greater => Self::Less,
            Self::GreaterOrEqual => Self::LessOrEqual,
            Self::Equal | Self::NotEqual => self,
        }
    }

    /// The relation that holds between two ordered values exactly when this one does not.
    pub(crate) fn negated(self) -> Self {
        match self {
            Self::Equal => Self::NotEqual,
            Self::NotEqual => Self::Equal,
            Self::Less => Self::GreaterOrEqual,
            Self::LessOrEqual => Self::Greater,
            Self::Greater => Self::LessOrEqual,
            Self::GreaterOrEqual => Self::Less,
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
            (Some(x), Some(y)) if !needs_order => {
                return Ok(self.texts_are_equal((a, x), (b, y)) == (relation == Relation::Equal));
            }
            _ if is_blank() => return Ok(false),
            (Some(x), Some(y)) => Some(self.order_texts((a, x), (b, y))?),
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

    /// Untyped text takes the type of the other item.
    #[inline]
    pub(super) fn order_coerced(self, a: &Item<'a>, b: &Item<'a>, needs_order: bool) -> Outcome<Option<Ordering>> {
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
                    let message = message!("cannot compare {} with {}", a.described(self.tree), b.described(self.tree));
                    Err(EvalError::wrong_type(message).about(a, self.tree).about(b, self.tree))
                }
            },
        }
    }
}
