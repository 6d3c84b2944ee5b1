//! Reads the cells of an Excel 97-2003 workbook.
//!
//! calamine reads this format too, but it shows neither a cell's number format nor which rows are hidden. A code that
//! is shown as `00731` would come out as `731`, and a filtered row would go out unasked.

mod records;

use std::borrow::Cow;
use std::io::{Cursor, Read};

use hashbrown::HashMap;

use self::records::Record;
use super::archive::Problem;
use super::cell::{Cell, ERROR_VALUE, UNCALCULATED};
use super::number_format::NumberFormat;
use super::stored::{Cells, Detail, Position, Sheet, SheetLayout, Workbook};

// The kinds of records, by their names in [MS-XLS] 2.3.
const FORMULA: u16 = 0x0006;
const EOF: u16 = 0x000A;
const DATE_1904: u16 = 0x0022;
const FILE_PASS: u16 = 0x002F;
const BOUND_SHEET: u16 = 0x0085;
const MUL_RK: u16 = 0x00BD;
const RSTRING: u16 = 0x00D6;
const XF: u16 = 0x00E0;
const MERGE_CELLS: u16 = 0x00E5;
const SST: u16 = 0x00FC;
const LABEL_SST: u16 = 0x00FD;
const RECALC_ID: u16 = 0x01C1;
const NUMBER: u16 = 0x0203;
const LABEL: u16 = 0x0204;
const BOOL_ERR: u16 = 0x0205;
const STRING: u16 = 0x0207;
const ROW: u16 = 0x0208;
const RK: u16 = 0x027E;
const FORMAT: u16 = 0x041E;
const BOF: u16 = 0x0809;
const BOOK_EXT: u16 = 0x0863;

/// The version that Excel 97 and all later ones write.
const BIFF8: u16 = 0x0600;
const TOO_OLD: Problem = Problem::OtherFormat("a workbook of Excel 95 or before");

#[derive(Default)]
pub(super) struct XlsBook {
    stream: Vec<u8>,
    /// Each with the offset of its records.
    sheets: Vec<(Sheet, usize)>,
    shared_texts: Vec<String>,
    /// By the number of a cell's style.
    formats: Vec<NumberFormat>,
    general: NumberFormat,
    counts_from_1904: bool,
    /// A program saved it that calculates formulas.
    is_calculated: bool,
}

impl XlsBook {
    pub(super) fn open(bytes: &[u8]) -> Result<Self, Problem> {
        let mut container = cfb::CompoundFile::open(Cursor::new(bytes)).map_err(Problem::damaged)?;
        if !container.is_stream("Workbook") {
            let is_old = container.is_stream("Book");
            return Err(if is_old { TOO_OLD } else { Problem::OtherFormat("an Office file with no workbook in it") });
        }
        let mut stream = Vec::new();
        let stored = container.open_stream("Workbook").map_err(Problem::damaged)?;
        stored.take(bytes.len() as u64).read_to_end(&mut stream).map_err(Problem::damaged)?;
        let book = Self::from_globals(&stream)?;
        Ok(Self { stream, ..book })
    }

    /// Reads the records before the first sheet.
    fn from_globals(mut stream: &[u8]) -> Result<Self, Problem> {
        let mut book = Self::default();
        let mut codes = HashMap::new();
        let mut format_ids = Vec::new();
        loop {
            let mut record = Record::take(&mut stream)?;
            match record.kind {
                BOF if record.clone().u16()? != BIFF8 => return Err(TOO_OLD),
                FILE_PASS => return Err(Problem::Encrypted),
                RECALC_ID | BOOK_EXT => book.is_calculated = true,
                DATE_1904 => book.counts_from_1904 = record.u16()? == 1,
                FORMAT => _ = codes.insert(record.u16()?, record.text()?),
                XF => format_ids.push(record.u16().and_then(|_font| record.u16())?),
                BOUND_SHEET => {
                    let offset = record.u32()? as usize;
                    let [state, kind, length] = record.bytes()?;
                    let sheet = Sheet { name: record.text_of(length.into())?, is_visible: state & 3 == 0 };
                    // The other kinds are charts and macros.
                    if kind == 0 {
                        book.sheets.push((sheet, offset));
                    }
                }
                SST => {
                    let count = record.u32().and_then(|_uses| record.u32())? as usize;
                    while book.shared_texts.len() < count && record.has_more() {
                        book.shared_texts.push(record.text()?);
                    }
                }
                EOF => break,
                _ => {}
            }
        }
        let format = |id: u16| match codes.get(&id) {
            Some(code) => NumberFormat::of(code, Some(id.into())),
            None => NumberFormat::built_in(id),
        };
        book.formats = format_ids.into_iter().map(format).collect();
        Ok(book)
    }
}

impl Workbook for XlsBook {
    fn sheets(&self) -> Vec<Sheet> {
        self.sheets.iter().map(|(sheet, _)| sheet.clone()).collect()
    }

    fn cells(&mut self, name: &str, _: Detail) -> Result<Box<dyn Cells<'_> + '_>, Problem> {
        let offset = self.sheets.iter().find(|(sheet, _)| sheet.name == name).map(|&(_, offset)| offset);
        let stream = offset.and_then(|offset| self.stream.get(offset..));
        let mut cells = XlsCells { book: self, values: Vec::new(), given: 0, layout: SheetLayout::default() };
        cells.read(stream.ok_or_else(|| Problem::damaged("a sheet lies past its end"))?)?;
        Ok(Box::new(cells))
    }
}

/// A sheet has at most 65,536 rows, and programs write its cells in any order, so all are read at once.
struct XlsCells<'a> {
    book: &'a XlsBook,
    values: Vec<Stored<'a>>,
    /// How many of them were given out.
    given: usize,
    layout: SheetLayout,
}

struct Stored<'a> {
    row: u16,
    column: u16,
    style: u16,
    value: Value<'a>,
}

enum Value<'a> {
    Number(f64),
    Text(Cow<'a, str>),
    Boolean(bool),
    Error(u8),
    /// A formula whose result is missing, or is a text that the next record holds.
    Awaited,
}

impl<'a> XlsCells<'a> {
    fn read(&mut self, mut stream: &[u8]) -> Result<(), Problem> {
        if Record::take(&mut stream)?.kind != BOF {
            return Err(Problem::damaged("a sheet is not where the workbook says"));
        }
        // A chart has records of its own between a BOF and an EOF, and some look like cells.
        let mut depth = 0_usize;
        loop {
            let mut record = Record::take(&mut stream)?;
            match record.kind {
                BOF => depth += 1,
                EOF if depth == 0 => break,
                EOF => depth -= 1,
                _ if depth > 0 => {}
                ROW => self.read_row(&mut record)?,
                MERGE_CELLS => {
                    for _ in 0..record.u16()? {
                        let [top, bottom, left, right] = [(); 4].map(|()| record.u16().map(u32::from));
                        self.layout.merged.insert((top?, left?), (bottom?, right?));
                    }
                }
                STRING => {
                    if let Some(Stored { value: value @ Value::Awaited, .. }) = self.values.last_mut() {
                        *value = Value::Text(record.text()?.into());
                    }
                }
                MUL_RK => {
                    let (row, first) = (record.u16()?, record.u16()?);
                    for column in (first..=u16::MAX).take(record.len() / 6) {
                        let (style, value) = (record.u16()?, Value::Number(record.packed_number()?));
                        self.values.push(Stored { row, column, style, value });
                    }
                }
                NUMBER | RK | LABEL_SST | LABEL | RSTRING | BOOL_ERR | FORMULA => {
                    let (row, column, style) = (record.u16()?, record.u16()?, record.u16()?);
                    let value = self.value(&mut record)?;
                    self.values.push(Stored { row, column, style, value });
                }
                _ => {}
            }
        }
        self.values.sort_by_key(|stored| (stored.row, stored.column));
        self.layout.hidden.sort_by_key(|rows| *rows.start());
        Ok(())
    }

    fn read_row(&mut self, record: &mut Record<'_>) -> Result<(), Problem> {
        let row = u32::from(record.u16()?);
        let [.., height_low, height_high, _, _, _, _, flags] = record.bytes::<11>()?;
        let (is_hidden, has_own_height) = (flags & 0x20 != 0, flags & 0x40 != 0);
        if is_hidden || has_own_height && [height_low, height_high] == [0, 0] {
            self.layout.hidden.push(row..=row);
        }
        Ok(())
    }

    fn value(&self, record: &mut Record<'_>) -> Result<Value<'a>, Problem> {
        Ok(match record.kind {
            NUMBER => Value::Number(f64::from_le_bytes(record.bytes()?)),
            RK => Value::Number(record.packed_number()?),
            LABEL_SST => {
                let text = self.book.shared_texts.get(record.u32()? as usize);
                Value::Text(text.ok_or_else(|| Problem::damaged("the text of a cell is missing"))?.into())
            }
            BOOL_ERR => match record.bytes()? {
                [value, 0] => Value::Boolean(value != 0),
                [code, _] => Value::Error(code),
            },
            FORMULA => {
                // Libraries that cannot calculate store an empty text or a zero.
                match record.bytes::<8>()? {
                    [1, _, value, .., 0xFF, 0xFF] => Value::Boolean(value != 0),
                    [2, _, code, .., 0xFF, 0xFF] => Value::Error(code),
                    [3, .., 0xFF, 0xFF] if self.book.is_calculated => Value::Text("".into()),
                    [.., 0xFF, 0xFF] => Value::Awaited,
                    [0, 0, 0, 0, 0, 0, 0, 0] if !self.book.is_calculated => Value::Awaited,
                    number => Value::Number(f64::from_le_bytes(number)),
                }
            }
            _ => Value::Text(record.text()?.into()),
        })
    }
}

impl<'a> Cells<'a> for XlsCells<'a> {
    fn next(&mut self) -> Result<Option<(Position, Cell<'a>)>, Problem> {
        while let Some(stored) = self.values.get_mut(self.given) {
            self.given += 1;
            let format = self.book.formats.get(usize::from(stored.style)).unwrap_or(&self.book.general);
            let cell = match &mut stored.value {
                Value::Number(number) => Cell::of_number(*number, format, self.book.counts_from_1904),
                Value::Text(text) => Cell::text(std::mem::take(text), format),
                Value::Boolean(value) => Cell::boolean(*value),
                Value::Error(code) => Cell::unusable(error_name(*code), ERROR_VALUE),
                Value::Awaited => Cell::unusable("=…", UNCALCULATED),
            };
            if !cell.text.is_empty() {
                return Ok(Some(((stored.row.into(), stored.column.into()), cell)));
            }
        }
        Ok(None)
    }

    fn layout(&self) -> &SheetLayout {
        &self.layout
    }
}

fn error_name(code: u8) -> &'static str {
    match code {
        0x00 => "#NULL!",
        0x07 => "#DIV/0!",
        0x17 => "#REF!",
        0x1D => "#NAME?",
        0x24 => "#NUM!",
        0x2A => "#N/A",
        _ => "#VALUE!",
    }
}
