//! A pass over a file as records and their envelope.

use super::decision::{Decision, at_root};
use super::draft::Parsed;
use super::pass::{Pass, record_test};
use crate::engine::checks::Checks;
use crate::engine::evidence::Evidence;
use crate::engine::judge::{Case, Interruption, Judge, Reach, Verdicts, records_in};
use crate::engine::ledger::Ledger;
use crate::engine::note::Note;
use crate::engine::rivals::Rivalry;
use crate::input::xml::{self, Records};
use crate::model::message::{Message, message};
use crate::model::{NodeId, NodeKind, Numbering, OutOfReach, Paths, Tree};

pub(super) fn pass(
    pass: &mut Pass<'_, '_>,
    reach: Reach,
    rivalry: Rivalry,
    known: &[Note],
) -> Result<Decision, Interruption> {
    let (plan, checks, schema) = (pass.plan, &pass.plan.checks, pass.schema.get());
    let (is_record, wrong_root) = (record_test(checks), pass.schema.wrong_root());
    let (mut ledger, mut evidence) = (Ledger::default().with(rivalry), Evidence::new(checks.constraints(schema)));
    for note in known.iter().cloned() {
        _ = if note.record.is_some() { ledger.add(note) } else { ledger.add_outside(note) };
    }
    let (envelope, ended) = if reach.holds_records() && wrong_root.is_none() {
        xml::read_envelope(pass.file, &is_record, Records::Inline)
    } else {
        pass.validate_records(reach, &is_record, judge_batch, |verdicts| evidence.add(verdicts, &mut ledger))
    };
    let records = envelope.records();
    if let Err(stop) = ended {
        return Decision::stopped(stop, pass.file, records);
    }
    let mut decision = Decision { ledger, envelope, records, ..Decision::default() };
    if let Some(note) = wrong_root {
        return Ok(decision.rejecting_all(note));
    }
    let Decision { ledger, envelope, repairs, .. } = &mut decision;
    if records == 0 && !plan.tolerance.allow_empty {
        ledger.add_outside(no_records(checks, &envelope.tree));
    }
    let wants_valid = plan.outputs.valid.is_some() || plan.has_valid_table();
    let parsed = Parsed { checks, judge: pass.judge, schema, reach, envelope, ledger };
    *repairs = parsed.settle(evidence, wants_valid).inspect_err(|_| pass.needs_records = true)?;
    if reach.holds_records() {
        pass.session.advance(pass.file.len());
    }
    Ok(decision)
}

fn judge_batch<'p>(judge: &mut Judge<'p>, case: Case<'_, 'p>) -> Result<Verdicts, OutOfReach> {
    let mut verdicts = Verdicts::from(records_in(case.tree, NodeId::DOCUMENT).next().map_or(0, |(_, record)| record));
    judge.records(case, &mut verdicts, &mut |_, _, _| {}).map(|()| verdicts)
}

fn no_records(checks: &Checks, tree: &Tree) -> Note {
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
