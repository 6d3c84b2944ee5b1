//! Writes the copy of a schema that libxml2 compiles. Every element stays on its line.
//!
//! The copy lacks what is checked beside libxml2 (identity constraints, patterns, long bounds, nested counts) and prose.
//! libxml2 imports a namespace only once, so each namespace gets a *hub* that includes all of its documents, and
//! every import leads there. The texts are the parts, then the hubs, then an entry that imports all hubs.
//!
//! XSD 1.0 has no place for the definitions in an `xs:override` or an `xs:alternative`, so they move to the end.

use std::borrow::Cow;
use std::fmt::Write;

use roxmltree::Node;

use super::assembly::{Assembly, imported_namespace};
use super::conditions::standard_name;
use super::counts::{Counts, is_absent};
use super::downgrade;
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
    let compile = |hides_counts| {
        let SchemaCopy { texts, moved } = copy(assembly, hides_counts)?;
        compile_texts(texts).map_err(|errors| refusal(assembly, &moved, &errors))
    };
    compile(true).or_else(|_| compile(false))
}

/// Has libxml2 look for mistakes in an XSD 1.1, by the rules that are the same in both versions.
pub(super) fn check(assembly: &Assembly<'_>) -> Result<(), Error> {
    let SchemaCopy { texts, moved } = copy(assembly, true)?;
    let mut errors = compile_texts(texts).err().unwrap_or_default();
    errors.retain(|error| !error.is_about_changed_rule());
    if errors.is_empty() { Ok(()) } else { Err(refusal(assembly, &moved, &errors)) }
}

fn compile_texts(texts: Vec<String>) -> Result<CompiledSchema, Vec<Diagnostic>> {
    let entry = texts.len() - 1;
    CompiledSchema::compile(texts, entry)
}

struct SchemaCopy<'a> {
    texts: Vec<String>,
    moved: Vec<Moved<'a>>,
}

/// A definition that stands at the end of its document in the copy.
struct Moved<'a> {
    site: Site<'a>,
    line_in_copy: u64,
}

fn copy<'a>(assembly: &Assembly<'a>, hides_counts: bool) -> Result<SchemaCopy<'a>, Error> {
    let mut namespaces = Vec::new();
    for part in &assembly.parts {
        if !namespaces.contains(&part.namespace) {
            namespaces.push(part.namespace);
        }
    }
    let (mut texts, mut moved) = (Vec::new(), Vec::new());
    for part in 0..assembly.parts.len() {
        let mut writer = Writer {
            assembly,
            hides_counts,
            namespaces: &namespaces,
            out: String::new(),
            copied: 0,
            moved: Vec::new(),
        };
        writer.element(assembly.root(part), Counts::AsWritten, 0)?;
        texts.push(writer.out);
        moved.append(&mut writer.moved);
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
    Ok(SchemaCopy { texts, moved })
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
fn refusal(assembly: &Assembly<'_>, moved: &[Moved<'_>], errors: &[Diagnostic]) -> Error {
    let part_of = |error: &Diagnostic| assembly.parts.get(served_index(&error.file)?);
    let error = errors.iter().find(|error| part_of(error).is_some()).or(errors.first());
    let part = error.and_then(part_of);
    let line = error.map(|error| error.line).filter(|line| part.is_some() && (1..LAST_COUNTED_LINE).contains(line));
    let line = line.map(|line| {
        let index = error.and_then(|error| served_index(&error.file));
        match moved.iter().rfind(|moved| Some(moved.site.part) == index && moved.line_in_copy <= line) {
            Some(Moved { site: Site { node, .. }, line_in_copy }) => {
                u64::from(node.document().text_pos_at(node.range().start).row) + line - line_in_copy
            }
            None => line,
        }
    });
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
    moved: Vec<Moved<'a>>,
}

impl<'a> Writer<'a, '_> {
    fn element(&mut self, site: Site<'a>, counts: Counts, depth: usize) -> Result<(), Error> {
        if depth > MAX_NESTING {
            return Err(self.assembly.error_at(site, format!("the XSD nests more than {MAX_NESTING} elements deep")));
        }
        self.advance_to(site.node);
        let is_new = site.version.is_1_1();
        let tag = counts.tag(site).or(if is_new { downgrade::tag(site) } else { None }).unwrap_or(site.tag());
        let prefix = written_prefix(site.node);
        self.out.extend(["<", prefix, tag]);
        self.attributes(site, counts);
        self.out.push('>');
        if depth == 0 && site.part(&["override"]).is_some() {
            self.import_all(site, prefix);
        }
        let withholds_patterns = site.is("restriction") && site.withheld_pattern().is_some();
        let has_content = !matches!(site.tag(), "documentation" | "appinfo") && !site.is_excluded_document();
        for node in site.node.children().take_while(|_| has_content) {
            let child = Site { node, ..site };
            if is_new && node.is_element() && !child.is_excluded() {
                self.move_definitions(child);
            }
            if node.is_text() {
                push_escaped(&mut self.out, node.text().unwrap_or_default().trim_ascii());
            } else if node.is_element() && !(withholds_patterns && child.is("pattern")) && !self.is_left_out(child) {
                self.element(child, if self.hides_counts { counts.of(child) } else { counts }, depth + 1)?;
            }
        }
        if depth == 0 {
            self.write_moved()?;
        }
        self.out.extend(["</", prefix, tag, ">"]);
        Ok(())
    }

    /// A definition that overrides another may refer to all that the document of that one imports.
    fn import_all(&mut self, root: Site<'a>, prefix: &str) {
        let parts = &self.assembly.parts;
        for (hub, &namespace) in self.namespaces.iter().enumerate() {
            // A document without a target namespace cannot import the absent one.
            if namespace != parts[root.part].namespace
                && (!namespace.is_empty() || root.text("targetNamespace").is_some())
            {
                let (name, hub) = (optional_attribute("namespace", namespace), served_url(parts.len() + hub));
                _ = write!(self.out, "<{prefix}import{name} schemaLocation='{hub}'/>");
            }
        }
    }

    fn move_definitions(&mut self, holder: Site<'a>) {
        if holds_moved(holder) {
            let current = holder.parts().filter(|site| !self.assembly.shadowed.contains(&site.id()));
            self.moved.extend(current.map(|site| Moved { site, line_in_copy: 0 }));
        }
    }

    /// A definition that is written here may hold more that move.
    fn write_moved(&mut self) -> Result<(), Error> {
        let (mut next, mut counted, mut line) = (0, 0, 1);
        while let Some(&Moved { site, .. }) = self.moved.get(next) {
            self.out.push('\n');
            line += memchr::memchr_iter(b'\n', &self.out.as_bytes()[counted..]).count() as u64;
            counted = self.out.len();
            self.moved[next].line_in_copy = line;
            self.copied = site.node.range().start;
            self.element(site, Counts::AsWritten, 1)?;
            next += 1;
        }
        Ok(())
    }

    fn is_left_out(&self, site: Site<'a>) -> bool {
        site.is_identity_constraint()
            || site.is_withheld_bound()
            || is_absent(site)
            || site.is_excluded()
            || self.assembly.shadowed.contains(&site.id())
            || (matches!(site.tag(), "include" | "override") && self.assembly.links.get(&site.id()) == Some(&site.part))
            || (site.version.is_1_1() && (downgrade::is_left_out(site) || site.parent().is_some_and(holds_moved)))
    }

    fn advance_to(&mut self, node: Node<'_, '_>) {
        if let Some(passed) = node.document().input_text().as_bytes().get(self.copied..node.range().start) {
            self.out.extend(std::iter::repeat_n('\n', memchr::memchr_iter(b'\n', passed).count()));
            self.copied += passed.len();
        }
    }

    fn attributes(&mut self, site: Site<'a>, counts: Counts) {
        let inherited = site.parent().filter(|&parent| !holds_moved(parent)).map(|parent| parent.node.namespaces());
        if inherited.is_none_or(|inherited| !inherited.eq(site.node.namespaces())) {
            for declared in site.node.namespaces() {
                let name = declared.name().map_or("xmlns".to_owned(), |prefix| format!("xmlns:{prefix}"));
                push_attribute(&mut self.out, &name, declared.uri());
            }
        }
        if site.parent().is_some_and(|parent| parent.is("alternative")) {
            _ = write!(self.out, " name='alternative-{}-{}'", site.part, site.node.id().get());
        }
        let occurs = counts.attributes(site);
        self.out.extend(occurs);
        for attribute in site.node.attributes().filter(|attribute| attribute.namespace().is_none()) {
            match attribute.name() {
                "schemaLocation" => {}
                "minOccurs" | "maxOccurs" if occurs.is_some() => {}
                name if site.version.is_1_1() => {
                    if let Some(value) = downgrade::attribute(site, name, attribute.value()) {
                        push_attribute(&mut self.out, name, &digestible(site, name, &value));
                    }
                }
                name => push_attribute(&mut self.out, name, &digestible(site, name, attribute.value())),
            }
        }
        let target = match site.tag() {
            "include" | "redefine" | "override" => self.assembly.links.get(&site.id()).copied(),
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

fn holds_moved(site: Site<'_>) -> bool {
    matches!(site.tag(), "override" | "alternative")
}

/// An attribute's value in a form that means the same, and that libxml2 takes.
fn digestible<'a>(site: Site<'_>, name: &str, value: &'a str) -> Cow<'a, str> {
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
