//! Functions on text. A result that is made from one value keeps that value's origin.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use super::ResultKind::{Atomic, NoNumber};
use super::call::CODEPOINT_COLLATION;
use super::sequences::window;
use super::{Call, Function, Reads, single};
use crate::model::Origin;
use crate::xpath::error::Outcome;
use crate::xpath::value::{Text, collapse, trim};
use crate::xpath::{EvalError, Item, limits};

pub(super) const CONCAT: Function = Function::one("concat", 2, usize::MAX, NoNumber, |call| {
    (0..call.ends.len()).try_for_each(|index| call.optional(index).map(drop))?;
    join(call, call.items, "")
});

pub(super) const FUNCTIONS: &[Function] = &[
    CONCAT,
    Function::one("string-join", 1, 2, NoNumber, |call| {
        let separator = if call.has(1) { call.required_text(1)? } else { call.text(1)? };
        join(call, call.sequence(0), &separator)
    }),
    Function::one("string", 0, 1, NoNumber, |call| match call.optional(0)? {
        Some(item) => call.semantics.explicit_string(item).map(Some),
        None => single(""),
    })
    .reading(Reads::ContextByDefault),
    Function::one("string-length", 0, 1, Atomic, |call| single(call.text(0)?.chars().count()))
        .reading(Reads::ContextByDefault),
    Function::one("normalize-space", 0, 1, NoNumber, |call| single(call.text(0)?.edited(collapse)))
        .reading(Reads::ContextByDefault),
    Function::one("upper-case", 1, 1, NoNumber, |call| single(call.text(0)?.edited(upper_case))),
    Function::one("lower-case", 1, 1, NoNumber, |call| single(call.text(0)?.edited(|text| text.to_lowercase().into()))),
    Function::one("substring", 2, 3, NoNumber, |call| {
        let (text, characters) = (call.text(0)?, window(call)?);
        let byte = |character| text.char_indices().nth(character).map_or(text.len(), |(byte, _)| byte);
        single(text.slice(byte(characters.start)..byte(characters.end)))
    }),
    Function::one("contains", 2, 3, NoNumber, |call| search(call, |text, part| text.contains(part).into())),
    Function::one("starts-with", 2, 3, NoNumber, |call| search(call, |text, part| text.starts_with(part).into())),
    Function::one("ends-with", 2, 3, NoNumber, |call| search(call, |text, part| text.ends_with(part).into())),
    Function::one("substring-before", 2, 3, NoNumber, |call| {
        search(call, |text, part| text.slice(0..text.find(part).unwrap_or(0)).into())
    }),
    Function::one("substring-after", 2, 3, NoNumber, |call| {
        search(call, |text, part| {
            text.slice(text.find(part).map_or(text.len(), |at| at + part.len())..text.len()).into()
        })
    }),
    Function::one("translate", 3, 3, NoNumber, |call| {
        let (from, to) = (call.required_text(1)?, call.required_text(2)?);
        let translated = |old| from.chars().position(|listed| listed == old).map_or(Some(old), |at| to.chars().nth(at));
        single(call.text(0)?.edited(|text| text.chars().filter_map(translated).collect()))
    }),
    Function::one("compare", 2, 3, Atomic, |call| {
        call.check_collation(2)?;
        Ok(call.optional_text(0)?.zip(call.optional_text(1)?).map(|(a, b)| Item::integer(str::cmp(&a, &b) as i64)))
    }),
    Function::one("codepoint-equal", 2, 2, NoNumber, |call| {
        Ok(call.optional_text(0)?.zip(call.optional_text(1)?).map(|(a, b)| (*a == *b).into()))
    }),
    Function::one("default-collation", 0, 0, NoNumber, |_| single(CODEPOINT_COLLATION)),
    Function::many("string-to-codepoints", 1, 1, Atomic, |call, out| {
        let text = call.text(0)?;
        limits::check_items(text.len())?;
        out.extend(text.chars().map(|character| Item::integer(u32::from(character).into())));
        Ok(())
    }),
    Function::one("codepoints-to-string", 1, 1, NoNumber, |call| {
        single(call.items.iter().map(|code| character(call.semantics.integer(code)?)).collect::<Outcome<String>>()?)
    }),
    Function::one("normalize-unicode", 1, 2, NoNumber, normalize_unicode),
];

/// The result has an origin if all the parts that have one agree.
fn join<'a>(call: &Call<'_, 'a>, parts: &[Item<'a>], separator: &str) -> Outcome<Option<Item<'a>>> {
    let (tree, mut joined) = (call.semantics.tree, String::new());
    for (index, part) in parts.iter().enumerate() {
        joined.push_str(if index == 0 { "" } else { separator });
        joined.push_str(&part.text(tree)?);
        limits::check_text(joined.len())?;
    }
    let mut origins = parts.iter().map(|part| part.origin(tree)).filter(|&origin| origin != Origin::UNKNOWN);
    let origin = origins.next().filter(|&first| origins.all(|origin| origin == first));
    single(Text::copied(&joined, origin.unwrap_or_default()))
}

/// Codes are mostly in upper case already, and then nothing is copied.
pub(in crate::xpath) fn upper_case(text: &str) -> Cow<'_, str> {
    if text.bytes().all(|byte| byte < b'a') { text.into() } else { text.to_uppercase().into() }
}

fn search<'a>(call: &Call<'_, 'a>, find: impl FnOnce(&Text<'a>, &str) -> Item<'a>) -> Outcome<Option<Item<'a>>> {
    call.check_collation(2)?;
    single(find(&call.text(0)?, &call.text(1)?))
}

fn character(code: i128) -> Outcome<char> {
    let is_xml = |character: &char| matches!(character, '\t' | '\n' | '\r' | ' '..='\u{FFFD}' | '\u{10000}'..);
    u32::try_from(code).ok().and_then(char::from_u32).filter(is_xml).ok_or_else(|| {
        EvalError::value_is("FOCH0001", &code.to_string(), "not the code of a character that XML allows")
    })
}

fn normalize_unicode<'a>(call: &Call<'_, 'a>) -> Outcome<Option<Item<'a>>> {
    let form = if call.has(1) { trim(&call.required_text(1)?).to_uppercase() } else { "NFC".to_owned() };
    let normalize: fn(&str) -> Cow<'_, str> = match form.as_str() {
        "" => |text| text.into(),
        "NFC" => |text| text.nfc().collect(),
        "NFD" => |text| text.nfd().collect(),
        "NFKC" => |text| text.nfkc().collect(),
        "NFKD" => |text| text.nfkd().collect(),
        _ => return Err(EvalError::value_is("FOCH0003", &form, "not one of NFC, NFD, NFKC and NFKD")),
    };
    single(call.text(0)?.edited(normalize))
}
