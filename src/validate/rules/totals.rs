//! Counts and sums over records, for rules whose context is in the envelope.
//!
//! Each record's partial aggregate is worked out while the record is in memory. The envelope later adds up the partial
//! aggregates of the records that its placeholders stand for, so a total can be validated again for any choice of
//! records.

use std::cell::{Cell, OnceCell};

use super::{Division, PartialAggregates, Rules};
use crate::model::{NodeId, Tree};
use crate::xpath::{EvalError, PartialAggregate, Total};

/// The code of the failure of a total that lacks a record's partial aggregate.
pub(super) const UNKNOWN_PARTIAL: &str = "unknown-share";

pub(super) fn unknown_partial() -> EvalError {
    EvalError::new(UNKNOWN_PARTIAL, "what one of the records adds to it is not known")
}

pub(super) struct RuleTotal {
    pub rule: usize,
    pub total: Total,
    /// The text of the expression that holds it.
    pub within: String,
    pub on_failure: OnFailure,
}

/// What it means when a record's partial aggregate cannot be worked out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum OnFailure {
    /// The rule cannot be evaluated, which is reported as a violation in that record.
    Report,
    /// Nothing is reported, because the total is only in a message, or its focus need not be the rule's context.
    Ignore,
}

/// Adds up the partial aggregates of the records in an envelope's placeholders.
pub(super) struct PlaceholderTotals<'a> {
    rules: &'a Rules,
    tree: &'a Tree,
    partials: &'a PartialAggregates,
    division: Division,
    /// The totals from the root, which every group may ask for.
    of_document: Vec<OnceCell<Option<PartialAggregate>>>,
    /// The context node of the running rule, and the first total of the running formula.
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
        let covers_document = self.rules.rules[*rule].has_own_context || self.division == Division::Repeats;
        let partial = if total.is_absolute() && covers_document {
            *self.of_document[column].get_or_init(add_up)
        } else if !total.is_absolute() && anchor == self.context.get() {
            add_up()
        } else {
            // The partial aggregates were not worked out for this anchor.
            return Err(EvalError::OutOfReach);
        };
        partial.ok_or_else(unknown_partial)
    }
}
