//! The tree of an expression, and the parser that makes it.
//!
//! The parser resolves what needs only the text: prefixes, functions, types and local variables. `compile` then
//! rewrites the same tree in place.

mod anchor;
mod cursor;
mod focus;
mod node_test;
mod parser;
mod primary;
mod sequence_type;
mod steps;
mod text_test;

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

pub(super) use anchor::Anchor;
pub(super) use focus::{Depends, depends, ignores_focus, is_absolute};
pub(crate) use node_test::{Axis, NodeTest, Space, Step};
pub(super) use parser::Parser;
pub(super) use sequence_type::SequenceType;
pub(super) use text_test::{LARGE_SUBTREE, TextTest};

use super::functions::{CodeList, Function, Reads, Regex, ResultKind};
use super::value::{Comparison, Operator, Relation, Type};
use super::values::Values;
use super::{Column, Declared, Item};
use crate::model::{NodeKind, SourceId, Symbol};

/// An operation and its operands. A chain such as `a + b + c` is one node, so its length costs no stack.
#[derive(Debug, Clone)]
pub(super) struct Expr {
    pub op: Op,
    pub operands: Vec<Expr>,
    /// Its bytes in the text.
    pub span: Range<usize>,
    /// The source whose rows it gives.
    pub rows: Option<SourceId>,
    pub id: ExprId,
    pub shortcut: Shortcut,
}

/// Names a subexpression in caches. A clone gets a new id, because it may be changed.
#[derive(Debug)]
pub(super) struct ExprId(u64);

impl ExprId {
    pub(super) fn new() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }

    pub(super) fn get(&self) -> u64 {
        self.0
    }
}

impl Clone for ExprId {
    fn clone(&self) -> Self {
        Self::new()
    }
}

/// How a subexpression may be evaluated faster than item by item. It never changes the result.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Shortcut {
    None,
    /// It may be a long cached sequence, or start with one, which the expression around it can search.
    Source,
    /// It may itself search a long sequence.
    Search,
    /// It depends on nothing but the rows that the host's variable in this slot holds.
    Rows(u32),
}

#[derive(Debug, Clone)]
pub(super) enum Op {
    Literal(Item<'static>),
    /// A sequence worked out at compile time.
    Constant(Arc<Values>),
    Sequence,
    ContextItem,
    Root,
    /// A variable of the expression itself, counted from the innermost.
    Local(usize),
    /// Any other variable, until it is bound.
    Unbound(String),
    Variable(u32),
    Column(Column),
    /// A variable of the library.
    Declared(Declared),
    /// The node that the rule is running on.
    Current,
    /// A call of the library's function with this number.
    Invoke(usize),
    /// A call whose first argument names a file or a key, until that is looked up.
    Unlinked(Lookup),
    /// The library's document with this number.
    Document(usize),
    /// The nodes that the library's key with this number has for some values, under a node.
    Key(usize),
    /// Converts as for an argument of this type.
    Convert(SequenceType),
    /// Whether the text is one of the codes.
    Listed(Arc<CodeList>),
    /// The second operand runs on each item of the first, and the results stay in that order.
    Map,
    /// The operands are its predicates.
    Step(Step),
    /// Each operand runs on the items of the one before.
    Path,
    /// A sequence, then its predicates.
    Filter,
    /// These four have the value of their variable, then the expression that sees it.
    For,
    Let,
    Some,
    Every,
    /// Pairs of a condition and its result, then the last `else`.
    If,
    Or,
    And,
    Compare(Comparison, Relation),
    /// One operator between each two operands, from left to right.
    Arithmetic(Vec<Operator>),
    Sign {
        negate: bool,
    },
    Range,
    Combine(Vec<SetOperator>),
    InstanceOf(SequenceType),
    Treat(SequenceType),
    Cast(SingleType),
    Castable(SingleType),
    /// With its regular expression, if that is a literal.
    Call(&'static Function, Option<Arc<Regex>>),
    /// The operand is the aggregate that the expression's total of this index can stand in for.
    Total(usize),
    /// The operand is a test that this can mostly answer faster.
    TextTest(Arc<TextTest>),
    /// The operand has one value for each anchor.
    Cached {
        id: u64,
        anchor: Anchor,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Lookup {
    Document,
    DocumentAvailable,
    Key,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum SetOperator {
    Union,
    Intersect,
    Except,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct SingleType {
    pub target: Type,
    pub optional: bool,
}

impl Expr {
    pub(super) fn new(op: Op, operands: Vec<Self>, span: Range<usize>) -> Self {
        Self { op, operands, span, rows: None, id: ExprId::new(), shortcut: Shortcut::None }
    }

    /// Makes this expression the only operand of `op`.
    pub(super) fn wrap(&mut self, op: Op) {
        let inner = std::mem::replace(self, Self { rows: self.rows, ..Self::new(op, Vec::new(), self.span.clone()) });
        self.operands.push(inner);
    }

    /// The expression as written, without the marks of the optimizer.
    pub(super) fn unwrapped(&self) -> &Self {
        if matches!(self.op, Op::Total(_) | Op::Cached { .. } | Op::TextTest(_)) {
            self.operands[0].unwrapped()
        } else {
            self
        }
    }

    /// The steps of a path; any other expression is a path of one.
    pub(super) fn steps(&self) -> &[Self] {
        if matches!(self.op, Op::Path) { &self.operands } else { std::slice::from_ref(self) }
    }

    #[inline]
    pub(super) fn as_step(&self) -> Option<&Step> {
        if let Op::Step(step) = &self.op { Some(step) } else { None }
    }

    /// Whether it is a step to the child elements or attributes of one name, with no predicate.
    #[inline]
    pub(super) fn is_plain_step(&self) -> bool {
        let is_plain = |Step { axis, test }: &Step| {
            test.local.is_some()
                && matches!(
                    (axis, test.kind),
                    (Axis::Child, Some(NodeKind::Element)) | (Axis::Attribute, Some(NodeKind::Attribute))
                )
        };
        self.operands.is_empty() && self.as_step().is_some_and(is_plain)
    }

    /// The value of a literal that is text.
    pub(super) fn as_text(&self) -> Option<&str> {
        if let Op::Literal(Item::String(text, _) | Item::Untyped(text)) = &self.op { Some(text) } else { None }
    }

    pub(super) fn is_union(&self) -> bool {
        matches!(&self.op, Op::Combine(operators) if operators.iter().all(|&operator| operator == SetOperator::Union))
    }

    pub(super) fn is_call(&self, name: &str) -> bool {
        matches!(self.op, Op::Call(function, _) if function.name == name)
    }

    pub(super) fn is_explicit_string(&self) -> bool {
        self.is_call("string") || matches!(self.op, Op::Cast(SingleType { target: Type::String, .. }))
    }

    /// How many of the first operands run with this expression's own focus.
    pub(super) fn operands_in_focus(&self) -> usize {
        match self.op {
            Op::Step(_) => 0,
            Op::Path | Op::Filter | Op::Map => 1,
            _ => self.operands.len(),
        }
    }

    /// The source of the rows that the operand at `index` runs on, if it runs on rows.
    pub(super) fn focus_rows(&self, index: usize) -> Option<SourceId> {
        match self.op {
            _ if index < self.operands_in_focus() => None,
            Op::Step(_) => None,
            Op::Path => self.operands[index - 1].rows,
            _ => self.operands[0].rows,
        }
    }

    /// Whether one of its steps is on a sibling, preceding or following axis.
    pub(super) fn goes_sideways(&self) -> bool {
        self.steps().iter().any(|step| step.as_step().is_some_and(|step| step.axis.is_sideways()))
    }

    /// The argument, if this is `data(argument)` or `distinct-values(argument)` and is not cached by itself.
    pub(super) fn atomized_argument(&self) -> Option<&Self> {
        let [argument] = &self.operands[..] else { return None };
        let atomizes = self.is_call("data") || self.is_call("distinct-values");
        (atomizes && self.shortcut == Shortcut::Source).then_some(argument)
    }

    /// Whether it is only steps without predicates, one of them sideways, such as `preceding-sibling::Line/@id`.
    pub(super) fn is_sideways_path(&self) -> bool {
        self.goes_sideways() && self.steps().iter().all(|step| step.as_step().is_some() && step.operands.is_empty())
    }

    pub(super) fn contains_search(&self) -> bool {
        self.shortcut == Shortcut::Search || self.operands.iter().any(Self::contains_search)
    }

    /// Whether the operand of an `if` is a result and no condition.
    pub(super) fn is_result(&self, index: usize) -> bool {
        index % 2 == 1 || index + 1 == self.operands.len()
    }

    /// Whether the operand of this index sees one more variable.
    pub(super) fn binds_for(&self, index: usize) -> bool {
        index == 1 && matches!(self.op, Op::For | Op::Let | Op::Some | Op::Every)
    }

    /// How many of the variables around it the expression needs, from the innermost.
    pub(super) fn outer_variables(&self) -> usize {
        let of_operand =
            |(index, operand): (usize, &Self)| operand.outer_variables().saturating_sub(self.binds_for(index).into());
        match self.op {
            Op::Local(index) => index + 1,
            _ => self.operands.iter().enumerate().map(of_operand).max().unwrap_or(0),
        }
    }

    /// Whether it reads the node that the rule is running on, if only through a variable.
    pub(super) fn reads_current(&self) -> bool {
        matches!(self.op, Op::Current | Op::Declared(Declared { of_current: true, .. }))
            || self.operands.iter().any(Self::reads_current)
    }

    /// Whether it can tell a text node from the same text in the string value of its parent.
    pub(super) fn sees_text_nodes(&self) -> bool {
        // The text nodes that `//` selects do not matter if the next step goes down from them.
        let is_passed_over = |index: usize| {
            let goes_down =
                |next: &Self| next.as_step().is_some_and(|next| matches!(next.axis, Axis::Child | Axis::Attribute));
            matches!((&self.op, &self.operands[index].op), (Op::Path, Op::Step(Step::ANY_DEPTH)))
                && self.operands[index].operands.is_empty()
                && self.operands.get(index + 1).is_some_and(goes_down)
        };
        let may_give_text = |Step { axis, test }: &Step| {
            matches!(test.kind, None | Some(NodeKind::Text))
                && !matches!(
                    axis,
                    Axis::Parent | Axis::Itself | Axis::Ancestor | Axis::AncestorOrSelf | Axis::Attribute
                )
        };
        self.as_step().is_some_and(may_give_text)
            || self.is_call("deep-equal")
            || (0..self.operands.len()).any(|index| !is_passed_over(index) && self.operands[index].sees_text_nodes())
    }

    /// Whether it gives nodes that no step leads to, as `/`, `root()` and `id()` do.
    fn selects_without_steps(&self) -> bool {
        matches!(self.op, Op::Root | Op::Call(Function { result_kind: ResultKind::Nodes, .. }, _))
    }

    /// Whether it can select nodes outside its context node.
    pub(super) fn looks_outside(&self) -> bool {
        self.selects_without_steps()
            || self.as_step().is_some_and(|step| !step.axis.is_downward())
            || self.operands.iter().any(Self::looks_outside)
    }

    /// Whether it may read the value of a node with one of these local names. The nodes that it gives count if they
    /// `are_read`; those that a path only goes through do not.
    pub(super) fn may_read(&self, names: &[Symbol], are_read: bool) -> bool {
        let is_named = |step: &Step| step.test.local.is_none_or(|local| names.contains(&local));
        let is_read = |index: usize| match self.op {
            Op::Path => self.operands.get(index + 1).map_or(are_read, |next| next.unwrapped().as_step().is_none()),
            Op::Cached { .. } | Op::Combine(_) => are_read,
            _ => true,
        };
        (are_read && self.selects_without_steps())
            || ((are_read || !self.operands.is_empty()) && self.as_step().is_some_and(is_named))
            || self.operands.iter().enumerate().any(|(index, operand)| operand.may_read(names, is_read(index)))
    }

    /// Whether it may read the value of its own context node, as `string-length(.)` does.
    pub(super) fn reads_context_value(&self) -> bool {
        let is_passed_through = |start: &Self| {
            matches!((&self.op, &start.op), (Op::Path, Op::ContextItem))
                && self.operands.get(1).is_some_and(|next| next.unwrapped().as_step().is_some())
        };
        let mut in_focus = self.operands[..self.operands_in_focus()].iter();
        matches!(self.op, Op::ContextItem)
            || self.reads_current()
            || in_focus.any(|operand| !is_passed_through(operand) && operand.reads_context_value())
    }

    /// Whether its value can change while its focus stays the same.
    pub(super) fn is_variable(&self) -> bool {
        self.outer_variables() > 0 || self.reads_current()
    }

    /// Whether it reads `position()` or `last()` of its own focus.
    pub(super) fn uses_position(&self) -> bool {
        matches!(self.op, Op::Call(function, _) if function.reads == Reads::Position)
            || self.operands[..self.operands_in_focus()].iter().any(Self::uses_position)
    }

    /// Whether, as a predicate, it may depend on where an item stands among the others.
    pub(super) fn is_positional(&self) -> bool {
        self.uses_position() || self.may_be_number()
    }

    fn may_be_number(&self) -> bool {
        match &self.op {
            Op::Literal(item) => matches!(item, Item::Number(_)),
            Op::Root | Op::Step(_) | Op::Combine(_) | Op::Some | Op::Every | Op::Or | Op::And => false,
            Op::Compare(..) | Op::InstanceOf(_) | Op::Castable(_) | Op::Listed(_) | Op::TextTest(_) => false,
            Op::Current | Op::Document(_) | Op::Key(_) | Op::Column(_) => false,
            Op::Call(function, _) => function.result_kind != ResultKind::NoNumber,
            Op::Filter | Op::Cached { .. } => self.operands[0].may_be_number(),
            Op::Path | Op::Map | Op::For | Op::Let => self.operands.last().is_some_and(Self::may_be_number),
            Op::If | Op::Sequence => self.operands.iter().any(Self::may_be_number),
            _ => true,
        }
    }
}
