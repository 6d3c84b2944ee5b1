//! Speeds up searches: expressions that go over one long sequence again and again, each time for other values.
//!
//! `$all[@id = $x]`, `@id = preceding-sibling::a/@id` and `some $a in $all satisfies $a/@id = $x` are all handled alike:
//!
//! 1. `source` finds the cached sequence, and the stages that its items go through.
//! 2. `plan` turns the stages into conditions, of which the comparisons between an item and a value are joins.
//! 3. `build` indexes the items by their keys, the second time that the sequence is searched in this way.
//! 4. `lookup` finds the items that meet the conditions.
//!
//! Only items that would be dropped without an error are left out. The rest go through the plain evaluation, so the
//! result and any error are the same as without an index.

mod build;
mod lookup;
mod plan;
mod source;

use smallvec::SmallVec;

use self::lookup::Hits;
use self::plan::{Access, Condition, Goal, Join, Plan, Sides, Test};
pub(super) use self::source::MANY_ITEMS;
use self::source::{Pipeline, Stage};
use super::Machine;
use super::path::fixed_position;
use crate::xpath::error::Outcome;
use crate::xpath::functions::{Function, Reads};
use crate::xpath::syntax::{Axis, Expr, Op, Shortcut};
use crate::xpath::value::{Comparison, Relation};
use crate::xpath::values::IndexName;
use crate::xpath::{EvalError, Focus, Item};

/// The code of the error for a value that is not of its type. It names one value, and not the two sides of a comparison.
const BAD_VALUE: &str = "FORG0001";

/// Which of the items that pass a search are needed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Need {
    All,
    /// All, but their number will do.
    Count,
    /// One is enough.
    Any,
    /// Those at one end of the sequence, as for `[1]` or `[last()]`.
    Outermost {
        count: usize,
        from_end: bool,
    },
}

/// The result of looking a search up.
struct Matches<'e> {
    /// For each alternative of the plan.
    hits: SmallVec<[Hits<'e>; 1]>,
    /// The positions of the items that only the plain evaluation can decide.
    undecided: Vec<u32>,
}

impl<'e> Matches<'e> {
    /// The hits, if they alone are known to be what passes.
    fn exact(&self) -> Option<&Hits<'e>> {
        match &self.hits[..] {
            [hits] if hits.is_certain && hits.unindexed.is_empty() && self.undecided.is_empty() => Some(hits),
            _ => None,
        }
    }
}

/// Drops the steps at the end of a plan, such as `/price` in `$all[@id = $x]/price`. They are not worth indexing when
/// every hit goes through them anyway.
fn drop_last_steps(plan: &mut Plan<'_, '_>) {
    for alternative in plan {
        let is_fixed =
            |condition: &&Condition<'_, '_>| matches!(condition, Condition::OfItem(_) | Condition::Step { .. });
        let fixed = alternative.conditions.len() - alternative.conditions.iter().rev().take_while(is_fixed).count();
        if let Some(step) =
            alternative.conditions[fixed..].iter().position(|last| matches!(last, Condition::Step { .. }))
        {
            alternative.conditions.truncate(fixed + step);
        }
    }
}

/// The stages before a predicate that picks by position, and what that predicate needs of their result.
fn up_to_position<'p, 'e>(pipeline: &'p Pipeline<'e>) -> (&'p [Stage<'e>], Need) {
    for (index, stage) in pipeline.stages.iter().enumerate() {
        let Stage::Predicate { test, .. } = stage else { break };
        let is_reversed = index < pipeline.reversed;
        let need = match fixed_position(test) {
            Some(count) => Need::Outermost { count, from_end: is_reversed },
            None if test.is_call("last") => Need::Outermost { count: 1, from_end: !is_reversed },
            None => continue,
        };
        return (&pipeline.stages[..index], need);
    }
    (&pipeline.stages, Need::All)
}

impl<'a> Machine<'_, 'a> {
    /// Pushes the value of `expr`, and returns true. Returns false, having done nothing, if it is no search.
    pub(super) fn push_by_search(&mut self, expr: &Expr, focus: &Focus<'a>) -> Outcome<bool> {
        let Some(pipeline) = self.pipeline(expr, focus) else { return Ok(false) };
        self.push_needed(expr, &pipeline, None, Need::All, focus).map(|()| true)
    }

    /// The effective boolean value of `expr`, if it is a search.
    pub(super) fn test_by_search(&mut self, expr: &Expr, focus: &Focus<'a>) -> Outcome<Option<bool>> {
        let Some(pipeline) = self.pipeline(expr, focus) else { return Ok(None) };
        // Several values are an error here, where several nodes or rows are true.
        let has_identity = matches!(pipeline.source.values.items.first(), Some(Item::Node(_) | Item::Row(_)));
        let need =
            if has_identity && !pipeline.stages.iter().any(Stage::may_give_values) { Need::Any } else { Need::All };
        let mark = self.stack.len();
        self.push_needed(expr, &pipeline, None, need, focus)?;
        let truth = self.semantics.truth(&self.stack[mark..]);
        self.stack.truncate(mark);
        truth.map(Some)
    }

    /// Pushes the items of `input`, but perhaps not those for which `condition` is not `decisive`. It reads the item as
    /// its innermost variable. With `wants_all` false, the caller stops at the first item that is decisive.
    pub(super) fn push_candidates(
        &mut self,
        input: &Expr,
        condition: &Expr,
        decisive: bool,
        wants_all: bool,
        focus: &Focus<'a>,
    ) -> Outcome<()> {
        if input.shortcut != Shortcut::None
            && let Some(pipeline) = self.pipeline(input, focus)
        {
            let goal = Goal::Satisfies(Test { expr: condition, expected: decisive, access: Access::Variable });
            return self.push_needed(
                input,
                &pipeline,
                Some(goal),
                if wants_all { Need::All } else { Need::Any },
                focus,
            );
        }
        self.push(input, focus)
    }

    /// A general comparison, if one of its sides is a search or a long cached sequence.
    pub(super) fn compare_by_search(
        &mut self,
        how: Comparison,
        relation: Relation,
        operands: &[Expr],
        focus: &Focus<'a>,
    ) -> Option<Outcome<bool>> {
        let searched = [&operands[0], &operands[1]].map(|side| side.atomized_argument().unwrap_or(side));
        let sides = [1, 0].into_iter().filter(|&side| searched[side].shortcut != Shortcut::None);
        let is_long = |pipeline: &Pipeline<'_>| {
            pipeline.source.values.items.len() >= MANY_ITEMS && up_to_position(pipeline).1 == Need::All
        };
        // The other side is evaluated whole, so it should not be the one that nothing narrows.
        let (side, pipeline) = sides
            .filter_map(|side| Some((side, self.pipeline(searched[side], focus).filter(is_long)?)))
            .min_by_key(|(_, pipeline)| pipeline.stages.len())?;
        let wanted = self.items_of(|machine| machine.push(&operands[1 - side], focus))?;
        let atomizes = operands[side].atomized_argument().is_some();
        // The set of a cached sequence, such as a code list, answers most equalities faster than an index.
        if let ([item], Relation::Equal, []) = (&wanted[..], relation, &pipeline.stages[..])
            && pipeline.source.is_whole()
            && matches!(searched[side].op, Op::Cached { .. } | Op::Declared(_))
            && !atomizes
            && !matches!(item, Item::Boolean(_))
            && let Some(truth) = pipeline.source.values.contains(item, self.semantics)
        {
            return Some(Ok(truth));
        }
        let sides = Sides::ItemWith { wanted: &wanted, atomizes };
        let goal = Goal::Compares(Join { sides, how, relation: if side == 0 { relation } else { relation.swapped() } });
        let matches = self.matches(searched[side], &pipeline, &pipeline.stages, Some(goal), Need::Any, focus);
        // With several values on both sides, the lengths of the sides decide which error comes first. And a cached side
        // that no index narrows has a set that may answer.
        let is_certain = matches.hits.iter().all(|hits| hits.is_certain);
        if (wanted.len() > 1 && !(is_certain && matches.undecided.is_empty()))
            || (!is_certain && pipeline.stages.is_empty())
        {
            return None;
        }
        let positions = self.positions(&pipeline, matches, Need::Any, focus);
        // Which of two equal values `distinct-values` keeps can matter, except among nodes that are compared as text.
        let gives_nodes = pipeline.source.values.is_node_set && !pipeline.stages.iter().any(Stage::may_give_values);
        if operands[side].is_call("distinct-values")
            && !positions.is_empty()
            && (self.semantics.is_gate() || !gives_nodes)
        {
            return None;
        }
        let mark = self.stack.len();
        let truth = self.push_through(&pipeline, &positions).and_then(|()| {
            if atomizes {
                for item in &mut self.stack[mark..] {
                    *item = self.semantics.atomize(item)?;
                }
            }
            let mut sides = [&wanted[..]; 2];
            sides[side] = &self.stack[mark..];
            self.any_pair(sides[0].into(), how, relation, sides[1].into())
        });
        self.stack.truncate(mark);
        match &truth {
            Err(EvalError::Failure(failure)) if failure.code != BAD_VALUE => None,
            _ => Some(truth),
        }
    }

    /// Pushes the result of a call whose first argument is a search, and returns true. Returns false, having done
    /// nothing, for any other call.
    pub(super) fn call_by_search(&mut self, call: &Expr, function: &Function, focus: &Focus<'a>) -> Outcome<bool> {
        let (argument, mark) = (&call.operands[0], self.stack.len());
        let is_index_of = function.name == "index-of" && call.operands.len() == 2;
        let is_summary = call.operands.len() == 1 && function.reads == Reads::Arguments;
        if !is_index_of && !is_summary {
            return Ok(false);
        }
        let Some(pipeline) = self.pipeline(argument, focus) else { return Ok(false) };
        if is_index_of {
            return Ok(self.push_index_of(call, &pipeline, focus).is_some());
        }
        let (stages, mut need) = up_to_position(&pipeline);
        if need == Need::All {
            // Such steps never lead from two nodes to one, so the index has an entry for each node that they give.
            let keeps_apart = |stage: &Stage<'_>| match stage {
                Stage::Step { step, .. } => {
                    pipeline.source.values.is_node_set
                        && step.as_step().is_some_and(|step| matches!(step.axis, Axis::Child | Axis::Attribute))
                }
                _ => true,
            };
            match function.name {
                "exists" | "empty" => need = Need::Any,
                "count" if stages.iter().all(keeps_apart) => need = Need::Count,
                _ => {}
            }
        }
        let matches = self.matches(argument, &pipeline, stages, None, need, focus);
        let exact = if matches!(need, Need::All | Need::Count) { matches.exact() } else { None };
        if need == Need::Count
            && let Some(count) = exact.and_then(|hits| count_hits(hits, &pipeline))
        {
            self.stack.push(count.into());
            return Ok(true);
        }
        // A few long groups, such as the rows of each currency, are each added up once.
        let group = if pipeline.source.is_whole() { exact.and_then(Hits::as_long_group) } else { None };
        let result_name = group.map(|(index, group)| (call.id.get(), index, group));
        let values = &pipeline.source.values;
        if let Some(known) = result_name.and_then(|name| values.result(name)) {
            self.stack.extend(known);
            return Ok(true);
        }
        let positions = self.positions(&pipeline, matches, need, focus);
        self.push_through(&pipeline, &positions)?;
        self.apply(function, None, mark, &[self.stack.len() - mark], focus)?;
        if let Some(name) = result_name {
            values.keep_result(name, &self.stack[mark..]);
        }
        Ok(true)
    }

    /// Returns `None` if the positions cannot be told from the index.
    fn push_index_of(&mut self, call: &Expr, pipeline: &Pipeline<'_>, focus: &Focus<'a>) -> Option<()> {
        let semantics = self.semantics;
        let wanted = match &self.items_of(|machine| machine.push(&call.operands[1], focus))?[..] {
            [item] => [semantics.atomize(item).ok()?],
            _ => return None,
        };
        let sides = Sides::ItemWith { wanted: &wanted, atomizes: true };
        let goal = Goal::Compares(Join { sides, how: Comparison::Value, relation: Relation::Equal });
        let matches = self.matches(&call.operands[0], pipeline, &pipeline.stages, Some(goal), Need::All, focus);
        let (positions, source) = (self.positions(pipeline, matches, Need::All, focus), &pipeline.source);
        let keeps_positions = pipeline.stages.is_empty() && source.excluded.is_empty();
        if !positions.is_empty() && !keeps_positions {
            return None;
        }
        let mut found = Vec::new();
        for at in positions {
            let value = semantics.atomize(&source.values.items[at as usize]).ok()?;
            if semantics.relates(&value, Relation::Equal, &wanted[0], Comparison::Value) == Ok(true) {
                found.push(Item::from((at - source.range.start) as usize + 1));
            }
        }
        self.stack.extend(found);
        Some(())
    }

    fn push_needed<'e>(
        &mut self,
        expr: &Expr,
        pipeline: &Pipeline<'e>,
        goal: Option<Goal<'e, 'a>>,
        need: Need,
        focus: &Focus<'a>,
    ) -> Outcome<()>
    where
        'a: 'e,
    {
        let (stages, goal, need) = match up_to_position(pipeline) {
            (stages, Need::All) => (stages, goal, need),
            (stages, by_position) => (stages, None, by_position),
        };
        let matches = self.matches(expr, pipeline, stages, goal, need, focus);
        let positions = self.positions(pipeline, matches, need, focus);
        self.push_through(pipeline, &positions)
    }

    /// Looks up the items that come through `stages` and then meet the goal.
    fn matches<'e>(
        &mut self,
        expr: &Expr,
        pipeline: &Pipeline<'_>,
        stages: &[Stage<'e>],
        goal: Option<Goal<'e, 'a>>,
        need: Need,
        focus: &Focus<'a>,
    ) -> Matches<'e>
    where
        'a: 'e,
    {
        let source = &pipeline.source;
        let rows = source.values.items.first().and_then(Item::as_row).map(|row| row.source);
        let mut plan = self.plan(stages, goal, rows);
        if need == Need::All {
            drop_last_steps(&mut plan);
        }
        let mut matches = Matches { hits: SmallVec::new(), undecided: Vec::new() };
        for (number, alternative) in plan.iter().enumerate() {
            let name = IndexName {
                search: expr.id.get(),
                has_goal: goal.is_some(),
                alternative: number,
                classes: SmallVec::new(),
            };
            matches.hits.push(self.look_up_alternative(source, alternative, name, focus, &mut matches.undecided));
        }
        matches
    }

    /// The positions of the items that must go through the plain evaluation, in order.
    fn positions(&mut self, pipeline: &Pipeline<'_>, matches: Matches<'_>, need: Need, focus: &Focus<'a>) -> Vec<u32> {
        let (source, Matches { hits, undecided: mut positions }) = (&pipeline.source, matches);
        let need = match need {
            _ if !hits.iter().all(|hits| hits.is_certain) => Need::All,
            // Whether an error is raised before a hit is met depends on the order of all of them.
            Need::Any if !positions.is_empty() => Need::All,
            // The index prunes best from the end at which the range is not cut off.
            Need::Any => Need::Outermost { count: 1, from_end: source.range.start > 0 },
            need => need,
        };
        for hits in &hits {
            let Need::Outermost { mut count, from_end } = need else {
                hits.collect(source.range.clone(), &mut positions);
                continue;
            };
            let mut range = source.range.clone();
            while count > 0
                && let Some(at) = hits.outermost(range.clone(), from_end)
            {
                range = if from_end { range.start..at } else { at + 1..range.end };
                let item = &source.values.items[at as usize];
                if !source.is_excluded(at)
                    && hits.unindexed.iter().all(|&test| self.holds(test, item, focus) != Some(false))
                {
                    positions.push(at);
                    count -= 1;
                }
            }
        }
        positions.retain(|&at| !source.is_excluded(at));
        positions.sort_unstable();
        positions.dedup();
        positions
    }
}

fn count_hits(hits: &Hits<'_>, pipeline: &Pipeline<'_>) -> Option<usize> {
    let source = &pipeline.source;
    let excluded = source.excluded.iter().map(|&at| hits.count(at..at + 1)).sum::<Option<usize>>()?;
    Some(hits.count(source.range.clone())? - excluded)
}

/// The condition of `if (condition) then ... else ()`, which makes a loop around it a search.
pub(super) fn selecting_condition(body: &Expr) -> Option<&Expr> {
    match (&body.op, &body.operands[..]) {
        (Op::If, [condition, _, Expr { op: Op::Sequence, operands, .. }]) if operands.is_empty() => Some(condition),
        _ => None,
    }
}
