//! Builds the index for a list of conditions, by evaluating them on every item as far as they do not depend on the search.
//!
//! An item on which an evaluation fails, or whose key cannot be compared without an error, is *undecided*. Each search
//! passes it on to the plain evaluation, which then raises the error if it gets that far.

use smallvec::SmallVec;

use super::plan::{Access, Condition, Join, Sides, Test};
use crate::xpath::error::Outcome;
use crate::xpath::eval::{Local, Machine, Placeholders};
use crate::xpath::index::{Entry, Index, IndexBuilder, ORDERED_KEYS};
use crate::xpath::value::{Class, Key, Relation, Scale};
use crate::xpath::{Focus, Item};

/// An item with more entries than this is left undecided. Several keys with many values each would multiply.
const MOST_COMBINATIONS: usize = 1 << 12;

pub(super) type Items<'a> = SmallVec<[Item<'a>; 1]>;

/// What an index does with the key of a join.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum KeyUse {
    Equal,
    Ordered,
    /// It only makes sure that the comparison cannot fail. The items that it finds must still be tested.
    Unindexed,
}

impl KeyUse {
    /// `ordered` is the number of ordered keys before this one.
    pub(super) fn of(join: &Join<'_, '_>, ordered: usize) -> Self {
        match join.passing_relation() {
            Relation::Equal => Self::Equal,
            relation if relation.needs_order() && ordered < ORDERED_KEYS => Self::Ordered,
            _ => Self::Unindexed,
        }
    }
}

struct Build<'b, 'e, 'a> {
    conditions: &'b [Condition<'e, 'a>],
    /// For each condition that is a join, the class of the wanted values.
    classes: &'b [Option<Class>],
    builder: IndexBuilder,
    /// Of the item that is being added.
    position: u32,
    /// Whether the last step of a path has given nodes, and whether it has given values.
    has_nodes: bool,
    has_values: bool,
}

impl<'a> Machine<'_, 'a> {
    /// Returns `None` if the items cannot be evaluated one by one.
    pub(super) fn build_index(
        &mut self,
        items: &[Item<'a>],
        conditions: &[Condition<'_, 'a>],
        classes: &[Option<Class>],
    ) -> Option<Index> {
        let builder = IndexBuilder::default();
        let mut build = Build { conditions, classes, builder, position: 0, has_nodes: false, has_values: false };
        build.builder.index.scales = vec![None; conditions.len()];
        let tree = self.env.tree;
        let kind =
            |item: &Item<'_>| (item.as_node().map(|node| tree.document_of(node)), item.as_row().map(|row| row.source));
        for item in items {
            if kind(item) == kind(&items[0]) {
                self.add_entries(&mut build, 0, item, &Entry::default(), 1);
            } else {
                build.builder.add_undecided(build.position, &SmallVec::new());
            }
            build.position += 1;
        }
        // Nodes beside values are an error of the whole path, which no single item shows.
        (!(build.has_nodes && build.has_values)).then(|| build.builder.finish())
    }

    /// Evaluates the conditions from `next` on. `entry` has the keys that the earlier ones gave, as one of so many
    /// `combinations`.
    fn add_entries(
        &mut self,
        build: &mut Build<'_, '_, 'a>,
        next: usize,
        item: &Item<'a>,
        entry: &Entry<'a>,
        combinations: usize,
    ) {
        let semantics = self.semantics;
        let Some(condition) = build.conditions.get(next) else {
            return build.builder.add(build.position, entry, |a, b| semantics.are_interchangeable(a, b));
        };
        let decided = match *condition {
            Condition::OfSearch(_) => return self.add_entries(build, next + 1, item, entry, combinations),
            Condition::OfItem(test) => self.holds(test, item, &Focus::default()).map(|holds| {
                if holds {
                    self.add_entries(build, next + 1, item, entry, combinations);
                }
            }),
            Condition::Step { step, on_rows, with_predicates } => {
                let reached = self.items_of(|machine| match (step.as_step(), item.as_node()) {
                    (Some(along), Some(node)) if !with_predicates => {
                        machine.push_step(along, &[], node, Placeholders::Refuse)
                    }
                    _ => {
                        machine.stack.push(item.clone());
                        machine.follow(
                            machine.stack.len() - 1,
                            std::slice::from_ref(step),
                            on_rows,
                            Placeholders::Refuse,
                        )
                    }
                });
                reached.map(|reached| {
                    for inner in &reached {
                        if step.as_step().is_none() {
                            build.has_nodes |= inner.as_node().is_some();
                            build.has_values |= inner.as_node().is_none();
                        }
                        self.add_entries(build, next + 1, inner, entry, combinations);
                    }
                })
            }
            Condition::Join(join) => self.add_join(build, next, &join, item, entry, combinations),
        };
        if decided.is_none() {
            build.builder.add_undecided(build.position, &entry.equal);
        }
    }

    /// Returns `None` if the item is undecided.
    fn add_join(
        &mut self,
        build: &mut Build<'_, '_, 'a>,
        next: usize,
        join: &Join<'_, 'a>,
        item: &Item<'a>,
        entry: &Entry<'a>,
        combinations: usize,
    ) -> Option<()> {
        let values = match join.sides {
            Sides::Operands { key, test, .. } => self.items_of(|machine| {
                machine.on_item(item, test.access, &Focus::default(), |machine, focus| machine.push(key, focus))
            })?,
            Sides::ItemWith { atomizes: true, .. } => Items::from([self.semantics.atomize(item).ok()?]),
            Sides::ItemWith { .. } => Items::from([item.clone()]),
        };
        if (join.takes_one() && values.len() > 1)
            || (combinations > 1 && combinations * values.len() > MOST_COMBINATIONS)
        {
            return None;
        }
        let wanted = build.classes[next].expect("each join has a class");
        let scale = &mut build.builder.index.scales[next];
        let keys: SmallVec<[Option<Key>; 1]> =
            values.iter().map(|value| self.key_of(value, join, wanted, scale)).collect::<Option<_>>()?;
        let key_use = KeyUse::of(join, entry.ordered.len());
        if key_use == KeyUse::Unindexed {
            self.add_entries(build, next + 1, item, entry, combinations);
            return Some(());
        }
        // `not(a != b)` is `a = b` only for one value that has a key.
        if join.is_negated() && !matches!(keys[..], [Some(_)]) {
            return None;
        }
        build.builder.index.has_repeats |= values.len() > 1;
        for (value, key) in values.iter().zip(keys) {
            let Some(key) = key else { continue };
            let longer = if key_use == KeyUse::Equal { entry.with_equal(key, value) } else { entry.with_ordered(key) };
            self.add_entries(build, next + 1, item, &longer, combinations * values.len());
        }
        Some(())
    }

    /// Returns `None` if the value cannot be indexed, and `Some(None)` if it stands in no relation to any wanted value.
    fn key_of(
        &self,
        value: &Item<'a>,
        join: &Join<'_, 'a>,
        wanted: Class,
        of_index: &mut Option<Scale>,
    ) -> Option<Option<Key>> {
        let class = self.semantics.class(value, join.how, join.relation)?;
        let scale = self.semantics.scale(class, wanted, join.how, join.relation)?;
        if scale != Scale::Never && *of_index.get_or_insert(scale) != scale {
            return None;
        }
        self.semantics.search_key(value, scale).ok()
    }

    /// Whether the test has its expected value on this item, or `None` if it fails.
    pub(super) fn holds(&mut self, test: Test<'_>, item: &Item<'a>, focus: &Focus<'a>) -> Option<bool> {
        let mark = self.stack.len();
        let truth = self.on_item(item, test.access, focus, |machine, focus| machine.test(test.expr, focus));
        self.stack.truncate(mark);
        Some(truth.ok()? == test.expected)
    }

    /// Takes what `push` pushes off the stack, or returns `None` if it fails.
    pub(super) fn items_of(&mut self, push: impl FnOnce(&mut Self) -> Outcome<()>) -> Option<Items<'a>> {
        let mark = self.stack.len();
        let outcome = push(self);
        let items = self.stack.drain(mark..);
        outcome.is_ok().then(|| items.collect())
    }

    /// Runs as a test of this item would.
    pub(super) fn on_item<T>(
        &mut self,
        item: &Item<'a>,
        access: Access,
        focus: &Focus<'a>,
        run: impl FnOnce(&mut Self, &Focus<'a>) -> Outcome<T>,
    ) -> Outcome<T> {
        let at = self.stack.len();
        self.stack.push(item.clone());
        let outcome = match access {
            Access::Focus { on_rows } => self.with_focus(at, at..at + 1, on_rows, run),
            Access::Variable => self.with_local(Local::OnStack(at..at + 1), |machine| run(machine, focus)),
        };
        self.stack.remove(at);
        outcome
    }
}
