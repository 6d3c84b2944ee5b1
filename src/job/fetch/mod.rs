//! `fetch`: downloads the schemas that are named by URL, and records them in the lock file.
//!
//! It has no search of its own for what a schema imports. The schemas are loaded just as for a check, with a
//! [`Fetcher`] in the place of the lock file, so exactly what a check will need is downloaded.

mod file_names;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use bytesize::ByteSize;
use tempfile::TempDir;

use crate::connect::http::{Client, Download};
use crate::error::Error;
use crate::input::xml::{Copies, LOCK_FILE, LockFile, LockedFile, Unresolved, digest_of};
use crate::output::{Inputs, Policy, Staging};

const MOST_FILES: usize = 1000;
const MOST_BYTES: ByteSize = ByteSize::mib(256);
const MOST_TIME: Duration = Duration::from_secs(600);

/// What [`fetch`](crate::fetch) has done.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fetched {
    /// Each URL that was downloaded, with the file that holds its copy.
    pub downloaded: BTreeMap<String, PathBuf>,
    /// The same for the URLs that had their copies already.
    pub kept: BTreeMap<String, PathBuf>,
}

/// Hears of each URL just before it is requested.
pub(crate) type Listener = Box<dyn Fn(&str) + Send + Sync>;

/// Downloads a URL when a schema or a document first asks for it. The copies wait in a temporary folder.
pub(crate) struct Fetcher {
    client: OnceLock<Client>,
    listener: Listener,
    /// Every URL is downloaded again, and may have new content.
    updates: bool,
    folder: TempDir,
    deadline: Instant,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The lock file with the downloads so far.
    lock: LockFile,
    /// Where each URL that was asked for can be read now.
    places: BTreeMap<String, Result<PathBuf, Unresolved>>,
    requests: usize,
    bytes: u64,
}

impl Fetcher {
    pub(crate) fn new(updates: bool, listener: Listener) -> Result<Self, Error> {
        let lock = LockFile::read(Path::new(LOCK_FILE))?.unwrap_or_default();
        Ok(Self {
            client: OnceLock::new(),
            listener,
            updates,
            folder: tempfile::tempdir().map_err(Error::writing(&std::env::temp_dir()))?,
            deadline: Instant::now() + MOST_TIME,
            state: Mutex::new(State { lock, ..State::default() }),
        })
    }

    /// A message about a waiting copy should name its URL, since the temporary file means nothing to the user.
    pub(crate) fn with_urls(&self, message: &str) -> String {
        let state = self.state();
        let mut waiting: Vec<_> =
            state.places.iter().filter_map(|(url, place)| Some((place.as_ref().ok()?, url))).collect();
        waiting.retain(|(place, _)| place.starts_with(&self.folder));
        // One name may be the start of another.
        waiting.sort_by_key(|(place, _)| std::cmp::Reverse(place.as_os_str().len()));
        waiting.into_iter().fold(message.to_owned(), |text, (place, url)| text.replace(&*place.to_string_lossy(), url))
    }

    /// Puts the copies and the lock file in place, all or none.
    pub(crate) fn commit(&self) -> Result<Fetched, Error> {
        let (state, mut fetched) = (self.state(), Fetched::default());
        let staging = Staging::new(Inputs::default(), Policy::default());
        let write = |path: &Path, bytes: &[u8]| {
            let mut file = staging.create(path)?;
            file.write_all(bytes).map_err(Error::writing(path))?;
            file.finish()
        };
        for (url, place) in state.places.iter().filter_map(|(url, place)| Some((url, place.as_ref().ok()?))) {
            let file = state.lock.schemas[url].file.clone();
            if place.starts_with(&self.folder) {
                write(&file, &std::fs::read(place).map_err(Error::reading(place))?)?;
                fetched.downloaded.insert(url.clone(), file);
            } else {
                fetched.kept.insert(url.clone(), file);
            }
        }
        if !fetched.downloaded.is_empty() {
            write(Path::new(LOCK_FILE), state.lock.text().as_bytes())?;
            staging.commit()?;
        }
        Ok(fetched)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn place_of(&self, url: &str, state: &mut State) -> Result<PathBuf, String> {
        let locked = state.lock.schemas.get(url).filter(|_| !self.updates).cloned();
        if let Some(intact) = locked.as_ref().filter(|locked| locked.is_intact(&locked.file)) {
            return Ok(intact.file.clone());
        }
        let Download { bytes, url: source } = self.download(url, state)?;
        let sha256 = digest_of(&bytes);
        if locked.is_some_and(|locked| locked.sha256 != sha256) {
            return Err(format!("it is no longer what {LOCK_FILE} records; to accept the change, add --update"));
        }
        let file = file_names::choose(url, &sha256, &state.lock);
        let place = self.folder.path().join(&file);
        let written =
            std::fs::create_dir_all(place.parent().unwrap_or(&place)).and_then(|()| std::fs::write(&place, bytes));
        written.map_err(|error| format!("cannot write {}: {error}", place.display()))?;
        let redirected_to = (source != url).then_some(source);
        state.lock.schemas.insert(url.to_owned(), LockedFile { file, sha256, redirected_to });
        Ok(place)
    }

    fn download(&self, url: &str, state: &mut State) -> Result<Download, String> {
        let exceeded = |limit: String| Err(format!("one fetch is limited to {limit}; name fewer files at a time"));
        if state.requests == MOST_FILES {
            return exceeded(format!("{MOST_FILES} files"));
        } else if state.bytes > MOST_BYTES.0 {
            return exceeded(MOST_BYTES.to_string());
        } else if Instant::now() > self.deadline {
            return exceeded(format!("{} minutes", MOST_TIME.as_secs() / 60));
        }
        state.requests += 1;
        (self.listener)(url);
        let download = self.client.get_or_init(Client::new).get(url).map_err(|error| error.to_string())?;
        state.bytes += download.bytes.len() as u64;
        Ok(download)
    }
}

impl Copies for Fetcher {
    fn copy_of(&self, url: &str) -> Result<PathBuf, Unresolved> {
        let mut state = self.state();
        if let Some(known) = state.places.get(url) {
            return known.clone();
        }
        let place =
            self.place_of(url, &mut state).map_err(|why| Unresolved::NotDownloaded { url: url.to_owned(), why });
        state.places.insert(url.to_owned(), place.clone());
        place
    }

    fn url_of(&self, file: &Path) -> Option<String> {
        let state = self.state();
        let (url, _) = state.places.iter().find(|(_, place)| place.as_ref().is_ok_and(|place| place == file))?;
        Some(state.lock.schemas[url].redirected_to.as_ref().unwrap_or(url).clone())
    }

    fn ensure_unchanged(&self, _: &Path) -> Result<(), Unresolved> {
        Ok(())
    }
}
