//! Judges a file's envelope: first as it came, then around the records that are left, until nothing more changes.

use hashbrown::{HashMap, HashSet};

use crate::pipeline::checks::Checks;
use crate::pipeline::evidence::Evidence;
use crate::pipeline::judge::{Case, Judge, Reach, Verdicts, records_under};
use crate::pipeline::ledger::{AFTER_REMOVAL, Ledger, Note, NoteId};
use crate::pipeline::order::Unexpected;
use crate::pipeline::view::{Cascade, Changes, MOST_RESTATING_ROUNDS, RESTATE_ADVICE, View, group_of, record_of};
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

impl<'p> Settler<'_, 'p> {
    pub(super) fn settle(&mut self, mut evidence: Evidence<'p>) -> Result<(), OutOfReach> {
        let (base, records) = (&self.envelope.tree, self.envelope.records() as usize);
        let paths = Paths::new(base, Numbering::All);
        let (mut view, mut is_as_it_came) = (View::unchanged(base), true);
        let (mut rejected_before, mut restating_rounds) = (0, 0);
        let mut broken_as_it_came = HashSet::new();
        let mut cascade = Cascade::default();
        loop {
            let changes_before = self.settlement.changes.clone();
            let numbering = if self.checks.record().is_some() { Numbering::InsideRecords } else { Numbering::All };
            let case = Case { tree: view.tree(), schema: self.schema, reach: self.reach, numbering, document: 0 };
            if self.reach.holds_records() {
                // A record's rules may read the others, so each round judges them all anew.
                let mut verdicts = Verdicts::default();
                self.judge.records(case, &mut verdicts, &mut |_, _, _| {})?;
                evidence = Evidence::new(self.checks.constraints(self.schema));
                let first_note = self.ledger.len();
                evidence.add(verdicts, self.ledger);
                if !is_as_it_came {
                    self.ledger.blame_removal(first_note);
                }
            }
            let mut review = self.judge.review(case, &evidence.shares)?;
            let is_current = self.ledger.rejected() == rejected_before;
            let mut round = Round {
                settler: self,
                view: &view,
                paths: &paths,
                is_as_it_came,
                has_survivors: HashMap::new(),
                has_records: HashMap::new(),
            };
            if is_current || is_as_it_came {
                review.disorder.faults.drain(..).for_each(|fault| round.fault(fault));
                review.disorder.unexpected.drain(..).for_each(|unexpected| round.unexpected(unexpected, is_current));
            }
            let mut unsettled = Vec::new();
            for broken in review.broken.drain(..) {
                let rule = (broken.rule, view.original(broken.context));
                if is_as_it_came {
                    broken_as_it_came.extend((!broken.unjudged).then_some(rule));
                    round.broken_as_it_came(broken);
                } else if is_current && !broken_as_it_came.contains(&rule) {
                    unsettled.extend(round.broken_by_removal(broken, restating_rounds < MOST_RESTATING_ROUNDS));
                }
            }
            let removed = &round.settler.settlement.changes.removed;
            let stays = |node| {
                !base
                    .ancestors(node)
                    .chain([node])
                    .any(|above| removed.contains(&above) && base.parent(above) != Some(NodeId::DOCUMENT))
            };
            let (uses, nodes) = round.settler.judge.keys_of(case, &review, |node| stays(view.original(node)));
            for breach in evidence.keys.settle(uses, 0..records as u32, round.settler.ledger) {
                round.note(view.original(nodes[breach.position]), breach.note);
            }
            if is_as_it_came {
                evidence.keys.report_the_rest(self.ledger);
            }

            let has_new_rejects = self.ledger.rejected() > rejected_before
                || self.settlement.changes.removed.len() > changes_before.removed.len();
            if self.ledger.rejected() == records {
                return Ok(());
            }
            if !has_new_rejects && self.settlement.changes == changes_before {
                self.settlement.is_blocked = !unsettled.is_empty();
                unsettled.into_iter().filter(|_| self.wants_valid).for_each(|note| _ = self.ledger.add_outside(note));
                return Ok(());
            }
            if cascade.ends(base.len() + records, 0..records as u32, self.ledger) {
                return Ok(());
            }
            restating_rounds = if has_new_rejects { 0 } else { restating_rounds + 1 };
            (rejected_before, is_as_it_came) = (self.ledger.rejected(), false);
            view = View::new(base, &self.settlement.changes, self.ledger);
        }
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

impl Round<'_, '_, '_> {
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
        note.append(&format!("; {RESTATE_ADVICE}"));
        Some(note)
    }
}
