//! Rewrites a test of an XSD, which sees an element without a parent, and in an assertion sees typed values.
//!
//! Typed values are put in wherever the standard atomizes an operand, so the evaluator itself knows only untyped nodes.

use crate::model::{NodeKind, Origin};
use crate::xpath::functions::schema::{NO_DOCUMENT, TYPED_VALUE, VALUE};
use crate::xpath::functions::{Function, ResultKind};
use crate::xpath::syntax::{Axis, Expr, Op, Step};
use crate::xpath::value::{Comparison, Text, Type};
use crate::xpath::{InSchema, Item, SyntaxError, limits};

pub(super) fn convert(expr: &mut Expr, in_schema: InSchema, depth: usize) -> Result<(), SyntaxError> {
    if depth == limits::NESTING {
        return Err(limits::too_deep(expr.span.start));
    }
    for index in 0..expr.operands.len() {
        let is_atomized = in_schema.is_typed && atomizes(expr, index) && may_give_nodes(&expr.operands[index]);
        convert(&mut expr.operands[index], in_schema, depth + 1)?;
        if is_atomized {
            expr.operands[index].wrap(Op::Call(&TYPED_VALUE, None));
        }
    }
    match &mut expr.op {
        Op::Root => expr.op = Op::Call(&NO_DOCUMENT, None),
        Op::Unbound(name) if in_schema.is_typed && name == "value" => expr.op = Op::Call(&VALUE, None),
        // The copy of the element lies in a document node, which no step may reach.
        Op::Step(Step { axis: Axis::Parent | Axis::Ancestor | Axis::AncestorOrSelf, test }) if test.kind.is_none() => {
            test.kind = Some(NodeKind::Element);
        }
        Op::Call(function, _) if function.name == "static-base-uri" => {
            let uri = Text::borrowed(in_schema.base_uri.as_str(), Origin::UNKNOWN);
            expr.op = Op::Literal(Item::String(uri, Type::AnyUri));
        }
        _ => {}
    }
    Ok(())
}

fn atomizes(expr: &Expr, index: usize) -> bool {
    match expr.op {
        Op::Compare(how, _) => how != Comparison::Node,
        Op::Arithmetic(_) | Op::Sign { .. } | Op::Range | Op::Castable(_) => true,
        // The cast that the parser adds to `string-length()` has no text of its own, and stands for `string(.)`.
        Op::Cast(_) => expr.span != expr.operands[index].span,
        Op::Call(function, _) => !takes_nodes(function, index),
        _ => false,
    }
}

/// Whether the argument at `index` is declared as nodes or as items of any kind.
fn takes_nodes(function: &Function, index: usize) -> bool {
    match function.name {
        "count" | "empty" | "exists" | "boolean" | "not" | "string" | "name" | "local-name" | "namespace-uri"
        | "node-name" | "root" | "nilled" | "generate-id" | "base-uri" | "document-uri" | "in-scope-prefixes" => true,
        "lang" | "id" | "element-with-id" | "idref" | "resolve-QName" | "namespace-uri-for-prefix" => index == 1,
        "deep-equal" => index < 2,
        "insert-before" => index != 1,
        _ => function.result_kind == ResultKind::Items && index == 0,
    }
}

fn may_give_nodes(expr: &Expr) -> bool {
    match expr.op {
        Op::Literal(_) | Op::Unbound(_) | Op::Arithmetic(_) | Op::Sign { .. } | Op::Range | Op::Cast(_) => false,
        Op::Sequence => expr.operands.iter().any(may_give_nodes),
        Op::Call(function, _) => matches!(function.result_kind, ResultKind::Items | ResultKind::Nodes),
        _ => true,
    }
}
