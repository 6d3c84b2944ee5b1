//! Fills each output file with accepted records, and gives drafts of its envelope to the engine until one passes.

use std::ops::Range;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::consequences::Consequences;
use super::envelope_bytes::KeptEnvelope;
use super::groups::Groups;
use super::original::{FirstRound, OriginalResults, RuleAtNode, has_envelope_rules};
use super::{Run, Worker, names, row_violations};
use crate::engine::keys::{Keys, Uses};
use crate::engine::ledger::Ledger;
use crate::engine::pending::PendingFinding;
use crate::engine::validation::{ContextLevel, EnvelopeResults, Interruption, Target, ValidationWorker};
use crate::engine::view::{View, record_of};
use crate::engine::{
    self, Baseline, Causes, Draft, Envelope, NodeFindings, Pending, RECORD_NODES, Round, Validated, until_stable,
};
use crate::error::Error;
use crate::generate::{BuildError, BuildErrorKind, Detail, Omission, Part, WrittenRow, positions};
use crate::model::outcome::OutputRemark;
use crate::model::{NodeId, Numbering, Origin, OutOfReach, Paths, Place, Tree, Wording};
use crate::output::Spool;
use crate::validate::Unexpected;
use crate::validate::rules::{PartialAggregates, RuleViolation};
use crate::xpath::EvalError;

/// How often a file is topped up after rejects. If it keeps losing records, it is left short.
const MOST_REFILLS: usize = 8;

/// An output file whose envelope passes.
pub(super) struct Finished {
    pub part: Part,
    pub path: Option<PathBuf>,
    pub envelope: KeptEnvelope,
    pub remark: Option<OutputRemark>,
}

/// All output files of a run.
#[derive(Default)]
pub(super) struct Files {
    pub finished: Vec<Finished>,
    pub pending: Pending,
    /// The rows that loops in their envelopes wrote.
    pub written: Vec<WrittenRow>,
    /// For the envelopes that wait on disk.
    spool: Option<Arc<Spool>>,
}

impl Files {
    fn keep_envelope(&mut self, run: Run<'_>, envelope: Tree) -> Result<KeptEnvelope, Error> {
        if !run.generator.attaches_files() {
            return Ok(KeptEnvelope::Tree(envelope));
        }
        if self.spool.is_none() {
            self.spool = run.new_spool()?.map(Arc::new);
        }
        match &self.spool {
            Some(spool) => KeptEnvelope::spooled(envelope, run, spool),
            // Without a valid output, nothing will be written.
            None => Ok(KeptEnvelope::Tree(Tree::default())),
        }
    }
}

/// The records of a run, once each has been validated by itself.
pub(super) struct FileFiller<'a, 'p> {
    pub run: Run<'p>,
    pub worker: &'a mut Worker<'p>,
    pub context_level: ContextLevel,
    pub keys: &'a mut Keys<'p>,
    pub partials: &'a PartialAggregates,
    pub first_round: &'a FirstRound,
    pub ledger: &'a mut Ledger,
    pub causes: Causes,
    /// The results for the original envelope of the last document that needed them.
    pub original: Option<Rc<OriginalResults>>,
}

impl AsMut<Ledger> for FileFiller<'_, '_> {
    fn as_mut(&mut self) -> &mut Ledger {
        self.ledger
    }
}

impl<'p> FileFiller<'_, 'p> {
    pub(super) fn files(mut self) -> Result<Files, Interruption> {
        let mut files = Files::default();
        let mut without_records = Vec::new();
        for (document, records) in (0..).zip(&self.run.generator.documents) {
            let mut waiting = records.clone();
            let mut number = 1;
            if records.is_empty() {
                self.try_file(&Part { document, number, records: Vec::new() }, &mut files)?;
                // An error in the envelope has no record to reject, and still keeps the file from being written.
                if !self.ledger.fatal().is_empty() {
                    files.finished.clear();
                }
            }
            while !waiting.is_empty() {
                let part = Part { document, number, records: Vec::new() };
                number += u32::from(self.next_file(part, &mut waiting, &mut files)?);
            }
            without_records.extend(self.failures_without_records(document)?);
        }
        self.report_once(without_records);
        Ok(files)
    }

    /// What was wrong in the groups that are in no file, each with whether its group repeats. Whoever fixes their rows
    /// must hear of it too.
    fn failures_without_records(&mut self, document: u32) -> Result<Vec<(PendingFinding, bool)>, OutOfReach> {
        let run = self.run;
        let has_rejects =
            || !run.generator.documents[document as usize].clone().all(|record| self.ledger.accepts(record));
        if !has_envelope_rules(run) || run.generator.root_is_record() || !has_rejects() || self.is_split(document) {
            return Ok(Vec::new());
        }
        let original = self.original(document)?;
        let failures = original.failures_without_records(|record| self.ledger.accepts(record));
        let mut consequences = Consequences::new(run);
        let failures =
            failures.filter(|(group, failure)| !consequences.include_in_group(&failure.finding, group.records.clone()));
        Ok(failures.map(|(group, failure)| (failure.finding.clone(), group.is_repeated)).collect())
    }

    /// Leaves out those that a draft has reported, in this round or an earlier one.
    fn report_once(&mut self, failures: Vec<(PendingFinding, bool)>) {
        if failures.is_empty() {
            return;
        }
        let of_envelope = self.ledger.headers().filter(|(_, header)| header.record.is_none());
        let reported: HashSet<_> = of_envelope.map(|(_, header)| (header.rule().to_owned(), header.origin)).collect();
        for (finding, is_repeated) in failures {
            if !reported.contains(&(finding.rule.to_string(), finding.origin)) {
                self.causes.report(finding, is_repeated, self.ledger);
            }
        }
    }

    /// Whether the document has too many records for one file.
    fn is_split(&self, document: u32) -> bool {
        let generator = self.run.generator;
        let mut elements =
            generator.documents[document as usize].clone().filter(|&record| generator.has_element(record));
        self.run.plan.split.is_some_and(|split| elements.nth(split.get()).is_some())
    }

    /// Fills and validates the next file. Returns whether any record was left for it.
    fn next_file(&mut self, mut part: Part, waiting: &mut Range<u32>, files: &mut Files) -> Result<bool, Interruption> {
        let mut refills = 0..=MOST_REFILLS;
        until_stable(self, |filler| {
            let accepts = |record| filler.ledger.accepts(record);
            part.records.retain(|&record| accepts(record));
            if refills.next().is_some() {
                filler.run.fill(&mut part, waiting, filler.run.plan.split, accepts);
            }
            Ok(if part.records.is_empty() {
                Round::Stable(false)
            } else if filler.try_file(&part, files)? {
                Round::Stable(true)
            } else {
                Round::Changed { nodes: part.records.len() * RECORD_NODES, records: part.records.clone() }
            })
        })
    }

    /// Adds the file to `files`, unless it rejects records.
    fn try_file(&mut self, part: &Part, files: &mut Files) -> Result<bool, Interruption> {
        let run = self.run;
        let context_level = self.context_level;
        let partials = self.partials;
        let rejected = self.ledger.rejected();
        let builder = &mut self.worker.builder;
        let mut tree = Tree::default();
        let detail = if context_level.holds_records() { Detail::Everything } else { Detail::Envelope };
        let groups = builder.document(&mut tree, part, detail);
        let written: Vec<WrittenRow> = builder.written.drain(..).filter(|row| row.record.is_none()).collect();
        let mut build_errors = std::mem::take(&mut builder.build_errors);
        let omissions = std::mem::take(&mut builder.omissions);
        build_errors.retain(|build_error| record_of(&tree, build_error.node).is_none());
        let groups = Groups::new(part, &tree, &groups);
        let mut draft = FileDraft {
            filler: self,
            groups,
            build_errors,
            omissions,
            failed: Vec::new(),
            reported: HashSet::new(),
            baselines: None,
        };
        if draft.reject_failing_totals() {
            return Ok(false);
        }
        let unchecked = draft.compare_with_original()?;
        let schema = run.generator.schema;
        let document = part.document;
        let target = Target { tree: &tree, schema, context_level, numbering: Numbering::None, document };
        let envelope = Envelope { target, rules: &run.plan.checks.rules, partials, rejected };
        let Some(mut passed) = engine::validate(&mut draft, envelope)? else { return Ok(false) };
        drop(draft);
        // A total that the file breaks too has its error already.
        let has_error =
            !passed.pending.unchecked.is_empty() || (passed.pending.blocks() && run.plan.outputs.valid.is_some());
        passed.pending.unchecked.extend(unchecked.into_iter().filter(|finding| !(has_error && finding.is_error())));
        let path = match names::valid_path(run, &mut self.worker.builder, part).transpose() {
            Ok(path) => path,
            Err(error) => {
                self.reject_unnamed(part, error);
                return Ok(false);
            }
        };
        let remark = path.as_ref().and_then(|path| passed.changes.remark_on(&tree, path));
        let envelope = files.keep_envelope(run, passed.restated.unwrap_or(tree)).map_err(Interruption::Error)?;
        files.finished.push(Finished { part: part.clone(), path, envelope, remark });
        files.pending.append(passed.pending);
        files.written.extend(written);
        Ok(true)
    }

    fn original(&mut self, document: u32) -> Result<Rc<OriginalResults>, OutOfReach> {
        let known = match self.original.take() {
            Some(known) if known.document == document => known,
            _ => Rc::new(OriginalResults::validate(
                self.run,
                self.worker,
                self.context_level,
                self.first_round,
                document,
            )?),
        };
        Ok(Rc::clone(self.original.insert(known)))
    }

    /// Whether the accepted record before this one has the same parent.
    fn was_split_before(&self, record: u32) -> bool {
        let generator = self.run.generator;
        let siblings = (0..record).rev().take_while(|&other| {
            positions::siblings_key(generator, other) == positions::siblings_key(generator, record)
        });
        let most = match self.run.plan.split {
            Some(split) if !generator.root_is_record() => split.get(),
            _ => 0,
        };
        siblings.take(most).any(|other| self.ledger.accepts(other))
    }

    fn reject_unnamed(&mut self, part: &Part, error: EvalError) {
        let origin = if let EvalError::Failure(failure) = &error { failure.origin } else { Origin::UNKNOWN };
        let finding = PendingFinding::error("source", origin, Wording::whole(error.into_message()));
        if let Some(cause) = self.causes.report(finding, self.run.generator.repeats_root(), self.ledger) {
            for &record in &part.records {
                self.ledger.reject(record, cause);
            }
        }
    }
}

struct FileDraft<'d, 'a, 'p> {
    filler: &'d mut FileFiller<'a, 'p>,
    groups: Groups<'d>,
    /// What could not be built in the envelope.
    build_errors: Vec<BuildError>,
    omissions: Vec<Omission>,
    /// The violations of the original input. `reported` has their rules.
    failed: NodeFindings,
    reported: HashSet<RuleAtNode>,
    /// They are worked out when a rule first fails.
    baselines: Option<HashMap<RuleAtNode, Baseline>>,
}

impl FileDraft<'_, '_, '_> {
    /// Rejects the records on whose rows a total of the template fails, since that is no error of the envelope. Returns
    /// whether there were any.
    fn reject_failing_totals(&mut self) -> bool {
        let is_in_record = |build_error: &BuildError| matches!(build_error.kind, BuildErrorKind::InRecord { .. });
        if !self.build_errors.iter().any(is_in_record) {
            return false;
        }
        self.build_errors.retain(is_in_record);
        let mut violations = Vec::new();
        self.amend(&mut violations);
        self.reject_each(violations);
        true
    }

    /// Keeps the violations of the original input, since taking out rejects must not make a wrong total right. Returns
    /// the totals that could not be checked.
    fn compare_with_original(&mut self) -> Result<Vec<PendingFinding>, OutOfReach> {
        let part = self.groups.part;
        let is_whole = part.records.len() == self.filler.run.generator.documents[part.document as usize].len();
        if is_whole || self.filler.ledger.rejected() == 0 || !has_envelope_rules(self.filler.run) {
            return Ok(Vec::new());
        }
        let is_split = self.filler.is_split(part.document);
        let original = self.filler.original(part.document)?;
        let mut unchecked = Vec::new();
        for found in original.failures_in(self.groups.tree) {
            // With `split`, a rule may be meant for each file, as a limit on the number of records is. So only the
            // totals that the input states count then, in the groups that lie in one file.
            let counts =
                if is_split { found.is_stated && self.holds_all(&found.group.records) } else { found.is_about_input };
            if counts && found.failure.is_unknown {
                unchecked.push(found.failure.finding.clone());
            } else if counts {
                self.failed.push((found.element, found.failure.finding.clone()));
                self.reported.extend(found.rule);
            }
        }
        Ok(unchecked)
    }

    /// Whether no other file has an accepted one of these records.
    fn holds_all(&self, records: &Range<u32>) -> bool {
        let own = &self.groups.part.records;
        let (Some(&first), Some(&last)) = (own.first(), own.last()) else { return false };
        !(records.start..first).rev().chain(last + 1..records.end).any(|record| self.filler.ledger.accepts(record))
    }
}

impl<'p> Draft<'p> for FileDraft<'_, '_, 'p> {
    fn validator(&mut self) -> &mut ValidationWorker<'p> {
        &mut self.filler.worker.validator
    }

    fn ledger(&mut self) -> &mut Ledger {
        self.filler.ledger
    }

    fn structure(
        &mut self,
        view: &View<'_>,
        envelope_results: &mut EnvelopeResults,
    ) -> Result<NodeFindings, Interruption> {
        let order_violations = std::mem::take(&mut envelope_results.order_violations);
        // An invalid group may be what displaces the others, so unexpected elements wait for the next round.
        if !self.build_errors.is_empty() || !order_violations.violations.is_empty() {
            return Ok(order_violations.violations.into_iter().map(|violation| self.locate(view, violation)).collect());
        }
        let at_its_row = |Unexpected { violation, record }| {
            let (node, finding) = self.locate(view, violation);
            let row = record.and_then(|record| self.filler.run.generator.first_row(record));
            let origin = row.map_or(finding.origin, |row| Place::Row(row).into());
            (node, PendingFinding { record, origin, value: None, ..finding })
        };
        Ok(order_violations.unexpected.into_iter().map(at_its_row).collect())
    }

    fn baseline(&mut self, rule_violation: &RuleViolation, context: NodeId) -> Result<Baseline, Interruption> {
        let rule = (rule_violation.rule, context);
        if self.reported.contains(&rule) {
            return Ok(Baseline::Reported);
        }
        if self.filler.run.lacks_records_for(rule_violation) {
            return Ok(Baseline::Partial);
        }
        let baselines = match &mut self.baselines {
            Some(known) => known,
            unknown => unknown.insert(self.filler.original(self.groups.part.document)?.baselines_in(self.groups.tree)),
        };
        Ok(baselines.get(&rule).copied().unwrap_or(Baseline::Held))
    }

    fn is_in_repeated_group(&self, node: NodeId) -> bool {
        self.groups.is_repeated(node)
    }

    fn amend(&mut self, violations: &mut NodeFindings) {
        row_violations::amend(
            violations,
            &self.build_errors,
            &self.omissions,
            &Paths::new(self.groups.tree, Numbering::None),
        );
        violations.append(&mut self.failed);
    }

    fn reject_at(&mut self, node: NodeId, mut finding: PendingFinding) {
        if finding.missing.is_some()
            && finding.record.or_else(|| record_of(self.groups.tree, node)).is_none()
            && self.groups.records(node).first().is_some_and(|&first| self.filler.was_split_before(first))
        {
            finding.append("; split has put the others into the file before, so choose another split");
        }
        self.groups.reject_at(node, finding, &mut self.filler.causes, self.filler.ledger);
    }

    fn check_keys(&mut self, validated: &Validated<'_, 'p>, restated: Option<Uses>) -> NodeFindings {
        let FileFiller { worker, ledger, keys, .. } = &mut *self.filler;
        let groups = &self.groups;
        let records = groups.part.records.iter().copied();
        validated.check_keys(&mut worker.validator, ledger, keys, restated, records, |node| !groups.is_rejected(node))
    }
}
