//! Picks the reader for a table by its name.

use std::fs::File;
use std::io;
use std::path::Path;

use super::workbook::{self, SheetChoice};
use super::{DelimitedSettings, Table, json_lines};
use crate::error::{Error, Mistake};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Delimited,
    Workbook,
    JsonLines,
    Json,
}

impl Format {
    /// The one that a name says, gzipped or not.
    fn of(path: &Path) -> Option<Self> {
        let name = path.to_string_lossy().to_lowercase();
        match name.trim_end_matches(".gz").rsplit_once('.')?.1 {
            "csv" | "tsv" | "tab" | "txt" => Some(Self::Delimited),
            "xlsx" | "xlsm" | "xltx" | "xltm" | "xls" | "xlsb" | "ods" => Some(Self::Workbook),
            "jsonl" | "ndjson" => Some(Self::JsonLines),
            "json" => Some(Self::Json),
            _ => None,
        }
    }
}

/// Whether the name is that of a table, where it might be that of an XML file.
pub(crate) fn is_table(path: &Path) -> bool {
    Format::of(path).is_some()
}

pub(crate) fn is_delimited(path: &Path) -> bool {
    Format::of(path).is_none_or(|format| format == Format::Delimited)
}

pub(crate) fn is_workbook(path: &Path) -> bool {
    Format::of(path) == Some(Format::Workbook)
}

impl Table {
    /// Reads a table, gzipped or not; of a workbook, its only sheet. `-` is standard input.
    pub(crate) fn read(path: &Path, settings: &DelimitedSettings) -> Result<Self, Error> {
        Self::read_sheet(path, settings, SheetChoice::default())
    }

    /// As [`Self::read`]. A file that is no workbook has no use for `choice`.
    pub(crate) fn read_sheet(
        path: &Path,
        settings: &DelimitedSettings,
        choice: SheetChoice<'_>,
    ) -> Result<Self, Error> {
        if path == Path::new("-") {
            return Self::read_from(io::stdin().lock(), path, settings);
        }
        let file = File::open(path).map_err(Error::reading(path))?;
        match Format::of(path).unwrap_or(Format::Delimited) {
            Format::Delimited => Self::read_from(file, path, settings),
            Format::Workbook => workbook::read(file, path, choice, settings),
            Format::JsonLines => json_lines::read(file, path, settings),
            Format::Json => {
                let message = "a .json file is not read as a table; write one object on each line, and name it .jsonl";
                Err(Error::Source(Mistake::in_file(path, message)))
            }
        }
    }
}
