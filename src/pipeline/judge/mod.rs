//! One worker's XSD validator and rule runner, and what they say about records and envelopes.

mod document;
mod envelope;
mod keeper;

use std::sync::{Arc, PoisonError};

use super::checks::Checks;
use super::keys::Uses;
use super::note::{Note, clipped};
use crate::error::Error;
use crate::packed::Packed;
use crate::record::{Judgement, NodeId, Numbering, OutOfReach, Paths, Tree};
use crate::rules::{Broken, Runner, Shares};
use crate::xsd::{Schema, Validator};
pub(super) use document::{PartVerdicts, note_on_document};
pub(super) use envelope::Review;
use keeper::KeyKeeper;

/// How much of a document a record is judged with. Each is tried when the one before it was not enough.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reach {
    Ancestors,
    Envelope,
    Document,
    /// The XSD cannot tell an element's declaration without its siblings, so it gets the document in one piece.
    Undivided,
}

impl Reach {
    /// The result of the first attempt that has enough of the document; none if even all of it was not enough.
    pub(super) fn widen<T>(mut attempt: impl FnMut(Self) -> Result<T, Interruption>) -> Result<Option<T>, Error> {
        for reach in [Self::Ancestors, Self::Envelope, Self::Document, Self::Undivided] {
            match attempt(reach) {
                Ok(result) => return Ok(Some(result)),
                Err(Interruption::Error(error)) => return Err(error),
                Err(Interruption::OutOfReach) => {}
            }
        }
        Ok(None)
    }

    pub(super) fn holds_records(self) -> bool {
        self >= Self::Document
    }
}

/// Why an attempt at one reach gave no result.
pub(super) enum Interruption {
    OutOfReach,
    Error(Error),
}

impl From<OutOfReach> for Interruption {
    fn from(_: OutOfReach) -> Self {
        Self::OutOfReach
    }
}

/// A tree and what it is judged by.
#[derive(Clone, Copy)]
pub(super) struct Case<'t, 'p> {
    pub tree: &'t Tree,
    pub schema: Option<&'p Schema>,
    pub reach: Reach,
    pub numbering: Numbering,
    /// Which of a run's documents it is part of.
    pub document: u32,
}

/// What was found in a stretch of records.
#[derive(Default)]
pub(super) struct Verdicts {
    pub notes: Packed<Note>,
    pub uses: Uses,
    /// Of the records from `first_record` to `next_record`.
    pub shares: Shares,
    pub first_record: u32,
    pub next_record: u32,
}

impl Verdicts {
    pub(super) fn from(first_record: u32) -> Self {
        Self { first_record, next_record: first_record, ..Self::default() }
    }

    /// Adds those on the records that come next.
    pub(super) fn extend(&mut self, next: &Self) {
        self.notes.append(next.notes.clone());
        self.uses.extend(&next.uses, Some);
        self.shares.append(&next.shares);
        self.next_record = next.next_record;
    }
}

/// Changes the notes on one record, each of which comes with its node.
pub(super) type Amend<'a> = &'a mut dyn FnMut(NodeId, &mut Vec<(NodeId, Note)>, &Paths<'_>);

pub(super) struct Judge<'p> {
    checks: &'p Checks,
    /// How many workers it may start for a large envelope.
    pub jobs: usize,
    validators: Vec<(&'p Schema, Validator<'p>)>,
    runner: Runner<'p>,
    judgement: Judgement,
    keeper: KeyKeeper,
    xsd_rule: Arc<str>,
}

impl<'p> Judge<'p> {
    pub(super) fn new(checks: &'p Checks) -> Self {
        let keeper = KeyKeeper::new(checks.rules.constraints().len() as u32);
        let runner = Runner::new(&checks.rules, checks.now);
        Self {
            checks,
            jobs: 1,
            validators: Vec::new(),
            runner,
            judgement: Judgement::default(),
            keeper,
            xsd_rule: "xsd".into(),
        }
    }

    /// Judges each record of the tree by itself.
    pub(super) fn records(
        &mut self,
        case: Case<'_, 'p>,
        out: &mut Verdicts,
        amend: Amend<'_>,
    ) -> Result<(), OutOfReach> {
        self.some_records(case, records_in(case.tree, NodeId::DOCUMENT), out, amend)
    }

    /// As [`Self::records`], for these, which come in document order.
    pub(super) fn some_records(
        &mut self,
        case: Case<'_, 'p>,
        records: impl Iterator<Item = (NodeId, u32)>,
        out: &mut Verdicts,
        amend: Amend<'_>,
    ) -> Result<(), OutOfReach> {
        let Self { judgement, keeper, .. } = self;
        let (tree, paths) = (case.tree, Paths::new(case.tree, case.numbering));
        let mut validator = case
            .schema
            .filter(|_| case.reach != Reach::Undivided)
            .map(|schema| validator_for(&mut self.validators, schema));
        let mut runner = self.runner.on(tree);
        let mut notes = Vec::new();
        for (node, record) in records {
            judgement.clear();
            if let Some(validator) = &mut validator {
                validator.check_subtree(tree, node, judgement)?;
                keeper.number_after_rules(&mut judgement.keys);
            }
            runner.check_record(node, judgement)?;
            (out.next_record..record).for_each(|_| out.shares.push_none());
            let is_root = tree.parent(node) == Some(NodeId::DOCUMENT);
            // No total is made of the shares of a whole document, so one that fails would be a fault out of nothing.
            if is_root && case.reach.holds_records() {
                out.shares.push_none();
            } else {
                runner.add_shares(node, &mut out.shares, judgement)?;
            }
            out.next_record = record + 1;
            notes.extend(judgement.faults.drain(..).map(|fault| (fault.node, Note::of_fault(fault, &paths))));
            amend(node, &mut notes, &paths);
            if notes.is_empty() && judgement.keys.is_empty() {
                continue;
            }
            let key = runner.key(node);
            // Where the whole document is the record, the nearest id says more than the root's.
            let key_of = |at| key.as_deref().or_else(|| nearest_id(tree, at).filter(|_| is_root));
            out.notes.extend(notes.drain(..).map(|(at, note)| Note {
                record: Some(record),
                key: key_of(at).map(clipped),
                ..note
            }));
            for key in &judgement.keys {
                keeper.keep(case, key, &judgement.key_text, (Some(record), key_of(key.node)), &mut out.uses);
            }
        }
        Ok(())
    }

    /// The errors of records that were sound until totals were restated, and the keys that they have now.
    pub(super) fn records_again(&mut self, case: Case<'_, 'p>) -> Result<(Vec<Note>, Uses), OutOfReach> {
        if !case.reach.holds_records() {
            return Err(OutOfReach);
        }
        let mut verdicts = Verdicts::default();
        self.records(case, &mut verdicts, &mut |_, _, _| {})?;
        let mut errors: Vec<Note> = verdicts.notes.iter().filter(Note::is_error).collect();
        errors.iter_mut().for_each(|note| note.append(", now that totals are restated"));
        Ok((errors, verdicts.uses))
    }

    pub(super) fn broken_rules(&mut self, envelope: &Tree, shares: &Shares) -> Result<Vec<Broken>, OutOfReach> {
        self.runner.check_envelope(envelope, shares, &mut self.judgement)
    }

    /// The envelope's keys at the nodes that `counts`, and those nodes.
    pub(super) fn keys_of(
        &mut self,
        case: Case<'_, 'p>,
        review: &Review,
        counts: impl Fn(NodeId) -> bool,
    ) -> (Uses, Vec<NodeId>) {
        let (mut uses, mut nodes) = (Uses::default(), Vec::new());
        for key in review.keys.keys.iter().filter(|key| counts(key.node)) {
            self.keeper.keep(case, key, &review.keys.key_text, (None, None), &mut uses);
            nodes.push(key.node);
        }
        (uses, nodes)
    }
}

impl Drop for Judge<'_> {
    fn drop(&mut self) {
        self.checks.matched.lock().unwrap_or_else(PoisonError::into_inner).merge(&self.runner.matched());
    }
}

fn validator_for<'a, 'p>(
    validators: &'a mut Vec<(&'p Schema, Validator<'p>)>,
    schema: &'p Schema,
) -> &'a mut Validator<'p> {
    let position = validators.iter().position(|&(known, _)| std::ptr::eq(known, schema)).unwrap_or_else(|| {
        validators.push((schema, Validator::new(schema)));
        validators.len() - 1
    });
    &mut validators[position].1
}

fn nearest_id(tree: &Tree, node: NodeId) -> Option<&str> {
    let mut attributes = std::iter::once(node).chain(tree.ancestors(node)).flat_map(|element| tree.attributes(element));
    attributes.find(|&attribute| tree.name(attribute).qualified() == "id").map(|id| tree.text(id))
}

/// The records that the tree itself holds.
pub(super) fn records_in(tree: &Tree, top: NodeId) -> impl Iterator<Item = (NodeId, u32)> {
    tree.under_shells(top).filter_map(|node| Some((node, tree.record(node)?)))
}

/// Each record under `top`, with its node or the gap that stands for it.
pub(super) fn records_under(tree: &Tree, top: NodeId) -> impl Iterator<Item = (NodeId, u32)> {
    tree.under_shells(top)
        .flat_map(|node| tree.gap_records(node).chain(tree.record(node)).map(move |record| (node, record)))
}
