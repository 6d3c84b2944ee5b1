//! An envelope as the bytes that go around the records in the spool.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use super::RunPlan;
use super::spool::Spool;
use crate::record::{Layout, NodeId, Tree, write_with_gaps};
use crate::sink::XmlOutput;

pub(super) struct Frame {
    bytes: Vec<u8>,
    /// Each gap's records, with those of the bytes that come before them.
    gaps: Vec<(Range<usize>, Range<u32>)>,
}

impl Frame {
    pub(super) fn new(envelope: &Tree, plan: &RunPlan) -> Self {
        let (layout, line_end) = if plan.indent { (Layout::Indented(0), "") } else { (Layout::Flat, "\n") };
        let mut text = format!("<?xml version=\"1.0\" encoding=\"{}\"?>{line_end}", plan.encoding.name());
        let (mut gaps, mut bytes) = (Vec::new(), plan.encoding.bom().to_vec());
        let mut start = 0;
        write_with_gaps(envelope, NodeId::DOCUMENT, layout, &mut text, &mut |gap, text| {
            plan.encoding.encode(text, &mut bytes);
            text.clear();
            gaps.push((std::mem::replace(&mut start, bytes.len())..bytes.len(), envelope.gap_records(gap)));
        });
        text.push('\n');
        plan.encoding.encode(&text, &mut bytes);
        Self { bytes, gaps }
    }

    /// The first record of each gap, with what comes before it.
    pub(super) fn forecast(&self) -> Vec<(u32, Vec<u8>)> {
        self.gaps.iter().map(|(before, records)| (records.start, self.bytes[before.clone()].to_vec())).collect()
    }

    /// Finds its records in `spool`.
    pub(super) fn around<'a>(&'a self, spool: Option<&'a Spool>) -> io::Result<Document<'a>> {
        let mut stretches: Vec<(&[u8], Range<u64>)> = Vec::new();
        for (before, records) in &self.gaps {
            let extents = spool.and_then(|spool| spool.extents(records.clone()));
            let mut before = &self.bytes[before.clone()];
            for extent in extents.ok_or_else(|| io::Error::other("an accepted record was not kept"))? {
                match stretches.last_mut().filter(|(_, last)| before.is_empty() && last.end == extent.start) {
                    Some((_, last)) => last.end = extent.end,
                    None => stretches.push((std::mem::take(&mut before), extent)),
                }
            }
        }
        let tail = &self.bytes[self.gaps.last().map_or(0, |(before, _)| before.end)..];
        Ok(Document { spool, stretches, tail })
    }
}

pub(super) struct Document<'a> {
    spool: Option<&'a Spool>,
    /// Those of the spool, each with the bytes that come before it.
    stretches: Vec<(&'a [u8], Range<u64>)>,
    tail: &'a [u8],
}

impl Document<'_> {
    /// Where the spool has just the room for the envelope, it becomes the output.
    pub(super) fn write_to(&self, output: &mut XmlOutput) -> io::Result<()> {
        let Some(spool) = self.spool.filter(|spool| self.fills(spool) && output.adopt(&spool.file)) else {
            return self.copy_to(output, XmlOutput::copy);
        };
        for (before, extent) in &self.stretches {
            spool.file.write_all_at(before, extent.start - before.len() as u64)?;
        }
        output.write_all(self.tail)
    }

    /// Whether `spool` is this document, but for what goes in its room and the tail. At most one document can say so,
    /// since it takes all the records: an empty spool would fit every document that has none.
    fn fills(&self, spool: &Spool) -> bool {
        let follow = |end, (before, extent): &(&[u8], Range<u64>)| {
            (end + before.len() as u64 == extent.start).then_some(extent.end)
        };
        !self.stretches.is_empty() && self.stretches.iter().try_fold(0, follow) == Some(spool.end())
    }

    pub(super) fn copy_to<W: Write>(
        &self,
        output: &mut W,
        copy: fn(&mut W, &File, Range<u64>) -> io::Result<()>,
    ) -> io::Result<()> {
        for (before, extent) in &self.stretches {
            output.write_all(before)?;
            self.spool.iter().try_for_each(|spool| copy(output, &spool.file, extent.clone()))?;
        }
        output.write_all(self.tail)
    }
}
