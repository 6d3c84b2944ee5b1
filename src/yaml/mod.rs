//! Reads the YAML that users write into typed settings.
//!
//! Scalars keep their spelling (`1.10`, `007`, `no`), every value can know its line, and an error is explained in
//! plain words with that line. `events.rs` parses the text, `node.rs` builds a tree, and `typed.rs` hands that to
//! serde.
//!
//! Types must not use serde's `untagged` or `flatten`: [`ShortOr`] and [`OneOrMany`] do that job.

mod error;
mod events;
mod forms;
mod node;
mod schema;
mod syntax;
mod typed;

use std::path::Path;

use serde::de::DeserializeOwned;

use crate::error::Mistake;
pub(crate) use forms::{Located, OneOrMany, OrderedMap, ShortOr};
pub(crate) use schema::json_schema;

/// Reads `text`, which came from `file`.
pub(crate) fn parse<T: DeserializeOwned>(text: &str, file: &Path) -> Result<T, Mistake> {
    let text = text.strip_prefix('\u{FEFF}').unwrap_or(text);
    node::read(text).and_then(|root| typed::read(&root)).map_err(|error| Mistake::new(file, error.line, error.message))
}

#[cfg(test)]
mod tests;
