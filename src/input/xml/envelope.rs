//! A document without its records, and where everything lies in the file.

use std::ops::Range;

use super::builder::start_of;
use crate::model::{NodeId, Series, Tree};

#[derive(Debug, Default)]
pub(crate) struct Envelope {
    /// A stub's number is its position in this tree.
    pub tree: Tree,
    pub(super) record_starts: Series,
    pub(super) record_lengths: Series,
    /// By node, where each element outside the records ends; 0 for other nodes.
    ends: Vec<u64>,
    /// An entity holds one of those elements or a record, so that its bytes cannot be told apart.
    pub has_entity_markup: bool,
    pub has_dtd: bool,
}

impl Envelope {
    /// The bytes of an element outside the records.
    pub(crate) fn extent(&self, element: NodeId) -> Option<Range<u64>> {
        let start = start_of(&self.tree, element);
        self.ends.get(element.index()).filter(|&&end| end > 0).map(|&end| start..end)
    }

    /// How many records have started.
    pub(crate) fn records(&self) -> u32 {
        self.record_starts.len() as u32
    }

    /// The bytes of the record with this number.
    pub(crate) fn record_extent(&self, record: u32) -> Option<Range<u64>> {
        let start = self.record_starts.get(record as usize)?;
        Some(start..start + self.record_lengths.get(record as usize)?)
    }

    /// The record that this byte lies in.
    pub(crate) fn record_at(&self, offset: u64) -> Option<u32> {
        let mut among = 0..self.records();
        while !among.is_empty() {
            let middle = among.start.midpoint(among.end);
            match self.record_extent(middle)? {
                extent if offset < extent.start => among.end = middle,
                extent if offset >= extent.end => among.start = middle + 1,
                _ => return Some(middle),
            }
        }
        None
    }

    /// The byte ranges of the file that are left when all records but those that are `kept` are taken out.
    pub(crate) fn ranges_keeping(&self, kept: impl Fn(u32) -> bool) -> Vec<Range<u64>> {
        let (mut ranges, mut start, tree) = (Vec::new(), 0, &self.tree);
        for holder in tree.under_stubs(NodeId::DOCUMENT) {
            let mut follows_cut = false;
            for record in tree.placeholder_records(holder).chain(tree.record(holder)) {
                let cut = self.record_extent(record).filter(|_| !kept(record));
                if let Some(extent) = &cut {
                    // Only white space lies between the records of one placeholder.
                    if !follows_cut {
                        ranges.push(start..extent.start);
                    }
                    start = extent.end;
                }
                follows_cut = cut.is_some();
            }
        }
        ranges.push(start..u64::MAX);
        ranges
    }

    /// The last record that starts at `offset` or before it.
    pub(crate) fn record_from(&self, offset: u64) -> Option<u32> {
        let mut later = 0..self.records();
        while !later.is_empty() {
            let middle = later.start.midpoint(later.end);
            let has_started = self.record_starts.get(middle as usize) <= Some(offset);
            later = if has_started { middle + 1..later.end } else { later.start..middle };
        }
        later.start.checked_sub(1)
    }

    pub(super) fn end_element(&mut self, element: NodeId, offset: u64) {
        self.ends.resize(self.ends.len().max(element.index() + 1), 0);
        self.ends[element.index()] = offset;
    }
}
