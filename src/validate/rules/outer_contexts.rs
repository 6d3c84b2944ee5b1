//! Finds the rule contexts around a repeating element, for rules whose field is checked one such element at a time.

use super::Rules;
use super::rule::Rule;
use super::streamed_field::OuterContext;
use crate::model::{NodeId, OutOfReach};
use crate::xpath::{Env, EvalError};

/// For each rule with a streamed field, its contexts around the current element. They are looked up again only when the
/// parent changes.
#[derive(Default)]
pub(super) struct OuterContexts {
    parent: Option<NodeId>,
    pub of_rules: Vec<Vec<OuterContext>>,
}

impl OuterContexts {
    pub(super) fn move_to(&mut self, repeat: NodeId, rules: &Rules, env: &Env<'_>) -> Result<(), OutOfReach> {
        if self.parent == env.tree.parent(repeat) {
            return Ok(());
        }
        let of_rule = |rule: &Rule| {
            let contexts = match rule.common.context {
                _ if rule.streamed_field.is_none() => Vec::new(),
                Some(selector) => rules.selectors[selector].among(env, env.tree.ancestors(repeat)).collect(),
                None => Vec::from_iter(env.tree.root_element().map(|root| (root, None))),
            };
            let outer = contexts.into_iter().filter_map(|(context, error)| match error {
                None => Some(Ok(OuterContext { context, applies: None })),
                Some(EvalError::OutOfReach) => Some(Err(OutOfReach)),
                // The failure is reported when the envelope is validated.
                Some(EvalError::Failure(_)) => None,
            });
            outer.collect()
        };
        self.of_rules = rules.rules.iter().map(of_rule).collect::<Result<_, _>>()?;
        self.parent = env.tree.parent(repeat);
        Ok(())
    }
}
