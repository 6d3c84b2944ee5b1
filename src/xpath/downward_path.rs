//! Paths that go down through a document, and so can be followed into one record at a time.
//!
//! Each item of such a path belongs to one record or to the envelope. Together they are what the whole document gives.

use super::error::Outcome;
use super::eval::{Buffer, Machine, Placeholders};
use super::functions::ResultKind;
use super::syntax::{Axis, Expr, Op};
use super::{Env, EvalError, Expression, Item};
use crate::model::NodeId;

#[derive(Debug, Clone)]
pub(crate) struct DownwardPath {
    is_absolute: bool,
    /// The steps, without a leading `/` or `.`, as a path.
    path: Expression,
    /// How many of them go downwards from the start, whatever the positions of their nodes.
    leading: usize,
}

/// Which items of a [`DownwardPath`] are wanted: those in the envelope, or those in one record.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Portion {
    Envelope,
    Record(NodeId),
}

/// A node from which the next step leads nowhere.
pub(crate) struct DeadEnd {
    pub node: NodeId,
    /// How many steps remain, counting the one that leads nowhere.
    pub steps_left: usize,
}

impl DownwardPath {
    /// The whole expression, if it is such a path and gives only nodes.
    pub(crate) fn to_nodes(expression: &Expression) -> Option<Self> {
        if !expression.totals.is_empty() {
            return None;
        }
        let descent = Self::of(expression.root.unwrapped(), expression)?;
        descent.steps().iter().all(|step| step.as_step().is_some()).then_some(descent)
    }

    pub(super) fn of(path: &Expr, within: &Expression) -> Option<Self> {
        let is_absolute = matches!(path.steps()[0].op, Op::Root);
        let steps = &path.steps()[(is_absolute || matches!(path.steps()[0].op, Op::ContextItem)).into()..];
        let leads = |expr: &&Expr| {
            expr.as_step().is_some_and(|step| step.axis.is_downward()) && !expr.operands.iter().any(Expr::is_positional)
        };
        let leading = steps.iter().take_while(leads).count();
        let streams = leading > 0
            && path.outer_variables() == 0
            && steps[leading..].iter().all(|step| stays_inside(step) && !step.uses_position());
        let path = streams.then(|| Expr::new(Op::Path, steps.to_vec(), path.span.clone()))?;
        Some(Self { is_absolute, path: within.part(path), leading })
    }

    /// Whether it starts at the document node, whatever the context node is.
    pub(crate) fn is_absolute(&self) -> bool {
        self.is_absolute
    }

    /// How many levels below the context node its items lie at most, if there is such a limit.
    pub(crate) fn max_levels(&self) -> Option<usize> {
        let levels = |step: &Expr| match step.as_step()?.axis {
            Axis::Child => Some(1),
            Axis::Attribute | Axis::Itself => Some(0),
            _ => None,
        };
        if self.is_absolute { None } else { self.steps().iter().map(levels).sum() }
    }

    fn steps(&self) -> &[Expr] {
        &self.path.root.operands
    }

    /// Fills the empty `out`. The `context` of a record's portion is a stub above it.
    #[inline]
    pub(crate) fn gather<'a>(
        &self,
        env: &Env<'a>,
        context: NodeId,
        portion: Portion,
        out: &mut Vec<Item<'a>>,
    ) -> Result<(), EvalError> {
        self.follow(env, context, portion, self.steps().len(), out)
    }

    /// As [`Self::gather`], with only the first so many steps.
    #[inline]
    fn follow<'a>(
        &self,
        env: &Env<'a>,
        context: NodeId,
        portion: Portion,
        steps: usize,
        out: &mut Vec<Item<'a>>,
    ) -> Outcome<()> {
        let (leading, rest) = self.steps()[..steps].split_at(self.leading.min(steps));
        let placeholders =
            if let Portion::Record(record) = portion { Placeholders::Toward(record) } else { Placeholders::PassOver };
        let start = if self.is_absolute { NodeId::DOCUMENT } else { context };
        Machine::new(&self.path, env, out).push_partial_path(start, leading, placeholders, rest)
    }

    /// Finds the nodes of the portion at which the path ends early, in the order of the steps.
    pub(crate) fn dead_ends(
        &self,
        env: &Env<'_>,
        context: NodeId,
        portion: Portion,
    ) -> Result<Vec<DeadEnd>, EvalError> {
        let mut found = Vec::new();
        Buffer::lend(|nodes| {
            for (taken, next) in self.steps().iter().enumerate() {
                nodes.clear();
                self.follow(env, context, portion, taken, nodes)?;
                for node in nodes.iter().filter_map(Item::as_node) {
                    if !self.leads_on(env, next, node)? {
                        found.push(DeadEnd { node, steps_left: self.steps().len() - taken });
                    }
                }
            }
            Ok(found)
        })
    }

    fn leads_on(&self, env: &Env<'_>, step: &Expr, node: NodeId) -> Outcome<bool> {
        let one = std::slice::from_ref(step);
        let gives_any = |leading, placeholders, rest| {
            Buffer::lend(|stack| {
                Machine::new(&self.path, env, stack).push_partial_path(node, leading, placeholders, rest)?;
                Ok(!stack.is_empty())
            })
        };
        match gives_any(&[], Placeholders::Refuse, one) {
            // The step has met a placeholder with the name that it looks for. A placeholder in an envelope stands for
            // at least one element, so the step leads on.
            Err(EvalError::OutOfReach) if step.is_plain_step() => Ok(true),
            Err(EvalError::OutOfReach)
                if gives_any(one, Placeholders::PassOver, &[])? && !step.operands.iter().any(Expr::is_positional) =>
            {
                Ok(true)
            }
            known => known,
        }
    }
}

/// Whether all nodes that it gives lie in its context node, so that no two records give the same one.
fn stays_inside(expr: &Expr) -> bool {
    match &expr.op {
        Op::Step(step) => step.axis.is_downward(),
        Op::Root | Op::Local(_) => false,
        Op::Filter | Op::Treat(_) => stays_inside(&expr.operands[0]),
        Op::For | Op::Let => expr.operands.iter().all(stays_inside),
        Op::Path | Op::Sequence | Op::Combine(_) | Op::If => expr.operands.iter().all(stays_inside),
        Op::Call(function, _) => match function.result_kind {
            ResultKind::Nodes => false,
            ResultKind::Items => expr.operands.iter().all(stays_inside),
            ResultKind::Atomic | ResultKind::NoNumber => true,
        },
        _ => true,
    }
}
