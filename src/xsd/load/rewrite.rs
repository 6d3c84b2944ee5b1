//! Writes the copy of a schema that libxml2 compiles. Every element stays on its line.
//!
//! The copy lacks what is checked beside libxml2 (identity constraints, patterns, very long bounds), and the prose.
//! libxml2 imports a namespace only once, so each namespace gets a *hub* that includes all of its documents, and
//! every import leads there. The texts are the parts, then the hubs, then an entry that imports all hubs.

use std::fmt::Write;

use roxmltree::Node;

use super::assembly::{Assembly, imported_namespace};
use super::syntax::{Site, XSD_NAMESPACE};
use super::version::is_for_another_version;
use crate::error::{Error, Mistake};
use crate::libxml::{CompiledSchema, Diagnostic, served_index, served_url};
use crate::record::{Name, Symbol};

/// For names that no user's schema has.
pub(in crate::xsd) const OWN_NAMESPACE: &str = "urn:xmlgate:validator";
const MAX_NESTING: usize = 250;
/// libxml2 gives this number to all later lines too.
const LAST_COUNTED_LINE: u64 = 65535;

/// An element of any content. Inside it, libxml2 judges any global element as if it were a root.
pub(in crate::xsd) fn wrapper_name() -> Name {
    Name::new(OWN_NAMESPACE, "", "wrapper")
}

pub(super) fn compile(assembly: &Assembly<'_>) -> Result<CompiledSchema, Error> {
    let mut namespaces = Vec::new();
    for part in &assembly.parts {
        if !namespaces.contains(&part.namespace) {
            namespaces.push(part.namespace);
        }
    }
    let mut texts = Vec::new();
    for part in 0..assembly.parts.len() {
        let mut writer = Writer { assembly, namespaces: &namespaces, out: String::new(), copied: 0 };
        writer.element(assembly.root(part), 0)?;
        texts.push(writer.out);
    }
    let mut entry = String::new();
    for &namespace in &namespaces {
        let heads =
            assembly.parts.iter().enumerate().filter(|&(at, part)| part.head == at && part.namespace == namespace);
        let includes: String = heads.map(|(at, _)| format!("<include schemaLocation='{}'/>", served_url(at))).collect();
        let (name, hub) = (optional_attribute("namespace", namespace), served_url(texts.len()));
        _ = write!(entry, "<import{name} schemaLocation='{hub}'/>");
        texts.push(schema_text(namespace, &includes));
    }
    _ = write!(entry, "<element name='{}'/>", wrapper_name());
    texts.push(schema_text(Symbol::new(OWN_NAMESPACE), &entry));
    let first = texts.len() - 1;
    CompiledSchema::compile(texts, first).map_err(|errors| refusal(assembly, &errors))
}

fn schema_text(namespace: Symbol, content: &str) -> String {
    format!("<schema xmlns='{XSD_NAMESPACE}'{}>{content}</schema>", optional_attribute("targetNamespace", namespace))
}

fn optional_attribute(name: &str, value: Symbol) -> String {
    let mut text = String::new();
    if !value.is_empty() {
        push_attribute(&mut text, name, value.as_str());
    }
    text
}

fn push_attribute(out: &mut String, name: &str, value: &str) {
    out.extend([" ", name, "=\""]);
    push_escaped(out, value);
    out.push('"');
}

fn push_escaped(out: &mut String, text: &str) {
    for character in text.chars() {
        match character {
            '&' | '<' | '>' | '"' | '\t' | '\n' | '\r' => _ = write!(out, "&#{};", u32::from(character)),
            _ => out.push(character),
        }
    }
}

/// libxml2's first complaint about one of the user's files.
fn refusal(assembly: &Assembly<'_>, errors: &[Diagnostic]) -> Error {
    let part_of = |error: &Diagnostic| assembly.parts.get(served_index(&error.file)?);
    let error = errors.iter().find(|error| part_of(error).is_some()).or(errors.first());
    let part = error.and_then(part_of);
    let line = error.map(|error| error.line).filter(|line| part.is_some() && (1..LAST_COUNTED_LINE).contains(line));
    let mut reason =
        error.map_or("libxml2 gives no reason", |error| &error.message).replace(&format!("{{{XSD_NAMESPACE}}}"), "xs:");
    for (at, part) in assembly.parts.iter().enumerate() {
        reason = reason.replace(&format!("'{}'", served_url(at)), &part.file.path.to_string_lossy());
    }
    let imports = (0..assembly.parts.len()).flat_map(|part| assembly.root(part).parts_named("import"));
    let mut lacking = imports.map(|import| imported_namespace(import.node)).filter(|&namespace| {
        reason.contains(&format!("{{{namespace}}}")) && assembly.parts.iter().all(|part| part.namespace != namespace)
    });
    let advice = lacking.next().map(|namespace| {
        format!(" The import of {namespace} names no file: give one with another --xsd, or map it with --catalog.")
    });
    let file = part.unwrap_or(&assembly.parts[0]).file.path.clone();
    Error::Schema(Mistake {
        file,
        line,
        message: format!("the XSD is not valid: {reason}{}", advice.unwrap_or_default()),
    })
}

struct Writer<'a, 'w> {
    assembly: &'w Assembly<'a>,
    namespaces: &'w [Symbol],
    out: String,
    /// The bytes of the source whose line breaks have been written.
    copied: usize,
}

impl<'a> Writer<'a, '_> {
    fn element(&mut self, site: Site<'a>, depth: usize) -> Result<(), Error> {
        if depth > MAX_NESTING {
            return Err(self.assembly.error_at(site, format!("the XSD nests more than {MAX_NESTING} elements deep")));
        }
        self.advance_to(site.node);
        let name = written_name(site.node);
        self.out.extend(["<", name]);
        self.attributes(site);
        self.out.push('>');
        let withholds_patterns = site.is("restriction") && site.withheld_pattern().is_some();
        for node in site.node.children().filter(|_| !matches!(site.tag(), "documentation" | "appinfo")) {
            let child = Site { node, ..site };
            if node.is_text() {
                push_escaped(&mut self.out, node.text().unwrap_or_default().trim_ascii());
            } else if node.is_element() && !(withholds_patterns && child.is("pattern")) && !self.is_left_out(child) {
                self.element(child, depth + 1)?;
            }
        }
        self.out.extend(["</", name, ">"]);
        Ok(())
    }

    fn is_left_out(&self, site: Site<'a>) -> bool {
        site.is_identity_constraint()
            || site.is_withheld_bound()
            || is_for_another_version(site.node)
            || self.assembly.shadowed.contains(&site.id())
            || (site.is("include") && self.assembly.links.get(&site.id()) == Some(&site.part))
    }

    fn advance_to(&mut self, node: Node<'_, '_>) {
        if let Some(passed) = node.document().input_text().as_bytes().get(self.copied..node.range().start) {
            self.out.extend(std::iter::repeat_n('\n', memchr::memchr_iter(b'\n', passed).count()));
            self.copied += passed.len();
        }
    }

    fn attributes(&mut self, site: Site<'a>) {
        let inherited = site.parent().map(|parent| parent.node.namespaces());
        if inherited.is_none_or(|inherited| !inherited.eq(site.node.namespaces())) {
            for declared in site.node.namespaces() {
                let name = declared.name().map_or("xmlns".to_owned(), |prefix| format!("xmlns:{prefix}"));
                push_attribute(&mut self.out, &name, declared.uri());
            }
        }
        for attribute in site.node.attributes() {
            if attribute.namespace().is_none() && attribute.name() != "schemaLocation" {
                // libxml2 does not trim every attribute that the standard says to.
                let is_data =
                    matches!(attribute.name(), "value" | "default" | "fixed" | "namespace" | "targetNamespace");
                let value = if is_data { attribute.value() } else { attribute.value().trim_ascii() };
                push_attribute(&mut self.out, attribute.name(), value);
            }
        }
        let target = match site.tag() {
            "include" | "redefine" => self.assembly.links.get(&site.id()).copied(),
            "import" => {
                let hub = self.namespaces.iter().position(|&namespace| namespace == imported_namespace(site.node));
                hub.map(|hub| self.assembly.parts.len() + hub)
            }
            _ => None,
        };
        if let Some(target) = target {
            push_attribute(&mut self.out, "schemaLocation", &served_url(target));
        }
    }
}

/// The element's name with its prefix.
fn written_name<'a>(node: Node<'a, 'a>) -> &'a str {
    let tag = &node.document().input_text()[node.range().start + 1..];
    tag.split(['>', '/', ' ', '\t', '\r', '\n']).next().unwrap_or(tag)
}
