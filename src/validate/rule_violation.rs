//! A violation of a content rule, with what the pipeline needs to know about that rule.

use crate::model::{NodeId, Violation};

/// A rule that failed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct RuleViolation {
    /// The rule's position among the YAML rules. The assertions of Schematron files are numbered on from there.
    pub rule: usize,
    pub context: NodeId,
    pub violation: Violation,
    /// The rule could not be worked out because of what a record holds. It can be, once that record is gone.
    pub is_undecided: bool,
    /// The node that the rule's `field` names, in a rule of the envelope that has one.
    pub field: Option<NodeId>,
    /// With `restate`: the text that the violation's node should have.
    pub restated: Option<String>,
}
