//! Computes what is left of a pattern after a child, an attribute or a value, and remembers it.
//!
//! A derivative is taken with respect to a set of leaves: those that have matched. Which leaves those are is decided
//! beforehand, so derivatives depend on no document, and the remembered ones act as an automaton that is built on demand.

use std::sync::Arc;

use hashbrown::HashMap;
use smallvec::SmallVec;

use crate::validate::relaxng::model::Model;
use crate::validate::relaxng::names::NameId;
use crate::validate::relaxng::patterns::{
    EMPTY, Kinds, NOT_ALLOWED, Pattern, PatternId, Patterns, Reach, TEXT, deeper,
};

/// Once so many patterns and transitions are remembered, those that are not in use are forgotten.
const MOST_REMEMBERED: usize = 1_000_000;
/// Each element and each value may take so many steps, and as many more as the schema has parts. Only a schema that can
/// read the same children in very many ways needs more.
const STEPS_PER_NODE: usize = 10_000;
/// Making a pattern takes about as long as looking at so many alternatives.
const STEPS_PER_PATTERN: usize = 20;
/// How many steps that earlier nodes did not need can be saved for later ones.
const MOST_SAVED_STEPS: usize = 20_000_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Operation {
    /// One of these leaves comes next.
    Take(PatternId),
    /// One of these leaves matches, wherever it stands, as attributes do.
    TakeAnywhere(PatternId),
    /// One of these leaves comes next, and all that should have come before it is left out.
    SkipTo(PatternId),
    /// Puts this pattern in the place of each attribute.
    ReplaceAttributes(PatternId),
}

/// Which leaves a name is tried on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Among {
    NextElements,
    AllElements,
    Attributes,
}

/// What a name does in a state.
#[derive(Debug, Clone, Copy)]
pub(super) struct Transition {
    /// The leaves that have the name.
    pub candidates: PatternId,
    /// The state in which an element of that name starts.
    pub content: PatternId,
    /// The state after it, if all candidates match.
    pub after: PatternId,
    /// Whether it can matter to the siblings which of the candidates matches.
    pub depends_on_siblings: bool,
}

pub(super) struct Derivatives {
    pub model: Arc<Model>,
    /// Those of the model, and then the derived ones.
    pub patterns: Patterns,
    derived: HashMap<(Operation, PatternId), PatternId>,
    transitions: HashMap<(PatternId, NameId, Among), Transition>,
    /// At zero the work has been given up.
    steps_left: usize,
}

impl Derivatives {
    pub(super) fn new(model: Arc<Model>) -> Self {
        let patterns = model.patterns.clone();
        Self { model, patterns, derived: HashMap::new(), transitions: HashMap::new(), steps_left: MOST_SAVED_STEPS }
    }

    /// Whether a limit was passed, so that the latest results are wrong.
    #[inline]
    pub(super) fn is_exhausted(&self) -> bool {
        self.steps_left == 0 || self.patterns.is_full()
    }

    /// Grants the steps for one more element or value.
    #[inline]
    pub(super) fn count_node(&mut self) {
        if self.steps_left > 0 {
            self.steps_left = MOST_SAVED_STEPS.min(self.steps_left + STEPS_PER_NODE + self.model.patterns.size());
        }
    }

    fn spend(&mut self, steps: usize) {
        self.steps_left = self.steps_left.saturating_sub(steps);
    }

    #[inline]
    pub(super) fn is_crowded(&self) -> bool {
        self.patterns.size() + self.derived.len() + self.transitions.len()
            > self.model.patterns.size() + MOST_REMEMBERED
    }

    /// Forgets all derived patterns but those in use, which get new numbers.
    pub(super) fn keep_only<'s>(&mut self, in_use: impl Iterator<Item = &'s mut PatternId>) {
        let old = std::mem::replace(self, Self::new(Arc::clone(&self.model)));
        let mut copies = HashMap::new();
        for state in in_use {
            *state = self.copy(&old.patterns, *state, &mut copies);
        }
        let is_still_crowded = self.patterns.size() > self.model.patterns.size() + MOST_REMEMBERED / 2;
        // What was given up starts afresh.
        if !old.is_exhausted() {
            self.steps_left = if is_still_crowded { 0 } else { old.steps_left };
        }
    }

    fn copy(&mut self, from: &Patterns, id: PatternId, copies: &mut HashMap<PatternId, PatternId>) -> PatternId {
        if id.index() < self.model.patterns.len() {
            return id;
        }
        if let Some(&copy) = copies.get(&id) {
            return copy;
        }
        let pattern = deeper(|| from.get(id).with_parts(|part| self.copy(from, part, copies)));
        *copies.entry(id).or_insert(self.patterns.add(pattern))
    }

    #[inline]
    pub(super) fn transition(&mut self, state: PatternId, name: NameId, among: Among) -> Transition {
        match self.transitions.get(&(state, name, among)) {
            Some(&known) => known,
            None => self.new_transition(state, name, among),
        }
    }

    #[cold]
    fn new_transition(&mut self, state: PatternId, name: NameId, among: Among) -> Transition {
        let kind = self.model.alphabet.kind(name);
        let of_schema =
            self.model.matching(kind, if among == Among::Attributes { Kinds::ATTRIBUTE } else { Kinds::ELEMENT });
        let reach = if among == Among::NextElements { Reach::First } else { Reach::All };
        let mut leaves = self.patterns.leaves_among(state, &of_schema, reach);

        let depends_on_siblings = among == Among::AllElements && !self.are_interchangeable(&leaves, state);
        let found = self.patterns.choice(leaves.iter().copied());
        let after = match among {
            Among::NextElements => self.apply(Operation::Take(found), state),
            Among::AllElements => NOT_ALLOWED,
            Among::Attributes => self.apply(Operation::TakeAnywhere(found), state),
        };
        // An element that has no place in its parent is still validated, by any pattern with its name.
        if among == Among::AllElements && leaves.is_empty() {
            leaves = self.model.naming(kind, Kinds::ELEMENT);
        }
        let content = if among == Among::Attributes { NOT_ALLOWED } else { self.content_of(&leaves) };
        let transition = Transition { candidates: found, content, after, depends_on_siblings };
        self.transitions.insert((state, name, among), transition);
        transition
    }

    fn content_of(&mut self, elements: &[PatternId]) -> PatternId {
        let with_element = |&element: &PatternId| {
            self.patterns.add(Pattern::Content { rest: self.model.inside(element).unwrap_or(NOT_ALLOWED), element })
        };
        let contents: Vec<PatternId> = elements.iter().map(with_element).collect();
        self.patterns.choice(contents)
    }

    /// Whether these element patterns have the same content, or occur only side by side in choices.
    fn are_interchangeable(&self, sorted: &[PatternId], state: PatternId) -> bool {
        if sorted.iter().all(|&leaf| self.model.inside(leaf) == self.model.inside(sorted[0])) {
            return true;
        }
        let mut are_together = true;
        self.patterns.walk(
            state,
            Reach::All,
            |id| self.patterns.may_hold(id, sorted),
            |id| {
                let here = self.patterns.parts(id).iter().filter(|part| sorted.binary_search(part).is_ok()).count();
                are_together &=
                    here == 0 || (here == sorted.len() && matches!(self.patterns.get(id), Pattern::Choice(_)));
            },
        );
        are_together
    }

    /// The element patterns whose content is complete in this state.
    pub(super) fn completed(&mut self, state: PatternId) -> PatternId {
        let element = |&alternative: &PatternId| match *self.patterns.get(alternative) {
            Pattern::Content { rest, element } if self.patterns.is_nullable(rest) => Some(element),
            _ => None,
        };
        let elements: SmallVec<[PatternId; 4]> = self.patterns.alternatives(state).iter().filter_map(element).collect();
        self.patterns.choice(elements)
    }

    /// Whether some content from `start` has one of the leaves `later` somewhere after one of `earlier`.
    pub(super) fn may_follow(&mut self, start: PatternId, earlier: PatternId, later: PatternId) -> bool {
        let after = self.apply(Operation::SkipTo(earlier), start);
        self.apply(Operation::SkipTo(later), after) != NOT_ALLOWED
    }

    #[inline]
    pub(super) fn apply(&mut self, operation: Operation, state: PatternId) -> PatternId {
        let if_leaf = match operation {
            Operation::Take(leaves) | Operation::TakeAnywhere(leaves) | Operation::SkipTo(leaves) => {
                if !self.patterns.may_hold(state, self.patterns.alternatives(leaves)) {
                    return NOT_ALLOWED;
                }
                if state == TEXT { TEXT } else { EMPTY }
            }
            Operation::ReplaceAttributes(replacement) if self.patterns.kinds(state).has(Kinds::ATTRIBUTE) => {
                replacement
            }
            Operation::ReplaceAttributes(_) => return state,
        };
        if self.patterns.get(state).is_leaf() {
            return if_leaf;
        }
        match self.derived.get(&(operation, state)) {
            Some(&known) => known,
            None => self.apply_anew(operation, state),
        }
    }

    #[cold]
    fn apply_anew(&mut self, operation: Operation, state: PatternId) -> PatternId {
        if self.is_exhausted() {
            return NOT_ALLOWED;
        }
        let derived = deeper(|| self.derive(operation, state));
        self.spend(STEPS_PER_PATTERN + self.patterns.alternatives(derived).len());

        self.derived.insert((operation, state), derived);
        derived
    }

    fn derive(&mut self, operation: Operation, state: PatternId) -> PatternId {
        let pattern = self.patterns.get(state).clone();
        let takes_leaf = !matches!(operation, Operation::ReplaceAttributes(_));
        match pattern {
            Pattern::Group(first, second) | Pattern::Interleave(first, second) if takes_leaf => {
                let is_group = matches!(pattern, Pattern::Group(..));
                let pair = if is_group { Pattern::Group } else { Pattern::Interleave };
                let in_first = pair(self.apply(operation, first), second);
                let in_second = match operation {
                    Operation::Take(_) if is_group && !self.patterns.is_nullable(first) => Pattern::NotAllowed,
                    Operation::Take(_) | Operation::SkipTo(_) if is_group => pair(EMPTY, self.apply(operation, second)),
                    _ => pair(first, self.apply(operation, second)),
                };
                let both = [in_first, in_second].map(|pattern| self.patterns.add(pattern));
                self.patterns.choice(both)
            }
            Pattern::OneOrMore(inner) if takes_leaf => {
                let rest = Pattern::Group(self.apply(operation, inner), self.patterns.choice([state, EMPTY]));
                self.patterns.add(rest)
            }
            Pattern::Choice(alternatives) => {
                let mut derived: Vec<PatternId> =
                    alternatives.iter().map(|&part| self.apply(operation, part)).collect();
                derived.retain(|&part| part != NOT_ALLOWED);
                self.spend(derived.iter().map(|&part| self.patterns.alternatives(part).len()).sum());
                if self.is_exhausted() { NOT_ALLOWED } else { self.patterns.choice(derived) }
            }
            _ => {
                let derived = pattern.with_parts(|part| self.apply(operation, part));
                self.patterns.add(derived)
            }
        }
    }
}
