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

/// The paths that go on from a variable of `for`, `let`, `some` or `every`, each spelled out from the focus of `expr`.
pub(super) fn paths_behind_variables(expr: &Expr) -> Vec<LocationPath> {
    let mut tracer = Tracer::default();
    tracer.visit(expr, &Trace::from(PathStart::Context));
    tracer.found
}

/// The way to the nodes that an expression gives.
#[derive(Clone)]
struct Trace {
    path: LocationPath,
    is_behind_variable: bool,
}

impl From<PathStart> for Trace {
    fn from(start: PathStart) -> Self {
        Self { path: LocationPath { start, steps: Vec::new() }, is_behind_variable: false }
    }
}

#[derive(Default)]
struct Tracer {
    /// Innermost last.
    variables: Vec<LocationPath>,
    found: Vec<LocationPath>,
}

impl Tracer {
    fn visit(&mut self, expr: &Expr, focus: &Trace) -> Trace {
        let trace = self.follow(expr, focus.clone());
        self.note(&trace);
        trace
    }

    fn note(&mut self, trace: &Trace) {
        if trace.is_behind_variable && !trace.path.steps.is_empty() && self.found.last() != Some(&trace.path) {
            self.found.push(trace.path.clone());
        }
    }

    fn follow(&mut self, expr: &Expr, mut focus: Trace) -> Trace {
        let expr = expr.unwrapped();
        let (trace, others) = match (&expr.op, &expr.operands[..]) {
            (Op::ContextItem, _) => return focus,
            (Op::Root, _) => return PathStart::Root.into(),
            (&Op::Local(index), _) => {
                let path = self.variables.iter().rev().nth(index).cloned();
                return path.map_or(PathStart::Unknown.into(), |path| Trace { path, is_behind_variable: true });
            }
            (Op::Path | Op::Map, steps) => {
                return steps.iter().fold(focus, |so_far, step| {
                    if step.unwrapped().as_step().is_none() {
                        self.note(&so_far);
                    }
                    self.follow(step, so_far)
                });
            }
            (Op::For | Op::Let | Op::Some | Op::Every, [value, body]) => {
                let value = self.visit(value, &focus);
                self.variables.push(value.path);
                let result = self.visit(body, &focus);
                self.variables.pop();
                return if matches!(expr.op, Op::For | Op::Let) { result } else { PathStart::Unknown.into() };
            }
            (Op::Step(step), predicates) => {
                let (axis, test, offset) = (step.axis, step.test, expr.span.start);
                focus.path.steps.push(PathStep { axis, test, offset, nested: Vec::new() });
                (focus, predicates)
            }
            (Op::Filter, [items, predicates @ ..]) => (self.follow(items, focus), predicates),
            (_, operands) => {
                operands.iter().for_each(|operand| _ = self.visit(operand, &focus));
                return PathStart::Unknown.into();
            }
        };
        others.iter().for_each(|predicate| _ = self.visit(predicate, &trace));
        trace
    }
}
