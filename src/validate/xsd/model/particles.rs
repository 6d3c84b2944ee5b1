//! Puts particles together, by the rules on where an `xs:all` may stand.

use std::sync::Arc;

use super::{Compositor, Particle, Term};
use crate::validate::xsd::load::Site;

/// Whether the particle of the type at `site` leaves its content empty. In XSD 1.1, a choice of nothing allows no content.
pub(super) fn is_nothing(particle: &Particle, site: Site<'_>) -> bool {
    let Term::Group(compositor, members) = &particle.term else { return false };
    members.is_empty() && !(site.version.is_1_1() && *compositor == Compositor::Choice && particle.min > 0)
}

pub(super) fn all_members(term: &Term) -> Option<&[Particle]> {
    if let Term::Group(Compositor::All, members) = term { Some(members) } else { None }
}

/// An `xs:all` takes in the members of the groups in it.
pub(super) fn group(compositor: Compositor, members: Vec<Particle>) -> Result<Term, &'static str> {
    let mut flat = Vec::with_capacity(members.len());
    for member in members {
        match (compositor, &member.term) {
            (_, Term::Group(_, inner)) if inner.is_empty() => flat.push(member),
            (Compositor::All, Term::Group(Compositor::All, inner)) if member.min == 1 => flat.extend_from_slice(inner),
            (Compositor::All, Term::Group(..)) => return Err("a group in xs:all must be an xs:all that occurs once"),
            (_, Term::Group(Compositor::All, _)) => return Err("an xs:all cannot be part of a sequence or a choice"),
            _ => flat.push(member),
        }
    }
    Ok(Term::Group(compositor, flat.into()))
}

/// The content of an extension.
pub(super) fn extended(base: Particle, own: Particle) -> Result<Particle, &'static str> {
    match (all_members(&base.term), all_members(&own.term)) {
        (None, None) => Ok(once(Term::Group(Compositor::Sequence, [base, own].into()))),
        (Some(first), Some(then)) if base.min == own.min => {
            Ok(Particle { min: own.min, ..once(Term::Group(Compositor::All, [first, then].concat().into())) })
        }
        _ => Err("an xs:all can only extend, or be extended by, an xs:all with the same minOccurs"),
    }
}

pub(super) fn once(term: Term) -> Particle {
    Particle { min: 1, max: 1, term, documentation: None }
}

pub(super) fn nothing() -> Term {
    Term::Group(Compositor::Sequence, Arc::new([]))
}
