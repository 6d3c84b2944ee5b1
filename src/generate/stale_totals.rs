//! Refuses a computed total in the envelope that could be out of date. A computed column is evaluated before any row is
//! rejected or split off, so a total over such rows would not describe its file.

use super::Generator;
use super::relations::Relation;
use super::rows::{ColumnSlot, ComputedColumn, Usage};
use crate::error::Error;
use crate::model::SourceId;

pub(super) fn ensure_no_stale_total(generator: &Generator<'_>) -> Result<(), Error> {
    let template = &generator.template;
    for (id, element) in template.iter().filter(|&(id, _)| !template.is_in_record(id)) {
        for slot in columns_of(&element.usage) {
            let Some(summed) = stale_source(generator, slot) else { continue };
            let name = generator.sources[slot.source].column_name(slot.column);
            let message = format!(
                "the computed column {name} reads ${0} before any of its rows is rejected or split off, so outside \
                 the records it could be wrong; write its expression here instead, where ${0} holds only the rows \
                 of this file",
                generator.sources[summed].name
            );
            return Err(template.mistake(id, message));
        }
    }
    Ok(())
}

/// A source that the column reads, directly or indirectly, and whose rows may leave the file without the column's own
/// row.
fn stale_source(generator: &Generator<'_>, column: ColumnSlot) -> Option<SourceId> {
    let mut waiting = vec![(column.source, column.column)];
    let mut seen = Vec::new();
    while let Some(next) = waiting.pop() {
        let found = generator.computed.iter().find(|computed| (computed.source, computed.column) == next);
        let Some(ComputedColumn { source: own, usage, .. }) = found else { continue };
        if seen.contains(&next) {
            continue;
        }
        if let Some(&stale) = usage.sources.iter().find(|&&read| can_be_separated(generator, *own, read)) {
            return Some(stale);
        }
        seen.push(next);
        waiting.extend(columns_of(usage).map(|slot| (slot.source, slot.column)));
    }
    None
}

fn can_be_separated(generator: &Generator<'_>, own: SourceId, read: SourceId) -> bool {
    let is_at_or_above = generator.sources.owner_chain(own).any(|above| above == read);
    let is_below = generator.sources.owner_chain(read).any(|above| above == own);
    !is_at_or_above
        && generator.relations.any(read, |relation| {
            matches!(relation, Relation::Own | Relation::Above) || (relation == Relation::Below && !is_below)
        })
}

fn columns_of(usage: &Usage) -> impl Iterator<Item = ColumnSlot> + '_ {
    usage.loop_columns.iter().chain(&usage.other_columns).copied()
}
