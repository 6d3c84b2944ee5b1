//! The value of a simple type as items of XPath, for assertions.

use std::borrow::Cow;

use super::{Builtin, Prefixes, Primitive, Simple, Values};
use crate::model::{Name, Origin, Symbol, Tree};
use crate::xpath::{EvalError, Item, Type, typed_atom};

/// The type that XPath knows a built-in type by.
pub(in crate::validate) fn atomic_type(builtin: Builtin) -> Type {
    match builtin.name.as_str() {
        "string" => Type::String,
        "decimal" => Type::Decimal,
        "dateTimeStamp" => Type::DateTime,
        name => Type::named(name).filter(|known| !known.is_abstract()).unwrap_or(Type::Untyped),
    }
}

/// Appends the value, or each item of a list. In a union it has the type of the member that takes it.
pub(in crate::validate) fn push_typed_value<'a>(
    values: &mut Values,
    simple: &Simple,
    text: &'a str,
    prefixes: Prefixes<'_>,
    tree: &'a Tree,
    out: &mut Vec<Item<'a>>,
) -> Result<(), EvalError> {
    // Most values need no copy.
    if let (Some(builtin), Cow::Borrowed(value)) = (simple.builtin(), simple.white_space.apply(text)) {
        out.push(item(builtin, value, prefixes, tree)?);
        return Ok(());
    }
    let mut outcome = Ok(());
    values.for_each_atom(simple, text, prefixes, &mut |builtin, value| match item(builtin, value, prefixes, tree) {
        Ok(item) => out.push(item.into_owned()),
        Err(error) => outcome = Err(error),
    });
    outcome
}

fn item<'a>(builtin: Builtin, value: &'a str, prefixes: Prefixes<'_>, tree: &'a Tree) -> Result<Item<'a>, EvalError> {
    match (builtin.primitive, atomic_type(builtin)) {
        (Primitive::QName | Primitive::Notation, _) => {
            let (prefix, local) = value.split_once(':').unwrap_or(("", value));
            Ok(Item::QName(Name::of_data(prefixes(prefix).map_or("", Symbol::as_str), prefix, local)))
        }
        (_, Type::Untyped) => Ok(Item::cell(value, Origin::UNKNOWN)),
        // XPath 2.0 does not know this spelling.
        (Primitive::Float | Primitive::Double, kind) if value == "+INF" => typed_atom("INF", kind, tree),
        (_, kind) => typed_atom(value, kind, tree),
    }
}
