//! Checks trees against XML Schema 1.0, and says in plain words what is wrong.
//!
//! libxml2 judges structure and values. A model of the schema runs beside it, to lead it into the middle of a document,
//! to go on after a fault, and to check what it gets wrong: patterns, keys, IDs and a few spellings.
//!
//! Imports point one way: `schemas` and `declaration`, `check`, `schema`, `content`, `model`, `load`, `value`.

pub(super) mod adapter;
mod check;
mod content;
mod declaration;
mod load;
mod model;
mod schema;
mod schemas;
#[cfg(test)]
mod tests;
mod value;

pub(crate) use check::{ChildSequence, Validator};
pub(crate) use content::{Misplacement, Run, Slot};
pub(crate) use declaration::{Child, Declaration, Member, outline};
pub(crate) use load::XSD_NAMESPACE;
pub(crate) use schema::Schema;
pub(crate) use schemas::Schemas;
