//! Answers questions about a compiled expression without running it, and splits it into subexpressions.
//!
//! A subexpression runs with the focus and the totals of the whole, so it can be used to explain a failure.

use super::functions::{Body, Reads};
use super::syntax::{Axis, Expr, Op};
use super::value::Relation;
use super::{Expression, Item};
use crate::model::{SourceId, Symbol};

impl Expression {
    fn sharing_totals(&self, part: &Expr) -> Self {
        Self { totals: self.totals.clone(), ..self.part(part.clone()) }
    }

    /// The operands of a chain of `and`, or the expression itself.
    pub(crate) fn conjuncts(&self) -> Vec<Self> {
        match self.root.unwrapped() {
            Expr { op: Op::And, operands, .. } => operands.iter().map(|one| self.sharing_totals(one)).collect(),
            _ => vec![self.clone()],
        }
    }

    /// The two sides, if it is a comparison.
    pub(crate) fn sides(&self) -> Option<[Self; 2]> {
        let Expr { op: Op::Compare(..), operands, .. } = self.root.unwrapped() else { return None };
        Some([self.sharing_totals(operands.first()?), self.sharing_totals(operands.get(1)?)])
    }

    /// For `every $x in X satisfies C`: the items of `X` that do not.
    pub(crate) fn counterexamples(&self) -> Option<Self> {
        let Expr { op: Op::Every, operands, span, .. } = self.root.unwrapped() else { return None };
        let new = |op, operands| Expr::new(op, operands, span.clone());
        let pick = new(Op::If, vec![operands[1].clone(), new(Op::Sequence, Vec::new()), new(Op::Local(0), Vec::new())]);
        Some(self.sharing_totals(&new(Op::For, vec![operands[0].clone(), pick])))
    }

    /// The paths that it reads from its own focus, from left to right, each as far as it gives nodes.
    pub(crate) fn nodes_read(&self) -> Vec<Self> {
        let (mut found, mut pending) = (Vec::new(), vec![&self.root]);
        while let Some(expr) = pending.pop().map(Expr::unwrapped) {
            let gives_nodes = |step: &&Expr| {
                matches!(step.unwrapped().op, Op::Step(_) | Op::Root | Op::ContextItem) && step.outer_variables() == 0
            };
            match expr.steps().iter().take_while(gives_nodes).cloned().collect::<Vec<_>>() {
                steps if steps.is_empty() => pending.extend(expr.operands[..expr.operands_in_focus()].iter().rev()),
                steps => found.push(self.sharing_totals(&Expr::new(Op::Path, steps, expr.span.clone()))),
            }
        }
        found
    }

    /// The calls of `count`, `sum`, `avg`, `min` and `max` that can run by themselves, with its own focus.
    pub(crate) fn aggregates(&self) -> Vec<Self> {
        let (mut found, mut pending) = (Vec::new(), vec![&self.root]);
        while let Some(expr) = pending.pop().map(Expr::unwrapped) {
            if let Op::Call(function, _) = &expr.op
                && ["count", "sum", "avg", "min", "max"].contains(&function.name)
                && expr.outer_variables() == 0
            {
                found.push(self.sharing_totals(expr));
            }
            pending.extend(&expr.operands[..expr.operands_in_focus()]);
        }
        found
    }

    /// Whether it can give another value at another time.
    pub(crate) fn reads_clock(&self) -> bool {
        let mut pending = vec![&self.root];
        while let Some(expr) = pending.pop() {
            if matches!(&expr.op, Op::Call(function, _) if matches!(function.reads, Reads::Clock)) {
                return true;
            }
            pending.extend(&expr.operands);
        }
        false
    }

    /// See [`Expr::is_sideways_path`].
    pub(crate) fn is_sideways_path(&self) -> bool {
        self.root.unwrapped().is_sideways_path()
    }

    /// Whether it is a value that is known without any data.
    pub(crate) fn is_constant(&self) -> bool {
        matches!(self.root.op, Op::Literal(_) | Op::Constant(_))
    }

    /// Whether it gives one item at most, whatever the data.
    pub(crate) fn gives_one_at_most(&self) -> bool {
        self.root.unwrapped().steps().iter().all(|step| match &step.unwrapped().op {
            Op::Step(step) if step.axis == Axis::Attribute => step.test.local.is_some(),
            Op::Step(step) => matches!(step.axis, Axis::Parent | Axis::Itself),
            Op::Call(function, _) => matches!(function.body, Body::One(_)),
            op => matches!(op, Op::ContextItem | Op::Root | Op::Literal(_) | Op::Arithmetic(_) | Op::Cast(_)),
        })
    }

    /// Whether the whole expression is the variable of `source`, with or without predicates.
    pub(crate) fn is_filtered_source(&self, source: SourceId) -> bool {
        let mut expr = self.root.unwrapped();
        while matches!(expr.op, Op::Filter) {
            expr = expr.operands[0].unwrapped();
        }
        is_source(expr, source)
    }

    /// Whether it uses a variable, a function or a key of a [`Library`](super::Library).
    pub(crate) fn uses_library(&self) -> bool {
        count(&self.root, &|expr| matches!(expr.op, Op::Declared(_) | Op::Invoke(_) | Op::Key(_))) > 0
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

    /// Whether it keeps what has this text, as `[name = 'Total']` does. Outer spaces do not count.
    pub(crate) fn selects_text(&self, text: &str) -> bool {
        selects(&self.root, text.trim(), true)
    }

    /// The test is true where no node has one of these local names. The likeliest to be absent come first.
    pub(crate) fn true_without(&self) -> Vec<Symbol> {
        true_without(&self.root)
    }
}

fn is_source(expr: &Expr, source: SourceId) -> bool {
    matches!(expr.op, Op::Variable(_)) && expr.rows == Some(source)
}

fn count(expr: &Expr, test: &dyn Fn(&Expr) -> bool) -> usize {
    usize::from(test(expr)) + expr.operands.iter().map(|operand| count(operand, test)).sum::<usize>()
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
