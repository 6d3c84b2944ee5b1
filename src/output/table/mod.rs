//! Writes tables: data, whose values stay exact, and rejects, which people open and fix.
//!
//! Rows go out as they arrive, so memory does not grow with a table. There is a file for each format.

pub(super) mod delimited;
mod json_lines;
#[cfg(feature = "parquet")]
mod parquet;
#[cfg(not(feature = "parquet"))]
#[path = "without_parquet.rs"]
mod parquet;
mod reject_workbook;
mod rejects;
pub(super) mod terminal;
#[cfg(test)]
mod tests;
pub(super) mod workbook;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use self::json_lines::Keys;
use self::parquet::ParquetRows;
use self::workbook::{Book, Sheets};
use super::column_names::column_names;
use super::row_spool::{self, SpooledRows};
use super::staged_file::locked;
use super::{StagedFile, Staging};
use crate::error::Error;
use crate::model::DeclaredType;
pub(crate) use rejects::{RejectRow, RejectTable, RowsKind, write_reject_tables};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum TableFormat {
    Csv,
    Tsv,
    JsonLines,
    Xlsx,
    Parquet,
}

impl TableFormat {
    /// The format that a name's extension picks.
    pub(crate) fn of(path: &Path) -> Option<Self> {
        match &*path.extension()?.to_string_lossy().to_lowercase() {
            "csv" => Some(Self::Csv),
            "tsv" => Some(Self::Tsv),
            "jsonl" | "ndjson" => Some(Self::JsonLines),
            "xlsx" => Some(Self::Xlsx),
            "parquet" => Some(Self::Parquet),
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
    /// Only one thread can write a sheet or a Parquet file, so its rows are encoded in the format of [`row_spool`] until then.
    Spooled,
}

impl RowEncoder {
    pub(crate) fn new(format: TableFormat, header: &[impl AsRef<str>]) -> Self {
        Self(match format {
            TableFormat::Csv => Encoding::Delimited(b','),
            TableFormat::Tsv => Encoding::Delimited(b'\t'),
            TableFormat::JsonLines => Encoding::JsonLines(Keys::new(header.iter().map(AsRef::as_ref))),
            TableFormat::Xlsx | TableFormat::Parquet => Encoding::Spooled,
        })
    }

    /// Adds a row to `out`. A missing value is null in JSON Lines and Parquet, and empty elsewhere.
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
    body: Body,
    row: Vec<u8>,
}

/// Where encoded rows go.
enum Body {
    /// Straight into the file.
    Text,
    Workbook(Box<(Book, Sheets)>),
    Parquet(ParquetRows, Remarks),
}

/// What the user should know about the tables that were written.
pub(super) type Remarks = Arc<Mutex<Vec<String>>>;

impl TableWriter {
    /// Creates the output and writes the header. In a workbook, the sheet is named after the file. Only Parquet has
    /// `types`, and a column that has no entry there is text.
    pub(crate) fn new(
        staging: &Staging,
        path: &Path,
        format: TableFormat,
        header: &[impl AsRef<str>],
        types: &[DeclaredType],
    ) -> Result<Self, Error> {
        let header: Vec<&str> = header.iter().map(AsRef::as_ref).collect();
        let file = staging.create(path)?;
        let body = match format {
            TableFormat::Csv | TableFormat::Tsv | TableFormat::JsonLines => Ok(Body::Text),
            TableFormat::Xlsx => Book::new().and_then(|mut book| {
                let sheets = Sheets::new(&mut book, &path.file_stem().unwrap_or_default().to_string_lossy(), &header)?;
                Ok(Body::Workbook(Box::new((book, sheets))))
            }),
            TableFormat::Parquet => {
                ParquetRows::new(column_names(header.iter().copied(), &[]), types, staging.scratch(path)?)
                    .map(|rows| Body::Parquet(rows, staging.remarks.clone()))
            }
        };
        let body = body.map_err(Error::writing(path))?;
        let encoder = RowEncoder::new(format, &header);
        let mut writer = Self { path: path.to_owned(), file, encoder, body, row: Vec::new() };
        if matches!(format, TableFormat::Csv | TableFormat::Tsv) {
            writer.write_row(header.into_iter().map(Some))?;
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
        match &mut self.body {
            Body::Text => self.file.write_all(rows),
            Body::Workbook(workbook) => workbook.1.write_exact(&mut workbook.0, &mut SpooledRows::new(rows)),
            Body::Parquet(parquet, _) => parquet.append(rows),
        }
        .map_err(Error::writing(&self.path))
    }

    pub(crate) fn finish(mut self) -> Result<(), Error> {
        match self.body {
            Body::Text => Ok(()),
            Body::Workbook(workbook) => {
                let (mut book, sheets) = *workbook;
                sheets.finish(&mut book).and_then(|()| book.save(&mut self.file))
            }
            Body::Parquet(parquet, remarks) => parquet.write(&mut self.file).map(|on_columns| {
                locked(&remarks).extend(on_columns.iter().map(|remark| format!("{}: {remark}", self.path.display())));
            }),
        }
        .map_err(Error::writing(&self.path))?;
        self.file.finish()
    }
}
