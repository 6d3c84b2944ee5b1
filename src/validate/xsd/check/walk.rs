//! Validates a subtree. Where its structures are known already, that is all; otherwise it is walked with libxml2.
//!
//! In the walk, the order of an element's children is tried on the model first. If it is wrong, libxml2 gets the
//! repaired order, so it never skips a sibling. A child that was left out is validated afterwards by itself.

use std::collections::VecDeque;

use super::cursor::{AncestorPath, Cursor, path_to};
use super::keys::{Keys, Search};
use super::learn;
use super::scan::{Miss, Scan};
use super::subject::{Subject, detail, undeclared, unfit_children};
use super::tag::Start;
use super::types::Types;
use crate::libxml::{Diagnostic, ErrorKind};
use crate::model::message::message;
use crate::model::{Name, NodeId, NodeKind, OutOfReach, Tree, ValidationResults, Violation, Wording};
use crate::validate::datatypes::Values;
use crate::validate::xsd::content::{Change, Matched, Misplacement, Parent, Run, State, diagnose, repair};
use crate::validate::xsd::model::Process;
use crate::validate::xsd::model::Typed;
use crate::validate::xsd::schema::{Assignment, Schema};
use crate::validate::xsd::structures::Structures;

/// libxml2 must still get the tags of a child that is known to be valid, and words an error since it has no content.
/// That takes about as long as walking so many nodes.
const SMALLEST_SKIPPED_CHILD: usize = 32;

/// One worker's means of validating trees against a schema. It keeps its place from one call to the next.
pub(crate) struct Validator<'s> {
    schema: &'s Schema,
    pub(super) cursor: Cursor<'s>,
    values: Values,
    keys: Keys,
    typed: Types,
    /// The rest of the walk, last first.
    tasks: Vec<Task>,
    deferred: VecDeque<Deferred>,
    structures: Structures,
    /// Why the latest scan of known structures failed.
    miss: Option<Miss>,
    /// Whether the structures that libxml2 accepts after that miss are remembered.
    is_learning: bool,
}

/// How the latest subtree of one tree is declared. The next is mostly a sibling of the same name.
#[derive(Default)]
pub(crate) struct Siblings(Option<Sibling>);

#[derive(Clone, Copy)]
struct Sibling {
    parent: Option<NodeId>,
    name: Name,
    declared: Typed,
}

enum Task {
    Child(NodeId, Matched),
    Filler(Name),
    End { node: NodeId, is_repaired: bool, first_violation: usize },
}

/// What needs libxml2 to be moved elsewhere, and so waits for the end of the walk.
enum Deferred {
    Subtree(NodeId),
    /// Asks for libxml2's own words on the children of a node, for the violation at this position.
    Detail(NodeId, usize),
}

impl<'s> Validator<'s> {
    pub(crate) fn new(schema: &'s Schema) -> Self {
        Self {
            schema,
            cursor: Cursor::new(schema),
            values: Values::default(),
            keys: Keys::default(),
            typed: Types::default(),
            tasks: Vec::new(),
            deferred: VecDeque::new(),
            structures: schema.spare_structures.take(),
            miss: None,
            is_learning: false,
        }
    }

    /// Validates an element's attributes and whole content, but not its place among its siblings. Violations come in
    /// document order. It is out of reach if the siblings decide which declaration applies.
    pub(crate) fn check_subtree(
        &mut self,
        tree: &Tree,
        node: NodeId,
        out: &mut ValidationResults,
    ) -> Result<(), OutOfReach> {
        self.check_next(&mut Siblings::default(), tree, node, out)
    }

    /// As [`Self::check_subtree`], for one of many subtrees of a tree.
    pub(crate) fn check_next(
        &mut self,
        siblings: &mut Siblings,
        tree: &Tree,
        node: NodeId,
        out: &mut ValidationResults,
    ) -> Result<(), OutOfReach> {
        if tree.has_placeholders(node) {
            return Err(OutOfReach);
        }
        let (parent, name, has_identities) =
            (tree.parent(node), tree.name(node), !self.schema.model.identities.is_empty());
        let declared =
            siblings.0.filter(|latest| latest.parent == parent && latest.name == name).map(|latest| latest.declared);
        if declared.is_some_and(|declared| self.accept(tree, node, declared, out)) {
            return Ok(());
        }
        let first_violation = out.violations.len();
        let Some(subject) = self.locate(tree, node, tree.size(node), out)? else { return Ok(()) };
        self.deferred.clear();
        let is_scanned = declared.is_some();
        let declared = self.schema.as_declared(subject.typed);
        // Identity constraints need the types of the ancestors, and an undeclared element must name a type of its own.
        siblings.0 = (!has_identities && declared.element.is_some()).then_some(Sibling { parent, name, declared });
        if is_scanned || !self.accept(tree, node, declared, out) {
            self.typed.set(node, subject.typed);
            self.walk(subject, out)?;
        }
        while let Some(job) = self.deferred.pop_front() {
            match job {
                Deferred::Subtree(node) => {
                    if let Some(subject) = self.subject(tree, node)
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
        out.violations[first_violation..].sort_by_key(|violation| violation.node);
        self.keys.check(
            Search { top: subject, typed: &self.typed, is_stub: false },
            first_violation,
            &mut self.values,
            out,
        )
    }

    /// Validates an element whose children are validated apart: its attributes, and its keys where it is selected itself.
    /// It is out of reach if its value, its being nil or a key depends on what lies in it.
    pub(crate) fn check_stub(
        &mut self,
        tree: &Tree,
        node: NodeId,
        out: &mut ValidationResults,
    ) -> Result<(), OutOfReach> {
        let first_violation = out.violations.len();
        let Some(subject) = self.locate(tree, node, 1, out)? else { return Ok(()) };
        let is_childless = self.schema.automaton(subject.typed.type_id).is_empty();
        if is_childless || subject.preset().is_some() || self.schema.is_nil(tree, node) {
            return Err(OutOfReach);
        }
        self.arrive(subject, out)?;
        self.cursor.context.end();
        self.report_failure(subject, out);
        self.keys.check(
            Search { top: subject, typed: &self.typed, is_stub: true },
            first_violation,
            &mut self.values,
            out,
        )
    }

    /// Whether the element is known to be valid, without libxml2.
    #[inline]
    fn accept(&mut self, tree: &Tree, node: NodeId, declared: Typed, out: &mut ValidationResults) -> bool {
        let types = if self.schema.model.identities.is_empty() { None } else { Some(&mut self.typed) };
        let mut scan =
            Scan { schema: self.schema, tree, structures: &mut self.structures, values: &mut self.values, types, out };
        let Err(miss) = scan.accept(node, declared) else {
            self.structures.count_hit();
            return true;
        };
        self.miss = Some(miss);
        self.is_learning = matches!(miss, Miss::Structure(_)) && self.structures.count_miss();
        false
    }

    /// Remembers an element that has ended, unless it has a violation. A wrong value leaves nothing to learn.
    #[inline]
    fn learn(&mut self, subject: Subject<'_>, first_violation: usize, out: &ValidationResults) {
        if self.is_learning
            && out.violations.len() == first_violation
            && self.deferred.is_empty()
            && self.cursor.context.failure().is_none()
            && !self.may_be_unseen(subject)
        {
            learn::learn(&mut self.structures, subject);
        }
    }

    /// Whether libxml2 may have given the element, or an ancestor, to a wildcard where the model chose a declaration.
    /// Its silence then says nothing about that declaration.
    fn may_be_unseen(&self, Subject { tree, node, .. }: Subject<'_>) -> bool {
        let children = std::iter::once(node).chain(tree.ancestors(node));
        children.zip(tree.ancestors(node)).any(|(child, parent)| {
            let typed = self.typed.of(parent);
            typed.is_some_and(|typed| self.schema.automaton(typed.type_id).is_contested(tree.name(child)))
        })
    }

    /// Notes what the node and its ancestors are validated by. So many `nodes` will be walked.
    fn locate<'t>(
        &mut self,
        tree: &'t Tree,
        node: NodeId,
        nodes: usize,
        out: &mut ValidationResults,
    ) -> Result<Option<Subject<'t>>, OutOfReach>
    where
        's: 't,
    {
        let (assignment, ancestry) = self.schema.locate(tree, node)?;
        if assignment == Assignment::Undeclared {
            out.violations.push(undeclared(self.schema, tree, node, None));
        }
        self.typed.start(node, nodes, ancestry);
        Ok(self.subject(tree, node))
    }

    #[inline]
    fn subject<'t>(&self, tree: &'t Tree, node: NodeId) -> Option<Subject<'t>>
    where
        's: 't,
    {
        self.typed.of(node).map(|typed| Subject { schema: self.schema, tree, node, typed })
    }

    fn path(&self, tree: &Tree, node: NodeId) -> AncestorPath {
        let upwards = std::iter::once(node).chain(tree.ancestors(node));
        path_to(self.schema, tree, upwards.map_while(|node| Some((node, self.typed.of(node)?))))
    }

    /// Moves libxml2 to the element and gives it the start tag.
    fn arrive(&mut self, subject: Subject<'_>, out: &mut ValidationResults) -> Result<Start, OutOfReach> {
        if !self.cursor.move_to(&self.path(subject.tree, subject.node)) {
            return Err(OutOfReach);
        }
        match subject.start(&mut self.cursor.context, &mut self.values, out) {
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
                Task::Filler(name) => self.cursor.feed_empty(name).filter(is_refusal).map(|error| (top.node, error)),
                Task::End { node, is_repaired, first_violation } => {
                    self.end(top.tree, node, is_repaired, out);
                    if !is_repaired && let Some(subject) = self.subject(top.tree, node) {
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
            self.typed.set(node, typed);
            let subject = Subject { schema: self.schema, tree, node, typed };
            if let Some(start) = subject.validate_leaf(simple, &mut self.cursor.context, &mut self.values, out) {
                return self.content(subject, start, first_violation, out);
            }
            self.learn(subject, first_violation, out);
            return None;
        }
        match self.schema.assignment(tree, node, matched) {
            // libxml2 does not let `xsi:type` satisfy a strict wildcard, as the standard does.
            Assignment::Typed(typed) if typed.element.is_some() || matched != Matched::Wildcard(Process::Strict) => {
                let may_be_known = tree.size(node) >= SMALLEST_SKIPPED_CHILD
                    && self.miss.is_none_or(|miss| !tree.contains(node, miss.node()));
                if may_be_known && self.accept(tree, node, self.schema.as_declared(typed), out) {
                    return self.cursor.feed_empty(tree.name(node)).filter(is_refusal);
                }
                self.typed.set(node, typed);
                let subject = Subject { schema: self.schema, tree, node, typed };
                let start = subject.start(&mut self.cursor.context, &mut self.values, out);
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
        match self.schema.assignment(tree, node, matched) {
            Assignment::Typed(typed) => {
                self.typed.set(node, typed);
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
                subject.end_with_value(simple, &mut self.cursor.context, &mut self.values, out);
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
                    Some(matched) => self.tasks.push(Task::Child(member, matched)),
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
        let Subject { tree, node, typed, .. } = subject;
        let automaton = self.schema.automaton(typed.type_id);
        let children: Vec<NodeId> = tree.child_elements(node).collect();
        let ranges: Vec<&[NodeId]> = children.chunk_by(|&one, &other| tree.name(one) == tree.name(other)).collect();
        let run = |range: &&[NodeId]| Run {
            name: tree.name(range[0]),
            count: range.len() as u32,
            droppable: tree.record(range[0]).is_some(),
        };
        let runs: Vec<Run> = ranges.iter().map(run).collect();
        let changes = repair(automaton, &mut self.cursor.routes, &mut State::start(), &runs, true);
        let parent = Parent { model: &self.schema.model, automaton, name: tree.name(node) };
        let first_violation = out.violations.len();
        for misplaced in diagnose(parent, &mut self.cursor.routes, &runs, &changes) {
            let range = misplaced.index_in_run.start as usize..misplaced.index_in_run.end as usize;
            let nodes =
                if misplaced.kind == Misplacement::Unexpected { &ranges[misplaced.run][range] } else { &[node] };
            let violation = |&at: &NodeId| Violation {
                missing: misplaced.missing.clone(),
                ..subject.violation(at, misplaced.wording.clone(), None)
            };
            out.violations.extend(nodes.iter().map(violation));
        }
        self.deferred
            .extend((out.violations.len() > first_violation).then_some(Deferred::Detail(node, first_violation)));

        let (mut state, mut changes) = (State::start(), changes.iter().peekable());
        let places = ranges
            .iter()
            .enumerate()
            .flat_map(|(run, range)| (0..).zip(*range).map(move |(at, &child)| ((run, at), Some(child))));
        for (place, child) in places.chain([((runs.len(), 0), None)]) {
            let is_here =
                |change: &&Change| matches!(change, &&Change::Insert { run, before, .. } if (run, before) == place);
            if let Some(Change::Insert { route: Some(route), .. }) = changes.next_if(is_here) {
                for filler in route.iter() {
                    automaton.step(&mut state, filler.name);
                    self.tasks.push(Task::Filler(filler.name));
                }
            }
            let Some(child) = child else { break };
            match changes.peek() {
                Some(Change::Drop { run, children, .. }) if *run == place.0 && children.contains(&place.1) => {
                    changes.next_if(|_| place.1 + 1 == children.end);
                    if let Ok(Some(matched)) = self.schema.match_by_name(typed.type_id, tree.name(child)) {
                        self.defer(tree, child, matched, None, out);
                    }
                }
                _ => self
                    .tasks
                    .extend(automaton.step(&mut state, tree.name(child)).map(|matched| Task::Child(child, matched))),
            }
        }
    }

    #[inline]
    fn end(&mut self, tree: &Tree, node: NodeId, is_repaired: bool, out: &mut ValidationResults) {
        let error = self.cursor.context.end().filter(|_| !is_repaired);
        if let Some((error, subject)) = error.and_then(|error| Some((error, self.subject(tree, node)?))) {
            out.violations.push(subject.violation_of(&error));
        }
    }

    /// libxml2 has refused a child that the model took, and would skip its siblings: they are validated apart.
    #[cold]
    fn resume(&mut self, tree: &Tree, refused: NodeId, error: &Diagnostic, out: &mut ValidationResults) {
        while let Some(task) = self.tasks.pop() {
            match task {
                Task::Child(node, matched) => self.defer(tree, node, matched, None, out),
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

impl Drop for Validator<'_> {
    fn drop(&mut self) {
        self.schema.spare_structures.put_back(std::mem::take(&mut self.structures));
    }
}

fn is_refusal(error: &Diagnostic) -> bool {
    error.kind() == ErrorKind::Children
}
