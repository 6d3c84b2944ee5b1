//! Turns the notes on an XML file into findings, with lines, columns and whole paths.

use std::io;

use hashbrown::HashMap;

use super::file::Reading;
use super::numbering::RecordPaths;
use crate::finding::{Excerpt, Finding};
use crate::pipeline::excerpts::Excerpts;
use crate::pipeline::ledger::{Ledger, See};
use crate::pipeline::transform;
use crate::read::{Position, Spot, XmlFile, lines_around, locate};
use crate::record::{Origin, Place};

pub(super) fn offset(origin: Origin) -> u64 {
    if let Place::Byte(offset) = origin.place() { offset } else { 0 }
}

/// One for each note, in the same order. The notes give up their words and values.
pub(super) fn of(file: &XmlFile, reading: &mut Reading, name: &str, excerpts: Excerpts) -> io::Result<Vec<Finding>> {
    let Reading { ledger, envelope, .. } = reading;
    if ledger.len() == 0 {
        return Ok(Vec::new());
    }
    let (positions, lines) = places(file, ledger)?;
    let mut paths = RecordPaths::new(&envelope.tree);
    let mut findings = Vec::with_capacity(ledger.len());
    for (note, position) in ledger.notes_mut().iter_mut().zip(&positions) {
        let (line, column) = (Some(position.line), Some(position.column));
        let mut finding = Finding { file: name.to_owned(), line, column, ..note.take_finding() };
        note.record.zip(finding.path.as_mut()).into_iter().for_each(|(record, path)| paths.number(record, path));
        findings.push(finding);
    }
    for index in excerpts.among(&findings).into_iter().filter(|_| file.len() > 0) {
        findings[index].excerpt = Some(Box::new(Excerpt::Lines(lines_around(file, positions[index])?)));
    }
    ledger.link(&mut findings, |origin, _| format!("on line {}", lines.get(&offset(origin)).unwrap_or(&1)));
    findings.iter_mut().filter(|_| file.is_transformed).for_each(transform::mark);
    Ok(findings)
}

/// The position of each note, and by offset the line of each place that a note refers to.
fn places(file: &XmlFile, ledger: &Ledger) -> io::Result<(Vec<Position>, HashMap<u64, u64>)> {
    let own = ledger.notes().map(|(_, note)| Spot {
        offset: offset(note.origin),
        attribute: note.path.rsplit_once('@').map(|(_, name)| name),
    });
    let seen = ledger.notes().filter_map(|(_, note)| match note.see? {
        See::Place(origin) => Some(Spot { offset: offset(origin), attribute: None }),
        See::Cause(_) => None,
    });
    let spots: Vec<Spot<'_>> = own.chain(seen).collect();
    let positions = locate(file, &spots)?;
    let causes = ledger.notes().filter_map(|(_, note)| match note.see? {
        See::Cause(cause) => Some(cause.index()),
        See::Place(_) => None,
    });
    let lines =
        causes.chain(ledger.len()..spots.len()).map(|index| (spots[index].offset, positions[index].line)).collect();
    Ok((positions, lines))
}
