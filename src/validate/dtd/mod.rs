//! Checks trees against a DTD, and says in plain words what is wrong.
//!
//! libxml2 reads the declarations (`libxml::dtd`). The validity constraints of XML 1.0 are all checked here: those on
//! the declarations themselves, on start tags, and on content. IDs and references go to the engine, as keys.

mod attributes;
mod declarations;
mod grammar;
mod validator;
mod values;

pub(crate) use grammar::{DtdGrammar, RULE, load};
