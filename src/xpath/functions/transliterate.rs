//! `transliterate` spells text in a smaller set of characters.
//!
//! Only the marks on a character are dropped. Any other character that has no spelling in the set is an error.

use std::borrow::Cow;

use any_ascii::any_ascii_char;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::ResultKind::NoNumber;
use super::{Call, Function, single};
use crate::xpath::error::Outcome;
use crate::xpath::value::trim;
use crate::xpath::{EvalError, Item, limits};

pub(super) const FUNCTIONS: &[Function] = &[Function::one("transliterate", 2, 2, NoNumber, transliterate)];

/// The stroke through a sign such as `≠`.
const NEGATION: char = '\u{338}';

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::xpath) enum CharacterSet {
    Ascii,
    /// The basic Latin set of SEPA payments: letters, digits, the space and `/-?:().,'+`.
    Sepa,
}

impl CharacterSet {
    pub(in crate::xpath) fn named(name: &str) -> Outcome<Self> {
        match &*trim(name).to_ascii_lowercase() {
            "ascii" => Ok(Self::Ascii),
            "sepa" => Ok(Self::Sepa),
            _ => Err(EvalError::value_is(
                "FORG0001",
                name,
                "no character set of transliterate(); there are: ascii, sepa",
            )),
        }
    }

    /// The error is the first character that has no spelling.
    fn spell(self, text: &str) -> Result<String, char> {
        let mut spelled = String::with_capacity(text.len());
        let mut buffer = [0; 4];
        let mut previous = None;
        // Composing first gives a decomposed letter the spelling of its composed form.
        for character in text.nfc() {
            let ascii =
                if character.is_ascii() { character.encode_utf8(&mut buffer) } else { any_ascii_char(character) };
            // `≠` would become `=`, and `5·3` and `2⁻³` would become subtractions.
            let is_negated =
                !character.is_ascii() && !character.is_alphabetic() && character.nfd().any(|part| part == NEGATION);
            if is_negated || ("·⋅∙⁻".contains(character) && previous.is_some_and(|last: char| last.is_ascii_digit()))
            {
                return Err(character);
            }
            if ascii.is_empty() {
                if previous.is_some() && is_combining_mark(character) {
                    continue;
                }
                return Err(character);
            }
            // Joined, `1½` would read as eleven halves and `10²` as 102.
            if spelled.ends_with(|last: char| last.is_ascii_digit())
                && ascii.starts_with(|first: char| first.is_ascii_digit())
                && (is_number_sign(character) || previous.is_some_and(is_number_sign))
            {
                spelled.push(' ');
            }
            match self {
                Self::Ascii => spelled.push_str(ascii),
                Self::Sepa => ascii.chars().try_for_each(|one| push_for_sepa(one, &mut spelled)).ok_or(character)?,
            }
            previous = Some(character);
        }
        Ok(spelled)
    }
}

/// Whether it is a fraction, or a raised, lowered or enclosed number, and so no digit of the number beside it.
fn is_number_sign(character: char) -> bool {
    matches!(character, '²' | '³' | '¹' | '¼'..='¾' | '\u{2070}'..='\u{2793}')
}

/// Returns None for a control character. A sign with no look-alike becomes `?`, since a point would turn `5*3` into
/// another number.
fn push_for_sepa(ascii: char, out: &mut String) -> Option<()> {
    match ascii {
        'a'..='z' | 'A'..='Z' | '0'..='9' | ' ' | '/' | '-' | '?' | ':' | '(' | ')' | '.' | ',' | '\'' | '+' => {
            out.push(ascii)
        }
        '\t' | '\n' | '\r' => out.push(' '),
        '&' => out.push('+'),
        '"' | '`' => out.push('\''),
        '[' | '{' => out.push('('),
        ']' | '}' => out.push(')'),
        '\\' | '|' => out.push('/'),
        '_' => out.push('-'),
        ';' => out.push(','),
        '!' => out.push('.'),
        '@' => out.push_str("(at)"),
        _ if ascii.is_ascii_graphic() => out.push('?'),
        _ => return None,
    }
    Some(())
}

fn transliterate<'a>(call: &Call<'_, 'a>) -> Outcome<Option<Item<'a>>> {
    let name = call.required_text(1)?;
    let set = CharacterSet::named(&name).map_err(|error| error.at(name.origin))?;
    let text = call.text(0)?;
    let spelled = set.spell(&text).map_err(|character| {
        let problem = format!(
            "text with U+{:04X}, a character that transliterate() cannot spell; correct it, or take it out with replace()",
            u32::from(character)
        );
        EvalError::value_is("FOCH0001", &text, problem).at(text.origin)
    })?;
    limits::check_text(spelled.len())?;
    single(text.edited(|_| Cow::Owned(spelled)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_marks_are_dropped_and_the_result_is_in_the_set() {
        let is_sepa = |one: char| one.is_ascii_alphanumeric() || " /-?:().,'+".contains(one);
        for character in ('\0'..'\u{3400}').chain('\u{E000}'..'\u{E010}').chain('\u{FB00}'..'\u{1F700}') {
            let text = format!("[{character}]");
            let is_mark = text.nfc().skip(1).any(is_combining_mark);
            for (set, is_in_set) in
                [(CharacterSet::Ascii, (|one| one.is_ascii()) as fn(char) -> bool), (CharacterSet::Sepa, is_sepa)]
            {
                if let Ok(spelled) = set.spell(&text) {
                    assert!(
                        spelled.chars().all(is_in_set) && (spelled.len() > 2 || is_mark),
                        "{character:?} gives {spelled:?}"
                    );
                }
            }
        }
    }
}
