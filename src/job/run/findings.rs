//! Locates the findings on generated XML in the source cells that they come from.

use std::sync::Arc;

use super::Run;
use super::append::Places;
use crate::engine::ledger::Ledger;
use crate::engine::locator::Locator;
use crate::engine::pending::{FindingId, PendingFinding, clipped};
use crate::engine::{excerpts, locator};
use crate::error::Error;
use crate::generate::{Generator, TemplateLine, row_of};
use crate::model::finding::{Excerpt, Finding};
use crate::model::findings::Findings;
use crate::model::message::{Message, message};
use crate::model::{CellId, Origin, Place, RowId, Wording};

#[derive(Clone, Copy)]
struct CellLocator<'a> {
    generator: &'a Generator<'a>,
    ledger: &'a Ledger,
    existing: &'a Places,
    /// The file names of each source.
    files: &'a [Vec<String>],
    headers: &'a [Arc<[String]>],
}

/// Locates the findings of the ledger, and keeps their order.
pub(super) fn locate(run: Run<'_>, ledger: &Ledger, existing: &Places) -> Result<Findings, Error> {
    if ledger.len() == 0 {
        return Ok(Findings::default());
    }
    let tables = run.generator.sources.iter().map(|(_, source)| &source.table);
    let (files, headers): (Vec<_>, Vec<_>) = tables
        .map(|table| {
            (table.files().iter().map(|(file, _)| file.display().to_string()).collect(), Arc::from(table.headers()))
        })
        .unzip();
    let locator = CellLocator { generator: run.generator, ledger, existing, files: &files, headers: &headers };
    locator::locate_all(ledger, run.session.jobs, run.session.excerpts, || locator)
}

impl CellLocator<'_> {
    /// The file and line that an origin lies on.
    fn line_of(&self, origin: Origin) -> (String, Option<u64>) {
        let template = self.generator.template_files();
        self.existing.line_of(origin).unwrap_or_else(|| match (row_of(origin), origin.place()) {
            (Some(row), _) => {
                let table = &self.generator.sources[row.source].table;
                (self.files[row.source.index()][table.file_index(row.row)].clone(), Some(table.line(row.row)))
            }
            (None, Place::TemplateLine(line)) => {
                let (file, line) = template.place(TemplateLine(line));
                (file.display().to_string(), Some(line))
            }
            (None, _) => (template.main().display().to_string(), None),
        })
    }

    fn of_cell(&self, cell: CellId, finding: PendingFinding) -> Finding {
        let (name, column, original_text) = self.generator.sources.describe(cell);
        let message = original_text.and_then(|cell_text| self.reworded(cell, &finding, name, cell_text));
        let mut finding = finding.into_finding(Some(name));
        if let Some(message) = message {
            finding.set_message(message);
        }
        let value = original_text.map(clipped).or(finding.value);
        Finding { column, value, ..finding }
    }

    /// Rewords the message if the value that it is about differs from the text in the cell.
    fn reworded(&self, cell: CellId, finding: &PendingFinding, name: &str, cell_text: &str) -> Option<Message> {
        let Wording { message: problem, follows_name: true } = &finding.wording else { return None };
        let value = finding
            .value
            .as_deref()
            .filter(|&value| value != cell_text && value.trim() != clipped(cell_text).trim())?;
        let rest = problem.after_value(value)?;
        if self.generator.sources.is_value_of(cell, value) {
            return Some(message!(
                "{} is {}, read as {}{}",
                name,
                Message::value(cell_text),
                Message::value(value),
                rest
            ));
        }
        if cell_text.contains(value) {
            return None;
        }
        let node = finding.node_name()?;
        Some(if node == name {
            message!("{} is {}, written as {}{}", name, Message::value(cell_text), Message::value(value), rest)
        } else {
            message!("{} (made with {}) {}", node, name, problem)
        })
    }
}

impl Locator for CellLocator<'_> {
    fn finding(&mut self, id: FindingId, finding: PendingFinding) -> Finding {
        let origin = finding.origin;
        let mut finding = match origin.place() {
            Place::Cell(cell) => self.of_cell(cell, finding),
            _ => finding.into_finding(None),
        };
        (finding.file, finding.line) = self.line_of(origin);
        if let Some(RowId { source, row }) = row_of(origin) {
            let table = &self.generator.sources[source].table;
            finding.row = table.row_number(row);
            finding.cell = table.address(row, finding.column);
            finding.header = finding.column.map(|number| table.header_of(row, number).into());
        }
        if let Some(position) = self.existing.position_of(id) {
            (finding.line, finding.column) = (Some(position.line), Some(position.column));
        }
        finding
    }

    fn place_of(&self, origin: Origin, from: &Finding) -> String {
        match self.line_of(origin) {
            (file, Some(line)) if file == from.file => format!("on line {line}"),
            (file, Some(line)) => format!("on line {line} of {file}"),
            (file, None) => format!("in {file}"),
        }
    }

    fn finish(&self, id: FindingId, finding: &mut Finding, has_excerpt: bool) -> Result<(), Error> {
        let origin = self.ledger.header_of(id).origin;
        let Some(row) = row_of(origin) else { return Ok(()) };
        let table = &self.generator.sources[row.source].table;
        if has_excerpt {
            let bad_cell = finding.column.map(|number| table.position_of(row.row, number));
            let excerpt = excerpts::row(table, &self.headers[row.source.index()], row.row, bad_cell);
            finding.excerpt = Some(Box::new(Excerpt::Row(excerpt)));
        }
        finding.key = table.key(row.row).as_deref().map(clipped);
        if let Place::Cell(cell) = origin.place()
            && let Some((line, column)) = table.place(row.row, cell.column)
        {
            (finding.line, finding.column, finding.header) = (Some(line), Some(column), None);
        }
        Ok(())
    }
}
