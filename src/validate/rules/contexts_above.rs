//! Finds the contexts above a part, for the rules that are spread over the parts of a document.

use super::Rules;
use super::rule::Rule;
use super::spread::Above;
use crate::model::{NodeId, OutOfReach};
use crate::xpath::{Env, EvalError};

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
            let contexts = match rule.common.context {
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
