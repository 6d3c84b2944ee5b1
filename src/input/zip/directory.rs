//! Reads an archive's list of entries, and refuses an archive that would unpack to too much.
//!
//! The sizes in the list decide, before anything is unpacked. They can be relied on, since reading an entry fails at
//! the first byte past its stated size.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufReader};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::sync::{Arc, Mutex, PoisonError};

use zip::read::{Config, OwnedZipFileEntry};
use zip::result::ZipResult;
use zip::unstable::read::ZipIterable;

use super::Problem;
use crate::model::FileId;
use crate::model::wording::is_unprintable;

/// Any archive may unpack to this much, and a larger one to [`MOST_GROWTH`] times its size.
pub(super) const ALWAYS_ALLOWED_BYTES: u64 = 256 << 20;
pub(super) const MOST_GROWTH: u64 = 100;
const MOST_KEPT: usize = 16;
const LOCAL_HEADER: &[u8] = b"PK\x03\x04";
const CENTRAL_HEADER: &[u8] = b"PK\x01\x02";
const CENTRAL_HEADER_BYTES: usize = 46;

/// The directories that were used last, the latest first. Each entry is opened by its path, and reading the directory
/// anew for each would take quadratic time. No file is held open here.
static KEPT: Mutex<VecDeque<Arc<Directory>>> = Mutex::new(VecDeque::new());

pub(super) struct Directory {
    version: Version,
    /// In the order of their names, each name once.
    pub entries: Vec<Listed>,
}

/// Tells one content of a file from any other.
#[derive(PartialEq, Eq)]
struct Version {
    file: FileId,
    length: u64,
    changed: (i64, i64),
}

pub(super) struct Listed {
    name: String,
    pub header: OwnedZipFileEntry,
    pub is_repeated: bool,
}

impl Directory {
    pub(super) fn of(archive: &File) -> io::Result<Arc<Self>> {
        let metadata = archive.metadata()?;
        let changed = (metadata.ctime(), metadata.ctime_nsec());
        let version = Version { file: (&metadata).into(), length: metadata.len(), changed };
        let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
        let known = kept.iter().position(|known| known.version == version).and_then(|position| kept.remove(position));
        let directory = known.map_or_else(|| Self::read(archive, version).map(Arc::new), Ok)?;
        kept.truncate(MOST_KEPT - 1);
        kept.push_front(Arc::clone(&directory));
        Ok(directory)
    }

    fn read(archive: &File, version: Version) -> io::Result<Self> {
        let damaged = |error| Problem::or_system(error, Problem::DamagedArchive);
        let headers = headers(archive).map_err(damaged)?;
        let total = |size: fn(&OwnedZipFileEntry) -> u64| headers.iter().map(size).fold(0, u64::saturating_add);
        if total(OwnedZipFileEntry::size) > most_bytes(version.length) {
            return Err(Problem::TooLarge.into());
        }
        // Entries that share their bytes could have them inflated any number of times.
        if total(OwnedZipFileEntry::compressed_size) > version.length {
            return Err(Problem::DamagedArchive("its entries overlap".to_owned()).into());
        }
        if !lists_all(archive, &headers)? {
            return Err(Problem::DamagedArchive("its directory lacks some entries".to_owned()).into());
        }
        let mut entries = Vec::with_capacity(headers.len());
        for header in headers.into_iter().filter(|header| !header.is_dir() || header.size() > 0) {
            entries.push(Listed { name: plain_name(&header.name().map_err(damaged)?), header, is_repeated: false });
        }
        entries.sort_by(|one, other| one.name.cmp(&other.name));
        entries.dedup_by(|later, first| {
            first.is_repeated |= first.name == later.name;
            first.name == later.name
        });
        Ok(Self { version, entries })
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|entry| entry.name.as_str())
    }

    pub(super) fn position_of(&self, name: &str) -> Option<usize> {
        self.entries.binary_search_by(|entry| entry.name.as_str().cmp(name)).ok()
    }

    /// The part of the archive's limit that falls to an entry, by the room that it takes.
    pub(super) fn share_of(&self, header: &OwnedZipFileEntry) -> u64 {
        (most_bytes(self.version.length) / self.version.length).saturating_mul(header.compressed_size())
    }
}

fn most_bytes(archive_length: u64) -> u64 {
    ALWAYS_ALLOWED_BYTES.max(archive_length.saturating_mul(MOST_GROWTH))
}

/// `ZipArchive` would keep only the last of the entries that share a name.
fn headers(archive: &File) -> ZipResult<Vec<OwnedZipFileEntry>> {
    let mut directory = ZipIterable::try_new(BufReader::with_capacity(512, archive), Config::default())?;
    directory.files()?.map(|header| header.map(OwnedZipFileEntry::from)).collect()
}

/// False if the directory misses the entry that the file starts with, as when two archives were joined, or if it goes
/// on past the number of entries that it states, as when that number has overflowed.
fn lists_all(archive: &File, headers: &[OwnedZipFileEntry]) -> io::Result<bool> {
    let has = |offset, signature: &[u8]| {
        let mut found = [0; 4];
        archive.read_exact_at(&mut found, offset).is_ok() && found == signature
    };
    if has(0, LOCAL_HEADER) && !headers.iter().any(|header| header.header_start() == 0) {
        return Ok(false);
    }
    let Some(last) = headers.last().map(OwnedZipFileEntry::central_header_start) else { return Ok(true) };
    let mut fixed = [0; CENTRAL_HEADER_BYTES];
    archive.read_exact_at(&mut fixed, last)?;
    // These are the lengths of its name, its extra fields and its comment.
    let lengths = [28, 30, 32].map(|at| u64::from(u16::from_le_bytes([fixed[at], fixed[at + 1]])));
    Ok(!has(last + CENTRAL_HEADER_BYTES as u64 + lengths.iter().sum::<u64>(), CENTRAL_HEADER))
}

/// The name as a path that stays below the archive. Some programs on Windows write `\` between folders.
fn plain_name(name: &str) -> String {
    let steps = name.split(['/', '\\']).filter(|step| !matches!(*step, "" | "."));
    let steps: Vec<&str> = steps.map(|step| if step == ".." { "__" } else { step }).collect();
    if steps.is_empty() { "_".to_owned() } else { steps.join("/").replace(is_unprintable, "_") }
}
