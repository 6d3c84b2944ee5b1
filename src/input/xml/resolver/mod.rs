//! Finds the local file that a reference in a schema or a document stands for.
//!
//! A reference is looked up in the catalogs and the lock file, or taken as a path. Nothing is fetched. A document is not
//! trusted as the user is, so what it names must also pass the rules of `trust`.

mod catalog;
mod lock;
mod trust;
mod unresolved;
mod url;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::schema_files::local_path;
use crate::error::Error;
use catalog::{Catalog, Mapped};
pub(crate) use lock::Copies;
use lock::Lock;
#[cfg(feature = "fetch")]
pub(crate) use lock::{LOCK_FILE, LockFile, LockedFile, digest_of};
use trust::{Trust, has_schema_ending};
pub(crate) use trust::{is_hidden, real_path};
pub(crate) use unresolved::Unresolved;
use url::is_same_site;
pub(crate) use url::{is_url, joined_url};

/// Where a [`Resolver`] looks.
#[derive(Default)]
pub(crate) struct ResolverSettings<'a> {
    pub catalogs: &'a [PathBuf],
    /// The folders in which a document may name any file.
    pub trusted: &'a [PathBuf],
    /// The lock file is looked for here, and then in the working folder.
    pub flow_folder: Option<&'a Path>,
    /// Takes the place of the lock file.
    pub copies: Option<Arc<dyn Copies>>,
}

/// It is cheap to clone. The default has no catalogs and no lock file.
#[derive(Debug, Clone, Default)]
pub(crate) struct Resolver {
    sources: Arc<Sources>,
    named_by: NamedBy,
}

struct Sources {
    catalog: Catalog,
    copies: Arc<dyn Copies>,
    trust: Trust,
}

impl Default for Sources {
    fn default() -> Self {
        Self { catalog: Catalog::default(), copies: Arc::new(Lock::default()), trust: Trust::default() }
    }
}

impl fmt::Debug for Sources {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Sources").field("catalogs", &self.catalog.files()).finish_non_exhaustive()
    }
}

/// Who chose the files that are being read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum NamedBy {
    #[default]
    User,
    Document,
    /// A document, through its DOCTYPE.
    Doctype,
}

/// A reference from one file to another.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Reference<'a> {
    /// The file that holds it.
    pub base: &'a Path,
    /// A URL or a path.
    pub location: Option<&'a str>,
    /// A namespace or a public identifier, which a catalog may map.
    pub name: Option<&'a str>,
}

impl Resolver {
    /// Reads the given catalogs, those of `XML_CATALOG_FILES`, and the lock file if there is one.
    pub(crate) fn new(settings: &ResolverSettings<'_>) -> Result<Self, Error> {
        let listed = std::env::var("XML_CATALOG_FILES").unwrap_or_default();
        // As in libxml2, a listed catalog that does not exist is passed over.
        let listed = listed.split_whitespace().filter_map(|url| local_path(Path::new(""), url));
        let catalogs: Vec<_> = settings.catalogs.iter().cloned().chain(listed.filter(|path| path.is_file())).collect();
        let catalog = Catalog::load(&catalogs)?;
        let copies = match &settings.copies {
            Some(copies) => Arc::clone(copies),
            None => Arc::new(Lock::find(settings.flow_folder.into_iter().chain([Path::new("")]))?),
        };
        let trust = Trust::new(settings.trusted, &catalog)?;
        Ok(Self { sources: Arc::new(Sources { catalog, copies, trust }), named_by: NamedBy::User })
    }

    /// For what a document names, and for all that those files name in turn.
    pub(crate) fn for_documents(&self) -> Self {
        Self { named_by: NamedBy::Document, ..self.clone() }
    }

    /// As [`Self::for_documents`], for DTDs and entities.
    pub(crate) fn for_entities(&self) -> Self {
        Self { named_by: NamedBy::Doctype, ..self.clone() }
    }

    /// The file that `location` names in the file `base`, below these values of `xml:base`, the outermost first.
    pub(crate) fn locate_below(&self, base: &Path, xml_bases: &[&str], location: &str) -> Result<PathBuf, Unresolved> {
        let (mut base, mut url) = (base.to_owned(), self.sources.copies.url_of(base));
        for &inner in xml_bases {
            match (&url, local_path(&base, inner)) {
                (Some(outer), _) => url = Some(joined_url(outer, inner)),
                (None, Some(local)) => base = local,
                (None, None) => url = Some(inner.to_owned()),
            }
        }
        let url = url.filter(|_| !xml_bases.is_empty()).map(|url| joined_url(&url, location));
        self.locate(Reference { base: &base, location: Some(url.as_deref().unwrap_or(location)), name: None })
    }

    /// Tries the location in the catalogs and as a path, then the name in the catalogs, and last the lock file.
    pub(crate) fn locate(&self, reference: Reference<'_>) -> Result<PathBuf, Unresolved> {
        let Reference { base, location, name } = reference;
        let location = location.map(str::trim);
        // A reference in a fetched file is relative to the URL that it came from, and is never to a local file.
        let base_url = self.sources.copies.url_of(base);
        let url = match (location, &base_url) {
            (Some(location), Some(base)) => Some(joined_url(base, location)),
            (location, _) => location.filter(|location| local_path(base, location).is_none()).map(str::to_owned),
        };
        let attempts: [&dyn Fn() -> Option<Result<PathBuf, Unresolved>>; 5] = [
            &|| self.mapped(location?),
            &|| self.mapped(url.as_deref()?),
            &|| location.filter(|_| url.is_none()).and_then(|location| self.local(base, location)),
            &|| self.mapped(name?),
            &|| url.as_deref().map(|url| self.copy_of(url, base_url.as_deref())),
        ];
        let mut first_failure = None;
        for result in attempts.into_iter().filter_map(|attempt| attempt()) {
            match result {
                Ok(_) | Err(Unresolved::Changed { .. }) => return result,
                Err(why) => _ = first_failure.get_or_insert(why),
            }
        }
        Err(first_failure.unwrap_or(Unresolved::NoLocation))
    }

    /// The file for a name that the user gave, which is a path or a URL.
    pub(crate) fn given(&self, name: &Path) -> Result<PathBuf, Error> {
        let located = match name.to_str().filter(|name| is_url(name)) {
            Some(url) => self.locate(Reference { base: Path::new(""), location: Some(url), name: None }),
            None => self.sources.copies.ensure_unchanged(name).map(|()| name.to_owned()),
        };
        located.map_err(|why| Error::Usage(format!("cannot read {}: {why}", name.display())))
    }

    /// Two resolvers with the same catalogs find the same files for the user.
    pub(crate) fn catalogs(&self) -> &[PathBuf] {
        self.sources.catalog.files()
    }

    fn mapped(&self, name: &str) -> Option<Result<PathBuf, Unresolved>> {
        let Mapped { path, rewritten_into } = self.sources.catalog.resolve(name)?;
        if self.named_by != NamedBy::User
            && let Some(folder) = rewritten_into
            && let Err(why) = self.sources.trust.allows_rewritten(&folder, &path)
        {
            return Some(Err(Unresolved::Refused { folder: trust::folder_to_trust(&path), why }));
        }
        Some(match path.is_file() {
            true => self.sources.copies.ensure_unchanged(&path).map(|()| path),
            false => Err(Unresolved::MappedToNothing(path)),
        })
    }

    fn local(&self, base: &Path, location: &str) -> Option<Result<PathBuf, Unresolved>> {
        let path = local_path(base, location)?;
        if self.named_by != NamedBy::User
            && let Err(why) = self.sources.trust.allows(base, &path)
        {
            return Some(Err(Unresolved::Refused { folder: trust::folder_to_trust(&path), why }));
        }
        Some(match path.is_file() {
            true => self.sources.copies.ensure_unchanged(&path).map(|()| path),
            false => Err(Unresolved::NoFile { location: location.to_owned(), path }),
        })
    }

    fn copy_of(&self, url: &str, base_url: Option<&str>) -> Result<PathBuf, Unresolved> {
        let url = url.split_once('#').map_or(url, |(url, _)| url);
        if !is_url(url) {
            return Err(Unresolved::NotFetched { url: url.to_owned() });
        }
        // Any text can be an entity, so a document could otherwise have any page of a private network copied.
        let is_part_of_dtd = has_schema_ending(Path::new(url)) || base_url.is_some_and(|base| is_same_site(base, url));
        if self.named_by == NamedBy::Doctype && !is_part_of_dtd {
            return Err(Unresolved::NoEntityFile { url: url.to_owned() });
        }
        self.sources.copies.copy_of(url)
    }
}
