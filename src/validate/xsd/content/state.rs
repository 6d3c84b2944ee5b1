//! Runs an automaton over the names of children.

use smallvec::SmallVec;

use super::automaton::{Automaton, Matched, Move};
use crate::model::Name;
use crate::validate::xsd::model::UNBOUNDED;

/// One way to match the children so far.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Configuration {
    pub position: u32,
    /// The repeats so far of each counted particle around the position. In an `xs:all`, those of each leaf.
    counts: SmallVec<[u32; 4]>,
}

/// All ways to match the children so far. There is more than one only where nested repeats can be counted in more than
/// one way, as in `(a{1,2}){2}`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(in crate::validate::xsd) struct State(pub(super) SmallVec<[Configuration; 1]>);

impl State {
    pub(in crate::validate::xsd) fn start() -> Self {
        Self(SmallVec::from_buf([Configuration::default()]))
    }
}

impl Configuration {
    /// How often a leaf of an `xs:all` has been seen.
    fn seen(&self, leaf: u32) -> u32 {
        self.counts.get(leaf as usize).copied().unwrap_or(0)
    }
}

impl Automaton {
    fn bounds(&self, configuration: &Configuration) -> &[(u32, u32)] {
        configuration.position.checked_sub(1).map_or(&[], |leaf| &self.leaf(leaf).bounds)
    }

    /// Only open content at the end leads out of an `xs:all`.
    fn is_in_all(&self, configuration: &Configuration) -> bool {
        self.is_all && configuration.position == 0
    }

    /// Whether each counter after the first `kept` has reached its least.
    #[inline]
    fn can_leave(&self, configuration: &Configuration, kept: usize) -> bool {
        configuration.counts.len() <= kept
            || configuration
                .counts
                .iter()
                .zip(self.bounds(configuration))
                .skip(kept)
                .all(|(count, (min, _))| count >= min)
    }

    #[inline]
    pub(super) fn permits(&self, configuration: &Configuration, way: Move) -> bool {
        if self.is_in_all(configuration) {
            return configuration.seen(way.leaf) < self.nodes[self.leaf(way.leaf).node].max;
        }
        self.can_leave(configuration, way.kept)
            && !(way.repeats && configuration.counts[way.kept - 1] >= self.bounds(configuration)[way.kept - 1].1)
    }

    /// Makes a move that is permitted.
    #[inline]
    pub(super) fn make(&self, configuration: &mut Configuration, way: Move) {
        if self.is_in_all(configuration) {
            configuration.counts.resize(self.leaves.len(), 0);
            let (count, node) = (&mut configuration.counts[way.leaf as usize], &self.nodes[self.leaf(way.leaf).node]);
            *count = if node.max == UNBOUNDED { node.min.min(*count + 1) } else { *count + 1 };
            return;
        }
        let bounds = &self.leaf(way.leaf).bounds;
        configuration.position = way.leaf + 1;
        if configuration.counts.len() + bounds.len() > 0 {
            configuration.counts.truncate(way.kept);
            configuration.counts.resize(bounds.len(), 1);
        }
        if way.repeats {
            let (count, (min, max)) = (&mut configuration.counts[way.kept - 1], bounds[way.kept - 1]);
            // With no upper limit there is nothing to count beyond the least.
            *count = if max == UNBOUNDED { min.min(*count + 1) } else { *count + 1 };
        }
    }

    /// Takes one more child. If it does not fit, the state stays as it was.
    #[inline]
    pub(in crate::validate::xsd) fn step(&self, state: &mut State, name: Name) -> Option<Matched> {
        if let [configuration] = &mut state.0[..]
            && let Some(&(_, position, element)) =
                self.follow(configuration.position).shortcuts.iter().find(|(own, ..)| own.is(name))
        {
            configuration.position = position;
            return Some(Matched::Element(element));
        }
        self.step_counting(state, name).or_else(|| self.step_into_open_content(state, name))
    }

    /// What the open content makes of a child that no particle takes here.
    pub(super) fn open_match(&self, configuration: &Configuration, name: Name) -> Option<Matched> {
        let open = self.open.filter(|open| !open.is_suffix || self.configuration_can_end(configuration))?;
        self.wildcard_match(open.leaf, name)
    }

    fn step_into_open_content(&self, state: &mut State, name: Name) -> Option<Matched> {
        let open = self.open?;
        let matched = state.0.iter().find_map(|configuration| self.open_match(configuration, name))?;
        if open.is_suffix {
            state.0 = SmallVec::from_buf([Configuration { position: open.leaf + 1, counts: SmallVec::new() }]);
        }
        Some(matched)
    }

    /// The permitted moves that take `name`.
    pub(super) fn ways(&self, configuration: &Configuration, name: Name) -> impl Iterator<Item = (Move, Matched)> {
        self.moves_on(configuration.position, name).filter(|&(way, _)| self.permits(configuration, way))
    }

    fn step_counting(&self, state: &mut State, name: Name) -> Option<Matched> {
        if let [configuration] = &mut state.0[..] {
            let mut ways = self.ways(configuration, name);
            let (way, matched) = ways.next()?;
            if ways.next().is_none() {
                drop(ways);
                self.make(configuration, way);
                return Some(matched);
            }
        }
        self.step_all_configurations(state, name)
    }

    fn step_all_configurations(&self, state: &mut State, name: Name) -> Option<Matched> {
        let (mut next, mut first) = (State(SmallVec::new()), None);
        let is_declared = |matched| matches!(matched, Matched::Element(_));
        let skips_wildcards = self.prefers_declarations
            && state
                .0
                .iter()
                .any(|configuration| self.ways(configuration, name).any(|(_, matched)| is_declared(matched)));
        for configuration in &state.0 {
            for (way, matched) in
                self.ways(configuration, name).filter(|&(_, matched)| !skips_wildcards || is_declared(matched))
            {
                let mut moved = configuration.clone();
                self.make(&mut moved, way);
                first.get_or_insert(matched);
                if !next.0.iter().any(|known| self.configuration_covers(known, &moved)) {
                    next.0.retain(|known| !self.configuration_covers(&moved, known));
                    next.0.push(moved);
                }
            }
        }
        first.inspect(|_| *state = next)
    }

    /// Takes up to `count` children of one name, and tells how many fit. A loop takes no longer than one round of it.
    pub(in crate::validate::xsd) fn advance(&self, state: &mut State, name: Name, count: u32) -> u32 {
        let mut taken = 0;
        while taken < count {
            let before = (count - taken > 1).then(|| state.clone());
            if self.step(state, name).is_none() {
                break;
            }
            taken += 1;
            match before {
                Some(before) if before == *state => return count,
                Some(_) => taken += self.count_ahead(state, name, count - taken),
                None => {}
            }
        }
        taken
    }

    /// Where `name` can only repeat the leaf that the state is at, adds up to `count` to its counter at once.
    fn count_ahead(&self, state: &mut State, name: Name, count: u32) -> u32 {
        let [configuration] = &mut state.0[..] else { return 0 };
        let own =
            Move { leaf: configuration.position.wrapping_sub(1), kept: configuration.counts.len(), repeats: true };
        if !self.moves_on(configuration.position, name).map(|(way, _)| way).eq([own]) {
            return 0;
        }
        let (min, max) = self.bounds(configuration)[own.kept - 1];
        let repeats = &mut configuration.counts[own.kept - 1];
        let added = count.min(if max == UNBOUNDED { min } else { max }.saturating_sub(*repeats));
        *repeats += added;
        added
    }

    /// The leaves that an `xs:all` still needs, each as often as it is needed.
    pub(super) fn unseen_required(&self, configuration: &Configuration) -> impl Iterator<Item = u32> {
        let is_left_out = configuration.counts.is_empty() && self.nodes[0].min == 0;
        let leaves = if is_left_out || !self.is_in_all(configuration) { 0 } else { self.leaves.len() as u32 };
        (0..leaves).flat_map(|leaf| {
            let lacking = self.nodes[self.leaf(leaf).node].min.saturating_sub(configuration.seen(leaf));
            std::iter::repeat_n(leaf, lacking as usize)
        })
    }

    #[inline]
    pub(super) fn configuration_can_end(&self, configuration: &Configuration) -> bool {
        if self.is_all {
            return self.unseen_required(configuration).next().is_none();
        }
        self.follow(configuration.position).can_end && self.can_leave(configuration, 0)
    }

    #[inline]
    pub(in crate::validate::xsd) fn can_end(&self, state: &State) -> bool {
        state.0.iter().any(|configuration| self.configuration_can_end(configuration))
    }

    /// Whether all that can follow `other` can follow `one`.
    fn configuration_covers(&self, one: &Configuration, other: &Configuration) -> bool {
        let mut counters = one.counts.iter().zip(&other.counts).zip(self.bounds(one));
        let is_freer = |((own, its), (min, max)): ((&u32, &u32), &(u32, u32))| {
            if *max == UNBOUNDED { own >= its } else { own == its || (min <= own && own <= its) }
        };
        one.position == other.position && if self.is_all { one == other } else { counters.all(is_freer) }
    }

    /// Whether all that can follow `other` can follow `one`.
    pub(in crate::validate::xsd) fn covers(&self, one: &State, other: &State) -> bool {
        other.0.iter().all(|its| one.0.iter().any(|own| self.configuration_covers(own, its)))
    }

    /// The configuration without the repeats beyond the least. There are few of these, however high the limits are.
    pub(super) fn stage(&self, configuration: &Configuration) -> Configuration {
        let mut stage = configuration.clone();
        if self.is_all {
            for (count, leaf) in stage.counts.iter_mut().zip(&self.leaves) {
                *count = self.nodes[leaf.node].min.max(1).min(*count);
            }
        }
        for (count, &(min, _)) in stage.counts.iter_mut().zip(self.bounds(configuration)) {
            *count = min.min(*count);
        }
        stage
    }

    /// The leaves that could come next.
    pub(super) fn expected(&self, state: &State) -> Vec<u32> {
        let ways = state.0.iter().flat_map(|configuration| {
            self.follow(configuration.position).moves.iter().filter(move |&&way| self.permits(configuration, way))
        });
        let mut leaves: Vec<u32> =
            ways.map(|way| way.leaf).filter(|&leaf| self.leaf(leaf).sample().is_some()).collect();
        leaves.extend(self.open.filter(|open| !open.is_suffix || self.can_end(state)).map(|open| open.leaf));
        leaves.sort_unstable();
        leaves.dedup();
        leaves
    }
}
