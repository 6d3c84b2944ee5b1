//! Presents the documents that a template gives to the engine. One pass builds and validates the records, and then the
//! files.

use std::rc::Rc;
use std::sync::Arc;

use super::files::{FileFiller, Files};
use super::original::FirstRound;
use super::spool::RecordSpool;
use super::{Run, RunDecision, RunPlan, Worker, dependents, records, row_violations};
use crate::engine::key_retries::DuplicateKeys;
use crate::engine::keys::Keys;
use crate::engine::ledger::Ledger;
use crate::engine::pending::FindingId;
use crate::engine::validation::{ContextLevel, Interruption};
use crate::engine::{Causes, Document, RECORD_NODES, Round, until_stable};
use crate::generate::{Generator, Lineage, positions, regroup, trace};
use crate::job::session::Session;
use crate::validate::rules::{DocumentFacts, PartialAggregates};

pub(super) struct Generated<'a, 'x> {
    pub plan: &'a RunPlan,
    pub session: &'a Session,
    pub generator: &'a mut Generator<'x>,
    pub facts: &'a DocumentFacts,
    /// The rejects of an earlier pass, in which the groups had another order.
    pub before: Option<RunDecision>,
}

impl Document for Generated<'_, '_> {
    type Decided = RunDecision;

    fn pass(&mut self, context: ContextLevel, duplicates: DuplicateKeys) -> Result<RunDecision, Interruption> {
        let run = Run { plan: self.plan, session: self.session, generator: self.generator, facts: self.facts };
        let mut ledger =
            self.before.as_ref().map(|before| before.ledger.clone()).unwrap_or_default().with_duplicates(duplicates);
        let row_findings = match &self.before {
            Some(before) => before.row_findings.clone(),
            None => row_violations::reject_invalid_rows(run.generator, &mut ledger),
        };
        let reads_envelope = context > ContextLevel::Ancestors
            || positions::ancestors_need_positions(run.generator, !run.plan.checks.rules.is_empty());
        let mut pass = Pass {
            run,
            worker: run.worker(),
            context_level: context,
            reads_envelope,
            row_findings: self.before.is_none().then_some(&row_findings),
            first_round: None,
            records: None,
        };
        let (files, records) = until_stable(&mut ledger, |ledger| pass.round(ledger))?;
        drop(pass);
        let Files { mut finished, pending, written, .. } = files;
        records.keys.report_remaining_references(&mut ledger);
        let wants_valid = run.plan.outputs.valid.is_some();
        if pending.blocks() && wants_valid {
            finished.clear();
        }
        pending.report(wants_valid, &mut ledger);
        let lineage = run.generator.complete_lineage(&written);
        Ok(RunDecision { ledger, row_findings, files: finished, spool: records.spool, lineage })
    }

    /// If totals sort the groups, rejects can change their order. The remaining records are then validated again in the
    /// new order.
    fn keep(&mut self, mut decision: RunDecision) -> Option<RunDecision> {
        self.generator.keep_lineage(Arc::clone(&decision.lineage));
        if self.before.take().is_some_and(|before| before.ledger.rejected() == decision.ledger.rejected()) {
            return Some(decision);
        }
        let Some(order) = regroup::resorted(self.generator, |record| decision.ledger.accepts(record)) else {
            return Some(decision);
        };
        self.generator.renumber(&order);
        decision.ledger.renumber(&order);
        self.before = Some(decision);
        None
    }
}

struct Pass<'a, 'p> {
    run: Run<'p>,
    worker: Worker<'p>,
    context_level: ContextLevel,
    /// The records are validated with totals of the envelope around them.
    reads_envelope: bool,
    /// The finding of each row violation. None if an earlier pass has reported the other errors of their records.
    row_findings: Option<&'a [FindingId]>,
    first_round: Option<FirstRound>,
    /// The records of the last round, unless its rejects have changed them.
    records: Option<Records<'p>>,
}

/// What is kept of the records once their trees are gone.
struct Records<'p> {
    keys: Keys<'p>,
    partials: Rc<PartialAggregates>,
    spool: Option<RecordSpool>,
}

impl<'p> Pass<'_, 'p> {
    /// Whether a record must be built and validated again whenever another is rejected.
    fn records_depend_on_others(&self) -> bool {
        self.reads_envelope || positions::records_need_positions(self.run.generator)
    }

    fn round(&mut self, ledger: &mut Ledger) -> Result<Round<(Files, Records<'p>)>, Interruption> {
        let run = self.run;
        let rejected_before = ledger.rejected();
        let are_dependent = self.records_depend_on_others();
        let mut records = match self.records.take() {
            Some(records) => records,
            None => self.validate_records(ledger)?,
        };
        dependents::reject_dependents(run, ledger);
        let is_stale = |ledger: &Ledger| are_dependent && ledger.rejected() > rejected_before;
        if !is_stale(ledger) {
            let filler = FileFiller {
                run,
                worker: &mut self.worker,
                context_level: self.context_level,
                keys: &mut records.keys,
                partials: &records.partials,
                first_round: self.first_round.as_ref().expect("the records were validated above"),
                ledger,
                causes: Causes::default(),
                original: None,
            };
            let files = filler.files()?;
            if !dependents::reject_dependents(run, ledger) && !is_stale(ledger) {
                return Ok(Round::Stable((files, records)));
            }
        }
        self.records = (!are_dependent).then_some(records);
        let all = run.generator.all_records();
        Ok(Round::Changed { nodes: all.len() * RECORD_NODES, records: all.collect() })
    }

    fn validate_records(&mut self, ledger: &mut Ledger) -> Result<Records<'p>, Interruption> {
        let run = self.run;
        let generator = self.run.generator;
        let is_first = self.first_round.is_none();
        let split = if self.records_depend_on_others() { run.plan.split } else { None };
        let accepted = run.parts(split, |record| ledger.accepts(record));
        let rejected = run.parts(None, |record| !ledger.accepts(record));
        if self.reads_envelope && (is_first || positions::records_need_positions(generator)) {
            generator.keep_lineage(Arc::new(trace::trace(generator, accepted.iter().chain(&rejected))));
        }
        let first_finding = ledger.len();
        let mut lineage = Lineage::default();
        let (mut summary, spool) =
            records::validate_records(run, &mut self.worker, self.context_level, accepted, ledger, &mut lineage)?;
        if !is_first {
            ledger.mark_as_caused_by_removal(first_finding);
        }
        let report = match self.row_findings {
            Some(row_findings) if is_first => Some((ledger, row_findings)),
            _ => None,
        };
        let rejected_partials = records::validate_rejected(
            run,
            &mut self.worker,
            self.context_level,
            rejected,
            &mut summary.keys,
            &mut lineage,
            report,
        )?;
        let lineage = Arc::new(lineage);
        let partials = Rc::new(summary.partials);
        generator.keep_lineage(Arc::clone(&lineage));
        self.first_round.get_or_insert_with(|| FirstRound::new(lineage, Rc::clone(&partials), rejected_partials));
        Ok(Records { keys: summary.keys, partials, spool })
    }
}
