//! Validates the elements of a tree: whole subtrees, and stubs whose children come in chunks.
//!
//! A state is a pattern: what may still come. The state `notAllowed` stands for the content of an element that the
//! schema does not know. Nothing is reported there, but the elements in it that the schema does know are validated.

mod derivatives;
mod element;
mod needs;
mod sequence;
mod value_wording;
mod values;
mod walk;
mod wording;

pub(super) use walk::{Shared, Walker};
