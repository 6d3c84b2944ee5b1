//! Checks trees against a DTD, and says in plain words what is wrong.
//!
//! libxml2 reads the declarations (`libxml::dtd`). The validity constraints of XML 1.0 are all checked here: those on
//! the declarations themselves, on start tags, and on content. IDs and references go to the engine, as keys.

mod attributes;
mod declarations;
mod grammar;
mod validator;
mod values;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Validator;
use super::grammar::Grammar;
use crate::error::Error;
use crate::input::xml::{Resolver, read_dtd_file};
use crate::libxml::dtd::DtdViolation;
use crate::model::{Constraint, Name, NodeId, Tree};
use crate::xpath::Now;
pub(crate) use grammar::{DtdGrammar, RULE};
use validator::DtdValidator;

/// Loads a DTD that is given as a schema. One with invalid declarations is refused, as a wrong XSD is.
pub(super) fn load(path: &Path, resolver: &Resolver) -> Result<Arc<dyn Grammar>, Error> {
    let grammar = DtdGrammar::new(Arc::new(read_dtd_file(path, resolver)?), false);
    match grammar.violations.first() {
        Some(DtdViolation { location, message }) => Err(location.error_in(path, message.clone())),
        None => Ok(Arc::new(grammar)),
    }
}

impl Grammar for DtdGrammar {
    fn validator(&self, first_constraint: u32, _: Now) -> Box<dyn Validator<'_> + '_> {
        Box::new(DtdValidator::new(self, first_constraint))
    }

    fn constraints(&self) -> &[Constraint] {
        &self.ids
    }

    fn may_follow(&self, tree: &Tree, parent: NodeId, earlier: Name, later: Name) -> Option<bool> {
        let model = self.element(tree.name(parent))?.model?;
        Some(self.models.start(model).may_follow(self.element(earlier)?.name, self.element(later)?.name))
    }

    fn files(&self) -> &[PathBuf] {
        &self.dtd.files
    }
}
