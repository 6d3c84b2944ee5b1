//! Runs the Schematron files on records and on the envelope. Each node belongs to one of the two.

use super::Rules;
use super::runner::outside_records;
use super::trial::RuleViolation;
use crate::model::{NodeId, OutOfReach, Tree, ValidationResults};
use crate::xpath::Now;

#[derive(Clone, Copy)]
pub(crate) struct SchematronRunner<'r> {
    rules: &'r Rules,
    now: Now,
}

/// A [`SchematronRunner`] at work on one tree.
pub(crate) struct SchematronOnTree<'t> {
    runner: SchematronRunner<'t>,
    tree: &'t Tree,
    /// Those of all records of the tree, found in one walk when the first is checked.
    broken: Option<Vec<RuleViolation>>,
}

impl<'r> SchematronRunner<'r> {
    pub(crate) fn new(rules: &'r Rules, now: Now) -> Self {
        Self { rules, now }
    }

    /// None if there is no Schematron file.
    pub(crate) fn on(self, tree: &'r Tree) -> Option<SchematronOnTree<'r>> {
        self.rules.has_schematron().then_some(SchematronOnTree { runner: self, tree, broken: None })
    }

    pub(crate) fn check_envelope(self, tree: &Tree) -> Result<Vec<RuleViolation>, OutOfReach> {
        self.run(tree, || outside_records(tree))
    }

    /// What the files find on some nodes of a whole document, in the order of those nodes.
    fn run<N: Iterator<Item = NodeId>>(
        self,
        tree: &Tree,
        nodes: impl Fn() -> N,
    ) -> Result<Vec<RuleViolation>, OutOfReach> {
        let mut broken = Vec::new();
        let mut first = self.rules.rules.len();
        for schematron in &self.rules.schematrons {
            schematron.check(tree, self.now, nodes(), |number, context, violation| {
                let rule = first + number;
                broken.push(RuleViolation {
                    rule,
                    context,
                    violation,
                    is_undecided: false,
                    field: None,
                    restated: None,
                });
            })?;
            first += schematron.numbers();
        }
        broken.sort_by_key(|broken| broken.context);
        Ok(broken)
    }
}

impl SchematronOnTree<'_> {
    /// Where the root element is the record, the document node counts as part of it.
    pub(crate) fn check_record(&mut self, record: NodeId, results: &mut ValidationResults) -> Result<(), OutOfReach> {
        let tree = self.tree;
        let top = if tree.parent(record) == Some(NodeId::DOCUMENT) { NodeId::DOCUMENT } else { record };
        let is_top =
            move |&node: &NodeId| if top == NodeId::DOCUMENT { node == top } else { tree.record(node).is_some() };
        let in_records = || tree.subtree(NodeId::DOCUMENT).filter(is_top).flat_map(|record| tree.subtree(record));
        let all = match &mut self.broken {
            Some(known) => known,
            unknown => unknown.insert(self.runner.run(tree, in_records)?),
        };
        let later = all[all.partition_point(|broken| broken.context < top)..].iter();
        let own = later.take_while(|broken| tree.contains(top, broken.context));
        results.violations.extend(own.map(|broken| broken.violation.clone()));
        Ok(())
    }
}
