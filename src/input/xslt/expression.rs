//! Finds the calls and the literals in the text of an XPath 1.0 expression, without compiling it.

use crate::xpath::is_name_char;

/// The qualified name that the text ends with. In `1-sum` that is `sum`, since a name starts with a letter.
pub(super) fn name_at_end(text: &str) -> &str {
    let text = text.trim_end();
    let before = text.trim_end_matches(|character| is_name_char(character) || character == ':');
    if before.ends_with(['$', '@']) {
        return "";
    }
    text[before.len()..].trim_start_matches(|character: char| !character.is_alphabetic() && character != '_')
}

/// The characters that are not in a string literal or one of its quotes, each with its offset.
pub(super) fn outside_literals(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut open_quote = None;
    text.char_indices().filter(move |&(_, character)| {
        match open_quote {
            Some(quote) if quote == character => open_quote = None,
            None if matches!(character, '"' | '\'') => open_quote = Some(character),
            None => return true,
            Some(_) => {}
        }
        false
    })
}

/// The names in the calls of `key()` whose first argument is a literal.
pub(super) fn key_names(expression: &str) -> impl Iterator<Item = &str> {
    let calls = outside_literals(expression)
        .filter(|&(at, character)| character == '(' && name_at_end(&expression[..at]) == "key");
    calls.filter_map(|(at, _)| {
        let argument = expression[at + 1..].trim_start();
        let quote = argument.chars().next().filter(|first| matches!(first, '"' | '\''))?;
        argument[1..].split_once(quote).map(|(name, _)| name)
    })
}
