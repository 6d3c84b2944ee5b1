//! Lends a DTD the automata of the XSD, with their repairs and their wording. A DTD's content models are a subset.

use std::sync::OnceLock;

use super::content::{Automaton, Misplaced, Parent, Routes, Run, State, diagnose, repair};
use super::model::{Compositor, Model, Particle, Term, TypeId, UNBOUNDED};
use crate::libxml::dtd::{self, Content, Occurrence};
use crate::model::Name;

/// The content models of one DTD. Each becomes an automaton when it is first used.
#[derive(Default)]
pub(crate) struct ContentModels {
    model: Model,
    automata: Vec<OnceLock<Automaton>>,
}

#[derive(Clone, Copy)]
pub(crate) struct ContentModelId(TypeId);

/// What one worker has worked out for the repairs of one DTD.
#[derive(Default)]
pub(crate) struct KnownRoutes(Routes);

/// How far the children of one element have come.
pub(crate) struct Children<'m> {
    model: &'m Model,
    automaton: &'m Automaton,
    state: State,
}

impl ContentModels {
    /// None for `ANY`, which has no order. `name_of` interns a name.
    pub(crate) fn add(&mut self, content: &Content, name_of: fn(&str) -> Name) -> Option<ContentModelId> {
        let particle = match content {
            Content::Any => return None,
            Content::Empty => None,
            Content::Mixed(names) if names.is_empty() => None,
            Content::Mixed(names) => {
                let mut seen = hashbrown::HashSet::new();
                let members = names.iter().filter(|&name| seen.insert(name));
                let members = members
                    .map(|name| particle(Term::Element(self.model.element_named(name_of(name))), Occurrence::Once));
                Some(particle(Term::Group(Compositor::Choice, members.collect()), Occurrence::ZeroOrMore))
            }
            Content::Elements(particle) => Some(self.convert(particle, name_of)),
        };
        self.automata.push(OnceLock::new());
        Some(ContentModelId(self.model.add_content(particle, matches!(content, Content::Mixed(_)))))
    }

    fn convert(&mut self, declared: &dtd::Particle, name_of: fn(&str) -> Name) -> Particle {
        let (compositor, members) = match &declared.term {
            dtd::Term::Element(name) => {
                return particle(Term::Element(self.model.element_named(name_of(name))), declared.occurrence);
            }
            dtd::Term::Sequence(members) => (Compositor::Sequence, members),
            dtd::Term::Choice(members) => (Compositor::Choice, members),
        };
        let members: Vec<_> = members.iter().map(|member| self.convert(member, name_of)).collect();
        particle(Term::Group(compositor, members.into()), declared.occurrence)
    }

    #[inline]
    pub(crate) fn start(&self, ContentModelId(id): ContentModelId) -> Children<'_> {
        let automaton = self.automata[id.index()].get_or_init(|| Automaton::new(&self.model, id));
        Children { model: &self.model, automaton, state: State::start() }
    }
}

fn particle(term: Term, occurrence: Occurrence) -> Particle {
    let (min, max) = match occurrence {
        Occurrence::Once => (1, 1),
        Occurrence::Optional => (0, 1),
        Occurrence::ZeroOrMore => (0, UNBOUNDED),
        Occurrence::OneOrMore => (1, UNBOUNDED),
    };
    Particle { min, max, term, documentation: None }
}

impl Children<'_> {
    /// Takes one more child, if it fits.
    #[inline]
    pub(crate) fn take(&mut self, name: Name) -> bool {
        self.automaton.step(&mut self.state, name).is_some()
    }

    #[inline]
    pub(crate) fn can_end(&self) -> bool {
        self.automaton.can_end(&self.state)
    }

    /// Whether a child of this name fits at one place or another.
    pub(crate) fn has_place_for(&self, name: Name) -> bool {
        self.automaton.matches(name).next().is_some()
    }

    /// Whether some valid content has `later` somewhere after `earlier`.
    pub(crate) fn may_follow(&self, earlier: Name, later: Name) -> bool {
        self.automaton.may_follow(earlier, later)
    }

    /// Takes the next children of `parent`, and says what is wrong with their order.
    pub(crate) fn feed(
        &mut self,
        routes: &mut KnownRoutes,
        parent: Name,
        runs: &[Run],
        is_last: bool,
    ) -> Vec<Misplaced> {
        let Self { model, automaton, .. } = *self;
        let changes = repair(automaton, &mut routes.0, &mut self.state, runs, is_last);
        diagnose(Parent { model, automaton, name: parent }, &mut routes.0, runs, &changes)
    }
}
