//! The documents that a template gives, for the engine: one pass builds and validates the records, and then the files.

use std::rc::Rc;
use std::sync::Arc;

use super::as_it_came::FirstRound;
use super::files::{Files, Filler};
use super::spool::RecordSpool;
use super::{Run, RunPlan, Settled, Worker, notes};
use crate::engine::judge::{Interruption, Reach};
use crate::engine::keys::Keys;
use crate::engine::ledger::Ledger;
use crate::engine::note::NoteId;
use crate::engine::rivals::Rivalry;
use crate::engine::{Causes, Document, RECORD_NODES, Round, until_stable};
use crate::generate::{Generator, Lineage};
use crate::job::session::Session;
use crate::validate::rules::Shares;

pub(super) struct Generated<'a, 'x> {
    pub plan: &'a RunPlan,
    pub session: &'a Session,
    pub generator: &'a mut Generator<'x>,
    /// The rejects of an earlier pass, in which the groups had another order.
    pub before: Option<Settled>,
}

impl Document for Generated<'_, '_> {
    type Decided = Settled;

    fn pass(&mut self, context: Reach, duplicates: Rivalry) -> Result<Settled, Interruption> {
        let run = Run { plan: self.plan, session: self.session, generator: self.generator };
        let mut ledger = self.before.as_ref().map(|before| before.ledger.clone()).unwrap_or_default().with(duplicates);
        let row_notes = match &self.before {
            Some(before) => before.row_notes.clone(),
            None => notes::reject_faulty_rows(run.generator, &mut ledger),
        };
        let reads_envelope =
            context > Reach::Ancestors || run.generator.ancestors_need_seats(!run.plan.checks.rules.is_empty());
        let mut pass = Pass {
            run,
            worker: run.worker(),
            reach: context,
            reads_envelope,
            row_notes: self.before.is_none().then_some(&row_notes),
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
        Ok(Settled { ledger, row_notes, files: finished, spool: records.spool, lineage })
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
    reach: Reach,
    /// The records are validated with totals of the envelope around them.
    reads_envelope: bool,
    /// The note of each row fault, unless an earlier pass has reported the other faults of their records.
    row_notes: Option<&'a [NoteId]>,
    first_round: Option<FirstRound>,
    /// Of the last round, unless its rejects have changed them.
    records: Option<Records<'p>>,
}

/// What is kept of the records once their trees are gone.
struct Records<'p> {
    keys: Keys<'p>,
    shares: Rc<Shares>,
    spool: Option<RecordSpool>,
}

impl<'p> Pass<'_, 'p> {
    /// Whether a record must be built and validated again whenever another is rejected.
    fn records_depend_on_others(&self) -> bool {
        self.reads_envelope || self.run.generator.records_need_seats()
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
                reach: self.reach,
                keys: &mut records.keys,
                shares: &records.shares,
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
        if self.reads_envelope && (is_first || generator.records_need_seats()) {
            generator.keep_lineage(Arc::new(generator.trace(accepted.iter().chain(&rejected))));
        }
        let (first_note, mut lineage) = (ledger.len(), Lineage::default());
        let (mut evidence, spool) = run.judge_records(&mut self.worker, self.reach, accepted, ledger, &mut lineage)?;
        if !is_first {
            ledger.blame_removal(first_note);
        }
        let report = self.row_notes.filter(|_| is_first).map(|row_notes| (ledger, row_notes));
        let kept = (&mut evidence.keys, &mut lineage);
        let doubtful_shares = run.judge_outcasts(&mut self.worker, self.reach, rejected, kept, report)?;
        let (lineage, shares) = (Arc::new(lineage), Rc::new(evidence.shares));
        generator.keep_lineage(Arc::clone(&lineage));
        self.first_round.get_or_insert_with(|| FirstRound::new(lineage, Rc::clone(&shares), doubtful_shares));
        Ok(Records { keys: evidence.keys, shares, spool })
    }
}
