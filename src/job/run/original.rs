//! Validates the original envelope of a generated document: the one around all its records, before any is rejected or
//! split off.
//!
//! A total that the input states, such as a cell or a parameter, must be right for the input as it was read. One that
//! the template works out from the rows is worked out anew for each file, so only the file has to get it right.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use hashbrown::HashMap;

use super::envelope_places::{EnvelopePlace, EnvelopePlaces};
use super::{Run, Worker, row_violations};
use crate::engine::pending::{PendingFinding, simple_value};
use crate::engine::validation::ContextLevel;
use crate::engine::view::record_of;
use crate::engine::{Baseline, UNKNOWN_IN_ORIGINAL};
use crate::generate::{Detail, Lineage, positions, trace};
use crate::model::{NodeId, Numbering, OutOfReach, Paths, Tree};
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

/// A rule, and the node of a draft that it runs on.
pub(super) type RuleAtNode = (usize, NodeId);

/// The rules that did not hold in one document.
pub(super) struct OriginalResults {
    pub document: u32,
    /// By the number of their group.
    groups: BTreeMap<u32, FailedGroup>,
    /// Part of the document could not be built.
    has_build_error: bool,
}

pub(super) struct FailedGroup {
    /// From its first record to its last.
    pub records: Range<u32>,
    pub is_repeated: bool,
    failures: Vec<Failure>,
}

pub(super) struct Failure {
    rule: usize,
    context: EnvelopePlace,
    pub finding: PendingFinding,
    /// A rejected record has no valid value for it, so it neither held nor failed.
    pub is_unknown: bool,
    /// Where the value lies that the rule is about, and its text. None if it lies in a record or holds elements.
    value: Option<(EnvelopePlace, String)>,
    /// The value is the rule's `field`, and not merely the place of its finding.
    is_field: bool,
}

/// A failure of the original envelope, and where it lies in a draft.
pub(super) struct FailureInDraft<'o> {
    pub failure: &'o Failure,
    pub group: &'o FailedGroup,
    /// The element of its group.
    pub element: NodeId,
    /// None if the draft lacks the node that the rule ran on.
    pub rule: Option<RuleAtNode>,
    /// It is about a total that the input states, since the draft has the same value there.
    pub is_stated: bool,
    /// Unless the draft has another value there, which the template has worked out from the remaining rows.
    pub is_about_input: bool,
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
        let built = worker.builder.document_from(lineage, &mut tree, &whole, detail);
        let mut rule_violations = worker.validator.rule_violations(&tree, &first.partials)?;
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
        rule_violations.retain(|rule_violation| !run.lacks_records_for(rule_violation));
        let built: HashMap<u32, _> = built.iter().map(|group| (group.stub, group)).collect();
        let paths = Paths::new(&tree, Numbering::None);
        let mut places = EnvelopePlaces::new(&tree);
        let mut groups = BTreeMap::new();
        for RuleViolation { rule, context, violation, field, is_undecided, .. } in rule_violations {
            let node = violation.node;
            let mut finding = PendingFinding::of_violation(violation, &paths);
            row_violations::lead_to_blank_cell(&mut finding, node, &worker.builder.omissions);
            let value_node = Some(field.unwrap_or(node)).filter(|&node| record_of(&tree, node).is_none());
            let value = value_node.and_then(|node| Some((places.of(node), simple_value(&tree, node)?.to_owned())));
            let context = places.of(context);
            let group = groups.entry(context.group).or_insert_with(|| {
                let group = built.get(&context.group);
                let records = group.map_or(&whole.records[..], |group| &whole.records[group.records.clone()]);
                FailedGroup {
                    records: records.first().zip(records.last()).map_or(0..0, |(&first, &last)| first..last + 1),
                    is_repeated: group.is_some_and(|group| group.is_repeated),
                    failures: Vec::new(),
                }
            });
            group.failures.push(Failure {
                rule,
                context,
                finding,
                is_unknown: is_undecided,
                value,
                is_field: field.is_some(),
            });
        }
        Ok(Self { document, groups, has_build_error: !worker.builder.build_errors.is_empty() })
    }

    /// The failures in the groups that `draft` has, whether or not it breaks their rules itself.
    pub(super) fn failures_in(&self, draft: &Tree) -> Vec<FailureInDraft<'_>> {
        let mut found = Vec::new();
        if self.groups.is_empty() {
            return found;
        }
        let mut places = EnvelopePlaces::new(draft);
        for element in draft.under_stubs(NodeId::DOCUMENT) {
            let Some(group) = draft.stub(element).and_then(|number| self.groups.get(&number)) else { continue };
            for failure in &group.failures {
                let has_same_value = failure
                    .value
                    .as_ref()
                    .map(|(place, text)| places.find(place).and_then(|node| simple_value(draft, node)) == Some(text));
                let is_stated = failure.is_field && has_same_value == Some(true);
                found.push(FailureInDraft {
                    failure,
                    group,
                    element,
                    rule: places.find(&failure.context).map(|context| (failure.rule, context)),
                    is_stated,
                    is_about_input: is_stated || (has_same_value != Some(false) && !self.has_build_error),
                });
            }
        }
        found
    }

    /// What each rule that did not hold says about a draft. All other rules held.
    pub(super) fn baselines_in(&self, draft: &Tree) -> HashMap<RuleAtNode, Baseline> {
        let baseline = |failure: &Failure| if failure.is_unknown { Baseline::Unknown } else { Baseline::Failed };
        self.failures_in(draft).iter().filter_map(|found| Some((found.rule?, baseline(found.failure)))).collect()
    }

    /// The failures that no draft will show, since their groups have no accepted record.
    pub(super) fn failures_without_records(
        &self,
        accepts: impl Fn(u32) -> bool,
    ) -> impl Iterator<Item = (&FailedGroup, &Failure)> {
        let groups =
            self.groups.values().filter(move |group| !self.has_build_error && !group.records.clone().any(&accepts));
        groups.flat_map(|group| {
            group.failures.iter().filter(|failure| !failure.is_unknown).map(move |failure| (group, failure))
        })
    }
}

/// Whether any rule may run outside the records.
pub(super) fn has_envelope_rules(run: Run<'_>) -> bool {
    (run.plan.checks.rules.has_contexts() || run.plan.record_is_given) && !run.plan.checks.rules.is_empty()
}
