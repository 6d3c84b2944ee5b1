//! All the XSDs of a run, among which a document's root element picks.

use std::path::{Path, PathBuf};

use super::XSD_NAMESPACE;
use super::content::in_namespace;
use super::load::{OpenRoot, load};
use super::schema::Schema;
use crate::error::Error;
use crate::input::xml::Resolver;
use crate::model::finding::Finding;
use crate::model::message::{Message, message};
use crate::model::wording::{listed, suggestion};
use crate::model::{Name, Tree, XsdVersion};

/// The schemas that the given XSDs make. XSDs that define nothing differently are one schema.
pub(crate) struct Schemas(Vec<Schema>);

impl Schemas {
    /// Reads only local files. The resolver finds those that includes and imports name. A schema is read as XSD 1.1
    /// if it uses any of that.
    pub(crate) fn load(files: &[PathBuf], resolver: &Resolver) -> Result<Self, Error> {
        Self::load_as(None, files, None, resolver)
    }

    /// As [`Self::load`], unless a `version` decides how the schemas are read.
    pub(crate) fn load_as(
        version: Option<XsdVersion>,
        files: &[PathBuf],
        open_root: Option<&OpenRoot>,
        resolver: &Resolver,
    ) -> Result<Self, Error> {
        load(files, open_root, resolver, version).map(Self)
    }

    /// Whether some value must name an unparsed entity of its document.
    pub(crate) fn have_entities(&self) -> bool {
        self.0.iter().any(|schema| schema.model.has_entities)
    }

    /// Notes on what the schemas say and no check uses.
    pub(crate) fn remarks(&self) -> impl Iterator<Item = &String> {
        self.0.iter().flat_map(|schema| &schema.remarks)
    }

    /// The warnings about keys that check nothing.
    pub(crate) fn idle_keys(&self) -> impl Iterator<Item = &Finding> {
        self.0.iter().filter_map(|schema| schema.idle_keys.as_ref())
    }

    /// The elements that can be a root, those of the first given file first. The names have no prefix.
    pub(crate) fn roots(&self) -> Vec<Name> {
        let mut seen = hashbrown::HashSet::new();
        let globals = self.0.iter().flat_map(|schema| schema.model.globals().into_iter().map(|id| &schema.model[id]));
        globals
            .filter(|element| !element.is_abstract && seen.insert(element.name))
            .map(|element| element.name)
            .collect()
    }

    /// The roots that are meant as such: those that `wanted` names, or else those that no other element holds.
    pub(crate) fn likely_roots(&self, wanted: Option<&str>) -> Vec<Name> {
        match wanted {
            Some(wanted) => self.roots().into_iter().filter(|&root| is_named(root, wanted)).collect(),
            None => self.0.iter().flat_map(Schema::likely_roots).collect(),
        }
    }

    /// The schema for a root element with these namespace declarations, or why there is none. `wanted` is the name
    /// that the root must have: a local name, or `{namespace}name`.
    pub(crate) fn for_root(&self, name: Name, declarations: &[Name], wanted: Option<&str>) -> Result<&Schema, Message> {
        if let Some(wanted) = wanted.filter(|wanted| !is_named(name, wanted)) {
            return Err(message!("the root is {}, {}; expected {}", name, in_namespace(name.namespace()), wanted));
        }
        if let Some([one, other]) = self.two_declaring(name) {
            let (one, other) = (one.display(), other.display());
            return Err(message!("both {} and {} declare the root {}; give only one of them", one, other, name));
        }
        let declaring = self.0.iter().find(|schema| declaring_file(schema, name).is_some());
        declaring.ok_or_else(|| self.no_match(name, declarations))
    }

    /// Two files that each have their own declaration of this root.
    pub(crate) fn two_declaring(&self, root: Name) -> Option<[&Path; 2]> {
        let mut files = self.0.iter().filter_map(|schema| declaring_file(schema, root));
        let first = files.next()?;
        Some([first, files.find(|&other| other != first)?])
    }

    /// The one schema that defines the type which an undeclared root names by `xsi:type`. A built-in type says nothing
    /// about the document, and a declared namesake shows that the root's namespace is wrong.
    pub(crate) fn for_typed_root(&self, tree: &Tree, wanted: Option<&str>) -> Option<&Schema> {
        let root = tree.root_element().filter(|&root| wanted.is_none_or(|wanted| is_named(tree.name(root), wanted)))?;
        if self.roots().iter().any(|declared| declared.local() == tree.name(root).local()) {
            return None;
        }
        let defines = |schema: &&Schema| {
            let named = tree.attribute(root, schema.xsi_type).and_then(|named| schema.instance_type(tree, named));
            named.and_then(|id| schema.model[id].name).is_some_and(|name| name.namespace().as_str() != XSD_NAMESPACE)
        };
        let mut defining = self.0.iter().filter(defines);
        defining.next().filter(|_| defining.next().is_none())
    }

    /// Has libxml2 see every element from now on.
    #[cfg(test)]
    pub(crate) fn learn_no_structures(&self) {
        for schema in &self.0 {
            schema.spare_structures.is_off.store(true, std::sync::atomic::Ordering::Relaxed);
        }
    }

    fn no_match(&self, name: Name, declarations: &[Name]) -> Message {
        let (roots, found) = (self.roots(), in_namespace(name.namespace()));
        let namesakes: Vec<Name> = roots.iter().copied().filter(|root| root.local() == name.local()).collect();
        if namesakes.is_empty() {
            let choices =
                Message::suggestion(name.local().as_str(), "declared", roots.iter().map(|root| root.qualified()));
            let mut namespaces: Vec<_> = roots.iter().map(|root| root.namespace()).collect();
            namespaces.dedup();
            let elsewhere = match namespaces.is_empty() || namespaces.contains(&name.namespace()) {
                true => String::new(),
                false => format!(", whose elements are {}", listed(namespaces.into_iter().map(in_namespace))),
            };
            return message!("the root {}, {}, is not declared in the XSD{}{}", name, found, elsewhere, choices);
        }
        let expected: Vec<String> = namesakes.iter().map(|root| in_namespace(root.namespace())).collect();
        let is_unused = |declared: &&Name| {
            !declared.prefix().is_empty() && namesakes.iter().any(|root| root.namespace() == declared.namespace())
        };
        let unused = declarations.iter().find(is_unused).map(|declared| {
            let (namespace, prefix) = (declared.namespace(), declared.prefix());
            format!(
                "; {namespace} is declared for the prefix {prefix}, but the root does not use it: write {prefix}:{}",
                name.local()
            )
        });
        message!("the root {} is {}; expected it {}{}", name, found, expected.join(" or "), unused.unwrap_or_default())
    }

    /// Whether `wanted`, as [`Schemas::for_root`] takes it, names a root; if not, the message.
    pub(crate) fn check_root_name(&self, wanted: &str) -> Result<(), String> {
        let roots = self.roots();
        if roots.iter().any(|&root| is_named(root, wanted)) {
            return Ok(());
        }
        let choices = suggestion(wanted, "declared", roots.iter().map(|root| root.qualified()));
        Err(format!("the XSD declares no root element {wanted}{choices}"))
    }
}

fn declaring_file(schema: &Schema, name: Name) -> Option<&Path> {
    let part = schema.model[schema.model.global_element(name)?].global_in?;
    Some(&schema.model.files[part])
}

/// A prefix in `wanted` says nothing, since no declaration goes with it.
fn is_named(name: Name, wanted: &str) -> bool {
    match wanted.strip_prefix('{').and_then(|rest| rest.split_once('}')) {
        Some(expanded) => expanded == (name.namespace().as_str(), name.local().as_str()),
        None => wanted.rsplit(':').next() == Some(name.local().as_str()),
    }
}
