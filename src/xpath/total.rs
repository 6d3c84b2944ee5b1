//! Aggregates over records that can be added up one record at a time.

use super::eval::Buffer;
use super::partial::Aggregate;
use super::syntax::{Expr, Op};
use super::value::Semantics;
use super::{Dialect, DownwardPath, Env, EvalError, Expression, PartialAggregate, Portion};
use crate::model::NodeId;

/// One `count(P)`, `sum(P)`, `avg(P)`, `min(P)`, `max(P)`, `exists(P)` or `empty(P)` of an expression.
#[derive(Debug, Clone)]
pub(crate) struct Total {
    pub(super) aggregate: Aggregate,
    path: DownwardPath,
}

impl Total {
    /// The total that `call` is, if each item of its argument belongs to one record or to none.
    pub(super) fn of(call: &Expr, within: &Expression) -> Option<Self> {
        let (Op::Call(function, _), [argument]) = (&call.op, call.operands.as_slice()) else { return None };
        Some(Self { aggregate: Aggregate::named(function.name)?, path: DownwardPath::of(argument, within)? })
    }

    /// Whether its anchor is the document node, whatever the context node is.
    pub(crate) fn is_absolute(&self) -> bool {
        self.path.is_absolute()
    }

    /// What one record adds for the context node `anchor`, a stub above it.
    pub(crate) fn partial(&self, env: &Env<'_>, anchor: NodeId, record: NodeId) -> Result<PartialAggregate, EvalError> {
        self.gather(env, anchor, Portion::Record(record))
    }

    pub(super) fn gather(
        &self,
        env: &Env<'_>,
        anchor: NodeId,
        portion: Portion,
    ) -> Result<PartialAggregate, EvalError> {
        Buffer::lend(|items| {
            self.path.gather(env, anchor, portion, items)?;
            PartialAggregate::of(self.aggregate, Semantics::new(env, Dialect::Gate), items)
        })
    }
}
