//! Judges the merged document, and puts each fault on rows of this run: what exists stays.

use std::rc::Rc;

use hashbrown::{HashMap, HashSet};

use super::existing::offset_of;
use super::merged::{Merged, Source};
use super::pairing::Pairing;
use super::{Appender, Draft};
use crate::generate::{Flaw, FlawKind, Omission};
use crate::pipeline::judge::{Case, Interruption, Judge, Reach, Review, Verdicts, records_in};
use crate::pipeline::keys::{Keys, Use, Uses};
use crate::pipeline::note::{Note, NoteId};
use crate::pipeline::order::Unexpected;
use crate::pipeline::run::notes;
use crate::pipeline::run::records::within;
use crate::pipeline::view::{Changes, MOST_RESTATING_ROUNDS, View, group_of, record_of};
use crate::record::{Fault, NodeId, NodeKind, Numbering, Origin, OutOfReach, Paths, Tree};
use crate::rules::{Broken, Shares};
use crate::workers;

const RESTATE_ADVICE: &str =
    "; it held before this run's records were added; give the rule restate: true to write it anew";

/// Notes, each with its node in the merged document.
type Found = Vec<(NodeId, Note)>;

/// A fault in the existing document shows again in each round, and is noted once.
pub(super) type Noted = HashMap<(Origin, String), NoteId>;

/// The existing document with gaps for its records, and the verdicts on them while nothing is added.
pub(super) struct AsItCame {
    merged: Merged,
    verdicts: Verdicts,
}

impl<'p> Appender<'_, 'p> {
    /// What the rules restate, and the shares of the records in gaps; or None if records were rejected. Those with a fault of their own go first, since a
    /// fault around them may only follow from it.
    pub(super) fn judge(
        &mut self,
        draft: &Draft<'_>,
        merged: &Merged,
    ) -> Result<Option<(Changes, Shares)>, Interruption> {
        let rejected_before = self.ledger.rejected();
        let (flaws, omissions) = self.move_flaws(draft, merged);
        let (verdicts, mut of_existing) = (self.judge_records(draft, merged)?, Vec::new());
        for note in verdicts.notes.iter() {
            match note.record.and_then(|record| merged.owners[record as usize]) {
                Some(record) if note.is_error() || offset_of(note.origin).is_none() => {
                    self.ledger.add(Note { record: Some(record), ..note });
                }
                _ => of_existing.extend(note.is_error().then_some((NodeId::DOCUMENT, note))),
            }
        }
        draft.pairing.conflicts.iter().for_each(|(node, note)| self.blame_new(draft, *node, note.clone()));

        let (changes, view, review, mut found) = self.review(merged, &verdicts.shares, rejected_before)?;
        notes::amend(&mut found, &flaws, &omissions, &Paths::new(&merged.tree, Numbering::None));
        found.extend(self.settle_keys(draft, merged, (&view, &review), &verdicts.uses));
        found.extend(draft.totals.stale.iter().map(|note| (NodeId::DOCUMENT, note.clone())));
        let is_own = |(node, note): &(NodeId, Note)| {
            note.record.is_some()
                || record_of(&merged.tree, *node).is_some_and(|record| merged.owners[record as usize].is_some())
        };
        let (own, around): (Found, Found) = found.into_iter().partition(is_own);
        own.into_iter().for_each(|(node, note)| self.blame(draft, merged, node, note));
        if self.ledger.rejected() == rejected_before {
            draft.pairing.repeats.iter().for_each(|(node, note)| self.blame_new(draft, *node, note.clone()));
        }
        if self.ledger.rejected() == rejected_before {
            let all = around
                .into_iter()
                .chain(of_existing.into_iter().map(|(node, note)| (node, Note { record: None, ..note })));
            all.for_each(|(node, note)| self.blame(draft, merged, node, note));
        }
        if self.ledger.rejected() == rejected_before
            && changes.may_concern_records(&merged.tree, &self.run.plan.checks.rules)
        {
            let case = self.case(view.tree());
            let (notes, uses) = self.worker.judge.records_again(case)?;
            let owned = (notes.into_iter())
                .map(|note| Note { record: note.record.and_then(|record| merged.owners[record as usize]), ..note });
            let (own, of_existing): (Vec<_>, Vec<_>) = owned.partition(|note| note.record.is_some());
            let first = if own.is_empty() { of_existing } else { own };
            first.into_iter().for_each(|note| self.blame(draft, merged, NodeId::DOCUMENT, note));
            if self.ledger.rejected() == rejected_before {
                let breaches = self.settle_keys(draft, merged, (&view, &review), &uses);
                breaches.into_iter().for_each(|(node, note)| self.blame(draft, merged, node, note));
            }
        }
        Ok((self.ledger.rejected() == rejected_before).then_some((changes, verdicts.shares)))
    }

    fn judge_records(&mut self, draft: &Draft<'_>, merged: &Merged) -> Result<Verdicts, Interruption> {
        if self.reach.holds_records() {
            return Ok(self.judge_stretches(&merged.tree)?);
        }
        // A rule around the records that needs them says so now, before they are all judged in vain.
        self.worker.judge.broken_rules(&merged.tree, &Shares::default())?;
        let is_attribute = |&node: &NodeId| draft.tree.kind(node) == NodeKind::Attribute;
        let keeps_start_tags = draft.pairing.attributes.is_empty() && !draft.totals.texts.keys().any(is_attribute);
        let mut all = Verdicts::default();
        if keeps_start_tags && self.reach == Reach::Ancestors {
            all.extend(&self.as_it_came()?.verdicts);
        } else {
            all = self.judge_existing(merged)?;
        }
        self.judge_added(merged, &draft.seats, &mut all)?;
        Ok(all)
    }

    fn as_it_came(&mut self) -> Result<Rc<AsItCame>, Interruption> {
        if let Some(known) = &self.as_it_came {
            return Ok(Rc::clone(known));
        }
        let merged = Merged::new(self.existing, &Tree::default(), &Pairing::default(), &HashMap::new())?;
        let verdicts = self.judge_existing(&merged)?;
        Ok(Rc::clone(self.as_it_came.insert(Rc::new(AsItCame { merged, verdicts }))))
    }

    /// Each worker takes one stretch of the records that the tree holds.
    fn judge_stretches(&mut self, tree: &Tree) -> Result<Verdicts, OutOfReach> {
        let (run, case, builder) = (self.run, self.case(tree), &mut self.worker.builder);
        builder.flaws.sort_by_key(|flaw| flaw.node);
        builder.omissions.sort_by_key(|omission| omission.parent);
        let (flaws, omissions) = (&builder.flaws, &builder.omissions);
        let records: Vec<_> = records_in(tree, NodeId::DOCUMENT).collect();
        let judge = |stretch: &[(NodeId, u32)]| {
            let mut verdicts = Verdicts::from(stretch[0].1);
            let mut amend = |record, found: &mut Found, paths: &Paths<'_>| {
                let omissions = within(tree, record, omissions, |omission| omission.parent);
                notes::amend(found, within(tree, record, flaws, |flaw| flaw.node), omissions, paths);
            };
            let judged =
                Judge::new(&run.plan.checks).some_records(case, stretch.iter().copied(), &mut verdicts, &mut amend);
            judged.map(|()| verdicts)
        };
        let jobs = workers::jobs_for(records.len(), run.session.jobs);
        let mut stretches = workers::map(jobs, records.chunks(records.len().div_ceil(jobs).max(1)), judge).into_iter();
        let first = stretches.next().unwrap_or_else(|| Ok(Verdicts::default()))?;
        stretches.try_fold(first, |mut all, verdicts| {
            all.extend(&verdicts?);
            Ok(all)
        })
    }

    /// Gives the builder's flaws and omissions their nodes in the merged document. Returns those of the envelope.
    fn move_flaws(&mut self, draft: &Draft<'_>, merged: &Merged) -> (Vec<Flaw>, Vec<Omission>) {
        let (builder, new) = (&mut self.worker.builder, draft.tree);
        // A value that the existing document has is not needed again.
        builder
            .flaws
            .retain(|flaw| !(matches!(flaw.kind, FlawKind::Required) && draft.pairing.twins.contains_key(&flaw.node)));
        builder.flaws.retain_mut(|flaw| {
            let copy = merged.of_new(flaw.node).or_else(|| merged.of_new(new.parent(flaw.node)?));
            copy.map(|copy| flaw.node = copy).is_some()
        });
        builder
            .omissions
            .retain_mut(|omission| merged.of_new(omission.parent).map(|copy| omission.parent = copy).is_some());
        let is_outside = |node| record_of(&merged.tree, node).is_none();
        (
            builder.flaws.iter().filter(|flaw| is_outside(flaw.node)).cloned().collect(),
            builder.omissions.iter().filter(|omission| is_outside(omission.parent)).copied().collect(),
        )
    }

    fn case<'t>(&self, tree: &'t Tree) -> Case<'t, 'p> {
        Case { tree, schema: self.run.generator.schema, reach: self.reach, numbering: Numbering::None, document: 0 }
    }

    /// Judges all outside the records, until the rules have nothing more to restate.
    fn review<'m>(
        &mut self,
        merged: &'m Merged,
        shares: &Shares,
        rejected_before: usize,
    ) -> Result<(Changes, View<'m>, Review, Found), Interruption> {
        let (mut changes, mut view, mut round) = (Changes::default(), View::unchanged(&merged.tree), 0);
        loop {
            let case = self.case(view.tree());
            let mut review = self.worker.judge.review(case, shares)?;
            // Only the record itself can show why it is out of place, or spoils a total although it stays.
            let is_misplaced = |child: &Unexpected| view.tree().kind(child.fault.node) == NodeKind::Gap;
            let is_spoilt = |broken: &Broken| broken.unjudged && self.ledger.rejected() == rejected_before;
            if !self.reach.holds_records()
                && (review.disorder.unexpected.iter().any(is_misplaced) || review.broken.iter().any(is_spoilt))
            {
                return Err(Interruption::OutOfReach);
            }
            let paths = Paths::new(view.tree(), Numbering::None);
            let noted = |fault: Fault| (view.original(fault.node), Note::of_fault(fault, &paths));
            let unexpected = review.disorder.unexpected.drain(..).map(|unexpected| unexpected.fault);
            let mut found: Found = review.disorder.faults.drain(..).chain(unexpected).map(noted).collect();
            let before = changes.clone();
            for Broken { rule, context, fault, restated, .. } in review.broken.drain(..) {
                let (context, (node, mut note)) = (view.original(context), noted(fault));
                let held = match merged.source(context) {
                    old @ Source::Old(_) => Some(!self.broken_before()?.contains(&(rule, old))),
                    Source::New(_) => None,
                };
                let may_restate =
                    held != Some(false) && round < MOST_RESTATING_ROUNDS && record_of(&merged.tree, node).is_none();
                match restated.filter(|_| may_restate) {
                    Some(text) => _ = changes.restated.insert(node, text),
                    None if held == Some(false) && !note.is_error() => {}
                    None => {
                        note.append(if held == Some(true) && note.is_error() { RESTATE_ADVICE } else { "" });
                        found.push((context, note));
                    }
                }
            }
            if changes == before {
                return Ok((changes, view, review, found));
            }
            (view, round) = (View::new(&merged.tree, &changes, &Default::default()), round + 1);
        }
    }

    /// By rule and context, what the existing document broke as it came.
    fn broken_before(&mut self) -> Result<&HashSet<(usize, Source)>, Interruption> {
        if self.broken_before.is_none() {
            let with_gaps = (!self.reach.holds_records()).then(|| self.as_it_came()).transpose()?;
            let broken = match with_gaps.as_deref() {
                Some(AsItCame { merged, verdicts }) => {
                    self.worker.judge.broken_rules(&merged.tree, &verdicts.shares)?
                }
                None => self.worker.judge.broken_rules(self.existing.tree(), &Shares::default())?,
            };
            let source = |node| with_gaps.as_ref().map_or(Source::Old(node), |known| known.merged.source(node));
            self.broken_before = Some(broken.into_iter().map(|broken| (broken.rule, source(broken.context))).collect());
        }
        Ok(self.broken_before.get_or_insert_default())
    }

    /// Existing keys count as the envelope's, and come first in it, so that of two the new one is the repeat.
    fn settle_keys(
        &mut self,
        draft: &Draft<'_>,
        merged: &Merged,
        (view, review): (&View<'_>, &Review),
        uses: &Uses,
    ) -> Found {
        let is_old = |key: &Use| offset_of(key.origin).is_some();
        let (mut standing, mut claimed) = (Uses::default(), Uses::default());
        standing.extend(uses, |key| is_old(&key).then_some(Use { record: None, ..key }));
        let owner = |key: &Use| merged.owners[key.record? as usize].filter(|_| !is_old(key));
        claimed.extend(uses, |key| owner(&key).map(|record| Use { record: Some(record), ..key }));
        let mut nodes = vec![NodeId::DOCUMENT; standing.len()];
        for wants_old in [true, false] {
            let counts = |node| matches!(merged.source(view.original(node)), Source::Old(_)) == wants_old;
            let case = self.case(view.tree());
            let (more, at) = self.worker.judge.keys_of(case, review, counts);
            standing.extend(&more, Some);
            nodes.extend(at.into_iter().map(|node| view.original(node)));
        }
        let mut keys = Keys::new(self.run.plan.checks.constraints(self.run.generator.schema));
        keys.claim(claimed, &mut self.ledger);
        let breaches = keys.settle(standing, draft.part.records.iter().copied(), &mut self.ledger);
        keys.report_the_rest(&mut self.ledger);
        breaches.into_iter().map(|breach| (nodes[breach.position], breach.note)).collect()
    }

    /// A fault in what exists rejects the new records nearest to it; if it is still there then, all of them.
    fn blame(&mut self, draft: &Draft<'_>, merged: &Merged, node: NodeId, note: Note) {
        let nearest =
            std::iter::once(node).chain(merged.tree.ancestors(node)).find_map(|above| merged.counterpart(above));
        self.blame_new(draft, nearest.unwrap_or(NodeId::DOCUMENT), note);
    }

    fn blame_new(&mut self, draft: &Draft<'_>, node: NodeId, note: Note) {
        if let Some(record) = note.record.or_else(|| record_of(draft.tree, node)) {
            self.ledger.add(Note { record: Some(record), ..note });
            return;
        }
        let group = draft.tree.shell(group_of(draft.tree, node)).and_then(|shell| draft.groups.get(&shell));
        let is_fatal = !group.is_some_and(|group| group.is_repeated);
        let (known, is_error) = ((note.origin, note.message(None)), note.is_error());
        let cause = match self.noted.get(&known) {
            Some(&cause) => Some(cause),
            None => self.ledger.add(note).filter(|_| is_error),
        };
        let Some(cause) = cause else { return };
        self.noted.insert(known, cause);
        if is_fatal {
            self.ledger.make_fatal(cause);
        }
        // Each fault of a broken document would otherwise go through all the records.
        let records = &draft.part.records[group.map_or(0..draft.part.records.len(), |group| group.records.clone())];
        if self.emptied.insert(group.map(|group| group.shell)) {
            records.iter().for_each(|&record| self.ledger.reject(record, cause));
        }
    }
}
