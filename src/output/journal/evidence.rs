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
    /// A file is renamed atomically, so it was sent unless it is still in its stage. That holds even if someone has
    /// since moved it on.
    File { owner_file: PathBuf, staged: PathBuf, target: PathBuf, checksum: Checksum },
    /// The database itself says whether the transaction was committed.
    Table { database: String, token: CommitToken },
    /// A stream or a queue: only its receiver knows.
    None,
}

impl Evidence {
    pub(in crate::output) fn of_file(stage: &Stage, name: &OsStr, checksum: Checksum) -> io::Result<Self> {
        let staged = absolute(stage.waiting(name))?;
        let target = absolute(stage.folder.join(name))?;
        Ok(Self::File { owner_file: absolute(stage.owner_file())?, staged, target, checksum })
    }

    /// Removes the stage of a dead run, since it may be that no later run writes to that folder. Leftovers do no harm,
    /// so errors are ignored.
    pub(super) fn remove_stage(&self) {
        if let Self::File { owner_file, .. } = self
            && let Some(stage) = owner_file.parent().filter(|stage| stage.file_name().is_some_and(is_stage))
        {
            _ = std::fs::remove_dir_all(stage);
        }
    }

    /// Whether the output was sent, or `None` if that is unknown. The journal stores no passwords, so it connects
    /// through the flow's `databases`.
    pub(super) fn went_out(&self, databases: &[Database]) -> Result<Option<bool>, Error> {
        Ok(match self {
            Self::File { staged, checksum, .. } if checksum.fits(staged) => Some(false),
            Self::File { owner_file, target, checksum, .. } => {
                (owner_file.exists() || checksum.fits(target)).then_some(true)
            }
            Self::Table { database, token } => match databases.iter().find(|known| known.stable_name() == *database) {
                Some(database) => token.was_committed(database)?,
                None => None,
            },
            Self::None => None,
        })
    }
}
