//! One output while it is written.

use std::ffi::OsString;
use std::fs::{File, Metadata};
use std::io::{self, BufWriter, ErrorKind, Seek, SeekFrom, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::folder;
use super::mark::{Checksum, Mark, Owner};
use crate::error::Error;

const BUFFER_BYTES: usize = 64 * 1024;

/// What the commit needs to know of an output. It is `None` until the output is finished.
pub(super) type Receipt = Arc<Mutex<Option<Finished>>>;

#[derive(Debug)]
pub(super) struct Finished {
    /// The bytes of an output that is held in memory.
    pub in_memory: Vec<u8>,
    /// It is computed only for a file that gets a mark.
    pub checksum: Checksum,
}

/// A file in its stage.
#[derive(Debug)]
pub(super) struct Waiting {
    pub path: PathBuf,
    /// The name that it will have.
    pub name: OsString,
    /// The file gets a mark only if it has an owner.
    pub owner: Option<Owner>,
}

pub(super) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// An output being written. It is buffered, and counts only once [`Self::finish`] is called.
#[derive(Debug)]
pub(crate) struct StagedFile {
    path: PathBuf,
    /// None for a stream.
    waiting: Option<Waiting>,
    /// None for one that is held in memory.
    writer: Option<BufWriter<File>>,
    in_memory: Vec<u8>,
    receipt: Receipt,
}

impl StagedFile {
    pub(super) fn new(path: &Path, waiting: Option<Waiting>, file: Option<File>, receipt: Receipt) -> Self {
        let writer = file.map(|file| BufWriter::with_capacity(BUFFER_BYTES, file));
        Self { path: path.to_owned(), waiting, writer, in_memory: Vec::new(), receipt }
    }

    /// The path as the user wrote it.
    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// The file itself, with all that was written so far in it, for a copy within the kernel.
    #[cfg(target_os = "linux")]
    pub(crate) fn file(&mut self) -> io::Result<Option<&mut File>> {
        self.flush()?;
        Ok(self.writer.as_mut().map(BufWriter::get_mut))
    }

    /// Makes this output's [scratch file](super::Staging::scratch) the output itself, which saves a copy. Writing
    /// continues at the scratch file's position. Call it before anything is written. If the system cannot do this, it
    /// fails and changes nothing.
    pub(crate) fn adopt(&mut self, scratch: &File) -> io::Result<()> {
        // A link may lead to another folder, whose files get other permissions.
        if self.path.is_symlink() {
            return Err(ErrorKind::Unsupported.into());
        }
        let (waiting, writer) = self.waiting.as_ref().zip(self.writer.as_mut()).ok_or(ErrorKind::Unsupported)?;
        let adopted = scratch.try_clone()?;
        copy_permissions(&adopted, &writer.get_ref().metadata()?);
        folder::link_unnamed(&adopted, &waiting.path)?;
        *writer.get_mut() = adopted;
        Ok(())
    }

    /// Closes the file.
    pub(crate) fn finish(mut self) -> Result<(), Error> {
        self.flush().map_err(Error::writing(&self.path))?;
        let mut checksum = Checksum::default();
        if let (Some(Waiting { name, owner: Some(owner), .. }), Some(writer)) = (&self.waiting, &self.writer) {
            checksum = Checksum::of(writer.get_ref()).map_err(Error::writing(&self.path))?;
            Mark::new(*owner, name, checksum).put_on(writer.get_ref());
        }
        *locked(&self.receipt) = Some(Finished { in_memory: self.in_memory, checksum });
        Ok(())
    }
}

impl Write for StagedFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.as_mut().map_or_else(|| self.in_memory.write(bytes), |writer| writer.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.as_mut().map_or(Ok(()), Write::flush)
    }
}

impl Seek for StagedFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.writer.as_mut().ok_or(ErrorKind::Unsupported)?.seek(to)
    }
}

/// Gives `file` the owner and permissions of `model`. Errors are ignored, since only root may change the owner, and
/// some file systems have no permissions.
pub(super) fn copy_permissions(file: &File, model: &Metadata) {
    _ = fchown(file, Some(model.uid()), Some(model.gid())).or_else(|_| fchown(file, None, Some(model.gid())));
    _ = file.set_permissions(model.permissions());
}
