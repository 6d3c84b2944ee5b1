//! Gathers the documents of one schema by following includes, redefines, overrides and imports, and indexes what they define.
//!
//! A document that cannot be found is an error, and every import of a namespace is loaded, not only the first.

use std::path::{Path, PathBuf};

use hashbrown::{HashMap, HashSet};
use roxmltree::{Node, NodeId};

use super::documents::Documents;
use super::syntax::{Kind, Site, XSD_NAMESPACE};
use crate::error::Error;
use crate::input::xml::{File, Reference, Resolver, Unresolved};
use crate::model::{Symbol, XML_NAMESPACE, XSI_NAMESPACE, XsdVersion};

/// A schema document. One without a target namespace is a part of its own in each namespace that includes it.
pub(in crate::validate::xsd) struct Part<'a> {
    pub file: &'a File<'a>,
    pub namespace: Symbol,
    /// The given or imported part through which this one was first reached.
    pub head: usize,
}

/// What a top-level definition is known by.
pub(in crate::validate::xsd) type Key<'a> = (Kind, Symbol, &'a str);

#[derive(Default)]
pub(in crate::validate::xsd) struct Assembly<'a> {
    pub version: XsdVersion,
    pub parts: Vec<Part<'a>>,
    /// The parts that the user has given. Their definitions outrank those of imported ones.
    given: Vec<usize>,
    pub definitions: HashMap<Key<'a>, Site<'a>>,
    /// For each child of an `xs:redefine`, the definition that it replaces.
    pub replaced: HashMap<(usize, NodeId), Site<'a>>,
    /// For each child of an `xs:override`, the part that has the definition which it replaces.
    overridden: HashMap<(usize, NodeId), usize>,
    /// The part that each include, redefine and override brings in.
    pub(super) links: HashMap<(usize, NodeId), usize>,
    /// Definitions that an earlier import has made already, as when two copies of one schema are imported; those
    /// that are overridden; and those that override nothing.
    pub(super) shadowed: HashSet<(usize, NodeId)>,
    /// The parts, each after all that it includes or redefines.
    finished: Vec<usize>,
    unresolved: Vec<(Site<'a>, Unresolved)>,
}

/// Follows the references between documents.
pub(super) struct Gatherer<'a, 'g> {
    pub files: &'g mut Documents<'a>,
    pub resolver: &'g Resolver,
}

impl<'a> Gatherer<'a, '_> {
    /// The schema of the given files. [`Gatherer::settle_imports`] says whether it is complete.
    pub(super) fn gather(&mut self, given: &[&'a File<'a>], version: XsdVersion) -> Result<Assembly<'a>, Error> {
        let mut assembly = Assembly { version, ..Assembly::default() };
        for file in given {
            let part = self.add(&mut assembly, file, None)?;
            assembly.given.push(part);
        }
        assembly.index();
        Ok(assembly)
    }

    fn add(
        &mut self,
        assembly: &mut Assembly<'a>,
        file: &'a File<'a>,
        includer: Option<usize>,
    ) -> Result<usize, Error> {
        let root = file.xml.root_element();
        if !root.has_tag_name((XSD_NAMESPACE, "schema")) {
            let found = root.tag_name().name();
            let message =
                format!("this is no XSD: its root is {found}; expected schema in the namespace {XSD_NAMESPACE}");
            return Err(file.error_at(root, message));
        }
        let includer = includer.map(|includer| &assembly.parts[includer]);
        let namespace = match includer {
            Some(includer) if target_namespace(file).is_empty() => includer.namespace,
            _ => target_namespace(file),
        };
        let is_same = |part: &Part<'_>| std::ptr::addr_eq(part.file, file) && part.namespace == namespace;
        if let Some(known) = assembly.parts.iter().position(is_same) {
            return Ok(known);
        }
        let part = assembly.parts.len();
        assembly.parts.push(Part { file, namespace, head: includer.map_or(part, |includer| includer.head) });
        for site in assembly.root(part).parts() {
            match site.tag() {
                "include" | "redefine" => self.include(assembly, site)?,
                "override" if site.version.is_1_1() => self.include(assembly, site)?,
                "import" => self.import(assembly, site)?,
                _ => {}
            }
        }
        assembly.finished.push(part);
        Ok(part)
    }

    fn locate(&self, from: &File<'_>, node: Node<'_, '_>) -> Result<PathBuf, Unresolved> {
        let (location, name) = (node.attribute("schemaLocation"), node.attribute("namespace"));
        self.resolver.locate(Reference { base: &from.path, location, name })
    }

    fn include(&mut self, assembly: &mut Assembly<'a>, site: Site<'a>) -> Result<(), Error> {
        let Part { file: from, namespace, .. } = assembly.parts[site.part];
        let path = self.locate(from, site.node).map_err(|why| missing(from, site.node, &why))?;
        let file = self.files.read(&path)?;
        let part = self.add(assembly, file, Some(site.part))?;
        assembly.links.insert(site.id(), part);
        expect_namespace(from, site.node, &assembly.parts[part], namespace)
    }

    fn import(&mut self, assembly: &mut Assembly<'a>, site: Site<'a>) -> Result<(), Error> {
        let (from, namespace) = (assembly.parts[site.part].file, imported_namespace(site.node));
        let path = match self.locate(from, site.node) {
            Ok(path) => path,
            Err(why @ Unresolved::Changed { .. }) => return Err(missing(from, site.node, &why)),
            Err(_) if [XSD_NAMESPACE, XSI_NAMESPACE].contains(&namespace.as_str()) => return Ok(()),
            Err(why) => {
                assembly.unresolved.push((site, why));
                return Ok(());
            }
        };
        let file = self.files.read(&path)?;
        let part = self.add(assembly, file, None)?;
        expect_namespace(from, site.node, &assembly.parts[part], namespace)
    }

    /// Fails on an import whose document is not at hand: not given, not built in, and not imported from elsewhere.
    pub(super) fn settle_imports(&mut self, assembly: &mut Assembly<'a>, given: &[&File<'_>]) -> Result<(), Error> {
        for (site, why) in std::mem::take(&mut assembly.unresolved) {
            let namespace = imported_namespace(site.node);
            let mut loaded = assembly.parts.iter().filter(|part| part.namespace == namespace).map(|part| part.file);
            if namespace.as_str() == XML_NAMESPACE {
                if loaded.next().is_none() {
                    let built_in = self.files.built_in()?;
                    self.add(assembly, built_in, None)?;
                    assembly.index();
                }
            } else if let Some(location) = site.token("schemaLocation").filter(|location| !location.is_empty()) {
                let is_given = |file: &File<'_>| given.iter().any(|&given| std::ptr::addr_eq(given, file));
                if !loaded.any(|file| is_given(file) || file.path.file_name() == Path::new(location).file_name()) {
                    return Err(missing(assembly.parts[site.part].file, site.node, &why));
                }
            }
        }
        Ok(())
    }
}

fn missing(from: &File<'_>, node: Node<'_, '_>, why: &Unresolved) -> Error {
    let verb = node.tag_name().name();
    match node.attribute("schemaLocation") {
        Some(location) => from.error_at(node, format!("cannot {verb} {}: {why}", location.trim())),
        None => from.error_at(node, format!("{verb} needs a schemaLocation")),
    }
}

fn target_namespace(file: &File<'_>) -> Symbol {
    Symbol::new(file.xml.root_element().attribute("targetNamespace").unwrap_or_default())
}

pub(super) fn imported_namespace(import: Node<'_, '_>) -> Symbol {
    Symbol::new(import.attribute("namespace").unwrap_or_default())
}

fn expect_namespace(from: &File<'_>, node: Node<'_, '_>, part: &Part<'_>, expected: Symbol) -> Result<(), Error> {
    if part.namespace == expected {
        return Ok(());
    }
    let (verb, path, found) = (node.tag_name().name(), part.file.path.display(), part.namespace);
    let message = format!("cannot {verb} {path}: its targetNamespace is {found:?}; expected {expected:?}");
    Err(from.error_at(node, message))
}

impl<'a> Assembly<'a> {
    fn index(&mut self) {
        self.definitions.clear();
        self.shadowed.clear();
        self.overridden.clear();
        let mut by_head: Vec<usize> = (0..self.parts.len()).collect();
        by_head.sort_by_key(|&part| (!self.is_given(part), self.parts[part].head));
        for site in by_head.into_iter().flat_map(|part| self.root(part).parts()).collect::<Vec<_>>() {
            let Some(key) = self.key(site) else { continue };
            let first = *self.definitions.entry(key).or_insert(site);
            if self.parts[first.part].head != self.parts[site.part].head {
                self.shadowed.insert(site.id());
            }
        }
        for site in self.finished.iter().flat_map(|&part| self.root(part).parts()).collect::<Vec<_>>() {
            match site.tag() {
                "redefine" => self.redefine(site),
                "override" => self.apply_override(site),
                _ => {}
            }
        }
    }

    /// Whether the part is a given file, or is included by one.
    fn is_given(&self, part: usize) -> bool {
        self.given.contains(&self.parts[part].head)
    }

    fn redefine(&mut self, redefine: Site<'a>) {
        for site in redefine.parts() {
            if let Some(earlier) = self.key(site).and_then(|key| self.definitions.insert(key, site)) {
                self.replaced.insert(site.id(), earlier);
            }
        }
    }

    /// Replaces definitions of the overridden document, and of all that it includes.
    fn apply_override(&mut self, site: Site<'a>) {
        let mut reached = HashSet::new();
        let mut pending = Vec::from_iter(self.links.get(&site.id()));
        while let Some(&part) = pending.pop() {
            if reached.insert(part) {
                pending.extend(self.root(part).parts().filter_map(|link| self.links.get(&link.id())));
            }
        }
        for new in site.parts() {
            let Some(key) = self.key(new) else { continue };
            let home_of = |old: &Site<'a>| self.overridden.get(&old.id()).copied().unwrap_or(old.part);
            let Some(&old) = self.definitions.get(&key).filter(|old| reached.contains(&home_of(old))) else {
                self.shadowed.insert(new.id());
                continue;
            };
            self.overridden.insert(new.id(), home_of(&old));
            let redefined = std::iter::successors(Some(old), |old| self.replaced.get(&old.id()).copied());
            self.shadowed.extend(redefined.take(self.parts.len()).map(Site::id));
            self.definitions.insert(key, new);
        }
    }

    /// Whether this child of an `xs:override` has found no definition to replace, so that it has no effect.
    pub(super) fn overrides_nothing(&self, site: Site<'a>) -> bool {
        site.parent().is_some_and(|parent| parent.is("override")) && !self.overridden.contains_key(&site.id())
    }

    /// The `xs:schema` whose defaults hold at `site`. What overrides a definition takes those of that definition.
    pub(in crate::validate::xsd) fn defaults(&self, site: Site<'a>) -> Site<'a> {
        if self.overridden.is_empty() {
            return self.root(site.part);
        }
        let mut outer = std::iter::successors(Some(site), |outer| outer.parent());
        self.root(outer.find_map(|outer| self.overridden.get(&outer.id()).copied()).unwrap_or(site.part))
    }

    /// The namespace that the XPath at `site` gives to names of elements without a prefix.
    pub(in crate::validate::xsd) fn xpath_namespace(&self, site: Site<'a>) -> Symbol {
        match site.token("xpathDefaultNamespace").or_else(|| self.defaults(site).token("xpathDefaultNamespace")) {
            None | Some("##local") => Symbol::EMPTY,
            Some("##targetNamespace") => self.parts[site.part].namespace,
            Some("##defaultNamespace") => Symbol::new(site.node.default_namespace().unwrap_or_default()),
            Some(namespace) => Symbol::new(namespace),
        }
    }

    /// All elements of all parts, but those that a `vc:` attribute excludes.
    pub(super) fn sites(&self) -> impl Iterator<Item = Site<'a>> {
        (0..self.parts.len()).flat_map(|part| self.root(part).descendants())
    }

    pub(in crate::validate::xsd) fn root(&self, part: usize) -> Site<'a> {
        Site { part, node: self.parts[part].file.xml.root_element(), version: self.version }
    }

    /// The top-level definitions in the order in which they are written, redefinitions among them.
    pub(in crate::validate::xsd) fn top_level(&self) -> impl Iterator<Item = Site<'a>> {
        let written = (0..self.parts.len()).flat_map(|part| self.root(part).parts());
        let opened = written.flat_map(|site| {
            let replaces = matches!(site.tag(), "redefine" | "override");
            std::iter::once(site).chain(site.parts().take_while(move |_| replaces))
        });
        opened.filter(|site| Kind::of(site.node).is_some() && !self.shadowed.contains(&site.id()))
    }

    pub(in crate::validate::xsd) fn key(&self, site: Site<'a>) -> Option<Key<'a>> {
        Some((Kind::of(site.node)?, self.parts[site.part].namespace, site.token("name")?))
    }

    /// The namespace and local part of a qualified name written at `site`.
    pub(in crate::validate::xsd) fn resolve(&self, site: Site<'a>, written: &'a str) -> Option<(Symbol, &'a str)> {
        let (prefix, local) = written.split_once(':').unwrap_or(("", written));
        let (namespace, part) = (site.namespace_of(prefix)?, &self.parts[site.part]);
        let is_adopted = namespace.is_empty() && target_namespace(part.file).is_empty();
        Some((if is_adopted { part.namespace } else { namespace }, local))
    }

    pub(in crate::validate::xsd) fn error_at(&self, site: Site<'a>, message: impl Into<String>) -> Error {
        self.parts[site.part].file.error_at(site.node, message)
    }

    /// The error for what breaks a rule of the standard.
    pub(in crate::validate::xsd) fn invalid(&self, site: Site<'a>, reason: impl std::fmt::Display) -> Error {
        self.error_at(site, format!("the XSD is not valid: {reason}"))
    }

    /// Whether the two define nothing differently, so that they can be one schema. What one of them has only imported
    /// does not count, if one of the `given` schemas defines it.
    pub(super) fn agrees_with(&self, other: &Self, given: &[Self]) -> bool {
        let is_imported = |assembly: &Self, site: &Site<'a>| {
            let head = assembly.parts[assembly.parts[site.part].head].file;
            given.iter().all(|one| !std::ptr::addr_eq(one.parts[0].file, head))
        };
        let is_given =
            |key| given.iter().any(|one| one.definitions.get(key).is_some_and(|site| one.is_given(site.part)));
        self.definitions.iter().all(|(key, own)| {
            other.definitions.get(key).is_none_or(|its| {
                its.node == own.node || ((is_imported(self, own) || is_imported(other, its)) && is_given(key))
            })
        })
    }

    pub(super) fn holds(&self, file: &File<'_>) -> bool {
        self.parts.iter().any(|part| std::ptr::addr_eq(part.file, file) && part.namespace == target_namespace(file))
    }

    /// Whether it includes this file, which has no namespace, into a namespace of its own.
    pub(super) fn adopts(&self, file: &File<'_>) -> bool {
        self.parts.iter().any(|part| std::ptr::addr_eq(part.file, file) && part.namespace != target_namespace(file))
    }
}
