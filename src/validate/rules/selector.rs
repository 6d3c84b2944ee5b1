//! Finds the nodes that a `record`, a `context` or a `refers-to` matches.

use std::cmp::Ordering;

use super::Written;
use crate::model::{NodeId, Symbol};
use crate::xpath::{Env, EvalError, Pattern};

pub(super) struct Selector {
    pub pattern: Written<Pattern>,
    local_names: Option<Vec<Symbol>>,
    /// The most ancestors that a matching node has, if there is such a limit.
    max_depth: Option<usize>,
}

/// A node that matches, or on which a predicate failed.
pub(super) type Selected = (NodeId, Option<EvalError>);

impl Selector {
    pub(super) fn new(pattern: Written<Pattern>) -> Self {
        let (local_names, max_depth) = (pattern.value.last_local_names(), pattern.value.max_depth());
        Self { pattern, local_names, max_depth }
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

    /// The nodes that match in `top`, itself included.
    #[inline]
    pub(super) fn within(&self, env: &Env<'_>, top: NodeId) -> impl Iterator<Item = Selected> {
        let depth_to_limit = self.max_depth.map(|most| env.tree.ancestors(top).take(most + 1).count().cmp(&most));
        let looked_at = match depth_to_limit {
            None | Some(Ordering::Less) => usize::MAX,
            Some(Ordering::Equal) => 1,
            Some(Ordering::Greater) => 0,
        };
        self.among(env, env.tree.subtree(top).take(looked_at))
    }
}
