//! One output while it is written.

use std::fs::{File, Metadata};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::folder;
use crate::error::Error;

const BUFFER_BYTES: usize = 64 * 1024;

/// An output being written. It is buffered, and counts only once [`Self::finish`] is called.
#[derive(Debug)]
pub(crate) struct StagedFile {
    path: PathBuf,
    /// In its stage; none for a stream.
    waiting: Option<PathBuf>,
    writer: BufWriter<File>,
    is_finished: Arc<AtomicBool>,
}

impl StagedFile {
    pub(super) fn new(path: &Path, waiting: Option<PathBuf>, file: File, is_finished: Arc<AtomicBool>) -> Self {
        Self { path: path.to_owned(), waiting, writer: BufWriter::with_capacity(BUFFER_BYTES, file), is_finished }
    }

    /// As the user spelled it.
    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// The file itself, with all that was written so far in it, for a copy within the kernel.
    #[cfg(target_os = "linux")]
    pub(crate) fn file(&mut self) -> io::Result<&mut File> {
        self.writer.flush()?;
        Ok(self.writer.get_mut())
    }

    /// Before anything is written: makes the [scratch file](super::Staging::scratch) of this output the output itself, and goes on where
    /// that stands. Not every system can, and then nothing has changed.
    pub(crate) fn adopt(&mut self, scratch: &File) -> io::Result<()> {
        // Behind a link lies another folder, whose files get other rights.
        let waiting = self.waiting.as_ref().filter(|_| !self.path.is_symlink()).ok_or(ErrorKind::Unsupported)?;
        let adopted = scratch.try_clone()?;
        take_rights(&adopted, &self.writer.get_ref().metadata()?);
        folder::put_nameless(&adopted, waiting)?;
        *self.writer.get_mut() = adopted;
        Ok(())
    }

    /// Closes the file.
    pub(crate) fn finish(mut self) -> Result<(), Error> {
        self.writer.flush().map_err(Error::writing(&self.path))?;
        self.is_finished.store(true, Ordering::Release);
        Ok(())
    }
}

impl Write for StagedFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

/// Only root may give a file away, and some file systems have no permissions.
pub(super) fn take_rights(file: &File, model: &Metadata) {
    _ = fchown(file, Some(model.uid()), Some(model.gid())).or_else(|_| fchown(file, None, Some(model.gid())));
    _ = file.set_permissions(model.permissions());
}
