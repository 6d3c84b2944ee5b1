//! The stretches of a file that are rejected, so that a row can be routed by where it starts.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::file::Reading;
use crate::engine::note::NoteId;

/// In the order of the file, and apart from each other.
type Stretches = Vec<(Range<u64>, SmallVec<[NoteId; 4]>)>;

#[derive(Default)]
pub(super) struct Outcasts {
    records: Stretches,
    /// What goes with them: their groups, unexpected elements, or the whole file when no record is left.
    around: Stretches,
}

impl Outcasts {
    pub(super) fn of(reading: &Reading) -> Self {
        let Reading { ledger, envelope, settlement, .. } = reading;
        let reasons = ledger.reasons();
        let Some(first) =
            reasons.groups().next().map(|(_, reasons)| reasons[0]).or(settlement.strays.first().map(|stray| stray.1))
        else {
            return Self::default();
        };
        // A file that was read in pieces is one record, with no extent. One that an entity holds has no length.
        let extent = |record: u32| match envelope.record_extent(record) {
            Some(extent) => extent.start..extent.end.max(extent.start + 1),
            None => 0..u64::MAX,
        };
        let records: Stretches = reasons.groups().map(|(record, reasons)| (extent(record), reasons.into())).collect();
        if records.len() == reading.records as usize {
            return Self { records, around: vec![(0..u64::MAX, smallvec![first])] };
        }
        let strays: hashbrown::HashMap<_, _> = settlement.strays.iter().copied().collect();
        let mut around = Stretches::new();
        for (node, extent) in settlement.changes.removed.iter().filter_map(|&node| Some((node, envelope.extent(node)?)))
        {
            let inside = records.get(records.partition_point(|(record, _)| record.start < extent.start));
            let cause = strays.get(&node).copied().or(inside.map(|(_, reasons)| reasons[0])).unwrap_or(first);
            if around.last().is_none_or(|(outer, _)| outer.end <= extent.start) {
                around.push((extent, smallvec![cause]));
            }
        }
        Self { records, around }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.records.is_empty() && self.around.is_empty()
    }

    /// None for what is accepted.
    pub(super) fn reasons_at(&self, offset: u64) -> Option<&[NoteId]> {
        [&self.records, &self.around].into_iter().find_map(|stretches| {
            let (stretch, reasons) =
                stretches[..stretches.partition_point(|(stretch, _)| stretch.start <= offset)].last()?;
            stretch.contains(&offset).then_some(&reasons[..])
        })
    }
}
