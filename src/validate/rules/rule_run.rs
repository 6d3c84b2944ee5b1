//! The run of one rule on one context node. Checks use it to evaluate their expressions and to report violations.

use std::borrow::Cow;

use super::Rules;
use super::common::Common;
use super::formula::{Evaluator, Formula};
use super::totals::{OnFailure, UNKNOWN_PARTIAL, unknown_partial};
use crate::input::table::key::normalized;
use crate::model::message::{Message, message};
use crate::model::{KeyRole, KeyUse, NodeId, OutOfReach, Tree, ValidationResults, Violation, Wording};
use crate::validate::rule_violation::RuleViolation;
use crate::xpath::{EvalError, Item};

/// An item of a field that is not blank.
pub(super) struct Value<'v, 'a> {
    pub item: &'v Item<'a>,
    pub text: Cow<'v, str>,
}

impl Value<'_, '_> {
    /// The text as the key of a join would be, but for a computed number, whose places do not count.
    pub(super) fn as_key(&self) -> Cow<'_, str> {
        let number = if let Item::Number(number) = self.item { number.exact() } else { None };
        number.map_or_else(|| normalized(&self.text), |number| number.normalize().to_string().into())
    }
}

pub(super) struct RuleRun<'t, 'a> {
    pub rules: &'t Rules,
    pub index: usize,
    pub context: NodeId,
    /// The record that is being checked; none on the envelope.
    pub record: Option<NodeId>,
    pub evaluator: &'t Evaluator<'a>,
    /// Takes the keys.
    pub results: &'t mut ValidationResults,
    pub violations: &'t mut Vec<RuleViolation>,
    /// A buffer that any check may clear.
    pub scratch: &'t mut Vec<Item<'a>>,
}

impl<'t, 'a> RuleRun<'t, 'a> {
    pub(super) fn rule(&self) -> &'t Common {
        &self.rules.rules[self.index].common
    }

    pub(super) fn tree(&self) -> &'a Tree {
        self.evaluator.env.tree
    }

    #[inline]
    pub(super) fn enter(&mut self, context: NodeId) {
        self.context = context;
        if let Some(placeholders) = self.evaluator.placeholders {
            placeholders.context.set(context);
        }
    }

    /// Appends the result. False if the formula failed, which is reported.
    #[inline]
    pub(super) fn evaluate(
        &mut self,
        formula: &Formula,
        focus: &Item<'a>,
        out: &mut Vec<Item<'a>>,
    ) -> Result<bool, OutOfReach> {
        match self.evaluator.evaluate(formula, focus, out) {
            Ok(()) => Ok(true),
            Err(error) => self.report_error(error, formula.text()).map(|()| false),
        }
    }

    /// `None` if the formula failed, which is reported.
    #[inline]
    pub(super) fn test(&mut self, formula: &Formula, focus: &Item<'a>) -> Result<Option<bool>, OutOfReach> {
        match self.evaluator.test(formula, focus) {
            Ok(truth) => Ok(Some(truth)),
            Err(error) => self.report_error(error, formula.text()).map(|()| None),
        }
    }

    /// The first node that `paths` give in the record or envelope that is being checked.
    pub(super) fn first_node(&mut self, paths: &[Formula], focus: &Item<'a>) -> Option<NodeId> {
        paths.iter().find_map(|path| {
            self.scratch.clear();
            self.evaluator.evaluate(path, focus, self.scratch).ok()?;
            self.scratch.first()?.as_node().filter(|&node| self.is_in_checked_nodes(node))
        })
    }

    fn is_in_checked_nodes(&self, node: NodeId) -> bool {
        match self.record {
            Some(record) => self.tree().contains(record, node),
            None => node != NodeId::DOCUMENT && !self.is_in_a_record(node),
        }
    }

    fn is_in_a_record(&self, node: NodeId) -> bool {
        std::iter::once(node).chain(self.tree().ancestors(node)).any(|outer| self.tree().record(outer).is_some())
    }

    /// The node that stands for an item of the field.
    pub(super) fn place_of(&mut self, item: &Item<'a>) -> NodeId {
        let paths = self.rule().field.as_ref().map_or(&[][..], |field| &field.nodes_read);
        item.as_node().or_else(|| self.first_node(paths, &Item::Node(self.context))).unwrap_or(self.context)
    }

    /// The rule's own message, on the first of `foci` that it can be filled in for.
    fn own_message(&self, foci: &[Item<'a>]) -> Result<Option<Message>, OutOfReach> {
        let Some(message) = &self.rule().message else { return Ok(None) };
        foci.iter().find_map(|focus| message.fill(self.evaluator, focus).transpose()).transpose()
    }

    /// Reports a failed check, in the rule's own words if it has any.
    #[cold]
    pub(super) fn report(
        &mut self,
        node: NodeId,
        wording: Wording,
        foci: &[Item<'a>],
    ) -> Result<&mut RuleViolation, OutOfReach> {
        let wording = self.own_message(foci)?.map_or(wording, Wording::whole);
        Ok(self.add(self.rule().violation(node, wording)))
    }

    /// `problem` follows `is "value"`.
    #[cold]
    pub(super) fn report_value(
        &mut self,
        value: &Value<'_, 'a>,
        problem: &Message,
    ) -> Result<&mut RuleViolation, OutOfReach> {
        let (node, is_computed) = (self.place_of(value.item), value.item.as_node().is_none());
        let words = message!("is {}{}", Message::value(&value.text), problem);
        let wording = match &self.rule().field {
            Some(field) if is_computed => Wording::whole(message!("{} {}", field.formula.text(), words)),
            _ => Wording::about_value(words),
        };
        let reported = self.report(node, wording, std::slice::from_ref(value.item))?;
        reported.violation.value = is_computed.then(|| value.text.to_string());
        Ok(reported)
    }

    /// Reports that the expression with the text `within` failed on the data.
    #[cold]
    pub(super) fn report_error(&mut self, error: EvalError, within: &str) -> Result<(), OutOfReach> {
        let error = if self.is_failure_of_partial(&error, within) { unknown_partial() } else { error };
        let EvalError::Failure(failure) = error else { return Err(OutOfReach) };
        let violation = self.rule().violation_of(&failure, within, self.context, self.tree());
        let is_undecided =
            failure.code == UNKNOWN_PARTIAL || (self.record.is_none() && self.is_in_a_record(violation.node));
        let paths = self.rule().field.as_ref().filter(|_| self.record.is_none()).map(|field| &field.nodes_read);
        let field = paths.and_then(|paths| self.first_node(paths, &Item::Node(self.context)));
        let reported = self.add(violation);
        (reported.is_undecided, reported.field) = (is_undecided, field);
        Ok(())
    }

    /// Whether a total of the envelope failed on a record that has this finding already. The envelope then reports what
    /// it would report if the record were a placeholder.
    fn is_failure_of_partial(&self, error: &EvalError, within: &str) -> bool {
        let (EvalError::Failure(failure), None, tree) = (error, self.record, self.tree()) else { return false };
        let mut around = failure.node.into_iter().flat_map(|node| tree.ancestors(node).chain([node]));
        let Some(record) = around.find(|&outer| tree.record(outer).is_some()) else { return false };
        let is_inside = tree.contains(self.context, record);
        let anchor = if is_inside { self.context } else { NodeId::DOCUMENT };
        self.rules.totals.iter().any(|own| {
            (own.rule == self.index && own.within == within && own.on_failure == OnFailure::Report)
                && (is_inside || own.total.is_absolute())
                && own.total.partial(&self.evaluator.env, anchor, record).is_err()
        })
    }

    fn add(&mut self, violation: Violation) -> &mut RuleViolation {
        let field = (self.record.is_none() && self.rule().field.is_some()).then_some(violation.node);
        let (rule, context) = (self.index, self.context);
        self.violations.push_mut(RuleViolation { rule, context, violation, is_undecided: false, field, restated: None })
    }

    /// Leaves a value for the pipeline to decide.
    #[inline]
    pub(super) fn add_key(
        &mut self,
        value: &Value<'_, 'a>,
        role: KeyRole,
        constraint: u32,
        scope: NodeId,
    ) -> Result<(), OutOfReach> {
        let message = if role == KeyRole::Target { None } else { self.own_message(std::slice::from_ref(value.item))? };
        let (node, value) = (self.place_of(value.item), self.results.store_key(&value.as_key()));
        let message = message.as_ref().map(Message::encode);
        self.results.keys.push(KeyUse {
            node,
            selected: None,
            role,
            constraint,
            table: constraint,
            scope,
            value,
            fields: 0..0,
            message,
        });
        Ok(())
    }
}
