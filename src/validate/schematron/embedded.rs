//! Schematron that stands as annotations in the files of another schema.
//!
//! It is gathered into the text of one ISO Schematron schema, which is compiled as a file would be. Each element of that
//! text starts on a line of its own, so the line of a mistake tells where the element came from.

use std::path::PathBuf;

use hashbrown::HashSet;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use roxmltree::Node;
use typed_arena::Arena;

use super::Schematron;
use super::element::{OLD_NAMESPACE, Reader, SCHEMATRON_NAMESPACE, XSLT_NAMESPACE};
use crate::error::Error;
use crate::input::xml::{File, Resolver};
use crate::model::escape_attribute;

pub(crate) struct EmbeddedRules {
    text: String,
    /// The files of the other schema. The first is the one that was named.
    files: Vec<PathBuf>,
    /// For each line of the text.
    origins: Vec<Origin>,
}

#[derive(Clone, Copy)]
struct Origin {
    file: usize,
    line: u64,
}

impl EmbeddedRules {
    /// The Schematron whose parents are in the namespace `host`. None if it has nothing to check.
    pub(crate) fn find(files: &[&File<'_>], host: &str) -> Option<Self> {
        let annotations: Vec<Vec<Node<'_, '_>>> = files.iter().map(|file| annotations(file, host)).collect();
        let all = || annotations.iter().flatten();
        let is_check =
            |node: Node<'_, '_>| matches!(schematron_tag(node), Some("assert" | "report" | "include" | "extends"));
        if !all().flat_map(Node::descendants).any(is_check) {
            return None;
        }
        // Embedded rules have no place to name their query language. Those in the ISO namespace mostly need XPath 2.0.
        let is_iso = all().any(|node| node.tag_name().namespace() == Some(SCHEMATRON_NAMESPACE));
        let binding =
            all().find_map(|node| node.attribute("queryBinding")).unwrap_or(if is_iso { "xslt2" } else { "xslt" });
        let mut writer =
            Writer { out: String::new(), origins: Vec::new(), at: Origin { file: 0, line: 1 }, rest: "", offset: 0 };
        writer.start_tag("schema", [("xmlns", SCHEMATRON_NAMESPACE), ("queryBinding", binding)]);
        // The prefixes of the other schema serve where Schematron declares none.
        let mut declared: HashSet<&str> =
            all().flat_map(Node::descendants).filter_map(|node| node.attribute("prefix")).collect();
        for namespace in all().flat_map(Node::namespaces) {
            if let Some(prefix) = namespace.name().filter(|prefix| declared.insert(prefix)) {
                writer.start_tag("ns", [("prefix", prefix), ("uri", namespace.uri())]);
                writer.out.push_str("</ns>");
            }
        }
        for (number, (file, annotations)) in files.iter().zip(&annotations).enumerate() {
            (writer.at, writer.rest, writer.offset) = (Origin { file: number, line: 1 }, file.xml.input_text(), 0);
            // References in an included file are relative to that file.
            let path = std::path::absolute(&file.path).unwrap_or_else(|_| file.path.clone());
            let base = utf8_percent_encode(&path.to_string_lossy(), NON_ALPHANUMERIC).to_string();
            writer.start_tag("schema", (number > 0).then_some(("xml:base", base.as_str())));
            for &annotation in annotations {
                writer.annotation(annotation);
            }
            writer.out.push_str("</schema>");
        }
        writer.out.push_str("</schema>");
        Some(Self {
            text: writer.out,
            files: files.iter().map(|file| file.path.clone()).collect(),
            origins: writer.origins,
        })
    }

    pub(crate) fn compile(&self, resolver: &Resolver) -> Result<Schematron, Error> {
        let (texts, parsed) = (Arena::new(), Arena::new());
        let reader = Reader::new(&texts, &parsed, resolver);
        let schema = reader.root_of_text(&self.files[0], texts.alloc(self.text.clone()));
        schema.and_then(|schema| Schematron::compile(&reader, schema, None)).map_err(|error| match error {
            Error::Rules(mut mistake) | Error::Schema(mut mistake) if mistake.file == self.files[0] => {
                if let Some(origin) = mistake.line.and_then(|line| self.origins.get((line as usize).checked_sub(1)?)) {
                    (mistake.file, mistake.line) = (self.files[origin.file].clone(), Some(origin.line));
                }
                Error::Rules(mistake)
            }
            other => other,
        })
    }
}

fn schematron_tag<'a>(node: Node<'a, '_>) -> Option<&'a str> {
    matches!(node.tag_name().namespace(), Some(SCHEMATRON_NAMESPACE | OLD_NAMESPACE)).then(|| node.tag_name().name())
}

/// The outermost elements of Schematron and XSLT. Those inside other annotations are examples.
fn annotations<'a>(file: &'a File<'_>, host: &str) -> Vec<Node<'a, 'a>> {
    let mut found = Vec::new();
    let mut waiting = vec![file.xml.root_element()];
    while let Some(node) = waiting.pop() {
        match node.tag_name().namespace() {
            Some(SCHEMATRON_NAMESPACE | OLD_NAMESPACE | XSLT_NAMESPACE) => found.push(node),
            namespace if namespace == Some(host) => waiting.extend(node.children().rev()),
            _ => {}
        }
    }
    found
}

struct Writer<'a> {
    out: String,
    origins: Vec<Origin>,
    at: Origin,
    /// The text of the file from `offset` on, whose lines are not counted yet.
    rest: &'a str,
    offset: usize,
}

impl Writer<'_> {
    /// A rule that stands by itself is a pattern of its own.
    fn annotation(&mut self, node: Node<'_, '_>) {
        if schematron_tag(node) == Some("rule") {
            self.start_tag("pattern", []);
            self.element(node);
            self.out.push_str("</pattern>");
        } else {
            self.element(node);
        }
    }

    fn element(&mut self, node: Node<'_, '_>) {
        // What an entity has brought in lies earlier in the file, and keeps the line before it.
        if let Some((passed, rest)) = self.rest.split_at_checked(node.range().start.saturating_sub(self.offset)) {
            self.at.line += passed.matches('\n').count() as u64;
            (self.rest, self.offset) = (rest, self.offset + passed.len());
        }
        let tag = node.tag_name().name();
        let namespace = match node.tag_name().namespace() {
            Some(OLD_NAMESPACE) => SCHEMATRON_NAMESPACE,
            other => other.unwrap_or_default(),
        };
        let mut attributes = vec![("xmlns".to_owned(), namespace)];
        for declared in node.namespaces() {
            attributes.extend(declared.name().map(|prefix| (format!("xmlns:{prefix}"), declared.uri())));
        }
        for attribute in node.attributes() {
            let prefix = attribute.namespace().and_then(|namespace| node.lookup_prefix(namespace));
            let name =
                prefix.map_or_else(|| attribute.name().to_owned(), |prefix| format!("{prefix}:{}", attribute.name()));
            attributes.push((name, attribute.value()));
        }
        self.start_tag(tag, attributes.iter().map(|(name, value)| (name.as_str(), *value)));
        for child in node.children() {
            if child.is_element() {
                self.element(child);
            } else if child.is_text() {
                escape_attribute(child.text().unwrap_or_default(), &mut self.out);
            }
        }
        self.out.push_str(&format!("</{tag}>"));
    }

    fn start_tag<'t>(&mut self, tag: &str, attributes: impl IntoIterator<Item = (&'t str, &'t str)>) {
        self.origins.push(self.at);
        self.out.push_str(&format!("<{tag}"));
        for (name, value) in attributes {
            self.out.push_str(&format!(" {name}=\""));
            escape_attribute(value, &mut self.out);
            self.out.push('"');
        }
        self.out.push_str("\n>");
    }
}
