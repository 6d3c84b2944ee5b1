//! XSLT match patterns: a path, read from its last step upwards.

use super::compile::{self, mark_cached};
use super::error::Outcome;
use super::eval::{Buffer, Machine};
use super::functions::ResultKind;
use super::outline::{self, LocationPath};
use super::syntax::{Anchor, Axis, Expr, NodeTest, Op, Step, is_absolute};
use super::{Env, EvalError, Expression, Focus, StaticContext, SyntaxError};
use crate::model::{NodeId, NodeKind, Symbol, Tree};

#[derive(Debug, Clone)]
pub(crate) struct Pattern {
    expression: Expression,
    alternatives: Vec<Alternative>,
}

#[derive(Debug, Clone)]
enum Alternative {
    /// Runs of steps between `//`. Runs and steps are both listed from the last.
    Runs(Vec<Vec<PatternStep>>),
    /// Any other path, such as `(a | b)/c`: what it selects anywhere in the document.
    Selection(Expr),
}

#[derive(Debug, Clone)]
struct PatternStep {
    /// `Child`, `Attribute`, or `Itself` for the document node.
    axis: Axis,
    test: NodeTest,
    condition: Condition,
}

#[derive(Debug, Clone)]
enum Condition {
    /// Predicates that look at the node alone.
    Each(Vec<Expr>),
    /// The step has a positional predicate, so it is evaluated from the node's parent and must select the node.
    Among(Box<Expr>),
}

impl Pattern {
    pub(crate) fn compile(text: &str, context: &mut StaticContext<'_>) -> Result<Self, SyntaxError> {
        let (mut root, span) = Expression::parse(text, 0, "", context)?;
        let empty = Expression::empty(context.dialect, &text.into(), span);
        compile::prepare(&mut root, &empty, context)?;
        let alternatives = branches(&root).into_iter().map(Alternative::new).collect::<Result<_, _>>()?;
        Ok(Self { expression: empty.with_root(root), alternatives })
    }

    pub(crate) fn text(&self) -> &str {
        self.expression.text()
    }

    pub(crate) fn sees_text_nodes(&self) -> bool {
        self.expression.sees_text_nodes()
    }

    /// Whether a predicate may read the value of a node with one of these local names.
    pub(crate) fn may_read(&self, names: &[Symbol]) -> bool {
        self.expression.root.may_read(names, false)
    }

    /// As [`Self::may_read`], where the value of a node that it matches is read too.
    pub(crate) fn may_match_or_read(&self, names: &[Symbol]) -> bool {
        self.expression.root.may_read(names, true)
    }

    pub(crate) fn matches(&self, env: &Env<'_>, node: NodeId) -> Result<bool, EvalError> {
        let local = env.tree.name(node).local();
        for alternative in &self.alternatives {
            let matches = match alternative {
                _ if alternative.last_local_name().is_some_and(|wanted| wanted != local) => false,
                Alternative::Runs(runs) => self.matches_runs(runs, env, node)?,
                Alternative::Selection(selection) => self.selects(selection, env, node)?,
            };
            if matches {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Each run takes the nearest ancestors that fit, which leaves the most for the runs before it.
    fn matches_runs(&self, runs: &[Vec<PatternStep>], env: &Env<'_>, node: NodeId) -> Outcome<bool> {
        let mut top = self.match_run(&runs[0], env, node)?;
        for run in &runs[1..] {
            let Some(below) = top else { break };
            let mut attempts = env.tree.ancestors(below).map(|ancestor| self.match_run(run, env, ancestor));
            top = attempts.find_map(Result::transpose).transpose()?;
        }
        Ok(top.is_some())
    }

    /// The node of the run's first step, if its last matches `node`. Names come first, so that a predicate runs
    /// only on nodes that it was written for.
    fn match_run(&self, run: &[PatternStep], env: &Env<'_>, node: NodeId) -> Outcome<Option<NodeId>> {
        let (tree, mut top) = (env.tree, node);
        for (above, step) in run.iter().enumerate() {
            if above > 0 {
                let Some(parent) = tree.parent(top) else { return Ok(None) };
                top = parent;
            }
            let axis = match tree.kind(top) {
                NodeKind::Document => Axis::Itself,
                NodeKind::Attribute => Axis::Attribute,
                _ => Axis::Child,
            };
            // The name in a test of the document node is that of the root element.
            let has_name = axis == Axis::Itself || step.test.local.is_none_or(|local| local == tree.name(top).local());
            if !has_name || axis != step.axis || !step.test.resolved(tree)?.matches(tree, top) {
                return Ok(None);
            }
        }
        let mut node = node;
        for step in run {
            if !self.holds(&step.condition, env, node)? {
                return Ok(None);
            }
            node = tree.parent(node).unwrap_or(node);
        }
        Ok(Some(top))
    }

    #[inline(always)]
    fn holds(&self, condition: &Condition, env: &Env<'_>, node: NodeId) -> Outcome<bool> {
        match condition {
            Condition::Each(predicates) if predicates.is_empty() => Ok(true),
            Condition::Each(predicates) if fails_at_once(&predicates[0], env.tree, node) => Ok(false),
            _ => self.evaluate(condition, env, node),
        }
    }

    #[inline(never)]
    fn evaluate(&self, condition: &Condition, env: &Env<'_>, node: NodeId) -> Outcome<bool> {
        match condition {
            Condition::Each(predicates) => Buffer::lend(|stack| {
                Machine::new(&self.expression, env, stack).test_until(false, predicates, &Focus::node(node))
            }),
            Condition::Among(selection) => self.selects(selection, env, node),
        }
    }

    fn selects(&self, selection: &Expr, env: &Env<'_>, node: NodeId) -> Outcome<bool> {
        Buffer::lend(|stack| Machine::new(&self.expression, env, stack).selects(selection, node))
    }

    /// Whether a match depends on no more than the names and attributes of the node and its ancestors.
    pub(crate) fn only_attribute_predicates(&self) -> bool {
        let step_fits = |step: &PatternStep| matches!(&step.condition, Condition::Each(each) if each.iter().all(reads_only_attributes));
        self.alternatives
            .iter()
            .all(|one| matches!(one, Alternative::Runs(runs) if runs.iter().flatten().all(step_fits)))
    }

    /// Whether each alternative only goes down, step by step, so that [`Self::paths`] end where it matches.
    pub(crate) fn is_plain_path(&self) -> bool {
        self.alternatives.iter().all(|alternative| matches!(alternative, Alternative::Runs(_)))
    }

    /// How many ancestors a matching node has at most, the document node among them; `None` if there is no limit.
    pub(crate) fn max_depth(&self) -> Option<usize> {
        self.alternatives.iter().try_fold(0, |most, alternative| match alternative {
            Alternative::Runs(runs) if runs.len() == 1 && runs[0].last()?.axis == Axis::Itself => {
                Some(most.max(runs[0].len() - 1))
            }
            _ => None,
        })
    }

    /// The local names that a matching node can have; `None` if it can have any.
    pub(crate) fn last_local_names(&self) -> Option<Vec<Symbol>> {
        let mut names = self.alternatives.iter().map(Alternative::last_local_name).collect::<Option<Vec<_>>>()?;
        names.sort_by_key(|name| name.as_str());
        names.dedup();
        Some(names)
    }

    /// A matching node passes one of these.
    pub(crate) fn last_tests(&self) -> Vec<NodeTest> {
        last_tests(&self.expression.root)
    }

    /// A path from the document node for each alternative; `b` is seen as `//b`.
    pub(crate) fn paths(&self) -> Vec<LocationPath> {
        branches(&self.expression.root).into_iter().flat_map(|branch| outline::paths(&anywhere(branch))).collect()
    }
}

impl Alternative {
    fn new(path: &Expr) -> Result<Self, SyntaxError> {
        if let Some(runs) = runs(path) {
            return Ok(Self::Runs(runs));
        }
        if !path.steps().last().is_some_and(gives_nodes) {
            let message = "expected a path to elements or attributes, such as /Batch/Order or Line[@no]";
            return Err(SyntaxError::new(path.span.start, message));
        }
        let mut selection = anywhere(path);
        compile::mark_shared_as_cached(&mut selection);
        Ok(Self::Selection(selection))
    }

    #[inline]
    fn last_local_name(&self) -> Option<Symbol> {
        let Self::Runs(runs) = self else { return None };
        runs[0].first().filter(|last| last.axis != Axis::Itself)?.test.local
    }
}

/// The sides of a union.
fn branches(expr: &Expr) -> Vec<&Expr> {
    if expr.is_union() { expr.operands.iter().flat_map(branches).collect() } else { vec![expr] }
}

/// Each node that `expr` gives passes one of these.
fn last_tests(expr: &Expr) -> Vec<NodeTest> {
    match &expr.op {
        Op::Step(Step { axis: Axis::Attribute, test }) => vec![NodeTest { kind: Some(NodeKind::Attribute), ..*test }],
        Op::Step(step) if step.test.kind != Some(NodeKind::Document) => vec![step.test],
        Op::Step(_) | Op::Root => vec![NodeTest { kind: Some(NodeKind::Document), ..NodeTest::ANY }],
        Op::Combine(_) => expr.operands.iter().flat_map(last_tests).collect(),
        Op::Filter => last_tests(&expr.operands[0]),
        Op::Path => expr.operands.last().map(last_tests).unwrap_or_default(),
        _ => vec![NodeTest::ANY],
    }
}

fn gives_nodes(expr: &Expr) -> bool {
    match expr.op {
        Op::Step(_) | Op::Root | Op::ContextItem | Op::Key(_) | Op::Declared(_) => true,
        Op::Call(function, _) => function.result_kind == ResultKind::Nodes,
        Op::Combine(_) => expr.operands.iter().all(gives_nodes),
        Op::Filter => gives_nodes(&expr.operands[0]),
        _ => matches!(expr.op, Op::Path) && expr.operands.last().is_some_and(gives_nodes),
    }
}

/// `//path`, unless the path starts at the root.
fn anywhere(path: &Expr) -> Expr {
    let leaf = |op| Expr::new(op, Vec::new(), path.span.clone());
    if is_absolute(path) {
        return path.clone();
    }
    let steps = [leaf(Op::Root), leaf(Op::Step(Step::ANY_DEPTH))].into_iter().chain(path.steps().iter().cloned());
    Expr::new(Op::Path, steps.collect(), path.span.clone())
}

fn runs(path: &Expr) -> Option<Vec<Vec<PatternStep>>> {
    let (mut runs, mut run) = (Vec::new(), Vec::new());
    for (above, expr) in path.steps().iter().rev().enumerate() {
        let condition = || Condition::new(expr, above > 0);
        match expr.op {
            Op::Root => run.push(PatternStep { axis: Axis::Itself, test: NodeTest::ANY, condition: condition() }),
            Op::Step(Step::ANY_DEPTH) if expr.operands.is_empty() && !run.is_empty() => {
                runs.push(std::mem::take(&mut run))
            }
            Op::Step(Step { axis: axis @ (Axis::Child | Axis::Attribute), test }) => {
                let axis = if test.kind == Some(NodeKind::Document) { Axis::Itself } else { axis };
                run.push(PatternStep { axis, test, condition: condition() });
            }
            Op::Step(Step { axis: Axis::Descendant, test }) if !expr.operands.iter().any(Expr::is_positional) => {
                run.push(PatternStep { axis: Axis::Child, test, condition: condition() });
                runs.push(std::mem::take(&mut run));
            }
            _ => return None,
        }
    }
    if !run.is_empty() {
        runs.push(run);
    }
    Some(runs)
}

impl Condition {
    /// `is_above` says that this is not the last step. Such a step is tested on the same node once for each node below
    /// it, so its result is cached.
    fn new(step: &Expr, is_above: bool) -> Self {
        let mut step = step.clone();
        step.operands.iter_mut().for_each(compile::mark_shared_as_cached);
        if !step.operands.iter().any(Expr::is_positional) {
            let is_costly = |predicate: &&mut Expr| !reads_only_attributes(predicate) && !predicate.reads_current();
            for predicate in step.operands.iter_mut().filter(|predicate| is_above && is_costly(predicate)) {
                mark_cached(predicate, Anchor::Itself);
            }
            return Self::Each(step.operands);
        }
        let span = step.span.clone();
        let parent = Expr::new(Op::Step(Step::PARENT), Vec::new(), span.clone());
        let mut selection = Expr::new(Op::Path, vec![parent, step], span);
        if !selection.reads_current() {
            mark_cached(&mut selection, Anchor::Up(1));
        }
        Self::Among(Box::new(selection))
    }
}

/// Most nodes fail the first test of a rule's context, and a simple one needs no evaluator to show that.
#[inline]
fn fails_at_once(predicate: &Expr, tree: &Tree, node: NodeId) -> bool {
    let first = if matches!(predicate.op, Op::And) { &predicate.operands[0] } else { predicate };
    matches!(&first.op, Op::TextTest(test) if test.answer(tree, node) == Some(false))
}

fn reads_only_attributes(expr: &Expr) -> bool {
    match &expr.op {
        Op::Step(step) => step.axis == Axis::Attribute && expr.operands.is_empty(),
        Op::ContextItem | Op::Root => false,
        _ => expr.operands.iter().all(reads_only_attributes),
    }
}
