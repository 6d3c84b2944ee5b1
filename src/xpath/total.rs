//! Aggregates over records that can be added up one record at a time.

use super::error::Outcome;
use super::eval::{Buffer, Gaps, Machine};
use super::functions::Gives;
use super::share::Aggregate;
use super::syntax::{Expr, Op};
use super::{Env, EvalError, Expression, Share};
use crate::record::NodeId;

/// One `count(P)`, `sum(P)`, `avg(P)`, `min(P)`, `max(P)`, `exists(P)` or `empty(P)` of an expression.
#[derive(Debug, Clone)]
pub(crate) struct Total {
    pub(super) aggregate: Aggregate,
    is_absolute: bool,
    /// The steps of `P`, without a leading `/` or `.`, as a path.
    path: Expression,
    /// How many of them go downwards from the start, whatever the positions of their nodes.
    leading: usize,
}

impl Total {
    /// The total that `call` is, if each item of its argument belongs to one record or to none.
    pub(super) fn of(call: &Expr, within: &Expression) -> Option<Self> {
        let (Op::Call(function, _), [argument]) = (&call.op, call.operands.as_slice()) else { return None };
        let aggregate = Aggregate::named(function.name)?;
        let is_absolute = matches!(argument.steps()[0].op, Op::Root);
        let steps = &argument.steps()[(is_absolute || matches!(argument.steps()[0].op, Op::ContextItem)).into()..];
        let leads = |expr: &&Expr| {
            expr.as_step().is_some_and(|step| step.axis.is_downward()) && !expr.operands.iter().any(Expr::is_positional)
        };
        let leading = steps.iter().take_while(leads).count();
        let streams = leading > 0
            && argument.outer_variables() == 0
            && steps[leading..].iter().all(|step| stays_inside(step) && !step.uses_position());
        let path = streams.then(|| Expr::new(Op::Path, steps.to_vec(), argument.span.clone()))?;
        Some(Self { aggregate, is_absolute, path: within.part(path), leading })
    }

    /// Whether its anchor is the document node, whatever the context node is.
    pub(crate) fn is_absolute(&self) -> bool {
        self.is_absolute
    }

    /// What one record adds for the context node `anchor`, a shell above it.
    pub(crate) fn share(&self, env: &Env<'_>, anchor: NodeId, record: NodeId) -> Result<Share, EvalError> {
        self.gather(env, if self.is_absolute { NodeId::DOCUMENT } else { anchor }, Gaps::Toward(record))
    }

    pub(super) fn gather(&self, env: &Env<'_>, anchor: NodeId, gaps: Gaps) -> Outcome<Share> {
        let (leading, rest) = self.path.root.operands.split_at(self.leading);
        Buffer::lend(|stack| {
            let mut machine = Machine::new(&self.path, env, stack);
            machine.push_partial_path(anchor, leading, gaps, rest)?;
            Share::of(self.aggregate, machine.semantics, stack)
        })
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
        Op::Call(function, _) => match function.gives {
            Gives::Nodes => false,
            Gives::Items => expr.operands.iter().all(stays_inside),
            Gives::Atomic | Gives::NoNumber => true,
        },
        _ => true,
    }
}
