//! Holds the schemas and rules that documents are validated against, compiled once and shared by all workers.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use hashbrown::HashSet;

use crate::engine::compiled::{CompiledSchemas, Memo};
use crate::engine::keys::Constraints;
use crate::engine::named::{self, Names, UnusableSchema};
use crate::engine::own_dtds::OwnDtds;
use crate::engine::schema_files::SchemaFiles;
use crate::error::Error;
use crate::input::xml::{EntityFiles, NamedSchemas, Resolver};
use crate::libxml::dtd::{Dtd, EntityValue};
use crate::model::finding::{Finding, Severity};
use crate::model::message::{Message, message};
use crate::model::{Name, Tree, XsdVersion};
use crate::validate::Severities;
use crate::validate::dtd::DtdGrammar;
use crate::validate::grammar::Grammars;
use crate::validate::rules::{self, Matched, Rules, RulesSettings};
use crate::validate::xsd::{Declaration, OpenRoot, Schema, Schemas};
use crate::xpath::{Dialect, Now, Pattern, StaticContext};

const MOST_VERIFIED_ROOTS: usize = 1000;

pub(crate) struct Checks {
    schemas: Option<Arc<Schemas>>,
    /// The unparsed entities of the one document that these checks are for.
    pub(crate) entities: Arc<HashSet<String>>,
    pub(crate) grammars: Grammars,
    root: Option<String>,
    pub(crate) rules: Arc<Rules>,
    /// The path from `--record`, which overrides the record path of the rules.
    record: Option<Arc<Pattern>>,
    pub(crate) params: Vec<(String, String)>,
    pub(crate) now: Now,
    pub(crate) matched: Arc<Mutex<Matched>>,
    /// The root elements, each with its namespace declarations, for which the paths of the rules have been verified
    /// against the XSD.
    verified: Arc<Mutex<HashSet<Vec<Name>>>>,
    pub(crate) resolver: Resolver,
    /// None unless each document is validated against the schemas that it names.
    of_documents: Option<Arc<DocumentChecks>>,
    /// Each document must have a DTD, and obey it.
    pub(crate) demands_dtd: bool,
    /// In the checks for one document, the DTD of its DOCTYPE. It is among the grammars too.
    pub(crate) own_dtd: Option<Arc<DtdGrammar>>,
    /// These two last for one run, since the files of a DTD may change before the next.
    pub(crate) own_dtds: OwnDtds,
    pub(crate) entity_files: EntityFiles,
}

/// The checks that documents have asked for so far.
#[derive(Default)]
struct DocumentChecks {
    xsd_version: Option<XsdVersion>,
    compiled: CompiledSchemas,
    /// It saves each further document of a folder the search for its files.
    by_names: Memo<Names, Arc<Checks>>,
    /// A schema that cannot be compiled is tried only once too.
    by_files: Memo<SchemaFiles, Result<Arc<Checks>, UnusableSchema>>,
    files: Mutex<Vec<PathBuf>>,
    idle_keys: Mutex<Vec<Finding>>,
}

/// The files and names that [`Checks`] are made from.
pub(crate) struct CheckSettings<'a> {
    pub files: &'a SchemaFiles,
    /// With no files, a document need only be well-formed, whatever it names.
    pub is_well_formed_only: bool,
    pub demands_dtd: bool,
    pub resolver: &'a Resolver,
    pub compiled: &'a CompiledSchemas,
    pub root: Option<&'a str>,
    pub record: Option<&'a str>,
    /// Prefixes for the record path.
    pub namespaces: &'a [(String, String)],
    pub params: &'a [(String, String)],
    pub severities: &'a Arc<Severities>,
    pub now: Now,
}

/// The compiled form of [`SchemaFiles`].
struct Compiled {
    schemas: Option<Arc<Schemas>>,
    grammars: Grammars,
    rules: Arc<Rules>,
}

impl Compiled {
    fn new(
        files: &SchemaFiles,
        params: &[(String, String)],
        severities: &Arc<Severities>,
        compiled: &CompiledSchemas,
        resolver: &Resolver,
    ) -> Result<Self, Error> {
        let schemas = (!files.xsds.is_empty()).then(|| compiled.xsds(files, resolver)).transpose()?;
        let mut grammars = Grammars::default();
        for (kind, file) in &files.grammars {
            grammars.push(compiled.grammar(*kind, file, resolver)?);
        }
        let (phase, own_phases, stylesheets) = (files.phase.as_deref(), &files.own_phases, &compiled.stylesheets);
        let settings = RulesSettings { params, phase, own_phases, resolver, severities, stylesheets };
        let mut rules = Rules::load(&files.rules, &settings)?.with_schemas(schemas.clone());
        for embedded in grammars.embedded_rules() {
            rules.add_embedded(embedded, resolver)?;
        }
        Ok(Self { schemas, grammars, rules: Arc::new(rules) })
    }
}

impl Checks {
    pub(crate) fn load(settings: &CheckSettings<'_>) -> Result<Self, Error> {
        let &CheckSettings { files, resolver, compiled, root, record, namespaces, params, now, .. } = settings;
        let Compiled { schemas, grammars, rules } =
            Compiled::new(files, params, settings.severities, compiled, resolver)?;
        if let (Some(schemas), Some(root)) = (&schemas, root) {
            schemas.check_root_name(root).map_err(Error::Usage)?;
        }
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
            entities: Arc::default(),
            grammars,
            root: root.map(str::to_owned),
            rules,
            record: record.map(Arc::new),
            params: params.to_vec(),
            now,
            matched: Arc::default(),
            verified: Arc::default(),
            resolver: resolver.clone(),
            of_documents: (files.is_empty() && !settings.is_well_formed_only)
                .then(|| Arc::new(DocumentChecks { xsd_version: files.xsd_version, ..DocumentChecks::default() })),
            demands_dtd: settings.demands_dtd,
            own_dtd: None,
            own_dtds: OwnDtds::default(),
            entity_files: EntityFiles::new(resolver),
        })
    }

    /// The same compiled schemas and rules, with none of them counted as matched yet.
    pub(crate) fn for_new_run(&self, now: Now) -> Self {
        Self {
            schemas: self.schemas.clone(),
            entities: Arc::default(),
            grammars: self.grammars.clone(),
            root: self.root.clone(),
            rules: Arc::clone(&self.rules),
            record: self.record.clone(),
            params: self.params.clone(),
            now,
            matched: Arc::default(),
            verified: Arc::clone(&self.verified),
            resolver: self.resolver.clone(),
            of_documents: self.of_documents.clone(),
            demands_dtd: self.demands_dtd,
            own_dtd: None,
            own_dtds: OwnDtds::default(),
            entity_files: EntityFiles::new(&self.resolver),
        }
    }

    /// A copy for one document of this run, which counts its matches towards the run.
    fn for_one_document(&self) -> Self {
        Self { matched: Arc::clone(&self.matched), own_dtd: self.own_dtd.clone(), ..self.for_new_run(self.now) }
    }

    /// The same checks for one document, whose values of the type `xs:ENTITY` may name the unparsed entities of this DTD.
    /// None if it has none.
    pub(crate) fn with_entities_of(&self, dtd: &Dtd) -> Option<Self> {
        let unparsed = dtd.entities.iter().filter(|(_, entity)| matches!(entity.value, EntityValue::Unparsed { .. }));
        let names: HashSet<String> = unparsed.map(|(name, _)| name.to_string()).collect();
        (!names.is_empty()).then(|| Self { entities: Arc::new(names), ..self.for_one_document() })
    }

    /// The same checks for one document, which must also obey the DTD of its DOCTYPE.
    pub(crate) fn with_own_dtd(&self, dtd: Arc<DtdGrammar>) -> Self {
        let mut checks = self.for_one_document();
        checks.grammars.push(dtd.clone());
        checks.own_dtd = Some(dtd);
        checks
    }

    /// Whether no schema and no rules are given, so that each document is validated against what it names.
    pub(crate) fn follow_documents(&self) -> bool {
        self.of_documents.is_some()
    }

    /// The checks for the file `document`, which names these schemas. None if they are the same as for any other.
    pub(crate) fn for_document(&self, document: &Path, named: &NamedSchemas) -> Result<Option<Self>, UnusableSchema> {
        let schemas = &named.schemas;
        let Some(known) = self.of_documents.as_deref().filter(|_| !schemas.is_empty()) else { return Ok(None) };
        let resolver = self.resolver.for_documents();
        let compile = |files: &SchemaFiles| {
            known.files.lock().unwrap_or_else(PoisonError::into_inner).extend(files.all().cloned());
            let Compiled { schemas, grammars, rules } =
                Compiled::new(files, &self.params, self.rules.severities(), &known.compiled, &resolver)?;
            let idle_keys = schemas.iter().flat_map(|schemas| schemas.idle_keys()).cloned();
            known.idle_keys.lock().unwrap_or_else(PoisonError::into_inner).extend(idle_keys);
            let (verified, of_documents) = Default::default();
            Ok(Arc::new(Self { schemas, grammars, rules, verified, of_documents, ..self.for_new_run(self.now) }))
        };
        let open_root = named.root.filter(|_| named.are_for_inner_parts).map(OpenRoot::of);
        let folder = document.parent().unwrap_or(document).to_owned();
        let names = Names { folder, schemas: schemas.clone(), open_root: open_root.clone() };
        let checks = known.by_names.get_or_try(names, || {
            let files = named::locate(schemas, document, &resolver)?;
            let open_root = open_root.filter(|_| !files.xsds.is_empty());
            let files = SchemaFiles { xsd_version: known.xsd_version, open_root, ..files };
            known.by_files.get_or_try(files.clone(), || Ok::<_, UnusableSchema>(compile(&files)))?
        })?;
        if let Some([one, other]) =
            checks.schemas.as_ref().zip(named.root).and_then(|(all, root)| all.two_declaring(root))
        {
            let (one, other) = (one.display(), other.display());
            let reason = format!(
                "both {one} and {other} declare its root, and one check uses one; check it with --xsd for each"
            );
            return Err(UnusableSchema { position: None, reason });
        }
        Ok(Some(checks.for_new_run(self.now)))
    }

    /// Whether there may be rules whose ids [`Rules::ids`] lacks: computed ones, those inside a grammar, or those that
    /// documents name.
    pub(crate) fn may_have_unlisted_ids(&self) -> bool {
        self.rules.compute_ids() || !self.grammars.is_empty() || self.follow_documents()
    }

    /// The schemas and entities that documents have named so far. No output may overwrite them.
    pub(crate) fn files_of_documents(&self) -> Vec<PathBuf> {
        let mut files = self.entity_files.files_read();
        if let Some(known) = &self.of_documents {
            files.extend_from_slice(&known.files.lock().unwrap_or_else(PoisonError::into_inner));
        }
        files
    }

    pub(crate) fn schemas(&self) -> Option<Arc<Schemas>> {
        self.schemas.clone()
    }

    pub(crate) fn files_read(&self) -> Vec<PathBuf> {
        self.rules.files_read().iter().chain(self.grammars.files()).cloned().collect()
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
        self.schemas.is_none() && self.grammars.is_empty() && self.rules.is_empty() && !self.demands_dtd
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
        Constraints {
            of_rules: self.rules.constraints(),
            of_grammars: self.grammars.constraints(),
            of_schema: schema.map_or(&[], Schema::constraints),
        }
    }

    /// Warns of the rules that matched nothing and whose paths no XSD confirms, and of XSD keys that can match
    /// nothing. Each [`super::validation::ValidationWorker`] must be dropped first, since that is when it adds its
    /// matches.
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
        .chain(self.idle_keys())
        .collect()
    }

    fn idle_keys(&self) -> Vec<Finding> {
        let mut warnings: Vec<_> = self.schemas.iter().flat_map(|schemas| schemas.idle_keys()).cloned().collect();
        if let Some(known) = &self.of_documents {
            warnings.extend_from_slice(&known.idle_keys.lock().unwrap_or_else(PoisonError::into_inner));
        }
        // Schemas that import the same file repeat its warning, and threads compile them in any order.
        warnings.sort_by(|one, other| (&one.file, one.line).cmp(&(&other.file, other.line)));
        warnings.dedup();
        warnings
    }
}
