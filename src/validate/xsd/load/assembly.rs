//! Gathers the documents of one schema by following includes, redefines and imports, and indexes what they define.
//!
//! A document that cannot be found is an error, and every import of a namespace is loaded, not only the first.

use std::path::{Path, PathBuf};

use hashbrown::{HashMap, HashSet};
use roxmltree::{Node, NodeId};

use super::syntax::{Kind, Site, XSD_NAMESPACE, parts_of};
use crate::error::Error;
use crate::input::xml::{File, Files, Reference, Resolver, Unresolved};
use crate::model::{Symbol, XML_NAMESPACE, XSI_NAMESPACE};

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
    pub parts: Vec<Part<'a>>,
    pub definitions: HashMap<Key<'a>, Site<'a>>,
    /// For each child of an `xs:redefine`, the definition that it replaces.
    pub replaced: HashMap<(usize, NodeId), Site<'a>>,
    /// The part that each include and redefine brings in.
    pub(super) links: HashMap<(usize, NodeId), usize>,
    /// Definitions that an earlier import has made already, as when two copies of one schema are imported.
    pub(super) shadowed: HashSet<(usize, NodeId)>,
    /// The parts, each after all that it includes or redefines.
    finished: Vec<usize>,
    unresolved: Vec<(Site<'a>, Unresolved)>,
}

/// Follows the references between documents.
pub(super) struct Gatherer<'a, 'g> {
    pub files: &'g mut Files<'a>,
    pub resolver: &'g Resolver,
}

impl<'a> Gatherer<'a, '_> {
    /// The schema of the given files. [`Gatherer::settle_imports`] says whether it is complete.
    pub(super) fn gather(&mut self, given: &[&'a File<'a>]) -> Result<Assembly<'a>, Error> {
        let mut assembly = Assembly::default();
        for file in given {
            self.add(&mut assembly, file, None)?;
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
        for node in parts_of(root) {
            match node.tag_name().name() {
                "include" | "redefine" => self.include(assembly, Site { part, node })?,
                "import" => self.import(assembly, Site { part, node })?,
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
                    let built_in = self.files.parse(Path::new("xml.xsd"), include_str!("xml.xsd"))?;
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
        let mut by_head: Vec<usize> = (0..self.parts.len()).collect();
        by_head.sort_by_key(|&part| self.parts[part].head);
        for site in by_head.into_iter().flat_map(|part| self.root(part).parts()).collect::<Vec<_>>() {
            let Some(key) = self.key(site) else { continue };
            let first = *self.definitions.entry(key).or_insert(site);
            if self.parts[first.part].head != self.parts[site.part].head {
                self.shadowed.insert(site.id());
            }
        }
        let redefines = self.finished.iter().flat_map(|&part| self.root(part).parts_named("redefine"));
        for site in redefines.flat_map(Site::parts).collect::<Vec<_>>() {
            if let Some(earlier) = self.key(site).and_then(|key| self.definitions.insert(key, site)) {
                self.replaced.insert(site.id(), earlier);
            }
        }
    }

    pub(in crate::validate::xsd) fn root(&self, part: usize) -> Site<'a> {
        Site { part, node: self.parts[part].file.xml.root_element() }
    }

    /// The top-level definitions in the order in which they are written, redefinitions among them.
    pub(in crate::validate::xsd) fn top_level(&self) -> impl Iterator<Item = Site<'a>> {
        let written = (0..self.parts.len()).flat_map(|part| self.root(part).parts());
        let opened =
            written.flat_map(|site| std::iter::once(site).chain(site.parts().filter(move |_| site.is("redefine"))));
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

    /// Whether the two define nothing differently, so that they can be one schema.
    pub(super) fn agrees_with(&self, other: &Self) -> bool {
        let agrees =
            |(key, own): (&Key<'a>, &Site<'a>)| other.definitions.get(key).is_none_or(|its| its.node == own.node);
        self.definitions.iter().all(agrees)
    }

    pub(super) fn holds(&self, file: &File<'_>) -> bool {
        self.parts.iter().any(|part| std::ptr::addr_eq(part.file, file) && part.namespace == target_namespace(file))
    }
}
