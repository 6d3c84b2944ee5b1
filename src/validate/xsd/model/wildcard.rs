//! `xs:any` and `xs:anyAttribute`.

use std::sync::Arc;

use hashbrown::HashSet;

use super::{Expanded, expanded};
use crate::error::Error;
use crate::model::wording::listed;
use crate::model::{Name, Symbol};
use crate::validate::xsd::load::{Assembly, Kind, OWN_NAMESPACE, Site};
use crate::xpath::is_ncname;

/// A local name that no schema declares.
pub(in crate::validate::xsd) const UNDECLARED: &str = "xmlgate-filler";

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
    /// The names that `notQName` lists.
    refused: Vec<Name>,
    /// With `##defined`, the names of all global declarations.
    defined: Option<Arc<HashSet<Expanded>>>,
    /// `##definedSibling`, which each content model turns into names by [`Wildcard::among`].
    refuses_siblings: bool,
}

impl Wildcard {
    /// That of anyType.
    pub(super) const LAX: Self = Self {
        process: Process::Lax,
        is_negated: true,
        namespaces: Vec::new(),
        refused: Vec::new(),
        defined: None,
        refuses_siblings: false,
    };

    pub(super) fn read<'a>(assembly: &Assembly<'a>, site: Site<'a>) -> Result<Self, Error> {
        let target = assembly.parts[site.part].namespace;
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
            None | Some("##any") => {
                (true, site.text("notNamespace").unwrap_or_default().split_ascii_whitespace().map(named).collect())
            }
            Some("##other") => (true, vec![target, Symbol::EMPTY]),
            Some(list) => (false, list.split_ascii_whitespace().map(named).collect()),
        };
        let mut wildcard = Self { process, is_negated, namespaces, ..Self::LAX };
        for word in site.text("notQName").unwrap_or_default().split_ascii_whitespace() {
            match (word, assembly.resolve(site, word)) {
                ("##defined", _) => {
                    let wanted = if site.is("any") { Kind::Element } else { Kind::Attribute };
                    let keys = assembly.definitions.keys().filter(|(kind, ..)| *kind == wanted);
                    let names = keys.map(|&(_, namespace, local)| (namespace, Symbol::new(local)));
                    wildcard.defined = Some(Arc::new(names.collect()));
                }
                ("##definedSibling", _) if site.is("any") => wildcard.refuses_siblings = true,
                (_, Some((namespace, local))) if is_ncname(local) && wildcard.allows_namespace(namespace) => {
                    wildcard.refused.push(Name::new(namespace.as_str(), "", local));
                }
                _ => {
                    return Err(assembly.invalid(
                        site,
                        format!("notQName lists {word}, which is no name that the wildcard could take"),
                    ));
                }
            }
        }
        Ok(wildcard)
    }

    /// The wildcard in a content model that declares these names.
    pub(in crate::validate::xsd) fn among(&self, siblings: impl Iterator<Item = Name>) -> Self {
        let mut wildcard = self.clone();
        if self.refuses_siblings {
            wildcard.refused.extend(siblings);
        }
        wildcard
    }

    pub(in crate::validate::xsd) fn allows_namespace(&self, namespace: Symbol) -> bool {
        self.namespaces.contains(&namespace) != self.is_negated
    }

    #[inline]
    pub(in crate::validate::xsd) fn allows(&self, name: Name) -> bool {
        self.allows_as_listed(name) && !self.defined.as_ref().is_some_and(|defined| defined.contains(&expanded(name)))
    }

    fn allows_as_listed(&self, name: Name) -> bool {
        self.allows_namespace(name.namespace()) && !self.refused.iter().any(|refused| refused.is(name))
    }

    /// A name for each case that the wildcard tells apart: its listed names, and an unlisted one of each namespace.
    pub(in crate::validate::xsd) fn telling_names(&self) -> impl Iterator<Item = Name> {
        let namespaces = self.namespaces.iter().map(|namespace| namespace.as_str()).chain([OWN_NAMESPACE]);
        namespaces.map(|namespace| Name::new(namespace, "", UNDECLARED)).chain(self.refused.iter().copied())
    }

    pub(in crate::validate::xsd) fn overlaps(&self, other: &Self) -> bool {
        self.telling_names().chain(other.telling_names()).any(|name| self.allows(name) && other.allows(name))
    }

    pub(in crate::validate::xsd) fn is_within(&self, other: &Self) -> bool {
        (self.defined.is_some() || other.defined.is_none())
            && self.telling_names().chain(other.telling_names()).all(|name| !self.allows(name) || other.allows(name))
    }

    /// Any one namespace that it allows.
    pub(in crate::validate::xsd) fn sample(&self) -> Option<Symbol> {
        if self.is_negated { Some(Symbol::new(OWN_NAMESPACE)) } else { self.namespaces.first().copied() }
    }

    /// The intersection (for `&`) or the union (for `|`), with the processing of `self`.
    pub(super) fn combined(&self, other: &Self, operator: fn(bool, bool) -> bool) -> Self {
        let is_negated = operator(self.is_negated, other.is_negated);
        let named = self.namespaces.iter().chain(&other.namespaces).copied();
        let allows_namespace =
            |namespace| operator(self.allows_namespace(namespace), other.allows_namespace(namespace));
        let refused = self.refused.iter().chain(&other.refused).copied();
        let allows_defined = operator(self.defined.is_none(), other.defined.is_none());
        Self {
            process: self.process,
            is_negated,
            namespaces: named.filter(|&namespace| allows_namespace(namespace) != is_negated).collect(),
            refused: refused
                .filter(|&name| !operator(self.allows_as_listed(name), other.allows_as_listed(name)))
                .collect(),
            defined: if allows_defined { None } else { self.defined.clone().or_else(|| other.defined.clone()) },
            refuses_siblings: !operator(!self.refuses_siblings, !other.refuses_siblings),
        }
    }

    /// The elements that it takes, in words.
    pub(in crate::validate::xsd) fn described(&self) -> String {
        let shown = |namespace: &Symbol| if namespace.is_empty() { "no namespace" } else { namespace.as_str() };
        let words = match (self.is_negated, self.namespaces.is_empty()) {
            (true, true) => "any element".to_owned(),
            (true, false) => "an element of another namespace".to_owned(),
            (false, _) => format!("an element of {}", listed(self.namespaces.iter().map(shown))),
        };
        let declared = self.defined.as_ref().map(|_| "one that the XSD declares");
        match listed(self.refused.iter().map(|name| name.local().as_str()).chain(declared)) {
            refused if refused.is_empty() => words,
            refused => format!("{words} (not {refused})"),
        }
    }
}
