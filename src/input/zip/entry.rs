//! Reads the content of one entry, and holds it to its stated size and its checksum.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;
use std::sync::Arc;

use flate2::read::MultiGzDecoder;
use zip::read::ZipFile;
use zip::{CompressionMethod, ZipReadOptions};

use super::directory::{Directory, Listed};
use super::{Problem, Seekable, is_archive, split};
use crate::input::file_cursor::FileCursor;

const GZIP_MAGIC: &[u8] = b"\x1F\x8B";

pub(crate) struct Entry {
    archive: File,
    directory: Arc<Directory>,
    position: usize,
}

impl Entry {
    /// The entry that `path` names. None if the path is that of a file, unless that is an archive.
    pub(crate) fn at(path: &Path) -> io::Result<Option<Self>> {
        let Some((archive, name)) = split(path) else {
            return if is_archive(path) {
                Directory::of(&File::open(path)?).and(Err(Problem::NoEntryNamed.into()))
            } else {
                Ok(None)
            };
        };
        let archive = File::open(archive)?;
        let directory = Directory::of(&archive)?;
        let position = directory.position_of(&name.to_string_lossy()).ok_or(rustix::io::Errno::NOENT)?;
        let Listed { header, is_repeated, .. } = &directory.entries[position];
        let problem = match header.compression() {
            _ if *is_repeated => Problem::RepeatedName,
            _ if header.encrypted() => Problem::Encrypted,
            _ if header.is_symlink() => Problem::Link,
            _ if is_archive(name) => Problem::Nested,
            CompressionMethod::Stored | CompressionMethod::Deflated => {
                return Ok(Some(Self { archive, directory, position }));
            }
            _ => Problem::OtherMethod,
        };
        Err(problem.into())
    }

    /// Its length when it is unpacked. That of a gzipped entry is the length of the gzip file.
    pub(crate) fn size(&self) -> u64 {
        self.directory.entries[self.position].header.size()
    }

    /// Gives `read` the content. A gzipped entry is unpacked here too, so that it counts against the archive's limit.
    pub(crate) fn read<T>(&self, read: impl FnOnce(&mut dyn Read) -> T) -> io::Result<T> {
        self.read_packed(|packed| {
            let (is_gzipped, mut content) = starts_gzipped(Checked { content: packed, room: u64::MAX })?;
            if !is_gzipped {
                return Ok(read(&mut content));
            }
            let room = self.directory.share_of(&self.directory.entries[self.position].header);
            match starts_gzipped(Checked { content: MultiGzDecoder::new(content), room })? {
                (true, _) => Err(Problem::Nested.into()),
                (false, mut content) => Ok(read(&mut content)),
            }
        })
    }

    /// The content for reading at any offset, or None if it is gzipped. All of it is checked first.
    pub(crate) fn seekable(&self) -> io::Result<Option<Seekable>> {
        self.read_packed(|packed| {
            let (start, method) = (packed.data_start().expect("an open entry has its start"), packed.compression());
            let mut content = BufReader::with_capacity(1 << 16, Checked { content: packed, room: u64::MAX });
            if content.fill_buf()?.starts_with(GZIP_MAGIC) {
                return Ok(None);
            }
            let length = io::copy(&mut content, &mut io::sink())?;
            Ok(Some(Seekable::new(self.archive.try_clone()?, start, length, method == CompressionMethod::Deflated)))
        })
    }

    fn read_packed<T>(&self, read: impl FnOnce(ZipFile<'_, FileCursor<'_>>) -> io::Result<T>) -> io::Result<T> {
        let mut archive = FileCursor::new(&self.archive, 0);
        let header = self.directory.entries[self.position].header.as_ref();
        let packed = header.with_reader(&mut archive, ZipReadOptions::new());
        read(packed.map_err(|error| Problem::or_system(error, Problem::DamagedEntry))?)
    }
}

/// Whether the content starts as a gzip file does, and all of that content.
fn starts_gzipped(mut content: impl Read) -> io::Result<(bool, impl Read)> {
    let mut head = Vec::new();
    content.by_ref().take(GZIP_MAGIC.len() as u64).read_to_end(&mut head)?;
    Ok((head == GZIP_MAGIC, Cursor::new(head).chain(content)))
}

/// Words the errors of a decompressor, and fails when it has given more than `room`.
struct Checked<R> {
    content: R,
    room: u64,
}

impl<R: Read> Read for Checked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.content.read(buffer).map_err(|error| Problem::or_system(error, Problem::DamagedEntry))?;
        self.room = self.room.checked_sub(count as u64).ok_or(Problem::TooLarge)?;
        Ok(count)
    }
}
