//! One compiled rule, and the order in which its checks run on a context node.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::checks::{Assert, Equals, RefersTo, Required, Scope, StepsOutside, Unique, ValueCheck};
use super::formula::{Formula, Message};
use super::matched::WhenSeen;
use super::trial::{Trial, Value};
use crate::finding::Severity;
use crate::record::OutOfReach;
use crate::xpath::{Expression, Item};

pub(super) struct Rule {
    pub id: Arc<str>,
    pub file: PathBuf,
    pub line: u64,
    pub severity: Severity,
    /// The selector of its `context`, else of its file's `record`. With neither it runs on the pipeline's records.
    pub context: Option<usize>,
    pub has_own_context: bool,
    /// An XSD declares its context and its field, so data without them is no sign of a slip.
    pub is_declared: AtomicBool,
    pub when: Option<When>,
    pub message: Option<Message>,
    pub field: Option<Field>,
    pub required: Option<Required>,
    pub value_checks: Vec<ValueCheck>,
    pub unique: Option<Unique>,
    pub refers_to: Option<RefersTo>,
    pub equals: Option<Equals>,
    pub assert: Option<Assert>,
}

pub(super) struct Field {
    pub formula: Formula,
    /// Where to point when it gives a value that is no node.
    pub nodes_read: Vec<Formula>,
}

impl Field {
    pub(super) fn new(formula: Formula) -> Self {
        Self { nodes_read: formula.parts(formula.expression.nodes_read()), formula }
    }
}

pub(super) struct When {
    pub formula: Formula,
    /// The paths that it reads from the rule's context.
    pub paths: Vec<Formula>,
    /// An XSD declares them all.
    pub is_declared: AtomicBool,
}

impl When {
    pub(super) fn new(formula: Formula) -> Self {
        let paths = formula.parts(formula.expression.nodes_read().into_iter().map(Expression::remembering_shared));
        Self { paths, formula, is_declared: false.into() }
    }

    /// Until it first holds, notes which of its paths match. `items` is a buffer.
    fn holds<'a>(
        &self,
        trial: &mut Trial<'_, 'a>,
        seen: &mut WhenSeen,
        items: &mut Vec<Item<'a>>,
    ) -> Result<bool, OutOfReach> {
        let context = Item::Node(trial.context);
        let holds = trial.test(&self.formula, &context)? == Some(true);
        seen.has_held |= holds;
        if !seen.has_held && !self.is_declared.load(Ordering::Relaxed) {
            seen.has_matched.resize(self.paths.len(), false);
            for (path, has_matched) in self.paths.iter().zip(&mut seen.has_matched) {
                *has_matched =
                    *has_matched || trial.evaluator.evaluate(path, &context, items).is_err() || !items.is_empty();
                items.clear();
            }
        }
        Ok(holds)
    }
}

/// What one worker keeps for a rule.
#[derive(Default)]
pub(super) struct RuleState {
    /// Copies, so that workers share no regex cache and no buffer.
    pub value_checks: Vec<ValueCheck>,
    pub has_run: bool,
    pub has_field_matched: bool,
    pub when: WhenSeen,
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
        RuleState { value_checks: self.value_checks.clone(), ..RuleState::default() }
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
            Some(when) => when.holds(trial, &mut state.when, items)?,
            None => true,
        };
        let Some(field) = &self.field else {
            return self.assert.as_ref().filter(|_| applies).map_or(Ok(()), |assert| assert.check_context(trial));
        };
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
