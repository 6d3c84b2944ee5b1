//! Puts in the conversions that XPath 1.0 makes without being asked.

use crate::xpath::functions::{Function, xslt};
use crate::xpath::syntax::{Expr, Op};
use crate::xpath::value::Comparison;

pub(super) fn convert(expr: &mut Expr) {
    expr.operands.iter_mut().for_each(convert);
    match &mut expr.op {
        Op::Compare(how @ Comparison::General, _) => *how = Comparison::Version1,
        Op::Call(function, _) if function.name == "sum" && expr.operands.len() == 1 => *function = &xslt::SUM,
        _ => {}
    }
    for (index, operand) in expr.operands.iter_mut().enumerate() {
        if let Some(conversion) = conversion(&expr.op, index) {
            operand.wrap(Op::Call(conversion, None));
        }
    }
}

/// The function that converts the operand at `index`, if it needs one.
fn conversion(op: &Op, index: usize) -> Option<&'static Function> {
    let name = match op {
        Op::Arithmetic(_) | Op::Sign { .. } => return Some(&xslt::FIRST_NUMBER),
        Op::Call(function, _) => function.name,
        _ => return None,
    };
    match (name, index) {
        ("number" | "floor" | "ceiling" | "round" | "abs" | "format-number", 0) | ("substring", 1..) => {
            Some(&xslt::FIRST_NUMBER)
        }
        ("name" | "local-name" | "namespace-uri" | "generate-id", _) => Some(&xslt::FIRST),
        (
            "string" | "concat" | "starts-with" | "ends-with" | "contains" | "substring-before" | "substring-after",
            _,
        )
        | ("substring" | "string-length" | "normalize-space" | "translate" | "format-number", _)
        | ("lang" | "upper-case" | "lower-case" | "matches" | "replace" | "tokenize", 0) => Some(&xslt::FIRST_TEXT),
        _ => None,
    }
}
