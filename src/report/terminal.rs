//! The report for a terminal: each finding above its source, with a marker and in colour.

use std::io::{self, Write};

use annotate_snippets::renderer::{AnsiColor, Style};
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::text::{self, place_in, printable};
use crate::model::finding::{Excerpt, Finding, Lines, Row, Severity};
use crate::model::outcome::Outcome;

const BETWEEN_CELLS: &str = " | ";

/// A screen to print an [`Outcome`] on. Findings have their source if the run had
/// [`Options::excerpts`](crate::Options::excerpts).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Terminal {
    /// In characters. A longer line of source is cut around its marker.
    pub width: usize,
    /// Whether to write escape codes for colour.
    pub colour: bool,
}

impl Terminal {
    /// Prints the first findings, the totals, and the verdict.
    pub fn write(self, outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
        self.write_findings(outcome, out)?;
        text::write_totals(outcome, out)?;
        let colour = if outcome.passed() { AnsiColor::Green } else { AnsiColor::Red };
        writeln!(out, "{}", self.painted(colour.on_default(), &text::verdict(outcome)))
    }

    /// Prints the first findings, errors before warnings.
    pub fn write_findings(self, outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
        text::write_first(outcome, out, |finding| self.headline(finding) + &self.source(finding).unwrap_or_default())
    }

    fn painted(self, style: Style, text: &str) -> String {
        let style = if self.colour { style.bold() } else { Style::new() };
        format!("{style}{}{style:#}", printable(text))
    }

    /// The line that a log gets.
    fn headline(self, finding: &Finding) -> String {
        let colour = if finding.severity == Severity::Error { AnsiColor::BrightRed } else { AnsiColor::Yellow };
        let place = self.painted(Style::new(), &place_in(&finding.file, finding));
        let kind = self.painted(colour.on_default(), &format!("{}[{}]", finding.severity, finding.rule));
        format!("{place}: {kind}: {}\n", printable(&text::reason(finding)))
    }

    fn source(self, finding: &Finding) -> Option<String> {
        let line = finding.line?;
        let Lines { before, marked, after, .. } = match finding.excerpt.as_deref()? {
            Excerpt::Lines(lines) => text::printable_lines(lines),
            Excerpt::Row(row) => row_as_line(row, line),
        };
        let before = before.rsplit('\n').next()?;
        let after = after.split('\n').next()?;
        let marker = AnnotationKind::Primary.span(before.len()..before.len() + marked.len());
        let snippet = Snippet::source([before, &marked, after].concat()).line_start(line as usize).annotation(marker);
        let level = if finding.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
        let renderer = if self.colour { Renderer::styled() } else { Renderer::plain() }.term_width(self.width);
        Some(renderer.render(&[Group::with_level(level).element(snippet)]) + "\n")
    }
}

/// With no cell at fault, the whole row is marked.
fn row_as_line(row: &Row, line: u64) -> Lines {
    let cells: Vec<String> = row.cells.iter().map(|cell| printable(cell)).collect();
    let marked = row.marked.filter(|&cell| cell < cells.len()).map_or(0..cells.len(), |cell| cell..cell + 1);
    Lines {
        first_line: line,
        before: cells[..marked.start].iter().flat_map(|cell| [cell, BETWEEN_CELLS]).collect(),
        marked: cells[marked.clone()].join(BETWEEN_CELLS),
        after: cells[marked.end..].iter().flat_map(|cell| [BETWEEN_CELLS, cell]).collect(),
    }
}
