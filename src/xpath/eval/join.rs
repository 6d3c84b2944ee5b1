//! Looks up `$all[@a = $b]` and `some $x in $all satisfies $x/@a = @b` in an index, where `$all` is kept for many
//! evaluations and both sides are text, or both can be read as numbers.
//!
//! The index only leaves out items that would fail the test without an error. The rest are tested as always.

use std::sync::{Arc, PoisonError};

use smallvec::SmallVec;

use super::{Local, Machine};
use crate::xpath::error::Outcome;
use crate::xpath::syntax::{Expr, Op, ignores_focus};
use crate::xpath::value::{Comparison, Number, Relation, Semantics};
use crate::xpath::values::{By, Index, Indexed, Values};
use crate::xpath::{Focus, Item};

/// A shorter sequence is searched item by item.
const MANY_ITEMS: usize = 32;

/// How a test gets at each item.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::xpath) enum Through {
    Focus,
    Variable,
}

/// An equality among the tests of a sequence's items.
pub(in crate::xpath) struct Join<'e> {
    /// The tests before it. Like `key`, they depend on the item alone.
    earlier: SmallVec<[&'e Expr; 2]>,
    key: &'e Expr,
    /// The same for all items.
    wanted: &'e Expr,
    /// `eq` fails on several values.
    takes_one: bool,
}

impl<'e> Join<'e> {
    pub(in crate::xpath) fn among(tests: &'e [Expr], through: Through) -> Option<Self> {
        let reads_only_item = |expr: &Expr| match through {
            Through::Focus => !expr.is_variable(),
            Through::Variable => expr.outer_variables() <= 1 && !expr.reads_current() && ignores_focus(expr),
        };
        let ignores_item = |expr: &Expr| match through {
            Through::Focus => ignores_focus(expr),
            Through::Variable => !expr.reads_local(0),
        };
        let conjuncts =
            |test: &'e Expr| if matches!(test.op, Op::And) { &test.operands } else { std::slice::from_ref(test) };
        let mut earlier = SmallVec::new();
        for test in tests.iter().take_while(|test| !test.is_positional()).flat_map(conjuncts) {
            if reads_only_item(test) {
                earlier.push(test);
                continue;
            }
            let (Op::Compare(how, Relation::Equal), [left, right]) = (&test.op, &test.operands[..]) else {
                return None;
            };
            let fits = |&(key, wanted): &(&Expr, &Expr)| reads_only_item(key) && ignores_item(wanted);
            let (key, wanted) = [(left, right), (right, left)].into_iter().find(fits)?;
            return (*how != Comparison::Node).then_some(Self {
                earlier,
                key,
                wanted,
                takes_one: *how == Comparison::Value,
            });
        }
        None
    }
}

impl<'a> Machine<'_, 'a> {
    /// Pushes the items of `input` that may pass the `tests`, in order.
    pub(super) fn push_candidates(
        &mut self,
        input: &Expr,
        tests: &[Expr],
        through: Through,
        focus: &Focus<'a>,
    ) -> Outcome<()> {
        let Some(values) = self.cached_value(input, focus)? else { return self.push(input, focus) };
        let join = (values.items.len() >= MANY_ITEMS).then(|| Join::among(tests, through)).flatten();
        let look_up = |join| {
            [By::Text, By::Number].into_iter().find_map(|by| self.look_up_join(&values, &join, through, by, focus))
        };
        match join.and_then(look_up) {
            Some(found) => self.stack.extend(found.into_iter().map(|at| values.items[at as usize].clone())),
            None => self.stack.extend(values.items.iter().cloned()),
        }
        Ok(())
    }

    fn look_up_join(
        &mut self,
        values: &Values,
        join: &Join<'_>,
        through: Through,
        by: By,
        focus: &Focus<'a>,
    ) -> Option<Vec<u32>> {
        let indexes = || values.indexes.0.lock().unwrap_or_else(PoisonError::into_inner);
        let address = (std::ptr::from_ref(join.key).addr(), by);
        let known = indexes().get(&address).cloned();
        let indexed = match known {
            None => Indexed::SearchedOnce,
            Some(Indexed::SearchedOnce) => Indexed::Built(self.index(values, join, through, by).map(Arc::new)),
            Some(built) => built,
        };
        indexes().insert(address, indexed.clone());
        let Indexed::Built(Some(index)) = indexed else { return None };
        let mut found = Vec::new();
        self.with_item(&values.items[0], through, focus, |machine, focus| {
            machine.each_key(join.wanted, join.takes_one, by, focus, |key| {
                found.extend(index.get(key).into_iter().flatten())
            })
        })?;
        found.sort_unstable();
        found.dedup();
        Some(found)
    }

    fn index(&mut self, values: &Values, join: &Join<'_>, through: Through, by: By) -> Option<Index> {
        let mut index = Index::new();
        for (at, item) in (0..).zip(&values.items) {
            self.with_item(item, through, &Focus::default(), |machine, focus| {
                for test in &join.earlier {
                    if !machine.test(test, focus).ok()? {
                        return Some(());
                    }
                }
                machine.each_key(join.key, join.takes_one, by, focus, |key| index.entry_ref(key).or_default().push(at))
            })?;
        }
        Some(index)
    }

    /// Runs as a test of this item would, and leaves the stack as it was.
    fn with_item(
        &mut self,
        item: &Item<'a>,
        through: Through,
        focus: &Focus<'a>,
        run: impl FnOnce(&mut Self, &Focus<'a>) -> Option<()>,
    ) -> Option<()> {
        let mark = self.stack.len();
        let outcome = match through {
            Through::Focus => run(self, &Focus::on(item.clone())),
            Through::Variable => {
                self.stack.push(item.clone());
                self.with_local(Local::OnStack(mark..mark + 1), |machine| Ok(run(machine, focus))).ok().flatten()
            }
        };
        self.stack.truncate(mark);
        outcome
    }

    /// None if the expression fails, or gives anything whose comparison could.
    fn each_key(
        &mut self,
        expr: &Expr,
        takes_one: bool,
        by: By,
        focus: &Focus<'a>,
        mut take: impl FnMut(&[u8]),
    ) -> Option<()> {
        let items = self.push_span(expr, focus).ok().filter(|items| !takes_one || items.len() <= 1)?;
        let semantics = self.semantics;
        self.stack[items].iter().try_for_each(|item| match by {
            By::Text => semantics.textual(item).ok()?.map(|text| match semantics.spelled_key(text) {
                Some(key) => {
                    let mut value = String::new();
                    key.write(&mut value);
                    take(value.as_bytes());
                }
                None => take(text.as_bytes()),
            }),
            By::Number => nearest_double(item, takes_one, semantics).map(|number| take(&number.to_ne_bytes())),
        })
    }
}

/// None if comparing the item with a number fails, or takes less than a double's precision.
fn nearest_double<'a>(item: &Item<'a>, takes_one: bool, semantics: Semantics<'a>) -> Option<f64> {
    if semantics.is_blank(item) {
        // It can equal only another blank.
        return Some(f64::NAN);
    }
    // By the standard, `eq` reads untyped text as a string.
    let is_string = takes_one && !semantics.is_gate() && !matches!(item, Item::Number(_));
    match semantics.number(item).ok().filter(|_| !is_string)? {
        Number::Float(_) | Number::Inexact(_) => None,
        // Adding zero takes the sign off a zero.
        number => Some(number.to_double() + 0.0),
    }
}
