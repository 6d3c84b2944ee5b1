//! Turns the notes on an XML file into findings, with lines, columns and whole paths.

use std::io;

use hashbrown::HashMap;

use super::file::Reading;
use crate::finding::{Excerpt, Finding};
use crate::pipeline::excerpts::Excerpts;
use crate::pipeline::judge::records_under;
use crate::pipeline::ledger::{Note, See};
use crate::pipeline::transform;
use crate::read::{Spot, XmlFile, lines_around, locate};
use crate::record::{NodeId, Numbering, Origin, Paths, Place};

fn offset(origin: Origin) -> u64 {
    if let Place::Byte(offset) = origin.place() { offset } else { 0 }
}

/// One for each note, in the same order.
pub(super) fn of(file: &XmlFile, reading: &Reading, name: &str, excerpts: Excerpts) -> io::Result<Vec<Finding>> {
    let notes: Vec<&Note> = reading.ledger.notes().map(|(_, note)| note).collect();
    if notes.is_empty() {
        return Ok(Vec::new());
    }
    let own = notes
        .iter()
        .map(|note| Spot { offset: offset(note.origin), attribute: note.path.rsplit_once("/@").map(|(_, name)| name) });
    let seen = notes.iter().filter_map(|note| match note.see {
        Some(See::Place(origin)) => Some(Spot { offset: offset(origin), attribute: None }),
        _ => None,
    });
    let spots: Vec<Spot<'_>> = own.chain(seen).collect();
    let positions = locate(file, &spots)?;

    let tree = &reading.envelope.tree;
    let (plain, numbered) = (Paths::new(tree, Numbering::None), Paths::new(tree, Numbering::All));
    let holders: Vec<NodeId> = records_under(tree, NodeId::DOCUMENT).map(|(node, _)| node).collect();
    let mut findings = Vec::with_capacity(notes.len());
    for (note, position) in notes.iter().zip(&positions) {
        let mut finding = Finding {
            file: name.to_owned(),
            line: Some(position.line),
            column: Some(position.column),
            ..note.finding(note.node_name())
        };
        // A batch does not know how many records came before it.
        if let Some((record, &holder)) = note.record.and_then(|record| Some((record, holders.get(record as usize)?)))
            && let Some(inside) =
                finding.path.as_deref().and_then(|path| path.strip_prefix(&plain.of_record(holder, record)))
            && (inside.is_empty() || inside.starts_with('/'))
        {
            finding.path = Some(numbered.of_record(holder, record) + inside);
        }
        findings.push(finding);
    }
    for index in excerpts.among(&findings).into_iter().filter(|_| file.len() > 0) {
        findings[index].excerpt = Some(Box::new(Excerpt::Lines(lines_around(file, positions[index])?)));
    }
    let lines: HashMap<u64, u64> =
        spots.iter().zip(&positions).map(|(spot, position)| (spot.offset, position.line)).collect();
    reading.ledger.link(&mut findings, |origin, _| format!("on line {}", lines.get(&offset(origin)).unwrap_or(&1)));
    findings.iter_mut().filter(|_| file.is_transformed).for_each(transform::mark);
    Ok(findings)
}
