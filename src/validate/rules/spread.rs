//! Rules whose field runs down into the parts of a document that is one record.
//!
//! Such a rule checks each item by itself, so it runs on every part and then on the envelope, each time for the items
//! that lie there.

use super::Rules;
use super::rule::Rule;
use crate::model::{NodeId, OutOfReach};
use crate::xpath::{DeadEnd, Descent, Env, EvalError, Item, Portion};

pub(super) struct Spread {
    path: Descent,
    is_required: bool,
}

impl Spread {
    /// None if one of the rule's checks needs all items at once.
    pub(super) fn of(rule: &Rule) -> Option<Self> {
        let path = Descent::to_nodes(&rule.field.as_ref()?.formula.expression)?;
        let is_by_item = rule.assert.as_ref().is_none_or(|assert| assert.runs_on_items)
            && rule.equals.as_ref().is_none_or(|equals| equals.expected.expression.is_constant())
            && rule.required.as_ref().is_none_or(|required| required.goes_by_steps());
        // From the root, it would give every context the items of all parts.
        let starts_above_parts = !(path.is_absolute() && rule.has_own_context);
        (is_by_item && starts_above_parts).then(|| Self { path, is_required: rule.required.is_some() })
    }

    /// Fills the empty `items`, and gives the places where a required field is missing. A failure on the way is the
    /// rule's only finding on its context, which takes the whole document to say.
    pub(super) fn gather<'a>(
        &self,
        env: &Env<'a>,
        context: NodeId,
        portion: Portion,
        items: &mut Vec<Item<'a>>,
    ) -> Result<Vec<DeadEnd>, OutOfReach> {
        self.path.gather(env, context, portion, items).map_err(|_| OutOfReach)?;
        if self.is_required {
            self.path.dead_ends(env, context, portion).map_err(|_| OutOfReach)
        } else {
            Ok(Vec::new())
        }
    }
}

/// A context above the part in hand.
pub(super) struct Above {
    pub context: NodeId,
    /// What the rule's `when` says there, once that has mattered.
    pub applies: Option<bool>,
}

/// For the parts of one parent, the contexts above them of each rule that is spread.
#[derive(Default)]
pub(super) struct ContextsAbove {
    parent: Option<NodeId>,
    pub of_rules: Vec<Vec<Above>>,
}

impl ContextsAbove {
    pub(super) fn move_to(&mut self, part: NodeId, rules: &Rules, env: &Env<'_>) -> Result<(), OutOfReach> {
        if self.parent == env.tree.parent(part) {
            return Ok(());
        }
        let of_rule = |rule: &Rule| {
            let contexts = match rule.context {
                _ if rule.spread.is_none() => Vec::new(),
                Some(selector) => rules.selectors[selector].among(env, env.tree.ancestors(part)).collect(),
                None => Vec::from_iter(env.tree.root_element().map(|root| (root, None))),
            };
            let above = contexts.into_iter().filter_map(|(context, error)| match error {
                None => Some(Ok(Above { context, applies: None })),
                Some(EvalError::OutOfReach) => Some(Err(OutOfReach)),
                // The envelope reports it.
                Some(EvalError::Failure(_)) => None,
            });
            above.collect()
        };
        self.of_rules = rules.rules.iter().map(of_rule).collect::<Result<_, _>>()?;
        self.parent = env.tree.parent(part);
        Ok(())
    }
}
