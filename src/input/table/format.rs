//! Picks the reader for a table by its name.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::workbook::{self, SheetChoice};
use super::{DelimitedSettings, Table, delimited, json_lines};
use crate::error::{Error, Mistake};
use crate::input::zip::Entry;

type Reader = fn(Content<'_>, &Path, &DelimitedSettings, SheetChoice<'_>) -> Result<Table, Error>;

/// The bytes of a table.
enum Content<'a> {
    File(File),
    /// An entry of an archive, which can only be read from start to end.
    Entry(&'a mut dyn Read),
}

impl Read for Content<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::File(file) => file.read(buffer),
            Self::Entry(entry) => entry.read(buffer),
        }
    }
}

const DELIMITED: &[&str] = &["csv", "tsv", "tab", "txt"];
const WORKBOOK: &[&str] = &["xlsx", "xlsm", "xltx", "xltm", "xls", "xlt", "xlsb", "ods", "ots"];

/// The extensions of each format, and the function that reads it. A file with any other extension is delimited text.
const FORMATS: &[(&[&str], Reader)] = &[
    (DELIMITED, |file, path, settings, _| delimited::read(file, path, settings)),
    (WORKBOOK, |file, path, settings, choice| workbook::read(file, path, choice, settings)),
    (&["jsonl", "ndjson"], |file, path, settings, _| json_lines::read(file, path, settings)),
    #[cfg(feature = "parquet")]
    (&["parquet"], |content, path, _, _| match content {
        Content::File(file) => super::parquet::read(file, path),
        Content::Entry(entry) => super::parquet::read_in_memory(entry, path),
    }),
    #[cfg(not(feature = "parquet"))]
    (&["parquet"], |_, path, _, _| Err(Error::Source(Mistake::in_file(path, crate::error::lacking("parquet"))))),
    (&["json"], |_, path, _, _| Err(Error::Source(Mistake::in_file(path, NOT_JSON_LINES)))),
];

const NOT_JSON_LINES: &str = "only a source and extract read a .json file as rows; here, write one \
                              object on each line, and name it .jsonl";

/// Whether the name ends in one of `extensions`, with or without `.gz` after it.
fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let name = path.to_string_lossy().to_lowercase();
    name.trim_end_matches(".gz").rsplit_once('.').is_some_and(|(_, extension)| extensions.contains(&extension))
}

fn reader_for(path: &Path) -> Option<Reader> {
    FORMATS.iter().find(|(extensions, _)| has_extension(path, extensions)).map(|&(_, reader)| reader)
}

/// Whether the name is that of a table, where it might be that of an XML file.
pub(crate) fn is_table(path: &Path) -> bool {
    reader_for(path).is_some()
}

pub(crate) fn is_delimited(path: &Path) -> bool {
    has_extension(path, DELIMITED) || !is_table(path)
}

pub(crate) fn is_workbook(path: &Path) -> bool {
    has_extension(path, WORKBOOK)
}

impl Table {
    /// Reads a table, which may be gzipped. A workbook must have only one sheet. `-` is standard input.
    pub(crate) fn read(path: &Path, settings: &DelimitedSettings) -> Result<Self, Error> {
        Self::read_sheet(path, settings, SheetChoice::default())
    }

    /// Like [`Self::read`], but `choice` picks the sheet of a workbook. Other formats ignore it.
    pub(crate) fn read_sheet(
        path: &Path,
        settings: &DelimitedSettings,
        choice: SheetChoice<'_>,
    ) -> Result<Self, Error> {
        if path == Path::new("-") {
            return delimited::read(io::stdin().lock(), path, settings);
        }
        let read = |content: Content<'_>| match reader_for(path) {
            Some(read) => read(content, path, settings, choice),
            None => delimited::read(content, path, settings),
        };
        match Entry::at(path).map_err(Error::reading(path))? {
            Some(entry) => entry.read(|entry| read(Content::Entry(entry))).map_err(Error::reading(path))?,
            None => read(Content::File(File::open(path).map_err(Error::reading(path))?)),
        }
    }
}
