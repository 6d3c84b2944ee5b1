//! The shortest run of children that leads from a state to a given child, or to the end of the content.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::automaton::Automaton;
use super::state::{Configuration, State};
use crate::model::Name;
use crate::validate::xsd::model::TypeId;

/// A search gives up after this many configurations. It takes a `minOccurs` about as high to get there.
const MAX_SEARCHED: usize = 200_000;
const MAX_REMEMBERED: usize = 10_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::validate::xsd) enum Goal {
    /// A state that takes this name.
    Child(Name),
    End,
}

/// A child that is not in the document.
#[derive(Debug, Clone, Copy)]
pub(in crate::validate::xsd) struct Filler {
    pub name: Name,
    pub(super) leaf: u32,
}

pub(in crate::validate::xsd) type Route = Arc<[Filler]>;

/// The routes that one worker has found.
#[derive(Default)]
pub(in crate::validate::xsd) struct Routes(HashMap<(TypeId, State, Goal), Option<Route>>);

impl Routes {
    /// `None` if there is no way.
    pub(in crate::validate::xsd) fn find(&mut self, automaton: &Automaton, state: &State, goal: Goal) -> Option<Route> {
        if self.0.len() == MAX_REMEMBERED {
            self.0.clear();
        }
        let route = self.0.entry((automaton.type_id, state.clone(), goal)).or_insert_with(|| {
            let leaves = automaton.search(state, goal)?.into_iter();
            leaves.map(|leaf| Some(Filler { name: automaton.leaf(leaf).sample()?, leaf })).collect()
        });
        route.clone()
    }
}

impl Automaton {
    fn is_at(&self, configuration: &Configuration, goal: Goal) -> bool {
        match goal {
            Goal::Child(name) => {
                self.ways(configuration, name).next().is_some() || self.open_match(configuration, name).is_some()
            }
            Goal::End => self.configuration_can_end(configuration),
        }
    }

    /// Breadth first, so the first route found is a shortest one.
    fn search(&self, state: &State, goal: Goal) -> Option<Vec<u32>> {
        match goal {
            Goal::Child(name) if self.matches(name).next().is_none() => return None,
            Goal::Child(_) if self.is_all && self.is_at(&state.0[0], goal) => return Some(Vec::new()),
            // Only open content at the end can wait for the other children of an `xs:all`.
            Goal::Child(name) if self.is_all && !self.open.is_some_and(|open| self.leaf(open.leaf).takes(name)) => {
                return None;
            }
            _ if self.is_all => return Some(self.unseen_required(&state.0[0]).take(MAX_SEARCHED).collect()),
            _ => {}
        }
        let mut queue: Vec<(Configuration, Option<usize>)> =
            state.0.iter().map(|configuration| (configuration.clone(), None)).collect();
        let (mut seen, mut at) = (HashSet::new(), 0);
        loop {
            let (configuration, _) = queue.get(at).filter(|_| at < MAX_SEARCHED)?.clone();
            if self.is_at(&configuration, goal) {
                break;
            }
            for &way in
                self.follow(configuration.position).moves.iter().filter(|&&way| self.permits(&configuration, way))
            {
                let mut moved = configuration.clone();
                self.make(&mut moved, way);
                if seen.insert(self.stage(&moved)) && self.leaf(way.leaf).sample().is_some() {
                    queue.push((moved, Some(at)));
                }
            }
            at += 1;
        }
        let mut leaves = Vec::new();
        while let (configuration, Some(before)) = &queue[at] {
            leaves.push(configuration.position - 1);
            at = *before;
        }
        leaves.reverse();
        Some(leaves)
    }

    /// Takes all the children of a route from the state that it was found for.
    pub(super) fn travel(&self, state: &mut State, route: &[Filler]) {
        for filler in route.iter() {
            self.step(state, filler.name);
        }
    }
}
