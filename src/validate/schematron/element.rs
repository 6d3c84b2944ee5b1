//! The elements of a schema, with includes followed and the parameters of an abstract pattern filled in.

use std::borrow::Cow;
use std::cell::RefCell;
use std::path::{Path, PathBuf};

use roxmltree::Node;
use typed_arena::Arena;

use crate::error::{Error, Mistake};
use crate::input::xml::{File, Files, Resolver, Unresolved, xml_bases};
use crate::model::{Name, NodeKind, Origin, Tree};
use crate::xpath::is_name_char;

pub(super) const XINCLUDE_NAMESPACE: &str = "http://www.w3.org/2001/XInclude";
pub(super) const SCHEMATRON_NAMESPACE: &str = "http://purl.oclc.org/dsdl/schematron";
pub(super) const XSLT_NAMESPACE: &str = "http://www.w3.org/1999/XSL/Transform";
/// Each of these would change what is checked.
const UNSUPPORTED_ATTRIBUTES: [&str; 10] = [
    "documents",
    "visit-each",
    "from",
    "when",
    "composite",
    "collation",
    "default-collation",
    "xpath-default-namespace",
    "expand-text",
    "use-when",
];
/// Schematron 1.5 and 1.6.
pub(super) const OLD_NAMESPACE: &str = "http://www.ascc.net/xml/schematron";
/// Passing over one of these would leave something unchecked.
const CHECKING_ELEMENTS: [&str; 6] = ["pattern", "rule", "assert", "report", "include", "extends"];
/// Includes, extensions or instructions within one another.
const MOST_DEPTH: usize = 64;

/// Reads the files of one schema.
pub(super) struct Reader<'a> {
    files: RefCell<Files<'a>>,
    paths: RefCell<Vec<PathBuf>>,
    resolver: Resolver,
}

impl<'a> Reader<'a> {
    pub(super) fn new(texts: &'a Arena<String>, parsed: &'a Arena<File<'a>>, resolver: &Resolver) -> Self {
        Self { files: RefCell::new(Files::new(texts, parsed)), paths: RefCell::default(), resolver: resolver.clone() }
    }

    pub(super) fn root(&self, path: &Path) -> Result<Element<'a, 'static>, Error> {
        let file = self.files.borrow_mut().read(path).map_err(|error| match error {
            Error::Schema(mistake) => Error::Rules(mistake),
            other => other,
        })?;
        Ok(self.root_of(file))
    }

    /// The root element of a schema that is no file of its own. Its references are relative to `path`.
    pub(super) fn root_of_text(&self, path: &Path, text: &'a str) -> Result<Element<'a, 'static>, Error> {
        Ok(self.root_of(self.files.borrow().parse(path, text)?))
    }

    fn root_of(&self, file: &'a File<'a>) -> Element<'a, 'static> {
        let mut paths = self.paths.borrow_mut();
        if !paths.contains(&file.path) {
            paths.push(file.path.clone());
        }
        Element { file, node: file.xml.root_element(), params: &[], depth: 0 }
    }

    /// The root element of the file that a reference in `from` names.
    pub(super) fn referred(&self, from: &Element<'a, '_>, reference: &str) -> Result<Element<'a, 'static>, String> {
        let path = self.locate(from, reference).map_err(|why| format!("cannot read {reference}: {why}"))?;
        self.root(&path).map_err(|error| error.to_string())
    }

    /// The file that a reference in `from` names, under each `xml:base` around it.
    pub(super) fn locate(&self, from: &Element<'a, '_>, reference: &str) -> Result<PathBuf, Unresolved> {
        if reference.is_empty() {
            return Ok(from.file.path.clone());
        }
        self.resolver.locate_below(&from.file.path, &xml_bases(from.node), reference)
    }

    /// What the `href` of an element names: a file's root element, or after `#` the element with that id.
    pub(super) fn follow<'p>(&self, link: &Element<'a, 'p>) -> Result<Element<'a, 'p>, Error> {
        link.check_attributes()?;
        let href = link.required("href")?;
        let (reference, id) = href.split_once('#').map_or((&*href, None), |(file, id)| (file, Some(id)));
        let root = self.referred(link, reference).map_err(|message| link.mistake(message))?;
        let node = root.node.descendants().find(|node| id.is_none() || node.attribute("id") == id);
        let node = node.ok_or_else(|| link.mistake(format!("{href} names no element; check the id after #")))?;
        link.deeper(Element { node, ..root })
    }

    /// The Schematron and XSLT elements in `parent`, with each include replaced by what it names. Elements of other
    /// namespaces are documentation, and are skipped.
    pub(super) fn children<'p>(&self, parent: &Element<'a, 'p>) -> Result<Vec<Element<'a, 'p>>, Error> {
        let mut children = Vec::new();
        for mut child in self.nodes(parent)? {
            if child.kind() == Kind::Foreign {
                child.check_namespace()?;
                continue;
            }
            while child.kind() == Kind::Sch("include") {
                let included = self.follow(&child)?;
                if included.kind() == Kind::Foreign {
                    return Err(child.mistake(format!("{} is neither ISO Schematron nor XSLT", included.tag())));
                }
                child = included;
            }
            match child.kind() {
                Kind::Sch("extends") if child.has("href") => children.extend(self.children(&self.follow(&child)?)?),
                Kind::Xsl("include" | "import") => children.extend(self.children(&self.follow(&child)?)?),
                Kind::Sch("schema") | Kind::Xsl("stylesheet" | "transform") => children.extend(self.children(&child)?),
                Kind::Sch("title" | "p") => {}
                _ => children.push(child),
            }
        }
        Ok(children)
    }

    pub(super) fn paths(&self) -> Vec<PathBuf> {
        self.paths.borrow().clone()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind<'a> {
    Sch(&'a str),
    Xsl(&'a str),
    XInclude,
    /// An element of another namespace, or no element.
    Foreign,
}

/// A parameter of an abstract pattern.
pub(super) struct Param {
    pub name: String,
    pub value: String,
}

#[derive(Clone, Copy)]
pub(super) struct Element<'a, 'p> {
    pub file: &'a File<'a>,
    pub node: Node<'a, 'a>,
    pub params: &'p [Param],
    depth: usize,
}

impl<'a, 'p> Element<'a, 'p> {
    pub(super) fn kind(&self) -> Kind<'a> {
        match self.node.tag_name().namespace() {
            Some(SCHEMATRON_NAMESPACE) => Kind::Sch(self.node.tag_name().name()),
            Some(XSLT_NAMESPACE) => Kind::Xsl(self.node.tag_name().name()),
            Some(XINCLUDE_NAMESPACE) if self.node.tag_name().name() == "include" => Kind::XInclude,
            _ => Kind::Foreign,
        }
    }

    /// Its name, for a message.
    pub(super) fn tag(&self) -> String {
        let prefix = match self.kind() {
            Kind::Xsl(_) => "xsl:",
            Kind::XInclude => "xi:",
            Kind::Sch(_) | Kind::Foreign => "",
        };
        format!("<{prefix}{}>", self.node.tag_name().name())
    }

    /// The elements and texts in it.
    pub(super) fn nodes(&self) -> impl Iterator<Item = Self> + use<'a, 'p> {
        let parent = *self;
        self.node.children().filter(|node| node.is_element() || node.is_text()).map(move |node| parent.at(node))
    }

    /// Whether it lies in the text of an assertion or a diagnostic, where any markup may stand.
    pub(super) fn is_in_message(&self) -> bool {
        self.node.ancestors().any(|node| matches!(self.at(node).kind(), Kind::Sch("assert" | "report" | "diagnostic")))
    }

    /// Another node of the same file.
    pub(super) fn at(&self, node: Node<'a, 'a>) -> Self {
        Self { node, ..*self }
    }

    /// `other`, as a part of this element.
    pub(super) fn deeper(&self, other: Element<'a, '_>) -> Result<Self, Error> {
        if self.depth == MOST_DEPTH {
            return Err(self
                .mistake(format!("{} leads back to itself, or lies more than {MOST_DEPTH} levels deep", self.tag())));
        }
        Ok(Self { file: other.file, node: other.node, params: self.params, depth: self.depth + 1 })
    }

    pub(super) fn with_params<'q>(&self, params: &'q [Param]) -> Element<'a, 'q> {
        Element { file: self.file, node: self.node, params, depth: self.depth }
    }

    pub(super) fn has(&self, attribute: &str) -> bool {
        self.node.has_attribute(attribute)
    }

    pub(super) fn attribute(&self, name: &str) -> Option<Cow<'a, str>> {
        self.node.attribute(name).map(|value| self.filled(value))
    }

    pub(super) fn required(&self, name: &str) -> Result<Cow<'a, str>, Error> {
        self.attribute(name).ok_or_else(|| self.mistake(format!("{} needs the attribute {name}", self.tag())))
    }

    /// An attribute that holds a name or a keyword.
    pub(super) fn word(&self, name: &str) -> Option<String> {
        self.attribute(name).map(|value| value.trim().to_owned()).filter(|word| !word.is_empty())
    }

    pub(super) fn required_word(&self, name: &str) -> Result<String, Error> {
        Ok(self.required(name)?.trim().to_owned())
    }

    pub(super) fn is_abstract(&self) -> bool {
        matches!(self.word("abstract").as_deref(), Some("true" | "1"))
    }

    /// `None` for an element.
    pub(super) fn text(&self) -> Option<Cow<'a, str>> {
        self.node.text().filter(|_| self.node.is_text()).map(|text| self.filled(text))
    }

    /// With its value in place of each `$parameter`.
    fn filled(&self, text: &'a str) -> Cow<'a, str> {
        if self.params.is_empty() {
            return text.into();
        }
        let mut pieces = text.split('$');
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let name = &piece[..piece.find(|character| !is_name_char(character)).unwrap_or(piece.len())];
            // A sentence may end right after a name.
            let named = |name: &str| self.params.iter().find(|param| param.name == name);
            match named(name).or_else(|| named(name.trim_end_matches('.'))) {
                Some(param) => filled.extend([&param.value, &piece[param.name.len()..]]),
                None => filled.extend(["$", piece]),
            }
        }
        filled.into()
    }

    /// A forgotten prefix must not turn an assertion into a remark.
    fn check_namespace(&self) -> Result<(), Error> {
        let name = self.node.tag_name();
        if CHECKING_ELEMENTS.contains(&name.name()) && matches!(name.namespace(), None | Some("" | OLD_NAMESPACE)) {
            let problem = format!("{} would not run; put it in the namespace {SCHEMATRON_NAMESPACE}", self.tag());
            return Err(self.mistake(problem));
        }
        Ok(())
    }

    /// Refuses an unsupported attribute on it or around it. It is called only for what an active rule needs.
    pub(super) fn ensure_supported(&self) -> Result<(), Error> {
        self.node.ancestors().try_for_each(|node| self.at(node).check_attributes())
    }

    /// As [`Self::ensure_supported`], and for all that it holds.
    pub(super) fn ensure_supported_throughout(&self) -> Result<(), Error> {
        self.ensure_supported()?;
        self.node.descendants().try_for_each(|node| self.at(node).check_attributes())
    }

    fn check_attributes(&self) -> Result<(), Error> {
        if self.kind() == Kind::Foreign {
            return Ok(());
        }
        match self
            .node
            .attributes()
            .filter(|attribute| attribute.namespace().is_none())
            .map(|attribute| attribute.name())
            .find(|name| UNSUPPORTED_ATTRIBUTES.contains(name))
        {
            Some(attribute) => {
                Err(self.mistake(format!("the attribute {attribute} of {} is not supported", self.tag())))
            }
            None => Ok(()),
        }
    }

    pub(super) fn unsupported(&self, place: &str) -> Error {
        self.mistake(format!("{} is not supported in {place}", self.tag()))
    }

    pub(super) fn mistake(&self, message: impl Into<String>) -> Error {
        self.mistake_at(self.node.range().start, message)
    }

    pub(super) fn mistake_in(&self, attribute: &str, message: impl std::fmt::Display) -> Error {
        let start = self.node.attribute_node(attribute).map_or(self.node.range().start, |found| found.range().start);
        self.mistake_at(start, format!("in {attribute} of {}: {message}", self.tag()))
    }

    fn mistake_at(&self, byte: usize, message: impl Into<String>) -> Error {
        Error::Rules(Mistake::at(&self.file.path, self.file.xml.text_pos_at(byte).row.into(), message))
    }
}

/// A document that holds what `parent` holds.
pub(super) fn content_as_tree(parent: Node<'_, '_>) -> Tree {
    let (mut tree, mut open) = (Tree::default(), vec![parent]);
    for node in parent.descendants().skip(1) {
        while open.pop_if(|outer| node.parent() != Some(*outer)).is_some() {
            tree.close();
        }
        let name = |namespace: Option<&str>, local| {
            let namespace = namespace.unwrap_or_default();
            Name::new(namespace, node.lookup_prefix(namespace).unwrap_or_default(), local)
        };
        if node.is_element() {
            tree.open(name(node.tag_name().namespace(), node.tag_name().name()), Origin::UNKNOWN);
            for attribute in node.attributes() {
                let name = name(attribute.namespace(), attribute.name());
                tree.add_value(NodeKind::Attribute, name, attribute.value(), Origin::UNKNOWN);
            }
            open.push(node);
        } else if node.is_text() {
            tree.add_text(node.text().unwrap_or_default(), Origin::UNKNOWN);
        }
    }
    for _ in 1..open.len() {
        tree.close();
    }
    tree
}
