//! Which rules may match a node, by its kind and its local name, so that the others are never tried.

use hashbrown::HashMap;

use super::Rule;
use crate::model::{NodeId, NodeKind, Symbol, Tree};
use crate::xpath::NodeTest;

/// Each list has positions among the rules, in order.
pub(super) struct Dispatch {
    named: HashMap<Symbol, Vec<usize>>,
    /// For the kinds that some rule takes under any name.
    unnamed: Vec<(NodeKind, Vec<usize>)>,
}

impl Dispatch {
    pub(super) fn new(rules: &[Rule]) -> Self {
        use NodeKind::{Attribute, Comment, Document, Element, Instruction, Text};
        let tests: Vec<Vec<NodeTest>> = rules.iter().map(|rule| rule.context.last_tests()).collect();
        let rules_with = |fits: &dyn Fn(&NodeTest) -> bool| -> Vec<usize> {
            (0..rules.len()).filter(|&rule| tests[rule].iter().any(fits)).collect()
        };
        let is_wildcard_for = |test: &NodeTest, kind| test.local.is_none() && test.kind.is_none_or(|own| own == kind);
        let mut named = HashMap::new();
        for local in tests.iter().flatten().filter_map(|test| test.local) {
            named.entry(local).or_insert_with(|| rules_with(&|test| test.local.is_none_or(|own| own == local)));
        }
        let unnamed = [Element, Attribute, Text, Comment, Instruction, Document]
            .into_iter()
            .map(|kind| (kind, rules_with(&|test| is_wildcard_for(test, kind))));
        Self { named, unnamed: unnamed.filter(|(_, rules)| !rules.is_empty()).collect() }
    }

    /// Whether a rule may match a node of this kind that has no name.
    pub(super) fn has_rules_for(&self, kind: NodeKind) -> bool {
        self.unnamed.iter().any(|(listed, _)| *listed == kind)
    }

    #[inline]
    pub(super) fn candidates(&self, tree: &Tree, node: NodeId) -> &[usize] {
        let local = tree.name(node).local();
        let named = if local.is_empty() { None } else { self.named.get(&local) };
        let unnamed = || self.unnamed.iter().find(|(kind, _)| *kind == tree.kind(node)).map(|(_, rules)| rules);
        named.or_else(unnamed).map_or(&[], |rules| rules)
    }
}
