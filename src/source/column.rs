//! Many short texts in one buffer, and a view of one column of them.

/// Offsets are 32 bits wide.
const MAX_BYTES: usize = u32::MAX as usize;

/// A list of texts, each found by its position.
#[derive(Debug, Clone)]
pub(crate) struct TextColumn {
    /// Each text is followed by one spare byte, so that a line of a file can be copied in with its delimiters.
    text: String,
    /// Where each text starts, and where the next one will.
    starts: Vec<u32>,
}

/// A [`TextColumn`] cannot take more text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("the table holds more than 4 GiB of text; split it into several files")]
pub(crate) struct Full;

impl Default for TextColumn {
    fn default() -> Self {
        Self { text: String::new(), starts: vec![0] }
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
        self.at(row as usize)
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
        self.cells.at(row as usize * self.stride + self.first)
    }

    pub(crate) fn len(self) -> u32 {
        (self.cells.len() / self.stride) as u32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
