//! Finds the subexpressions that have one value for many context nodes, so that a rule which runs on every record
//! and reads the whole document stays linear.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::xpath::eval::{Join, Through};
use crate::xpath::syntax::{Anchor, Depends, Expr, Op, depends};

/// Has the value of `expr` kept for as long as its anchor stays the same.
pub(in crate::xpath) fn mark_cached(expr: &mut Expr, anchor: Anchor) {
    static NEXT_ID: AtomicU64 = AtomicU64::new(0);
    expr.wrap(Op::Cached { id: NEXT_ID.fetch_add(1, Ordering::Relaxed), anchor });
}

/// Marks the largest such subexpressions.
pub(in crate::xpath) fn mark_shared_as_cached(root: &mut Expr) {
    visit(root, None);
}

/// `covered` is the anchor of a remembered expression around this one, with the same focus.
fn visit(expr: &mut Expr, covered: Option<Anchor>) {
    split_before_variables(expr);
    let anchor = match depends(expr) {
        _ if expr.operands.is_empty() || expr.is_variable() => None,
        Depends::Nothing => Some(Anchor::Nothing),
        Depends::On(anchor) => Some(anchor),
        Depends::Focus => None,
    };
    let in_focus = expr.operands_in_focus();
    let repeats = matches!(expr.op, Op::For | Op::Some | Op::Every);
    for (index, operand) in expr.operands.iter_mut().enumerate() {
        visit(operand, anchor.or(covered).filter(|_| index < in_focus && !(repeats && index == 1)));
    }
    if let Some(anchor) = anchor.filter(|&anchor| Some(anchor) != covered) {
        mark_cached(expr, anchor);
    }
}

/// `//a[@b = $x]/c` becomes `(//a)[@b = $x]/c`, whose start can be remembered. A start that is the context node's own
/// is worth that only for a join in a loop.
fn split_before_variables(path: &mut Expr) {
    let Some(first) = path.steps().iter().position(Expr::is_variable) else { return };
    let (next, is_own) = (&path.steps()[first], depends(path) == Depends::Focus);
    let can_filter = next.as_step().is_some() && !next.operands.iter().any(Expr::is_positional);
    let is_join = || can_filter && next.outer_variables() > 0 && Join::among(&next.operands, Through::Focus).is_some();
    let is_worth_it = if is_own { path.steps()[0].as_step().is_some() && is_join() } else { first > 0 };
    if !is_worth_it {
        return;
    }
    if path.as_step().is_some() {
        path.wrap(Op::Path);
    }
    let mut start = Expr::new(Op::Path, path.operands.drain(..first).collect(), path.span.clone());
    let next = &mut path.operands[0];
    if can_filter {
        start.operands.push(Expr::new(std::mem::replace(&mut next.op, Op::Filter), Vec::new(), next.span.clone()));
    }
    if is_own {
        mark_cached(&mut start, Anchor::Itself);
    }
    if can_filter { &mut next.operands } else { &mut path.operands }.insert(0, start);
}
