//! Writes tables: data, whose values stay exact, and rejects, which people open and fix.
//!
//! Rows go out as they arrive, so memory does not grow with a table. There is a file for each format.

pub(super) mod delimited;
mod json_lines;
mod reject_workbook;
mod rejects;
pub(super) mod terminal;
#[cfg(test)]
mod tests;
pub(super) mod workbook;

use std::io::Write;
use std::path::{Path, PathBuf};

use self::json_lines::Keys;
use self::workbook::{Book, Sheets};
use super::StagedFile;
use super::row_spool::{self, SpooledRows};
use crate::error::Error;
pub(crate) use rejects::{RejectRow, RejectTable, RowsKind, write_reject_tables};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum TableFormat {
    Csv,
    Tsv,
    JsonLines,
    Xlsx,
}

impl TableFormat {
    /// The format that a name's extension picks.
    pub(crate) fn of(path: &Path) -> Option<Self> {
        match &*path.extension()?.to_string_lossy().to_lowercase() {
            "csv" => Some(Self::Csv),
            "tsv" => Some(Self::Tsv),
            "jsonl" | "ndjson" => Some(Self::JsonLines),
            "xlsx" => Some(Self::Xlsx),
            _ => None,
        }
    }
}

/// Turns data rows into bytes for [`TableWriter::append`], on any thread.
#[derive(Debug, Clone)]
pub(crate) struct RowEncoder(Encoding);

#[derive(Debug, Clone)]
enum Encoding {
    Delimited(u8),
    JsonLines(Keys),
    /// Only one thread can write a sheet, so its rows are encoded in the format of [`row_spool`] until then.
    Spooled,
}

impl RowEncoder {
    pub(crate) fn new(format: TableFormat, header: &[impl AsRef<str>]) -> Self {
        Self(match format {
            TableFormat::Csv => Encoding::Delimited(b','),
            TableFormat::Tsv => Encoding::Delimited(b'\t'),
            TableFormat::JsonLines => Encoding::JsonLines(Keys::new(header.iter().map(AsRef::as_ref))),
            TableFormat::Xlsx => Encoding::Spooled,
        })
    }

    /// Adds a row to `out`. A missing value is null in JSON Lines, and empty elsewhere.
    pub(crate) fn encode<'a>(&self, cells: impl IntoIterator<Item = Option<&'a str>>, out: &mut Vec<u8>) {
        match &self.0 {
            Encoding::Delimited(delimiter) => delimited::encode_exact(cells, *delimiter, out),
            Encoding::JsonLines(keys) => keys.encode(cells.into_iter().map(Into::into), out),
            Encoding::Spooled => row_spool::encode(cells, out),
        }
    }
}

/// A data table being written.
pub(crate) struct TableWriter {
    path: PathBuf,
    file: StagedFile,
    encoder: RowEncoder,
    workbook: Option<(Book, Sheets)>,
    row: Vec<u8>,
}

impl TableWriter {
    /// Writes the header. In a workbook, the sheet is named after the file.
    pub(crate) fn new(file: StagedFile, format: TableFormat, header: &[impl AsRef<str>]) -> Result<Self, Error> {
        let header: Vec<&str> = header.iter().map(AsRef::as_ref).collect();
        let encoder = RowEncoder::new(format, &header);
        let mut writer = Self { path: file.path().to_owned(), file, encoder, workbook: None, row: Vec::new() };
        match format {
            TableFormat::Csv | TableFormat::Tsv => writer.write_row(header.into_iter().map(Some))?,
            TableFormat::JsonLines => {}
            TableFormat::Xlsx => {
                let name = writer.path.file_stem().unwrap_or_default().to_string_lossy();
                let workbook = Book::new().and_then(|mut book| {
                    let sheets = Sheets::new(&mut book, &name, &header)?;
                    Ok((book, sheets))
                });
                writer.workbook = Some(workbook.map_err(Error::writing(&writer.path))?);
            }
        }
        Ok(writer)
    }

    pub(crate) fn write_row<'a>(&mut self, cells: impl IntoIterator<Item = Option<&'a str>>) -> Result<(), Error> {
        let mut row = std::mem::take(&mut self.row);
        row.clear();
        self.encoder.encode(cells, &mut row);
        let appended = self.append(&row);
        self.row = row;
        appended
    }

    /// Adds whole rows from a [`RowEncoder`] of this table's format and header.
    pub(crate) fn append(&mut self, rows: &[u8]) -> Result<(), Error> {
        match &mut self.workbook {
            None => self.file.write_all(rows),
            Some((book, sheets)) => sheets.write_exact(book, &mut SpooledRows::new(rows)),
        }
        .map_err(Error::writing(&self.path))
    }

    pub(crate) fn finish(mut self) -> Result<(), Error> {
        if let Some((mut book, sheets)) = self.workbook {
            sheets.finish(&mut book).and_then(|()| book.save(&mut self.file)).map_err(Error::writing(&self.path))?;
        }
        self.file.finish()
    }
}
