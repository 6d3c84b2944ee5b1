//! The lock file, which records for each fetched URL where its copy lies and what the copy must hash to.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::unresolved::Unresolved;
use crate::error::{Error, Mistake};
use crate::model::FileId;

pub(crate) const LOCK_FILE: &str = "xmlgate.lock";
const VERSION: u32 = 1;

/// The local copies of URLs.
pub(crate) trait Copies: Send + Sync {
    fn copy_of(&self, url: &str) -> Result<PathBuf, Unresolved>;

    /// The URL that the references in this file are relative to, if it is one of the copies.
    fn url_of(&self, file: &Path) -> Option<String>;

    /// Passes any file that is not one of the copies.
    fn ensure_unchanged(&self, file: &Path) -> Result<(), Unresolved>;
}

/// The lock file as it is stored.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct LockFile {
    version: u32,
    /// By URL.
    pub schemas: BTreeMap<String, LockedFile>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) struct LockedFile {
    /// Relative to the lock file.
    pub file: PathBuf,
    pub sha256: String,
    /// Where the server sent the request on to. The file's own references are relative to that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub redirected_to: Option<String>,
}

impl Default for LockFile {
    fn default() -> Self {
        Self { version: VERSION, schemas: BTreeMap::new() }
    }
}

impl LockFile {
    /// None if there is no such file.
    pub(crate) fn read(path: &Path) -> Result<Option<Self>, Error> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let bytes = match std::fs::read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            read => read.map_err(Error::reading(path))?,
        };
        let damaged = |error: serde_json::Error| {
            let message = format!("the lock file is damaged: {error}; restore it, or delete it and run xmlgate fetch");
            Error::Schema(Mistake::at(path, error.line() as u64, message))
        };
        let Versioned { version } = serde_json::from_slice(&bytes).map_err(damaged)?;
        if version != VERSION {
            let message =
                format!("the lock file has version {version}, and this xmlgate reads {VERSION}; upgrade xmlgate");
            return Err(Error::Schema(Mistake::in_file(path, message)));
        }
        serde_json::from_slice(&bytes).map(Some).map_err(damaged)
    }

    #[cfg(feature = "fetch")]
    pub(crate) fn text(&self) -> String {
        serde_json::to_string_pretty(self).expect("its names are all text") + "\n"
    }
}

impl LockedFile {
    /// Whether the copy at `path` has the recorded content.
    pub(crate) fn is_intact(&self, path: &Path) -> bool {
        path.is_file() && std::fs::read(path).is_ok_and(|bytes| digest_of(&bytes) == self.sha256)
    }
}

/// The SHA-256 of a file's bytes, as `sha256sum` prints it.
pub(crate) fn digest_of(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A lock file, ready for look-ups.
#[derive(Debug, Default)]
pub(super) struct Lock {
    copies: Vec<LocalCopy>,
    by_url: HashMap<String, usize>,
    by_file: HashMap<FileId, usize>,
}

#[derive(Debug)]
struct LocalCopy {
    url: String,
    path: PathBuf,
    locked: LockedFile,
    /// A copy is hashed when it is first needed.
    is_unchanged: OnceLock<bool>,
}

impl Lock {
    /// Reads the lock file of the first of these folders that has one.
    pub(super) fn find<'a>(folders: impl Iterator<Item = &'a Path>) -> Result<Self, Error> {
        for folder in folders {
            if let Some(stored) = LockFile::read(&folder.join(LOCK_FILE))? {
                return Ok(Self::new(folder, stored));
            }
        }
        Ok(Self::default())
    }

    fn new(folder: &Path, stored: LockFile) -> Self {
        let mut lock = Self::default();
        for (url, locked) in stored.schemas {
            let path = folder.join(&locked.file);
            lock.by_url.insert(url.clone(), lock.copies.len());
            lock.by_file.extend(identity(&path).map(|file| (file, lock.copies.len())));
            lock.copies.push(LocalCopy { url, path, locked, is_unchanged: OnceLock::new() });
        }
        lock
    }

    fn copy_at(&self, path: &Path) -> Option<&LocalCopy> {
        if self.by_file.is_empty() {
            return None;
        }
        Some(&self.copies[*self.by_file.get(&identity(path)?)?])
    }
}

impl Copies for Lock {
    fn copy_of(&self, url: &str) -> Result<PathBuf, Unresolved> {
        let copy = &self.copies[*self.by_url.get(url).ok_or_else(|| Unresolved::NotFetched { url: url.to_owned() })?];
        copy.ensure_unchanged().map(|()| copy.path.clone())
    }

    fn url_of(&self, file: &Path) -> Option<String> {
        self.copy_at(file).map(|copy| copy.locked.redirected_to.as_ref().unwrap_or(&copy.url).clone())
    }

    fn ensure_unchanged(&self, file: &Path) -> Result<(), Unresolved> {
        self.copy_at(file).map_or(Ok(()), LocalCopy::ensure_unchanged)
    }
}

impl LocalCopy {
    fn ensure_unchanged(&self) -> Result<(), Unresolved> {
        match self.is_unchanged.get_or_init(|| self.locked.is_intact(&self.path)) {
            true => Ok(()),
            false => Err(Unresolved::Changed { url: self.url.clone(), path: self.path.clone() }),
        }
    }
}

fn identity(path: &Path) -> Option<FileId> {
    std::fs::metadata(path).ok().map(|file| (&file).into())
}
