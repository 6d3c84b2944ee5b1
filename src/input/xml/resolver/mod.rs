//! Finds the local file that a reference in a schema or a document stands for.
//!
//! A reference is looked up in the catalogs and the lock file, or taken as a path. Nothing is fetched. A document is not
//! trusted as the user is, so what it names must also pass the rules of `trust`.

mod catalog;
mod lock;
mod trust;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::schema_files::local_path;
use crate::error::Error;
use catalog::Catalog;
use lock::Lock;
pub(crate) use lock::{LOCK_FILE, LockFile, LockedFile, digest_of};
use trust::{Refusal, Trust};

/// Where a [`Resolver`] looks.
#[derive(Default)]
pub(crate) struct ResolverSettings<'a> {
    pub catalogs: &'a [PathBuf],
    /// The folders in which a document may name any file.
    pub trusted: &'a [PathBuf],
    /// The lock file is looked for here, and then in the working folder.
    pub flow_folder: Option<&'a Path>,
}

/// It is cheap to clone. The default has no catalogs and no lock file.
#[derive(Debug, Clone, Default)]
pub(crate) struct Resolver {
    sources: Arc<Sources>,
    named_by: NamedBy,
}

#[derive(Debug, Default)]
struct Sources {
    catalog: Catalog,
    lock: Lock,
    trust: Trust,
}

/// Who chose the files that are being read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum NamedBy {
    #[default]
    User,
    Document,
    Message,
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

/// Why a reference leads to no file that may be read. It is worded as the reason and the way out.
#[derive(Debug, Clone)]
pub(crate) enum Unresolved {
    NoLocation,
    NoFile { location: String, path: PathBuf },
    MappedToNothing(PathBuf),
    NotFetched { url: String },
    Changed { url: String, path: PathBuf },
    Refused { path: PathBuf, why: Refusal },
    InMessage,
}

impl Resolver {
    /// Reads the given catalogs, those of `XML_CATALOG_FILES`, and the lock file if there is one.
    pub(crate) fn new(settings: &ResolverSettings<'_>) -> Result<Self, Error> {
        let listed = std::env::var("XML_CATALOG_FILES").unwrap_or_default();
        // As in libxml2, a listed catalog that does not exist is passed over.
        let listed = listed.split_whitespace().filter_map(|url| local_path(Path::new(""), url));
        let catalogs: Vec<_> = settings.catalogs.iter().cloned().chain(listed.filter(|path| path.is_file())).collect();
        let catalog = Catalog::load(&catalogs)?;
        let lock = Lock::find(settings.flow_folder.into_iter().chain([Path::new("")]))?;
        let trust = Trust::new(settings.trusted, catalog.folders())?;
        Ok(Self { sources: Arc::new(Sources { catalog, lock, trust }), named_by: NamedBy::User })
    }

    /// For what a document names, and for all that those files name in turn.
    pub(crate) fn for_documents(&self) -> Self {
        Self { named_by: NamedBy::Document, ..self.clone() }
    }

    /// For XML that is no file of its own, such as a message from a queue. It finds nothing.
    pub(crate) fn for_messages(&self) -> Self {
        Self { named_by: NamedBy::Message, ..self.clone() }
    }

    /// Tries the location in the catalogs, then in the lock file or as a path, and then the name in the catalogs.
    pub(crate) fn locate(&self, reference: Reference<'_>) -> Result<PathBuf, Unresolved> {
        if self.named_by == NamedBy::Message {
            return Err(Unresolved::InMessage);
        }
        let location = reference.location.map(str::trim);
        let mapped = location.and_then(|location| self.mapped(location));
        if let Some(Ok(path)) = mapped {
            return Ok(path);
        }
        let direct = location.map(|location| self.direct(reference.base, location));
        if let Some(settled @ (Ok(_) | Err(Unresolved::Changed { .. }))) = direct {
            return settled;
        }
        match reference.name.and_then(|name| self.mapped(name)) {
            Some(Ok(path)) => Ok(path),
            by_name => mapped.or(direct).or(by_name).unwrap_or(Err(Unresolved::NoLocation)),
        }
    }

    /// The file for a name that the user gave, which is a path or a URL.
    pub(crate) fn given(&self, name: &Path) -> Result<PathBuf, Error> {
        let located = match name.to_str().filter(|name| is_url(name)) {
            Some(url) => self.locate(Reference { base: Path::new(""), location: Some(url), name: None }),
            None => self.sources.lock.ensure_unchanged(name).map(|()| name.to_owned()),
        };
        located.map_err(|why| Error::Usage(format!("cannot read {}: {why}", name.display())))
    }

    /// Two resolvers with the same catalogs find the same files for the user.
    pub(crate) fn catalogs(&self) -> &[PathBuf] {
        self.sources.catalog.files()
    }

    fn mapped(&self, name: &str) -> Option<Result<PathBuf, Unresolved>> {
        let path = self.sources.catalog.resolve(name)?;
        Some(match path.is_file() {
            true => self.sources.lock.ensure_unchanged(&path).map(|()| path),
            false => Err(Unresolved::MappedToNothing(path)),
        })
    }

    fn direct(&self, base: &Path, location: &str) -> Result<PathBuf, Unresolved> {
        let Sources { lock, trust, .. } = &*self.sources;
        // A relative reference in a fetched file is relative to the URL that it came from.
        let url = lock.url_from(base, location);
        let location = url.as_deref().unwrap_or(location);
        let Some(path) = local_path(base, location) else {
            let mapped = || url.as_deref().and_then(|url| self.mapped(url));
            return lock
                .copy_of(location)
                .or_else(mapped)
                .unwrap_or(Err(Unresolved::NotFetched { url: location.into() }));
        };
        if self.named_by == NamedBy::Document
            && let Err(why) = trust.allows(base, &path)
        {
            return Err(Unresolved::Refused { path, why });
        }
        if !path.is_file() {
            return Err(Unresolved::NoFile { location: location.to_owned(), path });
        }
        lock.ensure_unchanged(&path).map(|()| path)
    }
}

/// Whether it is the URL of something that `fetch` can download.
pub(crate) fn is_url(name: &str) -> bool {
    name.split_once("://").is_some_and(|(scheme, _)| ["http", "https"].contains(&scheme.to_ascii_lowercase().as_str()))
}

impl fmt::Display for Unresolved {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entry = |location: &str| {
            let ending = Path::new(location).extension().and_then(|ending| ending.to_str()).unwrap_or("xsd");
            format!("<uri name=\"{location}\" uri=\"local/copy.{ending}\"/>")
        };
        match self {
            Self::NoLocation => write!(out, "no location is given; map its name with --catalog"),
            Self::NoFile { location, path } => {
                let (path, entry) = (path.display(), entry(location));
                write!(out, "there is no file {path}; put it there, or map it with --catalog: {entry}")
            }
            Self::MappedToNothing(path) => {
                write!(out, "the catalog maps it to {}, and there is no such file", path.display())
            }
            Self::NotFetched { url } if is_url(url) => write!(
                out,
                "a check never uses the network; save a copy with xmlgate fetch, or map it with --catalog: {}",
                entry(url)
            ),
            Self::NotFetched { url } => write!(out, "it is no local file; map it with --catalog: {}", entry(url)),
            Self::Changed { url, path } => write!(
                out,
                "{} is not the copy of {url} that {LOCK_FILE} records; restore it, or run xmlgate fetch",
                path.display()
            ),
            Self::Refused { path, why } => {
                let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
                write!(out, "a document may not name {why}; to allow it, add --trust {}", folder.display())
            }
            Self::InMessage => write!(out, "XML in a message or a column may not name other files"),
        }
    }
}
