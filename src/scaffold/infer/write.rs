//! Writes shapes as XSD documents, one for each namespace.
//!
//! Complex types are named and stand side by side, so the XSD is flat however deep the inputs are.

use std::fmt::Write;
use std::path::Path;

use hashbrown::HashMap;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::shape::{Member, MemberKind, Role, Shape, ShapeId, Shapes};
use crate::model::wording::listed;
use crate::model::{Name, Symbol, XML_NAMESPACE, XSI_NAMESPACE, escape_attribute};
use crate::scaffold::names::{Namer, initial};
use crate::validate::xsd::XSD_NAMESPACE;

/// A longer sequence takes a validator very long to compile, so it becomes a choice.
const LONGEST_SEQUENCE: usize = 500;
const IN_A_URL: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');

/// The name and the text of each document. The first is called `main`, and imports all the others.
pub(super) fn documents(shapes: &Shapes, main: &str, notes: &mut Vec<String>) -> Vec<(String, String)> {
    let target_namespaces = shapes.list.iter().map(|shape| shape.target_namespace);
    let namespaces =
        distinct(target_namespaces.chain(shapes.global_attributes.iter().map(|(name, _)| name.namespace())));
    let (mut prefixes, stem) =
        (Namer::without(["xs", "xml"]), Path::new(main).file_stem().unwrap_or_default().display());
    let documents = namespaces.iter().enumerate().map(|(position, &namespace)| {
        let prefix =
            prefixes.name(&shapes.prefixes.get(&namespace).map_or_else(|| initial(namespace), Symbol::to_string));
        let file = if position == 0 { main.to_owned() } else { format!("{stem}.{prefix}.xsd") };
        Document { namespace, prefix, file }
    });
    let documents: Vec<Document> = documents.collect();
    let mut writer = Writer { shapes, documents: &documents, type_names: type_names(shapes), out: String::new() };
    let texts = documents.iter().map(|document| (document.file.clone(), writer.document(document))).collect();
    note_unchecked(shapes, notes);
    texts
}

fn distinct(symbols: impl Iterator<Item = Symbol>) -> Vec<Symbol> {
    let mut seen = hashbrown::HashSet::new();
    symbols.filter(|&symbol| seen.insert(symbol)).collect()
}

fn note_unchecked(shapes: &Shapes, notes: &mut Vec<String>) {
    let of_elements = shapes.list.iter().flat_map(|shape| &shape.members).filter_map(|member| match member.kind {
        MemberKind::Foreign(namespace) => Some(namespace),
        MemberKind::Element(_) => None,
    });
    let of_attributes = shapes.list.iter().flat_map(|shape| shape.foreign_attributes.iter().copied());
    let mut foreign = distinct(of_elements.chain(of_attributes));
    foreign.retain(|namespace| ![XML_NAMESPACE, XSI_NAMESPACE].contains(&namespace.as_str()));
    if !foreign.is_empty() {
        notes.push(format!(
            "this XSD does not check what is in {}; --output writes one for each namespace",
            listed(foreign.into_iter().map(Symbol::as_str))
        ));
    }
    let open = distinct(shapes.list.iter().filter(|shape| is_open(shapes, shape)).map(|shape| shape.name.local()));
    if !open.is_empty() {
        notes.push(format!(
            "this XSD does not check the children of {}, since no declaration fits their xsi:type, xsi:nil or namespace",
            listed(open.into_iter().map(Symbol::as_str))
        ));
    }
}

/// Whether the children pass only if none is checked.
fn is_open(shapes: &Shapes, shape: &Shape) -> bool {
    shape.members.iter().any(|member| match member.kind {
        MemberKind::Element(child) => shapes.list[child].is_undeclarable,
        MemberKind::Foreign(namespace) => !can_be_listed(namespace),
    })
}

fn can_be_listed(namespace: Symbol) -> bool {
    !namespace.as_str().contains(char::is_whitespace) && !namespace.as_str().starts_with("##")
}

/// The name of each shape that needs a type of its own.
fn type_names(shapes: &Shapes) -> Vec<Option<String>> {
    let mut namers: HashMap<Symbol, Namer> = HashMap::new();
    for picked in shapes.list.iter().filter(|shape| shape.role == Role::Type) {
        namers.entry(picked.target_namespace).or_default().name(picked.name.local().as_str());
    }
    let needs_type = |shape: &Shape| {
        let is_plain = shape.members.is_empty() && shape.attributes.is_empty() && shape.foreign_attributes.is_empty();
        !is_plain && !shape.has_xsi_type
    };
    let mut uses: HashMap<(Symbol, Symbol), usize> = HashMap::new();
    for shape in shapes.list.iter().filter(|shape| needs_type(shape)) {
        *uses.entry((shape.target_namespace, shape.name.local())).or_default() += 1;
    }
    let name = |shape: &Shape| {
        let local = shape.name.local();
        let preferred = match shape.role {
            Role::Type => return Some(local.to_string()),
            _ if !needs_type(shape) => return None,
            Role::Local { parent } if uses[&(shape.target_namespace, local)] > 1 => format!("{parent}.{local}Type"),
            _ => format!("{local}Type"),
        };
        Some(namers.entry(shape.target_namespace).or_default().name(&preferred))
    };
    shapes.list.iter().map(name).collect()
}

struct Document {
    namespace: Symbol,
    /// What the other documents call it.
    prefix: String,
    file: String,
}

struct Writer<'a> {
    shapes: &'a Shapes,
    documents: &'a [Document],
    type_names: Vec<Option<String>>,
    out: String,
}

fn escaped(text: &str) -> String {
    let mut out = String::new();
    escape_attribute(text, &mut out);
    out
}

fn occurs(is_required: bool, repeats: bool) -> String {
    let min = if is_required { "" } else { r#" minOccurs="0""# };
    format!("{min}{}", if repeats { r#" maxOccurs="unbounded""# } else { "" })
}

impl Writer<'_> {
    fn line(&mut self, depth: usize, text: &str) {
        _ = writeln!(self.out, "{:1$}{text}", "", 2 * depth);
    }

    fn document(&mut self, own: &Document) -> String {
        let shapes = self.shapes;
        let owned = || shapes.list.iter().enumerate().filter(|(_, shape)| shape.target_namespace == own.namespace);
        let elements = owned().flat_map(|(_, shape)| &shape.members).filter_map(|member| match member.kind {
            MemberKind::Element(child) => Some(shapes.list[child].target_namespace),
            MemberKind::Foreign(_) => None,
        });
        let attributes = owned().flat_map(|(_, shape)| &shape.attributes).map(|attribute| attribute.name.namespace());
        let used = distinct(elements.chain(attributes).filter(|namespace| !namespace.is_empty()));
        let is_main = own.namespace == self.documents[0].namespace;
        let others = self.documents.iter().filter(|other| other.namespace != own.namespace);
        let imports: Vec<&Document> = others.filter(|other| is_main || used.contains(&other.namespace)).collect();

        let mut start = format!(r#"<xs:schema xmlns:xs="{XSD_NAMESPACE}""#);
        let mut add = |attribute: String| start += &format!("\n           {attribute}");
        for other in imports.iter().filter(|other| used.contains(&other.namespace)) {
            add(format!(r#"xmlns:{}="{}""#, other.prefix, escaped(other.namespace.as_str())));
        }
        if !own.namespace.is_empty() {
            let namespace = escaped(own.namespace.as_str());
            add(format!(r#"xmlns="{namespace}""#));
            add(format!(r#"targetNamespace="{namespace}""#));
            add(r#"elementFormDefault="qualified""#.to_owned());
        }
        self.line(0, r#"<?xml version="1.0" encoding="UTF-8"?>"#);
        self.line(0, &(start + ">"));
        for other in imports {
            let namespace = match other.namespace.as_str() {
                "" => String::new(),
                namespace => format!(r#" namespace="{}""#, escaped(namespace)),
            };
            let location = utf8_percent_encode(&other.file, IN_A_URL);
            self.line(1, &format!(r#"<xs:import{namespace} schemaLocation="{location}"/>"#));
        }
        for (id, _) in owned().filter(|(_, shape)| shape.role == Role::Global) {
            self.line(1, &format!("<xs:element {}/>", self.declaration(id)));
        }
        for (name, value) in shapes.global_attributes.iter().filter(|(name, _)| name.namespace() == own.namespace) {
            self.line(1, &format!(r#"<xs:attribute name="{}" type="{}"/>"#, name.local(), value.name()));
        }
        for (id, shape) in owned() {
            if let Some(name) = self.type_names[id].clone() {
                self.complex_type(&name, shape);
            }
        }
        self.line(0, "</xs:schema>");
        std::mem::take(&mut self.out)
    }

    fn declaration(&self, id: ShapeId) -> String {
        let shape = &self.shapes.list[id];
        let plain = if shape.has_xsi_type { "xs:anyType" } else { shape.value.name() };
        let type_name = self.type_names[id].as_deref().unwrap_or(plain);
        let form = if shape.name.namespace() == shape.target_namespace { "" } else { r#" form="unqualified""# };
        let nillable = if shape.is_nillable { r#" nillable="true""# } else { "" };
        format!(r#"name="{}" type="{type_name}"{form}{nillable}"#, shape.name.local())
    }

    fn reference(&self, name: Name) -> String {
        let document = self.documents.iter().find(|document| document.namespace == name.namespace());
        format!(r#"ref="{}:{}""#, document.map_or("", |document| &document.prefix), name.local())
    }

    fn complex_type(&mut self, name: &str, shape: &Shape) {
        let mixed = if shape.has_words && !shape.members.is_empty() { r#" mixed="true""# } else { "" };
        self.out.push('\n');
        self.line(1, &format!(r#"<xs:complexType name="{name}"{mixed}>"#));
        if shape.members.is_empty() && shape.has_text {
            self.line(2, "<xs:simpleContent>");
            self.line(3, &format!(r#"<xs:extension base="{}">"#, shape.value.name()));
            self.attributes(4, shape);
            self.line(3, "</xs:extension>");
            self.line(2, "</xs:simpleContent>");
        } else {
            self.content(shape);
            self.attributes(2, shape);
        }
        self.line(1, "</xs:complexType>");
    }

    fn content(&mut self, shape: &Shape) {
        let members = &shape.members;
        if members.is_empty() {
            return;
        }
        let groups = match shape.has_words || members.len() > LONGEST_SEQUENCE {
            true => vec![(0..members.len()).collect()],
            false => shape.successions.groups(members.len()),
        };
        let is_single = |member: &Member| !member.repeats && matches!(member.kind, MemberKind::Element(_));
        let is_any_order = groups.len() < members.len() && members.len() <= LONGEST_SEQUENCE && !shape.has_words;
        if is_open(self.shapes, shape) {
            self.line(2, "<xs:sequence>");
            self.line(3, &format!(r#"<xs:any processContents="skip"{}/>"#, occurs(false, true)));
            self.line(2, "</xs:sequence>");
        } else if is_any_order && members.iter().all(is_single) {
            self.line(2, "<xs:all>");
            for member in members {
                self.member(3, member, &occurs(shape.always_has(member), false));
            }
            self.line(2, "</xs:all>");
        } else {
            self.line(2, "<xs:sequence>");
            for group in &groups {
                self.group(shape, group);
            }
            self.line(2, "</xs:sequence>");
        }
    }

    fn group(&mut self, shape: &Shape, group: &[usize]) {
        let members = || group.iter().map(|&position| &shape.members[position]);
        let is_required = !shape.has_words && members().any(|member| shape.always_has(member));
        if let &[only] = group {
            let member = &shape.members[only];
            return self.member(3, member, &occurs(is_required, member.repeats || shape.has_words));
        }
        self.line(3, &format!("<xs:choice{}>", occurs(is_required, true)));
        for member in members() {
            self.member(4, member, "");
        }
        self.line(3, "</xs:choice>");
    }

    fn member(&mut self, depth: usize, member: &Member, occurs: &str) {
        let what = match member.kind {
            MemberKind::Foreign(namespace) => {
                format!(r#"any namespace="{}" processContents="skip""#, escaped(namespace.as_str()))
            }
            MemberKind::Element(id) => match &self.shapes.list[id] {
                Shape { role: Role::Global, name, .. } => format!("element {}", self.reference(*name)),
                _ => format!("element {}", self.declaration(id)),
            },
        };
        self.line(depth, &format!("<xs:{what}{occurs}/>"));
    }

    fn attributes(&mut self, depth: usize, shape: &Shape) {
        for attribute in &shape.attributes {
            let own = format!(r#"name="{}" type="{}""#, attribute.name.local(), attribute.value.name());
            let what = match attribute.name.namespace() {
                namespace if namespace.is_empty() => own,
                namespace if namespace == shape.target_namespace => own + r#" form="qualified""#,
                _ => self.reference(attribute.name),
            };
            let usage = if attribute.count == shape.count { r#" use="required""# } else { "" };
            self.line(depth, &format!("<xs:attribute {what}{usage}/>"));
        }
        let foreign = &shape.foreign_attributes;
        if !foreign.is_empty() {
            let namespaces = match foreign.iter().all(|&namespace| can_be_listed(namespace)) {
                true => escaped(&foreign.iter().map(|namespace| namespace.as_str()).collect::<Vec<_>>().join(" ")),
                false => "##other".to_owned(),
            };
            self.line(depth, &format!(r#"<xs:anyAttribute namespace="{namespaces}" processContents="skip"/>"#));
        }
    }
}
