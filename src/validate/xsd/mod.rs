//! Checks trees against XML Schema, and says in plain words what is wrong.
//!
//! In XSD 1.0, libxml2 decides on each distinct structure, once. A model of the schema moves it into the middle of a
//! document, goes on after a violation, and checks what it gets wrong: patterns, keys, IDs and a few spellings. In
//! XSD 1.1, the model decides alone.
//!
//! Imports point one way: `validator`, `schemas` and `declaration`, `check`, `schema`, `structures`, `consistency` and
//! `alternatives`, `content`, `model`, `load`.

mod alternatives;
mod check;
mod consistency;
mod content;
mod declaration;
mod dtd_content;
mod idle_keys;
mod load;
mod model;
mod schema;
mod schemas;
mod structures;
#[cfg(test)]
mod tests;
pub(super) mod validator;

pub(crate) use check::{ChildSequence, Siblings, Validator};
pub(crate) use content::{Misplaced, Misplacement, Run, Slot};
pub(crate) use declaration::{Child, Declaration, Member, outline};
pub(crate) use dtd_content::{Children, ContentModelId, ContentModels, KnownRoutes};
pub(crate) use load::{Documentation, OpenRoot, XSD_NAMESPACE};
pub(crate) use schema::Schema;
pub(crate) use schemas::Schemas;
