//! Functions of one number.

use super::ResultKind::Atomic;
use super::{Call, Function, Reads, single};
use crate::xpath::error::Outcome;
use crate::xpath::value::{Number, Rounding, Type};
use crate::xpath::{EvalError, Item};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::one("number", 0, 1, Atomic, number).reading(Reads::ContextByDefault),
    Function::one("abs", 1, 1, Atomic, |call| {
        Ok(call.number(0)?.map(|number| Item::Number(number.signed(number.is_sign_negative()))))
    }),
    Function::one("floor", 1, 1, Atomic, |call| round(call, Rounding::Floor)),
    Function::one("ceiling", 1, 1, Atomic, |call| round(call, Rounding::Ceiling)),
    Function::one("round", 1, 3, Atomic, |call| {
        if !call.has(2) {
            return round(call, Rounding::HalfToCeiling);
        }
        let mode = call.required_text(2)?;
        round(call, Rounding::named(&mode).map_err(|error| error.at(mode.origin))?)
    }),
    Function::one("round-half-to-even", 1, 2, Atomic, |call| round(call, Rounding::HalfToEven)),
];

/// Outside the standard, what can be an exact decimal is one.
fn number<'a>(call: &Call<'_, 'a>) -> Outcome<Option<Item<'a>>> {
    let not_a_number = Item::Number(Number::Double(f64::NAN));
    let Some(item) = call.optional(0)? else { return single(not_a_number) };
    let semantics = call.semantics;
    if semantics.is_gate() && !matches!(item, Item::Boolean(_)) {
        let value = if let Item::String(text, _) = item { &Item::Untyped(text.clone()) } else { item };
        if matches!(value, Item::Number(_)) || semantics.spells_number(value) {
            return single(Item::Number(semantics.number(value)?));
        }
    }
    match semantics.cast(item, Type::Double) {
        Err(EvalError::Failure(_)) if item.as_row().is_none() => single(not_a_number),
        cast => cast.map(Some),
    }
}

fn round<'a>(call: &Call<'_, 'a>, rounding: Rounding) -> Outcome<Option<Item<'a>>> {
    let places = if call.has(1) { call.integer(1)?.clamp(-1000, 1000) as i32 } else { 0 };
    call.number(0)?.map(|number| number.round(places, rounding, call.semantics.dialect).map(Item::Number)).transpose()
}
