//! Finds the nodes that a `record`, a `context` or a `refers-to` matches.

use super::Written;
use crate::model::{NodeId, Symbol};
use crate::xpath::{Env, EvalError, Pattern};

pub(super) struct Selector {
    pub pattern: Written<Pattern>,
    local_names: Option<Vec<Symbol>>,
    max_depth: usize,
}

/// A node that matches, or on which a predicate failed.
pub(super) type Selected = (NodeId, Option<EvalError>);

impl Selector {
    pub(super) fn new(pattern: Written<Pattern>) -> Self {
        let (local_names, max_depth) = (pattern.value.last_local_names(), pattern.value.max_depth());
        Self { pattern, local_names, max_depth: max_depth.unwrap_or(usize::MAX) }
    }

    pub(super) fn text(&self) -> &str {
        self.pattern.value.text()
    }

    #[inline]
    pub(super) fn among(&self, env: &Env<'_>, nodes: impl Iterator<Item = NodeId>) -> impl Iterator<Item = Selected> {
        let has_name =
            |&node: &NodeId| self.local_names.as_ref().is_none_or(|names| names.contains(&env.tree.name(node).local()));
        nodes.filter(move |node| has_name(node)).filter_map(|node| match self.pattern.value.matches(env, node) {
            Ok(matches) => matches.then_some((node, None)),
            Err(error) => Some((node, Some(error))),
        })
    }

    /// In `top`, itself included, which has `depth` ancestors.
    #[inline]
    pub(super) fn within(&self, env: &Env<'_>, top: NodeId, depth: usize) -> impl Iterator<Item = Selected> {
        let looked_at = if self.max_depth > depth { usize::MAX } else { usize::from(self.max_depth == depth) };
        self.among(env, env.tree.subtree(top).take(looked_at))
    }
}
