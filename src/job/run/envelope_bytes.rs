//! Prints an envelope as the bytes that go around the records in the spool.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use super::RunPlan;
use super::spool::RecordSpool;
use crate::model::{Layout, NodeId, Tree, write_with_placeholders};
use crate::output::XmlOutput;

/// An envelope is printed anew for each use and not kept, since it can be half of a large document.
#[derive(Clone, Copy)]
pub(super) struct EnvelopeBytes<'a> {
    envelope: &'a Tree,
    plan: &'a RunPlan,
}

impl<'a> EnvelopeBytes<'a> {
    pub(super) fn new(envelope: &'a Tree, plan: &'a RunPlan) -> Self {
        Self { envelope, plan }
    }

    /// Calls `visit` with the records of each placeholder and the bytes that come before them. Returns the bytes after
    /// the last.
    fn each_placeholder(self, mut visit: impl FnMut(&[u8], Range<u32>) -> io::Result<()>) -> io::Result<Vec<u8>> {
        let Self { envelope, plan } = self;
        let (layout, line_end) = if plan.indent { (Layout::Indented(0), "") } else { (Layout::Flat, "\n") };
        let mut text = format!("<?xml version=\"1.0\" encoding=\"{}\"?>{line_end}", plan.encoding.name());
        let mut bytes = plan.encoding.bom().to_vec();
        let mut visited = Ok(());
        write_with_placeholders(envelope, NodeId::DOCUMENT, layout, &mut text, &mut |placeholder, text| {
            plan.encoding.encode(text, &mut bytes);
            if visited.is_ok() {
                visited = visit(&bytes, envelope.placeholder_records(placeholder));
            }
            text.clear();
            bytes.clear();
        });
        text.push('\n');
        plan.encoding.encode(&text, &mut bytes);
        visited.map(|()| bytes)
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
