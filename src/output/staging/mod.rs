//! Holds a run's outputs back until all are written, then puts them in place together.
//!
//! Wherever the run stops, each output name has a whole file: the earlier one or the new one. `plan` decides what
//! becomes of earlier files, and `commit` carries that out.

mod commit;
mod plan;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, Weak};

use super::archive::Archives;
use super::database::{Loads, Transactions};
use super::folder::{OwnerLocks, Stage, followed, or_current};
use super::in_memory::{InMemoryOutput, is_in_memory};
use super::inputs::{Input, Inputs};
use super::part_names::PartNames;
use super::run_lock::RunLock;
use super::staged_file::{Receipt, StagedFile, Waiting, copy_permissions, locked};
use super::stream::{is_stdout, is_stream, spool};
use crate::error::{Error, Mistake};
use crate::model::FileId;
pub(super) use commit::OUT_OF_MEMORY;
pub(crate) use commit::{Receivers, SendMessages};
pub(crate) use plan::{Policy, Purpose, Role};

/// Removing a stage can block on the disk. Past this many stages, a new folder therefore shares the stage of its
/// parent.
const MAX_OWN_STAGES: usize = 16;

/// Every staging of the process, for a signal to find.
static LIVE: Mutex<Vec<Weak<Mutex<Staged>>>> = Mutex::new(Vec::new());

/// Removes all staged outputs, and calls `end` while holding the locks that stop any more from being staged.
pub(super) fn discard_all_and(end: impl FnOnce()) {
    let live = locked(&LIVE);
    let stagings: Vec<_> = live.iter().filter_map(Weak::upgrade).collect();
    let mut guards: Vec<_> = stagings.iter().map(|staged| locked(staged)).collect();
    for staged in &mut guards {
        staged.discard();
    }
    end();
}

/// The outputs of one run. Dropped without a commit, it leaves nothing.
#[derive(Debug)]
pub(crate) struct Staging {
    inputs: Inputs,
    policy: Policy,
    /// Some rows come from a reject file.
    is_retry: AtomicBool,
    /// The file that the run adds to, and whether it may be written yet. Until then it counts as an input.
    claimed: OnceLock<(Input, AtomicBool)>,
    staged: Arc<Mutex<Staged>>,
    pub loads: Loads,
    pub archives: Archives,
    pub(super) remarks: super::table::Remarks,
    /// Whether the run handles a single message. Its scratch files are then small enough to keep in memory.
    pub is_small: bool,
}

#[derive(Debug, Default)]
struct Staged {
    outputs: Vec<Output>,
    /// By the bytes of each path, which compare much faster than its components.
    declared: BTreeMap<OsString, Purpose>,
    declared_parts: Vec<(PartNames, Purpose)>,
    /// In the order in which every run locks them.
    stages: BTreeMap<FileId, Stage>,
    owners: OwnerLocks,
    made_folders: Vec<PathBuf>,
    run_lock: Option<RunLock>,
    /// The journal needs the stages to find out what went out, so they outlive a run that ends now.
    is_evidence: bool,
}

#[derive(Debug)]
struct Output {
    /// The path as the user wrote it.
    path: PathBuf,
    /// None for a report.
    purpose: Option<Purpose>,
    destination: Destination,
    receipt: Receipt,
}

impl Output {
    fn role(&self) -> Option<Role> {
        self.purpose.map(|purpose| purpose.role)
    }
}

#[derive(Debug)]
enum Destination {
    File(Slot),
    /// Standard output, a device or a pipe: it cannot be replaced, so this spool is copied to it.
    Stream(File),
    /// It becomes messages.
    InMemory,
}

/// A name in a folder that has a stage.
#[derive(Debug)]
struct Slot {
    folder: FileId,
    name: OsString,
}

impl Staging {
    /// No output may be one of `inputs`.
    pub(crate) fn new(inputs: Inputs, policy: Policy) -> Self {
        let staged = Arc::default();
        let mut live = locked(&LIVE);
        live.retain(|staged| staged.strong_count() > 0);
        live.push(Arc::downgrade(&staged));
        Self {
            inputs,
            policy,
            is_retry: AtomicBool::new(false),
            claimed: OnceLock::new(),
            staged,
            loads: Loads::default(),
            archives: Archives::default(),
            remarks: Arc::default(),
            is_small: false,
        }
    }

    /// Names the journal that will need this run's stages if the run dies. Call it before any output is created.
    pub(crate) fn set_journal(&self, journal: &Path) {
        locked(&self.staged).owners.journal = Some(journal.to_owned());
    }

    pub(crate) fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    pub(crate) fn policy(&self) -> Policy {
        self.policy
    }

    /// Says that the run feeds rejects back.
    pub(crate) fn mark_as_retry(&self) {
        self.is_retry.store(true, Ordering::Relaxed);
    }

    fn is_retry(&self) -> bool {
        self.is_retry.load(Ordering::Relaxed)
    }

    /// The input that is this file.
    fn input(&self, file: &Metadata) -> Option<&Path> {
        match self.claimed.get() {
            Some((claimed, is_released)) if claimed.identity() == Some(file.into()) => {
                (!is_released.load(Ordering::Acquire)).then_some(&claimed.path)
            }
            _ => self.inputs.find(file),
        }
    }

    /// Adds the inputs that were not known at the start. Call it once. It fails if an output so far is one of them.
    pub(crate) fn add_inputs(&self, files: &[PathBuf]) -> Result<(), Error> {
        if files.is_empty() {
            return Ok(());
        }
        self.inputs.add_late(files);
        let outputs: Vec<_> = locked(&self.staged).outputs.iter().map(|output| output.path.clone()).collect();
        outputs.iter().try_for_each(|path| self.earlier_at(path, path).map(drop))
    }

    /// Fails if an input changed during the run, since what was validated would then not be what the file holds.
    pub(crate) fn ensure_inputs_unchanged(&self) -> Result<(), Error> {
        let claimed = self.claimed.get().map(|(claimed, _)| claimed);
        if let Some(claimed) = claimed {
            claimed.ensure_unchanged()?;
        }
        self.inputs.ensure_unchanged(claimed)
    }

    /// The metadata of the existing file at `place`, where the output `path` will go. Fails if that file is an input.
    fn earlier_at(&self, path: &Path, place: &Path) -> Result<Option<Metadata>, Error> {
        let earlier = if is_in_memory(place) { None } else { fs::metadata(place).ok() };
        let Some(input) = earlier.as_ref().and_then(|metadata| self.input(metadata)) else { return Ok(earlier) };
        let message = format!("this output is also the input {}; write it elsewhere", input.display());
        Err(Error::Output(Mistake::in_file(path, message)))
    }

    /// Says what a name is for, before it is created. If the run does not write it, the commit deals with any earlier
    /// file of that name. It is refused here if it is an input, so that the mistake shows whatever the data is.
    pub(crate) fn declare(&self, path: &Path, purpose: Purpose) -> Result<(), Error> {
        if is_in_memory(path) {
            return Ok(());
        }
        if !self.policy.appends || purpose.role != Role::Valid {
            self.earlier_at(path, path)?;
        }
        self.declare_unwritten(path, purpose);
        Ok(())
    }

    /// As [`Self::declare`], for a name from rejected data, which may happen to be that of an input.
    pub(crate) fn declare_unwritten(&self, path: &Path, purpose: Purpose) {
        locked(&self.staged).declared.insert(path.into(), purpose);
    }

    /// Declares every part of a document, however many an earlier run wrote.
    pub(crate) fn declare_parts(&self, names: PartNames, purpose: Purpose) {
        locked(&self.staged).declared_parts.push((names, purpose));
    }

    /// Waits until no other run adds to the output at `path`, and keeps them all out until this one ends. Says whether
    /// there is a file, which is then neither replaced nor removed before [`Self::release_claimed`].
    pub(crate) fn claim(&self, path: &Path) -> Result<bool, Error> {
        let earlier = fs::metadata(path).ok();
        if is_stream(path, earlier.as_ref()) || earlier.is_some_and(|metadata| metadata.is_dir()) {
            return Err(Error::Output(Mistake::in_file(path, "this is no file, so nothing can be appended to it")));
        }
        let (folder, name) = {
            let mut staged = locked(&self.staged);
            let slot = staged.slot(path).map_err(Error::writing(path))?;
            (staged.stages[&slot.folder].folder.clone(), slot.name)
        };
        let run_lock = RunLock::take(&folder, &name).map_err(Error::writing(path))?;
        locked(&self.staged).run_lock = Some(run_lock);
        match fs::metadata(path) {
            Ok(_) => Ok(self.claimed.set((Input::new(path), AtomicBool::default())).is_ok()),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            Err(error) => Err(Error::reading(path)(error)),
        }
    }

    /// Allows the run to replace the file that it appends to, even if that is also an input.
    pub(crate) fn release_claimed(&self) {
        if let Some((_, is_released)) = self.claimed.get() {
            is_released.store(true, Ordering::Release);
        }
    }

    /// Starts an output. `-` is standard output.
    pub(crate) fn create(&self, path: &Path) -> Result<StagedFile, Error> {
        let refuse = |message: &str| Error::Output(Mistake::in_file(path, message));
        let twice = || refuse("two outputs have this name; give each its own");
        let earlier_at = |place: &Path| self.earlier_at(path, place);
        let earlier = earlier_at(if is_stdout(path) { Path::new("/dev/stdout") } else { path })?;
        if earlier.as_ref().is_some_and(Metadata::is_dir) || path.as_os_str().as_encoded_bytes().ends_with(b"/") {
            return Err(refuse("this is a folder; expected the name of a file"));
        }
        let mut staged = locked(&self.staged);
        let (file, destination) = if is_in_memory(path) {
            (None, Destination::InMemory)
        } else if is_stream(path, earlier.as_ref()) {
            let takes_many = !is_stdout(path) && earlier.is_some_and(|metadata| metadata.file_type().is_char_device());
            let is_same = |other: &Output| other.path == path || is_stdout(&other.path) && is_stdout(path);
            if !takes_many && staged.outputs.iter().any(is_same) {
                return Err(twice());
            }
            let spool = spool(false)?;
            (Some(spool.try_clone().map_err(Error::writing(path))?), Destination::Stream(spool))
        } else {
            let slot = staged.slot(path).map_err(Error::writing(path))?;
            // A path like `new/../in.csv` leads somewhere only now that its folders are made.
            let earlier = if staged.made_folders.is_empty() { earlier } else { earlier_at(path)? };
            let file = match File::create_new(staged.stages[&slot.folder].waiting(&slot.name)) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => return Err(twice()),
                created => created.map_err(Error::writing(path))?,
            };
            if let Some(earlier) = &earlier {
                copy_permissions(&file, earlier);
            }
            (Some(file), Destination::File(slot))
        };
        let purpose = staged.declared.get(path.as_os_str()).copied();
        let waiting = match &destination {
            Destination::File(Slot { folder, name }) => Some(Waiting {
                path: staged.stages[folder].waiting(name),
                name: name.clone(),
                owner: purpose.map(|purpose| purpose.owner),
            }),
            Destination::Stream(_) | Destination::InMemory => None,
        };
        let receipt = Receipt::default();
        staged.outputs.push(Output { path: path.to_owned(), purpose, destination, receipt: receipt.clone() });
        Ok(StagedFile::new(path, waiting, file, receipt))
    }

    /// A file with no name, on the file system where the output `near` will be.
    pub(crate) fn scratch(&self, near: &Path) -> Result<File, Error> {
        if self.is_small {
            return spool(true);
        }
        let is_file = !is_stream(near, fs::metadata(near).ok().as_ref());
        let folder = near.ancestors().map(or_current).find(|folder| is_file && folder.is_dir());
        // Some systems give the file a name for a moment. The lock makes a signal wait until that name is gone.
        let _staged = locked(&self.staged);
        match folder.map(tempfile::tempfile_in) {
            Some(Ok(file)) => Ok(file),
            _ => spool(false),
        }
    }

    /// Loads the database tables, for the commit. Valid rows are left out unless the run `has_passed`.
    pub(crate) fn load(&self, has_passed: bool, remarks: &mut Vec<String>) -> Result<Transactions, Error> {
        remarks.append(&mut locked(&self.remarks));
        if self.loads.is_empty() {
            return Ok(Transactions::default());
        }
        self.loads.begin(has_passed, remarks)
    }

    /// Takes out the outputs that become messages, in the order in which they were created.
    pub(crate) fn take_in_memory(&self) -> Result<Vec<InMemoryOutput>, Error> {
        let take = |Output { path, receipt, .. }| match locked(&receipt).take() {
            Some(finished) => Ok(InMemoryOutput { path, bytes: finished.in_memory }),
            None => Err(unfinished(&path)),
        };
        let is_in_memory = |output: &mut Output| matches!(output.destination, Destination::InMemory);
        locked(&self.staged).outputs.extract_if(.., is_in_memory).map(take).collect()
    }

    /// Commits outputs that need no journal, database or queue. Returns their paths in the order in which they were
    /// created.
    pub(crate) fn commit(self) -> Result<Vec<PathBuf>, Error> {
        let (written, _) = self.plan_commit(true, jiff::Timestamp::now())?.finish(Receivers::default())?;
        Ok(written)
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        locked(&self.staged).discard();
    }
}

impl Staged {
    /// Where `path` leads, with its folder and that folder's stage made.
    fn slot(&mut self, path: &Path) -> io::Result<Slot> {
        let path = followed(path)?;
        let (parent, name) = path.parent().zip(path.file_name()).ok_or(ErrorKind::InvalidFilename)?;
        let folder = self.stage_in(or_current(parent))?;
        self.stages[&folder].make_room_for(name)?;
        Ok(Slot { folder, name: name.to_owned() })
    }

    /// Makes a folder, if it is not there, and its stage.
    fn stage_in(&mut self, folder: &Path) -> io::Result<FileId> {
        let (metadata, is_new) = match fs::metadata(folder) {
            Ok(metadata) => (metadata, false),
            Err(_) => {
                let is_new = self.make(folder)?;
                (fs::metadata(folder)?, is_new)
            }
        };
        let identity = FileId::from(&metadata);
        if !self.stages.contains_key(&identity) {
            let stage = match folder.parent() {
                Some(parent) if is_new && self.stages.len() >= MAX_OWN_STAGES => {
                    let parent = self.stage_in(or_current(parent))?;
                    self.stages[&parent].share_with(folder, self.stages.len())
                }
                _ => Stage::new(folder, &mut self.owners)?,
            };
            self.stages.insert(identity, stage);
        }
        Ok(identity)
    }

    /// Creates a folder and its parents. Returns whether this run, and not another, created it.
    fn make(&mut self, folder: &Path) -> io::Result<bool> {
        let missing: Vec<&Path> = folder.ancestors().take_while(|folder| !or_current(folder).exists()).collect();
        for folder in missing.into_iter().rev() {
            match fs::create_dir(folder) {
                Ok(()) => self.made_folders.push(folder.to_owned()),
                Err(_) if folder.is_dir() => {}
                Err(error) => return Err(error),
            }
        }
        Ok(self.made_folders.last().is_some_and(|made| made == folder))
    }

    /// The folders whose entries a commit changes.
    fn folders(&self) -> Vec<PathBuf> {
        let above_new = self.made_folders.iter().filter_map(|folder| Some(or_current(folder.parent()?).to_owned()));
        self.stages.values().map(|stage| stage.folder.clone()).chain(above_new).collect()
    }

    fn discard(&mut self) {
        let stages = std::mem::take(&mut self.stages);
        if self.is_evidence {
            std::mem::forget(stages);
        } else {
            drop(stages);
        }
        self.run_lock = None;
        // A folder that holds an output is not empty, so removing it fails and it stays.
        for folder in self.made_folders.drain(..).rev() {
            _ = fs::remove_dir(folder);
        }
    }
}

fn unfinished(path: &Path) -> Error {
    Error::Output(Mistake::in_file(path, "this output was not written to its end"))
}
