//! OASIS XML catalogs: they map a URL, a namespace or a public identifier to a local file.

use std::path::{Component, Path, PathBuf};

use roxmltree::Node;
use typed_arena::Arena;

use crate::error::Error;
use crate::input::xml::schema_files::{File, Files, local_path, xml_bases};

const CATALOG_NAMESPACE: &str = "urn:oasis:names:tc:entity:xmlns:xml:catalog";

/// How an entry compares with a name. An earlier kind wins over a later one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Whole,
    Start,
    End,
}

#[derive(Debug)]
struct Entry {
    /// The position of its catalog among all that were read.
    catalog: usize,
    fit: Fit,
    name: String,
    base: PathBuf,
    target: String,
}

pub(super) struct Mapped {
    pub path: PathBuf,
    /// The folder that the catalog chose, if the name picks the file in it.
    pub rewritten_into: Option<PathBuf>,
}

/// The entries of the given catalogs and of those that they lead to.
#[derive(Debug, Default)]
pub(super) struct Catalog {
    files: Vec<PathBuf>,
    entries: Vec<Entry>,
}

impl Catalog {
    pub(super) fn load(paths: &[PathBuf]) -> Result<Self, Error> {
        let (texts, parsed) = (Arena::new(), Arena::new());
        let (mut files, mut catalog) = (Files::new(&texts, &parsed), Self::default());
        paths.iter().try_for_each(|path| catalog.add(path, &mut files))?;
        Ok(catalog)
    }

    fn add(&mut self, path: &Path, files: &mut Files<'_>) -> Result<(), Error> {
        let file = files.read(path)?;
        if self.files.contains(&file.path) {
            return Ok(());
        }
        let (catalog, root) = (self.files.len(), file.xml.root_element());
        self.files.push(file.path.clone());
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
            self.entries.push(Entry {
                catalog,
                fit,
                name: normalized(required(name)?),
                base,
                target: required(target)?.to_owned(),
            });
        }
        Ok(())
    }

    pub(super) fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// The folders that the entries lead into.
    pub(super) fn mapped_folders(&self) -> impl Iterator<Item = PathBuf> {
        let targets = self.entries.iter().filter_map(|entry| local_path(&entry.base, &entry.target));
        targets.filter_map(|file| local_path(&file, ".")).collect::<hashbrown::HashSet<_>>().into_iter()
    }

    pub(super) fn own_folders(&self) -> impl Iterator<Item = PathBuf> {
        self.files.iter().filter_map(|file| local_path(file, "."))
    }

    /// The local file that a URL, a namespace or a public identifier is mapped to.
    pub(super) fn resolve(&self, name: &str) -> Option<Mapped> {
        let name = normalized(name);
        let fitting = self.entries.iter().filter_map(|entry| match entry.fit {
            Fit::Whole => (name == entry.name).then_some((entry, "")),
            Fit::Start => name.strip_prefix(&entry.name).filter(|rest| !leads_up(rest)).map(|rest| (entry, rest)),
            Fit::End => name.ends_with(&entry.name).then_some((entry, "")),
        });
        let (entry, rest) =
            fitting.min_by_key(|(entry, _)| (entry.catalog, entry.fit, std::cmp::Reverse(entry.name.len())))?;
        // Without `./`, a rest that starts with a slash would be absolute after an empty prefix.
        let target = if entry.target.is_empty() { "./" } else { &entry.target };
        let folder = local_path(&local_path(&entry.base, target)?, ".").filter(|_| !rest.is_empty());
        Some(Mapped { path: local_path(&entry.base, &format!("{target}{rest}"))?, rewritten_into: folder })
    }
}

/// A public identifier may be broken over lines.
fn normalized(name: &str) -> String {
    name.split_ascii_whitespace().collect::<Vec<_>>().join(" ")
}

/// Whether the rest of a rewritten name would lead out of the folder that the catalog has chosen.
fn leads_up(rest: &str) -> bool {
    let path = local_path(Path::new(""), &format!("./{rest}"));
    path.is_none_or(|path| path.components().any(|component| component == Component::ParentDir))
}

/// What the references of an entry are relative to, after each `xml:base` around it.
fn base_of(file: &File<'_>, entry: Node<'_, '_>) -> Option<PathBuf> {
    xml_bases(entry).into_iter().try_fold(file.path.clone(), |base, inner| local_path(&base, inner))
}
