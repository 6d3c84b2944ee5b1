//! Validates a subtree of XSD 1.0 with libxml2.
//!
//! In the walk, the order of an element's children is tried on the model first. If it is wrong, libxml2 gets the
//! repaired order, so it never skips a sibling. A child that was left out is validated afterwards by itself.

use std::collections::VecDeque;

use super::children::{Placed, repaired_children};
use super::cursor::{AncestorPath, Cursor, path_to};
use super::model_walk;
use super::subject::{Subject, detail, undeclared, unfit_children};
use super::tag::Start;
use super::workspace::Workspace;
use crate::libxml::{Diagnostic, ErrorKind};
use crate::model::message::message;
use crate::model::{Name, NodeId, NodeKind, OutOfReach, Tree, ValidationResults, Violation, Wording};
use crate::validate::xsd::content::{Matched, State};
use crate::validate::xsd::model::{Process, Typed};
use crate::validate::xsd::schema::{Assignment, Schema};

/// libxml2 must still get the tags of a child that is known to be valid, and words an error since it has no content.
/// That takes about as long as walking so many nodes.
const SMALLEST_SKIPPED_CHILD: usize = 32;

pub(super) struct Walk<'w, 's> {
    schema: &'s Schema,
    cursor: &'w mut Cursor<'s>,
    workspace: &'w mut Workspace<'s>,
    /// The rest of the walk, last first.
    tasks: Vec<Task>,
    deferred: VecDeque<Deferred>,
}

enum Task {
    Child(NodeId, Matched),
    /// A child that libxml2 may give to a wildcard where the model gives it to a declaration, or the other way round.
    Contested(NodeId, Matched),
    Filler(Name),
    End {
        node: NodeId,
        is_repaired: bool,
        first_violation: usize,
    },
}

/// What needs libxml2 to be moved elsewhere, and so waits for the end of the walk.
enum Deferred {
    Subtree(NodeId),
    /// Asks for libxml2's own words on the children of a node, for the violation at this position.
    Detail(NodeId, usize),
}

impl<'w, 's> Walk<'w, 's> {
    pub(super) fn new(cursor: &'w mut Cursor<'s>, workspace: &'w mut Workspace<'s>) -> Self {
        Self { schema: workspace.schema, cursor, workspace, tasks: Vec::new(), deferred: VecDeque::new() }
    }

    pub(super) fn subtree(mut self, top: Subject<'_>, out: &mut ValidationResults) -> Result<(), OutOfReach> {
        let tree = top.tree;
        self.walk(top, out)?;
        while let Some(job) = self.deferred.pop_front() {
            match job {
                Deferred::Subtree(node) => {
                    if let Some(subject) = self.workspace.subject(tree, node)
                        && self.walk(subject, out).is_err()
                    {
                        let wording = message!("{} could not be checked at this place", tree.name(node));
                        out.violations.push(subject.violation(node, Wording::whole(wording), None));
                    }
                }
                Deferred::Detail(node, violation) => {
                    let children = tree.child_elements(node).map(|child| tree.name(child));
                    out.violations[violation].detail =
                        self.cursor.validate_children(&self.path(tree, node), children).as_ref().map(detail);
                }
            }
        }
        Ok(())
    }

    pub(super) fn start_tag(mut self, subject: Subject<'_>, out: &mut ValidationResults) -> Result<(), OutOfReach> {
        self.arrive(subject, out)?;
        self.cursor.context.end();
        self.report_failure(subject, out);
        Ok(())
    }

    /// Remembers an element that has ended, unless it has a violation. A wrong value leaves nothing to learn.
    #[inline]
    fn learn(&mut self, subject: Subject<'_>, first_violation: usize, out: &ValidationResults) {
        if self.workspace.wants_to_learn
            && out.violations.len() == first_violation
            && self.deferred.is_empty()
            && self.cursor.context.failure().is_none()
            && !self.may_be_unseen(subject)
        {
            self.workspace.learn(subject);
        }
    }

    /// Whether libxml2 may have given the element, or an ancestor, to a wildcard where the model chose a declaration.
    /// Its silence then says nothing about that declaration.
    fn may_be_unseen(&self, Subject { tree, node, .. }: Subject<'_>) -> bool {
        let children = std::iter::once(node).chain(tree.ancestors(node));
        children.zip(tree.ancestors(node)).any(|(child, parent)| {
            let typed = self.workspace.typed.of(parent);
            typed.is_some_and(|typed| self.schema.automaton(typed.type_id).is_contested(tree.name(child)))
        })
    }

    fn path(&self, tree: &Tree, node: NodeId) -> AncestorPath {
        let upwards = std::iter::once(node).chain(tree.ancestors(node));
        path_to(self.schema, tree, upwards.map_while(|node| Some((node, self.workspace.typed.of(node)?))))
    }

    /// Moves libxml2 to the element and gives it the start tag.
    fn arrive(&mut self, subject: Subject<'_>, out: &mut ValidationResults) -> Result<Start, OutOfReach> {
        if !self.cursor.move_to(&self.path(subject.tree, subject.node)) {
            return Err(OutOfReach);
        }
        match subject.start(&mut self.cursor.context, &mut self.workspace.values, out) {
            Start::Refused(_) => {
                self.cursor.restart();
                Err(OutOfReach)
            }
            start => Ok(start),
        }
    }

    fn walk(&mut self, top: Subject<'_>, out: &mut ValidationResults) -> Result<(), OutOfReach> {
        let first_violation = out.violations.len();
        let start = self.arrive(top, out)?;
        self.content(top, start, first_violation, out);
        while let Some(task) = self.tasks.pop() {
            let refusal = match task {
                Task::Child(node, matched) => self.child(top.tree, node, matched, out).map(|error| (node, error)),
                Task::Contested(node, matched) => {
                    model_walk::child(self.workspace, top.tree, node, matched, out);
                    self.cursor.feed_empty(top.tree.name(node)).filter(is_refusal).map(|error| (node, error))
                }
                Task::Filler(name) => self.cursor.feed_empty(name).filter(is_refusal).map(|error| (top.node, error)),
                Task::End { node, is_repaired, first_violation } => {
                    self.end(top.tree, node, is_repaired, out);
                    if !is_repaired && let Some(subject) = self.workspace.subject(top.tree, node) {
                        self.learn(subject, first_violation, out);
                    }
                    None
                }
            };
            if let Some((node, error)) = refusal {
                self.resume(top.tree, node, &error, out);
            }
        }
        self.report_failure(top, out);
        Ok(())
    }

    fn report_failure(&mut self, subject: Subject<'_>, out: &mut ValidationResults) {
        if let Some(failure) = self.cursor.context.failure() {
            let wording = message!("{} could not be checked: libxml2 gave up on it", subject.tree.name(subject.node));
            out.violations.push(subject.violation(subject.node, Wording::whole(wording), Some(failure)));
            self.cursor.restart();
        }
    }

    /// Validates a child, or as much of it as is not left on the stack. It gives libxml2's refusal to take it at all.
    #[inline(always)]
    fn child(
        &mut self,
        tree: &Tree,
        node: NodeId,
        matched: Matched,
        out: &mut ValidationResults,
    ) -> Option<Diagnostic> {
        let first_violation = out.violations.len();
        if let Matched::Element(id) = matched
            && let Some(simple) = self.schema.model.plain_value(id)
            && tree.is_leaf(node)
        {
            let typed = Typed { element: Some(id), type_id: self.schema.model[id].type_id };
            self.workspace.typed.set(node, typed);
            let subject = Subject { schema: self.schema, tree, node, typed };
            if let Some(start) =
                subject.validate_leaf(simple, &mut self.cursor.context, &mut self.workspace.values, out)
            {
                return self.content(subject, start, first_violation, out);
            }
            self.learn(subject, first_violation, out);
            return None;
        }
        match self.workspace.assignment(tree, node, matched) {
            // libxml2 does not let `xsi:type` satisfy a strict wildcard, as the standard does.
            Assignment::Typed(typed) if typed.element.is_some() || matched != Matched::Wildcard(Process::Strict) => {
                let may_be_known = tree.size(node) >= SMALLEST_SKIPPED_CHILD
                    && self.workspace.miss.is_none_or(|miss| !tree.contains(node, miss.node()));
                if may_be_known && self.workspace.accept(tree, node, self.schema.as_declared(typed), out) {
                    return self.cursor.feed_empty(tree.name(node)).filter(is_refusal);
                }
                self.workspace.typed.set(node, typed);
                let subject = Subject { schema: self.schema, tree, node, typed };
                let start = subject.start(&mut self.cursor.context, &mut self.workspace.values, out);
                self.content(subject, start, first_violation, out)
            }
            _ => {
                let error = self.cursor.feed_empty(tree.name(node));
                self.defer(tree, node, matched, error.as_ref(), out);
                error.filter(is_refusal)
            }
        }
    }

    fn defer(
        &mut self,
        tree: &Tree,
        node: NodeId,
        matched: Matched,
        error: Option<&Diagnostic>,
        out: &mut ValidationResults,
    ) {
        match self.workspace.assignment(tree, node, matched) {
            Assignment::Typed(typed) => {
                self.workspace.typed.set(node, typed);
                self.deferred.push_back(Deferred::Subtree(node));
            }
            Assignment::Undeclared => out.violations.push(undeclared(self.schema, tree, node, error)),
            Assignment::Skipped => {}
        }
    }

    fn content(
        &mut self,
        subject: Subject<'_>,
        start: Start,
        first_violation: usize,
        out: &mut ValidationResults,
    ) -> Option<Diagnostic> {
        let Subject { tree, node, typed, .. } = subject;
        match (start, &self.schema.model[typed.type_id].simple) {
            (Start::Accepted, Some(simple)) if tree.child_elements(node).next().is_none() => {
                subject.end_with_value(simple, &mut self.cursor.context, &mut self.workspace.values, out);
                self.learn(subject, first_violation, out);
            }
            (Start::Accepted, Some(_)) => {
                self.repair_children(subject, out);
                self.cursor.context.end();
            }
            (Start::Accepted, None) => self.plan_children(subject, first_violation, out),
            (Start::Nil, _) => {
                // Any content draws the same error.
                self.cursor.context.text(if subject.has_content() { "content" } else { "" });
                self.end(tree, node, false, out);
                self.learn(subject, first_violation, out);
            }
            (Start::Halted, _) => _ = self.cursor.context.end(),
            (Start::Refused(error), _) => {
                self.cursor.context.end();
                self.deferred.push_back(Deferred::Subtree(node));
                return Some(error);
            }
        }
        None
    }

    /// Validates the text among the children, and puts the children and the end tag on the stack.
    #[inline]
    fn plan_children(&mut self, subject: Subject<'_>, first_violation: usize, out: &mut ValidationResults) {
        let Subject { tree, node, typed, .. } = subject;
        let (automaton, bottom) = (self.schema.automaton(typed.type_id), self.tasks.len());
        let (mut state, mut all_fit, mut has_words) = (State::start(), true, false);
        for member in tree.members(node) {
            match tree.kind(member) {
                NodeKind::Element if all_fit => match automaton.step(&mut state, tree.name(member)) {
                    Some(matched) => self.tasks.push(self.task_for(subject, member, matched)),
                    None => all_fit = false,
                },
                NodeKind::Text => has_words |= !tree.is_white_space(member),
                _ => {}
            }
        }
        if subject.preset().is_some() {
            self.cursor.context.text(tree.text(node));
        } else if (has_words || automaton.is_empty()) && !self.schema.model[typed.type_id].is_mixed {
            self.cursor.context.text(subject.stray_text().unwrap_or_default());
            out.violations.extend(self.cursor.context.errors().drain(..).map(|error| subject.violation_of(&error)));
        }
        let is_repaired = !all_fit || !automaton.can_end(&state);
        if is_repaired {
            self.tasks.truncate(bottom);
            self.repair_children(subject, out);
        }
        self.tasks.push(Task::End { node, is_repaired, first_violation });
        self.tasks[bottom..].reverse();
    }

    /// Reports what is wrong with the order of the children, and adds tasks for the order as repaired.
    #[cold]
    fn repair_children(&mut self, subject: Subject<'_>, out: &mut ValidationResults) {
        let first_violation = out.violations.len();
        let children = repaired_children(subject, &mut self.workspace.routes, out);
        if out.violations.len() > first_violation {
            self.deferred.push_back(Deferred::Detail(subject.node, first_violation));
        }
        for placed in children {
            match placed {
                Placed::Child(child, matched) => self.tasks.push(self.task_for(subject, child, matched)),
                Placed::Filler(name) => self.tasks.push(Task::Filler(name)),
                Placed::Dropped(child, matched) => self.defer(subject.tree, child, matched, None, out),
            }
        }
    }

    #[inline]
    fn task_for(&self, parent: Subject<'_>, child: NodeId, matched: Matched) -> Task {
        let (type_id, name) = (parent.typed.type_id, parent.tree.name(child));
        let is_contested = self.schema.automaton(type_id).is_contested(name)
            && self.schema.match_by_name(type_id, name).is_err()
            && !self.schema.model.has_foreign_patterns;
        if is_contested { Task::Contested(child, matched) } else { Task::Child(child, matched) }
    }

    #[inline]
    fn end(&mut self, tree: &Tree, node: NodeId, is_repaired: bool, out: &mut ValidationResults) {
        let error = self.cursor.context.end().filter(|_| !is_repaired);
        if let Some((error, subject)) = error.and_then(|error| Some((error, self.workspace.subject(tree, node)?))) {
            out.violations.push(subject.violation_of(&error));
        }
    }

    /// libxml2 has refused a child that the model took, and would skip its siblings: they are validated apart.
    #[cold]
    fn resume(&mut self, tree: &Tree, refused: NodeId, error: &Diagnostic, out: &mut ValidationResults) {
        while let Some(task) = self.tasks.pop() {
            match task {
                Task::Child(node, matched) => self.defer(tree, node, matched, None, out),
                Task::Contested(node, matched) => model_walk::child(self.workspace, tree, node, matched, out),
                Task::Filler(_) => {}
                Task::End { node, is_repaired, .. } => {
                    let violation =
                        Violation::new(refused, &self.schema.rule, Wording::whole(unfit_children(tree.name(node))));
                    if !is_repaired {
                        out.violations.push(Violation { detail: Some(detail(error)), ..violation });
                    }
                    self.cursor.context.end();
                    return;
                }
            }
        }
    }
}

fn is_refusal(error: &Diagnostic) -> bool {
    error.kind() == ErrorKind::Children
}
