//! Writes workbooks whose cells are text, so that Excel neither runs nor changes a value.
//!
//! Rows wait in a temporary file, not in memory. The same rows give the same bytes.

use std::borrow::Cow;
use std::collections::HashSet;
use std::io::{self, Write};

use rust_xlsxwriter::{Color, DocProperties, ExcelDateTime, Format, FormatAlign, Workbook, Worksheet, XlsxError};

use crate::connect::database::NewRows;
use crate::input::table::feedback::sheet_name;
use crate::model::wording::quoted;

/// Excel counts in UTF-16 units.
const MOST_CELL_UNITS: usize = 32_767;
const MOST_COLUMNS: usize = 16_384;
/// The most rows in a sheet, including the header. It is low in unit tests, so that they can reach it.
const MOST_ROWS: u32 = if cfg!(test) { 8 } else { 1_048_576 };
/// Columns are as wide as their cells in this many rows.
const MEASURED_ROWS: u32 = 1000;
/// Only this many rows get a height that fits their text, since the library keeps each height in memory until the end.
const FITTED_ROWS: u32 = 10_000;
const WIDEST_COLUMN: usize = 48;
/// Room for a filter's button beside a header.
const BUTTON_WIDTH: usize = 3;
const PROSE_WIDTH: usize = 72;
const LINE_POINTS: usize = 15;
const MOST_LINES: usize = 20;
const ZIP_LEVEL: u8 = 3;

/// How a cell is shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum CellStyle {
    Plain,
    /// A cell to fix.
    Bad,
    /// Sentences, wrapped in a wide column.
    Prose,
    Header,
    Title,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Cell<'a> {
    Text(&'a str, CellStyle),
    Number(f64, CellStyle),
}

impl Cell<'_> {
    pub(crate) fn count(count: u64) -> Self {
        Self::Number(count as f64, CellStyle::Plain)
    }

    fn lines(&self) -> usize {
        match self {
            Self::Text(text, CellStyle::Prose) => {
                text.lines().map(|line| line.chars().count().div_ceil(PROSE_WIDTH)).sum()
            }
            _ => 1,
        }
    }
}

struct Style {
    text: Format,
    /// For text that would be a formula if it were typed anew.
    guarded: Format,
    number: Format,
}

impl Style {
    fn of(look: CellStyle) -> Self {
        let base = Format::new().set_align(FormatAlign::Top).set_align(FormatAlign::Left);
        let number = match look {
            CellStyle::Plain => base,
            CellStyle::Bad => base.set_background_color(0xFFC7CE).set_font_color(0x9C0006).set_bold(),
            // Excel shows a long cell in the text format as `###`.
            CellStyle::Prose => return Self::unformatted(base.set_text_wrap()),
            CellStyle::Header => base.set_background_color(0x1F3864).set_font_color(Color::White).set_bold(),
            CellStyle::Title => base.set_font_size(14).set_font_color(0x1F3864).set_bold(),
        };
        // What is typed into a cell of this format stays text: `00731` keeps its zeros.
        Self { number: number.clone(), ..Self::unformatted(number.set_num_format("@")) }
    }

    fn unformatted(format: Format) -> Self {
        Self { guarded: format.clone().set_quote_prefix(), number: format.clone(), text: format }
    }
}

/// A workbook being written.
pub(crate) struct Book {
    workbook: Workbook,
    styles: [Style; 5],
    /// In lower case, as Excel compares them.
    names: HashSet<String>,
    /// For each sheet, how many of its columns have the style of plain text.
    text_columns: Vec<u16>,
}

impl Book {
    pub(crate) fn new() -> io::Result<Self> {
        let mut workbook = Workbook::new();
        let fixed_time = ExcelDateTime::from_ymd(2000, 1, 1).map_err(failure)?;
        workbook.set_properties(&DocProperties::new().set_creation_datetime(&fixed_time));
        workbook.set_zip_compression_level(ZIP_LEVEL);
        let styles =
            [CellStyle::Plain, CellStyle::Bad, CellStyle::Prose, CellStyle::Header, CellStyle::Title].map(Style::of);
        Ok(Self { workbook, styles, names: HashSet::new(), text_columns: Vec::new() })
    }

    /// Adds a sheet, and gives its position.
    pub(crate) fn add_sheet(&mut self, name: &str, part: u32) -> io::Result<usize> {
        let mut free = sheet_name(name, part);
        for number in 2.. {
            if self.names.insert(free.to_lowercase()) {
                break;
            }
            free = sheet_name(&format!("{name} {number}"), part);
        }
        let sheet = self.workbook.add_worksheet_with_constant_memory().map_err(failure)?;
        sheet.set_name(free).map_err(failure)?.set_landscape().set_print_fit_to_pages(1, 0).set_header("&L&A&R&P");
        self.text_columns.push(0);
        Ok(self.names.len() - 1)
    }

    /// Gives the first columns the style of plain text, which their cells take unless they have another.
    fn make_text_columns(&mut self, position: usize, count: u16) -> Result<(), XlsxError> {
        let sheet = self.workbook.worksheet_from_index(position)?;
        let style = &self.styles[CellStyle::Plain as usize];
        self.text_columns[position] = count;
        (0..count).try_for_each(|column| sheet.set_column_format(column, &style.text).map(drop))
    }

    pub(crate) fn sheet(&mut self, position: usize) -> io::Result<&mut Worksheet> {
        self.workbook.worksheet_from_index(position).map_err(failure)
    }

    /// Writes a row below those that the sheet has.
    pub(crate) fn write_row(&mut self, sheet: usize, row: u32, cells: &[Cell<'_>]) -> io::Result<()> {
        let text_columns = self.text_columns[sheet];
        let sheet = self.workbook.worksheet_from_index(sheet).map_err(failure)?;
        // Not every spreadsheet makes room for wrapped text by itself.
        if row <= FITTED_ROWS
            && let Some(lines @ 2..) = cells.iter().map(Cell::lines).max()
        {
            sheet.set_row_height(row, (lines.min(MOST_LINES) * LINE_POINTS + 1) as f64).map_err(failure)?;
        }
        for (column, cell) in (0..=u16::MAX).zip(cells) {
            match *cell {
                Cell::Text("", CellStyle::Plain | CellStyle::Prose) => continue,
                Cell::Text(text, look) => {
                    let is_as_column = look == CellStyle::Plain && column < text_columns;
                    write_text(sheet, row, column, text, &self.styles[look as usize], is_as_column)
                }
                Cell::Number(number, look) => {
                    sheet.write_number_with_format(row, column, number, &self.styles[look as usize].number).map(drop)
                }
            }
            .map_err(failure)?;
        }
        Ok(())
    }

    pub(crate) fn save(mut self, out: impl Write + Send) -> io::Result<()> {
        self.workbook.save_to_writer(out).map_err(failure)
    }
}

fn write_text(
    sheet: &mut Worksheet,
    row: u32,
    column: u16,
    text: &str,
    style: &Style,
    is_as_column: bool,
) -> Result<(), XlsxError> {
    let is_guarded = text.starts_with(['=', '+', '-', '@', '\'']);
    let format = if is_guarded { &style.guarded } else { &style.text };
    // A control character is written as `_x000D_`, whose underscore would complete a `_x0041` before it.
    let is_escaped = |character: char| character < ' ' || matches!(character, '\u{FFFE}' | '\u{FFFF}');
    if text.contains("_x") && text.contains(is_escaped) {
        let font = Format::new();
        let runs: Vec<_> = text.split_inclusive('_').map(|run| (&font, run)).collect();
        return sheet.write_rich_string_with_format(row, column, &runs, format).map(drop);
    }
    // Looking a format up takes as long as all else that is done for a cell.
    if is_as_column && !is_guarded {
        return sheet.write_string(row, column, text).map(drop);
    }
    sheet.write_string_with_format(row, column, text, format).map(drop)
}

pub(crate) fn failure(error: XlsxError) -> io::Error {
    match error {
        XlsxError::IoError(error) => error,
        other => io::Error::other(other),
    }
}

fn fits(text: &str) -> bool {
    text.len() <= MOST_CELL_UNITS || text.encode_utf16().count() <= MOST_CELL_UNITS
}

/// The text, or as much of it as a cell holds with `mark` after it.
pub(crate) fn fitted<'a>(text: &'a str, mark: &str) -> Cow<'a, str> {
    if fits(text) {
        return text.into();
    }
    format!("{}{mark}", &text[..text.floor_char_boundary(MOST_CELL_UNITS - mark.len())]).into()
}

/// A table with a frozen header and filters. Past Excel's last row it goes on in another sheet.
pub(crate) struct Sheets {
    name: String,
    header: Vec<String>,
    widths: Vec<usize>,
    /// The position of each sheet, and its last row.
    parts: Vec<(usize, u32)>,
}

impl Sheets {
    pub(crate) fn new(book: &mut Book, name: &str, header: &[&str]) -> io::Result<Self> {
        if header.len() > MOST_COLUMNS {
            let message = format!("the table has {} columns, but a sheet holds {MOST_COLUMNS}", header.len());
            return Err(io::Error::other(message + "; write .csv or .jsonl instead"));
        }
        let widths = header.iter().map(|name| width_of(name) + BUTTON_WIDTH).collect();
        let header = header.iter().map(|name| fitted(name, "…").into_owned()).collect();
        let mut sheets = Self { name: name.to_owned(), header, widths, parts: Vec::new() };
        sheets.add_part(book)?;
        Ok(sheets)
    }

    fn add_part(&mut self, book: &mut Book) -> io::Result<()> {
        let sheet = book.add_sheet(&self.name, self.parts.len() as u32 + 1)?;
        self.parts.push((sheet, 0));
        let header: Vec<_> = self.header.iter().map(|name| Cell::Text(name, CellStyle::Header)).collect();
        book.write_row(sheet, 0, &header)?;
        book.make_text_columns(sheet, header.len() as u16).map_err(failure)
    }

    pub(crate) fn write_row(&mut self, book: &mut Book, cells: &[Cell<'_>]) -> io::Result<()> {
        if self.parts.last().is_none_or(|&(_, last)| last + 1 == MOST_ROWS) {
            self.add_part(book)?;
        }
        let part = self.parts.len() - 1;
        self.parts[part].1 += 1;
        let (sheet, row) = self.parts[part];
        if row <= MEASURED_ROWS {
            for (width, cell) in self.widths.iter_mut().zip(cells) {
                *width = (*width).max(match *cell {
                    Cell::Text(_, CellStyle::Prose) => PROSE_WIDTH,
                    Cell::Text(text, _) => width_of(text),
                    Cell::Number(..) => 0,
                });
            }
        }
        book.write_row(sheet, row, cells)
    }

    /// Writes rows of data, of which nothing may be cut.
    pub(super) fn write_exact(&mut self, book: &mut Book, rows: &mut impl NewRows) -> io::Result<()> {
        while let Some(cells) = rows.next()? {
            self.ensure_fit(&cells)?;
            self.write_row(book, &cells.iter().map(|cell| Cell::Text(cell, CellStyle::Plain)).collect::<Vec<_>>())?;
        }
        Ok(())
    }

    fn ensure_fit(&self, cells: &[&str]) -> io::Result<()> {
        if let Some((name, long)) = self.header.iter().zip(cells).find(|(_, cell)| !fits(cell)) {
            let row = self.parts.iter().map(|&(_, last)| u64::from(last)).sum::<u64>() + 1;
            return Err(io::Error::other(format!(
                "{} in data row {row} has {} characters, but an Excel cell holds {MOST_CELL_UNITS}; \
                 write .csv or .jsonl instead",
                quoted(name),
                long.encode_utf16().count()
            )));
        }
        Ok(())
    }

    pub(crate) fn finish(self, book: &mut Book) -> io::Result<()> {
        let Some(last_column) = self.header.len().checked_sub(1) else { return Ok(()) };
        let format_sheet = |sheet: &mut Worksheet, last_row: u32| {
            for (column, &width) in (0..=u16::MAX).zip(&self.widths) {
                sheet.set_column_width(column, width as f64 + 2.0)?;
            }
            sheet.set_freeze_panes(1, 0)?.set_repeat_rows(0, 0)?.autofilter(0, 0, last_row, last_column as u16)?;
            // Excel's offer to turn these cells into numbers would cost them their zeros.
            let warning = rust_xlsxwriter::IgnoreError::NumberStoredAsText;
            sheet.ignore_error_range(0, 0, last_row, last_column as u16, warning).map(drop)
        };
        self.parts.iter().try_for_each(|&(sheet, last_row)| format_sheet(book.sheet(sheet)?, last_row).map_err(failure))
    }
}

fn width_of(text: &str) -> usize {
    let characters = text.chars().take(WIDEST_COLUMN);
    // Capitals and East Asian letters are wider than the digit that widths are counted in.
    let tenths = characters.map(|letter| match letter {
        '\u{2E80}'.. => 20,
        'A'..='Z' => 13,
        _ => 10,
    });
    tenths.sum::<usize>().div_ceil(10).min(WIDEST_COLUMN)
}
