//! The findings as a table, a row for each, in CSV or in a workbook. No cell is a formula.

use std::borrow::Cow;
use std::io::{self, Write};

use super::place;
use super::summary::{Summary, Topic};
use crate::model::causes::{self, Cause};
use crate::model::finding::Finding;
use crate::model::outcome::Outcome;
use crate::output::{Book, Cell, CellStyle, RowWriter, Sheets, fitted};

const HEADER: [&str; 11] =
    ["severity", "rule", "file", "line", "column", "cell", "field", "record", "path", "value", "message"];
const INPUT_HEADER: [&str; 6] = ["input", "read", "valid", "rejected", "skipped", "result"];
const CAUSE_HEADER: [&str; 5] = ["count", "severity", "rule", "field", "cause"];

/// In the order of [`HEADER`].
fn texts(finding: &Finding) -> [Cow<'_, str>; 11] {
    let Finding { severity, rule, file, line, column, cell, key, field, record, path, value, message, .. } = finding;
    let [line, column] = [line, column].map(|number| number.map_or(Cow::default(), |number| number.to_string().into()));
    let [cell, field, record, path, value] = [if cell.is_some() { cell } else { key }, field, record, path, value]
        .map(|text| text.as_deref().unwrap_or_default().into());
    [severity.name().into(), rule.into(), file.into(), line, column, cell, field, record, path, value, message.into()]
}

pub(super) fn write_csv(outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    let mut writer = RowWriter::new(out);
    writer.write_row(HEADER)?;
    outcome.each_finding().try_for_each(|finding| writer.write_row(texts(&finding)))
}

/// A sheet each for the findings, the totals of each input, the causes, and the summary.
pub(super) fn write_xlsx(outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    let mut book = Book::new()?;
    let mut findings = Sheets::new(&mut book, "Findings", &[&HEADER[..], &["place"]].concat())?;
    for finding in outcome.each_finding() {
        let texts = texts(&finding);
        let texts = texts.each_ref().map(|text| fitted(text, "…"));
        let place = place::in_words(&finding);
        let place = fitted(&place, "…");
        let cell = |column: usize| match (HEADER[column], &texts[column]) {
            ("line" | "column", text) if let Ok(number) = text.parse() => Cell::count(number),
            ("message", text) => Cell::Text(text, CellStyle::Prose),
            (_, text) => Cell::Text(text, CellStyle::Plain),
        };
        let cells: [Cell<'_>; 12] = std::array::from_fn(|column| {
            if column < HEADER.len() { cell(column) } else { Cell::Text(&place, CellStyle::Plain) }
        });
        findings.write_row(&mut book, &cells)?;
    }
    findings.finish(&mut book)?;

    let mut inputs = Sheets::new(&mut book, "Inputs", &INPUT_HEADER)?;
    for input in &outcome.inputs {
        let [read, valid, rejected, skipped] =
            [input.read(), input.valid, input.rejected, input.skipped].map(Cell::count);
        let result =
            input.how_it_passed().map_or(Cell::Text("FAILED", CellStyle::Bad), |how| Cell::Text(how, CellStyle::Plain));
        inputs.write_row(
            &mut book,
            &[Cell::Text(&input.file, CellStyle::Plain), read, valid, rejected, skipped, result],
        )?;
    }
    inputs.finish(&mut book)?;
    write_causes(outcome, &mut book)?;
    write_summary(outcome, &mut book)?;

    // The workbook's writer must be one that can go to another thread.
    let mut bytes = Vec::new();
    book.save(&mut bytes)?;
    out.write_all(&bytes)
}

fn write_summary(outcome: &Outcome, book: &mut Book) -> io::Result<()> {
    let summary = Summary::new(outcome, &str::to_owned);
    let mut sheets = Sheets::new(book, "Summary", &["topic", "summary"])?;
    let verdict = Topic { name: summary.verdict().title(), sentences: vec![summary.headline()] };
    for Topic { name, sentences } in [verdict].into_iter().chain(summary.topics(&[])) {
        for sentence in &sentences {
            let sentence = fitted(sentence, "…");
            sheets.write_row(book, &[Cell::Text(name, CellStyle::Plain), Cell::Text(&sentence, CellStyle::Prose)])?;
        }
    }
    sheets.finish(book)
}

fn write_causes(outcome: &Outcome, book: &mut Book) -> io::Result<()> {
    let mut sheets = Sheets::new(book, "Causes", &CAUSE_HEADER)?;
    for Cause { title, members, first, .. } in causes::of(outcome.findings.packed()) {
        let severity = first.severity.to_string();
        let texts = [&*severity, &first.rule, first.field.as_deref().unwrap_or_default(), &title];
        let texts = texts.map(|text| fitted(text, "…"));
        let [severity, rule, field, title] = texts.each_ref().map(|text| Cell::Text(text, CellStyle::Prose));
        sheets.write_row(book, &[Cell::count(members.len() as u64), severity, rule, field, title])?;
    }
    sheets.finish(book)
}
