//! Makes a pass over a file that is divided into records and their envelope.

use super::decision::{Decision, at_root};
use super::draft::Parsed;
use super::pass::{Pass, record_test};
use crate::engine::checks::Checks;
use crate::engine::key_retries::DuplicateKeys;
use crate::engine::ledger::Ledger;
use crate::engine::pending::PendingFinding;
use crate::engine::summary::RecordSummary;
use crate::engine::validation::{ContextLevel, Interruption, Target, ValidationWorker, Verdicts, records_in};
use crate::input::xml::{self, Records};
use crate::model::message::{Message, message};
use crate::model::{NodeId, NodeKind, Numbering, OutOfReach, Paths, Tree};

pub(super) fn pass(
    pass: &mut Pass<'_, '_>,
    context_level: ContextLevel,
    duplicates: DuplicateKeys,
    known: &[PendingFinding],
) -> Result<Decision, Interruption> {
    let plan = pass.plan;
    let checks = pass.validator.checks;
    let schema = pass.schema.get();
    let is_record = record_test(checks);
    let wrong_root = pass.schema.wrong_root();
    let mut ledger = Ledger::default().with_duplicates(duplicates);
    let mut summary = RecordSummary::new(checks.constraints(schema));
    for finding in known.iter().cloned() {
        _ = if finding.record.is_some() { ledger.add(finding) } else { ledger.add_outside(finding) };
    }
    let (envelope, ended) = if context_level.holds_records() && wrong_root.is_none() {
        xml::read_envelope(pass.file, &is_record, Records::Inline)
    } else {
        pass.validate_records(context_level, &is_record, validate_batch, |verdicts| summary.add(verdicts, &mut ledger))
    };
    let records = envelope.records();
    if let Err(stop) = ended {
        return Decision::stopped(stop, pass.file, records);
    }
    let mut decision = Decision { ledger, envelope, records, ..Decision::default() };
    if let Some(finding) = wrong_root {
        return Ok(decision.rejecting_all(finding));
    }
    let Decision { ledger, envelope, repairs, .. } = &mut decision;
    if records == 0 && !plan.tolerance.allow_empty {
        ledger.add_outside(no_records(checks, &envelope.tree));
    }
    let wants_valid = plan.outputs.valid.is_some() || plan.has_valid_table();
    let parsed = Parsed { checks, validator: pass.validator, schema, context_level, envelope, ledger };
    *repairs = parsed.decide(summary, wants_valid).inspect_err(|_| pass.needs_records = true)?;
    if context_level.holds_records() {
        pass.session.advance(pass.file.len());
    }
    Ok(decision)
}

fn validate_batch<'p>(validator: &mut ValidationWorker<'p>, target: Target<'_, 'p>) -> Result<Verdicts, OutOfReach> {
    let mut verdicts = Verdicts::from(records_in(target.tree, NodeId::DOCUMENT).next().map_or(0, |(_, record)| record));
    validator.records(target, &mut verdicts, &mut |_, _, _| {}).map(|()| verdicts)
}

fn no_records(checks: &Checks, tree: &Tree) -> PendingFinding {
    const MOST_CANDIDATES: usize = 2000;
    let wanted = checks.record().map_or("", |record| record.text());
    let paths = Paths::new(tree, Numbering::None);
    let elements = tree.subtree(NodeId::DOCUMENT).filter(|&node| tree.kind(node) == NodeKind::Element);
    let present: Vec<String> = elements.take(MOST_CANDIDATES).map(|node| paths.of(node)).collect();
    let advice = match Message::did_you_mean(
        wanted,
        present.iter().map(String::as_str).filter(|path| path.matches('/').count() >= wanted.matches('/').count()),
    ) {
        none if none.is_empty() => message!("; if the file may be empty, say so with allow-empty"),
        near => near,
    };
    at_root(tree, "source", message!("no element matches the record path {}{}", wanted, advice))
}
