//! Keeps lookups ready from one message to the next, so that a message costs the same whatever their size.
//!
//! The steps of `prepare` skip a kept lookup, so one is kept only if they would give the same result again.

use std::sync::OnceLock;

use super::{ComputedColumn, JoinKind, Source, Sources};
use crate::input::table::LookupIndex;

#[derive(Default)]
pub(super) struct Kept {
    pub index: OnceLock<LookupIndex>,
}

impl Sources {
    /// Returns each source that can be reused as it is, and None for the others.
    pub(in crate::generate) fn into_kept(self, computed: &[ComputedColumn]) -> Vec<Option<Source>> {
        let can_change = |column: &ComputedColumn| !column.usage.sources.is_empty() || column.expression.reads_clock();
        let mut is_lasting: Vec<bool> =
            self.list.iter().map(|source| matches!(source.owner, Some((_, JoinKind::Lookup)))).collect();
        let changing = computed.iter().filter(|column| can_change(column)).map(|column| column.source);
        let invalid = self.violations.rows().map(|row| row.source);
        for source in changing.chain(invalid) {
            is_lasting[source.index()] = false;
        }
        let keep = |(mut source, is_lasting): (Source, bool)| {
            source.kept.get_or_insert_default();
            is_lasting.then_some(source)
        };
        self.list.into_iter().zip(is_lasting).map(keep).collect()
    }
}
