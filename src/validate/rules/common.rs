//! What all checks of one rule share: what they run on, and how their faults are named and worded.

use std::sync::Arc;

use super::formula::{Formula, MessageTemplate};
use crate::model::finding::Severity;
use crate::model::message::{Message, message};
use crate::model::{NodeId, Tree, Violation, Wording};
use crate::xpath::Failure;

pub(super) struct Common {
    pub id: Arc<str>,
    pub severity: Severity,
    /// The selector of its `context`, else of its file's `record`. With neither it runs on the pipeline's records.
    pub context: Option<usize>,
    pub message: Option<MessageTemplate>,
    pub field: Option<Field>,
}

pub(super) struct Field {
    pub formula: Formula,
    /// Where to point when it gives a value that is no node.
    pub nodes_read: Vec<Formula>,
}

impl Field {
    pub(super) fn new(formula: Formula) -> Self {
        Self { nodes_read: formula.parts(formula.expression.nodes_read()), formula }
    }
}

impl Common {
    pub(super) fn violation(&self, node: NodeId, wording: Wording) -> Violation {
        Violation { severity: self.severity, ..Violation::new(node, &self.id, wording) }
    }

    /// The violation for an expression that failed. It is at the node that caused the failure, or else at `context`.
    pub(super) fn violation_of(&self, failure: &Failure, within: &str, context: NodeId, tree: &Tree) -> Violation {
        let within = one_line(within);
        let own_value = failure.node.map(|node| tree.text(node)).filter(|&text| failure.value.as_deref() == Some(text));
        let about_value = own_value.and_then(|value| {
            let problem = failure.message.after_value(value)?;
            let value = Message::value(value);
            Some(Wording::about_value(message!("is {}, which{}; it is needed for {}", value, problem, within)))
        });
        let wording =
            about_value.unwrap_or_else(|| Wording::whole(message!("cannot work out {}: {}", within, failure.message)));
        let value = if own_value.is_none() { failure.value.clone() } else { None };
        Violation { value, ..self.violation(failure.node.unwrap_or(context), wording) }
    }
}

/// An expression that was written over several lines, for a message.
pub(super) fn one_line(expression: &str) -> String {
    expression.lines().map(str::trim).collect::<Vec<_>>().join(" ")
}
