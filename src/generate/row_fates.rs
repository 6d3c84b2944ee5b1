//! The fates of one source's rows. Those that are skipped, as most of a large lookup's are, cost next to nothing.

use crate::model::RowId;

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
    pages: Vec<Option<Box<[Code]>>>,
    /// What [`Why::Faults`] names.
    faulty: Vec<RowId>,
}

/// A fate in four bytes. After these two, records and indexes into [`RowFates::faulty`] take turns.
type Code = u32;
const SKIPPED: Code = 0;
const VALID: Code = 1;

impl RowFates {
    pub(super) fn all_skipped(rows: u32) -> Self {
        Self { rows: rows as usize, ..Self::default() }
    }

    /// The rows that are valid or rejected, in order.
    pub(crate) fn unskipped(&self) -> impl Iterator<Item = (u32, Fate)> {
        let pages =
            self.pages.iter().enumerate().filter_map(|(number, page)| Some((number * PAGE_ROWS, page.as_ref()?)));
        let rows = pages.flat_map(|(first, page)| (first as u32..).zip(page));
        rows.filter(|&(_, &code)| code != SKIPPED).map(|(row, &code)| (row, self.fate_of(code)))
    }

    pub(super) fn get(&self, row: u32) -> Fate {
        let page = self.pages.get(row as usize / PAGE_ROWS).and_then(Option::as_ref);
        self.fate_of(page.map_or(SKIPPED, |page| page[row as usize % PAGE_ROWS]))
    }

    #[inline]
    fn fate_of(&self, code: Code) -> Fate {
        match code {
            SKIPPED => Fate::Skipped,
            VALID => Fate::Valid,
            _ if code.is_multiple_of(2) => Fate::Rejected(Why::Record(code / 2 - 1)),
            _ => Fate::Rejected(Why::Faults(self.faulty[code as usize / 2 - 1])),
        }
    }

    #[inline]
    pub(super) fn set(&mut self, row: u32, fate: Fate) {
        let code = match fate {
            Fate::Skipped => SKIPPED,
            Fate::Valid => VALID,
            Fate::Rejected(Why::Record(record)) => 2 * (record + 1),
            Fate::Rejected(Why::Faults(faulty)) => {
                self.faulty.push(faulty);
                2 * self.faulty.len() as Code + 1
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
        let (mut fates, rejected) = (RowFates::all_skipped(5000), Fate::Rejected(Why::Record(7)));
        let faulty = Fate::Rejected(Why::Faults(RowId { source: crate::model::SourceId(1), row: 3 }));
        let expected = [(5, faulty), (1023, Fate::Valid), (1024, rejected), (4999, Fate::Valid)];
        expected.into_iter().rev().for_each(|(row, fate)| fates.set(row, fate));
        assert_eq!(fates.unskipped().collect::<Vec<_>>(), expected);
        assert_eq!([0, 1024, 3000].map(|row| fates.get(row)), [Fate::Skipped, rejected, Fate::Skipped]);
    }
}
