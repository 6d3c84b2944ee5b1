//! Prints an envelope as the bytes that go around the records in the spool.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use super::Run;
use super::spool::RecordSpool;
use crate::error::Error;
use crate::model::{Layout, NodeId, NodeKind, Tree, write_with_placeholders};
use crate::output::{Spool, XmlOutput};

/// The envelope of a file that has passed, until that is written.
pub(super) enum KeptEnvelope {
    Tree(Tree),
    /// One that may hold attachments waits on disk, since a run can have any number of files.
    Spooled {
        spool: Arc<Spool>,
        /// The records of each placeholder, with the bytes that come before them.
        placeholders: Vec<(Range<u64>, Range<u32>)>,
        tail: Range<u64>,
    },
}

impl KeptEnvelope {
    pub(super) fn spooled(tree: Tree, run: Run<'_>, spool: &Arc<Spool>) -> Result<Self, Error> {
        let mut placeholders = Vec::new();
        let add = |bytes: &[u8]| spool.add(bytes).map(|range| range.unwrap_or(0..0));
        let tail = print(&tree, run, |before, records| add(before).map(|range| placeholders.push((range, records))))?;
        Ok(Self::Spooled { spool: Arc::clone(spool), placeholders, tail: add(&tail)? })
    }
}

/// See [`EnvelopeBytes::each_placeholder`].
fn print<E>(
    envelope: &Tree,
    run: Run<'_>,
    mut visit: impl FnMut(&[u8], Range<u32>) -> Result<(), E>,
) -> Result<Vec<u8>, E> {
    let encoding = run.plan.encoding;
    let layout = if run.plan.indent { Layout::Indented(0) } else { Layout::Flat };
    let mut bytes = encoding.bom().to_vec();
    encoding.encode_text(&prolog(run), &mut bytes);
    let mut text = String::new();
    let mut visited = Ok(());
    for root in envelope.members(NodeId::DOCUMENT).filter(|&node| envelope.kind(node) != NodeKind::Instruction) {
        write_with_placeholders(envelope, root, layout, &mut text, &mut |placeholder, text| {
            encoding.encode(text, &mut bytes);
            if visited.is_ok() {
                visited = visit(&bytes, envelope.placeholder_records(placeholder));
            }
            text.clear();
            bytes.clear();
        });
    }
    text.push('\n');
    encoding.encode(&text, &mut bytes);
    visited.map(|()| bytes)
}

/// All that comes before the root element. It can hold no references, so the template was checked against the encoding.
fn prolog(run: Run<'_>) -> String {
    // An indented element starts its own line.
    let (line_end, line_start) = if run.plan.indent { ("", "\n") } else { ("\n", "") };
    let mut text = format!("<?xml version=\"1.0\" encoding=\"{}\"?>{line_end}", run.plan.encoding.name());
    for markup in run.generator.prolog() {
        text.extend([line_start, markup]);
    }
    text
}

/// An envelope is printed anew for each use and not kept, since it can be half of a large document.
#[derive(Clone, Copy)]
pub(super) struct EnvelopeBytes<'a> {
    envelope: &'a KeptEnvelope,
    run: Run<'a>,
}

impl<'a> EnvelopeBytes<'a> {
    pub(super) fn new(envelope: &'a KeptEnvelope, run: Run<'a>) -> Self {
        Self { envelope, run }
    }

    /// Calls `visit` with the records of each placeholder and the bytes that come before them. Returns the bytes after
    /// the last.
    fn each_placeholder(self, mut visit: impl FnMut(&[u8], Range<u32>) -> io::Result<()>) -> io::Result<Vec<u8>> {
        let (spool, placeholders, tail) = match self.envelope {
            KeptEnvelope::Tree(tree) => return print(tree, self.run, visit),
            KeptEnvelope::Spooled { spool, placeholders, tail } => (spool, placeholders, tail),
        };
        let read = |range: &Range<u64>| {
            let mut bytes = Vec::new();
            append_extent(&mut bytes, spool.file(), range.clone()).map(|()| bytes)
        };
        placeholders.iter().try_for_each(|(before, records)| visit(&read(before)?, records.clone()))?;
        read(tail)
    }

    /// As [`Self::each_placeholder`], with the ranges of `spool` that hold the records.
    fn each_range(
        self,
        spool: Option<&RecordSpool>,
        mut visit: impl FnMut(&[u8], Range<u64>) -> io::Result<()>,
    ) -> io::Result<Vec<u8>> {
        self.each_placeholder(|mut before, records| {
            let extents = spool.and_then(|spool| spool.extents(records));
            let mut extents = extents.ok_or_else(|| io::Error::other("an accepted record was not kept"))?;
            extents.try_for_each(|extent| visit(std::mem::take(&mut before), extent))
        })
    }

    /// The first record of each placeholder, with what comes before it.
    pub(super) fn prediction(self) -> Vec<(u32, Vec<u8>)> {
        let mut prediction = Vec::new();
        let _ = self.each_placeholder(|before, records| {
            prediction.push((records.start, before.to_vec()));
            Ok(())
        });
        prediction
    }

    /// Whether the space reserved in `spool` fits the envelope exactly.
    fn fits(self, spool: &RecordSpool) -> bool {
        let mut end = 0;
        let follows = self.each_range(Some(spool), |before, extent| {
            let start = std::mem::replace(&mut end, extent.end) + before.len() as u64;
            if start == extent.start { Ok(()) } else { Err(io::ErrorKind::Other.into()) }
        });
        follows.is_ok() && end == spool.end()
    }

    /// Writes the document. If the envelope fits the reserved space, the spool itself becomes the output.
    pub(super) fn write_to(self, spool: Option<&RecordSpool>, output: &mut XmlOutput) -> io::Result<()> {
        let Some(spool) = spool.filter(|spool| spool.has_reserved() && self.fits(spool) && output.adopt(spool.file()))
        else {
            return self.copy_to(spool, output, XmlOutput::copy);
        };
        let fill =
            |before: &[u8], extent: Range<u64>| spool.file().write_all_at(before, extent.start - before.len() as u64);
        let tail = self.each_range(Some(spool), fill)?;
        spool.file().write_all_at(&tail, spool.end())
    }

    pub(super) fn copy_to<W: Write>(
        self,
        spool: Option<&RecordSpool>,
        output: &mut W,
        copy: fn(&mut W, &File, Range<u64>) -> io::Result<()>,
    ) -> io::Result<()> {
        let copy = |output: &mut W, extent| spool.map_or(Ok(()), |spool| copy(output, spool.file(), extent));
        // Ranges that touch are copied as one.
        let mut waiting = 0..0;
        let tail = self.each_range(spool, |before, extent| {
            if before.is_empty() && waiting.end == extent.start {
                waiting.end = extent.end;
                return Ok(());
            }
            copy(output, std::mem::replace(&mut waiting, extent))?;
            output.write_all(before)
        })?;
        copy(output, waiting)?;
        output.write_all(&tail)
    }
}

pub(super) fn append_extent(xml: &mut Vec<u8>, spool: &File, extent: Range<u64>) -> io::Result<()> {
    let start = xml.len();
    xml.resize(start + (extent.end - extent.start) as usize, 0);
    spool.read_exact_at(&mut xml[start..], extent.start)
}
