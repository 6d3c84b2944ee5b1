//! Does at compile time what needs no data: constant subexpressions, literal regular expressions, and `//`.

use std::sync::Arc;

use super::code_lists;
use super::text_test::text_test_of;
use crate::model::Tree;
use crate::xpath::error::Outcome;
use crate::xpath::eval::Machine;
use crate::xpath::functions::{CharacterSet, Reads, Regex, algorithm_named};
use crate::xpath::syntax::{Axis, Expr, Op, Step};
use crate::xpath::value::{Relation, Rounding};
use crate::xpath::values::Values;
use crate::xpath::{Dialect, Env, Expression, Focus, Item, Now, SyntaxError};

pub(super) fn simplify(expr: &mut Expr, within: &Expression) -> Result<(), SyntaxError> {
    if let (Dialect::Gate, Op::Compare(_, Relation::Equal | Relation::NotEqual)) = (within.dialect, &expr.op) {
        expr.operands.iter_mut().for_each(untype_literals);
    }
    for operand in &mut expr.operands {
        simplify(operand, within)?;
    }
    match expr.op {
        Op::Path => join_descents(&mut expr.operands),
        Op::Call(..) if expr.is_call("round") => prepare_rounding(&mut expr.operands)?,
        Op::Call(..) if expr.is_call("hash") => check_literal(expr.operands.get(1), algorithm_named)?,
        Op::Call(..) if expr.is_call("transliterate") => check_literal(expr.operands.get(1), CharacterSet::named)?,
        Op::Call(..) => compile_regex(expr)?,
        _ => {}
    }
    if is_constant(expr) {
        fold(expr, within);
    } else if within.dialect == Dialect::Standard {
        code_lists::use_sets(expr);
        if let Some(test) = text_test_of(expr) {
            expr.wrap(Op::TextTest(Arc::new(test)));
        }
    }
    Ok(())
}

/// A literal in an equality is untyped, as a parameter is. So `amount = '5.0'` compares numbers if `amount` has that
/// type, which the result of a text function never does.
fn untype_literals(expr: &mut Expr) {
    match &mut expr.op {
        Op::Literal(Item::String(text, _)) => expr.op = Op::Literal(Item::Untyped(text.clone())),
        Op::Sequence => expr.operands.iter_mut().for_each(untype_literals),
        _ => {}
    }
}

/// `//b` is `descendant::b` unless a predicate counts positions, and likewise for each side of `//(b | c)`.
fn join_descents(steps: &mut Vec<Expr>) {
    let is_joinable = |step: &Expr| {
        matches!(step.op, Op::Step(Step { axis: Axis::Child, .. })) && !step.operands.iter().any(Expr::is_positional)
    };
    steps.dedup_by(|next, descent| {
        let sides = if next.is_union() { &mut next.operands[..] } else { std::slice::from_mut(&mut *next) };
        let joins = matches!(descent.op, Op::Step(Step::ANY_DEPTH))
            && descent.operands.is_empty()
            && sides.iter().all(is_joinable);
        if joins {
            for side in sides {
                if let Op::Step(step) = &mut side.op {
                    step.axis = Axis::Descendant;
                }
            }
            std::mem::swap(descent, next);
        }
        joins
    });
}

/// Refuses a literal mode that does not exist. In the form with a mode, a literal `()` stands for a default.
/// An argument that turns out empty at run time is an error, so that a blank cell never picks how to round.
fn prepare_rounding(arguments: &mut Vec<Expr>) -> Result<(), SyntaxError> {
    let is_omitted = |argument: &Expr| matches!(argument.op, Op::Sequence) && argument.operands.is_empty();
    let [_, places, mode] = &mut arguments[..] else { return Ok(()) };
    if is_omitted(places) {
        places.op = Op::Literal(Item::integer(0));
    }
    if is_omitted(mode) {
        arguments.pop();
        return Ok(());
    }
    check_literal(Some(mode), Rounding::named)
}

/// Refuses an argument that is a literal name for which `find` has nothing.
fn check_literal<T>(argument: Option<&Expr>, find: fn(&str) -> Outcome<T>) -> Result<(), SyntaxError> {
    let Some((name, start)) = argument.and_then(|argument| Some((argument.as_text()?, argument.span.start))) else {
        return Ok(());
    };
    find(name).map(drop).map_err(|error| SyntaxError::new(start, error.to_string()))
}

fn compile_regex(call: &mut Expr) -> Result<(), SyntaxError> {
    let Op::Call(function, regex) = &mut call.op else { return Ok(()) };
    let literal = |index: usize| call.operands.get(index).map_or(Some(""), Expr::as_text);
    if function.reads == Reads::Regex
        && let (Some(argument), Some(pattern), Some(flags)) =
            (call.operands.get(1), literal(1), literal(function.most - 1))
    {
        let compiled =
            Regex::new(pattern, flags).map_err(|error| SyntaxError::new(argument.span.start, error.to_string()));
        *regex = Some(Arc::new(compiled?));
    }
    Ok(())
}

/// An operation on a date may depend on the time zone of the run, so it is never folded at compile time.
fn is_constant(expr: &Expr) -> bool {
    let is_fixed = |item: &Item<'_>| matches!(expr.op, Op::Sequence) || !matches!(item, Item::Moment(_));
    let operand_is_constant = |operand: &Expr| match &operand.op {
        Op::Literal(item) => is_fixed(item),
        Op::Constant(values) => values.items.iter().all(is_fixed),
        _ => false,
    };
    let is_pure = match &expr.op {
        Op::Call(function, _) => !matches!(function.reads, Reads::Clock | Reads::Position | Reads::File),
        Op::Sequence => !expr.operands.is_empty(),
        op => matches!(op, Op::Sign { .. } | Op::Arithmetic(_) | Op::Cast(_)),
    };
    is_pure && expr.operands.iter().all(operand_is_constant)
}

/// An expression that fails is left to fail when it runs, which it may never do.
fn fold(expr: &mut Expr, within: &Expression) {
    let (tree, mut items) = (Tree::default(), Vec::new());
    if Machine::new(within, &Env::new(&tree, Now::default()), &mut items).push(expr, &Focus::default()).is_ok() {
        let values = Values::new(items.into_iter());
        expr.operands.clear();
        expr.op = match values.items.as_slice() {
            [item] => Op::Literal(item.clone()),
            _ => Op::Constant(Arc::new(values)),
        };
    }
}
