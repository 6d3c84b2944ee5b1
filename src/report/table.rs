//! The findings as a table, a row for each, in CSV or in a workbook. No cell is a formula.

use std::io::{self, Write};

use crate::causes::{self, Cause};
use crate::finding::Finding;
use crate::outcome::Outcome;
use crate::sink::{Book, Cell, Look, RowWriter, Sheets, fitted};

const HEADER: [&str; 11] =
    ["severity", "rule", "file", "line", "column", "cell", "field", "record", "path", "value", "message"];
const INPUT_HEADER: [&str; 6] = ["input", "read", "valid", "rejected", "skipped", "result"];
const CAUSE_HEADER: [&str; 5] = ["count", "severity", "rule", "field", "cause"];

/// In the order of [`HEADER`].
fn texts(finding: &Finding) -> [String; 11] {
    let Finding { severity, rule, file, line, column, cell, field, record, path, value, message, .. } = finding.clone();
    let [line, column] = [line, column].map(|number| number.map(|number| number.to_string()));
    let cell = cell.or(finding.key.clone());
    let [line, column, cell, field, record, path, value] =
        [line, column, cell, field, record, path, value].map(Option::unwrap_or_default);
    [severity.to_string(), rule, file, line, column, cell, field, record, path, value, message]
}

pub(super) fn write_csv(outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    let mut writer = RowWriter::new(out);
    writer.write_row(HEADER)?;
    outcome.findings.iter().try_for_each(|finding| writer.write_row(texts(finding)))
}

/// A sheet each for the findings, the totals of each input, and the causes.
pub(super) fn write_xlsx(outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    let mut book = Book::new()?;
    let mut findings = Sheets::new(&mut book, "Findings", &HEADER)?;
    for finding in &outcome.findings {
        let texts = texts(finding).map(|text| fitted(&text, "…").into_owned());
        let cells = HEADER.iter().zip(&texts).map(|(&name, text)| match (name, text.parse()) {
            ("line" | "column", Ok(number)) => Cell::count(number),
            ("message", _) => Cell::Text(text, Look::Prose),
            _ => Cell::Text(text, Look::Plain),
        });
        findings.write_row(&mut book, &cells.collect::<Vec<_>>())?;
    }
    findings.finish(&mut book)?;

    let mut inputs = Sheets::new(&mut book, "Inputs", &INPUT_HEADER)?;
    for input in &outcome.inputs {
        let [read, valid, rejected, skipped] =
            [input.read(), input.valid, input.rejected, input.skipped].map(Cell::count);
        let result = if input.passed { Cell::Text("passed", Look::Plain) } else { Cell::Text("FAILED", Look::Bad) };
        inputs.write_row(&mut book, &[Cell::Text(&input.file, Look::Plain), read, valid, rejected, skipped, result])?;
    }
    inputs.finish(&mut book)?;
    write_causes(outcome, &mut book)?;

    // The workbook's writer must be one that can go to another thread.
    let mut bytes = Vec::new();
    book.save(&mut bytes)?;
    out.write_all(&bytes)
}

fn write_causes(outcome: &Outcome, book: &mut Book) -> io::Result<()> {
    let mut sheets = Sheets::new(book, "Causes", &CAUSE_HEADER)?;
    for Cause { title, members, first } in causes::of(&outcome.findings) {
        let severity = first.severity.to_string();
        let texts = [&*severity, &first.rule, first.field.as_deref().unwrap_or_default(), &title];
        let texts = texts.map(|text| fitted(text, "…"));
        let [severity, rule, field, title] = texts.each_ref().map(|text| Cell::Text(text, Look::Prose));
        sheets.write_row(book, &[Cell::count(members.len() as u64), severity, rule, field, title])?;
    }
    sheets.finish(book)
}
