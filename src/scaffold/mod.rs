//! Gives a project its first files: [`init`] a flow, a template and rules; [`infer`] an XSD; an [`Example`] a whole
//! sample.
//!
//! Nothing here runs a flow or validates data. Each guess is reported in a note.

mod database;
mod examples;
mod files;
mod infer;
mod init;
mod names;
mod nesting;
mod order;
mod relations;
mod tables;

use std::path::PathBuf;

pub use examples::Example;
pub use infer::{InferOptions, Inferred, infer, infer_to};
pub use init::{InitOptions, init};

/// What [`init`], [`infer_to`] or [`Example::write`] did.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Scaffold {
    /// The files, the main one first.
    pub written: Vec<PathBuf>,
    /// What was decided and what is left to do, one line each.
    pub notes: Vec<String>,
    /// No table has a place yet, so the flow cannot run. The notes have the `--map` flags that would give it one.
    pub needs_map: bool,
}
