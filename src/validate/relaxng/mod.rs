//! RELAX NG, in the XML syntax and the compact syntax.
//!
//! `load` simplifies a schema into the interned `patterns` of a `model`, and `check` validates trees by their derivatives.

mod check;
mod load;
mod model;
mod names;
mod patterns;
mod validator;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Validator;
use super::grammar::Grammar;
use super::schematron::EmbeddedRules;
use crate::error::Error;
use crate::input::xml::{Resolver, SchemaKind};
use crate::model::finding::Severity;
use crate::model::{Constraint, Name, NodeId, Tree};
use crate::xpath::Now;
use check::{Shared, Walker};
use validator::RelaxNgValidator;

struct RelaxNg {
    shared: Shared,
    /// That IDs are unique, and that references lead to one.
    ids: Constraint,
    rules: Option<EmbeddedRules>,
    files: Vec<PathBuf>,
}

pub(super) fn load(path: &Path, syntax: SchemaKind, resolver: &Resolver) -> Result<Arc<dyn Grammar>, Error> {
    let load::Loaded { model, rules, files } = load::load(path, syntax, resolver)?;
    let rule = Arc::<str>::from("relaxng");
    let ids = Constraint {
        rule: Arc::clone(&rule),
        severity: Severity::Error,
        target: "ID".to_owned(),
        fields: String::new(),
    };
    Ok(Arc::new(RelaxNg { shared: Shared::new(model, rule), ids, rules, files }))
}

impl Grammar for RelaxNg {
    fn validator(&self, first_constraint: u32, _: Now) -> Box<dyn Validator<'_> + '_> {
        Box::new(RelaxNgValidator::new(&self.shared, first_constraint))
    }

    fn constraints(&self) -> &[Constraint] {
        std::slice::from_ref(&self.ids)
    }

    fn must_stay_whole(&self, tree: &Tree, element: NodeId) -> bool {
        Walker::new(&self.shared, 0).must_stay_whole(tree, element)
    }

    fn may_follow(&self, tree: &Tree, parent: NodeId, earlier: Name, later: Name) -> Option<bool> {
        Walker::new(&self.shared, 0).may_follow(tree, parent, earlier, later)
    }

    fn embedded_rules(&self) -> Option<&EmbeddedRules> {
        self.rules.as_ref()
    }

    fn files(&self) -> &[PathBuf] {
        &self.files
    }
}
