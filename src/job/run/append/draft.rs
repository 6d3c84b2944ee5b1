//! Presents the merged document to the engine. Every violation rejects records of this run, since the existing ones
//! must stay.

use hashbrown::HashMap;

use super::existing::offset_of;
use super::merged::{Merged, Source};
use super::{Appender, validation};
use crate::engine::keys::{Keys, Use, Uses};
use crate::engine::ledger::Ledger;
use crate::engine::pending::PendingFinding;
use crate::engine::validation::{EnvelopeResults, Interruption, ValidationWorker};
use crate::engine::view::{View, record_of};
use crate::engine::{self, Baseline, Draft, Envelope, NodeFindings, Passed, Validated};
use crate::generate::{BuildError, Omission};
use crate::job::run::groups::Groups;
use crate::job::run::original::{RuleAtNode, has_envelope_rules};
use crate::job::run::row_violations;
use crate::model::finding::Severity;
use crate::model::{NodeId, NodeKind, Numbering, Paths};
use crate::validate::Unexpected;
use crate::validate::rules::{PartialAggregates, RuleViolation};

struct MergedDraft<'d, 'a, 'p> {
    appender: &'d mut Appender<'a, 'p>,
    /// The run's own document, and its groups.
    new: &'d super::Draft<'d>,
    groups: Groups<'d>,
    merged: &'d Merged,
    /// The keys of all records.
    uses: &'d Uses,
    /// What could not be built in the envelope.
    build_errors: Vec<BuildError>,
    omissions: Vec<Omission>,
    /// The errors in existing records.
    of_existing: NodeFindings,
    rejected_before: usize,
    /// The wrong totals that the input states for new groups.
    failed: NodeFindings,
    /// For the nodes of the run's own document. They are worked out when first needed.
    baselines: Option<HashMap<RuleAtNode, Baseline>>,
}

/// Validates the merged document, and also returns the partial aggregates of its records. Returns None if records were
/// rejected.
pub(super) fn validate(
    appender: &mut Appender<'_, '_>,
    new: &super::Draft<'_>,
    merged: &Merged,
) -> Result<Option<(Passed, PartialAggregates)>, Interruption> {
    let rejected_before = appender.ledger.rejected();
    let (build_errors, omissions) = validation::move_build_errors(appender, new, merged);
    let verdicts = validation::validate_records(appender, new, merged)?;
    let mut of_existing = Vec::new();
    for finding in verdicts.findings.iter() {
        match finding.record.and_then(|record| merged.owners[record as usize]) {
            Some(record) if finding.is_error() || offset_of(finding.origin).is_none() => {
                appender.ledger.add(PendingFinding { record: Some(record), ..finding });
            }
            _ if finding.is_error() => of_existing.push((NodeId::DOCUMENT, PendingFinding { record: None, ..finding })),
            _ => {}
        }
    }
    let target = validation::target(appender, &merged.tree);
    let rules = &appender.run.plan.checks.rules;
    let mut draft = MergedDraft {
        appender,
        new,
        groups: Groups::new(new.part, new.tree, &new.groups),
        merged,
        uses: &verdicts.uses,
        build_errors,
        omissions,
        of_existing,
        rejected_before,
        failed: Vec::new(),
        baselines: None,
    };
    let unchecked = draft.compare_with_original()?;
    draft.reject_in_new(&new.pairing.conflicts);
    let envelope = Envelope { target, rules, partials: &verdicts.partials, rejected: rejected_before };
    let Some(mut passed) = engine::validate(&mut draft, envelope)? else { return Ok(None) };
    if passed.pending.unchecked.is_empty() {
        passed.pending.unchecked = unchecked;
    }
    Ok(Some((passed, verdicts.partials)))
}

impl MergedDraft<'_, '_, '_> {
    fn has_rejected_nothing(&self) -> bool {
        self.appender.ledger.rejected() == self.rejected_before
    }

    /// Keeps the wrong totals of the new groups that have lost records, since taking out rejects must not make one right.
    /// Returns those that could not be checked.
    fn compare_with_original(&mut self) -> Result<Vec<PendingFinding>, Interruption> {
        let (tree, merged) = (self.new.tree, self.merged);
        let as_new_group = |node| merged.of_new(node).filter(|&node| matches!(merged.source(node), Source::New(_)));
        let mut groups = tree.under_stubs(NodeId::DOCUMENT).skip(1).filter(|&node| tree.stub(node).is_some());
        if self.rejected_before == 0
            || !has_envelope_rules(self.appender.run)
            || !groups.any(|group| as_new_group(group).is_some())
        {
            return Ok(Vec::new());
        }
        let original = self.appender.original()?;
        let mut baselines = original.baselines_in(tree);
        let mut unchecked = Vec::new();
        for found in original.failures_in(tree) {
            let has_lost_records = !found.group.records.clone().all(|record| self.appender.ledger.accepts(record));
            let Some(group) = as_new_group(found.element).filter(|_| found.is_stated && has_lost_records) else {
                continue;
            };
            if found.failure.is_unknown {
                unchecked.push(found.failure.finding.clone());
            } else {
                self.failed.push((group, found.failure.finding.clone()));
                baselines.extend(found.rule.map(|rule| (rule, Baseline::Reported)));
            }
        }
        self.baselines = Some(baselines);
        Ok(unchecked)
    }

    /// For violations at nodes of the run's own document.
    fn reject_in_new(&mut self, violations: &[(NodeId, PendingFinding)]) {
        let Appender { causes, ledger, .. } = self.appender;
        for (node, finding) in violations {
            self.groups.reject_at(*node, finding.clone(), causes, ledger);
        }
    }

    /// The node of the run's own document that is nearest to one of the merged document.
    fn nearest_new(&self, node: NodeId) -> NodeId {
        let mut upwards = std::iter::once(node).chain(self.merged.tree.ancestors(node));
        upwards.find_map(|above| self.merged.counterpart(above)).unwrap_or(NodeId::DOCUMENT)
    }
}

impl<'p> Draft<'p> for MergedDraft<'_, '_, 'p> {
    fn validator(&mut self) -> &mut ValidationWorker<'p> {
        &mut self.appender.worker.validator
    }

    fn ledger(&mut self) -> &mut Ledger {
        &mut self.appender.ledger
    }

    fn structure(
        &mut self,
        view: &View<'_>,
        envelope_results: &mut EnvelopeResults,
    ) -> Result<NodeFindings, Interruption> {
        let order_violations = std::mem::take(&mut envelope_results.order_violations);
        // Only the record itself can show why it is out of place or why a total over it fails, so the whole document is
        // needed.
        let is_misplaced = |child: &Unexpected| view.tree().kind(child.violation.node) == NodeKind::Placeholder;
        let is_undecided = |rule_violation: &RuleViolation| rule_violation.is_undecided && self.has_rejected_nothing();
        if !self.appender.context_level.holds_records()
            && (order_violations.unexpected.iter().any(is_misplaced)
                || envelope_results.rule_violations.iter().any(is_undecided))
        {
            return Err(Interruption::OutOfReach);
        }
        let unexpected = order_violations.unexpected.into_iter().map(|unexpected| unexpected.violation);
        Ok(order_violations
            .violations
            .into_iter()
            .chain(unexpected)
            .map(|violation| self.locate(view, violation))
            .collect())
    }

    fn baseline(&mut self, rule_violation: &RuleViolation, context: NodeId) -> Result<Baseline, Interruption> {
        Ok(match self.merged.source(context) {
            Source::New(node) => {
                let baselines = match &mut self.baselines {
                    Some(known) => known,
                    unknown => unknown.insert(self.appender.original()?.baselines_in(self.new.tree)),
                };
                baselines.get(&(rule_violation.rule, node)).copied().unwrap_or(Baseline::Absent)
            }
            old if !validation::violations_before(self.appender)?.contains(&(rule_violation.rule, old)) => {
                Baseline::HeldBeforeAppend
            }
            _ if rule_violation.violation.severity == Severity::Error => Baseline::Failed,
            // The warning is about the existing file, and was given by the run that wrote it.
            _ => Baseline::Reported,
        })
    }

    fn is_in_repeated_group(&self, node: NodeId) -> bool {
        self.groups.is_repeated(self.nearest_new(node))
    }

    fn amend(&mut self, violations: &mut NodeFindings) {
        row_violations::amend(
            violations,
            &self.build_errors,
            &self.omissions,
            &Paths::new(&self.merged.tree, Numbering::None),
        );
        violations.append(&mut self.failed);
    }

    /// A violation in the existing document rejects the new records nearest to it. If it remains after that, it rejects
    /// all of them.
    fn reject_at(&mut self, node: NodeId, finding: PendingFinding) {
        let nearest = self.nearest_new(node);
        self.groups.reject_at(nearest, finding, &mut self.appender.causes, &mut self.appender.ledger);
    }

    /// Existing keys count as keys of the envelope and come first, so that of two equal keys the new one is the
    /// duplicate.
    fn check_keys(&mut self, validated: &Validated<'_, 'p>, restated: Option<Uses>) -> NodeFindings {
        let merged = self.merged;
        let uses = restated.as_ref().unwrap_or(self.uses);
        let view = validated.view;
        let Appender { run, worker, ledger, .. } = self.appender;
        let is_old = |key: &Use| offset_of(key.origin).is_some();
        let mut existing_uses = Uses::default();
        let mut claimed = Uses::default();
        existing_uses.extend(uses, |key| is_old(&key).then_some(Use { record: None, ..key }));
        let owner = |key: &Use| if is_old(key) { None } else { merged.owners[key.record? as usize] };
        claimed.extend(uses, |key| owner(&key).map(|record| Use { record: Some(record), ..key }));
        let mut nodes = vec![NodeId::DOCUMENT; existing_uses.len()];
        for wants_old in [true, false] {
            let counts = |node| matches!(merged.source(view.original(node)), Source::Old(_)) == wants_old;
            let (more, at) = worker.validator.keys_of(validated.target, validated.envelope_results, counts);
            existing_uses.extend(&more, Some);
            nodes.extend(at.into_iter().map(|node| view.original(node)));
        }
        let mut keys = Keys::new(run.plan.checks.constraints(run.generator.schema));
        keys.claim(claimed, ledger);
        let key_violations = keys.check_file(existing_uses, self.new.part.records.iter().copied(), ledger);
        keys.report_remaining_references(ledger);
        key_violations.into_iter().map(|key_violation| (nodes[key_violation.position], key_violation.finding)).collect()
    }

    /// The records with a violation of their own go first, since one around them may only follow from it.
    fn reject(&mut self, mut violations: NodeFindings, validated: &Validated<'_, 'p>) {
        let new = self.new;
        let merged = self.merged;
        violations.extend(self.check_keys(validated, None));
        violations.extend(new.totals.stale.iter().map(|finding| (NodeId::DOCUMENT, finding.clone())));
        let is_of_new_record = |(node, finding): &(NodeId, PendingFinding)| {
            finding.record.is_some()
                || record_of(&merged.tree, *node).is_some_and(|record| merged.owners[record as usize].is_some())
        };
        let (own, mut around): (NodeFindings, NodeFindings) = violations.into_iter().partition(is_of_new_record);
        self.reject_each(own);
        if self.has_rejected_nothing() {
            self.reject_in_new(&new.pairing.repeats);
        }
        if self.has_rejected_nothing() {
            around.append(&mut self.of_existing);
            self.reject_each(around);
        }
    }

    fn reject_records(&mut self, findings: Vec<PendingFinding>) {
        let owners = &self.merged.owners;
        let owned = |finding: PendingFinding| {
            (
                NodeId::DOCUMENT,
                PendingFinding { record: finding.record.and_then(|record| owners[record as usize]), ..finding },
            )
        };
        let (own, of_existing): (NodeFindings, NodeFindings) =
            findings.into_iter().map(owned).partition(|(_, finding)| finding.record.is_some());
        self.reject_each(own);
        if self.has_rejected_nothing() {
            self.reject_each(of_existing);
        }
    }
}
