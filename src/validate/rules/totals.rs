//! Counts and sums over records, for rules whose context is in the envelope.
//!
//! Each record's share is worked out while the record is in memory. The envelope later adds up the shares of the
//! records that its placeholders stand for, so a total can be judged again for any choice of records.

use std::cell::{Cell, OnceCell};

use super::{Division, PartialAggregates, Rules};
use crate::model::{NodeId, Tree};
use crate::xpath::{EvalError, PartialAggregate, Total};

/// The code of the failure of a total that lacks a record's share.
pub(super) const UNKNOWN_PARTIAL: &str = "unknown-share";

pub(super) fn unknown_partial() -> EvalError {
    EvalError::new(UNKNOWN_PARTIAL, "what one of the records adds to it is not known")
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

/// Adds up the shares of the records in an envelope's placeholders.
pub(super) struct PlaceholderTotals<'a> {
    rules: &'a Rules,
    tree: &'a Tree,
    partials: &'a PartialAggregates,
    division: Division,
    /// The totals from the root, which every group may ask for.
    of_document: Vec<OnceCell<Option<PartialAggregate>>>,
    /// Those of the rule and the formula that are running.
    pub context: Cell<NodeId>,
    pub first_total: Cell<usize>,
}

impl<'a> PlaceholderTotals<'a> {
    pub(super) fn new(rules: &'a Rules, tree: &'a Tree, partials: &'a PartialAggregates, division: Division) -> Self {
        let of_document = vec![OnceCell::new(); rules.totals.len()];
        Self {
            rules,
            tree,
            partials,
            division,
            of_document,
            context: Cell::new(NodeId::DOCUMENT),
            first_total: Cell::new(0),
        }
    }

    /// `total` counts within the formula that is running.
    pub(super) fn partial(&self, total: usize, anchor: NodeId) -> Result<PartialAggregate, EvalError> {
        let column = self.first_total.get() + total;
        let add_up = || {
            let mut runs =
                self.tree.subtree(anchor).map(|node| self.tree.placeholder_records(node)).filter(|run| !run.is_empty());
            runs.try_fold(PartialAggregate::default(), |sum, run| Some(sum.merge(self.partials.merged(column, run)?)))
        };
        let RuleTotal { rule, total, .. } = &self.rules.totals[column];
        let partial = match total.is_absolute() {
            true if self.rules.rules[*rule].has_own_context || self.division == Division::Parts => {
                *self.of_document[column].get_or_init(add_up)
            }
            false if anchor == self.context.get() => add_up(),
            // The shares were not worked out for this anchor.
            _ => return Err(EvalError::OutOfReach),
        };
        partial.ok_or_else(unknown_partial)
    }
}
