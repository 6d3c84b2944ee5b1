//! The record tree: the one data type between the generator and the reader on one side, and the checks and the
//! writer on the other.

mod context;
mod judgement;
mod name;
mod origin;
mod path;
mod series;
mod tree;
mod writer;

pub(crate) use context::{Context, Surroundings};
pub(crate) use judgement::{
    Constraint, FIELD_SEPARATOR, Fault, Judgement, KeyMismatch, KeyOwners, KeyRole, KeyUse, Wording,
};
pub(crate) use name::{Name, NameScope, Released, Symbol, XML_NAMESPACE, XSI_NAMESPACE};
pub(crate) use origin::{CellId, Origin, Place, RowId, SourceId};
pub(crate) use path::{Numbering, Paths};
pub(crate) use series::Series;
pub(crate) use tree::{NodeId, NodeKind, OutOfReach, Step, Tree, Visit};
pub(crate) use writer::{
    Layout, escape_attribute, escape_text, first_forbidden, is_blank, is_forbidden, write_node, write_with_gaps,
};
