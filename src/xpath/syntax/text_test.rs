//! A short way through the commonest test of rule sets: one node's text or name against a literal, as in
//! `TaxScheme/normalize-space(upper-case(ID)) = 'VAT'`. Where a step gives no node or several, it has no answer.

use std::borrow::Cow;

use super::node_test::NodeTest;
use crate::model::{NodeId, Tree};

/// The children of a smaller subtree are found faster by a walk.
pub(in crate::xpath) const LARGE_SUBTREE: usize = 256;

#[derive(Debug)]
pub(in crate::xpath) struct TextTest {
    /// The node tests of the plain steps that lead to the node.
    pub steps: Vec<NodeTest>,
    pub read: fn(&Tree, NodeId) -> &str,
    pub edits: Vec<fn(&str) -> Cow<'_, str>>,
    pub holds: fn(&str, &str) -> bool,
    pub literal: Box<str>,
}

impl TextTest {
    #[inline]
    pub(in crate::xpath) fn answer(&self, tree: &Tree, mut node: NodeId) -> Option<bool> {
        if tree.has_placeholders(node) {
            return None;
        }
        for step in &self.steps {
            if tree.size(node) >= LARGE_SUBTREE {
                return None;
            }
            let mut found = None;
            for member in tree.members(node) {
                if step.local.is_none_or(|local| local == tree.name(member).local())
                    && step.matches(tree, member)
                    && found.replace(member).is_some()
                {
                    return None;
                }
            }
            node = found?;
        }
        let edited = self.edits.iter().fold(Cow::Borrowed((self.read)(tree, node)), |text, edit| match text {
            Cow::Borrowed(text) => edit(text),
            Cow::Owned(text) => edit(&text).into_owned().into(),
        });
        Some((self.holds)(&edited, &self.literal))
    }
}
