//! The data that all other modules share: the tree with its names and origins, and what is found wrong with it.

pub(crate) mod causes;
mod context;
pub(crate) mod finding;
pub(crate) mod findings;
pub(crate) mod mask;
pub(crate) mod message;
mod name;
mod origin;
pub(crate) mod outcome;
mod path;
pub(crate) mod reasons;
mod series;
mod tree;
mod value_kind;
mod violation;
pub(crate) mod wording;
mod writer;
pub(crate) mod xsd_regex;

pub(crate) use context::{Context, Surroundings};
pub(crate) use name::{Name, NameScope, Released, SharedScope, Symbol, XML_NAMESPACE, XSI_NAMESPACE};
pub(crate) use origin::{CellId, Origin, Place, RowId, SourceId};
pub(crate) use path::{Numbering, Paths};
pub(crate) use series::Series;
pub(crate) use tree::{NodeId, NodeKind, OutOfReach, Step, Tree, Visit};
pub(crate) use value_kind::ValueKind;
pub(crate) use violation::{
    Constraint, FIELD_SEPARATOR, KeyMismatch, KeyOwners, KeyRole, KeyUse, ValidationResults, Violation, Wording,
};
pub(crate) use writer::{
    Layout, escape_attribute, escape_text, first_forbidden, is_blank, is_forbidden, write_node, write_with_placeholders,
};
