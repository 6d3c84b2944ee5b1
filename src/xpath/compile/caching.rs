//! Finds the subexpressions that have one value for many context nodes, so that a rule which runs on every record
//! and reads the whole document stays linear.

use super::searches::mark_searches;
use crate::xpath::syntax::{Anchor, Depends, Expr, ExprId, Op, depends};
use crate::xpath::value::Relation;

/// Has the value of `expr` kept for as long as its anchor stays the same.
pub(in crate::xpath) fn mark_cached(expr: &mut Expr, anchor: Anchor) {
    expr.wrap(Op::Cached { id: ExprId::new().get(), anchor });
}

/// Marks the largest such subexpressions, and then the searches in them.
pub(in crate::xpath) fn mark_shared_as_cached(root: &mut Expr) {
    visit(root, None);
    mark_searches(root);
}

/// `covered` is the anchor of a cached expression around this one, with the same focus.
fn visit(expr: &mut Expr, covered: Option<Anchor>) {
    inline_sideways_variable(expr);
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

/// `let $all := preceding-sibling::a return $all/@id` becomes `let $all := . return $all/preceding-sibling::a/@id`, so
/// that the nodes need not be listed before they are searched.
fn inline_sideways_variable(binding: &mut Expr) {
    fn append(expr: &mut Expr, local: usize, steps: &[Expr]) {
        if matches!(expr.op, Op::Local(index) if index == local) {
            expr.wrap(Op::Path);
            expr.operands.extend_from_slice(steps);
            return;
        }
        for index in 0..expr.operands.len() {
            let local = local + usize::from(expr.binds_for(index));
            append(&mut expr.operands[index], local, steps);
        }
    }
    if let (Op::Let, [value, body]) = (&binding.op, &mut binding.operands[..])
        && value.is_sideways_path()
        && body.outer_variables() > 0
    {
        append(body, 0, value.steps());
        *value = Expr::new(Op::ContextItem, Vec::new(), value.span.clone());
    }
}

/// `//a[@b = $x]/c` becomes `(//a)[@b = $x]/c`, whose start can be cached. A start that is the context node's own
/// is worth that only for a join in a loop.
fn split_before_variables(path: &mut Expr) {
    let Some(first) = path.steps().iter().position(Expr::is_variable) else { return };
    let (next, is_own) = (&path.steps()[first], depends(path) == Depends::Focus);
    let can_filter = next.as_step().is_some() && !next.operands.iter().any(Expr::is_positional);
    let is_join = || can_filter && next.outer_variables() > 0 && next.operands.iter().any(has_equality);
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

fn has_equality(test: &Expr) -> bool {
    match test.op {
        Op::And => test.operands.iter().any(has_equality),
        Op::Compare(_, relation) => relation == Relation::Equal && test.is_variable(),
        _ => false,
    }
}
