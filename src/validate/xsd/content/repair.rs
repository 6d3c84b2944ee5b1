//! Finds the fewest children to leave out or put in that make a content valid.
//!
//! A beam of guesses goes over the children once. A guess takes a child, drops it, or puts in what must come before it.

use std::cmp::Reverse;
use std::ops::Range;

use super::automaton::{Automaton, Matched};
use super::route::{Goal, Route, Routes};
use super::state::State;
use crate::model::Name;

/// The cost of one edit. What is added to it only settles ties.
const EDIT: u64 = 1 << 32;
/// On a tie, dropping a record is better than asking for a missing child, and that is better than dropping another.
const DROP_RECORD: u64 = EDIT;
const INSERT: u64 = EDIT + 1;
const DROP_OTHER: u64 = EDIT + 2;
/// A guess that is this far behind the best one is given up.
const HOPELESS: u64 = 256 * EDIT;
const REPAIR_WIDTH: usize = 16;
const BLANKS_WIDTH: usize = 512;
/// A `minOccurs` can be far higher than the number of children that a template has.
const MOST_NEEDED: usize = 100_000;
/// Of a long run, this many children at each end are weighed one by one, and the rest as a whole.
const RUN_EDGE: u32 = 32;

/// Siblings of one name in a row.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Run {
    pub name: Name,
    pub count: u32,
    /// Whether they can be rejected by themselves, as records can.
    pub droppable: bool,
}

/// A child that a template made.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Slot {
    pub name: Name,
    pub blank: bool,
    /// How bad it would be to write it blank.
    pub cost: u8,
}

/// An edit, with the state in which it is made. The end of the content is the start of the run after the last.
pub(in crate::validate::xsd) enum Change {
    Drop {
        run: usize,
        children: Range<u32>,
        state: State,
    },
    /// There is no route if nothing can complete the content.
    Insert {
        run: usize,
        before: u32,
        state: State,
        route: Option<Route>,
    },
}

/// Some children of one run, and what it costs to take or to drop each.
struct Span {
    run: usize,
    children: Range<u32>,
    name: Name,
    take: Option<u64>,
    drop: u64,
}

/// Drops `children`; or, if there are none, puts in what must come before that place.
#[derive(Clone)]
struct Edit {
    run: usize,
    children: Range<u32>,
    /// Its guess's edit before this one.
    previous: Option<usize>,
}

#[derive(Clone)]
struct Guess {
    state: State,
    cost: u64,
    /// Greater when the dropped children are later ones.
    lateness: u64,
    last_edit: Option<usize>,
}

struct Beam<'r> {
    automaton: &'r Automaton,
    routes: &'r mut Routes,
    width: usize,
    guesses: Vec<Guess>,
    edits: Vec<Edit>,
    pieces_seen: u64,
}

impl<'r> Beam<'r> {
    fn new(automaton: &'r Automaton, routes: &'r mut Routes, state: &State, width: usize) -> Self {
        let guesses = vec![Guess { state: state.clone(), cost: 0, lateness: 0, last_edit: None }];
        Self { automaton, routes, width, guesses, edits: Vec::new(), pieces_seen: 0 }
    }

    fn weigh(&mut self, piece: &Span) {
        self.pieces_seen += 1;
        let Span { run, children: Range { start, end }, name, .. } = *piece;
        let dropping = |guess: Guess, from: u32| {
            let count = u64::from(end - from);
            let (cost, lateness) = (
                guess.cost.saturating_add(count.saturating_mul(piece.drop)),
                guess.lateness + count * self.pieces_seen,
            );
            (Guess { cost, lateness, ..guess }, (count > 0).then_some(from..end))
        };
        let mut candidates = Vec::new();
        for guess in self.guesses.drain(..) {
            if let Some(take) = piece.take {
                let mut taking = Guess { cost: guess.cost.saturating_add(take), ..guess.clone() };
                let taken = self.automaton.advance(&mut taking.state, name, end - start);
                if taken > 0 {
                    candidates.push(dropping(taking, start + taken));
                } else if end - start == 1
                    && let Some(route) = self.routes.find(self.automaton, &guess.state, Goal::Child(name))
                {
                    self.automaton.travel(&mut taking.state, &route);
                    self.automaton.step(&mut taking.state, name);
                    taking.cost = taking.cost.saturating_add(route.len() as u64 * INSERT);
                    candidates.push((taking, Some(start..start)));
                }
            }
            candidates.push(dropping(guess, start));
        }
        candidates.sort_by_key(|(guess, _)| (guess.cost, Reverse(guess.lateness)));
        let (hopeless, mut stages) = (candidates[0].0.cost.saturating_add(HOPELESS), Vec::new());
        for (mut guess, edit) in candidates.into_iter().take_while(|(guess, _)| guess.cost <= hopeless) {
            let stage = State(guess.state.0.iter().map(|configuration| self.automaton.stage(configuration)).collect());
            if stages.len() < self.width && !stages.contains(&stage) {
                stages.push(stage);
                if let Some(children) = edit {
                    self.edits.push(Edit { run, children, previous: guess.last_edit.replace(self.edits.len()) });
                }
                self.guesses.push(guess);
            }
        }
    }

    /// The edits of the best guess. What it lacks at the end counts in full only if no more children will come.
    fn best(self, is_last: bool) -> Vec<Edit> {
        let best = self.guesses.iter().min_by_key(|guess| {
            let route = self.routes.find(self.automaton, &guess.state, Goal::End);
            let lacking = route.map_or(HOPELESS, |route| route.len() as u64 * INSERT);
            let (cost, owed) = if is_last { (guess.cost.saturating_add(lacking), 0) } else { (guess.cost, lacking) };
            (cost / EDIT, owed, cost, Reverse(guess.lateness))
        });
        let chain = std::iter::successors(best.and_then(|best| best.last_edit), |&edit| self.edits[edit].previous);
        let mut edits: Vec<Edit> = chain.map(|edit| self.edits[edit].clone()).collect();
        edits.reverse();
        edits
    }
}

/// Moves `state` over the children, and gives the changes that this took. `is_last` says that no more will come.
pub(in crate::validate::xsd) fn repair(
    automaton: &Automaton,
    routes: &mut Routes,
    state: &mut State,
    runs: &[Run],
    is_last: bool,
) -> Vec<Change> {
    let mut as_given = state.clone();
    let all_fit = runs.iter().all(|run| automaton.advance(&mut as_given, run.name, run.count) == run.count);
    if all_fit && (!is_last || automaton.can_end(&as_given)) {
        *state = as_given;
        return Vec::new();
    }
    let mut beam = Beam::new(automaton, routes, state, REPAIR_WIDTH);
    let mut records = Branch { automaton, chosen: Vec::new(), refused: Vec::new() };
    for (run, &Run { name, count, droppable }) in runs.iter().enumerate() {
        let take = (!droppable || records.admits(name, beam.routes, state)).then_some(0);
        let drop = if droppable { DROP_RECORD } else { DROP_OTHER };
        let mut start = 0;
        while start < count {
            let end = if start == RUN_EDGE && count > 2 * RUN_EDGE { count - RUN_EDGE } else { start + 1 };
            beam.weigh(&Span { run, children: start..end, name, take, drop });
            start = end;
        }
    }
    let edits = beam.best(is_last);
    let mut changes = replay(automaton, routes, state, runs, &edits);
    if is_last && !automaton.can_end(state) {
        let route = routes.find(automaton, state, Goal::End);
        changes.push(Change::Insert { run: runs.len(), before: 0, state: state.clone(), route });
    }
    changes
}

/// Among records that exclude each other the first decides, however many of the other kind follow it.
struct Branch<'r> {
    automaton: &'r Automaton,
    chosen: Vec<Name>,
    refused: Vec<Name>,
}

impl Branch<'_> {
    fn admits(&mut self, name: Name, routes: &mut Routes, state: &State) -> bool {
        if self.chosen.contains(&name) || self.refused.contains(&name) {
            return self.chosen.contains(&name);
        }
        // A wildcard may take any number of names, which are not worth comparing.
        if let Some(Matched::Wildcard(_)) = self.automaton.matches(name).next() {
            return true;
        }
        if routes.find(self.automaton, state, Goal::Child(name)).is_none() {
            return false;
        }
        let is_excluded = self.chosen.iter().any(|&earlier| self.automaton.are_exclusive(earlier, name));
        if is_excluded { &mut self.refused } else { &mut self.chosen }.push(name);
        !is_excluded
    }
}

fn replay(automaton: &Automaton, routes: &mut Routes, state: &mut State, runs: &[Run], edits: &[Edit]) -> Vec<Change> {
    let (mut changes, mut edits) = (Vec::new(), edits.iter().peekable());
    for (run, &Run { name, count, .. }) in runs.iter().enumerate() {
        let mut next = 0;
        while let Some(Edit { children, .. }) = edits.next_if(|edit| edit.run == run) {
            automaton.advance(state, name, children.start - next);
            next = children.end;
            match changes.last_mut() {
                _ if children.is_empty() => {
                    let route = routes.find(automaton, state, Goal::Child(name));
                    changes.push(Change::Insert { run, before: next, state: state.clone(), route: route.clone() });
                    automaton.travel(state, route.as_deref().unwrap_or_default());
                }
                Some(Change::Drop { run: same, children: earlier, .. })
                    if *same == run && earlier.end == children.start =>
                {
                    earlier.end = children.end;
                }
                _ => changes.push(Change::Drop { run, children: children.clone(), state: state.clone() }),
            }
        }
        automaton.advance(state, name, count - next);
    }
    changes
}

/// For each slot, whether it is written: all that are not blank, and the cheapest blank ones that make them valid.
pub(in crate::validate::xsd) fn blanks_to_keep(automaton: &Automaton, slots: &[Slot]) -> Vec<bool> {
    let mut routes = Routes::default();
    if automaton.is_all {
        let mut state = State::start();
        for slot in slots.iter().filter(|slot| !slot.blank) {
            automaton.step(&mut state, slot.name);
        }
        let mut needed: Vec<u32> = automaton.unseen_required(&state.0[0]).take(MOST_NEEDED).collect();
        let mut is_needed = |name| needed.extract_if(.., |leaf| automaton.leaf(*leaf).takes(name)).next().is_some();
        return slots.iter().map(|slot| !slot.blank || is_needed(slot.name)).collect();
    }
    let mut beam = Beam::new(automaton, &mut routes, &State::start(), BLANKS_WIDTH);
    for (run, slot) in slots.iter().enumerate() {
        let (take, drop) = if slot.blank { ((u64::from(slot.cost) << 12) + 1, 0) } else { (0, 8 * EDIT) };
        beam.weigh(&Span { run, children: 0..1, name: slot.name, take: Some(take), drop });
    }
    let mut kept = vec![true; slots.len()];
    for edit in beam.best(true).into_iter().filter(|edit| !edit.children.is_empty()) {
        kept[edit.run] = !slots[edit.run].blank;
    }
    kept
}
