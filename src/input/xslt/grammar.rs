//! Finds the errors in an XSLT 1.0 stylesheet that libxslt ignores. It would run the stylesheet as if the faulty part
//! were not there.

use std::path::Path;

use hashbrown::HashSet;
use roxmltree::Node;

use super::expression::key_names;
use crate::error::Mistake;

pub(super) const NAMESPACE: &str = "http://www.w3.org/1999/XSL/Transform";
/// Each element of XSLT 1.0, followed by its attributes.
const ELEMENTS: [&str; 35] = [
    "apply-imports",
    "apply-templates select mode",
    "attribute name namespace",
    "attribute-set name use-attribute-sets",
    "call-template name",
    "choose",
    "comment",
    "copy use-attribute-sets",
    "copy-of select",
    "decimal-format name decimal-separator grouping-separator infinity minus-sign NaN percent per-mille zero-digit digit \
     pattern-separator",
    "element name namespace use-attribute-sets",
    "fallback",
    "for-each select",
    "if test",
    "import href",
    "include href",
    "key name match use",
    "message terminate",
    "namespace-alias stylesheet-prefix result-prefix",
    "number level count from value format lang letter-value grouping-separator grouping-size",
    "otherwise",
    "output method version encoding omit-xml-declaration standalone doctype-public doctype-system \
     cdata-section-elements indent media-type",
    "param name select",
    "preserve-space elements",
    "processing-instruction name",
    "sort select lang data-type order case-order",
    "strip-space elements",
    "stylesheet id version extension-element-prefixes exclude-result-prefixes",
    "template match name priority mode",
    "text disable-output-escaping",
    "transform id version extension-element-prefixes exclude-result-prefixes",
    "value-of select disable-output-escaping",
    "variable name select",
    "when test",
    "with-param name select",
];
/// The attributes in the XSLT namespace that a literal result element can have.
const ATTRIBUTES_OF_LITERALS: [&str; 4] =
    ["version", "extension-element-prefixes", "exclude-result-prefixes", "use-attribute-sets"];

/// Describes what this node uses that XSLT 1.0 lacks. It is `None` if the node or an ancestor has an `xsl:fallback`.
pub(super) fn problem(node: Node<'_, '_>) -> Option<String> {
    let has_fallback = |above: Node<'_, '_>| above.children().any(|child| child.has_tag_name((NAMESPACE, "fallback")));
    let lacking = if is_xslt(node) { lacking_of_instruction(node) } else { lacking_of_literal(node) };
    let lacking = lacking?;
    (!node.ancestors().any(has_fallback)).then(|| format!("XSLT 1.0 has no {lacking}"))
}

fn is_xslt(node: Node<'_, '_>) -> bool {
    node.tag_name().namespace() == Some(NAMESPACE)
}

fn lacking_of_literal(node: Node<'_, '_>) -> Option<String> {
    let mut names = node
        .attributes()
        .filter(|attribute| attribute.namespace() == Some(NAMESPACE))
        .map(|attribute| attribute.name());
    names.find(|name| !ATTRIBUTES_OF_LITERALS.contains(name)).map(|name| format!("attribute xsl:{name}"))
}

fn lacking_of_instruction(node: Node<'_, '_>) -> Option<String> {
    let element = node.tag_name().name();
    let Some(entry) = ELEMENTS.iter().find(|entry| entry.split(' ').next() == Some(element)) else {
        return Some(format!("xsl:{element}"));
    };
    for attribute in node.attributes().filter(|attribute| attribute.namespace().is_none()) {
        let name = attribute.name();
        let value = attribute.value();
        if !entry.split(' ').skip(1).any(|known| known == name) {
            return Some(format!("attribute {name} on xsl:{element}"));
        }
        let is_allowed = match name {
            "mode" => !value.trim().contains(['#', ' ']),
            "priority" => value.trim().parse::<f64>().is_ok(),
            _ => true,
        };
        if !is_allowed {
            return Some(format!("{name}=\"{value}\""));
        }
    }
    let is_content = |child: Node<'_, '_>| {
        child.is_element() || (child.is_text() && child.text().is_some_and(|text| !text.trim_ascii().is_empty()))
    };
    (matches!(element, "value-of" | "copy-of") && node.children().any(is_content))
        .then(|| format!("content in xsl:{element}"))
}

/// The keys and attribute sets of all modules. libxslt takes one that is not declared for an empty one.
#[derive(Default)]
pub(super) struct Names<'a> {
    declared: HashSet<Named<'a>>,
    used: Vec<(Named<'a>, Mistake)>,
}

#[derive(PartialEq, Eq, Hash)]
struct Named<'a> {
    /// The element that declares it.
    kind: &'a str,
    local: &'a str,
}

impl<'a> Named<'a> {
    fn new(kind: &'a str, name: &'a str) -> Self {
        Self { kind, local: name.split_once(':').map_or(name, |(_, local)| local).trim() }
    }
}

impl<'a> Names<'a> {
    pub(super) fn add(&mut self, path: &Path, root: Node<'a, 'a>) {
        for node in root.children().filter(|&node| is_xslt(node)) {
            self.declared.extend(node.attribute("name").map(|name| Named::new(node.tag_name().name(), name)));
        }
        for node in root.descendants() {
            let xslt_attribute = |name| if is_xslt(node) { node.attribute(name) } else { None };
            let sets = xslt_attribute("use-attribute-sets").or(node.attribute((NAMESPACE, "use-attribute-sets")));
            let sets = sets.into_iter().flat_map(str::split_ascii_whitespace).map(|name| ("attribute-set", name));
            let keys = ["select", "test", "match"].into_iter().filter_map(xslt_attribute).flat_map(key_names);
            for (kind, name) in sets.chain(keys.map(|name| ("key", name))) {
                let named = Named::new(kind, name);
                if !self.declared.contains(&named) && !self.used.iter().any(|(known, _)| *known == named) {
                    self.used.push((named, mistake_at(path, node, format!("no xsl:{kind} has the name \"{name}\""))));
                }
            }
        }
    }

    pub(super) fn undeclared(self) -> Option<Mistake> {
        self.used.into_iter().find(|(named, _)| !self.declared.contains(named)).map(|(_, mistake)| mistake)
    }
}

pub(super) fn mistake_at(path: &Path, node: Node<'_, '_>, message: String) -> Mistake {
    Mistake::at(path, node.document().text_pos_at(node.range().start).row.into(), message)
}
