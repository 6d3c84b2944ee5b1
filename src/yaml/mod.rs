//! Reads the YAML that users write into typed settings.
//!
//! Scalars keep their spelling (`1.10`, `007`, `no`), every value can know its line, and a mistake is told in plain
//! words with that line. Types must not use serde's `untagged` or `flatten`: [`ShortOr`] and [`OneOrMany`] do that job.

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
    node::read(text).and_then(|root| typed::read(&root)).map_err(|slip| Mistake::new(file, slip.line, slip.message))
}

/// A mistake whose file is not known yet.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
struct Slip {
    line: Option<u64>,
    message: String,
}

impl Slip {
    fn at(line: u64, message: impl Into<String>) -> Self {
        Self { line: Some(line), message: message.into() }
    }

    /// Keeps the line of the innermost value that knows one.
    fn or_at(self, line: u64) -> Self {
        Self { line: self.line.or(Some(line)), ..self }
    }
}

#[cfg(test)]
mod tests;
