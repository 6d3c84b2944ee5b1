//! A compiled expression.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::Arc;

use super::eval::{Buffer, Machine, Subject};
use super::functions::keys;
use super::outline::{self, LocationPath};
use super::syntax::{Axis, Expr, Op, Parser, is_absolute};
use super::value::{Comparison, Relation, Semantics, Type};
use super::{Dialect, Env, EvalError, Focus, Item, Now, StaticContext, SyntaxError, Total, compile};
use crate::model::{NodeId, Origin, OutOfReach, SourceId, Symbol, Tree};

/// Compiled once, and run from any thread.
#[derive(Debug, Clone)]
pub(crate) struct Expression {
    pub(super) root: Expr,
    pub(super) dialect: Dialect,
    /// The text that spans count in. It may hold more than this expression.
    pub(super) source: Arc<str>,
    pub(super) span: Range<usize>,
    pub(super) totals: Vec<Total>,
    pub(super) reads_position: bool,
}

/// How a sort key orders.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    Ascending,
    Descending,
}

impl Expression {
    pub(crate) fn compile(text: &str, context: &mut StaticContext<'_>) -> Result<Self, SyntaxError> {
        let (root, span) = Self::parse(text, 0, "", context)?;
        compile::compile(root, &text.into(), span, context)
    }

    /// Compiles each of the expressions between commas, with the `ascending` or `descending` after it.
    pub(crate) fn compile_list(
        text: &str,
        context: &mut StaticContext<'_>,
    ) -> Result<Vec<(Self, Option<Direction>)>, SyntaxError> {
        let (mut parser, mut parsed) = (Parser::new(text, 0, context), Vec::new());
        while parsed.is_empty() || parser.eat(",") {
            let start = parser.offset();
            let (root, span) = (parser.single()?, start..parser.offset());
            let directions = [("ascending", Direction::Ascending), ("descending", Direction::Descending)];
            let direction = directions.into_iter().find(|(word, _)| parser.eat(word)).map(|(_, direction)| direction);
            parsed.push((root, span, direction));
        }
        parser.expect_end("")?;
        let source = text.into();
        parsed
            .into_iter()
            .map(|(root, span, direction)| Ok((compile::compile(root, &source, span, context)?, direction)))
            .collect()
    }

    /// Parses from `start` up to `closer`, or to the end of the text if that is empty.
    pub(super) fn parse(
        text: &str,
        start: usize,
        closer: &str,
        context: &StaticContext<'_>,
    ) -> Result<(Expr, Range<usize>), SyntaxError> {
        let mut parser = Parser::new(text, start, context);
        let root = parser.sequence()?;
        parser.expect_end(closer)?;
        Ok((root, start..parser.offset()))
    }

    /// `()`, to be replaced by what is compiled from this text.
    pub(super) fn empty(dialect: Dialect, source: &Arc<str>, span: Range<usize>) -> Self {
        let root = Expr::new(Op::Sequence, Vec::new(), span.clone());
        Self { root, dialect, source: source.clone(), span, totals: Vec::new(), reads_position: false }
    }

    /// Makes an expression of its own from a subexpression that has no totals.
    pub(super) fn part(&self, root: Expr) -> Self {
        Self::empty(self.dialect, &self.source, root.span.clone()).with_root(root)
    }

    pub(super) fn with_root(self, root: Expr) -> Self {
        Self { reads_position: root.uses_position(), root, ..self }
    }

    /// Makes it give what [`sort`] orders: for a text, the number or the instant that it spells.
    pub(crate) fn make_sort_key(&mut self) {
        self.root.wrap(Op::Call(&keys::SORT_KEY, None));
    }

    /// Makes it give one text for all the spellings of a value that `=` finds equal.
    pub(crate) fn make_group_key(&mut self) {
        self.root.wrap(Op::Call(&keys::GROUP_KEY, None));
    }

    /// Whether the whole expression is a call of `string()` or `xs:string()`.
    pub(crate) fn is_explicit_string(&self) -> bool {
        self.root.is_explicit_string()
    }

    pub(crate) fn text(&self) -> &str {
        self.source[self.span.clone()].trim()
    }

    /// The text with one space for each run of white space.
    pub(crate) fn on_one_line(&self) -> String {
        self.text().split_ascii_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// Appends the result to `out`. After an error `out` is as it was.
    #[inline]
    pub(crate) fn evaluate<'a>(
        &self,
        env: &Env<'a>,
        focus: &Focus<'a>,
        out: &mut Vec<Item<'a>>,
    ) -> Result<(), EvalError> {
        let mark = out.len();
        let outcome = Machine::new(self, env, out).push(&self.root, focus);
        outcome.inspect_err(|_| out.truncate(mark))
    }

    /// The effective boolean value.
    #[inline]
    pub(crate) fn test<'a>(&self, env: &Env<'a>, focus: &Focus<'a>) -> Result<bool, EvalError> {
        Buffer::lend(|stack| Machine::new(self, env, stack).test(&self.root, focus))
    }

    /// The focus on `node` in a walk of the whole document, where an element stands among its sibling elements.
    #[inline]
    pub(crate) fn focus_in_walk(&self, env: &Env<'_>, node: NodeId) -> Result<Focus<'static>, OutOfReach> {
        match env.tree.parent(node) {
            Some(parent) if self.reads_position && env.tree.has_placeholders(parent) => Err(OutOfReach),
            Some(parent) if self.reads_position => {
                let (position, size) = Machine::new(self, env, &mut Vec::new()).position_among_siblings(parent, node);
                Ok(Focus { position, size, ..Focus::node(node) })
            }
            _ => Ok(Focus::node(node)),
        }
    }

    /// Whether it gives the same on all nodes of a document.
    pub(crate) fn is_absolute(&self) -> bool {
        is_absolute(&self.root) && !self.root.reads_current()
    }

    /// What a test that came out as `truth` is about, the likeliest first.
    pub(crate) fn subjects<'a>(
        &self,
        env: &Env<'a>,
        focus: &Focus<'a>,
        truth: bool,
    ) -> Result<Vec<Subject>, OutOfReach> {
        let mut found = Vec::new();
        Machine::new(self, env, &mut Vec::new()).find_subjects(&self.root, focus, truth, &mut found)?;
        Ok(found)
    }

    /// The source whose rows it gives, if it gives rows.
    pub(crate) fn rows(&self) -> Option<SourceId> {
        self.root.rows
    }

    /// The column's slot, if the whole expression is just the name of a column.
    pub(crate) fn as_column(&self) -> Option<u32> {
        if let Op::Column(column) = self.root.op { Some(column.slot) } else { None }
    }

    /// The column's slot, if the expression is a path that ends in one.
    pub(crate) fn last_column(&self) -> Option<u32> {
        if let Op::Column(column) = self.root.steps().last()?.op { Some(column.slot) } else { None }
    }

    /// The slots of all the columns that it reads.
    pub(crate) fn columns_read(&self) -> Vec<u32> {
        let (mut slots, mut pending) = (Vec::new(), vec![&self.root]);
        while let Some(expr) = pending.pop() {
            if let Op::Column(column) = &expr.op {
                slots.push(column.slot);
            }
            pending.extend(&expr.operands);
        }
        slots
    }

    /// Whether it reads the position or the size of the focus that it is given.
    pub(crate) fn uses_position(&self) -> bool {
        self.reads_position
    }

    /// Whether the result depends on how text is split into text nodes.
    pub(crate) fn sees_text_nodes(&self) -> bool {
        self.root.sees_text_nodes()
    }

    /// Whether it may read the value of a node that has one of these local names.
    pub(crate) fn may_read(&self, names: &[Symbol]) -> bool {
        self.root.may_read(names, true)
    }

    /// Whether it may read the value of its own context node.
    pub(crate) fn reads_context_value(&self) -> bool {
        self.root.reads_context_value()
    }

    /// Whether it is a path such as `Line/@no`, with no wildcard and no predicate.
    pub(crate) fn is_path_of_names(&self) -> bool {
        self.root
            .unwrapped()
            .steps()
            .iter()
            .map(|step| step.unwrapped())
            .all(|step| step.operands.is_empty() && step.as_step().is_some_and(|step| step.test.local.is_some()))
    }

    /// The local names of a path such as `sum/net`, which only goes from parent to child.
    pub(crate) fn child_names(&self) -> Option<Vec<Symbol>> {
        let name_of = |step: &Expr| step.unwrapped().as_step().filter(|step| step.axis == Axis::Child)?.test.local;
        self.root.unwrapped().steps().iter().map(name_of).collect::<Option<_>>().filter(|_| self.is_path_of_names())
    }

    /// Whether it may read the value of a node outside its context node that has one of these local names.
    pub(crate) fn may_read_outside(&self, names: &[Symbol]) -> bool {
        self.root.looks_outside() && self.root.may_read(names, true)
    }

    /// The aggregates in it that can be added up record by record.
    pub(crate) fn totals(&self) -> &[Total] {
        &self.totals
    }

    /// The location paths in it.
    pub(crate) fn paths(&self) -> Vec<LocationPath> {
        outline::paths(&self.root)
    }

    /// Where the values that it gives come from.
    pub(crate) fn provenance(&self) -> super::Provenance {
        super::provenance::of(&self.root)
    }

    /// The paths that start at a variable, each with the path to that variable's nodes put in front of it.
    pub(crate) fn paths_behind_variables(&self) -> Vec<LocationPath> {
        outline::paths_behind_variables(&self.root)
    }

    /// The steps of a path such as `Line[Sku]/@no`, each to be run on the nodes of the one before. `None` unless
    /// each is a step along an axis, or a leading `/`, and none is the "any node" of `//@no`.
    pub(crate) fn plain_steps(&self) -> Option<Vec<Self>> {
        let is_plain = |step: &Expr| match &step.op {
            Op::Step(step) => step.axis != Axis::DescendantOrSelf,
            op => matches!(op, Op::Root),
        };
        let steps = self.root.unwrapped().steps().iter().filter(|step| !matches!(step.op, Op::ContextItem));
        let part = |step: &Expr| Self { totals: self.totals.clone(), ..self.part(step.clone()) };
        let steps: Vec<Self> =
            steps.map(|step| is_plain(step.unwrapped()).then(|| part(step))).collect::<Option<_>>()?;
        (!steps.is_empty()).then_some(steps)
    }
}

/// The value of this type that the text spells in XML.
pub(crate) fn cast(text: &str, kind: Type, env: &Env<'_>) -> Option<Item<'static>> {
    Semantics::new(env, Dialect::Gate).cast(&Item::cell(text, Origin::UNKNOWN), kind).ok().map(Item::into_owned)
}

/// The typed value of text that an XSD has validated as this type.
pub(crate) fn typed_atom<'a>(text: &'a str, kind: Type, tree: &'a Tree) -> Result<Item<'a>, EvalError> {
    Semantics::new(&Env::new(tree, Now::default()), Dialect::Standard).cast(&Item::cell(text, Origin::UNKNOWN), kind)
}

/// Whether `a = b` in [`Dialect::Gate`]. Items that cannot be compared are not equal.
pub(crate) fn are_equal<'a>(a: &Item<'a>, b: &Item<'a>, env: &Env<'a>) -> bool {
    Semantics::new(env, Dialect::Gate).relates(a, Relation::Equal, b, Comparison::General) == Ok(true)
}

/// Orders two values or sort keys: numbers, with NaN first, then dates, times, durations and text.
pub(crate) fn order<'a>(a: &Item<'a>, b: &Item<'a>, env: &Env<'a>) -> Result<Ordering, EvalError> {
    Semantics::new(env, Dialect::Gate).sort_order(a, b)
}

/// The positions of the sort keys that [`sort`] would order as text and wrongly, each with the reason.
pub(crate) fn misordered<'a>(keys: &[Option<Item<'a>>], env: &Env<'a>) -> Vec<(usize, EvalError)> {
    Semantics::new(env, Dialect::Gate).misordered(keys)
}

/// Puts `positions` in the [`order`] of their `items`. Blanks are the least, and equal items keep their order.
pub(crate) fn sort<'a>(positions: &mut [u32], items: &[Option<Item<'a>>], direction: Direction, env: &Env<'a>) {
    Semantics::new(env, Dialect::Gate).sort(positions, items, direction == Direction::Descending);
}
