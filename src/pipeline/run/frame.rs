//! An envelope as the bytes that go around the records in the spool.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;

use super::RunPlan;
use super::spool::Spool;
use crate::record::{Layout, NodeId, Tree, write_with_gaps};

pub(super) struct Frame {
    /// Each gap's records, with the bytes that come before them.
    gaps: Vec<(Vec<u8>, Range<u32>)>,
    pub tail: Vec<u8>,
}

impl Frame {
    pub(super) fn new(envelope: &Tree, plan: &RunPlan) -> Self {
        let (layout, line_end) = if plan.indent { (Layout::Indented(0), "") } else { (Layout::Flat, "\n") };
        let mut text = format!("<?xml version=\"1.0\" encoding=\"{}\"?>{line_end}", plan.encoding.name());
        let (mut gaps, mut bytes) = (Vec::new(), plan.encoding.bom().to_vec());
        write_with_gaps(envelope, NodeId::DOCUMENT, layout, &mut text, &mut |gap, text| {
            plan.encoding.encode(text, &mut bytes);
            text.clear();
            gaps.push((std::mem::take(&mut bytes), envelope.gap_records(gap)));
        });
        text.push('\n');
        plan.encoding.encode(&text, &mut bytes);
        Self { gaps, tail: bytes }
    }

    /// What comes before the first record.
    pub(super) fn head(&self) -> &[u8] {
        self.gaps.first().map_or(&[], |(head, _)| head)
    }

    /// The stretches of `spool` to copy, each with the bytes that come before it.
    fn stretches(&self, spool: Option<&Spool>) -> io::Result<Vec<(&[u8], Range<u64>)>> {
        let mut stretches: Vec<(&[u8], Range<u64>)> = Vec::new();
        for (before, records) in &self.gaps {
            let extent = spool.and_then(|spool| spool.extent(records.clone()));
            let extent = extent.ok_or_else(|| io::Error::other("an accepted record was not kept"))?;
            match stretches.last_mut().filter(|(_, last)| before.is_empty() && last.end == extent.start) {
                Some((_, last)) => last.end = extent.end,
                None => stretches.push((before, extent)),
            }
        }
        Ok(stretches)
    }

    /// Whether `spool` is this document, but for the head that it has room for and the tail.
    pub(super) fn fits(&self, spool: &Spool) -> bool {
        let is_whole = |extent: &Range<u64>| *extent == spool.whole() && extent.start == self.head().len() as u64;
        self.stretches(Some(spool)).is_ok_and(|stretches| matches!(&stretches[..], [(_, only)] if is_whole(only)))
    }

    pub(super) fn write<W: Write>(
        &self,
        spool: Option<&Spool>,
        output: &mut W,
        copy: fn(&mut W, &File, Range<u64>) -> io::Result<()>,
    ) -> io::Result<()> {
        for (before, extent) in self.stretches(spool)? {
            output.write_all(before)?;
            spool.iter().try_for_each(|spool| copy(output, &spool.file, extent.clone()))?;
        }
        output.write_all(&self.tail)
    }
}
