//! Fills in the name of the valid output, and says what it depends on.

use super::{Builder, Generator, Part};
use crate::xpath::EvalError;

/// The name of a part's file. `sample` is any record of its document.
pub(crate) fn fill(
    generator: &Generator<'_>,
    builder: &mut Builder<'_>,
    part: &Part,
    sample: Option<u32>,
    clean: fn(&str) -> String,
) -> Option<Result<String, EvalError>> {
    generator.file_name.as_ref().map(|name| builder.file_name(name, part, sample, clean))
}

pub(crate) fn is_fixed(generator: &Generator<'_>) -> bool {
    generator.file_name.as_ref().is_some_and(|name| !name.has_expressions())
}

/// Whether the name of the valid output stands for a document's own rows, as `out/{id}.xml` does.
pub(crate) fn has_data(generator: &Generator<'_>) -> bool {
    generator
        .file_name
        .as_ref()
        .is_some_and(|name| !name.usage.loop_columns.is_empty() || !name.usage.other_columns.is_empty())
}
