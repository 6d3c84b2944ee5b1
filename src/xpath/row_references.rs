//! Questions about how an expression of a template refers to the rows of a source.

use super::expression::Expression;
use super::syntax::{Expr, Op};
use super::value::Item;
use crate::model::SourceId;

impl Expression {
    /// Whether the whole expression is the variable of `source`, with or without predicates.
    pub(crate) fn is_filtered_source(&self, source: SourceId) -> bool {
        let mut expr = self.root.unwrapped();
        while matches!(expr.op, Op::Filter) {
            expr = expr.operands[0].unwrapped();
        }
        is_source(expr, source)
    }

    /// How often the expression names the variable of `source`.
    pub(crate) fn references_to(&self, source: SourceId) -> usize {
        count(&self.root, &|expr| is_source(expr, source))
    }

    /// Whether any predicate is a number, as in `$rows[1]`.
    pub(crate) fn has_index_predicate(&self) -> bool {
        let is_indexed = |expr: &Expr| {
            let predicates = match expr.op {
                Op::Filter => &expr.operands[1..],
                Op::Step(_) => &expr.operands[..],
                _ => &[],
            };
            predicates.iter().any(|predicate| matches!(predicate.op, Op::Literal(Item::Number(_))))
        };
        count(&self.root, &is_indexed) > 0
    }

    /// Whether it calls `position()` or `last()` anywhere. Unlike [`Self::uses_position`], this includes predicates.
    pub(crate) fn calls_position(&self) -> bool {
        count(&self.root, &|expr| expr.is_call("position") || expr.is_call("last")) > 0
    }
}

fn is_source(expr: &Expr, source: SourceId) -> bool {
    matches!(expr.op, Op::Variable(_)) && expr.rows == Some(source)
}

fn count(expr: &Expr, test: &dyn Fn(&Expr) -> bool) -> usize {
    usize::from(test(expr)) + expr.operands.iter().map(|operand| count(operand, test)).sum::<usize>()
}
