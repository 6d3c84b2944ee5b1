//! Splits delimited text into rows of cells.
//!
//! Well-formed text is read as RFC 4180 says. We do not use the `csv` crate, because it silently accepts malformed
//! text, where one stray quote can swallow many rows. Here such a quote is kept as text, rejects its row, or fails the
//! file.

use memchr::{memchr, memchr2, memchr3};

use crate::charset::line_ends;
use crate::input::table::column::{Full, TextColumn};

#[derive(Debug, Clone, Copy)]
pub(super) struct Splitter {
    pub delimiter: u8,
    /// Whether a space after a delimiter belongs to it, as in `a, b, c`.
    pub spaced: bool,
}

/// What is known of a row once its cells are pushed.
#[derive(Debug, Default)]
pub(super) struct Row {
    /// In bytes, with its line end.
    pub length: usize,
    /// The line ends inside its cells.
    pub inner_lines: u64,
    /// The first cell that has line ends.
    pub multiline_cell: Option<usize>,
    /// The first cell whose quotes do not pair up.
    pub misquoted_cell: Option<usize>,
    /// With a spaced splitter: some cell has a space before it.
    pub has_space: bool,
    /// With a spaced splitter: some unquoted cell has no space before it.
    pub lacks_space: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Stop {
    /// The row may go on in text that is not read yet.
    NeedsMore,
    /// A quote that opens so many lines into the row never closes.
    OpenQuote {
        inner_lines: u64,
    },
    Full,
}

impl From<Full> for Stop {
    fn from(_: Full) -> Self {
        Self::Full
    }
}

impl Splitter {
    /// Pushes the cells of the first row of `text`, which is all that is left of the file if `is_last`.
    pub(super) fn row(self, text: &str, is_last: bool, cells: &mut TextColumn) -> Result<Row, Stop> {
        // Where files were joined, the byte order mark of a later one starts a row.
        let length = text.len();
        let text = text.trim_start_matches('\u{FEFF}');
        let bytes = text.as_bytes();
        let first_cell = cells.len();
        let mut row = Row::default();
        // The cells from `start` on are not pushed yet, and up to `from` none of them is quoted.
        let mut start = 0;
        let mut from = 0;
        let end = loop {
            let at = memchr3(b'"', b'\n', b'\r', &bytes[from..]).map_or(bytes.len(), |offset| from + offset);
            if bytes.get(at) != Some(&b'"') {
                self.push_unquoted(text, start, at, cells, &mut row)?;
                break at;
            }
            from = at + 1;
            let cell_start = at - usize::from(self.spaced && at > start && bytes[at - 1] == b' ');
            if cell_start > start {
                if bytes[cell_start - 1] != self.delimiter {
                    continue;
                }
                self.push_unquoted(text, start, cell_start - 1, cells, &mut row)?;
            }
            row.has_space |= cell_start < at;
            let column = cells.len() - first_cell;
            let cell_end = self.push_quoted(text, at, is_last, column, cells, &mut row)?;
            if bytes.get(cell_end) != Some(&self.delimiter) {
                break cell_end;
            }
            start = cell_end + 1;
            from = cell_end + 1;
        };
        row.length = match bytes[end..] {
            [] | [b'\r'] if !is_last => return Err(Stop::NeedsMore),
            [] => end,
            [b'\r', b'\n', ..] => end + 2,
            _ => end + 1,
        };
        row.length += length - text.len();
        Ok(row)
    }

    fn push_unquoted(
        self,
        text: &str,
        start: usize,
        end: usize,
        cells: &mut TextColumn,
        row: &mut Row,
    ) -> Result<(), Full> {
        if !self.spaced {
            return cells.push_split(&text[start..end], self.delimiter);
        }
        for (index, cell) in text[start..end].split(char::from(self.delimiter)).enumerate() {
            let follows_delimiter = start > 0 || index > 0;
            let stripped = if follows_delimiter { cell.strip_prefix(' ') } else { None };
            row.has_space |= stripped.is_some();
            row.lacks_space |= follows_delimiter && stripped.is_none() && !cell.is_empty();
            cells.push(stripped.unwrap_or(cell))?;
        }
        Ok(())
    }

    /// Pushes the cell that starts with the quote at `open`, and gives where it ends.
    fn push_quoted(
        self,
        text: &str,
        open: usize,
        is_last: bool,
        column: usize,
        cells: &mut TextColumn,
        row: &mut Row,
    ) -> Result<usize, Stop> {
        let bytes = text.as_bytes();
        let never_closes = Stop::OpenQuote { inner_lines: row.inner_lines };
        let mut close = open;
        let mut has_doubled = false;
        loop {
            match memchr(b'"', &bytes[close + 1..]) {
                Some(offset) => close += 1 + offset,
                None => return Err(if is_last { never_closes } else { Stop::NeedsMore }),
            }
            if bytes.get(close + 1) != Some(&b'"') {
                break;
            }
            close += 1;
            has_doubled = true;
        }
        let inner = &text[open + 1..close];
        let is_multiline = memchr2(b'\n', b'\r', inner.as_bytes()).is_some();
        let ends_cell = |byte: &u8| [self.delimiter, b'\n', b'\r'].contains(byte);
        let end = bytes[close..].iter().position(ends_cell).map_or(bytes.len(), |offset| close + offset);
        if end == bytes.len() && !is_last {
            return Err(Stop::NeedsMore);
        }
        if bytes[close + 1..end].iter().all(|&byte| byte == b' ') {
            if is_multiline {
                row.inner_lines += line_ends(inner.as_bytes());
                row.multiline_cell.get_or_insert(column);
            }
            if has_doubled { cells.push(&undoubled(inner))? } else { cells.push(inner)? }
        } else if is_multiline {
            // What looked like its end is a quote of some later row.
            return Err(never_closes);
        } else {
            // `"Big" Joe` is text that happens to start with a quote. `"a "b" c"` was meant to be quoted.
            let whole = &text[open..end];
            if whole[close + 1 - open..].matches('"').count() % 2 == 1
                || whole.trim_end().ends_with('"')
                || inner.contains(char::from(self.delimiter))
            {
                row.misquoted_cell.get_or_insert(column);
            }
            cells.push(whole)?;
        }
        Ok(end)
    }

    /// Whether `text`, one row that spans lines, is more likely several rows between two stray quotes.
    pub(super) fn looks_like_rows(self, text: &str, width: usize) -> bool {
        let delimiter = char::from(self.delimiter);
        let lines = || text.split(['\r', '\n']).filter(|line| !line.is_empty());
        if width < 2 || lines().any(|line| line.split(delimiter).count() != width) {
            return false;
        }
        // In a narrow table, an address on two lines has the right number of commas by chance.
        let is_beyond_chance = (width - 1) * lines().count().saturating_sub(1) >= 4;
        let keys: Vec<&str> = lines().filter_map(|line| line.trim_start_matches('"').split(delimiter).next()).collect();
        let stem = |key: &str| key.replace(|character: char| character.is_ascii_digit(), "");
        is_beyond_chance || keys.iter().all(|key| stem(key) != *key && stem(key) == stem(keys[0]))
    }
}

/// Each quote in `text` is one of a pair.
fn undoubled(text: &str) -> String {
    let mut single = String::with_capacity(text.len());
    single.extend(text.split_inclusive('"').step_by(2));
    single
}
