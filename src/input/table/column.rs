//! Stores many short texts in a few large buffers, and reads one column of a table from them.

use std::ops::Range;
use std::sync::Arc;

use crate::spill::{Block, Budget};
use crate::workers::with_queue;

/// Clustering first distributes rows to at most this many partitions, each small enough for random access.
const MOST_PARTITIONS: usize = 32;
/// Offsets are 32 bits wide.
const MAX_BYTES: usize = u32::MAX as usize;
/// A page is stored as a whole, in memory or on disk, once it has this many texts.
const PAGE_TEXTS: usize = 2048;

/// A list of texts, each found by its position.
#[derive(Debug, Clone)]
pub(crate) struct TextColumn {
    pages: Vec<Page>,
    /// The length of the text in all `pages`.
    paged_bytes: usize,
    /// The texts after the last page. Each is followed by one spare byte, so that a line of a file can be copied in
    /// with its delimiters.
    text: String,
    /// The offset of each of those texts in `text`, followed by the offset for the next one.
    starts: Vec<u32>,
    /// The position at which each row is stored, once the rows have been clustered. Nothing is added after that.
    positions: Option<Arc<[u32]>>,
}

/// [`PAGE_TEXTS`] texts, laid out like those at the end of a [`TextColumn`].
#[derive(Debug, Clone)]
struct Page {
    text: Block<str>,
    starts: Block<[u32]>,
}

/// A [`TextColumn`] cannot take more text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("the table holds more than 4 GiB of text; split it into several files")]
pub(crate) struct Full;

impl Default for TextColumn {
    fn default() -> Self {
        Self { pages: Vec::new(), paged_bytes: 0, text: String::new(), starts: vec![0], positions: None }
    }
}

impl TextColumn {
    #[inline]
    pub(crate) fn push(&mut self, value: &str) -> Result<(), Full> {
        self.append(value)?;
        self.starts.push(self.text.len() as u32);
        self.store_full_pages();
        Ok(())
    }

    #[inline]
    pub(crate) fn get(&self, row: u32) -> &str {
        self.at(self.stored_row(row))
    }

    #[inline]
    pub(super) fn stored_row(&self, row: u32) -> usize {
        self.positions.as_ref().map_or(row, |positions| positions[row as usize]) as usize
    }

    /// Stores the rows in the order that `positions` gives, so that rows which are read together lie together. Rows
    /// keep their numbers, and all must have the same number of texts. Nothing happens if the texts are too long to
    /// partition.
    pub(crate) fn cluster(&mut self, positions: &Arc<[u32]>, jobs: usize) {
        let Some(width) = self.len().checked_div(positions.len()) else { return };
        let texts_of = |row: usize| row * width..(row + 1) * width;
        let count = self.partitions();
        // A single partition would need random access to the whole table, which is what clustering is meant to avoid.
        if count == 1 {
            return;
        }
        let rows_each = positions.len().div_ceil(count);
        let mut partitions: Vec<_> = (0..count).map(|_| (Self::default(), Vec::with_capacity(rows_each))).collect();
        for (row, &stored_row) in (0..).zip(positions.iter()) {
            let (partition, places) = &mut partitions[stored_row as usize / rows_each];
            partition.extend_from(self, texts_of(self.stored_row(row)));
            places.push(stored_row % rows_each as u32);
        }
        *self = Self::default();
        let sorted = |(): &mut (), (partition, places): (Self, Vec<u32>)| {
            let (mut rows, mut sorted) = (vec![0_u32; places.len()], Self::default());
            for (place, row) in places.into_iter().zip(0..) {
                rows[place as usize] = row;
            }
            for row in rows {
                sorted.extend_from(&partition, texts_of(row as usize));
            }
            sorted
        };
        with_queue(jobs, &mut (), &|| (), &sorted, |queue| {
            for partition in partitions {
                queue.give(partition);
            }
            while let Some(sorted) = queue.wait() {
                self.extend_from(&sorted, 0..sorted.len());
            }
        });
        self.positions = Some(Arc::clone(positions));
    }

    /// The number of partitions that fit the budget. Each keeps its last page in memory, in a buffer of up to twice
    /// that size.
    fn partitions(&self) -> usize {
        let page_bytes = self.bytes().div_ceil(self.len().max(1)).max(1) * PAGE_TEXTS;
        let room = Budget::current().map_or(usize::MAX, |budget| budget.most_bytes());
        (room / (2 * page_bytes)).clamp(1, MOST_PARTITIONS)
    }

    /// Copies texts that are known to fit.
    fn extend_from(&mut self, other: &Self, mut texts: Range<usize>) {
        while !texts.is_empty() {
            let (text, starts) = other.page_of(texts.start);
            let first = texts.start % PAGE_TEXTS;
            let count = texts.len().min(PAGE_TEXTS - first);
            let starts = &starts[first..=first + count];
            let offset = self.text.len() as u32;
            self.text.push_str(&text[starts[0] as usize..starts[count] as usize]);
            self.starts.extend(starts[1..].iter().map(|start| start - starts[0] + offset));
            self.store_full_pages();
            texts.start += count;
        }
    }

    pub(super) fn bytes(&self) -> usize {
        self.paged_bytes + self.text.len() + self.len() * size_of::<u32>()
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.pages.len() * PAGE_TEXTS + self.starts.len() - 1
    }

    /// The whole list as a column.
    pub(crate) fn values(&self) -> Column<'_> {
        Column::new(self, 0, 1)
    }

    #[inline]
    pub(super) fn at(&self, index: usize) -> &str {
        debug_assert!(index < self.len());
        let (text, starts) = self.page_of(index);
        let index = index % PAGE_TEXTS;
        &text[starts[index] as usize..starts[index + 1] as usize - 1]
    }

    /// The buffer and the offsets of the page that contains `index`.
    #[inline]
    fn page_of(&self, index: usize) -> (&str, &[u32]) {
        match self.pages.get(index / PAGE_TEXTS) {
            Some(page) => (&page.text, &page.starts),
            None => (&self.text, &self.starts),
        }
    }

    /// The texts from `index` on.
    pub(super) fn tail(&self, index: usize) -> impl DoubleEndedIterator<Item = &str> + Clone {
        (index..self.len()).map(|index| self.at(index))
    }

    /// Splits `run` at the ASCII `separator` and pushes each cell, with a single copy for all of them.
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
        self.store_full_pages();
        Ok(())
    }

    pub(super) fn truncate(&mut self, len: usize) {
        while len < self.pages.len() * PAGE_TEXTS
            && let Some(page) = self.pages.pop()
        {
            self.paged_bytes -= page.text.len();
            self.text = page.text.to_string();
            self.starts = page.starts.to_vec();
        }
        let kept = len - self.pages.len() * PAGE_TEXTS;
        self.starts.truncate(kept + 1);
        self.text.truncate(self.starts[kept] as usize);
    }

    #[inline]
    fn append(&mut self, text: &str) -> Result<(), Full> {
        if self.paged_bytes + self.text.len() + text.len() >= MAX_BYTES {
            return Err(Full);
        }
        self.text.push_str(text);
        self.text.push('\n');
        Ok(())
    }

    #[inline]
    fn store_full_pages(&mut self) {
        if self.starts.len() > PAGE_TEXTS {
            self.store_pages();
        }
    }

    #[cold]
    fn store_pages(&mut self) {
        let count = (self.starts.len() - 1) / PAGE_TEXTS * PAGE_TEXTS;
        for first in (0..count).step_by(PAGE_TEXTS) {
            let starts = &self.starts[first..=first + PAGE_TEXTS];
            let text = Block::new(&self.text[starts[0] as usize..starts[PAGE_TEXTS] as usize]);
            let starts: Vec<u32> = starts.iter().map(|start| start - starts[0]).collect();
            self.pages.push(Page { text, starts: Block::new(&starts[..]) });
        }
        let bytes = self.starts[count];
        self.paged_bytes += bytes as usize;
        self.text.drain(..bytes as usize);
        self.starts.drain(..count);
        for start in &mut self.starts {
            *start -= bytes;
        }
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
        self.cells.at(self.cells.stored_row(row) * self.stride + self.first)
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
        for (rows, width) in [(0, 2), (1, 1), (31, 3), (33, 1), (1000, 4), (3000, 7), (3, 5000)] {
            let texts: Vec<String> = (0..rows * width).map(|at| format!("{at}{}", "é".repeat(at % 5))).collect();
            let (mut cells, mut positions) = (TextColumn::default(), (0..rows as u32).collect::<Vec<_>>());
            texts.iter().for_each(|text| cells.push(text).unwrap());
            for jobs in 1..=2 {
                random.shuffle(&mut positions);
                cells.cluster(&positions[..].into(), jobs);
                let cell = |at: usize| Column::new(&cells, at % width, width).get((at / width) as u32);
                assert_eq!((0..texts.len()).map(cell).collect::<Vec<_>>(), texts);
                assert!((0..rows).all(|row| cells.at(positions[row] as usize * width) == texts[row * width]));
            }
        }
    }

    #[test]
    fn a_column_that_is_partly_spilled_does_what_a_plain_list_does() {
        let (mut random, _entered) = (fastrand::Rng::with_seed(9), Budget::of_bytes(30_000).enter());
        let (mut cells, mut plain) = (TextColumn::default(), Vec::new());
        for step in 0..400 {
            let count = if step % 10 == 0 { random.usize(..3 * PAGE_TEXTS) } else { random.usize(..40) };
            let texts: Vec<String> = (0..=count).map(|at| format!("{step}{}", "é".repeat(at % 3))).collect();
            match random.u8(..3) {
                0 => texts.iter().for_each(|text| cells.push(text).unwrap()),
                1 => cells.push_split(&texts.join(","), b',').unwrap(),
                _ => {
                    plain.truncate(plain.len().saturating_sub(count));
                    cells.truncate(plain.len());
                    continue;
                }
            }
            plain.extend(texts);
        }
        assert!(cells.pages.len() > 10);
        assert!(cells.tail(0).eq(&plain));
        assert_eq!(cells.bytes(), plain.iter().map(|text| text.len() + 5).sum::<usize>());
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
