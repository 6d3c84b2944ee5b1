//! Compiles each schema once, however many checks or documents name it.

use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use hashbrown::HashMap;

use super::schema_files::SchemaFiles;
use crate::error::Error;
use crate::input::xml::{Resolver, SchemaKind};
use crate::model::XsdVersion;
use crate::validate::CompiledSchematrons;
use crate::validate::grammar::Grammar;
use crate::validate::grammar_kinds;
use crate::validate::xsd::{OpenRoot, Schemas};

/// Values that are made when they are first asked for. Threads that want the same one wait for each other.
pub(super) struct Memo<K, V>(Mutex<HashMap<K, Arc<Mutex<Option<V>>>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    /// An error is not remembered.
    pub(super) fn get_or_try<E>(&self, key: K, make: impl FnOnce() -> Result<V, E>) -> Result<V, E> {
        let slot = Arc::clone(self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default());
        let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        match &*slot {
            Some(value) => Ok(value.clone()),
            None => Ok(slot.insert(make()?).clone()),
        }
    }
}

/// The real paths of some schemas, and of the catalogs that their references go through.
#[derive(PartialEq, Eq, Hash)]
struct Sources {
    files: Vec<PathBuf>,
    catalogs: Vec<PathBuf>,
}

impl Sources {
    fn new(files: &[PathBuf], resolver: &Resolver) -> Self {
        Self { files: real_paths(files), catalogs: real_paths(resolver.catalogs()) }
    }
}

pub(super) fn real_paths(files: &[PathBuf]) -> Vec<PathBuf> {
    files.iter().map(|file| file.canonicalize().unwrap_or_else(|_| file.clone())).collect()
}

/// The schemas that have been compiled so far. All resolvers that are used with it must trust the same files.
#[derive(Default)]
pub(crate) struct CompiledSchemas {
    xsds: Memo<(Option<XsdVersion>, Sources, Option<OpenRoot>), Arc<Schemas>>,
    grammars: Memo<(SchemaKind, Sources), Arc<dyn Grammar>>,
    pub(super) stylesheets: CompiledSchematrons,
}

impl CompiledSchemas {
    pub(super) fn xsds(&self, files: &SchemaFiles, resolver: &Resolver) -> Result<Arc<Schemas>, Error> {
        let load = |root: Option<&OpenRoot>| {
            let key = (files.xsd_version, Sources::new(&files.xsds, resolver), root.cloned());
            self.xsds.get_or_try(key, || Schemas::load_as(files.xsd_version, &files.xsds, root, resolver).map(Arc::new))
        };
        let schemas = load(None)?;
        match &files.open_root {
            Some(root) if !schemas.roots().into_iter().any(|declared| OpenRoot::of(declared) == *root) => {
                load(Some(root))
            }
            _ => Ok(schemas),
        }
    }

    pub(super) fn grammar(
        &self,
        kind: SchemaKind,
        file: &Path,
        resolver: &Resolver,
    ) -> Result<Arc<dyn Grammar>, Error> {
        let key = (kind, Sources::new(&[file.to_owned()], resolver));
        self.grammars.get_or_try(key, || grammar_kinds::load(kind, file, resolver))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn checks_that_name_the_same_xsd_share_one_compiled_schema() {
        let compiled = CompiledSchemas::default();
        let [first, again, other] =
            ["schemas/ubl-invoice/invoice.xsd", "./schemas/ubl-invoice/invoice.xsd", "schemas/ubl-invoice/values.xsd"]
                .map(|file| SchemaFiles { xsds: vec![file.into()], ..SchemaFiles::default() })
                .map(|files| compiled.xsds(&files, &Resolver::default()).unwrap());
        assert!(Arc::ptr_eq(&first, &again) && !Arc::ptr_eq(&first, &other));
    }
}
