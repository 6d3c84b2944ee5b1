//! Presents the envelope of a checked file to the engine: first unchanged, then without what is rejected.
//!
//! The file is never built anew. A draft is a view of its envelope, and its findings name the nodes of the file.

use std::cell::RefCell;

use hashbrown::{HashMap, HashSet};

use super::decision::Repairs;
use crate::engine::checks::Checks;
use crate::engine::keys::{Keys, Uses};
use crate::engine::ledger::Ledger;
use crate::engine::pending::{AFTER_REMOVAL, FindingId, PendingFinding};
use crate::engine::summary::RecordSummary;
use crate::engine::validation::{
    ContextLevel, EnvelopeResults, Interruption, Target, ValidationWorker, Verdicts, records_under,
};
use crate::engine::view::{View, group_of, record_of};
use crate::engine::{self, Baseline, Causes, Draft, NodeFindings, Passed, Round, Validated, until_stable};
use crate::input::xml::Envelope;
use crate::model::{Name, NodeId, NodeKind, Numbering, OutOfReach, Paths, Place, Tree, Violation};
use crate::validate::Unexpected;
use crate::validate::rules::RuleViolation;
use crate::validate::xsd::Schema;

/// A file whose records have been read.
pub(super) struct Parsed<'a, 'p> {
    pub checks: &'p Checks,
    pub validator: &'a mut ValidationWorker<'p>,
    pub schema: Option<&'p Schema>,
    pub context_level: ContextLevel,
    pub envelope: &'a Envelope,
    pub ledger: &'a mut Ledger,
}

/// What lasts from one round to the next. Its nodes are those of the file's envelope.
struct Rounds<'a, 'p> {
    file: Parsed<'a, 'p>,
    paths: Paths<'a>,
    repairs: Repairs,
    causes: Causes,
    /// The rules that failed in the original file, each with its context node.
    failed_in_original: HashSet<(usize, NodeId)>,
    /// The repeating groups whose totals lack the value of a rejected record.
    unchecked: Vec<(NodeId, FindingId)>,
    /// Caches whether a parent has several groups of a name, since it may have millions of children.
    repeats: RefCell<HashMap<(NodeId, Name), bool>>,
}

impl AsMut<Ledger> for Rounds<'_, '_> {
    fn as_mut(&mut self) -> &mut Ledger {
        self.file.ledger
    }
}

impl<'p> Parsed<'_, 'p> {
    /// Decides the envelope and the keys. `summary` is that of the records, unless the envelope holds them.
    pub(super) fn decide(self, mut summary: RecordSummary<'p>, wants_valid: bool) -> Result<Repairs, Interruption> {
        let mut rounds = Rounds {
            paths: Paths::new(&self.envelope.tree, Numbering::All),
            file: self,
            repairs: Repairs::default(),
            causes: Causes::default(),
            failed_in_original: HashSet::new(),
            unchecked: Vec::new(),
            repeats: RefCell::default(),
        };
        rounds.validate_original(&mut summary)?;
        let has_rejects = rounds.file.ledger.rejected() > 0 || !rounds.repairs.changes.removed.is_empty();
        if has_rejects && let Some(passed) = until_stable(&mut rounds, |rounds| rounds.round(&mut summary))? {
            rounds.repairs.changes.restated = passed.changes.restated;
            rounds.repairs.is_blocked = passed.pending.blocks();
            passed.pending.report(wants_valid, rounds.file.ledger);
        }
        // A group that stays must not pass unchecked.
        for (group, finding) in std::mem::take(&mut rounds.unchecked) {
            if rounds.has_accepted_records(group) {
                rounds.file.ledger.make_fatal(finding);
            }
        }
        Ok(rounds.repairs)
    }

    fn target<'t>(&self, tree: &'t Tree) -> Target<'t, 'p> {
        let numbering = if self.checks.record().is_some() { Numbering::InsideRecords } else { Numbering::All };
        Target { tree, schema: self.schema, context_level: self.context_level, numbering, document: 0 }
    }

    fn validate_records(&mut self, target: Target<'_, 'p>) -> Result<RecordSummary<'p>, OutOfReach> {
        let mut verdicts = Verdicts::default();
        let mut summary = RecordSummary::new(self.checks.constraints(self.schema));
        self.validator.records(target, &mut verdicts, &mut |_, _, _| {})?;
        summary.add(verdicts, self.ledger);
        Ok(summary)
    }
}

impl<'p> Rounds<'_, 'p> {
    fn validate_original(&mut self, summary: &mut RecordSummary<'p>) -> Result<(), Interruption> {
        let view = View::unchanged(self.paths.tree());
        let target = self.file.target(view.tree());
        if target.context_level.holds_records() {
            *summary = self.file.validate_records(target)?;
        }
        let mut envelope_results = self.file.validator.validate_envelope(target, &summary.partials)?;
        let mut draft = FileDraft::new(self, &view, &mut summary.keys, 0);
        draft.is_original = true;
        let violations = draft.structure(&view, &mut envelope_results)?;
        draft.reject_each(violations);
        for RuleViolation { rule, context, violation, is_undecided, .. } in envelope_results.rule_violations.drain(..) {
            let (_, finding) = draft.locate(&view, violation);
            if is_undecided {
                draft.rounds.report_unchecked(context, finding);
            } else {
                draft.rounds.failed_in_original.insert((rule, context));
                draft.reject_at(context, finding);
            }
        }
        draft.reject(Vec::new(), &Validated { view: &view, target, envelope_results: &envelope_results });
        summary.keys.report_remaining_references(self.file.ledger);
        Ok(())
    }

    /// Runs one round. The result is `Stable(None)` once no record is left.
    fn round(&mut self, summary: &mut RecordSummary<'p>) -> Result<Round<Option<Passed>>, Interruption> {
        let base = self.paths.tree();
        let records = self.file.envelope.records();
        let rejected = self.file.ledger.rejected();
        let removed = self.repairs.changes.removed.len();
        if rejected == records as usize {
            return Ok(Round::Stable(None));
        }
        let remaining = View::new(base, &self.repairs.changes, self.file.ledger);
        let target = self.file.target(remaining.tree());
        // The rules of a record may read the others, so where the tree holds them, each round validates them all.
        if target.context_level.holds_records() {
            let first_finding = self.file.ledger.len();
            *summary = self.file.validate_records(target)?;
            self.file.ledger.mark_as_caused_by_removal(first_finding);
        }
        let envelope =
            engine::Envelope { target, rules: &self.file.checks.rules, partials: &summary.partials, rejected };
        let passed = engine::validate(&mut FileDraft::new(self, &remaining, &mut summary.keys, rejected), envelope)?;
        Ok(match passed {
            Some(mut passed) if self.repairs.changes.removed.len() == removed => {
                let restated = passed.changes.restated.into_iter();
                passed.changes.restated = restated.map(|(node, text)| (remaining.original(node), text)).collect();
                Round::Stable(Some(passed))
            }
            _ => Round::Changed { nodes: base.len() + records as usize, records: (0..records).collect() },
        })
    }

    /// Reports a total that could not be checked because of a rejected record. The other records are not rejected, but
    /// they must not pass unchecked.
    fn report_unchecked(&mut self, context: NodeId, finding: PendingFinding) {
        let group = group_of(self.paths.tree(), context);
        if finding.is_error() && self.is_repeated(group) {
            self.unchecked.extend(self.file.ledger.add(finding).map(|finding| (group, finding)));
        } else {
            self.file.ledger.add_outside(finding);
        }
    }

    fn has_accepted_records(&self, group: NodeId) -> bool {
        records_under(self.paths.tree(), group).any(|(_, record)| self.file.ledger.accepts(record))
    }

    /// Whether the group, or one around it, has a sibling of its name or may have one by the XSD.
    fn is_repeated(&self, group: NodeId) -> bool {
        let base = self.paths.tree();
        let is_one_of_several = |node: NodeId| {
            let Some(parent) = base.parent(node) else { return false };
            let name = base.name(node);
            let mut groups =
                base.children(parent).filter(|&child| base.stub(child).is_some() && base.name(child).is(name));
            *self.repeats.borrow_mut().entry((parent, name)).or_insert_with(|| {
                self.file.schema.is_some_and(|schema| schema.may_repeat(base, node)) || groups.nth(1).is_some()
            })
        };
        base.ancestors(group).chain([group]).any(is_one_of_several)
    }
}

struct FileDraft<'r, 'a, 'p> {
    rounds: &'r mut Rounds<'a, 'p>,
    /// Its tree is that of the draft.
    remaining: &'r View<'r>,
    keys: &'r mut Keys<'p>,
    is_original: bool,
    /// No record has been rejected since the draft was made.
    is_current: bool,
    /// Caches, for each group, whether it had accepted records when that was first asked.
    has_accepted_records: HashMap<NodeId, bool>,
    /// Caches, for each parent, whether it has records among its children.
    has_records: HashMap<NodeId, bool>,
}

impl<'r, 'a, 'p> FileDraft<'r, 'a, 'p> {
    /// `rejected` is the number of records that `remaining` leaves out.
    fn new(rounds: &'r mut Rounds<'a, 'p>, remaining: &'r View<'r>, keys: &'r mut Keys<'p>, rejected: usize) -> Self {
        Self {
            is_current: rounds.file.ledger.rejected() == rejected,
            rounds,
            remaining,
            keys,
            is_original: false,
            has_accepted_records: HashMap::new(),
            has_records: HashMap::new(),
        }
    }

    /// The nearest group in the file's envelope, for a node of the draft.
    fn group_of(&self, node: NodeId) -> NodeId {
        group_of(self.rounds.paths.tree(), self.remaining.original(node))
    }

    /// Adds to an error that taking out rejects has caused it. Returns None if the group has only lost all its records,
    /// and is removed with them.
    fn after_removal(&mut self, (node, mut finding): (NodeId, PendingFinding)) -> Option<(NodeId, PendingFinding)> {
        if !self.is_original && finding.is_error() {
            if record_of(self.remaining.tree(), node).is_none() && self.drop_if_empty(node) {
                return None;
            }
            finding.append(AFTER_REMOVAL);
        }
        Some((node, finding))
    }

    fn unexpected(
        &mut self,
        view: &View<'_>,
        Unexpected { violation, record }: Unexpected,
    ) -> Option<(NodeId, PendingFinding)> {
        let (node, finding) = self.locate(view, violation);
        let Rounds { file, paths, repairs, .. } = self.rounds;
        let base = paths.tree();
        let original = self.remaining.original(node);
        let parent = base.parent(original).unwrap_or(original);
        let is_record = |child| base.kind(child) == NodeKind::Placeholder || base.record(child).is_some();
        let is_among_records = *self.has_records.entry(parent).or_insert_with(|| base.children(parent).any(is_record));
        match record {
            // A record that was rejected since may be what displaces this one, so the next round decides.
            Some(_) if !self.is_current => None,
            Some(record) => {
                let origin = Place::Byte(file.envelope.record_extent(record).unwrap_or_default().start).into();
                let path = paths.of_record(original, record);
                let namespaces = paths.namespaces_of_record(original);
                Some((node, PendingFinding { origin, path, namespaces, value: None, record: Some(record), ..finding }))
            }
            None if base.stub(original).is_none() && is_among_records => {
                if repairs.changes.removed.insert(original) {
                    repairs.unexpected.extend(file.ledger.add(finding).map(|id| (original, id)));
                }
                None
            }
            None if base.stub(original).is_some() && !self.is_current => None,
            None => self.after_removal((node, finding)),
        }
    }
}

impl<'p> Draft<'p> for FileDraft<'_, '_, 'p> {
    fn validator(&mut self) -> &mut ValidationWorker<'p> {
        self.rounds.file.validator
    }

    fn ledger(&mut self) -> &mut Ledger {
        self.rounds.file.ledger
    }

    fn locate(&self, view: &View<'_>, violation: Violation) -> (NodeId, PendingFinding) {
        let node = view.original(violation.node);
        let shown = PendingFinding::of_violation(violation, &Paths::new(view.tree(), Numbering::None));
        (node, PendingFinding { path: self.rounds.paths.of(self.remaining.original(node)), ..shown })
    }

    fn structure(
        &mut self,
        view: &View<'_>,
        envelope_results: &mut EnvelopeResults,
    ) -> Result<NodeFindings, Interruption> {
        let order_violations = std::mem::take(&mut envelope_results.order_violations);
        let mut violations = Vec::new();
        if self.is_current || self.is_original {
            for violation in order_violations.violations {
                violations.extend(self.after_removal(self.locate(view, violation)));
            }
            for unexpected in order_violations.unexpected {
                violations.extend(self.unexpected(view, unexpected));
            }
        }
        Ok(violations)
    }

    fn baseline(&mut self, rule_violation: &RuleViolation, context: NodeId) -> Result<Baseline, Interruption> {
        let has_failed =
            self.rounds.failed_in_original.contains(&(rule_violation.rule, self.remaining.original(context)));
        // Where the draft still holds a rejected record, the next round asks the rule again.
        Ok(if has_failed || !self.is_current { Baseline::Reported } else { Baseline::Held })
    }

    fn is_in_repeated_group(&self, node: NodeId) -> bool {
        self.rounds.is_repeated(self.group_of(node))
    }

    fn drop_if_empty(&mut self, node: NodeId) -> bool {
        let group = self.group_of(node);
        let stays = *self.has_accepted_records.entry(group).or_insert_with(|| self.rounds.has_accepted_records(group));
        if !stays {
            self.rounds.repairs.changes.removed.insert(group);
        }
        !stays
    }

    fn reject_at(&mut self, node: NodeId, finding: PendingFinding) {
        if let Some(record) = finding.record.or_else(|| record_of(self.remaining.tree(), node)) {
            self.ledger().add(PendingFinding { record: Some(record), ..finding });
            return;
        }
        let group = self.group_of(node);
        let is_repeated = self.is_in_repeated_group(node);
        let Rounds { file, paths, repairs, causes, .. } = self.rounds;
        if let Some(cause) = causes.report(finding, is_repeated, file.ledger)
            && repairs.changes.removed.insert(group)
        {
            for (_, record) in records_under(paths.tree(), group) {
                file.ledger.reject(record, cause);
            }
        }
    }

    fn check_keys(&mut self, validated: &Validated<'_, 'p>, restated: Option<Uses>) -> NodeFindings {
        let Rounds { file, paths, repairs, .. } = self.rounds;
        let base = paths.tree();
        let remaining = self.remaining;
        let is_removed = |node| repairs.changes.removed.contains(&node) && base.parent(node) != Some(NodeId::DOCUMENT);
        let stays = |node| {
            let node = remaining.original(node);
            !base.ancestors(node).chain([node]).any(is_removed)
        };
        let records = 0..file.envelope.records();
        let violations = validated.check_keys(file.validator, file.ledger, self.keys, restated, records, stays);
        violations.into_iter().filter_map(|violation| self.after_removal(violation)).collect()
    }
}
