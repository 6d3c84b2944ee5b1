//! Notes on generated XML that no check makes: faulty rows, and what could not be built.

use crate::engine::ledger::Ledger;
use crate::engine::note::{Note, NoteId, clipped};
use crate::generate::{Flaw, FlawKind, Generator, Omission, Refusal};
use crate::job::once;
use crate::model::message::message;
use crate::model::{NodeId, Paths, Wording};

/// Notes each row fault, and rejects the records that it touches and those that `once` refuses. Returns the notes in the order of the faults.
pub(super) fn reject_faulty_rows(generator: &Generator<'_>, ledger: &mut Ledger) -> Vec<NoteId> {
    let faults = generator.sources.faults().iter();
    let notes = faults.map(|fault| Note {
        value: fault.value.as_deref().map(clipped),
        ..Note::error(fault.rule, fault.origin, fault.wording)
    });
    let notes: Vec<NoteId> = notes.filter_map(|note| ledger.add(note)).collect();
    for record in generator.all_records().filter(|_| !notes.is_empty()) {
        if let Some(&fault) = generator.faults_of_record(record).first() {
            ledger.reject(record, notes[fault]);
        }
    }
    for (record, keyed) in (0..).zip(&generator.keyed) {
        if let Some(Err(Refusal { origin, wording })) = keyed {
            ledger.add(Note { record: Some(record), ..Note::error(once::RULE, *origin, wording.clone()) });
        }
    }
    notes
}

/// Adds the flaws to what the checks noted about the same nodes, and drops the notes that only follow from them.
pub(super) fn amend(notes: &mut Vec<(NodeId, Note)>, flaws: &[Flaw], omissions: &[Omission], paths: &Paths<'_>) {
    for (node, note) in notes.iter_mut() {
        lead_to_blank_cell(note, *node, omissions);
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

/// Where `node` lacks something because a cell is blank, gives the note the origin of that cell.
pub(super) fn lead_to_blank_cell(note: &mut Note, node: NodeId, omissions: &[Omission]) {
    let Some(missing) = &note.missing else { return };
    let omitted = |step: &str| {
        let local = step.rsplit([':', '@']).next();
        omissions.iter().find(|omission| omission.parent == node && local == Some(omission.name.local().as_str()))
    };
    if let Some(omission) = missing.rsplit('/').find_map(omitted) {
        note.origin = omission.origin;
    }
}

fn note_of_flaw(flaw: &Flaw, paths: &Paths<'_>) -> Note {
    let (rule, wording, value, record) = match flaw.kind.clone() {
        FlawKind::Required => {
            let complaint = message!("is blank, but the XSD requires {}", paths.tree().name(flaw.node));
            ("xsd", Wording::about_value(complaint), Some(String::new()), None)
        }
        FlawKind::Unbuilt { rule, wording, value } => (rule, wording, value, None),
        FlawKind::InRecord { record, wording, value } => ("source", wording, value, Some(record)),
    };
    Note {
        path: paths.of(flaw.node),
        namespaces: paths.namespaces(flaw.node),
        value: value.as_deref().map(clipped),
        record,
        ..Note::error(rule, flaw.origin, wording)
    }
}
