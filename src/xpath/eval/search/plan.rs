//! Works out which conditions an item must meet to come through the stages of a search.
//!
//! The conditions are listed in the order in which they are evaluated, and the list ends at the first test that cannot
//! be understood. An item that fails a listed condition therefore never reaches a test that might raise an error.

use smallvec::{SmallVec, smallvec};

use super::source::{Stage, Stages};
use crate::model::SourceId;
use crate::xpath::eval::Machine;
use crate::xpath::functions::Reads;
use crate::xpath::syntax::{Expr, Op};
use crate::xpath::value::{Comparison, Relation};
use crate::xpath::{Declared, Item};

/// Each side of an `or` needs an index of its own, so a test with more alternatives than this is not indexed.
const MOST_ALTERNATIVES: usize = 8;
/// Building an index takes stack for each condition, and a chain of `and` can have any length.
const MOST_CONDITIONS: usize = 24;

/// How a test gets at the item.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    /// It is `.`, as in a predicate.
    Focus { on_rows: bool },
    /// It is the innermost variable, as in `some`.
    Variable,
}

/// A subexpression, and the truth value that it must have.
#[derive(Clone, Copy)]
pub(super) struct Test<'e> {
    pub expr: &'e Expr,
    pub expected: bool,
    pub access: Access,
}

#[derive(Clone, Copy)]
pub(super) enum Condition<'e, 'a> {
    /// It depends on the item alone, so it is evaluated when the index is built.
    OfItem(Test<'e>),
    /// It does not depend on the item, so it is evaluated once for each search.
    OfSearch(Test<'e>),
    Join(Join<'e, 'a>),
    /// The later conditions are about the items that this step leads to, and one of those must meet them.
    Step {
        step: &'e Expr,
        on_rows: bool,
        /// If not, the step's predicates are the next conditions.
        with_predicates: bool,
    },
}

/// `key relation wanted`, where the key depends on the item alone and the wanted value does not depend on it.
#[derive(Clone, Copy)]
pub(super) struct Join<'e, 'a> {
    pub sides: Sides<'e, 'a>,
    pub how: Comparison,
    pub relation: Relation,
}

#[derive(Clone, Copy)]
pub(super) enum Sides<'e, 'a> {
    /// The two operands of `test`.
    Operands { key: &'e Expr, wanted: &'e Expr, test: Test<'e> },
    /// The key is the item itself, as in `a/@id = $x`. `index-of` compares the item's atomized value.
    ItemWith { wanted: &'e [Item<'a>], atomizes: bool },
}

impl Join<'_, '_> {
    /// Whether the item passes if the comparison is false.
    pub(super) fn is_negated(&self) -> bool {
        matches!(self.sides, Sides::Operands { test: Test { expected: false, .. }, .. })
    }

    /// The relation in which a single key stands to a single wanted value if the item passes.
    pub(super) fn passing_relation(&self) -> Relation {
        if self.is_negated() { self.relation.negated() } else { self.relation }
    }

    /// Whether more than one value on a side is an error.
    pub(super) fn takes_one(&self) -> bool {
        matches!(self.how, Comparison::Value | Comparison::Node)
    }
}

/// What the caller of a search asks of the items that come through all stages.
#[derive(Clone, Copy)]
pub(super) enum Goal<'e, 'a> {
    Satisfies(Test<'e>),
    Compares(Join<'e, 'a>),
}

/// One way for an item to pass.
#[derive(Clone)]
pub(super) struct Alternative<'e, 'a> {
    pub conditions: SmallVec<[Condition<'e, 'a>; 4]>,
    /// No test has been left out, so an item that meets the conditions does pass.
    pub is_complete: bool,
}

pub(super) type Plan<'e, 'a> = SmallVec<[Alternative<'e, 'a>; 1]>;

fn add<'e, 'a>(plan: &mut Plan<'e, 'a>, condition: Condition<'e, 'a>) {
    for alternative in plan.iter_mut().filter(|alternative| alternative.is_complete) {
        if alternative.conditions.len() == MOST_CONDITIONS {
            alternative.is_complete = false;
        } else {
            alternative.conditions.push(condition);
        }
    }
}

fn end(plan: &mut Plan<'_, '_>) {
    for alternative in plan {
        alternative.is_complete = false;
    }
}

/// What the value of an expression can change with, while a search goes over the same sequence.
#[derive(Clone, Copy, Default)]
struct Dependence {
    on_item: bool,
    on_search: bool,
}

/// Where a subexpression stands within a test.
#[derive(Clone, Copy)]
struct Place {
    access: Access,
    /// Its focus is that of the test.
    has_test_focus: bool,
    /// How many variables the test has bound around it.
    locals: usize,
    /// The source of the innermost row in focus, and whether that row is one that the test has stepped into.
    row: Option<(SourceId, bool)>,
}

impl<'a> Machine<'_, 'a> {
    /// `rows` is the source of the items, if they are rows.
    pub(super) fn plan<'e>(
        &self,
        stages: &[Stage<'e>],
        goal: Option<Goal<'e, 'a>>,
        rows: Option<SourceId>,
    ) -> Plan<'e, 'a>
    where
        'a: 'e,
    {
        let mut plan: Plan<'e, 'a> = smallvec![Alternative { conditions: SmallVec::new(), is_complete: true }];
        self.add_stages(&mut plan, stages, rows);
        match goal {
            Some(Goal::Satisfies(test)) => self.add_test(&mut plan, test, None),
            Some(Goal::Compares(join)) => add(&mut plan, Condition::Join(join)),
            None => {}
        }
        plan
    }

    fn add_stages<'e>(&self, plan: &mut Plan<'e, 'a>, stages: &[Stage<'e>], rows: Option<SourceId>)
    where
        'a: 'e,
    {
        for (index, stage) in stages.iter().enumerate() {
            match *stage {
                Stage::Predicate { test, on_rows } => self.add_predicate(plan, test, on_rows, rows),
                Stage::Step { step, on_rows } => {
                    let is_fixed = !self.dependence(step, Access::Focus { on_rows }, rows).on_search;
                    match step.as_step() {
                        // An entry for each node on a sideways axis would make the index quadratic in size.
                        Some(along) if !along.axis.is_sideways() => {
                            add(plan, Condition::Step { step, on_rows, with_predicates: is_fixed });
                            if !is_fixed {
                                for test in &step.operands {
                                    self.add_predicate(plan, test, false, None);
                                }
                            }
                        }
                        None if is_fixed && index + 1 == stages.len() && !step.uses_position() => {
                            add(plan, Condition::Step { step, on_rows, with_predicates: true });
                        }
                        _ => end(plan),
                    }
                }
                Stage::Start(_) | Stage::Current => end(plan),
            }
        }
    }

    fn add_predicate<'e>(&self, plan: &mut Plan<'e, 'a>, expr: &'e Expr, on_rows: bool, rows: Option<SourceId>)
    where
        'a: 'e,
    {
        if expr.is_positional() {
            end(plan);
        } else {
            self.add_test(plan, Test { expr, expected: true, access: Access::Focus { on_rows } }, rows);
        }
    }

    fn add_test<'e>(&self, plan: &mut Plan<'e, 'a>, test: Test<'e>, rows: Option<SourceId>)
    where
        'a: 'e,
    {
        let depends = |expr| self.dependence(expr, test.access, rows);
        let whole = depends(test.expr);
        match (&test.expr.op, &test.expr.operands[..]) {
            _ if !whole.on_search => add(plan, Condition::OfItem(test)),
            _ if !whole.on_item => add(plan, Condition::OfSearch(test)),
            (Op::Call(..), [inner]) if test.expr.is_call("not") => {
                self.add_test(plan, Test { expr: inner, expected: !test.expected, ..test }, rows);
            }
            (op @ (Op::And | Op::Or), operands) if matches!(op, Op::And) == test.expected => {
                for expr in operands {
                    self.add_test(plan, Test { expr, ..test }, rows);
                }
            }
            (Op::And | Op::Or, operands) if plan.len() * operands.len() <= MOST_ALTERNATIVES => {
                let (open, ended): (Plan<'e, 'a>, _) = plan.drain(..).partition(|alternative| alternative.is_complete);
                *plan = ended;
                for expr in operands {
                    let mut branch = open.clone();
                    self.add_test(&mut branch, Test { expr, ..test }, rows);
                    plan.extend(branch);
                }
            }
            (&Op::Compare(how, relation), [left, right]) => {
                let orientations = [(left, relation, right), (right, relation.swapped(), left)];
                match orientations
                    .into_iter()
                    .find(|(key, _, wanted)| !depends(key).on_search && !depends(wanted).on_item)
                {
                    Some((key, relation, wanted)) => {
                        add(
                            plan,
                            Condition::Join(Join { sides: Sides::Operands { key, wanted, test }, how, relation }),
                        );
                    }
                    None => end(plan),
                }
            }
            // In `Order[Line[@sku = $x]]` the conditions go on with the lines, and cannot come back to the order.
            (Op::Step(_) | Op::Path, _) if test.expected && test.access != Access::Variable => {
                let mut stages = Stages::new();
                if test.expr.steps().iter().all(|step| step.as_step().is_some())
                    && self.flatten(test.expr, &mut stages).is_some()
                {
                    self.add_stages(plan, &stages, None);
                }
                end(plan);
            }
            _ => end(plan),
        }
    }

    fn dependence(&self, expr: &Expr, access: Access, rows: Option<SourceId>) -> Dependence {
        let row =
            if access == (Access::Focus { on_rows: true }) { rows } else { self.rows.last().map(|row| row.source) };
        let place = Place { access, has_test_focus: true, locals: 0, row: row.map(|source| (source, false)) };
        let mut found = Dependence::default();
        self.add_dependence(expr, place, &mut found);
        found
    }

    fn add_dependence(&self, expr: &Expr, place: Place, found: &mut Dependence) {
        let item_is_focus = place.access != Access::Variable;
        let item_is_row = place.access == Access::Focus { on_rows: true };
        let mut depends_on_item_if = |is_item: bool| {
            found.on_item |= is_item;
            found.on_search |= !is_item;
        };
        let reads_position = matches!(expr.op, Op::Call(function, _) if function.reads == Reads::Position);
        match expr.op {
            // All items that an index decides lie in one document, so `/` is the same node for each.
            Op::Root if item_is_focus => {}
            Op::ContextItem | Op::Root | Op::Step(_) if place.has_test_focus => depends_on_item_if(item_is_focus),
            _ if reads_position && place.has_test_focus => depends_on_item_if(item_is_focus),
            Op::Local(index) if index >= place.locals => depends_on_item_if(!item_is_focus && index == place.locals),
            Op::Current | Op::Declared(Declared { of_current: true, .. }) => depends_on_item_if(false),
            Op::Column(column) => match column.focus.and_then(|focus| focus.checked_sub(self.rows.len())) {
                None => depends_on_item_if(false),
                Some(0) if item_is_row => depends_on_item_if(true),
                Some(_) => {}
            },
            // The variable of a joined source holds the rows that go with the row in focus.
            Op::Variable(slot) => match (place.row, self.env.host) {
                (Some((source, is_inner)), Some(host)) if expr.rows.is_some() && host.is_joined(slot, source) => {
                    if !is_inner {
                        depends_on_item_if(item_is_row);
                    }
                }
                _ => depends_on_item_if(false),
            },
            _ => {}
        }
        for (index, operand) in expr.operands.iter().enumerate() {
            let inner = Place {
                has_test_focus: place.has_test_focus && index < expr.operands_in_focus(),
                locals: place.locals + usize::from(expr.binds_for(index)),
                row: expr.focus_rows(index).map(|source| (source, true)).or(place.row),
                ..place
            };
            self.add_dependence(operand, inner, found);
        }
    }
}
