//! `append`: adds the accepted records of a run to the document that is at the valid output's name.
//!
//! The run's own document is built as ever, paired with the existing one, and the two are judged as one. Whatever is
//! wrong rejects new records, and the rest is tried again. The existing bytes are copied, but for the totals.
//!
//! Of each record, the trees hold only a sketch for as long as that is enough; `batches` then judges the records.

mod batches;
mod draft;
mod edits;
mod existing;
mod merged;
mod pairing;
mod places;
mod records;
mod totals;

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::{Run, Settled, Worker, decided, row_violations};
use crate::engine::key_retries::DuplicateKeys;
use crate::engine::keys::Keys;
use crate::engine::ledger::Ledger;
use crate::engine::validation::{ContextLevel, Interruption};
use crate::engine::view::{Changes, View};
use crate::engine::{Causes, Document, RECORD_NODES, Round, until_stable};
use crate::error::{Error, Mistake};
use crate::generate::{Group, Lineage, Part, RecordDigest, RecordPosition, Shape, WrittenRow};
use crate::input::xml::{self, Edit, XmlFile};
use crate::model::outcome::OutputRemark;
use crate::model::wording::{counted, listed};
use crate::model::{Name, NodeId, Tree};
use crate::output::{Purpose, Role, XmlOutput};
use crate::validate::rules::PartialAggregates;
use crate::workers;
use existing::Existing;
pub(super) use existing::{Places, claim};
use merged::{Merged, Source};
use pairing::{Pairer, Pairing};
use totals::Totals;

/// The existing file and the records of the run, for the engine.
struct Extended<'a, 'p> {
    run: Run<'p>,
    worker: Worker<'p>,
    record_paths: &'a [Vec<Name>],
    existing: Existing<'a>,
    shape: &'a Shape<'a>,
}

/// One pass.
struct Appender<'a, 'p> {
    run: Run<'p>,
    worker: &'a mut Worker<'p>,
    context_level: ContextLevel,
    existing: &'a Existing<'a>,
    shape: &'a Shape<'a>,
    ledger: Ledger,
    causes: Causes,
    broken_before: Option<HashSet<(usize, Source)>>,
    as_it_came: Option<Rc<records::AsItCame>>,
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
    /// Of the records that are sketched.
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

struct Tried {
    settled: Settled,
    /// None if every record is rejected.
    appended: Option<Appended>,
}

impl AsMut<Ledger> for Tried {
    fn as_mut(&mut self) -> &mut Ledger {
        &mut self.settled.ledger
    }
}

impl Run<'_> {
    /// Judges the run's records as a part of `file`, and writes that file with those that pass.
    pub(super) fn append(
        self,
        file: &XmlFile,
        shape: &Shape<'_>,
        remarks: &mut Vec<OutputRemark>,
    ) -> Result<Settled, Error> {
        let record_paths = self.generator.record_paths();
        let (generator, jobs) =
            (self.generator, workers::jobs_for(self.generator.all_records().len(), self.session.jobs));
        let trace = || generator.trace(&self.parts(None, |_| true));
        let (lineage, existing) =
            workers::both(jobs, trace, || Existing::read(file, &record_paths, shape, RecordDigest::of(shape)));
        generator.keep_lineage(Arc::new(lineage));
        let mut extended =
            Extended { run: self, worker: self.worker(), record_paths: &record_paths, existing: existing?, shape };
        let Tried { settled, appended } = decided(&mut extended)?;
        generator.keep_lineage(Arc::clone(&settled.lineage));
        let Some(appended) = appended else {
            remarks.push(OutputRemark {
                output: file.path.clone(),
                words: "nothing was appended, and the file is as it was".to_owned(),
            });
            return Ok(settled);
        };
        self.session.staging.release_claimed();
        self.session.staging.declare(&file.path, Purpose { role: Role::Valid, owner: self.owner() })?;
        let accepted: Vec<u32> =
            self.generator.all_records().filter(|&record| settled.ledger.accepts(record)).collect();
        self.note_sending(&file.path, &accepted);
        let mut output = XmlOutput::create(&self.session.staging, &file.path)?;
        xml::copy_edited(file, &appended.edits, &mut output).map_err(Error::writing(&file.path))?;
        output.finish()?;
        remarks.extend(appended.remarks);
        Ok(settled)
    }
}

impl Document for Extended<'_, '_> {
    type Decided = Tried;

    fn pass(&mut self, context: ContextLevel, duplicates: DuplicateKeys) -> Result<Tried, Interruption> {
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
            ledger: Ledger::default().with(duplicates),
            causes: Causes::default(),
            broken_before: None,
            as_it_came: None,
        };
        appender.settle()
    }
}

impl Appender<'_, '_> {
    fn settle(mut self) -> Result<Tried, Interruption> {
        let run = self.run;
        let row_findings = row_violations::reject_faulty_rows(run.generator, &mut self.ledger);
        // A record that completes an existing element cannot be judged without it.
        if !has_keyed_record(self.shape) {
            let outcasts = run.parts(None, |record| !self.ledger.accepts(record));
            let kept = (&mut Keys::new(run.plan.checks.constraints(run.generator.schema)), &mut Lineage::default());
            run.validate_rejected(
                self.worker,
                self.context_level,
                outcasts,
                kept,
                Some((&mut self.ledger, &row_findings)),
            )?;
        }
        let appended = until_stable(&mut self, Self::round)?;
        let lineage = run.generator.complete_lineage(appended.as_ref().map_or(&[], |appended| &appended.written));
        let settled = Settled { ledger: self.ledger, row_findings, files: Vec::new(), spool: None, lineage };
        Ok(Tried { settled, appended })
    }

    /// Stable with None once no record is left.
    fn round(&mut self) -> Result<Round<Option<Appended>>, Interruption> {
        self.run.reject_dependents(&mut self.ledger);
        let Some(part) = self.run.parts(None, |record| self.ledger.accepts(record)).pop() else {
            return Ok(Round::Stable(None));
        };
        let nodes = self.existing.nodes + part.records.len() * RECORD_NODES;
        Ok(match self.try_part(&part)? {
            Some(appended) => Round::Stable(Some(appended)),
            None => Round::Changed { nodes, records: part.records },
        })
    }

    /// None if it rejected records.
    fn try_part(&mut self, part: &Part) -> Result<Option<Appended>, Interruption> {
        let (generator, existing, shape, mut tree) = (self.run.generator, self.existing, self.shape, Tree::default());
        let is_record = |tree: &Tree, new, old| tree.record(new).or(existing.tree().record(old)).is_some();
        let pair = |tree: &Tree| match Pairer::pair(generator, existing, tree, shape) {
            paired if existing.digest.is_none() => paired.map_err(Interruption::Error),
            Ok(pairing) if !pairing.twins.iter().any(|(&new, &old)| is_record(tree, new, old)) => Ok(pairing),
            // It has looked into sketches, or may have.
            _ => Err(Interruption::OutOfReach),
        };
        self.worker.builder.positions.clear();
        let (mut groups, mut record_positions) = self.build(part, &mut tree);
        let mut pairing = pair(&tree)?;
        // Only now is it known how many came before each new turn of a loop.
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
        let Some((passed, partials)) = self.validate(&draft, &merged)? else { return Ok(None) };
        self.ensure_totals_known(&draft, &merged, &passed.changes, &partials)?;
        passed.pending.report(true, &mut self.ledger);
        self.appended(&draft, &merged, passed.changes, written).map(Some).map_err(Interruption::Error)
    }

    fn build(&mut self, part: &Part, tree: &mut Tree) -> (Vec<Group>, Vec<RecordPosition>) {
        let builder = &mut self.worker.builder;
        // The totals depend on the rows that the records write, and those may depend on where the records stand now.
        if self.run.generator.records_need_positions() {
            builder.digested(tree, part, self.existing.digest.clone());
            let mut lineage = Lineage::default();
            lineage.add_records(&mut builder.written);
            self.run.generator.keep_lineage(Arc::new(lineage));
        }
        builder.digested(tree, part, self.existing.digest.clone())
    }

    /// A value that cannot be added up is right only if a rule would restate it, which a wrong one in its place shows.
    fn ensure_totals_known(
        &mut self,
        draft: &Draft<'_>,
        merged: &Merged,
        changes: &Changes,
        partials: &PartialAggregates,
    ) -> Result<(), Interruption> {
        let unknown = draft.totals.unknown.iter().filter_map(|tally| Some((merged.of_new(tally.new)?, tally.line)));
        let mut unknown: BTreeMap<NodeId, u64> =
            unknown.filter(|(node, _)| !changes.restated.contains_key(node)).collect();
        if !unknown.is_empty() {
            let wrong = unknown.keys().map(|&node| (node, format!("{}?", merged.tree.text(node)))).collect();
            let view = View::new(&merged.tree, &Changes { restated: wrong, ..Changes::default() }, &Ledger::default());
            let broken = self.worker.validator.rule_violations(view.tree(), partials)?;
            for broken in broken.into_iter().filter(|broken| broken.restated.is_some()) {
                unknown.remove(&view.original(broken.violation.node));
            }
        }
        let Some((&node, &line)) = unknown.first_key_value() else { return Ok(()) };
        let message = format!(
            "{} is worked out from this run's rows, and cannot be added to what {} has, so nothing is appended; make it \
             a plain count or sum, or give it a rule with equals and restate: true",
            merged.tree.name(node),
            self.existing.file.path.display()
        );
        Err(Interruption::Error(Error::Template(Mistake::at(self.run.generator.template_file(), line, message))))
    }

    fn appended(
        &self,
        draft: &Draft<'_>,
        merged: &Merged,
        mut changes: Changes,
        written: Vec<WrittenRow>,
    ) -> Result<Appended, Error> {
        let view = match changes.restated.is_empty() {
            true => View::unchanged(&merged.tree),
            false => View::new(&merged.tree, &changes, &Ledger::default()),
        };
        for (new, &old) in draft.pairing.twins.iter().filter(|(new, _)| draft.totals.texts.contains_key(*new)) {
            let text = &draft.totals.texts[new];
            if let Some(node) = merged.of_new(*new).filter(|_| self.existing.tree().text(old) != text) {
                changes.restated.entry(node).or_insert_with(|| text.clone());
            }
        }
        let outcome = edits::Outcome { draft, merged, view: &view, restated: &changes.restated };
        let (path, kept) = (&self.existing.file.path, &draft.pairing.kept);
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
