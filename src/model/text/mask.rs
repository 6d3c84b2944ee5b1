//! Finds what may be data in a text whose parts are not known, such as a database's error or a user's expression.

use std::ops::Range;

/// What stands in for a value.
pub(crate) const MASK: &str = "***";
pub(super) const BEFORE_A_VALUE: [char; 3] = [' ', '(', '='];
const AFTER_A_VALUE: [char; 7] = [' ', ',', ';', ':', ')', '?', '`'];

/// The range of the text between each pair of double quotes.
pub(super) fn quoted_ranges(text: &str) -> Vec<Range<usize>> {
    paired_quotes(text).unwrap_or_else(|| {
        // Some quote has no partner, so any text between quotes may be a value.
        let outermost = text.find('"').zip(text.rfind('"')).filter(|(first, last)| first < last);
        outermost.map(|(first, last)| first + 1..last).into_iter().collect()
    })
}

/// The quoted ranges, or `None` if some quote does not look as if it opens or closes a value.
fn paired_quotes(text: &str) -> Option<Vec<Range<usize>>> {
    let mut ranges = Vec::new();
    let mut rest = text;
    while let Some((words, quoted)) = rest.split_once('"') {
        let mut is_escaped = false;
        let length = quoted.find(|character| {
            let closes = character == '"' && !is_escaped;
            is_escaped = character == '\\' && !is_escaped;
            closes
        })?;
        rest = &quoted[length + 1..];
        let start = text.len() - quoted.len();
        let opens = words.ends_with(BEFORE_A_VALUE) || start == 1;
        // After a stray quote, the one that seems to close would be the one that opens a value.
        let may_open = quoted[..length].ends_with(BEFORE_A_VALUE) && rest.contains('"');
        if !opens || may_open || !(rest.is_empty() || rest.starts_with(AFTER_A_VALUE)) {
            return None;
        }
        ranges.push(start..start + length);
    }
    Some(ranges)
}
