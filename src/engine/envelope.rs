//! One round: validates the envelope of one output file, around the records that are accepted so far.
//!
//! The structure comes first, then the rules, with totals restated until they hold, and then the keys. Last, the
//! records are validated again if their rules may read a total that was restated.

use hashbrown::HashSet;

use super::causes::Causes;
use super::policy::{Action, Baseline, Restatement, action};
use crate::engine::judge::{Case, Interruption, Judge, Review, Verdicts};
use crate::engine::keys::{Keys, Uses};
use crate::engine::ledger::Ledger;
use crate::engine::note::Note;
use crate::engine::view::{Changes, View, record_of};
use crate::model::{Fault, NodeId, Numbering, OutOfReach, Paths, Tree};
use crate::validate::rules::{Broken, Rules, Shares};

/// Totals that depend on restated totals settle in as many steps as they are deep.
const MOST_RESTATING_STEPS: usize = 8;

/// Notes, each with its node in the tree of the draft.
pub(crate) type Violations = Vec<(NodeId, Note)>;

/// What a command knows about one output file, as it would be written with the records that are accepted so far.
pub(crate) trait Draft<'p> {
    fn judge(&mut self) -> &mut Judge<'p>;

    fn ledger(&mut self) -> &mut Ledger;

    /// The note for a fault at a node of `view`.
    fn locate(&self, view: &View<'_>, fault: Fault) -> (NodeId, Note) {
        (view.original(fault.node), Note::of_fault(fault, &Paths::new(view.tree(), Numbering::None)))
    }

    /// Takes the XSD's faults out of `review`. A note that names a record says that the record is out of place.
    fn structure(&mut self, view: &View<'_>, review: &mut Review) -> Result<Violations, Interruption>;

    /// What a rule that is broken at `context` said there of the input as it came.
    fn baseline(&mut self, broken: &Broken, context: NodeId) -> Result<Baseline, Interruption>;

    /// Whether the nearest group around the node repeats, so that the file can do without it.
    fn is_in_repeated_group(&self, node: NodeId) -> bool;

    /// Takes the nearest group out of the file if all its records are rejected, and says whether it did.
    fn drop_if_empty(&mut self, _node: NodeId) -> bool {
        false
    }

    /// Adds what only the command knows to be wrong, and drops the violations that merely follow from that.
    fn amend(&mut self, _violations: &mut Violations) {}

    /// Reports a violation. An error rejects the record that the node lies in, or else those of the nearest group.
    fn reject_at(&mut self, node: NodeId, note: Note);

    /// Rejects the records whose keys do not fit the file, and gives the envelope's own violations. `restated` has the
    /// keys of the records, where a restated total may have changed them.
    fn check_keys(&mut self, validated: &Validated<'_, 'p>, restated: Option<Uses>) -> Violations;

    /// The keys come last, so that a group with another fault takes no key from a sound one.
    fn reject(&mut self, violations: Violations, validated: &Validated<'_, 'p>) {
        self.reject_each(violations);
        let of_keys = self.check_keys(validated, None);
        self.reject_each(of_keys);
    }

    fn reject_each(&mut self, violations: Violations) {
        for (node, note) in violations {
            self.reject_at(node, note);
        }
    }

    /// Reports notes on the records of the draft's tree, by their numbers there.
    fn reject_records(&mut self, notes: Vec<Note>) {
        for note in notes {
            self.ledger().add(note);
        }
    }
}

/// The tree of a draft, and what it is validated with.
#[derive(Clone, Copy)]
pub(crate) struct Envelope<'t, 'p> {
    pub case: Case<'t, 'p>,
    pub rules: &'p Rules,
    /// What the records in its gaps add to totals.
    pub shares: &'t Shares,
    /// How many records were rejected when it was built.
    pub rejected: usize,
}

/// An envelope with its totals restated, and what the validators found in it.
pub(crate) struct Validated<'t, 'p> {
    pub view: &'t View<'t>,
    pub case: Case<'t, 'p>,
    pub review: &'t Review,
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
    warnings: Vec<Note>,
    /// Totals that could not be checked as they came. They fail the input, and reject nothing.
    pub unchecked: Vec<Note>,
    blockers: Vec<Note>,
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

    /// Why a file cannot be written is a finding only if that file `is_wanted`.
    pub(crate) fn report(self, is_wanted: bool, ledger: &mut Ledger) {
        let mut causes = Causes::default();
        for note in self.warnings.into_iter().chain(self.unchecked) {
            causes.report(note, false, ledger);
        }
        if is_wanted {
            for note in self.blockers {
                ledger.add_outside(note);
            }
        }
    }
}

/// None if records were rejected since the envelope was built.
pub(crate) fn validate<'p>(
    draft: &mut impl Draft<'p>,
    envelope: Envelope<'_, 'p>,
) -> Result<Option<Passed>, Interruption> {
    let tree = envelope.case.tree;
    let (mut changes, mut view, mut steps) = (Changes::default(), View::unchanged(tree), 0);
    let mut pending = Pending::default();
    let (review, mut violations) = loop {
        let mut review = draft.judge().review(Case { tree: view.tree(), ..envelope.case }, envelope.shares)?;
        let mut violations = draft.structure(&view, &mut review)?;
        // Totals and keys are validated around the records that keep their place.
        if violations.iter().any(|(_, note)| note.record.is_some()) {
            draft.amend(&mut violations);
            draft.reject_each(violations);
            return Ok(None);
        }
        let before = changes.clone();
        // A total that was restated is not broken in the next step, so only its finding is carried over.
        pending = Pending { unchecked: pending.unchecked, ..Pending::default() };
        let mut outcome = Outcome { changes: &mut changes, violations: &mut violations, pending: &mut pending };
        for mut broken in review.broken.drain(..) {
            if steps == MOST_RESTATING_STEPS {
                broken.restated = None;
            }
            outcome.apply_policy(draft, &view, broken)?;
        }
        if changes == before {
            break (review, violations);
        }
        (view, steps) = (View::new(tree, &changes, &Ledger::default()), steps + 1);
    };

    let validated = Validated { view: &view, case: Case { tree: view.tree(), ..envelope.case }, review: &review };
    draft.amend(&mut violations);
    draft.reject(violations, &validated);
    if draft.ledger().rejected() == envelope.rejected && changes.may_concern_records(tree, envelope.rules) {
        let (notes, uses) = validate_records_again(draft.judge(), envelope.case, validated.case)?;
        draft.reject_records(notes);
        if draft.ledger().rejected() == envelope.rejected {
            let of_keys = draft.check_keys(&validated, Some(uses));
            draft.reject_each(of_keys);
        }
    }
    let is_sound = draft.ledger().rejected() == envelope.rejected;
    Ok(is_sound.then(|| Passed { changes, restated: view.into_changed(), pending }))
}

/// Where the results of the policy go.
struct Outcome<'a> {
    changes: &'a mut Changes,
    violations: &'a mut Violations,
    pending: &'a mut Pending,
}

impl Outcome<'_> {
    fn apply_policy<'p>(
        &mut self,
        draft: &mut impl Draft<'p>,
        view: &View<'_>,
        broken: Broken,
    ) -> Result<(), Interruption> {
        let context = view.original(broken.context);
        let baseline = draft.baseline(&broken, context)?;
        let restatement = match broken.restated {
            None => Restatement::None,
            Some(_) if record_of(view.tree(), broken.fault.node).is_some() => Restatement::InRecord,
            Some(_) => Restatement::Possible,
        };
        let (node, note) = draft.locate(view, broken.fault);
        let restated = broken.restated.map(|text| (node, text));
        match action(note, baseline, restatement, || draft.is_in_repeated_group(context)) {
            Action::Ignore => {}
            Action::Restate => self.changes.restated.extend(restated),
            Action::RestateUnchecked(note) => {
                self.changes.restated.extend(restated);
                self.pending.unchecked.push(note);
            }
            Action::Warn(note) => self.pending.warnings.push(note),
            Action::RejectGroup(_) | Action::Block(_) if draft.drop_if_empty(context) => {}
            Action::Report(note) | Action::RejectGroup(note) => self.violations.push((context, note)),
            Action::Block(note) => self.pending.blockers.push(note),
        }
        Ok(())
    }
}

/// What restated totals have made wrong in the records, and the keys that the records have now.
fn validate_records_again<'p>(
    judge: &mut Judge<'p>,
    before: Case<'_, 'p>,
    restated: Case<'_, 'p>,
) -> Result<(Vec<Note>, Uses), OutOfReach> {
    if !restated.reach.holds_records() {
        return Err(OutOfReach);
    }
    let mut verdicts_on = |case| {
        let mut verdicts = Verdicts::default();
        judge.records(case, &mut verdicts, &mut |_, _, _| {}).map(|()| verdicts)
    };
    let verdicts = verdicts_on(restated)?;
    let mut notes: Vec<Note> = verdicts.notes.iter().collect();
    if notes.iter().any(|note| !note.is_error()) {
        let identity = |note: &Note| (note.record, note.origin, note.rule.clone(), note.message(None));
        let given: HashSet<_> = verdicts_on(before)?.notes.iter().map(|note| identity(&note)).collect();
        notes.retain(|note| note.is_error() || !given.contains(&identity(note)));
    }
    for note in &mut notes {
        note.append(", now that totals are restated");
    }
    Ok((notes, verdicts.uses))
}

impl<'p> Validated<'_, 'p> {
    /// As [`Draft::check_keys`], for a file that holds those of `records` that are accepted, and the nodes that `stay`.
    pub(crate) fn check_keys(
        &self,
        (judge, ledger): (&mut Judge<'p>, &mut Ledger),
        (keys, restated): (&mut Keys<'p>, Option<Uses>),
        records: impl Iterator<Item = u32>,
        stays: impl Fn(NodeId) -> bool,
    ) -> Violations {
        let mut restated = restated.map(|uses| {
            let mut fresh = Keys::new(keys.constraints());
            fresh.claim(uses, ledger);
            fresh
        });
        let (uses, nodes) = judge.keys_of(self.case, self.review, |node| stays(self.view.original(node)));
        let breaches = restated.as_mut().unwrap_or(keys).settle(uses, records, ledger);
        breaches.into_iter().map(|breach| (self.view.original(nodes[breach.position]), breach.note)).collect()
    }
}
