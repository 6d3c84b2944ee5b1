//! Walks a subtree without recursion, and finds the state of a stub from its ancestors.
//!
//! Apart from its siblings, an element is validated by all the patterns with its name in its parent's content. That is
//! exact unless its siblings decide among those patterns or depend on which one matches, and then it is out of reach.

use std::sync::{Arc, Mutex, PoisonError};

use hashbrown::HashMap;

use super::derivatives::{Among, Derivatives, Operation, Transition};
use super::element::ElementCheck;
use super::sequence::{Child, Parent, Sequence};
use super::values::ValueMatcher;
use super::wording::wrong_root;
use crate::model::message::message;
use crate::model::{Name, NodeId, NodeKind, OutOfReach, Step, Tree, ValidationResults, Violation, Visit, Wording};
use crate::validate::relaxng::model::Model;
use crate::validate::relaxng::patterns::{Kinds, NOT_ALLOWED, PatternId};
use crate::validate::rules::Division;
use crate::validate::{OrderViolations, Subject};

/// What all workers have of one schema.
pub(in crate::validate::relaxng) struct Shared {
    model: Arc<Model>,
    rule: Arc<str>,
    /// What finished workers have learned, so that the next document starts with it.
    spare: Mutex<Vec<Memory>>,
}

impl Shared {
    pub(in crate::validate::relaxng) fn new(model: Model, rule: Arc<str>) -> Self {
        Self { model: Arc::new(model), rule, spare: Mutex::default() }
    }
}

struct Memory {
    derivatives: Derivatives,
    matcher: ValueMatcher,
}

/// An element that is open.
struct Frame {
    node: NodeId,
    sequence: Sequence,
    /// The state of its parent before it, if it matters which of several patterns it matches.
    before: Option<PatternId>,
    first_violation: usize,
}

/// One worker's means of validating trees.
pub(in crate::validate::relaxng) struct Walker<'s> {
    shared: &'s Shared,
    constraint: u32,
    /// It is None only while the walker is dropped.
    memory: Option<Memory>,
    frames: Vec<Frame>,
    /// The latest stub of the current tree and its ancestors, each with its state after its start tag.
    stubs: Vec<(NodeId, PatternId)>,
    /// The stubs that go on in the next chunk, by their numbers.
    unfinished: HashMap<u32, Sequence>,
    order: OrderViolations,
}

impl<'s> Walker<'s> {
    pub(in crate::validate::relaxng) fn new(shared: &'s Shared, constraint: u32) -> Self {
        let spare = shared.spare.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let new =
            || Memory { derivatives: Derivatives::new(Arc::clone(&shared.model)), matcher: ValueMatcher::default() };
        let (frames, stubs, unfinished, order) = Default::default();
        Self { shared, constraint, memory: Some(spare.unwrap_or_else(new)), frames, stubs, unfinished, order }
    }

    pub(in crate::validate::relaxng) fn forget_tree(&mut self) {
        self.stubs.clear();
    }

    /// Whether the children that an open element has so far cannot be validated apart from it.
    pub(in crate::validate::relaxng) fn must_stay_whole(&mut self, tree: &Tree, element: NodeId) -> bool {
        let state = self.state_of_stub(tree, element);
        self.derivatives().patterns.kinds(state).has(Kinds::VALUES)
            || tree.child_elements(element).any(|child| self.by_name(tree, child, state).depends_on_siblings)
    }

    /// Whether some valid content of `parent` has `later` somewhere after `earlier`. None if `parent` is unknown.
    pub(in crate::validate::relaxng) fn may_follow(
        &mut self,
        tree: &Tree,
        parent: NodeId,
        earlier: Name,
        later: Name,
    ) -> Option<bool> {
        let start = Some(self.state_of_stub(tree, parent)).filter(|&start| start != NOT_ALLOWED)?;
        let [earlier, later] = [earlier, later].map(|name| {
            let id = self.shared.model.alphabet.id(name);
            self.derivatives().transition(start, id, Among::AllElements).candidates
        });
        Some(self.derivatives().may_follow(start, earlier, later))
    }

    /// Validates an element but for its place among its siblings. Of a stub it takes only the start tag.
    pub(in crate::validate::relaxng) fn element(
        &mut self,
        subject: Subject<'_, '_>,
        element: NodeId,
        out: &mut ValidationResults,
    ) -> Result<(), OutOfReach> {
        let tree = subject.tree;
        let first_violation = out.violations.len();
        self.make_room();
        let parent = tree.parent(element).unwrap_or(NodeId::DOCUMENT);
        let state = self.state_of_stub(tree, parent);
        let transition = self.by_name(tree, element, state);
        if transition.depends_on_siblings || (tree.has_placeholders(element) && !subject.is_stub(element)) {
            return Err(OutOfReach);
        }
        if parent == NodeId::DOCUMENT && transition.candidates == NOT_ALLOWED {
            let message = wrong_root(&self.shared.model, tree.name(element));
            out.violations.push(Violation::new(element, &self.shared.rule, Wording::whole(message)));
        }
        if subject.is_stub(element) {
            let state = self.start_tag(tree, element, transition, out);
            if self.derivatives().patterns.kinds(state).has(Kinds::VALUES) {
                return Err(OutOfReach);
            }
        } else {
            self.subtree(subject, element, transition, out);
        }
        self.give_up_if_exhausted(tree, element, &mut out.violations, first_violation);
        out.violations[first_violation..].sort_by_key(|violation| violation.node);
        Ok(())
    }

    /// Validates the order of the children that a stub has in this tree.
    pub(in crate::validate::relaxng) fn children(
        &mut self,
        subject: Subject<'_, '_>,
        stub: NodeId,
        out: &mut OrderViolations,
    ) {
        let tree = subject.tree;
        let Some(number) = tree.stub(stub) else { return };
        let (first_violation, first_unexpected) = (out.violations.len(), out.unexpected.len());
        let earlier = if subject.starts(stub) { None } else { self.unfinished.remove(&number) };
        let sequence = earlier.unwrap_or_else(|| Sequence::new(self.state_of_stub(tree, stub)));
        self.frames.push(Frame { node: stub, sequence, before: None, first_violation });
        for node in tree.children(stub) {
            // In a chunk, a placeholder stands for children that other chunks have, and a child counts where it ends.
            if subject.is_unfinished(node) || (subject.chunk.is_some() && tree.kind(node) == NodeKind::Placeholder) {
                continue;
            }
            if tree.kind(node) == NodeKind::Text {
                self.in_sequence(subject, |sequence, parent| sequence.text(parent, node));
            }
            for child in Child::each(tree, node) {
                self.make_room();
                self.in_sequence(subject, |sequence, parent| sequence.element(parent, child));
            }
        }
        if !subject.is_unfinished(stub) {
            self.in_sequence(subject, Sequence::end);
        }
        let frame = self.frames.pop().expect("it was pushed above");
        if subject.is_unfinished(stub) {
            self.unfinished.insert(number, frame.sequence);
        }
        out.violations.append(&mut self.order.violations);
        out.unexpected.append(&mut self.order.unexpected);
        if self.give_up_if_exhausted(tree, stub, &mut out.violations, first_violation) {
            out.unexpected.truncate(first_unexpected);
        }
    }

    #[inline]
    fn derivatives(&mut self) -> &mut Derivatives {
        &mut present(&mut self.memory).derivatives
    }

    #[inline]
    fn by_name(&mut self, tree: &Tree, element: NodeId, start_of_parent: PatternId) -> Transition {
        let name = self.shared.model.alphabet.id(tree.name(element));
        self.derivatives().transition(start_of_parent, name, Among::AllElements)
    }

    /// The state before the first child of the document node, or of an element whose start tag is validated elsewhere.
    fn state_of_stub(&mut self, tree: &Tree, stub: NodeId) -> PatternId {
        while self.stubs.pop_if(|&mut (open, _)| !tree.contains(open, stub)).is_some() {}
        let (known, mut state) = self.stubs.last().copied().unwrap_or((NodeId::DOCUMENT, self.shared.model.start));
        let way: Vec<NodeId> =
            std::iter::once(stub).chain(tree.ancestors(stub)).take_while(|&node| node != known).collect();
        for &node in way.iter().rev() {
            let transition = self.by_name(tree, node, state);
            state = self.start_tag(tree, node, transition, &mut ValidationResults::default());
            self.stubs.push((node, state));
        }
        state
    }

    #[inline]
    fn check<'c>(&'c mut self, tree: &'c Tree, out: &'c mut ValidationResults) -> ElementCheck<'c> {
        let Memory { derivatives, matcher } = present(&mut self.memory);
        ElementCheck { derivatives, matcher, tree, rule: &self.shared.rule, constraint: self.constraint, out }
    }

    /// The state after the start tag.
    #[inline]
    fn start_tag(
        &mut self,
        tree: &Tree,
        element: NodeId,
        Transition { candidates, content, .. }: Transition,
        out: &mut ValidationResults,
    ) -> PatternId {
        if candidates != NOT_ALLOWED && content == NOT_ALLOWED {
            let message = message!("{} cannot be used: its content in the schema is notAllowed", tree.name(element));
            out.violations.push(Violation::new(element, &self.shared.rule, Wording::whole(message)));
        }
        self.check(tree, out).attributes(element, content)
    }

    /// Gives the innermost open element's sequence to `action`.
    #[inline]
    fn in_sequence<T>(
        &mut self,
        subject: Subject<'_, '_>,
        action: impl FnOnce(&mut Sequence, &mut Parent<'_>) -> T,
    ) -> T {
        let Frame { node, sequence, .. } = self.frames.last_mut().expect("an element is open");
        let mut parent = Parent {
            derivatives: &mut present(&mut self.memory).derivatives,
            tree: subject.tree,
            node: *node,
            may_reject_records: subject.division == Division::Records && subject.tree.stub(*node).is_some(),
            rule: &self.shared.rule,
            out: &mut self.order,
        };
        action(sequence, &mut parent)
    }

    fn subtree(&mut self, subject: Subject<'_, '_>, top: NodeId, of_top: Transition, out: &mut ValidationResults) {
        let tree = subject.tree;
        tree.walk(top, |step| {
            match step {
                Step::Enter(node) if tree.kind(node) == NodeKind::Element => {
                    return self.enter(subject, node, (node == top).then_some(of_top), out);
                }
                Step::Enter(node) if tree.kind(node) == NodeKind::Text => {
                    self.in_sequence(subject, |sequence, parent| sequence.text(parent, node));
                    self.move_order_violations(out);
                }
                Step::Enter(_) => {}
                Step::Leave(_) => {
                    self.in_sequence(subject, Sequence::end);
                    self.move_order_violations(out);
                    let frame = self.frames.pop().expect("each element that is left was entered");
                    self.narrow(&frame, out);
                }
            }
            Visit::Past
        });
    }

    /// `given` is there for the top of the subtree, whose place is validated elsewhere.
    #[inline]
    fn enter(
        &mut self,
        subject: Subject<'_, '_>,
        node: NodeId,
        given: Option<Transition>,
        out: &mut ValidationResults,
    ) -> Visit {
        let tree = subject.tree;
        let mut before = None;
        let transition = if let Some(given) = given {
            given
        } else {
            self.make_room();
            if self.derivatives().is_exhausted() {
                return Visit::Past;
            }
            let child = Child { node, record: tree.record(node) };
            let (start, state, placed) = self.in_sequence(subject, |sequence, parent| {
                (sequence.start, sequence.state, sequence.element(parent, child))
            });
            self.move_order_violations(out);
            let is_one_of_several =
                |placed: Transition| self.derivatives().patterns.alternatives(placed.candidates).len() > 1;
            before = placed.is_some_and(is_one_of_several).then_some(state);
            placed.unwrap_or_else(|| self.by_name(tree, node, start))
        };
        let first_violation = out.violations.len();
        let state = self.start_tag(tree, node, transition, out);
        let mut frame = Frame { node, sequence: Sequence::new(state), before, first_violation };
        if self.derivatives().patterns.kinds(state).has(Kinds::VALUES)
            && tree.child_elements(node).next().is_none()
            && let Some(after) = self.check(tree, out).value(node, state)
        {
            frame.sequence.state = after;
            self.narrow(&frame, out);
            return Visit::Past;
        }
        self.frames.push(frame);
        Visit::Inside
    }

    /// Lets the parent go on from only those patterns that an element has matched. A faulty element counts for all.
    #[inline]
    fn narrow(&mut self, ended: &Frame, out: &ValidationResults) {
        if let (Some(before), Some(parent)) = (ended.before, self.frames.last_mut())
            && out.violations.len() == ended.first_violation
        {
            let derivatives = &mut present(&mut self.memory).derivatives;
            let matched = derivatives.completed(ended.sequence.state);
            parent.sequence.state = derivatives.apply(Operation::Take(matched), before);
        }
    }

    #[inline]
    fn move_order_violations(&mut self, out: &mut ValidationResults) {
        if !self.order.violations.is_empty() || !self.order.unexpected.is_empty() {
            out.violations.append(&mut self.order.violations);
            out.violations.extend(self.order.unexpected.drain(..).map(|unexpected| unexpected.violation));
        }
    }

    /// Prepares for one more element, and keeps the memory within its bound. No state may be held outside the walker.
    #[inline]
    fn make_room(&mut self) {
        self.derivatives().count_node();
        if self.derivatives().is_crowded() && !self.derivatives().is_exhausted() {
            self.forget_unused_states();
        }
    }

    #[cold]
    fn forget_unused_states(&mut self) {
        let Memory { derivatives, matcher } = present(&mut self.memory);
        let of_frames = self.frames.iter_mut().flat_map(|frame| frame.sequence.states().chain(&mut frame.before));
        derivatives.keep_only(of_frames.chain(self.unfinished.values_mut().flat_map(Sequence::states)));
        matcher.forget_states();
        self.stubs.clear();
    }

    /// Past a limit, one violation takes the place of those that were found since `first`, which may be wrong.
    #[inline]
    fn give_up_if_exhausted(
        &mut self,
        tree: &Tree,
        element: NodeId,
        violations: &mut Vec<Violation>,
        first: usize,
    ) -> bool {
        if !self.derivatives().is_exhausted() {
            return false;
        }
        violations.truncate(first);
        let message =
            message!("{} could not be checked: the schema can read its content in too many ways", tree.name(element));
        violations.push(Violation::new(element, &self.shared.rule, Wording::whole(message)));
        // Only a document that is one record has unfinished stubs, and it has now failed.
        for sequence in self.unfinished.values_mut() {
            *sequence = Sequence::new(NOT_ALLOWED);
        }
        self.forget_unused_states();
        true
    }
}

#[inline]
fn present(memory: &mut Option<Memory>) -> &mut Memory {
    memory.as_mut().expect("a walker has its memory until it is dropped")
}

impl Drop for Walker<'_> {
    fn drop(&mut self) {
        if let Some(memory) = self.memory.take().filter(|memory| !memory.derivatives.is_exhausted()) {
            self.shared.spare.lock().unwrap_or_else(PoisonError::into_inner).push(memory);
        }
    }
}
