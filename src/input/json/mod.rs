//! Reads JSON as the events of an XML document, so that it has the same tree, paths and expressions.
//!
//! The root element is `json`, and each key is an element. A list under a key repeats that element, and the values of
//! any other list are elements named `item`. Offsets are those of the JSON text, and numbers stay as they are written.

mod keys;
mod lexer;
mod parser;

use std::path::Path;
use std::sync::LazyLock;

pub(crate) use parser::parse;

use crate::model::Name;

/// The target of the instruction that stands where a key is null or has an empty list. Its text is the key's name.
/// Such a key gets no element, since that would be counted, and could be taken for a row. No instruction of an XML file
/// has a namespace.
pub(crate) static NO_VALUE: LazyLock<Name> = LazyLock::new(|| Name::new("urn:xmlgate:json", "", "no-value"));

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Json {
    /// One object or one list.
    Document,
    /// JSON Lines, which is read as a list of its objects.
    Lines,
}

impl Json {
    /// The form that the ending of a name picks, with or without `.gz` after it.
    pub(crate) fn of(path: &Path) -> Option<Self> {
        let is = |path: &Path, ending: &str| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending));
        match if is(path, "gz") { Path::new(path.file_stem()?) } else { path } {
            name if is(name, "json") => Some(Self::Document),
            name if is(name, "jsonl") || is(name, "ndjson") => Some(Self::Lines),
            _ => None,
        }
    }
}
