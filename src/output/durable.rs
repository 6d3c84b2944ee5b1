//! Forces files and folders to disk, so that a power cut cannot take them back.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::error::Error;

/// Each flush waits for the disk. Past this many, one flush of the whole file system is quicker.
const MOST_SINGLE_FLUSHES: usize = 32;

pub(super) fn flush(paths: &[PathBuf]) -> Result<(), Error> {
    if paths.len() <= MOST_SINGLE_FLUSHES || !cfg!(target_os = "linux") {
        return paths.iter().try_for_each(|path| flush_one(path).map_err(Error::writing(path)));
    }
    let mut devices = BTreeMap::new();
    for path in paths {
        devices.entry(fs::metadata(path).map_err(Error::writing(path))?.dev()).or_insert(path);
    }
    devices.into_values().try_for_each(|path| flush_file_system(path).map_err(Error::writing(path)))
}

fn flush_one(path: &Path) -> io::Result<()> {
    match File::open(path).and_then(|file| file.sync_all()) {
        // A folder that takes uploads may not be readable, and some network file systems flush no folders.
        Err(error)
            if path.is_dir()
                && matches!(
                    error.kind(),
                    ErrorKind::PermissionDenied | ErrorKind::InvalidInput | ErrorKind::Unsupported
                ) =>
        {
            Ok(())
        }
        flushed => flushed,
    }
}

fn flush_file_system(member: &Path) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    return Ok(rustix::fs::syncfs(File::open(member)?)?);
    #[cfg(not(target_os = "linux"))]
    flush_one(member)
}
