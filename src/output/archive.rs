//! Collects the documents that go into ZIP archives, and writes each archive once all of its entries are known.
//!
//! Threads and checks add their documents in any order, and the same ones always give the same bytes.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use jiff::tz::TimeZone;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, ZipWriter};

use super::staged_file::locked;
use super::{Spool, Staging};
use crate::error::{Error, Mistake};

const BUFFER_BYTES: usize = 256 << 10;
/// From here on an entry needs the headers of ZIP64. It is short of 4 GiB, since Deflate can add to a size.
const LARGE_ENTRY_BYTES: u64 = 4_000_000_000;

/// The place of a document in an archive.
#[derive(Debug, Clone)]
pub(crate) struct EntryName {
    pub archive: PathBuf,
    pub entry: String,
}

/// The documents of a run that wait for their archives.
#[derive(Debug, Default)]
pub(crate) struct Archives(Mutex<Option<Arc<Waiting>>>);

#[derive(Debug)]
struct Waiting {
    spool: Spool,
    archives: Mutex<BTreeMap<PathBuf, Entries>>,
}

/// By name, where each document is in the spool.
type Entries = BTreeMap<String, Vec<Range<u64>>>;

/// A document being written. It counts only once [`Self::finish`] is called.
pub(super) struct EntryWriter {
    waiting: Arc<Waiting>,
    name: EntryName,
    extents: Vec<Range<u64>>,
    buffer: Vec<u8>,
}

impl Archives {
    pub(super) fn start_entry(&self, staging: &Staging, name: EntryName) -> Result<EntryWriter, Error> {
        let mut shared = locked(&self.0);
        let waiting = match &*shared {
            Some(waiting) => waiting,
            None => {
                let spool = Spool::new(staging.scratch(&name.archive)?, name.archive.clone());
                shared.insert(Arc::new(Waiting { spool, archives: Mutex::default() }))
            }
        };
        Ok(EntryWriter { waiting: Arc::clone(waiting), name, extents: Vec::new(), buffer: Vec::new() })
    }

    /// Stages every archive that has an entry. The entries are in the order of their names, and dated `now` in UTC.
    pub(crate) fn write(&self, staging: &Staging, now: jiff::Timestamp) -> Result<(), Error> {
        let Some(waiting) = locked(&self.0).take() else { return Ok(()) };
        let options = SimpleFileOptions::default().compression_method(CompressionMethod::Deflated);
        let options = options.last_modified_time(zip_time(now)).unix_permissions(0o644);
        for (path, entries) in &*locked(&waiting.archives) {
            let failed = |error: zip::result::ZipError| Error::writing(path)(error.into());
            let mut archive = ZipWriter::new(staging.create(path)?);
            for (name, extents) in entries {
                let is_large = extents.iter().map(|extent| extent.end - extent.start).sum::<u64>() >= LARGE_ENTRY_BYTES;
                archive.start_file(name, options.large_file(is_large)).map_err(failed)?;
                waiting.spool.read(extents, |bytes| archive.write_all(bytes).map_err(Error::writing(path)))?;
            }
            archive.finish().map_err(failed)?.finish()?;
        }
        Ok(())
    }
}

/// A time that ZIP cannot hold, such as one before 1980, becomes its first.
fn zip_time(now: jiff::Timestamp) -> DateTime {
    let time = TimeZone::UTC.to_datetime(now);
    let [month, day, hour, minute, second] =
        [time.month(), time.day(), time.hour(), time.minute(), time.second()].map(i8::cast_unsigned);
    DateTime::from_date_and_time(time.year().cast_unsigned(), month, day, hour, minute, second).unwrap_or_default()
}

impl EntryWriter {
    pub(super) fn finish(mut self) -> Result<(), Error> {
        self.extents.extend(self.waiting.spool.add(&self.buffer)?);
        let EntryName { archive, entry } = self.name;
        let mut archives = locked(&self.waiting.archives);
        if archives.entry(archive.clone()).or_default().insert(entry.clone(), self.extents).is_some() {
            let message = "two documents would be this entry; put a value that tells them apart in its name";
            return Err(Error::Output(Mistake::in_file(&Path::join(&archive, entry), message)));
        }
        Ok(())
    }
}

impl Write for EntryWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.buffer.len() >= BUFFER_BYTES {
            self.extents.extend(self.waiting.spool.add(&self.buffer).map_err(io::Error::other)?);
            self.buffer.clear();
        }
        self.buffer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
