//! Finds the tests that hold in any document that lacks some name. Most of a rule set that forbids parts of a large
//! schema are such, and need not run.

use super::syntax::{Expr, Op};
use super::value::Relation;
use super::{Expression, Item};
use crate::model::Symbol;

impl Expression {
    /// The test is true where no node has one of these local names. The likeliest to be absent come first.
    pub(crate) fn true_without(&self) -> Vec<Symbol> {
        true_without(&self.root)
    }
}

fn true_without(test: &Expr) -> Vec<Symbol> {
    let test = test.unwrapped();
    match (&test.op, &test.operands[..]) {
        // A later side may only count if those before it do not fail.
        (Op::Or, [first, ..]) => true_without(first),
        (Op::Call(..), [path]) if test.is_call("not") || test.is_call("empty") => empty_without(path),
        (Op::Compare(_, Relation::LessOrEqual), [count, most]) if count.unwrapped().is_call("count") => match most.op {
            Op::Literal(Item::Number(most)) if most.to_double() >= 0.0 => empty_without(&count.unwrapped().operands[0]),
            _ => Vec::new(),
        },
        _ => Vec::new(),
    }
}

fn empty_without(path: &Expr) -> Vec<Symbol> {
    path.unwrapped().steps().iter().rev().filter_map(|step| step.as_step()?.test.local).collect()
}
