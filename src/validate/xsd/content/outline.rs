//! What holds for every valid content of a type, read off its particles.

use super::automaton::{Automaton, Shape, Test};
use crate::model::Name;
use crate::validate::xsd::model::{Compositor, UNBOUNDED};

/// Whether a particle can hold the earlier name, the later one, and the two in that order.
#[derive(Clone, Copy, Default)]
struct Pair {
    earlier: bool,
    later: bool,
    both: bool,
}

impl Automaton {
    /// Whether valid content can have the two, but only with `first` before `second`.
    pub(in crate::validate::xsd) fn must_precede(&self, first: Name, second: Name) -> bool {
        // What the schema declares later comes first only where both orders are allowed.
        let is_declared_later = !self.has_wildcard() && self.leaves_for(first).min() > self.leaves_for(second).max();
        !is_declared_later && !self.may_follow(second, first) && self.may_follow(first, second)
    }

    /// Whether some valid content has `later` somewhere after `earlier`.
    pub(in crate::validate::xsd) fn may_follow(&self, earlier: Name, later: Name) -> bool {
        let is_open_to = |name| self.open.is_some_and(|open| self.leaf(open.leaf).takes(name));
        let is_interleaved = self.open.is_some_and(|open| !open.is_suffix);
        is_open_to(later) || (is_interleaved && is_open_to(earlier)) || self.pair_in(0, earlier, later).both
    }

    fn pair_in(&self, node: usize, earlier: Name, later: Name) -> Pair {
        let mut pair = Pair::default();
        match &self.nodes[node].shape {
            &Shape::Leaf(leaf) => {
                (pair.earlier, pair.later) = (self.leaf(leaf).takes(earlier), self.leaf(leaf).takes(later))
            }
            Shape::Group(compositor, members) => {
                for next in members.iter().map(|&member| self.pair_in(member, earlier, later)) {
                    pair.both |= next.both
                        || (*compositor != Compositor::Choice && pair.earlier && next.later)
                        || (*compositor == Compositor::All && pair.later && next.earlier);
                    pair.earlier |= next.earlier;
                    pair.later |= next.later;
                }
            }
        }
        pair.both |= self.nodes[node].max > 1 && pair.earlier && pair.later;
        pair
    }

    /// Whether the two have a place each, and no valid content has both.
    pub(super) fn are_exclusive(&self, one: Name, other: Name) -> bool {
        let pair = self.pair_in(0, one, other);
        !one.is(other) && pair.earlier && pair.later && !self.may_follow(one, other) && !self.may_follow(other, one)
    }

    /// Whether every valid content has `name`.
    pub(in crate::validate::xsd) fn always_needs(&self, name: Name) -> bool {
        self.is_needed_in(0, name)
    }

    fn is_needed_in(&self, node: usize, name: Name) -> bool {
        let is_needed = |&member: &usize| self.is_needed_in(member, name);
        self.nodes[node].min > 0
            && match &self.nodes[node].shape {
                &Shape::Leaf(leaf) => {
                    matches!(&self.leaf(leaf).test, Test::Elements(_, names) if names.len() == 1 && names[0].0.is(name))
                }
                Shape::Group(Compositor::Choice, members) => members.iter().all(is_needed),
                Shape::Group(_, members) => members.iter().any(is_needed),
            }
    }

    /// Whether taking `name` out of any valid content leaves it valid. In doubt it says no.
    pub(in crate::validate::xsd) fn never_needs(&self, name: Name) -> bool {
        self.is_spare_in(0, name, false)
    }

    /// `may_vanish` says that the content stays valid if nothing is left of this node.
    fn is_spare_in(&self, node: usize, name: Name, may_vanish: bool) -> bool {
        let node = &self.nodes[node];
        let may_vanish = node.min == 0 || (node.min == 1 && may_vanish);
        match &node.shape {
            &Shape::Leaf(leaf) => may_vanish || !self.leaf(leaf).takes(name),
            Shape::Group(compositor, members) => {
                let is_alone = *compositor == Compositor::Choice || members.len() == 1;
                members.iter().all(|&member| self.is_spare_in(member, name, may_vanish && is_alone))
            }
        }
    }

    /// How often `name` can occur at most, if there is a limit.
    pub(super) fn most(&self, name: Name) -> Option<u32> {
        let is_open = self.open.is_some_and(|open| self.leaf(open.leaf).takes(name));
        Some(self.most_in(0, name)).filter(|&most| most != UNBOUNDED && !is_open)
    }

    fn most_in(&self, node: usize, name: Name) -> u32 {
        let in_one_repeat = match &self.nodes[node].shape {
            &Shape::Leaf(leaf) => self.leaf(leaf).takes(name).into(),
            Shape::Group(compositor, members) => {
                let join = if *compositor == Compositor::Choice { u32::max } else { u32::saturating_add };
                members.iter().map(|&member| self.most_in(member, name)).fold(0, join)
            }
        };
        self.nodes[node].max.saturating_mul(in_one_repeat)
    }
}
