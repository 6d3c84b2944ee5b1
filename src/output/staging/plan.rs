//! Decides what becomes of each file that is already at one of the run's names. Nothing is changed here.

use std::fs;
use std::path::{Path, PathBuf};

use crate::error::{Error, Mistake};
use crate::model::outcome::FileAction;
use crate::output::mark::{Mark, Owner};

/// What the flow says about its valid output.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Policy {
    /// A run that fails writes no valid file.
    pub all_or_nothing: bool,
    /// The valid file is the earlier one with more records.
    pub appends: bool,
    /// The valid output keeps the rows of earlier runs, so their rejects are still to be dealt with.
    pub accumulates: bool,
    /// A journal says what has gone out.
    pub sends_once: bool,
}

/// What an output name is for.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Purpose {
    pub role: Role,
    pub owner: Owner,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Valid,
    /// A part left by an earlier run, of a document that this run writes in fewer parts.
    LaterPart,
    Rejects,
    Skipped,
}

impl Role {
    /// Whether it is for a person to read, and not to be sent.
    fn is_for_reading(self) -> bool {
        matches!(self, Self::Rejects | Self::Skipped)
    }
}

/// Where an existing file came from, according to its mark.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Provenance {
    /// xmlgate did not write it, or it has changed since.
    Unknown,
    /// It is for another record or input, whose name is the same.
    OtherSubject,
    /// It is the same output, made from other inputs.
    OtherInputs,
    Own,
}

impl Provenance {
    fn of(file: &Path, owner: Owner) -> Self {
        match Mark::owner_of(file) {
            None => Self::Unknown,
            Some(found) if found == owner => Self::Own,
            Some(found) if found.subject == owner.subject => Self::OtherInputs,
            Some(_) => Self::OtherSubject,
        }
    }
}

pub(super) struct Planner {
    pub policy: Policy,
    pub is_retry: bool,
    pub has_passed: bool,
    /// What goes into the name of a file that is set aside.
    pub date: String,
}

impl Planner {
    /// Decides about a file that a new one will displace. `path` is as the user wrote it, and leads to `file`.
    pub(super) fn in_the_way(&self, path: &Path, file: &Path, purpose: Option<Purpose>) -> Result<FileAction, Error> {
        let Some(Purpose { role, owner }) = purpose else { return Ok(FileAction::Replaced) };
        if role.is_for_reading() {
            let is_ours = || matches!(Provenance::of(file, owner), Provenance::Own | Provenance::OtherInputs);
            return Ok(if !self.keeps(role) && is_ours() { FileAction::Replaced } else { self.aside(file, role) });
        }
        if self.policy.appends {
            Ok(FileAction::Replaced)
        } else if self.policy.sends_once {
            let message = "this file is there already, and a flow with once replaces no valid file; move it away, \
                           put {$run} in the name of the valid output, or name another folder with --out-dir";
            Err(Error::Output(Mistake::in_file(path, message)))
        } else if self.is_retry {
            Err(refuse_retry(path))
        } else {
            Ok(FileAction::Replaced)
        }
    }

    /// Decides about a file at a declared name that this run does not write. It is `None` if there is nothing to do or
    /// report.
    pub(super) fn left_over(&self, path: &Path, Purpose { role, owner }: Purpose) -> Result<Option<FileAction>, Error> {
        if !role.is_for_reading() && (self.policy.appends || self.policy.sends_once) {
            return Ok(None);
        }
        if !role.is_for_reading() && self.is_retry {
            return Err(refuse_retry(path));
        }
        if path.is_symlink() {
            return Ok(Some(FileAction::Left));
        }
        Ok(Some(match (role, Provenance::of(path, owner)) {
            (Role::LaterPart, Provenance::OtherSubject) => return Ok(None),
            (_, Provenance::OtherSubject) => FileAction::Left,
            (Role::Rejects | Role::Skipped, Provenance::Own) if !self.keeps(role) => FileAction::Removed,
            (Role::Rejects | Role::Skipped, _) => self.aside(path, role),
            (_, Provenance::Own) => FileAction::Removed,
            (Role::LaterPart, Provenance::OtherInputs) if self.has_passed || !self.policy.all_or_nothing => {
                FileAction::Removed
            }
            // After exit code 0, a script sends whatever has the name of the valid output.
            (_, Provenance::OtherInputs) if self.has_passed => self.aside(path, role),
            _ => FileAction::Left,
        }))
    }

    /// Whether an earlier reject file must be kept. For example, a retry may have fed back only some of its rows.
    fn keeps(&self, role: Role) -> bool {
        role == Role::Rejects && (self.policy.accumulates || self.is_retry)
    }

    /// Picks a dated name for a file. A reject file keeps its extension so that it still opens. A valid file gets the
    /// date at its end, so that no script picks it up.
    fn aside(&self, file: &Path, role: Role) -> FileAction {
        let dated = |number: u32| {
            let date = if number > 1 { format!("{}-{number}", self.date) } else { self.date.clone() };
            match file.extension() {
                Some(ending) if role.is_for_reading() => file.with_extension(date).with_added_extension(ending),
                _ => file.with_added_extension(date),
            }
        };
        let is_free = |name: &PathBuf| fs::symlink_metadata(name).is_err();
        FileAction::SetAside((1..).map(dated).find(is_free).expect("a folder does not have every number"))
    }
}

fn refuse_retry(path: &Path) -> Error {
    let message = "this valid output is there already, and a run that feeds rejects back never replaces or removes \
                   one; name a new folder with --out-dir";
    Error::Output(Mistake::in_file(path, message))
}
