//! The record tree: the one data type between the generator and the reader on one side, and the checks and the
//! writer on the other.

mod judgement;
mod name;
mod origin;
mod tree;

pub(crate) use judgement::{Constraint, Fault, Judgement, KeyRole, KeyUse, Wording};
pub(crate) use name::{Name, Symbol, XML_NAMESPACE, XSI_NAMESPACE};
pub(crate) use origin::{CellId, Origin, Place, RowId, SourceId};
pub(crate) use tree::{NodeId, NodeKind, OutOfReach, Tree};
