//! Judges the elements of a tree: whole subtrees, and shells whose children come in pieces.

mod complaint;
mod keys;
mod leader;
mod shell;
mod tag;
mod types;
mod validator;

pub(crate) use shell::Shell;
pub(crate) use validator::Validator;
