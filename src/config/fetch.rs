//! Decides which schemas and documents `fetch` looks at.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::inputs::Inputs;
use super::options::Options;
use super::settings::Settings;
use super::spec::FlowSpec;
use super::template::cannot_read;
use crate::engine::checks::Checks;
use crate::error::Error;
use crate::generate::TemplateSource;
use crate::input::xml::{self, DocumentDtd, SchemaKind, XmlFile, is_url};
use crate::job::fetch::{Fetched, Fetcher};
use crate::libxml::dtd::EntityValue;
use crate::libxml::with_name_scope;

/// What [`fetch`] downloads the schemas of. Paths are relative to the working folder.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct FetchOptions {
    /// Documents, with folders and globs of them; and schemas and flow files, which their endings tell.
    pub inputs: Vec<PathBuf>,
    /// Schemas of any kind, by path or by URL.
    pub schemas: Vec<PathBuf>,
    /// A flow whose schemas are needed too. If nothing else is named, so are those that its documents name.
    pub flow: Option<PathBuf>,
    /// OASIS catalogs. What they map is not downloaded.
    pub catalogs: Vec<PathBuf>,
    /// As [`Options::trust`].
    pub trust: Vec<PathBuf>,
    /// Downloads again what the lock file has, and accepts new content.
    pub update: bool,
}

/// Downloads the schemas that are named by URL, with all that they import, into `vendor/schemas`, and records them in
/// `xmlgate.lock`. `listener` hears of each URL before it is requested. If any schema fails, nothing is written.
pub fn fetch(options: &FetchOptions, listener: impl Fn(&str) + Send + Sync + 'static) -> Result<Fetched, Error> {
    let (mut flows, mut schemas, mut documents) = (Vec::new(), options.schemas.clone(), Vec::new());
    for input in &options.inputs {
        let is_flow = input.extension().is_some_and(|ending| ending == "yaml" || ending == "yml");
        let is_schema = SchemaKind::by_ending(input).is_some() || is_url(&input.to_string_lossy());
        if is_flow {
            &mut flows
        } else if is_schema {
            &mut schemas
        } else {
            &mut documents
        }
        .push(input.clone());
    }
    let fetcher = Arc::new(Fetcher::new(options.update, Box::new(listener))?);
    let shared = Options { catalogs: options.catalogs.clone(), trust: options.trust.clone(), ..Options::default() };
    let mut search = Search { fetcher: &fetcher, failures: Vec::new() };

    let no_flow = FlowSpec::default();
    if !schemas.is_empty() {
        search.check(&search.settings(Path::new(""), &no_flow, &Options { schemas, ..shared.clone() })?, false)?;
    }
    let saved = options.flow.as_deref().map(|file| FlowSpec::load(file).map(|spec| (file, spec))).transpose()?;
    if let Some((file, spec)) = &saved {
        search.flow(&search.settings(file, spec, &shared)?, options.inputs.is_empty() && options.schemas.is_empty())?;
    }
    for file in &flows {
        search.flow(&search.settings(file, &FlowSpec::load(file)?, &shared)?, true)?;
    }
    if !documents.is_empty() {
        // The documents get the catalogs of the saved flow, but not its schemas, which would hide their own.
        let (file, spec) = saved.map_or((Path::new(""), no_flow), |(file, spec)| {
            (file, FlowSpec { catalog: spec.catalog, trust: spec.trust, ..FlowSpec::default() })
        });
        let checks = search.settings(file, &spec, &shared)?.checks(&mut Vec::new())?;
        search.documents(&checks, &Inputs::named(&documents, &[], &[], false)?.files)?;
    }
    if search.failures.is_empty() { fetcher.commit() } else { Err(Error::Fetch(search.failures)) }
}

/// Loads schemas as a check would. One that fails stops no other, so that the user hears of all at once.
struct Search<'f> {
    fetcher: &'f Arc<Fetcher>,
    failures: Vec<String>,
}

impl Search<'_> {
    fn settings<'a>(&self, file: &'a Path, spec: &'a FlowSpec, options: &'a Options) -> Result<Settings<'a>, Error> {
        let mut settings = Settings::new(file, vec![spec], options)?;
        settings.copies = Some(self.fetcher.clone());
        Ok(settings)
    }

    fn flow(&mut self, settings: &Settings<'_>, with_documents: bool) -> Result<(), Error> {
        match &settings.spec().checks[..] {
            [] => self.check(settings, with_documents),
            listed => listed.iter().try_for_each(|check| self.check(&settings.within(check)?, with_documents)),
        }
    }

    fn check(&mut self, settings: &Settings<'_>, with_documents: bool) -> Result<(), Error> {
        if let Some(template) = &settings.spec().template {
            self.template(settings.read_template(template));
        }
        match settings.checks(&mut Vec::new()) {
            Ok(checks) if with_documents && settings.column().is_none() => {
                let filter = settings.input_filter()?;
                let files = filter.find(&[], true).map_err(|problem| settings.mistake(filter.line, problem))?;
                self.documents(&checks, &files.filtered(is_document))?;
            }
            Ok(_) => {}
            Err(error) => self.fail(None, error),
        }
        Ok(())
    }

    /// Reading a template has fetched the DTD of its DOCTYPE. A run reports any mistake in it.
    fn template(&mut self, template: Result<TemplateSource, Error>) {
        if let Ok(TemplateSource { files, doctype: Some(doctype), .. }) = &template
            && let Some(unread) = &doctype.dtd.unread
        {
            self.fail(Some(files.main()), cannot_read(unread));
        }
    }

    fn documents(&mut self, checks: &Checks, files: &[PathBuf]) -> Result<(), Error> {
        for path in files {
            // A check reports a file that is not in its encoding.
            let Ok(file) = XmlFile::open(path, &checks.entity_files)? else { continue };
            self.doctype(&file, checks.follow_documents() || checks.demands_dtd)?;
            let named =
                with_name_scope(|| xml::named_schemas(&file).map(|named| checks.for_document(file.base(), &named)));
            if let Err(unusable) = named.map_err(Error::reading(path))? {
                self.fail(Some(path), unusable.reason);
            }
        }
        Ok(())
    }

    /// Reads the document's DTD, and the files of the entities that it uses.
    fn doctype(&mut self, file: &XmlFile, is_validated: bool) -> Result<(), Error> {
        let Some(DocumentDtd { dtd, .. }) = file.dtd().map_err(Error::reading(&file.path))? else { return Ok(()) };
        let has_files = dtd.entities.values().any(|entity| matches!(entity.value, EntityValue::File(_)));
        if has_files || !is_validated {
            let is_whole = with_name_scope(|| file.parse(&mut ())).is_ok();
            // A check with another schema needs the DTD only for its entities.
            if is_whole && !is_validated {
                return Ok(());
            }
        }
        let of_dtd = dtd.unread.as_ref().map(|unread| (unread.name.clone(), unread.why.clone()));
        if let Some((name, why)) = of_dtd.or_else(|| file.unread_entity()) {
            self.fail(Some(&file.path), format!("cannot read {name}: {why}"));
        }
        Ok(())
    }

    /// Each reason is given once, however many documents have it.
    fn fail(&mut self, document: Option<&Path>, reason: impl fmt::Display) {
        let reason = self.fetcher.with_urls(&reason.to_string());
        if !self.failures.iter().any(|known| known.ends_with(&reason)) {
            self.failures.push(document.map_or(String::new(), |path| format!("{}: ", path.display())) + &reason);
        }
    }
}

/// A check reports the archives and the entries that cannot be read.
fn is_document(path: &Path) -> bool {
    crate::input::zip::Entry::at(path).is_ok_and(|entry| entry.is_some() || path.is_file())
}
