//! Functions that no expression can name: the compiler puts them in for XSLT instructions and for XPath 1.0.

use super::ResultKind::{Atomic, Items, NoNumber};
use super::{Function, single};
use crate::model::Origin;
use crate::xpath::error::Outcome;
use crate::xpath::value::{Number, Semantics, Text};
use crate::xpath::{Item, limits};

/// The items of the first argument as untyped text, with the second between them.
pub(in crate::xpath) const JOINED: Function = Function::one("value-of", 2, 2, NoNumber, |call| {
    let (separator, mut joined) = (call.text(1)?, String::new());
    for (index, item) in call.sequence(0).iter().enumerate() {
        joined.extend([if index == 0 { "" } else { &separator }, &item.text(call.semantics.tree)?]);
        limits::check_text(joined.len())?;
    }
    single(Item::Untyped(Text::copied(&joined, Origin::UNKNOWN)))
});

pub(in crate::xpath) const FIRST: Function = Function::one("head", 1, 1, Items, |call| Ok(call.items.first().cloned()));

pub(in crate::xpath) const FIRST_TEXT: Function = Function::one("string", 1, 1, NoNumber, |call| {
    call.items.first().map_or_else(|| single(""), |item| single(plain_text(call.semantics, item)?))
});

/// Dates and durations, which XPath 1.0 lacks, stay what they are.
pub(in crate::xpath) const FIRST_NUMBER: Function =
    Function::one("number", 1, 1, Atomic, |call| match call.items.first() {
        Some(item) if item.atomic_type().is_temporal() => single(item.clone()),
        first => single(double(first.map_or(f64::NAN, |item| call.semantics.double_or_nan(item)))),
    });

pub(in crate::xpath) const SUM: Function = Function::one("sum", 1, 1, Atomic, |call| {
    single(double(call.items.iter().fold(0.0, |sum, item| sum + call.semantics.double_or_nan(item))))
});

fn double(value: f64) -> Item<'static> {
    Item::Number(Number::Double(value))
}

/// The string value, in which a number has no exponent.
pub(in crate::xpath) fn plain_text<'a>(semantics: Semantics<'a>, item: &Item<'a>) -> Outcome<Text<'a>> {
    match item {
        // Adding zero makes a negative zero positive.
        Item::Number(Number::Double(value)) => {
            Ok(Text::copied(&(value + 0.0).to_string().replace("inf", "Infinity"), Origin::UNKNOWN))
        }
        _ => semantics.string(item),
    }
}
