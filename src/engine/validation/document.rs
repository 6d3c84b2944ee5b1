//! Validates a document that is one record without holding all of it: in chunks if there is only an XSD, or in batches
//! of its repeating elements if there are rules.

use super::envelope::outside_records;
use super::key_collector::RecordLabel;
use super::{EnvelopeResults, Target, ValidationWorker, Verdicts, nearest_id, records_in};
use crate::engine::keys::Uses;
use crate::engine::pending::{PendingFinding, clipped};
use crate::input::xml::Chunk;
use crate::model::{KeyOwners, NodeId, OutOfReach, Paths, Tree, ValidationResults, Violation};
use crate::spill::packed::Packed;
use crate::validate::Subject;
use crate::validate::rules::{Division, PartialAggregates};

/// What was found in a batch of repeating elements.
#[derive(Default)]
pub(crate) struct RepeatVerdicts {
    pub findings: Packed<PendingFinding>,
    /// Why an element has no partial aggregate. That is an error only if the total is asked for.
    pub failed_partials: Vec<PendingFinding>,
    pub uses: Uses,
    pub partials: PartialAggregates,
}

impl<'p> ValidationWorker<'p> {
    /// Validates a chunk of a document that is one record, except for the order of its stubs' children.
    pub(crate) fn chunk(&mut self, target: Target<'_, 'p>, chunk: &Chunk) -> Result<Verdicts, OutOfReach> {
        let subject = Subject { chunk: Some(chunk), ..target.subject(Division::Repeats) };
        let mut out = Verdicts::default();
        if !self.validators.want_elements(subject) {
            return Ok(out);
        }
        let mut results = self.validators.elements(subject, &outside_records(subject))?;
        let paths = Paths::new(target.tree, target.numbering);
        out.findings.extend(results.violations.drain(..).map(|violation| finding_on_document(violation, &paths)));
        self.key_collector.keep_of_document(target, &results, &mut out.uses);
        Ok(out)
    }

    /// Validates the order of the children that the stubs of a chunk have in it. It must get all chunks, in order.
    pub(crate) fn order_in_chunk(&mut self, target: Target<'_, 'p>, chunk: &Chunk) -> Vec<PendingFinding> {
        let subject = Subject { chunk: Some(chunk), ..target.subject(Division::Repeats) };
        let order_violations = self.validators.children(subject, target.tree.under_stubs(NodeId::DOCUMENT).skip(1));
        let paths = Paths::new(target.tree, target.numbering);
        let violations = order_violations
            .violations
            .into_iter()
            .chain(order_violations.unexpected.into_iter().map(|unexpected| unexpected.violation));
        violations.map(|violation| finding_on_document(violation, &paths)).collect()
    }

    /// Validates each repeating element of a batch by itself.
    pub(crate) fn parts(&mut self, target: Target<'_, 'p>) -> Result<RepeatVerdicts, OutOfReach> {
        let Self { results, key_collector, .. } = self;
        let tree = target.tree;
        let paths = Paths::new(target.tree, target.numbering);
        let mut out = RepeatVerdicts::default();
        let mut validators = self.validators.records(target.subject(Division::Repeats));
        for (node, _) in records_in(tree, NodeId::DOCUMENT) {
            results.clear();
            validators.validate(node, results)?;
            key_collector.keep_of_document(target, results, &mut out.uses);
            out.findings.extend(results.violations.drain(..).map(|violation| finding_on_document(violation, &paths)));
            validators.add_partials(node, &mut out.partials, results)?;
            out.failed_partials
                .extend(results.violations.drain(..).map(|violation| finding_on_document(violation, &paths)));
        }
        Ok(out)
    }

    /// Validates the envelope around the repeating elements, and returns the uses of keys in it.
    pub(crate) fn around_repeats(
        &mut self,
        target: Target<'_, 'p>,
        partials: &PartialAggregates,
    ) -> Result<(EnvelopeResults, Uses), OutOfReach> {
        let envelope_results = self.validate_envelope_as(Division::Repeats, target, partials)?;
        let mut uses = Uses::default();
        self.key_collector.keep_of_document(target, &envelope_results.keys, &mut uses);
        Ok((envelope_results, uses))
    }

    /// The key that the rules give the document, if any.
    pub(crate) fn key_of_document(&mut self, envelope: &Tree) -> Option<String> {
        let mut validators = self.validators.records(Subject::for_rules(envelope, Division::Repeats));
        validators.name_of(envelope.root_element()?).as_deref().map(clipped)
    }
}

impl super::KeyCollector {
    fn keep_of_document(&mut self, target: Target<'_, '_>, results: &ValidationResults, out: &mut Uses) {
        for key in &results.keys {
            let record = RecordLabel { number: Some(0), key: nearest_id(target.tree, key.node) };
            self.keep(target, key, &results.key_text, record, KeyOwners::of(key, target.tree), out);
        }
    }
}

pub(crate) fn finding_on_document(violation: Violation, paths: &Paths<'_>) -> PendingFinding {
    let key = nearest_id(paths.tree(), violation.node).map(clipped);
    PendingFinding { record: Some(0), key, ..PendingFinding::of_violation(violation, paths) }
}
