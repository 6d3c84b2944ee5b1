//! Outputs that are written to and never replaced: standard output, devices and pipes.

use std::fs::{File, Metadata};
use std::io::{self, ErrorKind, Seek, Write};
use std::path::Path;

pub(super) fn is_stdout(path: &Path) -> bool {
    path == Path::new("-") || path == Path::new("/dev/stdout")
}

/// A descriptor that the shell opened is a stream even when a file is behind it.
pub(super) fn is_stream(path: &Path, metadata: Option<&Metadata>) -> bool {
    let is_descriptor = ["/dev/stderr", "/dev/fd", "/proc/self/fd"].iter().any(|start| path.starts_with(start));
    is_stdout(path)
        || is_descriptor
        || super::held::is_held(path)
        || metadata.is_some_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

/// Copies a spool to its stream. A reader that has seen enough is no error.
pub(super) fn pour(mut spool: &File, path: &Path) -> io::Result<()> {
    spool.rewind()?;
    let poured = if is_stdout(path) {
        let mut stdout = io::stdout().lock();
        io::copy(&mut spool, &mut stdout).and_then(|_| stdout.flush())
    } else {
        io::copy(&mut spool, &mut File::options().append(true).open(path)?).map(drop)
    };
    poured.or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}
