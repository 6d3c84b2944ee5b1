//! Says which file each row of a table is from, where several files are one source.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::{ColumnOrigin, Sheets, Table};
use crate::error::{Error, Mistake};
use crate::model::message::{Message, message};
use crate::model::wording::counted;

/// One of several files whose rows are in a table.
#[derive(Debug, Clone)]
pub(super) struct FileRows {
    pub first_row: u32,
    pub file: PathBuf,
    pub header_line: u64,
    pub kind: FileKind,
    pub skipped_rows: u32,
    /// Its rows count from the start of the whole table, and its columns are in that table's order.
    pub sheets: Sheets,
    /// Its columns are not those of the table, in their order.
    pub is_rearranged: bool,
}

/// What is known of how a file spells its values, before any of them is looked at.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::input::table) struct FileKind {
    pub format: FileFormat,
    pub is_reject_file: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::input::table) enum FileFormat {
    Delimited(u8),
    FixedWidth,
    Workbook,
    Other,
}

impl Table {
    /// Each of its files, with its rows.
    pub(crate) fn files(&self) -> Vec<(&Path, Range<u32>)> {
        if self.files.is_empty() {
            return vec![(&self.file, 0..self.rows)];
        }
        let ends = self.files.iter().skip(1).map(|next| next.first_row).chain([self.rows]);
        self.files.iter().zip(ends).map(|(source, end)| (&*source.file, source.first_row..end)).collect()
    }

    /// The kind of the file at this position among [`Self::files`].
    pub(in crate::input::table) fn kind_of_file(&self, file: usize) -> FileKind {
        if let Some(source) = self.files.get(file) {
            return source.kind;
        }
        let format = match self.dialect {
            _ if self.column_origin == ColumnOrigin::Widths => FileFormat::FixedWidth,
            Some(dialect) => FileFormat::Delimited(dialect.delimiter),
            None if self.sheet().is_some() => FileFormat::Workbook,
            None => FileFormat::Other,
        };
        FileKind { format, is_reject_file: self.is_reject_file() }
    }

    /// How many hidden rows were left out of the file at this position among [`Self::files`].
    pub(crate) fn skipped_rows_of(&self, file: usize) -> u32 {
        self.files.get(file).map_or(self.skipped_rows, |source| source.skipped_rows)
    }

    /// The position among [`Self::files`] of the one that a row is in.
    pub(crate) fn file_index(&self, row: u32) -> usize {
        self.files.partition_point(|file| file.first_row <= row).saturating_sub(1)
    }

    pub(crate) fn file_of(&self, row: u32) -> &Path {
        self.files.get(self.file_index(row)).map_or(&self.file, |source| &source.file)
    }

    /// Such as `line 7`, with the file's name where the table has several.
    pub(crate) fn place_of(&self, row: u32) -> String {
        match self.files.len() {
            0 => format!("line {}", self.line(row)),
            _ => format!("line {} of {}", self.line(row), self.file_of(row).display()),
        }
    }

    /// Such as `mon.csv`, or `mon.csv and 2 other files`.
    pub(crate) fn shown_files(&self) -> String {
        shown_files(&self.file, self.files.len().max(1))
    }

    pub(super) fn sheets_of(&self, row: u32) -> &Sheets {
        self.files.get(self.file_index(row)).map_or(&self.sheets, |source| &source.sheets)
    }

    /// Whether the cells of a row stand in another order than in its file.
    pub(in crate::input::table) fn is_rearranged(&self, row: u32) -> bool {
        self.files.get(self.file_index(row)).is_some_and(|source| source.is_rearranged)
    }

    /// Fails if some file lacks the column. Its rows would otherwise go out with a blank in place of a value.
    pub(super) fn ensure_in_all_files(&self, column: u16) -> Result<(), Error> {
        let Some(lacking) = self.lacking.get(&column).map(|&file| &self.files[file]) else { return Ok(()) };
        let message = message!(
            "it lacks the column {}, which other files of its source have; add the column, or leave the file out",
            Message::value(&self.headers[usize::from(column)])
        );
        Err(Error::Source(Mistake::at(&lacking.file, lacking.header_line, message)))
    }
}

/// Names `count` files by the first of them.
pub(in crate::input::table) fn shown_files(first: &Path, count: usize) -> String {
    match count {
        1 => first.display().to_string(),
        _ => format!("{} and {}", first.display(), counted(count - 1, "other file")),
    }
}
