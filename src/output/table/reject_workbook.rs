//! The workbook that an analyst fixes rejects in: a summary by cause, then a sheet for each source.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::io::{self, Write};
use std::path::Path;

use compact_str::CompactString;
use hashbrown::HashMap;

use super::workbook::{Book, Cell, CellStyle, Sheets, failure, fitted};
use super::{RejectRow, RejectTable, RowsKind};
use crate::input::table::feedback::{ADDED_COLUMNS, SUMMARY_SHEETS, UNUSABLE_CELL};
use crate::input::table::looks_grouped;
use crate::model::causes::cause_key;
use crate::model::finding::{Finding, Severity};
use crate::model::wording::counted;

const MOST_CAUSES: usize = 1000;
const SUMMARY_WIDTHS: [u8; 6] = [26, 10, 22, 22, 16, 74];
const ADVICE_ON_ROWS: [&str; 3] = [
    "Each sheet holds rejected rows as they came. Red cells are at fault, and the last column says why.",
    "A row with no red cell has a fault as a whole, or belongs to a record that another row spoiled.",
    "Fix the cells, leave the sheet names, the header and the last two columns as they are, and save.",
];
const ADVICE_ON_RECORDS: [&str; 3] = [
    "Each row shows a rejected record of an XML file. Red cells are at fault, and the last column says why.",
    "A row with no red cell has a fault as a whole, in a value that has no column, or in the XML around it.",
    "Fix the XML file, where _line says the record starts, and check it again. This workbook is not read back.",
];
const ADVICE_ON_SKIPPED: [&str; 3] = [
    "Each sheet holds skipped rows as they came, and the last column says what left them out.",
    "They are in no valid output of this run, and count as no rejects.",
    "Nothing needs fixing, unless a row here should have gone out.",
];

/// The errors of one cause in one table.
struct Cause {
    first: Finding,
    count: u64,
}

pub(super) fn write(
    tables: Vec<RejectTable<'_>>,
    findings: impl IntoIterator<Item = Finding>,
    out: impl Write + Send,
) -> io::Result<()> {
    let mut book = Book::new()?;
    let [usual, other] = SUMMARY_SHEETS;
    let is_taken = tables.iter().any(|table| table.name.eq_ignore_ascii_case(usual));
    let summary = book.add_sheet(if is_taken { other } else { usual }, 1)?;
    let kind = tables.first().map_or(RowsKind::Rejected, |table| table.kind);
    let mut totals = Vec::new();
    for table in tables {
        let header: Vec<&str> = table.header.into_iter().chain(ADDED_COLUMNS).collect();
        let mut sheets = Sheets::new(&mut book, table.name, &header)?;
        let mut count = 0;
        for row in table.rows {
            write_row(&mut book, &mut sheets, &row)?;
            count += 1;
        }
        sheets.finish(&mut book)?;
        totals.push((table.name, count));
    }
    write_summary(&mut book, summary, kind, &totals, &causes(findings))?;
    book.save(out)
}

fn write_row(book: &mut Book, sheets: &mut Sheets, row: &RejectRow<'_>) -> io::Result<()> {
    // A cell that had to be cut must not feed back as if it were whole.
    let texts: Vec<Cow<str>> = row.cells.iter().map(|cell| fitted(cell, UNUSABLE_CELL)).collect();
    let cells = texts.iter().enumerate().map(|(position, text)| {
        let is_bad = row.bad_cells.contains(&position) || matches!(text, Cow::Owned(_));
        let look = if is_bad { CellStyle::Bad } else { CellStyle::Plain };
        // As text, `1.234` could be read back as 1234. As a number, `1.230` would lose a decimal place.
        let stays_number = row.typed_cells.contains(&position) && looks_grouped(text) && !text.ends_with('0');
        let number = stays_number.then(|| text.parse().ok()).flatten();
        number.map_or(Cell::Text(text, look), |number| Cell::Number(number, look))
    });
    let reasons = row.reasons.join("\n");
    let reasons = fitted(&reasons, "…");
    sheets.write_row(
        book,
        &cells.chain([Cell::count(row.line), Cell::Text(&reasons, CellStyle::Prose)]).collect::<Vec<_>>(),
    )
}

/// Groups the errors by cause, with the most common first.
fn causes(findings: impl IntoIterator<Item = Finding>) -> Vec<Cause> {
    let mut causes = Vec::new();
    let mut positions = HashMap::new();
    for finding in findings.into_iter().filter(|finding| finding.severity == Severity::Error) {
        let sheet = finding.cell.as_ref().and_then(|cell| cell.rsplit_once('!')).map(|(sheet, _)| sheet);
        let texts = [Some(&*finding.file), sheet, Some(&finding.rule), finding.field.as_deref()];
        let key = (texts.map(|text| text.map(CompactString::from)), cause_key(&finding));
        let position = *positions.entry(key).or_insert(causes.len());
        if position == causes.len() {
            causes.push(Cause { first: finding.clone(), count: 0 });
        }
        let cause = &mut causes[position];
        cause.count += 1;
        if finding.line < cause.first.line {
            cause.first = finding;
        }
    }
    causes.sort_by_cached_key(|Cause { first, count }| {
        (Reverse(*count), first.file.clone(), first.line, first.column, first.rule.clone())
    });
    causes
}

fn write_summary(
    book: &mut Book,
    sheet: usize,
    kind: RowsKind,
    totals: &[(&str, u64)],
    causes: &[Cause],
) -> io::Result<()> {
    for (column, width) in (0..).zip(SUMMARY_WIDTHS) {
        book.sheet(sheet)?.set_screen_gridlines(false).set_column_width(column, width).map_err(failure)?;
    }
    let mut rows = 0..;
    let mut add = |cells: &[Cell<'_>]| book.write_row(sheet, rows.next().expect("the range has no end"), cells);
    let heading = |name| Cell::Text(name, CellStyle::Header);
    let (noun, advice) = match kind {
        RowsKind::Rejected => ("rejected row", ADVICE_ON_ROWS),
        RowsKind::RejectedRecords => ("rejected row", ADVICE_ON_RECORDS),
        RowsKind::Skipped => ("skipped row", ADVICE_ON_SKIPPED),
    };
    let total: u64 = totals.iter().map(|(_, count)| count).sum();
    add(&[Cell::Text(&counted(total as usize, noun), CellStyle::Title)])?;
    for advice in advice {
        add(&[Cell::Text(advice, CellStyle::Plain)])?;
    }
    add(&[])?;
    add(&["Sheet", "Rows"].map(heading))?;
    for &(name, count) in totals {
        add(&[Cell::Text(name, CellStyle::Plain), Cell::count(count)])?;
    }
    if kind == RowsKind::Skipped {
        return Ok(());
    }
    add(&[])?;
    add(&["File", "Errors", "Field", "Rule", "First at", "Example"].map(heading))?;
    for Cause { first, count } in causes.iter().take(MOST_CAUSES) {
        let file = Path::new(&first.file).file_name().unwrap_or_default().to_string_lossy();
        let place = first.cell.clone().or(first.line.map(|line| format!("line {line}"))).unwrap_or_default();
        let texts = [&*file, first.field.as_deref().unwrap_or_default(), &first.rule, &place, &first.message];
        let texts = texts.map(|text| fitted(text, "…"));
        let [file, field, rule, place, message] = texts.each_ref().map(|text| Cell::Text(text, CellStyle::Prose));
        add(&[file, Cell::count(*count), field, rule, place, message])?;
    }
    match causes.len().saturating_sub(MOST_CAUSES) {
        0 => Ok(()),
        more => add(&[Cell::Text(
            &format!("and {}; a report lists them all", counted(more, "rarer cause")),
            CellStyle::Plain,
        )]),
    }
}
