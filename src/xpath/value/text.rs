//! Text that remembers where it came from, and XML's classes of characters.

use std::borrow::Cow;
use std::ops::{Deref, Range};
use std::sync::Arc;

use crate::model::Origin;

#[derive(Debug, Clone)]
pub(crate) struct Text<'a> {
    characters: Characters<'a>,
    pub origin: Origin,
}

#[derive(Debug, Clone)]
enum Characters<'a> {
    Borrowed(&'a str),
    Shared(Arc<str>),
}

impl<'a> Text<'a> {
    #[inline]
    pub(crate) fn borrowed(text: &'a str, origin: Origin) -> Self {
        Self { characters: Characters::Borrowed(text), origin }
    }

    pub(crate) fn copied(text: &str, origin: Origin) -> Self {
        Self { characters: Characters::Shared(text.into()), origin }
    }

    /// A part of this text, with the same origin.
    pub(crate) fn slice(&self, bytes: Range<usize>) -> Self {
        match &self.characters {
            Characters::Borrowed(text) => Self::borrowed(&text[bytes], self.origin),
            Characters::Shared(text) => Self::copied(&text[bytes], self.origin),
        }
    }

    /// What `edit` makes of this text, with the same origin.
    pub(crate) fn edited(&self, edit: impl FnOnce(&str) -> Cow<'_, str>) -> Self {
        match &self.characters {
            Characters::Borrowed(text) => match edit(text) {
                Cow::Borrowed(part) => Self::borrowed(part, self.origin),
                Cow::Owned(changed) => Self::copied(&changed, self.origin),
            },
            Characters::Shared(text) => Self::copied(&edit(text), self.origin),
        }
    }

    pub(crate) fn into_owned(self) -> Text<'static> {
        match self.characters {
            Characters::Borrowed(text) => Text::copied(text, self.origin),
            Characters::Shared(text) => Text { characters: Characters::Shared(text), origin: self.origin },
        }
    }
}

impl Deref for Text<'_> {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        match &self.characters {
            Characters::Borrowed(text) => text,
            Characters::Shared(text) => text,
        }
    }
}

#[inline]
pub(crate) fn is_space(character: char) -> bool {
    matches!(character, ' ' | '\t' | '\n' | '\r')
}

#[inline]
pub(crate) fn trim(text: &str) -> &str {
    text.trim_matches(is_space)
}

/// Without outer white space, and with one space for each inner run of it.
pub(crate) fn collapse(text: &str) -> Cow<'_, str> {
    let text = trim(text);
    let is_loose = |pair: &[u8]| matches!(pair, [b'\t' | b'\n' | b'\r', _] | [b' ', b' ']);
    if text.as_bytes().windows(2).any(is_loose) {
        text.split(is_space).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ").into()
    } else {
        text.into()
    }
}

/// Whether a name without a colon may start so.
pub(crate) fn is_name_start(character: char) -> bool {
    matches!(character,
        'A'..='Z' | '_' | 'a'..='z' | '\u{C0}'..='\u{D6}' | '\u{D8}'..='\u{F6}' | '\u{F8}'..='\u{2FF}'
        | '\u{370}'..='\u{37D}' | '\u{37F}'..='\u{1FFF}' | '\u{200C}'..='\u{200D}' | '\u{2070}'..='\u{218F}'
        | '\u{2C00}'..='\u{2FEF}' | '\u{3001}'..='\u{D7FF}' | '\u{F900}'..='\u{FDCF}' | '\u{FDF0}'..='\u{FFFD}'
        | '\u{10000}'..='\u{EFFFF}')
}

#[inline]
pub(crate) fn is_name_char(character: char) -> bool {
    character.is_ascii_alphabetic()
        || is_name_start(character)
        || matches!(character, '-' | '.' | '0'..='9' | '\u{B7}' | '\u{300}'..='\u{36F}' | '\u{203F}'..='\u{2040}')
}

pub(crate) fn is_ncname(text: &str) -> bool {
    text.starts_with(is_name_start) && text.chars().all(is_name_char)
}

/// The prefix, which may be empty, and the local part.
pub(crate) fn split_qname(text: &str) -> Option<(&str, &str)> {
    match text.split_once(':') {
        Some((prefix, local)) => (is_ncname(prefix) && is_ncname(local)).then_some((prefix, local)),
        None => is_ncname(text).then_some(("", text)),
    }
}
