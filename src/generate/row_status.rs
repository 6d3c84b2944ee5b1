//! Stores the status of each row of one source. Skipped rows, such as most of a large lookup, take almost no memory.

use crate::model::RowId;

const PAGE_ROWS: usize = 1024;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum RowStatus {
    Valid,
    Skipped,
    Rejected(Why),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Why {
    /// It is a row of this record.
    Record(u32),
    /// Row violations reject this row, which is itself or one that it belongs to.
    Violations(RowId),
}

#[derive(Default)]
pub(crate) struct RowStatuses {
    rows: usize,
    /// A page is there once one of its rows was set.
    pages: Vec<Option<Box<[Code]>>>,
    /// What [`Why::Violations`] names.
    violating_rows: Vec<RowId>,
}

/// A status in four bytes. After [`SKIPPED`] and [`VALID`], an even code names a record, and an odd one an index into
/// [`RowStatuses::violating_rows`].
type Code = u32;
const SKIPPED: Code = 0;
const VALID: Code = 1;

impl RowStatuses {
    pub(super) fn all_skipped(rows: u32) -> Self {
        Self { rows: rows as usize, ..Self::default() }
    }

    /// The rows that are valid or rejected, in order.
    pub(crate) fn unskipped(&self) -> impl Iterator<Item = (u32, RowStatus)> {
        let pages =
            self.pages.iter().enumerate().filter_map(|(number, page)| Some((number * PAGE_ROWS, page.as_ref()?)));
        let rows = pages.flat_map(|(first, page)| (first as u32..).zip(page));
        rows.filter(|&(_, &code)| code != SKIPPED).map(|(row, &code)| (row, self.status_of(code)))
    }

    pub(super) fn get(&self, row: u32) -> RowStatus {
        let page = self.pages.get(row as usize / PAGE_ROWS).and_then(Option::as_ref);
        self.status_of(page.map_or(SKIPPED, |page| page[row as usize % PAGE_ROWS]))
    }

    #[inline]
    fn status_of(&self, code: Code) -> RowStatus {
        match code {
            SKIPPED => RowStatus::Skipped,
            VALID => RowStatus::Valid,
            _ if code.is_multiple_of(2) => RowStatus::Rejected(Why::Record(code / 2 - 1)),
            _ => RowStatus::Rejected(Why::Violations(self.violating_rows[code as usize / 2 - 1])),
        }
    }

    #[inline]
    pub(super) fn set(&mut self, row: u32, status: RowStatus) {
        let code = match status {
            RowStatus::Skipped => SKIPPED,
            RowStatus::Valid => VALID,
            RowStatus::Rejected(Why::Record(record)) => 2 * (record + 1),
            RowStatus::Rejected(Why::Violations(violating_rows)) => {
                self.violating_rows.push(violating_rows);
                2 * self.violating_rows.len() as Code + 1
            }
        };
        let number = row as usize / PAGE_ROWS;
        if number >= self.pages.len() {
            self.pages.resize(number + 1, None);
        }
        let page = self.pages[number].get_or_insert_with(|| vec![SKIPPED; self.rows.min(PAGE_ROWS)].into());
        page[row as usize % PAGE_ROWS] = code;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_are_skipped_until_they_are_set() {
        let mut statuses = RowStatuses::all_skipped(5000);
        let rejected = RowStatus::Rejected(Why::Record(7));
        let violating_rows = RowStatus::Rejected(Why::Violations(RowId { source: crate::model::SourceId(1), row: 3 }));
        let expected = [(5, violating_rows), (1023, RowStatus::Valid), (1024, rejected), (4999, RowStatus::Valid)];
        for (row, status) in expected.into_iter().rev() {
            statuses.set(row, status);
        }
        assert_eq!(statuses.unskipped().collect::<Vec<_>>(), expected);
        assert_eq!([0, 1024, 3000].map(|row| statuses.get(row)), [RowStatus::Skipped, rejected, RowStatus::Skipped]);
    }
}
