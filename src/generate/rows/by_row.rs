//! Maps rows to lists, such as the violations of each, where most rows have none.

use crate::model::{RowId, SourceId};
use crate::spill::grouped::Grouped;

/// One for each source.
pub(crate) struct ByRow<T>(Vec<Grouped<T>>);

impl<T> Default for ByRow<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Copy> ByRow<T> {
    pub(crate) fn of(&self, row: RowId) -> &[T] {
        self.0.get(row.source.index()).map_or(&[], |of_source| of_source.of(row.row))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The rows that have a list, in order.
    pub(crate) fn rows(&self) -> impl Iterator<Item = RowId> {
        let sources = (0..=u8::MAX).map(SourceId).zip(&self.0);
        sources.flat_map(|(source, rows)| rows.groups().map(move |(row, _)| RowId { source, row }))
    }

    /// Appends items to their rows' lists. This copies all lists of a source, so add many items in one call.
    pub(crate) fn add(&mut self, items: impl IntoIterator<Item = (RowId, T)>) {
        let mut added: Vec<Vec<(u32, T)>> = Vec::new();
        for (RowId { source, row }, item) in items {
            added.resize(added.len().max(source.index() + 1), Vec::new());
            added[source.index()].push((row, item));
        }
        self.0.resize_with(self.0.len().max(added.len()), Grouped::default);
        for (own, added) in self.0.iter_mut().zip(added).filter(|(_, added)| !added.is_empty()) {
            let known = own.groups().flat_map(|(row, items)| items.iter().map(move |&item| (row, item)));
            *own = known.chain(added).collect();
        }
    }
}

impl<T: Copy> FromIterator<(RowId, T)> for ByRow<T> {
    fn from_iter<I: IntoIterator<Item = (RowId, T)>>(items: I) -> Self {
        let mut by_row = Self::default();
        by_row.add(items);
        by_row
    }
}
