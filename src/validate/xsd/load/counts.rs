//! Keeps nested counts, as in `(a{1,3}, b?){2}`, from libxml2. It validates some wrongly, and never ends on others.
//!
//! Its copy gets a content model that takes more, here `(a|b)*`. The model of the schema counts exactly in any case.

use hashbrown::HashSet;

use super::syntax::{Site, UNBOUNDED};

/// How a particle is written for libxml2.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Counts {
    AsWritten,
    /// `*` or `+`, where its group cannot be flat.
    Loose,
    /// A group that becomes a choice, repeated at will.
    Flat,
    /// A particle in such a group: once, and a choice too if it is a group.
    InFlat,
}

impl Counts {
    /// For a child of an element that is written as `self`.
    pub(super) fn of(self, site: Site<'_>) -> Self {
        let is_particle = is_compositor(site) || matches!(site.tag(), "element" | "any" | "group");
        match site.occurs().filter(|&(min, max)| is_particle && min <= max && max > 0) {
            Some(_) if matches!(self, Self::Flat | Self::InFlat) => Self::InFlat,
            Some((_, 2..)) if is_compositor(site) && can_be_flat(site) && !is_beside_wildcard(site) => Self::Flat,
            Some(_) if is_counted(site) && is_nested(site) && !is_beside_wildcard(site) => Self::Loose,
            _ => Self::AsWritten,
        }
    }

    /// The tag, if it changes.
    pub(super) fn tag(self, site: Site<'_>) -> Option<&'static str> {
        (matches!(self, Self::Flat | Self::InFlat) && is_compositor(site)).then_some("choice")
    }

    /// `minOccurs` and `maxOccurs`, if they change.
    pub(super) fn attributes(self, site: Site<'_>) -> Option<&'static str> {
        match self {
            Self::AsWritten => None,
            Self::InFlat => Some(""),
            Self::Loose if site.occurs().is_some_and(|(min, _)| min > 0) => Some(" maxOccurs='unbounded'"),
            Self::Loose | Self::Flat => Some(" minOccurs='0' maxOccurs='unbounded'"),
        }
    }
}

/// Whether it is a particle that may not occur at all. libxml2 would still let it take a child.
pub(super) fn is_absent(site: Site<'_>) -> bool {
    site.occurs() == Some((0, 0)) && site.parent().is_some_and(is_compositor)
}

/// Whether a wildcard of the same content model may take the children that a looser count would let through.
fn is_beside_wildcard(site: Site<'_>) -> bool {
    let around = std::iter::successors(Some(site), |inner| inner.parent().filter(|&outer| is_compositor(outer)));
    let mut pending = Vec::from_iter(around.last());
    while let Some(particle) = pending.pop() {
        if is_compositor(particle) {
            pending.extend(particle.parts());
        } else if particle.is("any") && particle.node != site.node && particle.token("namespace") != Some("##other") {
            return true;
        }
    }
    false
}

fn is_compositor(site: Site<'_>) -> bool {
    matches!(site.tag(), "sequence" | "choice")
}

fn is_counted(site: Site<'_>) -> bool {
    site.occurs().is_some_and(|(min, max)| min > 1 || (max > 1 && max != UNBOUNDED))
}

/// Whether the group has a count in it, and a name alone tells which of its particles takes a child.
fn can_be_flat(group: Site<'_>) -> bool {
    let (mut pending, mut names, mut has_count) = (vec![group], HashSet::new(), false);
    while let Some(particle) = pending.pop() {
        has_count |= is_counted(particle);
        let name = particle.token("name").or_else(|| particle.token("ref")?.rsplit(':').next());
        if is_compositor(particle) {
            pending.extend(particle.parts());
        } else if !particle.is("element") || !names.insert(name) {
            return false;
        }
    }
    has_count
}

/// Whether the particle is a group, or may lie in one that repeats.
fn is_nested(site: Site<'_>) -> bool {
    let around = std::iter::successors(site.parent(), |outer| outer.parent());
    let may_repeat = |outer: Site<'_>| outer.is("group") || outer.occurs().is_some_and(|(_, max)| max > 1);
    !matches!(site.tag(), "element" | "any") || around.take_while(|outer| !outer.is("complexType")).any(may_repeat)
}
