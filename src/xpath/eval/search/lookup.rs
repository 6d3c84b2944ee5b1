//! Looks the wanted values of one search up in the indexes of its source.

use std::ops::Range;
use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::build::{Items, KeyUse};
use super::plan::{Alternative, Condition, Join, Sides, Test};
use super::source::{MANY_ITEMS, Source};
use crate::xpath::eval::Machine;
use crate::xpath::index::{self, Bounds, Entry, Index};
use crate::xpath::value::{Class, Comparison, Relation};
use crate::xpath::values::IndexName;
use crate::xpath::{Focus, Item};

/// The items that meet the conditions of one alternative, without an error.
pub(super) struct Hits<'e> {
    found: Found,
    /// Comparisons that no index answers. They cannot fail, but a hit passes only if they hold.
    pub unindexed: SmallVec<[Test<'e>; 1]>,
    /// A hit that passes those is known to come through all stages.
    pub is_certain: bool,
}

enum Found {
    /// There was no condition to look up.
    All,
    None,
    Groups {
        index: Arc<Index>,
        groups: SmallVec<[u32; 2]>,
        bounds: Bounds,
    },
}

impl Hits<'_> {
    fn of(found: Found, is_certain: bool) -> Self {
        Self { found, unindexed: SmallVec::new(), is_certain }
    }

    /// Appends the positions in the range, in no particular order.
    pub(super) fn collect(&self, range: Range<u32>, out: &mut Vec<u32>) {
        match &self.found {
            Found::All => out.extend(range),
            Found::None => {}
            Found::Groups { index, groups, bounds } => {
                for &group in groups {
                    index.collect(group, index::moved_to(bounds, range.clone()), out);
                }
            }
        }
    }

    /// The first position in the range, or the last.
    pub(super) fn outermost(&self, mut range: Range<u32>, from_end: bool) -> Option<u32> {
        match &self.found {
            Found::All if from_end => range.next_back(),
            Found::All => range.next(),
            Found::None => None,
            Found::Groups { index, groups, bounds } => {
                let of_groups = groups
                    .iter()
                    .filter_map(|&group| index.outermost(group, index::moved_to(bounds, range.clone()), from_end));
                if from_end { of_groups.max() } else { of_groups.min() }
            }
        }
    }

    /// Returns `None` if the hits must be listed to be counted.
    pub(super) fn count(&self, range: Range<u32>) -> Option<usize> {
        match &self.found {
            Found::All => Some(range.len()),
            Found::None => Some(0),
            Found::Groups { index, .. } if index.has_repeats => None,
            Found::Groups { index, groups, bounds } => {
                Some(groups.iter().map(|&group| index.count(group, index::moved_to(bounds, range.clone()))).sum())
            }
        }
    }

    /// Names the hits if they are one whole, long group. Each search that finds that group finds the same items.
    pub(super) fn as_long_group(&self) -> Option<GroupName> {
        let Found::Groups { index, groups, bounds } = &self.found else { return None };
        let &[group] = &groups[..] else { return None };
        let is_whole = *bounds == index::at_positions(0..u32::MAX) && self.unindexed.is_empty();
        (is_whole && index.count(group, bounds.clone()) >= MANY_ITEMS).then(|| (Arc::as_ptr(index).addr(), group))
    }
}

/// The address of an index, which lives as long as its sequence, and the number of a group in it.
pub(super) type GroupName = (usize, u32);

/// The values that one search wants.
#[derive(Default)]
struct Wanted<'a> {
    /// One for each condition that the index can apply: the class of a join's values, and `None` for the others.
    classes: SmallVec<[Option<Class>; 4]>,
    /// The values of each join.
    values: SmallVec<[Items<'a>; 2]>,
    /// The next condition does not depend on the item, and is false.
    is_hopeless: bool,
}

impl<'a> Machine<'_, 'a> {
    /// Also appends the positions of the undecided items. `name` has no classes yet.
    pub(super) fn look_up_alternative<'e>(
        &mut self,
        source: &Source,
        alternative: &Alternative<'e, 'a>,
        name: IndexName,
        focus: &Focus<'a>,
        undecided: &mut Vec<u32>,
    ) -> Hits<'e> {
        let items = &source.values.items;
        let all = Hits::of(Found::All, alternative.is_complete && alternative.conditions.is_empty());
        if items.len() < MANY_ITEMS {
            return all;
        }
        let wanted = self.wanted(&alternative.conditions, &items[0], focus);
        let conditions = &alternative.conditions[..wanted.classes.len()];
        if conditions.is_empty() && !wanted.is_hopeless {
            return all;
        }
        let name = IndexName { classes: wanted.classes.clone(), ..name };
        let index = source.values.index(name, || self.build_index(items, conditions, &wanted.classes));
        let Some(mut hits) = index.and_then(|index| self.probe(index, conditions, &wanted, &source.range, undecided))
        else {
            return all;
        };
        if wanted.is_hopeless {
            return Hits::of(Found::None, true);
        }
        hits.is_certain &= alternative.is_complete && conditions.len() == alternative.conditions.len();
        hits
    }

    /// Evaluates what does not depend on the item, up to the first condition for which that fails. Any item will do.
    fn wanted(&mut self, conditions: &[Condition<'_, 'a>], item: &Item<'a>, focus: &Focus<'a>) -> Wanted<'a> {
        let mut wanted = Wanted::default();
        for condition in conditions {
            let mut class = None;
            match condition {
                Condition::OfItem(_) | Condition::Step { .. } => {}
                Condition::OfSearch(test) => {
                    let holds = self.holds(*test, item, focus);
                    if holds != Some(true) {
                        wanted.is_hopeless = holds.is_some();
                        break;
                    }
                }
                Condition::Join(join) => {
                    let Some((shared_class, values)) = self.wanted_by(join, item, focus) else { break };
                    class = Some(shared_class);
                    wanted.values.push(values);
                }
            }
            wanted.classes.push(class);
        }
        wanted
    }

    fn wanted_by(&mut self, join: &Join<'_, 'a>, item: &Item<'a>, focus: &Focus<'a>) -> Option<(Class, Items<'a>)> {
        let values = match join.sides {
            Sides::Operands { wanted, test, .. } => self.items_of(|machine| {
                machine.on_item(item, test.access, focus, |machine, focus| machine.push(wanted, focus))
            })?,
            Sides::ItemWith { wanted, .. } => wanted.iter().cloned().collect(),
        };
        let relation = join.passing_relation();
        let needs_one = join.is_negated() && relation != Relation::NotEqual;
        if (values.len() > 1 && (join.takes_one() || relation.needs_order())) || (needs_one && values.len() != 1) {
            return None;
        }
        let mut classes = values.iter().map(|value| self.semantics.class(value, join.how, join.relation));
        let class = classes.next().unwrap_or(Some(Class::Absent))?;
        let is_shared = classes.all(|other| other == Some(class));
        is_shared.then_some((class, values))
    }

    /// Returns `None` if a wanted value cannot be compared with the keys.
    fn probe<'e>(
        &self,
        index: Arc<Index>,
        conditions: &[Condition<'e, 'a>],
        wanted: &Wanted<'a>,
        range: &Range<u32>,
        undecided: &mut Vec<u32>,
    ) -> Option<Hits<'e>> {
        let mut hits = Hits::of(Found::None, true);
        let mut bounds = index::at_positions(0..u32::MAX);
        let mut ordered = 0;
        // The combinations of the wanted values of the equalities so far.
        let mut probes: SmallVec<[Entry<'a>; 1]> = smallvec![Entry::default()];
        let mut values_of_joins = wanted.values.iter();
        let has_step = conditions.iter().any(|condition| matches!(condition, Condition::Step { .. }));
        undecided.extend(index.undecided(&[], range));
        for (condition, scale) in conditions.iter().zip(&index.scales) {
            let Condition::Join(join) = condition else { continue };
            let values = values_of_joins.next().expect("each join has its values");
            let mut keys = SmallVec::<[_; 1]>::new();
            // Without a scale, no item has a key for this join.
            if let Some(scale) = *scale {
                for value in values {
                    keys.extend(self.semantics.search_key(value, scale).ok()?.map(|key| (key, value)));
                }
            }
            match (KeyUse::of(join, ordered), join.sides) {
                (KeyUse::Unindexed, Sides::Operands { test, .. }) if !has_step => hits.unindexed.push(test),
                (KeyUse::Unindexed, _) => hits.is_certain = false,
                _ if join.is_negated() && keys.is_empty() => return None,
                (KeyUse::Ordered, _) => {
                    bounds[ordered] =
                        keys.first().map_or(0..0, |(key, _)| index.ranks(ordered, join.passing_relation(), key));
                    ordered += 1;
                }
                (KeyUse::Equal, _) => {
                    if probes.len() > 1 && probes.len() * keys.len() > range.len() {
                        return None;
                    }
                    for shorter in std::mem::take(&mut probes) {
                        for (key, value) in &keys {
                            let probe = shorter.with_equal(key.clone(), value);
                            undecided.extend(index.undecided(&probe.equal, range));
                            probes.push(probe);
                        }
                    }
                }
            }
        }
        let mut groups = SmallVec::new();
        let are_equal = |(a, b): (&Item<'a>, &Item<'a>)| {
            self.semantics.relates(a, Relation::Equal, b, Comparison::General) == Ok(true)
        };
        for probe in &probes {
            let equal = index
                .groups(&probe.equal)
                .iter()
                .filter(|group| group.samples.iter().zip(&probe.samples).all(are_equal));
            groups.extend(equal.map(|group| group.number));
        }
        groups.sort_unstable();
        groups.dedup();
        hits.found = Found::Groups { index, groups, bounds };
        Some(hits)
    }
}
