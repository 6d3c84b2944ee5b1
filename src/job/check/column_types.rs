//! Gives the columns of a table the types that the XSDs of its files declare.

use std::sync::{Arc, Mutex, PoisonError};

use crate::engine::checks::Checks;
use crate::input::xml::{self, XmlFile};
use crate::job::extract::{Columns, Mapping};
use crate::model::{DeclaredType, Name};
use crate::validate::rules::field_types;
use crate::validate::xsd::Schemas;

/// The distinct root elements of the files so far. Each file may name XSDs of its own.
#[derive(Default)]
pub(super) struct RootSchemas(Mutex<Vec<Root>>);

struct Root {
    schemas: Option<Arc<Schemas>>,
    name: Name,
    declarations: Vec<Name>,
}

impl RootSchemas {
    pub(super) fn add(&self, checks: &Checks, file: &XmlFile) {
        let start = xml::read_root(file);
        let Some(element) = start.root_element() else { return };
        let declarations = start.declarations(element).collect();
        let root = Root { schemas: checks.schemas(), name: start.name(element), declarations };
        let mut roots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let is_same = |known: &Root| {
            known.schemas.as_ref().map(Arc::as_ptr) == root.schemas.as_ref().map(Arc::as_ptr)
                && (known.name, &known.declarations) == (root.name, &root.declarations)
        };
        if !roots.iter().any(is_same) {
            roots.push(root);
        }
    }

    /// For each column, the type that has its values under every root. It is empty if a file has no XSD.
    pub(super) fn column_types(&self, mapping: &Mapping, columns: &Columns) -> Vec<DeclaredType> {
        let fields = columns.provenances().unwrap_or_else(|| mapping.provenances());
        let mut types: Vec<Option<DeclaredType>> = vec![None; fields.len()];
        for Root { schemas, name, declarations } in self.0.lock().unwrap_or_else(PoisonError::into_inner).iter() {
            let Some(schemas) = schemas else { return Vec::new() };
            // A file whose root the XSD refuses gives no valid row.
            let schema = schemas.for_root(*name, declarations, None).ok();
            let Some(root) = schema.and_then(|schema| schema.root(*name)) else { continue };
            for (known, found) in types.iter_mut().zip(field_types(root, declarations, mapping.record(), &fields)) {
                *known = known.iter().copied().chain(found).reduce(DeclaredType::or);
            }
        }
        types.into_iter().map(|found| found.unwrap_or(DeclaredType::TEXT)).collect()
    }
}
