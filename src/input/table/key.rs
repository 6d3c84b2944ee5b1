//! Defines when two keys are equal. Joins, groups, rules, `append` and the journal all use it.

use std::borrow::Cow;

use unicode_normalization::{UnicodeNormalization, is_nfc};

/// The key without invisible differences: outer spaces are removed, and `o` with a combining mark becomes `ö`.
#[inline]
pub(crate) fn normalized(key: &str) -> Cow<'_, str> {
    if key.is_ascii() {
        return key.trim().into();
    }
    let key = key.trim_matches(|letter: char| letter.is_whitespace() || matches!(letter, '\u{200B}' | '\u{FEFF}'));
    if is_nfc(key) { key.into() } else { key.nfc().collect::<String>().into() }
}

/// The key in lower case, without leading zeros and without zeros at the end of decimals. Spreadsheets and typists
/// change these by accident, but they can also distinguish two keys. So keys that are equal only in this form are
/// treated as ambiguous.
pub(crate) fn folded(key: &str) -> String {
    let key = without_leading_zeros(&normalized(key).to_lowercase());
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    match key.trim_start_matches('-').split_once(['.', ',']) {
        Some((whole, decimals)) if is_digits(whole) && is_digits(decimals) => {
            key.trim_end_matches('0').trim_end_matches(['.', ',']).to_owned()
        }
        _ => key,
    }
}

fn without_leading_zeros(key: &str) -> String {
    let mut folded = String::with_capacity(key.len());
    let mut letters = key.chars().peekable();
    while let Some(letter) = letters.next() {
        let is_inside_number = folded.ends_with(|last: char| last.is_ascii_digit() || matches!(last, '.' | ','));
        if letter != '0' || is_inside_number || !letters.peek().is_some_and(char::is_ascii_digit) {
            folded.push(letter);
        }
    }
    folded
}

/// How two keys differ that are equal when [`folded`].
pub(crate) fn difference(one: &str, other: &str) -> &'static str {
    let [one, other] = [one, other].map(|key| normalized(key).to_lowercase());
    if one == other {
        "letter case"
    } else if without_leading_zeros(&one) == without_leading_zeros(&other) {
        "leading zeros"
    } else {
        "zeros after the decimal mark"
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spaces_and_unicode_forms_make_no_difference() {
        for key in ["Köln", " Köln\t", "\u{A0}Ko\u{308}ln\u{202F}", "\u{FEFF}Köln\u{200B}"] {
            assert_eq!(normalized(key), "Köln");
        }
    }

    #[test]
    fn only_zeros_that_do_not_change_a_number_are_folded() {
        let folded = ["007", "INV-0010", "000", "100", "1.05", "0.5", "A0", "19,90", "50.00"].map(folded);
        assert_eq!(folded, ["7", "inv-10", "0", "100", "1.05", "0.5", "a0", "19,9", "50"]);
    }
}
