//! Counts and sums over records, for rules whose context is in the envelope.
//!
//! Each record's share is worked out while the record is in memory. The envelope later adds up the shares of the
//! records that its gaps stand for, so a total can be judged again for any choice of records.

use std::cell::{Cell, OnceCell};

use super::formula::Evaluator;
use super::{Division, Rules, Shares};
use crate::model::{Judgement, NodeId, OutOfReach, Tree};
use crate::xpath::{EvalError, Item, Share, Total};

/// The code of the failure of a total that lacks a record's share.
pub(super) const UNKNOWN_SHARE: &str = "unknown-share";

pub(super) fn unknown_share() -> EvalError {
    EvalError::new(UNKNOWN_SHARE, "what one of the records adds to it is not known")
}

pub(super) struct RuleTotal {
    pub rule: usize,
    pub total: Total,
    /// The text of the expression that holds it.
    pub within: String,
    pub stake: Stake,
}

/// What it means when a record's share cannot be worked out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stake {
    /// The rule cannot be judged, which is a fault of that record.
    Verdict,
    /// Perhaps nothing: the total is in a message, or its focus need not be the rule's context.
    Aside,
}

/// For the records of one parent, the context above them of each total that they have a share in.
#[derive(Default)]
pub(super) struct Anchors {
    parent: Option<NodeId>,
    of_totals: Vec<Option<Anchor>>,
}

struct Anchor {
    /// None for a total from the root whose rule runs beside the records, as on a header.
    context: Option<NodeId>,
    /// What the rule's `when` says there, once a failure has made it matter.
    applies: Option<bool>,
}

impl Anchors {
    pub(super) fn add_shares(
        &mut self,
        rules: &Rules,
        evaluator: &Evaluator<'_>,
        record: NodeId,
        shares: &mut Shares,
        judgement: &mut Judgement,
    ) -> Result<(), OutOfReach> {
        let (env, first_fault) = (&evaluator.env, judgement.faults.len());
        if self.parent != env.tree.parent(record) {
            self.parent = None;
            self.of_totals.clear();
            for total in &rules.totals {
                self.of_totals.push(Anchor::above(record, total, rules, evaluator)?);
            }
            self.parent = env.tree.parent(record);
        }
        for (column, (total, anchor)) in rules.totals.iter().zip(&mut self.of_totals).enumerate() {
            let Some(anchor) = anchor else { continue };
            let failure = match total.total.share(env, anchor.context.unwrap_or(NodeId::DOCUMENT), record) {
                Ok(share) => {
                    shares.set(column, share);
                    continue;
                }
                Err(EvalError::OutOfReach) => return Err(OutOfReach),
                Err(EvalError::Failure(failure)) => failure,
            };
            if total.stake == Stake::Verdict && anchor.applies(total, rules, evaluator)? {
                let fault = rules.rules[total.rule].fault_of(&failure, &total.within, record, env.tree);
                if !judgement.faults[first_fault..].contains(&fault) {
                    judgement.faults.push(fault);
                }
            }
        }
        shares.end_record();
        Ok(())
    }
}

impl Anchor {
    fn above(
        record: NodeId,
        total: &RuleTotal,
        rules: &Rules,
        evaluator: &Evaluator<'_>,
    ) -> Result<Option<Self>, OutOfReach> {
        let (rule, env) = (&rules.rules[total.rule], &evaluator.env);
        let Some(selector) = rule.context else {
            return Ok((evaluator.division == Division::Parts)
                .then(|| Self { context: env.tree.root_element(), applies: None }));
        };
        let mut context = None;
        for (ancestor, error) in rules.selectors[selector].among(env, env.tree.ancestors(record)) {
            match error {
                // The envelope reports it.
                Some(EvalError::Failure(_)) => {}
                // A record has one share for each total, which cannot serve two nested contexts.
                None if context.is_none() || total.total.is_absolute() || !env.tree.has_gaps(ancestor) => {
                    context = Some(ancestor)
                }
                None | Some(EvalError::OutOfReach) => return Err(OutOfReach),
            }
        }
        let has_share = context.is_some() || (total.total.is_absolute() && rule.has_own_context);
        Ok(has_share.then_some(Self { context, applies: None }))
    }

    fn applies(&mut self, total: &RuleTotal, rules: &Rules, evaluator: &Evaluator<'_>) -> Result<bool, OutOfReach> {
        let (None, Some(when), Some(context)) = (self.applies, &rules.rules[total.rule].when, self.context) else {
            return Ok(self.applies.unwrap_or(true));
        };
        match evaluator.test(when, &Item::Node(context)) {
            Err(EvalError::OutOfReach) => Err(OutOfReach),
            outcome => Ok(*self.applies.insert(outcome != Ok(false))),
        }
    }
}

/// Adds up the shares of the records in an envelope's gaps.
pub(super) struct GapTotals<'a> {
    rules: &'a Rules,
    tree: &'a Tree,
    shares: &'a Shares,
    division: Division,
    /// The totals from the root, which every group may ask for.
    of_document: Vec<OnceCell<Option<Share>>>,
    /// Those of the rule and the formula that are running.
    pub context: Cell<NodeId>,
    pub first_total: Cell<usize>,
}

impl<'a> GapTotals<'a> {
    pub(super) fn new(rules: &'a Rules, tree: &'a Tree, shares: &'a Shares, division: Division) -> Self {
        let of_document = vec![OnceCell::new(); rules.totals.len()];
        Self {
            rules,
            tree,
            shares,
            division,
            of_document,
            context: Cell::new(NodeId::DOCUMENT),
            first_total: Cell::new(0),
        }
    }

    /// `total` counts within the formula that is running.
    pub(super) fn share(&self, total: usize, anchor: NodeId) -> Result<Share, EvalError> {
        let column = self.first_total.get() + total;
        let add_up = || {
            let mut runs =
                self.tree.subtree(anchor).map(|node| self.tree.gap_records(node)).filter(|run| !run.is_empty());
            runs.try_fold(Share::default(), |sum, run| Some(sum.merge(self.shares.merged(column, run)?)))
        };
        let RuleTotal { rule, total, .. } = &self.rules.totals[column];
        let share = match total.is_absolute() {
            true if self.rules.rules[*rule].has_own_context || self.division == Division::Parts => {
                *self.of_document[column].get_or_init(add_up)
            }
            false if anchor == self.context.get() => add_up(),
            // The shares were not worked out for this anchor.
            _ => return Err(EvalError::OutOfReach),
        };
        share.ok_or_else(unknown_share)
    }
}
