//! Reads a DOCTYPE, with the files that it names, into declarations.
//!
//! libxml2 parses it apart from the rest of the document, so that many documents can share the result. The parser of
//! documents then takes entities and default attributes from that. Nothing is validated here.

mod callbacks;
mod declarations;
mod doctype;
mod external;
mod reader;
mod subset;
pub(super) mod wording;

pub(super) use callbacks::entity_with_text;
pub(crate) use declarations::{
    AttributeDeclaration, AttributeList, AttributeType, Content, DefaultValue, Dtd, DtdViolation, ElementDeclaration,
    EntityValue, Location, Occurrence, Particle, Term, Unread, normalized,
};
pub(crate) use doctype::{Doctype, Prolog};
pub(super) use external::NoFiles;
pub(crate) use external::{EntityLoader, ExternalId, ExternalText, LoadError, in_file};
