//! Decides which files a document may name.
//!
//! A document often comes from outside. What it makes us read can end up in an output or a report, so it may name only
//! files that are plainly schemas of the project that is being checked.

use std::fmt;
use std::path::{Component, Path, PathBuf};

use super::catalog::Catalog;
use crate::error::Error;

const SCHEMA_ENDINGS: [&str; 7] = ["dtd", "ent", "mod", "xsd", "rng", "rnc", "sch"];

/// All its paths are real: absolute, and without links.
#[derive(Debug, Default)]
pub(super) struct Trust {
    /// Any file below these may be named.
    trusted: Vec<PathBuf>,
    /// A schema below one of these may name other schemas below the same one, since a catalog seldom maps each part.
    catalog_folders: Vec<PathBuf>,
    /// Those of them that an entry leads into.
    mapped_folders: Vec<PathBuf>,
}

/// Why a document may not name a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Refusal {
    Outside,
    Hidden,
    Ending,
}

impl Trust {
    pub(super) fn new(trusted: &[PathBuf], catalog: &Catalog) -> Result<Self, Error> {
        let real_folder = |folder: &PathBuf| {
            let real = folder.canonicalize().ok().filter(|real| real.is_dir());
            real.ok_or_else(|| Error::Usage(format!("trust names {}, which is no folder", folder.display())))
        };
        let mapped_folders: Vec<_> = catalog.mapped_folders().map(|folder| real_path(&folder)).collect();
        Ok(Self {
            trusted: trusted.iter().map(real_folder).collect::<Result<_, _>>()?,
            catalog_folders: catalog
                .own_folders()
                .map(|folder| real_path(&folder))
                .chain(mapped_folders.clone())
                .collect(),
            mapped_folders,
        })
    }

    /// Whether the file `base` may name `path`. The answer does not depend on whether that file exists.
    pub(super) fn allows(&self, base: &Path, path: &Path) -> Result<(), Refusal> {
        let real = real_path(path);
        if self.trusted.iter().any(|folder| real.starts_with(folder)) {
            return Ok(());
        }
        let working = real_path(Path::new("."));
        // Only a catalog leads out of the working folder. A schema inside it may have been named without one.
        let is_mapped = |base: &PathBuf| {
            let holds = |folder: &PathBuf| folder.starts_with(&working) && base.starts_with(folder);
            !base.starts_with(&working) || self.mapped_folders.iter().any(holds)
        };
        let in_catalog_folder = || {
            let base = has_schema_ending(base).then(|| real_path(base)).filter(is_mapped)?;
            let around = self.catalog_folders.iter().filter(|folder| base.starts_with(folder));
            around.filter_map(|folder| real.strip_prefix(folder).ok()).find(|below| !is_hidden(below))
        };
        let in_working_folder = real.strip_prefix(&working).ok();
        match in_catalog_folder().or(in_working_folder) {
            None => Err(Refusal::Outside),
            Some(below) if is_hidden(below) => Err(Refusal::Hidden),
            Some(below) if !has_schema_ending(below) => Err(Refusal::Ending),
            Some(_) => Ok(()),
        }
    }

    /// Whether a document may pick `path` in a folder that a catalog rewrites names into. A link may lead out of that
    /// only to a schema, as those of system packages do.
    pub(super) fn allows_rewritten(&self, folder: &Path, path: &Path) -> Result<(), Refusal> {
        let (real, folder) = (real_path(path), real_path(folder));
        let below_both = folder.ancestors().find_map(|shared| real.strip_prefix(shared).ok()).unwrap_or(&real);
        match () {
            () if self.trusted.iter().any(|folder| real.starts_with(folder)) => Ok(()),
            () if is_hidden(below_both) => Err(Refusal::Hidden),
            () if !real.starts_with(&folder) && !has_schema_ending(&real) => Err(Refusal::Outside),
            () => Ok(()),
        }
    }
}

/// The folder that the file really lies in, as the user would type it.
pub(super) fn folder_to_trust(file: &Path) -> PathBuf {
    let real = real_path(file);
    let folder = real.parent().unwrap_or(&real);
    match folder.strip_prefix(real_path(Path::new("."))) {
        Ok(below) if below.as_os_str().is_empty() => ".".into(),
        below => below.unwrap_or(folder).to_owned(),
    }
}

pub(super) fn has_schema_ending(path: &Path) -> bool {
    path.extension().is_some_and(|ending| SCHEMA_ENDINGS.iter().any(|known| ending.eq_ignore_ascii_case(known)))
}

pub(crate) fn is_hidden(path: &Path) -> bool {
    path.iter().any(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// The absolute path with the links in it followed, as far as it exists.
pub(crate) fn real_path(path: &Path) -> PathBuf {
    let path = Path::new(".").join(path);
    let existing =
        path.ancestors().find_map(|start| Some((start.canonicalize().ok()?, path.strip_prefix(start).ok()?)));
    let (mut real, rest) = existing.unwrap_or((PathBuf::new(), &path));
    for component in rest.components() {
        match component {
            Component::ParentDir => _ = real.pop(),
            other => real.push(other),
        }
    }
    real
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Outside => out.write_str("a file outside the working folder"),
            Self::Hidden => out.write_str("a hidden file"),
            Self::Ending => write!(out, "a file whose ending is none of .{}", SCHEMA_ENDINGS.join(" .")),
        }
    }
}
