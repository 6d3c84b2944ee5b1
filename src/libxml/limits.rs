//! The limits that documents are held to in place of libxml2's, as docs/limits.md states them.

use std::fmt;

pub(crate) const MOST_DEPTH: usize = 1000;
/// Of one text, attribute, comment or CDATA section, of a prolog, and of each file of a DTD or an entity.
pub(crate) const MOST_VALUE_BYTES: usize = 200_000_000;
pub(crate) const MOST_NAMES: usize = 100_000;
/// Of one tag. libxml2 2.9 compares each with all the others.
pub(super) const MOST_ATTRIBUTES: usize = 10_000;
/// In scope at one time. libxml2 2.9 searches them for each name.
pub(super) const MOST_DECLARATIONS: usize = 10_000;
/// Of external entities within each other.
pub(super) const MOST_NESTED_FILES: usize = 40;
/// A DTD may add this many bytes, and [`GROWTH`] times what has been read of the file.
const FREE_BYTES: u64 = 10_000_000;
const GROWTH: u64 = 5;
/// What each reference counts beside its text, so that empty entities cannot be multiplied for free.
pub(super) const ENTITY_REFERENCE_BYTES: u64 = 50;

/// Whether entities and default attributes may have added so much to what has been read.
pub(super) fn allows_growth(added: u64, read: u64) -> bool {
    added <= FREE_BYTES + GROWTH * read
}

/// A limit that a document is past.
#[derive(Debug, Clone, Copy)]
pub(super) enum Limit {
    Depth,
    Value,
    Prolog,
    Names,
    Attributes,
    Declarations,
    Growth,
}

impl fmt::Display for Limit {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (value, free) = (MOST_VALUE_BYTES / 1_000_000, FREE_BYTES / 1_000_000);
        match self {
            Self::Depth => write!(out, "elements are nested deeper than the limit of {MOST_DEPTH}"),
            Self::Value => write!(out, "a single value in this element is longer than the limit of {value} MB"),
            Self::Prolog => write!(out, "what stands before the root element is longer than the limit of {value} MB"),
            Self::Names => write!(out, "the file has more different names than the limit of {MOST_NAMES}"),
            Self::Attributes => write!(out, "this tag has more attributes than the limit of {MOST_ATTRIBUTES}"),
            Self::Declarations => {
                write!(out, "more namespaces are declared here than the limit of {MOST_DECLARATIONS}")
            }
            Self::Growth => write!(
                out,
                "entities and default attributes expand past the limit of {free} MB plus {GROWTH} times the size of the file"
            ),
        }
    }
}
