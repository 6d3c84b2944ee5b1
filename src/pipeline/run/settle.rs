//! Fills each output file with accepted records, and builds and judges its envelope until the two fit.

use std::ops::Range;
use std::path::PathBuf;

use hashbrown::HashMap;

use super::{Run, Worker, notes};
use crate::generate::{Builder, Detail, Flaw, FlawKind, Group, Part};
use crate::pipeline::evidence::Evidence;
use crate::pipeline::judge::{Case, Reach, Review};
use crate::pipeline::keys::Keys;
use crate::pipeline::ledger::Ledger;
use crate::pipeline::note::{Note, NoteId};
use crate::pipeline::order::{Disorder, Unexpected};
use crate::pipeline::outputs::one_segment;
use crate::pipeline::view::{
    Cascade, Changes, GROUP_ADVICE, MOST_RESTATING_ROUNDS, RECORD_NODES, RESTATE_ADVICE, View, group_of, record_of,
};
use crate::record::{Fault, NodeId, Numbering, Origin, OutOfReach, Paths, Place, Tree, Wording};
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

/// What a rule said before any record was rejected or split off.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum AsItCame {
    Held,
    Failed,
    /// A record had no sound value for one of its totals.
    Unjudged,
}

/// By rule and group; those that held are left out.
type FailedRules = HashMap<(usize, u32), AsItCame>;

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
    /// Part of its envelope could not be built.
    is_flawed: bool,
}

impl Draft<'_> {
    /// The nearest element with records in it.
    fn group_of(&self, node: NodeId) -> Option<&Group> {
        self.groups.get(&self.tree.shell(group_of(self.tree, node))?)
    }
}

/// What the checks say about a draft's envelope.
#[derive(Default)]
struct Judged {
    /// Each with its node of the draft.
    found: Vec<(NodeId, Note)>,
    changes: Changes,
    unsettled: Vec<Note>,
}

fn noted(view: &View<'_>, fault: Fault) -> (NodeId, Note) {
    (view.original(fault.node), Note::of_fault(fault, &Paths::new(view.tree(), Numbering::None)))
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
        let mut flaws = std::mem::take(&mut self.worker.builder.flaws);
        let omissions = std::mem::take(&mut self.worker.builder.omissions);
        flaws.retain(|flaw| record_of(&tree, flaw.node).is_none());
        let groups = groups.into_iter().map(|group| (group.shell, group)).collect();
        let draft = Draft { part, tree: &tree, groups, is_flawed: !flaws.is_empty() };

        let is_in_record = |flaw: &Flaw| matches!(flaw.kind, FlawKind::InRecord { .. });
        let (mut judged, restated) = if flaws.iter().any(is_in_record) {
            // A total that fails on some records says nothing about the envelope.
            flaws.retain(is_in_record);
            (Judged::default(), None)
        } else {
            self.judge_restating(&draft)?
        };
        notes::amend(&mut judged.found, &flaws, &omissions, &Paths::new(&tree, Numbering::None));
        judged.found.into_iter().for_each(|(node, note)| self.reject_around(&draft, node, note));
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
        let remark = path.as_ref().and_then(|path| judged.changes.remark(&tree, path));
        let envelope = restated.unwrap_or(tree);
        Ok(Some(Finished { part: part.clone(), path, envelope, remark, unsettled: judged.unsettled }))
    }

    /// Judges the envelope until no total needs restating. Also returns its tree, if restating changed it.
    fn judge_restating(&mut self, draft: &Draft<'_>) -> Result<(Judged, Option<Tree>), OutOfReach> {
        let (mut judged, mut view) = (Judged::default(), View::unchanged(draft.tree));
        for round in 0..=MOST_RESTATING_ROUNDS {
            let (schema, document) = (self.run.generator.schema, draft.part.document);
            let case = Case { tree: view.tree(), schema, reach: self.reach, numbering: Numbering::None, document };
            let mut review = self.worker.judge.review(case, &self.evidence.shares)?;
            judged.found = self.faults_of_xsd(draft, &view, std::mem::take(&mut review.disorder));
            judged.unsettled.clear();
            // Totals and keys are judged around the records that keep their place.
            if judged.found.iter().any(|(_, note)| note.record.is_some()) {
                break;
            }
            let restated_before = judged.changes.restated.clone();
            for mut broken in review.broken.drain(..) {
                broken.restated.take_if(|_| round == MOST_RESTATING_ROUNDS);
                self.answer_broken(draft, &view, broken, &mut judged)?;
            }
            if judged.changes.restated == restated_before {
                self.judge_as_restated(draft, (&view, case, &review), &mut judged)?;
                break;
            }
            view = View::new(draft.tree, &judged.changes, self.ledger);
        }
        Ok((judged, view.into_changed()))
    }

    /// Decides the keys, and judges the records again if they may read a total that was restated.
    fn judge_as_restated(
        &mut self,
        draft: &Draft<'_>,
        (view, case, review): (&View<'_>, Case<'_, 'p>, &Review),
        judged: &mut Judged,
    ) -> Result<(), OutOfReach> {
        let (judge, checks, rejected_before) = (&mut self.worker.judge, &self.run.plan.checks, self.ledger.rejected());
        let again = judged.changes.may_concern_records(draft.tree, &checks.rules).then(|| judge.records_again(case));
        let (errors, uses_now) = again.transpose()?.unzip();
        judged.found.extend(errors.into_iter().flatten().map(|note| (NodeId::DOCUMENT, note)));
        let mut settle = |keys: &mut Keys<'p>, ledger: &mut Ledger| {
            let (uses, nodes) = judge.keys_of(case, review, |_| true);
            let breaches = keys.settle(uses, draft.part.records.iter().copied(), ledger).into_iter();
            breaches.map(move |breach| (view.original(nodes[breach.position]), breach.note))
        };
        judged.found.extend(settle(&mut self.evidence.keys, self.ledger));
        // The keys as they came go first, since only they can lead a reference to a rejected record.
        let is_sound =
            self.ledger.rejected() == rejected_before && !judged.found.iter().any(|(_, note)| note.is_error());
        if let Some(uses) = uses_now.filter(|_| is_sound) {
            let mut keys = Keys::new(checks.constraints(case.schema));
            keys.claim(uses, self.ledger);
            judged.found.extend(settle(&mut keys, self.ledger));
        }
        Ok(())
    }

    fn faults_of_xsd(&self, draft: &Draft<'_>, view: &View<'_>, disorder: Disorder) -> Vec<(NodeId, Note)> {
        // Only sound groups have a claim to a place.
        if draft.is_flawed || !disorder.faults.is_empty() {
            return disorder.faults.into_iter().map(|fault| noted(view, fault)).collect();
        }
        let at_its_row = |Unexpected { fault, record }| {
            let (node, note) = noted(view, fault);
            let row = record.and_then(|record| self.run.generator.first_row(record));
            let origin = row.map_or(note.origin, |row| Place::Row(row).into());
            (node, Note { record, origin, value: None, ..note })
        };
        disorder.unexpected.into_iter().map(at_its_row).collect()
    }

    /// A rule that held as the rows came is restated if it can be. Otherwise it rejects its group, or outside any
    /// group blocks the file.
    fn answer_broken(
        &mut self,
        draft: &Draft<'_>,
        view: &View<'_>,
        broken: Broken,
        judged: &mut Judged,
    ) -> Result<(), OutOfReach> {
        let (context, (node, mut note)) = (view.original(broken.context), noted(view, broken.fault));
        match (self.fate_as_it_came(draft, broken.rule, context)?, broken.restated) {
            (AsItCame::Failed, _) => judged.found.push((context, note)),
            (before, Some(text)) => {
                judged.changes.restated.insert(node, text);
                if before == AsItCame::Unjudged && note.is_error() {
                    note.append(
                        ", and it cannot be judged as it came, since a rejected record has no sound value for it",
                    );
                    self.note_once(note, true);
                }
            }
            (_, None) if note.is_error() && draft.group_of(context).is_some_and(|group| group.is_repeated) => {
                note.append(&format!("; {GROUP_ADVICE}"));
                judged.found.push((context, note));
            }
            (_, None) if note.is_error() => {
                note.append(&format!("; {RESTATE_ADVICE}"));
                judged.unsettled.push(note);
            }
            (_, None) => judged.found.push((context, note)),
        }
        Ok(())
    }

    fn fate_as_it_came(&mut self, draft: &Draft<'_>, rule: usize, context: NodeId) -> Result<AsItCame, OutOfReach> {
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
                let fate = if broken.unjudged { AsItCame::Unjudged } else { AsItCame::Failed };
                ((broken.rule, tree.shell(group_of(&tree, broken.context)).unwrap_or(0)), fate)
            };
            self.as_it_came = Some((document, broken.into_iter().map(by_group).collect()));
        }
        let group = draft.tree.shell(group_of(draft.tree, context)).unwrap_or(0);
        Ok(self
            .as_it_came
            .as_ref()
            .and_then(|(_, broken)| broken.get(&(rule, group)).copied())
            .unwrap_or(AsItCame::Held))
    }

    /// A fault in the envelope rejects the records of the nearest group.
    fn reject_around(&mut self, draft: &Draft<'_>, node: NodeId, mut note: Note) {
        if let Some(record) = note.record.or_else(|| record_of(draft.tree, node)) {
            self.ledger.add(Note { record: Some(record), ..note });
            return;
        }
        let group = draft.group_of(node);
        let records = &draft.part.records[group.map_or(0..draft.part.records.len(), |group| group.records.clone())];
        if note.missing.is_some() && records.first().is_some_and(|&first| self.was_split_before(first)) {
            note.append("; split has put the others into the file before, so choose another split");
        }
        if let Some(cause) = self.note_once(note, !group.is_some_and(|group| group.is_repeated)) {
            records.iter().for_each(|&record| self.ledger.reject(record, cause));
        }
    }

    /// Whether the accepted record before this one has the same parent.
    fn was_split_before(&self, record: u32) -> bool {
        let generator = self.run.generator;
        let siblings =
            (0..record).rev().take_while(|&other| generator.siblings_key(other) == generator.siblings_key(record));
        let most = self.run.plan.split.filter(|_| !generator.root_is_record()).map_or(0, std::num::NonZeroUsize::get);
        siblings.take(most).any(|other| self.ledger.accepts(other))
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
    pub(super) fn valid_path(self, builder: &mut Builder<'_>, part: &Part) -> Option<Result<PathBuf, EvalError>> {
        let sample = self.generator.documents.get(part.document as usize).map(|records| records.start);
        let name = self.generator.file_name(builder, part, sample, one_segment)?;
        self.plan.outputs.valid.as_ref().map(|valid| name.map(|name| valid.path(&name)))
    }
}
