//! Checks a file as records and their envelope.

use super::attempt::Attempt;
use super::draft::Parsed;
use super::file::{Reading, wrong_root};
use crate::engine::checks::Checks;
use crate::engine::evidence::Evidence;
use crate::engine::judge::{Case, Interruption, Judge, Reach, Verdicts, records_in};
use crate::engine::ledger::Ledger;
use crate::engine::note::Note;
use crate::engine::rivals::Rivalry;
use crate::input::xml::{self, Delivery};
use crate::model::wording::did_you_mean;
use crate::model::{NodeId, NodeKind, Numbering, OutOfReach, Paths, Tree, Wording};
use crate::xpath::Env;

/// With no record path, the root element is the one record.
pub(super) fn record_test(checks: &Checks) -> impl Fn(&Tree, NodeId) -> bool {
    |tree, node| checks.record().is_none_or(|record| record.matches(&Env::new(tree, checks.now), node) == Ok(true))
}

impl Attempt<'_, '_> {
    pub(super) fn read_records(&mut self, reach: Reach, rivalry: Rivalry) -> Result<Reading, Interruption> {
        let (plan, checks) = (self.check.plan, &self.check.plan.checks);
        let (is_record, schema) = (record_test(checks), self.schema.clone().unwrap_or_default());
        let (mut ledger, mut evidence) = (Ledger::default().with(rivalry), Evidence::new(checks.constraints(schema)));
        for fault in self.faults.iter().cloned() {
            _ = if fault.record.is_some() { ledger.add(fault) } else { ledger.add_outside(fault) };
        }
        let (envelope, ended) = if reach.holds_records() && self.schema.is_ok() {
            xml::read_records(self.file, &is_record, Delivery::Inline)
        } else {
            self.judge_batches(reach, &is_record, judge_batch, |verdicts| evidence.add(verdicts, &mut ledger))
        };
        let records = envelope.records();
        if let Err(stop) = ended {
            return Reading::stopped(stop, self.file, records);
        }
        let mut reading = Reading { ledger, envelope, records, ..Reading::default() };
        if let Err(message) = &self.schema {
            reading.reject_all(wrong_root(&self.start, message.clone()));
            return Ok(reading);
        }
        let Reading { ledger, envelope, settlement, .. } = &mut reading;
        if records == 0 && !plan.tolerance.allow_empty {
            ledger.add_outside(no_records(checks, &envelope.tree));
        }
        let wants_valid = plan.outputs.valid.is_some() || plan.has_valid_table();
        let parsed = Parsed { checks, judge: self.judge, schema, reach, envelope, ledger };
        *settlement = parsed.settle(evidence, wants_valid).inspect_err(|_| self.needs_records = true)?;
        if reach.holds_records() {
            self.check.session.advance(self.file.len());
        }
        Ok(reading)
    }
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
    let advice = match did_you_mean(
        wanted,
        present.iter().map(String::as_str).filter(|path| path.matches('/').count() >= wanted.matches('/').count()),
    ) {
        none if none.is_empty() => "; if the file may be empty, say so with allow-empty".to_owned(),
        near => near,
    };
    Note {
        rule: "source".into(),
        wording: Wording::Whole(format!("no element matches the record path {wanted}{advice}")),
        ..wrong_root(tree, String::new())
    }
}
