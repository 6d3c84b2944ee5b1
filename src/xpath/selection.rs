//! Tells a filter that picks rows by some text from one that only mentions the text, or leaves those rows out.

use super::syntax::{Expr, Op};
use super::value::Relation;
use super::{Expression, Item};

impl Expression {
    /// Whether it keeps what has this text, as `[name = 'Total']` does. Outer spaces do not count.
    pub(crate) fn selects_text(&self, text: &str) -> bool {
        selects(&self.root, text.trim(), true)
    }
}

/// `is_kept` is false under a negation.
fn selects(expr: &Expr, text: &str, is_kept: bool) -> bool {
    let in_operands = |is_kept| expr.operands.iter().any(|operand| selects(operand, text, is_kept));
    let has_text = || expr.operands.iter().any(|operand| is_text(operand, text));
    match expr.op {
        Op::Compare(_, Relation::Equal) => is_kept && has_text(),
        Op::Compare(_, Relation::NotEqual) => !is_kept && has_text(),
        Op::Filter | Op::Path | Op::Sequence | Op::And | Op::Or => in_operands(is_kept),
        _ if expr.is_call("not") => in_operands(!is_kept),
        _ => is_kept && ["contains", "starts-with", "ends-with"].iter().any(|name| expr.is_call(name)) && has_text(),
    }
}

fn is_text(expr: &Expr, wanted: &str) -> bool {
    let is_wanted =
        |item: &Item<'_>| matches!(item, Item::String(text, _) | Item::Untyped(text) if text.trim() == wanted);
    match &expr.op {
        Op::Literal(item) => is_wanted(item),
        Op::Constant(values) => values.items.iter().any(is_wanted),
        _ => false,
    }
}
