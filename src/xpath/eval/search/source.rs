//! Finds the long sequence that a path or a filter searches, and the stages that its items then go through.
//!
//! A sideways axis gives another sequence from each node, but all of them are ranges of one: `preceding-sibling::x` is
//! the start of `../x`. That one sequence is cached, so one index serves every context node.

use std::ops::Range;
use std::rc::Rc;

use smallvec::SmallVec;

use crate::model::{NodeId, NodeKind};
use crate::xpath::error::Outcome;
use crate::xpath::eval::{Machine, Placeholders};
use crate::xpath::syntax::{Anchor, Axis, Expr, LARGE_SUBTREE, Op, SetOperator, Shortcut, Step};
use crate::xpath::values::Values;
use crate::xpath::{Focus, Item};

/// A shorter sequence is searched item by item.
pub(in crate::xpath::eval) const MANY_ITEMS: usize = 32;

/// One operation of a path or a filter, with nesting taken out.
#[derive(Clone, Copy)]
pub(super) enum Stage<'e> {
    /// An expression that is neither of the two. It can only come first.
    Start(&'e Expr),
    /// The node that the rule is running on. It can only come first.
    Current,
    Step {
        step: &'e Expr,
        on_rows: bool,
    },
    Predicate {
        test: &'e Expr,
        on_rows: bool,
    },
}

impl Stage<'_> {
    pub(super) fn may_give_values(&self) -> bool {
        matches!(self, Self::Step { step, .. } if step.as_step().is_none())
    }

    fn is_search(&self) -> bool {
        matches!(self, Self::Step { step, .. } if step.shortcut == Shortcut::Search)
    }
}

pub(super) type Stages<'e> = SmallVec<[Stage<'e>; 6]>;

/// Some items of a cached sequence.
pub(super) struct Source {
    pub values: Rc<Values>,
    pub range: Range<u32>,
    /// Positions in the range that do not belong to it, in order.
    pub excluded: Vec<u32>,
}

impl Source {
    fn whole(values: Rc<Values>) -> Self {
        Self { range: 0..values.items.len() as u32, values, excluded: Vec::new() }
    }

    pub(super) fn is_whole(&self) -> bool {
        self.range.len() == self.values.items.len() && self.excluded.is_empty()
    }

    pub(super) fn is_excluded(&self, position: u32) -> bool {
        self.excluded.binary_search(&position).is_ok()
    }

    fn single_node(&self) -> Option<NodeId> {
        let is_single = self.range.len() == 1 && self.excluded.is_empty();
        if is_single { self.values.items[self.range.start as usize].as_node() } else { None }
    }

    /// Leaves these nodes out. The sequence must be nodes in document order.
    fn exclude(&mut self, nodes: impl Iterator<Item = NodeId>) {
        let find = |node| self.values.items.binary_search_by_key(&Some(node), Item::as_node).ok();
        self.excluded.extend(nodes.filter_map(find).map(|at| at as u32).filter(|at| self.range.contains(at)));
        self.excluded.sort_unstable();
        self.excluded.dedup();
    }
}

/// An expression, seen as a source and what is done to its items.
pub(super) struct Pipeline<'e> {
    pub source: Source,
    /// The predicates of the step that is the source, and then all later stages.
    pub stages: Stages<'e>,
    /// How many of the first stages count positions backwards, because they belong to a step on a reverse axis.
    pub reversed: usize,
}

impl<'a> Machine<'_, 'a> {
    /// Returns `None` if `expr` searches no long sequence, or if getting at that sequence fails. The plain evaluation
    /// then gives the result or the error.
    pub(super) fn pipeline<'e>(&mut self, expr: &'e Expr, focus: &Focus<'a>) -> Option<Pipeline<'e>>
    where
        'a: 'e,
    {
        if !self.env.uses_indexes {
            return None;
        }
        let mut stages = Stages::new();
        self.flatten(expr, &mut stages)?;
        let mark = self.stack.len();
        let pipeline = self.locate(&stages, focus);
        self.stack.truncate(mark);
        pipeline
    }

    /// Such a path may be skipped as a whole, errors and all, so it is left to the plain evaluation.
    fn lacks_name_in(&self, steps: &[Expr]) -> bool {
        self.env.session.is_some_and(|session| session.names.lacks_name_in(steps))
    }

    /// Appends the stages of `expr`.
    pub(super) fn flatten<'e>(&self, expr: &'e Expr, stages: &mut Stages<'e>) -> Option<()>
    where
        'a: 'e,
    {
        if matches!(expr.op, Op::Step(_) | Op::Path) && self.lacks_name_in(expr.steps()) {
            return None;
        }
        match (&expr.op, &expr.operands[..]) {
            _ if matches!(expr.shortcut, Shortcut::Rows(_)) => stages.push(Stage::Start(expr)),
            (Op::Step(_), _) => stages.push(Stage::Step { step: expr, on_rows: false }),
            (Op::Path, steps) => {
                self.flatten(&steps[0], stages)?;
                stages.extend(
                    steps.windows(2).map(|pair| Stage::Step { step: &pair[1], on_rows: pair[0].rows.is_some() }),
                );
            }
            (Op::Filter, [input, tests @ ..]) => {
                self.flatten(input, stages)?;
                stages.extend(tests.iter().map(|test| Stage::Predicate { test, on_rows: input.rows.is_some() }));
            }
            // Its cached value would be another one for each anchor.
            (Op::Cached { anchor, .. }, [inner])
                if !matches!(anchor, Anchor::Nothing | Anchor::Root) && inner.goes_sideways() =>
            {
                self.flatten(inner, stages)?;
            }
            (Op::Declared(variable), _) if variable.is_sideways_path => {
                let steps = self.definition(*variable).ok()?.root.unwrapped().steps();
                if self.lacks_name_in(steps) {
                    return None;
                }
                stages.push(Stage::Current);
                stages.extend(steps.iter().map(|step| Stage::Step { step, on_rows: false }));
            }
            _ => stages.push(Stage::Start(expr)),
        }
        Some(())
    }

    /// Follows the first stages for as long as each gives one node.
    fn locate<'e>(&mut self, stages: &[Stage<'e>], focus: &Focus<'a>) -> Option<Pipeline<'e>> {
        let leads_on = |rest: &[Stage<'_>]| rest.iter().any(Stage::is_search);
        let (mut node, mut rest) = match stages {
            [Stage::Current, rest @ ..] => (self.session().ok()?.current(), rest),
            [Stage::Start(start), rest @ ..] => match self.start_source(start, focus) {
                Some(source) if source.values.items.len() >= MANY_ITEMS => {
                    return Some(Pipeline { source, stages: rest.into(), reversed: 0 });
                }
                Some(source) => (source.single_node()?, rest),
                None if leads_on(rest) && !start.operands.iter().any(Expr::contains_search) => {
                    (self.single_node(|machine| machine.push(start, focus))?, rest)
                }
                None => return None,
            },
            _ => (focus.item.as_ref()?.as_node()?, stages),
        };
        while let [Stage::Step { step: expr, .. }, later @ ..] = rest {
            let (step, predicates) = (expr.as_step()?, &expr.operands);
            if self.is_long_axis(step.axis, node) {
                let source = self.axis_source(expr, node)?;
                match source.single_node() {
                    Some(next) if predicates.is_empty() && leads_on(later) => node = next,
                    _ => {
                        let own = predicates.iter().map(|test| Stage::Predicate { test, on_rows: false });
                        let reversed = if step.axis.is_reverse() { predicates.len() } else { 0 };
                        return Some(Pipeline { source, stages: own.chain(later.iter().copied()).collect(), reversed });
                    }
                }
            } else if leads_on(later) && !predicates.iter().any(Expr::contains_search) {
                node = self.single_node(|machine| machine.push_step(step, predicates, node, Placeholders::Refuse))?;
            } else {
                return None;
            }
            rest = later;
        }
        None
    }

    fn single_node(&mut self, push: impl FnOnce(&mut Self) -> Outcome<()>) -> Option<NodeId> {
        let mark = self.stack.len();
        push(self).ok()?;
        if let [item] = &self.stack[mark..] { item.as_node() } else { None }
    }

    fn start_source(&mut self, start: &Expr, focus: &Focus<'a>) -> Option<Source> {
        match (&start.op, &start.operands[..]) {
            _ if matches!(start.shortcut, Shortcut::Rows(_)) => {
                self.cached_value(start, focus).ok()?.map(Source::whole)
            }
            (Op::Combine(operators), [all, others]) if operators[..] == [SetOperator::Except] => {
                self.source_without(all, others, focus)
            }
            (Op::Combine(_) | Op::Sequence, [a, b]) => self.other_siblings(start, [a, b], focus),
            (Op::Key(key), _) => self.keyed_values(start, *key, focus).map(Source::whole),
            _ => self.cached_value(start, focus).ok()?.map(Source::whole),
        }
    }

    /// `../x except .`
    fn source_without(&mut self, all: &Expr, others: &Expr, focus: &Focus<'a>) -> Option<Source> {
        let Pipeline { mut source, stages, .. } = self.pipeline(all, focus)?;
        if !stages.is_empty() || !source.values.is_node_set {
            return None;
        }
        let others = self.push_span(others, focus).ok()?;
        let others: Vec<NodeId> = self.stack[others].iter().map(Item::as_node).collect::<Option<_>>()?;
        source.exclude(others.into_iter());
        Some(source)
    }

    /// `preceding-sibling::x | following-sibling::x`
    fn other_siblings(&mut self, both: &Expr, [a, b]: [&Expr; 2], focus: &Focus<'a>) -> Option<Source> {
        let (first, second, node) = (a.as_step()?, b.as_step()?, focus.item.as_ref()?.as_node()?);
        let is_in_order = match (first.axis, second.axis) {
            (Axis::PrecedingSibling, Axis::FollowingSibling) => both.is_union() || matches!(both.op, Op::Sequence),
            (Axis::FollowingSibling, Axis::PrecedingSibling) => both.is_union(),
            _ => false,
        };
        let is_plain = first.test == second.test && a.operands.is_empty() && b.operands.is_empty();
        if !is_in_order || !is_plain || !self.is_long_axis(first.axis, node) {
            return None;
        }
        let mut source = Source::whole(self.axis_source(a, node)?.values);
        source.exclude(std::iter::once(node));
        Some(source)
    }

    /// The node in which all nodes of an axis lie, and the axis that leads from there to them.
    fn span_of_axis(&self, axis: Axis, node: NodeId) -> Option<(NodeId, Axis)> {
        let tree = self.env.tree;
        match axis {
            Axis::Child | Axis::Descendant => Some((node, axis)),
            Axis::PrecedingSibling | Axis::FollowingSibling if tree.kind(node) != NodeKind::Attribute => {
                Some((tree.parent(node)?, Axis::Child))
            }
            Axis::Preceding | Axis::Following => Some((tree.document_of(node), Axis::Descendant)),
            _ => None,
        }
    }

    fn is_long_axis(&self, axis: Axis, node: NodeId) -> bool {
        self.span_of_axis(axis, node).is_some_and(|(top, _)| self.env.tree.subtree(top).size_hint().0 >= LARGE_SUBTREE)
    }

    /// The nodes of a step, without its predicates.
    fn axis_source(&mut self, expr: &Expr, node: NodeId) -> Option<Source> {
        let (tree, step) = (self.env.tree, expr.as_step()?);
        let (top, axis) = self.span_of_axis(step.axis, node)?;
        if matches!(step.axis, Axis::Preceding | Axis::Following) && tree.has_placeholders(NodeId::DOCUMENT) {
            return None;
        }
        let all = Step { axis, test: step.test };
        let values = self
            .cached_on_reuse(expr.id.get(), top, |machine| machine.push_step(&all, &[], top, Placeholders::Refuse))?;
        let count_while = |is_early: &dyn Fn(NodeId) -> bool| {
            values.items.partition_point(|item| item.as_node().is_some_and(is_early)) as u32
        };
        let range = match step.axis {
            Axis::PrecedingSibling | Axis::Preceding => 0..count_while(&|other| other < node),
            Axis::FollowingSibling | Axis::Following => {
                count_while(&|other| other < node || tree.contains(node, other))..values.items.len() as u32
            }
            _ => 0..values.items.len() as u32,
        };
        let mut source = Source { values, range, excluded: Vec::new() };
        if step.axis == Axis::Preceding {
            source.exclude(tree.ancestors(node));
        }
        Some(source)
    }

    /// Pushes what the stages make of the items at these positions, which must be in order.
    pub(super) fn push_through(&mut self, pipeline: &Pipeline<'_>, positions: &[u32]) -> Outcome<()> {
        let mark = self.stack.len();
        self.stack.extend(positions.iter().map(|&at| pipeline.source.values.items[at as usize].clone()));
        let (reversed, later) = pipeline.stages.split_at(pipeline.reversed);
        if !reversed.is_empty() {
            self.stack[mark..].reverse();
            self.apply_stages(mark, reversed)?;
            self.stack[mark..].reverse();
        }
        self.apply_stages(mark, later)
    }

    fn apply_stages(&mut self, mark: usize, stages: &[Stage<'_>]) -> Outcome<()> {
        for stage in stages {
            match *stage {
                Stage::Predicate { test, on_rows } => self.filter(mark, std::slice::from_ref(test), on_rows)?,
                Stage::Step { step, on_rows } => {
                    self.follow(mark, std::slice::from_ref(step), on_rows, Placeholders::Refuse)?
                }
                Stage::Start(_) | Stage::Current => unreachable!("the first stage is the source"),
            }
        }
        Ok(())
    }
}
