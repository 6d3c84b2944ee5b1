//! Turns XML or JSON into rows: one for each element of a loop, for any number of tables in one reading.
//!
//! Rows wait in a spool until their file is known to be well-formed and their records have a verdict. Nothing is
//! checked here but that each field has at most one value.

mod choice;
mod empty_files;
mod extractor;
mod failure;
mod key_paths;
mod key_spellings;
mod leaves;
mod links;
mod mapping;
mod mapping_spec;
mod output;
mod packed;
mod source;
#[cfg(test)]
mod tests;

pub(super) use choice::no_match;
pub(crate) use choice::{Opened, Opening, pick_record};
pub(super) use extractor::{ExtractedRows, Extractor, Loop, edit_rows};
pub(super) use failure::Failure;
pub(super) use leaves::{Columns, Leaves, Levels};
pub(super) use links::{Link, follow_parents, id_from};
pub(crate) use mapping::Mapping;
pub(crate) use mapping_spec::MappingSpec;
pub(super) use output::Destination;
pub use output::RowFormat;
pub(super) use packed::{Entry, Row, rows};
pub(crate) use source::DocumentSource;
