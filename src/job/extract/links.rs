//! The columns that link the rows of several tables: `_file`, `_id` and `_parent`.
//!
//! An id is a hash of the file's name and content, followed by the offset of the row's element. So it is the same in
//! every run on that file, and no row of any other file has it, whatever is loaded into the same table later.

use std::fmt::Write;
use std::io;
use std::sync::LazyLock;

use hashbrown::HashMap;
use sha2::{Digest, Sha256};

use super::{ExtractedRows, Failure, Loop, Row, rows};
use crate::engine::pending::PendingFinding;
use crate::error::Error;
use crate::input::xml::XmlFile;
use crate::model::message::message;
use crate::model::{Name, Place, Wording};
use crate::output::Spool;

/// Of a hash in an id. Among a billion files, two share so many with a chance of one in a million.
const HASH_BYTES: usize = 10;

/// No name in a file has this namespace, so it tells the packed entries of links from those of nodes.
const NAMESPACE: &str = "urn:xmlgate:links";
static NAMES: LazyLock<[Name; 3]> = LazyLock::new(|| Link::ALL.map(|link| Name::new(NAMESPACE, "", link.column())));

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::job) enum Link {
    File,
    Id,
    Parent,
}

impl Link {
    pub(super) const ALL: [Self; 3] = [Self::File, Self::Id, Self::Parent];

    pub(in crate::job) fn column(self) -> &'static str {
        match self {
            Self::File => "_file",
            Self::Id => "_id",
            Self::Parent => "_parent",
        }
    }

    /// The link that a field is, with or without a `$` before its name.
    pub(super) fn of_field(expression: &str) -> Option<Self> {
        let name = expression.trim();
        Self::ALL.into_iter().find(|link| link.column() == name.strip_prefix('$').unwrap_or(name))
    }

    pub(super) fn name(self) -> Name {
        NAMES[self as usize]
    }

    pub(super) fn with_name(name: Name) -> Option<Self> {
        Self::ALL.into_iter().find(|link| link.name() == name)
    }
}

/// What the links of all rows of one file are made from.
pub(super) struct LinkedFile {
    pub name: String,
    hash: String,
}

impl LinkedFile {
    /// None if no table has a link.
    pub(super) fn of(file: &XmlFile, loops: &[Loop<'_>]) -> Result<Option<Self>, Failure> {
        let links: Vec<Link> = loops.iter().flat_map(|each| each.mapping.links()).collect();
        if links.is_empty() {
            return Ok(None);
        }
        let name = loops[0].mapping.name_of(&file.path);
        if links.iter().all(|&link| link == Link::File) {
            return Ok(Some(Self { name, hash: String::new() }));
        }
        let unread = |error: io::Error| Failure::Error(Error::reading(&file.path)(error));
        // All the elements of one entity have the offset of its reference.
        if file.has_elements_in_entities().map_err(unread)? {
            return Err(Failure::Refused(message!(
                "entities hold elements here, so rows cannot get an _id; expand the entities"
            )));
        }
        let mut hash = Sha256::new_with_prefix(name.as_bytes()).chain_update([0]);
        file.each_block(|text| hash.update(text)).map_err(unread)?;
        Ok(Some(Self { name, hash: in_hex(hash) }))
    }

    pub(super) fn id_at(&self, offset: u64) -> String {
        [&self.hash, "-", itoa::Buffer::new().format(offset)].concat()
    }
}

/// The id of the row at `position` among those that the `parts` identify.
pub(in crate::job) fn id_from(parts: &[&[u8]], position: usize) -> String {
    let hash = parts.iter().fold(Sha256::new(), |hash, part| hash.chain_update(part).chain_update([0]));
    format!("{}-{position}", in_hex(hash))
}

fn in_hex(hash: Sha256) -> String {
    hash.finalize()[..HASH_BYTES].iter().fold(String::new(), |mut hex, byte| {
        _ = write!(hex, "{byte:02x}");
        hex
    })
}

/// Where the element starts that the row's `_parent` stands for.
fn parent_of(row: Row<'_>) -> Option<u64> {
    row.entries().find(|entry| entry.link() == Some(Link::Parent) && entry.value.is_some()).map(|entry| entry.offset)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Dropped {
    Skipped,
    Rejected,
}

/// Skips or rejects each row whose `_parent` is skipped or rejected, since it would otherwise link to nothing.
pub(in crate::job) fn follow_parents(tables: &mut [ExtractedRows], spool: &Spool) -> Result<(), Error> {
    let skipped = tables.iter().flat_map(|table| &table.skipped_offsets);
    let mut dropped: HashMap<u64, Dropped> = skipped.map(|&offset| (offset, Dropped::Skipped)).collect();
    if !dropped.is_empty() {
        // What one table leaves out may be a row of another.
        spool.read(tables.iter().flat_map(|table| &table.extents), |bytes| {
            for row in rows(bytes) {
                dropped.remove(&row.offset);
            }
            Ok(())
        })?;
    }
    let invalid = tables.iter().flat_map(|table| &table.invalid).flat_map(|(packed, _)| rows(packed));
    dropped.extend(invalid.map(|row| (row.offset, Dropped::Rejected)));
    let mut known = 0;
    while std::mem::replace(&mut known, dropped.len()) < dropped.len() {
        for ExtractedRows { extents, valid, skipped, invalid, skipped_children, .. } in tables.iter_mut() {
            super::edit_rows(extents, spool, |row, kept| {
                let Some(&status) = parent_of(row).and_then(|parent| dropped.get(&parent)) else {
                    return kept.extend_from_slice(row.packed);
                };
                dropped.insert(row.offset, status);
                *valid -= 1;
                if status == Dropped::Skipped {
                    *skipped += 1;
                    skipped_children.extend_from_slice(row.packed);
                } else {
                    let wording = Wording::whole(message!("the row that is its _parent is rejected"));
                    let finding = PendingFinding::error("source", Place::Byte(row.offset).into(), wording);
                    invalid.push((row.packed.to_vec(), vec![finding]));
                }
            })?;
        }
    }
    Ok(())
}
