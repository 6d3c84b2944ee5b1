//! Finds the arguments of a message that was built as a `String`. It goes when every such message is a `Message`.

use std::ops::Range;

use crate::model::wording::SUGGESTION;

pub(super) fn start_of_columns(text: &str) -> Option<usize> {
    text.find("; the columns are: ")
}

pub(super) fn is_suggestion(text: &str, quoted: &Range<usize>) -> bool {
    text[..quoted.start].ends_with(SUGGESTION[0]) && text[quoted.end..].starts_with(SUGGESTION[1])
}

/// Advice spells out a setting in backticks, as in `decimal: ","`.
pub(super) fn is_setting(before: &str, after: &str) -> bool {
    let key = before.strip_suffix(": ").and_then(|words| words.rsplit_once('`'));
    after.starts_with('`')
        && key.is_some_and(|(_, key)| key.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-'))
}
