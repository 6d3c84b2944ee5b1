//! Writes the copy of a schema that libxml2 compiles. Every element stays on its line.
//!
//! The copy lacks what is checked beside libxml2 (identity constraints, patterns, long bounds, nested counts) and prose.
//! libxml2 imports a namespace only once, so each namespace gets a *hub* that includes all of its documents, and
//! every import leads there. The texts are the parts, then the hubs, then an entry that imports all hubs.

use std::borrow::Cow;
use std::fmt::Write;

use roxmltree::Node;

use super::assembly::{Assembly, imported_namespace};
use super::conditions::{is_for_another_version, standard_name};
use super::counts::Counts;
use super::counts::is_absent;
use super::syntax::{Site, XSD_NAMESPACE};
use crate::error::{Error, Mistake};
use crate::libxml::{CompiledSchema, Diagnostic, served_index, served_url};
use crate::model::{Name, Symbol};

/// For names that no user's schema has.
pub(in crate::validate::xsd) const OWN_NAMESPACE: &str = "urn:xmlgate:validator";
const MAX_NESTING: usize = 250;
/// libxml2 takes this `maxOccurs` for no limit, and refuses higher ones.
const LIBXML_UNBOUNDED: u128 = 1 << 30;
/// libxml2 gives this number to all later lines too.
const LAST_COUNTED_LINE: u64 = 65535;

/// An element of any content. Inside it, libxml2 validates any global element as if it were a root.
pub(in crate::validate::xsd) fn wrapper_name() -> Name {
    Name::new(OWN_NAMESPACE, "", "wrapper")
}

pub(super) fn compile(assembly: &Assembly<'_>) -> Result<CompiledSchema, Error> {
    // A content model that takes more can be ambiguous, as `a?, (b, a){2}` becomes.
    compile_with(assembly, true).or_else(|_| compile_with(assembly, false))
}

fn compile_with(assembly: &Assembly<'_>, hides_counts: bool) -> Result<CompiledSchema, Error> {
    let mut namespaces = Vec::new();
    for part in &assembly.parts {
        if !namespaces.contains(&part.namespace) {
            namespaces.push(part.namespace);
        }
    }
    let mut texts = Vec::new();
    for part in 0..assembly.parts.len() {
        let mut writer = Writer { assembly, hides_counts, namespaces: &namespaces, out: String::new(), copied: 0 };
        writer.element(assembly.root(part), Counts::AsWritten, 0)?;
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

/// libxml2's first error about one of the user's files.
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
    Error::Schema(Mistake::new(&file, line, format!("the XSD is not valid: {reason}{}", advice.unwrap_or_default())))
}

struct Writer<'a, 'w> {
    assembly: &'w Assembly<'a>,
    hides_counts: bool,
    namespaces: &'w [Symbol],
    out: String,
    /// The bytes of the source whose line breaks have been written.
    copied: usize,
}

impl<'a> Writer<'a, '_> {
    fn element(&mut self, site: Site<'a>, counts: Counts, depth: usize) -> Result<(), Error> {
        if depth > MAX_NESTING {
            return Err(self.assembly.error_at(site, format!("the XSD nests more than {MAX_NESTING} elements deep")));
        }
        self.advance_to(site.node);
        let (prefix, tag) = (written_prefix(site.node), counts.tag(site).unwrap_or(site.tag()));
        self.out.extend(["<", prefix, tag]);
        self.attributes(site, counts);
        self.out.push('>');
        let withholds_patterns = site.is("restriction") && site.withheld_pattern().is_some();
        for node in site.node.children().filter(|_| !matches!(site.tag(), "documentation" | "appinfo")) {
            let child = Site { node, ..site };
            if node.is_text() {
                push_escaped(&mut self.out, node.text().unwrap_or_default().trim_ascii());
            } else if node.is_element() && !(withholds_patterns && child.is("pattern")) && !self.is_left_out(child) {
                self.element(child, if self.hides_counts { counts.of(child) } else { counts }, depth + 1)?;
            }
        }
        self.out.extend(["</", prefix, tag, ">"]);
        Ok(())
    }

    fn is_left_out(&self, site: Site<'a>) -> bool {
        site.is_identity_constraint()
            || site.is_withheld_bound()
            || is_absent(site)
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

    fn attributes(&mut self, site: Site<'a>, counts: Counts) {
        let inherited = site.parent().map(|parent| parent.node.namespaces());
        if inherited.is_none_or(|inherited| !inherited.eq(site.node.namespaces())) {
            for declared in site.node.namespaces() {
                let name = declared.name().map_or("xmlns".to_owned(), |prefix| format!("xmlns:{prefix}"));
                push_attribute(&mut self.out, &name, declared.uri());
            }
        }
        let occurs = counts.attributes(site);
        self.out.extend(occurs);
        for attribute in site.node.attributes().filter(|attribute| attribute.namespace().is_none()) {
            match attribute.name() {
                "schemaLocation" => {}
                "minOccurs" | "maxOccurs" if occurs.is_some() => {}
                name => push_attribute(&mut self.out, name, &digestible(site, name, attribute.value())),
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

/// An attribute's value in a form that means the same, and that libxml2 takes.
fn digestible<'a>(site: Site<'a>, name: &str, value: &'a str) -> Cow<'a, str> {
    let token = value.trim_ascii();
    let is_notation = || standard_name(site.node, token) == Some("NOTATION") && site.part(&["enumeration"]).is_some();
    match name {
        "value" | "default" | "fixed" | "namespace" | "targetNamespace" => value.into(),
        "maxOccurs" if token.parse::<u128>().is_ok_and(|most| most >= LIBXML_UNBOUNDED) => "unbounded".into(),
        // libxml2 looks for a notation without a prefix in no namespace. The enumeration lists the right ones.
        "base" if is_notation() => format!("{}QName", token.trim_end_matches("NOTATION")).into(),
        _ => token.into(),
    }
}

/// The element's prefix with its colon, if it has one.
fn written_prefix<'a>(node: Node<'a, 'a>) -> &'a str {
    let tag = &node.document().input_text()[node.range().start + 1..];
    tag.split_inclusive([':', '>', ' ', '\t', '\r', '\n'])
        .next()
        .filter(|start| start.ends_with(':'))
        .unwrap_or_default()
}
