//! A read-only view of the location paths in an expression, for checking them against a schema.

use super::syntax::{Axis, Expr, NodeTest, Op};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct LocationPath {
    pub start: PathStart,
    /// Never empty.
    pub steps: Vec<PathStep>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum PathStart {
    /// The context node; for a nested path, the nodes of the step that holds it.
    Context,
    /// The document node.
    Root,
    /// Nodes that a variable, a function or a union gives.
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct PathStep {
    pub axis: Axis,
    pub test: NodeTest,
    /// Where the step starts in the text that was compiled.
    pub offset: usize,
    /// The paths in its predicates, and in an expression after it such as `/(Quantity * Price)`.
    pub nested: Vec<LocationPath>,
}

pub(super) fn paths(expr: &Expr) -> Vec<LocationPath> {
    let mut found = Vec::new();
    collect(expr, PathStart::Context, &mut found);
    found
}

/// `context` is where the paths start that start from the focus of `expr`.
fn collect(expr: &Expr, context: PathStart, found: &mut Vec<LocationPath>) {
    if matches!(expr.op, Op::Step(_) | Op::Path | Op::Filter) {
        let mut path = LocationPath { start: context, steps: Vec::new() };
        path.extend(expr, found);
        path.restart(PathStart::Unknown, found);
    } else {
        let (in_focus, others) = expr.operands.split_at(expr.operands_in_focus());
        in_focus.iter().for_each(|operand| collect(operand, context, found));
        others.iter().for_each(|operand| collect(operand, PathStart::Unknown, found));
    }
}

impl LocationPath {
    /// Goes on along `expr`, as far as it can be told where that leads.
    fn extend(&mut self, expr: &Expr, found: &mut Vec<Self>) {
        let expr = expr.unwrapped();
        match &expr.op {
            Op::ContextItem => {}
            Op::Root => self.restart(PathStart::Root, found),
            Op::Path => expr.operands.iter().for_each(|step| self.extend(step, found)),
            Op::Step(step) => {
                self.steps.push(PathStep {
                    axis: step.axis,
                    test: step.test,
                    offset: expr.span.start,
                    nested: Vec::new(),
                });
                expr.operands.iter().for_each(|predicate| self.nest(predicate, found));
            }
            Op::Filter => {
                self.extend(&expr.operands[0], found);
                expr.operands[1..].iter().for_each(|predicate| self.nest(predicate, found));
            }
            _ => {
                self.nest(expr, found);
                self.restart(PathStart::Unknown, found);
            }
        }
    }

    /// Notes the paths of an expression whose focus is the end of this path.
    fn nest(&mut self, expr: &Expr, found: &mut Vec<Self>) {
        match self.steps.last_mut() {
            Some(last) => collect(expr, PathStart::Context, &mut last.nested),
            None => collect(expr, self.start, found),
        }
    }

    fn restart(&mut self, start: PathStart, found: &mut Vec<Self>) {
        let finished = std::mem::replace(self, Self { start, steps: Vec::new() });
        if !finished.steps.is_empty() {
            found.push(finished);
        }
    }
}
