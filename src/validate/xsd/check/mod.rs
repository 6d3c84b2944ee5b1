//! Validates the elements of a tree: whole subtrees, and stubs whose children come in chunks.

mod child_sequence;
mod cursor;
mod identifiers;
mod keys;
mod learn;
mod scan;
mod subject;
mod tag;
mod types;
mod walk;

pub(crate) use child_sequence::ChildSequence;
pub(crate) use walk::{Siblings, Validator};
