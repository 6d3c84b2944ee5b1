//! Puts a run's outputs in place, in an order that no crash can turn into a loss.
//!
//! New files go to disk first. Then the journal notes what is about to go out, the files get their names, and queues
//! and databases commit. Files come before those two, since only files can be put back.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use super::plan::{Planner, Purpose, Role};
use super::{Destination, Output, Slot, Staged, Staging, unfinished};
use crate::error::Error;
use crate::libxml::OutOfMemory;
use crate::model::FileId;
use crate::model::outcome::{FileAction, FileChange};
use crate::output::database::Transactions;
use crate::output::folder::{self, followed, or_current};
use crate::output::in_memory::{InMemoryOutput, Side};
use crate::output::journal::{Evidence, Journal};
use crate::output::staged_file::locked;
use crate::output::stream::{copy_to_stream, is_discarded, is_stream};
use crate::output::{durable, part_names};

/// Shared with the out-of-memory handler. A commit sets `is_too_late`, since exit code 2 promises that no output has
/// changed.
pub(in crate::output) static OUT_OF_MEMORY: OutOfMemory = OutOfMemory {
    is_too_late: AtomicBool::new(false),
    has_happened: AtomicBool::new(false),
    message: "error: the system gives this run no more memory; allow it more, or set a lower --memory or fewer --jobs\n",
    exit_code: 2,
};

/// A commit locks at most this many folders, to stay within the limit on descriptors. Runs with the same outputs lock
/// the same folders.
const MAX_LOCKS: usize = 128;

/// Sends the outputs that become messages.
pub(crate) type SendMessages<'a> = &'a mut dyn FnMut() -> Result<(), Error>;

/// What commits after the files are in place.
#[derive(Default)]
pub(crate) struct Receivers<'a, 'j> {
    pub transactions: Transactions,
    /// The outputs that become messages, and what sends them.
    pub messages: Option<(&'a [InMemoryOutput], SendMessages<'a>)>,
    pub journal: Option<&'j Journal>,
}

/// A commit that is planned. It keeps other runs out of its folders, and changes nothing before [`Self::finish`].
pub(crate) struct Commit<'s> {
    staging: &'s Staging,
    planner: Planner,
    outputs: Vec<Output>,
    /// The declared output names, each with the folder whose stage can hold a file that is removed from there.
    owned: Vec<(PathBuf, (FileId, Purpose))>,
    parts: Vec<(part_names::PartNames, (FileId, Purpose))>,
    locks: Vec<Option<File>>,
    earlier: Vec<Earlier>,
}

/// A file that is there already, and what becomes of it.
struct Earlier {
    change: FileChange,
    /// Where it is, behind any link.
    file: PathBuf,
    folder: FileId,
    is_report: bool,
}

impl Staging {
    /// Locks the output folders and decides what becomes of earlier files. Every output must have been created. `now`
    /// goes into the names of files that are set aside.
    pub(crate) fn plan_commit(&self, has_passed: bool, now: jiff::Timestamp) -> Result<Commit<'_>, Error> {
        self.ensure_inputs_unchanged()?;
        let date = now.strftime("%Y-%m-%dT%H%M%SZ").to_string();
        let planner = Planner { policy: self.policy, is_retry: self.is_retry(), has_passed, date };
        let mut staged = locked(&self.staged);
        let mut outputs = std::mem::take(&mut staged.outputs);
        if !has_passed && self.policy.all_or_nothing {
            for withheld in outputs.extract_if(.., |output| output.role() == Some(Role::Valid)) {
                if let Destination::File(Slot { folder, name }) = &withheld.destination {
                    fs::remove_file(staged.stages[folder].waiting(name)).map_err(Error::writing(&withheld.path))?;
                }
            }
        }
        let mut owned = Vec::new();
        let mut parts = Vec::new();
        // A name that is free now is looked at again under the lock: another run may write it meanwhile.
        for (path, purpose) in std::mem::take(&mut staged.declared) {
            let path = PathBuf::from(path);
            let earlier = fs::metadata(&path).ok();
            let folder = or_current(path.parent().unwrap_or(&path));
            if folder.is_dir() && !is_stream(&path, earlier.as_ref()) {
                match staged.stage_in(folder) {
                    Ok(folder) => owned.push((path, (folder, purpose))),
                    Err(error) if earlier.is_some() && !path.is_symlink() => return Err(Error::writing(&path)(error)),
                    Err(_) => {}
                }
            }
        }
        for (names, purpose) in std::mem::take(&mut staged.declared_parts) {
            let folder = or_current(names.folder()).to_owned();
            if folder.is_dir() {
                parts.push((names, (staged.stage_in(&folder).map_err(Error::writing(&folder))?, purpose)));
            }
        }
        drop(staged);

        let mut commit =
            Commit { staging: self, planner, outputs, owned, parts, locks: Vec::new(), earlier: Vec::new() };
        commit.lock_and_plan()?;
        Ok(commit)
    }
}

impl Commit<'_> {
    /// What [`Self::finish`] will do to the files that are there. Reports are left out: one that named itself would
    /// differ between two runs on the same input.
    pub(crate) fn changes(&self) -> Vec<FileChange> {
        self.earlier.iter().filter(|earlier| !earlier.is_report).map(|earlier| earlier.change.clone()).collect()
    }

    fn lock_and_plan(&mut self) -> Result<(), Error> {
        let folders: Vec<_> =
            locked(&self.staging.staged).stages.values().take(MAX_LOCKS).map(|stage| stage.folder.clone()).collect();
        let locks = folders.iter().map(|folder| folder::lock(folder).map_err(Error::writing(folder)));
        self.locks = locks.collect::<Result<_, _>>()?;

        let staged = locked(&self.staging.staged);
        // The key is the folder's id and the name, since several of the run's paths can lead to one file.
        let mut found: BTreeMap<(FileId, PathBuf), Earlier> = BTreeMap::new();
        for output in &self.outputs {
            let Destination::File(Slot { folder, name }) = &output.destination else { continue };
            let file = followed(&output.path).map_err(Error::writing(&output.path))?;
            if file.is_file() {
                let action = self.planner.in_the_way(&output.path, &file, output.purpose)?;
                let change = FileChange { file: output.path.clone(), action };
                found.insert(
                    (*folder, name.into()),
                    Earlier { change, file, folder: *folder, is_report: output.purpose.is_none() },
                );
            }
        }
        let parts = part_names::existing(&self.parts);
        for (path, (folder, purpose)) in parts.iter().chain(&self.owned) {
            let Some(metadata) = fs::metadata(path).ok().filter(fs::Metadata::is_file) else { continue };
            let Some(place) = followed(path).ok().and_then(|file| place_of(&file)) else { continue };
            let is_written =
                || staged.stages.get(&place.0).is_some_and(|stage| stage.waiting(place.1.as_os_str()).exists());
            if found.contains_key(&place) || is_written() || self.staging.input(&metadata).is_some() {
                continue;
            }
            if let Some(action) = self.planner.left_over(path, *purpose)? {
                let change = FileChange { file: path.clone(), action };
                found.insert(place, Earlier { change, file: path.clone(), folder: *folder, is_report: false });
            }
        }
        self.earlier = found.into_values().collect();
        Ok(())
    }

    /// Puts all outputs in place, or none. Gives their paths in the order in which they were created, and what became
    /// of the files that were there.
    pub(crate) fn finish(mut self, mut receivers: Receivers<'_, '_>) -> Result<(Vec<PathBuf>, Vec<FileChange>), Error> {
        if let Some(open) = self.outputs.iter().find(|output| locked(&output.receipt).is_none()) {
            return Err(unfinished(&open.path));
        }
        OUT_OF_MEMORY.is_too_late.store(true, Ordering::SeqCst);
        let journal = receivers.journal;
        let mut steps = Vec::new();
        let result = self.deliver(&mut receivers, &mut steps);
        // A signal waits from here on, until the journal agrees with the outputs.
        let mut staged = locked(&self.staging.staged);
        let result = result.and_then(|()| receivers.transactions.commit());
        if result.is_err() {
            for step in steps.into_iter().rev() {
                step.undo();
            }
        }
        // A journal that cannot be brought up to date is put right by the next run, from the stages.
        if journal.is_none_or(|journal| journal.end_run(result.is_ok()).is_ok()) {
            staged.is_evidence = false;
        }
        result?;
        let changes = self.changes();
        Ok((self.outputs.into_iter().map(|output| output.path).collect(), changes))
    }

    /// Delivers streams, files and messages. The caller commits the remaining databases.
    fn deliver(&mut self, receivers: &mut Receivers<'_, '_>, steps: &mut Vec<Step>) -> Result<(), Error> {
        let is_followed_up =
            receivers.journal.is_some() || receivers.messages.is_some() || !receivers.transactions.is_empty();
        let has_streams = self.outputs.iter().any(|output| matches!(output.destination, Destination::Stream(_)));
        let mut is_flushed = self.flush_if(is_followed_up)?;
        if let Some(journal) = receivers.journal {
            self.record_pending(journal, receivers)?;
        }
        if has_streams {
            // Streams go first, since they cannot be taken back. Nothing is locked while one waits for its reader.
            self.locks.clear();
            for output in &self.outputs {
                if let Destination::Stream(spool) = &output.destination {
                    let must_arrive = receivers.journal.is_some() && output.role() == Some(Role::Valid);
                    copy_to_stream(spool, &output.path, must_arrive).map_err(Error::writing(&output.path))?;
                }
            }
            self.lock_and_plan()?;
            is_flushed = is_flushed || self.flush_if(false)?;
        }
        let staged = locked(&self.staging.staged);
        self.put_in_place(&staged, steps)?;
        if is_flushed {
            durable::flush(&staged.folders())?;
        }
        // Valid rows go out last, so that nothing can fail after them.
        if !receivers.transactions.load_valid_rows() && receivers.messages.is_some() {
            std::mem::take(&mut receivers.transactions).commit()?;
        }
        // A queue that is full is waited for, and a signal must be able to end that.
        drop(staged);
        receivers.messages.as_mut().map_or(Ok(()), |(_, send)| send())
    }

    /// Forces the new files to disk if a journal, queue or database depends on them, or if they displace an earlier
    /// file. Returns whether it did.
    fn flush_if(&self, is_followed_up: bool) -> Result<bool, Error> {
        if !is_followed_up && self.earlier.iter().all(|earlier| earlier.change.action == FileAction::Left) {
            return Ok(false);
        }
        let staged = locked(&self.staging.staged);
        let waiting = self.outputs.iter().filter_map(|output| match &output.destination {
            Destination::File(Slot { folder, name }) => Some(staged.stages[folder].waiting(name)),
            Destination::Stream(_) | Destination::InMemory => None,
        });
        let mut paths: Vec<PathBuf> = waiting.collect();
        if self.staging.policy.sends_once {
            // After a crash, a file that is missing from its stage counts as sent.
            paths.extend(staged.stages.values().map(|stage| stage.path().to_owned()).chain(staged.folders()));
        }
        drop(staged);
        durable::flush(&paths).map(|()| true)
    }

    /// Tells the journal how a later run can find out whether each valid output went out.
    fn record_pending(&self, journal: &Journal, receivers: &mut Receivers<'_, '_>) -> Result<(), Error> {
        let mut staged = locked(&self.staging.staged);
        let mut evidence = receivers.transactions.evidence(journal.path())?;
        let held = receivers.messages.iter().flat_map(|(held, _)| *held);
        let is_sent = |held: &&InMemoryOutput| held.is_on(Side::Valid) && self.planner.has_passed;
        evidence.extend(held.filter(is_sent).map(|held| (held.path.clone(), Evidence::None)));
        for output in self.outputs.iter().filter(|output| output.role() == Some(Role::Valid)) {
            let found = match (&output.destination, &*locked(&output.receipt)) {
                (Destination::File(Slot { folder, name }), Some(finished)) => {
                    Evidence::of_file(&staged.stages[folder], name, finished.checksum)
                        .map_err(Error::writing(&output.path))?
                }
                _ if is_discarded(&output.path) => continue,
                _ => Evidence::None,
            };
            evidence.insert(output.path.clone(), found);
        }
        staged.is_evidence = true;
        journal.begin_run(&evidence)
    }

    fn put_in_place(&self, staged: &Staged, steps: &mut Vec<Step>) -> Result<(), Error> {
        for (number, Earlier { change, file, folder, .. }) in self.earlier.iter().enumerate() {
            let to = match &change.action {
                FileAction::Removed => staged.stages[folder].removed(number),
                FileAction::SetAside(name) => name.clone(),
                FileAction::Replaced | FileAction::Left => continue,
            };
            fs::rename(file, &to).map_err(Error::writing(&change.file))?;
            steps.push(Step::Moved { from: file.clone(), to });
        }
        // A reader may act on a valid file as soon as it appears, so all other outputs are put in place first.
        let (valid, others): (Vec<_>, Vec<_>) =
            self.outputs.iter().partition(|output| output.role() == Some(Role::Valid));
        for output in others.into_iter().chain(valid) {
            let Destination::File(Slot { folder, name }) = &output.destination else { continue };
            let stage = &staged.stages[folder];
            let new = stage.waiting(name);
            let target = stage.folder.join(name);
            let step = match fs::symlink_metadata(&target) {
                Ok(metadata) if metadata.is_dir() => Err(ErrorKind::IsADirectory.into()),
                Ok(_) => folder::replace(&new, &target, &stage.kept(name)).map(|earlier| Step::Replaced {
                    new,
                    target,
                    earlier,
                }),
                Err(_) => fs::rename(&new, &target).map(|()| Step::Moved { from: new, to: target }),
            };
            steps.push(step.map_err(Error::writing(&output.path))?);
        }
        Ok(())
    }
}

/// The folder of a file, and its name there.
fn place_of(file: &Path) -> Option<(FileId, PathBuf)> {
    Some(((&fs::metadata(or_current(file.parent()?)).ok()?).into(), file.file_name()?.into()))
}

/// One change that a commit has made.
enum Step {
    Moved {
        from: PathBuf,
        to: PathBuf,
    },
    /// The file `new` is at `target`, and the one that was there is at `earlier`.
    Replaced {
        new: PathBuf,
        target: PathBuf,
        earlier: PathBuf,
    },
}

impl Step {
    /// A new file goes back into its stage, where the journal looks for it. The error that caused the undoing is the
    /// one to report.
    fn undo(self) {
        _ = match self {
            Self::Moved { from, to } => fs::rename(to, from),
            Self::Replaced { new, target, earlier } => folder::replace(&earlier, &target, &new).map(drop),
        };
    }
}
