//! One round: validates the envelope of one output file, around the records that are accepted so far.
//!
//! The structure comes first, then the rules, with totals restated until they hold, and then the keys. Last, the
//! records are validated again if their rules may read a total that was restated.

use hashbrown::HashSet;

use super::causes::Causes;
use super::policy::{Action, Baseline, Restatement, action};
use crate::engine::keys::{Keys, Uses};
use crate::engine::ledger::Ledger;
use crate::engine::pending::PendingFinding;
use crate::engine::validation::{EnvelopeResults, Interruption, Target, ValidationWorker, Verdicts};
use crate::engine::view::{Changes, View, record_of};
use crate::model::{NodeId, Numbering, OutOfReach, Paths, Tree, Violation};
use crate::validate::rules::{PartialAggregates, RuleViolation, Rules};

/// A total that depends on restated totals needs one step for each level of dependence. This limit also ends a cycle.
const MOST_RESTATING_STEPS: usize = 8;

/// Findings, each with its node in the tree of the draft.
pub(crate) type NodeFindings = Vec<(NodeId, PendingFinding)>;

/// What a command knows about one output file, as it would be written with the records that are accepted so far.
pub(crate) trait Draft<'p> {
    fn validator(&mut self) -> &mut ValidationWorker<'p>;

    fn ledger(&mut self) -> &mut Ledger;

    /// Turns a violation at a node of `view` into a finding at the node of the draft.
    fn locate(&self, view: &View<'_>, violation: Violation) -> (NodeId, PendingFinding) {
        (
            view.original(violation.node),
            PendingFinding::of_violation(violation, &Paths::new(view.tree(), Numbering::None)),
        )
    }

    /// Takes the XSD's violations out of `envelope_results`. A finding that names a record means that the record is out
    /// of place.
    fn structure(
        &mut self,
        view: &View<'_>,
        envelope_results: &mut EnvelopeResults,
    ) -> Result<NodeFindings, Interruption>;

    /// Says how a rule that is violated at `context` fared there in the original input.
    fn baseline(&mut self, rule_violation: &RuleViolation, context: NodeId) -> Result<Baseline, Interruption>;

    /// Whether the nearest group around the node repeats, so that the file can do without it.
    fn is_in_repeated_group(&self, node: NodeId) -> bool;

    /// Takes the nearest group out of the file if all its records are rejected, and says whether it did.
    fn drop_if_empty(&mut self, _node: NodeId) -> bool {
        false
    }

    /// Adds the errors that only the command knows of, and drops the violations that merely follow from them.
    fn amend(&mut self, _violations: &mut NodeFindings) {}

    /// Reports a violation. An error rejects the record that the node lies in, or else those of the nearest group.
    fn reject_at(&mut self, node: NodeId, finding: PendingFinding);

    /// Rejects the records whose keys do not fit the file, and gives the envelope's own violations. `restated` has the
    /// keys of the records, where a restated total may have changed them.
    fn check_keys(&mut self, validated: &Validated<'_, 'p>, restated: Option<Uses>) -> NodeFindings;

    /// Reports the violations and then checks the keys. Keys come last, so that a group with another error cannot take
    /// a key from a valid group.
    fn reject(&mut self, violations: NodeFindings, validated: &Validated<'_, 'p>) {
        self.reject_each(violations);
        let of_keys = self.check_keys(validated, None);
        self.reject_each(of_keys);
    }

    fn reject_each(&mut self, violations: NodeFindings) {
        for (node, finding) in violations {
            self.reject_at(node, finding);
        }
    }

    /// Reports findings on records, which are numbered as in the draft's tree.
    fn reject_records(&mut self, findings: Vec<PendingFinding>) {
        for finding in findings {
            self.ledger().add(finding);
        }
    }
}

/// The tree of a draft, and what it is validated with.
#[derive(Clone, Copy)]
pub(crate) struct Envelope<'t, 'p> {
    pub target: Target<'t, 'p>,
    pub rules: &'p Rules,
    /// What the records behind its placeholders add to totals.
    pub partials: &'t PartialAggregates,
    /// How many records were rejected when it was built.
    pub rejected: usize,
}

/// An envelope with its totals restated, and what the validators found in it.
pub(crate) struct Validated<'t, 'p> {
    pub view: &'t View<'t>,
    pub target: Target<'t, 'p>,
    pub envelope_results: &'t EnvelopeResults,
}

/// A draft that rejected nothing.
pub(crate) struct Passed {
    pub changes: Changes,
    /// The tree with those changes, if there are any.
    pub restated: Option<Tree>,
    pub pending: Pending,
}

/// Findings that are true only of the draft that is kept.
#[derive(Default)]
pub(crate) struct Pending {
    warnings: Vec<PendingFinding>,
    /// Totals whose original values could not be checked. They fail the input, but reject nothing.
    pub unchecked: Vec<PendingFinding>,
    blockers: Vec<PendingFinding>,
}

impl Pending {
    /// Whether the file would break a rule, and so must not be written.
    pub(crate) fn blocks(&self) -> bool {
        !self.blockers.is_empty()
    }

    pub(crate) fn append(&mut self, other: Self) {
        self.warnings.extend(other.warnings);
        self.unchecked.extend(other.unchecked);
        self.blockers.extend(other.blockers);
    }

    /// Adds the findings to the ledger. The reasons why a file cannot be written are added only if that file
    /// `is_wanted`.
    pub(crate) fn report(self, is_wanted: bool, ledger: &mut Ledger) {
        let mut causes = Causes::default();
        for finding in self.warnings.into_iter().chain(self.unchecked) {
            causes.report(finding, false, ledger);
        }
        if is_wanted {
            for finding in self.blockers {
                ledger.add_outside(finding);
            }
        }
    }
}

/// Validates a draft. Returns None if any record has been rejected since its envelope was built.
pub(crate) fn validate<'p>(
    draft: &mut impl Draft<'p>,
    envelope: Envelope<'_, 'p>,
) -> Result<Option<Passed>, Interruption> {
    let tree = envelope.target.tree;
    let mut changes = Changes::default();
    let mut view = View::unchanged(tree);
    let mut steps = 0;
    let mut pending = Pending::default();
    let (envelope_results, mut violations) = loop {
        let mut envelope_results =
            draft.validator().validate_envelope(Target { tree: view.tree(), ..envelope.target }, envelope.partials)?;
        let mut violations = draft.structure(&view, &mut envelope_results)?;
        // Totals and keys only make sense once the misplaced records are gone, so they wait for the next round.
        if violations.iter().any(|(_, finding)| finding.record.is_some()) {
            draft.amend(&mut violations);
            draft.reject_each(violations);
            return Ok(None);
        }
        let before = changes.clone();
        // A restated total holds in the next step, so its finding would be lost if it were not carried over.
        pending = Pending { unchecked: pending.unchecked, ..Pending::default() };
        let mut outcome = Outcome { changes: &mut changes, violations: &mut violations, pending: &mut pending };
        for mut rule_violation in envelope_results.rule_violations.drain(..) {
            if steps == MOST_RESTATING_STEPS {
                rule_violation.restated = None;
            }
            outcome.apply_policy(draft, &view, rule_violation)?;
        }
        if changes == before {
            break (envelope_results, violations);
        }
        (view, steps) = (View::new(tree, &changes, &Ledger::default()), steps + 1);
    };

    let validated = Validated {
        view: &view,
        target: Target { tree: view.tree(), ..envelope.target },
        envelope_results: &envelope_results,
    };
    draft.amend(&mut violations);
    draft.reject(violations, &validated);
    if draft.ledger().rejected() == envelope.rejected && changes.may_concern_records(tree, envelope.rules) {
        let (findings, uses) = validate_records_again(draft.validator(), envelope.target, validated.target)?;
        draft.reject_records(findings);
        if draft.ledger().rejected() == envelope.rejected {
            let of_keys = draft.check_keys(&validated, Some(uses));
            draft.reject_each(of_keys);
        }
    }
    let is_valid = draft.ledger().rejected() == envelope.rejected;
    Ok(is_valid.then(|| Passed { changes, restated: view.into_changed(), pending }))
}

/// Where the results of the policy go.
struct Outcome<'a> {
    changes: &'a mut Changes,
    violations: &'a mut NodeFindings,
    pending: &'a mut Pending,
}

impl Outcome<'_> {
    fn apply_policy<'p>(
        &mut self,
        draft: &mut impl Draft<'p>,
        view: &View<'_>,
        rule_violation: RuleViolation,
    ) -> Result<(), Interruption> {
        let context = view.original(rule_violation.context);
        let baseline = draft.baseline(&rule_violation, context)?;
        let restatement = match rule_violation.restated {
            None => Restatement::None,
            Some(_) if record_of(view.tree(), rule_violation.violation.node).is_some() => Restatement::InRecord,
            Some(_) => Restatement::Possible,
        };
        let (node, finding) = draft.locate(view, rule_violation.violation);
        let restated = rule_violation.restated.map(|text| (node, text));
        match action(finding, baseline, restatement, || draft.is_in_repeated_group(context)) {
            Action::Ignore => {}
            Action::Restate => self.changes.restated.extend(restated),
            Action::RestateUnchecked(finding) => {
                self.changes.restated.extend(restated);
                self.pending.unchecked.push(finding);
            }
            Action::Warn(finding) => self.pending.warnings.push(finding),
            Action::RejectGroup(_) | Action::Block(_) if draft.drop_if_empty(context) => {}
            Action::Report(finding) | Action::RejectGroup(finding) => self.violations.push((context, finding)),
            Action::Block(finding) => self.pending.blockers.push(finding),
        }
        Ok(())
    }
}

/// Returns the findings that restated totals cause in the records, and the keys that the records have now.
fn validate_records_again<'p>(
    validator: &mut ValidationWorker<'p>,
    before: Target<'_, 'p>,
    restated: Target<'_, 'p>,
) -> Result<(Vec<PendingFinding>, Uses), OutOfReach> {
    if !restated.context_level.holds_records() {
        return Err(OutOfReach);
    }
    let mut verdicts_on = |target| {
        let mut verdicts = Verdicts::default();
        validator.records(target, &mut verdicts, &mut |_, _, _| {}).map(|()| verdicts)
    };
    let verdicts = verdicts_on(restated)?;
    let mut findings: Vec<PendingFinding> = verdicts.findings.iter().collect();
    if findings.iter().any(|finding| !finding.is_error()) {
        let identity =
            |finding: &PendingFinding| (finding.record, finding.origin, finding.rule.clone(), finding.message(None));
        let given: HashSet<_> = verdicts_on(before)?.findings.iter().map(|finding| identity(&finding)).collect();
        findings.retain(|finding| finding.is_error() || !given.contains(&identity(finding)));
    }
    for finding in &mut findings {
        finding.append(", now that totals are restated");
    }
    Ok((findings, verdicts.uses))
}

impl<'p> Validated<'_, 'p> {
    /// Implements [`Draft::check_keys`] for a file that holds the accepted ones of `records`, and the nodes for which
    /// `stays` is true.
    pub(crate) fn check_keys(
        &self,
        validator: &mut ValidationWorker<'p>,
        ledger: &mut Ledger,
        keys: &mut Keys<'p>,
        restated: Option<Uses>,
        records: impl Iterator<Item = u32>,
        stays: impl Fn(NodeId) -> bool,
    ) -> NodeFindings {
        let mut restated = restated.map(|uses| {
            let mut fresh = Keys::new(keys.constraints());
            fresh.claim(uses, ledger);
            fresh
        });
        let (uses, nodes) =
            validator.keys_of(self.target, self.envelope_results, |node| stays(self.view.original(node)));
        let key_violations = restated.as_mut().unwrap_or(keys).check_file(uses, records, ledger);
        key_violations
            .into_iter()
            .map(|key_violation| (self.view.original(nodes[key_violation.position]), key_violation.finding))
            .collect()
    }
}
