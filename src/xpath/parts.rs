//! Takes an expression apart, so that a failure can be explained. Each part runs with the focus and the totals of
//! the whole.

use super::Expression;
use super::functions::{Body, Reads};
use super::syntax::{Axis, Expr, Op};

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
}
