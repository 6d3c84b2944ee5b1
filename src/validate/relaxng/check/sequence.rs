//! Validates the order of an element's children, and goes on after a fault so that it causes no others.
//!
//! The children of a large element come in chunks, and its findings must be those of a small one. So nothing here looks
//! ahead. After an unexpected child the state allows each likely reading of it, and what seems to be missing is reported
//! only when it is clear that it does not come later. Only among records, which are never cut apart from their siblings,
//! the next siblings decide whether a record or its neighbour is at fault.

use std::sync::Arc;

use super::derivatives::{Among, Derivatives, Operation, Transition};
use super::needs::{Goal, Missing, missing};
use super::wording::{NearMiss, any_of, expected_there, first_name, near_miss};
use crate::model::message::{Message, message};
use crate::model::{Name, NodeId, NodeKind, Tree, Violation, Wording};
use crate::validate::relaxng::patterns::{Kinds, NOT_ALLOWED, PatternId, Reach, TEXT};
use crate::validate::{OrderViolations, Unexpected};

/// What was missing so many faults ago is taken not to come any more.
const MOST_GAPS: usize = 8;

/// The element whose children are validated, and where its violations go.
pub(super) struct Parent<'p> {
    pub derivatives: &'p mut Derivatives,
    pub tree: &'p Tree,
    pub node: NodeId,
    /// Whether a child that is a record can be rejected by itself.
    pub may_reject_records: bool,
    pub rule: &'p Arc<str>,
    pub out: &'p mut OrderViolations,
}

/// A child element, or one of the records behind a placeholder.
#[derive(Clone, Copy)]
pub(super) struct Child {
    pub node: NodeId,
    pub record: Option<u32>,
}

impl Child {
    /// The children that a node stands for.
    pub(super) fn each(tree: &Tree, node: NodeId) -> impl Iterator<Item = Self> + use<> {
        let element = (tree.kind(node) == NodeKind::Element).then(|| Self { node, record: tree.record(node) });
        element.into_iter().chain(tree.placeholder_records(node).map(move |record| Self { node, record: Some(record) }))
    }

    fn later(self, tree: &Tree) -> impl Iterator<Item = Self> {
        let rest = self.record.map_or(0..0, |record| record + 1..tree.placeholder_records(self.node).end);
        let in_placeholder = rest.map(move |record| Self { record: Some(record), ..self });
        in_placeholder.chain(tree.later_siblings(self.node).flat_map(|sibling| Self::each(tree, sibling)))
    }
}

/// Children that should have come before another.
struct Gap {
    missing: Vec<Missing>,
    before: Name,
    /// The state if that other child has merely come too early.
    if_early: PatternId,
    /// One of them has come since, and was reported as out of order.
    is_out_of_order: bool,
}

pub(super) struct Sequence {
    /// The state before the first child.
    pub start: PatternId,
    pub state: PatternId,
    /// The latest child element that had a place.
    previous: Option<Name>,
    follows_text: bool,
    gaps: Vec<Gap>,
}

impl Sequence {
    #[inline]
    pub(super) fn new(start: PatternId) -> Self {
        Self { start, state: start, previous: None, follows_text: false, gaps: Vec::new() }
    }

    pub(super) fn states(&mut self) -> impl Iterator<Item = &mut PatternId> {
        [&mut self.start, &mut self.state].into_iter().chain(self.gaps.iter_mut().map(|gap| &mut gap.if_early))
    }

    /// Takes a child element. If that has a place, it returns the transition that it has made.
    #[inline]
    pub(super) fn element(&mut self, parent: &mut Parent<'_>, child: Child) -> Option<Transition> {
        let name = parent.tree.name(child.node);
        let transition =
            parent.derivatives.transition(self.state, parent.derivatives.model.alphabet.id(name), Among::NextElements);
        let is_stray = parent.may_reject_records && self.is_stray(parent, child, transition.after);
        self.follows_text = false;
        if transition.after == NOT_ALLOWED || is_stray {
            if self.start != NOT_ALLOWED {
                self.recover(parent, child, is_stray);
            }
            return None;
        }
        if let Some((gap, position)) = self.gap_for(parent, transition.candidates, true) {
            self.gaps[gap].missing.remove(position);
        }
        (self.state, self.previous) = (transition.after, Some(name));
        Some(transition)
    }

    /// Takes a text node. Those that only comments part are one text.
    #[inline]
    pub(super) fn text(&mut self, parent: &mut Parent<'_>, node: NodeId) {
        if parent.tree.is_white_space(node) || std::mem::replace(&mut self.follows_text, true) {
            return;
        }
        match parent.derivatives.apply(Operation::Take(TEXT), self.state) {
            NOT_ALLOWED if self.ignores_text(parent) => {}
            NOT_ALLOWED => self.unexpected_text(parent, node),
            after => self.state = after,
        }
    }

    #[inline]
    pub(super) fn end(&mut self, parent: &mut Parent<'_>) {
        let is_complete = parent.derivatives.patterns.is_nullable(self.state) || self.ignores_text(parent);
        if !is_complete || !self.gaps.is_empty() {
            self.report_rest(parent, is_complete);
        }
    }

    /// Whether the element is unknown, or must hold a value and was reported for its child elements.
    fn ignores_text(&self, parent: &Parent<'_>) -> bool {
        let kinds = parent.derivatives.patterns.kinds(self.start);
        self.start == NOT_ALLOWED || (kinds.has(Kinds::VALUES) && !kinds.has(Kinds::ELEMENT))
    }

    /// Whether a record and its neighbour disagree, and all is well without this child. `after` is the state after it.
    fn is_stray(&self, parent: &mut Parent<'_>, child: Child, after: PatternId) -> bool {
        if after != NOT_ALLOWED && child.record.is_some() {
            return false;
        }
        let tree = parent.tree;
        let mut later = child.later(tree);
        let Some(next) = later.next().filter(|next| child.record.or(next.record).is_some()) else { return false };
        let name = parent.derivatives.model.alphabet.id(tree.name(next.node));
        let mut fits = |state| parent.derivatives.transition(state, name, Among::NextElements).after != NOT_ALLOWED;
        // A child that has a place gives way only to several records, or if it comes again right after one.
        let is_outweighed = |second: Child| second.record.is_some() || tree.name(second.node).is(tree.name(child.node));
        fits(self.state) && (after == NOT_ALLOWED || (!fits(after) && later.next().is_some_and(is_outweighed)))
    }

    /// The latest gap that one of these leaves would fill, and the position of what it fills there.
    #[inline]
    fn gap_for(&self, parent: &Parent<'_>, leaves: PatternId, only_out_of_order: bool) -> Option<(usize, usize)> {
        let is_filled =
            |missing: &Missing| missing.iter().any(|&leaf| parent.derivatives.patterns.is_among(leaf, leaves));
        let mut gaps = self.gaps.iter().enumerate().rev().filter(|(_, gap)| gap.is_out_of_order || !only_out_of_order);
        gaps.find_map(|(number, gap)| Some((number, gap.missing.iter().position(is_filled)?)))
    }

    /// Adds what an operation makes of `from` to what the state allows.
    fn allow(&mut self, derivatives: &mut Derivatives, operation: Operation, from: PatternId) {
        let other = derivatives.apply(operation, from);
        self.state = derivatives.patterns.choice([self.state, other]);
    }

    #[cold]
    fn recover(&mut self, parent: &mut Parent<'_>, child: Child, is_stray: bool) {
        let name = parent.tree.name(child.node);
        let id = parent.derivatives.model.alphabet.id(name);
        let leaves = parent.derivatives.transition(self.start, id, Among::AllElements).candidates;
        if leaves == NOT_ALLOWED {
            let reason = self.without_place(parent.derivatives, name);
            return parent.unexpected(child, reason);
        }
        let is_rejected = parent.may_reject_records && child.record.is_some();
        let is_repeated = self.previous.is_some_and(|previous| previous.is(name));
        if !is_stray
            && !is_rejected
            && let Some((gap, position)) = self.gap_for(parent, leaves, false)
        {
            return self.fill_gap(parent, child, leaves, gap, position);
        }
        // One child too many is likelier than several that are missing.
        let is_likely = |missing: &Vec<Missing>| !is_repeated || missing.len() == 1;
        match missing(&parent.derivatives.patterns, self.state, Goal::Child(leaves)) {
            Some(missing) if !is_stray && is_likely(&missing) => {
                let if_early = parent.derivatives.apply(Operation::TakeAnywhere(leaves), self.state);
                self.gaps.push(Gap { missing, before: name, if_early, is_out_of_order: false });
                if self.gaps.len() > MOST_GAPS {
                    parent.report_gap(&self.gaps.remove(0));
                }
                self.state = parent.derivatives.apply(Operation::SkipTo(leaves), self.state);
                self.previous = Some(name);
            }
            _ => {
                let reason = self.at_wrong_place(parent.derivatives, name, leaves);
                parent.unexpected(child, reason);
                // The child is not missing as well, and its siblings may go on from its place.
                if !is_rejected && is_stray {
                    self.allow(parent.derivatives, Operation::TakeAnywhere(leaves), self.state);
                } else if !is_rejected && !is_repeated {
                    self.allow(parent.derivatives, Operation::SkipTo(leaves), self.start);
                }
            }
        }
    }

    /// Takes a child that was missing earlier. The children of one gap are one fault.
    fn fill_gap(&mut self, parent: &mut Parent<'_>, child: Child, leaves: PatternId, gap: usize, position: usize) {
        let gap = &mut self.gaps[gap];
        gap.missing.remove(position);
        if !std::mem::replace(&mut gap.is_out_of_order, true) {
            let name = parent.tree.name(child.node);
            let message = message!("{} is out of order: {} needs {} before {}", name, parent.name(), name, gap.before);
            parent.misplaced(child, message);
        }
        let if_early = gap.if_early;
        self.allow(parent.derivatives, Operation::SkipTo(leaves), if_early);
    }

    /// Why a child has no place at all. A misspelt one is not missing as well.
    fn without_place(&mut self, derivatives: &mut Derivatives, name: Name) -> Message {
        let kinds = derivatives.patterns.kinds(self.start);
        if !kinds.has(Kinds::ELEMENT) {
            return message!(
                ", which {}",
                if kinds.has(Kinds::TEXT | Kinds::VALUES) { "holds only text" } else { "must be empty" }
            );
        }
        let among = |state, reach| {
            near_miss(&derivatives.model, name, &derivatives.patterns.leaves(state, Kinds::ELEMENT, reach))
        };
        let Some(NearMiss { leaves, advice }) =
            among(self.state, Reach::First).or_else(|| among(self.start, Reach::All))
        else {
            return expected_there(derivatives, self.state);
        };
        let meant = derivatives.patterns.choice(leaves);
        self.allow(derivatives, Operation::SkipTo(meant), self.state);
        advice
    }

    /// Why a child has no place after the previous one. `leaves` are the patterns with its name.
    fn at_wrong_place(&self, derivatives: &mut Derivatives, name: Name, leaves: PatternId) -> Message {
        // It could stand here, but the records after it could not.
        if derivatives.apply(Operation::Take(leaves), self.state) != NOT_ALLOWED {
            return message!(" at this place");
        }
        if let Some(previous) = self.previous {
            let id = derivatives.model.alphabet.id(previous);
            let of_previous = derivatives.transition(self.start, id, Among::AllElements).candidates;
            let mut may_follow = |first, second| derivatives.may_follow(self.start, first, second);
            if !may_follow(leaves, leaves) && previous.is(name) {
                return message!(", which holds at most 1 of them");
            } else if !may_follow(of_previous, leaves) && may_follow(leaves, of_previous) {
                return message!(" at this place; it goes before {}", previous);
            } else if !may_follow(of_previous, leaves) {
                return message!(", which holds either {} or {}, not both", previous, name);
            }
        }
        message!(" at this place{}", expected_there(derivatives, self.state))
    }

    #[cold]
    fn unexpected_text(&mut self, parent: &mut Parent<'_>, node: NodeId) {
        let kinds = parent.derivatives.patterns.kinds(self.start);
        let reason = if kinds.has(Kinds::TEXT | Kinds::VALUES) {
            message!(" at this place{}", expected_there(parent.derivatives, self.state))
        } else {
            message!(", which {}", if kinds.has(Kinds::ELEMENT) { "holds only elements" } else { "must be empty" })
        };
        let text = parent.tree.text(node).trim_ascii();
        let message = message!("unexpected text {} in {}{}", Message::value(text), parent.name(), reason);
        let violation = Violation::new(node, parent.rule, Wording::whole(message));
        parent.out.violations.push(Violation { value: Some(text.to_owned()), ..violation });
        self.allow(parent.derivatives, Operation::SkipTo(TEXT), self.state);
    }

    #[cold]
    fn report_rest(&self, parent: &mut Parent<'_>, is_complete: bool) {
        for gap in &self.gaps {
            parent.report_gap(gap);
        }
        if is_complete {
            return;
        }
        for leaves in missing(&parent.derivatives.patterns, self.state, Goal::End).unwrap_or_default() {
            if !self.gaps.iter().any(|gap| gap.is_out_of_order && gap.missing.contains(&leaves)) {
                parent.report_missing(&leaves, None);
            }
        }
    }
}

impl Parent<'_> {
    fn name(&self) -> Name {
        self.tree.name(self.node)
    }

    fn unexpected(&mut self, child: Child, reason: Message) {
        self.misplaced(child, message!("unexpected {} in {}{}", self.tree.name(child.node), self.name(), reason));
    }

    fn misplaced(&mut self, child: Child, message: Message) {
        let violation = Violation::new(child.node, self.rule, Wording::whole(message));
        self.out.unexpected.push(Unexpected { violation, record: child.record });
    }

    fn report_gap(&mut self, gap: &Gap) {
        for leaves in &gap.missing {
            self.report_missing(leaves, Some(gap.before));
        }
    }

    fn report_missing(&mut self, leaves: &[PatternId], before: Option<Name>) {
        let model = &self.derivatives.model;
        let place = before.map(|next| format!(" before {next}")).unwrap_or_default();
        let message = message!("{} needs {}{}", self.name(), any_of(model, leaves), place);
        let missing = first_name(model, leaves).map(|name| name.to_string());
        self.out
            .violations
            .push(Violation { missing, ..Violation::new(self.node, self.rule, Wording::whole(message)) });
    }
}
