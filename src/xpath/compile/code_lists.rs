//! Turns the usual ways to search a code list into a look-up in a set.

use std::sync::Arc;

use crate::xpath::functions::CodeList;
use crate::xpath::syntax::{Expr, Op};
use crate::xpath::value::{Comparison, Relation};

pub(super) fn use_sets(expr: &mut Expr) {
    if let Some(rewritten) = search_in_text(expr).or_else(|| search_in_sequence(expr)) {
        *expr = rewritten;
    }
}

/// `contains(' A B ', concat(' ', code, ' '))`
fn search_in_text(expr: &Expr) -> Option<Expr> {
    let [list, part] = &expr.operands[..] else { return None };
    let [before, code, after] = &part.operands[..] else { return None };
    let is_padded = part.is_call("concat") && before.as_text() == Some(" ") && after.as_text() == Some(" ");
    if !is_padded || !expr.is_call("contains") {
        return None;
    }
    let codes = CodeList::new(list.as_text()?);
    Some(Expr::new(Op::Listed(Arc::new(codes)), vec![code.clone()], expr.span.clone()))
}

/// `some $c in $list satisfies code = $c` is `code = $list`.
fn search_in_sequence(expr: &Expr) -> Option<Expr> {
    let (Op::Some, [list, condition]) = (&expr.op, &expr.operands[..]) else { return None };
    let Op::Compare(Comparison::General, Relation::Equal) = condition.op else { return None };
    let member = condition.operands.iter().position(|side| matches!(side.op, Op::Local(0)))?;
    let code = &condition.operands[1 - member];
    (code.outer_variables() == 0)
        .then(|| Expr::new(condition.op.clone(), vec![code.clone(), list.clone()], expr.span.clone()))
}
