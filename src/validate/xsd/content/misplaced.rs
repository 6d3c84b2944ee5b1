//! Words the changes of a repair. A child that is misspelt or out of order takes two changes, and is one violation.

use std::ops::Range;

use super::automaton::{Automaton, Test};
use super::repair::{Change, Run};
use super::route::{Filler, Goal, Routes};
use super::state::State;
use crate::model::message::{Message, message};
use crate::model::wording::{listed, nearest};
use crate::model::{Name, Symbol, Wording};
use crate::validate::xsd::model::Model;

/// A dropped child and a missing one are taken for one violation only if they are this few violations apart.
const PAIRING_REACH: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Misplacement {
    /// The children have no place here.
    Unexpected,
    /// Something must come before the child.
    MissingBefore,
    /// Something must come after the last child.
    MissingAtEnd,
}

/// A violation in the order of an element's children.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Misplaced {
    /// For [`Misplacement::MissingAtEnd`], the number of runs.
    pub run: usize,
    /// The children meant: one for [`Misplacement::MissingBefore`], none at the end.
    pub index_in_run: Range<u32>,
    pub kind: Misplacement,
    pub wording: Wording,
    /// The name of the child that is missing.
    pub missing: Option<String>,
}

/// The element whose children are validated.
#[derive(Clone, Copy)]
pub(in crate::validate::xsd) struct Parent<'p> {
    pub model: &'p Model,
    pub automaton: &'p Automaton,
    pub name: Name,
}

/// A violation, and what else is known of it if a child is missing.
struct Draft {
    violation: Misplaced,
    /// The leaves of which any one would do.
    wanted: Vec<u32>,
    is_merged: bool,
}

pub(in crate::validate::xsd) fn diagnose(
    parent: Parent<'_>,
    routes: &mut Routes,
    runs: &[Run],
    changes: &[Change],
) -> Vec<Misplaced> {
    let mut drafts = Vec::new();
    for change in changes {
        match change {
            Change::Drop { run, children, state } => {
                let wording = Wording::whole(parent.unexpected(routes, &runs[*run..], state));
                let (index_in_run, kind) = (children.clone(), Misplacement::Unexpected);
                let violation = Misplaced { run: *run, index_in_run, kind, wording, missing: None };
                drafts.push(Draft { violation, wanted: Vec::new(), is_merged: false });
            }
            Change::Insert { run, before, state, route } => {
                let next = runs.get(*run).map(|next| next.name);
                let (kind, index_in_run) = match next {
                    Some(_) => (Misplacement::MissingBefore, *before..*before + 1),
                    None => (Misplacement::MissingAtEnd, 0..0),
                };
                let wording =
                    Wording::whole(message!("{} needs a child that no element of the XSD can be", parent.name));
                let violation = Misplaced { run: *run, index_in_run, kind, wording, missing: None };
                match route {
                    Some(route) => drafts.extend(parent.missing(routes, &violation, state, route, next)),
                    None => drafts.push(Draft { violation, wanted: Vec::new(), is_merged: false }),
                }
            }
        }
    }
    for dropped in 0..drafts.len() {
        parent.merge(&mut drafts, dropped, runs);
    }
    drafts.into_iter().filter(|draft| !draft.is_merged).map(|draft| draft.violation).collect()
}

pub(in crate::validate::xsd) fn in_namespace(namespace: Symbol) -> String {
    if namespace.is_empty() { "in no namespace".to_owned() } else { format!("in the namespace {namespace}") }
}

impl Parent<'_> {
    fn names(&self, leaves: &[u32]) -> Vec<String> {
        let mut names = Vec::new();
        for &leaf in leaves {
            match &self.automaton.leaf(leaf).test {
                Test::Elements(_, elements) => names.extend(elements.iter().map(|(name, _)| name.to_string())),
                Test::Any(wildcard) => names.push(wildcard.described()),
            }
        }
        let mut seen = hashbrown::HashSet::new();
        names.retain(|name| seen.insert(name.clone()));
        names
    }

    /// `runs` start with that of the unexpected child.
    fn unexpected(&self, routes: &mut Routes, runs: &[Run], state: &State) -> Message {
        let child = runs[0].name;
        let Self { automaton, name: parent, .. } = *self;
        let expected = || match listed(self.names(&automaton.expected(state))) {
            names if names.is_empty() => message!("; nothing more is expected there"),
            names => message!("; expected there: {}", names),
        };
        let reason = if automaton.is_empty() {
            let holds_text = self.model[automaton.type_id].simple.is_some() || self.model[automaton.type_id].is_mixed;
            message!(", which {}", if holds_text { "holds only text" } else { "must be empty" })
        } else if automaton.matches(child).next().is_none() {
            self.near_miss(child).unwrap_or_else(expected)
        } else if routes.find(automaton, state, Goal::Child(child)).is_none() {
            self.used_up(child, state).map_or_else(|| message!(" at this place{}", expected()), Message::from)
        } else if let Some(next) = runs.get(1).filter(|next| automaton.must_precede(next.name, child)) {
            message!(" at this place; it goes after {}", next.name)
        } else {
            message!(" at this place{}", expected())
        };
        message!("unexpected {} in {}{}", child, parent, reason)
    }

    /// What may have been meant by a child that has no place at all.
    fn near_miss(&self, child: Name) -> Option<Message> {
        let names = || self.automaton.elements().map(|(name, _)| name);
        let head = self.model.global_element(child).filter(|&head| self.model[head].is_abstract);
        if let Some(meant) = names().find(|name| name.local() == child.local()) {
            Some(message!(
                ": it is {}; expected it {}",
                in_namespace(child.namespace()),
                in_namespace(meant.namespace())
            ))
        } else if let Some(head) = head.filter(|&head| self.model.stand_ins(head).next().is_some()) {
            let substitutes = self.model.stand_ins(head).map(|id| self.model[id].name.qualified());
            Some(message!(": it is abstract; expected in its place: {}", listed(substitutes)))
        } else {
            Some(Message::did_you_mean(child.local().as_str(), names().map(Name::qualified)))
                .filter(|near| !near.is_empty())
        }
    }

    /// Why the child just before leaves no place for this one.
    fn used_up(&self, child: Name, state: &State) -> Option<String> {
        let last = state.0[0].position.checked_sub(1).map(|leaf| self.automaton.leaf(leaf));
        if self.automaton.is_all || last?.takes(child) {
            self.automaton.most(child).map(|most| format!(", which holds at most {most} of them"))
        } else {
            let other = last?.sample().filter(|&other| !self.automaton.may_follow(other, child))?;
            let shown = self.names(&[state.0[0].position - 1]).join(" or ");
            match self.automaton.may_follow(child, other) {
                true => Some(format!(" at this place; it goes before {shown}")),
                false => Some(format!(", which holds either {shown} or {child}, not both")),
            }
        }
    }

    /// A violation like `blank` for each child of the route, or for each range of like ones.
    fn missing(
        &self,
        routes: &mut Routes,
        blank: &Misplaced,
        state: &State,
        route: &[Filler],
        next: Option<Name>,
    ) -> Vec<Draft> {
        let Self { automaton, name: parent, .. } = *self;
        let (mut state, mut left, mut drafts) = (state.clone(), route.len(), Vec::<Draft>::new());
        let mut reported = Vec::new();
        for range in route.chunk_by(|one, other| one.leaf == other.leaf) {
            let leaf = range[0].leaf;
            if !reported.contains(&leaf) {
                reported.push(leaf);
                let is_as_good = |&other: &u32| {
                    let mut moved = state.clone();
                    automaton.leaf(other).sample().and_then(|name| automaton.step(&mut moved, name));
                    routes
                        .find(automaton, &moved, next.map_or(Goal::End, Goal::Child))
                        .is_some_and(|rest| rest.len() < left)
                };
                let wanted = if automaton.is_all {
                    vec![leaf]
                } else {
                    automaton.expected(&state).into_iter().filter(is_as_good).collect()
                };
                let count = route.iter().filter(|filler| filler.leaf == leaf).count();
                let is_repeat = state.0[0].position == leaf + 1;
                let what = match (&self.names(&wanted)[..], count, is_repeat) {
                    ([name], 1, false) => name.clone(),
                    ([name], ..) => format!("{count}{} {name}", if is_repeat { " more" } else { "" }),
                    ([one, other], 1, _) => format!("{one} or {other}"),
                    (names, 1, _) => format!("one of {}", listed(names)),
                    (names, ..) => format!("{count} more of {}", listed(names)),
                };
                let place = next.map(|next| format!(" before {next}")).unwrap_or_default();
                let is_named = matches!(automaton.leaf(leaf).test, Test::Elements(..));
                let (wording, missing) =
                    (message!("{} needs {}{}", parent, what, place), is_named.then(|| range[0].name.to_string()));
                let violation = Misplaced { wording: Wording::whole(wording), missing, ..blank.clone() };
                drafts.push(Draft { violation, wanted, is_merged: false });
            }
            automaton.travel(&mut state, range);
            left -= range.len();
        }
        drafts
    }

    /// If the dropped child is what is missing elsewhere, or a misspelling of it, makes one violation of the two.
    fn merge(&self, drafts: &mut [Draft], dropped: usize, runs: &[Run]) {
        let Misplaced { kind: Misplacement::Unexpected, run, .. } = drafts[dropped].violation else { return };
        let Run { name: child, droppable: false, .. } = runs[run] else { return };
        let has_place = self.automaton.matches(child).next().is_some();
        let is_meant = |&leaf: &u32| match &self.automaton.leaf(leaf).test {
            Test::Elements(head, names) if !has_place => {
                self.model[*head].name.is(child)
                    || nearest(child.local().as_str(), names.iter().map(|(name, _)| name.qualified())).is_some()
            }
            _ => self.automaton.leaf(leaf).takes(child),
        };
        let mut nearby = dropped.saturating_sub(PAIRING_REACH)..drafts.len().min(dropped + PAIRING_REACH);
        let Some(missing) = nearby.find(|&at| !drafts[at].is_merged && drafts[at].wanted.iter().any(is_meant)) else {
            return;
        };
        drafts[missing].is_merged = true;
        if has_place {
            let place = runs.get(drafts[missing].violation.run).map(|next| next.name);
            let place = match (place, drafts[missing].violation.run.checked_sub(1)) {
                (Some(next), _) if missing < dropped => format!("before {next}"),
                (_, Some(earlier)) if earlier != run => format!("after {}", runs[earlier].name),
                _ => "at another place".to_owned(),
            };
            drafts[dropped].violation.wording =
                Wording::whole(message!("{} is out of order: {} needs {} {}", child, self.name, child, place));
        }
    }
}
