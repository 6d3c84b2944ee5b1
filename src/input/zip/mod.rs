//! Reads the entries of ZIP archives where they lie.
//!
//! An entry goes by the path of its archive followed by its own name, as in `bank.zip/2027/march.xml`. No file on disk
//! can have such a path, and nothing is ever opened or written by an entry's name.

mod directory;
mod entry;
mod problem;
mod seekable;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use directory::Directory;
pub(crate) use entry::Entry;
pub(crate) use problem::Problem;
pub(crate) use seekable::Seekable;

/// Whether the name is that of an archive.
pub(crate) fn is_archive(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("zip"))
}

/// The archive that a path leads into, and the rest of the path. A folder whose name ends in `.zip` is no archive.
pub(crate) fn split(path: &Path) -> Option<(&Path, &Path)> {
    let archive = path.ancestors().skip(1).filter(|above| is_archive(above) && !above.is_dir()).last()?;
    Some((archive, path.strip_prefix(archive).ok()?))
}

/// The paths of the entries of an archive, in the order of their names. Folders are left out.
pub(crate) fn entries(archive: &Path) -> io::Result<Vec<PathBuf>> {
    Ok(Directory::of(&File::open(archive)?)?.names().map(|name| archive.join(name)).collect())
}

/// Whether an entry holds only the attributes that macOS keeps of another. It is named like that one, but is no data.
pub(crate) fn is_macos_metadata(entry: &Path) -> bool {
    entry.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"._"))
}
