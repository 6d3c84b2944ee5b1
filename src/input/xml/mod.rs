//! Turns XML files into trees: in pieces of any kind, as records and their envelope, or whole.
//!
//! Nothing is judged here but well-formedness.

mod census;
mod copier;
mod edit;
mod excerpt;
mod file;
mod locate;
mod pieces;
mod records;
mod repeats;
mod schema_files;
mod slices;
mod tag;
mod text;

use crate::libxml::{Malformed, StartTag, Stop};
use crate::model::{NodeId, NodeKind, Origin, Place, Tree};
pub(crate) use census::{Census, ElementPath};
pub(crate) use edit::{Edit, copy_edited};
pub(crate) use excerpt::lines_around;
pub(crate) use file::XmlFile;
pub(crate) use locate::{Position, Spot, locate, locate_each};
pub(crate) use pieces::{Piece, PieceSink, read_pieces};
pub(crate) use records::{Delivery, Envelope, RecordTest, read_records, read_root};
pub(crate) use repeats::Repeats;
pub(crate) use schema_files::{File, Files, local_path};
pub(crate) use slices::{Outline, Slice, read_slices, start_of};
pub(crate) use text::Indentation;

/// A batch is handed on at about this size, which stays in a core's cache.
const BATCH_BYTES: usize = 256 * 1024;
/// Trees address their text with 32 bits.
const MOST_TREE_BYTES: usize = 3_500_000_000;

fn at(offset: u64) -> Origin {
    Place::Byte(offset).into()
}

#[inline(always)]
fn open(tree: &mut Tree, tag: &StartTag<'_>) -> NodeId {
    let element = tree.open(tag.name, at(tag.offset));
    tag.declarations.iter().for_each(|&declaration| tree.declare(declaration));
    for &(name, value) in tag.attributes {
        tree.add_value(NodeKind::Attribute, name, value, at(tag.offset));
    }
    element
}

#[inline]
fn ensure_room(tree: &Tree, offset: u64) -> Result<(), Stop> {
    if tree.bytes() <= MOST_TREE_BYTES {
        return Ok(());
    }
    let message = "this part of the file must be held in memory, and is past the limit of 3.5 GB; name its repeating \
                   element with --record";
    Err(Stop::Malformed(Malformed::at(offset, message)))
}
