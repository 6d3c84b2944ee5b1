//! Holds the XSDs and rules that documents are validated against, compiled once and shared by all workers.

use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use hashbrown::HashSet;

use crate::engine::keys::Constraints;
use crate::error::Error;
use crate::model::finding::{Finding, Severity};
use crate::model::message::{Message, message};
use crate::model::{Name, Tree};
use crate::validate::rules::{self, Matched, Rules};
use crate::validate::xsd::{Declaration, Schema, Schemas};
use crate::xpath::{Dialect, Now, Pattern, StaticContext};

const MOST_VERIFIED_ROOTS: usize = 1000;

pub(crate) struct Checks {
    schemas: Option<Arc<Schemas>>,
    root: Option<String>,
    pub(crate) rules: Arc<Rules>,
    /// The path from `--record`, which overrides the record path of the rules.
    record: Option<Arc<Pattern>>,
    pub(crate) params: Vec<(String, String)>,
    pub(crate) now: Now,
    pub(crate) matched: Mutex<Matched>,
    /// The root elements, each with its namespace declarations, for which the paths of the rules have been verified
    /// against the XSD.
    verified: Arc<Mutex<HashSet<Vec<Name>>>>,
}

/// The files and names that [`Checks`] are made from.
pub(crate) struct CheckSettings<'a> {
    pub xsd: &'a [PathBuf],
    pub catalogs: &'a [PathBuf],
    pub compiled: &'a CompiledSchemas,
    pub root: Option<&'a str>,
    pub rules: &'a [PathBuf],
    pub phase: Option<&'a str>,
    pub record: Option<&'a str>,
    /// Prefixes for the record path.
    pub namespaces: &'a [(String, String)],
    pub params: &'a [(String, String)],
    pub now: Now,
}

/// The schemas that earlier checks have compiled, by their XSDs and catalogs.
#[derive(Default)]
pub(crate) struct CompiledSchemas(RefCell<hashbrown::HashMap<[Vec<PathBuf>; 2], Arc<Schemas>>>);

impl CompiledSchemas {
    fn get(&self, xsd: &[PathBuf], catalogs: &[PathBuf]) -> Result<Arc<Schemas>, Error> {
        let key = [xsd, catalogs]
            .map(|files| files.iter().map(|file| std::path::absolute(file).unwrap_or_else(|_| file.clone())).collect());
        if let Some(schemas) = self.0.borrow().get(&key) {
            return Ok(Arc::clone(schemas));
        }
        let schemas = Arc::new(Schemas::load(xsd, catalogs)?);
        self.0.borrow_mut().insert(key, Arc::clone(&schemas));
        Ok(schemas)
    }
}

impl Checks {
    pub(crate) fn load(settings: &CheckSettings<'_>) -> Result<Self, Error> {
        let &CheckSettings { xsd, catalogs, compiled, root, rules, phase, record, namespaces, params, now } = settings;
        let schemas = (!xsd.is_empty()).then(|| compiled.get(xsd, catalogs)).transpose()?;
        if let (Some(schemas), Some(root)) = (&schemas, root) {
            schemas.check_root_name(root).map_err(Error::Usage)?;
        }
        let rules = Rules::load(rules, params, phase)?.with_schemas(schemas.clone());
        let compile = |text| {
            let mut context = StaticContext::new(Dialect::Gate)
                .with_namespaces(namespaces)
                .with_params(params.iter().map(|(name, value)| (name, value)));
            Pattern::compile(text, &mut context)
                .map_err(|error| Error::Usage(format!("in the record path \"{text}\": {error}")))
        };
        let record = record.map(compile).transpose()?;
        Ok(Self {
            schemas,
            root: root.map(str::to_owned),
            rules: Arc::new(rules),
            record: record.map(Arc::new),
            params: params.to_vec(),
            now,
            matched: Mutex::default(),
            verified: Arc::default(),
        })
    }

    /// The same compiled schemas and rules, with none of them counted as matched yet.
    pub(crate) fn for_new_run(&self, now: Now) -> Self {
        Self {
            schemas: self.schemas.clone(),
            root: self.root.clone(),
            rules: Arc::clone(&self.rules),
            record: self.record.clone(),
            params: self.params.clone(),
            now,
            matched: Mutex::default(),
            verified: Arc::clone(&self.verified),
        }
    }

    pub(crate) fn schemas(&self) -> Option<Arc<Schemas>> {
        self.schemas.clone()
    }

    pub(crate) fn files_read(&self) -> Vec<PathBuf> {
        self.rules.files_read().to_vec()
    }

    pub(crate) fn record(&self) -> Option<&Pattern> {
        self.record.as_deref().or(self.rules.record().map(|record| &record.value))
    }

    pub(crate) fn record_text(&self) -> Option<&str> {
        self.record().map(Pattern::text)
    }

    /// Refuses paths that can match nothing under the XSD. `records` has the paths of a template's records.
    pub(crate) fn verify(
        &self,
        root: Declaration<'_>,
        declarations: &[Name],
        mut records: Vec<Vec<Name>>,
    ) -> Result<(), Error> {
        if let Some(record) = &self.record {
            let paths = rules::element_paths(record, root, declarations);
            records = paths.map_err(|why| Error::Usage(format!("in the record path \"{}\": {why}", record.text())))?;
        }
        self.rules.verify(root, declarations, &records)
    }

    /// As [`Self::verify`] for a document, unless that was done for a root element like it.
    pub(crate) fn verify_for_root(&self, schema: &Schema, root: Name, declarations: &[Name]) -> Result<(), Error> {
        let names = [&[root], declarations].concat();
        let mut verified = self.verified.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(declaration) = schema.root(root)
            && !verified.contains(&names)
        {
            self.verify(declaration, declarations, Vec::new())?;
            // The set outlives a message of a stream, and its roots may declare ever new prefixes.
            if verified.len() < MOST_VERIFIED_ROOTS && names.iter().all(|name| name.is_permanent()) {
                verified.insert(names);
            }
        }
        Ok(())
    }

    /// Whether any well-formed document passes.
    pub(crate) fn ask_nothing(&self) -> bool {
        self.is_well_formed_only() && self.root.is_none()
    }

    /// Whether the root element chooses an XSD, must have a certain name, or gives the rules their prefixes.
    pub(crate) fn depend_on_root(&self) -> bool {
        self.schemas.is_some() || self.root.is_some() || self.rules.may_use_root_prefixes()
    }

    pub(crate) fn is_well_formed_only(&self) -> bool {
        self.schemas.is_none() && self.rules.is_empty()
    }

    /// Returns the schema for this root element, or None if there are no XSDs. The error says why the root is the wrong
    /// one.
    pub(crate) fn schema_for(&self, root: Name, declarations: &[Name]) -> Result<Option<&Schema>, Message> {
        self.schema_among(self.schemas.as_deref(), root, declarations)
    }

    /// As [`Self::schema_for`], with a borrow of [`Self::schemas`] that can outlast that of the checks.
    pub(crate) fn schema_among<'x>(
        &self,
        schemas: Option<&'x Schemas>,
        root: Name,
        declarations: &[Name],
    ) -> Result<Option<&'x Schema>, Message> {
        let is_root = |wanted: &str| {
            [root.local().as_str(), &format!("{{{}}}{}", root.namespace(), root.local())].contains(&wanted)
        };
        match (schemas, self.root.as_deref()) {
            (Some(schemas), wanted) => schemas.for_root(root, declarations, wanted).map(Some),
            (None, Some(wanted)) if !is_root(wanted) => {
                Err(message!("the root element is {}; expected {}", root, wanted))
            }
            (None, _) => Ok(None),
        }
    }

    pub(crate) fn schema_of(&self, tree: &Tree) -> Result<Option<&Schema>, Message> {
        let Some(root) = tree.root_element() else { return Ok(None) };
        let by_type = || self.schemas.as_deref()?.for_typed_root(tree, self.root.as_deref());
        self.schema_for(tree.name(root), &tree.declarations(root).collect::<Vec<_>>())
            .or_else(|why| by_type().map(Some).ok_or(why))
    }

    pub(crate) fn constraints<'c>(&'c self, schema: Option<&'c Schema>) -> Constraints<'c> {
        Constraints { of_rules: self.rules.constraints(), of_schema: schema.map_or(&[], Schema::constraints) }
    }

    /// Warns of the rules that matched nothing and whose paths no XSD confirms. Each
    /// [`super::validation::ValidationWorker`] must be dropped first, since that is when it adds its matches.
    pub(crate) fn idle_rules(&self) -> Vec<Finding> {
        let matched = self.matched.lock().unwrap_or_else(PoisonError::into_inner);
        let idle = self.rules.never_matched(&matched).into_iter();
        idle.map(|rule| Finding {
            severity: Severity::Warning,
            rule: rule.id.to_string(),
            file: rule.file.display().to_string(),
            line: Some(rule.line),
            message: rule.message,
            ..Finding::default()
        })
        .collect()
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
                .map(|file| compiled.get(&[file.into()], &[]).unwrap());
        assert!(Arc::ptr_eq(&first, &again) && !Arc::ptr_eq(&first, &other));
    }
}
