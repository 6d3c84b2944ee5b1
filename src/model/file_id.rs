//! Tells whether two paths lead to the same file.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;

/// Identifies a file or a folder, however its path is spelled.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct FileId {
    device: u64,
    inode: u64,
}

impl From<&Metadata> for FileId {
    fn from(metadata: &Metadata) -> Self {
        Self { device: metadata.dev(), inode: metadata.ino() }
    }
}
