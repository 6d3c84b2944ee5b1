//! Reads the files that a template attaches with `file-base64`.
//!
//! Their paths come from data, which may come from outside. So a file is judged by where it really lies, after all links,
//! and a refusal does not tell whether a file that is out of bounds exists.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use hashbrown::HashSet;
use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use crate::error::{Error, Mistake};
use crate::input::xml::{is_hidden, real_path};
use crate::output::{Input, is_own_file};
use crate::report::without_dots;
use crate::xpath::FileReader;

/// In Base64, this stays below the limit on one text of an XML file.
const MOST_BYTES: u64 = 100_000_000;

/// What decides which files may be attached.
pub(crate) struct AttachmentSettings {
    /// Relative paths start here.
    pub flow_folder: PathBuf,
    pub trusted: Vec<PathBuf>,
    /// The flow, its sources and the like. They hold passwords and the rows of other records.
    pub own_files: Vec<PathBuf>,
    /// Matches the absolute paths that its outputs can have. Those of earlier runs hold other records too.
    pub outputs: Vec<Regex>,
}

pub(crate) struct Attachments {
    settings: AttachmentSettings,
    /// Most flows attach nothing, so this is worked out for the first file.
    bounds: OnceLock<Bounds>,
    /// The files that were read, as they were the first time.
    read: Mutex<BTreeMap<PathBuf, Input>>,
}

/// All its paths are real: absolute, and without links.
struct Bounds {
    folders: Vec<PathBuf>,
    own_files: HashSet<PathBuf>,
}

/// What a path is, if it is no file that may be attached.
#[derive(Debug, thiserror::Error)]
enum Refusal {
    #[error("outside the flow's folder; to attach files from another folder, name that under trust")]
    Outside,
    #[error("a hidden file, or in a hidden folder")]
    Hidden,
    #[error("one of the flow's own files")]
    Own,
    #[error("a file that does not exist; a relative path starts at the flow's folder")]
    Missing,
    #[error("a folder, not a file")]
    Folder,
    #[error("a device, a pipe or a socket, not a file")]
    Special,
    #[error("an empty file")]
    Empty,
    #[error("a file past the limit of {} MB", MOST_BYTES / 1_000_000)]
    TooLarge,
    #[error("a file that cannot be read: {0}")]
    Unreadable(io::Error),
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => Self::Missing,
            _ => Self::Unreadable(error),
        }
    }
}

impl Attachments {
    pub(crate) fn new(settings: AttachmentSettings) -> Self {
        Self { settings, bounds: OnceLock::new(), read: Mutex::default() }
    }

    /// Returns the files that were read, which no output may overwrite. It fails if one has changed since, because a
    /// record may be built once to be validated and again to be written.
    pub(crate) fn take_read(&self) -> Result<Vec<PathBuf>, Error> {
        let read = std::mem::take(&mut *self.locked());
        read.into_iter().map(|(path, input)| input.ensure_unchanged().map(|()| path)).collect()
    }

    /// For the file that a run appends to, which is the one input that it may otherwise write.
    pub(super) fn ensure_not_read(&self, output: &Path) -> Result<(), Error> {
        let real = real_path(output);
        if self.locked().keys().any(|path| real_path(path) == real) {
            return Err(Error::Output(Mistake::in_file(output, "this output is also attached; write it elsewhere")));
        }
        Ok(())
    }

    /// A stream writes no files and runs for long, so it forgets those of each message.
    pub(super) fn forget_read(&self) {
        self.locked().clear();
    }

    fn locked(&self) -> MutexGuard<'_, BTreeMap<PathBuf, Input>> {
        self.read.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The real path of a file that may be read.
    fn locate(&self, path: &Path) -> Result<PathBuf, Refusal> {
        let bounds = self.bounds.get_or_init(|| Bounds::new(&self.settings));
        match path.canonicalize() {
            Ok(real) => bounds.allow(&real).map(|()| real),
            Err(error) => bounds.allow(&real_path(path)).and(Err(error.into())),
        }
    }

    fn bytes_of(&self, name: &str) -> Result<Vec<u8>, Refusal> {
        // A name may have its accents composed in the table and decomposed on disk, or the reverse.
        let forms = [name.to_owned(), name.nfc().collect(), name.nfd().collect()];
        let paths = forms.map(|name| self.settings.flow_folder.join(name));
        let path = paths.iter().find(|path| path.exists()).unwrap_or(&paths[0]).clone();
        let real = self.locate(&path)?;
        let in_flow_folder = real.strip_prefix(real_path(&self.settings.flow_folder)).unwrap_or(&real);
        let as_named =
            without_dots(&std::path::absolute(Path::new(".").join(&self.settings.flow_folder).join(in_flow_folder))?);
        if self.settings.outputs.iter().any(|output| output.is_match(&as_named.to_string_lossy())) && is_own_file(&real)
        {
            return Err(Refusal::Own);
        }
        // Merely opening a device or a pipe can have an effect, or wait for ever.
        let metadata = real.symlink_metadata()?;
        if !metadata.is_file() {
            return Err(if metadata.is_dir() { Refusal::Folder } else { Refusal::Special });
        }
        self.locked().entry(path).or_insert_with_key(|path| Input::new(path));
        if metadata.len() > MOST_BYTES {
            return Err(Refusal::TooLarge);
        }
        // The flags hold if a link or a pipe has taken the file's place meanwhile.
        let file = File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(&real)?;
        let mut bytes = Vec::with_capacity(metadata.len() as usize);
        match file.take(MOST_BYTES + 1).read_to_end(&mut bytes)? as u64 {
            // It would be a blank, and its element would be left out without a word.
            0 => Err(Refusal::Empty),
            1..=MOST_BYTES => Ok(bytes),
            _ => Err(Refusal::TooLarge),
        }
    }
}

impl FileReader for Attachments {
    fn read(&self, path: &str) -> Result<Vec<u8>, String> {
        self.bytes_of(path).map_err(|refusal| refusal.to_string())
    }
}

impl Bounds {
    fn new(AttachmentSettings { flow_folder, trusted, own_files, .. }: &AttachmentSettings) -> Self {
        Self {
            folders: trusted.iter().chain([flow_folder]).map(|folder| real_path(folder)).collect(),
            own_files: own_files.iter().map(|file| real_path(file)).collect(),
        }
    }

    fn allow(&self, real: &Path) -> Result<(), Refusal> {
        let mut below = self.folders.iter().filter_map(|folder| real.strip_prefix(folder).ok()).peekable();
        if below.peek().is_none() {
            Err(Refusal::Outside)
        } else if below.all(is_hidden) {
            Err(Refusal::Hidden)
        } else if self.own_files.contains(real) {
            Err(Refusal::Own)
        } else {
            Ok(())
        }
    }
}
