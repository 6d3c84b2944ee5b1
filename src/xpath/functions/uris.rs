//! Functions on URIs. None reads what a URI names.

use std::fmt::Write;

use oxiri::{Iri, IriRef};

use super::Reads::ContextByDefault;
use super::ResultKind::NoNumber;
use super::nodes::{upwards, xml_attribute};
use super::{Call, Function, single};
use crate::model::Origin;
use crate::xpath::error::Outcome;
use crate::xpath::value::{Text, Type};
use crate::xpath::{EvalError, Item};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::one("encode-for-uri", 1, 1, NoNumber, |call| {
        escape(call, |byte| byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte))
    }),
    Function::one("iri-to-uri", 1, 1, NoNumber, |call| {
        escape(call, |byte| byte.is_ascii_graphic() && !b"<>\"{}|\\^`".contains(&byte))
    }),
    Function::one("escape-html-uri", 1, 1, NoNumber, |call| escape(call, |byte| (b' '..=b'~').contains(&byte))),
    Function::one("resolve-uri", 1, 2, NoNumber, |call| {
        let base = if call.has(1) { call.required_text(1)? } else { call.text(1)? };
        call.optional_text(0)?.map(|reference| resolve(&reference, &base).map(|resolved| uri(&resolved))).transpose()
    }),
    // Neither a tree nor an expression knows its address, so only `xml:base` gives one.
    Function::one("base-uri", 0, 1, NoNumber, base_uri).reading(ContextByDefault),
    Function::one("document-uri", 0, 1, NoNumber, |call| call.node(0).map(|_| None)).reading(ContextByDefault),
    Function::one("static-base-uri", 0, 0, NoNumber, |_| Ok(None)),
];

/// Writes each byte that is not `kept` as `%XX`.
fn escape<'a>(call: &Call<'_, 'a>, kept: fn(u8) -> bool) -> Outcome<Option<Item<'a>>> {
    let (text, mut escaped) = (call.text(0)?, String::new());
    for byte in text.bytes() {
        _ = if kept(byte) { escaped.write_char(byte.into()) } else { write!(escaped, "%{byte:02X}") };
    }
    single(Text::copied(&escaped, text.origin))
}

fn uri<'a>(text: &str) -> Item<'a> {
    Item::String(Text::copied(text, Origin::UNKNOWN), Type::AnyUri)
}

fn resolve(reference: &str, base: &str) -> Outcome<String> {
    if Iri::parse(reference).is_ok() {
        return Ok(reference.to_owned());
    }
    let base = Iri::parse(base).map_err(|_| EvalError::value_is("FORG0002", base, "not an absolute URI"))?;
    let resolved = IriRef::parse(reference).ok().and_then(|reference| base.resolve(&reference).ok());
    resolved.map(Iri::into_inner).ok_or_else(|| EvalError::value_is("FORG0002", reference, "not a URI"))
}

fn base_uri<'a>(call: &Call<'_, 'a>) -> Outcome<Option<Item<'a>>> {
    let (tree, Some(node)) = (call.semantics.tree, call.node(0)?) else { return Ok(None) };
    let bases: Vec<&str> = upwards(tree, node).filter_map(|outer| xml_attribute(tree, outer, "base")).collect();
    let resolved =
        bases.into_iter().rev().map(str::to_owned).reduce(|base, inner| resolve(&inner, &base).unwrap_or(inner));
    Ok(resolved.map(|base| uri(&base)))
}
