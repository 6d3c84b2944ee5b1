//! Fills each output file with accepted records, and builds and judges its envelope until the two fit.

use std::ops::Range;
use std::path::PathBuf;

use hashbrown::HashMap;

use super::{Run, Worker, notes};
use crate::generate::{Detail, FlawKind, Group, Part};
use crate::pipeline::evidence::Evidence;
use crate::pipeline::judge::{Case, Reach};
use crate::pipeline::ledger::{Ledger, Note, NoteId};
use crate::pipeline::outputs::one_segment;
use crate::pipeline::view::{
    Cascade, Changes, MOST_RESTATING_ROUNDS, RECORD_NODES, RESTATE_ADVICE, View, group_of, record_of,
};
use crate::record::{NodeId, Numbering, Origin, OutOfReach, Paths, Place, Tree, Wording};
use crate::rules::Broken;
use crate::xpath::EvalError;

/// A file that keeps losing the records that it is topped up with is left short.
const MOST_REFILLS: usize = 8;

/// An output file whose envelope passes.
pub(super) struct Finished {
    pub part: Part,
    pub path: Option<PathBuf>,
    pub envelope: Tree,
    pub remark: Option<String>,
    /// Rules that held before rejects were taken out, and no longer do.
    unsettled: Vec<Note>,
}

/// No file is written if one of them would break a rule.
pub(super) fn unless_blocked(mut files: Vec<Finished>, ledger: &mut Ledger) -> Vec<Finished> {
    let unsettled: Vec<Note> = files
        .iter_mut()
        .filter(|file| file.path.is_some())
        .flat_map(|file| std::mem::take(&mut file.unsettled))
        .collect();
    if !unsettled.is_empty() {
        files.clear();
    }
    unsettled.into_iter().for_each(|note| _ = ledger.add_outside(note));
    files
}

/// By rule and group: whether a rule that failed could not be judged.
type FailedRules = HashMap<(usize, u32), bool>;

pub(super) struct Settler<'a, 'p> {
    run: Run<'p>,
    worker: &'a mut Worker<'p>,
    reach: Reach,
    evidence: &'a mut Evidence<'p>,
    ledger: &'a mut Ledger,
    /// A fault that every file would repeat is noted once.
    noted: HashMap<(Origin, String), NoteId>,
    /// For one document with all its records.
    as_it_came: Option<(u32, FailedRules)>,
}

/// One try at one file.
struct Draft<'d> {
    part: &'d Part,
    tree: &'d Tree,
    groups: HashMap<u32, Group>,
}

impl<'a, 'p> Settler<'a, 'p> {
    pub(super) fn new(
        run: Run<'p>,
        worker: &'a mut Worker<'p>,
        reach: Reach,
        evidence: &'a mut Evidence<'p>,
        ledger: &'a mut Ledger,
    ) -> Self {
        Self { run, worker, reach, evidence, ledger, noted: HashMap::new(), as_it_came: None }
    }

    pub(super) fn files(mut self) -> Result<Vec<Finished>, OutOfReach> {
        let mut files = Vec::new();
        for (document, records) in (0..).zip(&self.run.generator.documents) {
            let (mut waiting, mut number) = (records.clone(), 1);
            while !waiting.is_empty() {
                let file = self.next_file(Part { document, number, records: Vec::new() }, &mut waiting)?;
                number += u32::from(file.is_some());
                files.extend(file);
            }
        }
        Ok(files)
    }

    fn next_file(&mut self, mut part: Part, waiting: &mut Range<u32>) -> Result<Option<Finished>, OutOfReach> {
        let mut cascade = Cascade::default();
        for tries in 0.. {
            part.records.retain(|&record| self.ledger.accepts(record));
            if tries <= MOST_REFILLS {
                self.run.fill(&mut part, waiting, self.run.plan.split, |record| self.ledger.accepts(record));
            }
            if part.records.is_empty() {
                break;
            }
            if let Some(file) = self.try_file(&part)? {
                return Ok(Some(file));
            }
            cascade.ends(part.records.len() * RECORD_NODES, part.records.iter().copied(), self.ledger);
        }
        Ok(None)
    }

    fn detail(&self) -> Detail {
        if self.reach.holds_records() { Detail::Everything } else { Detail::Envelope }
    }

    /// None if it rejected records.
    fn try_file(&mut self, part: &Part) -> Result<Option<Finished>, OutOfReach> {
        let (rejected_before, detail, mut tree) = (self.ledger.rejected(), self.detail(), Tree::default());
        let groups = self.worker.builder.document(&mut tree, part, detail);
        let draft = Draft { part, tree: &tree, groups: groups.into_iter().map(|group| (group.shell, group)).collect() };
        let paths = Paths::new(&tree, Numbering::None);
        let (mut flaws, omissions) =
            (std::mem::take(&mut self.worker.builder.flaws), std::mem::take(&mut self.worker.builder.omissions));
        flaws.retain(|flaw| record_of(&tree, flaw.node).is_none());
        // A total that fails on some records says nothing about the envelope.
        let spoils_totals = flaws.iter().any(|flaw| matches!(flaw.kind, FlawKind::InRecord { .. }));
        flaws.retain(|flaw| !spoils_totals || matches!(flaw.kind, FlawKind::InRecord { .. }));

        let (mut changes, mut view) = (Changes::default(), View::unchanged(&tree));
        let (mut found, mut unsettled) = (Vec::new(), Vec::new());
        for round in (0..=MOST_RESTATING_ROUNDS).filter(|_| !spoils_totals) {
            let case = Case {
                tree: view.tree(),
                schema: self.run.generator.schema,
                reach: self.reach,
                numbering: Numbering::None,
                document: part.document,
            };
            let mut review = self.worker.judge.review(case, &self.evidence.shares)?;
            let shown = Paths::new(view.tree(), Numbering::None);
            let noted = |fault: crate::record::Fault| (view.original(fault.node), Note::of_fault(fault, &shown));
            found = review.disorder.faults.drain(..).map(noted).collect();
            // Only sound groups have a claim to a place.
            let is_sound = found.is_empty() && flaws.is_empty();
            for unexpected in review.disorder.unexpected.drain(..).filter(|_| is_sound) {
                let (node, note) = noted(unexpected.fault);
                let row = unexpected.record.and_then(|record| self.run.generator.first_row(record));
                let origin = row.map_or(note.origin, |row| Place::Row(row).into());
                found.push((node, Note { record: unexpected.record, origin, value: None, ..note }));
            }
            // Totals are judged around the records that keep their place.
            let is_in_order = found.iter().all(|(_, note)| note.record.is_none());
            let restated_before = changes.restated.clone();
            unsettled.clear();
            for Broken { rule, context, fault, restated, .. } in review.broken.drain(..).filter(|_| is_in_order) {
                let (context, (node, mut note)) = (view.original(context), noted(fault));
                match (self.fate_as_it_came(&draft, rule, context)?, restated.filter(|_| round < MOST_RESTATING_ROUNDS))
                {
                    (Some(false), _) => found.push((context, note)),
                    (unjudged, Some(text)) => {
                        changes.restated.insert(node, text);
                        if unjudged.is_some() && note.is_error() {
                            note.append(", and it cannot be judged as it came, since a rejected record has no sound value for it");
                            self.note_once(note, true);
                        }
                    }
                    (_, None) if note.is_error() => {
                        note.append(&format!("; {RESTATE_ADVICE}"));
                        unsettled.push(note);
                    }
                    (_, None) => found.push((context, note)),
                }
            }
            if changes.restated == restated_before {
                if is_in_order {
                    let (uses, nodes) = self.worker.judge.keys_of(case, &review, |_| true);
                    let breaches = self.evidence.keys.settle(uses, part.records.iter().copied(), self.ledger);
                    found.extend(
                        breaches.into_iter().map(|breach| (view.original(nodes[breach.position]), breach.note)),
                    );
                }
                break;
            }
            view = View::new(&tree, &changes, self.ledger);
        }
        notes::amend(&mut found, &flaws, &omissions, &paths);
        found.into_iter().for_each(|(node, note)| self.reject_around(&draft, node, note));
        if self.ledger.rejected() > rejected_before {
            return Ok(None);
        }
        let path = match self.run.valid_path(&mut self.worker.builder, part).transpose() {
            Ok(path) => path,
            Err(error) => {
                self.reject_unnamed(part, error);
                return Ok(None);
            }
        };
        let remark = path.as_ref().and_then(|path| changes.remark(&tree, path));
        let restated = view.into_changed();
        Ok(Some(Finished { part: part.clone(), path, envelope: restated.unwrap_or(tree), remark, unsettled }))
    }

    /// None if the rule held before any record was rejected or split off, else whether it could not be judged.
    fn fate_as_it_came(&mut self, draft: &Draft<'_>, rule: usize, context: NodeId) -> Result<Option<bool>, OutOfReach> {
        let document = draft.part.document;
        if self.as_it_came.as_ref().is_none_or(|&(known, _)| known != document) {
            let whole = Part {
                document,
                number: 1,
                records: self.run.generator.documents[document as usize].clone().collect(),
            };
            let (detail, mut tree) = (self.detail(), Tree::default());
            self.worker.builder.document(&mut tree, &whole, detail);
            let broken = self.worker.judge.broken_rules(&tree, &self.evidence.shares)?;
            let by_group = |broken: Broken| {
                ((broken.rule, tree.shell(group_of(&tree, broken.context)).unwrap_or(0)), broken.unjudged)
            };
            self.as_it_came = Some((document, broken.into_iter().map(by_group).collect()));
        }
        let group = draft.tree.shell(group_of(draft.tree, context)).unwrap_or(0);
        Ok(self.as_it_came.as_ref().and_then(|(_, broken)| broken.get(&(rule, group)).copied()))
    }

    /// A fault in the envelope rejects the records of the nearest group.
    fn reject_around(&mut self, draft: &Draft<'_>, node: NodeId, note: Note) {
        if let Some(record) = note.record.or_else(|| record_of(draft.tree, node)) {
            self.ledger.add(Note { record: Some(record), ..note });
            return;
        }
        let group = draft.tree.shell(group_of(draft.tree, node)).and_then(|shell| draft.groups.get(&shell));
        let records = &draft.part.records[group.map_or(0..draft.part.records.len(), |group| group.records.clone())];
        if let Some(cause) = self.note_once(note, !group.is_some_and(|group| group.is_repeated)) {
            records.iter().for_each(|&record| self.ledger.reject(record, cause));
        }
    }

    fn reject_unnamed(&mut self, part: &Part, error: EvalError) {
        let origin = if let EvalError::Failure(failure) = &error { failure.origin } else { Origin::UNKNOWN };
        let is_fatal = !self.run.generator.repeats_root();
        if let Some(cause) = self.note_once(Note::error("source", origin, Wording::Whole(error.to_string())), is_fatal)
        {
            part.records.iter().for_each(|&record| self.ledger.reject(record, cause));
        }
    }

    /// None for a warning.
    fn note_once(&mut self, note: Note, is_fatal: bool) -> Option<NoteId> {
        let (key, is_error) = ((note.origin, note.message(None)), note.is_error());
        if let Some(&known) = self.noted.get(&key) {
            return Some(known);
        }
        let id = if is_fatal { self.ledger.add_outside(note) } else { self.ledger.add(note) }.filter(|_| is_error)?;
        self.noted.insert(key, id);
        Some(id)
    }
}

impl Run<'_> {
    /// None when no valid output is wanted.
    pub(super) fn valid_path(
        self,
        builder: &mut crate::generate::Builder<'_>,
        part: &Part,
    ) -> Option<Result<PathBuf, EvalError>> {
        let sample = self.generator.documents.get(part.document as usize).map(|records| records.start);
        let name = self.generator.file_name(builder, part, sample, one_segment)?;
        self.plan.outputs.valid.as_ref().map(|valid| name.map(|name| valid.path(&name)))
    }
}
