//! Outputs that are written to and never replaced: standard output, devices and pipes.

use std::fs::{File, Metadata};
use std::io::{self, ErrorKind, Seek, Write};
use std::path::Path;

use crate::error::Error;

pub(super) fn is_stdout(path: &Path) -> bool {
    path == Path::new("-") || path == Path::new("/dev/stdout")
}

/// Whether what is written there goes nowhere.
pub(super) fn is_discarded(path: &Path) -> bool {
    path == Path::new("/dev/null")
}

/// A descriptor that the shell opened counts as a stream, even when it is redirected to a file.
pub(super) fn is_stream(path: &Path, metadata: Option<&Metadata>) -> bool {
    let is_descriptor = || ["/dev/stderr", "/dev/fd", "/proc/self/fd"].iter().any(|start| path.starts_with(start));
    super::in_memory::is_in_memory(path)
        || is_stdout(path)
        || is_descriptor()
        || metadata.is_some_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

/// A file with no name. A small one is in memory where the system has such files, which are far quicker to make.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub(super) fn spool(is_small: bool) -> Result<File, Error> {
    #[cfg(target_os = "linux")]
    if is_small && let Ok(file) = rustix::fs::memfd_create("xmlgate", rustix::fs::MemfdFlags::CLOEXEC) {
        return Ok(file.into());
    }
    tempfile::tempfile().map_err(Error::writing(&std::env::temp_dir()))
}

/// Copies a spool to its stream. A closed pipe is not an error, unless all of the output `must_arrive`.
pub(super) fn copy_to_stream(mut spool: &File, path: &Path, must_arrive: bool) -> io::Result<()> {
    spool.rewind()?;
    let copied = if is_stdout(path) {
        let mut stdout = io::stdout().lock();
        io::copy(&mut spool, &mut stdout).and_then(|_| stdout.flush())
    } else {
        io::copy(&mut spool, &mut File::options().append(true).open(path)?).map(drop)
    };
    copied.or_else(|error| if error.kind() == ErrorKind::BrokenPipe && !must_arrive { Ok(()) } else { Err(error) })
}
