//! Says why an archive or an entry cannot be read, and what the user can do.

use std::io;

use zip::result::ZipError;

use super::directory::{ALWAYS_ALLOWED_BYTES, MOST_GROWTH};

/// It travels inside an [`io::Error`], since most of them show only while an entry is read.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Problem {
    #[error("the archive is damaged or cut short, or is no ZIP archive ({0}); get a new copy")]
    DamagedArchive(String),
    #[error("the entry is damaged ({0}); get a new copy of the archive")]
    DamagedEntry(String),
    #[error(
        "the archive unpacks to more than the limit of {} MiB or {MOST_GROWTH} times its size; if you trust it, unpack it first",
        ALWAYS_ALLOWED_BYTES >> 20
    )]
    TooLarge,
    #[error("this is an archive, where one file is expected; add the name of an entry, as in NAME.zip/ENTRY")]
    NoEntryNamed,
    #[error("the entry is encrypted; unpack the archive with its password first")]
    Encrypted,
    #[error("the entry is compressed by another method than Deflate; unpack the archive first")]
    OtherMethod,
    #[error("an archive inside an archive is not read; unpack the outer one first")]
    Nested,
    #[error("the entry is a symbolic link, which is not followed; pack the file itself")]
    Link,
    #[error("several entries have this name, so it is not clear which one counts; pack the archive anew with one")]
    RepeatedName,
}

impl Problem {
    pub(crate) fn is_within(error: &io::Error) -> bool {
        error.get_ref().is_some_and(|inner| inner.is::<Self>())
    }

    /// Words an error of the decompressor as `damaged`. An error of the system stays as it is.
    pub(super) fn or_system(error: impl Into<ZipError>, damaged: fn(String) -> Self) -> io::Error {
        match error.into() {
            ZipError::Io(error) if error.raw_os_error().is_some() || Self::is_within(&error) => error,
            ZipError::Io(error) => damaged(error.to_string()).into(),
            ZipError::InvalidArchive(why) if why.contains("EOCD") => {
                damaged("its directory is missing".to_owned()).into()
            }
            ZipError::InvalidArchive(why) => damaged(why.into_owned()).into(),
            other => damaged(other.to_string()).into(),
        }
    }
}

impl From<Problem> for io::Error {
    fn from(problem: Problem) -> Self {
        Self::new(io::ErrorKind::InvalidData, problem)
    }
}
