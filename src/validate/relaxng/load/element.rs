//! Reads one element of the XML syntax, and checks its attributes and its content (section 3 of the specification).

use std::sync::LazyLock;

use regex::Regex;

use super::syntax::{RELAX_NG_NAMESPACE, Site};
use crate::error::Error;
use crate::model::XsdVersion;
use crate::model::wording::{did_you_mean, quoted};
use crate::model::{Name, Symbol, XML_NAMESPACE};
use crate::validate::datatypes::{Builtin, Primitive};

/// An element in the namespace of RELAX NG, with what it inherits.
#[derive(Clone, Copy)]
pub(super) struct Element<'a> {
    pub site: Site<'a>,
    /// The nearest `ns` attribute.
    pub namespace: &'a str,
    /// The nearest `datatypeLibrary` attribute of its own file.
    pub library: &'a str,
}

impl<'a> Element<'a> {
    pub(super) fn new(site: Site<'a>, namespace: &'a str, library: &'a str) -> Result<Self, Error> {
        let mut element = Self { site, namespace, library };
        let own: &[&str] = match element.tag() {
            "element" | "attribute" | "ref" | "parentRef" | "param" => &["name"],
            "define" => &["name", "combine"],
            "start" => &["combine"],
            "data" | "value" => &["type"],
            "externalRef" | "include" => &["href"],
            _ => &[],
        };
        for attribute in site.node.attributes() {
            match (attribute.namespace(), attribute.name()) {
                (None, "ns") => element.namespace = attribute.value(),
                (None, "datatypeLibrary") => element.library = library_uri(attribute.value(), site)?,
                (None, name) if own.contains(&name) => {}
                (None | Some(RELAX_NG_NAMESPACE), name) => {
                    let advice = did_you_mean(name, own.iter().copied().chain(["ns", "datatypeLibrary"]));
                    return Err(element.error(format!("<{}> cannot have the attribute {name}{advice}", element.tag())));
                }
                _ => {}
            }
        }
        Ok(element)
    }

    pub(super) fn tag(self) -> &'a str {
        self.site.node.tag_name().name()
    }

    pub(super) fn error(self, message: impl Into<String>) -> Error {
        self.site.error(message)
    }

    /// The error for an element that is none of those `expected` in its place.
    pub(super) fn unexpected(self, what: &str, expected: &[&str]) -> Error {
        let advice = did_you_mean(self.tag(), expected.iter().copied());
        self.error(format!("unexpected <{}>; expected {what}{advice}", self.tag()))
    }

    /// Its children in the namespace of RELAX NG. The others are annotations.
    pub(super) fn children(self) -> Result<Vec<Self>, Error> {
        let mut children = Vec::new();
        for node in self.site.node.children() {
            let site = Site { node, ..self.site };
            if node.tag_name().namespace() == Some(RELAX_NG_NAMESPACE) {
                children.push(Self::new(site, self.namespace, self.library)?);
            } else if node.is_text()
                && let text = node.text().unwrap_or_default().trim_ascii()
                && !text.is_empty()
            {
                return Err(self.error(format!("<{}> cannot hold the text {}", self.tag(), quoted(text))));
            }
        }
        Ok(children)
    }

    pub(super) fn expect_no_children(self) -> Result<(), Error> {
        match self.children()?.first() {
            Some(child) => Err(child.error(format!("<{}> must be empty, but holds <{}>", self.tag(), child.tag()))),
            None => Ok(()),
        }
    }

    /// The content of `value`, `param` or `name`, in which not even an annotation may stand.
    pub(super) fn text(self) -> Result<String, Error> {
        let children = || self.site.node.children();
        if let Some(child) = children().find(|child| child.is_element()) {
            return Err(self.error(format!("<{}> holds only text, not <{}>", self.tag(), child.tag_name().name())));
        }
        Ok(children().filter(|child| child.is_text()).filter_map(|child| child.text()).collect())
    }

    pub(super) fn attribute(self, name: &str) -> Option<&'a str> {
        let mut attributes = self.site.node.attributes();
        attributes.find(|own| own.namespace().is_none() && own.name() == name).map(|own| own.value())
    }

    pub(super) fn required(self, name: &str) -> Result<&'a str, Error> {
        self.attribute(name).ok_or_else(|| self.error(format!("<{}> needs the attribute {name}", self.tag())))
    }

    /// An attribute that holds a name without a prefix.
    pub(super) fn identifier(self, attribute: &str) -> Result<&'a str, Error> {
        let name = self.required(attribute)?.trim_ascii();
        if is_ncname(name) { Ok(name) } else { Err(self.not_a_name(name, "spaces or colons")) }
    }

    /// Resolves a name, which is in `unprefixed` if it has no prefix.
    pub(super) fn qualified_name(self, written: &str, unprefixed: &str) -> Result<Name, Error> {
        let written = written.trim_ascii();
        if !written.splitn(2, ':').all(is_ncname) {
            return Err(self.not_a_name(written, "spaces"));
        }
        let Some((prefix, local)) = written.split_once(':') else { return Ok(Name::new(unprefixed, "", written)) };
        let namespace = self.namespace_of(prefix);
        let namespace = namespace.ok_or_else(|| self.error(format!("the prefix of {written} is not declared")))?;
        Ok(Name::new(namespace, prefix, local))
    }

    pub(super) fn namespace_of(self, prefix: &str) -> Option<&'a str> {
        match prefix {
            "" => Some(self.namespace),
            "xml" => Some(XML_NAMESPACE),
            _ => self.site.node.lookup_namespace_uri(Some(prefix)),
        }
    }

    fn not_a_name(self, written: &str, lacks: &str) -> Error {
        self.error(format!("{} is not a name; a name starts with a letter and has no {lacks}", quoted(written)))
    }
}

pub(super) fn is_ncname(text: &str) -> bool {
    static NCNAME: LazyLock<Builtin> = LazyLock::new(|| Builtin {
        name: Symbol::new("NCName"),
        primitive: Primitive::Text,
        version: XsdVersion::V1_0,
    });
    !text.contains(|character: char| character.is_ascii_whitespace()) && NCNAME.takes(text)
}

/// Whether a text can name a datatype library: it is empty, or an absolute URI without a fragment.
pub(super) fn is_library_uri(text: &str) -> bool {
    static ABSOLUTE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("^[A-Za-z][A-Za-z0-9+.-]*:([^#%]|%[0-9A-Fa-f]{2})+$").expect("the expression is well-formed")
    });
    text.is_empty() || text == super::syntax::XSD_DATATYPES || ABSOLUTE.is_match(text)
}

fn library_uri<'a>(text: &'a str, site: Site<'_>) -> Result<&'a str, Error> {
    if is_library_uri(text) {
        return Ok(text);
    }
    Err(site.error(format!("datatypeLibrary is {}; expected an absolute URI without a fragment", quoted(text))))
}
