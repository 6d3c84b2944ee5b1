//! Validates everything outside the records, and the order in which the records stand.
//!
//! If each group has only a record or two, the envelope is half of the document. So the work is spread over the
//! workers.

use super::{Target, ValidationWorker};
use crate::model::{NodeId, NodeKind, OutOfReach, Step, ValidationResults, Visit};
use crate::validate::rules::{Division, PartialAggregates, RuleViolation};
use crate::validate::{OrderViolations, Subject};
use crate::workers::with_queue;

const BATCH_ELEMENTS: usize = 5000;

/// What was found in an envelope.
pub(crate) struct EnvelopeResults {
    pub order_violations: OrderViolations,
    pub rule_violations: Vec<RuleViolation>,
    pub(super) keys: ValidationResults,
}

impl<'p> ValidationWorker<'p> {
    pub(crate) fn validate_envelope(
        &mut self,
        target: Target<'_, 'p>,
        partials: &PartialAggregates,
    ) -> Result<EnvelopeResults, OutOfReach> {
        self.validate_envelope_as(Division::Records, target, partials)
    }

    pub(super) fn validate_envelope_as(
        &mut self,
        division: Division,
        target: Target<'_, 'p>,
        partials: &PartialAggregates,
    ) -> Result<EnvelopeResults, OutOfReach> {
        let subject = target.subject(division);
        let mut of_rules = ValidationResults::default();
        let checks = self.checks;
        let elements = if self.validators.want_elements(subject) { outside_records(subject) } else { Vec::new() };
        let mut as_a_whole = |validator: &mut Self| validator.validators.envelope(subject, partials, &mut of_rules);
        let one_by_one = |validator: &mut Self, elements: &[NodeId]| {
            let content = validator.validators.elements(subject, elements)?;
            Ok((content, validator.validators.children(subject, elements.iter().copied())))
        };
        let ((mut keys, order), rule_violations) = if elements.len() <= BATCH_ELEMENTS {
            (one_by_one(self, &elements)?, as_a_whole(self)?)
        } else {
            with_queue(self.jobs, self, &|| Self::new(checks), &one_by_one, |queue| {
                for batch in elements.chunks(BATCH_ELEMENTS) {
                    queue.give(batch);
                }
                let rule_violations = as_a_whole(queue.own)?;
                let mut all_content = ValidationResults::default();
                let mut all_order = OrderViolations::default();
                while let Some((content, order)) = queue.wait().transpose()? {
                    all_content.append(content);
                    all_order.violations.extend(order.violations);
                    all_order.unexpected.extend(order.unexpected);
                }
                Ok(((all_content, all_order), rule_violations))
            })?
        };
        let violations = keys.violations.drain(..).chain(order.violations).collect();
        keys.append(of_rules);
        Ok(EnvelopeResults { order_violations: OrderViolations { violations, ..order }, rule_violations, keys })
    }
}

/// The stubs that start in the tree, and their child elements that are not records.
pub(super) fn outside_records(subject: Subject<'_, '_>) -> Vec<NodeId> {
    let tree = subject.tree;
    let mut elements = Vec::new();
    tree.walk(NodeId::DOCUMENT, |step| match step {
        Step::Enter(NodeId::DOCUMENT) => Visit::Inside,
        Step::Enter(node) if subject.is_stub(node) && tree.kind(node) == NodeKind::Element => {
            if subject.starts(node) {
                elements.push(node);
            }
            Visit::Inside
        }
        Step::Enter(node) if tree.kind(node) == NodeKind::Element => {
            if subject.is_undivided || tree.record(node).is_none() {
                elements.push(node);
            }
            Visit::Past
        }
        _ => Visit::Past,
    });
    elements
}
