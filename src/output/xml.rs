//! XML outputs: valid documents, and the file of rejected records.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;

use super::archive::{EntryName, EntryWriter};
use super::{StagedFile, Staging};
use crate::error::Error;
use crate::model::wording::is_unprintable;
use crate::model::{Layout, Name, NodeId, NodeKind, Tree, write_node};

/// Below this, a copy through the buffer is quicker than one within the kernel.
#[cfg(target_os = "linux")]
const LONG_COPY_BYTES: usize = 16 << 10;

/// A staged document, gzipped if its name says so, or an entry of an archive.
pub(crate) struct XmlOutput {
    path: PathBuf,
    file: Destination,
}

enum Destination {
    Plain(StagedFile),
    Gzipped(Box<GzEncoder<StagedFile>>),
    Entry(EntryWriter),
}

impl XmlOutput {
    pub(crate) fn create(staging: &Staging, path: &Path) -> Result<Self, Error> {
        super::ensure_name_for_xml(path)?;
        let file = staging.create(path)?;
        let file = if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz")) {
            Destination::Gzipped(Box::new(GzEncoder::new(file, Compression::default())))
        } else {
            Destination::Plain(file)
        };
        Ok(Self { path: path.to_owned(), file })
    }

    pub(crate) fn in_archive(staging: &Staging, name: EntryName) -> Result<Self, Error> {
        Ok(Self { path: name.archive.clone(), file: Destination::Entry(staging.archives.start_entry(staging, name)?) })
    }

    /// See [`StagedFile::adopt`].
    pub(crate) fn adopt(&mut self, scratch: &File) -> bool {
        if let Destination::Plain(file) = &mut self.file { file.adopt(scratch).is_ok() } else { false }
    }

    /// Appends these bytes of `spool`, which other threads may be reading too.
    pub(crate) fn copy(&mut self, spool: &File, mut bytes: Range<u64>) -> io::Result<()> {
        #[cfg(target_os = "linux")]
        if let Destination::Plain(file) = &mut self.file {
            // If the kernel's copy stops early, the loop below copies the rest and reports any real error.
            while let left @ LONG_COPY_BYTES.. = (bytes.end - bytes.start) as usize
                && let Some(file) = file.file()?
                && let Ok(1..) = rustix::fs::copy_file_range(spool, Some(&mut bytes.start), file, None, left)
            {
            }
        }
        let mut buffer = vec![0; (bytes.end - bytes.start).min(1 << 16) as usize];
        while !bytes.is_empty() {
            buffer.truncate((bytes.end - bytes.start) as usize);
            spool.read_exact_at(&mut buffer, bytes.start)?;
            self.write_all(&buffer)?;
            bytes.start += buffer.len() as u64;
        }
        Ok(())
    }

    pub(crate) fn finish(self) -> Result<(), Error> {
        match self.file {
            Destination::Plain(file) => file.finish(),
            Destination::Gzipped(encoder) => encoder.finish().map_err(Error::writing(&self.path))?.finish(),
            Destination::Entry(entry) => entry.finish(),
        }
    }

    fn writer(&mut self) -> &mut dyn Write {
        match &mut self.file {
            Destination::Plain(file) => file,
            Destination::Gzipped(encoder) => encoder,
            Destination::Entry(entry) => entry,
        }
    }
}

impl Write for XmlOutput {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer().flush()
    }
}

/// Writes an element with all the namespace declarations that it needs. `inherited` has those of its ancestors,
/// innermost first.
pub(crate) fn standalone(
    tree: &Tree,
    element: NodeId,
    inherited: impl IntoIterator<Item = Name>,
    layout: Layout,
) -> String {
    let mut copy = Tree::default();
    let top = copy.open(tree.name(element), tree.origin(element));
    if tree.keeps_text(element) {
        copy.keep_text(top);
    }
    let mut prefixes = hashbrown::HashSet::new();
    let declarations = tree.declarations(element).chain(inherited);
    for declared in declarations.filter(|declared| prefixes.insert(declared.prefix())) {
        copy.declare(declared);
    }
    for member in tree.members(element).filter(|&member| tree.kind(member) != NodeKind::Namespace) {
        copy.copy_subtree(tree, member);
    }
    copy.close();
    let mut xml = String::new();
    write_node(&copy, top, layout, &mut xml);
    xml.trim_start().to_owned()
}

/// Writes rejected records, each after a comment with its reasons.
pub(crate) struct RejectsXml<W>(W);

impl<W: Write> RejectsXml<W> {
    pub(crate) fn start(mut out: W) -> io::Result<Self> {
        out.write_all(b"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<rejects>\n")?;
        Ok(Self(out))
    }

    /// `record` is XML, or nothing where no record could be read.
    pub(crate) fn add(&mut self, reasons: impl IntoIterator<Item = String>, record: &str) -> io::Result<()> {
        // A comment can hold neither `--` nor references.
        let as_comment =
            |reason: String| reason.replace(is_unprintable, "\u{FFFD}").replace("--", "- -").replace("--", "- -");
        let reasons: Vec<String> = reasons.into_iter().map(as_comment).collect();
        writeln!(self.0, "  <!-- {} -->", reasons.join("\n       "))?;
        if record.is_empty() { Ok(()) } else { writeln!(self.0, "  {record}") }
    }

    pub(crate) fn end(mut self) -> io::Result<()> {
        self.0.write_all(b"</rejects>\n")
    }
}
