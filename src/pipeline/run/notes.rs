//! Notes on generated XML, and how they lead back to the source cells.

use super::append::Places;
use crate::finding::{Excerpt, Finding};
use crate::generate::{Flaw, FlawKind, Generator, Omission, row_of};
use crate::pipeline::excerpts::{self, Excerpts};
use crate::pipeline::ledger::{Ledger, Note, NoteId, clipped};
use crate::record::{NodeId, Origin, Paths, Place, Wording};
use crate::wording::quoted;

/// Notes each row fault, and rejects the records that it touches. Returns the notes in the order of the faults.
pub(super) fn reject_faulty_rows(generator: &Generator<'_>, ledger: &mut Ledger) -> Vec<NoteId> {
    let faults = generator.sources.faults().iter();
    let notes = faults.map(|fault| Note {
        value: fault.value.as_deref().map(clipped),
        ..Note::error(fault.rule, fault.origin, fault.wording.clone())
    });
    let notes: Vec<NoteId> = notes.filter_map(|note| ledger.add(note)).collect();
    for record in generator.all_records().filter(|_| !notes.is_empty()) {
        if let Some(&fault) = generator.faults_of_record(record).first() {
            ledger.reject(record, notes[fault]);
        }
    }
    notes
}

/// Adds the flaws to what the checks noted about the same nodes, and drops the notes that only follow from them.
pub(super) fn amend(notes: &mut Vec<(NodeId, Note)>, flaws: &[Flaw], omissions: &[Omission], paths: &Paths<'_>) {
    for (node, note) in notes.iter_mut() {
        let Some(missing) = &note.missing else { continue };
        let local = |step: &str| step.rsplit([':', '@']).next().map(str::to_owned);
        let omitted = |step| {
            omissions.iter().find(|omission| {
                omission.parent == *node && local(step).as_deref() == Some(omission.name.local().as_str())
            })
        };
        if let Some(omission) = missing.rsplit('/').find_map(omitted) {
            note.origin = omission.origin;
        }
    }
    if flaws.is_empty() {
        return;
    }
    let follows: hashbrown::HashSet<(NodeId, bool)> =
        flaws.iter().map(|flaw| (flaw.node, matches!(flaw.kind, FlawKind::Required))).collect();
    notes.retain(|(node, note)| {
        !(follows.contains(&(*node, false)) || (follows.contains(&(*node, true)) && &*note.rule == "xsd"))
    });
    let mut seen = hashbrown::HashSet::new();
    for flaw in flaws {
        let note = note_of_flaw(flaw, paths);
        // One cell that is written twice is one thing to fix.
        if seen.insert((flaw.origin, note.message(None))) {
            notes.push((flaw.node, note));
        }
    }
}

fn note_of_flaw(flaw: &Flaw, paths: &Paths<'_>) -> Note {
    let (rule, wording, value, record) = match flaw.kind.clone() {
        FlawKind::Required => {
            let complaint = format!("is blank, but the XSD requires {}", paths.tree().name(flaw.node));
            ("xsd", Wording::AboutValue(complaint), Some(String::new()), None)
        }
        FlawKind::Unbuilt { rule, wording, value } => (rule, wording, value, None),
        FlawKind::InRecord { record, wording, value } => ("source", wording, value, Some(record)),
    };
    Note {
        path: paths.of(flaw.node),
        value: value.as_deref().map(clipped),
        record,
        ..Note::error(rule, flaw.origin, wording)
    }
}

/// The file and line that an origin lies on.
fn line_of(generator: &Generator<'_>, origin: Origin) -> (String, Option<u64>) {
    let template = || generator.template_file().display().to_string();
    match (row_of(origin), origin.place()) {
        (Some(row), _) => {
            let table = &generator.sources[row.source].table;
            (table.file().display().to_string(), Some(table.line(row.row)))
        }
        (None, Place::TemplateLine(line)) => (template(), Some(u64::from(line))),
        (None, _) => (template(), None),
    }
}

/// One for each note, in the same order.
pub(super) fn findings(
    generator: &Generator<'_>,
    ledger: &Ledger,
    existing: &Places,
    excerpts: Excerpts,
) -> Vec<Finding> {
    let place_of = |origin| existing.line_of(origin).unwrap_or_else(|| line_of(generator, origin));
    let finding = |note: &Note| {
        let (file, line) = place_of(note.origin);
        let address =
            |column| row_of(note.origin).and_then(|row| generator.sources[row.source].table.address(row.row, column));
        let Place::Cell(cell) = note.origin.place() else {
            return Finding { file, line, cell: address(None), ..note.finding(note.node_name()) };
        };
        let (name, column, as_it_came) = generator.sources.describe(cell);
        let mut finding = Finding { file, line, column, cell: address(column), ..note.finding(Some(name)) };
        // What is complained of may be another text than the cell's.
        if let (Wording::AboutValue(complaint), Some(value), Some(came)) = (&note.wording, &note.value, as_it_came)
            && let Some(rest) = complaint.strip_prefix(&format!("is {}", quoted(value)))
            && value.trim() != clipped(came).trim()
        {
            if generator.sources.is_value_of(cell, value) {
                finding.message = format!("{name} is {}, read as {}{rest}", quoted(came), quoted(value));
            } else if let Some(node) = note.node_name().filter(|_| !came.contains(value.as_str())) {
                finding.message = match node == name {
                    true => format!("{name} is {}, written as {}{rest}", quoted(came), quoted(value)),
                    false => format!("{node} (made with {name}) {complaint}"),
                };
            }
        }
        Finding { value: as_it_came.map(clipped).or(finding.value.clone()), ..finding }
    };
    let mut findings: Vec<Finding> = ledger.notes().map(|(_, note)| finding(note)).collect();
    existing.add_columns(&mut findings);
    ledger.link(&mut findings, |origin, from| match place_of(origin) {
        (file, Some(line)) if file == from.file => format!("on line {line}"),
        (file, Some(line)) => format!("on line {line} of {file}"),
        (file, None) => format!("in {file}"),
    });
    add_excerpts(generator, ledger, &excerpts.among(&findings), &mut findings);
    for ((_, note), finding) in ledger.notes().zip(&mut findings) {
        let key = row_of(note.origin).and_then(|row| generator.sources[row.source].table.key(row.row));
        finding.key = key.as_deref().map(clipped);
        if let Place::Cell(cell) = note.origin.place()
            && let Some((line, column)) = generator.sources[cell.row.source].table.place(cell.row.row, cell.column)
        {
            (finding.line, finding.column) = (Some(line), Some(column));
        }
    }
    findings
}

fn add_excerpts(generator: &Generator<'_>, ledger: &Ledger, chosen: &[usize], findings: &mut [Finding]) {
    let headers: Vec<_> = generator.sources.iter().map(|(_, source)| source.table.headers().into()).collect();
    let rows: Vec<_> = ledger.notes().map(|(_, note)| row_of(note.origin)).collect();
    for (index, row) in chosen.iter().filter_map(|&index| Some((index, rows[index]?))) {
        let table = &generator.sources[row.source].table;
        let at_fault = findings[index].column.map(|number| table.position_of(number));
        let excerpt = excerpts::row(table, &headers[row.source.index()], row.row, at_fault);
        findings[index].excerpt = Some(Box::new(Excerpt::Row(excerpt)));
    }
}
