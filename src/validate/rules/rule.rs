//! One compiled rule, and the order in which its checks run on a context node.

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;

use super::Division;
use super::checks::{Assert, Equals, RefersTo, Required, Scope, StepsOutside, Unique, ValueCheck};
use super::common::{Common, Field};
use super::formula::Formula;
use super::probe::{PathStatus, Probe};
use super::rule_run::{RuleRun, Value};
use super::streamed_field::{OuterContext, StreamedField};
use crate::model::{NodeId, OutOfReach};
use crate::xpath::{DeadEnd, DownwardPath, EvalError, Item, LocationPath, PathStart, Portion};

pub(super) struct Rule {
    pub common: Common,
    pub file: PathBuf,
    pub line: u64,
    pub has_own_context: bool,
    /// An XSD declares its context and its field, so data without them is no sign of a misspelling.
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
    pub streamed_field: Option<StreamedField>,
}

/// What one worker keeps for a rule.
#[derive(Default)]
pub(super) struct RuleState {
    /// Copies, so that workers share no regex cache and no buffer.
    pub value_checks: Vec<ValueCheck>,
    pub has_run: bool,
    pub has_field_matched: bool,
    /// For each probe.
    pub path_statuses: Vec<PathStatus>,
    pub of_tree: TreeState,
}

/// What a rule has cached about the current tree.
#[derive(Default)]
pub(super) struct TreeState {
    unique_scope: Option<Scope>,
    required_steps: StepsOutside,
}

impl Rule {
    pub(super) fn new_state(&self) -> RuleState {
        let path_statuses = vec![PathStatus::Unknown; self.probes.len()];
        RuleState { value_checks: self.value_checks.clone(), path_statuses, ..RuleState::default() }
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
    pub(super) fn to_streamed_field(&self) -> Option<StreamedField> {
        let path = DownwardPath::to_nodes(&self.common.field.as_ref()?.formula.expression)?;
        let is_by_item = self.assert.as_ref().is_none_or(|assert| assert.runs_on_items)
            && self.equals.as_ref().is_none_or(|equals| equals.expected.expression.is_constant())
            && self.required.as_ref().is_none_or(|required| required.goes_by_steps());
        // An absolute path would give each context the items of all repeating elements.
        let starts_at_context = !(path.is_absolute() && self.has_own_context);
        (is_by_item && starts_at_context).then(|| StreamedField { path, is_required: self.required.is_some() })
    }

    /// `items` is a buffer.
    pub(super) fn run<'a>(
        &self,
        run: &mut RuleRun<'_, 'a>,
        state: &mut RuleState,
        items: &mut Vec<Item<'a>>,
    ) -> Result<(), OutOfReach> {
        let context = Item::Node(run.context);
        state.has_run = true;
        items.clear();
        let applies = match &self.when {
            Some(when) => run.test(when, &context)? == Some(true),
            None => true,
        };
        let Some(field) = &self.common.field else {
            return match &self.assert {
                Some(assert) if applies => assert.check_context(run),
                _ => Ok(()),
            };
        };
        let is_around_repeats = run.evaluator.division == Division::Repeats && run.tree().has_placeholders(run.context);
        if is_around_repeats && let Some(streamed_field) = &self.streamed_field {
            let dead_ends = streamed_field.gather(&run.evaluator.env, run.context, Portion::Envelope, items)?;
            state.has_field_matched |= !items.is_empty();
            return if applies { self.check_portion(run, state, &dead_ends, items) } else { Ok(()) };
        }
        if !applies {
            // A field that `when` passes over is still no misspelling.
            state.has_field_matched = state.has_field_matched
                || run.evaluator.evaluate(&field.formula, &context, items).is_err()
                || !items.is_empty();
            return Ok(());
        }
        let is_evaluated = match &self.required {
            Some(required) => required.gather(run, field, &mut state.of_tree.required_steps, items)?,
            None => run.evaluate(&field.formula, &context, items)?,
        };
        state.has_field_matched |= !items.is_empty() || !is_evaluated;
        self.check_items(run, state, field, items)
    }

    /// Checks the items of the field that lie in one repeating element, for a context around that element.
    pub(super) fn run_in_repeat<'a>(
        &self,
        run: &mut RuleRun<'_, 'a>,
        state: &mut RuleState,
        outer: &mut OuterContext,
        repeat: NodeId,
        items: &mut Vec<Item<'a>>,
    ) -> Result<(), OutOfReach> {
        let Some(streamed_field) = &self.streamed_field else { return Ok(()) };
        items.clear();
        let dead_ends = streamed_field.gather(&run.evaluator.env, outer.context, Portion::Record(repeat), items)?;
        state.has_field_matched |= !items.is_empty();
        if items.is_empty() && dead_ends.is_empty() {
            return Ok(());
        }
        if let (None, Some(when)) = (outer.applies, &self.when) {
            // A failure is reported when the envelope is validated.
            match run.evaluator.test(when, &Item::Node(outer.context)) {
                Err(EvalError::OutOfReach) => return Err(OutOfReach),
                outcome => outer.applies = Some(outcome == Ok(true)),
            }
        }
        run.enter(outer.context);
        if outer.applies == Some(false) { Ok(()) } else { self.check_portion(run, state, &dead_ends, items) }
    }

    fn check_portion<'a>(
        &self,
        run: &mut RuleRun<'_, 'a>,
        state: &mut RuleState,
        dead_ends: &[DeadEnd],
        items: &[Item<'a>],
    ) -> Result<(), OutOfReach> {
        let Some(field) = &self.common.field else { return Ok(()) };
        if let Some(required) = &self.required {
            required.check_found(run, field, dead_ends, items)?;
        }
        self.check_items(run, state, field, items)
    }

    #[inline]
    fn check_items<'a>(
        &self,
        run: &mut RuleRun<'_, 'a>,
        state: &mut RuleState,
        field: &Field,
        items: &[Item<'a>],
    ) -> Result<(), OutOfReach> {
        if self.reads_values() {
            self.check_values(run, state, field, items)?;
        }
        self.assert.as_ref().map_or(Ok(()), |assert| assert.check_items(run, items))
    }

    fn reads_values(&self) -> bool {
        !self.value_checks.is_empty() || self.unique.is_some() || self.refers_to.is_some() || self.equals.is_some()
    }

    fn check_values<'a>(
        &self,
        run: &mut RuleRun<'_, 'a>,
        state: &mut RuleState,
        field: &Field,
        items: &[Item<'a>],
    ) -> Result<(), OutOfReach> {
        let mut values = smallvec::SmallVec::<[Value<'_, 'a>; 32]>::new();
        for item in items {
            match item.text(run.tree()) {
                Ok(text) if text.trim_ascii_start().is_empty() => {}
                Ok(text) => values.push(Value { item, text }),
                Err(error) => run.report_error(error, field.formula.text())?,
            }
        }
        if values.is_empty() {
            return Ok(());
        }
        for value in &values {
            for check in &mut state.value_checks {
                if let Some(problem) = check.problem(&value.text, &run.evaluator.env) {
                    run.report_value(value, &problem)?;
                }
            }
        }
        if let Some(equals) = &self.equals {
            equals.check(run, &values)?;
        }
        if let Some(unique) = &self.unique {
            unique.check(run, field, &mut state.of_tree.unique_scope, &values)?;
        }
        self.refers_to.as_ref().map_or(Ok(()), |refers_to| refers_to.add_references(run, &values))
    }
}
