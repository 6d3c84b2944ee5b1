//! Writes outputs: a file for each kind, and the staging that makes them appear together.

mod delimited;
mod folder;
mod interrupt;
mod staging;
mod stream;
mod xml;

pub(crate) use delimited::{RejectedRow, RowWriter, write_rejects};
pub use interrupt::discard_staged_on_interrupt;
pub(crate) use staging::{StagedFile, Staging};
pub(crate) use xml::{RejectsXml, XmlOutput, standalone};
