//! Runs the Schematron files on records and on the envelope. Each node belongs to one of the two.

use super::Schematron;
use crate::model::{NodeId, OutOfReach, Tree, ValidationResults, Violation};
use crate::validate::division::{Division, outside_records};
use crate::validate::partials::PartialAggregates;
use crate::validate::rule_violation::RuleViolation;
use crate::validate::{RecordValidator, Subject, Validator};
use crate::xpath::Now;

#[derive(Clone, Copy)]
pub(crate) struct SchematronValidator<'r> {
    schemas: &'r [Schematron],
    /// The number that the first rule of the first schema has among all content rules.
    first_rule: usize,
    now: Now,
}

/// A [`SchematronValidator`] at work on one tree.
pub(crate) struct SchematronOnTree<'t> {
    validator: SchematronValidator<'t>,
    tree: &'t Tree,
    division: Division,
    /// The violations in all records of the tree. They are found in one walk, when the first record is validated.
    violations: Option<Vec<RuleViolation>>,
}

impl<'r> SchematronValidator<'r> {
    pub(crate) fn new(schemas: &'r [Schematron], first_rule: usize, now: Now) -> Self {
        Self { schemas, first_rule, now }
    }

    /// Returns `None` if there is no Schematron file.
    pub(crate) fn on(self, tree: &'r Tree, division: Division) -> Option<SchematronOnTree<'r>> {
        (!self.schemas.is_empty()).then_some(SchematronOnTree { validator: self, tree, division, violations: None })
    }

    pub(crate) fn check_envelope(self, tree: &Tree, division: Division) -> Result<Vec<RuleViolation>, OutOfReach> {
        self.run(tree, division, || outside_records(tree))
    }

    /// Runs every schema on some nodes of a tree, and returns the violations in the order of those nodes.
    fn run<N: Iterator<Item = NodeId>>(
        self,
        tree: &Tree,
        division: Division,
        nodes: impl Fn() -> N,
    ) -> Result<Vec<RuleViolation>, OutOfReach> {
        let mut violations = Vec::new();
        let mut first_rule = self.first_rule;
        for schema in self.schemas {
            schema.check(tree, division, self.now, nodes(), |number, context, violation| {
                let rule = first_rule + number;
                violations.push(RuleViolation {
                    rule,
                    context,
                    violation,
                    is_undecided: false,
                    field: None,
                    restated: None,
                });
            })?;
            first_rule += schema.numbers();
        }
        violations.sort_by_key(|violation| violation.context);
        Ok(violations)
    }
}

impl<'p> Validator<'p> for SchematronValidator<'p> {
    fn records<'t>(&'t mut self, subject: Subject<'t, 'p>) -> Option<Box<dyn RecordValidator<'t> + 't>> {
        Some(Box::new(self.on(subject.tree, subject.division)?))
    }

    fn envelope(
        &mut self,
        subject: Subject<'_, 'p>,
        _: &PartialAggregates,
        _: &mut ValidationResults,
    ) -> Result<Vec<RuleViolation>, OutOfReach> {
        self.check_envelope(subject.tree, subject.division)
    }
}

impl<'t> RecordValidator<'t> for SchematronOnTree<'t> {
    fn validate(&mut self, record: NodeId, results: &mut ValidationResults) -> Result<(), OutOfReach> {
        let tree = self.tree;
        let top = top_of(tree, record);
        let is_top =
            move |&node: &NodeId| if top == NodeId::DOCUMENT { node == top } else { tree.record(node).is_some() };
        let in_records = || tree.subtree(NodeId::DOCUMENT).filter(is_top).flat_map(|record| tree.subtree(record));
        let all = match &mut self.violations {
            Some(known) => known,
            unknown => unknown.insert(self.validator.run(tree, self.division, in_records)?),
        };
        results.violations.extend(violations_in_record(all, tree, record));
        Ok(())
    }
}

/// Where the root element is the record, the document node counts as part of it.
fn top_of(tree: &Tree, record: NodeId) -> NodeId {
    if tree.parent(record) == Some(NodeId::DOCUMENT) { NodeId::DOCUMENT } else { record }
}

/// `all` are in the order of their context nodes.
pub(super) fn violations_in_record(
    all: &[RuleViolation],
    tree: &Tree,
    record: NodeId,
) -> impl Iterator<Item = Violation> {
    let top = top_of(tree, record);
    let later = all[all.partition_point(|found| found.context < top)..].iter();
    later.take_while(move |found| tree.contains(top, found.context)).map(|found| found.violation.clone())
}
