//! XML that an edit puts into a file. It may be too long to wait in memory.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

/// Pieces that wait in temporary files, and then one in memory.
#[derive(Debug, Default)]
pub(crate) struct AddedXml {
    stored: Vec<(Arc<File>, Range<u64>)>,
    pub last: String,
}

impl From<String> for AddedXml {
    fn from(last: String) -> Self {
        Self { stored: Vec::new(), last }
    }
}

impl AddedXml {
    /// Adds a piece that waits at the end of `file`. It comes before [`Self::last`], and must end between two tags.
    pub(crate) fn store(&mut self, piece: &str, file: &Arc<File>) -> io::Result<()> {
        let mut end: &File = file;
        let start = end.stream_position()?;
        end.write_all(piece.as_bytes())?;
        self.stored.push((Arc::clone(file), start..start + piece.len() as u64));
        Ok(())
    }

    pub(crate) fn each_piece(&self, mut visit: impl FnMut(&str) -> io::Result<()>) -> io::Result<()> {
        for (file, range) in &self.stored {
            let mut bytes = vec![0; (range.end - range.start) as usize];
            file.read_exact_at(&mut bytes, range.start)?;
            visit(str::from_utf8(&bytes).map_err(io::Error::other)?)?;
        }
        visit(&self.last)
    }
}
