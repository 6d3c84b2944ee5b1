//! Writes rejected rows with their original cells plus `_line` and `_reasons`, in a form that can be fed back as a
//! source.

use std::borrow::Cow;
use std::io::{self, Write};

use super::delimited::RowWriter;
use super::json_lines::{Keys, Value};
use super::{TableFormat, reject_workbook};
use crate::input::table::feedback::{ADDED_COLUMNS, cells_for_reject_file};
use crate::input::table::{Dialect, Table};
use crate::model::finding::Finding;

/// The rejected rows of one source.
pub(crate) struct RejectTable<'a> {
    /// Names its sheet.
    pub name: &'a str,
    /// Without the added columns.
    pub header: Vec<&'a str>,
    /// The dialect of its source, if that is delimited text.
    pub dialect: Option<Dialect>,
    pub kind: RowsKind,
    pub rows: Box<dyn Iterator<Item = RejectRow<'a>> + 'a>,
}

impl<'a> RejectTable<'a> {
    /// Some rows of `table`, to be written in its own dialect.
    pub(crate) fn of(
        table: &'a Table,
        name: &'a str,
        kind: RowsKind,
        rows: impl Iterator<Item = RejectRow<'a>> + 'a,
    ) -> Self {
        let header = table.headers().iter().map(String::as_str).collect();
        Self { name, header, dialect: table.dialect(), kind, rows: Box::new(rows) }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum RowsKind {
    /// They can be fixed and fed back.
    Rejected,
    /// They only show the rejected records of an XML file.
    RejectedRecords,
    Skipped,
}

#[derive(Debug, Default)]
pub(crate) struct RejectRow<'a> {
    /// One for each header.
    pub cells: Vec<Cow<'a, str>>,
    /// The position of its file among those of its source.
    pub file: usize,
    pub line: u64,
    pub reasons: Vec<String>,
    /// The positions of the cells to fix.
    pub bad_cells: Vec<usize>,
    /// The positions of the cells that are known to be numbers, dates or booleans in XML's spelling.
    pub typed_cells: Vec<usize>,
}

impl<'a> RejectRow<'a> {
    /// A row of `table` with its original cells, and no reasons yet.
    pub(crate) fn of(table: &'a Table, row: u32) -> Self {
        let cells = cells_for_reject_file(table, row);
        Self { cells, file: table.file_index(row), line: table.line(row), ..Self::default() }
    }
}

/// Writes the tables to one file. A workbook has a sheet for each, and a summary of the errors among `findings`.
pub(crate) fn write_reject_tables(
    format: TableFormat,
    tables: Vec<RejectTable<'_>>,
    findings: impl IntoIterator<Item = Finding>,
    out: &mut (impl Write + Send),
) -> io::Result<()> {
    match format {
        TableFormat::Csv => tables.into_iter().try_for_each(|table| write_delimited(table, b',', out)),
        TableFormat::Tsv => tables.into_iter().try_for_each(|table| write_delimited(table, b'\t', out)),
        TableFormat::JsonLines => tables.into_iter().try_for_each(|table| write_json_lines(table, out)),
        TableFormat::Xlsx => reject_workbook::write(tables, findings, out),
    }
}

fn write_delimited(table: RejectTable<'_>, delimiter: u8, out: &mut impl Write) -> io::Result<()> {
    let mut dialect = table.dialect.unwrap_or(Dialect { delimiter, ..Dialect::default() });
    let mut rows = table.rows;
    if !dialect.charset.is_reversible() {
        // If the encoding cannot hold some cell, write UTF-8 with a byte order mark, which overrides the source's
        // `encoding` when the file is fed back.
        let all: Vec<RejectRow<'_>> = rows.collect();
        let cells = table.header.iter().copied().chain(all.iter().flat_map(|row| &row.cells).map(|cell| &**cell));
        if !cells.flat_map(str::chars).all(|character| character.is_ascii() || dialect.charset.has(character)) {
            dialect = Dialect { delimiter: dialect.delimiter, has_bom: true, ..Dialect::default() };
        }
        rows = Box::new(all.into_iter());
    }
    let mut writer = RowWriter::with_dialect(out, dialect);
    writer.write_row(table.header.into_iter().chain(ADDED_COLUMNS))?;
    for row in rows {
        let added = [row.line.to_string().into(), row.reasons.join("; ").into()];
        writer.write_row(row.cells.into_iter().chain(added))?;
    }
    Ok(())
}

fn write_json_lines(table: RejectTable<'_>, out: &mut impl Write) -> io::Result<()> {
    let keys = Keys::new(table.header.iter().copied().chain(ADDED_COLUMNS));
    let mut bytes = Vec::new();
    // A date, or a number with leading zeros, has no literal in JSON.
    let is_literal = |cell: &str| serde_json::from_str::<serde::de::IgnoredAny>(cell).is_ok();
    for row in table.rows {
        let cells = row.cells.iter().enumerate().map(|(position, cell)| {
            if row.typed_cells.contains(&position) && is_literal(cell) {
                Value::Literal(cell)
            } else {
                Value::Text(cell)
            }
        });
        let (line, reasons) = (row.line.to_string(), row.reasons.join("; "));
        bytes.clear();
        keys.encode(cells.chain([Value::Literal(&line), Value::Text(&reasons)]), &mut bytes);
        out.write_all(&bytes)?;
    }
    Ok(())
}
