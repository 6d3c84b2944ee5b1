//! Judges everything outside the records, and where the records stand.
//!
//! Where each group has only a record or two, that is half of the document, so it is shared among workers.

use super::{Case, Judge, Reach, validator_for};
use crate::pipeline::order::{Disorder, Gaps};
use crate::record::{Judgement, NodeId, NodeKind, OutOfReach, Step, Visit};
use crate::rules::{Broken, Division, Shares};
use crate::workers::with_queue;
use crate::xsd::Shell;

const LOT_ELEMENTS: usize = 5000;

/// What was found in an envelope.
pub(in crate::pipeline) struct Review {
    pub disorder: Disorder,
    pub broken: Vec<Broken>,
    pub(super) keys: Judgement,
}

/// What the XSD says of some elements.
#[derive(Default)]
struct Found {
    content: Judgement,
    order: Disorder,
}

impl<'p> Judge<'p> {
    pub(in crate::pipeline) fn review(&mut self, case: Case<'_, 'p>, shares: &Shares) -> Result<Review, OutOfReach> {
        self.review_as(Division::Records, case, shares)
    }

    pub(super) fn review_as(
        &mut self,
        division: Division,
        case: Case<'_, 'p>,
        shares: &Shares,
    ) -> Result<Review, OutOfReach> {
        let (elements, mut of_rules, checks) = (outside_records(case, 0), Judgement::default(), self.checks);
        let mut by_rules = |judge: &mut Self| judge.runner.check_around(division, case.tree, shares, &mut of_rules);
        let by_xsd = |judge: &mut Self, elements| judge.content_and_order(case, elements);
        let (Found { content: mut keys, order }, broken) = if elements.len() <= LOT_ELEMENTS {
            (by_xsd(self, &elements)?, by_rules(self)?)
        } else {
            with_queue(self.jobs, self, &|| Self::new(checks), &by_xsd, |queue| {
                elements.chunks(LOT_ELEMENTS).for_each(|lot| queue.give(lot));
                let (broken, mut all) = (by_rules(queue.own)?, Found::default());
                while let Some(Found { content, order }) = queue.wait().transpose()? {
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

    fn content_and_order(&mut self, case: Case<'_, 'p>, elements: &[NodeId]) -> Result<Found, OutOfReach> {
        let (content, mut order) = (self.content(case, elements)?, Disorder::default());
        if let Some(schema) = case.schema {
            let validator = validator_for(&mut self.validators, schema);
            for &node in elements.iter().filter(|&&node| is_shell(case, node)) {
                let shell = &mut Shell::open(schema, case.tree, node);
                order.feed(shell, validator, (case.tree, node), Gaps::Records, &self.xsd_rule);
            }
        }
        Ok(Found { content, order })
    }

    /// What the XSD says of these elements, but for the children of those that are shells.
    pub(super) fn content(&mut self, case: Case<'_, 'p>, elements: &[NodeId]) -> Result<Judgement, OutOfReach> {
        let mut judgement = Judgement::default();
        if let Some(validator) = case.schema.map(|schema| validator_for(&mut self.validators, schema)) {
            elements.iter().try_for_each(|&node| match is_shell(case, node) {
                true => validator.check_shell(case.tree, node, &mut judgement),
                false => validator.check_subtree(case.tree, node, &mut judgement),
            })?;
        }
        self.keeper.number_after_rules(&mut judgement.keys);
        Ok(judgement)
    }
}

fn is_shell(case: Case<'_, '_>, node: NodeId) -> bool {
    case.reach != Reach::Undivided && case.tree.shell(node).is_some()
}

/// What the XSD must judge: the shells from `first_shell` on, and the whole elements in shells that are no records.
pub(super) fn outside_records(case: Case<'_, '_>, first_shell: u32) -> Vec<NodeId> {
    let (tree, mut elements) = (case.tree, Vec::new());
    tree.walk(NodeId::DOCUMENT, |step| match step {
        Step::Enter(NodeId::DOCUMENT) if case.schema.is_some() => Visit::Inside,
        Step::Enter(node) if is_shell(case, node) && tree.kind(node) == NodeKind::Element => {
            elements.extend((tree.shell(node) >= Some(first_shell)).then_some(node));
            Visit::Inside
        }
        Step::Enter(node) if tree.kind(node) == NodeKind::Element => {
            elements.extend((case.reach == Reach::Undivided || tree.record(node).is_none()).then_some(node));
            Visit::Past
        }
        _ => Visit::Past,
    });
    elements
}
