//! The files that a stylesheet is made of, and the version of XSLT that they ask for.
//!
//! libxslt runs a 2.0 stylesheet wrongly and reports success, so the version is determined here, before an engine sees
//! it.

use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use roxmltree::Node;
use typed_arena::Arena;

use super::grammar::{self, NAMESPACE, Names};
use crate::error::{Error, Mistake};
use crate::input::xml::Files;
use crate::input::xml::local_path;
use crate::model::XML_NAMESPACE;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub(super) struct Modules {
    /// The paths as the user would write them. The first is the main stylesheet.
    pub files: Vec<PathBuf>,
    /// The first place that asks for more than XSLT 1.0, with words that say so.
    pub later_version: Option<Mistake>,
    /// The first construct that XSLT 1.0 lacks. libxslt would silently ignore it.
    unknown: Option<Mistake>,
}

impl Modules {
    pub(super) fn find(sheet: &Path) -> Result<Self, Error> {
        let texts = Arena::new();
        let parsed = Arena::new();
        let mut files = Files::new(&texts, &parsed);
        let mut seen = hashbrown::HashSet::new();
        let mut modules = Self { files: vec![sheet.to_owned()], later_version: None, unknown: None };
        let mut next = 0;
        let mut names = Names::default();
        while let Some(path) = modules.files.get(next).cloned() {
            next += 1;
            let file = files.read(&path).map_err(|error| match error {
                Error::Schema(mistake) => Error::Stylesheet(mistake),
                other => other,
            })?;
            // Each module is read once. The engine reports a module that includes itself.
            if seen.insert(std::ptr::from_ref(file)) {
                modules.read(&path, file.xml.root_element())?;
                names.add(&path, file.xml.root_element());
            }
        }
        match modules.unknown.take().or_else(|| names.undeclared()) {
            Some(mistake) if modules.later_version.is_none() => Err(Error::Stylesheet(mistake)),
            _ => Ok(modules),
        }
    }

    fn read(&mut self, path: &Path, root: Node<'_, '_>) -> Result<(), Error> {
        let at = |node, message| grammar::mistake_at(path, node, message);
        let refuse = |node, message| Err(Error::Stylesheet(at(node, message)));
        if version(root).is_none() {
            let name = root.tag_name().name();
            let expected = format!("xsl:stylesheet with a version, in the namespace {NAMESPACE}");
            return refuse(root, format!("this is no stylesheet: its root element is {name}; expected {expected}"));
        }
        let mut versions = root.descendants().filter_map(|node| Some((node, version(node)?.trim())));
        if let Some((node, version)) = versions.find(|(_, text)| text.parse().is_ok_and(|number: f64| number >= 2.0)) {
            self.later_version.get_or_insert(at(node, format!("this stylesheet is XSLT {version}")));
        }
        if let Some((node, problem)) = root.descendants().find_map(|node| Some((node, grammar::problem(node)?))) {
            self.unknown.get_or_insert(at(node, format!("{problem}; if this is XSLT 2.0 or 3.0, say so with version")));
        }
        let is_link =
            |node: &Node<'_, '_>| ["include", "import"].iter().any(|&name| node.has_tag_name((NAMESPACE, name)));
        for (link, href) in root.children().filter(is_link).filter_map(|link| Some((link, link.attribute("href")?))) {
            let bases = [root, link].into_iter().filter_map(|node| node.attribute((XML_NAMESPACE, "base")));
            match bases.chain([href]).try_fold(path.to_owned(), |base, reference| local_path(&base, reference)) {
                Some(module) if module.is_file() => self.files.push(module),
                // Saxon says whether it is needed.
                _ if link.has_attribute("use-when") && self.later_version.is_some() => {}
                Some(module) => return refuse(link, format!("there is no file {}", module.display())),
                None => {
                    return refuse(link, format!("{}; save it beside this file, and name that copy", not_local(href)));
                }
            }
        }
        Ok(())
    }

    /// The name that the user knows a module by.
    pub(super) fn path_of(&self, url: &str) -> PathBuf {
        let path = local_path(Path::new(""), url).unwrap_or_else(|| url.into());
        let identity = path.canonicalize().ok();
        self.files.iter().find(|file| file.canonicalize().ok() == identity).cloned().unwrap_or(path)
    }
}

/// The version of XSLT that an element asks for. That of `xsl:output` is one of XML or HTML.
fn version<'a>(node: Node<'a, '_>) -> Option<&'a str> {
    match node.tag_name().namespace() {
        Some(NAMESPACE) if node.tag_name().name() == "output" => None,
        Some(NAMESPACE) => node.attribute("version"),
        _ => node.attribute((NAMESPACE, "version")),
    }
}

pub(super) fn url_of(path: &Path) -> String {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    format!("file://{}", percent_encode(path.as_os_str().as_encoded_bytes(), ESCAPED))
}

pub(super) fn not_local(url: &str) -> String {
    format!("{} is no local file, and a stylesheet cannot use the network", crate::model::wording::quoted(url))
}
