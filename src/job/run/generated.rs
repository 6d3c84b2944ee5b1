//! The documents that a template gives, for the engine: one pass builds and validates the records, and then the files.

use std::rc::Rc;
use std::sync::Arc;

use super::as_it_came::FirstRound;
use super::files::{Files, Filler};
use super::spool::RecordSpool;
use super::{Run, RunPlan, Settled, Worker, row_violations};
use crate::engine::key_retries::DuplicateKeys;
use crate::engine::keys::Keys;
use crate::engine::ledger::Ledger;
use crate::engine::pending::FindingId;
use crate::engine::validation::{ContextLevel, Interruption};
use crate::engine::{Causes, Document, RECORD_NODES, Round, until_stable};
use crate::generate::{Generator, Lineage};
use crate::job::session::Session;
use crate::validate::rules::PartialAggregates;

pub(super) struct Generated<'a, 'x> {
    pub plan: &'a RunPlan,
    pub session: &'a Session,
    pub generator: &'a mut Generator<'x>,
    /// The rejects of an earlier pass, in which the groups had another order.
    pub before: Option<Settled>,
}

impl Document for Generated<'_, '_> {
    type Decided = Settled;

    fn pass(&mut self, context: ContextLevel, duplicates: DuplicateKeys) -> Result<Settled, Interruption> {
        let run = Run { plan: self.plan, session: self.session, generator: self.generator };
        let mut ledger = self.before.as_ref().map(|before| before.ledger.clone()).unwrap_or_default().with(duplicates);
        let row_findings = match &self.before {
            Some(before) => before.row_findings.clone(),
            None => row_violations::reject_faulty_rows(run.generator, &mut ledger),
        };
        let reads_envelope = context > ContextLevel::Ancestors
            || run.generator.ancestors_need_positions(!run.plan.checks.rules.is_empty());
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
        let Files { mut finished, pending, written } = files;
        records.keys.report_the_rest(&mut ledger);
        let wants_valid = run.plan.outputs.valid.is_some();
        if pending.blocks() && wants_valid {
            finished.clear();
        }
        pending.report(wants_valid, &mut ledger);
        let lineage = run.generator.complete_lineage(&written);
        Ok(Settled { ledger, row_findings, files: finished, spool: records.spool, lineage })
    }

    /// Where totals sort the groups, rejects can change their order, and the records that are left are validated in that.
    fn keep(&mut self, mut settled: Settled) -> Option<Settled> {
        self.generator.keep_lineage(Arc::clone(&settled.lineage));
        if self.before.take().is_some_and(|before| before.ledger.rejected() == settled.ledger.rejected()) {
            return Some(settled);
        }
        let Some(order) = self.generator.resorted(|record| settled.ledger.accepts(record)) else {
            return Some(settled);
        };
        self.generator.renumber(&order);
        settled.ledger.renumber(&order);
        self.before = Some(settled);
        None
    }
}

struct Pass<'a, 'p> {
    run: Run<'p>,
    worker: Worker<'p>,
    context_level: ContextLevel,
    /// The records are validated with totals of the envelope around them.
    reads_envelope: bool,
    /// The note of each row fault, unless an earlier pass has reported the other faults of their records.
    row_findings: Option<&'a [FindingId]>,
    first_round: Option<FirstRound>,
    /// Of the last round, unless its rejects have changed them.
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
        self.reads_envelope || self.run.generator.records_need_positions()
    }

    fn round(&mut self, ledger: &mut Ledger) -> Result<Round<(Files, Records<'p>)>, Interruption> {
        let (run, rejected_before, are_dependent) = (self.run, ledger.rejected(), self.records_depend_on_others());
        let mut records = match self.records.take() {
            Some(records) => records,
            None => self.validate_records(ledger)?,
        };
        run.reject_dependents(ledger);
        let is_stale = |ledger: &Ledger| are_dependent && ledger.rejected() > rejected_before;
        if !is_stale(ledger) {
            let filler = Filler {
                run,
                worker: &mut self.worker,
                context_level: self.context_level,
                keys: &mut records.keys,
                partials: &records.partials,
                first_round: self.first_round.as_ref().expect("the records were validated above"),
                ledger,
                causes: Causes::default(),
                as_it_came: None,
            };
            let files = filler.files()?;
            if !run.reject_dependents(ledger) && !is_stale(ledger) {
                return Ok(Round::Stable((files, records)));
            }
        }
        self.records = (!are_dependent).then_some(records);
        let all = run.generator.all_records();
        Ok(Round::Changed { nodes: all.len() * RECORD_NODES, records: all.collect() })
    }

    fn validate_records(&mut self, ledger: &mut Ledger) -> Result<Records<'p>, Interruption> {
        let (run, generator, is_first) = (self.run, self.run.generator, self.first_round.is_none());
        let split = run.plan.split.filter(|_| self.records_depend_on_others());
        let accepted = run.parts(split, |record| ledger.accepts(record));
        let rejected = run.parts(None, |record| !ledger.accepts(record));
        if self.reads_envelope && (is_first || generator.records_need_positions()) {
            generator.keep_lineage(Arc::new(generator.trace(accepted.iter().chain(&rejected))));
        }
        let (first_finding, mut lineage) = (ledger.len(), Lineage::default());
        let (mut summary, spool) =
            run.validate_records(&mut self.worker, self.context_level, accepted, ledger, &mut lineage)?;
        if !is_first {
            ledger.blame_removal(first_finding);
        }
        let report = self.row_findings.filter(|_| is_first).map(|row_findings| (ledger, row_findings));
        let kept = (&mut summary.keys, &mut lineage);
        let doubtful_partials = run.validate_rejected(&mut self.worker, self.context_level, rejected, kept, report)?;
        let (lineage, partials) = (Arc::new(lineage), Rc::new(summary.partials));
        generator.keep_lineage(Arc::clone(&lineage));
        self.first_round.get_or_insert_with(|| FirstRound::new(lineage, Rc::clone(&partials), doubtful_partials));
        Ok(Records { keys: summary.keys, partials, spool })
    }
}
