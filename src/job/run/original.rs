//! Validates the original envelope of a generated document: the one around all its records, before any is rejected or
//! split off.
//!
//! A total that the input states, such as a cell or a parameter, must be right for the input as it was read. One that
//! the template works out from the rows is worked out anew for each file, so only the file has to get it right.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use hashbrown::HashMap;

use super::{Run, Worker, row_violations};
use crate::engine::pending::{PendingFinding, simple_value};
use crate::engine::validation::ContextLevel;
use crate::engine::view::{group_of, record_of};
use crate::engine::{Baseline, UNKNOWN_IN_ORIGINAL};
use crate::generate::{Detail, Lineage, positions, trace};
use crate::model::{Name, NodeId, NodeKind, Numbering, OutOfReach, Paths, Tree};
use crate::validate::rules::{PartialAggregates, RuleViolation};

/// What the first validation of the records gave, before any of them was rejected for what it found.
pub(super) struct FirstRound {
    lineage: Arc<Lineage>,
    partials: Rc<PartialAggregates>,
    /// The partial aggregates of the records that were rejected beforehand. An invalid row may have made them wrong, so
    /// they can show that a total holds, but not that it fails.
    rejected_partials: PartialAggregates,
    all_partials: OnceCell<PartialAggregates>,
}

impl FirstRound {
    pub(super) fn new(
        lineage: Arc<Lineage>,
        partials: Rc<PartialAggregates>,
        rejected_partials: PartialAggregates,
    ) -> Self {
        Self { lineage, partials, rejected_partials, all_partials: OnceCell::new() }
    }

    fn all_partials(&self) -> &PartialAggregates {
        self.all_partials.get_or_init(|| self.partials.or(&self.rejected_partials))
    }
}

/// A rule, and the number of the group that it runs in.
pub(super) type RuleInGroup = (usize, u32);

pub(super) fn rule_in_group(rule: usize, tree: &Tree, context: NodeId) -> RuleInGroup {
    (rule, tree.stub(group_of(tree, context)).unwrap_or(0))
}

/// The rules that did not hold in one document.
pub(super) struct OriginalResults {
    pub document: u32,
    baselines: HashMap<RuleInGroup, Baseline>,
    failures: Vec<Failure>,
    /// Part of the document could not be built.
    has_build_error: bool,
}

pub(super) struct Failure {
    pub rule: RuleInGroup,
    pub finding: PendingFinding,
    /// A rejected record has no valid value for it, so it neither held nor failed.
    pub is_unknown: bool,
    value: Option<Value>,
    /// The value is the rule's `field`, and not merely the place of its finding.
    is_field: bool,
}

/// A value of the envelope, and the path to it from the element of its group.
struct Value {
    group: u32,
    steps: Vec<(NodeKind, Name)>,
    text: String,
}

impl OriginalResults {
    pub(super) fn validate(
        run: Run<'_>,
        worker: &mut Worker<'_>,
        context_level: ContextLevel,
        first: &FirstRound,
        document: u32,
    ) -> Result<Self, OutOfReach> {
        let generator = run.generator;
        let mut tree = Tree::default();
        let whole = generator.whole(document);
        let detail = if context_level.holds_records() { Detail::Everything } else { Detail::Envelope };
        let lineage = if context_level.holds_records() && positions::records_need_positions(generator) {
            Arc::new(trace::trace(generator, [&whole]))
        } else {
            Arc::clone(&first.lineage)
        };
        worker.builder.document_from(lineage, &mut tree, &whole, detail);
        let mut rule_violations = worker.validator.rule_violations(&tree, &first.partials)?;
        let key = |rule_violation: &RuleViolation| rule_in_group(rule_violation.rule, &tree, rule_violation.context);
        if !context_level.holds_records() && rule_violations.iter().any(|rule_violation| rule_violation.is_undecided) {
            let with_rejected = worker.validator.rule_violations(&tree, first.all_partials())?;
            let mut remaining: HashMap<_, _> = with_rejected
                .into_iter()
                .map(|rule_violation| ((rule_violation.rule, rule_violation.context), rule_violation))
                .collect();
            rule_violations.retain_mut(|rule_violation| {
                if !rule_violation.is_undecided {
                    return true;
                }
                let Some(mut again) = remaining.remove(&(rule_violation.rule, rule_violation.context)) else {
                    return false;
                };
                if !again.is_undecided {
                    again.violation.wording.message.push(UNKNOWN_IN_ORIGINAL);
                }
                rule_violation.violation = again.violation;
                true
            });
        }
        let baseline = |rule_violation: &RuleViolation| {
            if rule_violation.is_undecided { Baseline::Unknown } else { Baseline::Failed }
        };
        let baselines =
            rule_violations.iter().map(|rule_violation| (key(rule_violation), baseline(rule_violation))).collect();
        let paths = Paths::new(&tree, Numbering::None);
        let failures = rule_violations.into_iter().map(|rule_violation| {
            let rule = key(&rule_violation);
            let node = rule_violation.violation.node;
            let mut finding = PendingFinding::of_violation(rule_violation.violation, &paths);
            row_violations::lead_to_blank_cell(&mut finding, node, &worker.builder.omissions);
            let value = Value::at(&tree, rule_violation.field.unwrap_or(node));
            Failure {
                rule,
                finding,
                is_unknown: rule_violation.is_undecided,
                value,
                is_field: rule_violation.field.is_some(),
            }
        });
        Ok(Self {
            document,
            baselines,
            failures: failures.collect(),
            has_build_error: !worker.builder.build_errors.is_empty(),
        })
    }

    pub(super) fn baseline(&self, rule: RuleInGroup) -> Baseline {
        self.baselines.get(&rule).copied().unwrap_or(Baseline::Held)
    }

    /// The failures that count against the file with the tree `draft`, whether or not it breaks their rules itself.
    /// Each comes with the element of its group there.
    ///
    /// Where the document `is_split`, a rule may be meant for each file, as a limit on the number of records is. Then
    /// only the totals that the input states count.
    pub(super) fn failures_in(&self, draft: &Tree, is_split: bool) -> Vec<(NodeId, &Failure)> {
        if self.failures.is_empty() {
            return Vec::new();
        }
        let stubs = draft.under_stubs(NodeId::DOCUMENT).filter_map(|node| Some((draft.stub(node)?, node)));
        let groups: HashMap<u32, NodeId> = stubs.chain([(0, NodeId::DOCUMENT)]).collect();
        let counts = |failure: &&Failure| match &failure.value {
            Some(value) if value.text_in(draft, &groups) != Some(&value.text) => false,
            Some(_) if failure.is_field => true,
            _ => !is_split && !self.has_build_error,
        };
        let failures = self.failures.iter().filter(counts);
        failures.filter_map(|failure| Some((*groups.get(&failure.rule.1)?, failure))).collect()
    }
}

impl Value {
    /// None for a node in a record, and for one that holds elements.
    fn at(tree: &Tree, node: NodeId) -> Option<Self> {
        if record_of(tree, node).is_some() {
            return None;
        }
        let text = simple_value(tree, node)?.to_owned();
        let group = group_of(tree, node);
        let way = std::iter::once(node).chain(tree.ancestors(node)).take_while(|&step| step != group);
        let mut steps: Vec<_> = way.map(|step| (tree.kind(step), tree.name(step))).collect();
        steps.reverse();
        Some(Self { group: tree.stub(group).unwrap_or(0), steps, text })
    }

    fn text_in<'t>(&self, tree: &'t Tree, groups: &HashMap<u32, NodeId>) -> Option<&'t str> {
        let member = |parent, &step: &(NodeKind, Name)| {
            tree.members(parent).find(|&member| (tree.kind(member), tree.name(member)) == step)
        };
        simple_value(tree, self.steps.iter().try_fold(*groups.get(&self.group)?, member)?)
    }
}
