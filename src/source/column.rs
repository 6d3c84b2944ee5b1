//! Many short texts in one buffer, and a view of one column of them.

use std::sync::Arc;

use crate::workers::with_queue;

/// Rows are moved by way of this many piles, each of which is small enough to be read in any order.
const PILES: usize = 32;
/// Offsets are 32 bits wide.
const MAX_BYTES: usize = u32::MAX as usize;

/// A list of texts, each found by its position.
#[derive(Debug, Clone)]
pub(crate) struct TextColumn {
    /// Each text is followed by one spare byte, so that a line of a file can be copied in with its delimiters.
    text: String,
    /// Where each text starts, and where the next one will.
    starts: Vec<u32>,
    /// By row, where it is stored, if the rows were moved. Nothing is added after that.
    shelves: Option<Arc<[u32]>>,
}

/// A [`TextColumn`] cannot take more text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("the table holds more than 4 GiB of text; split it into several files")]
pub(crate) struct Full;

impl Default for TextColumn {
    fn default() -> Self {
        Self { text: String::new(), starts: vec![0], shelves: None }
    }
}

impl TextColumn {
    #[inline]
    pub(crate) fn push(&mut self, value: &str) -> Result<(), Full> {
        self.append(value)?;
        self.starts.push(self.text.len() as u32);
        Ok(())
    }

    #[inline]
    pub(crate) fn get(&self, row: u32) -> &str {
        self.at(self.shelf(row))
    }

    #[inline]
    pub(super) fn shelf(&self, row: u32) -> usize {
        self.shelves.as_ref().map_or(row, |shelves| shelves[row as usize]) as usize
    }

    /// By row, where it is stored, if the rows were moved.
    pub(crate) fn shelves(&self) -> Option<&[u32]> {
        self.shelves.as_deref()
    }

    /// Moves each row to its place in `shelves`. The rows keep their numbers, and have equally many texts each.
    pub(crate) fn shelve(&mut self, shelves: &Arc<[u32]>, jobs: usize) {
        let Some(width) = self.len().checked_div(shelves.len()) else { return };
        let rows_per_pile = shelves.len().div_ceil(PILES);
        let mut piles: Vec<_> =
            (0..PILES).map(|_| (self.with_room(1.1 / PILES as f64), Vec::with_capacity(rows_per_pile))).collect();
        for (row, &shelf) in (0..).zip(shelves.iter()) {
            let (pile, places) = &mut piles[shelf as usize / rows_per_pile];
            pile.push_row(self, self.shelf(row), width);
            places.push(shelf % rows_per_pile as u32);
        }
        self.truncate(0);
        let sorted = |(): &mut (), (pile, places): (Self, Vec<u32>)| {
            let (mut rows, mut sorted) = (vec![0_u32; places.len()], pile.with_room(1.0));
            places.into_iter().zip(0..).for_each(|(place, row)| rows[place as usize] = row);
            rows.into_iter().for_each(|row| sorted.push_row(&pile, row as usize, width));
            sorted
        };
        with_queue(jobs, &mut (), &|| (), &sorted, |queue| {
            piles.into_iter().for_each(|pile| queue.give(pile));
            std::iter::from_fn(|| queue.wait()).for_each(|sorted| self.push_row(&sorted, 0, sorted.len()));
        });
        self.shelves = Some(Arc::clone(shelves));
    }

    fn push_row(&mut self, other: &Self, shelf: usize, width: usize) {
        let starts = &other.starts[shelf * width..=(shelf + 1) * width];
        let offset = self.text.len() as u32;
        self.text.push_str(&other.text[starts[0] as usize..starts[width] as usize]);
        self.starts.extend(starts[1..].iter().map(|start| start - starts[0] + offset));
    }

    fn with_room(&self, times: f64) -> Self {
        let mut empty = Self::default();
        empty.reserve(self.room(times));
        empty
    }

    /// For bytes and for texts, so many `times` what it holds.
    pub(super) fn room(&self, times: f64) -> [usize; 2] {
        [self.text.len(), self.starts.len()].map(|length| ((length as f64 * times) as usize).min(MAX_BYTES))
    }

    /// Growing step by step would copy a spilled table several times. It is only a hint, so it may fail.
    pub(super) fn reserve(&mut self, [bytes, texts]: [usize; 2]) {
        let _ = (self.text.try_reserve_exact(bytes), self.starts.try_reserve_exact(texts));
    }

    pub(super) fn bytes(&self) -> usize {
        self.text.len() + size_of_val(&self.starts[..])
    }

    pub(crate) fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// The whole list as a column.
    pub(crate) fn values(&self) -> Column<'_> {
        Column::new(self, 0, 1)
    }

    #[inline]
    pub(super) fn at(&self, index: usize) -> &str {
        &self.text[self.starts[index] as usize..self.starts[index + 1] as usize - 1]
    }

    /// The texts from `index` on.
    pub(super) fn tail(&self, index: usize) -> impl DoubleEndedIterator<Item = &str> {
        (index..self.len()).map(|index| self.at(index))
    }

    /// Pushes each piece of `run` between ASCII `separator`s, with one copy for all.
    pub(super) fn push_split(&mut self, run: &str, separator: u8) -> Result<(), Full> {
        const LOW_BITS: u64 = u64::from_ne_bytes([0x7F; 8]);
        let mut after = self.text.len() as u32;
        self.append(run)?;
        // Separators are too close together for `memchr` to pay, so eight bytes are compared at a time.
        let (words, rest) = run.as_bytes().as_chunks::<8>();
        for word in words {
            let difference = u64::from_le_bytes(*word) ^ u64::from_ne_bytes([separator; 8]);
            let mut equal = !(((difference & LOW_BITS) + LOW_BITS) | difference | LOW_BITS);
            while equal != 0 {
                self.starts.push(after + equal.trailing_zeros() / 8 + 1);
                equal &= equal - 1;
            }
            after += 8;
        }
        for &byte in rest {
            after += 1;
            if byte == separator {
                self.starts.push(after);
            }
        }
        self.starts.push(after + 1);
        Ok(())
    }

    pub(super) fn truncate(&mut self, len: usize) {
        self.starts.truncate(len + 1);
        self.text.truncate(self.starts[len] as usize);
    }

    #[inline]
    fn append(&mut self, text: &str) -> Result<(), Full> {
        if self.text.len() + text.len() >= MAX_BYTES {
            return Err(Full);
        }
        self.text.push_str(text);
        self.text.push('\n');
        Ok(())
    }
}

/// One value for each row, borrowed from a table or a [`TextColumn`].
#[derive(Debug, Clone, Copy)]
pub(crate) struct Column<'a> {
    cells: &'a TextColumn,
    first: usize,
    stride: usize,
}

impl<'a> Column<'a> {
    pub(super) fn new(cells: &'a TextColumn, first: usize, stride: usize) -> Self {
        Self { cells, first, stride }
    }

    #[inline]
    pub(crate) fn get(self, row: u32) -> &'a str {
        self.cells.at(self.cells.shelf(row) * self.stride + self.first)
    }

    pub(crate) fn len(self) -> u32 {
        (self.cells.len() / self.stride) as u32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_keep_their_numbers_wherever_they_are_stored() {
        let mut random = fastrand::Rng::with_seed(3);
        for (rows, width) in [(0, 2), (1, 1), (31, 3), (33, 1), (1000, 4)] {
            let texts: Vec<String> = (0..rows * width).map(|at| format!("{at}{}", "é".repeat(at % 5))).collect();
            let (mut cells, mut shelves) = (TextColumn::default(), (0..rows as u32).collect::<Vec<_>>());
            texts.iter().for_each(|text| cells.push(text).unwrap());
            for jobs in 1..=2 {
                random.shuffle(&mut shelves);
                cells.shelve(&shelves[..].into(), jobs);
                let cell = |at: usize| Column::new(&cells, at % width, width).get((at / width) as u32);
                assert_eq!((0..texts.len()).map(cell).collect::<Vec<_>>(), texts);
                assert!((0..rows).all(|row| cells.at(shelves[row] as usize * width) == texts[row * width]));
            }
        }
    }

    #[test]
    fn a_run_is_split_wherever_its_separators_fall() {
        // `¬` ends in the byte of a comma with the high bit set.
        let line = "a,,¬-é,,,,,,,,,,0123456789abcdef,x,";
        for (start, _) in line.char_indices() {
            let mut cells = TextColumn::default();
            cells.push("first").unwrap();
            cells.push_split(&line[start..], b',').unwrap();
            assert_eq!(cells.tail(1).collect::<Vec<_>>(), line[start..].split(',').collect::<Vec<_>>());
        }
    }
}
