//! Paths, predicates, and the operators on sets of nodes.

use std::cmp::Ordering;

use hashbrown::HashSet;

use super::Machine;
use super::axis::{Placeholders, child_toward, push_axis, push_plain};
use crate::model::{NodeId, RowId};
use crate::xpath::error::Outcome;
use crate::xpath::syntax::{Axis, Expr, Op, SetOperator, Shortcut, Step};
use crate::xpath::value::Number;
use crate::xpath::{EvalError, Focus, Item, limits};

/// Plain steps are walked by recursion, so many at a time.
const PLAIN_RUN: usize = 8;

#[inline]
fn plain_run(steps: &[Expr]) -> usize {
    steps.iter().take(PLAIN_RUN).take_while(|step| step.is_plain_step()).count()
}

impl<'a> Machine<'_, 'a> {
    #[inline]
    pub(super) fn push_path(&mut self, steps: &[Expr], focus: &Focus<'a>) -> Outcome<()> {
        let Some(session) = self.env.session else { return self.push_steps(steps, focus) };
        if session.names.rules_out(steps) {
            return Ok(());
        }
        self.push_steps(steps, focus).inspect_err(|_| {
            if session.names.lacks_name_in(steps) {
                session.names.was_in_doubt.set(true);
            }
        })
    }

    #[inline]
    fn push_steps(&mut self, steps: &[Expr], focus: &Focus<'a>) -> Outcome<()> {
        let (mark, plain) = (self.stack.len(), plain_run(steps));
        match &steps[0].op {
            _ if plain > 0 => self.push_plain(&steps[..plain], self.context_node(focus)?)?,
            Op::Step(step) => {
                self.push_step(step, &steps[0].operands, self.context_node(focus)?, Placeholders::Refuse)?
            }
            _ => self.push(&steps[0], focus)?,
        }
        match &steps[plain.max(1)..] {
            [] => Ok(()),
            rest => self.follow(mark, rest, steps[0].rows.is_some(), Placeholders::Refuse),
        }
    }

    /// Fills the empty stack with a path whose `leading` steps treat placeholders as told. With [`Placeholders::Toward`], only their nodes within the
    /// record go on to the `rest`.
    pub(in crate::xpath) fn push_partial_path(
        &mut self,
        anchor: NodeId,
        leading: &[Expr],
        placeholders: Placeholders,
        rest: &[Expr],
    ) -> Outcome<()> {
        let tree = self.env.tree;
        let (mut start, mut leading) = (anchor, leading);
        // Child steps above the record have one way to go.
        while let (Placeholders::Toward(record), [expr, later @ ..]) = (placeholders, leading)
            && let Some(Step { axis: Axis::Child, test }) = expr.as_step()
            && start != record
        {
            let Some(next) = child_toward(tree, start, record).filter(|&next| next == record || !later.is_empty())
            else {
                return Ok(());
            };
            if !test.resolved(tree)?.matches(tree, next)
                || !self.test_until(false, &expr.operands, &Focus::node(next))?
            {
                return Ok(());
            }
            (start, leading) = (next, later);
        }
        match placeholders {
            Placeholders::Toward(record) if start == record && !leading.is_empty() => {
                self.push_path(leading, &Focus::node(record))?
            }
            _ => {
                self.stack.push(Item::Node(start));
                self.follow(0, leading, false, placeholders)?;
            }
        }
        if let Placeholders::Toward(record) = placeholders
            && start != record
        {
            self.stack.retain(|item| item.as_node().is_some_and(|node| tree.contains(record, node)));
        }
        self.follow(0, rest, false, Placeholders::Refuse)
    }

    #[inline]
    fn push_plain(&mut self, steps: &[Expr], node: NodeId) -> Outcome<()> {
        let tree = self.env.tree;
        let indexed = self.env.session.zip(steps[0].as_step());
        let Some(mut nodes) = indexed.and_then(|(session, first)| session.names.on_axis(tree, first, node)) else {
            return push_plain(tree, steps, node, self.stack);
        };
        nodes.try_for_each(|next| {
            if steps.len() == 1 {
                self.stack.push(Item::Node(next));
            }
            push_plain(tree, &steps[1..], next, self.stack)
        })
    }

    #[inline]
    fn push_axis(&mut self, step: &Step, node: NodeId, placeholders: Placeholders, limit: usize) -> Outcome<()> {
        let tree = self.env.tree;
        match self.env.session.and_then(|session| session.names.on_axis(tree, step, node)) {
            Some(nodes) if step.axis.is_reverse() => self.stack.extend(nodes.rev().take(limit).map(Item::Node)),
            Some(nodes) => self.stack.extend(nodes.take(limit).map(Item::Node)),
            None => push_axis(tree, step, node, placeholders, limit, self.stack)?,
        }
        Ok(())
    }

    /// `input ! each`
    pub(super) fn push_mapped(&mut self, input: &Expr, each: &Expr, focus: &Focus<'a>) -> Outcome<()> {
        let items = self.push_span(input, focus)?;
        for index in items.clone() {
            self.with_focus(index, items.clone(), input.rows.is_some(), |machine, focus| machine.push(each, focus))?;
            limits::check_items(self.stack.len())?;
        }
        self.stack.drain(items);
        Ok(())
    }

    #[inline]
    fn context_node(&self, focus: &Focus<'a>) -> Outcome<NodeId> {
        self.node_of(focus.context_item()?)
    }

    /// Replaces the items from `mark` on with what the steps make of them.
    pub(super) fn follow(
        &mut self,
        mark: usize,
        mut steps: &[Expr],
        mut on_rows: bool,
        placeholders: Placeholders,
    ) -> Outcome<()> {
        while let Some(step) = steps.first() {
            let (end, plain) =
                (self.stack.len(), if placeholders == Placeholders::Refuse { plain_run(steps) } else { 0 });
            let mut replaced = mark;
            for index in mark..end {
                match &step.op {
                    // A cell takes the place of its row, so that a total over a large table needs no second list.
                    Op::Column(column) if on_rows => {
                        let item = &self.stack[index];
                        self.rows.push(item.as_row().ok_or_else(|| self.semantics.expected("a row", item))?);
                        let row = self.row_of(*column);
                        self.rows.pop();
                        self.host()?.cell(column.slot, row, self.stack)?;
                        if self.stack.len() == end + 1 {
                            self.stack.swap_remove(replaced);
                            replaced += 1;
                        }
                    }
                    _ if plain > 0 => self.push_plain(&steps[..plain], self.node_of(&self.stack[index])?)?,
                    Op::Step(axis) => {
                        let node = self.node_of(&self.stack[index])?;
                        let may_search = step.shortcut == Shortcut::Search && placeholders == Placeholders::Refuse;
                        if !may_search || !self.push_by_search(step, &Focus::node(node))? {
                            self.push_step(axis, &step.operands, node, placeholders)?;
                        }
                    }
                    _ => {
                        if !self.semantics.is_gate() {
                            self.node_of(&self.stack[index])?;
                        }
                        self.with_focus(index, mark..end, on_rows, |machine, focus| machine.push(step, focus))?;
                    }
                }
                limits::check_items(self.stack.len())?;
            }
            self.stack.drain(replaced..end);
            self.put_in_document_order(mark)?;
            (steps, on_rows) = (&steps[plain.max(1)..], step.rows.is_some());
        }
        Ok(())
    }

    /// Runs with the focus on one item of a sequence on the stack.
    #[inline]
    pub(super) fn with_focus<T>(
        &mut self,
        index: usize,
        among: std::ops::Range<usize>,
        on_rows: bool,
        run: impl FnOnce(&mut Self, &Focus<'a>) -> Outcome<T>,
    ) -> Outcome<T> {
        let focus =
            Focus { item: Some(self.stack[index].clone()), position: index - among.start + 1, size: among.len() };
        if !on_rows {
            return run(self, &focus);
        }
        let item = &self.stack[index];
        self.rows.push(item.as_row().ok_or_else(|| self.semantics.expected("a row", item))?);
        let outcome = run(self, &focus);
        self.rows.pop();
        outcome
    }

    /// Sorts the items from `mark` on and drops duplicates, if they are nodes.
    #[inline]
    fn put_in_document_order(&mut self, mark: usize) -> Outcome<()> {
        let items = &self.stack[mark..];
        let nodes = items.iter().filter(|item| matches!(item, Item::Node(_))).count();
        if nodes == items.len() && !items.is_sorted_by(|a, b| a.as_node() < b.as_node()) {
            let mut nodes: Vec<NodeId> = self.stack.drain(mark..).filter_map(|item| item.as_node()).collect();
            nodes.sort();
            nodes.dedup();
            self.stack.extend(nodes.into_iter().map(Item::Node));
        } else if nodes > 0 && nodes < items.len() && !self.semantics.is_gate() {
            return Err(EvalError::new("XPTY0018", "the last step of a path gives both nodes and values"));
        }
        Ok(())
    }

    pub(super) fn push_step(
        &mut self,
        step: &Step,
        predicates: &[Expr],
        node: NodeId,
        placeholders: Placeholders,
    ) -> Outcome<()> {
        let mark = self.stack.len();
        let limit = predicates.first().and_then(fixed_position).unwrap_or(usize::MAX);
        self.push_axis(step, node, placeholders, limit)?;
        self.filter(mark, predicates, false)?;
        if step.axis.is_reverse() {
            self.stack[mark..].reverse();
        }
        Ok(())
    }

    /// The truth of a step without predicates, for which its first node is usually enough.
    pub(super) fn has_any(&mut self, step: &Step, focus: &Focus<'a>) -> Outcome<bool> {
        let mark = self.stack.len();
        self.push_axis(step, self.context_node(focus)?, Placeholders::Refuse, 1)?;
        if self.stack[mark..].iter().any(|first| self.semantics.is_json_false(first)) {
            self.push_axis(step, self.context_node(focus)?, Placeholders::Refuse, usize::MAX)?;
        }
        let truth = self.semantics.truth_of_values(&self.stack[mark..]);
        self.stack.truncate(mark);
        truth
    }

    pub(super) fn push_filtered(&mut self, operands: &[Expr], focus: &Focus<'a>) -> Outcome<()> {
        let mark = self.stack.len();
        self.push(&operands[0], focus)?;
        self.filter(mark, &operands[1..], operands[0].rows.is_some())
    }

    /// Keeps those of the items from `mark` on that pass all predicates.
    pub(super) fn filter(&mut self, mark: usize, predicates: &[Expr], on_rows: bool) -> Outcome<()> {
        for predicate in predicates {
            let (end, fixed) = (self.stack.len(), fixed_position(predicate));
            let mut kept = mark;
            for index in mark..end {
                let passes = match fixed {
                    Some(position) => position == index - mark + 1,
                    None => {
                        self.with_focus(index, mark..end, on_rows, |machine, focus| machine.passes(predicate, focus))?
                    }
                };
                if passes {
                    self.stack.swap(kept, index);
                    kept += 1;
                }
            }
            self.stack.truncate(kept);
        }
        Ok(())
    }

    fn passes(&mut self, predicate: &Expr, focus: &Focus<'a>) -> Outcome<bool> {
        if matches!(predicate.op, Op::Compare(..) | Op::TextTest(_) | Op::And | Op::Or | Op::Step(_))
            || (predicate.shortcut == Shortcut::Search && !predicate.is_positional())
        {
            return self.test(predicate, focus);
        }
        self.with_value(predicate, focus, |semantics, items| match items {
            [Item::Number(number)] => {
                Ok(number.compare(Number::integer(focus.position as i64)).is_some_and(Ordering::is_eq))
            }
            _ => semantics.truth(items),
        })
    }

    /// `union`, `intersect` and `except`. Rows come out in the order of their source.
    pub(super) fn push_combined(
        &mut self,
        operators: &[SetOperator],
        operands: &[Expr],
        focus: &Focus<'a>,
    ) -> Outcome<()> {
        let mark = self.push_span(&operands[0], focus)?.start;
        for (operator, operand) in operators.iter().zip(&operands[1..]) {
            let right = self.push_span(operand, focus)?;
            if *operator != SetOperator::Union {
                let right = self.take_members(right.start)?.into_iter().collect::<HashSet<_>>();
                let mut left = self.take_members(mark)?;
                left.retain(|member| right.contains(member) == (*operator == SetOperator::Intersect));
                self.stack.extend(left.into_iter().map(Member::item));
            }
        }
        if self.stack[mark..].iter().all(|item| matches!(item, Item::Node(_))) {
            return self.put_in_document_order(mark);
        }
        let mut members = self.take_members(mark)?;
        members.sort();
        members.dedup();
        self.stack.extend(members.into_iter().map(Member::item));
        Ok(())
    }

    fn take_members(&mut self, mark: usize) -> Outcome<Vec<Member>> {
        let member = |item| match item {
            Item::Node(node) => Ok(Member::Node(node)),
            Item::Row(row) => Ok(Member::Row(row)),
            _ => Err(self.semantics.expected("nodes or rows on both sides of |, intersect or except", &item)),
        };
        self.stack.drain(mark..).map(member).collect()
    }
}

/// An item that has an identity.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Member {
    Node(NodeId),
    Row(RowId),
}

impl Member {
    fn item<'a>(self) -> Item<'a> {
        match self {
            Self::Node(node) => Item::Node(node),
            Self::Row(row) => Item::Row(row),
        }
    }
}

/// The position that a predicate such as `[1]` picks.
#[inline]
pub(super) fn fixed_position(predicate: &Expr) -> Option<usize> {
    let Op::Literal(Item::Number(Number::Integer(position, _))) = &predicate.op else { return None };
    position.mantissa().try_into().ok()
}
