//! Says why a reference leads to no file, and what the user can do.

use std::fmt;
use std::path::{Path, PathBuf};

use super::trust::Refusal;
use super::url::is_url;

/// Why a reference leads to no file that may be read. It is worded as the reason and the way out.
#[derive(Debug, Clone)]
pub(crate) enum Unresolved {
    NoLocation,
    NoFile {
        location: String,
        path: PathBuf,
    },
    MappedToNothing(PathBuf),
    NotFetched {
        url: String,
    },
    #[cfg(feature = "fetch")]
    NotDownloaded {
        url: String,
        why: String,
    },
    Changed {
        url: String,
        path: PathBuf,
    },
    Refused {
        folder: PathBuf,
        why: Refusal,
    },
    /// An entity at a URL that `fetch` does not download.
    NoEntityFile {
        url: String,
    },
    InMessage,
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
            #[cfg(feature = "fetch")]
            Self::NotDownloaded { url, why } => write!(out, "the download of {url} failed: {why}"),
            Self::Changed { url, path } => write!(
                out,
                "{} is not the copy of {url} that the lock file records; restore it, or run xmlgate fetch",
                path.display()
            ),
            Self::Refused { folder, why } => {
                write!(out, "a document may not name {why}; to allow it, add --trust {}", folder.display())
            }
            Self::NoEntityFile { url } => write!(
                out,
                "it is not fetched, since it does not end in .dtd, .ent or .mod; save a copy, and map it with --catalog: {}",
                entry(url)
            ),
            Self::InMessage => write!(out, "XML in a message or a column may not name other files"),
        }
    }
}
