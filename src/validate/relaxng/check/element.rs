//! Validates the attributes and the value of an element, and collects the IDs and references among them.

use std::sync::Arc;

use smallvec::SmallVec;

use super::derivatives::{Among, Derivatives, Operation};
use super::needs::{Goal, missing};
use super::value_wording::bad_value;
use super::values::{Value, ValueMatcher, common_role};
use super::wording::{NearMiss, any_of, described, first_name, near_miss};
use crate::model::message::message;
use crate::model::wording::listed;
use crate::model::{KeyRole, KeyUse, NodeId, Tree, ValidationResults, Violation, Wording};
use crate::validate::relaxng::names::NameKind;
use crate::validate::relaxng::patterns::{EMPTY, Kinds, NOT_ALLOWED, PatternId, Reach};

/// Validates what belongs to one element alone.
pub(super) struct ElementCheck<'c> {
    pub derivatives: &'c mut Derivatives,
    pub matcher: &'c mut ValueMatcher,
    pub tree: &'c Tree,
    pub rule: &'c Arc<str>,
    pub constraint: u32,
    pub out: &'c mut ValidationResults,
}

impl ElementCheck<'_> {
    /// The state after the start tag.
    #[inline]
    pub(super) fn attributes(&mut self, element: NodeId, start: PatternId) -> PatternId {
        let mut state = start;
        for attribute in self.tree.attributes(element) {
            state = self.attribute(attribute, state, start);
        }
        match self.derivatives.apply(Operation::ReplaceAttributes(NOT_ALLOWED), state) {
            NOT_ALLOWED if state != NOT_ALLOWED => self.report_missing(element, state),
            closed => closed,
        }
    }

    /// The state after the text of an element that has no child elements. None if it may lack elements and not a value.
    pub(super) fn value(&mut self, element: NodeId, state: PatternId) -> Option<PatternId> {
        let value = Value::of(self.tree, element);
        let taken = self.matcher.take_whole(self.derivatives, state, value);
        if self.derivatives.patterns.is_nullable(taken.after) {
            self.add_keys(value, taken.role);
            return Some(taken.after);
        }
        let may_hold_elements = self.derivatives.patterns.kinds(state).has(Kinds::ELEMENT);
        if may_hold_elements && (taken.after != NOT_ALLOWED || value.text.trim_ascii().is_empty()) {
            return None;
        }
        self.report_value(value, state);
        Some(state)
    }

    #[inline]
    fn attribute(&mut self, attribute: NodeId, state: PatternId, start: PatternId) -> PatternId {
        let name = self.derivatives.model.alphabet.id(self.tree.name(attribute));
        let transition = self.derivatives.transition(state, name, Among::Attributes);
        if transition.candidates == NOT_ALLOWED {
            return self.unexpected(attribute, state, start);
        }
        let value = Value::of(self.tree, attribute);
        let candidates =
            SmallVec::<[PatternId; 2]>::from_slice(self.derivatives.patterns.alternatives(transition.candidates));
        let mut matched = SmallVec::<[(PatternId, Option<KeyRole>); 2]>::new();
        for &candidate in &candidates {
            let taken = self.matcher.take_whole(self.derivatives, self.value_pattern(candidate), value);
            if self.derivatives.patterns.is_nullable(taken.after) {
                matched.push((candidate, taken.role));
            }
        }
        self.add_keys(value, common_role(matched.iter().map(|&(_, role)| role)));
        if matched.is_empty() {
            let values: Vec<PatternId> = candidates.iter().map(|&candidate| self.value_pattern(candidate)).collect();
            let values = self.derivatives.patterns.choice(values);
            self.report_value(value, values);
        } else if matched.len() < candidates.len() {
            let matched = self.derivatives.patterns.choice(matched.iter().map(|&(candidate, _)| candidate));
            return self.derivatives.apply(Operation::TakeAnywhere(matched), state);
        }
        transition.after
    }

    fn value_pattern(&self, attribute: PatternId) -> PatternId {
        self.derivatives.model.inside(attribute).expect("an attribute pattern has a value")
    }

    fn report_value(&mut self, value: Value<'_>, state: PatternId) {
        let message = bad_value(self.derivatives, self.matcher, state, value);
        self.out.violations.push(Violation::new(value.node, self.rule, Wording::about_value(message)));
    }

    #[cold]
    fn unexpected(&mut self, attribute: NodeId, state: PatternId, start: PatternId) -> PatternId {
        let name = self.tree.name(attribute);
        let model = Arc::clone(&self.derivatives.model);
        // What refers to this ID is not at fault.
        if model.id_attributes.contains(&NameKind::of(name)) {
            self.add_keys(Value::of(self.tree, attribute), Some(KeyRole::Target));
        }
        if state == NOT_ALLOWED {
            return state;
        }
        let is_known =
            self.derivatives.transition(start, model.alphabet.id(name), Among::Attributes).candidates != NOT_ALLOWED;
        let all = self.derivatives.patterns.leaves(start, Kinds::ATTRIBUTE, Reach::All);
        let mut after = state;
        let advice = if is_known {
            message!(": it does not go with the attributes before it")
        } else if let Some(NearMiss { leaves, advice }) = near_miss(&model, name, &all) {
            // A misspelt attribute is not missing as well.
            let meant = self.derivatives.patterns.choice(leaves);
            let as_meant = self.derivatives.apply(Operation::TakeAnywhere(meant), state);
            after = self.derivatives.patterns.choice([state, as_meant]);
            advice
        } else if all.is_empty() {
            message!(", which has no attributes")
        } else {
            message!("; allowed: {}", listed(described(&model, &all)))
        };
        let owner = self.tree.name(self.tree.parent(attribute).unwrap_or(attribute));
        let message = message!("unexpected attribute {} on {}{}", name, owner, advice);
        self.out.violations.push(Violation::new(attribute, self.rule, Wording::whole(message)));
        after
    }

    /// The state as if the missing attributes were there.
    #[cold]
    fn report_missing(&mut self, element: NodeId, state: PatternId) -> PatternId {
        let Derivatives { model, patterns, .. } = &*self.derivatives;
        for leaves in missing(patterns, state, Goal::EndOfAttributes).unwrap_or_default() {
            let name = first_name(model, &leaves);
            let noun = if name.is_some() && described(model, &leaves).len() <= 2 { "the attribute " } else { "" };
            let message = message!("{} needs {}{}", self.tree.name(element), noun, any_of(model, &leaves));
            let missing = name.map(|name| format!("@{name}"));
            self.out
                .violations
                .push(Violation { missing, ..Violation::new(element, self.rule, Wording::whole(message)) });
        }
        self.derivatives.apply(Operation::ReplaceAttributes(EMPTY), state)
    }

    #[inline]
    fn add_keys(&mut self, value: Value<'_>, role: Option<KeyRole>) {
        let Some(role) = role else { return };
        let mut seen = hashbrown::HashSet::new();
        for item in value.items().filter(|item| item.text.len() == value.text.len() || seen.insert(item.text)) {
            let stored = self.out.store_key(item.text);
            self.out.keys.push(KeyUse {
                node: value.node,
                selected: None,
                role,
                constraint: self.constraint,
                table: self.constraint,
                scope: NodeId::DOCUMENT,
                value: stored.clone(),
                // A message then quotes this item, and not the whole list.
                fields: stored,
                message: None,
            });
        }
    }
}
