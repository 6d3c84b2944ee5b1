//! Reads CSV and its relatives, as people save them, into a [`Table`].
//!
//! The text is read in chunks, so that a file is in memory only once. No row below the header is dropped unless it is
//! empty or repeats the header.

mod fixed_width;
mod layout;
mod split;
#[cfg(test)]
mod tests;

use std::io::Read;
use std::path::Path;

pub(crate) use self::fixed_width::Width;
use self::layout::Layout;
use self::split::{Row, Stop};
use super::added_columns::filled_width;
use super::column::{Full, TextColumn};
use super::gzip::unpacked;
use super::header::MISREAD_BOM;
use super::repeated_header::RepeatedHeaders;
use super::{HeaderSetting, HiddenRows, Table, TableBuilder, is_blank};
use crate::charset::{Charset, Signature, TextReader, TranscodeError};
use crate::error::{Error, Mistake};

/// The layout is found from at least this much text.
const HEAD_BYTES: usize = 128 * 1024;

/// What a flow says about how to read a table file.
#[derive(Debug, Clone, Default)]
pub(crate) struct DelimitedSettings {
    /// Found from the file when not given.
    pub delimiter: Option<u8>,
    /// For a file with no byte order mark. UTF-8 when not given.
    pub encoding: Option<Charset>,
    /// Names that the flow may use as columns. They help to find the header and the delimiter, and need not be there.
    pub expected: Vec<String>,
    /// For a workbook. When it is not given, a hidden row of data is an error.
    pub hidden: Option<HiddenRows>,
    pub header: HeaderSetting,
    /// The columns of a file that has no delimiters. It is empty for any other.
    pub widths: Vec<Width>,
    /// The texts that stand for a blank cell, such as `NULL`.
    pub blank: Vec<String>,
}

/// How a delimited file is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Dialect {
    pub delimiter: u8,
    pub charset: Charset,
    pub has_bom: bool,
}

impl Default for Dialect {
    fn default() -> Self {
        Self { delimiter: b',', charset: Charset::UTF_8, has_bom: false }
    }
}

fn can_delimit(byte: u8) -> bool {
    byte.is_ascii() && !byte.is_ascii_alphanumeric() && !b"\"\r\n".contains(&byte)
}

/// Reads delimited text. `path` is the name that messages give it.
pub(crate) fn read(reader: impl Read, path: &Path, settings: &DelimitedSettings) -> Result<Table, Error> {
    let refuse = |message: &str| Error::Source(Mistake::in_file(path, message));
    if settings.delimiter.is_some_and(|delimiter| !can_delimit(delimiter)) {
        return Err(refuse("the delimiter must be one ASCII character, and no letter, digit, quote or line end"));
    }
    let (head, bytes) = unpacked(reader).map_err(Error::reading(path))?;
    // Without a header, the first cell may well be a piece of XML or JSON.
    let has_header = settings.widths.is_empty() && !matches!(settings.header, HeaderSetting::Names(_));
    if let Some(signature) = if has_header { Signature::of(&head) } else { Signature::of_binary(&head) } {
        return Err(refuse(&format!("the file is {signature}, not delimited text; {}", signature.advice_for_source())));
    }
    // A byte order mark overrides the setting, since a spreadsheet adds one when it saves the file in another encoding.
    let declared = settings.encoding.unwrap_or_default().widened();
    let (charset, bom_length) = Charset::of_bom(&head).unwrap_or((declared, 0));
    let reader = TextReader::new(charset, head[bom_length..].chain(bytes));
    let mut input = Input { path, reader, text: String::new(), is_last: false, is_utf8: charset.is_utf8() };

    input.read_more()?;
    if !settings.widths.is_empty() && !fixed_width::is_delimited(&input.text, &settings.widths) {
        return input
            .read_fixed_width(&settings.widths, Dialect { charset, has_bom: bom_length > 0, ..Dialect::default() });
    }
    let layout = input.find_layout(settings)?;
    if layout.headers.iter().any(|header| header.contains('\0')) {
        return Err(refuse("the header has NUL bytes; if the file is UTF-16, set `encoding: UTF-16`"));
    } else if layout.header_rows.is_empty() {
        input.ensure_no_nul()?;
    }
    let dialect = Dialect { delimiter: layout.splitter.delimiter, charset, has_bom: bom_length > 0 };
    let mut builder = TableBuilder::new(path, layout.header_line, layout.headers.clone())?;
    if let Some(note) = layout.titles.skip(path, layout.header_line)? {
        builder.remark(note);
    }
    input.read_rows(&layout, builder.with_dialect(Some(dialect)))
}

struct Input<'a, R> {
    path: &'a Path,
    reader: TextReader<R>,
    /// What is read but not yet split.
    text: String,
    is_last: bool,
    is_utf8: bool,
}

impl<R: Read> Input<'_, R> {
    /// At least doubles the text, so that a very long row is split only a few times.
    fn read_more(&mut self) -> Result<(), Error> {
        let wanted = (self.text.len() * 2).max(HEAD_BYTES);
        if u32::try_from(self.text.len()).is_err() {
            return Err(self.stopped(&Stop::Full, 1));
        }
        while self.text.len() < wanted && !self.is_last {
            match self.reader.next_chunk() {
                Ok(Some(chunk)) => self.text.push_str(chunk),
                Ok(None) => self.is_last = true,
                Err(TranscodeError::Charset(error)) => {
                    let advice = "set the source's `encoding` (Excel on Windows often saves windows-1252)";
                    return Err(Error::Source(Mistake::at(self.path, error.line(), format!("{error}; {advice}"))));
                }
                Err(TranscodeError::Read(error) | TranscodeError::Write(error)) => {
                    return Err(Error::reading(self.path)(error));
                }
            }
        }
        Ok(())
    }

    /// For a file without a header, where nothing else would show the wrong encoding.
    fn ensure_no_nul(&self) -> Result<(), Error> {
        if !self.text.lines().next().is_some_and(|first| first.contains('\0')) {
            return Ok(());
        }
        let message = "the first line has NUL bytes; if the file is UTF-16, set `encoding: UTF-16`";
        Err(Error::Source(Mistake::in_file(self.path, message)))
    }

    fn find_layout(&mut self, settings: &DelimitedSettings) -> Result<Layout, Error> {
        let name = self.path.to_string_lossy().to_lowercase();
        let usual = if name.trim_end_matches(".gz").ends_with(".tsv") { b'\t' } else { b',' };
        loop {
            match Layout::find(&self.text, self.is_last, usual, settings) {
                Some(layout) => return Ok(layout),
                None if self.is_last => break,
                None => self.read_more()?,
            }
        }
        Err(match self.text.find('"') {
            Some(quote) if self.text.contains(char::is_alphanumeric) => self.stopped(
                &Stop::OpenQuote { inner_lines: crate::charset::line_ends(&self.text.as_bytes()[..quote]) },
                1,
            ),
            _ => Error::Source(Mistake::in_file(self.path, "the file is empty; expected a header and rows")),
        })
    }

    fn read_rows(mut self, layout: &Layout, mut builder: TableBuilder) -> Result<Table, Error> {
        let mut at = layout.data;
        let named = filled_width(&layout.headers);
        let mut repeated = match &layout.header_rows[..] {
            [upper, lower] => RepeatedHeaders::new(lower).under(upper),
            _ => RepeatedHeaders::new(&layout.headers),
        };
        while at.offset < self.text.len() || !self.is_last {
            let (text, line) = (&self.text[at.offset..], at.line);
            let start = builder.row_start();
            if text.starts_with(MISREAD_BOM) && !self.is_utf8 {
                let message =
                    "a UTF-8 file starts on this line, inside a file with another encoding; save all of it as UTF-8";
                return Err(Error::Source(Mistake::at(self.path, line, message)));
            }
            match layout.splitter.row(text, self.is_last, builder.cells()) {
                Ok(row) if repeated.is_repeated_header(builder.cells().tail(start).enumerate(), self.path, line)? => {
                    builder.repeat_header();
                    builder.cells().truncate(start);
                    at = at.after(&row);
                }
                Ok(row) => {
                    if row.multiline_cell.or(row.misquoted_cell).is_some() {
                        report_stray_quotes(&row, &text[..row.length], line, layout, &mut builder);
                    }
                    if layout.row_width != named {
                        fit_trailing_cells(builder.cells(), start, named, layout)
                            .map_err(|_| self.stopped(&Stop::Full, line))?;
                    }
                    builder.set_extra_lines(Some(at.extra_lines));
                    builder.end_row(line)?;
                    at = at.after(&row);
                }
                Err(Stop::NeedsMore) => {
                    builder.cells().truncate(start);
                    self.text.drain(..std::mem::take(&mut at.offset));
                    self.read_more()?;
                }
                Err(stop) => return Err(self.stopped(&stop, line)),
            }
        }
        if let Some(note) = repeated.note() {
            builder.remark(note);
        }
        builder.finish()
    }

    fn stopped(&self, stop: &Stop, line: u64) -> Error {
        Error::Source(match stop {
            Stop::OpenQuote { inner_lines } => Mistake::at(
                self.path,
                line + inner_lines,
                "a quote opens on this line and never closes; close it, and write any quote inside the cell twice",
            ),
            Stop::Full | Stop::NeedsMore => Mistake::in_file(self.path, Full.to_string()),
        })
    }
}

fn report_stray_quotes(row: &Row, text: &str, line: u64, layout: &Layout, builder: &mut TableBuilder) {
    let column = |cell: usize| u16::try_from(cell).ok();
    if let Some(cell) = row.misquoted_cell {
        let message = "the cell goes on after its closing quote; write each quote inside a quoted cell twice";
        builder.add_row_error(column(cell), message.to_owned());
    }
    let is_ragged = builder.cells().len() - builder.row_start() != layout.row_width;
    if let Some(cell) = row.multiline_cell
        && (is_ragged || layout.splitter.looks_like_rows(text, layout.row_width))
    {
        let last = line + row.inner_lines;
        builder.add_row_error(
            column(cell),
            format!("quotes make one row of lines {line} to {last}; look for a stray quote"),
        );
    }
}

/// In a file whose lines end in empty columns, pads or trims a correct row to the number of headers.
fn fit_trailing_cells(cells: &mut TextColumn, start: usize, named: usize, layout: &Layout) -> Result<(), Full> {
    let count = cells.len() - start;
    let width = layout.headers.len();
    if count == layout.row_width && cells.tail(start + width).all(is_blank) {
        cells.truncate(start + width);
    } else if count == named && !is_blank(cells.at(cells.len() - 1)) {
        for _ in count..width {
            cells.push("")?;
        }
    } else if count == width {
        // Its last cell is the empty one that ends every line, so it is a cell short.
        cells.truncate(start + width - 1);
    }
    Ok(())
}
