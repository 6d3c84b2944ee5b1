//! Notes on generated XML that no check makes: faulty rows, and what could not be built.

use crate::engine::ledger::Ledger;
use crate::engine::pending::{FindingId, PendingFinding, clipped};
use crate::generate::{Flaw, FlawKind, Generator, Omission, Refusal};
use crate::job::once;
use crate::model::message::message;
use crate::model::{NodeId, Paths, Wording};

/// Notes each row fault, and rejects the records that it touches and those that `once` refuses. Returns the notes in the order of the faults.
pub(super) fn reject_faulty_rows(generator: &Generator<'_>, ledger: &mut Ledger) -> Vec<FindingId> {
    let faults = generator.sources.faults().iter();
    let findings = faults.map(|fault| PendingFinding {
        value: fault.value.as_deref().map(clipped),
        ..PendingFinding::error(fault.rule, fault.origin, fault.wording)
    });
    let findings: Vec<FindingId> = findings.filter_map(|finding| ledger.add(finding)).collect();
    for record in generator.all_records().filter(|_| !findings.is_empty()) {
        if let Some(&fault) = generator.violations_of_record(record).first() {
            ledger.reject(record, findings[fault]);
        }
    }
    for (record, keyed) in (0..).zip(&generator.keyed) {
        if let Some(Err(Refusal { origin, wording })) = keyed {
            ledger.add(PendingFinding {
                record: Some(record),
                ..PendingFinding::error(once::RULE, *origin, wording.clone())
            });
        }
    }
    findings
}

/// Adds the flaws to what the checks noted about the same nodes, and drops the notes that only follow from them.
pub(super) fn amend(
    findings: &mut Vec<(NodeId, PendingFinding)>,
    flaws: &[Flaw],
    omissions: &[Omission],
    paths: &Paths<'_>,
) {
    for (node, finding) in findings.iter_mut() {
        lead_to_blank_cell(finding, *node, omissions);
    }
    if flaws.is_empty() {
        return;
    }
    let follows: hashbrown::HashSet<(NodeId, bool)> =
        flaws.iter().map(|flaw| (flaw.node, matches!(flaw.kind, FlawKind::Required))).collect();
    findings.retain(|(node, finding)| {
        !(follows.contains(&(*node, false)) || (follows.contains(&(*node, true)) && &*finding.rule == "xsd"))
    });
    let mut seen = hashbrown::HashSet::new();
    for flaw in flaws {
        let finding = note_of_flaw(flaw, paths);
        // One cell that is written twice is one thing to fix.
        if seen.insert((flaw.origin, finding.message(None))) {
            findings.push((flaw.node, finding));
        }
    }
}

/// Where `node` lacks something because a cell is blank, gives the note the origin of that cell.
pub(super) fn lead_to_blank_cell(finding: &mut PendingFinding, node: NodeId, omissions: &[Omission]) {
    let Some(missing) = &finding.missing else { return };
    let omitted = |step: &str| {
        let local = step.rsplit([':', '@']).next();
        omissions.iter().find(|omission| omission.parent == node && local == Some(omission.name.local().as_str()))
    };
    if let Some(omission) = missing.rsplit('/').find_map(omitted) {
        finding.origin = omission.origin;
    }
}

fn note_of_flaw(flaw: &Flaw, paths: &Paths<'_>) -> PendingFinding {
    let (rule, wording, value, record) = match flaw.kind.clone() {
        FlawKind::Required => {
            let complaint = message!("is blank, but the XSD requires {}", paths.tree().name(flaw.node));
            ("xsd", Wording::about_value(complaint), Some(String::new()), None)
        }
        FlawKind::Unbuilt { rule, wording, value } => (rule, wording, value, None),
        FlawKind::InRecord { record, wording, value } => ("source", wording, value, Some(record)),
    };
    PendingFinding {
        path: paths.of(flaw.node),
        namespaces: paths.namespaces(flaw.node),
        value: value.as_deref().map(clipped),
        record,
        ..PendingFinding::error(rule, flaw.origin, wording)
    }
}
