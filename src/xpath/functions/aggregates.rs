//! One value from many. Blanks are skipped, but by `count`.

use std::cmp::Ordering;

use super::ResultKind::Atomic;
use super::{Call, Function, single};
use crate::xpath::Item;
use crate::xpath::error::Outcome;
use crate::xpath::value::{Number, Operator, Reading, Type};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::one("count", 1, 1, Atomic, |call| single(call.items.len())),
    Function::one("sum", 1, 2, Atomic, |call| match (add_up(call)?, call.optional(1)?) {
        (Some((sum, _)), _) => single(sum),
        (None, zero) if call.has(1) => zero.map(|zero| call.semantics.atomize(zero)).transpose(),
        (None, _) => single(Item::integer(0)),
    }),
    Function::one("avg", 1, 1, Atomic, |call| {
        add_up(call)?.map(|(sum, terms)| call.semantics.arithmetic(&sum, Operator::Divide, &terms.into())).transpose()
    }),
    Function::one("min", 1, 2, Atomic, |call| extreme(call, Ordering::Less)),
    Function::one("max", 1, 2, Atomic, |call| extreme(call, Ordering::Greater)),
];

fn values<'c, 'a>(call: &Call<'c, 'a>) -> impl Iterator<Item = &'c Item<'a>> + use<'c, 'a> {
    let semantics = call.semantics;
    call.sequence(0).iter().filter(move |item| !semantics.is_blank(item))
}

/// The sum and the number of its terms.
fn add_up<'a>(call: &Call<'_, 'a>) -> Outcome<Option<(Item<'a>, usize)>> {
    let (semantics, mut rest, mut terms) = (call.semantics, values(call), 1);
    let sum = match rest.next() {
        None => return Ok(None),
        Some(first @ Item::Duration(duration)) if duration.kind != Type::Duration => {
            rest.try_fold(first.clone(), |sum, term| {
                terms += 1;
                match term {
                    Item::Duration(_) => semantics.arithmetic(&sum, Operator::Add, term),
                    _ => Err(call.expected("a duration", term)),
                }
            })?
        }
        Some(first) => Item::Number(rest.try_fold(semantics.number(first)?, |sum, term| {
            terms += 1;
            sum.apply(Operator::Add, semantics.number(term)?, semantics.dialect)
                .map_err(|error| error.about(term, semantics.tree))
        })?),
    };
    Ok(Some((sum, terms)))
}

/// The least or the greatest value, as `wanted` says, promoted to the widest type among the values.
fn extreme<'a>(call: &Call<'_, 'a>, wanted: Ordering) -> Outcome<Option<Item<'a>>> {
    call.check_collation(1)?;
    let semantics = call.semantics;
    if semantics.is_gate() && values(call).all(|item| matches!(semantics.textual(item), Ok(Some(_)))) {
        return extreme_text(call, wanted);
    }
    let untyped_as = untyped_reading(call);
    let read = |item: &Item<'a>| match semantics.untyped(item)? {
        Some(_) => semantics.cast(item, untyped_as),
        None => Ok(item.clone()),
    };
    let Some(mut best) = values(call).next().map(read).transpose()? else { return Ok(None) };
    for item in values(call) {
        let item = read(item)?;
        let order = semantics.order_typed(&item, &best, true)?;
        let is_wider = |wide| [&item, &best].iter().any(|one| one.atomic_type() == wide);
        let widest = [Type::Double, Type::Float].into_iter().find(|&wide| is_wider(wide));
        let is_mixed_uri = (item.atomic_type() == Type::AnyUri) != (best.atomic_type() == Type::AnyUri);
        if order == Some(wanted) || matches!(item, Item::Number(number) if Number::is_nan(number)) {
            best = item;
        }
        if let Some(widest) = widest.or((is_mixed_uri && best.atomic_type() == Type::AnyUri).then_some(Type::String)) {
            best = semantics.cast(&best, widest)?;
        }
    }
    single(best)
}

/// Outside the standard, texts are ordered as `<` orders them. Untyped text that is a number gives that number, and any
/// other value is given as it is written.
fn extreme_text<'a>(call: &Call<'_, 'a>, wanted: Ordering) -> Outcome<Option<Item<'a>>> {
    let semantics = call.semantics;
    let is_text = values(call).any(|item| semantics.is_explicit_text(item));
    let has_number = !is_text && values(call).any(|item| semantics.spells_number(item));
    let mut best: Option<(&Item<'a>, &str)> = None;
    for item in values(call) {
        let Some(text) = semantics.textual(item)? else { continue };
        if has_number && item.atomic_type() == Type::Untyped && !Reading::of(text).is_number() {
            semantics.number(item)?;
        }
        let order = match best {
            None => wanted,
            Some((_, other)) if is_text => text.cmp(other),
            Some(other) => semantics.order_texts((item, text), other)?,
        };
        if order == wanted {
            best = Some((item, text));
        }
    }
    let value = |(item, _): (&Item<'a>, &str)| {
        if has_number && semantics.spells_number(item) {
            semantics.cast(item, Type::Decimal)
        } else {
            semantics.atomize(item)
        }
    };
    best.map(value).transpose()
}

/// Outside the standard, untyped values take the type of the others.
fn untyped_reading(call: &Call<'_, '_>) -> Type {
    if !call.semantics.is_gate() {
        return Type::Double;
    }
    match values(call).map(Item::atomic_type).find(|&kind| kind != Type::Untyped).map(Type::primitive) {
        Some(Type::Float | Type::Double) => Type::Decimal,
        typed => typed.unwrap_or(Type::Untyped),
    }
}
