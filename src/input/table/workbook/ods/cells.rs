//! Reads the rows of one sheet of an OpenDocument spreadsheet, and writes out those that repeat.

use std::io::Read;

use super::Outline;
use super::events::{Events, Node, Tag, count};
use super::value::{StoredCell, ValueType};
use crate::input::table::workbook::archive::Problem;
use crate::input::table::workbook::cell::Cell;
use crate::input::table::workbook::number_format::NumberFormat;
use crate::input::table::workbook::stored::{Cells, Position, SheetLayout};

/// The most that LibreOffice has, in its very large spreadsheets.
const ROWS: u32 = 1 << 24;
const COLUMNS: u32 = 1 << 14;
/// A few bytes can stand for any number of spaces or of equal cells. This is the most text that one row may give.
const MOST_ROW_BYTES: usize = 64 << 20;

pub(super) struct OdsCells<'a, R> {
    events: Events<R>,
    outline: &'a Outline,
    layout: SheetLayout,
    /// The format of cells without a style, for each run of columns, with the column that follows it.
    column_formats: Vec<(u32, Option<&'a NumberFormat>)>,
    /// How many groups of rows are open, and the sheet itself.
    depth: usize,
    stored: StoredCell,
    /// The filled cells of the row that is being given out, each with its column.
    cells: Vec<(u32, Cell<'a>)>,
    given: usize,
    row: u32,
    /// The row after the last copy of `cells`.
    next_row: u32,
}

/// What the start tag of a cell says beside its value.
struct CellTag<'a> {
    repeats: u32,
    /// The rows and columns that it covers.
    span: (u32, u32),
    /// None if it names no style.
    format: Option<&'a NumberFormat>,
}

impl<'a, R: Read> OdsCells<'a, R> {
    /// The start tag of the sheet came last.
    pub(super) fn new(events: Events<R>, outline: &'a Outline) -> Self {
        Self {
            events,
            outline,
            layout: SheetLayout::default(),
            column_formats: Vec::new(),
            depth: 1,
            stored: StoredCell::default(),
            cells: Vec::new(),
            given: 0,
            row: 0,
            next_row: 0,
        }
    }

    /// Reads the next element of a row into `cells`. False at the end of the sheet.
    fn read_row(&mut self) -> Result<bool, Problem> {
        let outline = self.outline;
        while self.depth > 0 {
            let tag = match self.events.next()? {
                Node::Start(tag) => tag,
                Node::End => {
                    self.depth -= 1;
                    continue;
                }
                Node::Text(_) => continue,
            };
            match tag.name() {
                "table-row" => {
                    let (mut repeats, mut is_hidden, mut format) = (Ok(1), false, None);
                    tag.each_attribute(|name, value| match name {
                        "number-rows-repeated" => repeats = count(&value),
                        "visibility" => is_hidden |= value != "visible",
                        "style-name" => is_hidden |= outline.styles.flat_rows.contains(&*value),
                        "default-cell-style-name" => format = Some(outline.format(&value)),
                        _ => {}
                    })?;
                    (self.row, self.next_row) = (self.next_row, self.next_row.saturating_add(repeats?.max(1)));
                    self.read_cells(format)?;
                    if !self.cells.is_empty() && self.next_row > ROWS {
                        return Err(Problem::damaged(format!("a sheet has more than {ROWS} rows")));
                    } else if is_hidden && !self.cells.is_empty() {
                        self.layout.hidden.push(self.row..=self.next_row - 1);
                    }
                    return Ok(true);
                }
                "table-column" => {
                    let start = self.column_formats.last().map_or(0, |&(end, _)| end);
                    let format = tag.attribute("default-cell-style-name")?.map(|style| outline.format(&style));
                    self.column_formats.push((start.saturating_add(tag.count("number-columns-repeated", 1)?), format));
                    self.events.skip_element()?;
                }
                "table-row-group"
                | "table-rows"
                | "table-header-rows"
                | "table-column-group"
                | "table-columns"
                | "table-header-columns" => self.depth += 1,
                _ => self.events.skip_element()?,
            }
        }
        Ok(false)
    }

    fn read_cells(&mut self, row_format: Option<&'a NumberFormat>) -> Result<(), Problem> {
        self.cells.clear();
        self.given = 0;
        let (mut column, mut bytes) = (0_u32, 0);
        loop {
            let tag = match self.events.next()? {
                Node::Start(tag) if matches!(tag.name(), "table-cell" | "covered-table-cell") => tag,
                Node::Start(_) => {
                    self.events.skip_element()?;
                    continue;
                }
                Node::End => return Ok(()),
                Node::Text(_) => continue,
            };
            // What lies under a merged cell cannot be seen, and Excel would have deleted it.
            let is_covered = tag.name() != "table-cell";
            let CellTag { repeats, span, format } = CellTag::read(&tag, self.outline, &mut self.stored)?;
            self.read_paragraphs()?;
            let columns = column..column.saturating_add(repeats);
            column = columns.end;
            let format = format.or(row_format).or_else(|| self.column_format(columns.start));
            let cell = self.stored.cell(format.unwrap_or(&self.outline.general), self.outline.null_date);
            if is_covered || cell.text.is_empty() {
                continue;
            }
            bytes += cell.text.len() * columns.len();
            if columns.end > COLUMNS || bytes > MOST_ROW_BYTES {
                return Err(Problem::damaged("a row has cells beyond column XFD, or over 64 MiB of text"));
            }
            if span != (1, 1) {
                let last = |column: u32| (self.row.saturating_add(span.0 - 1), column.saturating_add(span.1 - 1));
                self.layout.merged.extend(columns.clone().map(|column| ((self.row, column), last(column))));
            }
            self.cells.extend(columns.zip(std::iter::repeat_n(cell, repeats as usize)));
        }
    }

    fn column_format(&self, column: u32) -> Option<&'a NumberFormat> {
        self.column_formats.get(self.column_formats.partition_point(|&(end, _)| end <= column))?.1
    }

    /// Reads up to the end of a cell. Comments and pictures are no part of its text.
    fn read_paragraphs(&mut self) -> Result<(), Problem> {
        let StoredCell { shown, has_paragraph, .. } = &mut self.stored;
        let mut depth = 0_usize;
        loop {
            match self.events.next()? {
                Node::Start(tag) => {
                    match tag.name() {
                        "p" | "h" if depth == 0 => shown.extend(std::mem::replace(has_paragraph, true).then_some('\n')),
                        name if depth == 0 || matches!(name, "annotation" | "frame" | "ruby-text") => {
                            self.events.skip_element()?;
                            continue;
                        }
                        "s" => {
                            shown.extend(std::iter::repeat_n(' ', (tag.count("c", 1)? as usize).min(MOST_ROW_BYTES)))
                        }
                        "tab" => shown.push('\t'),
                        "line-break" => shown.push('\n'),
                        _ => {}
                    }
                    if shown.len() >= MOST_ROW_BYTES {
                        return Err(Problem::damaged("a cell has over 64 MiB of text"));
                    }
                    depth += 1;
                }
                Node::End if depth == 0 => return Ok(()),
                Node::End => depth -= 1,
                Node::Text(text) if depth > 0 => shown.push_str(&text),
                Node::Text(_) => {}
            }
        }
    }
}

impl Outline {
    fn format(&self, style: &str) -> &NumberFormat {
        self.formats.get(style).unwrap_or(&self.general)
    }
}

impl<'a> CellTag<'a> {
    /// Puts the value into `stored`.
    fn read(tag: &Tag<'_>, outline: &'a Outline, stored: &mut StoredCell) -> Result<Self, Problem> {
        stored.clear();
        let (mut repeats, mut rows, mut columns, mut format) = (Ok(1), Ok(1), Ok(1), None);
        let [mut number, mut date, mut time, mut boolean, mut text] = [const { None }; 5];
        tag.each_attribute(|name, value| match name {
            // LibreOffice adds a second attribute of this name, which differs only for an error.
            "value-type" if stored.kind == ValueType::None || value == "error" => stored.kind = ValueType::of(&value),
            "value" => number = Some(value),
            "date-value" => date = Some(value),
            "time-value" => time = Some(value),
            "boolean-value" => boolean = Some(value),
            "string-value" => text = Some(value),
            "formula" => stored.formula.push_str(&value),
            "style-name" => format = Some(outline.format(&value)),
            "number-columns-repeated" => repeats = count(&value),
            "number-rows-spanned" => rows = count(&value),
            "number-columns-spanned" => columns = count(&value),
            _ => {}
        })?;
        let value = match stored.kind {
            ValueType::Number => number,
            ValueType::Date => date,
            ValueType::Time => time,
            ValueType::Boolean => boolean,
            _ => text,
        };
        stored.value.push_str(&value.unwrap_or_default());
        Ok(Self { repeats: repeats?.max(1), span: (rows?.max(1), columns?.max(1)), format })
    }
}

impl<'a, R: Read> Cells<'a> for OdsCells<'a, R> {
    fn next(&mut self) -> Result<Option<(Position, Cell<'a>)>, Problem> {
        loop {
            let is_last_copy = self.row.saturating_add(1) >= self.next_row;
            if let Some((column, cell)) = self.cells.get_mut(self.given) {
                self.given += 1;
                let text = if is_last_copy { std::mem::take(&mut cell.text) } else { cell.text.clone() };
                return Ok(Some(((self.row, *column), Cell { text, kind: cell.kind })));
            } else if !is_last_copy && !self.cells.is_empty() {
                (self.row, self.given) = (self.row + 1, 0);
            } else if !self.read_row()? {
                return Ok(None);
            }
        }
    }

    fn layout(&self) -> &SheetLayout {
        &self.layout
    }
}
