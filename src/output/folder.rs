//! The hidden stage that a run keeps in each output folder, and the locks that keep runs apart.
//!
//! A stage contains an `owner` file that its run keeps locked. The system releases the lock when the run dies, so a
//! later run can tell leftovers from work in progress. If the run has a journal, the stage also names it. The journal
//! needs the stage's contents to recover from a crash, so only a run with the same journal removes such a stage.

use std::ffi::OsStr;
use std::fs::{self, File, Permissions, TryLockError};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustix::fs::{AtFlags, CWD, linkat};

const STAGE_PREFIX: &str = ".xmlgate-";
const STAGE_SUFFIX: &str = ".staged";
const OWNER: &str = "owner";
const JOURNAL: &str = "journal";
const WAITING: &str = "new";
const KEPT: &str = "old";
/// A longer name may have no room for an extension.
const LONG_NAME_BYTES: usize = 240;
const MAX_LINKS: usize = 40;
const LOCK_TIMEOUT: Duration = Duration::from_secs(60);

/// Locks a folder against other runs until the result is dropped; `None` where the file system has no such locks.
pub(super) fn lock(folder: &Path) -> io::Result<Option<File>> {
    let Ok(handle) = File::open(folder) else { return Ok(None) };
    let start = Instant::now();
    loop {
        match handle.try_lock() {
            Ok(()) => return Ok(Some(handle)),
            Err(TryLockError::Error(_)) => return Ok(None),
            Err(TryLockError::WouldBlock) if start.elapsed() > LOCK_TIMEOUT => {
                return Err(io::Error::new(io::ErrorKind::TimedOut, "another process keeps the folder locked"));
            }
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(2)),
        }
    }
}

/// The locked files that show a run to be alive. Stages share one through hard links, so that thousands of folders
/// need no descriptor each.
#[derive(Debug, Default)]
pub(super) struct OwnerLocks {
    files: Vec<(PathBuf, File)>,
    /// The absolute path of the run's journal.
    pub journal: Option<PathBuf>,
}

impl OwnerLocks {
    fn claim(&mut self, stage: &Path) -> io::Result<()> {
        let path = stage.join(OWNER);
        if self.files.last().is_none_or(|(shared, _)| fs::hard_link(shared, &path).is_err()) {
            let file = File::create_new(&path)?;
            // Where this fails, a later run cannot lock it either, and leaves the stage alone.
            _ = file.try_lock();
            self.files.push((path, file));
        }
        match &self.journal {
            Some(journal) => fs::write(stage.join(JOURNAL), journal.as_os_str().as_encoded_bytes()),
            None => Ok(()),
        }
    }
}

/// One run's hidden folder inside an output folder. Dropping it removes it with all that it holds.
#[derive(Debug)]
pub(super) struct Stage {
    pub folder: PathBuf,
    hidden: Arc<tempfile::TempDir>,
    /// Tells apart the files of the folders that share `hidden`.
    mark: String,
}

impl Stage {
    /// Also removes the stages that dead runs left in `folder`.
    pub(super) fn new(folder: &Path, owners: &mut OwnerLocks) -> io::Result<Self> {
        // Under the lock, no run is between making a stage and claiming it.
        let lock = lock(folder)?;
        if lock.is_some() {
            remove_dead_stages(folder, owners.journal.as_deref());
        }
        let mut builder = tempfile::Builder::new();
        builder.prefix(STAGE_PREFIX).suffix(STAGE_SUFFIX).permissions(Permissions::from_mode(0o700));
        let hidden = builder.tempdir_in(folder)?;
        owners.claim(hidden.path())?;
        Ok(Self { folder: folder.to_owned(), hidden: Arc::new(hidden), mark: String::new() })
    }

    /// A stage for a new subfolder that shares this hidden folder. That is safe, since a new subfolder has the same
    /// file system and inherits the same permissions.
    pub(super) fn share_with(&self, folder: &Path, number: usize) -> Self {
        Self { folder: folder.to_owned(), hidden: Arc::clone(&self.hidden), mark: number.to_string() }
    }

    /// Where an output waits. It has the output's name, so the file system itself says which names are the same.
    pub(super) fn waiting(&self, name: &OsStr) -> PathBuf {
        self.place(WAITING, name)
    }

    /// Where an earlier output is kept until the commit is through.
    pub(super) fn kept(&self, name: &OsStr) -> PathBuf {
        self.place(KEPT, name)
    }

    /// Where a file that the commit removes is kept until the commit is through.
    pub(super) fn removed(&self, number: usize) -> PathBuf {
        self.hidden.path().join(format!("{number}.removed"))
    }

    /// The `owner` file. If it exists, nobody has removed files from the stage.
    pub(super) fn owner_file(&self) -> PathBuf {
        self.hidden.path().join(OWNER)
    }

    pub(super) fn path(&self) -> &Path {
        self.hidden.path()
    }

    /// Creates the folders that a long name needs. Call it before the paths for `name` are used.
    pub(super) fn make_room_for(&self, name: &OsStr) -> io::Result<()> {
        let mut kinds = [WAITING, KEPT].into_iter();
        kinds.try_for_each(|kind| self.folder_for(kind, name).map_or(Ok(()), fs::create_dir_all))
    }

    fn place(&self, kind: &str, name: &OsStr) -> PathBuf {
        match self.folder_for(kind, name) {
            Some(folder) => folder.join(name),
            None => self.hidden.path().join(name).with_added_extension([kind, &self.mark].concat()),
        }
    }

    /// A long name has no room for an added extension, so it goes into a subfolder that is named like that extension.
    fn folder_for(&self, kind: &str, name: &OsStr) -> Option<PathBuf> {
        (name.len() > LONG_NAME_BYTES).then(|| self.hidden.path().join([kind, &self.mark].concat()))
    }
}

pub(super) fn is_stage(name: &OsStr) -> bool {
    name.to_str().is_some_and(|name| name.starts_with(STAGE_PREFIX) && name.ends_with(STAGE_SUFFIX))
}

/// Removes the stages of runs that have died. Leftovers do no harm, so errors are ignored.
fn remove_dead_stages(folder: &Path, own_journal: Option<&Path>) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if is_stage(&entry.file_name()) && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            let is_dead = match File::open(entry.path().join(OWNER)) {
                Ok(owner) => owner.try_lock().is_ok(),
                Err(error) => error.kind() == io::ErrorKind::NotFound,
            };
            let journal = fs::read(entry.path().join(JOURNAL)).ok().filter(|journal| !journal.is_empty());
            if is_dead
                && journal.is_none_or(|journal| {
                    Some(&*journal) == own_journal.map(|path| path.as_os_str().as_encoded_bytes())
                })
            {
                _ = fs::remove_dir_all(entry.path());
            }
        }
    }
}

/// Puts `new` in the place of the file `target` in one step, and gives the path where the earlier file now is.
///
/// An exchange is tried first, since it needs no second name for the earlier file.
pub(super) fn replace(new: &Path, target: &Path, kept: &Path) -> io::Result<PathBuf> {
    #[cfg(any(target_os = "linux", target_vendor = "apple"))]
    {
        use rustix::fs::{RenameFlags, renameat_with};
        if renameat_with(CWD, new, CWD, target, RenameFlags::EXCHANGE).is_ok() {
            return Ok(new.to_owned());
        }
    }
    fs::hard_link(target, kept).or_else(|_| fs::copy(target, kept).map(drop))?;
    fs::rename(new, target)?;
    Ok(kept.to_owned())
}

/// Puts a file that has no name in the place of `waiting`, a file in a stage. Only Linux can.
pub(super) fn link_unnamed(file: &File, waiting: &Path) -> io::Result<()> {
    let named = waiting.with_added_extension("adopted");
    linkat(CWD, format!("/proc/self/fd/{}", file.as_raw_fd()), CWD, &named, AtFlags::SYMLINK_FOLLOW)?;
    replace(&named, waiting, &waiting.with_added_extension("empty")).map(drop)
}

pub(super) fn or_current(folder: &Path) -> &Path {
    if folder.as_os_str().is_empty() { Path::new(".") } else { folder }
}

/// The path that a symbolic link leads to, whether a file is there or not.
pub(super) fn followed(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Ok(target) = fs::read_link(&path) else { return Ok(path) };
        path.pop();
        path.push(target);
    }
    Err(io::Error::other("too many levels of symbolic links"))
}
