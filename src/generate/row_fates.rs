//! The fates of one source's rows. Those that are skipped, as most of a large lookup's are, cost next to nothing.

use std::ops::{Index, IndexMut};

use crate::record::RowId;

const PAGE_ROWS: usize = 1024;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fate {
    Valid,
    Skipped,
    Rejected(Why),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Why {
    /// It is a row of this record.
    Record(u32),
    /// Row faults reject this row, which is itself or one that it belongs to.
    Faults(RowId),
}

#[derive(Default)]
pub(crate) struct RowFates {
    rows: usize,
    /// A page is there once one of its rows was set.
    pages: Vec<Option<Box<[Fate]>>>,
}

impl RowFates {
    pub(super) fn all_skipped(rows: u32) -> Self {
        Self { rows: rows as usize, pages: Vec::new() }
    }

    /// The rows that are valid or rejected, in order.
    pub(crate) fn unskipped(&self) -> impl Iterator<Item = (u32, Fate)> {
        let pages =
            self.pages.iter().enumerate().filter_map(|(number, page)| Some((number * PAGE_ROWS, page.as_ref()?)));
        let rows = pages.flat_map(|(first, page)| (first as u32..).zip(page.iter().copied()));
        rows.filter(|&(_, fate)| fate != Fate::Skipped)
    }
}

impl Index<u32> for RowFates {
    type Output = Fate;

    fn index(&self, row: u32) -> &Fate {
        let page = self.pages.get(row as usize / PAGE_ROWS).and_then(Option::as_ref);
        page.map_or(&Fate::Skipped, |page| &page[row as usize % PAGE_ROWS])
    }
}

impl IndexMut<u32> for RowFates {
    #[inline]
    fn index_mut(&mut self, row: u32) -> &mut Fate {
        let number = row as usize / PAGE_ROWS;
        if number >= self.pages.len() {
            self.pages.resize(number + 1, None);
        }
        let page = self.pages[number].get_or_insert_with(|| vec![Fate::Skipped; self.rows.min(PAGE_ROWS)].into());
        &mut page[row as usize % PAGE_ROWS]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_are_skipped_until_they_are_set() {
        let (mut fates, rejected) = (RowFates::all_skipped(5000), Fate::Rejected(Why::Record(7)));
        (fates[4999], fates[1024], fates[1023]) = (Fate::Valid, rejected, Fate::Valid);
        assert_eq!(fates.unskipped().collect::<Vec<_>>(), [(1023, Fate::Valid), (1024, rejected), (4999, Fate::Valid)]);
        assert_eq!([fates[0], fates[1024], fates[3000]], [Fate::Skipped, rejected, Fate::Skipped]);
    }
}
