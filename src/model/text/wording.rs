//! The phrases that messages share.

use std::fmt::Write;

/// A message quotes this many characters of a value.
const QUOTED_CHARACTERS: usize = 80;
/// A message lists this many choices.
pub(super) const LISTED_CHOICES: usize = 12;
/// The words before and after a suggestion.
pub(super) const SUGGESTION: [&str; 2] = ["; did you mean \"", "\"?"];

/// A value in double quotes, cut short, with nothing that a terminal would obey. This is for a text that is never
/// masked; a message takes [`Message::value`](super::message::Message::value).
pub(crate) fn quoted(value: &str) -> String {
    let mut text = String::new();
    push_quoted(&mut text, value);
    text
}

pub(super) fn push_quoted(text: &mut String, value: &str) {
    text.reserve(value.len().min(QUOTED_CHARACTERS) + 2);
    text.push('"');
    let mut characters = value.chars();
    for character in characters.by_ref().take(QUOTED_CHARACTERS) {
        match character {
            '"' | '\\' | '\n' | '\r' | '\t' => text.extend(character.escape_default()),
            _ if is_unprintable(character) => _ = write!(text, "\\u{:04X}", u32::from(character)),
            _ => text.push(character),
        }
    }
    if characters.next().is_some() {
        text.push('…');
    }
    text.push('"');
}

/// An expression on one line, cut short.
pub(crate) fn shortened(expression: &str) -> String {
    let line = expression.split_whitespace().collect::<Vec<_>>().join(" ");
    line.char_indices().nth(QUOTED_CHARACTERS).map_or_else(|| line.clone(), |(end, _)| format!("{}…", &line[..end]))
}

/// Control characters, the two that XML forbids beside them, and those that reorder a line.
pub(crate) fn is_unprintable(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{FFFE}' | '\u{FFFF}' | '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// The choice that `typed` is most likely a typing error for.
pub(crate) fn nearest<'a>(typed: &str, choices: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.trim().to_lowercase();
    let length = typed.chars().count();
    if length > QUOTED_CHARACTERS {
        return None;
    }
    choices
        .into_iter()
        .map(|choice| (strsim::osa_distance(&typed, &choice.to_lowercase()), choice))
        .filter(|&(distance, _)| distance <= length / 3)
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, choice)| choice)
}

/// `; did you mean "x"?`, or nothing when no choice is near.
pub(crate) fn did_you_mean<'a>(typed: &str, choices: impl IntoIterator<Item = &'a str>) -> String {
    nearest(typed, choices).map(|choice| SUGGESTION.join(choice)).unwrap_or_default()
}

/// The near miss if there is one, else all the choices after `label`.
pub(crate) fn suggestion<'a>(typed: &str, label: &str, choices: impl IntoIterator<Item = &'a str>) -> String {
    let choices: Vec<&str> = choices.into_iter().collect();
    match did_you_mean(typed, choices.iter().copied()) {
        near if near.is_empty() => choices_after(label, &choices),
        near => near,
    }
}

/// `; label: a, b, c`, or nothing when there is no choice.
pub(super) fn choices_after(label: &str, choices: &[&str]) -> String {
    if choices.is_empty() { String::new() } else { format!("; {label}: {}", listed(choices)) }
}

/// `a, b, c`, cut short when the list is long.
pub(crate) fn listed<T: AsRef<str>>(choices: impl IntoIterator<Item = T>) -> String {
    let mut choices = choices.into_iter();
    let shown: Vec<String> = choices.by_ref().take(LISTED_CHOICES).map(|choice| choice.as_ref().to_owned()).collect();
    match choices.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// `1 row`, `2 rows`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quoted_value_holds_no_escape_code_and_no_bare_quote() {
        assert_eq!(quoted("a\u{1b}[31m\"b\"\n"), r#""a\u001B[31m\"b\"\n""#);
        assert_eq!(quoted(&"x".repeat(81)), format!("\"{}…\"", "x".repeat(80)));
    }

    #[test]
    fn only_a_near_miss_is_suggested() {
        assert_eq!(nearest("rnage", ["regex", "range"]), Some("range"));
        assert_eq!(nearest("kg", ["BOX", "KG"]), Some("KG"));
        assert_eq!(suggestion("colour", "known", ["id", "name"]), "; known: id, name");
    }
}
