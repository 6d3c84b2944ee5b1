//! Makes the findings on generated XML that no validator makes: those about invalid rows, and about nodes that could
//! not be built.

use std::sync::Arc;

use hashbrown::HashSet;

use crate::engine::ledger::Ledger;
use crate::engine::pending::{FindingId, PendingFinding, clipped};
use crate::generate::{BuildError, BuildErrorKind, Generator, Omission, Refusal, statuses};
use crate::job::once;
use crate::model::message::message;
use crate::model::{NodeId, Origin, Paths, Place, Wording};

/// Adds a finding for each row violation, and rejects the records that it affects and those that `once` refuses.
/// Returns the findings in the order of the violations.
pub(super) fn reject_invalid_rows(generator: &Generator<'_>, ledger: &mut Ledger) -> Vec<FindingId> {
    let violations = generator.sources.violations().iter();
    let findings = violations.map(|violation| PendingFinding {
        value: violation.value.as_deref().map(clipped),
        ..PendingFinding::error(violation.rule, violation.origin, violation.wording)
    });
    let findings: Vec<FindingId> = findings.filter_map(|finding| ledger.add(finding)).collect();
    if !findings.is_empty() {
        for record in generator.all_records() {
            if let Some(&violation) = statuses::violations_of_record(generator, record).first() {
                ledger.reject(record, findings[violation]);
            }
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

/// Adds the build errors to the findings of the validators, and drops the findings that only follow from them or
/// repeat another.
pub(super) fn amend(
    findings: &mut Vec<(NodeId, PendingFinding)>,
    build_errors: &[BuildError],
    omissions: &[Omission],
    paths: &Paths<'_>,
) {
    for (node, finding) in findings.iter_mut() {
        lead_to_blank_cell(finding, *node, omissions);
    }
    if !build_errors.is_empty() {
        add_build_errors(findings, build_errors, paths);
    }
    if findings.len() > 1 {
        drop_repeats(findings);
    }
}

fn add_build_errors(findings: &mut Vec<(NodeId, PendingFinding)>, build_errors: &[BuildError], paths: &Paths<'_>) {
    let follows: HashSet<(NodeId, bool)> = build_errors
        .iter()
        .map(|build_error| (build_error.node, matches!(build_error.kind, BuildErrorKind::Required)))
        .collect();
    findings.retain(|(node, finding)| {
        !(follows.contains(&(*node, false)) || (follows.contains(&(*node, true)) && &*finding.rule == "xsd"))
    });
    let mut seen = HashSet::new();
    for build_error in build_errors {
        let finding = finding_of_build_error(build_error, paths);
        if seen.insert((build_error.origin, finding.message(None))) {
            findings.push((build_error.node, finding));
        }
    }
}

/// A cell that is written twice is one thing to fix. Of the findings that say the same about it, the first stays.
fn drop_repeats(findings: &mut Vec<(NodeId, PendingFinding)>) {
    #[derive(PartialEq, Eq, Hash)]
    enum Statement {
        IsRequired,
        Words(String),
    }
    let is_at_cell = |finding: &PendingFinding| matches!(finding.origin.place(), Place::Cell(_));
    let of_xsd =
        findings.iter().map(|(_, finding)| finding).filter(|finding| &*finding.rule == "xsd" && is_at_cell(finding));
    let refused: HashSet<(Origin, String)> =
        of_xsd.map(|finding| (finding.origin, finding.value.clone().unwrap_or_default())).collect();
    let mut seen = HashSet::new();
    findings.retain(|(_, finding)| {
        if !is_at_cell(finding) {
            return true;
        }
        let value = finding.value.clone().unwrap_or_default();
        let statement = match &*finding.rule {
            // An expression has failed on the value that the XSD refuses.
            "source" if refused.contains(&(finding.origin, value.clone())) => return false,
            "xsd" if value.is_empty() => Statement::IsRequired,
            _ => Statement::Words(finding.message(None)),
        };
        seen.insert((finding.origin, Arc::clone(&finding.rule), finding.severity, statement))
    });
}

/// Where `node` lacks something because a cell is blank, gives the finding the origin of that cell.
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

fn finding_of_build_error(build_error: &BuildError, paths: &Paths<'_>) -> PendingFinding {
    let (rule, wording, value, record) = match build_error.kind.clone() {
        BuildErrorKind::Required => {
            let problem = message!("is blank, but the XSD requires {}", paths.tree().name(build_error.node));
            ("xsd", Wording::about_value(problem), Some(String::new()), None)
        }
        BuildErrorKind::Unbuilt { rule, wording, value } => (rule, wording, value, None),
        BuildErrorKind::InRecord { record, wording, value } => ("source", wording, value, Some(record)),
    };
    PendingFinding {
        path: paths.of(build_error.node),
        namespaces: paths.namespaces(build_error.node),
        value: value.as_deref().map(clipped),
        record,
        ..PendingFinding::error(rule, build_error.origin, wording)
    }
}
