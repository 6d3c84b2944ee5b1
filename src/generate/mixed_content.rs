//! Decides whether an element has mixed content, in which white space is text and must be kept.

use crate::model::Name;
use crate::validate::xsd::{Child, Declaration, Schema};

/// The declaration of an element, given that of its parent. An element that a wildcard takes has the global one.
pub(crate) fn declaration_of<'x>(
    name: Name,
    parent: Option<Declaration<'x>>,
    schema: Option<&'x Schema>,
) -> Option<Declaration<'x>> {
    match parent.map(|parent| parent.child(name)) {
        Some(Child::Declared(declared)) => Some(declared),
        _ => schema?.root(name),
    }
}

/// Content is mixed if it `has_words` beside its children or the XSD says so. Without a declaration, `guess` decides.
pub(crate) fn is_mixed(declaration: Option<Declaration<'_>>, has_words: bool, guess: impl FnOnce() -> bool) -> bool {
    has_words || declaration.map_or_else(guess, Declaration::is_mixed)
}
