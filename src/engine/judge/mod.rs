//! Has one worker's validators look at records and envelopes, and keeps what they find beyond the life of the tree.

mod document;
mod envelope;
mod keeper;

use std::sync::PoisonError;

use crate::engine::checks::Checks;
use crate::engine::keys::Uses;
use crate::engine::note::{Note, clipped};
use crate::error::Error;
use crate::model::{Judgement, NodeId, Numbering, OutOfReach, Paths, Tree};
use crate::spill::packed::Packed;
use crate::validate::rules::{Broken, Division, Shares};
use crate::validate::xsd::Schema;
use crate::validate::{Subject, Validators};
pub(crate) use document::{PartVerdicts, note_on_document};
pub(crate) use envelope::Review;
use keeper::KeyKeeper;

/// How much of a document a record is judged with. Each is tried when the one before it was not enough.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reach {
    Ancestors,
    Envelope,
    Document,
    /// The XSD cannot tell an element's declaration without its siblings, so it gets the document in one piece.
    Undivided,
}

impl Reach {
    pub(crate) fn wider(self) -> Option<Self> {
        match self {
            Self::Ancestors => Some(Self::Envelope),
            Self::Envelope => Some(Self::Document),
            Self::Document => Some(Self::Undivided),
            Self::Undivided => None,
        }
    }

    pub(crate) fn holds_records(self) -> bool {
        self >= Self::Document
    }
}

/// Why an attempt at one reach gave no result.
pub(crate) enum Interruption {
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
pub(crate) struct Case<'t, 'p> {
    pub tree: &'t Tree,
    pub schema: Option<&'p Schema>,
    pub reach: Reach,
    pub numbering: Numbering,
    /// Which of a run's documents it is part of.
    pub document: u32,
}

impl<'t, 'p> Case<'t, 'p> {
    fn subject(self, division: Division) -> Subject<'t, 'p> {
        Subject {
            tree: self.tree,
            schema: self.schema,
            division,
            is_undivided: self.reach == Reach::Undivided,
            chunk: None,
        }
    }
}

/// What was found in a stretch of records.
#[derive(Default)]
pub(crate) struct Verdicts {
    pub notes: Packed<Note>,
    pub uses: Uses,
    /// Of the records from `first_record` to `next_record`.
    pub shares: Shares,
    pub first_record: u32,
    pub next_record: u32,
}

impl Verdicts {
    pub(crate) fn from(first_record: u32) -> Self {
        Self { first_record, next_record: first_record, ..Self::default() }
    }

    /// Adds those on the records that come next.
    pub(crate) fn extend(&mut self, next: &Self) {
        self.notes.append(next.notes.clone());
        self.uses.extend(&next.uses, Some);
        self.shares.append(&next.shares);
        self.next_record = next.next_record;
    }
}

/// Changes the notes on one record, each of which comes with its node.
pub(crate) type Amend<'a> = &'a mut dyn FnMut(NodeId, &mut Vec<(NodeId, Note)>, &Paths<'_>);

pub(crate) struct Judge<'p> {
    checks: &'p Checks,
    /// How many workers it may start for a large envelope.
    pub jobs: usize,
    validators: Validators<'p>,
    judgement: Judgement,
    keeper: KeyKeeper,
}

impl<'p> Judge<'p> {
    pub(crate) fn new(checks: &'p Checks) -> Self {
        let keeper = KeyKeeper::new(checks.rules.constraints().len() as u32);
        let validators = Validators::new(&checks.rules, checks.now);
        Self { checks, jobs: 1, validators, judgement: Judgement::default(), keeper }
    }

    /// Judges each record of the tree by itself.
    pub(crate) fn records(
        &mut self,
        case: Case<'_, 'p>,
        out: &mut Verdicts,
        amend: Amend<'_>,
    ) -> Result<(), OutOfReach> {
        self.some_records(case, records_in(case.tree, NodeId::DOCUMENT), out, amend)
    }

    /// As [`Self::records`], for these, which come in document order.
    pub(crate) fn some_records(
        &mut self,
        case: Case<'_, 'p>,
        records: impl Iterator<Item = (NodeId, u32)>,
        out: &mut Verdicts,
        amend: Amend<'_>,
    ) -> Result<(), OutOfReach> {
        let Self { judgement, keeper, .. } = self;
        let (tree, paths) = (case.tree, Paths::new(case.tree, case.numbering));
        let mut validators = self.validators.records(case.subject(Division::Records));
        let mut notes = Vec::new();
        for (node, record) in records {
            judgement.clear();
            validators.validate(node, judgement)?;
            (out.next_record..record).for_each(|_| out.shares.push_none());
            let is_root = tree.parent(node) == Some(NodeId::DOCUMENT);
            // No total is made of the shares of a whole document, so one that fails would be a fault out of nothing.
            if is_root && case.reach.holds_records() {
                out.shares.push_none();
            } else {
                validators.add_shares(node, &mut out.shares, judgement)?;
            }
            out.next_record = record + 1;
            notes.extend(judgement.faults.drain(..).map(|fault| (fault.node, Note::of_fault(fault, &paths))));
            amend(node, &mut notes, &paths);
            if notes.is_empty() && judgement.keys.is_empty() {
                continue;
            }
            let key = validators.name_of(node);
            // Where the whole document is the record, the nearest id says more than the root's.
            let key_of = |at| key.as_deref().or_else(|| nearest_id(tree, at).filter(|_| is_root));
            out.notes.extend(notes.drain(..).map(|(at, note)| Note {
                record: Some(record),
                key: key_of(at).map(clipped),
                ..note
            }));
            for key in &judgement.keys {
                keeper.keep(case, key, &judgement.key_text, (Some(record), key_of(key.node)), None, &mut out.uses);
            }
        }
        Ok(())
    }

    pub(crate) fn broken_rules(&mut self, envelope: &Tree, shares: &Shares) -> Result<Vec<Broken>, OutOfReach> {
        self.validators.envelope(Subject::for_rules(envelope, Division::Records), shares, &mut Judgement::default())
    }

    /// Whether the rules can do without what the gaps of an envelope stand for. It does not count as a match of any.
    pub(crate) fn can_run_rules(checks: &Checks, envelope: &Tree, division: Division) -> bool {
        let (mut validators, subject) =
            (Validators::new(&checks.rules, checks.now), Subject::for_rules(envelope, division));
        validators.envelope(subject, &Shares::default(), &mut Judgement::default()).is_ok()
    }

    /// The envelope's keys at the nodes that `counts`, and those nodes.
    pub(crate) fn keys_of(
        &mut self,
        case: Case<'_, 'p>,
        review: &Review,
        counts: impl Fn(NodeId) -> bool,
    ) -> (Uses, Vec<NodeId>) {
        let (mut uses, mut nodes) = (Uses::default(), Vec::new());
        for key in review.keys.keys.iter().filter(|key| counts(key.node)) {
            self.keeper.keep(case, key, &review.keys.key_text, (None, None), None, &mut uses);
            nodes.push(key.node);
        }
        (uses, nodes)
    }
}

impl Drop for Judge<'_> {
    fn drop(&mut self) {
        self.validators.add_matched(&mut self.checks.matched.lock().unwrap_or_else(PoisonError::into_inner));
    }
}

fn nearest_id(tree: &Tree, node: NodeId) -> Option<&str> {
    let mut attributes = std::iter::once(node).chain(tree.ancestors(node)).flat_map(|element| tree.attributes(element));
    attributes.find(|&attribute| tree.name(attribute).qualified() == "id").map(|id| tree.text(id))
}

/// The records that the tree itself holds.
pub(crate) fn records_in(tree: &Tree, top: NodeId) -> impl Iterator<Item = (NodeId, u32)> {
    tree.under_shells(top).filter_map(|node| Some((node, tree.record(node)?)))
}

/// Each record under `top`, with its node or the gap that stands for it.
pub(crate) fn records_under(tree: &Tree, top: NodeId) -> impl Iterator<Item = (NodeId, u32)> {
    tree.under_shells(top)
        .flat_map(|node| tree.gap_records(node).chain(tree.record(node)).map(move |record| (node, record)))
}
