//! Judges the elements of a tree: whole subtrees, and stubs whose children come in pieces.

mod child_sequence;
mod complaint;
mod keys;
mod leader;
mod tag;
mod types;
mod validator;

pub(crate) use child_sequence::ChildSequence;
pub(crate) use validator::Validator;
