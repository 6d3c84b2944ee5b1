//! Locates the findings on an XML file: it gives them lines, columns and full paths.

use std::io;

use hashbrown::HashMap;

use super::decision::Decision;
use super::numbering::RecordPaths;
use crate::engine::ledger::Ledger;
use crate::engine::locator;
use crate::engine::locator::Locator;
use crate::engine::pending::{FindingId, PendingFinding, See};
use crate::error::Error;
use crate::input::xml::{Position, Spot, XmlFile, first_word, lines_around, locate, locate_each};
use crate::job::session::Session;
use crate::job::transform;
use crate::libxml::dtd::in_file;
use crate::model::finding::{Excerpt, Finding};
use crate::model::findings::Findings;
use crate::model::{Origin, Place};

pub(super) fn offset(origin: Origin) -> u64 {
    if let Place::Byte(offset) = origin.place() { offset } else { 0 }
}

struct XmlLocator<'a> {
    file: &'a XmlFile,
    name: &'a str,
    positions: &'a [Position],
    lines: &'a HashMap<u64, u64>,
    paths: RecordPaths<'a>,
}

/// Locates the findings of the ledger, and keeps their order. `name` is the file name that they show.
pub(super) fn findings(
    session: &Session,
    jobs: usize,
    file: &XmlFile,
    decision: &Decision,
    name: &str,
) -> Result<Findings, Error> {
    let Decision { ledger, envelope, .. } = decision;
    if ledger.len() == 0 {
        return Ok(Findings::default());
    }
    let (positions, lines) = &places(file, ledger).map_err(Error::reading(&file.path))?;
    let new_locator = || XmlLocator { file, name, positions, lines, paths: RecordPaths::new(&envelope.tree) };
    locator::locate_all(ledger, jobs, session.excerpts, new_locator)
}

impl Locator for XmlLocator<'_> {
    fn finding(&mut self, id: FindingId, finding: PendingFinding) -> Finding {
        let (record, origin) = (finding.record, finding.origin);
        let Position { line, column, .. } = self.positions[id.index()];
        let mut finding = finding.into_finding(None);
        if let (Some(record), Some(path)) = (record, &mut finding.path) {
            self.paths.number(record, path);
        }
        if let Some((file, line)) = self.file.entity_line(origin) {
            finding.set_message(in_file(finding.typed_message(), &file, line));
        }
        Finding { file: self.name.to_owned(), line: Some(line), column: Some(column), ..finding }
    }

    fn place_of(&self, origin: Origin, _: &Finding) -> String {
        match self.file.entity_line(origin) {
            Some((file, line)) => format!("on line {line} of {}", file.display()),
            None => format!("on line {}", self.lines.get(&offset(origin)).unwrap_or(&1)),
        }
    }

    fn finish(&self, id: FindingId, finding: &mut Finding, has_excerpt: bool) -> Result<(), Error> {
        if has_excerpt && self.file.len() > 0 {
            let lines = lines_around(self.file, self.positions[id.index()]).map_err(Error::reading(&self.file.path))?;
            finding.excerpt = Some(Box::new(Excerpt::Lines(lines)));
        }
        if self.file.is_transformed {
            transform::mark(finding);
        }
        Ok(())
    }
}

/// Returns the position of each finding, and a map from offset to line for the places that findings refer to.
fn places(file: &XmlFile, ledger: &Ledger) -> io::Result<(Vec<Position>, HashMap<u64, u64>)> {
    let own =
        ledger.headers().map(|(_, finding)| Spot { offset: offset(finding.origin), attribute: finding.attribute() });
    let seen = ledger.headers().filter_map(|(_, finding)| match finding.see? {
        See::Place(origin) => Some(offset(origin)),
        See::Cause(_) => None,
    });
    let seen: Vec<u64> = seen.collect();
    let mut positions = locate(file, own.chain(seen.iter().map(|&offset| Spot { offset, attribute: None })))?;
    move_to_text(file, ledger, &mut positions)?;
    let causes = ledger.headers().filter_map(|(_, finding)| match finding.see? {
        See::Cause(cause) => Some((offset(ledger.header_of(cause).origin), &positions[cause.index()])),
        See::Place(_) => None,
    });
    let named = causes.chain(seen.into_iter().zip(&positions[ledger.len()..]));
    let lines = named.map(|(offset, position)| (offset, position.line)).collect();
    Ok((positions, lines))
}

/// A text node begins right after the previous tag, which may be many lines above its first word.
fn move_to_text(file: &XmlFile, ledger: &Ledger, positions: &mut [Position]) -> io::Result<()> {
    let mut moved = Vec::new();
    for (id, _) in ledger.headers().filter(|(_, finding)| finding.is_at_text()) {
        moved.push((first_word(file, positions[id.index()].offset)?, id.index()));
    }
    if moved.is_empty() { Ok(()) } else { locate_each(file, moved, |index, position| positions[index] = position) }
}
