//! Finds the least that is missing before a child, or before the end of the content or of a start tag.

use hashbrown::HashMap;

use crate::validate::relaxng::patterns::{Kinds, Pattern, PatternId, Patterns, deeper};

/// More than so many missing things in a row are not named.
const MOST_NAMED: usize = 50;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Goal {
    EndOfAttributes,
    End,
    /// One of these leaves.
    Child(PatternId),
}

/// One missing thing, as the leaves of which any would do.
pub(super) type Missing = Vec<PatternId>;

#[derive(Clone, Default)]
struct Route {
    length: u32,
    missing: Vec<Missing>,
}

impl Route {
    fn then(mut self, next: Self) -> Self {
        self.length = self.length.saturating_add(next.length);
        for missing in next.missing {
            if self.missing.len() < MOST_NAMED && !self.missing.contains(&missing) {
                self.missing.push(missing);
            }
        }
        self
    }
}

/// What is missing, in order. None if the goal cannot be reached.
pub(super) fn missing(patterns: &Patterns, state: PatternId, goal: Goal) -> Option<Vec<Missing>> {
    Search { patterns, known: HashMap::new() }.route(state, goal).map(|route| route.missing)
}

struct Search<'p> {
    patterns: &'p Patterns,
    known: HashMap<(PatternId, Goal), Option<Route>>,
}

impl Search<'_> {
    fn route(&mut self, state: PatternId, goal: Goal) -> Option<Route> {
        let is_leaf = self.patterns.get(state).is_leaf();
        match goal {
            Goal::End if self.patterns.is_nullable(state) => Some(Route::default()),
            Goal::EndOfAttributes if !self.patterns.kinds(state).has(Kinds::ATTRIBUTE) => Some(Route::default()),
            Goal::Child(leaves) if is_leaf => self.patterns.is_among(state, leaves).then(Route::default),
            _ if is_leaf => Some(Route { length: 1, missing: vec![vec![state]] }),
            _ => {
                if let Some(known) = self.known.get(&(state, goal)) {
                    return known.clone();
                }
                let route = deeper(|| self.through_parts(state, goal));
                self.known.insert((state, goal), route.clone());
                route
            }
        }
    }

    fn through_parts(&mut self, state: PatternId, goal: Goal) -> Option<Route> {
        match (self.patterns.get(state), goal) {
            (&Pattern::Group(first, second), Goal::Child(_)) => {
                let in_second =
                    self.route(second, goal).and_then(|rest| Some(self.route(first, Goal::End)?.then(rest)));
                shortest([self.route(first, goal), in_second].into_iter().flatten().collect())
            }
            (
                &Pattern::Group(first, second) | &Pattern::Interleave(first, second),
                Goal::End | Goal::EndOfAttributes,
            ) => Some(self.route(first, goal)?.then(self.route(second, goal)?)),
            _ => shortest(self.patterns.parts(state).into_iter().filter_map(|part| self.route(part, goal)).collect()),
        }
    }
}

/// Of several that are equally short, any first step will do, and the rest is named only if it is the same for all.
/// So the result does not depend on their order, which differs from worker to worker.
fn shortest(mut routes: Vec<Route>) -> Option<Route> {
    let length = routes.iter().map(|route| route.length).min()?;
    routes.retain(|route| route.length == length);
    let Some((_, rest)) = routes[0].missing.split_first() else { return Some(Route::default()) };
    let mut first: Missing = routes.iter().filter_map(|route| route.missing.first()).flatten().copied().collect();
    first.sort_unstable();
    first.dedup();
    let mut missing = vec![first];
    if routes.iter().all(|route| route.missing.get(1..) == Some(rest)) {
        missing.extend_from_slice(rest);
    }
    Some(Route { length, missing })
}
