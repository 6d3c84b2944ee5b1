//! Scans a workbook's archive before it is parsed, to check its format and unpacked size and to see which features it
//! uses.

use std::io::{Cursor, Read};
use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::RegexSet;
use zip::ZipArchive;

use crate::charset::Signature;
use crate::error::{Error, Mistake};
use crate::input::table::gzip::unpacked;

const MEBIBYTE: u64 = 1 << 20;
const MOST_FILE_BYTES: u64 = 2048 * MEBIBYTE;
/// Any workbook may unpack to this much, and a larger one to [`MOST_GROWTH`] times its size.
const ALWAYS_ALLOWED_BYTES: u64 = 256 * MEBIBYTE;
const MOST_GROWTH: u64 = 100;
const CHUNK_BYTES: u64 = 256 * 1024;
/// More than the longest match of [`FEATURE_PATTERNS`].
const OVERLAP_BYTES: usize = 32;

static FEATURE_PATTERNS: LazyLock<RegexSet> = LazyLock::new(|| {
    let hides = r#"hidden[ \t\r\n]*=[ \t\r\n]*["'][^0f]|[ \t\r\n]ht[ \t\r\n]*=[ \t\r\n]*["']0"#;
    RegexSet::new([r"[<:]f[ \t\r\n/>]", "mergeCell", r#"fullCalcOnLoad=["'](1|true)"#, hides])
        .expect("the patterns are sound")
});

#[derive(Debug, thiserror::Error)]
pub(super) enum Problem {
    #[error("the file is empty; expected a workbook")]
    Empty,
    #[error("the workbook is encrypted; open it with its password, and save a copy without one")]
    Encrypted,
    #[error("this is {0}, which is not read; save it as .xlsx")]
    OtherFormat(&'static str),
    #[error("this is no workbook, whatever its name says; if it is delimited text, name it .csv")]
    NoArchive,
    #[error("the file is {0}, not a workbook; {advice}", advice = .0.advice_for_source())]
    Misnamed(Signature),
    #[error("this is a zip archive with no workbook in it")]
    NoWorkbook,
    #[error("the workbook unpacks to more than {} MiB, over {MOST_GROWTH} times its size; save it as CSV", .0 / MEBIBYTE)]
    Bomb(u64),
    #[error("the workbook is damaged or cut short ({0}); open it in Excel and save it again")]
    Damaged(String),
}

impl Problem {
    pub(super) fn damaged(error: impl ToString) -> Self {
        Self::Damaged(error.to_string())
    }
}

pub(super) enum Format {
    Xlsx(Features),
    Xls,
    Ods,
}

/// What an `.xlsx` workbook uses. Formulas, merged cells and hidden rows each need an extra pass over a sheet, which is skipped
/// without them.
#[derive(Debug, Clone, Copy)]
pub(super) struct Features {
    pub has_formulas: bool,
    pub has_merged_cells: bool,
    pub may_hide_rows: bool,
    /// The program that wrote it left the calculating to Excel.
    pub awaits_calculation: bool,
}

pub(super) fn bytes_of(file: impl Read, path: &Path) -> Result<Vec<u8>, Error> {
    let (mut bytes, rest) = unpacked(file).map_err(Error::reading(path))?;
    if rest.take(MOST_FILE_BYTES).read_to_end(&mut bytes).map_err(Error::reading(path))? as u64 == MOST_FILE_BYTES {
        return Err(Error::Source(Mistake::in_file(path, "the workbook is larger than 2 GiB; save it as CSV")));
    }
    Ok(bytes)
}

/// The most that a workbook may unpack to.
pub(super) fn budget_of(bytes: &[u8]) -> u64 {
    ALWAYS_ALLOWED_BYTES.max(bytes.len() as u64 * MOST_GROWTH)
}

impl Format {
    pub(super) fn of(bytes: &[u8]) -> Result<Self, Problem> {
        let stream_name: Vec<u8> = "EncryptedPackage".encode_utf16().flat_map(u16::to_le_bytes).collect();
        match bytes {
            [] => Err(Problem::Empty),
            [b'P', b'K', 3 | 5, ..] => Self::of_archive(bytes),
            [0xD0, 0xCF, 0x11, 0xE0, ..] if memchr::memmem::find(bytes, &stream_name).is_some() => {
                Err(Problem::Encrypted)
            }
            [0xD0, 0xCF, 0x11, 0xE0, ..] => Ok(Self::Xls),
            [0x09, 0x00 | 0x02 | 0x04 | 0x08, _, 0x00, ..] => {
                Err(Problem::OtherFormat("a workbook of Excel 95 or before"))
            }
            _ if bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes).trim_ascii_start().starts_with(b"<") => {
                Err(Problem::OtherFormat("HTML or XML under a workbook's name"))
            }
            _ => Err(Signature::of(bytes).map_or(Problem::NoArchive, Problem::Misnamed)),
        }
    }

    fn of_archive(bytes: &[u8]) -> Result<Self, Problem> {
        let archive = ZipArchive::new(Cursor::new(bytes)).map_err(Problem::damaged)?;
        let has = |name: &str| archive.index_for_name(name).is_some();
        if has("xl/workbook.bin") {
            return Err(Problem::OtherFormat("a binary workbook (.xlsb)"));
        } else if has("content.xml") {
            return Ok(Self::Ods);
        } else if !has("[Content_Types].xml") && !has("_rels/.rels") || has("word/document.xml") {
            return Err(Problem::NoWorkbook);
        }
        Features::of(archive, budget_of(bytes)).map(Self::Xlsx)
    }
}

impl Features {
    fn of(mut archive: ZipArchive<Cursor<&[u8]>>, budget: u64) -> Result<Self, Problem> {
        let (mut left, mut found, mut chunk) = (budget, [false; 4], Vec::new());
        for index in 0..archive.len() {
            let mut part = archive.by_index(index).map_err(Problem::damaged)?;
            if part.size() > left {
                return Err(Problem::Bomb(budget));
            }
            // The size that an archive states need not be true.
            while let count @ 1.. = part.by_ref().take(CHUNK_BYTES).read_to_end(&mut chunk).map_err(Problem::damaged)? {
                left = left.checked_sub(count as u64).ok_or(Problem::Bomb(budget))?;
                for sign in FEATURE_PATTERNS.matches(&chunk).iter() {
                    found[sign] = true;
                }
                chunk.drain(..chunk.len().saturating_sub(OVERLAP_BYTES));
            }
        }
        let [has_formulas, has_merged_cells, awaits_calculation, may_hide_rows] = found;
        Ok(Self { has_formulas, has_merged_cells, awaits_calculation, may_hide_rows })
    }
}
