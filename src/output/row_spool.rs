//! The binary format of rows that are spooled for a workbook, a Parquet file or a database.
//!
//! A row is the number of its cells, the length of each, and then their text. Only this process reads it.

use std::io::{self, BufRead, Read};

use smallvec::SmallVec;

use crate::connect::database::{NewRows, Row};

/// The length that stands for a missing value.
const MISSING: usize = usize::MAX;

pub(super) type Cells<'a> = SmallVec<[Option<&'a str>; 32]>;

/// Adds a row to `out`.
pub(super) fn encode<'a>(cells: impl IntoIterator<Item = Option<&'a str>>, out: &mut Vec<u8>) {
    let cells: Cells<'a> = cells.into_iter().collect();
    for number in [cells.len()].into_iter().chain(cells.iter().map(|cell| cell.map_or(MISSING, str::len))) {
        out.extend_from_slice(&number.to_ne_bytes());
    }
    for cell in cells.iter().flatten() {
        out.extend_from_slice(cell.as_bytes());
    }
}

/// Reads back what [`encode`] wrote.
pub(super) struct SpooledRows<R> {
    bytes: R,
    text: Vec<u8>,
}

impl<R: BufRead> SpooledRows<R> {
    pub(super) fn new(bytes: R) -> Self {
        Self { bytes, text: Vec::new() }
    }

    pub(super) fn next_cells(&mut self) -> io::Result<Option<Cells<'_>>> {
        if self.bytes.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let mut lengths = SmallVec::<[usize; 32]>::new();
        for _ in 0..number(&mut self.bytes)? {
            lengths.push(number(&mut self.bytes)?);
        }
        self.text.resize(lengths.iter().filter(|&&length| length != MISSING).sum(), 0);
        self.bytes.read_exact(&mut self.text)?;
        let mut rest = str::from_utf8(&self.text).map_err(io::Error::other)?;
        let cell = |&length| {
            let cell;
            (cell, rest) = rest.split_at_checked(length)?;
            Some(cell)
        };
        Ok(Some(lengths.iter().map(cell).collect()))
    }
}

impl<R: BufRead> NewRows for SpooledRows<R> {
    fn next(&mut self) -> io::Result<Option<Row<'_>>> {
        Ok(self.next_cells()?.map(|cells| cells.iter().map(|cell| cell.unwrap_or_default()).collect()))
    }
}

fn number(bytes: &mut impl Read) -> io::Result<usize> {
    let mut number = [0; size_of::<usize>()];
    bytes.read_exact(&mut number).map(|()| usize::from_ne_bytes(number))
}
