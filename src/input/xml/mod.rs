//! Reads XML files into trees, and finds their nodes in them again.
//!
//! Nothing is validated here but well-formedness.

mod added;
mod anywhere;
mod at_records;
mod boundaries;
mod builder;
mod census;
mod chunker;
mod copier;
mod edit;
mod entity_files;
mod envelope;
mod excerpt;
mod file;
mod internal_entities;
mod line_index;
mod locate;
mod outline;
mod prolog;
mod repeats;
mod replay;
mod resolver;
mod schema_files;
mod segment;
mod tag;

pub(crate) use added::AddedXml;
pub(crate) use anywhere::{Anywhere, read_outline};
pub(crate) use at_records::{AtRecords, Records, read_envelope};
pub(crate) use builder::{MOST_TREE_BYTES, Nodes, start_of};
pub(crate) use census::{Census, ElementPath};
pub(crate) use chunker::{Chunk, Workers, each_chunk, read_chunks, read_root};
pub(crate) use edit::{Edit, copy_edited};
pub(crate) use entity_files::{EntityFiles, read_doctype, read_dtd_file};
pub(crate) use envelope::Envelope;
pub(crate) use excerpt::lines_around;
pub(crate) use file::{DocumentDtd, XmlFile, is_read_once};
pub(crate) use internal_entities::with_flat_entities;
pub(crate) use line_index::LineIndex;
pub(crate) use locate::{Position, Spot, first_word, locate, locate_each};
pub(crate) use outline::Outline;
pub(crate) use prolog::{NamedSchema, NamedSchemas, SchemaKind, named_schemas};
pub(crate) use repeats::Repeats;
pub(crate) use resolver::{Copies, Reference, Resolver, ResolverSettings, Unresolved, is_hidden, is_url, real_path};
#[cfg(feature = "fetch")]
pub(crate) use resolver::{LOCK_FILE, LockFile, LockedFile, digest_of, joined_url};
pub(crate) use schema_files::{File, Files, local_path, plain_path, xml_bases};

use crate::model::{NodeId, Tree};

/// A question about an element that is still open.
pub(crate) type ElementTest<'a> = &'a dyn Fn(&Tree, NodeId) -> bool;
