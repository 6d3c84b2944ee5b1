//! OASIS XML catalogs: they map the URL or the namespace of an import to a local file.

use std::path::{Path, PathBuf};

use roxmltree::Node;

use crate::error::Error;
use crate::input::xml::{File, Files, local_path};

const CATALOG_NAMESPACE: &str = "urn:oasis:names:tc:entity:xmlns:xml:catalog";

/// How an entry compares with a name. An earlier kind wins over a later one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Whole,
    Start,
    End,
}

struct Entry<'a> {
    /// The position of its catalog among all that were read.
    catalog: usize,
    fit: Fit,
    name: &'a str,
    base: PathBuf,
    target: &'a str,
}

/// The entries of the given catalogs and of those that they lead to.
pub(super) struct Catalog<'a> {
    read: Vec<&'a File<'a>>,
    entries: Vec<Entry<'a>>,
}

impl<'a> Catalog<'a> {
    pub(super) fn load(paths: &[PathBuf], files: &mut Files<'a>) -> Result<Self, Error> {
        let mut catalog = Self { read: Vec::new(), entries: Vec::new() };
        paths.iter().try_for_each(|path| catalog.add(path, files))?;
        Ok(catalog)
    }

    fn add(&mut self, path: &Path, files: &mut Files<'a>) -> Result<(), Error> {
        let file = files.read(path)?;
        if self.read.iter().any(|&read| std::ptr::eq(read, file)) {
            return Ok(());
        }
        let (catalog, root) = (self.read.len(), file.xml.root_element());
        self.read.push(file);
        if !root.has_tag_name((CATALOG_NAMESPACE, "catalog")) {
            let message = format!("this is no XML catalog: its root must be <catalog xmlns=\"{CATALOG_NAMESPACE}\">");
            return Err(file.error_at(root, message));
        }
        for node in root.descendants().filter(|node| node.tag_name().namespace() == Some(CATALOG_NAMESPACE)) {
            let Some(base) = base_of(file, node) else { continue };
            let kind = node.tag_name().name();
            let required =
                |name| node.attribute(name).ok_or_else(|| file.error_at(node, format!("{kind} needs {name}")));
            let (fit, name, target) = match kind {
                "uri" => (Fit::Whole, "name", "uri"),
                "system" => (Fit::Whole, "systemId", "uri"),
                "public" => (Fit::Whole, "publicId", "uri"),
                "rewriteURI" => (Fit::Start, "uriStartString", "rewritePrefix"),
                "rewriteSystem" => (Fit::Start, "systemIdStartString", "rewritePrefix"),
                "uriSuffix" => (Fit::End, "uriSuffix", "uri"),
                "systemSuffix" => (Fit::End, "systemIdSuffix", "uri"),
                "nextCatalog" | "delegateURI" | "delegateSystem" | "delegatePublic" => {
                    // The standard says to pass over a further catalog that cannot be had.
                    let next = local_path(&base, required("catalog")?).filter(|next| next.is_file());
                    next.map_or(Ok(()), |next| self.add(&next, files))?;
                    continue;
                }
                _ => continue,
            };
            self.entries.push(Entry { catalog, fit, name: required(name)?, base, target: required(target)? });
        }
        Ok(())
    }

    /// The local file that a URL or a namespace is mapped to.
    pub(super) fn resolve(&self, name: &str) -> Option<PathBuf> {
        let fitting = self.entries.iter().filter_map(|entry| match entry.fit {
            Fit::Whole => (name == entry.name).then_some((entry, "")),
            Fit::Start => name.strip_prefix(entry.name).map(|rest| (entry, rest)),
            Fit::End => name.ends_with(entry.name).then_some((entry, "")),
        });
        let (entry, rest) =
            fitting.min_by_key(|(entry, _)| (entry.catalog, entry.fit, std::cmp::Reverse(entry.name.len())))?;
        local_path(&entry.base, &format!("{}{rest}", entry.target))
    }
}

/// What the references of an entry are relative to, after each `xml:base` around it.
fn base_of(file: &File<'_>, entry: Node<'_, '_>) -> Option<PathBuf> {
    let bases: Vec<&str> =
        entry.ancestors().filter_map(|node| node.attribute((roxmltree::NS_XML_URI, "base"))).collect();
    bases.into_iter().rev().try_fold(file.path.clone(), |base, inner| local_path(&base, inner))
}
