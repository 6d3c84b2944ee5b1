//! Judges everything outside the records, and where the records stand.
//!
//! Where each group has only a record or two, that is half of the document, so it is shared among workers.

use super::{Case, Judge};
use crate::model::{Judgement, NodeId, NodeKind, OutOfReach, Step, Visit};
use crate::validate::rules::{Broken, Division, Shares};
use crate::validate::{Disorder, ElementFaults, Subject};
use crate::workers::with_queue;

const LOT_ELEMENTS: usize = 5000;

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
        let elements = if self.validators.want_elements(subject) { outside_records(subject, 0) } else { Vec::new() };
        let mut as_a_whole = |judge: &mut Self| judge.validators.envelope(subject, shares, &mut of_rules);
        let one_by_one = |judge: &mut Self, elements| judge.validators.elements(subject, elements);
        let (ElementFaults { content: mut keys, order }, broken) = if elements.len() <= LOT_ELEMENTS {
            (one_by_one(self, &elements)?, as_a_whole(self)?)
        } else {
            with_queue(self.jobs, self, &|| Self::new(checks), &one_by_one, |queue| {
                elements.chunks(LOT_ELEMENTS).for_each(|lot| queue.give(lot));
                let (broken, mut all) = (as_a_whole(queue.own)?, ElementFaults::default());
                while let Some(ElementFaults { content, order }) = queue.wait().transpose()? {
                    all.content.append(content);
                    all.order.faults.extend(order.faults);
                    all.order.unexpected.extend(order.unexpected);
                }
                Ok((all, broken))
            })?
        };
        let faults = keys.faults.drain(..).chain(order.faults).collect();
        keys.append(of_rules);
        Ok(Review { disorder: Disorder { faults, ..order }, broken, keys })
    }
}

/// The shells from `first_shell` on, and the whole elements in shells that are no records.
pub(super) fn outside_records(subject: Subject<'_, '_>, first_shell: u32) -> Vec<NodeId> {
    let (tree, mut elements) = (subject.tree, Vec::new());
    tree.walk(NodeId::DOCUMENT, |step| match step {
        Step::Enter(NodeId::DOCUMENT) => Visit::Inside,
        Step::Enter(node) if subject.is_shell(node) && tree.kind(node) == NodeKind::Element => {
            elements.extend((tree.shell(node) >= Some(first_shell)).then_some(node));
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
