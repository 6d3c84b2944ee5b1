//! Judges a file's envelope: first as it came, then around the records that are left, until nothing more changes.

use hashbrown::{HashMap, HashSet};

use crate::pipeline::checks::Checks;
use crate::pipeline::evidence::Evidence;
use crate::pipeline::judge::{Case, Judge, Reach, Review, Verdicts, records_under};
use crate::pipeline::keys::Keys;
use crate::pipeline::ledger::Ledger;
use crate::pipeline::note::{AFTER_REMOVAL, Note, NoteId};
use crate::pipeline::order::Unexpected;
use crate::pipeline::view::{
    Cascade, Changes, GROUP_ADVICE, MOST_RESTATING_ROUNDS, RESTATE_ADVICE, View, group_of, record_of,
};
use crate::read::Envelope;
use crate::record::{Fault, NodeId, NodeKind, Numbering, OutOfReach, Paths, Place};
use crate::rules::Broken;
use crate::xsd::Schema;

#[derive(Default)]
pub(super) struct Settlement {
    pub changes: Changes,
    /// Unexpected elements among the records, each of which is a reject itself.
    pub strays: Vec<(NodeId, NoteId)>,
    /// What is left breaks a rule, so it must not be written.
    pub is_blocked: bool,
}

pub(super) struct Settler<'a, 'p> {
    pub checks: &'p Checks,
    pub judge: &'a mut Judge<'p>,
    pub schema: Option<&'p Schema>,
    pub reach: Reach,
    pub envelope: &'a Envelope,
    pub ledger: &'a mut Ledger,
    pub settlement: &'a mut Settlement,
    pub wants_valid: bool,
}

/// What the rounds so far have shown.
#[derive(Default)]
struct History {
    /// A round has ended, so the view is no longer the envelope as it came.
    has_changed: bool,
    /// When the view was made.
    rejected: usize,
    restating_rounds: usize,
    /// By rule and context.
    broken_as_it_came: HashSet<(usize, NodeId)>,
}

impl<'p> Settler<'_, 'p> {
    pub(super) fn settle(&mut self, mut evidence: Evidence<'p>) -> Result<(), OutOfReach> {
        let (base, records) = (&self.envelope.tree, self.envelope.records());
        let (paths, mut view) = (Paths::new(base, Numbering::All), View::unchanged(base));
        let (mut history, mut cascade) = (History::default(), Cascade::default());
        loop {
            let changes_before = self.settlement.changes.clone();
            let unsettled = self.judge_view(&view, &paths, &mut evidence, &mut history)?;
            let has_new_rejects = self.ledger.rejected() > history.rejected
                || self.settlement.changes.removed.len() > changes_before.removed.len();
            if self.ledger.rejected() == records as usize {
                return Ok(());
            }
            // Where the tree holds the records, the next round judges them anew.
            if !self.reach.holds_records() && self.settlement.changes.may_concern_records(base, &self.checks.rules) {
                return Err(OutOfReach);
            }
            if !has_new_rejects && self.settlement.changes == changes_before {
                self.settlement.is_blocked = !unsettled.is_empty();
                unsettled.into_iter().filter(|_| self.wants_valid).for_each(|note| _ = self.ledger.add_outside(note));
                return Ok(());
            }
            if cascade.ends(base.len() + records as usize, 0..records, self.ledger) {
                return Ok(());
            }
            history.restating_rounds = if has_new_rejects { 0 } else { history.restating_rounds + 1 };
            (history.rejected, history.has_changed) = (self.ledger.rejected(), true);
            view = View::new(base, &self.settlement.changes, self.ledger);
        }
    }

    /// One round. Returns the notes for the rules that only the removal of rejects has broken, and that stay so.
    fn judge_view(
        &mut self,
        view: &View<'_>,
        paths: &Paths<'_>,
        evidence: &mut Evidence<'p>,
        history: &mut History,
    ) -> Result<Vec<Note>, OutOfReach> {
        let is_as_it_came = !history.has_changed;
        let numbering = if self.checks.record().is_some() { Numbering::InsideRecords } else { Numbering::All };
        let case = Case { tree: view.tree(), schema: self.schema, reach: self.reach, numbering, document: 0 };
        if self.reach.holds_records() {
            *evidence = self.judge_records(case, is_as_it_came)?;
        }
        let mut review = self.judge.review(case, &evidence.shares)?;
        let (has_survivors, has_records) = Default::default();
        let mut round = Round { settler: self, view, paths, is_as_it_came, has_survivors, has_records };
        let unsettled = round.act_on(&mut review, history);
        round.settle_keys(case, &review, &mut evidence.keys);
        Ok(unsettled)
    }

    /// A record's rules may read the others, so where the tree holds them, each round judges them all anew.
    fn judge_records(&mut self, case: Case<'_, 'p>, is_as_it_came: bool) -> Result<Evidence<'p>, OutOfReach> {
        let mut verdicts = Verdicts::default();
        self.judge.records(case, &mut verdicts, &mut |_, _, _| {})?;
        let (mut evidence, first_note) = (Evidence::new(self.checks.constraints(self.schema)), self.ledger.len());
        evidence.add(verdicts, self.ledger);
        if !is_as_it_came {
            self.ledger.blame_removal(first_note);
        }
        Ok(evidence)
    }
}

/// Acts on one review. Its faults come with nodes of the view; all else is about the envelope as it came.
struct Round<'r, 'a, 'p> {
    settler: &'r mut Settler<'a, 'p>,
    view: &'r View<'r>,
    paths: &'r Paths<'r>,
    is_as_it_came: bool,
    /// By group, as the round began.
    has_survivors: HashMap<NodeId, bool>,
    /// By parent.
    has_records: HashMap<NodeId, bool>,
}

impl<'p> Round<'_, '_, 'p> {
    fn act_on(&mut self, review: &mut Review, history: &mut History) -> Vec<Note> {
        let is_current = self.settler.ledger.rejected() == history.rejected;
        if is_current || self.is_as_it_came {
            review.disorder.faults.drain(..).for_each(|fault| self.fault(fault));
            review.disorder.unexpected.drain(..).for_each(|unexpected| self.unexpected(unexpected, is_current));
        }
        let mut unsettled = Vec::new();
        for broken in review.broken.drain(..) {
            let rule = (broken.rule, self.view.original(broken.context));
            if self.is_as_it_came {
                history.broken_as_it_came.extend((!broken.unjudged).then_some(rule));
                self.broken_as_it_came(broken);
            } else if is_current && !history.broken_as_it_came.contains(&rule) {
                unsettled.extend(self.broken_by_removal(broken, history.restating_rounds < MOST_RESTATING_ROUNDS));
            }
        }
        unsettled
    }

    fn settle_keys(&mut self, case: Case<'_, 'p>, review: &Review, keys: &mut Keys<'p>) {
        let (base, view, removed) = (self.paths.tree(), self.view, &self.settler.settlement.changes.removed);
        let goes = |node| removed.contains(&node) && base.parent(node) != Some(NodeId::DOCUMENT);
        let stays = |node| !base.ancestors(node).chain([node]).any(goes);
        let (uses, nodes) = self.settler.judge.keys_of(case, review, |node| stays(view.original(node)));
        for breach in keys.settle(uses, 0..self.settler.envelope.records(), self.settler.ledger) {
            self.note(view.original(nodes[breach.position]), breach.note);
        }
        if self.is_as_it_came {
            keys.report_the_rest(self.settler.ledger);
        }
    }

    fn note_of(&self, fault: Fault) -> (NodeId, Note) {
        let node = self.view.original(fault.node);
        let shown = Note::of_fault(fault, &Paths::new(self.view.tree(), Numbering::None));
        (node, Note { path: self.paths.of(node), ..shown })
    }

    fn fault(&mut self, fault: Fault) {
        let (node, note) = self.note_of(fault);
        self.note(node, note);
    }

    /// A fault outside the records rejects those of the nearest group.
    fn note(&mut self, node: NodeId, mut note: Note) {
        let base = self.paths.tree();
        if let Some(record) = record_of(base, node) {
            self.settler.ledger.add(Note { record: Some(record), ..note });
            return;
        }
        let group = group_of(base, node);
        if !self.is_as_it_came && note.is_error() {
            if self.drop_if_empty(group) {
                return;
            }
            note.append(AFTER_REMOVAL);
        }
        let Settler { ledger, settlement, .. } = self.settler;
        if let Some(cause) = ledger.add_outside(note)
            && settlement.changes.removed.insert(group)
        {
            records_under(base, group).for_each(|(_, record)| ledger.reject(record, cause));
        }
    }

    /// A group that has lost all its records, and is no good without them, goes with them.
    fn drop_if_empty(&mut self, group: NodeId) -> bool {
        let Settler { ledger, settlement, .. } = self.settler;
        let survives = || records_under(self.paths.tree(), group).any(|(_, record)| ledger.accepts(record));
        let is_empty = !*self.has_survivors.entry(group).or_insert_with(survives);
        settlement.changes.removed.extend(is_empty.then_some(group));
        is_empty
    }

    fn unexpected(&mut self, Unexpected { fault, record }: Unexpected, is_current: bool) {
        let base = self.paths.tree();
        let (node, note) = self.note_of(fault);
        let parent = base.parent(node).unwrap_or(node);
        let is_record = |child| base.kind(child) == NodeKind::Gap || base.record(child).is_some();
        let is_among_records = *self.has_records.entry(parent).or_insert_with(|| base.children(parent).any(is_record));
        match record {
            // Only sound records have a claim to a place.
            Some(_) if !is_current => {}
            Some(record) => {
                let origin = Place::Byte(self.settler.envelope.record_extent(record).unwrap_or_default().start).into();
                self.settler.ledger.add(Note {
                    origin,
                    path: self.paths.of_record(node, record),
                    namespaces: self.paths.namespaces_of_record(node),
                    value: None,
                    record: Some(record),
                    ..note
                });
            }
            None if base.shell(node).is_none() && is_among_records => {
                self.settler.settlement.strays.extend(self.settler.ledger.add(note).map(|id| (node, id)));
                self.settler.settlement.changes.removed.insert(node);
            }
            None if base.shell(node).is_some() && !is_current => {}
            None => self.note(node, note),
        }
    }

    fn broken_as_it_came(&mut self, broken: Broken) {
        let (context, (_, note)) = (self.view.original(broken.context), self.note_of(broken.fault));
        if broken.unjudged {
            // The record at fault is rejected; the others are not, but the file does not pass unchecked.
            self.settler.ledger.add_outside(note);
        } else {
            self.note(context, note);
        }
    }

    /// Returns the note for a rule that stays broken.
    fn broken_by_removal(&mut self, broken: Broken, may_restate: bool) -> Option<Note> {
        let group = group_of(self.paths.tree(), self.view.original(broken.context));
        let (node, mut note) = self.note_of(broken.fault);
        if let Some(text) = broken.restated.filter(|_| may_restate && record_of(self.paths.tree(), node).is_none()) {
            self.settler.settlement.changes.restated.insert(node, text);
            return None;
        }
        if !note.is_error() || self.drop_if_empty(group) {
            return None;
        }
        if self.may_repeat(group) {
            self.reject_group(group, note);
            return None;
        }
        note.append(&format!("; {RESTATE_ADVICE}"));
        Some(note)
    }

    /// Whether the document can do without the group, since other records lie beside it.
    fn may_repeat(&self, group: NodeId) -> bool {
        let base = self.paths.tree();
        let has_twin = |node: NodeId| {
            let mut siblings = base.parent(node).into_iter().flat_map(|parent| base.children(parent));
            siblings.any(|other| other != node && base.shell(other).is_some() && base.name(other).is(base.name(node)))
        };
        base.ancestors(group).chain([group]).any(has_twin)
    }

    fn reject_group(&mut self, group: NodeId, mut note: Note) {
        note.append(&format!("; {GROUP_ADVICE}"));
        let Settler { ledger, settlement, .. } = self.settler;
        if let Some(cause) = ledger.add(note)
            && settlement.changes.removed.insert(group)
        {
            records_under(self.paths.tree(), group).for_each(|(_, record)| ledger.reject(record, cause));
        }
    }
}
