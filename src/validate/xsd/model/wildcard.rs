//! `xs:any` and `xs:anyAttribute`.

use crate::model::Symbol;
use crate::model::wording::listed;
use crate::validate::xsd::load::{OWN_NAMESPACE, Site};

/// How that which a wildcard takes is validated.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::validate::xsd) enum Process {
    Skip,
    Lax,
    Strict,
}

#[derive(Debug, Clone)]
pub(in crate::validate::xsd) struct Wildcard {
    pub process: Process,
    /// Whether `namespaces` are the ones that it refuses.
    is_negated: bool,
    namespaces: Vec<Symbol>,
}

impl Wildcard {
    /// That of anyType.
    pub(super) const LAX: Self = Self { process: Process::Lax, is_negated: true, namespaces: Vec::new() };

    pub(super) fn read(site: Site<'_>, target: Symbol) -> Self {
        let process = match site.token("processContents") {
            Some("skip") => Process::Skip,
            Some("lax") => Process::Lax,
            _ => Process::Strict,
        };
        let named = |word| match word {
            "##targetNamespace" => target,
            "##local" => Symbol::EMPTY,
            _ => Symbol::new(word),
        };
        let (is_negated, namespaces) = match site.token("namespace") {
            None | Some("##any") => (true, Vec::new()),
            Some("##other") => (true, vec![target, Symbol::EMPTY]),
            Some(list) => (false, list.split_ascii_whitespace().map(named).collect()),
        };
        Self { process, is_negated, namespaces }
    }

    pub(in crate::validate::xsd) fn allows(&self, namespace: Symbol) -> bool {
        self.namespaces.contains(&namespace) != self.is_negated
    }

    /// Any one namespace that it allows.
    pub(in crate::validate::xsd) fn sample(&self) -> Option<Symbol> {
        if self.is_negated { Some(Symbol::new(OWN_NAMESPACE)) } else { self.namespaces.first().copied() }
    }

    /// The intersection (for `&`) or the union (for `|`), with the processing of `self`.
    pub(super) fn combined(&self, other: &Self, operator: fn(bool, bool) -> bool) -> Self {
        let is_negated = operator(self.is_negated, other.is_negated);
        let named = self.namespaces.iter().chain(&other.namespaces).copied();
        let namespaces = named.filter(|&name| operator(self.allows(name), other.allows(name)) != is_negated).collect();
        Self { process: self.process, is_negated, namespaces }
    }

    /// The elements that it takes, in words.
    pub(in crate::validate::xsd) fn described(&self) -> String {
        let shown = |namespace: &Symbol| if namespace.is_empty() { "no namespace" } else { namespace.as_str() };
        match (self.is_negated, self.namespaces.is_empty()) {
            (true, true) => "any element".to_owned(),
            (true, false) => "an element of another namespace".to_owned(),
            (false, _) => format!("an element of {}", listed(self.namespaces.iter().map(shown))),
        }
    }
}
