//! Holds a run's outputs back until all are written, then puts them in place together.
//!
//! Whenever the run stops, each output name has a whole file: the earlier one or the new one.
//! What is written is not this module's business.

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use super::database::{Loads, Transactions};
use super::folder::{self, Identity, Owners, Stage};
use super::held::{Held, is_held};
use super::staged_file::{Receipt, StagedFile, take_rights};
use super::stream::{is_stdout, is_stream, pour, spool};
use super::turn::Turn;
use crate::error::{Error, Mistake};

const MAX_LINKS: usize = 40;
/// A commit locks this many folders, to stay within the limit on descriptors. Runs with the same outputs lock the same.
const MAX_LOCKS: usize = 128;
/// Removing a stage can wait for the disk, so further new folders use the stage of the folder above them.
const MAX_OWN_STAGES: usize = 16;

/// Every staging of the process, for a signal to find.
static LIVE: Mutex<Vec<Weak<Mutex<Staged>>>> = Mutex::new(Vec::new());

pub(super) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes all that is staged, and calls `end` while nothing more can be.
pub(super) fn discard_all_and(end: impl FnOnce()) {
    let live = locked(&LIVE);
    let stagings: Vec<_> = live.iter().filter_map(Weak::upgrade).collect();
    let mut guards: Vec<_> = stagings.iter().map(|staged| locked(staged)).collect();
    guards.iter_mut().for_each(|staged| staged.discard());
    end();
}

/// The outputs of one run. Dropped without a commit, it leaves nothing.
#[derive(Debug)]
pub(crate) struct Staging {
    inputs: Vec<PathBuf>,
    /// Looked up when an output first has an earlier file, which a gate over many files never has.
    inputs_by_identity: OnceLock<HashMap<Identity, PathBuf>>,
    /// The file that the run adds to, and whether it may be written yet. Until then it counts as an input.
    claimed: OnceLock<(Identity, PathBuf, AtomicBool)>,
    staged: Arc<Mutex<Staged>>,
    pub loads: Loads,
    /// It is for one message, whose scratch files are too small to be worth a place on a disk.
    pub is_small: bool,
}

#[derive(Debug, Default)]
struct Staged {
    outputs: Vec<Output>,
    unwanted: Vec<PathBuf>,
    /// In the order in which every run locks them.
    stages: BTreeMap<Identity, Stage>,
    owners: Owners,
    made_folders: Vec<PathBuf>,
    turn: Option<Turn>,
}

#[derive(Debug)]
struct Output {
    /// As the user spelled it.
    path: PathBuf,
    destination: Destination,
    receipt: Receipt,
}

#[derive(Debug)]
enum Destination {
    File(Slot),
    /// Standard output, a device or a pipe: it cannot be replaced, so this spool is copied to it.
    Stream(File),
    /// It becomes messages.
    Held,
}

/// A name in a folder that has a stage.
#[derive(Debug)]
struct Slot {
    folder: Identity,
    name: OsString,
}

impl Staging {
    /// No output may be one of `inputs`.
    pub(crate) fn new(inputs: &[PathBuf]) -> Self {
        let staged = Arc::default();
        let mut live = locked(&LIVE);
        live.retain(|staged| staged.strong_count() > 0);
        live.push(Arc::downgrade(&staged));
        Self {
            inputs: inputs.to_vec(),
            inputs_by_identity: OnceLock::new(),
            claimed: OnceLock::new(),
            staged,
            loads: Loads::default(),
            is_small: false,
        }
    }

    /// The input that is this file.
    fn input(&self, file: &fs::Metadata) -> Option<&PathBuf> {
        if let Some((_, path, is_released)) = self.claimed.get().filter(|claimed| claimed.0 == file.into()) {
            return (!is_released.load(Ordering::Acquire)).then_some(path);
        }
        let identify = |path: &PathBuf| {
            let metadata = fs::metadata(if path == Path::new("-") { Path::new("/dev/stdin") } else { path }).ok()?;
            metadata.is_file().then(|| (Identity::from(&metadata), path.clone()))
        };
        self.inputs_by_identity.get_or_init(|| self.inputs.iter().filter_map(identify).collect()).get(&file.into())
    }

    /// What is at `place`, where the output `path` will be, unless that is an input.
    fn earlier_at(&self, path: &Path, place: &Path) -> Result<Option<Metadata>, Error> {
        let earlier = if is_held(place) { None } else { fs::metadata(place).ok() };
        let Some(input) = earlier.as_ref().and_then(|metadata| self.input(metadata)) else { return Ok(earlier) };
        let message = format!("this output is also the input {}; write it elsewhere", input.display());
        Err(Error::Output(Mistake::in_file(path, message)))
    }

    /// For an output that only some data calls for, so that the mistake shows whatever the data is.
    pub(crate) fn ensure_no_input(&self, path: &Path) -> Result<(), Error> {
        self.earlier_at(path, path).map(drop)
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
        let turn = Turn::take(&folder, &name).map_err(Error::writing(path))?;
        locked(&self.staged).turn = Some(turn);
        match fs::metadata(path) {
            Ok(file) => Ok(self.claimed.set(((&file).into(), path.to_owned(), AtomicBool::default())).is_ok()),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            Err(error) => Err(Error::reading(path)(error)),
        }
    }

    /// Lets the claimed file be written, also if it is an input.
    pub(crate) fn release_claimed(&self) {
        self.claimed.get().iter().for_each(|(_, _, is_released)| is_released.store(true, Ordering::Release));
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
        let (file, destination) = if is_held(path) {
            (None, Destination::Held)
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
            let earlier = earlier_at(path)?;
            let file = match File::create_new(staged.stages[&slot.folder].waiting(&slot.name)) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => return Err(twice()),
                created => created.map_err(Error::writing(path))?,
            };
            earlier.iter().for_each(|earlier| take_rights(&file, earlier));
            (Some(file), Destination::File(slot))
        };
        let waiting = match &destination {
            Destination::File(slot) => Some(staged.stages[&slot.folder].waiting(&slot.name)),
            Destination::Stream(_) | Destination::Held => None,
        };
        let receipt = Receipt::default();
        staged.outputs.push(Output { path: path.to_owned(), destination, receipt: receipt.clone() });
        Ok(StagedFile::new(path, waiting, file, receipt))
    }

    /// Has the commit remove an earlier file of this name, unless the run reads or writes it.
    pub(crate) fn remove(&self, path: &Path) {
        locked(&self.staged).unwanted.push(path.to_owned());
    }

    /// A file with no name, on the file system where the output `near` will be.
    pub(crate) fn scratch(&self, near: &Path) -> Result<File, Error> {
        if self.is_small {
            return spool(true);
        }
        let is_file = !is_stream(near, fs::metadata(near).ok().as_ref());
        let folder = near.ancestors().map(or_current).find(|folder| is_file && folder.is_dir());
        // Where the system must name it for a moment, a signal waits for that moment to pass.
        let _staged = locked(&self.staged);
        match folder.map(tempfile::tempfile_in) {
            Some(Ok(file)) => Ok(file),
            _ => spool(false),
        }
    }

    /// Loads the database tables, for [`Self::commit_with`]. Valid rows are left out unless the run `has_passed`.
    pub(crate) fn load(&self, has_passed: bool, remarks: &mut Vec<String>) -> Result<Transactions, Error> {
        self.loads.begin(&self.inputs, has_passed, remarks)
    }

    /// Takes out the outputs that become messages, in the order in which they were created.
    pub(crate) fn take_held(&self) -> Result<Vec<Held>, Error> {
        let take = |Output { path, receipt, .. }| match locked(&receipt).take() {
            Some(bytes) => Ok(Held { path, bytes }),
            None => Err(unfinished(&path)),
        };
        let is_held = |output: &mut Output| matches!(output.destination, Destination::Held);
        locked(&self.staged).outputs.extract_if(.., is_held).map(take).collect()
    }

    /// Puts all outputs in place, or none. Gives their paths in the order in which they were created.
    pub(crate) fn commit(self) -> Result<Vec<PathBuf>, Error> {
        self.commit_with(Transactions::default())
    }

    /// As [`Self::commit`]. The databases commit last, since files can be put back.
    pub(crate) fn commit_with(self, transactions: Transactions) -> Result<Vec<PathBuf>, Error> {
        let outputs = std::mem::take(&mut locked(&self.staged).outputs);
        if let Some(open) = outputs.iter().find(|output| locked(&output.receipt).is_none()) {
            return Err(unfinished(&open.path));
        }
        let unwanted = self.unwanted_slots()?;
        // Streams go first, since they cannot be taken back, and with nothing locked, since they may wait for a reader.
        for output in &outputs {
            if let Destination::Stream(spool) = &output.destination {
                pour(spool, &output.path).map_err(Error::writing(&output.path))?;
            }
        }
        let folders: Vec<_> =
            locked(&self.staged).stages.values().take(MAX_LOCKS).map(|stage| stage.folder.clone()).collect();
        let locks = folders.iter().map(|folder| folder::lock(folder).map_err(Error::writing(folder)));
        let _locks = locks.collect::<Result<Vec<_>, _>>()?;

        let mut staged = locked(&self.staged);
        let mut done = Vec::new();
        if let Err(error) = staged.put_in_place(&outputs, &unwanted, &mut done).and_then(|()| transactions.commit()) {
            done.into_iter().rev().for_each(Step::undo);
            return Err(error);
        }
        staged.made_folders.clear();
        Ok(outputs.into_iter().map(|output| output.path).collect())
    }

    fn unwanted_slots(&self) -> Result<Vec<(PathBuf, Slot)>, Error> {
        let mut staged = locked(&self.staged);
        let mut slots = Vec::new();
        for path in std::mem::take(&mut staged.unwanted) {
            let earlier = fs::metadata(&path).ok();
            let is_input = earlier.as_ref().is_some_and(|metadata| self.input(metadata).is_some());
            // A name that is free now is looked at again under the lock: another run may write it meanwhile.
            let has_folder =
                followed(&path).is_ok_and(|path| path.parent().is_some_and(|folder| or_current(folder).is_dir()));
            if has_folder && !is_input && !is_stream(&path, earlier.as_ref()) {
                match staged.slot(&path) {
                    Ok(slot) => slots.push((path, slot)),
                    Err(error) if earlier.is_some() => return Err(Error::writing(&path)(error)),
                    Err(_) => {}
                }
            }
        }
        Ok(slots)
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
    fn stage_in(&mut self, folder: &Path) -> io::Result<Identity> {
        let (metadata, is_new) = match fs::metadata(folder) {
            Ok(metadata) => (metadata, false),
            Err(_) => {
                let is_new = self.make(folder)?;
                (fs::metadata(folder)?, is_new)
            }
        };
        let identity = Identity::from(&metadata);
        if !self.stages.contains_key(&identity) {
            let stage = match folder.parent().filter(|_| is_new && self.stages.len() >= MAX_OWN_STAGES) {
                Some(parent) => {
                    let parent = self.stage_in(or_current(parent))?;
                    self.stages[&parent].lend(folder, self.stages.len())
                }
                None => Stage::new(folder, &mut self.owners)?,
            };
            self.stages.insert(identity, stage);
        }
        Ok(identity)
    }

    /// Says whether it was this run that made it.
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

    fn put_in_place(
        &self,
        outputs: &[Output],
        unwanted: &[(PathBuf, Slot)],
        done: &mut Vec<Step>,
    ) -> Result<(), Error> {
        for (path, Slot { folder, name }) in unwanted {
            let stage = &self.stages[folder];
            let (target, kept) = (stage.folder.join(name), stage.kept(name));
            if target.is_file() && !stage.waiting(name).exists() {
                fs::rename(&target, &kept).map_err(Error::writing(path))?;
                done.push(Step { target, earlier: Some(kept) });
            }
        }
        for output in outputs {
            let Destination::File(Slot { folder, name }) = &output.destination else { continue };
            let stage = &self.stages[folder];
            let (new, target) = (stage.waiting(name), stage.folder.join(name));
            let earlier = match fs::symlink_metadata(&target) {
                Ok(metadata) if metadata.is_dir() => Err(ErrorKind::IsADirectory.into()),
                Ok(_) => folder::replace(&new, &target, &stage.kept(name)).map(Some),
                Err(_) => fs::rename(&new, &target).map(|()| None),
            };
            done.push(Step { earlier: earlier.map_err(Error::writing(&output.path))?, target });
        }
        Ok(())
    }

    fn discard(&mut self) {
        self.stages.clear();
        self.turn = None;
        self.made_folders.drain(..).rev().for_each(|folder| _ = fs::remove_dir(folder));
    }
}

/// One name that a commit has changed.
struct Step {
    target: PathBuf,
    /// Where the file that had this name is now.
    earlier: Option<PathBuf>,
}

impl Step {
    /// The error that caused the undoing is the one to report.
    fn undo(self) {
        _ = match self.earlier {
            Some(earlier) => fs::rename(earlier, self.target),
            None => fs::remove_file(self.target),
        };
    }
}

fn unfinished(path: &Path) -> Error {
    Error::Output(Mistake::in_file(path, "this output was not written to its end"))
}

fn or_current(folder: &Path) -> &Path {
    if folder.as_os_str().is_empty() { Path::new(".") } else { folder }
}

/// The path that a symbolic link leads to, whether a file is there or not.
fn followed(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Ok(target) = fs::read_link(&path) else { return Ok(path) };
        path.pop();
        path.push(target);
    }
    Err(io::Error::other("too many levels of symbolic links"))
}
