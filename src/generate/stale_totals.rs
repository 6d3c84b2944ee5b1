//! A computed column is worked out before any row is rejected or split off. If it sums up rows that can be, the
//! envelope must not write it, or the total would not describe its file.

use super::Generator;
use super::rows::{ColumnSlot, ComputedColumn, Usage};
use super::ties::Tie;
use crate::error::Error;
use crate::model::SourceId;

impl Generator<'_> {
    pub(super) fn ensure_no_stale_total(&self) -> Result<(), Error> {
        let template = &self.template;
        for (id, element) in template.iter().filter(|&(id, _)| !template.is_in_record(id)) {
            for slot in columns_of(&element.usage) {
                let Some(summed) = self.stale_source(slot) else { continue };
                let name = self.sources[slot.source].column_name(slot.column);
                let message = format!(
                    "the computed column {name} reads ${0} before any of its rows is rejected or split off, so outside \
                     the records it could be wrong; write its expression here instead, where ${0} holds only the rows \
                     of this file",
                    self.sources[summed].name
                );
                return Err(template.mistake(id, message));
            }
        }
        Ok(())
    }

    /// A source that the column reads, at any remove, and whose rows may leave the file without the column's own row.
    fn stale_source(&self, column: ColumnSlot) -> Option<SourceId> {
        let (mut waiting, mut seen) = (vec![(column.source, column.column)], Vec::new());
        while let Some(next) = waiting.pop() {
            let found = self.computed.iter().find(|computed| (computed.source, computed.column) == next);
            let Some(ComputedColumn { source: own, usage, .. }) = found.filter(|_| !seen.contains(&next)) else {
                continue;
            };
            if let Some(&stale) = usage.sources.iter().find(|&&read| self.can_part(*own, read)) {
                return Some(stale);
            }
            seen.push(next);
            waiting.extend(columns_of(usage).map(|slot| (slot.source, slot.column)));
        }
        None
    }

    fn can_part(&self, own: SourceId, read: SourceId) -> bool {
        let is_at_or_above = self.sources.lineage(own).any(|above| above == read);
        let is_below = self.sources.lineage(read).any(|above| above == own);
        !is_at_or_above
            && self.ties.any(read, |tie| matches!(tie, Tie::Own | Tie::Above) || (tie == Tie::Below && !is_below))
    }
}

fn columns_of(usage: &Usage) -> impl Iterator<Item = ColumnSlot> + '_ {
    usage.loop_columns.iter().chain(&usage.other_columns).copied()
}
