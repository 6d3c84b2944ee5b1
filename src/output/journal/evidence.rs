//! How a later run finds out whether an output went out, when the run that wrote it died on the way.

use std::ffi::OsStr;
use std::io;
use std::path::{PathBuf, absolute};

use serde::{Deserialize, Serialize};

use crate::connect::database::{CommitToken, Database};
use crate::error::Error;
use crate::output::folder::{Stage, is_stage};
use crate::output::mark::Checksum;

/// The journal holds it as JSON, so its shape is part of the journal's format.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(in crate::output) enum Evidence {
    /// A rename moves it in one step, so it went out unless it is still in its stage. Whoever takes it from its place
    /// afterwards changes nothing about that.
    File { owner_file: PathBuf, staged: PathBuf, target: PathBuf, checksum: Checksum },
    /// The database itself says whether the transaction was committed.
    Table { database: String, token: CommitToken },
    /// A stream or a queue: only its receiver knows.
    None,
}

impl Evidence {
    pub(in crate::output) fn of_file(stage: &Stage, name: &OsStr, checksum: Checksum) -> io::Result<Self> {
        let (staged, target) = (absolute(stage.waiting(name))?, absolute(stage.folder.join(name))?);
        Ok(Self::File { owner_file: absolute(stage.owner_file())?, staged, target, checksum })
    }

    /// For the evidence of a dead run, whose folder a later one may never write to. Leftovers do no harm.
    pub(super) fn remove_stage(&self) {
        if let Self::File { owner_file, .. } = self
            && let Some(stage) = owner_file.parent().filter(|stage| stage.file_name().is_some_and(is_stage))
        {
            _ = std::fs::remove_dir_all(stage);
        }
    }

    /// None if it cannot be told. `databases` are those that the flow writes to, which the journal has no password for.
    pub(super) fn went_out(&self, databases: &[Database]) -> Result<Option<bool>, Error> {
        Ok(match self {
            Self::File { staged, checksum, .. } if checksum.fits(staged) => Some(false),
            Self::File { owner_file, target, checksum, .. } => {
                (owner_file.exists() || checksum.fits(target)).then_some(true)
            }
            Self::Table { database, token } => match databases.iter().find(|known| known.lasting_name() == *database) {
                Some(database) => database.has_committed(token)?,
                None => None,
            },
            Self::None => None,
        })
    }
}
