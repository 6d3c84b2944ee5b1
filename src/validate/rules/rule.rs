//! One compiled rule, and the order in which its checks run on a context node.

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;

use super::Division;
use super::checks::{Assert, Equals, RefersTo, Required, Scope, StepsOutside, Unique, ValueCheck};
use super::common::{Common, Field};
use super::formula::Formula;
use super::probe::{Probe, Sighting};
use super::spread::{Above, Spread};
use super::trial::{Trial, Value};
use crate::model::{NodeId, OutOfReach};
use crate::xpath::{DeadEnd, Descent, EvalError, Item, LocationPath, PathStart, Portion};

pub(super) struct Rule {
    pub common: Common,
    pub file: PathBuf,
    pub line: u64,
    pub has_own_context: bool,
    /// An XSD declares its context and its field, so data without them is no sign of a slip.
    pub is_declared: AtomicBool,
    pub when: Option<Formula>,
    pub required: Option<Required>,
    pub value_checks: Vec<ValueCheck>,
    pub unique: Option<Unique>,
    pub refers_to: Option<RefersTo>,
    pub equals: Option<Equals>,
    pub assert: Option<Assert>,
    /// The paths in its expressions.
    pub probes: Vec<Probe>,
    pub spread: Option<Spread>,
}

/// What one worker keeps for a rule.
#[derive(Default)]
pub(super) struct RuleState {
    /// Copies, so that workers share no regex cache and no buffer.
    pub value_checks: Vec<ValueCheck>,
    pub has_run: bool,
    pub has_field_matched: bool,
    /// For each probe.
    pub sightings: Vec<Sighting>,
    pub of_tree: TreeState,
}

/// What a rule has learned of the tree in hand.
#[derive(Default)]
pub(super) struct TreeState {
    unique_scope: Option<Scope>,
    required_steps: StepsOutside,
}

impl Rule {
    pub(super) fn new_state(&self) -> RuleState {
        let sightings = vec![Sighting::Unknown; self.probes.len()];
        RuleState { value_checks: self.value_checks.clone(), sightings, ..RuleState::default() }
    }

    /// The expressions that decide it, each with its key.
    pub(super) fn formulas(&self) -> impl Iterator<Item = (&'static str, &Formula)> {
        let all = [
            ("field", self.common.field.as_ref().map(|field| &field.formula)),
            ("when", self.when.as_ref()),
            ("equals", self.equals.as_ref().map(|equals| &equals.expected)),
            ("assert", self.assert.as_ref().map(|assert| &assert.whole)),
        ];
        all.into_iter().filter_map(|(key, formula)| Some((key, formula?)))
    }

    pub(super) fn with_probes(self) -> Self {
        let context = LocationPath { start: PathStart::Context, steps: Vec::new() };
        let items =
            self.common.field.as_ref().map(|field| &field.formula.expression).and_then(|field| match field.text() {
                "." => Some(context.clone()),
                _ => field.plain_steps().and(field.paths().pop()),
            });
        let runs_on_items = self.assert.as_ref().is_some_and(|assert| assert.runs_on_items);
        let probes = self.formulas().flat_map(|(key, formula)| {
            let focus = if key == "assert" && runs_on_items { items.as_ref() } else { Some(&context) };
            Probe::all_of(key, &formula.expression, focus)
        });
        Self { probes: probes.collect(), ..self }
    }

    /// None if one of the rule's checks needs all items at once.
    pub(super) fn to_spread(&self) -> Option<Spread> {
        let path = Descent::to_nodes(&self.common.field.as_ref()?.formula.expression)?;
        let is_by_item = self.assert.as_ref().is_none_or(|assert| assert.runs_on_items)
            && self.equals.as_ref().is_none_or(|equals| equals.expected.expression.is_constant())
            && self.required.as_ref().is_none_or(|required| required.goes_by_steps());
        // From the root, it would give every context the items of all parts.
        let starts_above_parts = !(path.is_absolute() && self.has_own_context);
        (is_by_item && starts_above_parts).then(|| Spread { path, is_required: self.required.is_some() })
    }

    /// `items` is a buffer.
    pub(super) fn run<'a>(
        &self,
        trial: &mut Trial<'_, 'a>,
        state: &mut RuleState,
        items: &mut Vec<Item<'a>>,
    ) -> Result<(), OutOfReach> {
        let context = Item::Node(trial.context);
        state.has_run = true;
        items.clear();
        let applies = match &self.when {
            Some(when) => trial.test(when, &context)? == Some(true),
            None => true,
        };
        let Some(field) = &self.common.field else {
            return self.assert.as_ref().filter(|_| applies).map_or(Ok(()), |assert| assert.check_context(trial));
        };
        let is_above_parts =
            trial.evaluator.division == Division::Parts && trial.tree().has_placeholders(trial.context);
        if let Some(spread) = self.spread.as_ref().filter(|_| is_above_parts) {
            let dead_ends = spread.gather(&trial.evaluator.env, trial.context, Portion::Envelope, items)?;
            state.has_field_matched |= !items.is_empty();
            return if applies { self.check_portion(trial, state, &dead_ends, items) } else { Ok(()) };
        }
        if !applies {
            // A field that `when` passes over is still no misspelling.
            state.has_field_matched = state.has_field_matched
                || trial.evaluator.evaluate(&field.formula, &context, items).is_err()
                || !items.is_empty();
            return Ok(());
        }
        let is_evaluated = match &self.required {
            Some(required) => required.gather(trial, field, &mut state.of_tree.required_steps, items)?,
            None => trial.evaluate(&field.formula, &context, items)?,
        };
        state.has_field_matched |= !items.is_empty() || !is_evaluated;
        self.check_items(trial, state, field, items)
    }

    /// Runs on the items that lie in one part, for a context above it.
    pub(super) fn run_in_part<'a>(
        &self,
        trial: &mut Trial<'_, 'a>,
        state: &mut RuleState,
        (above, part): (&mut Above, NodeId),
        items: &mut Vec<Item<'a>>,
    ) -> Result<(), OutOfReach> {
        let Some(spread) = &self.spread else { return Ok(()) };
        items.clear();
        let dead_ends = spread.gather(&trial.evaluator.env, above.context, Portion::Record(part), items)?;
        state.has_field_matched |= !items.is_empty();
        if items.is_empty() && dead_ends.is_empty() {
            return Ok(());
        }
        if let (None, Some(when)) = (above.applies, &self.when) {
            // The envelope reports a failure.
            match trial.evaluator.test(when, &Item::Node(above.context)) {
                Err(EvalError::OutOfReach) => return Err(OutOfReach),
                outcome => above.applies = Some(outcome == Ok(true)),
            }
        }
        trial.enter(above.context);
        if above.applies == Some(false) { Ok(()) } else { self.check_portion(trial, state, &dead_ends, items) }
    }

    fn check_portion<'a>(
        &self,
        trial: &mut Trial<'_, 'a>,
        state: &mut RuleState,
        dead_ends: &[DeadEnd],
        items: &[Item<'a>],
    ) -> Result<(), OutOfReach> {
        let Some(field) = &self.common.field else { return Ok(()) };
        self.required.iter().try_for_each(|required| required.check_found(trial, field, dead_ends, items))?;
        self.check_items(trial, state, field, items)
    }

    #[inline]
    fn check_items<'a>(
        &self,
        trial: &mut Trial<'_, 'a>,
        state: &mut RuleState,
        field: &Field,
        items: &[Item<'a>],
    ) -> Result<(), OutOfReach> {
        if self.reads_values() {
            self.check_values(trial, state, field, items)?;
        }
        self.assert.as_ref().map_or(Ok(()), |assert| assert.check_items(trial, items))
    }

    fn reads_values(&self) -> bool {
        !self.value_checks.is_empty() || self.unique.is_some() || self.refers_to.is_some() || self.equals.is_some()
    }

    fn check_values<'a>(
        &self,
        trial: &mut Trial<'_, 'a>,
        state: &mut RuleState,
        field: &Field,
        items: &[Item<'a>],
    ) -> Result<(), OutOfReach> {
        let mut values = smallvec::SmallVec::<[Value<'_, 'a>; 32]>::new();
        for item in items {
            match item.text(trial.tree()) {
                Ok(text) if text.trim_ascii_start().is_empty() => {}
                Ok(text) => values.push(Value { item, text }),
                Err(error) => trial.report_error(error, field.formula.text())?,
            }
        }
        if values.is_empty() {
            return Ok(());
        }
        for value in &values {
            for check in &mut state.value_checks {
                if let Some(complaint) = check.complaint(&value.text, &trial.evaluator.env) {
                    trial.report_value(value, &complaint)?;
                }
            }
        }
        if let Some(equals) = &self.equals {
            equals.check(trial, &values)?;
        }
        if let Some(unique) = &self.unique {
            unique.check(trial, field, &mut state.of_tree.unique_scope, &values)?;
        }
        self.refers_to.as_ref().map_or(Ok(()), |refers_to| refers_to.note_references(trial, &values))
    }
}
