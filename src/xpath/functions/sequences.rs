//! Functions on whole sequences, on truth values and on the focus.

use std::cmp::Ordering;
use std::ops::Range;

use hashbrown::HashSet;
use rust_decimal::Decimal;

use super::ResultKind::{Atomic, Items, NoNumber};
use super::nodes::nodes_are_equal;
use super::{Call, Function, Reads, single};
use crate::model::Symbol;
use crate::model::message::{Message, message};
use crate::xpath::error::Outcome;
use crate::xpath::value::{Comparison, Number, Relation, Semantics, Type, ValueKey};
use crate::xpath::{EvalError, Item};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::one("true", 0, 0, NoNumber, |_| single(true)),
    Function::one("false", 0, 0, NoNumber, |_| single(false)),
    Function::one("boolean", 1, 1, NoNumber, |call| single(call.semantics.truth(call.items)?)),
    Function::one("not", 1, 1, NoNumber, |call| single(!call.semantics.truth(call.items)?)),
    Function::one("position", 0, 0, Atomic, |call| call.focus.context_item().and(single(call.focus.position)))
        .reading(Reads::Position),
    Function::one("last", 0, 0, Atomic, |call| call.focus.context_item().and(single(call.focus.size)))
        .reading(Reads::Position),
    Function::one("empty", 1, 1, NoNumber, |call| single(call.items.is_empty())),
    Function::one("exists", 1, 1, NoNumber, |call| single(!call.items.is_empty())),
    Function::one("head", 1, 1, Items, |call| Ok(call.items.first().cloned())),
    Function::many("tail", 1, 1, Items, |call, out| copy(call.items.iter().skip(1), out)),
    Function::many("reverse", 1, 1, Items, |call, out| copy(call.items.iter().rev(), out)),
    Function::many("unordered", 1, 1, Items, |call, out| copy(call.items, out)),
    Function::many("trace", 1, 2, Items, |call, out| copy(call.sequence(0), out)),
    Function::many("subsequence", 2, 3, Items, |call, out| {
        let kept = window(call)?;
        copy(call.sequence(0).iter().take(kept.end).skip(kept.start), out)
    }),
    Function::many("remove", 2, 2, Items, |call, out| {
        let removed = call.integer(1)?;
        copy(call.sequence(0).iter().zip(1..).filter(|&(_, position)| position != removed).map(|(item, _)| item), out)
    }),
    Function::many("insert-before", 3, 3, Items, |call, out| {
        let target = call.sequence(0);
        let (before, after) = target.split_at((call.integer(1)? - 1).clamp(0, target.len() as i128) as usize);
        copy([before, call.sequence(2), after].into_iter().flatten(), out)
    }),
    Function::one("zero-or-one", 1, 1, Items, |call| Ok(call.optional(0)?.cloned())),
    Function::one("exactly-one", 1, 1, Items, |call| single(call.one(0)?.clone())),
    Function::many("one-or-more", 1, 1, Items, |call, out| match call.items {
        [] => Err(EvalError::new("FORG0004", "one-or-more() expects a value, found none")),
        items => copy(items, out),
    }),
    Function::many("data", 1, 1, Atomic, |call, out| {
        call.items.iter().try_for_each(|item| call.semantics.atomize(item).map(|value| out.push(value)))
    }),
    Function::many("distinct-values", 1, 2, Atomic, distinct_values),
    Function::many("index-of", 2, 3, Atomic, index_of),
    Function::one("deep-equal", 2, 3, NoNumber, deep_equal),
    Function::one("error", 0, 3, Atomic, |call| {
        let code = if call.ends.len() == 1 { call.one(0).and(call.qname(0))? } else { call.qname(0)? };
        let message =
            if call.has(1) { Message::value(&call.required_text(1)?) } else { message!("error() was called") };
        Err(EvalError::new(code.map_or("FOER0000", |name| name.local().as_str()), message))
    }),
];

fn copy<'i, 'a: 'i>(items: impl IntoIterator<Item = &'i Item<'a>>, out: &mut Vec<Item<'a>>) -> Outcome<()> {
    out.extend(items.into_iter().cloned());
    Ok(())
}

/// The indexes that the start and the length of `substring` or `subsequence` pick.
pub(super) fn window(call: &Call<'_, '_>) -> Outcome<Range<usize>> {
    let rounded = |index| call.double(index).map(|value| value.floor() + f64::from(value - value.floor() >= 0.5));
    let first = rounded(1)?;
    let end = if call.has(2) { first + rounded(2)? } else { f64::INFINITY };
    Ok(if first < end { (first - 1.0) as usize..(end - 1.0) as usize } else { 0..0 })
}

/// Equal by `eq`; values that cannot be compared are unequal.
fn are_equal(semantics: Semantics<'_>, a: &Item<'_>, b: &Item<'_>) -> bool {
    semantics.order_typed(a, b, false) == Ok(Some(Ordering::Equal))
}

/// Outside the standard, untyped text is compared as `=` compares it.
fn index_of<'a>(call: &Call<'_, 'a>, out: &mut Vec<Item<'a>>) -> Outcome<()> {
    call.check_collation(2)?;
    let semantics = call.semantics;
    let wanted = semantics.atomize(call.one(1)?)?;
    for (index, item) in call.sequence(0).iter().enumerate() {
        if semantics.relates(&semantics.atomize(item)?, Relation::Equal, &wanted, Comparison::Value) == Ok(true) {
            out.push((index + 1).into());
        }
    }
    Ok(())
}

fn deep_equal<'a>(call: &Call<'_, 'a>) -> Outcome<Option<Item<'a>>> {
    call.check_collation(2)?;
    let (left, right) = (call.sequence(0), call.sequence(1));
    for pair in left.iter().zip(right) {
        let equal = match pair {
            (Item::Node(a), Item::Node(b)) => nodes_are_equal(call.semantics.tree, *a, *b)?,
            (Item::Row(a), Item::Row(b)) => a == b,
            (Item::Node(_), _) | (_, Item::Node(_)) => false,
            (Item::Number(a), Item::Number(b)) if a.is_nan() => b.is_nan(),
            (a, b) => are_equal(call.semantics, a, b),
        };
        if !equal {
            return single(false);
        }
    }
    single(left.len() == right.len())
}

/// Equal for two values if `eq` holds, or both are NaN.
#[derive(PartialEq, Eq, Hash)]
enum Identity<'k> {
    Text(&'k str),
    Boolean(bool),
    Decimal(Decimal),
    Floating(u64),
    Duration(i32, Decimal),
    Moment(Type, i128),
    QName(Symbol, Symbol),
    Binary(Type, &'k [u8]),
}

impl From<ValueKey> for Identity<'_> {
    fn from(key: ValueKey) -> Self {
        match key {
            ValueKey::Number(number) => Self::Decimal(number),
            ValueKey::Moment(kind, instant) => Self::Moment(kind, instant),
        }
    }
}

fn distinct_values<'a>(call: &Call<'_, 'a>, out: &mut Vec<Item<'a>>) -> Outcome<()> {
    call.check_collation(1)?;
    let (semantics, items) = (call.semantics, call.sequence(0));
    let has = |kind| items.iter().any(|item| item.atomic_type() == kind);
    let (has_double, has_float) = (has(Type::Double), has(Type::Float));
    // Adding zero makes a negative zero positive.
    let floating = |value: f64| Identity::Floating(if value.is_nan() { u64::MAX } else { (value + 0.0).to_bits() });
    let number = |number: Number| match number.comparable_decimal() {
        _ if has_double => floating(number.to_double()),
        Some(value) if !has_float => Identity::Decimal(value),
        _ => floating(number.to_float().into()),
    };
    let mut seen = HashSet::new();
    for item in items {
        let identity = match item {
            Item::Boolean(value) => Identity::Boolean(*value),
            Item::Number(value) => number(*value),
            Item::Duration(duration) => Identity::Duration(duration.months, duration.seconds),
            Item::Moment(moment) => Identity::Moment(moment.kind, moment.instant(semantics.zone)),
            Item::QName(name) => Identity::QName(name.namespace(), name.local()),
            Item::Binary(bytes, kind) => Identity::Binary(*kind, bytes),
            _ => Identity::Text(semantics.textual(item)?.unwrap_or_default()),
        };
        // Outside the standard, a text may also equal an earlier one by its value, as it does for `=`.
        let is_text = matches!(identity, Identity::Text(_));
        if seen.insert(identity) && (!is_text || semantics.value_key(item).is_none_or(|key| seen.insert(key.into()))) {
            out.push(semantics.atomize(item)?);
        }
    }
    Ok(())
}
