//! A lock for runs that read a file and write it again, so that none loses what another added.
//!
//! The file itself cannot carry the lock: it may not be there yet, and each run replaces it.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::model::FileId;

/// The lock is held until this is dropped, or the process dies.
#[derive(Debug)]
pub(super) struct RunLock {
    lock: PathBuf,
    _held: File,
}

impl RunLock {
    /// Waits until no other run holds the lock.
    pub(super) fn take(folder: &Path, name: &OsStr) -> io::Result<Self> {
        let lock = folder.join([OsStr::new("."), name, OsStr::new(".lock")].into_iter().collect::<OsString>());
        loop {
            let held = File::options().append(true).create(true).open(&lock)?;
            held.lock()?;
            // The run before may have removed the file that this one waited on.
            let identity = FileId::from(&held.metadata()?);
            if fs::metadata(&lock).is_ok_and(|named| FileId::from(&named) == identity) {
                return Ok(Self { lock, _held: held });
            }
        }
    }
}

impl Drop for RunLock {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.lock);
    }
}
