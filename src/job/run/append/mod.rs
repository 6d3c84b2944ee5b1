//! `append`: adds the accepted records of a run to the document that is at the valid output's name.
//!
//! The run's own document is built as usual and paired with the existing one, and the two are validated as one. Any
//! error rejects new records, and the rest is tried again. The existing bytes are copied unchanged, except for the
//! totals.
//!
//! The trees hold only a digest of each record for as long as that is enough. `batches` then validates the whole
//! records.

mod batches;
mod draft;
mod edits;
mod existing;
mod merged;
mod pairing;
mod places;
mod totals;
mod validation;

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::original::{FirstRound, OriginalResults};
use super::{Run, RunDecision, Worker, counts, decided, dependents, names, once, records, row_violations, trial};
use crate::engine::key_retries::DuplicateKeys;
use crate::engine::keys::Keys;
use crate::engine::ledger::Ledger;
use crate::engine::validation::{ContextLevel, Interruption};
use crate::engine::view::{Changes, View};
use crate::engine::{Causes, Document, RECORD_NODES, Round, until_stable};
use crate::error::Error;
use crate::generate::{
    Group, Lineage, Part, RecordDigest, RecordPosition, Shape, TemplateLine, WrittenRow, positions, trace,
};
use crate::input::xml::{self, Edit, XmlFile};
use crate::model::outcome::OutputRemark;
use crate::model::outputs::{Medium, Output, OutputRole, Unit};
use crate::model::wording::{counted, listed};
use crate::model::{Name, NodeId, Tree};
use crate::output::{Purpose, Role, XmlOutput};
use crate::validate::rules::PartialAggregates;
use crate::workers;
use existing::Existing;
pub(super) use existing::{Places, claim, obey_dtd_of};
use merged::{Merged, Source};
use pairing::{Pairer, Pairing};
use totals::Totals;

/// The existing file and the records of the run, for the engine.
struct ExtendedDocument<'a, 'p> {
    run: Run<'p>,
    worker: Worker<'p>,
    record_paths: &'a [Vec<Name>],
    existing: Existing<'a>,
    shape: &'a Shape<'a>,
}

/// The state of one pass.
struct Appender<'a, 'p> {
    run: Run<'p>,
    worker: &'a mut Worker<'p>,
    context_level: ContextLevel,
    existing: &'a Existing<'a>,
    shape: &'a Shape<'a>,
    ledger: Ledger,
    causes: Causes,
    violations_before: Option<HashSet<(usize, Source)>>,
    of_existing: Option<Rc<validation::ExistingResults>>,
    /// The results for the run's own document, with all its records.
    original: Option<Rc<OriginalResults>>,
}

impl AsMut<Ledger> for Appender<'_, '_> {
    fn as_mut(&mut self) -> &mut Ledger {
        &mut self.ledger
    }
}

/// One try, with the records that are accepted so far.
struct Draft<'d> {
    part: &'d Part,
    /// The run's own document.
    tree: &'d Tree,
    groups: Vec<Group>,
    /// The positions of the records that are reduced to digests.
    record_positions: Vec<RecordPosition>,
    pairing: Pairing<'d>,
    totals: Totals<'d>,
}

/// A result that has passed.
struct Appended {
    edits: Vec<Edit>,
    remarks: Vec<OutputRemark>,
    written: Vec<WrittenRow>,
}

struct AppendDecision {
    decision: RunDecision,
    /// None if every record is rejected.
    appended: Option<Appended>,
}

impl AsMut<Ledger> for AppendDecision {
    fn as_mut(&mut self) -> &mut Ledger {
        &mut self.decision.ledger
    }
}

/// Validates the run's records as a part of `file`, and writes that file with those that pass.
pub(super) fn append(
    run: Run<'_>,
    file: &XmlFile,
    shape: &Shape<'_>,
    remarks: &mut Vec<OutputRemark>,
) -> Result<RunDecision, Error> {
    let record_paths = run.generator.record_paths();
    let generator = run.generator;
    let jobs = workers::jobs_for(run.generator.all_records().len(), run.session.jobs);
    let trace = || trace::trace(generator, &run.parts(None, |_| true));
    let (lineage, existing) =
        workers::both(jobs, trace, || Existing::read(file, &record_paths, shape, RecordDigest::of(shape)));
    generator.keep_lineage(Arc::new(lineage));
    let existing = existing?;
    let doctype = run.plan.template.doctype.as_ref().map_or(Ok(None), |doctype| existing.add_doctype(doctype))?;
    let mut document = ExtendedDocument { run, worker: run.worker(), record_paths: &record_paths, existing, shape };
    let AppendDecision { decision, appended } = decided(&mut document)?;
    generator.keep_lineage(Arc::clone(&decision.lineage));
    let Some(mut appended) = appended else {
        remarks.push(OutputRemark {
            output: file.path.clone(),
            words: "nothing was appended, and the file is as it was".to_owned(),
        });
        return Ok(decision);
    };
    remarks.append(&mut appended.remarks);
    if run.plan.limit.is_some() {
        trial::print_additions(run, &appended.edits)?;
        remarks.push(OutputRemark { output: file.path.clone(), words: "would be appended to".to_owned() });
        return Ok(decision);
    }
    appended.edits.extend(doctype);
    run.plan.attachments.ensure_not_read(&file.path)?;
    run.session.staging.release_claimed();
    run.session.staging.declare(&file.path, Purpose { role: Role::Valid, owner: names::owner(run) })?;
    let accepted: Vec<u32> = run.generator.all_records().filter(|&record| decision.ledger.accepts(record)).collect();
    once::add_to_journal(run, &file.path, &accepted);
    let mut output = XmlOutput::create(&run.session.staging, &file.path)?;
    xml::copy_edited(file, &appended.edits, &mut output).map_err(Error::writing(&file.path))?;
    output.finish()?;
    let records = counts::with_elements(generator, accepted);
    run.session.add_output(Output::new(OutputRole::Valid, &file.path, Medium::Appended, records, Unit::Record));
    Ok(decision)
}

impl Document for ExtendedDocument<'_, '_> {
    type Decided = AppendDecision;

    fn pass(&mut self, context: ContextLevel, duplicates: DuplicateKeys) -> Result<AppendDecision, Interruption> {
        let Self { run, worker, record_paths, existing, shape } = self;
        match (context.holds_records(), &existing.digest) {
            (false, None) => return Err(Interruption::OutOfReach),
            (true, Some(_)) => {
                *existing = Existing::read(existing.file, record_paths, shape, None).map_err(Interruption::Error)?;
            }
            _ => {}
        }
        let appender = Appender {
            run: *run,
            worker,
            context_level: context,
            existing,
            shape,
            ledger: Ledger::default().with_duplicates(duplicates),
            causes: Causes::default(),
            violations_before: None,
            of_existing: None,
            original: None,
        };
        appender.decide()
    }
}

impl Appender<'_, '_> {
    fn decide(mut self) -> Result<AppendDecision, Interruption> {
        let run = self.run;
        let row_findings = row_violations::reject_invalid_rows(run.generator, &mut self.ledger);
        // A record that completes an existing element cannot be validated without it.
        if !has_keyed_record(self.shape) {
            let rejected = run.parts(None, |record| !self.ledger.accepts(record));
            let mut keys = Keys::new(run.plan.checks.constraints(run.generator.schema));
            records::validate_rejected(
                run,
                self.worker,
                self.context_level,
                rejected,
                &mut keys,
                &mut Lineage::default(),
                Some((&mut self.ledger, &row_findings)),
            )?;
        }
        let appended = until_stable(&mut self, Self::round)?;
        let lineage = run.generator.complete_lineage(appended.as_ref().map_or(&[], |appended| &appended.written));
        let decision = RunDecision { ledger: self.ledger, row_findings, files: Vec::new(), spool: None, lineage };
        Ok(AppendDecision { decision, appended })
    }

    /// A new group must be right as it came, just as in a run that does not append.
    fn original(&mut self) -> Result<Rc<OriginalResults>, Interruption> {
        if let Some(known) = &self.original {
            return Ok(Rc::clone(known));
        }
        let run = self.run;
        let mut with_invalid_rows = Ledger::default();
        row_violations::reject_invalid_rows(run.generator, &mut with_invalid_rows);
        let mut worker = run.worker();
        let mut keys = Keys::new(run.plan.checks.constraints(run.generator.schema));
        let mut lineage = Lineage::default();
        let mut partials_of = |has_valid_rows: bool| {
            let parts = run.parts(None, |record| with_invalid_rows.accepts(record) == has_valid_rows);
            records::validate_rejected(run, &mut worker, self.context_level, parts, &mut keys, &mut lineage, None)
        };
        let (partials, doubtful) = (partials_of(true)?, partials_of(false)?);
        let first_round = FirstRound::new(Arc::new(lineage), Rc::new(partials), doubtful);
        let original = OriginalResults::validate(run, &mut worker, self.context_level, &first_round, 0)?;
        Ok(Rc::clone(self.original.insert(Rc::new(original))))
    }

    /// Stable with None once no record is left.
    fn round(&mut self) -> Result<Round<Option<Appended>>, Interruption> {
        dependents::reject_dependents(self.run, &mut self.ledger);
        let Some(part) = self.run.parts(None, |record| self.ledger.accepts(record)).pop() else {
            return Ok(Round::Stable(None));
        };
        let nodes = self.existing.nodes + part.records.len() * RECORD_NODES;
        Ok(match self.try_part(&part)? {
            Some(appended) => Round::Stable(Some(appended)),
            None => Round::Changed { nodes, records: part.records },
        })
    }

    /// Tries to append these records. Returns None if that rejected any.
    fn try_part(&mut self, part: &Part) -> Result<Option<Appended>, Interruption> {
        let generator = self.run.generator;
        let existing = self.existing;
        let (shape, grammars) = (self.shape, &self.worker.validator.checks.grammars);
        let mut tree = Tree::default();
        let is_record = |tree: &Tree, new, old| tree.record(new).or(existing.tree().record(old)).is_some();
        let pair = |tree: &Tree| match Pairer::pair(generator, grammars, existing, tree, shape) {
            paired if existing.digest.is_none() => paired.map_err(Interruption::Error),
            Ok(pairing) if !pairing.matched.iter().any(|(&new, &old)| is_record(tree, new, old)) => Ok(pairing),
            // The pairing may have needed more of a record than its digest.
            _ => Err(Interruption::OutOfReach),
        };
        self.worker.builder.positions.clear();
        let (mut groups, mut record_positions) = self.build(part, &mut tree);
        let mut pairing = pair(&tree)?;
        // Only now is it known how many came before each new iteration of a loop.
        if !pairing.positions.is_empty() {
            let starts: HashMap<u32, usize> = groups.iter().map(|group| (group.stub, group.records.start)).collect();
            let first_record = |node| tree.record(node).or_else(|| Some(part.records[*starts.get(&tree.stub(node)?)?]));
            let positions =
                pairing.positions.iter().filter_map(|&(node, id, at)| Some(((id, first_record(node)?), at)));
            self.worker.builder.positions = positions.collect();
            (groups, record_positions) = self.build(part, &mut tree);
            pairing = pair(&tree)?;
        }
        let written = self.worker.builder.written.drain(..).filter(|row| row.record.is_none()).collect();
        let totals = Totals::new(existing.tree(), &tree, &pairing);
        let merged = Merged::new(existing, &tree, &pairing, &totals.texts)?;
        let draft = Draft { part, tree: &tree, groups, record_positions, pairing, totals };
        let Some((passed, partials)) = draft::validate(self, &draft, &merged)? else { return Ok(None) };
        self.ensure_totals_known(&draft, &merged, &passed.changes, &partials)?;
        passed.pending.report(true, &mut self.ledger);
        self.appended(&draft, &merged, passed.changes, written).map(Some).map_err(Interruption::Error)
    }

    fn build(&mut self, part: &Part, tree: &mut Tree) -> (Vec<Group>, Vec<RecordPosition>) {
        let builder = &mut self.worker.builder;
        // The totals depend on the rows that the records write, and those may depend on where the records stand now.
        if positions::records_need_positions(self.run.generator) {
            builder.digested(tree, part, self.existing.digest.clone());
            let mut lineage = Lineage::default();
            lineage.add_records(&mut builder.written);
            self.run.generator.keep_lineage(Arc::new(lineage));
        }
        builder.digested(tree, part, self.existing.digest.clone())
    }

    /// Refuses a total that cannot be added up, unless a rule would restate it. To find that out, a wrong value is put
    /// in its place and the rules are run.
    fn ensure_totals_known(
        &mut self,
        draft: &Draft<'_>,
        merged: &Merged,
        changes: &Changes,
        partials: &PartialAggregates,
    ) -> Result<(), Interruption> {
        let unknown =
            draft.totals.unknown.iter().filter_map(|affected| Some((merged.of_new(affected.new)?, affected.line)));
        let mut unknown: BTreeMap<NodeId, TemplateLine> =
            unknown.filter(|(node, _)| !changes.restated.contains_key(node)).collect();
        if !unknown.is_empty() {
            let wrong = unknown.keys().map(|&node| (node, format!("{}?", merged.tree.text(node)))).collect();
            let view = View::new(&merged.tree, &Changes { restated: wrong, ..Changes::default() }, &Ledger::default());
            let rule_violations = self.worker.validator.rule_violations(view.tree(), partials)?;
            for rule_violation in rule_violations.into_iter().filter(|rule_violation| rule_violation.restated.is_some())
            {
                unknown.remove(&view.original(rule_violation.violation.node));
            }
        }
        let Some((&node, &line)) = unknown.first_key_value() else { return Ok(()) };
        let message = format!(
            "{} is worked out from this run's rows, and cannot be added to what {} has, so nothing is appended; make it \
             a plain count or sum, or give it a rule with equals and restate: true",
            merged.tree.name(node),
            self.existing.file.path.display()
        );
        Err(Interruption::Error(self.run.generator.template_files().mistake(line, message)))
    }

    fn appended(
        &self,
        draft: &Draft<'_>,
        merged: &Merged,
        mut changes: Changes,
        written: Vec<WrittenRow>,
    ) -> Result<Appended, Error> {
        let view = if changes.restated.is_empty() {
            View::unchanged(&merged.tree)
        } else {
            View::new(&merged.tree, &changes, &Ledger::default())
        };
        for (new, &old) in draft.pairing.matched.iter().filter(|(new, _)| draft.totals.texts.contains_key(*new)) {
            let text = &draft.totals.texts[new];
            if let Some(node) = merged.of_new(*new)
                && self.existing.tree().text(old) != text
            {
                changes.restated.entry(node).or_insert_with(|| text.clone());
            }
        }
        let outcome = edits::Outcome { draft, merged, view: &view, restated: &changes.restated };
        let path = &self.existing.file.path;
        let kept = &draft.pairing.kept;
        let kept = (!kept.is_empty()).then(|| format!("kept the existing {}", listed(kept)));
        let new_parents = draft.pairing.new_parents.iter().map(|(name, &count)| {
            format!("added {} with a key that it did not have", counted(count, &format!("{name} element")))
        });
        let others = kept.into_iter().chain(new_parents).map(|words| OutputRemark { output: path.clone(), words });
        Ok(Appended {
            edits: edits::edits(self.run, self.existing, &outcome)?,
            remarks: changes.remark_on(&merged.tree, path).into_iter().chain(others).collect(),
            written,
        })
    }
}

fn has_keyed_record(shape: &Shape<'_>) -> bool {
    if shape.is_record { !shape.key.is_empty() } else { shape.children.iter().any(has_keyed_record) }
}
