//! Finds the identity constraints whose selector cannot match any element. Such a constraint checks nothing. The usual
//! cause is a selector without prefixes in a schema whose elements have a namespace.

use hashbrown::HashSet;

use super::identity::{NameTest, Path};
use super::{ElementId, Model, Particle, Term, TypeId, Wildcard};

/// A constraint that checks nothing.
pub(in crate::validate::xsd) struct IdleSelector {
    /// Its position in [`Model::identities`].
    pub identity: usize,
    /// It would match if its names were in another namespace.
    pub has_wrong_namespace: bool,
}

/// What the elements of some types may hold.
#[derive(Default)]
struct Children<'m> {
    elements: HashSet<ElementId>,
    wildcards: Vec<&'m Wildcard>,
}

struct Search<'m> {
    model: &'m Model,
    /// For each type, the named types that are directly derived from it. `xsi:type` can give an element any of them.
    derived: Vec<Vec<TypeId>>,
}

impl Model {
    pub(in crate::validate::xsd) fn idle_selectors(&self) -> Vec<IdleSelector> {
        if self.identities.is_empty() {
            return Vec::new();
        }
        let search = Search { model: self, derived: self.directly_derived() };
        let mut idle = Vec::new();
        for owner in self.element_ids() {
            for identity in self.identities_of(Some(owner)).map(|position| position as usize) {
                let paths = &self.identities[identity].selector.paths;
                let matches =
                    |loosen: fn(NameTest) -> NameTest| paths.iter().any(|path| search.matches(owner, path, loosen));
                if !matches(|test| test) {
                    idle.push(IdleSelector { identity, has_wrong_namespace: matches(NameTest::in_any_namespace) });
                }
            }
        }
        idle.sort_by_key(|idle| idle.identity);
        idle
    }
}

impl<'m> Search<'m> {
    fn matches(&self, owner: ElementId, path: &Path, loosen: fn(NameTest) -> NameTest) -> bool {
        let mut reached = HashSet::from([owner]);
        if path.is_anywhere {
            let mut newest = reached.clone();
            while !newest.is_empty() {
                let children = self.children(&newest);
                if !children.wildcards.is_empty() {
                    return true;
                }
                newest = children.elements.into_iter().filter(|&child| reached.insert(child)).collect();
            }
        }
        for test in path.steps.iter().copied().map(loosen) {
            let children = self.children(&reached);
            // Nothing is known about what lies in an element that a wildcard takes.
            if children.wildcards.iter().any(|wildcard| test.namespace.is_none_or(|own| wildcard.allows_namespace(own)))
            {
                return true;
            }
            reached = children.elements.into_iter().filter(|&child| test.matches(self.model[child].name)).collect();
        }
        !reached.is_empty()
    }

    fn children(&self, parents: &HashSet<ElementId>) -> Children<'m> {
        let model = self.model;
        let mut types: Vec<TypeId> = parents.iter().flat_map(|&parent| model.declared_types(parent)).collect();
        let mut seen = HashSet::new();
        let mut particles: Vec<&Particle> = Vec::new();
        let mut children = Children::default();
        while let Some(id) = types.pop() {
            if seen.insert(id) {
                types.extend(&self.derived[id.index()]);
                particles.extend(&model[id].particle);
                children.wildcards.extend(model[id].open_content.as_ref().map(|open| &open.wildcard));
            }
        }
        // Groups are shared, and a schema that nests them can name one very many times.
        let mut seen_groups = HashSet::new();
        while let Some(particle) = particles.pop() {
            match &particle.term {
                Term::Element(child) => children.elements.extend(model.stand_ins(*child)),
                Term::Any(wildcard) => children.wildcards.push(wildcard),
                Term::Group(_, members) if seen_groups.insert(members.as_ptr()) => particles.extend(members.iter()),
                Term::Group(..) => {}
            }
        }
        children
    }
}
