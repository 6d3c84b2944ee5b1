//! The mark on a file that xmlgate wrote, by which a later run knows whether it may remove that file.
//!
//! It is an extended attribute, so it leaves nothing in the user's folders. A file without one is never removed, so
//! nothing is lost where the file system has no such attributes.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

const ATTRIBUTE: &str = "user.xmlgate";
const VERSION: u8 = 1;
const READ_BYTES: u64 = 256 << 10;

/// What a file was written for. It has only hashes, so that a mark shows no data.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Owner {
    /// What its name stands for. Two records or inputs whose names happen to be equal differ in this.
    pub(super) subject: [u8; 8],
    /// The inputs that it was made from.
    pub(super) inputs: [u8; 8],
}

impl Owner {
    pub(crate) fn new(subject: impl AsRef<[u8]>) -> Self {
        Self { subject: hash([subject]), inputs: [0; 8] }
    }

    /// For a name that stands for these inputs, such as one with `{$file}`.
    pub(crate) fn named_after<'a>(inputs: impl IntoIterator<Item = &'a Path>) -> Self {
        Self { subject: hash_paths(inputs), inputs: [0; 8] }
    }

    /// For a name that does not show which inputs the file was made from.
    pub(crate) fn made_from<'a>(self, inputs: impl IntoIterator<Item = &'a Path>) -> Self {
        Self { inputs: hash_paths(inputs), ..self }
    }

    /// Adds the parameter values that selected the file's rows from its inputs.
    pub(crate) fn with_params<'a>(self, values: impl Iterator<Item = &'a str>) -> Self {
        let values: Vec<&[u8]> = values.map(str::as_bytes).collect();
        Self { inputs: hash([&self.inputs[..]].into_iter().chain(values)), ..self }
    }

    pub(crate) fn with_inputs_of(self, other: Self) -> Self {
        Self { inputs: other.inputs, ..self }
    }
}

fn hash_paths<'a>(paths: impl IntoIterator<Item = &'a Path>) -> [u8; 8] {
    let folder = std::env::current_dir().unwrap_or_default();
    let absolute = |path: &Path| folder.join(path).components().collect::<std::path::PathBuf>();
    let name = |path: &Path| {
        if path == Path::new("-") || path.starts_with("/dev") {
            // A pipe may carry other rows each time, so it must never match an earlier run.
            jiff::Timestamp::now().to_string().into_bytes()
        } else {
            absolute(path).into_os_string().into_encoded_bytes()
        }
    };
    hash(paths.into_iter().map(name))
}

fn hash(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> [u8; 8] {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update(part);
        hash.update([0]);
    }
    *hash.finalize().first_chunk().expect("SHA-256 has 32 bytes")
}

/// Tells whether a file still holds what was written.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
pub(super) struct Checksum {
    length: u64,
    crc: u32,
}

impl Checksum {
    pub(super) fn of(file: &File) -> io::Result<Self> {
        let length = file.metadata()?.len();
        let mut crc = flate2::Crc::new();
        let mut buffer = vec![0; length.min(READ_BYTES) as usize];
        for offset in (0..length).step_by(READ_BYTES as usize) {
            buffer.truncate((length - offset) as usize);
            file.read_exact_at(&mut buffer, offset)?;
            crc.update(&buffer);
        }
        Ok(Self { length, crc: crc.sum() })
    }

    pub(super) fn fits(self, path: &Path) -> bool {
        File::open(path).and_then(|file| Self::of(&file)).is_ok_and(|found| found == self)
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Mark {
    version: u8,
    owner: Owner,
    /// A hash of the file's name. Attributes survive a rename, but a user who renames a file wants to keep it.
    name: [u8; 8],
    checksum: Checksum,
}

impl Mark {
    pub(super) fn new(owner: Owner, name: &OsStr, checksum: Checksum) -> Self {
        Self { version: VERSION, owner, name: hash([name.as_encoded_bytes()]), checksum }
    }

    /// Marks the file. A failure is ignored, since the file is then only treated as one of the user's own.
    pub(super) fn put_on(&self, file: &File) {
        if let Ok(bytes) = postcard::to_allocvec(self) {
            _ = rustix::fs::fsetxattr(file, ATTRIBUTE, &bytes, rustix::fs::XattrFlags::empty());
        }
    }

    /// None unless xmlgate wrote the file under this name, and it has not changed since.
    pub(super) fn owner_of(path: &Path) -> Option<Owner> {
        let mut bytes = [0; 64];
        let length = rustix::fs::getxattr(path, ATTRIBUTE, &mut bytes).ok()?;
        let mark: Self = postcard::from_bytes(&bytes[..length]).ok()?;
        let has_its_name = mark.name == hash([path.file_name()?.as_encoded_bytes()]);
        (mark.version == VERSION && has_its_name && mark.checksum.fits(path)).then_some(mark.owner)
    }
}

/// Whether xmlgate wrote the file under this name, and it has not changed since.
pub(crate) fn is_own_file(path: &Path) -> bool {
    Mark::owner_of(path).is_some()
}
