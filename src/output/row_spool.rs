//! The binary format of rows that are spooled for a workbook or a database. It stores a missing value as an empty one.
//!
//! A row is the number of its cells, the length of each, and then their text. Only this process reads it.

use std::io::{self, BufRead, Read};

use smallvec::SmallVec;

use crate::connect::database::{NewRows, Row};

/// Adds a row to `out`.
pub(super) fn encode<'a>(cells: impl IntoIterator<Item = Option<&'a str>>, out: &mut Vec<u8>) {
    let cells: Row<'a> = cells.into_iter().map(Option::unwrap_or_default).collect();
    for number in [cells.len()].into_iter().chain(cells.iter().map(|cell| cell.len())) {
        out.extend_from_slice(&number.to_ne_bytes());
    }
    for cell in &cells {
        out.extend_from_slice(cell.as_bytes());
    }
}

/// Reads back what [`encode`] wrote.
pub(super) struct SpooledRows<R> {
    bytes: R,
    text: Vec<u8>,
}

impl<R> SpooledRows<R> {
    pub(super) fn new(bytes: R) -> Self {
        Self { bytes, text: Vec::new() }
    }
}

impl<R: BufRead> NewRows for SpooledRows<R> {
    fn next(&mut self) -> io::Result<Option<Row<'_>>> {
        if self.bytes.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let mut lengths = SmallVec::<[usize; 32]>::new();
        for _ in 0..number(&mut self.bytes)? {
            lengths.push(number(&mut self.bytes)?);
        }
        self.text.resize(lengths.iter().sum(), 0);
        self.bytes.read_exact(&mut self.text)?;
        let mut rest = str::from_utf8(&self.text).map_err(io::Error::other)?;
        let cell = |&length| {
            let cell;
            (cell, rest) = rest.split_at(length);
            cell
        };
        Ok(Some(lengths.iter().map(cell).collect()))
    }
}

fn number(bytes: &mut impl Read) -> io::Result<usize> {
    let mut number = [0; size_of::<usize>()];
    bytes.read_exact(&mut number).map(|()| usize::from_ne_bytes(number))
}
