//! The rules of XSD 1.1 on content models: no two particles may compete for a child, and a restriction may take nothing
//! that its base refuses.

use hashbrown::{HashMap, HashSet};

use super::automaton::{Automaton, Move, Test};
use super::state::State;
use crate::model::Name;

/// A restriction passes if so many steps through both content models have shown nothing wrong with it.
const MOST_STEPS: usize = 20_000;

impl Automaton {
    /// In words, a child that two declarations or two wildcards could take at the same place.
    pub(in crate::validate::xsd) fn ambiguity(&self) -> Option<String> {
        let has_twice = |name| self.leaves_for(name).nth(1).is_some();
        let wildcards = (0..self.leaves.len() as u32).filter(|&leaf| self.wildcard(leaf).is_some());
        if wildcards.count() < 2 && !self.elements().any(|(name, _)| has_twice(name)) {
            return None;
        }
        let positions = if self.is_all { 0 } else { self.leaves.len() as u32 };
        (0..=positions).find_map(|position| {
            let compete = |one, other| self.compete(position, one, other);
            let moves = &self.follow(position).moves;
            moves.iter().find_map(|&one| match &self.leaf(one.leaf).test {
                Test::Elements(_, names) => names.iter().find_map(|&(name, _)| {
                    let mut declared =
                        self.moves_on(position, name).filter(|(other, _)| self.wildcard(other.leaf).is_none());
                    declared.any(|(other, _)| compete(one, other)).then(|| name.to_string())
                }),
                Test::Any(wildcard) => {
                    let overlaps = |other: Move| self.wildcard(other.leaf).is_some_and(|its| its.overlaps(wildcard));
                    moves.iter().any(|&other| compete(one, other) && overlaps(other)).then(|| wildcard.described())
                }
            })
        })
    }

    /// Whether a declaration and a wildcard could take the same child at one place, which only XSD 1.1 allows.
    pub(in crate::validate::xsd) fn has_competing_wildcard(&self) -> bool {
        let contested: Vec<Name> =
            self.elements().map(|(name, _)| name).filter(|&name| self.is_contested(name)).collect();
        let is_wildcard = |way: &Move| self.wildcard(way.leaf).is_some();
        contested.into_iter().any(|name| {
            (0..=self.leaves.len() as u32).any(|position| {
                let (wild, declared): (Vec<Move>, Vec<Move>) =
                    self.moves_on(position, name).map(|(way, _)| way).partition(is_wildcard);
                wild.iter().any(|&one| declared.iter().any(|&other| self.compete(position, one, other)))
            })
        })
    }

    fn compete(&self, position: u32, one: Move, other: Move) -> bool {
        one.leaf != other.leaf && !self.excludes(position, one, other) && !self.excludes(position, other, one)
    }

    /// Whether one move repeats a particle with an exact count, and the other leaves it. The count then decides.
    fn excludes(&self, position: u32, repeating: Move, leaving: Move) -> bool {
        repeating.repeats && leaving.kept < repeating.kept && {
            let (min, max) = self.leaf(position - 1).bounds[repeating.kept - 1];
            min == max
        }
    }

    /// The shortest list of children that this takes, as a whole content or as the start of one, and `base` does not.
    pub(in crate::validate::xsd) fn beyond(&self, base: &Self) -> Option<Vec<Name>> {
        let mut seen = HashSet::new();
        let names: Vec<Name> =
            self.telling_names().chain(base.telling_names()).filter(|&name| seen.insert(name)).collect();
        let mut queue = vec![(State::start(), State::start())];
        let mut reached_by: HashMap<(State, State), Option<(usize, Name)>> = HashMap::from([(queue[0].clone(), None)]);
        let mut at = 0;
        let last = 'search: loop {
            let (own, its) = queue.get(at).filter(|_| at * names.len() < MOST_STEPS)?.clone();
            if self.can_end(&own) && !base.can_end(&its) {
                break None;
            }
            for &name in &names {
                let mut next = (own.clone(), its.clone());
                if self.step(&mut next.0, name).is_none() {
                    continue;
                }
                if base.step(&mut next.1, name).is_none() {
                    break 'search Some(name);
                }
                if reached_by.try_insert(next.clone(), Some((at, name))).is_ok() {
                    queue.push(next);
                }
            }
            at += 1;
        };
        let steps = std::iter::successors(reached_by[&queue[at]], |&(before, _)| reached_by[&queue[before]]);
        let mut children: Vec<Name> = last.into_iter().chain(steps.map(|(_, name)| name)).collect();
        children.reverse();
        Some(children)
    }

    /// A name for each case that the leaves tell apart.
    fn telling_names(&self) -> impl Iterator<Item = Name> {
        let wildcards = (0..self.leaves.len() as u32).filter_map(|leaf| self.wildcard(leaf));
        self.elements().map(|(name, _)| name).chain(wildcards.flat_map(|wildcard| wildcard.telling_names()))
    }
}
