//! The URLs that schemas are fetched from.

use oxiri::{Iri, IriRef};

/// Whether it is the URL of something that `fetch` can download.
pub(crate) fn is_url(name: &str) -> bool {
    name.split_once("://").is_some_and(|(scheme, _)| ["http", "https"].contains(&scheme.to_ascii_lowercase().as_str()))
}

/// The URL that a reference at `base` stands for.
pub(crate) fn joined_url(base: &str, reference: &str) -> String {
    Iri::parse_unchecked(base).resolve_unchecked(&IriRef::parse_unchecked(reference)).into_inner()
}

/// Whether both are on the same server.
pub(super) fn is_same_site(one: &str, other: &str) -> bool {
    Iri::parse_unchecked(one).authority() == Iri::parse_unchecked(other).authority()
}
