//! The files that a run reads. None may be written by the run, and none may change while it lasts.

use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::error::Error;
use crate::input::zip::{self, Entry};
use crate::model::FileId;
use crate::workers;

/// Fewer files than this are looked at by one thread.
const BATCH_FILES: usize = 512;

#[derive(Debug, Default)]
pub(crate) struct Inputs {
    files: Vec<Input>,
    /// Built only when an output already exists, so that a plain check of many files does not pay for it.
    by_identity: OnceLock<HashMap<FileId, usize>>,
    /// The files that inputs have named, such as their DTDs.
    late: OnceLock<HashMap<FileId, PathBuf>>,
    jobs: usize,
}

#[derive(Debug)]
pub(crate) struct Input {
    pub path: PathBuf,
    /// `None` if the input is not a regular file.
    state: Option<State>,
    /// A database is read in a transaction, so others may write to it meanwhile.
    may_change: bool,
}

/// What shows whether a file has changed. It uses the status change time since, unlike the modification time, no
/// program can set that back.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct State {
    identity: FileId,
    length: u64,
    changed: (i64, i64),
}

impl State {
    /// That of an entry is that of its archive.
    fn of(path: &Path) -> Option<Self> {
        let path = zip::split(path).map_or(path, |(archive, _)| archive);
        let path = if path == Path::new("-") { Path::new("/dev/stdin") } else { path };
        let file = fs::metadata(path).ok().filter(Metadata::is_file)?;
        Some(Self { identity: (&file).into(), length: file.len(), changed: (file.ctime(), file.ctime_nsec()) })
    }
}

impl Input {
    pub(crate) fn new(path: &Path) -> Self {
        Self { path: path.to_owned(), state: State::of(path), may_change: false }
    }

    pub(super) fn identity(&self) -> Option<FileId> {
        self.state.map(|state| state.identity)
    }

    pub(crate) fn ensure_unchanged(&self) -> Result<(), Error> {
        if self.may_change || self.state.is_none() || State::of(&self.path) == self.state {
            return Ok(());
        }
        Err(Error::Changed { path: self.path.clone() })
    }
}

impl Inputs {
    /// Call it before the files are read.
    pub(crate) fn new(paths: &[PathBuf], jobs: usize) -> Self {
        let jobs = jobs.min(paths.len() / BATCH_FILES + 1);
        let look = |paths: &[PathBuf]| paths.iter().map(|path| Input::new(path)).collect::<Vec<_>>();
        let files = workers::map(jobs, paths.chunks(BATCH_FILES), look).into_iter().flatten().collect();
        Self { files, by_identity: OnceLock::new(), late: OnceLock::new(), jobs }
    }

    pub(crate) fn with_databases<'a>(mut self, files: impl IntoIterator<Item = &'a Path>) -> Self {
        self.files.extend(files.into_iter().map(|path| Input { may_change: true, ..Input::new(path) }));
        self
    }

    pub(super) fn add_late(&self, paths: &[PathBuf]) {
        self.late
            .get_or_init(|| paths.iter().filter_map(|path| Some((State::of(path)?.identity, path.clone()))).collect());
    }

    /// The length of each of these inputs when the run started, if it is a regular file or an entry of one.
    pub(crate) fn sizes_of(&self, paths: &[PathBuf]) -> Vec<Option<u64>> {
        let known = self.files.iter().filter_map(|input| Some((input.path.as_os_str(), input.state?.length)));
        let sizes: hashbrown::HashMap<_, _> = known.collect();
        let size = |path: &PathBuf| match zip::split(path) {
            Some(_) => Some(Entry::at(path).ok()??.size()),
            None => sizes.get(path.as_os_str()).copied(),
        };
        paths.iter().map(size).collect()
    }

    /// The input that is this file.
    pub(super) fn find(&self, file: &Metadata) -> Option<&Path> {
        let identities = || self.files.iter().zip(0..).filter_map(|(input, index)| Some((input.identity()?, index)));
        let index = self.by_identity.get_or_init(|| identities().collect()).get(&file.into());
        Some(index.map(|&index| &self.files[index].path).or_else(|| self.late.get()?.get(&file.into()))?)
    }

    /// Fails if an input has changed. The file that the run `appends_to` is skipped, since it is watched only from when
    /// the run locks it.
    pub(super) fn ensure_unchanged(&self, appends_to: Option<&Input>) -> Result<(), Error> {
        let is_watched = |input: &&Input| appends_to.is_none_or(|appended| appended.path != input.path);
        let check = |files: &[Input]| files.iter().filter(is_watched).try_for_each(Input::ensure_unchanged);
        workers::map(self.jobs, self.files.chunks(BATCH_FILES), check).into_iter().collect()
    }
}
