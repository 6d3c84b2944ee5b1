//! Validates the elements of a tree: whole subtrees, and stubs whose children come in chunks.

mod assertions;
mod child_sequence;
mod children;
mod cursor;
mod identifiers;
mod keys;
mod learn;
mod model_walk;
mod scan;
mod subject;
mod tag;
mod types;
mod validator;
mod walk;
mod workspace;

pub(crate) use child_sequence::ChildSequence;
pub(crate) use validator::{Siblings, Validator};
