//! Turns a parsed expression into one that is ready to run: binds its names, simplifies it, and marks its totals
//! and the parts that many nodes share.

mod bind;
mod caching;
mod code_lists;
mod in_schema;
mod link;
mod searches;
mod simplify;
mod text_test;
mod version_1;

use std::ops::Range;
use std::sync::Arc;

pub(super) use caching::{mark_cached, mark_shared_as_cached};

use super::syntax::{Expr, Op};
use super::{Dialect, Expression, StaticContext, SyntaxError, Total};

pub(super) fn compile(
    mut root: Expr,
    source: &Arc<str>,
    span: Range<usize>,
    context: &mut StaticContext<'_>,
) -> Result<Expression, SyntaxError> {
    let mut expression = Expression::empty(context.dialect, source, span);
    prepare(&mut root, &expression, context)?;
    if context.scope.is_none() {
        if context.dialect == Dialect::Gate {
            mark_totals(&mut root, true, &mut expression);
        }
        mark_shared_as_cached(&mut root);
    } else {
        searches::mark_row_values(&mut root, 0, false);
        searches::mark_searches(&mut root);
    }
    Ok(expression.with_root(root))
}

/// The passes that expressions and patterns share. `within` gives the text and the dialect.
pub(super) fn prepare(
    root: &mut Expr,
    within: &Expression,
    context: &mut StaticContext<'_>,
) -> Result<(), SyntaxError> {
    if let Some(in_schema) = context.in_schema {
        in_schema::convert(root, in_schema, 0)?;
    }
    bind::bind(root, &within.source, context)?;
    if context.is_version_1 {
        version_1::convert(root);
    }
    simplify::simplify(root, within)?;
    context.sees_text_nodes |= root.sees_text_nodes();
    context.declarations.as_deref_mut().map_or(Ok(()), |declarations| link::link(root, declarations))
}

fn mark_totals(expr: &mut Expr, in_own_focus: bool, expression: &mut Expression) {
    if let Some(total) = Total::of(expr, expression).filter(|total| in_own_focus || total.is_absolute()) {
        expr.wrap(Op::Total(expression.totals.len()));
        expression.totals.push(total);
        return;
    }
    let in_focus = expr.operands_in_focus();
    for (index, operand) in expr.operands.iter_mut().enumerate() {
        mark_totals(operand, in_own_focus && index < in_focus, expression);
    }
}
