//! The phrases that a run reads back from the `_reasons` of a reject file.
//!
//! That file has no column for a rule's id, so these phrases are part of its format. The checks that write them and the
//! reader both take them from here. Changing one would change how stored reject files are read.

use crate::model::wording::quoted;

/// Stands between a key and what is wrong with it.
pub(crate) const AFTER_KEY: &str = ", ";
/// Follows the key in the reason for a parent row that repeats an earlier row's key. The earlier row may have been sent
/// with the children of both, so this row stays rejected for as long as it has that key.
pub(crate) const REPEATED_KEY: &str = "which is already the key of";
/// Stands before an example of how the column is spelled.
const WRITTEN_LIKE: &str = " written like ";
/// One of these follows a quoted cell that does not fit its type: that of its column, or that of the XSD.
const AFTER_MISFIT: [&str; 2] = ["\", which is not a", "\"; expected a"];
/// The example of a date in XML's spelling.
pub(crate) const PLAIN_DATE: &str = "2026-12-31";
/// Stands before the example in a message of the XSD or of an expression.
const AS: &str = " as ";

/// The cell that the reasons name as a repeated key.
pub(crate) fn repeated_key<'a>(reasons: &str, cells: &[&'a str]) -> Option<&'a str> {
    if !reasons.contains(REPEATED_KEY) {
        return None;
    }
    cells.iter().copied().find(|cell| reasons.contains(&[&quoted(cell), AFTER_KEY, REPEATED_KEY].concat()))
}

/// The reason of a cell that is not spelled as its column is. It follows "which".
pub(crate) fn misspelled(noun: &str, example: &str) -> String {
    format!("is not a {noun}{WRITTEN_LIKE}{example}")
}

/// The start of each example that [`misspelled`] wrote, cut to the length of a date.
pub(crate) fn examples(reasons: &str) -> impl Iterator<Item = String> {
    reasons.split(WRITTEN_LIKE).skip(1).map(|rest| rest.chars().take(PLAIN_DATE.len()).collect())
}

/// The cells that the reasons quote as not fitting their type.
pub(crate) fn misfits(reasons: &str) -> impl Iterator<Item = &str> {
    AFTER_MISFIT
        .iter()
        .flat_map(|phrase| reasons.match_indices(phrase))
        .filter_map(|(end, _)| Some(reasons[..end].rsplit_once('"')?.1))
}

/// `such as 2026-12-31`, with `time` after the date.
pub(crate) fn such_as_plain_date(time: &str) -> String {
    format!("such{AS}{PLAIN_DATE}{time}")
}

/// Whether some cell was rejected for not being a date in XML's spelling.
pub(crate) fn ask_for_plain_date(reasons: &str) -> bool {
    let mut before_dates = reasons.match_indices(PLAIN_DATE).map(|(start, _)| &reasons[..start]);
    before_dates.any(|words| words.ends_with(WRITTEN_LIKE) || words.ends_with(AS))
}
