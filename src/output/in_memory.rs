//! Outputs that stay in memory and become messages. A job writes them like any other output, under paths that no file
//! can have.

use std::path::{Path, PathBuf};

const FOLDER: &str = "/dev/null/held/";

pub(crate) struct InMemoryOutput {
    pub(super) path: PathBuf,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Side {
    Valid,
    Rejects,
}

impl Side {
    fn folder(self) -> &'static str {
        match self {
            Self::Valid => "valid",
            Self::Rejects => "rejects",
        }
    }

    /// The path for an in-memory output on this side. The extension of `file_name` selects its format.
    pub(crate) fn in_memory_name(self, file_name: &str) -> String {
        format!("{FOLDER}{}/{file_name}", self.folder())
    }
}

pub(crate) fn is_in_memory(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().starts_with(FOLDER.as_bytes())
}

impl InMemoryOutput {
    pub(crate) fn is_on(&self, side: Side) -> bool {
        self.path.parent().is_some_and(|folder| folder.ends_with(side.folder()))
    }

    /// Its name without the extension.
    pub(crate) fn stem(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Each row as a JSON object; none if it is a document.
    pub(crate) fn rows(&self) -> Option<impl Iterator<Item = &[u8]>> {
        let lines = self.bytes.split(|&byte| byte == b'\n').filter(|line| !line.is_empty());
        (self.path.extension()? == "jsonl").then_some(lines)
    }
}
