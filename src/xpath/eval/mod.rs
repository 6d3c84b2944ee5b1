//! Runs a compiled expression.
//!
//! All values live on one stack. An operation pushes its operands, works on them in place and leaves its result
//! where they began, so once the stack has grown nothing is allocated. Recursion follows the nesting of the
//! expression alone, never the data.

mod axis;
mod buffer;
mod cache;
mod declared;

mod names;
mod operators;
mod path;
mod row_totals;
mod search;
mod subjects;

use std::ops::Range;
use std::rc::Rc;

pub(super) use axis::Placeholders;
pub(super) use buffer::Buffer;
pub(super) use cache::Cache;
pub(crate) use cache::RowCache;
pub(super) use names::NameIndex;
use smallvec::SmallVec;
pub(crate) use subjects::Subject;

use super::error::Outcome;
use super::functions::{Body, Call, Function, Regex};
use super::syntax::{Expr, Op, Shortcut, TextTest};
use super::value::{Comparison, Semantics};
use super::values::Values;
use super::{Column, Env, EvalError, Expression, Focus, Host, Item, Portion, limits};
use crate::model::{NodeId, RowId};

pub(super) struct Machine<'m, 'a> {
    expression: &'m Expression,
    env: &'m Env<'a>,
    pub semantics: Semantics<'a>,
    stack: &'m mut Vec<Item<'a>>,
    /// Innermost last.
    locals: SmallVec<[Local; 4]>,
    /// The rows that the expression has stepped into, innermost last.
    rows: SmallVec<[RowId; 4]>,
}

/// The value of a variable.
enum Local {
    OnStack(Range<usize>),
    Cached(Rc<Values>),
    /// Its evaluation failed. The error is raised only if the variable is read.
    Failed(EvalError),
}

impl<'m, 'a> Machine<'m, 'a> {
    #[inline]
    pub(super) fn new(expression: &'m Expression, env: &'m Env<'a>, stack: &'m mut Vec<Item<'a>>) -> Self {
        let semantics = Semantics::new(env, expression.dialect);
        Self { expression, env, semantics, stack, locals: SmallVec::new(), rows: SmallVec::new() }
    }

    /// Pushes the value of `expr`.
    #[inline]
    pub(super) fn push(&mut self, expr: &Expr, focus: &Focus<'a>) -> Outcome<()> {
        match expr.shortcut {
            Shortcut::None | Shortcut::Source => self.push_plainly(expr, focus),
            Shortcut::Search | Shortcut::Rows(_) => self.push_with_shortcut(expr, focus),
        }
    }

    fn push_with_shortcut(&mut self, expr: &Expr, focus: &Focus<'a>) -> Outcome<()> {
        if expr.shortcut == Shortcut::Search && self.push_by_search(expr, focus)? {
            return Ok(());
        }
        let Some(values) = self.cached_value(expr, focus)? else { return self.push_plainly(expr, focus) };
        self.stack.extend(values.items.iter().cloned());
        Ok(())
    }

    fn push_plainly(&mut self, expr: &Expr, focus: &Focus<'a>) -> Outcome<()> {
        match &expr.op {
            Op::Step(_) | Op::Path => self.push_path(expr.steps(), focus),
            Op::Column(column) => self.host()?.cell(column.slot, self.row_of(*column), self.stack),
            Op::Call(function, regex) => self.push_call(expr, function, regex.as_deref(), focus),
            Op::Arithmetic(operators) => self.push_arithmetic(operators, &expr.operands, focus),
            Op::Filter => self.push_filtered(&expr.operands, focus),
            Op::Sequence => self.push_each(&expr.operands, focus),
            Op::For => self.push_for(&expr.operands[0], &expr.operands[1], focus),
            Op::Let => self.push_let(&expr.operands[0], &expr.operands[1], focus),
            Op::If => self.branch(&expr.operands, focus).and_then(|branch| self.push(branch, focus)),
            Op::Compare(how @ (Comparison::Value | Comparison::Node), relation) => {
                self.push_comparison(*how, *relation, &expr.operands, focus)
            }
            Op::Or | Op::And | Op::Some | Op::Every | Op::Compare(..) | Op::Listed(_) => {
                self.test_plainly(expr, focus).map(|truth| self.stack.push(truth.into()))
            }
            Op::Range => self.push_range(&expr.operands, focus),
            Op::Combine(operators) => self.push_combined(operators, &expr.operands, focus),
            Op::Sign { .. } | Op::InstanceOf(_) | Op::Treat(_) | Op::Cast(_) | Op::Castable(_) => {
                self.push_unary(expr, focus)
            }
            Op::Total(index) => self.push_total(*index, &expr.operands[0], focus),
            Op::Cached { .. } | Op::Declared(_) => self.push_cached(expr, focus),
            Op::TextTest(test) => match self.quick_answer(test, focus) {
                Some(truth) => {
                    self.stack.push(truth.into());
                    Ok(())
                }
                None => self.push(&expr.operands[0], focus),
            },
            Op::Map => self.push_mapped(&expr.operands[0], &expr.operands[1], focus),
            Op::Invoke(function) => self.push_invoked(*function, &expr.operands, focus),
            Op::Key(key) => self.push_keyed(*key, &expr.operands[0], &expr.operands[1], focus),
            Op::Convert(wanted) => self.push_converted(wanted, expr, focus),
            leaf => self.push_leaf(leaf, focus),
        }
    }

    fn push_leaf(&mut self, leaf: &Op, focus: &Focus<'a>) -> Outcome<()> {
        match leaf {
            Op::Literal(item) => self.stack.push(item.clone()),
            Op::Constant(values) => self.stack.extend(values.items.iter().cloned()),
            Op::ContextItem => self.stack.push(focus.context_item()?.clone()),
            Op::Root => self.stack.push(Item::Node(self.env.tree.document_of(self.node_of(focus.context_item()?)?))),
            Op::Local(index) => match &self.locals[self.locals.len() - 1 - index] {
                Local::OnStack(items) => self.stack.extend_from_within(items.clone()),
                Local::Cached(values) => self.stack.extend(values.items.iter().cloned()),
                Local::Failed(error) => return Err(error.clone()),
            },
            Op::Current => self.stack.push(Item::Node(self.session()?.current())),
            Op::Document(number) => self.stack.push(Item::Node(self.session()?.documents[*number])),
            Op::Variable(slot) => self.host()?.variable(*slot, self.rows.last().copied(), self.stack),
            _ => return Err(EvalError::new("XPST0008", "a variable has no value")),
        }
        Ok(())
    }

    /// The effective boolean value of `expr`.
    pub(super) fn test(&mut self, expr: &Expr, focus: &Focus<'a>) -> Outcome<bool> {
        match expr.shortcut {
            Shortcut::None | Shortcut::Source => {}
            Shortcut::Search => {
                if let Some(truth) = self.test_by_search(expr, focus)? {
                    return Ok(truth);
                }
            }
            Shortcut::Rows(_) => {
                if let Some(values) = self.cached_value(expr, focus)? {
                    return self.semantics.truth(&values.items);
                }
            }
        }
        self.test_plainly(expr, focus)
    }

    fn test_plainly(&mut self, expr: &Expr, focus: &Focus<'a>) -> Outcome<bool> {
        match &expr.op {
            Op::Or => self.test_until(true, &expr.operands, focus),
            Op::And => self.test_until(false, &expr.operands, focus),
            Op::Call(function, _) if function.name == "not" => self.test(&expr.operands[0], focus).map(|truth| !truth),
            Op::Some => self.quantify(true, &expr.operands[0], &expr.operands[1], focus),
            Op::Every => self.quantify(false, &expr.operands[0], &expr.operands[1], focus),
            Op::Compare(how @ (Comparison::General | Comparison::Version1), relation) => {
                self.compare_any(*how, *relation, &expr.operands, focus)
            }
            Op::TextTest(test) => {
                self.quick_answer(test, focus).map_or_else(|| self.test(&expr.operands[0], focus), Ok)
            }
            Op::Listed(codes) => {
                let code = self.optional(&expr.operands[0], focus)?;
                Ok(codes.contains(&code.unwrap_or_else(|| "".into()).text(self.env.tree)?))
            }
            Op::Step(step) if expr.operands.is_empty() => self.has_any(step, focus),
            _ if expr
                .unwrapped()
                .steps()
                .last()
                .is_some_and(|last| last.as_step().is_some() && last.operands.is_empty()) =>
            {
                self.with_value(expr, focus, |semantics, items| semantics.truth_of_values(items))
            }
            _ => self.with_value(expr, focus, |semantics, items| semantics.truth(items)),
        }
    }

    #[inline]
    fn quick_answer(&self, test: &TextTest, focus: &Focus<'a>) -> Option<bool> {
        test.answer(self.env.tree, focus.item.as_ref()?.as_node()?)
    }

    /// Tests the operands in order and stops at the first that gives `decisive`, which is true for `or` and false for
    /// `and`.
    pub(super) fn test_until(&mut self, decisive: bool, operands: &[Expr], focus: &Focus<'a>) -> Outcome<bool> {
        for operand in operands {
            if self.test(operand, focus)? == decisive {
                return Ok(decisive);
            }
        }
        Ok(!decisive)
    }

    /// Evaluates `expr` and passes its items to `read`.
    #[inline]
    fn with_value<T>(
        &mut self,
        expr: &Expr,
        focus: &Focus<'a>,
        read: impl FnOnce(Semantics<'a>, &[Item<'a>]) -> Outcome<T>,
    ) -> Outcome<T> {
        if let Some(values) = self.cached_value(expr, focus)? {
            return read(self.semantics, &values.items);
        }
        let mark = self.stack.len();
        self.push(expr, focus)?;
        let outcome = read(self.semantics, &self.stack[mark..]);
        self.stack.truncate(mark);
        outcome
    }

    /// The value of an operand that may give one item at most.
    fn optional(&mut self, expr: &Expr, focus: &Focus<'a>) -> Outcome<Option<Item<'a>>> {
        Ok(if self.push_optional(expr, focus)? { self.stack.pop() } else { None })
    }

    /// Pushes such an operand, and says whether it gave an item.
    #[inline]
    fn push_optional(&mut self, expr: &Expr, focus: &Focus<'a>) -> Outcome<bool> {
        let mark = self.stack.len();
        self.push(expr, focus)?;
        match self.stack.len() - mark {
            0 => Ok(false),
            1 => Ok(true),
            count => Err(self.too_many(expr, count).about(&self.stack[mark + 1], self.env.tree)),
        }
    }

    #[cold]
    fn too_many(&self, expr: &Expr, count: usize) -> EvalError {
        EvalError::wrong_type(format!("{} gives {count} values where one is expected", self.written(expr)))
    }

    /// The text of an expression, for a message.
    fn written(&self, expr: &Expr) -> &'m str {
        &self.expression.source[expr.span.clone()]
    }

    fn host(&self) -> Outcome<&'a dyn Host<'a>> {
        self.env.host.ok_or_else(|| EvalError::new("XPDY0002", "there are no rows here to read"))
    }

    #[inline]
    fn row_of(&self, column: Column) -> Option<RowId> {
        self.rows.get(column.focus?).copied()
    }

    #[inline]
    fn node_of(&self, item: &Item<'a>) -> Outcome<NodeId> {
        item.as_node().ok_or_else(|| self.semantics.expected("a node for the path to go on from", item))
    }

    fn push_each(&mut self, members: &[Expr], focus: &Focus<'a>) -> Outcome<()> {
        members.iter().try_for_each(|member| {
            self.push(member, focus)?;
            limits::check_items(self.stack.len())
        })
    }

    /// Pushes the value of `expr` and returns its range on the stack.
    #[inline]
    fn push_span(&mut self, expr: &Expr, focus: &Focus<'a>) -> Outcome<Range<usize>> {
        let start = self.stack.len();
        self.push(expr, focus).map(|()| start..self.stack.len())
    }

    fn with_local<T>(&mut self, value: Local, run: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        self.locals.push(value);
        let outcome = run(self);
        self.locals.pop();
        outcome
    }

    fn push_for(&mut self, input: &Expr, body: &Expr, focus: &Focus<'a>) -> Outcome<()> {
        let mark = self.stack.len();
        match search::selecting_condition(body) {
            Some(condition) => self.push_candidates(input, condition, true, true, focus)?,
            None => self.push(input, focus)?,
        }
        let input = mark..self.stack.len();
        for index in input.clone() {
            self.with_local(Local::OnStack(index..index + 1), |machine| machine.push(body, focus))?;
            limits::check_items(self.stack.len())?;
        }
        self.stack.drain(input);
        Ok(())
    }

    /// The value for a variable. A cached sequence is shared, and any other is pushed.
    fn bound_value(&mut self, value: &Expr, focus: &Focus<'a>) -> Outcome<Local> {
        match self.cached_value(value, focus)? {
            Some(values) => Ok(Local::Cached(values)),
            None => self.push_span(value, focus).map(Local::OnStack),
        }
    }

    fn push_let(&mut self, value: &Expr, body: &Expr, focus: &Focus<'a>) -> Outcome<()> {
        let mark = self.stack.len();
        let value = match self.bound_value(value, focus) {
            // Standard rules are written for processors that work a variable out only when it is read.
            Err(EvalError::Failure(failure)) if !self.semantics.is_gate() && failure.code != limits::EXCEEDED => {
                self.stack.truncate(mark);
                Local::Failed(EvalError::Failure(failure))
            }
            value => value?,
        };
        let end = self.stack.len();
        self.with_local(value, |machine| machine.push(body, focus))?;
        self.stack.drain(mark..end);
        Ok(())
    }

    /// Tests the items in order and stops at the first that gives `decisive`, which is true for `some` and false for
    /// `every`.
    fn quantify(&mut self, decisive: bool, input: &Expr, condition: &Expr, focus: &Focus<'a>) -> Outcome<bool> {
        let mark = self.stack.len();
        self.push_candidates(input, condition, decisive, false, focus)?;
        let input = mark..self.stack.len();
        let mut truth = !decisive;
        for index in input.clone() {
            truth = self.with_local(Local::OnStack(index..index + 1), |machine| machine.test(condition, focus))?;
            if truth == decisive {
                break;
            }
        }
        self.stack.truncate(input.start);
        Ok(truth)
    }

    /// The result that an `if` picks.
    fn branch<'e>(&mut self, mut operands: &'e [Expr], focus: &Focus<'a>) -> Outcome<&'e Expr> {
        while let [condition, result, rest @ ..] = operands {
            if self.test(condition, focus)? {
                return Ok(result);
            }
            operands = rest;
        }
        Ok(&operands[0])
    }

    fn push_call(&mut self, call: &Expr, function: &Function, regex: Option<&Regex>, focus: &Focus<'a>) -> Outcome<()> {
        let arguments = &call.operands[..];
        if self.env.host.is_some() && self.push_row_total(function, arguments, focus)? {
            return Ok(());
        }
        if arguments.first().is_some_and(|first| first.shortcut != Shortcut::None)
            && self.call_by_search(call, function, focus)?
        {
            return Ok(());
        }
        let mark = self.stack.len();
        let mut ends = SmallVec::<[usize; 8]>::new();
        for argument in arguments {
            self.push(argument, focus)?;
            ends.push(self.stack.len() - mark);
        }
        self.apply(function, regex, mark, &ends, focus)
    }

    /// Replaces the arguments on the stack with the function's result.
    fn apply(
        &mut self,
        function: &Function,
        regex: Option<&Regex>,
        mark: usize,
        ends: &[usize],
        focus: &Focus<'a>,
    ) -> Outcome<()> {
        let (semantics, now, host) = (self.semantics, self.env.now, self.env.host);
        match function.body {
            Body::One(body) => {
                let result = body(&Call {
                    name: function.name,
                    semantics,
                    now,
                    host,
                    focus,
                    regex,
                    items: &self.stack[mark..],
                    ends,
                })?;
                self.stack.truncate(mark);
                self.stack.extend(result);
                Ok(())
            }
            Body::Many(body) => Buffer::lend(|result| {
                body(
                    &Call { name: function.name, semantics, now, host, focus, regex, items: &self.stack[mark..], ends },
                    result,
                )?;
                self.stack.truncate(mark);
                self.stack.append(result);
                limits::check_items(self.stack.len())
            }),
        }
    }

    /// What the records in placeholders add comes from the hook, and the rest from the tree.
    fn push_total(&mut self, index: usize, call: &Expr, focus: &Focus<'a>) -> Outcome<()> {
        let total = &self.expression.totals[index];
        let anchor =
            if total.is_absolute() { Some(NodeId::DOCUMENT) } else { focus.item.as_ref().and_then(Item::as_node) };
        let (Some(hook), Some(anchor)) =
            (self.env.totals, anchor.filter(|&anchor| self.env.tree.has_placeholders(anchor)))
        else {
            return self.push(call, focus);
        };
        let partial = hook(index, anchor)?.merge(total.gather(self.env, anchor, Portion::Envelope)?);
        self.stack.extend(partial.value(total.aggregate)?);
        Ok(())
    }
}
