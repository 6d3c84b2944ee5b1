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
            let Some(field) = &rule.streamed_field else { return Ok(Vec::new()) };
            // From a context further up, the field does not reach down to the element.
            let near = env.tree.ancestors(repeat).take(field.path.max_levels().unwrap_or(usize::MAX));
            let contexts = match rule.common.context {
                Some(selector) => rules.selectors[selector].among(env, near).collect(),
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
