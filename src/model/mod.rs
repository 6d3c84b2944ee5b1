//! The data that all other modules share: the tree with its names and origins, and what is found wrong with it.

mod context;
mod file_id;
mod name;
mod origin;
mod path;
mod results;
mod series;
mod text;
mod tree;
mod value_kind;
mod values;
mod writer;
pub(crate) mod xsd_regex;
mod xsd_version;

pub(crate) use context::{Context, Surroundings};
pub(crate) use file_id::FileId;
pub(crate) use name::{ByRecentName, Name, NameScope, Released, SharedScope, Symbol, XML_NAMESPACE, XSI_NAMESPACE};
pub(crate) use origin::{CellId, EntityLine, Origin, Place, RowId, SourceId};
pub(crate) use path::{Numbering, Paths};
pub use results::max_rejects::{BadMaxRejects, MaxRejects};
pub(crate) use results::violation::{
    Constraint, FIELD_SEPARATOR, KeyMismatch, KeyOwners, KeyRole, KeyUse, ValidationResults, Violation, Wording,
};
pub(crate) use results::{causes, finding, findings, outcome, outputs};
pub(crate) use series::Series;
pub(crate) use text::{bytes, mask, message, reasons, wording};
pub(crate) use tree::{Marks, NodeId, NodeKind, OutOfReach, Step, Tree, Visit};
pub(crate) use value_kind::ValueKind;
pub(crate) use values::{Capacity, ColumnProfile, Decimal, DeclaredType, IsoMoment, StoredType, truth_of};
pub(crate) use writer::{
    Layout, declaration_as_attribute, escape_attribute, escape_text, first_forbidden, is_blank, is_forbidden,
    with_references_outside_cdata, write_node, write_with_placeholders,
};
pub use xsd_version::XsdVersion;
