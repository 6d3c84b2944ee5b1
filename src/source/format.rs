//! Picks the reader for a table by its name, and opens its bytes.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use flate2::read::MultiGzDecoder;

use super::workbook::{self, SheetChoice};
use super::{DelimitedSettings, Table, json_lines};
use crate::error::{Error, Mistake};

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
        let name = path.to_string_lossy().to_lowercase();
        match name.trim_end_matches(".gz").rsplit_once('.').map_or("", |(_, extension)| extension) {
            "xlsx" | "xlsm" | "xltx" | "xltm" | "xls" | "xlsb" | "ods" => {
                workbook::read(file, path, choice, &settings.expected)
            }
            "jsonl" | "ndjson" => json_lines::read(file, path, settings),
            "json" => {
                let message = "a .json file is not read as a table; write one object on each line, and name it .jsonl";
                Err(Error::Source(Mistake::in_file(path, message)))
            }
            _ => Self::read_from(file, path, settings),
        }
    }
}

/// The first four bytes of the content, and the rest of it.
pub(super) fn unpacked<'a>(mut reader: impl Read + 'a) -> io::Result<(Vec<u8>, Box<dyn Read + 'a>)> {
    fn head_of(reader: impl Read) -> io::Result<Vec<u8>> {
        let mut head = Vec::new();
        reader.take(4).read_to_end(&mut head).map(|_| head)
    }
    let head = head_of(&mut reader)?;
    if !head.starts_with(b"\x1F\x8B") {
        return Ok((head, Box::new(reader)));
    }
    let mut content = MultiGzDecoder::new(Cursor::new(head).chain(reader));
    Ok((head_of(&mut content)?, Box::new(content)))
}
