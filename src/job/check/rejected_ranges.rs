//! Lists the byte ranges of a file that are rejected, so that a row can be routed by its offset.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::decision::Decision;
use crate::engine::pending::FindingId;

/// Sorted ranges that do not overlap, each with its reasons.
type Ranges = Vec<(Range<u64>, SmallVec<[FindingId; 4]>)>;

#[derive(Default)]
pub(super) struct RejectedRanges {
    records: Ranges,
    /// What is rejected with the records: their groups, unexpected elements, or the whole file if no record is left.
    around: Ranges,
}

impl RejectedRanges {
    pub(super) fn of(decision: &Decision) -> Self {
        let Decision { ledger, envelope, repairs, .. } = decision;
        let reasons = ledger.reasons();
        let Some(first) = reasons
            .groups()
            .next()
            .map(|(_, reasons)| reasons[0])
            .or(repairs.unexpected.first().map(|&(_, finding)| finding))
            // A file without records has none to reject for its errors, but may have rows of other tables.
            .or(ledger.fatal().first().copied().filter(|_| decision.records == 0))
        else {
            return Self::default();
        };
        // A file that was not held whole is one record, and has no extent. A record inside an entity has an empty
        // extent.
        let extent = |record: u32| match envelope.record_extent(record) {
            Some(extent) => extent.start..extent.end.max(extent.start + 1),
            None => 0..u64::MAX,
        };
        let records: Ranges = reasons.groups().map(|(record, reasons)| (extent(record), reasons.into())).collect();
        if decision.records == 0 && !ledger.fatal().is_empty() {
            return Self { records, around: vec![(0..u64::MAX, ledger.fatal().into())] };
        } else if records.len() == decision.records as usize {
            return Self { records, around: vec![(0..u64::MAX, smallvec![first])] };
        }
        let unexpected: hashbrown::HashMap<_, _> = repairs.unexpected.iter().copied().collect();
        let mut around = Ranges::new();
        for (node, extent) in repairs.changes.removed.iter().filter_map(|&node| Some((node, envelope.extent(node)?))) {
            let inside = records.get(records.partition_point(|(record, _)| record.start < extent.start));
            let cause = unexpected.get(&node).copied().or(inside.map(|(_, reasons)| reasons[0])).unwrap_or(first);
            if around.last().is_none_or(|(outer, _)| outer.end <= extent.start) {
                around.push((extent, smallvec![cause]));
            }
        }
        Self { records, around }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.records.is_empty() && self.around.is_empty()
    }

    /// The reasons why the byte at `offset` is rejected, or None if it is accepted.
    pub(super) fn reasons_at(&self, offset: u64) -> Option<&[FindingId]> {
        [&self.records, &self.around].into_iter().find_map(|ranges| {
            let (range, reasons) = ranges[..ranges.partition_point(|(range, _)| range.start <= offset)].last()?;
            range.contains(&offset).then_some(&reasons[..])
        })
    }
}
