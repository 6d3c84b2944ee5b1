//! Judges everything outside the records, and where the records stand.
//!
//! Where each group has only a record or two, that is half of the document, so it is shared among workers.

use super::{Case, Judge};
use crate::model::{Judgement, NodeId, NodeKind, OutOfReach, Step, Visit};
use crate::validate::rules::{Broken, Division, Shares};
use crate::validate::{Disorder, Subject};
use crate::workers::with_queue;

const BATCH_ELEMENTS: usize = 5000;

/// What was found in an envelope.
pub(crate) struct Review {
    pub disorder: Disorder,
    pub broken: Vec<Broken>,
    pub(super) keys: Judgement,
}

impl<'p> Judge<'p> {
    pub(crate) fn review(&mut self, case: Case<'_, 'p>, shares: &Shares) -> Result<Review, OutOfReach> {
        self.review_as(Division::Records, case, shares)
    }

    pub(super) fn review_as(
        &mut self,
        division: Division,
        case: Case<'_, 'p>,
        shares: &Shares,
    ) -> Result<Review, OutOfReach> {
        let (subject, mut of_rules, checks) = (case.subject(division), Judgement::default(), self.checks);
        let elements = if self.validators.want_elements(subject) { outside_records(subject) } else { Vec::new() };
        let mut as_a_whole = |judge: &mut Self| judge.validators.envelope(subject, shares, &mut of_rules);
        let one_by_one = |judge: &mut Self, elements: &[NodeId]| {
            let content = judge.validators.elements(subject, elements)?;
            Ok((content, judge.validators.children(subject, elements.iter().copied())))
        };
        let ((mut keys, order), broken) = if elements.len() <= BATCH_ELEMENTS {
            (one_by_one(self, &elements)?, as_a_whole(self)?)
        } else {
            with_queue(self.jobs, self, &|| Self::new(checks), &one_by_one, |queue| {
                elements.chunks(BATCH_ELEMENTS).for_each(|batch| queue.give(batch));
                let broken = as_a_whole(queue.own)?;
                let (mut all_content, mut all_order) = (Judgement::default(), Disorder::default());
                while let Some((content, order)) = queue.wait().transpose()? {
                    all_content.append(content);
                    all_order.faults.extend(order.faults);
                    all_order.unexpected.extend(order.unexpected);
                }
                Ok(((all_content, all_order), broken))
            })?
        };
        let faults = keys.faults.drain(..).chain(order.faults).collect();
        keys.append(of_rules);
        Ok(Review { disorder: Disorder { faults, ..order }, broken, keys })
    }
}

/// The shells that start in the tree, and the whole elements in shells that are no records.
pub(super) fn outside_records(subject: Subject<'_, '_>) -> Vec<NodeId> {
    let (tree, mut elements) = (subject.tree, Vec::new());
    tree.walk(NodeId::DOCUMENT, |step| match step {
        Step::Enter(NodeId::DOCUMENT) => Visit::Inside,
        Step::Enter(node) if subject.is_shell(node) && tree.kind(node) == NodeKind::Element => {
            if subject.starts(node) {
                elements.push(node);
            }
            Visit::Inside
        }
        Step::Enter(node) if tree.kind(node) == NodeKind::Element => {
            elements.extend((subject.is_undivided || tree.record(node).is_none()).then_some(node));
            Visit::Past
        }
        _ => Visit::Past,
    });
    elements
}
