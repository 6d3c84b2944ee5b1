//! Judges a document that is one record, a stretch at a time: in pieces by the XSD alone, or in parts with rules.

use super::envelope::outside_records;
use super::{Case, Judge, Review, Verdicts, nearest_id, records_in};
use crate::engine::keys::Uses;
use crate::engine::note::{Note, clipped};
use crate::input::xml::Chunk;
use crate::model::{Fault, Judgement, KeyOwners, NodeId, OutOfReach, Paths, Tree};
use crate::spill::packed::Packed;
use crate::validate::Subject;
use crate::validate::rules::{Division, Shares};

/// What was found in a batch of parts.
#[derive(Default)]
pub(crate) struct PartVerdicts {
    pub notes: Packed<Note>,
    /// Why a part has no share in a total. That is a fault only if the total is asked for.
    pub unshared: Vec<Note>,
    pub uses: Uses,
    pub shares: Shares,
}

impl<'p> Judge<'p> {
    /// Validates a chunk of a document that is one record, but for the order of its shells' children.
    pub(crate) fn chunk(&mut self, case: Case<'_, 'p>, chunk: &Chunk) -> Result<Verdicts, OutOfReach> {
        let (subject, mut out) = (Subject { chunk: Some(chunk), ..case.subject(Division::Parts) }, Verdicts::default());
        if !self.validators.want_elements(subject) {
            return Ok(out);
        }
        let mut judgement = self.validators.elements(subject, &outside_records(subject))?;
        let paths = Paths::new(case.tree, case.numbering);
        out.notes.extend(judgement.faults.drain(..).map(|fault| note_on_document(fault, &paths)));
        self.keeper.keep_of_document(case, &judgement, &mut out.uses);
        Ok(out)
    }

    /// Validates the order of the children that the shells of a chunk have in it. It must get all chunks, in order.
    pub(crate) fn order_in_chunk(&mut self, case: Case<'_, 'p>, chunk: &Chunk) -> Vec<Note> {
        let subject = Subject { chunk: Some(chunk), ..case.subject(Division::Parts) };
        let disorder = self.validators.children(subject, case.tree.under_shells(NodeId::DOCUMENT).skip(1));
        let paths = Paths::new(case.tree, case.numbering);
        let faults =
            disorder.faults.into_iter().chain(disorder.unexpected.into_iter().map(|unexpected| unexpected.fault));
        faults.map(|fault| note_on_document(fault, &paths)).collect()
    }

    /// Judges each part of a batch by itself.
    pub(crate) fn parts(&mut self, case: Case<'_, 'p>) -> Result<PartVerdicts, OutOfReach> {
        let Self { judgement, keeper, .. } = self;
        let (tree, paths, mut out) = (case.tree, Paths::new(case.tree, case.numbering), PartVerdicts::default());
        let mut validators = self.validators.records(case.subject(Division::Parts));
        for (node, _) in records_in(tree, NodeId::DOCUMENT) {
            judgement.clear();
            validators.validate(node, judgement)?;
            keeper.keep_of_document(case, judgement, &mut out.uses);
            out.notes.extend(judgement.faults.drain(..).map(|fault| note_on_document(fault, &paths)));
            validators.add_shares(node, &mut out.shares, judgement)?;
            out.unshared.extend(judgement.faults.drain(..).map(|fault| note_on_document(fault, &paths)));
        }
        Ok(out)
    }

    /// Judges the envelope around the parts, and gives the uses of keys in it.
    pub(crate) fn around_parts(&mut self, case: Case<'_, 'p>, shares: &Shares) -> Result<(Review, Uses), OutOfReach> {
        let (review, mut uses) = (self.review_as(Division::Parts, case, shares)?, Uses::default());
        self.keeper.keep_of_document(case, &review.keys, &mut uses);
        Ok((review, uses))
    }

    /// What the rules call the document, if anything.
    pub(crate) fn key_of_document(&mut self, envelope: &Tree) -> Option<String> {
        let mut validators = self.validators.records(Subject::for_rules(envelope, Division::Parts));
        validators.name_of(envelope.root_element()?).as_deref().map(clipped)
    }
}

impl super::KeyKeeper {
    fn keep_of_document(&mut self, case: Case<'_, '_>, judgement: &Judgement, out: &mut Uses) {
        for key in &judgement.keys {
            let record = (Some(0), nearest_id(case.tree, key.node));
            self.keep(case, key, &judgement.key_text, record, KeyOwners::of(key, case.tree), out);
        }
    }
}

pub(crate) fn note_on_document(fault: Fault, paths: &Paths<'_>) -> Note {
    let key = nearest_id(paths.tree(), fault.node).map(clipped);
    Note { record: Some(0), key, ..Note::of_fault(fault, paths) }
}
